"""One search: plan, apply feedback, retrieve and re-rank.

Pages and explanations are both read from its result, so they cannot disagree.
"""

from __future__ import annotations  # Otherwise a struct's annotations would resolve the lazy imports.

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pressmark.index.reader import IndexReader
from pressmark.ranking.base import Ranker
from pressmark.ranking.profile import Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.rerank.proximity import ProximityReranker
from pressmark.rerank.reranker import Reranker, rerank_top_k, rerank_window, sum_upper_bounds
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.changes import ChangeKind
from pressmark.retrieval.clauses import Clause
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import Fallback, QueryPlan
from pressmark.retrieval.query_terms import create_ranker
from pressmark.retrieval.request import SearchRequest, resolve_profile
from pressmark.retrieval.rewrite.fallback import create_fallback_request, plan_fallback
from pressmark.retrieval.rewrite.planner import plan_query
from pressmark.retrieval.series_order import resolve_series_sort
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk.candidates import Cutoff
from pressmark.search.feedback import apply_feedback
from pressmark.store.array_file import Array
lazy from pressmark.dense.dense_query import DenseQuery
lazy from pressmark.dense.fusion import FusedDocs
lazy from pressmark.dense.rerankers import create_dense_rerankers
lazy from pressmark.rerank.learned import LearnedCandidates, LearnedReranker
lazy from pressmark.rerank.neighbour_smoothing import NeighbourSmoothing
lazy from pressmark.rerank.work_prior import WorkPriorReranker

_PERSON_PRIOR_FACTOR = 5
"""An author's works all match the name alike, so little else can bring the known ones forward."""


def run_search(
    backend: SearchBackend, request: SearchRequest, top_k: int, facets: Sequence[str] = ()
) -> SearchResult:
    """Return the first `top_k` matches of `request`, its total, and the counts of `facets`.

    With a `top_k` of 0 the matches are only counted, and any doc's score is that of the first stage.
    """
    return run_plan(backend, request, plan_query(backend, request), top_k, facets)


def run_plan(
    backend: SearchBackend,
    request: SearchRequest,
    plan: QueryPlan,
    top_k: int,
    facets: Sequence[str] = (),
    *,
    is_top_k_only: bool = False,
) -> SearchResult:
    """Return the result of `run_search`, given the planner's `plan` for `request`.

    With `is_top_k_only`, the caller reads the rank and score of no later doc, so fewer are re-ranked.
    """
    sort = plan.sort if plan.sort and request.sort == "relevance" else request.sort
    if (sort := resolve_series_sort(backend, plan, sort)) != request.sort:
        request = replace(request, sort=sort)
    if fallback := get_needed_fallback(request, plan):
        request = create_fallback_request(request, may_widen=False)
        plan = plan_fallback(backend, request, plan, fallback)
    # The model encodes the query on another thread while feedback runs on this one.
    dense_query = DenseQuery.create(backend, request, plan) if request.profile.meaning.weight else None
    plan = apply_feedback(backend, request, plan)
    return execute_plan(backend, request, plan, top_k, facets, dense_query, is_top_k_only=is_top_k_only)


def get_needed_fallback(request: SearchRequest, plan: QueryPlan) -> Fallback | None:
    """Return the fallback of `plan` if the closest records take the place of its matches."""
    is_needed = plan.fallback and plan.fallback.is_needed
    return plan.fallback if is_needed and get_ranker_class(request.profile.ranker).is_ranked else None


def execute_plan(
    backend: SearchBackend,
    request: SearchRequest,
    plan: QueryPlan,
    top_k: int,
    facets: Sequence[str] = (),
    dense_query: DenseQuery | None = None,
    *,
    is_top_k_only: bool = False,
) -> SearchResult:
    """Return the result of `plan` under the ranker, re-rankers and sort order of `request`."""
    ranker = create_ranker(backend, request.profile, plan)
    dense_query = dense_query if ranker.is_ranked else None
    rerankers = list(create_rerankers(backend, request, plan, ranker, dense_query, top_k))
    window_size = request.profile.reranked if rerankers and top_k else 0
    # Fusion needs the lexical scores under any sort order, and sorts its own matches.
    sort = "relevance" if dense_query else request.sort
    upper_bound = sum_upper_bounds(rerankers, ranker) if is_top_k_only and top_k < window_size else None
    cutoff = None if upper_bound is None else Cutoff(top_k, upper_bound)
    top_docs = backend.retrieve(plan, ranker, sort, max(top_k, window_size), facets, cutoff)
    if cutoff:
        top_docs = rerank_top_k(rerankers, plan, top_docs.set_window(window_size), top_k)
    else:
        top_docs = rerank_window(rerankers, plan, top_docs.set_window(window_size))
    return SearchResult(backend, request, plan, top_docs, dense_query)


def create_rerankers(
    backend: SearchBackend,
    request: SearchRequest,
    plan: QueryPlan,
    ranker: Ranker,
    dense_query: DenseQuery | None,
    top_k: int,
) -> Iterator[Reranker]:
    """Yield the re-rankers that `request.profile` turns on, in the order in which they run."""
    profile = request.profile
    is_scored = top_k > 0 and ranker.is_ranked and (request.sort == "relevance" or dense_query is not None)
    if is_scored and (proximity := ProximityReranker.create(profile.evidence.phrase, plan, ranker)):
        yield proximity
    is_respelled = any(change.kind is ChangeKind.SPELLING for change in plan.changes)
    has_prior = plan.terms and (request.group or plan.parsed.person or is_respelled)
    if is_scored and profile.evidence.work_size and has_prior:
        factor = _PERSON_PRIOR_FACTOR if plan.parsed.person else 1
        yield WorkPriorReranker(backend.works, factor * profile.evidence.work_size)
    if is_scored and profile.topical.neighbours:
        yield NeighbourSmoothing(profile.topical.neighbours)
    if dense_query:
        yield from create_dense_rerankers(backend, request, plan, dense_query, top_k)
    if is_scored and profile.model:
        yield LearnedReranker(backend, profile, profile.model)


