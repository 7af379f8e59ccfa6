"""Web of Science's exports: tagged plain text (.ciw, .isi), and tables headed by the same tags."""

import csv
import re
from collections.abc import Iterator
from functools import partial

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import HOST_AUTHOR, ReferenceBuilder, invert_mapping, split_tags
from pressmark.formats.bibliography.medline import invert_initialled_name
from pressmark.formats.io.batches import Batch, batch_records, read_numbered_lines, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.i18n import tr
from pressmark.records.dates import parse_date
from pressmark.records.parse_results import ParseResult
from pressmark.records.roles import AUTHOR, EDITOR

FORMAT = "wos"

_FIRST_LINE = re.compile(r"^PT[ \xa0]+[A-Z]\w*[ \t]*$", re.MULTILINE)
_LAST_LINE = re.compile(r"^ER[ \t]*$", re.MULTILINE)
_TAG = re.compile(r"^([A-Z][A-Z0-9])(?:[ \xa0]|$)", re.MULTILINE)
_HEADER_ROW = re.compile(
    r'^[ "]*[A-Z][A-Z0-9][ "]*([\t,;])(?:[ "]*[A-Z][A-Z0-9][ "]*\1){2}.*',
    re.MULTILINE | re.IGNORECASE,
)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# The allowlist. The ignored tags are public too, and stay in the original. Any other, such as the e-mail
# addresses in EM, is for staff.
_FIELDS = invert_mapping({
    "title": "TI", "other_title": "FT", "abstract": "AB", "subject": "DE ID", "container": "SO",
    "container_short": "JI", "series": "SE", "volume": "VL", "issue": "IS", "pages": "BP EP PS",
    "publisher": "PU", "place": "PI", "year": "PY", "language": "LA", "standard_number": "SN EI BN",
    "doi": "DI", "citations": "TC", "notes": "CT",
    IGNORE: "PT DT BS CY CL SP HO C1 C3 RP RI OI FU FP FX CR NR Z9 U1 U2 PA J9 PD PN SU SI MA AR D2 EA EY "
    "PG P2 WC WE SC GA OA HC HP DA DL Z8 ZA ZB ZR ZS",
})  # fmt: skip
# For each role, the tag of its full names and the tag of its abbreviated ones.
_NAME_TAGS = ((AUTHOR, "AF", "AU"), (AUTHOR, "BF", "BA"), (EDITOR, "BE", "ED"))
_GROUP_TAGS = ("CA", "GP")


def recognise_file(file: InputFile) -> bool:
    return bool(_FIRST_LINE.search(file.head_text, 0, 500) or _find_header_row(file))


def _find_header_row(file: InputFile) -> re.Match[str] | None:
    header = _HEADER_ROW.search("\n".join(file.head_text[:10_000].split("\n")[:10]))
    return header if header and {"PT", "TI"} <= set(_split_row(header[0].upper(), header[1])) else None


def _get_type(publication_type: str, document_type: str) -> str:
    if publication_type == "P":
        return "Patent"
    if publication_type == "J":
        return "Article"
    if publication_type == "C" or "proceedings paper" in document_type.casefold():
        return "Conference paper"
    return (
        "Book"
        if document_type.casefold() == "book" or (publication_type, document_type) == ("B", "")
        else "Chapter"
    )


def _add_contributors(builder: ReferenceBuilder, fields: dict[str, str], has_host: bool) -> None:
    for role, full_tag, short_tag in _NAME_TAGS:
        full_names, short_names = fields.pop(full_tag, ""), fields.pop(short_tag, "")
        if full_tag == "BF" and has_host and builder.has_field("credits"):
            role = HOST_AUTHOR
        for name in re.split(r"[;\n]", full_names or short_names):
            if name.strip() != "[Anonymous]":
                builder.add_contributor(invert_initialled_name(name.strip()), role)
    for tag in _GROUP_TAGS:
        for name in re.split(r"[;\n]", fields.pop(tag, "")):
            builder.add_contributor(name, AUTHOR if tag == "CA" or not has_host else "isb", "body")


