"""Writes a record as a line of JSON that imports again to the same record."""

import base64
from typing import Any

import msgspec

from pressmark.formats.jsonl.reader import MARC_ORIGINAL_KEY, ROUND_TRIP_KEY, build_plain_record
from pressmark.formats.mapping.round_trip import get_round_trip_data
from pressmark.formats.marc.iso2709 import get_marc_original
from pressmark.records.parse_results import StoredRecord

_KEYS = (
    "id", "title", "parallel_title", "other_title", "author", "subject", "series", "abstract", "notes",
    "publisher", "place", "edition", "extent", "year", "language", "type", "collection", "location",
    "call_number", "barcode", "isbn", "issn", "doi", "number", "citations", "access", "fulltext",
)  # fmt: skip


def format_line(stored: StoredRecord) -> bytes:
    """Return `stored` as one line of JSON. What its ordinary keys cannot say goes under `ROUND_TRIP_KEY`."""
    record = stored.record
    plain = {name: getattr(record, name) for name in _KEYS}
    plain |= {"url": tuple(link.url for link in record.links), "record_source": record.source}
    document: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in plain.items()
        if value or value == 0
    }
    if data := get_round_trip_data(stored, build_plain_record(document)):
        document[ROUND_TRIP_KEY] = data
    if original := get_marc_original(stored):
        document[MARC_ORIGINAL_KEY] = base64.b64encode(original).decode()
    return msgspec.json.encode(document) + b"\n"
