"""Send the same requests to several engines, and compare their latencies and responses."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.workload import Request, Response, Search

# Interleaving spreads changes in the machine's load over all the engines.
_REQUESTS_PER_TURN = 25


@dataclass
class Runner:
    name: str
    search: Search
    request_count: int
    """The number of leading requests that it runs."""
    is_comparable: bool = True
    """Whether it should find the same records as the others."""


@dataclass
class Result:
    milliseconds: list[float] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)
    processor_seconds: float = 0.0

    @property
    def cores(self) -> float:
        return 1000 * self.processor_seconds / sum(self.milliseconds)

    def compute_mean_and_p95(self, first: int | None = None) -> tuple[float, float]:
        times = self.milliseconds[:first]
        return float(np.mean(times)), float(np.percentile(times, 95))


def compare_runners(
    runners: Sequence[Runner],
    warm_up: Sequence[Request],
    requests: Sequence[Request],
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, Result]:
    results = {runner.name: Result() for runner in runners}
    for runner in runners:
        for request in warm_up[: runner.request_count]:
            runner.search(request)
    # Otherwise one engine's time would include garbage collection of another's objects.
    gc.collect()
    gc.freeze()
    for first in range(0, len(requests), _REQUESTS_PER_TURN):
        for runner in runners:
            result, processor_start = results[runner.name], time.process_time()
            for request in requests[: runner.request_count][first : first + _REQUESTS_PER_TURN]:
                start = clock()
                response = runner.search(request)
                result.milliseconds.append(1000 * (clock() - start))
                result.totals.append(response.total)
            result.processor_seconds += time.process_time() - processor_start
    return results


def compute_ratios(result: Result, baseline: Result) -> tuple[float, float]:
    """Return the mean and p95 of `result` divided by those of `baseline`, over the requests that both ran."""
    shared_count = min(len(result.totals), len(baseline.totals))
    (mean, p95), (baseline_mean, baseline_p95) = (
        result.compute_mean_and_p95(shared_count),
        baseline.compute_mean_and_p95(shared_count),
    )
    return mean / baseline_mean, p95 / baseline_p95


def compute_total_differences(result: Result, baseline: Result) -> list[tuple[float, int, int]]:
    """Return for each shared request the relative difference of the two totals, and the totals."""
    pairs = zip(result.totals, baseline.totals, strict=False)
    return [(abs(total - other) / max(total, other, 1), total, other) for total, other in pairs]


def have_same_counts(response: Response, other: Response) -> bool:
    """The values' names are not compared, since Pressmark normalises them: "Picture" becomes "Image"."""
    facets = response.facets.keys() & other.facets.keys()
    return response.total == other.total and all(
        sorted(response.facets[name].values()) == sorted(other.facets[name].values()) for name in facets
    )
