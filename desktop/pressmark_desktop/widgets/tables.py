"""Plain-text tables built on QTreeWidget."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.text_labels import to_tooltip


class _PlaceholderTable(QTreeWidget):
    """A table that shows `placeholder` while it has no rows."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self._placeholder = placeholder

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the rows, or the placeholder."""
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.get_secondary_color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, 0), flags, self._placeholder)


def create_table(name: str, *headings: str, placeholder: str = "") -> QTreeWidget:
    """Return a plain-text table with the accessible `name`; `placeholder` is shown while it is empty."""
    tree = _PlaceholderTable(placeholder) if placeholder else QTreeWidget()
    configure_table(tree, name, *headings)
    return tree


def configure_table(tree: QTreeWidget, name: str, *headings: str) -> None:
    """Give `tree` its `name` and `headings`. Without headings it has two columns: text, and a right-aligned
    count.
    """
    tree.setAccessibleName(name)
    tree.setIndentation(4)  # As a margin: rows without children have no arrow.
    tree.setUniformRowHeights(True)
    tree.setAllColumnsShowFocus(True)
    if headings:
        tree.setHeaderLabels(list(headings))
        return
    tree.setColumnCount(2)
    tree.setHeaderHidden(True)
    tree.setFrameShape(QFrame.Shape.NoFrame)
    tree.header().setStretchLastSection(False)
    tree.header().setMinimumSectionSize(8)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)


def create_count_item(text: str, count: str) -> QTreeWidgetItem:
    """Return a two-column row of `text` and a right-aligned `count`."""
    item = QTreeWidgetItem([text, count])
    item.setToolTip(0, to_tooltip(text))
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item


def connect_activation(tree: QTreeWidget, callback: Callable[[QTreeWidgetItem], object]) -> None:
    """Call `callback` with a row of `tree` when it is clicked or activated."""
    tree.itemClicked.connect(lambda item: callback(item))
    tree.itemActivated.connect(lambda item: callback(item))


def populate_table(tree: QTreeWidget, rows: Sequence[Sequence[str]]) -> None:
    """Replace the content of `tree` with `rows`, and fit its columns."""
    tree.clear()
    for cells in rows:
        QTreeWidgetItem(tree, cells).setToolTip(len(cells) - 1, to_tooltip(cells[-1]))
    for column in range(tree.columnCount() - 1):
        tree.setColumnWidth(
            column, max(tree.sizeHintForColumn(column), tree.header().sectionSizeHint(column)) + 12
        )
