"""The view of the result list, whose grouped rows expand by mouse or keyboard."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from pressmark_desktop.views.results.delegate import ResultDelegate
from pressmark_desktop.views.results.list_model import ResultListModel
from pressmark_desktop.widgets.events import is_search_keystroke
from pressmark_desktop.widgets.text_size import follow_text_size


class ResultView(QTableView):
    """A one-column table of `model`. A list or tree view would lay out every row, of perhaps millions."""

    def __init__(self, model: ResultListModel) -> None:
        super().__init__(showGrid=False)
        self._model = model
        self.delegate = ResultDelegate(model, self.font())
        self.setAccessibleName(self.tr("Results"))
        self.setAccessibleDescription(self.tr("Right and Left show and hide the editions of a work."))
        self.setModel(model)
        self.setItemDelegate(self.delegate)
        self.setTabKeyNavigation(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().hide()
        model.modelReset.connect(self._update_row_heights)
        model.rowsInserted.connect(self._update_row_heights)
        follow_text_size(self, self._update_font)
        self._update_row_heights()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Expand on Right, collapse on Left, toggle on Enter, and let a letter or digit start a search."""
        row_index, key = self.currentIndex().row(), event.key()
        if is_search_keystroke(event):
            event.ignore()
        elif key == Qt.Key.Key_Right:
            self._set_expanded(row_index, True)
        elif key == Qt.Key.Key_Left:
            self._set_expanded(self._model.get_work_row(row_index), False)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._toggle_row(row_index)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select as usual, and toggle the row if its expander is pressed."""
        super().mousePressEvent(event)
        index = self.indexAt(event.position().toPoint())
        expander = self.delegate.get_expander_rect(QRectF(self.visualRect(index)), index.row())
        if event.button() == Qt.MouseButton.LeftButton and expander.contains(event.position()):
            self._toggle_row(index.row())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Toggle the row, unless the first press on its expander has done so."""
        index = self.indexAt(event.position().toPoint())
        expander = self.delegate.get_expander_rect(QRectF(self.visualRect(index)), index.row())
        if event.button() == Qt.MouseButton.LeftButton and not expander.contains(event.position()):
            self._toggle_row(index.row())

    def selectAll(self) -> None:
        """Select the matches without the closest others, so that no action on them reaches further."""
        if divider_row := self._model.divider_row:
            matches = QItemSelection(self._model.index(0), self._model.index(divider_row - 1))
            self.selectionModel().select(matches, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        else:
            super().selectAll()

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Make Home and End move to the first and last row."""
        if action in (self.CursorAction.MoveHome, self.CursorAction.MoveEnd):
            modifiers = Qt.KeyboardModifier.ControlModifier  # To the first or last row, and not column.
        return super().moveCursor(action, modifiers)

    def _toggle_row(self, row_index: int) -> None:
        """Expand or collapse the row `row_index`."""
        self._set_expanded(row_index, not self._model.is_expanded(row_index))

    def _set_expanded(self, row_index: int, is_expanded: bool) -> None:
        """Show or hide the editions of row `row_index`, if it is a group. Hiding them selects that row."""
        if is_expanded:
            self._model.expand_row(row_index)
        elif self._model.is_expanded(row_index):
            self.selectRow(row_index)
            self._model.collapse_row(row_index)

    def _update_font(self) -> None:
        """Follow the text size."""
        self.delegate.set_font(self.font())
        self._update_row_heights()

    def _update_row_heights(self) -> None:
        """Give every row the height that the result requires, and the divider's row more."""
        header, row_height = self.verticalHeader(), self.delegate.row_height
        if header.defaultSectionSize() != row_height:
            header.setDefaultSectionSize(row_height)
            self.verticalScrollBar().setSingleStep(row_height // 3)
        if (divider_row := self._model.divider_row) is not None:
            header.resizeSection(divider_row, row_height + self.delegate.divider_height)
