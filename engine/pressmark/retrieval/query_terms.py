"""The terms that a query scores, and the ranker that is bound to them and to the view's statistics."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from pressmark.query.ast import CompoundQuery, Query, TermQuery
from pressmark.query.builders import iter_leaves
from pressmark.query.terms import iter_scored_terms
from pressmark.ranking.base import CollectionStatistics, QueryTerm, Ranker
from pressmark.ranking.profile import Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.boosts import get_score_range
from pressmark.retrieval.plan import Feedback, PlanTerm, QueryPlan, TermKind, Variant, remove_boost

_MAX_CATENATED_FRACTION = 0.9
_MAX_BURSTINESS = 8


def create_query_terms(
    query: Query, variants: Sequence[Variant] = (), *, with_exclusions: bool = False
) -> tuple[PlanTerm, ...]:
    """Return the distinct terms of `query` in order, followed by those of its scored `variants`."""
    compounds = {
        TermQuery(leaf.catenated, leaf.field): leaf
        for leaf in iter_leaves(query)
        if isinstance(leaf, CompoundQuery)
    }
    terms: dict[Query, PlanTerm] = {}
    for leaf in iter_scored_terms(query, with_exclusions):
        key = remove_boost(leaf)
        if term := terms.get(key):
            terms[key] = replace(
                term, weight=term.weight + leaf.boost, query_frequency=term.query_frequency + 1
            )
        elif compounds and isinstance(key, TermQuery) and key in compounds:
            terms[key] = PlanTerm(key, TermKind.CATENATED, " ".join(compounds[key].parts), leaf.boost)
        else:
            text = leaf.term if isinstance(leaf, TermQuery) else leaf.pattern
            terms[key] = PlanTerm(key, TermKind.TYPED, text, leaf.boost)
    for variant in variants:
        if variant.is_scored and isinstance(word := variant.clause, TermQuery) and word not in terms:
            kind, text = TermKind.CATENATED, " ".join(part.term for part in variant.replaced_words)
            if variant.change:
                kind, text = TermKind.VARIANT, word.term
            terms[word] = PlanTerm(word, kind, text, word.boost, variant=variant)
    return tuple(terms.values())


def add_feedback_terms(terms: Sequence[PlanTerm], feedback: Feedback) -> tuple[PlanTerm, ...]:
    """Return `terms` with the weights that `feedback` adds, followed by its new terms."""
    by_leaf = {
        term.leaf: replace(term, feedback_weight=feedback.reinforced_terms.get(term.leaf.term, 0.0))
        if isinstance(term.leaf, TermQuery)
        else term
        for term in terms
    }
    for text, weight in feedback.added_terms.items():
        word = TermQuery(text)
        term = by_leaf.get(word) or PlanTerm(word, TermKind.FEEDBACK, text, 0.0, 0)
        by_leaf[word] = replace(
            term, query_frequency=term.query_frequency + 1, feedback_weight=term.feedback_weight + weight
        )
    return tuple(by_leaf.values())


def create_ranker(backend: SearchBackend, profile: Profile, plan: QueryPlan) -> Ranker:
    """Return the ranker of `profile`, bound to `plan.terms` and their statistics in the whole view."""
    statistics, terms = backend.get_statistics(plan), dict[Query, QueryTerm]()
    for query_term, (doc_freq, count_occurrences) in zip(plan.terms, statistics.terms, strict=True):
        fields = plan.scope.resolve_fields(query_term.leaf.field)
        term = terms[query_term.leaf] = QueryTerm(
            query_term.label,
            fields,
            doc_freq,
            count_occurrences,
            query_term.weight,
            query_term.query_frequency,
        )
        if profile.topical.burstiness and doc_freq and query_term.weight and not query_term.variant:
            # A word that names a subject recurs in the records that have it (Church and Gale, 1995).
            frequency = sum(term.total_freqs[field] for field in fields)
            term.boost *= min(frequency / doc_freq, _MAX_BURSTINESS) ** profile.topical.burstiness
        term.boost += query_term.feedback_weight
    if plan.feedback.relevant_doc_ids:
        matcher, relevant = (
            backend.get_matcher(plan.scope),
            np.array(plan.feedback.relevant_doc_ids, np.int32),
        )
        for leaf, term in terms.items():
            term.relevance_counts = int(matcher.match_docs(leaf, relevant).sum()), len(relevant)

    weights = [weight or 1.0 for weight in profile.weights.values()]
    collection = CollectionStatistics(
        statistics.doc_count,
        statistics.field_token_counts,
        statistics.field_doc_counts,
        weights,
        plan.scope.fields,
    )
    query = plan.feedback.expand_query(plan.parsed.query) if plan.feedback.added_terms else plan.parsed.query
    ranker_type = get_ranker_class(profile.ranker)
    ranker = ranker_type(profile.params, collection, query, terms)
    catenated = [(terms[term.leaf], term.variant) for term in plan.terms if term.variant]
    if not (catenated and ranker.is_ranked):
        return ranker
    for term, variant in catenated:
        # However rare the catenated form is, it scores less than the words that were typed.
        max_range = _MAX_CATENATED_FRACTION * get_score_range(ranker, variant.replaced_words)
        if 0 < max_range < (score_range := ranker.get_score_range(term)):
            term.boost *= max_range / score_range
        # Where it mostly comes from a hyphen, the typed words have been counted already.
        term.boost *= variant.exclusive_fraction
    return ranker_type(profile.params, collection, query, terms)
