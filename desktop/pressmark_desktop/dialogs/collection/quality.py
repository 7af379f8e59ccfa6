"""Counts of records with gaps and errors, and the details of the current count."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSplitter, QWidget

from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.table_view import TableView
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog
from pressmark_desktop.widgets.layouts import create_column, wrap_layout
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import collection_tasks

_MAX_FETCHED_FINDINGS = 10_000
_MAX_DETAIL_LENGTH = 300


class QualityDialog(TableDialog):
    """A count opens its records. An export lists the records of the selected counts, with their ids."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Record quality"))
        self._report: collection.QualityReport | None = None
        self.findings_view = TableView(self.tr("Findings"), controllers.catalogue.worker)
        self.findings_view.leading_headings = ("Title", "Detail")
        self.detail_label = Label(wrap=True, bold=True)
        self.hint_label = Label(wrap=True, secondary=True)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.table_view)
        splitter.addWidget(wrap_layout(create_column(self.findings_view, self.detail_label, self.hint_label)))
        splitter.setSizes([300, 660])
        self.set_body(self.create_scope_row(), splitter, stretched=splitter)
        self.table_view.current_changed.connect(self._list_findings)
        self.findings_view.current_changed.connect(self._show_detail)
        self.findings_view.records_activated.connect(
            lambda: self.open_records(self.findings_view.get_selected_keys())
        )
        self.scope_selector.activated.connect(self._check_quality)
        self.table_view.setFocus()
        self._check_quality()

    def open_current(self) -> None:
        """Show the records of the current count in the main window."""
        if (issue := self._get_current_issue()) and issue.count:
            self.open_request(self.search, issue.request)

    def export_table(self, path: Path) -> None:
        """Write the records of the selected counts to `path`."""
        assert self._report and self._catalogue.info
        row_indexes = self.table_view.get_selected_row_indexes() or self.table_view.row_indexes
        issues = [self._report.issues[index] for index in row_indexes]
        reference = self._catalogue.info.reference
        self.start_save(partial(collection_tasks.write_findings, reference, issues, path), path)

    def _check_quality(self) -> None:
        """Start checking the chosen scope."""
        self.start_tool(collection_tasks.check_quality, self._show_report)

    def _show_report(self, result: collection_tasks.Tabulated[collection.QualityReport]) -> None:
        """Display the counts of the report in `result`, and the findings of the first that has any."""
        self._report, table = result
        self.show_table(table)
        positions = (position for position, issue in enumerate(self._report.issues) if issue.count)
        self.table_view.select_position(next(positions, 0))

    def _get_current_issue(self) -> collection.QualityIssue | None:
        """Return the issue in the current row, or None if there is none."""
        row_index = self.table_view.current_row_index
        return self._report.issues[row_index] if self._report and row_index is not None else None

    def _show_detail(self) -> None:
        """Display the detail of the current finding, which its column may be too narrow for."""
        table, row_index = self.findings_view.table, self.findings_view.current_row_index
        detail = str(table.rows[row_index][-1]) if table and row_index is not None else ""
        self.detail_label.setText(detail[:_MAX_DETAIL_LENGTH] + "…" * (len(detail) > _MAX_DETAIL_LENGTH))

    def _list_findings(self) -> None:
        """Display the records of the current issue, unless they are too many to list without a job."""
        issue = self._get_current_issue()
        is_listed = issue is not None and (bool(issue.findings) or issue.count <= _MAX_FETCHED_FINDINGS)
        hint = self.tr("Export lists the records of the selected problems, with their ids.")
        too_many = self.tr("These are too many to list here: press Show the records.")
        self.hint_label.setText(hint if is_listed or not issue else f"{too_many} {hint}")
        self.findings_view.set_table(None)
        self.submit(
            "findings",
            lambda catalogue: collection.list_findings(catalogue, issue) if issue and is_listed else None,
            self.findings_view.set_table,
        )
