"""The kiosk's headings and large buttons. Its window's style sheet sets their fonts by `role`."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton

from pressmark_desktop.text.bidi import isolate_rtl
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import add_padding, create_column
from pressmark_desktop.widgets.text_labels import Label


def create_label(text: str, role: str = "") -> Label:
    """Return a wrapping plain-text label with the font of `role`: "", "title" or "heading"."""
    label = Label(isolate_rtl(text), wrap=True)
    label.setProperty("role", role)
    return label


class Card(QAbstractButton):
    """A full-width button with a `title` and further `lines`, all wrapped, that calls `callback`."""

    def __init__(self, title: str, lines: Sequence[str], callback: Callable[[], object]) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setAccessibleDescription(". ".join(lines))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        layout = create_column(create_label(title, "title"), *map(create_label, lines), spacing=2)
        self.setLayout(add_padding(layout, 14, 9))
        self.clicked.connect(lambda: callback())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move the focus with Up and Down, in tab order."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.focusNextPrevChild(event.key() == Qt.Key.Key_Down)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw the background, with a thick border if the card has the focus."""
        accent = theme.get_color(theme.Role.Highlight)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(accent, 3) if self.hasFocus() else QPen(theme.blend(accent, 0.4), 1))
            painter.setBrush(theme.blend(accent, 0.12 if self.underMouse() or self.hasFocus() else 0))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), 8, 8)
