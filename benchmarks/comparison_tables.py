"""The tables that a comparison of engines prints."""

from collections.abc import Mapping, Sequence

from benchmarks.comparison import Result, Runner, compute_ratios, compute_total_differences
from benchmarks.indexes import BuildRecord
from benchmarks.tables import format_megabytes, print_table
from benchmarks.workload import Request


def print_builds(built: Mapping[str, BuildRecord], total: int) -> None:
    rows = [
        [
            "stemming for the other engines" if name == "terms" else name,
            f"{build.cost.seconds:.1f}",
            f"{total / build.cost.seconds:,.0f}",
            *map(format_megabytes, (build.cost.peak_bytes, build.cost.peak_unmapped_bytes, build.disk_bytes)),
        ]
        for name, build in built.items()
    ]
    print_table(
        ["build", "seconds", "records a second", "peak MB", "without mapped files", "MB on disk"], rows
    )


def print_times(title: str, runners: Sequence[Runner], results: Mapping[str, Result]) -> None:
    """Totals are compared with the first runner's, and speeds with those of the second engine, if any."""
    first, engine = results[runners[0].name], runners[0].name.partition(",")[0]
    peer = next((runner for runner in runners if not runner.name.startswith(f"{engine},")), runners[0])
    rows = []
    for runner in runners:
        result = results[runner.name]
        agreement = ["", ""]
        if runner.is_comparable and result is not first:
            differences = compute_total_differences(result, first)
            max_difference, total, other = max(differences)
            agreement = [
                f"{sum(not difference[0] for difference in differences)} of {len(differences)}",
                f"{max_difference:.2%} ({total:,} and {other:,})" if max_difference else "none",
            ]
        times = [f"{value:,.2f}" for value in result.compute_mean_and_p95()]
        multiples = [f"{ratio:,.2f}×" for ratio in compute_ratios(results[peer.name], result)]
        rows.append([runner.name, len(result.totals), *times, *multiples, f"{result.cores:.1f}", *agreement])
    times = ["mean ms", "p95 ms", "mean speed-up", "p95 speed-up"]
    print_table([title, "queries", *times, "cores", "equal totals", "largest gap"], rows)


def print_slowest(requests: Sequence[Request], results: Mapping[str, Result], count: int) -> None:
    name, result = next(iter(results.items()))
    slowest = sorted(range(len(result.totals)), key=lambda index: -result.milliseconds[index])[:count]
    rows = [
        [requests[index], f"{result.totals[index]:,}", f"{result.milliseconds[index]:.2f}"]
        for index in slowest
    ]
    if rows:
        print_table([f"slowest for {name}", "total", "ms"], rows)
