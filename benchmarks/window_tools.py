"""Time the window's tools and dialogs, each from its menu item to its painted result.

The tools work on the results of QUERY, in the staff view of a copy of the catalogue. FILE is previewed as an
import and matched as a list. Qt is imported lazily, because the process of each job imports this module.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
lazy from PySide6.QtCore import QTimer
lazy from PySide6.QtGui import QAction
lazy from PySide6.QtWidgets import QAbstractButton, QDialog, QFileDialog

from benchmarks.arguments import create_parser, parse_existing_path
from benchmarks.tables import print_table
lazy from benchmarks.event_loop import StallMonitor, run_for, run_until
lazy from pressmark_desktop.application import open_window
lazy from pressmark_desktop.launcher import create_application
lazy from pressmark_desktop.main_window import DEFAULT_SIZE, MainWindow
lazy from pressmark_desktop.workers.process_job import ProcessJob

type Step = str | Path
"""The text of a menu item or button, or a file dialog's answer."""

_MAX_DEBOUNCE_MS = 1000
_SCAN_COUNT = 300
_LAYOUT_SECONDS = 0.1
"""Nested layouts are updated one level in each pass of the event loop."""


def list_scenarios(file: Path, scan_file: Path, directory: Path) -> Iterator[list[Step]]:
    """Yield the steps of each scenario. The last step is timed, and output goes to `directory`."""
    yield ["Import…", file]
    for suffix in ("csv", "xlsx", "mrc", "bib"):
        yield ["Export the results…", directory / f"records.{suffix}"]
    for item in ("Duplicates…", "Record quality…", "Reports…", "New acquisitions…", "Bibliography…"):
        yield [item]
    yield ["Pull list…"]
    yield ["Inventory…", "Add a file…", scan_file]
    yield ["Match a list or ISBNs…", "Match a file…", file]
    for item in ("Why this score", "Show its shelf", "More like this", "Past imports…", "Check for damage"):
        yield [item]
    yield ["Back up…", directory / "backup.zip"]


def is_idle(window: MainWindow) -> bool:
    """Return whether `window` has no pending request or debounce timer."""
    return window.controllers.is_idle and not any(
        timer.isActive() and timer.isSingleShot() and timer.interval() < _MAX_DEBOUNCE_MS
        for timer in window.findChildren(QTimer)
    )


def wait_until_idle(window: MainWindow) -> None:
    """Process events until `window` is idle and has no job."""
    run_until(lambda: is_idle(window))
    if jobs := [job for job in window.findChildren(ProcessJob) if job.is_running]:
        run_until(lambda: not jobs[0].is_running)
        wait_until_idle(window)


def list_dialogs(window: MainWindow) -> list[QDialog]:
    """Return the visible dialogs of `window`, the newest last."""
    return [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]


def run_step(window: MainWindow, step: Step) -> None:
    """Perform `step` in the newest dialog, or else in the menus, and wait until `window` is idle."""
    dialog = next(reversed(list_dialogs(window)), None)
    if isinstance(dialog, QFileDialog):
        dialog.hide()
        dialog.fileSelected.emit(str(step))
        dialog.filesSelected.emit([str(step)])
    elif dialog:
        buttons = dialog.findChildren(QAbstractButton)
        next(button for button in buttons if button.text().replace("&", "") == step).click()
    else:
        actions = window.findChildren(QAction)
        next(action for action in actions if action.text().replace("&", "") == step).trigger()
    wait_until_idle(window)


def get_cpu_seconds() -> float:
    """Return the processor time of this process and, except on Windows, of its finished children."""
    return sum(psutil.Process().cpu_times()[:4])


def write_scans(window: MainWindow, path: Path) -> Path:
    """Write the barcodes of the first shelves of the first result's location to `path`, and return it."""
    record = window.controllers.search.result.rows[0].hit.record
    filters = {"location": record.location[:1], "collection": record.collection[:1]}
    filters = {name: values for name, values in filters.items() if values}
    with window.controllers.catalogue.info.reference.open() as catalogue:
        shelf_list = catalogue.search(filters=filters, sort="call_number", facets=(), limit=_SCAN_COUNT)
    barcodes = (barcode for hit in shelf_list.hits for barcode in hit.record.barcode[:1])
    path.write_text("\n".join(barcodes), encoding="utf-8")
    return path


def time_scenarios(catalogue: Path, query: str, file: Path, screenshots: Path | None) -> Iterator[list[str]]:
    """Yield a table row for each scenario, and save its dialog or the window in `screenshots`."""
    monitor, window = StallMonitor(), open_window(catalogue)
    window.resize(DEFAULT_SIZE)
    run_until(lambda: window.controllers.search.result)
    window.controllers.catalogue.reopen("staff")
    run_until(lambda: window.controllers.catalogue.is_staff_view and is_idle(window))

    def show_results() -> None:
        for dialog in list_dialogs(window):
            dialog.close()
        window.controllers.search.search_text(query)
        wait_until_idle(window)

    show_results()
    print(f"{window.controllers.search.result.record_count:,} results")
    scan_file = write_scans(window, catalogue.with_name("scans.txt"))
    for *first_steps, last_step in list_scenarios(file, scan_file, catalogue.parent):
        for step in first_steps:
            run_step(window, step)
        monitor.pop_gaps()
        start_time, start_cpu = time.perf_counter(), get_cpu_seconds()
        run_step(window, last_step)
        seconds = time.perf_counter() - start_time, get_cpu_seconds() - start_cpu, max(monitor.pop_gaps())
        name = f"{first_steps[0]} {last_step.name}" if first_steps else last_step
        yield [name, *(f"{value:.2f}" for value in seconds)]
        if screenshots:
            run_for(_LAYOUT_SECONDS)
            [window, *list_dialogs(window)][-1].grab().save(str(screenshots / f"{name}.png"))
        show_results()
    window.close()


def main() -> None:
    """Parse the arguments and print the table."""
    parser = create_parser("window_tools", __doc__)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument("query")
    parser.add_argument("file", type=parse_existing_path)
    parser.add_argument(
        "--screenshots", type=parse_existing_path, help="a directory for an image of each result"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        catalogue = shutil.copytree(options.catalogue, Path(directory, "catalogue"))
        os.environ["PRESSMARK_HOME"] = str(Path(directory, "home"))
        _application = create_application()
        rows = list(time_scenarios(catalogue, options.query, options.file, options.screenshots))
        print_table(["seconds", "elapsed", "processor", "longest stall"], rows)


if __name__ == "__main__":
    main()
