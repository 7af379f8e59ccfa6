"""Time a MARC file's way to a searchable catalogue, beside pymarc and rmarc feeding tantivy.

Each run is a fresh process that may use every core. Its start-up counts.
"""

import argparse
import tempfile
from pathlib import Path

import pressmark
from benchmarks.arguments import parse_existing_path, parse_positive_int
from benchmarks.marc_imports import ROUTES
from benchmarks.processes import get_directory_size, measure_process
from benchmarks.tables import describe_machine, format_megabytes, print_table


def _time_route(route: str, marc: Path) -> tuple[float, int, int, int]:
    with tempfile.TemporaryDirectory() as work:
        directory = Path(work, "index")
        cost = measure_process("benchmarks.jobs", "import", route, marc, directory)
        count = int(Path(f"{directory}.count").read_text(encoding="ascii"))
        return cost.seconds, count, cost.peak_bytes, get_directory_size(directory)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.import_speed", description=__doc__)
    parser.add_argument("marc", type=parse_existing_path, help="binary MARC 21, not compressed")
    parser.add_argument(
        "--runs", type=parse_positive_int, default=3, help="the median run is reported (default: 3)"
    )
    options = parser.parse_args()

    # Compiling the kernels happens once after an install, not at each import.
    pressmark.warm_up()
    rounds = [{route: _time_route(route, options.marc) for route in ROUTES} for _ in range(options.runs)]
    medians = {route: sorted(results[route] for results in rounds)[options.runs // 2] for route in ROUTES}
    rows = [
        [
            route,
            f"{count:,}",
            f"{seconds:.1f}",
            f"{count / seconds:,.0f}",
            f"{seconds / medians['Pressmark'][0]:.2f}×",
            *map(format_megabytes, (peak, disk)),
        ]
        for route, (seconds, count, peak, disk) in medians.items()
    ]
    print(describe_machine())
    headings = ["records", "seconds", "records a second", "time ratio", "peak MB", "MB on disk"]
    print_table([options.marc.name, *headings], rows)


if __name__ == "__main__":
    main()
