"""Redraw the pictures in docs/images from the sample catalogue. It needs no display."""

import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

import pressmark
from pressmark_desktop.application import open_window
from pressmark_desktop.dialogs.compare_rankers import CompareRankersDialog
from pressmark_desktop.dialogs.ingest.preview import ImportPreviewDialog
from pressmark_desktop.main_window import MainWindow
from pressmark_desktop.widgets import theme
from pressmark_desktop.workers.process_job import ProcessJob

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
QUERY = "natural history"
SPREADSHEET = """Title,Written by,Year,Shelfmark
Silent spring,"Carson, Rachel",1962,QH545.P4 C38
The sea around us,"Carson, Rachel",1951,GC21 .C3
Walden,"Thoreau, Henry David",1854,PS3048 .A1
"""
EDITIONS = (  # Year, publisher, formats, and each copy's location, shelf mark, status and due date.
    (1962, "Houghton Mifflin", ["Book"], [("Stacks", "QH545.P4 C38", "Lost", "")]),
    (
        2002,
        "Mariner Books",
        ["Book"],
        [
            ("Main", "QH545.P4 C38 2002", "Available", ""),
            ("East", "QH545.P4 C38 2002", "On loan", "2027-02-03"),
        ],
    ),
    (1997, "G. K. Hall", ["Book", "Large print"], [("Main", "LP 363.7 CAR", "On loan", "2027-01-20")]),
)


def wait_until_idle(window: MainWindow) -> None:
    """Process events until `window` has no pending request, short timer or job."""

    def is_busy() -> bool:
        timers = [
            timer for timer in window.findChildren(QTimer) if timer.isSingleShot() and timer.interval() < 1000
        ]
        jobs = window.findChildren(ProcessJob)
        return (
            not window.controllers.catalogue.worker.is_idle
            or any(timer.isActive() for timer in timers)
            or any(job.is_running for job in jobs)
        )

    QApplication.processEvents()
    while is_busy():
        time.sleep(0.01)
        QApplication.processEvents()


def save_image(window: MainWindow, name: str, widget: QWidget, height: int = 0) -> None:
    """Save the top `height` pixels of `widget`, or all of it, as the image `name`."""
    wait_until_idle(window)
    QTest.qWait(50)
    image = (
        widget.grab(QRect(0, 0, widget.width(), height or widget.height()))
        .toImage()
        .convertToFormat(QImage.Format.Format_RGB32)
    )
    image.save(str(IMAGES / f"{name}.png"), quality=0)


def capture_images(window: MainWindow, home: Path) -> None:
    """Put `window` in each documented state and save it; `home` takes temporary files."""
    controllers, explanation = window.controllers, window.details.explanation
    window.details.show_explanation()
    wait_until_idle(window)
    controllers.search.search_text(QUERY)
    times: list[float] = []
    while len(times) < 10 or times[-1] > median(times):  # So that the time shown is a usual one.
        controllers.search.submit()
        wait_until_idle(window)
        times.append(controllers.search.result.page.milliseconds)
    QTest.keyClick(explanation.bars, Qt.Key.Key_Right)
    save_image(window, "window", window)

    controllers.selection.select([row.hit.record for row in controllers.search.result.rows[1:3]])
    save_image(window, "two-records", window.details, 430)

    rankers = CompareRankersDialog(window, controllers)
    rankers.resize(820, 380)
    rankers.show()
    save_image(window, "rankers", rankers)
    rankers.close()

    window.resize(960, 760)
    window.top_bar.form_button.setChecked(True)
    controllers.search.navigate(
        controllers.search.state.with_text("(whale OR sea) NOT subject:fiction").with_filter_state(
            "language", "eng", True
        )
    )
    save_image(window, "form", window.top_bar.parentWidget(), 190)

    (file := home / "gifts.csv").write_text(SPREADSHEET, encoding="utf-8")
    preview = ImportPreviewDialog(window, controllers, [file])
    preview.destination.directory.line_edit.setText("Catalogues/gifts")
    preview.resize(780, 470)
    preview.show()
    save_image(window, "import", preview)
    preview.close()


def capture_editions(window: MainWindow, home: Path) -> None:
    """Save `window` with an expanded work, from a catalogue made in `home`. The sample has no such work."""
    copy_keys = ("location", "call_number", "status", "due_date")
    records = [
        {"id": str(year), "title": "Silent spring", "author": "Carson, Rachel", "year": year}
        | {"publisher": publisher, "type": formats, "language": "eng"}
        | dict(zip(copy_keys, copy, strict=True))
        for year, publisher, formats, copies in EDITIONS
        for copy in copies
    ]
    (file := home / "editions.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    pressmark.import_files(home / "Library", [file])
    window.resize(1280, 760)
    window.top_bar.form_button.setChecked(False)
    window.details.tabs.setCurrentWidget(window.details.record)
    window.controllers.catalogue.open(home / "Library")
    wait_until_idle(window)
    window.controllers.search.search_text("do you have silent sprnig")
    wait_until_idle(window)
    QTest.keyClick(window.results.view, Qt.Key.Key_Right)
    save_image(window, "editions", window, 430)


def main() -> None:
    """Open the sample offscreen and capture every image."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        screen = Path(home, "screen.json")
        screen.write_text(
            json.dumps({"screens": [{"name": "", "width": 2400, "height": 1500, "logicalDpi": 96}]})
        )
        # Relative, because Qt splits the setting at colons, and so at a drive letter.
        platform = f"offscreen:configfile={os.path.relpath(screen)}"
        os.environ.update(PRESSMARK_HOME=home, QT_SCALE_FACTOR="1.5", QT_QPA_PLATFORM=platform)
        _application = QApplication([])
        window = open_window()
        theme.set_appearance("light")
        window.resize(1280, 760)
        capture_images(window, Path(home))
        capture_editions(window, Path(home))
        window.close()


if __name__ == "__main__":
    main()
