"""The "Searching for" line, and a chip for each filter or option that changes the search."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.models.search_state import RANGE_FILTERS, SearchState
from pressmark_desktop.text import labels
from pressmark_desktop.views.results.suggestions import create_suggestion_chips
from pressmark_desktop.widgets.buttons import Chip
from pressmark_desktop.widgets.flow import FlowContainer
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label

Transform = Callable[[SearchState], SearchState]


class QuerySummary(QWidget):
    """Shows how the query was interpreted, with removable chips."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._search = controllers.search
        self._displayed: object = None
        self.description = ElidedLabel()
        self.description.setAccessibleDescription(self.tr("How the search was understood"))
        self.chips = FlowContainer()
        self.chips.setMinimumWidth(420)
        self._caption = Label(secondary=True)
        # The first chips share the line, so that ticking a filter does not move the filters.
        layout = create_row(spacing=5)
        for label in (self._caption, self.description):
            label.setContentsMargins(0, 3, 0, 3)  # The height of a chip.
            layout.addWidget(label, alignment=Qt.AlignmentFlag.AlignTop)
        layout.addSpacing(12)
        layout.addWidget(self.chips, stretch=1)
        layout.addStretch()
        self.setLayout(layout)
        controllers.catalogue.switched.connect(lambda: self._caption.setText(self.tr("Searching for:")))
        controllers.search.result_ready.connect(self._set_result)
        controllers.search.failed.connect(self._on_search_failed)

    def _set_result(self, result: ResultPage) -> None:
        """Show the description of `result`, and rebuild the chips if they changed."""
        self.description.setText(result.description)
        search, page = result.search, result.page
        displayed = (
            search.match,
            search.stemming,
            search.filters,
            search.list_name,
            search.within,
            search.verbatim,
            search.relevant,
            page.added_terms,
            page.other_reading,
            page.changes,
            page.name_searches,
        )
        if displayed != self._displayed:
            self._displayed = displayed
            self.chips.set_widgets(
                [
                    *self._create_interpretation_chips(result),
                    *self._create_filter_chips(search),
                    *self._create_feedback_chips(result),
                ]
            )

    def _on_search_failed(self) -> None:
        """Show no description, but keep the filters removable."""
        self.description.setText("—")
        self._displayed = None
        self.chips.set_widgets(list(self._create_filter_chips(self._search.state)))

    def _create_interpretation_chips(self, result: ResultPage) -> Iterator[QWidget]:
        """Yield a chip that undoes each of the planner's changes, and one for each other interpretation."""
        for change in result.page.changes:
            chip = self._create_removable_chip(change.label, partial(replace, **change.undo))
            chip.setAccessibleName(self.tr("Undo: {0}").format(change.label))
            yield chip
        if words := result.search.verbatim:
            text = self.tr("As typed: {0}").format(" ".join(words))
            yield self._create_removable_chip(text, partial(replace, verbatim=None))
        yield from create_suggestion_chips(result.page.name_searches, self._search.apply_suggestion)
        if alternative := result.page.other_reading:
            text = self.tr("Search instead for {0}").format(alternative)
            yield Chip(text, lambda: self._apply_transform(lambda search: search.with_text(alternative)))

    def _create_filter_chips(self, search: SearchState) -> Iterator[QWidget]:
        """Yield a chip for each matching override, list, filter and relevance feedback of `search`."""
        if search.match:
            text = (
                self.tr("Match any of the words") if search.match == "any" else self.tr("Require every word")
            )
            yield self._create_removable_chip(text, partial(replace, match=None))
        if search.stemming is not None:
            text = self.tr("Other forms of a word") if search.stemming else self.tr("Only the forms typed")
            yield self._create_removable_chip(text, partial(replace, stemming=None))
        if search.within is not None:
            text = (
                self.tr("List: {0}").format(search.list_name)
                if search.list_name
                else self.tr("Chosen: {0}").format(labels.format_record_count(len(search.within)))
            )
            yield self._create_removable_chip(text, partial(replace, within=None, list_name=""))
        filters = list(self._iter_filters(search))
        yield from starmap(self._create_removable_chip, filters)
        if len(filters) > 1:
            yield Chip(self.tr("Clear all filters"), lambda: self._search.update(filters={}))
        if search.relevant:
            text = self.tr("{0} marked relevant").format(labels.format_record_count(len(search.relevant)))
            yield self._create_removable_chip(text, partial(replace, relevant=(), added_terms=None))

    def _iter_filters(self, search: SearchState) -> Iterator[tuple[str, Transform]]:
        """Yield the label of each range and value that `search` filters on, with a function to remove it."""
        patterns = {"has": self.tr("Has: {1}"), "-has": self.tr("Missing: {1}")}
        for key, values in search.filters.items():
            facet = key.removeprefix("-")
            pattern = patterns.get(key, self.tr("{0}: {1}") if facet == key else self.tr("{0}: not {1}"))
            name = labels.format_field(facet)
            if facet in RANGE_FILTERS:
                bounds = labels.format_range(values)
                text = bounds if key == "year" else pattern.format(name, bounds)
                yield text, partial(SearchState.without_filter, name=key)
                continue
            for value in values:
                text = pattern.format(name, labels.format_facet_value(facet, value))
                yield text, partial(SearchState.with_filter_state, facet=facet, value=value, state=None)

    def _create_feedback_chips(self, result: ResultPage) -> Iterator[QWidget]:
        """Yield a chip for each term that feedback added to `result`."""
        # The nearest records are ranked with feedback that the user did not ask for and cannot adjust.
        terms = {} if result.page.nearest and not result.search.relevant else result.page.added_terms
        if terms:
            yield Label(self.tr("Words added:"), secondary=True)
        for term in terms:
            others = {other: weight for other, weight in terms.items() if other != term}
            yield self._create_removable_chip(term, partial(replace, added_terms=others))

    def _create_removable_chip(self, text: str, transform: Transform) -> Chip:
        """Return a chip labelled `text` that applies `transform` to the search."""
        chip = Chip(text, lambda: self._apply_transform(transform), "  ×")
        chip.setAccessibleName(self.tr("Remove {0}").format(text))
        return chip

    def _apply_transform(self, transform: Transform) -> None:
        """Navigate to `transform` of the current search."""
        self._search.navigate(transform(self._search.state))
