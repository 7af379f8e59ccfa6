"""Writes any stored record as binary MARC that imports again to the same record."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import itemgetter

from msgspec.structs import replace

from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.formats.mapping.round_trip import ORIGINAL, get_round_trip_data
from pressmark.formats.marc.builder.material import TYPE_CODES
from pressmark.formats.marc.field887 import append_round_trip_data
from pressmark.formats.marc.iso2709 import (
    MAX_RECORD_BYTES,
    PRIVATE_NOTE_TAG,
    SUBFIELD,
    Marc,
    encode_record,
    get_marc_original,
)
from pressmark.formats.marc.mapper import Mapper
from pressmark.records.names import Contributor, is_body_name
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import STILL_RUNNING, Copy, Host, Record
from pressmark.records.roles import get_role_name, is_known_role

_CODES = {name: code for code, name in reversed(TYPE_CODES.items())} | {"Dataset": "m"}
_LEVELS = {"Serial": "s", "Website": "i", "Article": "b", "Chapter": "a", "Conference paper": "a"}
_RELATIONS = {"earlier": ("780", "00"), "later": ("785", "00"), "version": ("776", "08")}
_SINGLE_VALUE_FIELDS = {
    "isbn": ("020", "  "), "issn": ("022", "  "), "number": ("035", "  "), "call_number": ("099", "  "),
    "parallel_title": ("246", "31"), "other_title": ("246", "3 "), "edition": ("250", "  "),
    "extent": ("300", "  "), "notes": ("500", "  "), "abstract": ("520", "  "),
    "classification": ("084", "  "), "holdings": ("866", " 0"),
}  # fmt: skip
_is_language_code = re.compile("[a-z]{3}").fullmatch
# At four bytes each, this many characters fit in a field.
_MAX_FIELD_CHARACTERS = 2400

Field = tuple[str, str, list[tuple[str, str]]]


def _make_leader(record: Record) -> str:
    kind = record.type[0] if record.type else ""
    return f"00000n{_CODES.get(kind, 'a')}{_LEVELS.get(kind, 'm')} a22000003  4500"


def _make_field_008(record: Record, leader: str) -> str:
    first, last = record.years or (0, 0)
    if first < 100:
        dates = "nuuuuuuuu"
    elif first == last:
        dates = f"s{first:04}    "
    else:
        kind = "m" if leader[7] not in "si" else "c" if last == STILL_RUNNING else "d"
        dates = f"{'q' if re.search('[?u]', record.year) else kind}{first:04}{last:04}"
    material = list("|" * 17)
    material[11 if leader[6] in "egkor" else 5] = "o" if record.availability == ("Online",) else " "
    language = next(filter(_is_language_code, record.language), "   ")
    return f"{record.added[2:].replace('-', ''):0<6.6}{dates}xx {''.join(material)}{language} d"


def _make_name_field(credit: Contributor, is_first: bool) -> Field:
    is_body = credit.kind == "body" or (not credit.kind and is_body_name(credit.name))
    tag = ("1" if is_first and credit.is_author else "7") + ("10" if is_body else "00")
    indicators = "2 " if is_body else "1 " if "," in credit.name else "0 "
    terms = [("e", get_role_name(role)) for role in credit.roles]
    return (
        tag,
        indicators,
        [("a", credit.name), *terms, *(("4", code) for code in credit.roles if is_known_role(code))],
    )


def _make_host_field(host: Host) -> Field:
    parts = (("Vol.", host.volume), ("no.", host.issue), ("p.", host.pages))
    numbering = ", ".join(f"{caption} {text}" for caption, text in parts if text)
    return "773", "0 ", [("t", host.title), ("g", numbering), ("x", host.issn), ("z", host.isbn)]


def _make_copy_field(copy: Copy) -> Field:
    texts = (copy.volume, copy.location, copy.collection, copy.call_number, copy.barcode, copy.status)
    return "852", "  ", [*zip("3bchpz", texts, strict=True), ("x", "hidden" * (copy.access == "staff"))]


def _list_copies(record: Record) -> tuple[Copy, ...]:
    if record.copies or not (record.location or record.collection or record.barcode):
        return record.copies
    location, collection = "".join(record.location[:1]), "".join(record.collection[:1])
    copy = Copy(location, collection, "".join(record.call_number[:1]))
    return tuple(replace(copy, barcode=barcode) for barcode in record.barcode) or (copy,)


def _make_text_fields(tag: str, indicators: str, texts: Iterable[str]) -> list[Field]:
    return [
        (tag, indicators, [("a", part)])
        for text in texts
        for part in (
            [text] if len(text) <= _MAX_FIELD_CHARACTERS else textwrap.wrap(text, _MAX_FIELD_CHARACTERS)
        )
    ]


def _make_data_fields(record: Record) -> list[Field]:
    fields = [
        field
        for name, (tag, indicators) in _SINGLE_VALUE_FIELDS.items()
        if (texts := getattr(record, name))
        for field in _make_text_fields(tag, indicators, [texts] if isinstance(texts, str) else texts)
    ]
    fields += [("024", "7 ", [("a", doi), ("2", "doi")]) for doi in record.doi]
    if len(record.language) > 1:
        fields.append(("041", "  ", [("a", code) for code in filter(_is_language_code, record.language)]))
    fields += [("020", "  ", [("z", isbn)]) for isbn in record.cancelled_isbn]
    credits = {name: Contributor(name) for name in record.author} | {
        credit.name: credit for credit in record.credits
    }
    name_fields = [_make_name_field(credit, index == 0) for index, credit in enumerate(credits.values())]
    fields += name_fields
    numbers = dict(record.series_numbers)
    fields += [("490", "0 ", [("a", name), ("v", numbers.get(name, ""))]) for name in record.series]
    if record.host:
        fields.append(_make_host_field(record.host))
    title, colon, subtitle = record.title.partition(" : ")
    has_main_entry = any(tag[0] == "1" for tag, _, _ in name_fields)
    indicators = f"{has_main_entry:d}{record.nonfiling if record.nonfiling < 10 else 0}"
    fields.append(
        ("245", indicators, [("a", title + colon.rstrip()), ("b", subtitle), ("c", record.responsibility)])
    )
    publishers = [("b", name) for name in record.publisher]
    fields.append(("264", " 1", [("a", record.place), *publishers, ("c", record.year)]))
    fields += _make_text_fields(
        PRIVATE_NOTE_TAG, "0 ", [f"{label}: {text}" for label, text in record.staff_notes]
    )
    for heading in record.subject:
        topic, *subdivisions = heading.split(" -- ")
        fields.append(("650", " 4", [("a", topic), *zip(repeat("x"), subdivisions)]))
    for other in record.related:
        fields.append((*_RELATIONS[other.relation], [("t", other.title), ("w", other.identifier)]))
    fields += map(_make_copy_field, _list_copies(record))
    for link in record.links:
        # $x is a non-public note.
        subfields = [("u", link.url), ("y", link.label)] if link.access == "public" else [("x", link.url)]
        fields.append(("856", "4 ", subfields))
    if record.access == "staff":
        fields.append(("942", "  ", [("n", "1")]))
    return sorted(fields, key=itemgetter(0))


def _clean_subfield(text: str) -> str:
    """Collapse white space, which includes MARC's separators, and truncate."""
    return " ".join(text.split())[:_MAX_FIELD_CHARACTERS]


