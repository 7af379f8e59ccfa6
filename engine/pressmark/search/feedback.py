"""Relevance feedback: choose the feedback documents, and add their terms to a plan."""

import numpy as np
from msgspec.structs import replace

from pressmark.query.ast import TermQuery
from pressmark.query.filters import NO_FILTERS
from pressmark.ranking.profile import Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.rerank.proximity import ProximityReranker
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import Intersection, Union
from pressmark.retrieval.plan import Feedback, QueryPlan, split_restrictions
from pressmark.retrieval.query_terms import add_feedback_terms, create_ranker
from pressmark.retrieval.request import SearchRequest
lazy from pressmark.retrieval.rewrite.feedback import FeedbackDocuments, normalize_added_terms

_FEEDBACK_DOC_COUNT = 10
_PROXIMITY_DEPTH = 50
_MAX_MATCHES_TO_WIDEN = 19


def apply_feedback(backend: SearchBackend, request: SearchRequest, plan: QueryPlan) -> QueryPlan:
    """Return `plan` with the terms of the marked records, of the top matches, or of `added_terms`."""
    profile, explicit_terms = request.profile, request.options.get("added_terms")
    if (
        not (profile.feedback or request.relevant or explicit_terms)
        or not get_ranker_class(profile.ranker).is_ranked
    ):
        return plan
    query_terms = [leaf.term for leaf in plan.typed_leaves if isinstance(leaf, TermQuery)]
    feedback, may_widen = Feedback(), True
    if request.relevant:
        doc_ids = np.array(backend.load_records(request.relevant), np.int32)
        doc_ids = backend.reader.sort_by_id(doc_ids)
        documents = FeedbackDocuments(backend, plan.scope, doc_ids, query_terms)
        added_terms = documents.compute_rocchio_terms() if explicit_terms is None else {}
        feedback = Feedback(added_terms, relevant_doc_ids=tuple(sorted(doc_ids.tolist())))
    elif profile.feedback and (not plan.typed_leaves or plan.parsed.identifiers):
        may_widen = not profile.topical.added_words
    elif profile.feedback and profile.topical.added_words:
        feedback, may_widen = _compute_topic_feedback(backend, profile, plan, query_terms)
    elif profile.feedback:
        ranker = create_ranker(backend, profile, plan)
        # Filters do not affect the terms, so that a facet's count is the total under that filter.
        doc_ids = backend.retrieve(
            replace(plan, filters=NO_FILTERS), ranker, "relevance", _FEEDBACK_DOC_COUNT
        ).doc_ids
        feedback = FeedbackDocuments(backend, plan.scope, doc_ids, query_terms).compute_relevance_model()
    if explicit_terms is not None:
        feedback = replace(feedback, added_terms=normalize_added_terms(explicit_terms))

    match_clause = plan.match_clause
    # Clauses joined by AND are required under any match mode.
    if may_widen and profile.match == "any" and len(split_restrictions(plan.parsed.query)[0]) == 1:
        _, restrictions = split_restrictions(plan.expanded_query)
        match_clause = Union(
            (match_clause, Intersection((feedback.expand_query(plan.content_query), *restrictions)))
        )
    return replace(
        plan, match_clause=match_clause, terms=add_feedback_terms(plan.terms, feedback), feedback=feedback
    )


def _compute_topic_feedback(
    backend: SearchBackend, profile: Profile, plan: QueryPlan, query_terms: list[str]
) -> tuple[Feedback, bool]:
    """Return Rocchio's feedback from the top matches, and whether its terms may add matches.

    Filters affect neither, so that a facet's count is the total under that filter.
    """
    plan, ranker = replace(plan, filters=NO_FILTERS, within=None), create_ranker(backend, profile, plan)
    top_docs = backend.retrieve(plan, ranker, "relevance", _PROXIMITY_DEPTH).set_window(_PROXIMITY_DEPTH)
    if not top_docs.total_hits:
        return Feedback(), False
    if proximity := ProximityReranker.create(profile.evidence.phrase, plan, ranker):
        top_docs = proximity.rerank(plan, top_docs)
    documents = FeedbackDocuments(backend, plan.scope, top_docs.doc_ids[:_FEEDBACK_DOC_COUNT], query_terms)
    total_weight = profile.topical.added_words * sum(term.boost for term in ranker.terms)
    may_widen = plan.parsed.is_free_text and top_docs.total_hits <= _MAX_MATCHES_TO_WIDEN
    return documents.compute_topic_feedback(total_weight), may_widen
