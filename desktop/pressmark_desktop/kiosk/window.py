"""The kiosk's window: a search box above one scrolling page, cleared after an idle timeout."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QClipboard,
    QCloseEvent,
    QKeyEvent,
    QShortcut,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QMainWindow, QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.kiosk import pages
from pressmark_desktop.kiosk.cards import Card
from pressmark_desktop.kiosk.content import KioskSearch, Results, Welcome, Work
from pressmark_desktop.kiosk.controller import KioskController
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.text import labels
from pressmark_desktop.views.search.completions import CompletingLineEdit
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.events import create_timer, is_search_keystroke
from pressmark_desktop.widgets.layouts import Separator, add_padding, create_column, create_row, wrap_layout
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label
from pressmark_desktop.workers.process_job import ProcessJob

IDLE_TIMEOUT_MS = 120_000
_TYPING_DELAY_MS = 300
"""The pause in typing after which the page is replaced."""
POINT_SIZES = (12, 14, 17, 20, 24)
_DEFAULT_SIZE_INDEX = 1
_MAX_HEADER_POINT_SIZE = 17
"""Larger controls would leave a small screen no room for the page."""
_STYLE_SHEET = """
    * {{ font-size: {header}pt }}
    QScrollArea *, QLineEdit {{ font-size: {text}pt }}
    QScrollArea QComboBox {{ font-size: {header}pt }}
    *[role="title"] {{ font-weight: bold }}
    *[role="heading"] {{ font-size: {heading}pt; font-weight: bold }}
    *[role="footer"] {{ font-size: {footer}pt }}
    QPushButton {{ padding: 0.2em 0.6em }}
