"""Strict Boolean retrieval: a record matches or it does not."""

from pressmark.i18n import tr_noop
from pressmark.query.ast import AndQuery, NotQuery, OrQuery, Query
from pressmark.ranking.base import QueryTerm, Ranker, RankerInfo, ScoringContext
from pressmark.ranking.traced import ScoreValue, maximum, minimum, with_label


class Boolean(Ranker):
    info = RankerInfo(
        "boolean", tr_noop(t"Boolean"), tr_noop(t"Every match counts the same, in the chosen sort order.")
    )
    is_ranked = False
    additive = False

    def score(self, context: ScoringContext) -> ScoreValue:
        return self._evaluate_clause(context, self.query)

    def _evaluate_clause(self, context: ScoringContext, clause: Query) -> ScoreValue:
        """Return 1 if the doc matches `clause`, else 0."""
        match clause:
            case AndQuery(clauses) if clauses:
                return with_label(
                    t"all of these", minimum(*(self._evaluate_clause(context, child) for child in clauses))
                )
            case OrQuery(clauses) if clauses:
                return with_label(
                    t"any of these", maximum(*(self._evaluate_clause(context, child) for child in clauses))
                )
            case NotQuery(inner):
                return with_label(t"not this", 1 - self._evaluate_clause(context, inner))
        return context.matches_clause(clause)

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        return 0.0
