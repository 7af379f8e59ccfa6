"""The application's text size, which can change while its windows are open."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QWidget

from pressmark_desktop.widgets import theme

TEXT_SCALES = (0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
_SCALE_PROPERTY = "textScale"


class _TextSizeNotifier(QObject):
    """A child of one widget. An event filter would cost a Python call for each of its events."""

    changed = Signal()


def get_text_scale() -> float:
    """Return the current multiple of the system's font size."""
    application = QApplication.instance()
    return float((application and application.property(_SCALE_PROPERTY)) or 1)


def set_text_scale(scale: float) -> None:
    """Make all text `scale` times the system's font size, including fonts that widgets have derived."""
    ratio, application = scale / get_text_scale(), QApplication.instance()
    if ratio == 1 or application is None:
        return
    derived_fonts = [
        (widget, widget.font())
        for widget in QApplication.allWidgets()
        if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont)
    ]
    application.setProperty(_SCALE_PROPERTY, scale)
    QApplication.setFont(theme.derive_font(QApplication.font(), ratio))
    for widget, font in derived_fonts:
        widget.setFont(theme.derive_font(font, ratio, bold=font.bold()))
    QApplication.sendPostedEvents(None, QEvent.Type.ApplicationFontChange)  # So that inherited fonts are new.
    for window in QApplication.topLevelWidgets():
        for notifier in window.findChildren(_TextSizeNotifier):
            notifier.changed.emit()


def follow_text_size(widget: QWidget, callback: Callable[[], object]) -> None:
    """Call `callback` after each change of the text size, for as long as `widget` exists."""
    _TextSizeNotifier(widget).changed.connect(callback)


def set_width_in_digits(widget: QWidget, digit_count: int) -> None:
    """Fix the width of `widget` at that of `digit_count` digits, at any text size."""

    def set_width() -> None:
        widget.setFixedWidth(widget.fontMetrics().horizontalAdvance("0" * digit_count))

    set_width()
    follow_text_size(widget, set_width)
