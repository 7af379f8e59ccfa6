"""Paired significance testing of two rankings on the same queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.stats import permutation_test

from pressmark.i18n import tr

MIN_QUERIES = 20
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, slots=True)
class SignificanceTest:
    """A ranking's per-query nDCG@10 compared with a baseline's."""

    baseline: float
    mean: float
    wins: int
    losses: int
    ties: int
    p_value: float
    """From a two-sided paired randomisation test, with a Bonferroni correction."""
    queries: int
    """The number of queries that have a relevant record."""

    @property
    def is_significant(self) -> bool:
        """Whether there are enough queries, and the difference is significant."""
        return self.queries >= MIN_QUERIES and self.p_value < _SIGNIFICANCE_LEVEL

    @property
    def verdict(self) -> str:
        """The outcome as a sentence."""
        if self.queries < MIN_QUERIES:
            return tr(t"Too few judged queries to tell: {self.queries}, and it takes {MIN_QUERIES} or more.")
        if not self.is_significant:
            return (
                tr(t"No clear difference: it could be chance.")
                if self.wins or self.losses
                else tr(t"No difference.")
            )
        if self.mean > self.baseline:
            return tr(t"Better, by more than chance would explain.")
        return tr(t"Worse, by more than chance would explain.")


def run_significance_test(
    baseline: Sequence[float], other: Sequence[float], answerable_count: int, comparison_count: int = 1
) -> SignificanceTest:
    """Compare the per-query scores `other` with `baseline`, as one of `comparison_count` comparisons."""
    differences = np.subtract(other, baseline).round(9)
    nonzero_differences, p_value = differences[differences != 0], 1.0
    if len(nonzero_differences) > 1:
        test = permutation_test((nonzero_differences,), np.sum, permutation_type="samples", batch=1000, rng=0)
        p_value = min(float(test.pvalue) * comparison_count, 1.0)
    wins, ties = int(np.sum(nonzero_differences > 0)), len(differences) - len(nonzero_differences)
    means = float(np.mean(baseline)), float(np.mean(other))
    return SignificanceTest(*means, wins, len(nonzero_differences) - wins, ties, p_value, answerable_count)
