"""Select the matches of a long query that may be among the best, a term at a time.

The MaxScore kernel visits every term for each doc that it cannot drop, though a doc has few of a long query's
terms. Here each doc has an accumulator, to which each of its terms adds an upper bound from its table.
"""

import math
from collections.abc import Sequence

import numpy as np

from pressmark.index.doc_sets import intersect_docs, to_doc_ids
from pressmark.index.kernels import list_scans
from pressmark.ranking.base import ConstantContext
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.topk.candidates import ROUNDING_TOLERANCE, Cutoff
from pressmark.retrieval.topk.score_tables import compute_score_tables, get_weightings
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

_ASSUMED_GAIN_PER_CLAUSE, _MAX_ASSUMED_GAIN = 0.005, 0.5
"""Limits on the total gain of the clauses that are not read, as fractions of the greatest gain."""


class AccumulatorSelector:
    """The counterpart of `CandidateSelector` for a scorer with many terms."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._tables = scorer, compute_score_tables(scorer)
        self._base_score = float(scorer.ranker.score(ConstantContext()))
        magnitude = np.abs(self._tables).max(axis=1).sum() + sum(abs(boost.value) for boost in scorer.boosts)
        self._tolerance = ROUNDING_TOLERANCE * (1 + float(magnitude) + abs(self._base_score))

    def select_best(self, matches: Array, total: int, cutoffs: Sequence[Cutoff]) -> Array:
        """Return the ascending docs, among the `total` in `matches`, that may pass all `cutoffs`."""
        doc_ids, bounds = self._compute_bounds(matches)
        sample_size = min(2 * max(cutoff.rank for cutoff in cutoffs), total)
        scores = np.sort(
            self._scorer.compute_scores(doc_ids[bounds.argpartition(-sample_size)[-sample_size:]])
        )
        thresholds = (scores[-rank] - margin for rank, margin in cutoffs if rank <= sample_size)
        best: Array = doc_ids[bounds >= max(thresholds, default=-math.inf)]
        return best

    def select_reaching(self, matches: Array, score: float) -> Array:
        """Return the ascending docs of `matches` that may score at least `score`."""
        doc_ids, bounds = self._compute_bounds(matches)
        reaching: Array = doc_ids[bounds >= score]
        return reaching

    def _compute_bounds(self, matches: Array) -> tuple[Array, Array]:
        """Return the docs of the bitmap `matches`, and an upper bound on the score of each."""
        scorer, all_postings = self._scorer, list(self._scorer.postings.values())
        gains = np.append(self._tables.max(axis=1), [boost.value for boost in scorer.boosts]).clip(0)
        # The least valuable clauses have the most postings, so every doc is assumed to have them.
        order = gains.argsort()
        limit = gains.max() * min(_ASSUMED_GAIN_PER_CLAUSE * len(gains), _MAX_ASSUMED_GAIN)
        assumed_count = gains[order].cumsum().searchsorted(limit)
        base = self._base_score + self._tolerance + gains[order[:assumed_count]].sum()
        # Half the size of doubles, and so twice as fast to add to.
        bounds = np.zeros(64 * len(matches), np.float32)
        for clause in order[assumed_count:].tolist():
            check_cancelled()
            if clause < len(all_postings):
                for words, bitmap, frequencies in all_postings[clause].scan_frequencies(
                    get_weightings(scorer)
                ):
                    list_scans.add_score_bounds(
                        to_doc_ids(bitmap), frequencies, self._tables[clause], bounds[64 * words.start :]
                    )
            else:
                boost = scorer.boosts[clause - len(all_postings)]
                bounds[to_doc_ids(intersect_docs(boost.docs, matches))] += boost.value
        doc_ids = to_doc_ids(matches)
        return doc_ids, base + bounds[doc_ids] * (1 + len(gains) * np.float64(np.finfo(np.float32).eps))
