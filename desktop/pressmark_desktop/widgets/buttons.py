"""Push buttons, flat buttons and chips."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QPushButton, QSizePolicy, QToolButton

from pressmark_desktop.text.bidi import isolate_rtl
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.text_labels import escape_mnemonics


class Chip(QAbstractButton):
    """A small rounded button that calls `callback`: a removable filter or a suggested search."""

    def __init__(self, text: str, callback: Callable[[], object], suffix: str = "") -> None:
        super().__init__()
        self.setText(escape_mnemonics(text))
        self.setAccessibleName(text)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: callback())
        self._display_text = (
            isolate_rtl(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 300)) + suffix
        )

    def sizeHint(self) -> QSize:
        """Fit the text with padding."""
        return QSize(
            self.fontMetrics().horizontalAdvance(self._display_text) + 22, self.fontMetrics().height() + 6
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Activate on Enter as well as Space."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw the rounded outline and the text."""
        accent = theme.get_color(theme.Role.Highlight)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(accent if self.hasFocus() else theme.blend(accent, 0.4))
            painter.setBrush(theme.blend(accent, 0.25 if self.underMouse() or self.hasFocus() else 0.08))
            rect = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
            painter.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2)
            painter.setPen(theme.get_color(theme.Role.Text))
            painter.drawText(
                rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, self._display_text
            )


def create_button(text: str, callback: Callable[[], object]) -> QPushButton:
    """Return a push button labelled `text` that calls `callback`."""
    button = QPushButton(text)
    button.setAutoDefault(False)
    button.clicked.connect(lambda: callback())
    return button


def create_flat_button(text: str, callback: Callable[[], object], name: str = "") -> QToolButton:
    """Return a borderless button that calls `callback`; `name` is its tooltip and accessible name."""
    button = QToolButton()
    button.setText(text)
    button.setAutoRaise(True)
    button.setAccessibleName(name or text)
    button.setToolTip(name)
    button.clicked.connect(lambda: callback())
    return button


def add_clear_button(line_edit: QLineEdit) -> None:
    """Enable the clear button of `line_edit`, and give it the accessible name that Qt does not."""
    line_edit.setClearButtonEnabled(True)
    for button in line_edit.findChildren(QToolButton):
        button.setAccessibleName(QCoreApplication.translate("buttons", "Clear the text"))
