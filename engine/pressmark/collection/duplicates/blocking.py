"""Group the records that may be duplicates into blocks, from the index alone."""

from collections.abc import Callable, Iterator

import numpy as np

from pressmark.analysis.sort_keys import SUBDIVISION
from pressmark.collection.identifiers import IDENTIFIER_LABELS
from pressmark.collection.selection import Selection
from pressmark.index.doc_values import AUTHOR_SORT_COLUMN
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.string_table import PlainStringTable
from pressmark.util.arrays import Array, counts_to_offsets, find_run_offsets, gather_ranges
from pressmark.util.progress import ProgressCallback, track_stage

_MAX_IDENTIFIER_BLOCK_SIZE = 20
"""More records than this share a series' ISSN or a placeholder, and not the number of one publication."""
_KEY_BATCH_SIZE = 100_000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _mix_hashes(hashes: Array, values: Array) -> Array:
    """Return a 64-bit hash of each pair of `hashes` and `values`."""
    mixed: Array = (hashes.astype(np.uint64) ^ values.astype(np.uint64) * _MULTIPLIER) * _MULTIPLIER
    mixed ^= mixed >> np.uint64(32)
    return mixed


def _hash_keys(table: PlainStringTable, hash_key: Callable[[str], int] = hash) -> Array:
    """Return `hash_key` of each key of `table`."""
    hashes = np.empty(len(table), np.int64)
    for start in range(0, len(table), _KEY_BATCH_SIZE):
        ordinals = range(start, min(start + _KEY_BATCH_SIZE, len(table)))
        hashes[start : ordinals.stop] = list(map(hash_key, table.join_lines(ordinals).split("\n")[:-1]))
    return hashes


def _get_title_keys(segment: SegmentReader) -> tuple[Array, Array]:
    """Return a hash of each full or main title with its doc's first surname and year, and that doc."""
    table = segment.get_plain_string_table(AUTHOR_SORT_COLUMN)
    surnames = np.zeros(segment.max_doc, np.int64)
    key_hashes = _hash_keys(table, lambda key: hash(key.partition(SUBDIVISION)[0]))
    surnames[table.rows.members] = np.repeat(key_hashes, np.diff(table.rows.starts))
    years = np.repeat(segment.facet_groups.years[0], np.diff(segment.facet_groups.starts))
    docs = segment.title_hashes.docs
    # The lowest bit only says whether an article was removed.
    return _mix_hashes(segment.title_hashes.hashes >> np.uint64(1), _mix_hashes(surnames, years)[docs]), docs


def _iter_identifier_keys(segment: SegmentReader) -> Iterator[tuple[Array, Array]]:
    """Yield for each kind of identifier a hash of each occurrence, and its doc."""
    for field in IDENTIFIER_LABELS:
        table = segment.get_plain_string_table(field)
        yield np.repeat(_hash_keys(table), np.diff(table.rows.starts)).view(np.uint64), table.rows.members


def _group_by_key(keys: list[tuple[Array, Array]], max_size: int) -> tuple[Array, Array]:
    """Return the indexes that share a hash in `keys`, block by block, and the blocks' sizes."""
    hashes, indexes = map(np.concatenate, zip(*keys, strict=True))
    order = hashes.argsort()
    offsets = find_run_offsets(hashes[order])
    sizes = np.diff(offsets)
    shared = np.flatnonzero((sizes > 1) & (sizes <= max_size))
    return indexes[order[gather_ranges(offsets, shared)]], sizes[shared]


def find_blocks(selection: Selection, progress: ProgressCallback | None, end: float) -> tuple[Array, Array]:
    """Return the indexes in `selection` of each distinct block's records, and the blocks' offsets.

    A block shares an identifier, or a title, first surname and year. Progress runs from 0 to `end`.
    """
    no_keys, record_count = (np.empty(0, np.uint64), np.empty(0, np.int32)), 0
    title_keys, identifier_keys = [no_keys], [no_keys]
    report_fraction = track_stage(progress, "Reading the index", 0, end, lambda: record_count)
    for segment, docs in selection.iter_segments(progress, "Reading the index", end):
        index_of_doc = np.full(segment.max_doc, -1, np.int32)
        index_of_doc[docs] = np.arange(record_count, record_count + len(docs))
        for keys, parts in (
            (title_keys, [_get_title_keys(segment)]),
            (identifier_keys, _iter_identifier_keys(segment)),
        ):
            for hashes, key_docs in parts:
                report_fraction(record_count / max(len(selection), record_count, 1))
                is_selected = (indexes := index_of_doc[key_docs]) >= 0
                keys.append((hashes[is_selected], indexes[is_selected]))
        record_count += len(docs)
    groups = _group_by_key(identifier_keys, _MAX_IDENTIFIER_BLOCK_SIZE), _group_by_key(title_keys, 2**31)
    indexes, sizes = map(np.concatenate, zip(*groups, strict=True))
    offsets = counts_to_offsets(sizes)
    # Several keys often give the same block, which the sum of its members' hashes identifies.
    member_hashes = _mix_hashes(_mix_hashes(indexes, indexes + 1), indexes)
    distinct = np.sort(np.unique(np.add.reduceat(member_hashes, offsets[:-1]), return_index=True)[1])
    return indexes[gather_ranges(offsets, distinct)], counts_to_offsets(sizes[distinct])
