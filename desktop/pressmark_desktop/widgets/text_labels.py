"""Labels and escaping functions that keep user text from being interpreted as markup."""

import html

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QEnterEvent, QPalette
from PySide6.QtWidgets import QLabel
from superqt import QElidingLabel

from pressmark_desktop.text.bidi import isolate_quotations
from pressmark_desktop.widgets import theme

_ELISION_MARGIN = 4
"""Spare pixels without which `QElidingLabel` elides a text that just fits."""


class Label(QLabel):
    """A plain-text label; its text is never interpreted as markup."""

    def __init__(
        self,
        text: str = "",
        *,
        wrap: bool = False,
        secondary: bool = False,
        scale: float = 1,
        bold: bool = False,
    ) -> None:
        self._is_secondary = secondary
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setFont(theme.derive_font(self.font(), scale, bold=bold))
        if wrap:
            self.setMinimumWidth(40)  # Otherwise one long word would widen the pane.
        self._update_color()

    def setText(self, text: str, /) -> None:
        """Set `text`, isolating right-to-left quotations."""
        super().setText(isolate_quotations(text))

    def changeEvent(self, event: QEvent) -> None:
        """Follow palette changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._update_color()

    def _update_color(self) -> None:
        """Apply the secondary text color if this label uses it."""
        if self._is_secondary and self.palette().color(self.foregroundRole()) != theme.get_secondary_color():
            palette = QPalette()
            palette.setColor(theme.Role.Text, theme.get_secondary_color())
            palette.setColor(theme.Role.WindowText, theme.get_secondary_color())
            self.setPalette(palette)


class ElidedLabel(Label, QElidingLabel):
    """A single-line label that is elided when it does not fit, with the full text as its tooltip."""

    def setText(self, text: str, /) -> None:
        """Set `text`, on one line."""
        super().setText(text.replace("\n", " "))
        self.updateGeometry()

    def clear(self) -> None:
        """Remove the text."""
        self.setText("")

    def sizeHint(self) -> QSize:
        """Request the width of the full text, and not of the elided one."""
        width = self.fontMetrics().horizontalAdvance(self.text()) + _ELISION_MARGIN
        return QSize(width, self.fontMetrics().height()).grownBy(self.contentsMargins())

    def minimumSizeHint(self) -> QSize:
        """Allow any width that has room for the ellipsis."""
        return QSize(20, self.fontMetrics().height()).grownBy(self.contentsMargins())

    def enterEvent(self, _event: QEnterEvent) -> None:
        """Offer the full text as a tooltip if it is elided."""
        self.setToolTip(to_tooltip(self.text()) if self.sizeHint().width() > self.width() else "")


def escape_mnemonics(text: str) -> str:
    """Return `text` escaped for a button or menu, where an ampersand would mark a mnemonic."""
    return text.replace("&", "&&")


def to_tooltip(text: str) -> str:
    """Return `text` as escaped HTML, since Qt guesses whether a tooltip is markup."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"
