"""Logs unexpected errors and tells the user, so that the window never fails silently."""

import ctypes
import sys
import threading
from types import TracebackType

lazy from PySide6.QtCore import QTimer
lazy from PySide6.QtWidgets import QApplication, QWidget

from pressmark.util import is_logged, log_error, log_previous_crash
lazy from pressmark_desktop.widgets.message_boxes import show_message

_MB_ICONERROR = 0x10


def show_fatal_message(text: str) -> None:
    """Show `text` without Qt: on the standard error stream, or where there is none in a system dialog."""
    if sys.stderr:
        print(text, file=sys.stderr, flush=True)
    elif sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, text, "Pressmark", _MB_ICONERROR)


def install_error_hooks(window: QWidget, *, is_interactive: bool) -> None:
    """Log every uncaught exception, and any earlier crash. If `is_interactive`, also say so over `window`."""

    def notify_user(message: str) -> None:
        if message and is_interactive:
            # The timer moves the call to the UI thread, and out of any paint event.
            QTimer.singleShot(
                0, window, lambda: show_message(QApplication.activeModalWidget() or window, message)
            )

    def handle_exception(
        _type: object, error: BaseException | None, _traceback: TracebackType | None
    ) -> None:
        # An error in a paint event recurs, and each message box would cause another.
        if error and not is_logged(error):
            notify_user(log_error(error))

    sys.excepthook = handle_exception
    threading.excepthook = lambda hook: handle_exception(hook.exc_type, hook.exc_value, hook.exc_traceback)
    notify_user(log_previous_crash())
