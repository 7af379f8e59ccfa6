"""The Relevance menu: explaining and comparing rankings."""

from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.actions.evaluation_actions import EvaluationActions
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.evaluation.checks import CheckMonitor
from pressmark_desktop.models.search_state import get_record_key
from pressmark_desktop.views.facets.weights_pane import WeightsPane
from pressmark_desktop.views.record.details_pane import DetailsPane
from pressmark_desktop.views.results.results_pane import ResultsPane
from pressmark_desktop.views.status.banners import BannerStack
from pressmark_desktop.widgets.events import show_context_menu
lazy from pressmark_desktop.dialogs.compare_rankers import CompareRankersDialog
lazy from pressmark_desktop.dialogs.record_picker import RecordPickerDialog


class RelevanceMenu(Menu):
    """Explanation and comparison actions, followed by the evaluation actions."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        results: ResultsPane,
        details: DetailsPane,
        weights: WeightsPane,
        banners: BannerStack,
    ) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("RelevanceMenu", "Re&levance"))
        self._results, self._details = results, details
        self.add_action(
            self.tr("&Why this score?"), details.show_explanation, "Ctrl+Y", enabled_if=self.has_selection
        )
        self.add_action(
            self.tr("Why &not this record?…"),
            self._explain_missing_record,
            "Ctrl+Shift+Y",
            enabled_if=lambda: self._search.result,
        )
        self.add_action(
            self.tr("Compare with &another record…"), self._pick_other_record, enabled_if=self.has_selection
        )
        self.add_action(
            self.tr("Compare &rankers…"),
            lambda: CompareRankersDialog(parent, controllers).show(),
            "Ctrl+K",
            enabled_if=lambda: self.has_results() and self._search.state.text.strip(),
        )
        self.addSeparator()
        self.add_action(
            self.tr("Add words from the &top results"),
            lambda: self._search.update(feedback=not self._search.get_option("feedback"), added_terms=None),
            checked_if=lambda: self._search.get_option("feedback"),
        )
        self.add_action(
            self.tr("Save the weights as a &profile…"), weights.save_profile, enabled_if=self.is_open
        )
        monitor = CheckMonitor(parent, controllers, details.show_explanation)
        banners.add_banner(monitor.banner)
        EvaluationActions(self, parent, controllers, monitor)
        details.explanation.comparison_requested.connect(self._show_compare_menu)

    def _explain_missing_record(self) -> None:
        """Let the user pick any record, and explain it under the current search."""
        prompt = self.tr("Find the record that you expected, by title, author or ISBN.")
        RecordPickerDialog(
            self._parent, self._controllers, self.tr("Why not this record?"), prompt, self._explain_records
        ).open()

    def _explain_records(self, *records: pressmark.Record) -> None:
        """Select `records` and show their explanation or comparison."""
        self._selection.select(list({get_record_key(record): record for record in records}.values()))
        self._details.show_explanation()

    def _pick_other_record(self) -> None:
        """Let the user pick a record to compare with the selected one."""
        prompt = self.tr("Find the other record, by title, author or ISBN.")
        compare = partial(self._explain_records, self._selection.records[0])
        RecordPickerDialog(
            self._parent, self._controllers, self.tr("Compare with another record"), prompt, compare
        ).open()

    def _show_compare_menu(self) -> None:
        """Offer the adjacent results, or any other record, for comparison."""
        neighbours = {self.tr("The record above"): -1, self.tr("The record below"): 1}
        entries = [
            (text, partial(self._explain_records, self._selection.records[0], other))
            for text, offset in neighbours.items()
            if (other := self._results.get_adjacent_record(offset))
        ]
        button = self._details.explanation.compare_button
        show_context_menu(
            button,
            button.rect().bottomLeft(),
            [*entries, (self.tr("Another record…"), self._pick_other_record)],
        )
