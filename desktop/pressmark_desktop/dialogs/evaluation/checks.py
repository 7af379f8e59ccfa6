"""Pinned regression checks, which run again whenever the ranking changes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.views.status.banners import MessageBanner
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label


class CheckMonitor(QObject):
    """Runs the checks. A check is *broken* if it fails now but has passed since the catalogue was opened."""

    changed = Signal()

    def __init__(
        self, parent: QWidget, controllers: Controllers, show_explanation: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self._parent = parent
        self._controllers = controllers
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self.results: Sequence[pressmark.CheckResult] = ()
        self._passed: set[pressmark.RelevanceCheck] = set()
        self._ranking: dict[str, Any] = {}
        self.banner = MessageBanner(create_button(self.tr("Show the checks"), self.show_dialog))
        self.show_explanation = show_explanation
        self._debounce_timer = create_timer(self, 300, self.run_checks)
        self._catalogue.switched.connect(self._reset)
        self._catalogue.changed.connect(self.run_checks)
        self._search.options_changed.connect(self._on_options_changed)

    def is_broken(self, result: pressmark.CheckResult) -> bool:
        """Return whether `result` is a regression."""
        return not result.passed and result.check in self._passed

    def run_checks(self) -> None:
        """Run all checks under the current ranking options."""
        self._ranking = ranking = self._search.state.ranking_options
        self._catalogue.submit(
            "checks",
            lambda catalogue: pressmark.run_checks(catalogue, **ranking),
            self._set_results,
            self.banner.set_message,
        )

    def show_dialog(self) -> None:
        """Open the list of checks and run them."""
        for dialog in self._parent.findChildren(ChecksDialog):
            dialog.close()
        ChecksDialog(self._parent, self._controllers, self).show()
        self.run_checks()

    def _reset(self) -> None:
        """Discard the results of the previous catalogue."""
        self._passed.clear()
        self._set_results(())

    def _on_options_changed(self) -> None:
        """Schedule a run if the ranking options changed."""
        if self.results and self._search.state.ranking_options != self._ranking:
            self._debounce_timer.start()

    def _set_results(self, results: Sequence[pressmark.CheckResult]) -> None:
        """Store `results`, and name any broken checks in the banner."""
        self.results = results
        self._passed |= {result.check for result in results if result.passed}
        queries = [f"“{result.check.query}”" for result in results if self.is_broken(result)]
        message = self.tr("Broken checks, {0} of {1}: {2}")
        query_list = ", ".join(queries[:3]) + "…" * (len(queries) > 3)
        self.banner.set_message(message.format(len(queries), len(results), query_list) if queries else "")
        self.changed.emit()


class ChecksDialog(Dialog):
    """Lists the results of `monitor`."""

    def __init__(self, parent: QWidget, controllers: Controllers, monitor: CheckMonitor) -> None:
        super().__init__(parent, self.tr("Checks"))
        self._monitor = monitor
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._selection = controllers.selection
        self.tree = create_table(
            self.windowTitle(),
            self.tr("Result"),
            self.tr("Place"),
            self.tr("Query"),
            self.tr("Record"),
            placeholder=self.tr(
                "To pin a check, choose a record and then Relevance › This record should come first."
            ),
        )
        for column, width in enumerate((80, 110, 220)):
            self.tree.setColumnWidth(column, width)
        self.note = Label(self.tr("Where each pinned record stands under the ranking in use."), wrap=True)
        self.set_content(self.note, self.tree)
        self._explain_button = self.add_button(self.tr("Why?"), self._explain_selected)
        self._remove_button = self.add_button(self.tr("Remove"), self._remove_selected)
        self.resize(800, 360)
        self.tree.itemActivated.connect(self._explain_selected)
        monitor.changed.connect(self._populate)
        self._populate()

    def _populate(self) -> None:
        """List the results, keeping the current row."""
        results, row = self._monitor.results, max(self.tree.currentIndex().row(), 0)
        self.tree.clear()
        for result in results:
            failure = self.tr("Broken") if self._monitor.is_broken(result) else self.tr("Fails")
            cells = [
                self.tr("Passes") if result.passed else failure,
                labels.format_count(result.rank) if result.rank else self.tr("Not found"),
                result.check.query,
                labels.format_short_record(result.record) if result.record else self.tr("Deleted"),
            ]
            item = QTreeWidgetItem(self.tree, cells)
            item.setBackground(
                0,
                theme.blend(theme.get_series_color(2) if result.passed else theme.get_warning_color(), 0.25),
            )
        self.tree.setCurrentIndex(self.tree.model().index(min(row, len(results) - 1), 0))
        for button in (self._explain_button, self._remove_button):
            button.setEnabled(bool(results))

    @property
    def _selected(self) -> pressmark.CheckResult:
        """The selected check's result."""
        return self._monitor.results[self.tree.currentIndex().row()]

    def _explain_selected(self) -> None:
        """Run the selected check's query and explain its record."""
        result = self._selected
        if result.record:
            self._search.navigate(
                replace(self._search.state.without_filters().with_text(result.check.query), sort="relevance")
            )
            self._selection.select([result.record])
            self._monitor.show_explanation()

    def _remove_selected(self) -> None:
        """Delete the selected check."""
        check, monitor = self._selected.check, self._monitor
        self._catalogue.submit_write(
            lambda catalogue: pressmark.remove_check(catalogue.path, check), lambda _: monitor.run_checks()
        )
