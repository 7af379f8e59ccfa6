"""Order docs by score, with ties newest first, or by a sort key, with ties in record id order."""

import numpy as np

from pressmark.index.doc_sets import DocSet, to_bitmap, to_doc_ids
from pressmark.index.doc_values import KEY_SEPARATOR
from pressmark.index.kernels import bitsets
from pressmark.index.kernels.top_k import select_top_k
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.sort_values import SERIES_SEPARATOR, SORT_COLUMNS, SORT_FACETS, make_facet_sort_key
from pressmark.util.arrays import Array

_MISSING_RANK = -np.iinfo(np.int32).max
_MISSING_VALUE = -(1 << 53)


def partition_top_k(
    reader: IndexReader, doc_ids: Array, values: Array, top_k: int, *, by_id: bool = False
) -> tuple[Array, Array]:
    """Return the `top_k` of `doc_ids` with the greatest `values`, and those values, unsorted.

    Ties go to the newest record, or with `by_id` to the lowest record id.
    """
    if len(doc_ids) <= top_k:
        return doc_ids, values
    # Both have one type, so that Numba compiles the kernel once.
    tie_ranks = (
        reader.get_cached("wide id ranks", lambda: reader.id_ranks.astype(np.int64))
        if by_id
        else reader.tie_ranks
    )
    indexes = select_top_k(values.astype(np.float64, copy=False), doc_ids, tie_ranks, top_k)
    return doc_ids[indexes], values[indexes]


def sort_top_k(
    reader: IndexReader, doc_ids: Array, values: Array, top_k: int, *, by_id: bool = False
) -> tuple[Array, Array]:
    """Return the result of `partition_top_k` in order, greatest first."""
    doc_ids, values = partition_top_k(reader, doc_ids, values, top_k, by_id=by_id)
    order = np.lexsort(((reader.id_ranks if by_id else reader.tie_ranks)[doc_ids], -values))
    return doc_ids[order], values[order]


def _rank_by_year(reader: IndexReader) -> Array:
    def get_column(_: int, segment: SegmentReader) -> Array:
        first_years, last_years = segment.facet_groups.years
        return np.where(first_years <= last_years, first_years, _MISSING_RANK)[
            segment.facet_groups.group_of_doc
        ]

    return reader.join_column(get_column)


def _rank_by_column(reader: IndexReader, column: str) -> Array:
    """Return by doc id the rank of the doc's first key in the key column `column`."""

    def get_column(segment_index: int, segment: SegmentReader) -> Array:
        doc_keys = segment.get_string_table(column).row_ordinals
        has_key = doc_keys.starts[1:] > doc_keys.starts[:-1]
        key_ranks, ranks = (
            reader.get_key_ranks(column)[segment_index],
            np.full(segment.max_doc, _MISSING_RANK),
        )
        ranks[has_key] = key_ranks[doc_keys.members[doc_keys.starts[:-1][has_key]]]
        return ranks

    return reader.join_column(get_column)


def _rank_by_facet(reader: IndexReader, facet: str) -> Array:
    """Return by doc id the rank of the doc's `make_facet_sort_key` in `facet`."""
    group_keys = []
    for segment in reader.segments:
        table = segment.facet_groups.values
        values = list(map(table.__getitem__, range(len(table))))
        groups = (table.row_ordinals[group].tolist() for group in range(len(segment.facet_groups)))
        group_keys.append([make_facet_sort_key(facet, map(values.__getitem__, group)) for group in groups])
    ranks = {key: rank for rank, key in enumerate(sorted(set[str]().union(*group_keys)))} | {
        "": _MISSING_RANK
    }
    return reader.join_column(
        lambda index, segment: np.array([ranks[key] for key in group_keys[index]])[
            segment.facet_groups.group_of_doc
        ]
    )


def _count_ranks(reader: IndexReader, column: str) -> int:
    """Return a number greater than every rank in `column` plus one, which makes room for a missing key."""
    return sum(len(segment.get_string_table(column)) for segment in reader.segments) + 1


def _prefer_series(reader: IndexReader, sort: str, series_key: str) -> Array:
    """Return the values of a series `sort`, in which the docs of `series_key` have their numbers in it."""
    values, sign = get_sort_values(reader, sort).copy(), 1 if sort.startswith("-") else -1
    column, title_column = SORT_COLUMNS["series"]
    scale = _count_ranks(reader, title_column)
    for segment, ranks in zip(reader.segments, reader.get_key_ranks(column), strict=True):
        table = segment.get_string_table(column)
        ordinals = table.find_prefix(series_key + KEY_SEPARATOR)
        counts = np.diff(table.rows.starts[ordinals.start : ordinals.stop + 1])
        # A doc with two numbers in the series takes the lower.
        docs, firsts = np.unique(table.get_rows(ordinals), return_index=True)
        doc_ids = docs + segment.doc_base
        major_ranks = np.repeat(ranks[ordinals.start : ordinals.stop], counts)[firsts].astype(np.int64)
        values[doc_ids] = sign * (major_ranks * scale + np.abs(values[doc_ids]) % scale)
    return values


def _compute_sort_values(reader: IndexReader, sort: str) -> Array:
    name, minor_columns = sort.removeprefix("-"), list[str]()
    if name == "year":
        ranks = _rank_by_year(reader)
    elif name in SORT_FACETS:
        ranks = _rank_by_facet(reader, name)
    else:
        major_column, *minor_columns = SORT_COLUMNS[name]
        ranks = _rank_by_column(reader, major_column)
    has_key, missing_value = ranks != _MISSING_RANK, _MISSING_RANK
    for column in minor_columns:
        ranks = (
            ranks.astype(np.int64) * _count_ranks(reader, column)
            + _rank_by_column(reader, column).clip(min=-1)
            + 1
        )
        missing_value = _MISSING_VALUE
    return np.where(has_key, -ranks if name == sort else ranks, missing_value)


def get_sort_values(reader: IndexReader, sort: str) -> Array:
    """Return by doc id values whose descending order is `sort`. Records without the key always come last."""
    sort, _, series_key = sort.partition(SERIES_SEPARATOR)
    if series_key:
        return _prefer_series(reader, sort, series_key)
    return reader.get_cached(("sort values", sort), lambda: _compute_sort_values(reader, sort))


def sort_by_key(reader: IndexReader, matches: DocSet, sort: str, top_k: int) -> Array:
    """Return the first `top_k` doc ids of `matches` in the order of the sort key `sort`."""
    doc_ids = to_doc_ids(matches)
    return sort_top_k(reader, doc_ids, get_sort_values(reader, sort)[doc_ids], top_k, by_id=True)[0]


def select_first_by_id(reader: IndexReader, matches: DocSet, total: int, top_k: int) -> Array:
    """Return the first `top_k` of the `total` doc ids in `matches`, in record id order."""
    parts, bitmap = [NO_DOCS], to_bitmap(matches, reader.snapshot.bitmap_word_count)
    for segment in reader.segments:
        segment_matches = bitmap[segment.bitmap_slice]
        # A scan in id order ends early if the matches are dense.
        if total * total > 16 * top_k * segment.max_doc:
            local_doc_ids = bitsets.take_first_members(segment_matches, segment.record_keys.docs, top_k)
        else:
            local_doc_ids = bitsets.to_doc_ids(segment_matches)
        parts.append(local_doc_ids + segment.doc_base)
    doc_ids = np.concatenate(parts)
    return sort_top_k(reader, doc_ids, np.zeros(len(doc_ids), np.int8), top_k, by_id=True)[0]
