"""BM25F (Robertson, Zaragoza and Taylor, 2004), with Lucene's idf, which is never negative."""

from pressmark.i18n import tr_noop
from pressmark.ranking.base import (
    ALL_FIELDS,
    EPSILON,
    ConstantContext,
    Parameter,
    QueryTerm,
    Ranker,
    RankerInfo,
    ScoringContext,
)
from pressmark.ranking.traced import ScoreValue, log, with_label
from pressmark.records.fields import TEXT_FIELDS

K1 = Parameter("k1", 1.2, 0, 3, tr_noop(t"How much a word gains from being repeated."), allowed=(0, 1000))
B = Parameter(
    "b", 0.75, 0, 1, tr_noop(t"How much a word counts for more in a short field than in a long one.")
)


class BM25(Ranker):
    """BM25 over a weighted, length-normalised sum of the fields' term frequencies."""

    info = RankerInfo(
        "bm25", "BM25", tr_noop(t"Rare words count most, in short fields with a high weight."), (K1, B)
    )
    curve_labels = (tr_noop(t"weighted occurrences"), tr_noop(t"the word's score"))

    def weigh_occurrence(self, context: ScoringContext, field: int, length: ScoreValue) -> ScoreValue:
        b = context.get_constant(t"b, length normalisation", self.params["b"])
        token_count, doc_count = (
            self.collection.field_token_counts[field],
            self.collection.field_doc_counts[field],
        )
        average = context.get_constant(
            t"average length of {TEXT_FIELDS[field]}", token_count / doc_count if doc_count else 1
        )
        return self.get_field_weight(context, field) / with_label(
            t"allowance for length", 1 - b + b * (length / average)
        )

    def compute_idf(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the inverse document frequency of `term`."""
        doc_count, doc_freq = self.get_idf_counts(context, term)
        return with_label(
            t"idf, how rare the word is", log(1 + (doc_count - doc_freq + 0.5) / (doc_freq + 0.5))
        )

    def compute_saturation(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the saturated frequency of `term`, from 0 to 1."""
        weighted_freq = context.count(term, ALL_FIELDS)
        k1 = context.get_constant(t"k1, saturation", self.params["k1"] or EPSILON)
        return with_label(t"saturation, x ÷ (k1 + x)", weighted_freq / (k1 + weighted_freq))

    def _compute_upper_bound(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the limit of the score of `term` as its frequency grows."""
        return self.compute_idf(context, term) * with_label(
            "k1 + 1", context.get_constant(t"k1, saturation", self.params["k1"]) + 1
        )

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        return self._compute_upper_bound(context, term) * self.compute_saturation(context, term)

    def word_spread(self, term: QueryTerm) -> float:
        return float(self._compute_upper_bound(ConstantContext(), term))