"""
_INPUT_EVENTS = (
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.Wheel,
    QEvent.Type.TouchBegin,
)


class KioskWindow(QMainWindow):
    """Searches the public view of `location`, under the heading `library_name` or the catalogue's name."""

    def __init__(self, location: Location, library_name: str = "") -> None:
        super().__init__()
        self.settings = Settings()
        theme.set_appearance(self.settings.get_text("appearance", "system"))
        self.controllers = controller = KioskController(self, location)
        self._library_name, self._size_index, self._is_help_shown = library_name, _DEFAULT_SIZE_INDEX, False
        self._focus_names: list[str] = []  # For each page of the history, the control that had the focus.
        self.name_label, self.footer = ElidedLabel(library_name), ElidedLabel()
        self.back_button = create_button(self.tr("Back"), self._go_back)
        self.search_box = CompletingLineEdit(controller.catalogue)
        self.smaller_button = create_button("A−", lambda: self._set_text_size(self._size_index - 1))
        self.larger_button = create_button("A+", lambda: self._set_text_size(self._size_index + 1))
        self.page = VerticalScrollArea(document_background=True)
        self.idle_timer = create_timer(self, IDLE_TIMEOUT_MS, self.reset)
        self._typing_timer = create_timer(self, _TYPING_DELAY_MS, self._search_typed_text)
        self._is_card_awaited = False
        self._build_layout()
        self._set_text_size(_DEFAULT_SIZE_INDEX)
        self.show_message(self.tr("Opening the catalogue…"))

        self.search_box.textEdited.connect(lambda: self._typing_timer.start())
        self.search_box.submitted.connect(self._search)
        self.search_box.exited_down.connect(self._focus_first_card)
        self.search_box.completions.heading_selected.connect(self._search_heading)
        QShortcut("F1", self, self._show_help)
        for keys, button in (("Ctrl++", self.larger_button), ("Ctrl+-", self.smaller_button)):
            button.setShortcut(keys)
        controller.page_ready.connect(self._show_page)
        controller.failed.connect(partial(self.show_message, self.tr("That did not work. Ask at the desk.")))
        controller.catalogue.warning_changed.connect(self._update_catalogue_status)
        controller.catalogue.upgrade_started.connect(lambda title, _: self.show_message(title))
        self.create()  # All input passes through the native window, whichever widget it is for.
        self.windowHandle().installEventFilter(self)

    def show_message(self, heading: str, detail: str = "") -> None:
        """Replace the page with `heading` and `detail`."""
        self._set_page(pages.iter_message_widgets(heading, detail))

    def reset(self) -> None:
        """Clear the previous reader's searches, text size and clipboard."""
        if popup := QApplication.activePopupWidget():
            popup.close()
        self._stop_typing()
        self.search_box.setText("")  # Also clears the undo stack.
        self.search_box.setFocus()
        self._focus_names = []
        self._set_text_size(_DEFAULT_SIZE_INDEX)
        self.controllers.clear_history()
        if self.controllers.catalogue.info:
            self.show_message("")
        QApplication.clipboard().clear()
        QApplication.clipboard().clear(QClipboard.Mode.Selection)
        self.idle_timer.stop()

    def event(self, event: QEvent) -> bool:
        """Apply the style sheet again when the system's colors change, since it freezes the old palette."""
        if event.type() == QEvent.Type.ApplicationPaletteChange:
            QTimer.singleShot(0, self, lambda: self.setStyleSheet(self.styleSheet()))
        return super().event(event)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        """Restart the idle timer on any user input; the event is never consumed."""
        if event.type() in _INPUT_EVENTS:
            self.idle_timer.start()
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the focused widget ignored. A letter or digit starts a new search."""
        focused = self.focusWidget()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(focused, QAbstractButton):
            focused.click()
        elif event.key() == Qt.Key.Key_Escape:
            self._go_back()
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.page.keyPressEvent(event)
        elif is_search_keystroke(event) and focused is not self.search_box:
            self.search_box.setFocus()
            self.search_box.selectAll()
            self.search_box.keyPressEvent(event)

    def closeEvent(self, _event: QCloseEvent) -> None:
        """Abort any warm-up job, stop the worker and close the catalogue."""
        for job in self.findChildren(ProcessJob):
            job.abort()
        self.controllers.retry_timer.stop()
        self.controllers.catalogue.close()

    def _build_layout(self) -> None:
        """Arrange the header, the page and the footer, and name them."""
        self.setWindowTitle("Pressmark")
        self.setWindowIcon(theme.load_icon())
        self.name_label.setProperty("role", "title")
        self.footer.setProperty("role", "footer")
        self.search_box.setAccessibleName(self.tr("Search the catalogue"))
        self.search_box.setPlaceholderText(self.tr("Title, author or subject"))
        self.search_box.setAcceptDrops(False)
        self.search_box.setTextMargins(6, 3, 6, 3)
        self.smaller_button.setAccessibleName(self.tr("Smaller text"))
        self.larger_button.setAccessibleName(self.tr("Larger text"))
        self.page.setAccessibleName(self.tr("Page"))
        top_row = create_row(
            self.name_label,
            self.smaller_button,
            self.larger_button,
            create_button(self.tr("Help"), self._show_help),
            create_button(self.tr("Start again"), self.reset),
        )
        top_row.setStretch(0, 1)
        search_row = create_row(
            self.back_button, self.search_box, create_button(self.tr("Search"), self._search)
        )
        header = add_padding(create_column(top_row, search_row, spacing=8), 20, 10)
        footer = add_padding(create_row(self.footer), 20, 4)
        layout = create_column(header, Separator(), self.page, Separator(), footer, spacing=0)
        layout.setStretchFactor(self.page, 1)
        self.setCentralWidget(wrap_layout(layout))
        self.search_box.setFocus()

    def _set_text_size(self, size_index: int) -> None:
        """Apply `POINT_SIZES[size_index]`, or the nearest size if the index is out of range."""
        self._size_index = min(max(size_index, 0), len(POINT_SIZES) - 1)
        text_size = POINT_SIZES[self._size_index]
        header_size = min(text_size, _MAX_HEADER_POINT_SIZE)
        self.setStyleSheet(
            _STYLE_SHEET.format(
                text=text_size, heading=1.25 * text_size, header=header_size, footer=0.8 * header_size
            )
        )

    def _search(self) -> None:
        """Search for the text in the box, unless it is blank. It is selected, so that a scan replaces it."""
        self._stop_typing()
        if text := self.search_box.text().strip():
            self.idle_timer.start()
            self.search_box.selectAll()
            self.controllers.show_results(KioskSearch(text))

    def _search_typed_text(self) -> None:
        """Show the results of the unfinished text in the box, or the earlier page if it is blank."""
        if text := self.search_box.text().strip():
            self.controllers.show_results(KioskSearch(text, is_typing=True))
        elif self.controllers.is_typing:
            self.controllers.go_back()

    def _search_heading(self, heading: pressmark.Heading) -> None:
        """Search for the records of the completion `heading`."""
        self._stop_typing()
        self.search_box.selectAll()
        self.controllers.show_heading(heading)

    def _stop_typing(self) -> None:
        """Cancel the search and the completions that typing has scheduled."""
        self._typing_timer.stop()
        self._is_card_awaited = False
        self.search_box.cancel_completions()

    def _go_back(self) -> None:
        """Leave the help page, or else go to the previous page."""
        self._stop_typing()
        if self._is_help_shown:
            self.controllers.reload_page()
        else:
            self.controllers.go_back()

    def _show_help(self) -> None:
        """Replace the page with the help."""
        self._stop_typing()
        self._set_page(pages.iter_help_widgets(), is_help=True)

    def _focus_first_card(self) -> None:
        """Focus the first card of the page, if it has one, or of the page that is being fetched."""
        if self._typing_timer.isActive():
            self._search()
        self._is_card_awaited = self.controllers.is_loading
        if not self._is_card_awaited and (card := self.page.findChild(Card)):
            card.setFocus(Qt.FocusReason.TabFocusReason)

    def _show_page(self, content: Welcome | Results | Work) -> None:
        """Display `content`, and in the box the text that it results from."""
        match content:
            case Welcome():
                self._set_page(pages.iter_welcome_widgets(self.controllers, content))
            case Results():
                if not self.search_box.hasFocus() or self.search_box.hasSelectedText():
                    self.search_box.setText(content.search.text)
                    self.search_box.selectAll()
                self._set_page(pages.iter_results_widgets(self.controllers, content))
            case Work():
                self._set_page(pages.iter_work_widgets(self.controllers, content))
        if self._is_card_awaited:
            self._focus_first_card()

    def _set_page(self, widgets: Iterable[QWidget], *, is_help: bool = False) -> None:
        """Replace the page with `widgets` and announce its first label to screen readers.

        The focus moves to the new control with the old one's object name, or else to the search box.
        """
        self._is_help_shown = is_help
        focused = self.focusWidget()
        focused_name = self._update_focus_names(focused.objectName() if focused else "")
        if focused is None or focused is self.back_button or self.page.isAncestorOf(focused):
            self.search_box.setFocus()
            self.search_box.selectAll()
        if old_content := self.page.takeWidget():
            old_content.deleteLater()  # The card that was clicked may still be handling its event.
        self.page.set_content(add_padding(create_column(*widgets, None, spacing=8), 20, 12))
        self.back_button.setEnabled(is_help or self.controllers.history_depth > 0)
        controls = [
            child
            for child in self.findChildren(QWidget)
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.window() is self
        ]
        controls.sort(key=self.page.isAncestorOf)
        for first, second in pairwise(controls):
            self.setTabOrder(first, second)
        if focused_name and (successor := self.page.findChild(QWidget, focused_name)):
            successor.setFocus()
            QTimer.singleShot(0, successor, partial(self.page.ensureWidgetVisible, successor))
        if label := self.page.findChild(Label):
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, label.text()))

    def _update_focus_names(self, name: str) -> str:
        """Return the object name to focus on the new page, given the focused `name` on the old one.

        Going back restores the focus that the earlier page had.
        """
        depth, names = self.controllers.history_depth, self._focus_names
        self._focus_names = [*names, name][:depth]
        return names[depth] if depth < len(names) else name

    def _update_catalogue_status(self, warning: str) -> None:
        """Show the catalogue's name and date, or else the `warning` that says why it cannot be opened."""
        if (info := self.controllers.catalogue.info) is None:
            self.show_message(self.tr("The catalogue cannot be reached. Ask at the desk."), warning)
            return
        self.name_label.setText(self._library_name or info.name)
        export_dates = set(info.export_dates.values()) or {info.updated.astimezone().date()}
        pattern = (
            self.tr("Copies are shown as they were on {0}.")
            if len(export_dates) == 1
            else self.tr("Copies are shown as they were on {0} or later.")
        )
        text = pattern.format(labels.format_iso_date(min(export_dates).isoformat()))
        self.footer.setText(f"{text} {self.tr('A later update is overdue.')}" if warning else text)
