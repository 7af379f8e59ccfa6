"""MARC-in-JSON."""

from typing import Any

from msgspec import Struct, ValidationError, convert

from pressmark.errors import InputError
from pressmark.formats.marc.iso2709 import Marc, join_subfields


class _DataField(Struct):
    subfields: list[dict[str, str]]
    ind1: str | None = None
    ind2: str | None = None


class _Record(Struct):
    fields: list[dict[str, str | _DataField]]
    leader: str = ""


def is_marc_json(document: dict[str, Any]) -> bool:
    """Return whether the JSON object `document` is a MARC record."""
    return "leader" in document and "fields" in document


def _convert_field(field: str | _DataField) -> str:
    if isinstance(field, str):
        return field
    indicators = (field.ind1 or " ")[0] + (field.ind2 or " ")[0]
    return join_subfields(indicators, (pair for part in field.subfields for pair in part.items()))


def parse_marc_json(document: dict[str, Any]) -> Marc:
    """Return the fields of `document`. Raise InputError if it does not follow the schema."""
    try:
        record = convert(document, _Record)
    except ValidationError as error:
        raise InputError(t"it is not valid MARC-in-JSON: {error}") from error
    return Marc.from_pairs(
        record.leader, ((tag, _convert_field(body)) for field in record.fields for tag, body in field.items())
    )
