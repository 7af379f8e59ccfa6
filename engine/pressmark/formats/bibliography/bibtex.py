"""BibTeX and BibLaTeX."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

lazy from bibtexparser import model
lazy from bibtexparser.entrypoint import parse_string
lazy from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import (
    HOST_AUTHOR,
    ReferenceBuilder,
    invert_mapping,
    split_keywords,
)
from pressmark.formats.bibliography.export_metadata import format_export_metadata
from pressmark.formats.bibliography.latex import decode_latex, encode_latex, silence_logger
from pressmark.formats.bibliography.reference import (
    create_reference,
    get_reference_type,
    join_keywords,
    read_back,
)
from pressmark.formats.io.batches import (
    Batch,
    UnknownFormatError,
    batch_records,
    create_batch,
    format_excerpt,
)
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.i18n import tr
from pressmark.records.names import Contributor
from pressmark.records.parse_results import ParseResult, Rejected, StoredRecord
from pressmark.records.record import Record
from pressmark.records.roles import AUTHOR, EDITOR, TRANSLATOR

FORMAT = "bibtex"

_BLOCK_START = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
# The allowlist. Any other field, such as `annote`, `comment` and `owner`, is for staff.
_FIELDS = invert_mapping({
    "title": "title", "subtitle": "subtitle", "other_title": "shorttitle origtitle",
    "subject": "keywords keyword author_keywords", "container": "journal journaltitle booktitle",
    "container_short": "shortjournal abbrev_source_title", "series": "series",
    "abstract": "abstract", "notes": "note howpublished",
    "publisher": "publisher institution school organization", "place": "address location",
    "edition": "edition", "year": "year date", "language": "language langid",
    "call_number": "library callnumber", "isbn": "isbn", "issn": "issn", "doi": "doi", "url": "url",
    "file": "file pdf", "volume": "volume", "issue": "issue", "series_number": "number", "pages": "pages",
    "export_metadata": "pressmark", IGNORE: "crossref month",
})  # fmt: skip
_ROLES = {
    "author": AUTHOR, "editor": EDITOR, "translator": TRANSLATOR, "bookauthor": HOST_AUTHOR,
    "illustrator": "ill", "annotator": "ann", "commentator": "cmm", "introduction": "aui", "foreword": "aui",
    "afterword": "aft",
}  # fmt: skip
_ENTRY_TYPES = {
    "Book": "book", "Article": "article", "Chapter": "incollection", "Conference paper": "inproceedings",
    "Thesis": "phdthesis", "Report": "techreport", "Manuscript": "unpublished", "Serial": "periodical",
    "Website": "online", "Software": "software", "Dataset": "dataset",
}  # fmt: skip
_TYPE_NAMES = {entry_type: name for name, entry_type in _ENTRY_TYPES.items()} | invert_mapping({
    "": "misc", "Book": "proceedings manual collection mvbook mvcollection mvproceedings reference",
    "Chapter": "inreference bookinbook suppbook", "Website": "electronic www", "Patent": "patent",
})  # fmt: skip
_VALUE_PART = re.compile(r'[{}"#]|\\.|[^{}"#\\]+', re.DOTALL)
_MAX_VALUE_LENGTH = 1_000_000


class _Entry(NamedTuple):
    type: str
    key: str
    fields: dict[str, str]
    """In LaTeX, by lower-case name, with abbreviations expanded."""
    original: str = ""
    """Empty if the file's text does not say the same as `fields` when it stands alone."""

    def __str__(self) -> str:
        lines = "".join(f"  {name} = {{{text}}},\n" for name, text in self.fields.items())
        return self.original or f"@{self.type}{{{self.key},\n{lines}}}"


def recognise_file(file: InputFile) -> bool:
    return bool(_BLOCK_START.search(file.head_text, 0, 20_000))


def _expand_value(value: str, strings: dict[str, str]) -> str:
    """Join the parts of `value` between # signs, of which a bare word is a name in `strings`."""
    text, depth, is_quoted = "", 0, False
    for part in _VALUE_PART.findall(value):
        depth -= part == "}"
        if depth == 0 and part == '"':
            is_quoted = not is_quoted
        elif depth > 0 or is_quoted:
            text += part
        elif part not in "{}#":
            word, comment_mark, _ = part.partition("%")
            text += strings.get(word.strip().lower(), word.strip())
            if comment_mark:
                break
        depth += part == "{"
        if len(text) > _MAX_VALUE_LENGTH:
            raise InputError(t"it holds a value over the limit of {_MAX_VALUE_LENGTH:,} characters")
    return text


