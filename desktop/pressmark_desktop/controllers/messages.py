"""The channel through which any component reports to the user."""

from PySide6.QtCore import QObject, Signal


class MessageBus(QObject):
    """The status bar shows `status` messages, and the main window opens a message box for each `error`."""

    status = Signal(str)
    error = Signal(str)
