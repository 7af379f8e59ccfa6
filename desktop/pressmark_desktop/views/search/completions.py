"""Autocomplete suggestions for the search box: titles, authors and subjects."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.tables import configure_table, connect_activation, create_count_item

MAX_COMPLETIONS = 4
"""More rows would cover the first result."""
_MIN_WIDTH, _MAX_WIDTH = 280, 560
_MARGIN = 10
_POSITION_STEP = 120
"""The list moves right in steps of this many pixels, so that it does not shift on every keystroke."""


class CompletionList(QTreeWidget):
    """An overlay below `search_box`. A real popup would consume the next click and all shortcuts."""

    heading_selected = Signal(object)
    exited_down = Signal()

    def __init__(self, search_box: QLineEdit) -> None:
        super().__init__(search_box)
        self._search_box = search_box
        self._uncovered: QWidget | None = None
        self._headings: Sequence[pressmark.Heading] = ()
        configure_table(self, self.tr("Completions"))
        self.setFrameStyle(QFrame.Shape.Box | QFrame.Shadow.Plain)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        connect_activation(self, self._select_item)
        self.hide()

    def show_headings(self, headings: Sequence[pressmark.Heading]) -> None:
        """Show `headings`, or dismiss the list if there are none or the search box has lost the focus."""
        if not (headings and self._search_box.hasFocus()):
            self.dismiss()
            return
        self._headings, window = headings, self._search_box.window()
        self.clear()
        palette = QPalette()
        palette.setColor(
            theme.Role.WindowText, theme.blend(theme.get_secondary_color(), 0.6)
        )  # The frame's color.
        self.setPalette(palette)
        for heading in headings:
            kind = labels.join_parts(labels.format_field(heading.field), labels.format_count(heading.records))
            self.addTopLevelItem(item := create_count_item(heading.text, kind))
            item.setForeground(1, theme.get_secondary_color())
        if self.parent() is not window:
            self.setParent(window)
        self.move(self._get_position())
        height = self.sizeHintForRow(0) * len(headings) + 2 * self.frameWidth()
        right = self._search_box.mapTo(window, QPoint(self._search_box.width(), 0)).x()
        self.resize(min(max(right - self.x(), _MIN_WIDTH), _MAX_WIDTH), height)
        self.show()
        self.raise_()
        window.windowHandle().installEventFilter(self)

    def keep_uncovered(self, widget: QWidget) -> None:
        """Position the list so that it never covers `widget`, which lies below the search box."""
        self._uncovered = widget

    def dismiss(self) -> None:
        """Hide the list, returning the focus to the search box."""
        if self.isVisible():
            if self.hasFocus():
                self._search_box.setFocus()
            self.window().windowHandle().removeEventFilter(self)
            self.hide()

    def focus_first_row(self) -> None:
        """Move the focus to the first completion."""
        self.setCurrentIndex(self.model().index(0, 0))
        self.setFocus()

    def dismiss_if_unfocused(self) -> None:
        """Dismiss the list unless it or the search box has the focus."""
        if QApplication.focusWidget() not in (self, self._search_box):
            self.dismiss()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Dismiss on a click outside the list. The native window sees every click, even on an unfocusable
        widget.
        """
        if not watched.isWindowType():
            return super().eventFilter(watched, event)
        if (
            isinstance(event, QMouseEvent)
            and event.type() == QEvent.Type.MouseButtonPress
            and not self.geometry().contains(event.position().toPoint())
        ):
            self.dismiss()
        return False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Clear the selection, and dismiss unless the search box took the focus."""
        super().focusOutEvent(event)
        self.clearSelection()
        self.dismiss_if_unfocused()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Dismiss, and continue the tab order from the search box."""
        self.dismiss()
        return self._search_box.focusNextPrevChild(forwards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle arrows and Enter; send any other key to the search box."""
        key, row = event.key(), self.currentIndex().row()
        if key == Qt.Key.Key_Down and row == len(self._headings) - 1:
            self.exited_down.emit()
        elif key == Qt.Key.Key_Up and row == 0:
            self._search_box.setFocus()
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.currentItem()):
            self._select_item(item)
        else:
            self._search_box.setFocus()
            self._search_box.keyPressEvent(event)

    def _select_item(self, item: QTreeWidgetItem) -> None:
        """Dismiss, and emit `heading_selected` for `item`."""
        self.dismiss()
        self.heading_selected.emit(self._headings[self.indexOfTopLevelItem(item)])

    def _get_position(self) -> QPoint:
        """Return the top left corner: beside the uncovered widget if there is room, or else below it."""
        window = self._search_box.window()
        position = self._search_box.mapTo(window, QPoint(0, self._search_box.height()))
        if self._uncovered is None:
            return position
        corner = self._uncovered.mapTo(window, QPoint(self._uncovered.width(), self._uncovered.height()))
        left = math.ceil((corner.x() + _MARGIN) / _POSITION_STEP) * _POSITION_STEP
        if left + _MIN_WIDTH + _MARGIN <= window.width():
            return QPoint(left, position.y())
        return QPoint(position.x(), corner.y())


class CompletingLineEdit(QLineEdit):
    """A line edit that offers the headings of the open `catalogue` as the user types."""

    submitted = Signal()
    exited_down = Signal()

    def __init__(self, catalogue: CatalogueController) -> None:
        super().__init__()
        self._catalogue = catalogue
        self.completions = CompletionList(self)
        self.completions.exited_down.connect(self._exit_down)
        self._completion_timer = create_timer(self, 120, self._request_completions)
        self.textEdited.connect(self._schedule_completions)
        catalogue.switched.connect(self.cancel_completions)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Submit on Enter, dismiss completions on Escape, and move on with Down."""
        key = event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._submit()
        elif key == Qt.Key.Key_Escape:
            event.setAccepted(self.completions.isVisible())
            self.cancel_completions()
        elif key == Qt.Key.Key_Down and self.completions.isVisible():
            self._completion_timer.stop()
            self._catalogue.worker.cancel("completions")
            self.completions.focus_first_row()
        elif key == Qt.Key.Key_Down:
            self._exit_down()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Dismiss the completions unless they took the focus."""
        super().focusOutEvent(event)
        self.completions.dismiss_if_unfocused()

    def _submit(self) -> None:
        """Dismiss the completions and emit `submitted`."""
        self.cancel_completions()
        self.submitted.emit()

    def _exit_down(self) -> None:
        """Dismiss the completions and emit `exited_down`."""
        self.cancel_completions()
        self.exited_down.emit()

    def cancel_completions(self) -> None:
        """Cancel pending completions and hide the list."""
        self._completion_timer.stop()
        self._catalogue.worker.cancel("completions")
        self.completions.dismiss()

    def _request_completions(self) -> None:
        """Request completions if the text has at least two characters."""
        text = self.text()
        if len(text.strip()) < 2:
            self.completions.dismiss()
            return
        self._catalogue.submit(
            "completions",
            lambda catalogue: catalogue.complete(text, limit=MAX_COMPLETIONS),
            self.completions.show_headings,
            lambda _: self.completions.dismiss(),  # The search for the same text reports the error.
        )

    def _schedule_completions(self) -> None:
        """Replace any pending request by one after a pause in typing."""
        self._catalogue.worker.cancel("completions")
        self._completion_timer.start()
