"""Apply a year of nightly updates to a copy of a catalogue, then compare it with the fresh one.

Each update gives some records the descriptions of others, so the catalogue's statistics stay as they were.
The fresh catalogue is the one that benchmarks.results_page builds in WORK.
"""

import os
import random
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

import pressmark
from benchmarks import indexes
from benchmarks.arguments import add_workload_arguments, create_parser, parse_positive_int
from benchmarks.comparison import Runner, compare_runners, compute_ratios
from benchmarks.engines.with_pressmark import CATALOGUE_PROFILE, MAIN_RANKER, create_searcher
from benchmarks.marc import Row
from benchmarks.processes import get_directory_size, measure_process
from benchmarks.tables import describe_machine, format_megabytes, print_table
from benchmarks.workload import WEIGHTS, count_records, draw_requests, sample_rows
from pressmark.store.manifest import read_manifest


def write_update(rows: list[Row], file: Path) -> None:
    """Each record keeps its id and authors."""
    others = rows[1:] + rows[:1]
    changed = (
        other | {"id": row["id"], "author": row.get("author", [])}
        for row, other in zip(rows, others, strict=True)
    )
    file.write_bytes(msgspec.json.Encoder().encode_lines(changed))


def _read_clocks() -> np.ndarray:
    """The time on the wall, and the processor time of this process and its finished workers."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def get_current_size(directory: Path) -> int:
    return sum(checksum.size for checksum in read_manifest(directory).files().values())


def compare_searches(fresh: Path, updated: Path, rows: list[Row], queries: int, seed: int) -> list[list[str]]:
    lines = []
    for kind, variant in (("all", MAIN_RANKER), ("any", MAIN_RANKER), ("all", CATALOGUE_PROFILE)):
        requests = list(islice(draw_requests(rows, kind, seed), queries + queries // 10))
        runners = [
            Runner(str(item), create_searcher(item, variant, WEIGHTS), queries) for item in (fresh, updated)
        ]
        new, old = compare_runners(
            runners, requests[::11], [item for index, item in enumerate(requests) if index % 11]
        ).values()
        times = [f"{result.compute_mean_and_p95()[0]:.2f}" for result in (new, old)]
        lines.append([f"ms a page, {kind}, {variant}", *times, f"{compute_ratios(old, new)[0]:.2f}×"])
    return lines


def main() -> None:
    parser = create_parser("updates", __doc__)
    add_workload_arguments(parser)
    parser.add_argument("--updates", type=parse_positive_int, default=365, help="default: 365")
    parser.add_argument(
        "--changed", type=parse_positive_int, default=1000, help="records in each (default: 1,000)"
    )
    parser.add_argument("--keep", type=Path, help="leave the updated catalogue in this new directory")
    options = parser.parse_args()

    indexes.prepare_indexes(["pressmark"], options.records, options.work, [])
    fresh, total = options.work / "pressmark", count_records(options.records)
    pool = sample_rows(options.records, total, options.updates * options.changed, options.seed)
    query_rows = random.Random(options.seed).choices(pool, k=4 * options.queries)
    with tempfile.TemporaryDirectory(dir=options.work) as work:
        updated, file = (
            options.keep.resolve() if options.keep else Path(work, "aged"),
            Path(work, "update.jsonl"),
        )
        shutil.copytree(fresh, updated)
        seconds = []
        for update_index in range(options.updates):
            start = update_index * options.changed % len(pool)
            write_update(pool[start : start + options.changed], file)
            start_times = _read_clocks()
            if update_index:
                pressmark.import_files(updated, [file], force=True)
            else:
                measure_process("pressmark", "import", updated, file, "--force")
            seconds.append(_read_clocks() - start_times)

        print(f"{total:,} records, {options.updates} updates of {options.changed:,}. {describe_machine()}")
        figures = {
            "the first, as a command": seconds[0],
            "median": np.median(seconds, axis=0),
            "mean": np.mean(seconds, axis=0),
            "95th percentile": np.percentile(seconds, 95, axis=0),
            "slowest": np.max(seconds, axis=0),
        }
        lines = [[name, *(f"{item:.2f}" for item in times)] for name, times in figures.items()]
        lines.append(["under 3 s", *(f"{item:.0%}" for item in np.mean(np.less(seconds, 3), axis=0))])
        print_table(["An update", "seconds", "processor seconds"], lines)
        del pool
        for directory in (fresh, updated):
            indexes.preload_files(directory)
        lines = compare_searches(fresh, updated, query_rows, options.queries, options.seed)
        for name, size in (("current generation", get_current_size), ("all generations", get_directory_size)):
            sizes = size(fresh), size(updated)
            lines.append([f"MB, {name}", *map(format_megabytes, sizes), f"{sizes[1] / sizes[0]:.2f}×"])
        lines.append(["segments", *(str(len(read_manifest(item).segments)) for item in (fresh, updated)), ""])
    print_table(["", "fresh", "updated", "ratio"], lines)


if __name__ == "__main__":
    main()
