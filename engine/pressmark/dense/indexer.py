"""Incremental encoding of a catalogue's records, with a commit every few seconds."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import xxhash

from pressmark.dense import vector_store
from pressmark.dense.passages import split_passages
from pressmark.dense.vector_files import (
    VectorRows,
    select_live_rows,
    select_merge_candidates,
    write_vector_file,
)
from pressmark.dense.vector_store import EncodingInfo, VectorFileEntry, VectorFileReader, VectorManifest
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.snapshot import DiskSnapshot
from pressmark.util.arrays import Array
from pressmark.util.progress import FractionCallback, Progress, ProgressCallback

EncodeFunction = Callable[[EncodingInfo, list[str], FractionCallback], Array]

_NO_DIGESTS = np.empty(0, np.uint64)
_MIN_BATCH_CHARACTERS, _MAX_BATCH_CHARACTERS = 20_000, 20_000_000
_COMMIT_INTERVAL_SECONDS = 10
_MAX_FILES = 12
_MIN_LIVE_FRACTION = 0.75


@dataclass(slots=True)
class EmbedReport:
    """The outcome of `embed`. `records` is the sum of `encoded` and `unchanged`."""

    model: str
    device: str
    records: int = 0
    encoded: int = 0
    unchanged: int = 0
    """Records whose text had a vector already."""
    passages: int = 0
    """The number of texts that the models encoded."""
    seconds: float = 0.0
    models: dict[str, str] = field(default_factory=dict)
    """The model of each kind of vectors. `model` is the dense one."""


def _get_live_digests(segments: list[SegmentReader]) -> Array:
    """Return the digests of the live records of `segments`."""
    return np.concatenate([_NO_DIGESTS, *(segment.digests[segment.live_docs] for segment in segments)])


def _open_partitions(directory: Path) -> tuple[dict[bool, list[SegmentReader]], int]:
    """Return the segments keyed by whether they are public, and the number of records."""
    public = DiskSnapshot.open_current(directory, "public")
    staff = DiskSnapshot(directory, public.manifest, "staff")
    private = [segment for segment in staff.segments if segment.entry.audience == "staff"]
    return {True: public.segments, False: private}, staff.live_count


class _VectorCache:
    """Existing vectors by text digest, so that a change to a shelf mark or barcode needs no encoding."""

    def __init__(self, vector_files: list[VectorFileReader]) -> None:
        self._files = [
            (vector_file, vector_file.get_column("texts").argsort()) for vector_file in vector_files
        ]

    def copy_vectors(self, texts: Array, vectors: Array) -> Array:
        """Copy the known vectors of the digests `texts` into `vectors`, and return which were found."""
        is_found = np.zeros(len(texts), np.bool_)
        for vector_file, order in self._files:
            digests = vector_file.get_column("texts")
            rows = order[digests.searchsorted(texts, sorter=order).clip(max=len(order) - 1)]
            is_hit = (digests[rows] == texts) & ~is_found
            distinct, inverse = np.unique(rows[is_hit], return_inverse=True)
            vectors[is_hit] = vector_file.read_vectors(distinct)[inverse]
            is_found |= is_hit
        return is_found


class VectorIndexer:
    """Updates the vectors in `directory`. Public and staff-only records never share a file or a batch.

    Without `encode`, only records whose texts all have an existing vector are written.
    """

    def __init__(
        self,
        directory: Path,
        manifest: VectorManifest,
        encode: EncodeFunction | None,
        progress: ProgressCallback | None,
    ) -> None:
        self._directory, self._encoding, self._entries = directory, manifest.encoding, list(manifest.parts)
        self._encode, self._progress = encode, progress
        self._batch_characters, self._done_count, self._pending_count = _MIN_BATCH_CHARACTERS, 0, 0
        self._record_hashes: dict[int, int] = {}
        self.encoded_records: set[int] = set()
        """A hash of the key of each record that needed the model."""
        self.record_count, self.passage_count = 0, 0

    def _open_files(self, entries: list[VectorFileEntry]) -> list[VectorFileReader]:
        return [VectorFileReader(self._directory, entry, self._encoding) for entry in entries]

    def _get_entries(self, is_public: bool) -> list[VectorFileEntry]:
        return [entry for entry in self._entries if entry.is_public == is_public]

    def _report_progress(self, partial_count: float = 0) -> None:
        """Report the records committed so far, plus `partial_count` of the current batch."""
        if self._progress:
            record_count = self._done_count + partial_count
            fraction = record_count / self._pending_count if self._pending_count else 1
            self._progress(Progress("Encoding", fraction, int(record_count)))

    def _replace_files(self, old: list[VectorFileEntry], is_public: bool, groups: list[VectorRows]) -> None:
        """Commit a manifest in which one new file of `groups` replaces the files `old`."""
        self._entries = [entry for entry in self._entries if entry not in old]
        if groups := [group for group in groups if len(group.records)]:
            entry = write_vector_file(
                self._directory, self._encoding, is_public, groups, self._report_progress
            )
            self._entries.append(entry)
        self._commit()

    def _commit(self, *, is_finished: bool = False) -> None:
        manifest = VectorManifest(self._encoding, tuple(self._entries), is_finished)
        vector_store.commit_vectors(self._directory, self._encoding.kind, manifest)

    def _merge_files(self, entries: list[VectorFileEntry], is_public: bool, live_digests: Array) -> None:
        """Replace `entries` with one file of their live rows."""
        if entries:
            groups = [
                select_live_rows(vector_file, live_digests) for vector_file in self._open_files(entries)
            ]
            self._replace_files(entries, is_public, groups)

    def _iter_batches(self, pending: list[tuple[SegmentReader, Array]]) -> Iterator[dict[int, list[str]]]:
        """Yield batches of texts by record digest.

        A record without text gets an empty one, to mark it done.
        """
        batch: dict[int, list[str]] = {}
        characters = 0
        for segment, docs in pending:
            for doc, digest in zip(docs.tolist(), segment.digests[docs].tolist(), strict=True):
                (record,) = segment.read_records([doc])
                # A partly private record has two copies, and counts once.
                self._record_hashes[digest] = hash((record.source, record.id))
                record_passages = split_passages(record, self._encoding.passage_words)
                batch[digest] = [passage.text for passage in record_passages] or [""]
                characters += sum(map(len, batch[digest])) + 1
                if characters >= self._batch_characters:
                    yield batch
                    batch, characters, self._record_hashes = {}, 0, {}
        if batch:
            yield batch

    def _encode_batch(self, batch: dict[int, list[str]], cache: _VectorCache) -> VectorRows:
        """Return the rows of `batch`, encoding only the distinct texts that `cache` lacks."""
        texts = [text for record_texts in batch.values() for text in record_texts]
        records = np.array(list(batch), np.uint64).repeat(list(map(len, batch.values())))
        digests = np.array([xxhash.xxh3_64_intdigest(text.encode()) for text in texts], np.uint64)
        vectors = self._encoding.create_empty_rows(len(texts))
        is_missing = ~cache.copy_vectors(digests, vectors) & np.array(list(map(bool, texts)))
        new_records = np.unique(records[is_missing])
        if self._encode and len(new_records):
            _, firsts, inverse = np.unique(digests[is_missing], return_index=True, return_inverse=True)
            new_texts = [texts[row] for row in np.flatnonzero(is_missing)[firsts]]
            new_vectors = self._encode(
                self._encoding, new_texts, lambda fraction: self._report_progress(fraction * len(batch))
            )
            vectors[is_missing] = new_vectors[inverse]
            self.encoded_records.update(self._record_hashes[digest] for digest in new_records.tolist())
            self.passage_count += len(new_texts)
        kept = np.isin(records, _NO_DIGESTS if self._encode else new_records, invert=True)
        return VectorRows(records[kept], digests[kept], vectors[kept].__getitem__)

    def _encode_pending(
        self,
        pending: list[tuple[SegmentReader, Array]],
        is_public: bool,
        live_digests: Array,
        cache: _VectorCache,
    ) -> None:
        """Encode and commit the `pending` docs, in batches sized to take `_COMMIT_INTERVAL_SECONDS`."""
        for batch in self._iter_batches(pending):
            start_time = time.monotonic()
            self._replace_files([], is_public, [self._encode_batch(batch, cache)])
            self._done_count += len(batch)
            self._report_progress()
            seconds = max(time.monotonic() - start_time, _COMMIT_INTERVAL_SECONDS / 2)
            characters = self._batch_characters * _COMMIT_INTERVAL_SECONDS / seconds
            self._batch_characters = int(min(max(characters, _MIN_BATCH_CHARACTERS), _MAX_BATCH_CHARACTERS))
            if len(entries := self._get_entries(is_public)) > _MAX_FILES:
                self._merge_files(select_merge_candidates(entries, self._encoding), is_public, live_digests)

    def _compact_files(self, is_public: bool, live_digests: Array) -> None:
        """Merge the small files, and rewrite those with many rows of deleted records."""
        candidates = select_merge_candidates(self._get_entries(is_public), self._encoding)
        self._merge_files(candidates, is_public, live_digests)
        entries_to_rewrite = [
            vector_file.entry
            for vector_file in self._open_files(self._get_entries(is_public))
            if np.isin(vector_file.get_column("records"), live_digests).mean() < _MIN_LIVE_FRACTION
        ]
        for entry in entries_to_rewrite:
            self._merge_files([entry], is_public, live_digests)

    def update(self, reusable_files: list[VectorFileReader]) -> None:
        """Encode every record that has no vectors, copying them from `reusable_files` where possible."""
        (partitions, self.record_count), pending = _open_partitions(self._directory), {}
        for is_public, segments in partitions.items():
            columns = (
                vector_file.get_column("records")
                for vector_file in self._open_files(self._get_entries(is_public))
            )
            encoded_digests = np.concatenate([_NO_DIGESTS, *columns])
            pending[is_public] = [
                (segment, np.flatnonzero(segment.live_docs & ~np.isin(segment.digests, encoded_digests)))
                for segment in segments
            ]
        self._pending_count = sum(len(docs) for partition in pending.values() for _, docs in partition)
        for is_public, segments in partitions.items():
            live_digests = _get_live_digests(segments)
            if any(len(docs) for _, docs in pending[is_public]):
                readable = self._get_entries(True) if is_public else self._entries
                cache = _VectorCache(reusable_files + self._open_files(readable))
                self._encode_pending(pending[is_public], is_public, live_digests, cache)
            self._compact_files(is_public, live_digests)
        self._commit(is_finished=True)


def has_unencoded_records(directory: Path) -> bool:
    """Return whether the catalogue in `directory` has vectors of some kind, but not for every record."""
    for kind in vector_store.list_stored_kinds(directory):
        vector_files = vector_store.open_vector_files(directory, "staff", kind)[1]
        encoded_digests = np.concatenate(
            [_NO_DIGESTS, *(vector_file.get_column("records") for vector_file in vector_files)]
        )
        partitions = _open_partitions(directory)[0].values()
        if not all(np.isin(_get_live_digests(segments), encoded_digests).all() for segments in partitions):
            return True
    return False
