"""The attributes of a record that a format has no fields for. Exports carry them along as JSON."""

from typing import Any

import msgspec

from pressmark.errors import InputError
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import MARC_FORMAT, WORK_OVERRIDE_ATTRIBUTES, Record

ORIGINAL = "original"
"""The key for the original of a record that was imported from a text format."""


def _omit_work_overrides(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name not in WORK_OVERRIDE_ATTRIBUTES}


def get_round_trip_data(stored: StoredRecord, reparsed: Record) -> dict[str, Any]:
    """Return as JSON values what `stored` has and `reparsed`, its export read back, lost or changed."""
    attributes = _omit_work_overrides(msgspec.structs.asdict(stored.record)).items()
    lost = {name: value for name, value in attributes if value != getattr(reparsed, name)}
    if stored.original and stored.record.format != MARC_FORMAT:
        lost[ORIGINAL] = stored.original.decode()
    data: dict[str, Any] = msgspec.to_builtins(lost)
    return data


def apply_round_trip_data(record: Record, data: dict[str, Any]) -> StoredRecord:
    """Return `record` with the result of `get_round_trip_data` restored. That never unhides a record."""
    try:
        restored = msgspec.convert(msgspec.to_builtins(record) | _omit_work_overrides(data), Record)
        original = msgspec.convert(data.get(ORIGINAL, ""), str) if restored.format != MARC_FORMAT else ""
    except msgspec.ValidationError as error:
        raise InputError(t"what Pressmark added to it on export is damaged: {error}") from error
    if record.access == "staff":
        restored = msgspec.structs.replace(restored, access="staff")
    return StoredRecord(restored, original.encode())
