"""Select the few matches that may be among the best, by running the MaxScore kernel on tables of scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pressmark.index.kernels import bitsets
from pressmark.index.kernels.array_addresses import get_addresses
from pressmark.index.kernels.max_score import DOC, collect_candidates
from pressmark.ranking.base import ConstantContext
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.topk.score_tables import compute_score_tables, get_weighting_error, get_weightings
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

ROUNDING_TOLERANCE = 1e-9
_MAX_FIRST_PASS_TERMS = 4
_MIN_DOCS_PER_RANK_FOR_MAXIMA = 100
"""Block maxima prune little in a pass that keeps more than one doc in this many."""


class Cutoff(NamedTuple):
    """Docs are needed only if they score at least `margin` below the `rank`-th best."""

    rank: int
    margin: float = 0.0

    def get_min_score(self, score_at_rank: float) -> float:
        """Return a score below which no doc is needed, with a tolerance for rounding errors."""
        return score_at_rank - self.margin - ROUNDING_TOLERANCE * (abs(score_at_rank) + self.margin)


class _Selection(NamedTuple):
    """A matrix of candidates from `collect_candidates`, and the threshold that they may reach."""

    threshold: float
    candidates: Array = np.empty((3, 0))

    def get_doc_ids(self) -> Array:
        """Return the candidates' doc ids in ascending order."""
        doc_ids: Array = np.sort(self.candidates[DOC].astype(np.int32))
        return doc_ids


class CandidateSelector:
    """The tables and bitmaps of a scorer for which `has_score_tables` holds."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._tables = tables = compute_score_tables(scorer)
        self._postings = list(scorer.postings.values())
        self._weightings = get_weightings(scorer)
        self._bitmaps = [postings.bitmap for postings in self._postings]
        self._bitmaps += [boost.bitmap for boost in scorer.boosts]
        self._bitmap_addresses = get_addresses(self._bitmaps)
        gains = [*tables.max(axis=1).tolist(), *(boost.value for boost in scorer.boosts)]
        indexed_terms = (index for index, postings in enumerate(self._postings) if postings.doc_freq)
        self._gains = np.array(gains)
        self._term_order = np.array(sorted(indexed_terms, key=gains.__getitem__, reverse=True), np.int64)
        relative_error = ROUNDING_TOLERANCE + get_weighting_error(scorer)
        self._tolerance = relative_error * (1 + sum(map(abs, gains)) - float(tables.min()))

    def select_best(self, matches: Array, total: int, cutoffs: Sequence[Cutoff]) -> Array:
        """Return the ascending docs, among the `total` in `matches`, that may pass all `cutoffs`.

        Docs with the most valuable terms come first, so that the threshold is high for the rest. Those lack
        one of the terms, which often rules them all out.
        """
        first_pass, first_count, min_count = matches, total, min(cutoff.rank for cutoff in cutoffs)
        min_missing_gain = math.inf
        for term in self._term_order[:_MAX_FIRST_PASS_TERMS].tolist():
            narrowed, count = bitsets.intersect_and_count(first_pass, self._bitmaps[term])
            if count == total:
                # The query is probably a conjunction, which no term would narrow.
                break
            if min_count <= count < first_count:
                first_pass, first_count, min_missing_gain = narrowed, count, self._gains[term]
        selection = self._collect(first_pass, first_count, cutoffs, _Selection(-math.inf))
        if self._gains.clip(0).sum() - min_missing_gain >= selection.threshold and first_count < total:
            selection = self._collect(matches ^ first_pass, total - first_count, cutoffs, selection)
        return selection.get_doc_ids()

    def select_reaching(self, matches: Array, score: float) -> Array:
        """Return the ascending docs of `matches` that may score at least `score`."""
        # The tables are relative to the score of a doc with no term.
        threshold = score - float(self._scorer.ranker.score(ConstantContext())) - self._tolerance
        return self._collect(matches, bitsets.count_bits(matches), (), _Selection(threshold)).get_doc_ids()

    def _get_block_maxima(self, doc_count: int, threshold: float) -> list[Array | None]:
        """Return each term's block maxima, as far as a pass over `doc_count` docs is worth finding them."""
        # Without maxima, any doc must be read that has a term which can reach the threshold alone.
        gains = zip(self._postings, self._gains.tolist(), strict=False)
        read_count = min(doc_count, sum([postings.doc_freq for postings, gain in gains if gain >= threshold]))
        return [postings.get_block_maxima(self._weightings, read_count) for postings in self._postings]

    def _collect(
        self, matches: Array, doc_count: int, cutoffs: Sequence[Cutoff], earlier: _Selection
    ) -> _Selection:
        """Return `earlier` with the `doc_count` docs of `matches`, and a threshold raised by `cutoffs`."""
        ranks = np.array([cutoff.rank for cutoff in cutoffs], np.int64)
        margins = np.array([cutoff.margin + self._tolerance for cutoff in cutoffs])
        (threshold, candidates), scorer = earlier, self._scorer
        is_selective = doc_count >= _MIN_DOCS_PER_RANK_FOR_MAXIMA * ranks.max(initial=1)
        maxima = self._get_block_maxima(doc_count if is_selective else 0, threshold)
        clauses = self._bitmap_addresses, get_addresses(maxima), self._tables, self._gains, self._term_order
        for segment, groups, weighting in zip(
            scorer.reader.segments, scorer.grouped_lists, self._weightings, strict=True
        ):
            check_cancelled()
            candidates, threshold = collect_candidates(
                *(segment.postings, *groups, *weighting, *clauses),
                *(segment.doc_base, matches[segment.bitmap_slice], ranks, margins, threshold, candidates),
            )
        return _Selection(threshold, candidates)
