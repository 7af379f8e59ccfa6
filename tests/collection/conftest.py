from itertools import count

import msgspec
import pytest

import pressmark
from pressmark.formats.jsonl.reader import ROUND_TRIP_KEY


def encode_record(record):
    """Return a line of JSON, with the attributes that have no plain key stored as an export stores them."""
    record = dict(record)
    exact = {
        name: record.pop(name)
        for name in ("copies", "cancelled_isbn", "series_numbers", "added")
        if name in record
    }
    for name in ("location", "collection", "call_number", "barcode"):
        if values := [copy[name] for copy in exact.get("copies", ()) if name in copy]:
            record[name] = list(dict.fromkeys(values))
    return msgspec.json.encode(record | {ROUND_TRIP_KEY: exact} if exact else record) + b"\n"


@pytest.fixture
def create_catalogue(tmp_path):
    """Return a function that imports each list of JSON records in turn and opens the staff view."""
    numbers, catalogues = count(), []

    def create(*imports, view="staff", location=None):
        location = location or tmp_path / f"catalogue-{next(numbers)}"
        for records in imports:
            path = tmp_path / f"records-{next(numbers)}.jsonl"
            path.write_bytes(b"".join(encode_record(record) for record in records))
            assert not pressmark.import_files(location, [path], force=True).rejected
        catalogues.append(pressmark.open(location, view))
        return catalogues[-1]

    yield create
    for catalogue in catalogues:
        catalogue.close()


@pytest.fixture
def cancel():
    """Return a progress callback that cancels its job."""

    def raise_cancelled(_):
        raise pressmark.CancelledError

    return raise_cancelled
