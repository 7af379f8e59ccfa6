"""Find records that describe the same publication.

Only records that share a blocking key are read and compared, each with a bounded number of neighbours, so the
time is linear in the number of records.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Unpack

import numpy as np

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.catalogue.user_files import DuplicateDecisions, RecordKey, edit_user_file, read_user_file
from pressmark.collection.duplicates.blocking import find_blocks
from pressmark.collection.duplicates.record_comparison import (
    Publication,
    find_duplicate_reason,
    list_differences,
)
from pressmark.collection.output.tables import Table
from pressmark.collection.selection import SUMMARY_HEADINGS, RecordSummary, Selection, create_request
from pressmark.i18n import tr
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions
from pressmark.util.arrays import Array
from pressmark.util.location import LocationLike
from pressmark.util.progress import ProgressCallback, track_stage

_NEIGHBOUR_COUNT = 10
_MAX_BLOCK_SIZE = 20_000
_TASK_SIZE = 2_000
_BLOCKING_SHARE = 0.2

type _Dismissed = frozenset[tuple[RecordKey, RecordKey]]


class DuplicatePair(NamedTuple):
    first: RecordSummary
    second: RecordSummary
    reason: str
    differences: tuple[str, ...]
    """The labels of the fields that differ, as `compare_records` gives them."""


@dataclass(frozen=True, slots=True)
class DuplicateReport:
    record_count: int
    pairs: Sequence[DuplicatePair]
    """By title. Three records of one publication give two pairs."""

    def to_table(self) -> Table:
        """Return one row for each pair."""
        headings = (
            *SUMMARY_HEADINGS,
            t"Other id",
            t"Other source",
            t"Other title",
            t"Reason",
            t"Differences",
        )
        rows = [
            (*first, second.id, second.source, second.title, reason, ", ".join(differences))
            for first, second, reason, differences in self.pairs
        ]
        caption = tr(t"Records checked: {self.record_count:,}. Pairs: {len(rows):,}.")
        keys = [(pair.first.key, pair.second.key) for pair in self.pairs]
        return Table(tr(t"Likely duplicates"), tuple(map(tr, headings)), rows, caption, keys)


def _make_neighbour_key(record: Record) -> tuple[object, ...]:
    """Return a key that sorts the most similar records of a block next to each other."""
    return record.type, record.title, record.author[:1], record.series_numbers, record.shelf_mark, record.id


def _create_pair(first: Publication, second: Publication, dismissed: _Dismissed) -> DuplicatePair | None:
    """Return the pair of the two, unless they are not duplicates or are in `dismissed`."""
    first, second = (first, second) if first.key < second.key else (second, first)
    if first.key == second.key or (first.key, second.key) in dismissed:
        return None
    if not (reason := find_duplicate_reason(first, second)):
        return None
    summaries = RecordSummary.from_record(first.record), RecordSummary.from_record(second.record)
    return DuplicatePair(*summaries, reason, list_differences(first.record, second.record))


def _compare_blocks(
    offsets: list[int], dismissed: _Dismissed, records: Sequence[Record]
) -> list[DuplicatePair]:
    """Pair each record with the nearest preceding duplicate in its block. `offsets` delimit the blocks."""
    pairs: list[DuplicatePair] = []
    for start, stop in pairwise(offsets):
        publications = list(map(Publication, sorted(records[start:stop], key=_make_neighbour_key)))
        for index, publication in enumerate(publications):
            for neighbour in reversed(publications[max(index - _NEIGHBOUR_COUNT, 0) : index]):
                if pair := _create_pair(neighbour, publication, dismissed):
                    pairs.append(pair)
                    break
    return pairs


def _group_blocks(offsets: Array) -> Iterator[Array]:
    """Yield the `offsets` of consecutive blocks that make one task. A block over the limit is split."""
    large = np.flatnonzero(np.diff(offsets) > _MAX_BLOCK_SIZE)
    cuts = (np.arange(offsets[block], offsets[block + 1], _MAX_BLOCK_SIZE) for block in large)
    offsets, first = np.unique(np.concatenate([offsets, *cuts])), 0
    while first < len(offsets) - 1:
        last = min(int(offsets.searchsorted(offsets[first] + _TASK_SIZE)), len(offsets) - 1)
        yield offsets[first : last + 1]
        first = last


class _SpanningForest:
    """Keeps, of the pairs within each set of duplicates, only enough to connect it."""

    def __init__(self) -> None:
        self._parents: dict[RecordKey, RecordKey] = {}
        self.pairs: list[DuplicatePair] = []

    def _find_root(self, key: RecordKey) -> RecordKey:
        root = key
        while root in self._parents:
            root = self._parents[root]
        if root != key:
            self._parents[key] = root
        return root

    def add_pair(self, pair: DuplicatePair) -> None:
        """Keep `pair` unless its records are connected already."""
        first_root, second_root = self._find_root(pair.first.key), self._find_root(pair.second.key)
        if first_root != second_root:
            self._parents[max(first_root, second_root)] = min(first_root, second_root)
            self.pairs.append(pair)


def find_duplicates(
    catalogue: Catalogue,
    query: QueryLike = "",
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> DuplicateReport:
    """Return the likely duplicates among the matches of `query`, less the pairs that were dismissed."""
    selection = Selection(catalogue, create_request(query, options))
    dismissed = frozenset(read_user_file(catalogue.path, DuplicateDecisions).distinct)
    indexes, offsets = find_blocks(selection, progress, _BLOCKING_SHARE)
    report_fraction = track_stage(progress, "Comparing records", _BLOCKING_SHARE, 1, selection.__len__)
    groups, forest = list(_group_blocks(offsets)), _SpanningForest()
    tasks = (
        (partial(_compare_blocks, (group - group[0]).tolist(), dismissed), indexes[group[0] : group[-1]])
        for group in groups
    )
    for done_count, pairs in enumerate(selection.apply_to_records(tasks), 1):
        for pair in pairs:
            forest.add_pair(pair)
        report_fraction(done_count / len(groups))
    ordered = sorted(forest.pairs, key=lambda pair: (pair.first.title, pair.first.id, pair.second.id))
    return DuplicateReport(len(selection), ordered)


def dismiss_duplicate(catalogue: LocationLike, first: RecordKey, second: RecordKey) -> None:
    """Remember that the records `first` and `second`, each a source and an id, are not duplicates."""
    with edit_user_file(catalogue, DuplicateDecisions) as decisions:
        decisions.distinct = sorted({*decisions.distinct, (min(first, second), max(first, second))})


def restore_duplicate(catalogue: LocationLike, first: RecordKey, second: RecordKey) -> None:
    """Undo `dismiss_duplicate`."""
    with edit_user_file(catalogue, DuplicateDecisions) as decisions:
        decisions.distinct = [pair for pair in decisions.distinct if {*pair} != {first, second}]
