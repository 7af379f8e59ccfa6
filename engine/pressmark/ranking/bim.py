"""The binary independence model, with Robertson and Spärck Jones's weights (1976)."""

from pressmark.i18n import tr_noop
from pressmark.ranking.base import ALL_FIELDS, ConstantContext, QueryTerm, Ranker, RankerInfo, ScoringContext
from pressmark.ranking.traced import ScoreValue, log, minimum, with_label


class BinaryIndependence(Ranker):
    info = RankerInfo(
        "bim",
        tr_noop(t"Binary independence"),
        tr_noop(t"Only which words a record has, weighed by the records that you mark as relevant."),
        common=False,
    )

    def weigh_occurrence(self, context: ScoringContext, field: int, length: ScoreValue) -> ScoreValue:
        return 1.0

    def _compute_odds_ratio(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        """Return the odds of `term` in relevant docs over its odds in the others, smoothed by 0.5."""
        doc_count, doc_freq = self.get_idf_counts(context, term)
        if not term.relevance_counts[1]:
            return (doc_count - doc_freq + 0.5) / (doc_freq + 0.5)
        relevant_freq = context.get_constant(t"r, relevant records with the word", term.relevance_counts[0])
        relevant_count = context.get_constant(t"R, records marked relevant", term.relevance_counts[1])
        relevant_odds = with_label(
            t"odds among the relevant", (relevant_freq + 0.5) / (relevant_count - relevant_freq + 0.5)
        )
        other_odds = (doc_freq - relevant_freq + 0.5) / (
            doc_count - doc_freq - relevant_count + relevant_freq + 0.5
        )
        return relevant_odds / with_label(t"odds among the others", other_odds)

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        present = with_label(t"1 if the record has the word", minimum(context.count(term, ALL_FIELDS), 1))
        return with_label(t"relevance weight", log(self._compute_odds_ratio(context, term))) * present

    def word_spread(self, term: QueryTerm) -> float:
        return abs(float(log(self._compute_odds_ratio(ConstantContext(), term))))
