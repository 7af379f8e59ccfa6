"""A record's copies in one form, whether its file listed them one by one or gave only the record's values."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.records.record import Copy, Record

_SEPARATOR = "\0"


class CopyCount(NamedTuple):
    """The number of a record's copies that share a location, a collection and an availability."""

    location: str
    collection: str
    status: str
    copy_count: int


def list_copies(record: Record) -> list[Copy]:
    """Return the copies of `record`, each with the location, collection and call number that it inherits.

    A record without `copies` has one for each barcode, or else one for each location.
    """
    copies = (
        record.copies
        or [Copy(barcode=barcode) for barcode in record.barcode]
        or [Copy(location=location) for location in record.location]
    )
    inherited = {
        name: value
        for name in ("location", "collection", "call_number")
        if not all(getattr(copy, name) for copy in copies) and (value := _get_inherited_value(record, name))
    }
    return [
        replace(copy, **{name: value for name, value in inherited.items() if not getattr(copy, name)})
        for copy in copies
    ]


def _get_inherited_value(record: Record, name: str) -> str:
    """Return the value of the attribute `name` for a copy of `record` that has none."""
    if name == "call_number":
        return record.shelf_mark
    own_values = set(getattr(record, name)).difference(getattr(copy, name) for copy in record.copies)
    return own_values.pop() if len(own_values) == 1 else ""


def make_copy_keys(record: Record) -> list[str]:
    """Return the index key of each `CopyCount` of `record`."""
    if not (record.copies or record.barcode or record.location):
        return []
    counts = Counter((copy.location, copy.collection, copy.availability) for copy in list_copies(record))
    return [
        _SEPARATOR.join((*(value.replace(_SEPARATOR, " ") for value in values), str(count)))
        for values, count in counts.items()
    ]


def parse_copy_key(key: str) -> CopyCount:
    """Return the values in a key from `make_copy_keys`."""
    location, collection, status, count = key.split(_SEPARATOR)
    return CopyCount(location, collection, status, int(count))
