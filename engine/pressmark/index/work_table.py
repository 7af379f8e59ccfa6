"""The works of one view: the connected components of its records' work hashes.

They are computed when first needed, from live records alone. So they span segments, do not depend on the
order of imports, and cannot be joined by a record that the view does not have.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pressmark.index.kernels import works as work_kernels
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.work_hashes import HASH_SHIFT, IDENTIFIER, ROLE_MASK, ROLE_SHIFT
from pressmark.util.arrays import Array, concatenate_ranges, find_run_offsets


class SharedDocs(NamedTuple):
    """Docs of works that have several, ordered by work."""

    doc_ids: Array
    work_ids: Array
    work_count: int


class WorkTable:
    """A work's id is the lowest of its doc ids."""

    def __init__(self, entries: Array, docs: Array, doc_count: int) -> None:
        """`entries` are the ascending work hashes as int64, and `docs` their int32 doc ids."""
        self.entries, self.docs = entries, docs
        self.work_ids, self.copy_counts = work_kernels.find_components(entries, docs, doc_count)
        """By doc id, its work id; and by work id, the copies of all its editions, at least one each."""

    @cached_property
    def _shared(self) -> tuple[Array, Array]:
        return work_kernels.list_shared_works(self.work_ids)

    def filter_shared(self, matches: Array) -> SharedDocs:
        """Return the docs of the bitmap `matches` that are not their work's only doc in the view."""
        return SharedDocs(*work_kernels.filter_members(matches, *self._shared))

    def get_members(self, work_ids: Array) -> Array:
        """Return the ascending doc ids of all the records of `work_ids`."""
        docs, doc_work_ids = self._shared
        starts, stops = doc_work_ids.searchsorted(work_ids), doc_work_ids.searchsorted(work_ids, "right")
        return np.union1d(work_ids, docs[concatenate_ranges(starts, stops - starts)])

    def find_works(self, entries: Sequence[int]) -> Array:
        """Return the ids of the works that a record with the work hashes `entries` would join."""
        docs = [NO_DOCS]
        for entry in entries:
            key_hash, role = entry >> HASH_SHIFT, entry >> ROLE_SHIFT & ROLE_MASK
            start = self.entries.searchsorted(key_hash << HASH_SHIFT)
            stop = self.entries.searchsorted((key_hash + 1 << HASH_SHIFT) - 1, "right")
            roles = self.entries[start:stop] >> ROLE_SHIFT & ROLE_MASK
            docs.append(self.docs[start:stop][(roles != role) | (role < IDENTIFIER)])
        return np.unique(self.work_ids[np.concatenate(docs)])


def _read_live_entries(segment: SegmentReader) -> tuple[Array, Array]:
    """Return a copy of the work hashes of the live docs of `segment`, and their view-wide doc ids."""
    entries, docs = segment.work_hashes.hashes, segment.work_hashes.docs.view(np.int32)
    is_live = segment.live_docs[docs] if segment.has_deletions else slice(None)
    return entries[is_live].astype(np.int64), docs[is_live] + segment.doc_base


def get_work_table(reader: IndexReader) -> WorkTable:
    """Return the works of `reader`, which holds a whole view."""

    def create_table() -> WorkTable:
        runs = list(map(_read_live_entries, reader.segments)) or [(np.empty(0, np.int64), NO_DOCS)]
        while len(runs) > 1:
            # Merging the shortest two first copies the fewest entries.
            runs.sort(key=lambda run: -len(run[0]))
            runs.append(work_kernels.merge_entries(*runs.pop(), *runs.pop()))
        return WorkTable(*runs[0], reader.snapshot.bitmap_word_count * 64)

    return reader.get_cached("works", create_table)


def split_by_work(work_ids: Array, min_count: int = 1) -> Iterator[Array]:
    """Yield the indexes of each value that `work_ids` has `min_count` times, in order of first occurrence."""
    order = work_ids.argsort(kind="stable")
    offsets = find_run_offsets(work_ids[order])
    runs = np.flatnonzero(np.diff(offsets) >= min_count)
    for run in runs[order[offsets[runs]].argsort()].tolist():
        yield order[offsets[run] : offsets[run + 1]]
