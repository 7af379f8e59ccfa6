"""The inputs and interface of a ranker. docs/rankers.md shows how to add one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string.templatelib import Template
from typing import ClassVar, Protocol

from pressmark.errors import InputError
from pressmark.query.ast import Query
from pressmark.ranking.traced import ScoreValue, sum_values, with_label
from pressmark.records.fields import TEXT_FIELDS

FieldIds = tuple[int, ...]
"""Indexes into `TEXT_FIELDS`."""
ALL_FIELDS: FieldIds = tuple(range(len(TEXT_FIELDS)))


@dataclass(frozen=True, slots=True)
class Parameter:
    """A tunable number of a ranker, which must lie within `allowed`."""

    name: str
    default: float
    low: float
    high: float
    """`low` to `high` is the useful range, as for a slider."""
    description: str
    logarithmic: bool = False
    allowed: tuple[float, float] = (0.0, 1.0)

    def validate_value(self, value: float) -> float:
        """Return `value` as a float, or raise `InputError` if it is outside `allowed`."""
        min_value, max_value = self.allowed
        if not (isinstance(value, int | float) and min_value <= value <= max_value):
            raise InputError(
                t"{self.name} must be a number from {min_value:g} to {max_value:g}, not {value!r}."
            )
        return float(value)


@dataclass(frozen=True, slots=True)
class RankerInfo:
    """A ranker's name, description and parameters, as listed to users."""

    name: str
    label: str
    description: str
    parameters: tuple[Parameter, ...] = ()
    common: bool = True
    """False for the specialists' rankers, which a window may fold away."""


@dataclass(frozen=True, slots=True)
class CollectionStatistics:
    """Statistics of the view's live docs. The sequences are indexed by field."""

    doc_count: int
    field_token_counts: Sequence[int]
    field_doc_counts: Sequence[int]
    field_weights: Sequence[float]
    """1 for a field that is searched only where a query names it."""
    searched_fields: FieldIds


@dataclass(eq=False)
class QueryTerm:
    """A query term, in all its stemmed forms, with its collection statistics."""

    label: str
    fields: FieldIds
    doc_freq: int
    read_total_freqs: Callable[[], Sequence[int]]
    boost: float = 0.0
    """Summed over the term's occurrences in the query."""
    query_frequency: int = 0
    relevance_counts: tuple[int, int] = (0, 0)
    """For relevance feedback: the number of relevant docs with the term, and of all relevant docs."""

    @cached_property
    def total_freqs(self) -> Sequence[int]:
        """The term's total frequency in the collection, by field."""
        return self.read_total_freqs()


class ScoringContext(Protocol):
    """The statistics of the docs being scored: arrays for many docs, or traced values for one."""

    def get_constant(self, label: Template | str, value: float) -> ScoreValue:
        """Return the parameter or statistic `value`, which an explanation shows as `label`."""

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        """Return the frequency of `term` in `field_group`, weighted by `Ranker.weigh_occurrence`."""

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        """Return the weighted length of the fields of `field_group` in which `term` is searched."""

    def get_norm(self, field: int) -> ScoreValue:
        """Return the Euclidean norm of 1 + ln tf over the terms of `field`."""

    def matches_clause(self, clause: Query) -> ScoreValue:
        """Return 1 if the doc matches `clause`, else 0."""


