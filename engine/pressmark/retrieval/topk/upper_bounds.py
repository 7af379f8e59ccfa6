"""Upper bounds on scores, summed in bit planes for 64 docs at a time.

They serve the rankers that `CandidateSelector` cannot: the language models, and p-norm.
"""

import math
from collections.abc import Sequence

import numpy as np

from pressmark.index.kernels import bitsets
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.topk.bounding_statistics import (
    CASE_COUNT,
    LENGTH_QUANTILES,
    BoundingStatistics,
)
from pressmark.util.arrays import Array

_LEVELS_PER_BITMAP = 8
_MAX_UNBOUNDED_DOCS = 5_000


class UpperBounds:
    """A bound for every match: a base, plus an increment for each of some bitmaps that holds the doc."""

    def __init__(self, scorer: Scorer, matches: Array) -> None:
        self._ranker, self._matches = scorer.ranker, matches
        self._bitmaps: list[Array] = []
        self._increments: list[float] = []
        self._bucket_increments: list[tuple[Array, float]] = []
        self._base = self._add_terms(scorer)
        self._unbounded_docs = scorer.reader.create_bitmap()
        """Docs with a rare boost, such as the exact title. They are always scored."""
        self._boost_margin = 0.0
        for boost in scorer.boosts:
            if boost.clause.term_leaf is None and bitsets.count_bits(boost.bitmap) < _MAX_UNBOUNDED_DOCS:
                self._unbounded_docs |= boost.bitmap & matches
            elif self._ranker.additive:
                self._add_increment(boost.bitmap, boost.value)
            else:
                self._boost_margin += boost.value
        increments = [*self._increments, *(increment for _, increment in self._bucket_increments)]
        plane_count = (_LEVELS_PER_BITMAP * len(increments)).bit_length()
        self._level_size = sum(increments) / ((1 << plane_count) - 1 - len(increments)) or 1.0
        self._planes = bitsets.sum_bit_sliced(self._bitmaps, self._to_levels(self._increments), plane_count)

    def select_highest(self, count: int) -> Array:
        """Return the bitmap of about `count` matches with the highest bounds, ignoring the buckets."""
        return self._select_level(bitsets.find_kth_largest_sum(self._planes, count, self._matches))

    def select_reaching(self, score: float) -> Array:
        """Return the bitmap of the matches whose bound reaches `score`."""
        if self._bucket_increments:
            bitmaps, increments = zip(*self._bucket_increments, strict=True)
            bitsets.add_to_bit_slices(self._planes, bitmaps, self._to_levels(increments))
            self._bucket_increments.clear()
        required = self._ranker.get_min_sum(score - self._boost_margin - 1e-9 * (1 + abs(score))) - self._base
        return self._select_level(math.ceil(min(max(required / self._level_size, 0), 1 << len(self._planes))))

    def _select_level(self, level: int) -> Array:
        selected = bitsets.select_at_least(self._planes, level, self._matches)
        selected |= self._unbounded_docs
        return selected

    def _to_levels(self, increments: Sequence[float]) -> Array:
        levels: Array = np.ceil(np.array(increments) / self._level_size).astype(np.int64)
        return levels

    def _add_increment(self, bitmap: Array, increment: float) -> None:
        self._bitmaps.append(bitmap)
        self._increments.append(increment)

    def _add_terms(self, scorer: Scorer) -> float:
        """Add increments for having each term once and for repeating it. Return the base."""
        context = BoundingStatistics(scorer)
        buckets = context.buckets
        cases = np.empty((len(scorer.postings), len(LENGTH_QUANTILES) + 1, CASE_COUNT))
        for index, term in enumerate(scorer.postings):
            cases[index] = self._ranker.score_summand(context, term)
        np.maximum.accumulate(cases, axis=2, out=cases)
        # The terms' increments are those of the longest bucket, and each shorter one adds the difference.
        for postings, (once, repeated, *by_max_tf) in zip(
            scorer.postings.values(), np.diff(cases[:, -1]).tolist(), strict=True
        ):
            self._add_increment(postings.repeat_bitmap, repeated)
            self._add_increment(postings.bitmap, once)
            for bitmap, increment in zip(buckets.higher_docs if buckets else (), by_max_tf, strict=False):
                if increment:
                    self._bucket_increments.append((postings.repeat_bitmap & bitmap, increment))
        differences = (cases[:, :-1] - cases[:, 1:]).max(axis=2).sum(axis=0).tolist()
        self._bucket_increments += zip(buckets.shorter_docs if buckets else (), differences, strict=False)
        return float(cases[:, -1, 0].sum())
