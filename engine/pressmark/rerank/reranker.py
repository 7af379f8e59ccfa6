"""The interface of a re-ranking stage, and how stages are applied."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol, cast

import numpy as np

from pressmark.ranking.base import Ranker
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk.candidates import Cutoff
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

_MIN_WINDOW_TO_SAMPLE, _SAMPLE_FACTOR = 200, 2


class Reranker(Protocol):
    """Rescores the window of the top docs. `search.pipeline.create_rerankers` lists those of a profile."""

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        """Return `top_docs.add_contributions(...)` for the docs of `top_docs.window`, which may be empty.

        Pages, ranks and explanations all follow from the contributions.
        """


class BoundedReranker(ABC):
    """A re-ranker whose contribution to a doc has an upper bound and depends on no other doc."""

    @abstractmethod
    def get_upper_bound(self, ranker: Ranker) -> float:
        """Return the most that the stage can add to a score of `ranker`."""

    def get_doc_upper_bounds(self, top_docs: TopDocs) -> Array | float:
        """Return the most that the stage can add for each doc of `top_docs.window`."""
        return self.get_upper_bound(top_docs.scorer.ranker)


def sum_upper_bounds(rerankers: Sequence[Reranker], ranker: Ranker) -> float | None:
    """Return the most that `rerankers` can add to a score of `ranker`, or None if one is unbounded."""
    bounds = [stage.get_upper_bound(ranker) for stage in rerankers if isinstance(stage, BoundedReranker)]
    return sum(bounds) if len(bounds) == len(rerankers) else None


def rerank_window(rerankers: Sequence[Reranker], plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
    """Return `top_docs` with its window rescored by each of `rerankers` in turn."""
    for reranker in rerankers:
        check_cancelled()
        top_docs = reranker.rerank(plan, top_docs)
    return top_docs


def rerank_top_k(rerankers: Sequence[Reranker], plan: QueryPlan, top_docs: TopDocs, top_k: int) -> TopDocs:
    """Return what the bounded `rerankers` give under `rerank_window` for the first `top_k` docs.

    Later docs may be missing, since only those whose upper bound reaches the `top_k`-th score are rescored.
    If they are many, the most promising are rescored first, which raises that score.
    """
    sample_size = _SAMPLE_FACTOR * top_k
    if top_docs.window_size <= sample_size:
        return rerank_window(rerankers, plan, top_docs)
    bounds = top_docs.window[1]
    for stage in cast(Sequence[BoundedReranker], rerankers):
        bounds = bounds + stage.get_doc_upper_bounds(top_docs)

    def select_reaching(ranked: TopDocs) -> Array:
        return (bounds >= Cutoff(top_k).get_min_score(ranked.window[1].item(top_k - 1))).nonzero()[0]

    indexes = select_reaching(top_docs)
    if len(indexes) >= max(_MIN_WINDOW_TO_SAMPLE, _SAMPLE_FACTOR * sample_size):
        highest = np.sort(bounds.argpartition(-sample_size)[-sample_size:])
        sample = rerank_window(rerankers, plan, top_docs.select_window(highest))
        # The docs that reach any score have the highest bounds.
        if len(indexes := select_reaching(sample)) <= sample_size:
            return sample
    return rerank_window(rerankers, plan, top_docs.select_window(indexes))
