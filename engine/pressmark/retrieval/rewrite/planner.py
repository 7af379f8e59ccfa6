"""From a request to a plan: parse and expand the text, and then choose among its interpretations."""

from msgspec.structs import replace

from pressmark.query import parser
from pressmark.ranking.profile import Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.boosts import create_boosts
from pressmark.retrieval.clauses import Intersection, KnownItem, MatchScope, RecordKeys, TitleQuery, Union
from pressmark.retrieval.interpretation.syntax import (
    interpret_query,
    is_citation,
)
from pressmark.retrieval.known_item import TITLE_ONLY, create_title_query
from pressmark.retrieval.plan import (
    ParsedQuery,
    QueryPlan,
    Variant,
)
from pressmark.retrieval.query_terms import create_query_terms
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.rewrite.conversation import remove_conversation
from pressmark.retrieval.rewrite.expansion import expand_query
from pressmark.retrieval.rewrite.reinterpretation import Reinterpreter, add_undo, get_verbatim_terms
from pressmark.retrieval.rewrite.stop_words import is_long_disjunction, remove_query_stop_words
from pressmark.retrieval.rewrite.synonyms import ExpansionOptions


def plan_query(backend: SearchBackend, request: SearchRequest) -> QueryPlan:
    """Return the plan for the interpretation of `request` that the catalogue's contents support."""
    plan = _choose_plan(backend, request)
    if not (reported := [variant for variant in plan.variants if variant.change]):
        return plan
    # A variant that adds no match is not worth reporting.
    gains = [
        Intersection((plan.match_clause, variant.clause), variant.replaced_words) for variant in reported
    ]
    counts = backend.count_matches(gains, plan.scope)
    changes = (
        variant.change for variant, count in zip(reported, counts, strict=True) if count and variant.change
    )
    return replace(plan, changes=(*plan.changes, *add_undo(request, changes)))


def _choose_plan(backend: SearchBackend, request: SearchRequest) -> QueryPlan:
    profile = request.profile
    scope = MatchScope.from_profile(profile)
    parsed = interpret_query(backend, request, scope)
    plan = plan_interpretation(backend, request, scope, parsed)
    # A ranker such as `pnorm` requires fewer words than the query does.
    requires_every_word = profile.match == "all" and plan.required_query == parsed.query
    if not (parsed.text and requires_every_word and profile.stemming) or parsed.identifiers:
        return plan
    reinterpreter = Reinterpreter(backend, request, plan)
    is_plain = parsed.is_free_text and (
        request.options.get("plain") or not parser.starts_with_syntax(parsed.text)
    )
    if not profile.relax or request.options.get("match") or profile.meaning.weight:
        return reinterpreter.plan_title_by_author() if is_plain and profile.match_title_by_author else plan
    if is_plain:
        return reinterpreter.plan_free_text()
    if is_citation(parsed) and not reinterpreter.typed_count:
        citation = ParsedQuery(parser.parse_free_text(parsed.text), parsed.text, is_free_text=True)
        return Reinterpreter(
            backend, request, plan_interpretation(backend, request, scope, citation)
        ).plan_free_text()
    return reinterpreter.plan_syntax()


def plan_interpretation(
    backend: SearchBackend, request: SearchRequest, scope: MatchScope, parsed: ParsedQuery
) -> QueryPlan:
    """Return the plan for one interpretation of `request`, `parsed`, with its variants and boosts."""
    if request.profile.topical.conversation:
        parsed = remove_conversation(backend, scope, parsed)
    profile, content_query = request.profile, parsed.query
    ranker_type = get_ranker_class(profile.ranker)
    if profile.topical.light_words:
        parsed, content_query = remove_query_stop_words(parsed)
    required_query = expanded_query = ranker_type.get_candidate_query(content_query)

    variants: tuple[Variant, ...] = ()
    narrower = bool(request.options.get("narrower"))
    if (profile.search_variants or narrower) and profile.stemming:
        options = ExpansionOptions(
            parsed.text,
            parsed.is_free_text,
            bool(profile.search_variants),
            narrower,
            get_verbatim_terms(request),
        )
        expanded_query, variants = expand_query(backend, scope, required_query, options)
        # A ranker that is not additive scores only the query's own tree. Among many words, scoring
        # "boundarylayer" too would put every record with the hyphen first.
        if variants and (
            (ranker_type.is_ranked and not ranker_type.additive)
            or (profile.topical.light_words and is_long_disjunction(parsed.query))
        ):
            variants = tuple(replace(variant, is_scored=False) for variant in variants)

    title = _find_title(profile, scope, parsed)
    finds_titles = profile.match_titles and parsed.is_free_text and profile.stemming
    known_items = [KnownItem(title, TITLE_ONLY)] if title and finds_titles else []
    terms = create_query_terms(parsed.query, variants, with_exclusions=ranker_type.scores_exclusions)
    return QueryPlan(
        scope,
        parsed,
        content_query,
        required_query,
        expanded_query,
        Union((expanded_query, *known_items)),
        terms,
        create_boosts(profile, scope, parsed, title, terms, variants),
        variants,
        title,
        filters=request.filters,
        within=None if request.within is None else RecordKeys(request.within),
    )


def _find_title(profile: Profile, scope: MatchScope, parsed: ParsedQuery) -> TitleQuery | None:
    """Return the titles that `parsed` may stand for, or None if `profile` neither matches nor boosts them."""
    weights = profile.evidence
    is_boosted = weights.exact_title or weights.title_without_article or weights.title_and_author
    return create_title_query(parsed, scope) if is_boosted or profile.match_titles else None
