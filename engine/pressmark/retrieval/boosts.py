"""The constant boosts that a profile adds to a ranker's score."""

from collections.abc import Iterable, Iterator, Sequence

from pressmark.query.ast import AndQuery, TermQuery
from pressmark.query.builders import TextQuery, make_conjunction
from pressmark.ranking.base import Ranker
from pressmark.ranking.profile import BoostWeights, Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.clauses import (
    PROMINENT_FIELDS,
    Clause,
    ExactForm,
    InFields,
    Intersection,
    KnownItem,
    MatchScope,
    TitleKeys,
    TitleMatch,
    TitleQuery,
)
from pressmark.retrieval.plan import (
    BoostClause,
    BoostKind,
    ParsedQuery,
    PlanTerm,
    Variant,
    get_typed_leaves,
    quote_term,
    remove_boost,
)

_IDENTIFIER_WEIGHT = 2.0
_WHOLE_TITLE_FACTOR = 1.25
_TITLE_FIELD = TEXT_FIELDS.index("title")
_OTHER_FIELDS_FACTOR = 0.5
_NEAR_TITLE_WORDING = t"nearly its title", t"what you typed is nearest to its title"
_TITLE_WORDING = {
    TitleMatch.WHOLE_TITLE: (t"exact title", t"you typed its title"),
    TitleMatch.MAIN_TITLE: (t"exact main title", t"you typed its main title"),
    TitleMatch.WITHOUT_ARTICLE: (t"title, article aside", t"you typed its title, but for an article"),
    TitleMatch.WITH_AUTHOR: (t"title and author", t"you typed its title and its author"),
}


def create_boosts(
    profile: Profile,
    scope: MatchScope,
    parsed: ParsedQuery,
    title: TitleQuery | None,
    terms: Sequence[PlanTerm],
    variants: Sequence[Variant],
) -> tuple[BoostClause, ...]:
    """Return the boosts that `profile` gives for a query with this title, these terms and these variants."""
    if not get_ranker_class(profile.ranker).is_ranked:
        return ()
    boosts: list[BoostClause] = []
    if identifiers := parsed.identifiers:
        reason = t"it carries the number that you typed"
        boosts.append(
            BoostClause(BoostKind.IDENTIFIER, identifiers, _IDENTIFIER_WEIGHT, (), "identifier", reason)
        )
    if title:
        boosts += _create_title_boosts(profile.evidence, title)
    boosts += _create_interpretation_boosts(profile.evidence, parsed)
    if (weight := profile.evidence.as_typed) and profile.stemming:
        typed_leaves = set(get_typed_leaves(parsed.query))
        for term in terms:
            if isinstance(word := term.leaf, TermQuery) and word in typed_leaves:
                label = t"{quote_term(term.text, term.kind)} as typed"
                boosts.append(BoostClause(BoostKind.EXACT_FORM, ExactForm(word), weight, (word,), label))
    if unscored := [variant for variant in variants if not variant.is_scored]:
        boosts += _create_variant_boosts(profile.evidence.variant, scope, unscored)
    return tuple(boosts)


def get_score_range(ranker: Ranker, words: Iterable[TermQuery]) -> float:
    """Return the greatest difference that `words` can make between two scores under `ranker`."""
    return sum(ranker.get_score_range(ranker.terms_by_query[remove_boost(word)]) for word in words)


def get_query_score_range(ranker: Ranker) -> float:
    """Return the greatest difference that all the terms of `ranker` can make, or 1 if that is more."""
    return max(sum(map(ranker.get_score_range, ranker.terms)), 1.0)


def get_boost_unit(ranker: Ranker, boost: BoostClause) -> float:
    """Return the score that `boost.weight` multiplies, so that a weight means the same under every ranker."""
    if not boost.words:
        return get_query_score_range(ranker)
    score_range = get_score_range(ranker, boost.words)
    return score_range if boost.kind is BoostKind.EXACT_FORM else score_range or 1.0


def _create_title_boosts(weights: BoostWeights, title: TitleQuery) -> Iterator[BoostClause]:
    for kind, weight in (
        (TitleMatch.WHOLE_TITLE, weights.exact_title * _WHOLE_TITLE_FACTOR),
        (TitleMatch.MAIN_TITLE, weights.exact_title),
        (TitleMatch.WITHOUT_ARTICLE, weights.title_without_article),
        (TitleMatch.WITH_AUTHOR, weights.title_and_author),
    ):
        if weight:
            label, reason = _TITLE_WORDING[kind]
            yield BoostClause(BoostKind.TITLE, KnownItem(title, (kind,)), weight, (), label, reason)


def _create_interpretation_boosts(weights: BoostWeights, parsed: ParsedQuery) -> Iterator[BoostClause]:
    if parsed.near_title and weights.exact_title:
        clause = TitleKeys((parsed.near_title,))
        label, reason = _NEAR_TITLE_WORDING
        yield BoostClause(BoostKind.TITLE, clause, weights.exact_title, (), label, reason)
    for item in parsed.qualifiers if weights.qualifier else ():
        yield BoostClause(
            BoostKind.QUALIFIER, item.clause, weights.qualifier, (), item.label, t"it has {item.label}"
        )
    if parsed.person and weights.author:
        # A title that has the name gains as much from that.
        words = AndQuery(
            tuple(
                TermQuery(leaf.term) for leaf in get_typed_leaves(parsed.query) if isinstance(leaf, TermQuery)
            )
        )
        works = Intersection((parsed.person.works,), excluded=(InFields(words, (_TITLE_FIELD,)),))
        yield BoostClause(
            BoostKind.AUTHOR,
            works,
            weights.author,
            (),
            t"by that author",
            t"you typed its author's name",
        )


def _create_variant_boosts(
    weight: float, scope: MatchScope, variants: Sequence[Variant]
) -> Iterator[BoostClause]:
    """Yield a boost for each variant, and an equal one for the typed words, which it must not outrank."""
    for words in dict.fromkeys(variant.replaced_words for variant in variants):
        label = t"“{' '.join(word.term for word in words)}” itself, not a variant"
        yield BoostClause(BoostKind.TYPED_WORDS, make_conjunction(words), weight, words, label)
    prominent_fields = tuple(field for field in scope.fields if field in PROMINENT_FIELDS)
    for is_prominent, factor in ((True, 1.0), (False, _OTHER_FIELDS_FACTOR)):
        for variant in variants:
            words = variant.replaced_words
            # A clause that names its field earns the whole weight there, and matches nowhere else.
            has_field = isinstance(variant.clause, TextQuery) and variant.clause.field
            if has_field and not is_prominent:
                continue
            is_restricted = is_prominent and not has_field
            clause: Clause = InFields(variant.clause, prominent_fields) if is_restricted else variant.clause
            if not variant.is_heading:
                clause = Intersection((clause,), excluded=(AndQuery(words),))
            reason = t"it has {variant.label}"
            yield BoostClause(
                BoostKind.VARIANT, clause, weight * factor, words, variant.label, reason, variant.clause
            )