def _build_entry(source: str, location: str, fields: dict[str, str], original: str) -> ParseResult:
    builder = ReferenceBuilder(FORMAT)
    type_name = _get_type(fields.get("PT", "")[:1], fields.get("DT", ""))
    builder.add_field("type", type_name)
    _add_contributors(builder, fields, type_name != "Book")
    if accession_number := fields.pop("UT", ""):
        # Older exports give the same number as "ISI:000286597100004".
        key = re.sub("^ISI:", "WOS:", accession_number.split()[0])
        builder.add_system_key("Web of Science", key)
    if pubmed_id := fields.pop("PM", ""):
        builder.add_field("number", f"(PMID){pubmed_id}")
    if day := parse_date(fields.get("DA", "")):
        builder.add_field("version", f"{day}T00:00:00")
    if type_name == "Patent":
        builder.add_field("number", fields.get("PN", ""))
    if type_name == "Book":
        fields = {tag: text for tag, text in fields.items() if tag not in ("SO", "JI", "BP", "EP")}
    for tag, text in fields.items():
        for part in text.split(";") if tag in ("DE", "ID", "LA") else [text]:
            builder.add_field(_FIELDS.get(tag, STAFF), part, tag)
    # An article number stands in for pages, and the date of early access for the year.
    if not builder.has_field("pages"):
        builder.add_field("pages", fields.get("AR", ""))
    builder.add_field("year", fields.get("EY") or fields.get("EA", "")[-4:])
    return builder.build_entry(location, source, original)


def _parse_record(source: str, location: str, text: str) -> ParseResult:
    if not (end := _LAST_LINE.search(text)):
        raise InputError(t"it breaks off before its ER line")
    fields: dict[str, str] = {}
    for tag, value in split_tags(_TAG, text[: end.start()]):
        fields[tag] = f"{fields.get(tag, '')}\n{value}".strip()
    return _build_entry(source, location, fields, text[: end.end()].strip())


def _split_row(row: str, delimiter: str) -> list[str]:
    """Web of Science quotes nothing between its tabs, but a spreadsheet that saves the file again does."""
    if delimiter != "\t":
        try:
            return [cell.strip() for cell in next(csv.reader([row], delimiter=delimiter))]
        except csv.Error as error:
            raise InputError(t"it is not a row of CSV: {error}") from error
    cells = (cell.strip() for cell in row.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell for cell in cells]


def _parse_row(source: str, tags: list[str], delimiter: str, location: str, row: str) -> ParseResult:
    """The original of a row is its tagged form."""
    cells = _split_row(row, delimiter)
    fields = {tag: cell for tag, cell in zip(tags, cells, strict=False) if cell}
    if any(cells[len(tags) :]) or len(fields.get("PT", "")) != 1 or "TI" not in fields:
        raise InputError(t"its cells do not line up with the heading row")
    # A column that the user added has no tag, and is for staff like any unknown one.
    lines = (
        f"{tag if _TAG.fullmatch(tag) and tag != 'ER' else 'XX'} {cell}\n" for tag, cell in fields.items()
    )
    return _parse_record(source, location, f"{''.join(lines)}ER")


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for the stored `original` of a record. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    source = options.source or ""
    if not (header := _find_header_row(file)):
        records = split_tagged_records(file.text, _FIRST_LINE.match)
        return batch_records(partial(_parse_record, source), records, len)
    if not file.head_text[header.end() :].strip():
        raise InputError(t"it has Web of Science's heading row, but no records")
    header_line_number, delimiter = file.head_text.count("\n", 0, header.start()) + 1, header[1]
    # Exports are limited to 1,000 records, so people join several files, each with its heading row.
    rows = (
        (tr(t"line {number}"), line)
        for number, line in read_numbered_lines(file.text)
        if number > header_line_number and line.strip(" \t\n,;") and line.strip() != header[0].strip()
    )
    tags = _split_row(header[0].upper(), delimiter)
    return batch_records(partial(_parse_row, source, tags, delimiter), rows, len)
