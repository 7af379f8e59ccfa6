"""The records fetched from a cluster, indexed in memory for exact ranking and for explanations."""

from collections.abc import Iterable

from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import get_bytes, get_value, select_fields
from pressmark.backends.opensearch.query_dsl import match_values
from pressmark.backends.opensearch.view_client import ViewClient
from pressmark.errors import CatalogueError
from pressmark.index.doc_values import get_record_key
from pressmark.index.reader import IndexReader
from pressmark.index.snapshot import Snapshot
from pressmark.index.writing.inverter import Inverter
from pressmark.index.writing.segment_builder import build_memory_segment
from pressmark.records.record import Record
from pressmark.retrieval.clauses import MatchScope
from pressmark.retrieval.matcher import Matcher
from pressmark.store.record_codec import RecordDecompressor

WITH_RECORDS = select_fields("id", "record")
"""The part of a request that makes its hits carry what `CandidateIndex.add_hits` reads."""


class CandidateIndex:
    """Grows by one segment for each batch, so doc ids never change. Nothing is written to disk."""

    def __init__(self, client: ViewClient) -> None:
        self._client, self._unpacker, self._inverter = client, RecordDecompressor(b""), Inverter()
        self._record_keys: set[str] = set()
        self._matcher: Matcher | None = None
        self.reader = IndexReader(Snapshot([], client.view))

    def get_matcher(self, scope: MatchScope) -> Matcher:
        """Return the matcher of the current `reader` for `scope`."""
        self._matcher = self._matcher or Matcher(self.reader, scope)
        return self._matcher.for_scope(scope)

    def decode_record(self, hit: Json) -> Record:
        """Return the record of a hit that carries one."""
        return self._unpacker.decode_record(get_bytes(hit, "record"))

    def add_hits(self, hits: Iterable[Json]) -> None:
        """Replace `reader` by one that also has the records of `hits`."""
        new_hits = {key: hit for hit in hits if (key := get_value(hit, "id")) not in self._record_keys}
        if new_hits:
            records, snapshot = list(map(self.decode_record, new_hits.values())), self.reader.snapshot
            segment = build_memory_segment(
                records, snapshot.bitmap_word_count * 64, self._inverter, self._read_original
            )
            self._record_keys.update(new_hits)
            self.reader, self._matcher = (
                IndexReader(Snapshot([*snapshot.segments, segment], snapshot.view)),
                None,
            )

    def _read_original(self, record: Record) -> bytes:
        request = {"query": match_values("id", [get_record_key(record)]), "size": 1} | select_fields(
            original=True
        )
        for hit in self._client.search(request)["hits"]["hits"]:
            return self._unpacker.decode_original(get_bytes(hit, "original"))
        raise CatalogueError(t"The record {record.id} has just been changed. Try again.")
