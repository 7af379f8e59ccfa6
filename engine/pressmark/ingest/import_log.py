"""The stored reports and undo data of the latest imports. They are for staff only.

An import has two blobs, `NUMBER-CHECKSUM.report` and `NUMBER-CHECKSUM.undo`. Each is a Zstandard stream of
length-prefixed MessagePack values: a summary and then the report, or lists of undo entries. They are stored
before the commit, which makes them valid. An import that commits nothing has only a report.
"""

import hashlib
import re
from collections.abc import Iterator
from compression import zstd
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import msgspec
import xxhash

from pressmark.errors import DamagedCatalogueError, InputError
from pressmark.ingest.report import ImportReport
from pressmark.ingest.transaction import BlobStore, WriteTransaction
from pressmark.records.parse_results import Concept, Holdings, ParsedRecord
from pressmark.store.audit_log import get_user_name, make_encodable
from pressmark.store.manifest import Manifest
from pressmark.util.checksums import compute_checksum

KEPT_IMPORTS = 30
BLOB_NAME = re.compile(r"(?P<number>\d{6,})-(?P<checksum>[0-9a-f]{16})\.(?P<kind>report|undo|ledger)")
_LENGTH_BYTES = 8
_MAX_BUFFERED = 5_000
"""Undo entries and pages of full text."""


@dataclass(frozen=True, slots=True)
class ImportSummary:
    """One logged import, deletion or undo."""

    number: int
    written: datetime
    who: str
    action: str
    detail: str
    generation: int


class RecordUndo(msgspec.Struct, array_like=True, tag=0, gc=False):
    key: str
    digest: int | None
    """Of the unredacted version that the import wrote. None if it deleted the record."""
    previous: ParsedRecord | None = None


class ConceptUndo(msgspec.Struct, array_like=True, tag=1, gc=False):
    written: Concept | None
    previous: Concept | None


class PendingHoldingsUndo(msgspec.Struct, array_like=True, tag=2, gc=False):
    key: str
    """Of the record that the holdings wait for."""
    written: list[Holdings]
    previous: list[Holdings]


type UndoEntry = RecordUndo | ConceptUndo | PendingHoldingsUndo


def append_values(path: Path, *values: object) -> None:
    """Append `values` to the file at `path`, as `open_values` reads them."""
    with path.open("ab") as file:
        encoded = map(msgspec.msgpack.encode, values)
        file.write(zstd.compress(b"".join(len(data).to_bytes(_LENGTH_BYTES) + data for data in encoded), 1))


class UndoWriter:
    """Appends undo entries to the file at `path`, holding few in memory."""

    def __init__(self, path: Path) -> None:
        self.path, self._size = path, 0
        self._entries: list[UndoEntry] = []

    def append(self, entry: UndoEntry) -> None:
        self._entries.append(entry)
        previous = entry.previous
        self._size += 1 + (
            len(previous.unredacted.record.fulltext) if isinstance(previous, ParsedRecord) else 0
        )
        if self._size >= _MAX_BUFFERED:
            self.flush()

    def flush(self) -> None:
        append_values(self.path, self._entries)
        self._entries, self._size = [], 0


def _list_blobs(store: BlobStore, manifest: Manifest, kind: str) -> dict[int, str]:
    """Return the names of the valid blobs of one kind by import number, in ascending order."""
    matches = list(filter(None, map(BLOB_NAME.fullmatch, store.list_names())))
    undo_numbers = (int(match["number"]) for match in matches if match["kind"] == "undo")
    uncommitted = {number for number in undo_numbers if number > manifest.last_import}
    names = sorted((int(match["number"]), match[0]) for match in matches if match["kind"] == kind)
    return {number: name for number, name in names if number not in uncommitted}


def put_blob(store: BlobStore, number: int, kind: str, path: Path) -> str:
    """Store the file at `path` under a name that includes its checksum, and return that name."""
    name = f"{number:06}-{compute_checksum(path).checksum}.{kind}"
    store.put_blob(name, path)
    return name


