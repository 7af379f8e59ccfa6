"""Exact counts of facet values among a set of records."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from operator import itemgetter

import numpy as np

from pressmark.analysis.sort_keys import make_filing_key
from pressmark.index.authors import find_docs_by_author
from pressmark.index.doc_sets import DocSet, is_bitmap, to_bitmap
from pressmark.index.doc_values import NAME_COLUMN, get_heading_column
from pressmark.index.heading_counts import get_heading_label, select_top_keys
from pressmark.index.kernels import bitsets
from pressmark.index.kernels import facets as facet_kernels
from pressmark.index.reader import IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.filters import PERIOD_LENGTHS
from pressmark.records.fields import CLASS_FACETS, CLASSIFICATION_FACETS
from pressmark.retrieval.filters import get_subject_range
from pressmark.util.arrays import Array

type FacetCounts = dict[str, dict[str, int]]
"""By facet, its values with their numbers of records."""

MAX_HEADINGS = 50
MAX_CLASSES = 2_000
"""More than there can be values of a classification facet."""
FACET_COLUMNS = {
    "author": NAME_COLUMN,
    "subject": get_heading_column("subject"),
    **{name: name for name in CLASSIFICATION_FACETS},
}
"""By facet, the key column that it counts. The values of all others belong to facet groups."""

_CANDIDATE_COUNTS = (MAX_HEADINGS, 65, 90, 150, 500)


def count_facets(
    reader: IndexReader,
    matches: DocSet,
    total: int,
    names: Sequence[str],
    count_distinct: Callable[[Array], int] | None = None,
) -> FacetCounts:
    """Return the counts of the facets `names` among the `total` docs of `matches`.

    For the facets in `FACET_COLUMNS`, `count_distinct` can count something other than docs, such as works.
    It takes the matching doc ids of one value, which may repeat.
    """
    facet_counts: FacetCounts = {name: {} for name in names}
    if not (total and names):
        return facet_counts
    year_groups = []
    for segment in reader.segments:
        starts = segment.facet_groups.starts
        if is_bitmap(matches):
            group_counts = facet_kernels.count_groups(matches[segment.bitmap_slice], starts)
        else:
            group_counts = facet_kernels.count_listed_groups(segment.select_docs(matches), starts)
        _add_value_counts(reader, segment, group_counts, facet_counts)
        year_groups.append((group_counts, segment.facet_groups.years))
    for name, counts in facet_counts.items():
        if name in PERIOD_LENGTHS:
            facet_counts[name] = count_periods(name, year_groups)
        elif name in CLASS_FACETS:
            facet_counts[name] = sort_by_count(counts)
        else:
            bitmap = to_bitmap(matches, reader.snapshot.bitmap_word_count)
            facet_counts[name] = _ColumnCounter(reader, bitmap, name, count_distinct).count_values()
    return facet_counts


def sort_by_count(counts: dict[str, int]) -> dict[str, int]:
    """Return `counts` with the highest first, and ties in the order of their values."""
    return dict(sorted(sorted(counts.items()), key=itemgetter(1), reverse=True))


def select_top_headings(
    count_keys: Callable[[int], Mapping[str, int]], recount: Callable[[Sequence[str]], Mapping[str, int]]
) -> dict[str, int]:
    """Return the texts and counts of the `MAX_HEADINGS` most frequent headings, ties in filing order.

    `count_keys(limit)` returns the most frequent keys of a column. `recount` turns some of those into
    headings with exact counts: it splits namesakes and adds subdivisions. While a count has fallen below
    that of a key that may have been left out, more keys are tried.
    """
    counts: dict[str, int] = {}
    recounted: set[str] = set()
    for limit in _CANDIDATE_COUNTS:
        candidates = count_keys(limit)
        counts |= recount([key for key in candidates if key not in recounted])
        recounted.update(candidates)
        top = sorted(counts.items(), key=lambda item: (-item[1], make_filing_key(item[0])))[:MAX_HEADINGS]
        if len(candidates) < limit or min(candidates.values()) <= top[-1][1]:
            break
    return dict(top)


def count_periods(name: str, year_groups: Sequence[tuple[Array, Array]]) -> dict[str, int]:
    """Return the counts of the facet `name`, year or decade, in chronological order.

    Each of `year_groups` has rows of a facet group and its count, and the first and last years by group.
    """
    length, counts = PERIOD_LENGTHS[name], []
    deltas = np.zeros(facet_kernels.MAX_YEAR // length + 2, np.int64)
    for group_counts, years in year_groups:
        counts = facet_kernels.count_year_buckets(
            group_counts, years, length, date.today().year, deltas
        ).tolist()
    return {str(period * length): count for period, count in counts}


def _add_value_counts(
    reader: IndexReader, segment: SegmentReader, group_counts: Array, facet_counts: FacetCounts
) -> None:
    """Add to `facet_counts` the values of one segment's counted facet groups."""
    table = segment.facet_groups.values
    values = reader.get_cached(
        ("facet values", segment), lambda: [table[index].split("\0", 1) for index in range(len(table))]
    )
    counted = facet_kernels.count_facet_values(
        group_counts, table.row_ordinals.starts, table.row_ordinals.members, len(values)
    )
    for index, count in counted.tolist():
        facet, value = values[index]
        if facet in facet_counts:
            facet_counts[facet][value] = facet_counts[facet].get(value, 0) + count


