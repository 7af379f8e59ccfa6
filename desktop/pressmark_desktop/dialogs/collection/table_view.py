"""The table view that all the collection tools share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTableView

from pressmark import collection
from pressmark.i18n import translate_text
from pressmark_desktop.models.search_state import RecordKey
from pressmark_desktop.text.bidi import isolate_rtl
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.text_labels import to_tooltip
from pressmark_desktop.workers.query_worker import QueryWorker

type ModelIndex = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_MAX_COLUMN_CHARACTERS = 36
_MEASURED_ROW_COUNT = 40
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


class _TableModel(QAbstractTableModel):
    """The rows of `table` at `row_indexes`, in that order."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table: collection.Table | None = None
        self.row_indexes: Sequence[int] = ()

    def set_rows(self, table: collection.Table | None, row_indexes: Sequence[int]) -> None:
        """Reset the model to the rows of `table` at `row_indexes`."""
        self.beginResetModel()
        self.table, self.row_indexes = table, row_indexes
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = _ROOT) -> int:
        """Return the number of displayed rows; a row has no children."""
        return 0 if parent.isValid() else len(self.row_indexes)

    def columnCount(self, _parent: ModelIndex = _ROOT) -> int:
        """Return the number of headings."""
        return len(self.table.headings) if self.table else 0

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        """Return the text, tooltip or alignment of the cell at `index`."""
        if not self.table or role not in (_Role.DisplayRole, _Role.ToolTipRole, _Role.TextAlignmentRole):
            return None
        cell = self.table.rows[self.row_indexes[index.row()]][index.column()]
        if role == _Role.TextAlignmentRole:
            return None if isinstance(cell, str) else _Align.AlignRight | _Align.AlignVCenter
        text = collection.format_cell(cell)
        return (
            isolate_rtl(text.replace("\n", " ")) if role == _Role.DisplayRole else text and to_tooltip(text)
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        """Return the heading of column `section`, aligned as its first cell is, or a row's first cell."""
        if not self.table:
            return None
        if orientation == Qt.Orientation.Vertical:
            return self.data(self.index(section, 0)) if role == _Role.DisplayRole else None
        if role == _Role.TextAlignmentRole and self.row_indexes:
            return self.data(self.index(0, section), role)
        return self.table.headings[section] if role == _Role.DisplayRole else None


class TableView(QTableView):
    """Displays a `Table` under the accessible `name`. With a `worker`, on which it sorts, it is sortable.

    A row index always refers to the table's own order, whatever the order on display.
    """

    current_changed = Signal()
    """The current cell, or the order of the rows, has changed."""
    records_activated = Signal()
    """A row was double-clicked, or Enter was pressed."""

    def __init__(self, name: str, worker: QueryWorker | None = None) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._model, self._worker, self._sort_key = _TableModel(self), worker, f"sort {id(self)}"
        self._sorted_indexes: Sequence[int] = ()
        self._footer_row_count = 0
        self._hidden_rows: set[int] = set()
        self.leading_headings: Sequence[str] = ()
        """In English, the columns that must be visible without scrolling. Exports keep the table's order."""
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(_Align.AlignLeft | _Align.AlignVCenter)
        header.setResizeContentsPrecision(_MEASURED_ROW_COUNT)
        header.setSortIndicatorShown(worker is not None)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.doubleClicked.connect(self.records_activated)
        self.selectionModel().currentChanged.connect(self.current_changed)
        if worker:
            header.sortIndicatorChanged.connect(self._request_sort)
            add_shortcut(self, "Alt+Up", partial(self._sort_current_column, Qt.SortOrder.AscendingOrder))
            add_shortcut(self, "Alt+Down", partial(self._sort_current_column, Qt.SortOrder.DescendingOrder))
            self.setAccessibleDescription(self.tr("Alt+Up and Alt+Down sort by the current column."))
            self.destroyed.connect(partial(_cancel_request, worker, self._sort_key))

    @property
    def table(self) -> collection.Table | None:
        """The displayed table, in its own order."""
        return self._model.table

    @property
    def row_indexes(self) -> Sequence[int]:
        """The index of each displayed row, from the top."""
        return self._model.row_indexes

    @property
    def current_row_index(self) -> int | None:
        """The index of the current row, or None if there is none."""
        position = self.currentIndex().row()
        return self.row_indexes[position] if position >= 0 else None

    def keep_row_labels_visible(self) -> None:
        """Repeat the first column as a row header whenever the view is scrolled sideways."""
        header = self.verticalHeader()
        header.setHighlightSections(False)
        header.setMaximumWidth(_MAX_COLUMN_CHARACTERS // 2 * self.fontMetrics().averageCharWidth())
        self.horizontalScrollBar().valueChanged.connect(lambda pixels: header.setVisible(pixels > 0))

    def set_table(self, table: collection.Table | None, *, footer_row_count: int = 0) -> None:
        """Display `table`, unsorted. Sorting leaves its last `footer_row_count` rows at the bottom."""
        self._footer_row_count, self._hidden_rows = footer_row_count, set()
        self._sorted_indexes = range(len(table.rows) if table else 0)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._model.set_rows(table, self._sorted_indexes)
        self._arrange_columns(table.headings if table else ())
        self.select_position(0)

    def select_position(self, position: int, column: int | None = None) -> None:
        """Make the row at `position` from the top, or the last row, current in `column` or the leftmost."""
        if self.row_indexes:
            column = self.horizontalHeader().logicalIndex(0) if column is None else column
            self.setCurrentIndex(self._model.index(min(position, len(self.row_indexes) - 1), column))
        else:
            self.current_changed.emit()

    def set_row_hidden(self, row_index: int, is_hidden: bool) -> None:
        """Remove the row `row_index` from the display and from exports, or restore it as the current row."""
        position = self.currentIndex().row()
        self._hidden_rows = self._hidden_rows | {row_index} if is_hidden else self._hidden_rows - {row_index}
        self._display_rows()
        self.select_position(position if is_hidden else self.row_indexes.index(row_index))

    def get_selected_row_indexes(self) -> list[int]:
        """Return the indexes of the selected rows, from the top."""
        positions = {
            position
            for selected in self.selectionModel().selection().toList()
            for position in range(selected.top(), selected.bottom() + 1)
        }
        return [self.row_indexes[position] for position in sorted(positions)]

    def get_selected_keys(self) -> list[RecordKey]:
        """Return the distinct keys of the records in the selected rows."""
        keys = self.table.keys if self.table else ()
        return list(
            dict.fromkeys(key for index in self.get_selected_row_indexes() if keys for key in keys[index])
        )

    def get_displayed_table(self) -> collection.Table:
        """Return the table with its rows as they are displayed."""
        assert self.table
        return replace(self.table, rows=[self.table.rows[index] for index in self.row_indexes], keys=())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Emit `records_activated` on Enter."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.records_activated.emit()
        else:
            super().keyPressEvent(event)

    def _arrange_columns(self, headings: Sequence[str]) -> None:
        """Move the columns of `leading_headings` to the left, and fit each column to its first rows."""
        header = self.horizontalHeader()
        for heading in map(translate_text, reversed(self.leading_headings)):
            if heading in headings:
                header.moveSection(header.visualIndex(headings.index(heading)), 0)
        max_width = _MAX_COLUMN_CHARACTERS * self.fontMetrics().averageCharWidth()
        for column in range(len(headings)):
            width = max(self.sizeHintForColumn(column) + 8, header.sectionSizeHint(column))
            self.setColumnWidth(column, min(width, max_width))

    def _sort_current_column(self, order: Qt.SortOrder) -> None:
        """Sort by the current cell's column in `order`."""
        self.horizontalHeader().setSortIndicator(max(self.currentIndex().column(), 0), order)

    def _request_sort(self, column: int, order: Qt.SortOrder) -> None:
        """Sort by `column` in `order` on the worker; -1 only cancels a pending sort."""
        assert self._worker
        self._worker.cancel(self._sort_key)
        if not (table := self.table) or column < 0:
            return
        body_row_count = len(table.rows) - self._footer_row_count

        def sort_rows() -> list[int]:
            indexes = collection.sort_table_rows(replace(table, rows=table.rows[:body_row_count]), column)
            step = -1 if order == Qt.SortOrder.DescendingOrder else 1
            return [*indexes[::step], *range(body_row_count, len(table.rows))]

        def on_sorted(indexes: list[int]) -> None:
            self._sorted_indexes = indexes
            self._display_rows()
            self.select_position(0, column)

        self._worker.submit(self._sort_key, sort_rows, on_sorted, lambda _: None)

    def _display_rows(self) -> None:
        """Display the sorted rows that are not hidden."""
        self._model.set_rows(self.table, [i for i in self._sorted_indexes if i not in self._hidden_rows])


def _cancel_request(worker: QueryWorker, key: str, *_: object) -> None:
    """Cancel the request `key` of `worker`, whose callback would use a deleted view."""
    worker.cancel(key)