def delete_unused_blobs(store: BlobStore, manifest: Manifest) -> None:
    """Delete the oldest logs, and the logs and ledgers that the current generation, `manifest`, lacks."""
    reports = dict(list(_list_blobs(store, manifest, "report").items())[-KEPT_IMPORTS:])
    undo_names = (name for number, name in _list_blobs(store, manifest, "undo").items() if number in reports)
    used = {*reports.values(), *undo_names, *manifest.ledgers.values()}
    # An uncommitted report must go before its undo data, without which it would be valid.
    for name in sorted(
        filter(BLOB_NAME.fullmatch, store.list_names()), key=lambda name: name.endswith("undo")
    ):
        if name not in used:
            store.delete_blob(name)


def _is_intact(name: str, file: IO[bytes]) -> bool:
    return f"-{hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()}." in name  # type: ignore[call-overload]


@contextmanager
def open_values(store: BlobStore, name: str) -> Iterator[Iterator[bytes]]:
    """Yield an iterator of the encoded values in the blob `name`, after verifying its checksum."""
    with closing(store.open_blob(name)) as file:
        if not _is_intact(name, file):
            raise DamagedCatalogueError(t"The import log {name} is damaged. `pressmark rebuild` removes it.")
        file.seek(0)
        with zstd.open(file) as stream:
            yield iter(lambda: stream.read(int.from_bytes(stream.read(_LENGTH_BYTES))), b"")


def _decode(data: bytes, value_type: Any) -> Any:
    return msgspec.msgpack.decode(data, type=value_type)


def _require_report(store: BlobStore, manifest: Manifest, number: int) -> str:
    """Return the name of the report of the import `number`. Raises InputError if it is not kept."""
    if not (name := _list_blobs(store, manifest, "report").get(number)):
        raise InputError(
            t"There is no log of an import {number}. `pressmark imports` lists the last {KEPT_IMPORTS}."
        )
    return name


def read_summaries(store: BlobStore, manifest: Manifest) -> list[ImportSummary]:
    """Return the logged imports up to the current generation, `manifest`, newest first."""
    summaries = []
    for name in list(_list_blobs(store, manifest, "report").values())[::-1][:KEPT_IMPORTS]:
        with open_values(store, name) as values:
            summaries.append(_decode(next(values), ImportSummary))
    return summaries


def read_report(store: BlobStore, manifest: Manifest, number: int) -> ImportReport:
    """Return the report of the import `number`. Raises InputError if it is not kept."""
    with open_values(store, _require_report(store, manifest, number)) as values:
        _, data = values
        return msgspec.msgpack.decode(data, type=ImportReport)


def read_undo_entries(store: BlobStore, manifest: Manifest, number: int) -> Iterator[list[UndoEntry]]:
    """Yield the undo entries of the import `number` in batches. Raises InputError if it is not kept."""
    _require_report(store, manifest, number)
    if name := _list_blobs(store, manifest, "undo").get(number):
        with open_values(store, name) as values:
            yield from (_decode(data, list[UndoEntry]) for data in values)


def find_damaged_logs(store: BlobStore) -> list[str]:
    """Return the names of the blobs that differ from what was written."""
    damaged = []
    for name in filter(BLOB_NAME.fullmatch, store.list_names()):
        with closing(store.open_blob(name)) as file:
            damaged += [name] * (not _is_intact(name, file))
    return damaged


def _has_new_problems(transaction: WriteTransaction, report: ImportReport, last_number: int) -> bool:
    """Return whether `report` has a kind of problem, or more of one, than the last log has."""
    if not (report.warning_groups and last_number):
        return bool(report.warning_groups)
    known = read_report(transaction.import_logs, transaction.base, last_number).warning_groups
    return any(
        cause not in known or known[cause].count != group.count
        for cause, group in report.warning_groups.items()
    )


def save_log(
    transaction: WriteTransaction, action: str, detail: str, report: ImportReport, undo_path: Path
) -> None:
    """Store the log of an import that is about to be committed, and set `report.number`.

    An import that changes nothing and has nothing new to report is not logged.
    """
    store, report_path = transaction.import_logs, transaction.scratch / "report"
    last_number = max(_list_blobs(store, transaction.base, "report"), default=0)
    if not (transaction.has_changes or _has_new_problems(transaction, report, last_number)):
        return
    number = report.number = max(last_number, transaction.last_import) + 1
    if transaction.has_changes:
        put_blob(store, number, "undo", undo_path)
        transaction.last_import = number
    summary = ImportSummary(
        number, datetime.now(UTC), get_user_name(), action, make_encodable(detail), report.generation
    )
    append_values(report_path, summary, report)
    put_blob(store, number, "report", report_path)
