"""Run the ranker's own formula on one doc with traced numbers, to get the tree of its score."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from string.templatelib import Template

import numpy as np

from pressmark.i18n import tr
from pressmark.index.constants import FIELD_COUNT
from pressmark.index.kernels import bitsets
from pressmark.query.ast import Query
from pressmark.query.printer import describe, get_field_name
from pressmark.ranking.base import FieldIds, QueryTerm
from pressmark.ranking.explanation import Explanation
from pressmark.ranking.traced import (
    ScoreValue,
    TracedValue,
    maximum,
    sum_values,
    to_explanation,
    trace_constant,
    with_label,
)
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.scorer import Boost
from pressmark.retrieval.top_docs import TopDocs
from pressmark.search.pipeline import SearchResult
from pressmark.util.arrays import Array

_DOCS_PER_BATCH = 1000


@dataclass(slots=True)
class TermMatch:
    """The occurrences of one term in one doc."""

    frequencies: list[int] = field(default_factory=lambda: [0] * FIELD_COUNT)
    """By field."""
    forms: dict[str, list[int]] = field(default_factory=dict)
    """Each indexed form, with the fields that have it."""


def _get_field_name(field_id: int) -> str:
    return get_field_name(TEXT_FIELDS[field_id])


def find_term_matches(result: SearchResult, doc_ids: Array) -> Iterator[dict[QueryTerm, TermMatch]]:
    """Yield for each of `doc_ids` the query terms that it has."""
    for start in range(0, len(doc_ids), _DOCS_PER_BATCH):
        batch = doc_ids[start : start + _DOCS_PER_BATCH]
        order, all_matches = batch.argsort(), [dict[QueryTerm, TermMatch]() for _ in batch]
        for segment_index, span, local_doc_ids in result.reader.snapshot.split_docs(batch[order]):
            matches = [all_matches[index] for index in order[span].tolist()]
            for term, postings in result.top_docs.scorer.postings.items():
                for index, form, field_id, frequency in postings.find_occurrences(
                    segment_index, local_doc_ids
                ):
                    match = matches[index].get(term) or matches[index].setdefault(term, TermMatch())
                    match.frequencies[field_id] += frequency
                    match.forms.setdefault(form, []).append(field_id)
        yield from all_matches


class TracedContext:
    """The scoring context of one doc: each statistic is a labelled, traced number."""

    def __init__(self, result: SearchResult, doc_id: int, matches: dict[QueryTerm, TermMatch]) -> None:
        self._result, self._ranker, self.doc_id, self.matches = result, result.ranker, doc_id, matches
        self._segment, local_doc_id = result.reader.snapshot.locate_doc(doc_id)
        self._local_doc_ids = np.array([local_doc_id])
        self.field_lengths: list[float] = self._segment.field_lengths.get_lengths(self._local_doc_ids)[
            0
        ].tolist()

    def get_boosts(self) -> list[Boost]:
        """Return the boosts that the doc earns."""
        doc_ids = np.array([self.doc_id], np.int32)
        return [
            boost
            for boost in self._result.top_docs.scorer.boosts
            if bitsets.contains_docs(boost.bitmap, doc_ids)[0]
        ]

    def weigh_field(self, term: QueryTerm, field_id: int) -> float:
        """Return the weight of the occurrences of `term` in one field, to compare with its other fields."""
        if len(self._ranker.field_groups) < FIELD_COUNT:
            return to_explanation("", self._trace_frequency(term, field_id)).value
        # The ranker scores each field separately, so the other fields can be removed.
        frequencies = [
            count * (index == field_id) for index, count in enumerate(self.matches[term].frequencies)
        ]
        context = TracedContext(self._result, self.doc_id, {term: TermMatch(frequencies)})
        return to_explanation("", self._ranker.score_term(context, term)).value or 1.0

    def _trace_length(self, field_id: int) -> ScoreValue:
        return trace_constant(tr(t"words in its {_get_field_name(field_id)}"), self.field_lengths[field_id])

    def _trace_frequency(self, term: QueryTerm, field_id: int) -> ScoreValue:
        frequency = trace_constant(
            tr(t"tf, times in its {_get_field_name(field_id)}"), self.matches[term].frequencies[field_id]
        )
        weight = self._ranker.weigh_occurrence(self, field_id, self._trace_length(field_id))
        if isinstance(weight, float):
            return frequency
        return with_label(
            tr(t"in {_get_field_name(field_id)}"), frequency * with_label(tr(t"worth of each"), weight)
        )

    def get_constant(self, label: Template | str, value: float) -> ScoreValue:
        return trace_constant(label, value)

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        fields = [
            field_id
            for field_id in field_group
            if term in self.matches and self.matches[term].frequencies[field_id]
        ]
        if not fields:
            return trace_constant(tr(t"not in this record"), 0)
        parts = [self._trace_frequency(term, field_id) for field_id in fields]
        return (
            parts[0]
            if len(field_group) == 1
            else with_label(tr(t"x, its weighted occurrences"), sum_values(parts))
        )

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        parts = [
            with_label(
                _get_field_name(field_id),
                self._ranker.get_field_weight(self, field_id) * self._trace_length(field_id),
            )
            for field_id in term.fields
            if field_id in field_group and self.field_lengths[field_id]
        ]
        return with_label(
            tr(t"the record's weighted length"),
            sum_values(parts) if parts else trace_constant(tr(t"no words"), 0),
        )

    def get_norm(self, field: int) -> ScoreValue:
        return trace_constant(
            tr(t"length of its {_get_field_name(field)} vector"),
            self._segment.get_norms(field, self._local_doc_ids)[0],
        )

    def matches_clause(self, clause: Query) -> ScoreValue:
        return trace_constant(describe(clause), self._result.matches_doc(clause, self.doc_id))


def trace_score(result: SearchResult, context: TracedContext, score: float) -> Explanation:
    """Return the tree of `score`, the final score of the doc of `context`."""
    if not (fused_docs := result.fused_docs):
        return _trace_lexical_score(result.top_docs, context, score)
    lexical, doc_id = fused_docs.lexical, context.doc_id
    lexical_score = float(lexical.top_docs.get_scores(np.array([doc_id], np.int32))[0])
    tree = replace(
        _trace_lexical_score(lexical.top_docs, context, lexical_score), label=tr(t"score by words")
    )
    stages = (number for stage in fused_docs.contributions for number in stage.trace_doc(doc_id))
    return replace(
        to_explanation(
            tr(t"score"), sum_values([lexical.trace_contribution(doc_id, TracedValue(tree)), *stages])
        ),
        value=score,
    )


def _trace_lexical_score(top_docs: TopDocs, context: TracedContext, score: float) -> Explanation:
    ranker = top_docs.scorer.ranker
    formula = ranker.score(context)
    additions = [
        with_label(
            boost.clause.label,
            trace_constant(tr(t"strength of this evidence in the profile"), boost.clause.weight)
            * trace_constant(tr(t"the most that its words can give"), boost.unit),
        )
        for boost in context.get_boosts()
    ]
    additions += [number for stage in top_docs.contributions for number in stage.trace_doc(context.doc_id)]
    if additions:
        formula = sum_values([with_label(ranker.info.label, formula), *additions])
    elif not ranker.is_ranked and score > to_explanation("", formula).value:
        formula = maximum(formula, trace_constant(tr(t"matches in another spelling or spacing"), score))
    elif not ranker.is_ranked and score < to_explanation("", formula).value:
        formula = formula * trace_constant(tr(t"excluded in another spelling or spacing"), score)
    # Scores are rounded in their last ten bits, which is far below what anyone recomputing them can see.
    return replace(
        to_explanation(tr(t"score") if additions else tr(t"score by {ranker.info.label}"), formula),
        value=score,
    )
