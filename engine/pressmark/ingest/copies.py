"""Joins the copies that several versions of one record list: spreadsheet rows, or parts of a MARC record."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from pressmark.formats.marc.iso2709 import (
    Marc,
    decode_record,
    encode_record,
    get_marc_original,
    split_subfields,
)
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import MARC_FORMAT, Copy, Record
from pressmark.records.redaction import COPY_FIELDS, create_parsed_record, replace_copies

_ACCUMULATED_FIELDS = ("subject", "abstract", "notes", "links")
_MIN_WEEDING_LIMIT, _MAX_WEEDING_LIMIT = 3, 10
"""Between these, one update may remove a quarter of a record's copies."""


def _get_copy_key(copy: Copy) -> object:
    return copy.barcode or copy


def _get_row_key(row: Record) -> tuple[object, ...]:
    """Return what tells the row's copy from others. It is empty for a row about the work alone."""
    return row.barcode or (*row.location, *row.collection, *row.call_number)


def list_copies(record: Record) -> Iterator[Copy]:
    """Yield the copies that the record itself lists. A row implies them by its barcodes and locations."""
    if record.copies or record.format == MARC_FORMAT:
        yield from (copy for copy in record.copies if not copy.holdings_id)
        return
    columns = {name: values for name in COPY_FIELDS if (values := getattr(record, name))}
    for index in range(max(map(len, columns.values()), default=0)):
        values = {name: column[min(index, len(column) - 1)] for name, column in columns.items()}
        yield Copy(**values, access=record.access)


def _list_row_copies(row: Record) -> Iterator[Copy]:
    """A hidden row hides its copies."""
    return (replace(copy, access=max(copy.access, row.access)) for copy in list_copies(row))


def _join_rows(rows: Sequence[Record]) -> Record:
    """The last row about each copy counts. A hidden row hides its copy, or if it names none, the record."""
    latest = list({_get_row_key(row): row for row in rows}.values())
    hides_record = any(row.access == "staff" and not _get_row_key(row) for row in latest)
    public_rows = [] if hides_record else [row for row in latest if row.access == "public"]
    values: dict[str, Any] = {}
    for row in public_rows or latest:
        values |= {name: value for name, value in asdict(row).items() if value and name not in COPY_FIELDS}
    for name in _ACCUMULATED_FIELDS:
        values[name] = tuple(
            dict.fromkeys(value for row in public_rows or latest for value in getattr(row, name))
        )
    restricted = [row.embargo_end for row in latest if row.fulltext_access == "staff"]
    record = replace(
        Record(**values),
        copies=(),
        access="public" if public_rows else "staff",
        fulltext_access="staff" if restricted else "public",
        embargo_end=max(restricted, default="") if all(restricted) else "",
        staff_notes=tuple(dict.fromkeys(note for row in rows for note in row.staff_notes)),
    )
    return replace_copies(record, tuple(copy for row in latest for copy in _list_row_copies(row)))


def _split_fields(stored: StoredRecord) -> tuple[list[tuple[str, str]], dict[str, list[tuple[str, str]]]]:
    """Return the MARC fields that have none of the record's barcodes, and the others by barcode."""
    barcodes, description = set(stored.record.barcode), []
    items: dict[str, list[tuple[str, str]]] = {}
    for tag, field in (
        decode_record(original)[0].iter_fields() if (original := get_marc_original(stored)) else ()
    ):
        values = (value.strip() for _, value in split_subfields(field))
        if barcode := next(filter(barcodes.__contains__, values), ""):
            items.setdefault(barcode, []).append((tag, field))
        else:
            description.append((tag, field))
    return description, items


def _join_originals(base: StoredRecord, parts: Sequence[StoredRecord], barcodes: set[str]) -> bytes:
    """Return the MARC of `base` with the last item fields that `parts` have for each of `barcodes`."""
    if not (original := get_marc_original(base)):
        return b""
    items = {barcode: fields for part in parts for barcode, fields in _split_fields(part)[1].items()}
    item_fields = (field for barcode, fields in items.items() if barcode in barcodes for field in fields)
    return encode_record(
        Marc.from_pairs(
            decode_record(original)[0].leader, [*_split_fields(base)[0], *dict.fromkeys(item_fields)]
        )
    )


def _get_public(parsed: ParsedRecord) -> StoredRecord:
    return parsed.redacted or parsed.unredacted


