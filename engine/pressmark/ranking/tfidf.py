"""The vector space model, SMART lnc.ltc, as a weighted mean of the fields' cosines."""

import math
from functools import cached_property

from pressmark.i18n import tr_noop
from pressmark.ranking.base import ALL_FIELDS, ConstantContext, QueryTerm, Ranker, RankerInfo, ScoringContext
from pressmark.ranking.traced import ScoreValue, log, maximum, minimum, sum_values, with_label
from pressmark.records.fields import TEXT_FIELDS

# In units of its field's vector, where each of its k forms counts apart: at most √(1 + ln²k ÷ (k − 1)).
_MAX_NORMALIZED_WEIGHT = 1.29


def compute_log_tf(count: ScoreValue) -> ScoreValue:
    """Return 1 + ln `count`, or 0 if `count` is 0."""
    return with_label(t"1 + ln tf, or 0", minimum(count, 1 + log(maximum(count, 1))))


class TfIdf(Ranker):
    info = RankerInfo(
        "tfidf",
        tr_noop(t"Vector space (tf-idf)"),
        tr_noop(t"The angle between your words and each field's words."),
        common=False,
    )
    field_groups = tuple((field,) for field in ALL_FIELDS)

    def weigh_occurrence(self, context: ScoringContext, field: int, length: ScoreValue) -> ScoreValue:
        return 1.0

    def _compute_query_weight(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the unnormalised ltc weight of `term` in the query vector."""
        doc_count, doc_freq = self.get_idf_counts(context, term)
        repeats = 1 + log(context.get_constant(t"times in the query", term.query_frequency))
        boost = context.get_constant(t"weight in the query", term.boost / term.query_frequency)
        return repeats * boost * with_label(t"idf, how rare the word is", log(doc_count / doc_freq))

    @cached_property
    def _query_norm(self) -> float:
        return math.hypot(
            *(self._compute_query_weight(ConstantContext(), term) for term in self.terms if term.doc_freq)
        )

    @cached_property
    def _field_weight_sum(self) -> float:
        fields = {*self.collection.searched_fields, *(field for term in self.terms for field in term.fields)}
        return sum(self.collection.field_weights[field] for field in fields)

    def score_term(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        if not (term.doc_freq and self._query_norm):
            return with_label(
                term.label, context.get_constant(t"tells no records apart, so it is left out", 0.0)
            )
        field_scores = []
        for field in (field for field in term.fields if term.total_freqs[field]):
            log_tf = compute_log_tf(context.count(term, (field,)))
            field_score = self.get_field_weight(context, field) * log_tf / context.get_norm(field)
            field_scores.append(with_label(t"in {TEXT_FIELDS[field]}", field_score))
        query_norm = context.get_constant(t"length of the query's vector", self._query_norm)
        weight_sum = context.get_constant(t"sum of the fields' weights", self._field_weight_sum)
        query_weight = with_label(t"in the query", self._compute_query_weight(context, term) / query_norm)
        document_weight = with_label(t"in the record", sum_values(field_scores) / weight_sum)
        return with_label(term.label, query_weight * document_weight)

    def score_field_sum(self, term: QueryTerm, field_sum: ScoreValue) -> ScoreValue:
        """Return the score of `term`, given the sum over its fields of weight × (1 + ln tf) ÷ norm."""
        max_sum = _MAX_NORMALIZED_WEIGHT * sum(self.collection.field_weights[field] for field in term.fields)
        return self.get_score_range(term) / self._field_weight_sum * minimum(field_sum, max_sum)

    def get_score_range(self, term: QueryTerm) -> float:
        if not (term.doc_freq and self._query_norm):
            return 0.0
        return float(self._compute_query_weight(ConstantContext(), term)) / self._query_norm