class _ColumnCounter:
    """Counts the facet `name`, one of `FACET_COLUMNS`, among the docs of the bitmap `matches`."""

    def __init__(
        self, reader: IndexReader, matches: Array, name: str, count_distinct: Callable[[Array], int] | None
    ) -> None:
        self._reader, self._matches, self._name, self._count_distinct = reader, matches, name, count_distinct
        self._column = FACET_COLUMNS[name]
        self._tables = [segment.get_string_table(self._column) for segment in reader.segments]

    def count_values(self) -> dict[str, int]:
        """Return the values to show, with their counts, most frequent first."""
        key_ranks = self._reader.get_key_ranks(self._column)
        count_keys = partial(select_top_keys, self._tables, key_ranks, *self._count_ordinals(key_ranks))
        if self._name in CLASSIFICATION_FACETS:
            return sort_by_count(self._recount_classes(count_keys(MAX_CLASSES)))
        recount = self._recount_authors if self._name == "author" else self._recount_subjects
        return select_top_headings(count_keys, recount)

    def _count_ordinals(self, key_ranks: Sequence[Array]) -> tuple[Array, Array]:
        """Return the view-wide ordinals of the keys that the matches have, and their numbers of docs."""
        ordinal_parts, count_parts = [], []
        for segment, table, ranks in zip(self._reader.segments, self._tables, key_ranks, strict=True):
            key_counts, doc_keys = np.zeros(len(table), np.int32), table.row_ordinals
            facet_kernels.count_ordinals(
                self._matches[segment.bitmap_slice], doc_keys.starts, doc_keys.members, key_counts
            )
            used = np.flatnonzero(key_counts > 0)
            ordinal_parts.append(ranks[used])
            count_parts.append(key_counts[used])
        ordinals, counts = np.concatenate(ordinal_parts), np.concatenate(count_parts)
        if len(self._tables) == 1:
            return ordinals, counts
        merged = np.bincount(ordinals, counts)
        ordinals = np.flatnonzero(merged > 0)
        return ordinals, merged[ordinals].astype(np.int32)

    def _count_matching(self, doc_ids: Array) -> int:
        """Return the count for a value that `doc_ids` have. They may repeat, and need not match."""
        doc_ids = doc_ids[bitsets.contains_docs(self._matches, doc_ids)]
        if self._count_distinct and len(doc_ids):
            return self._count_distinct(doc_ids)
        return bitsets.count_bits(self._reader.create_bitmap(doc_ids))

    def _recount_classes(self, counts: dict[str, int]) -> dict[str, int]:
        if not self._count_distinct:
            return counts
        return {key: self._count_matching(self._reader.find_by_keys(self._column, [key])) for key in counts}

    def _recount_authors(self, name_keys: Iterable[str]) -> dict[str, int]:
        return {
            name: count
            for key in name_keys
            for name, doc_ids in find_docs_by_author(self._reader, key).items()
            if (count := self._count_matching(doc_ids))
        }

    def _recount_subjects(self, keys: Iterable[str]) -> dict[str, int]:
        reader = self._reader
        return {
            get_heading_label(reader, "subject", key).text: self._count_matching(
                reader.find_by_key_ranges(self._column, [get_subject_range(key)])
            )
            for key in keys
        }
