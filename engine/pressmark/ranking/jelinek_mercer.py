"""Query likelihood with Jelinek-Mercer smoothing."""

import math

from pressmark.i18n import tr_noop
from pressmark.ranking.base import Parameter, QueryTerm, RankerInfo, ScoringContext
from pressmark.ranking.language_model import QueryLikelihood
from pressmark.ranking.traced import ScoreValue, with_label

# At 1, a record without a word would have the logarithm of zero.
LAMBDA = Parameter(
    "lambda",
    0.2,
    0.05,
    0.95,
    tr_noop(t"How far a record is trusted over the whole catalogue."),
    allowed=(0, 0.999999),
)


class JelinekMercer(QueryLikelihood):
    info = RankerInfo(
        "lm-jm",
        tr_noop(t"Language model (Jelinek-Mercer)"),
        tr_noop(t"How likely each record is to produce your words. All records are trusted alike."),
        (LAMBDA,),
    )

    def smooth_probability(
        self, context: ScoringContext, count: ScoreValue, length: ScoreValue, background: ScoreValue
    ) -> ScoreValue:
        document_weight = context.get_constant(t"lambda, trust in the record", self.params["lambda"])
        return (
            document_weight * with_label(t"the word's share of the record", count / length)
            + (1 - document_weight) * background
        )

    def word_spread(self, term: QueryTerm) -> float:
        return -math.log((1 - self.params["lambda"]) * self.get_background_probability(term))
