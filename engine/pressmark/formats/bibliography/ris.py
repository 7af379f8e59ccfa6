"""RIS, as reference managers and databases write it. EndNote's own formats share its fields."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import (
    PART_TYPES,
    SERIES_EDITOR,
    ReferenceBuilder,
    invert_mapping,
    split_tags,
)
from pressmark.formats.bibliography.export_metadata import (
    compute_digest,
    format_export_metadata,
    get_metadata_value,
)
from pressmark.formats.bibliography.reference import create_reference, get_reference_type, read_back
from pressmark.formats.io.batches import Batch, batch_records, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.formats.mapping.normalization import DOI
from pressmark.records.material_types import normalize_type
from pressmark.records.names import Contributor
from pressmark.records.parse_results import ParseResult, StoredRecord
from pressmark.records.record import Record
from pressmark.records.roles import AUTHOR, EDITOR, TRANSLATOR

FORMAT = "ris"

_FIRST_LINE = re.compile(r"^[ \t]*TY[ \t\xa0]{1,3}[-–—]", re.MULTILINE)
_TAG = re.compile(r"^[ \t]*([A-Z][A-Z0-9])[ \t\xa0]{1,3}[-–—](?:[ \t\xa0]|$)", re.MULTILINE)
_LAST_LINE = re.compile(r"^[ \t]*ER(?:[ \t\xa0]{1,3}[-–—]|[ \t]*$)", re.MULTILINE)
# The allowlist. Any other tag, such as the notes N1 and RN, is for staff.
_FIELDS = invert_mapping({
    "title": "TI T1 CT", "other_title": "ST TT", "subject": "KW", "container": "T2 JF BT", "series": "T3",
    "container_short": "JO JA J1 J2", "series_number": "SV", "abstract": "AB N2", "publisher": "PB",
    "place": "CY PP", "edition": "ET", "year": "PY Y1 DA", "language": "LA", "call_number": "CN", "doi": "DO",
    "url": "UR L2", "file": "L1", "number": "AN", "id": "ID", "standard_number": "SN", "volume": "VL",
    "issue": "IS", "pages": "SP EP", "export_metadata": "U5", IGNORE: "TY",
})  # fmt: skip
_ROLES = {"AU": AUTHOR, "A1": AUTHOR, "ED": EDITOR, "A2": EDITOR, "A3": SERIES_EDITOR, "A4": TRANSLATOR}
# What the secondary, tertiary and subsidiary authors of other types are, in EndNote and Zotero.
_ROLES_BY_TYPE = {
    "Book": {"A3": EDITOR},
    "Report": {"A3": "pbl", "A4": "ctb"},
    "Thesis": {"A2": "ths", "A3": "ths"},
    "Conference paper": {"A4": "ctb"},
    "Sound recording": {"A2": "prf"},
    "Video": {"A2": "drt", "A3": "pro", "A4": "prf"},
}
_TYPE_CODES = {
    "Book": "BOOK", "Serial": "JFULL", "Article": "JOUR", "Chapter": "CHAP", "Conference paper": "CPAPER",
    "Thesis": "THES", "Report": "RPRT", "Map": "MAP", "Score": "MUSIC", "Sound recording": "SOUND",
    "Video": "VIDEO", "Image": "ART", "Software": "COMP", "Dataset": "DATA", "Website": "ELEC",
    "Manuscript": "MANSCPT",
}  # fmt: skip
_TYPE_NAMES = {code: name for name, code in _TYPE_CODES.items()} | invert_mapping({
    "": "GEN", "Book": "EDBOOK CLSWK ANCIENT PAMP CTLG", "E-book": "EBOOK", "Serial": "SER",
    "Article": "ABST INPR", "Chapter": "ENCYC DICT", "Report": "GOVDOC STAND", "Video": "ADVS",
    "Website": "WEB BLOG MULTI", "Dataset": "DBASE AGGR", "Image": "FIGURE CHART SLIDE", "Patent": "PAT",
})  # fmt: skip


class TaggedValue(NamedTuple):
    tag: str
    """The RIS tag, or "" for a field that has none."""
    text: str
    label: str
    """What the file calls the field."""


def recognise_file(file: InputFile) -> bool:
    return bool(_FIRST_LINE.search(file.head_text, 0, 2000))


def _get_roles(type_code: str, type_name: str, tags: set[str]) -> dict[str, str]:
    roles = _ROLES | _ROLES_BY_TYPE.get("Book" if type_name == "E-book" else type_name, {})
    if type_code == "EDBOOK" and not tags & {"A2", "A3", "ED"}:
        return roles | {"AU": EDITOR, "A1": EDITOR}
    # Other exporters put a book's own editor in A2, so it is a series editor only beside a series.
    if type_name in ("Book", "E-book", "Report") and "T2" in tags and tags & {"AU", "A1", "A3"}:
        roles["A2"] = SERIES_EDITOR
    return roles


def _get_field(tag: str, text: str, type_name: str, tags: set[str]) -> str:
    if tag == "BT" and not tags & {"TI", "T1", "CT"}:
        return "title"
    if tag == "M1" and type_name == "Book" and "T2" in tags and len(text) < 20:
        return "series_number"
    # Scopus gives an article's number, and the title of proceedings, in custom fields.
    if tag == "C7" and type_name in PART_TYPES and "SP" not in tags:
        return "pages"
    if tag == "C3" and type_name == "Conference paper":
        return "container_short"
    if tag == "DO" and not DOI.search(text):
        return "number"
    if tag == "ET" and type_name == "Article":
        # EndNote keeps the date of online publication there.
        return STAFF
    return _FIELDS.get(tag, STAFF)


def add_tagged_values(builder: ReferenceBuilder, values: Sequence[TaggedValue]) -> None:
    """Add one reference's `values` to `builder`. Its TY is a RIS code or the name of a type."""
    tags = {value.tag for value in values if value.text.strip()}
    type_code = next((value.text.strip() for value in values if value.tag == "TY"), "")
    type_name = _TYPE_NAMES.get(type_code, normalize_type(type_code))
    builder.add_field("type", type_name)
    roles = _get_roles(type_code, type_name, tags)
    for tag, text, label in sorted(values, key=lambda value: value.tag in ("DA", "EP")):
        if tag in roles:
            # EndNote ends a body's name with a comma, and doubles a comma inside it.
            name = text.strip()
            is_body = ",," in name or name.find(",") == len(name) - 1
            builder.add_contributor(
                name.replace(",,", ",").rstrip(","), roles[tag], "body" if is_body else ""
            )
            continue
        field = _get_field(tag, text, type_name, tags)
        if field == "year":
            text = re.sub(r"(?<=^[0-9]{4})/.*", "", text.strip())
        # EndNote lists keywords and addresses one to a line under a single tag.
        for part in text.splitlines() if field in ("subject", "url", "file") else [text]:
            builder.add_field(field, part, label)


