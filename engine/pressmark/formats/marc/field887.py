"""Carries round-trip data in 887, the field for information that is not MARC."""

import json
from typing import Any

import msgspec

from pressmark.errors import InputError
from pressmark.formats.marc.iso2709 import (
    Marc,
    assemble_record,
    join_subfields,
    split_record,
    split_subfields,
)

TAG = "887"
_SOURCE_SUBFIELD = "\x1f2pressmark"
_MAX_FIELD_CHARACTERS = 9000
_encode_json = json.JSONEncoder(separators=(",", ":")).encode


def append_round_trip_data(original: bytes, data: dict[str, Any]) -> bytes:
    """Return the binary record `original` with `data` added as JSON."""
    if not data:
        return original
    # Plain ASCII suits both MARC-8 and UTF-8, so the other fields keep their bytes.
    text = _encode_json(data).replace("&", r"\u0026")
    added = [
        join_subfields("  ", [("a", text[start : start + _MAX_FIELD_CHARACTERS])]) + _SOURCE_SUBFIELD
        for start in range(0, len(text), _MAX_FIELD_CHARACTERS)
    ]
    marc = split_record(original)[0]
    return assemble_record(
        Marc(marc.leader, [*marc.tags, *[TAG] * len(added)], [*marc.fields, *added]), "latin-1"
    )


def extract_round_trip_data(original: bytes) -> tuple[bytes, dict[str, Any]]:
    """Undo `append_round_trip_data`: return the record without the data, and the data."""
    marc = split_record(original)[0]
    own_fields = [
        pair for pair in marc.iter_fields() if pair[0] == TAG and pair[1].endswith(_SOURCE_SUBFIELD)
    ]
    if not own_fields:
        return original, {}
    text = "".join(split_subfields(field)[0][1] for _, field in own_fields)
    try:
        data = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(t"the {TAG} field that Pressmark added on export is damaged: {error}") from error
    remaining = Marc.from_pairs(marc.leader, (pair for pair in marc.iter_fields() if pair not in own_fields))
    return assemble_record(remaining, "latin-1"), data