class SearchResult(Struct, frozen=True):
    """A request with the plan that it led to and the matches that were retrieved."""

    backend: SearchBackend
    request: SearchRequest
    plan: QueryPlan
    top_docs: TopDocs
    dense_query: DenseQuery | None = None

    @property
    def profile(self) -> Profile:
        return self.request.profile

    @property
    def reader(self) -> IndexReader:
        return self.top_docs.reader

    @property
    def matcher(self) -> Matcher:
        return self.top_docs.scorer.matcher

    @property
    def ranker(self) -> Ranker:
        return self.top_docs.scorer.ranker

    @property
    def total_hits(self) -> int:
        return self.top_docs.total_hits

    @property
    def fused_docs(self) -> FusedDocs | None:
        """The top docs if dense retrieval took part, and else None."""
        return self.top_docs if self.dense_query and isinstance(self.top_docs, FusedDocs) else None

    @property
    def is_ordered_by_score(self) -> bool:
        return self.request.sort == "relevance" and self.top_docs.scorer.is_ranked

    def matches_doc(self, clause: Clause, doc_id: int) -> bool:
        """Return whether the doc `doc_id` matches `clause`."""
        return bool(self.matcher.match_docs(clause, np.array([doc_id], np.int32))[0])

    def count_matches(self, clauses: Sequence[Clause]) -> list[int]:
        """Return the number of records in the whole view that match each of `clauses`."""
        return self.backend.count_matches(clauses, self.plan.scope)

    def get_score(self, doc_id: int) -> float:
        """Return the score of any doc, whether it matches or not."""
        if not self.ranker.is_ranked:
            return float(self.matches_doc(self.plan.match_clause, doc_id))
        return float(self.top_docs.get_scores(np.array([doc_id], np.int32))[0])

    def get_rank(self, doc_id: int) -> int | None:
        """Return the rank of `doc_id` from 1, or None if it does not match."""
        if not self.top_docs.contains(doc_id):
            return None
        rank = self.top_docs.find_rank(doc_id)
        return rank or self.backend.count_preceding(self.plan, self.ranker, self.request.sort, doc_id) + 1

    def get_learned_candidates(self) -> LearnedCandidates | None:
        """Return what a learned model would re-rank, of a result with `profile.reranked` docs or all."""
        top_docs = (
            self.top_docs if self.top_docs.window_size else self.top_docs.set_window(self.profile.reranked)
        )
        return (
            LearnedCandidates(self.backend, self.profile, self.plan, top_docs)
            if top_docs.window_size
            else None
        )

    def find_closest(self, top_k: int) -> SearchResult | None:
        """Return the first `top_k` of the other records with some of the words, under the same filters.

        Return None unless the request asks for `closest` and need not be obeyed to the letter.
        """
        backend, fallback = self.backend, self.plan.fallback
        if not (fallback and self.request.options.get("closest") and self.ranker.is_ranked):
            return None
        request = replace(create_fallback_request(self.request, may_widen=True), sort="relevance")
        plan = plan_fallback(backend, request, self.plan, fallback)
        expanded = apply_feedback(backend, request, replace(plan, excluded=None))
        return execute_plan(backend, request, replace(expanded, excluded=plan.excluded), top_k)

    def find_missing_words(self, doc_ids: Array) -> list[tuple[str, ...]]:
        """Return for each of `doc_ids` the typed words that it lacks, of those that a match may lack."""
        words = self.plan.optional_words
        matches = [self.matcher.match_docs(word.query, doc_ids).tolist() for word in words]
        return [
            tuple(word.text for word, row in zip(words, matches, strict=True) if not row[index])
            for index in range(len(doc_ids))
        ]

    def retrieve(self, top_k: int, facets: Sequence[str] = (), plan: QueryPlan | None = None) -> SearchResult:
        """Return the result for another `top_k` and `facets`, of the same plan or of `plan`."""
        return execute_plan(self.backend, self.request, plan or self.plan, top_k, facets, self.dense_query)

    def get_literal_result(self) -> SearchResult:
        """Return the result of the text as it was typed, without any interpretation."""
        if not (self.plan.changes or self.plan.is_relaxed):
            return self
        return self.rerun({"match": resolve_profile(self.request.options).match})

    def reweight(self, weights: Mapping[str, float], top_k: int) -> SearchResult:
        """Return the result of the same plan under other field `weights`, of which the same ones are 0."""
        request = replace(self.request, profile=self.profile.changed(weights=weights))
        return execute_plan(self.backend, request, self.plan, top_k, (), self.dense_query)

    def rerun(self, changes: Mapping[str, Any], top_k: int = 0) -> SearchResult:
        """Return the result of the request with `changes`, as `SearchRequest.update` takes them."""
        # The planner may have replaced the request's profile and sort order.
        request = self.request.update({"query": self.request.query, **changes})
        return run_search(self.backend, request, top_k)
