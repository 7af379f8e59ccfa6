"""A prior for the works that a library holds in many editions or copies."""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template

import numpy as np

from pressmark.i18n import tr
from pressmark.ranking.base import Ranker
from pressmark.ranking.traced import ScoreValue, trace_constant, with_label
from pressmark.rerank.reranker import BoundedReranker
from pressmark.retrieval.backend import WorkSource
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import StageContribution, TopDocs

WORK_PRIOR = "work prior"
"""The stage's kind."""

_LABEL = t"editions and copies"
_REASON = t"the library has more editions or copies of the work"
_HALF_SATURATION = 2.0


@dataclass(frozen=True, slots=True)
class WorkPriorReranker(BoundedReranker):
    """Adds up to `weight` times the query's score range. A work with one copy gets nothing."""

    works: WorkSource
    weight: float

    def get_upper_bound(self, ranker: Ranker) -> float:
        return self.weight * sum(map(ranker.get_score_range, ranker.terms))

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        ranker, doc_ids = top_docs.scorer.ranker, top_docs.window[0]
        score_range = sum(map(ranker.get_score_range, ranker.terms))
        extra_counts = self.works.get_copy_counts(doc_ids) - 1.0

        def compute_prior(
            extra_count: ScoreValue, constant: Callable[[Template, float], ScoreValue]
        ) -> ScoreValue:
            saturation = extra_count / (
                extra_count + constant(t"the count that earns half", _HALF_SATURATION)
            )
            return (
                constant(t"strength of this evidence in the profile", self.weight)
                * constant(t"the most that the words can give", score_range)
                * with_label(t"share earned", saturation)
            )

        def trace(index: int) -> ScoreValue:
            count = trace_constant(t"the work's editions and copies beyond the first", extra_counts[index])
            return with_label(_LABEL, compute_prior(count, trace_constant))

        values = np.asarray(compute_prior(extra_counts, lambda _, value: value))
        return top_docs.add_contributions(
            StageContribution(WORK_PRIOR, tr(_LABEL), tr(_REASON), doc_ids, values, trace)
        )
