"""A tinted strip for notices."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from pressmark_desktop.widgets import theme


class Banner(QFrame):
    """An initially hidden strip, tinted with the color that `get_color` returns."""

    def __init__(self, get_color: Callable[[], QColor] = theme.get_warning_color) -> None:
        super().__init__()
        self._get_color = get_color
        self.setContentsMargins(10, 6, 10, 6)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw the tinted background and the bottom border."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.blend(self._get_color(), 0.13))
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme.blend(self._get_color(), 0.35))
