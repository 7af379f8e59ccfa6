"""Time the real window: launch, typing, a dragged weight, deep scrolling, stalls in long jobs, and memory.

It works on a copy of the catalogue. With no display, set QT_QPA_PLATFORM=offscreen, which still paints.
"""

import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.event_loop import StallMonitor, run_for, run_until
from benchmarks.processes import PROJECT_DIRECTORY, create_command
from benchmarks.workload import draw_requests
from pressmark_desktop.application import open_window
from pressmark_desktop.main_window import DEFAULT_SIZE, MainWindow
from pressmark_desktop.models.catalogue_info import CatalogueReference
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.workers import import_tasks, tasks
from pressmark_desktop.workers.import_tasks import ImportOptions
from pressmark_desktop.workers.task_runner import Task

KEY_INTERVALS = (0.09, 0.16, 0.07, 0.13, 0.11, 0.25, 0.1)
"""Seconds from key to key. The longer ones let completions and the explanation begin."""
NO_INTERVAL = (0,)
FRAME = 1 / 60
DEEP_ROW = 100_000
EXPORTED = 1_000_000
IMPORTED = 100_000
PARTS = ("first-run", "launch", "typing", "weights", "scrolling", "jobs", "memory")


def print_latencies(title: str, seconds: Sequence[float]) -> None:
    """Print the median, 95th percentile and maximum of `seconds`."""
    ordered = sorted(1000 * duration for duration in seconds)
    median, p95 = (ordered[int(len(ordered) * quantile)] for quantile in (0.5, 0.95))
    print(
        f"{title}: median {median:.0f} ms, p95 {p95:.0f} ms, longest {ordered[-1]:.0f} ms ({len(ordered):,})"
    )


def time_launch(catalogue: Path) -> tuple[float, float, float]:
    """Seconds from starting Python to the painted window and to its results, and the longest stall."""
    start_time = time.time()
    output = subprocess.check_output(
        create_command("benchmarks.window_launch", catalogue), cwd=PROJECT_DIRECTORY
    )
    window_time, results_time, stall = map(float, output.split())
    return window_time - start_time, results_time - start_time, stall


def print_launch_times(title: str, launches: Sequence[tuple[float, float, float]]) -> None:
    """Print the medians of `launches`, as `time_launch` returns them."""
    window_time, results_time, stall = map(statistics.median, zip(*launches, strict=True))
    print(
        f"{title}: window {window_time:.2f} s, results {results_time:.2f} s,"
        f" longest stall {1000 * stall:.0f} ms"
    )


def draw_queries(catalogue: Path, seed: int) -> list[str]:
    """Title openings, subject headings and surnames with title words, as the results page is timed on."""
    rng, rows = random.Random(seed), []
    with pressmark.open(catalogue) as opened:
        for _ in range(30):
            for hit in opened.search(offset=rng.randrange(len(opened)), limit=20, facets=()).hits:
                record = hit.record
                rows.append(
                    {
                        "title": record.title,
                        "author": record.author,
                        "subject": record.subject,
                        "language": "",
                    }
                )
    rng.shuffle(rows)
    return [request.text for request in draw_requests(rows, "all", seed)]