def _add_name(builder: ReferenceBuilder, name: str, role: str) -> None:
    parts = parse_single_name_into_parts(name, strict=False)
    family, given, suffix = (
        decode_latex(" ".join(words)) for words in (parts.von + parts.last, parts.first, parts.jr)
    )
    if given:
        builder.add_person(family, given, suffix, role)
    elif name != "others":
        # Braces mark a body, but also protect a person's name that has dates.
        is_body = name.startswith("{") and not re.search(r", .*[0-9]{3}", name)
        builder.add_contributor(family, role, "body" if is_body else "")


def _split_value(field: str, value: str) -> list[str]:
    if field == "file":
        # JabRef writes description:path:type.
        paths = (re.sub(r"^[^:/\\]*:(.+):[A-Za-z/+]*$", r"\1", path) for path in value.split(";"))
        return [path.replace("\\:", ":") for path in paths]
    if field in ("url", "doi", "export_metadata"):
        return [value.replace("\\_", "_")]
    text = decode_latex(value)
    if field == "call_number":
        return text.split("; ")
    if field == "subject":
        return split_keywords(text)
    return re.split(r"[;,]| and ", text) if field in ("isbn", "issn", "language") else [text]


def _build_entry(source: str, location: str, entry: _Entry) -> ParseResult:
    builder = ReferenceBuilder(FORMAT)
    builder.add_field("id", entry.key)
    builder.add_field("type", _TYPE_NAMES.get(entry.type, entry.type))
    for name, role in _ROLES.items():
        for person in split_multiple_persons_names(entry.fields[name]) if name in entry.fields else ():
            _add_name(builder, person, role)
    for name, value in sorted(entry.fields.items(), key=lambda pair: pair[0] == "date"):
        if name in _ROLES or (name == "booktitle" and value == entry.fields.get("title")):
            continue
        field = "issue" if (name, entry.type) == ("number", "article") else _FIELDS.get(name, STAFF)
        for text in _split_value(field, value):
            builder.add_field(field, text, name)
    if not builder.has_field("pages"):
        builder.add_field(
            "pages", decode_latex(entry.fields.get("art_number") or entry.fields.get("eid", ""))
        )
    return builder.build_entry(location, source, str(entry))


def _convert_block(block: model.Entry, strings: dict[str, str]) -> _Entry:
    fields: dict[str, str] = {}
    is_verbatim = True
    for field in block.fields:
        # The parser takes the comments on the lines above a field for part of its name.
        comment, _, name = field.key.rpartition("\n")
        name = name.strip().lower()
        if comment.strip() or name in fields:
            fields[f"comment-{len(fields)}"] = encode_latex(comment) + fields.get(name, "")
        fields[name] = _expand_value(field.value, strings)
        is_verbatim = is_verbatim and (not strings or fields[name] == _expand_value(field.value, {}))
    # A comment after the last field reaches no field at all.
    is_verbatim = is_verbatim and not re.search(r"(?:^|[,}\"])[ \t]*%", block.raw or "", re.MULTILINE)
    return _Entry(block.entry_type.lower(), block.key, fields, block.raw or "" if is_verbatim else "")


def _inherit_fields(entry: _Entry, parent: _Entry | None) -> _Entry:
    """Return `entry` with the public fields that it lacks and its cross-referenced `parent` has."""
    if not parent:
        return entry
    inherited = {
        "booktitle" if name == "title" else name: value
        for name, value in parent.fields.items()
        if name in _ROLES or _FIELDS.get(name) not in (None, "doi", "abstract", "file", "export_metadata")
    }
    if "booktitle" in parent.fields:
        inherited["booktitle"] = parent.fields["booktitle"]
    return _Entry(entry.type, entry.key, inherited | entry.fields)


