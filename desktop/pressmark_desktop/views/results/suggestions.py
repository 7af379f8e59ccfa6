"""The banner for a search with no exact results: the reason, and suggested queries."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.banner import Banner
from pressmark_desktop.widgets.buttons import Chip
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.flow import FlowContainer
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.text_labels import Label


def create_suggestion_chips(
    suggestions: Sequence[pressmark.Cure], apply: Callable[[pressmark.Cure], object]
) -> list[QWidget]:
    """Return a chip for each of `suggestions`, with its hit count, that passes it to `apply`."""
    return [
        Chip(
            suggestion.label,
            partial(apply, suggestion),
            f"  ·  {labels.format_result_count(suggestion.total)}",
        )
        for suggestion in suggestions
    ]


class SuggestionBanner(Banner):
    """Emits `suggestions_shown` with the first chip whenever it shows any."""

    suggestions_shown = Signal(QWidget)

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._displayed_search: SearchState | None = None
        self.first_chip: QWidget | None = None
        self.headline = Label(wrap=True)
        self.chips = FlowContainer()
        self.setLayout(create_column(self.headline, self.chips, margin=2))
        # Debounced, because incomplete terms often match nothing and the list would jump on each key.
        self._debounce_timer = create_timer(self, 250, self._request_suggestions)
        controllers.search.result_ready.connect(self._on_result)
        controllers.search.failed.connect(self._show_error)
        controllers.catalogue.switched.connect(self.hide)

    def _on_result(self, result: ResultPage) -> None:
        """Hide if `result` has exact matches; otherwise schedule a request for suggestions.

        The chips of the same search stay as they are: disabling them would take away their focus.
        """
        if result.page.total and not result.page.nearest:
            self._debounce_timer.stop()
            self.hide()
        elif not (self.isVisible() and result.search == self._displayed_search):
            self._displayed_search = self.first_chip = None
            self.chips.setEnabled(False)
            self._debounce_timer.start()

    def _show_error(self, message: str) -> None:
        """Show the error `message` with no suggestions."""
        self._debounce_timer.stop()
        self._set_content(message, ())

    def _request_suggestions(self) -> None:
        """Request relaxations of the current search."""
        if result := self._search.result:
            search = result.search
            self._catalogue.submit(
                "suggestions",
                lambda catalogue: catalogue.ways_out(search.create_request()),
                partial(self._show_suggestions, result),
                self._show_error,
            )

    def _show_suggestions(self, result: ResultPage, suggestions: Sequence[pressmark.Cure]) -> None:
        """Show why `result` is empty or relaxed, with `suggestions`."""
        if result.page.nearest:
            headline = self.tr("No record has every word. These are the nearest.")
        elif result.search.is_blank:
            headline = self.tr("There are no records in this view of the catalogue.")
        elif result.search.within == ():
            headline = self.tr("This list is empty. Right-click a record to add it to a list.")
        elif result.is_identifier_lookup and not suggestions:
            headline = self.tr("No record in this view of the catalogue has that number.")
        else:
            headline = self.tr("No record matches.")
        needs_other_terms = bool(result.search.text) and not (
            result.page.total or result.is_identifier_lookup
        )
        advice = self.tr("You could try:") if suggestions else self.tr("Try other words.") * needs_other_terms
        self._set_content(f"{headline} {advice}", suggestions)
        self._displayed_search = result.search

    def _set_content(self, headline: str, suggestions: Sequence[pressmark.Cure]) -> None:
        """Show `headline` and a chip for each of `suggestions`."""
        self.headline.setText(headline)
        self.chips.set_widgets(chips := create_suggestion_chips(suggestions, self._search.apply_suggestion))
        self.chips.setEnabled(True)
        self._displayed_search, self.first_chip = None, next(iter(chips), None)
        self.show()
        if chips:
            self.suggestions_shown.emit(chips[0])