def _parse_record(source: str, location: str, text: str, has_public_notes: bool = False) -> ParseResult:
    if not (end := _LAST_LINE.search(text)):
        raise InputError(t"it breaks off before its ER line")
    values = [TaggedValue(tag, value, tag) for tag, value in split_tags(_TAG, text[: end.start()])]
    builder = ReferenceBuilder(FORMAT)
    # The notes that Pressmark exported are the catalogue's public ones, unless they have been edited.
    notes = [" ".join(value.text.split()) for value in values if value.tag == "N1"]
    metadata = next((value.text for value in values if value.tag == "U5"), "")
    if notes and (has_public_notes or get_metadata_value(metadata, "notes") == compute_digest(notes)):
        values = [value for value in values if value.tag != "N1"]
        for note in notes:
            builder.add_field("notes", note)
    add_tagged_values(builder, values)
    return builder.build_entry(location, source, text[: end.end()].strip())


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for the stored `original` of a RIS record. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    records = split_tagged_records(file.text, _FIRST_LINE.match)
    return batch_records(partial(_parse_record, options.source or ""), records, len)


def _format_name(contributor: Contributor) -> str:
    parts = (contributor.family, contributor.given, contributor.suffix)
    return ", ".join(filter(None, parts)) or contributor.name


def _list_tagged_values(record: Record) -> Iterator[tuple[str, str]]:
    reference = create_reference(record)
    names, host = reference.names, reference.host
    type_code = get_reference_type(record, reference, _TYPE_CODES) or "GEN"
    is_part = _TYPE_NAMES[type_code] in PART_TYPES
    first_page, _, last_page = host.pages.partition("-")
    has_series = bool(reference.series)
    texts_by_tag: dict[str, Sequence[str]] = {
        "TY": [type_code],
        "ID": [record.id],
        "TI": [record.title],
        "TT": record.other_title,
        "AU": [
            *map(_format_name, names.get("author") or names.get("director") or names.get("performer", []))
        ],
        {"BOOK": "A3", "CHAP": "A2", "CPAPER": "A2", "JOUR": "A2"}.get(type_code, "ED"): [
            *map(_format_name, names.get("editor", ()))
        ],
        "A4": [*map(_format_name, names.get("translator", ()))],
        "T2": [host.title] if is_part else reference.series[:1],
        "T3": reference.series if is_part else reference.series[1:],
        "M1" if type_code == "BOOK" and has_series else "SV": [reference.series_number],
        "PB": record.publisher,
        "CY": [record.place],
        "PY": [record.year],
        "ET": [record.edition] if type_code != "JOUR" else [],
        "VL": [host.volume],
        "IS": [host.issue],
        "SP": [first_page],
        "EP": [last_page],
        "SN": reference.isbn + reference.issn,
        "AB": record.abstract,
        "N1": record.notes,
        "KW": record.subject,
        "LA": record.language,
        "CN": record.call_number,
        "DO": record.doi,
        "AN": record.number,
        "UR": reference.urls,
    }
    for tag, texts in texts_by_tag.items():
        yield from ((tag, " ".join(text.split())) for text in texts if text.strip())


def _format_lines(values: list[tuple[str, str]]) -> str:
    return "".join(f"{tag}  - {text}\r\n" for tag, text in (*values, ("ER", ""))) + "\r\n"


def encode_record(stored: StoredRecord) -> bytes:
    """Return the public fields of `stored` as one RIS reference."""
    values = list(_list_tagged_values(stored.record))
    notes = [text for tag, text in values if tag == "N1"]
    imported = read_back(partial(_parse_record, "", "", _format_lines(values), has_public_notes=True))
    if metadata := format_export_metadata(
        stored.record, imported, notes=compute_digest(notes) if notes else ""
    ):
        values.append(("U5", metadata))
    return _format_lines(values).encode()
