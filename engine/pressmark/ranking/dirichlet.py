"""Query likelihood with Dirichlet smoothing."""

import math

from pressmark.i18n import tr_noop
from pressmark.ranking.base import Parameter, QueryTerm, RankerInfo, ScoringContext
from pressmark.ranking.language_model import QueryLikelihood
from pressmark.ranking.traced import ScoreValue

MU = Parameter(
    "mu",
    500,
    10,
    5000,
    tr_noop(t"How many words' worth of the whole catalogue is mixed into each record."),
    True,
    (1e-3, 1e9),
)
_LONG_DOCUMENT_LENGTH = 5_000


class Dirichlet(QueryLikelihood):
    info = RankerInfo(
        "lm-dirichlet",
        tr_noop(t"Language model (Dirichlet)"),
        tr_noop(t"How likely each record is to produce your words. Longer records are trusted more."),
        (MU,),
    )

    def smooth_probability(
        self, context: ScoringContext, count: ScoreValue, length: ScoreValue, background: ScoreValue
    ) -> ScoreValue:
        mu = context.get_constant(t"mu, smoothing", self.params["mu"])
        return (count + mu * background) / (length + mu)

    def word_spread(self, term: QueryTerm) -> float:
        return math.log(1 + _LONG_DOCUMENT_LENGTH / self.params["mu"]) - math.log(
            self.get_background_probability(term)
        )