class BenchmarkDriver:
    """Drives `window` with `queries`, and counts the searches that it has painted."""

    def __init__(self, window: MainWindow, queries: Sequence[str]) -> None:
        self.window, self.controllers = window, window.controllers
        self.queries = cycle(queries)
        self.search_count = 0
        self.memory: list[tuple[int, float]] = []
        self._keys = self._iter_keystrokes()
        self.controllers.search.result_ready.connect(self._on_result)

    def _on_result(self) -> None:
        """Count a search, and sample the private memory at every hundredth."""
        self.search_count += 1
        if self.search_count % 100 == 0:
            sizes = psutil.Process().memory_info()
            self.memory.append((self.search_count, (sizes.rss - getattr(sizes, "shared", 0)) / 1e6))

    def _iter_keystrokes(self) -> Iterator[str]:
        """Yield the characters of the queries, selecting the old text before each query."""
        for query in self.queries:
            self.window.top_bar.search_box.selectAll()
            yield from query

    def wait_until_idle(self) -> None:
        """Process events until the query worker is idle."""
        run_until(lambda: self.controllers.catalogue.worker.is_idle)

    def type_until(self, is_done: Callable[[], object], gaps: Sequence[float]) -> list[float]:
        """Type until `is_done`, at intervals of `gaps`. Returns the seconds from each key to its painted
        results.
        """
        controllers, times = self.controllers, []
        while not is_done():
            key, start_time, before = next(self._keys), time.perf_counter(), controllers.search.result
            QTest.keyClicks(self.window.top_bar.search_box, key)
            run_until(
                lambda before=before: (
                    controllers.search.result is not before or controllers.catalogue.worker.is_idle
                )
            )
            times.append(time.perf_counter() - start_time)
            run_for(gaps[len(times) % len(gaps)] - times[-1])
        return times

    def type_keys(self, count: int, gaps: Sequence[float]) -> list[float]:
        """Type until `count` more searches are painted, and return their latencies."""
        last = self.search_count + count
        return self.type_until(lambda: self.search_count >= last, gaps)

    def drag_weight(self) -> int:
        """Drag a weight slider for one second, and return the number of redraws."""
        self.controllers.search.search_text(next(self.queries))
        self.wait_until_idle()
        slider, before = self.window.weights.fields["subject"].slider, self.search_count
        mouse = QTimer(interval=8)
        mouse.timeout.connect(lambda: slider.setValue(slider.value() % slider.maximum() + 1))
        mouse.start()
        run_for(1)
        mouse.stop()
        redraws = self.search_count - before
        self.window.weights.reset_button.click()
        return redraws

    def scroll(self, search: SearchState) -> tuple[list[float], int]:
        """From deep in the results, a row a frame: each frame's time, and how many had a blank row."""
        self.controllers.search.navigate(search)
        self.wait_until_idle()
        view, model, frames, blank = self.window.results.view, self.window.results.model, [], 0
        while model.rowCount() < DEEP_ROW + 200 and model.canFetchMore(view.rootIndex()):
            model.fetchMore(view.rootIndex())
        first = max(min(DEEP_ROW, model.rowCount() - 200), 0)
        start_time = time.perf_counter()
        view.scrollTo(model.index(first))
        run_until(lambda: model.get_row(first))
        print(f"  the jump to result {first:,}: {1000 * (time.perf_counter() - start_time):.0f} ms")
        run_for(0.3)
        for number in range(first, min(first + 180, model.rowCount())):
            start_time = time.perf_counter()
            view.scrollTo(model.index(number))
            blank += model.get_row(number) is None
            QApplication.processEvents()
            frames.append(time.perf_counter() - start_time)
            run_for(FRAME - frames[-1])
        return frames, blank

    def type_during(self, title: str, task: Task) -> list[float]:
        """Type while a job runs `task`, and return the latencies."""
        start_time, outcomes = time.perf_counter(), []
        job = self.window.controllers.jobs.start(title, task, on_error=outcomes.append)
        job.succeeded.connect(lambda _: outcomes.append("done"))
        times = self.type_until(lambda: outcomes, NO_INTERVAL)
        print(f"{title}: {outcomes[0]} in {time.perf_counter() - start_time:.0f} s")
        return times


def print_stalls(gaps: Sequence[float]) -> None:
    """Print the longest of the event loop's `gaps`, and how many exceed 50 ms."""
    stall_count = sum(gap > 0.05 for gap in gaps)
    print(f"  longest stall {1000 * max(gaps):.0f} ms, {stall_count} over 50 ms in {sum(gaps):.0f} s")


def find_export_search(catalogue: Path) -> tuple[SearchState, int]:
    """Return a search of the latest years that has `EXPORTED` records, and its hit count."""
    with pressmark.open(catalogue) as opened:
        for year in range(2020, 1900, -1):
            search = SearchState().with_year_range((year, None))
            if (total := opened.search(**search.options, facets=(), limit=0).total) >= EXPORTED:
                return search, total
        return SearchState(), len(opened)