def _generate_marc(record: Record) -> bytes:
    leader = _make_leader(record)
    control = {"001": record.id, "003": record.source * (record.source != DEFAULT_SOURCE)}
    fields = [(tag, _clean_subfield(text)) for tag, text in control.items() if text]
    fields.append(("008", _make_field_008(record, leader)))
    for tag, indicators, parts in _make_data_fields(record):
        if subfields := [code + _clean_subfield(text) for code, text in parts if text]:
            fields.append((tag, SUBFIELD.join([indicators, *subfields])))
    return encode_record(Marc.from_pairs(leader, fields))


def _add_round_trip_data(stored: StoredRecord, data: bytes, reparsed: Record) -> bytes:
    """Return `data`, which is mapped to `reparsed`, with whatever else `stored` has, if that fits."""
    round_trip_data = get_round_trip_data(stored, reparsed)
    if get_marc_original(stored):
        # Its full text came from linked documents, which an import finds again.
        round_trip_data.pop("fulltext", None)
    complete = append_round_trip_data(data, round_trip_data)
    if len(complete) <= MAX_RECORD_BYTES:
        return complete
    round_trip_data.pop(ORIGINAL, None)
    return append_round_trip_data(
        data, round_trip_data | ({"partial": True} if round_trip_data.pop("fulltext", None) else {})
    )


def format_marc(records: Sequence[StoredRecord]) -> list[bytes]:
    """Return each record's MARC original, or else generated MARC, with an 887 for whatever that omits."""
    encoded = [get_marc_original(stored) or _generate_marc(stored.record) for stored in records]
    return [*map(_add_round_trip_data, records, encoded, Mapper().read_records(encoded), strict=True)]
