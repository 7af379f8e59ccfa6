"""A stored record's MARC fields, as a cataloguer reads them."""

from typing import NamedTuple

from pressmark.formats.mapping.normalization import normalize_nfc
from pressmark.formats.marc.builder.subfields import normalize_field
from pressmark.formats.marc.builder.systems import select_builders
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import (
    Marc,
    assemble_record,
    decode_record,
    get_linked_tag,
    get_marc_original,
    is_control_field,
    split_subfields,
)
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.parse_results import StoredRecord


class MarcLine(NamedTuple):
    """The leader ("LDR") and the control fields have only a tag and text."""

    tag: str
    indicators: str
    subfields: tuple[tuple[str, str], ...]
    text: str
    """A data field's is "$a Moby-Dick / $c by Herman Melville."."""


def _decode_original(stored: StoredRecord) -> Marc | None:
    return decode_record(original)[0] if (original := get_marc_original(stored)) else None


def _make_line(tag: str, field: str) -> MarcLine:
    if is_control_field(field):
        return MarcLine(tag, "", (), field)
    parts = tuple((code, normalize_nfc(text)) for code, text in split_subfields(field))
    return MarcLine(tag, field[:2], parts, " ".join(f"${code} {text}" for code, text in parts))


def get_marc_lines(stored: StoredRecord) -> list[MarcLine] | None:
    """Return the leader and each field of `stored`, or None if it did not come as MARC."""
    marc = _decode_original(stored)
    return marc and [
        _make_line("LDR", marc.leader),
        *(_make_line(tag, field) for tag, field in marc.iter_fields()),
    ]


def get_marc_sources(stored: StoredRecord) -> list[tuple[str, str, str]]:
    """Return each searched subfield under the built-in mapping, as ("title", "245 $a", text)."""
    marc = _decode_original(stored)
    if not marc:
        return []
    table = FieldTable.parse([assemble_record(marc, "utf-8")])[0]
    rules = select_builders(table)[0].field_reader.selectors
    return [
        (text_field, f"{tag} ${part[0]}", part[1:].strip())
        for tag, field in marc.iter_fields()
        for target, selector in rules.get(get_linked_tag(tag, field), ())
        if (text_field := target.removeprefix("other_")) in TEXT_FIELDS and selector.matches_indicators(field)
        for part in selector.find_coded_texts(normalize_field(field))
    ]
