"""Finds the existing records of a catalogue on a cluster, a batch to a request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched

from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.commits import Commit, CommitStore, ViewStatistics
from pressmark.backends.opensearch.mappings import get_bytes, get_digest, get_value, select_fields
from pressmark.ingest.transaction import ExistingRecords
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.manifest import AUDIENCES, Audience
from pressmark.store.record_codec import RecordDecompressor, StoredEntry

BATCH_SIZE = 2_000
_CONTENT_BATCH_SIZE = 100
"""Reading one record fetches so many of its neighbours, which may have full text."""
_MAX_CLAUSES = 500
_KEY_FIELDS = {"docvalue_fields": ["id", "digest"], "stored_fields": []}
ALL_FIELDS = select_fields("id", "digest", "born", "record", original=True)


def decode_stored(hit: Json, decompressor: RecordDecompressor) -> StoredRecord:
    """Return the record and original of a hit that was requested with both."""
    record = decompressor.decode_record(get_bytes(hit, "record"))
    return StoredRecord(record, decompressor.decode_original(get_bytes(hit, "original")))


@dataclass(frozen=True, slots=True)
class DocumentVersion:
    """A `RecordVersion` that is a document of an index."""

    audience: Audience
    key: str
    digest: int
    read_stored: Callable[[], StoredRecord]

    @property
    def record(self) -> Record:
        return self.read_stored().record

    def read_entry(self) -> StoredEntry:
        stored = self.read_stored()
        return StoredEntry(stored.record, stored.original)


class IndexRecords(ExistingRecords):
    """The records that are visible at `commit`, which is None before the first write."""

    def __init__(self, commits: CommitStore, commit: Commit | None, staff: ViewStatistics) -> None:
        self._connection, self._decompressor = commits.connection, RecordDecompressor(b"")
        present = {*commit.public.audiences, *staff.audiences} if commit else set()
        self.indexes = {
            audience: commits.get_index_name(audience, commit.loaded)
            for audience in AUDIENCES
            if commit and audience in present
        }
        self._audiences = {index: audience for audience, index in self.indexes.items()}
        self._unredacted = [index for audience, index in self.indexes.items() if audience != "public"]
        self._visible = commit.visible if commit else {}
        self._prefetched: dict[str, list[DocumentVersion]] = {}
        self._contents: dict[tuple[Audience, str], StoredRecord] = {}
        self.count = staff.records
        self.found_count = 0
        """About how many records `prefetch` has found."""

    def _filter_visible(self, clause: Json) -> Json:
        return {"query": {"bool": {"filter": [self._visible, clause]}}}

    def search_keys(self, indexes: Sequence[str], keys: Sequence[str], fields: Json) -> list[Json]:
        """Return the hits, with `fields`, of the records that have `keys`."""
        body = self._filter_visible({"terms": {"id": keys}}) | fields | {"size": 2 * len(keys)}
        hits: list[Json] = self._connection.search(indexes, body, slow=True)["hits"]["hits"]
        return hits

    def scan_hits(self, indexes: Sequence[str], fields: Json, clause: Json | None = None) -> Iterator[Json]:
        """Yield the hits, with `fields`, of all the records or of those that match `clause`."""
        if self.count:
            body = self._filter_visible(clause or {"match_all": {}}) | fields | {"size": BATCH_SIZE}
            yield from self._connection.scan(indexes, body)

    def _read_stored(self, audience: Audience, key: str, neighbours: Sequence[str]) -> StoredRecord:
        if (audience, key) not in self._contents:
            hits = self.search_keys(list(self.indexes.values()), neighbours, ALL_FIELDS)
            self._contents = {
                (self._audiences[hit["_index"]], get_value(hit, "id")): decode_stored(hit, self._decompressor)
                for hit in hits
            }
        return self._contents[audience, key]

    def _look_up(self, keys: Sequence[str]) -> dict[str, list[DocumentVersion]]:
        versions: dict[str, list[DocumentVersion]] = {key: [] for key in keys}
        hits = self.search_keys(list(self.indexes.values()), keys, _KEY_FIELDS) if self.count else []
        neighbours = {
            key: batch for batch in batched(keys, _CONTENT_BATCH_SIZE, strict=False) for key in batch
        }
        for hit in sorted(hits, key=lambda hit: self._audiences[hit["_index"]] == "public"):
            audience, key = self._audiences[hit["_index"]], get_value(hit, "id")
            read_stored = partial(self._read_stored, audience, key, neighbours[key])
            versions[key].append(DocumentVersion(audience, key, get_digest(hit), read_stored))
        return versions

    def prefetch(self, keys: Iterable[str]) -> Iterator[str]:
        for batch in batched(keys, BATCH_SIZE, strict=False):
            self._prefetched = self._look_up(batch)
            self.found_count += sum(map(bool, self._prefetched.values()))
            yield from batch

    def find(self, key: str) -> list[DocumentVersion]:
        return self._prefetched[key] if key in self._prefetched else self._look_up([key])[key]

    def find_keys(self, prefixes: Iterable[str]) -> Iterator[str]:
        for batch in batched(prefixes, _MAX_CLAUSES, strict=False):
            clause = {"bool": {"should": [{"prefix": {"id": prefix}} for prefix in batch]}}
            yield from (
                get_value(hit, "id") for hit in self.scan_hits(self._unredacted, select_fields("id"), clause)
            )

    def find_by_column(self, column: str, column_keys: Iterable[str]) -> Iterator[Record]:
        for batch in batched(column_keys, BATCH_SIZE, strict=False):
            for hit in self.scan_hits(self._unredacted, select_fields("record"), {"terms": {column: batch}}):
                yield self._decompressor.decode_record(get_bytes(hit, "record"))

    def scan_keys(self) -> Iterator[str]:
        return (get_value(hit, "id") for hit in self.scan_hits(self._unredacted, select_fields("id")))

    def scan_unredacted(self) -> Iterator[DocumentVersion]:
        for hit in self.scan_hits(self._unredacted, ALL_FIELDS):
            read_stored = partial(decode_stored, hit, self._decompressor)
            yield DocumentVersion(
                self._audiences[hit["_index"]], get_value(hit, "id"), get_digest(hit), read_stored
            )