def _parse_entries(text: str) -> tuple[list[tuple[str, _Entry]], list[Rejected]]:
    """Return each (location, entry) of a whole file, and the blocks that are malformed."""
    silence_logger("bibtexparser")
    strings: dict[str, str] = {}
    entries, rejections = [], []
    for block in parse_string(text, parse_stack=[]).blocks:
        location = tr(t"line {(block.start_line or 0) + 1}")
        if isinstance(block, model.ParsingFailedBlock):
            if not block.ignore_error_block:
                cause = tr(t"its braces, quotes or commas are out of place")
                rejections.append(Rejected(location, cause, format_excerpt(block.raw)))
                continue
            block = block.ignore_error_block
        try:
            if isinstance(block, model.String):
                strings[block.key.lower()] = _expand_value(block.value, strings)
            elif isinstance(block, model.Entry):
                entries.append((location, _convert_block(block, strings)))
        except InputError as error:
            rejections.append(Rejected(location, str(error), format_excerpt(block.raw)))
    by_key = {entry.key.lower(): entry for _, entry in entries if entry.key}
    return [
        (location, _inherit_fields(entry, by_key.get(entry.fields.get("crossref", "").lower())))
        for location, entry in entries
    ], rejections


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for the stored `original` of a BibTeX record. Raise InputError if it gives none."""
    entries, _ = _parse_entries(original.decode())
    if not entries:
        raise InputError(t"it holds no BibTeX entry")
    return _build_entry(source, "original", entries[0][1])


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """The whole file is parsed here, since an entry may refer to any @string or other entry."""
    entries, rejections = _parse_entries(file.read_text())
    if not entries and not rejections:
        raise UnknownFormatError(t"it is BibTeX, but holds no entry")
    if rejections:
        yield create_batch(*rejections)
    parse = partial(_build_entry, options.source or "")
    yield from batch_records(parse, entries, lambda entry: len(str(entry)))


def _format_name(contributor: Contributor) -> str:
    """Braces keep BibTeX from splitting a body's name, or a part that holds "and" or a comma."""
    if not contributor.given:
        name = encode_latex(contributor.family or contributor.name)
        return name if contributor.family and name.isalpha() and name != "others" else f"{{{name}}}"
    parts = map(encode_latex, filter(None, (contributor.family, contributor.suffix, contributor.given)))
    return ", ".join(f"{{{part}}}" if re.search(r"(?i),|\band\b", part) else part for part in parts)


def _encode_verbatim(text: str) -> str:
    return re.sub(r"[{}\\\s]", lambda match: f"%{ord(match[0]):02X}", text)


def _create_entry(record: Record) -> _Entry:
    reference = create_reference(record)
    names, host = reference.names, reference.host
    entry_type = get_reference_type(record, reference, _ENTRY_TYPES) or "misc"
    names_by_field = {
        "author": names.get("author") or names.get("director") or names.get("performer"),
        "editor": names.get("editor"),
        "translator": names.get("translator"),
        "bookauthor": names.get("container-author"),
        "illustrator": names.get("illustrator"),
    }
    publisher_field = {"phdthesis": "school", "techreport": "institution"}.get(entry_type, "publisher")
    is_article = entry_type == "article"
    texts = {
        "title": record.title,
        "journal" if is_article else "booktitle": host.title,
        "series": "".join(reference.series[:1]),
        "volume": host.volume,
        "number": host.issue if is_article else reference.series_number,
        "issue": "" if is_article else host.issue,
        publisher_field: "; ".join(record.publisher),
        "address": record.place,
        "edition": record.edition,
        "year": record.year,
        "isbn": "; ".join(reference.isbn),
        "issn": "; ".join(reference.issn),
        "language": "; ".join(record.language),
        "library": "; ".join(record.call_number),
        "keywords": join_keywords(record.subject),
        "abstract": " ".join(record.abstract),
        "note": " ".join(record.notes),
    }
    fields = {
        **{field: " and ".join(map(_format_name, group or ())) for field, group in names_by_field.items()},
        **{field: encode_latex(text) for field, text in texts.items() if text},
        "pages": encode_latex(host.pages).replace("-", "--"),
        "doi": _encode_verbatim("".join(record.doi[:1])),
        "url": _encode_verbatim("".join(reference.urls[:1])),
    }
    key = re.sub(r"[^A-Za-z0-9:./_-]", "-", record.id)
    return _Entry(entry_type, key, {field: text for field, text in fields.items() if text})


def encode_record(stored: StoredRecord) -> bytes:
    """Return the public fields of `stored` as one BibTeX entry."""
    entry = _create_entry(stored.record)
    if metadata := format_export_metadata(stored.record, read_back(partial(_build_entry, "", "", entry))):
        entry.fields["pressmark"] = metadata
    return f"{entry}\n\n".encode()
