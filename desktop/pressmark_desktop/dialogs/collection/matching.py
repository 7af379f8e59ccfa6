"""Matches a list of titles, citations or ISBNs against the catalogue."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.file_dialogs import ask_file
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.message_boxes import ask_name
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import collection_tasks


class MatchDialog(TableDialog):
    """Its scope starts as the whole catalogue, since a leftover search would make held titles "not held"."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Match a list"))
        self._report: collection.MatchReport | None = None
        self._source: Path | str = ""
        self.text_edit = QPlainTextEdit(
            tabChangesFocus=True,
            placeholderText=self.tr("Paste or scan citations, titles or ISBNs, one a line"),
        )
        self.text_edit.setAccessibleName(self.tr("The list"))
        self.text_edit.setMaximumHeight(5 * self.fontMetrics().lineSpacing())
        self.scope_selector.setCurrentIndex(self.scope_selector.count() - 1)
        self.table_view.leading_headings = ("Row", "Entry", "Result", "Title", "Evidence")
        self.evidence_label = Label(wrap=True, bold=True)
        self.table_view.current_changed.connect(self._show_evidence)
        self.copy_button = self.add_button(self.tr("&Copy those not held"), self._copy_missing)
        self.list_button = self.add_button(self.tr("&List those held…"), self._create_list)
        source_buttons = create_column(
            create_button(self.tr("&Match the text"), self._match_text),
            create_button(
                self.tr("Match a &file…"), lambda: ask_file(self, self.tr("Match a file"), self._match)
            ),
        )
        self.set_body(
            create_row(self.text_edit, source_buttons),
            self.create_scope_row(),
            self.table_view,
            self.evidence_label,
            stretched=self.table_view,
        )
        add_shortcut(self.text_edit, "Ctrl+Return", self._match_text)
        self.scope_selector.activated.connect(lambda _: self._match(self._source))
        self.text_edit.setFocus()
        self._set_report(None)

    def _match_text(self) -> None:
        """Start matching the text in the box."""
        self._match(self.text_edit.toPlainText())

    def _match(self, source: Path | str) -> None:
        """Start matching the file or text `source`, unless it is blank."""
        if str(source).strip():
            self._source = source
            self._set_report(None)
            self.start_tool(partial(collection_tasks.match_list, source), self._show_result)

    def _show_result(self, result: collection_tasks.Tabulated[collection.MatchReport]) -> None:
        """Display the report in `result`."""
        report, table = result
        self._set_report(report)
        self.show_table(table)

    def _set_report(self, report: collection.MatchReport | None) -> None:
        """Keep `report`, and enable the buttons for which it has rows."""
        self._report = report
        counts = report.counts if report else {}
        self.copy_button.setEnabled(bool(counts.get("not_held")))
        self.list_button.setEnabled(bool(counts.get("held")))

    def _show_evidence(self) -> None:
        """Display the evidence of the current row, which its column may be too narrow for."""
        report, row_index = self._report, self.table_view.current_row_index
        self.evidence_label.setText(
            report.rows[row_index].evidence if report and row_index is not None else ""
        )

    def _copy_missing(self) -> None:
        """Copy the entries that are not held to the clipboard."""
        assert self._report
        entries = (row.entry.text for row in self._report.rows if row.status == "not_held")
        QGuiApplication.clipboard().setText("\n".join(entries))

    def _create_list(self) -> None:
        """Ask for a name, and add the best record of each held entry to that list."""
        assert self._report
        keys = list(dict.fromkeys(row.records[0].key for row in self._report.rows if row.status == "held"))
        add_keys = partial(self._controllers.user_data.add_keys_to_list, record_keys=keys)
        ask_name(self, self.tr("New list"), "", add_keys)
