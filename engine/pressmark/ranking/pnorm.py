"""The extended Boolean model (Salton, Fox and Wu, 1983), with BM25F's saturation as a word's degree."""

from functools import cached_property
from itertools import filterfalse

from msgspec.structs import replace

from pressmark.i18n import tr_noop
from pressmark.query.ast import (
    AndQuery,
    CompoundQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    TermQuery,
    WildcardQuery,
)
from pressmark.query.builders import is_filter_clause, make_conjunction, make_disjunction
from pressmark.query.terms import iter_scored_terms
from pressmark.ranking.base import (
    ALL_FIELDS,
    ConstantContext,
    Parameter,
    QueryTerm,
    RankerInfo,
    ScoringContext,
)
from pressmark.ranking.bm25 import BM25, K1, B
from pressmark.ranking.traced import ScoreValue, sum_values, with_label

P = Parameter(
    "p", 2, 1, 10, tr_noop(t"How strict AND and OR are: at 1 both are a plain average."), allowed=(1, 50)
)


def _get_positive_leaves(query: Query) -> list[Query]:
    """Return the leaves of `query` that are neither negated nor filters."""
    if isinstance(query, AndQuery | OrQuery):
        return [leaf for clause in query.clauses for leaf in _get_positive_leaves(clause)]
    return [] if is_filter_clause(query) else [query]


def _partition_clauses(query: Query) -> tuple[list[Query], list[Query]]:
    """Return the top-level clauses of `query` that are scored by degree, and those that stay strict."""
    clauses = query.clauses if isinstance(query, AndQuery) else (query,)
    return list(filterfalse(is_filter_clause, clauses)), list(filter(is_filter_clause, clauses))


class PNorm(BM25):
    info = RankerInfo(
        "pnorm",
        tr_noop(t"Extended Boolean (p-norm)"),
        tr_noop(t"AND, OR and NOT by degree: records that nearly satisfy the query follow those that do."),
        (P, K1, B),
        common=False,
    )
    additive = False
    scores_exclusions = True
    curve_labels = (tr_noop(t"weighted occurrences"), tr_noop(t"the word's degree"))

    @classmethod
    def get_candidate_query(cls, query: Query) -> Query:
        soft, strict = _partition_clauses(query)
        if not soft:
            return query
        return make_conjunction((make_disjunction(_get_positive_leaves(AndQuery(tuple(soft)))), *strict))

    @cached_property
    def _max_idf(self) -> float:
        idfs = (float(self.compute_idf(ConstantContext(), term)) for term in self.terms if term.doc_freq)
        return max(idfs, default=1.0)

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        if not term.doc_freq:
            return context.count(term, ALL_FIELDS)
        max_idf = context.get_constant(t"the query's largest idf", self._max_idf)
        relative_idf = with_label(t"relative rarity", self.compute_idf(context, term) / max_idf)
        return relative_idf * self.compute_saturation(context, term)

    def score_term(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        return with_label(term.label, self.word_score(context, term))

    def get_score_range(self, term: QueryTerm) -> float:
        return 1 / sum(1 for other in self.terms if other.doc_freq) if term.doc_freq else 0.0

    def score(self, context: ScoringContext) -> ScoreValue:
        return self._compute_degree(context, self._soft_query)

    @cached_property
    def _soft_query(self) -> Query:
        return make_conjunction(_partition_clauses(self.query)[0])

    @property
    def has_summands(self) -> bool:
        """True only for a single AND or OR of distinct, unboosted terms."""
        query = self._soft_query
        clauses = query.clauses if isinstance(query, AndQuery | OrQuery) else (query,)
        return len(clauses) == len(self.terms) and set(clauses) == self.terms_by_query.keys()

    def _raise_degree(self, degree: ScoreValue) -> ScoreValue:
        """Return the term that `degree` adds to the p-norm's inner sum, signed to increase with `degree`."""
        p = self.params["p"]
        return degree**p if isinstance(self._soft_query, OrQuery) else -((1 - degree) ** p)

    def score_summand(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        return self._raise_degree(self.word_score(context, term))

    def get_min_sum(self, score: float) -> float:
        return len(self.terms) * (float(self._raise_degree(min(max(score, 0), 1))) - 1e-12)

    def _compute_degree(self, context: ScoringContext, clause: Query) -> ScoreValue:
        """Return the degree, from 0 to 1, to which the doc satisfies `clause`."""
        match clause:
            case AndQuery(clauses) if clauses:
                shortfalls = [1 - self._compute_degree(context, child) for child in clauses]
                return with_label(
                    t"all of these, by degree", 1 - self._compute_power_mean(context, clauses, shortfalls)
                )
            case OrQuery(clauses) if clauses:
                degrees = [self._compute_degree(context, child) for child in clauses]
                return with_label(
                    t"any of these, by degree", self._compute_power_mean(context, clauses, degrees)
                )
            case NotQuery(inner):
                return with_label(t"not this, by degree", 1 - self._compute_degree(context, inner))
            case TermQuery() | WildcardQuery():
                return self.score_term(context, self.terms_by_query[replace(clause, boost=1.0)])
            case CompoundQuery():
                spaced = make_conjunction(TermQuery(part, clause.field) for part in clause.parts)
                either_form = make_disjunction((spaced, TermQuery(clause.catenated, clause.field)))
                return self._compute_degree(context, either_form) * context.matches_clause(clause)
            case PhraseQuery() | ProximityQuery():
                all_terms = make_conjunction(iter_scored_terms(clause))
                return self._compute_degree(context, all_terms) * context.matches_clause(clause)
        return context.matches_clause(clause)

    def _compute_power_mean(
        self, context: ScoringContext, clauses: tuple[Query, ...], values: list[ScoreValue]
    ) -> ScoreValue:
        """Return the p-norm of `values`, weighted by the boosts of `clauses` so that it stays from 0 to 1."""
        p = context.get_constant(t"p, strictness", self.params["p"])
        boosts = [getattr(clause, "boost", 1.0) for clause in clauses]
        weights = [boost / max(boosts) for boost in boosts]
        powers = [
            (value if weight == 1 else context.get_constant(t"relative weight in the query", weight) * value)
            ** p
            for weight, value in zip(weights, values, strict=True)
        ]
        size = context.get_constant(
            t"clauses, by weight", sum(weight ** self.params["p"] for weight in weights)
        )
        return (sum_values(powers) / size) ** (1 / p)
