"""A read-only table that formats only its visible rows, for lists that may be very long."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from pressmark_desktop.widgets.text_labels import to_tooltip

_ROOT = QModelIndex()


class _RowModel(QAbstractTableModel):
    """`row_count` rows under `headings`, whose cells `format_row` returns by row index."""

    def __init__(
        self,
        parent: QObject,
        headings: Sequence[str],
        row_count: int,
        format_row: Callable[[int], Sequence[str]],
    ) -> None:
        super().__init__(parent)
        self._headings, self._row_count, self._format_row = headings, row_count, format_row

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _ROOT) -> int:
        """Return the number of rows; a row has no children."""
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, _parent: QModelIndex | QPersistentModelIndex = _ROOT) -> int:
        """Return the number of headings."""
        return len(self._headings)

    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        """Return the text or tooltip of the cell at `index`."""
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self._format_row(index.row())[index.column()]
        return text if role == Qt.ItemDataRole.DisplayRole else to_tooltip(text)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        """Return the heading of column `section`."""
        is_heading = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._headings[section] if is_heading else None


class RowTable(QTableView):
    """A table with the accessible `name`, and a column for each heading and pixel width in `columns`."""

    def __init__(self, name: str, columns: Mapping[str, int]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._columns = columns
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )

    def set_rows[T](self, rows: Sequence[T], format_row: Callable[[T], Sequence[str]]) -> None:
        """Display `rows`, with the cells that `format_row` returns for each."""
        self.setModel(_RowModel(self, list(self._columns), len(rows), lambda index: format_row(rows[index])))
        for column, width in enumerate(self._columns.values()):
            self.setColumnWidth(column, width)
