"""What an import needs from a backend: the existing records, and a transaction that changes them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from pressmark.index.writing.runs import Run
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import Record
from pressmark.store.audit_log import get_user_name, make_encodable
from pressmark.store.manifest import AccessRule, Audience, Manifest, SourceExport, SourceSettings
from pressmark.store.record_codec import StoredEntry
from pressmark.util.arrays import Array
from pressmark.util.checksums import FileChecksum
from pressmark.util.progress import FractionCallback, ProgressCallback


@dataclass(frozen=True, slots=True)
class WriteOptions:
    create: bool = False
    """Create the catalogue if it does not exist."""
    dry_run: bool = False
    """The transaction will not be committed, and must leave no trace."""
    is_full_export: bool = False
    progress: ProgressCallback | None = None


class RecordVersion(Protocol):
    """A record as it is stored for one audience. A partly private record has two, unless it shares one."""

    @property
    def audience(self) -> Audience: ...

    @property
    def digest(self) -> int: ...

    @property
    def record(self) -> Record: ...

    def read_stored(self) -> StoredRecord:
        """Return the record with its original bytes, unredacted if the entry is shared."""

    def read_entry(self) -> StoredEntry:
        """Return the record with all its originals."""


def is_hidden(versions: Sequence[RecordVersion]) -> bool:
    """Return whether the record that has these versions is missing from the public view."""
    return versions[-1].audience == "staff"


def join_entries(entries: Sequence[StoredEntry]) -> ParsedRecord:
    """Return the record that is stored as `entries`, the unredacted one first."""
    first, *redacted = entries
    return ParsedRecord("", first.to_unredacted(), redacted[0].to_public()) if redacted else first.to_parsed()


def read_versions(versions: Sequence[RecordVersion]) -> ParsedRecord:
    """Return the record that has these versions, as a parser would have yielded it."""
    return join_entries([version.read_entry() for version in versions])


class ExistingRecords(Protocol):
    """The records of the generation that a transaction began with. A key is from `get_record_key`."""

    count: int

    def prefetch(self, keys: Iterable[str]) -> Iterable[str]:
        """Yield `keys`, loading in batches what `find` will need for each."""

    def find(self, key: str) -> Sequence[RecordVersion]:
        """Return the versions of a record, the unredacted one first, or none if it does not exist."""

    def find_keys(self, prefixes: Iterable[str]) -> Iterator[str]:
        """Yield the keys that start with any of `prefixes`."""

    def find_by_column(self, column: str, column_keys: Iterable[str]) -> Iterator[Record]:
        """Yield the unredacted records that have any of `column_keys` in one of `KEY_COLUMNS`."""

    def scan_keys(self) -> Iterator[str]:
        """Yield the key of every record."""

    def scan_unredacted(self) -> Iterator[RecordVersion]:
        """Yield the unredacted version of every record."""


class BlobStore(Protocol):
    """Immutable, staff-only files that are kept with a catalogue but belong to no generation."""

    def list_names(self) -> list[str]: ...

    def open_blob(self, name: str) -> IO[bytes]: ...

    def put_blob(self, name: str, path: Path) -> None:
        """Store the file at `path`, which may be moved. The name is listed only once all of it is stored."""

    def delete_blob(self, name: str) -> None: ...


class WriteTransaction(Protocol):
    """One atomic change. Its attributes from `vocabulary` on are committed with the records."""

    base: Manifest
    """The generation that the transaction began with."""
    path: Path
    """The directory whose `VOCABULARIES` subdirectory holds the vocabulary."""
    scratch: Path
    """An empty directory that is deleted when the transaction ends."""
    needs_analysis: bool
    """Whether the runs for `add_runs` must be inverted already."""
    shares_entries: bool
    """Whether an entry for everyone may hold a private original, which the backend keeps from the public."""
    import_logs: BlobStore
    vocabulary: tuple[str, FileChecksum] | None
    rules: tuple[AccessRule, ...]
    sources: dict[str, SourceSettings]
    next_embargo_end: str
    exports: dict[str, SourceExport]
    ledgers: dict[str, str]
    last_import: int

    def __init__(self, base: Manifest) -> None:
        self.base, self.vocabulary, self.rules = base, base.vocabulary, base.rules
        self.sources, self.next_embargo_end = dict(base.sources), base.next_embargo_end
        self.exports, self.ledgers, self.last_import = (
            dict(base.exports),
            dict(base.ledgers),
            base.last_import,
        )

    @property
    def existing(self) -> ExistingRecords: ...

    @property
    def next_generation(self) -> int:
        """The generation that `commit` makes."""
        return self.base.generation + 1

    @property
    def has_changes(self) -> bool:
        """Whether a commit is needed. A backend adds its own test for changed records."""
        base, names = self.base, ("vocabulary", "rules", "sources", "next_embargo_end", "ledgers")
        return (
            not base.generation
            or any(getattr(self, name) != getattr(base, name) for name in names)
            # A later export confirms that the copies' availability still holds.
            or any(
                export.written.astimezone().date() > base.exports[name].written.astimezone().date()
                for name, export in self.exports.items()
                if name in base.exports
            )
        )

    def read_digests(self) -> Array:
        """Return the digests of all versions of the existing records. Used only if `needs_analysis`."""
        return np.empty(0, np.uint64)

    def delete_records(self, versions: Sequence[Any]) -> None:
        """Delete versions that `existing.find` returned. Call it at most once, before `add_runs`."""

    def add_runs(
        self, audience: Audience, runs: Sequence[Run], dictionary: bytes, report_fraction: FractionCallback
    ) -> None:
        """Add the kept rows of `runs`, whose records are compressed with `dictionary`."""

    def merge_segments(self, report_fraction: FractionCallback) -> None:
        """Apply the merge policy, if the backend has one of its own."""

    def commit(self, action: str, detail: str = "") -> Manifest:
        """Make the change visible, with `action` and `detail` in the audit log. Return the new manifest."""

    def create_manifest(self, action: str, detail: str) -> Manifest:
        """Return the manifest of a new generation, without segments."""
        return Manifest(
            self.next_generation,
            datetime.now(UTC),
            action,
            vocabulary=self.vocabulary,
            who="" if self.base.published else get_user_name(),
            detail=make_encodable(detail),
            rules=self.rules,
            published=self.base.published,
            sources=self.sources,
            next_embargo_end=self.next_embargo_end,
            exports=self.exports,
            ledgers=self.ledgers,
            last_import=self.last_import,
        )