def time_jobs(driver: BenchmarkDriver, monitor: StallMonitor, catalogue: Path) -> None:
    """Print the typing latency during an export and an import."""
    exported, imported = catalogue.with_name("exported.jsonl"), catalogue.with_name("imported.jsonl")
    search, total = find_export_search(catalogue)
    monitor.pop_gaps()
    export = partial(tasks.export_records, CatalogueReference(catalogue), search, total, exported, "jsonl")
    print_latencies("  key to painted results", driver.type_during(f"Exporting {total:,} records", export))
    print_stalls(monitor.pop_gaps())
    with exported.open("rb") as lines, imported.open("wb") as file:  # Line by line, as memory is measured.
        file.writelines(line.replace(b'"id":"', b'"id":"new', 1) for line in islice(lines, IMPORTED))
    before = driver.controllers.catalogue.info.record_count
    monitor.pop_gaps()
    add = partial(import_tasks.import_files, catalogue, [imported], ImportOptions())
    print_latencies(
        "  key to painted results", driver.type_during(f"Importing {min(total, IMPORTED):,} records", add)
    )
    run_until(
        lambda: driver.controllers.catalogue.info.record_count > before and driver.controllers.search.result
    )
    print_stalls(monitor.pop_gaps())


def time_window(catalogue: Path, queries: Sequence[str], parts: Sequence[str], searches: int) -> None:
    """Run the `parts` of the benchmark that need an open window."""
    monitor, window = StallMonitor(), open_window(catalogue)
    window.resize(DEFAULT_SIZE)  # The offscreen platform's screen is smaller than any desk's.
    run_until(lambda: window.controllers.search.result and window.controllers.catalogue.worker.is_idle)
    driver = BenchmarkDriver(window, queries)
    run_for(1)
    monitor.pop_gaps()
    if "typing" in parts:
        print_latencies(
            "Key to painted results and filters", driver.type_keys(min(200, searches), KEY_INTERVALS)
        )
        print_stalls(monitor.pop_gaps())
    if "weights" in parts:
        rates = sorted(driver.drag_weight() for _ in range(9))
        print(f"Dragged weight: median {rates[4]} redraws a second, slowest of nine queries {rates[0]}")
        print_stalls(monitor.pop_gaps())
    if "scrolling" in parts:
        for name, search in (
            ("of", SearchState("of")),
            ("everything by title", replace(SearchState(), sort="title")),
        ):
            print(f"Scrolling through {name}")
            frames, blank = driver.scroll(search)
            print_latencies(f"  60 rows a second, {blank} of them late; a frame", frames)
        window.controllers.search.navigate(SearchState())
        print_stalls(monitor.pop_gaps())
    if "jobs" in parts:
        time_jobs(driver, monitor, catalogue)
    if "memory" in parts:
        driver.type_keys(searches - driver.search_count, NO_INTERVAL)
        figures = ", ".join(f"{size:.0f} MB at {count:,}" for count, size in driver.memory[9::10])
        max_size = max((size for _, size in driver.memory), default=0)
        print(f"Private memory over {driver.search_count:,} searches: at most {max_size:.0f} MB; {figures}")
    window.close()


def main() -> None:
    """Parse the arguments and run the benchmark on a copy of the catalogue."""
    parser = create_parser("window", __doc__)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--searches", type=parse_positive_int, default=5000, help="in all (default: 5000)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        catalogue = shutil.copytree(options.catalogue, Path(directory, "catalogue"))
        os.environ["PRESSMARK_HOME"] = str(Path(directory, "home"))
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # The offscreen platform is talkative.
        if "first-run" in options.only:
            os.environ["NUMBA_CACHE_DIR"] = str(Path(directory, "compiled"))
        first = time_launch(catalogue)
        if "first-run" in options.only:
            print_launch_times("First run, compiling", [first])
        if "launch" in options.only:
            print_launch_times("Launch, median of 3", [time_launch(catalogue) for _ in range(3)])
        # In another process, so that the window's engine starts as cold as a user's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            queries = executor.submit(draw_queries, catalogue, options.seed).result()
        _application = QApplication([])
        time_window(catalogue, queries, options.only, options.searches)


if __name__ == "__main__":
    main()