def _join_marc(parts: Sequence[ParsedRecord]) -> ParsedRecord:
    """The last part gives the description, and the last part that lists a copy gives that copy."""
    base, records = parts[-1], [part.unredacted.record for part in parts]
    public_parts = [part for part in parts if part.unredacted.record.access == "public"]
    last = records[-1]
    if public_parts and last.copies and all(copy.access == "staff" for copy in last.copies):
        # The last part may be hidden only because its own copies are, and not because it is suppressed.
        descriptions = (_split_fields(part.unredacted)[0] for part in (base, public_parts[-1]))
        if next(descriptions) == next(descriptions):
            base = public_parts[-1]
    copies = tuple({_get_copy_key(copy): copy for record in records for copy in record.copies}.values())
    record = replace(
        replace_copies(base.unredacted.record, copies),
        holdings=tuple(
            dict.fromkeys(text for part in public_parts or parts for text in part.unredacted.record.holdings)
        ),
        staff_notes=tuple(dict.fromkeys(note for record in records for note in record.staff_notes)),
    )
    original = _join_originals(base.unredacted, [part.unredacted for part in parts], set(record.barcode))
    public_barcodes = {copy.barcode for copy in copies if copy.access == "public"}
    public_original = _join_originals(
        _get_public(base), list(map(_get_public, public_parts)), public_barcodes
    )
    return create_parsed_record("", StoredRecord(record, original), public_original=public_original)


def join_repeats(repeats: Sequence[ParsedRecord]) -> ParsedRecord:
    """Return one record with the copies of all `repeats`, given in file order with rules lifted."""
    last, records = repeats[-1], [parsed.unredacted.record for parsed in repeats]
    if records[-1].format == MARC_FORMAT:
        copy_keys = {_get_copy_key(copy) for record in records for copy in record.copies}
        is_complete = copy_keys <= set(map(_get_copy_key, records[-1].copies))
        return last if is_complete else _join_marc(repeats)
    if len(set(map(_get_row_key, records))) > 1:
        return create_parsed_record("", StoredRecord(_join_rows(records)))
    notes = tuple(dict.fromkeys(note for record in records for note in record.staff_notes))
    stored = StoredRecord(replace(records[-1], staff_notes=notes), last.unredacted.original)
    return create_parsed_record("", stored, public_original=last.redacted.original if last.redacted else b"")


def find_unlisted_copies(old: Record, new: Record) -> list[Copy]:
    """Return the copies of `old` that `new` does not list. One without a barcode may have moved."""
    if not (old.barcode or old.copies):
        return []
    old_copies, new_copies, barcodes = list(list_copies(old)), list(list_copies(new)), set(new.barcode)
    unlisted = [copy for copy in old_copies if copy.barcode and copy.barcode not in barcodes]
    new_copy_set = set(new_copies)
    without_barcode = [copy for copy in old_copies if not copy.barcode and copy not in new_copy_set]
    return unlisted + without_barcode[: max(len(old_copies) - len(unlisted) - len(new_copies), 0)]


def keep_unlisted_copies(old: Record, new: ParsedRecord, *, lists_all_copies: bool = False) -> ParsedRecord:
    """Return `new` with the copies of `old` that it does not list, unless it shows that they were withdrawn.

    A library system lists all of a record's copies, so its list counts if it is later than the old one or
    has a barcode in common with it. A spreadsheet may list any few, unless `lists_all_copies` vouches for it.
    A MARC record that lacks many copies was more likely split or cut off than weeded.
    """
    record = new.unredacted.record
    if not (unlisted := find_unlisted_copies(old, record)):
        return new
    if record.format == MARC_FORMAT:
        is_later_list = record.version > old.version > "" or set(record.barcode) & set(old.barcode)
        limit = min(max(_MIN_WEEDING_LIMIT, len(old.copies) // 4), _MAX_WEEDING_LIMIT)
        if (lists_all_copies or (record.copies and is_later_list)) and len(unlisted) <= limit:
            return new
    elif lists_all_copies:
        return new
    imported_copies = record.copies or tuple(list_copies(record))
    stored = StoredRecord(replace_copies(record, (*unlisted, *imported_copies)), new.unredacted.original)
    return create_parsed_record("", stored, public_original=_get_public(new).original)
