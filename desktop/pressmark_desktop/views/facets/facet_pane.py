"""The facet filters: values with counts, each of which can be required or excluded."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QSizePolicy, QTreeWidget, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import FacetValue, ResultPage
from pressmark_desktop.text import labels
from pressmark_desktop.views.facets.added_filter import AddedFilter
from pressmark_desktop.views.facets.year_filter import YearFilter
from pressmark_desktop.widgets.buttons import create_flat_button
from pressmark_desktop.widgets.check_boxes import CheckItemDelegate
from pressmark_desktop.widgets.collapsible_section import CollapsibleSection
from pressmark_desktop.widgets.events import add_shortcut, show_context_menu
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.tables import create_count_item, create_table
from pressmark_desktop.widgets.text_labels import Label, to_tooltip
from pressmark_desktop.widgets.text_size import follow_text_size

_INITIALLY_EXPANDED = ("year", "type", "status", "language", "collection")
_OPTIONAL_FACETS = (*_INITIALLY_EXPANDED, "location", "availability", "access")
_FACETS = (*_OPTIONAL_FACETS, "subject", "author")
_COLLAPSED_ROWS, _MAX_VISIBLE_ROWS = 4, 14
_CHECK_STATES = {
    True: Qt.CheckState.Checked,
    False: Qt.CheckState.PartiallyChecked,
    None: Qt.CheckState.Unchecked,
}


class FacetList(QWidget):
    """The values of one `facet`, with check boxes."""

    def __init__(self, controllers: Controllers, facet: str) -> None:
        super().__init__()
        self._search = controllers.search
        self._facet = facet
        self._values: Sequence[FacetValue] = ()
        self._visible_values: list[FacetValue] = []
        self._is_expanded = False
        self.tree = create_table(labels.format_field(facet))
        self.tree.setItemDelegateForColumn(0, CheckItemDelegate(self.tree))
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.tree.viewport().setAutoFillBackground(False)
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_context_menu)
        self.tree.itemClicked.connect(lambda item: self._toggle_item(item, True))
        self.tree.itemDoubleClicked.connect(lambda item: self._toggle_item(item, True))
        for keys, state in (("Space", True), ("Return", True), ("-", False), ("Del", False)):
            add_shortcut(self.tree, keys, partial(self._toggle_current, state))
        self.more_button = create_flat_button("", self._toggle_expanded)
        self._empty_label = Label(self.tr("None in these results"), secondary=True)
        self._empty_label.setIndent(4)
        self.setLayout(
            create_column(self.tree, self._empty_label, create_row(self.more_button, None), spacing=0)
        )
        self.setContentsMargins(9, 0, 0, 0)
        follow_text_size(self, lambda: self.set_values(self._values))

    def set_values(self, values: Sequence[FacetValue]) -> None:
        """Display `values`. A value that is filtered on stays listed even if its count is zero."""
        self._values, search, facet = values, self._search.state, self._facet
        is_long = len(values) > _COLLAPSED_ROWS + 1
        visible = {
            facet_value.value: facet_value
            for facet_value in (values[:_COLLAPSED_ROWS] if is_long and not self._is_expanded else values)
        }
        for value in (*search.filters.get(facet, ()), *search.filters.get(f"-{facet}", ())):
            absent = FacetValue(value, labels.format_facet_value(facet, value), 0)
            visible.setdefault(
                value, next((facet_value for facet_value in values if facet_value.value == value), absent)
            )
        self._visible_values = list(visible.values())
        current_row, scroll_position = self.tree.currentIndex().row(), self.tree.verticalScrollBar().value()
        self.tree.clear()
        self.tree.addTopLevelItems(
            [
                self._create_item(facet_value, search.get_filter_state(facet, facet_value.value))
                for facet_value in self._visible_values
            ]
        )
        self.tree.setCurrentIndex(self.tree.model().index(current_row, 0))
        self.tree.verticalScrollBar().setValue(scroll_position)
        self.tree.setFixedHeight(
            max(self.tree.sizeHintForRow(0), 0) * min(len(visible), _MAX_VISIBLE_ROWS) + 2
        )
        self.tree.setVisible(bool(visible))
        self._empty_label.setVisible(not visible)
        self.more_button.setVisible(is_long)
        hidden_count = labels.format_count(sum(facet_value.value not in visible for facet_value in values))
        self.more_button.setText(
            self.tr("Fewer") if self._is_expanded else self.tr("{0} more…").format(hidden_count)
        )

    def _create_item(self, value: FacetValue, state: bool | None) -> QTreeWidgetItem:
        """Return a row for `value`, checked according to the filter `state`."""
        text = self.tr("not {0}").format(value.label) if state is False else value.label
        item = create_count_item(text, labels.format_count(value.record_count) + "+" * value.is_lower_bound)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # The check state follows the search, not the click.
        item.setCheckState(0, _CHECK_STATES[state])
        item.setToolTip(0, to_tooltip(self.tr("{0}\nRight-click, or press minus, to exclude.").format(text)))
        return item

    def _toggle_expanded(self) -> None:
        """Switch between the first few values and all of them."""
        self._is_expanded = not self._is_expanded
        self.set_values(self._values)

    def _toggle_current(self, state: bool) -> None:
        """Toggle the current row as `_toggle_item` does."""
        if item := self.tree.currentItem():
            self._toggle_item(item, state)

    def _toggle_item(self, item: QTreeWidgetItem, state: bool) -> None:
        """Require (`state` True) or exclude (False) the value of `item`, or clear its filter."""
        value = self._visible_values[self.tree.indexOfTopLevelItem(item)].value
        current_state = self._search.state.get_filter_state(self._facet, value)
        self._set_filter_state(
            value, state if current_state is None or (current_state and not state) else None
        )

    def _set_filter_state(self, value: str, state: bool | None) -> None:
        """Search again with `value` required (True), excluded (False) or unfiltered (None)."""
        self._search.navigate(self._search.state.with_filter_state(self._facet, value, state))

    def _show_context_menu(self, position: QPoint) -> None:
        """Offer to include or exclude the value at `position`."""
        if item := self.tree.itemAt(position) or self.tree.currentItem():
            value, label, *_ = self._visible_values[self.tree.indexOfTopLevelItem(item)]
            entries = [
                (self.tr("Include {0}").format(label), partial(self._set_filter_state, value, True)),
                (self.tr("Exclude {0}").format(label), partial(self._set_filter_state, value, False)),
            ]
            show_context_menu(self.tree, position, entries)


class FacetPane(VerticalScrollArea):
    """One collapsible section per facet. Only expanded facets are counted; unused facets are hidden."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._displayed: dict[str, object] = {}
        self.years = YearFilter(controllers)
        self.added = AddedFilter(controllers)
        self.lists = {facet: FacetList(controllers, facet) for facet in _FACETS[1:]}
        self.sections = {
            facet: CollapsibleSection(
                f"filter-{facet}",
                labels.format_field(facet),
                content,
                is_expanded=facet in _INITIALLY_EXPANDED,
            )
            for facet, content in {"year": self.years, **self.lists, "added": self.added}.items()
        }
        for section in self.sections.values():
            section.toggled.connect(self._request_expanded_facets)
        self._layout = create_column(*self.sections.values(), None, spacing=3, margin=6)
        self.set_content(self._layout)
        controllers.search.result_ready.connect(self._set_result)
        controllers.catalogue.switched.connect(self._clear)
        controllers.catalogue.changed.connect(self._hide_unused_facets)
        self._request_expanded_facets()

    @property
    def first_control(self) -> QWidget:
        """The header of the first visible section."""
        return next(section.button for section in self.sections.values() if not section.isHidden())

    def append_widget(self, widget: QWidget) -> None:
        """Add `widget` below the facets, at its full height, so that it scrolls with them."""
        widget.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._layout.insertWidget(len(self.sections), widget)

    def _hide_unused_facets(self) -> None:
        """Hide each facet that no record in the catalogue has."""

        def find_used(catalogue: pressmark.Catalogue) -> dict[str, object]:
            facets = catalogue.search(facets=_OPTIONAL_FACETS, limit=0).facets
            return {**facets, "added": catalogue.search("added:*", facets=(), limit=0).total}

        def hide_unused(usage: dict[str, object]) -> None:
            for facet, is_used in usage.items():
                self.sections[facet].setVisible(bool(is_used))

        self._catalogue.submit(
            "facets",
            find_used,
            hide_unused,
            lambda _: None,  # The next search reports the error.
        )

    def _request_expanded_facets(self) -> None:
        """Search again, counting the facets that are expanded."""
        facets = [facet for facet in _FACETS if self.sections[facet].isExpanded()]
        self._search.facets = facets + ["decade"] * ("year" in facets)
        self._search.run()

    def _set_result(self, result: ResultPage) -> None:
        """Update the facets whose counts or filters changed in `result`."""
        counts, filters = result.facets, self._search.state.filters
        if "year" in counts:
            self.years.set_values(counts["year"], counts["decade"])
        for facet in counts.keys() & self.lists:
            if (displayed := (counts[facet], filters)) != self._displayed.get(facet):
                self._displayed[facet] = displayed
                self.lists[facet].set_values(counts[facet])

    def _clear(self) -> None:
        """Remove all values."""
        self._displayed = {}
        self.years.set_values(())
        for facet_list in self.lists.values():
            facet_list.set_values(())
