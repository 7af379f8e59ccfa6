"""Builds the public copy of a record."""

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import MARC_FORMAT, Copy, Record

COPY_FIELDS = ("location", "collection", "call_number", "barcode")
"""The attributes of `Copy` whose values a record repeats."""


def replace_copies(record: Record, copies: tuple[Copy, ...]) -> Record:
    """Return `record` with `copies` instead of its own, and with `COPY_FIELDS` updated to match."""
    attributes = {}
    for name in COPY_FIELDS:
        outdated = {getattr(copy, name) for copy in record.copies}
        copy_values = [value for copy in copies if (value := getattr(copy, name))]
        if name == "call_number" and copy_values:
            # A class number stands in for a shelf mark only while no copy has one.
            outdated.update(record.classification)
        record_values = [value for value in getattr(record, name) if value and value not in outdated]
        attributes[name] = (*dict.fromkeys(copy_values + record_values),)
    return replace(record, copies=copies, **attributes)


def has_private_parts(record: Record) -> bool:
    """Return whether the public view needs a redacted copy of `record`."""
    return bool(
        record.has_private_fields
        or record.staff_notes
        or (record.fulltext and record.fulltext_access == "staff")
        or (record.copies and any(copy.access == "staff" for copy in record.copies))
        or (record.links and any(link.access == "staff" for link in record.links))
    )


def exceeds_flat_format(record: Record) -> bool:
    """Return whether a spreadsheet row or a reference omits part of `record`, and so must not replace it."""
    return bool(
        record.format == MARC_FORMAT or record.copies or record.holdings or record.related or record.fulltext
    )


def redact(record: Record) -> Record:
    """Return `record` without staff notes, hidden copies and links or restricted text, marked `partial`."""
    if record.copies and any(copy.access == "staff" for copy in record.copies):
        record = replace_copies(record, tuple(copy for copy in record.copies if copy.access == "public"))
    fulltext = record.fulltext if record.fulltext_access == "public" else ()
    links = tuple([link for link in record.links if link.access == "public"])
    return replace(
        record, staff_notes=(), links=links, fulltext=fulltext, partial=True, has_private_fields=False
    )


def assign_generated_id(record: Record) -> Record:
    """Return `record` with an id that hashes its public description, since the public view shows the id."""
    content = replace(
        redact(record),
        source="",
        format="",
        access="public",
        fulltext_access="public",
        version="",
        embargo_end="",
    )
    return replace(record, id=xxh3_64_hexdigest(msgspec.json.encode(content)), id_origin="generated")


def create_parsed_record(
    source_location: str, stored: StoredRecord, warnings: tuple[str, ...] = (), public_original: bytes = b""
) -> ParsedRecord:
    """Pair `stored` with its redacted copy, if it needs one.

    `public_original` is the original without its private parts, for a format that can produce one.
    """
    record = stored.record
    if record.access == "staff" or not has_private_parts(record):
        return ParsedRecord(source_location, stored, None, warnings)
    return ParsedRecord(source_location, stored, StoredRecord(redact(record), public_original), warnings)
