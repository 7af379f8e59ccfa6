"""Binds callbacks to timers, shortcuts and context menus, and classifies key presses."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QWidget

from pressmark_desktop.widgets.text_labels import escape_mnemonics


def is_search_keystroke(event: QKeyEvent) -> bool:
    """Return whether `event` is a letter or digit without Ctrl or Alt."""
    command_modifiers = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    return event.text().isalnum() and not event.modifiers() & command_modifiers


def create_timer(parent: QObject, milliseconds: int, callback: Callable[[], object]) -> QTimer:
    """Return a stopped single-shot timer that calls `callback` after `milliseconds`."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(callback)
    return timer


def add_shortcut(widget: QWidget, keys: str, callback: Callable[[], object]) -> None:
    """Call `callback` when `keys` are pressed while `widget` has the focus."""
    QShortcut(QKeySequence(keys), widget, callback).setContext(Qt.ShortcutContext.WidgetShortcut)


def show_context_menu(
    parent: QWidget, position: QPoint, entries: Iterable[tuple[str, Callable[[], object]]]
) -> None:
    """Show a menu of (text, callback) `entries` at `position` in `parent`."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, callback in entries:
        menu.addAction(escape_mnemonics(text), callback)
    menu.popup(parent.mapToGlobal(position))
