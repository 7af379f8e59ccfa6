"""The result list, with its count, grouping and sort order."""

from PySide6.QtCore import QItemSelectionModel, QSize
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.models.result_row import ResultRow
from pressmark_desktop.models.search_state import get_record_key
from pressmark_desktop.text import labels
from pressmark_desktop.views.results.list_model import ResultListModel
from pressmark_desktop.views.results.result_view import ResultView
from pressmark_desktop.views.results.suggestions import SuggestionBanner
from pressmark_desktop.views.results.welcome import WelcomeBanner
from pressmark_desktop.widgets.check_boxes import CheckBox
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.layouts import Separator, add_padding, create_column, create_row
from pressmark_desktop.widgets.text_labels import ElidedLabel

_MAX_SELECTED = 2000
_SORT_KEYS = (
    *("relevance", "-year", "year", "title", "-title", "author", "-author", "call_number", "-call_number"),
    *("series", "-added", "status", "type"),
)


class _OptionalLabel(ElidedLabel):
    """A label that takes only spare width, and is blank while its text does not fit."""

    def __init__(self) -> None:
        super().__init__(secondary=True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the text if all of it fits."""
        if self.sizeHint().width() <= self.width():
            super().paintEvent(event)


class ResultsPane(QWidget):
    """Displays the current result and keeps its selection in sync with the selection controller."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._search = controllers.search
        self._selection = controllers.selection
        self._messages = controllers.messages
        self._is_syncing = False
        self.model = ResultListModel(controllers)
        self.view = view = ResultView(self.model)
        view.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        view.selectionModel().selectionChanged.connect(self._sync_selection_from_view)
        self.model.dataChanged.connect(self._on_rows_loaded)

        self.count_label = ElidedLabel(bold=True)
        self.detail_label = _OptionalLabel()
        self.group_box = CheckBox(self.tr("Group editions"))
        self.group_box.setToolTip(self.tr("Show the editions and formats of one work as one row"))
        self.group_box.clicked.connect(controllers.search.set_grouping_enabled)
        self.sort = create_combo_box(
            self.tr("Sort"), [(key, labels.format_sort_order(key)) for key in _SORT_KEYS]
        )
        # Narrower than its longest option, so that a small screen has room for the count.
        self.sort.view().setMinimumWidth(self.sort.view().sizeHintForColumn(0) + 24)
        self.sort.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sort.setIconSize(QSize(0, 0))
        self.sort.setMinimumContentsLength(10)
        self.sort.setToolTip(self.sort.accessibleName())
        self.sort.activated.connect(
            lambda: self._search.navigate(self._search.state.with_sort(self.sort.currentData()))
        )
        self.welcome, self.suggestions = WelcomeBanner(controllers), SuggestionBanner(controllers)
        heading = create_row(self.count_label, self.detail_label, self.group_box, self.sort)
        heading.setStretchFactor(self.detail_label, 1)
        self.setLayout(
            create_column(
                add_padding(heading, 10, 3), Separator(), self.welcome, self.suggestions, view, spacing=0
            )
        )
        self.suggestions.suggestions_shown.connect(self._focus_suggestion)
        controllers.search.result_ready.connect(self._set_result)
        controllers.search.failed.connect(self._clear)
        controllers.catalogue.switched.connect(self._clear)
        controllers.selection.changed.connect(self._sync_selection_to_view)
        controllers.search.options_changed.connect(self._sync_controls)
        self._sync_controls()

    def focus_first_item(self) -> None:
        """Focus the list or, if it is empty, the first suggestion."""
        self.view.setFocus()
        if self.suggestions.isVisible() and self.suggestions.first_chip:
            self._focus_suggestion(self.suggestions.first_chip)

    def get_adjacent_record(self, offset: int) -> pressmark.Record | None:
        """Return the record `offset` rows from the current one, or None."""
        row_index = self.view.currentIndex().row() + offset
        is_listed = self.view.selectionModel().hasSelection() and 0 <= row_index < self.model.rowCount()
        row = self.model.get_row(row_index) if is_listed else None
        return row.hit.record if row else None

    def _sync_controls(self) -> None:
        """Show the current sort order and grouping."""
        select_value(self.sort, self._search.state.sort)
        self.group_box.setEnabled(self._search.can_group)
        self.group_box.setChecked(self._search.is_grouping_enabled and self._search.can_group)

    def _set_result(self, result: ResultPage) -> None:
        """Display `result`, and select its first row unless the selection is pinned."""
        page, record_count = result.page, labels.format_record_count(result.record_count)
        has_groups = page.total != result.record_count
        count = labels.format_work_count(page.total) if has_groups else record_count
        self.count_label.setText(
            self.tr("{0} with some of the words").format(count) if page.nearest else count
        )
        duration = self.tr("{0} ms").format(labels.format_count(max(round(page.milliseconds), 1)))
        if result.is_provisional:
            duration = self.tr("by words; searching by meaning…")
        elif not self.model.result:  # The first search's time is mostly that of loading the engine.
            duration = ""
        self.detail_label.setText(labels.join_parts(record_count * has_groups, duration))
        default_order = self.tr("List order") if result.list_hits else labels.format_sort_order("relevance")
        self.sort.setItemText(_SORT_KEYS.index("relevance"), default_order)
        is_in_series_order = any(change.kind == "order" for change in page.changes)
        select_value(self.sort, "series" if is_in_series_order else self._search.state.sort)
        self.model.set_result(result)
        self.view.scrollToTop()
        if not self._selection.is_pinned:
            self._select_rows(result.rows[:1], is_pinned=False)
            return
        # A pinned record stands for other editions only while a row of the new result displays it.
        records = self._selection.records
        works = {get_record_key(row.hit.record): row.records for row in result.rows}
        editions = {
            get_record_key(edition): edition
            for record in records
            for edition in works.get(get_record_key(record), (record,))
        }
        self._selection.select(records, [*editions.values()])

    def _on_scrolled(self, pixels: int) -> None:
        """Prefetch around the top visible row."""
        if pixels:
            self.model.prefetch_around(self.view.rowAt(0))

    def _focus_suggestion(self, suggestion: QWidget) -> None:
        """Move the focus from the empty list to `suggestion`."""
        if self.view.hasFocus() and not self.model.rowCount():
            suggestion.setFocus()

    def _clear(self) -> None:
        """Show no results."""
        self.count_label.setText(self.tr("No results"))
        self.detail_label.clear()
        self.model.set_result(None)

    def _sync_selection_from_view(self) -> None:
        """Pass the selected rows to the controller, once all are loaded."""
        if self._is_syncing:
            return
        ranges = self.view.selectionModel().selection()
        spans = sorted(
            (ranges.at(index).top(), ranges.at(index).bottom() + 1) for index in range(ranges.count())
        )
        if sum(end - start for start, end in spans) > _MAX_SELECTED:
            advice = self.tr("Select at most {0}. For more, narrow the search and export its results.")
            self._messages.status.emit(advice.format(labels.format_record_count(_MAX_SELECTED)))
            self._selection.select(())
            return
        row_indexes = [row_index for start, end in spans for row_index in range(start, end)]
        rows = [row for row_index in row_indexes if (row := self.model.get_row(row_index))]
        self._is_syncing = True
        self._search.history.end_merge()
        self._select_rows(rows if len(rows) == len(row_indexes) else [], is_pinned=True)
        self._is_syncing = False

    def _select_rows(self, rows: list[ResultRow], *, is_pinned: bool) -> None:
        """Pass the distinct records that `rows` display and stand for to the controller."""
        records = {get_record_key(row.hit.record): row.hit.record for row in rows}
        editions = {get_record_key(record): record for row in rows for record in row.records}
        self._selection.select([*records.values()], [*editions.values()], is_pinned=is_pinned)

    def _on_rows_loaded(self) -> None:
        """Retry a selection that was waiting for its rows."""
        if not self._selection.records:
            self._sync_selection_from_view()

    def _sync_selection_to_view(self) -> None:
        """Select the rows of the controller's records."""
        if self._is_syncing:
            return
        self._is_syncing = True
        selection, flags = self.view.selectionModel(), QItemSelectionModel.SelectionFlag
        selection.clearSelection()
        row_indexes = self.model.find_rows({get_record_key(record) for record in self._selection.records})
        for row_index in row_indexes:
            selection.select(self.model.index(row_index), flags.Select)
        if row_indexes:
            self.view.setAutoScroll(False)  # Keep the top rows visible while a weight is dragged.
            selection.setCurrentIndex(self.model.index(row_indexes[0]), flags.NoUpdate)
            self.view.setAutoScroll(True)
        self._is_syncing = False