class Ranker:
    """A scoring model, bound to one search's parameters, statistics and terms."""

    info: ClassVar[RankerInfo]
    field_groups: ClassVar[tuple[FieldIds, ...]] = (ALL_FIELDS,)
    """Groups of fields whose frequencies are summed before the formula sees them."""
    is_ranked: ClassVar[bool] = True
    """False if every match has the same score."""
    additive: ClassVar[bool] = True
    """The score is the sum of the terms' scores."""
    uses_document_length: ClassVar[bool] = False
    """The formula calls `ScoringContext.get_length`, and an occurrence has its field's weight."""
    scores_exclusions: ClassVar[bool] = False
    curve_labels: ClassVar[tuple[str, str] | None] = None

    def __init__(
        self,
        params: Mapping[str, float],
        collection: CollectionStatistics,
        query: Query,
        terms: Mapping[Query, QueryTerm],
    ) -> None:
        """`terms` maps the query's term and wildcard leaves, each with a boost of 1, to their statistics."""
        self.params, self.collection, self.query, self.terms_by_query = params, collection, query, terms
        self.terms = list(terms.values())
        self._score_ranges: dict[QueryTerm, float] = {}

    @classmethod
    def validate_params(cls, params: Mapping[str, float]) -> dict[str, float]:
        """Return `params` with defaults filled in, or raise `InputError` for an invalid name or value."""
        parameters = {parameter.name: parameter for parameter in cls.info.parameters}
        for name in params.keys() - parameters.keys():
            choices = t"Its parameters are {', '.join(parameters)}." if parameters else t"It has none."
            raise InputError(t"The ranker {cls.info.name} has no parameter {name}. {choices}")
        return {
            name: parameter.validate_value(params.get(name, parameter.default))
            for name, parameter in parameters.items()
        }

    @classmethod
    def get_candidate_query(cls, query: Query) -> Query:
        """Return the query that a doc must match to be scored for `query`."""
        return query

    def weigh_occurrence(self, context: ScoringContext, field: int, length: ScoreValue) -> ScoreValue:
        """Return the weight of one occurrence in a `field` of `length` tokens."""
        return self.get_field_weight(context, field)

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the unboosted score of `term`."""
        raise NotImplementedError

    def word_spread(self, term: QueryTerm) -> float:
        """Return the largest difference that `term` can make between two docs' scores: the unit of boosts."""
        raise NotImplementedError

    def get_score_range(self, term: QueryTerm) -> float:
        """Return `word_spread` times the boost of `term`, or 0 if no doc has it."""
        if term not in self._score_ranges:
            self._score_ranges[term] = self.word_spread(term) if term.doc_freq else 0.0
        return term.boost * self._score_ranges[term]

    def score_term(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the boosted and labelled score of `term`."""
        score = self.word_score(context, term)
        if term.boost != 1:
            score = context.get_constant(t"weight in the query", term.boost) * with_label(
                t"before its weight", score
            )
        return with_label(term.label, score)

    def score(self, context: ScoringContext) -> ScoreValue:
        """Return the score of the docs in `context`."""
        return sum_values([self.score_term(context, term) for term in self.terms])

    @property
    def has_summands(self) -> bool:
        """Whether a sum over the terms bounds the score, which dynamic pruning requires."""
        return self.additive

    def score_summand(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the part of that sum from `term`. It must not increase with document length."""
        return self.score_term(context, term)

    def get_min_sum(self, score: float) -> float:
        """Return the smallest sum of summands with which a doc can reach `score`."""
        return score

    def get_field_weight(self, context: ScoringContext, field: int) -> ScoreValue:
        """Return the weight of `field`."""
        return context.get_constant(t"weight of {TEXT_FIELDS[field]}", self.collection.field_weights[field])

    def get_idf_counts(self, context: ScoringContext, term: QueryTerm) -> tuple[ScoreValue, ScoreValue]:
        """Return N, the collection's doc count, and df, the document frequency of `term`."""
        return (
            context.get_constant(t"N, records in the catalogue", self.collection.doc_count),
            context.get_constant(t"df, records with the word", term.doc_freq),
        )


class ConstantContext:
    """A `ScoringContext` for formulas that read no doc."""

    def get_constant(self, label: Template | str, value: float) -> ScoreValue:
        return value

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return 0.0

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return EPSILON

    def get_norm(self, field: int) -> ScoreValue:
        return 1.0

    def matches_clause(self, clause: Query) -> ScoreValue:
        return 0.0


EPSILON = math.ldexp(1, -900)
"""Replaces a zero denominator whose numerator is also zero, so that array formulas need no branch."""
