"""Drives the window through real mouse and keyboard events."""

import PySide6
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QScrollArea,
)

from pressmark_desktop.workers.process_job import ProcessJob

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
TIMEOUT_MS = 300_000  # The first search of a fresh installation compiles the kernels.
IDLE_PASS_COUNT = 5
JOB_POLL_INTERVAL_MS = 500


def get_cells(tree):
    """Return the text of each top-level row of `tree`, as tuples."""
    items = (tree.topLevelItem(row) for row in range(tree.topLevelItemCount()))
    return [tuple(item.text(column).strip() for column in range(tree.columnCount())) for item in items]


class WindowDriver:
    """Each action waits until `window` is idle."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.controllers = qtbot, window, window.controllers

    def activate_window(self):
        """Give the main window the keyboard focus."""
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def wait_until_idle(self, *, jobs=True):
        """Wait for all requests and short timers, and with `jobs` for all jobs."""

        def is_idle():
            QApplication.processEvents()
            if jobs and (running := [job for job in self.window.findChildren(ProcessJob) if job.is_running]):
                # Polling every 10 ms would take CPU time from the job. An aborted job emits no signal.
                self.qtbot.waitSignal(running[0].ended, timeout=JOB_POLL_INTERVAL_MS, raising=False).wait()
                return False
            return self.controllers.is_idle and not any(
                timer.isActive() and timer.isSingleShot() and timer.interval() < 1000
                for timer in self.window.findChildren(QTimer)
            )

        # A result's callback posts events that show new widgets and lay them out, one level in each pass.
        self.qtbot.waitUntil(lambda: all(is_idle() for _ in range(IDLE_PASS_COUNT)), timeout=TIMEOUT_MS)

    def type_text(self, line_edit, text):
        """Replace the text of `line_edit` by typing `text`."""
        line_edit.setFocus()
        line_edit.selectAll()
        QTest.keyClick(line_edit, Qt.Key.Key_Backspace)
        QTest.keyClicks(line_edit, text)
        self.wait_until_idle()

    def search(self, text):
        """Type `text` in the search box and press Enter."""
        line_edit = self.window.top_bar.search_box
        self.activate_window()
        line_edit.setFocus()
        line_edit.selectAll()
        QTest.keyClick(line_edit, Qt.Key.Key_Backspace)
        QTest.keyClicks(line_edit, text)
        self.press_keys("Return", line_edit)

    def press_keys(self, keys, widget=None):
        """Press `keys` in `widget`, or in whatever has the focus."""
        if widget is None:
            self.activate_window()
        else:
            widget.setFocus()
        target = widget or QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
        combination = QKeySequence(keys)[0]
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        self.wait_until_idle()

    def click(self, widget, position=None, modifiers=NO_MODIFIER, *, jobs=True):
        """Click `widget` at `position`, or at its center."""
        assert widget.isVisible() and widget.isEnabled()
        # Through the native window, so that whatever lies over the widget gets the click instead.
        window, position = widget.window(), position or widget.rect().center()
        for area in window.findChildren(QScrollArea):
            if (content := area.widget()).isAncestorOf(widget):
                area.ensureVisible(*widget.mapTo(content, position).toTuple(), 4, 4)
        QTest.mouseClick(window.windowHandle(), LEFT, modifiers, widget.mapTo(window, position))
        self.wait_until_idle(jobs=jobs)

    def get_buttons(self, parent):
        """Return the visible buttons in `parent` by text."""
        buttons = [button for button in parent.findChildren(QAbstractButton) if button.isVisible()]
        return {button.text().replace("&", ""): button for button in buttons}

    def click_button(self, text, parent=None, *, jobs=True):
        """Click the button labelled `text` in `parent`, or in the current dialog."""
        self.click(self.get_buttons(parent or self.get_dialog())[text], jobs=jobs)

    def click_row(self, tree, text):
        """Click the row of `tree` whose first cell is `text`."""
        item = tree.topLevelItem([row[0] for row in get_cells(tree)].index(text))
        tree.scrollToItem(item)
        self.click(tree.viewport(), tree.visualItemRect(item).center())

    def click_result(self, row_index, modifiers=NO_MODIFIER):
        """Click the result at `row_index`."""
        view = self.window.results.view
        self.click(view.viewport(), view.visualRect(view.model().index(row_index)).center(), modifiers)

    def click_tab(self, tabs, text):
        """Click the tab of `tabs` labelled `text`."""
        bar = tabs.tabBar()
        self.click(
            bar, bar.tabRect([bar.tabText(index) for index in range(bar.count())].index(text)).center()
        )

    def click_text(self, browser, text):
        """Click the first occurrence of `text` in `browser`."""
        cursor = browser.document().find(text)
        cursor.setPosition(cursor.selectionStart() + 2)
        browser.setTextCursor(cursor)
        self.click(browser.viewport(), browser.cursorRect(cursor).center())

    def select_option(self, combo_box, text):
        """Select `text` in `combo_box`. The native window is bypassed: its release event would close the
        list.
        """
        QTest.mouseClick(combo_box, LEFT)
        view, index = combo_box.view(), combo_box.model().index(combo_box.findText(text), 0)
        assert index.isValid()
        view.scrollTo(index)
        position = view.visualRect(index).intersected(view.viewport().rect()).center()
        # The list takes no click until the pointer has moved over it.
        move = QMouseEvent(
            QEvent.Type.MouseMove,
            position,
            view.viewport().mapToGlobal(position),
            NO_BUTTON,
            NO_BUTTON,
            NO_MODIFIER,
        )
        QApplication.sendEvent(view.viewport(), move)
        QTest.mouseClick(view.viewport(), LEFT, NO_MODIFIER, position)
        self.wait_until_idle()

    def drag(self, widget, *points):
        """Drag the mouse through `points` in `widget`."""
        QTest.mousePress(widget, LEFT, NO_MODIFIER, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
            self.wait_until_idle()
        QTest.mouseRelease(widget, LEFT, NO_MODIFIER, points[-1])
        self.wait_until_idle()

    def click_menu(self, *path):
        """Click each menu label in `path` in turn."""
        menu = self.window.menuBar()
        for text in path:
            self.click_menu_item(text, menu)
            menu = QApplication.activePopupWidget()

    def click_menu_item(self, text, menu=None):
        """Click the item `text` in `menu`, or in the open popup."""
        menu = menu or QApplication.activePopupWidget()
        action = {action.text().replace("&", ""): action for action in menu.actions()}[text]
        assert action.isEnabled()
        QTest.mouseClick(menu, LEFT, NO_MODIFIER, menu.actionGeometry(action).center())
        if action.menu():
            self.qtbot.waitUntil(action.menu().isVisible)
        else:
            self.wait_until_idle()

    def drop_files(self, *paths):
        """Drop `paths` on the window."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        details = (Qt.DropAction.CopyAction, data, LEFT, NO_MODIFIER)
        position = QPointF(5, 5)
        # Qt 6.12 deprecates the only constructor that earlier versions have.
        enter_position = position if PySide6.__version_info__ >= (6, 12) else position.toPoint()
        QApplication.sendEvent(self.window, QDragEnterEvent(enter_position, *details))
        QApplication.sendEvent(self.window, QDropEvent(position, *details))
        self.wait_until_idle()

    def get_dialogs(self):
        """Return the visible dialogs."""
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def get_dialog(self):
        """Return the modal dialog, or else the newest visible one."""
        return QApplication.activeModalWidget() or self.get_dialogs()[-1]

    def answer_prompt(self, text):
        """Enter `text` in the dialog that asks for a name or a path."""
        dialog = self.get_dialog()
        line_edit = dialog.findChild(QLineEdit, "fileNameEdit" if isinstance(dialog, QFileDialog) else "")
        self.type_text(line_edit, str(text))
        if popup := QApplication.activePopupWidget():
            popup.close()
        self.press_keys("Return", line_edit)

    def get_result_ids(self):
        """Return the record ids of the first 20 rows, down to any divider."""
        return self.get_row_ids()[: self.window.results.model.divider_row]

    def get_row_ids(self):
        """Return the record ids of the first 20 rows, including the closest others."""
        model = self.window.results.model
        return [model.get_row(row_index).hit.record.id for row_index in range(min(model.rowCount(), 20))]

    def get_row_lines(self, row_index):
        """Return the lines that a screen reader gets for the result at `row_index`."""
        index = self.window.results.model.index(row_index)
        return index.data(Qt.ItemDataRole.AccessibleTextRole).splitlines()

    def get_count_text(self):
        """Return the result count as displayed."""
        return self.window.results.count_label.text()

    def get_record_text(self):
        """Return the text of the Record tab."""
        return self.window.details.record.toPlainText()

    def close_window(self):
        """Close all popups, abort all jobs and close the window."""
        for popup in (*self.window.findChildren(QMenu), *self.get_dialogs()):
            popup.close()
        for job in self.window.findChildren(ProcessJob):
            job.abort()
        self.window.close()
