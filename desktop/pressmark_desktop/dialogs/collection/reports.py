"""One facet against another, as a table and a chart."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSplitter, QTableView, QWidget

import pressmark
from pressmark import collection
from pressmark.i18n import translate_text
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.bar_chart import Bar, BarChart
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog, create_labelled
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.plots import preload_plotting
from pressmark_desktop.workers import collection_tasks

type _Options = tuple[dict[str, str], dict[collection.Measure, str]]


def _load_options(catalogue: pressmark.Catalogue) -> _Options:
    """Import pyqtgraph, and return the labels of the facets in the view of `catalogue`, and the measures."""
    preload_plotting()
    facets = collection.REPORT_FACETS.items()
    return {
        name: translate_text(label) for name, label in facets if name != "access" or catalogue.view == "staff"
    }, {measure: translate_text(label) for measure, label in collection.MEASURES.items()}


class ReportDialog(TableDialog):
    """The chart shows the current column. A click on a number or a bar opens its records."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Reports"))
        self._report: collection.Report | None = None
        self._report_search = self.search
        self.chart: BarChart | None = None
        self.measure_selector = create_combo_box(self.tr("Count"))
        self.row_selector = create_combo_box(self.tr("Rows"))
        self.column_selector = create_combo_box(self.tr("Columns"), [(None, self.tr("None"))])
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.table_view)
        self.table_view.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.table_view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table_view.horizontalHeader().setStretchLastSection(False)
        self.table_view.keep_row_labels_visible()
        selectors = create_row(
            create_labelled(self.tr("Coun&t:"), self.measure_selector),
            create_labelled(self.tr("&Rows:"), self.row_selector),
            create_labelled(self.tr("Co&lumns:"), self.column_selector),
            None,
            spacing=12,
        )
        self.set_body(self.create_scope_row(), selectors, self._splitter, stretched=self._splitter)
        self.table_view.clicked.connect(lambda index: self.open_current() if index.column() else None)
        self.table_view.current_changed.connect(self._update_chart)
        self.row_selector.setFocus()
        self.submit("options", _load_options, self._set_options)

    def open_current(self) -> None:
        """Show the records of the current cell in the main window."""
        if (row_index := self.table_view.current_row_index) is not None:
            self._open_cell(row_index)

    def get_export_table(self) -> collection.Table:
        """Return the displayed table with the chart of its current column."""
        assert self._report
        return replace(super().get_export_table(), chart=self._report.create_chart(self._get_column_index()))

    def _set_options(self, options: _Options) -> None:
        """Fill the selectors from `options`, add the chart, and create the first report."""
        facets, measures = options
        for selector, choices in (
            (self.measure_selector, measures),
            (self.row_selector, facets),
            (self.column_selector, facets),
        ):
            for name, label in choices.items():
                selector.addItem(label, name)
        select_value(self.row_selector, "lc_class")
        self.chart = BarChart()
        self.chart.bar_clicked.connect(self._open_cell)
        self._splitter.addWidget(self.chart)
        self._splitter.setSizes([520, 440])
        for selector in (self.scope_selector, self.measure_selector, self.row_selector, self.column_selector):
            selector.activated.connect(self._create_report)
        self._create_report()

    def _create_report(self) -> None:
        """Request the chosen report. A cluster's takes a job, because its records are streamed."""
        assert self._catalogue.info
        selectors = self.row_selector, self.column_selector, self.measure_selector
        rows, columns, measure = (selector.currentData() for selector in selectors)
        tool = partial(collection_tasks.create_report, rows, columns, measure)
        self._report_search = search = self.search
        if isinstance(self._catalogue.info.path, pressmark.Address):
            self.start_tool(tool, self._show_report)
        else:
            self.show_table(None)
            self.status_label.setText(self.tr("Counting…"))
            self.submit("report", lambda catalogue: tool(catalogue, search), self._show_report)

    def _show_report(self, result: collection_tasks.Tabulated[collection.Report]) -> None:
        """Display the report in `result`."""
        self._report, table = result
        self.show_table(table, footer_row_count=1)
        self.status_label.setText(self.tr("Click a number or a bar, or press Enter, to see its records."))

    def _get_column_index(self) -> int | None:
        """Return the report's column of the current cell, or None for the labels and the totals."""
        assert self._report
        column_index = self.table_view.currentIndex().column() - 1
        return column_index if 0 <= column_index < len(self._report.column_labels) else None

    def _update_chart(self) -> None:
        """Chart the current column, in the order of the table."""
        if not self.chart:
            return
        if not ((report := self._report) and self.table_view.table):
            self.chart.set_bars("", ())
            return
        column_index = self._get_column_index()
        values = dict(report.list_bars(column_index))
        bars = [
            Bar(index, report.row_labels[index], values[index])
            for index in self.table_view.row_indexes
            if index in values
        ]
        self.chart.set_bars(report.create_chart(column_index).title, bars)

    def _open_cell(self, row_index: int) -> None:
        """Show the records of row `row_index` in the current column. The last row has the totals."""
        report, column_index = self._report, self._get_column_index()
        assert report
        report_row = row_index if row_index < len(report.row_labels) else None
        self.submit(
            "cell",
            lambda _: report.get_request(report_row, column_index),
            partial(self.open_request, self._report_search),
        )
