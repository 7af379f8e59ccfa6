"""An inventory: a verdict on each scan, and the problems of the shelves that were scanned."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QTabWidget, QWidget

import pressmark
from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.table_view import TableView
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog, create_labelled
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.banner import Banner
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.events import is_search_keystroke
from pressmark_desktop.widgets.file_dialogs import ask_file
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.message_boxes import ask_confirmation
from pressmark_desktop.widgets.text_labels import ElidedLabel
from pressmark_desktop.workers import collection_tasks

_LISTED_SCAN_COUNT = 200
_BEEP_INTERVAL_MS = 180
_GREEN, _AMBER, _RED, _BLUE = 2, 1, 5, 0
"""Indexes of `theme.get_series_color`."""
_SIGNALS = {"ok": (_GREEN, 1), "repeated": (_BLUE, 1), "misshelved": (_AMBER, 2)}
"""The color index and beep count by scan status."""
_ERROR_SIGNAL = _RED, 3

type _Scans = tuple[int, list[collection.Scan]]
"""The number of saved scans, and the latest ones."""


def _update_session(
    change: Callable[[collection.InventorySession], object], catalogue: pressmark.Catalogue
) -> _Scans:
    """Apply `change` to the saved session of `catalogue`, and return its scans."""
    change(session := collection.InventorySession(catalogue))
    return len(session.barcodes), session.list_scans(limit=_LISTED_SCAN_COUNT)


class _VerdictBanner(Banner):
    """The verdict on the latest scan, as a word, a color and a number of beeps."""

    def __init__(self) -> None:
        super().__init__(lambda: theme.get_series_color(self.color_index))
        self.color_index = _BLUE
        self.verdict_label, self.detail_label = ElidedLabel(scale=1.6, bold=True), ElidedLabel()
        self.setLayout(create_column(self.verdict_label, self.detail_label, spacing=2))
        self.show()

    def set_verdict(self, verdict: str, detail: str, color_index: int = _BLUE, beep_count: int = 0) -> None:
        """Show and announce `verdict` and `detail`, and beep `beep_count` times."""
        self.color_index = color_index
        self.verdict_label.setText(verdict)
        self.detail_label.setText(detail)
        self.update()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, f"{verdict}. {detail}"))
        for beep_index in range(beep_count):
            QTimer.singleShot(beep_index * _BEEP_INTERVAL_MS, self, QApplication.beep)


class InventoryDialog(TableDialog):
    """Resumes the saved scans of the open view. Only records of the scope can be reported missing."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Inventory"))
        self._scan_count, self._scans = 0, list[collection.Scan]()
        self._verdicts = {
            "ok": self.tr("In order"),
            "repeated": self.tr("Already scanned"),
            "misshelved": self.tr("Misshelved"),
            "unknown": self.tr("Unknown barcode"),
            "unexpected_status": self.tr("Unexpected status"),
        }
        self.barcode_edit = QLineEdit(placeholderText=self.tr("Scan in shelf order"))
        self.barcode_edit.setAccessibleName(self.tr("Barcode"))
        self.banner, self.scans_view, self.tabs = _VerdictBanner(), TableView(self.tr("Scans")), QTabWidget()
        self.tabs.setAccessibleName(self.tr("Scans and problems"))
        self.tabs.addTab(self.scans_view, "")
        self.tabs.addTab(self.table_view, self.tr("Problems"))
        self.scope_selector.setCurrentIndex(self.scope_selector.count() - 1)
        self.add_button(self.tr("&Find the problems"), self._take_inventory)
        scan_row = create_row(
            create_labelled(self.tr("&Barcode:"), self.barcode_edit),
            create_button(self.tr("&Undo the last scan"), self._remove_last_scan),
            create_button(self.tr("&Add a file…"), self._choose_file),
            create_button(self.tr("Start a &new inventory…"), self._confirm_clear),
        )
        scan_row.setStretch(0, 1)
        self.set_body(scan_row, self.banner, self.tabs, self.create_scope_row(), stretched=self.tabs)
        self.barcode_edit.returnPressed.connect(self._add_scan)
        self.scans_view.records_activated.connect(
            lambda: self.open_records(self.scans_view.get_selected_keys())
        )
        for widget in (self.scans_view, self.table_view):
            widget.installEventFilter(self)
        controllers.catalogue.changed.connect(self._load_scans)  # Reopening discards pending verdicts.
        self.barcode_edit.setFocus()
        self._load_scans()

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        """Take a letter or digit from a table, which would search its rows for it, for the barcode."""
        return event.type() == QEvent.Type.KeyPress and self._redirect_keystroke(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Send an unhandled letter or digit to the barcode box, so that a scanner works at any time."""
        if not self._redirect_keystroke(event):
            super().keyPressEvent(event)

    def _redirect_keystroke(self, event: QEvent) -> bool:
        """Type `event` in the barcode box and return True if it is a letter or digit."""
        if not (isinstance(event, QKeyEvent) and is_search_keystroke(event)):
            return False
        self.barcode_edit.setFocus()
        self.barcode_edit.insert(event.text())
        return True

    def _load_scans(self) -> None:
        """Display the saved scans."""
        self._change_session(lambda _: None)

    def _remove_last_scan(self) -> None:
        """Delete the latest scan."""
        self.show_table(None)
        self._change_session(lambda session: session.remove_last_scan())

    def _confirm_clear(self) -> None:
        """Delete all the scans after confirmation."""

        def clear_scans() -> None:
            self.show_table(None)
            self._change_session(lambda session: session.clear())

        question = self.tr("Delete the {0} scans of this inventory?").format(
            labels.format_count(self._scan_count)
        )
        ask_confirmation(self, question, self.tr("Delete"), clear_scans)

    def _change_session(self, change: Callable[[collection.InventorySession], object]) -> None:
        """Apply `change` to the session, and display its scans with no verdict."""

        def on_changed(result: _Scans) -> None:
            self._scan_count, self._scans = result
            self._list_scans()
            last = self._describe_scan(self._scans[-1]) if self._scans else ""
            detail = self.tr("Last scan: {0}").format(last) if last else self.tr("Scan the first copy.")
            self.banner.set_verdict(self.tr("Ready"), detail)

        self.submit_write(partial(_update_session, change), on_changed)

    def _add_scan(self) -> None:
        """Save the barcode in the box, and clear the box at once for the next scan."""
        if barcode := self.barcode_edit.text().strip():
            self.barcode_edit.clear()

            def add_scan(catalogue: pressmark.Catalogue) -> collection.Scan | str:
                try:
                    return collection.InventorySession(catalogue).add_scan(barcode)
                except pressmark.PressmarkError as error:
                    return str(error)

            self.submit_write(add_scan, self._show_verdict)

    def _show_verdict(self, scan: collection.Scan | str) -> None:
        """Signal the status of `scan` and list it. A string is the reason why it was not saved.

        That is not shown in a message box, which the scanner's next Enter would dismiss.
        """
        if isinstance(scan, str):
            self.banner.set_verdict(self.tr("Not saved"), scan, *_ERROR_SIGNAL)
            self.show_error(scan)
            return
        signal = _SIGNALS.get(scan.status, _ERROR_SIGNAL)
        self.banner.set_verdict(self._verdicts[scan.status], self._describe_scan(scan), *signal)
        self._scan_count, self._scans = self._scan_count + 1, [*self._scans, scan][-_LISTED_SCAN_COUNT:]
        self._list_scans()
        self.show_table(None)
        self.tabs.setCurrentWidget(self.scans_view)

    def _describe_scan(self, scan: collection.Scan) -> str:
        """Return the detail, call number and title of `scan` on one line."""
        if scan.record and scan.copy:
            return labels.join_parts(scan.detail, scan.copy.call_number, scan.record.title)
        return labels.join_parts(scan.barcode, scan.detail)

    def _list_scans(self) -> None:
        """Display the latest scans, the last one first, and their total number."""
        scans = self._scans[::-1]
        headings = (
            self.tr("Result"),
            self.tr("Barcode"),
            self.tr("Call number"),
            self.tr("Title"),
            self.tr("Detail"),
        )
        rows = [
            (
                self._verdicts[status],
                barcode,
                copy.call_number if copy else "",
                record.title if record else "",
                detail,
            )
            for barcode, status, record, copy, detail in scans
        ]
        keys = [[scan.record.key] if scan.record else [] for scan in scans]
        self.scans_view.set_table(collection.Table("", headings, rows, keys=keys))
        pattern = (
            self.tr("Scans ({0})")
            if self._scan_count == len(scans)
            else self.tr("Scans (the last {1} of {0})")
        )
        self.tabs.setTabText(0, pattern.format(labels.format_count(self._scan_count), len(scans)))

    def _choose_file(self) -> None:
        """Ask for a file of barcodes, to follow the scans so far."""
        ask_file(self, self.tr("Add a file of barcodes"), self._take_inventory)

    def _take_inventory(self, barcode_file: Path | None = None) -> None:
        """Start comparing the scans, and those in `barcode_file`, with the shelf list."""

        def show_problems(table: collection.Table) -> None:
            self.show_table(table)
            problem_count = labels.format_count(len(table.rows))
            self.status_label.setText(self.tr("Problems: {0}. {1}").format(problem_count, table.caption))
            if barcode_file:
                self._load_scans()

        self.tabs.setCurrentWidget(self.table_view)
        self.start_tool(partial(collection_tasks.take_inventory, barcode_file), show_problems)
