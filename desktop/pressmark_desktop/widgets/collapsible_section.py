"""A section that expands and collapses under its heading."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QWidget
from superqt import QCollapsible

from pressmark_desktop.widgets import theme

_UNLIMITED_HEIGHT = (1 << 24) - 1
_ICON_SIZE = 12
_ARROW_DOWN = (QPointF(2, 4), QPointF(6, 8), QPointF(10, 4))
_ARROW_RIGHT = (QPointF(4, 2), QPointF(8, 6), QPointF(4, 10))


class CollapsibleSection(QCollapsible):
    """A heading that shows or hides `content`. The main window persists its state under `key`."""

    def __init__(
        self, key: str, title: str, content: QWidget, *, is_expanded: bool = False, secondary: bool = False
    ) -> None:
        super().__init__(title)
        self.key, self.button = key, self.toggleButton()
        self.button.setAutoDefault(False)
        self.button.setFont(theme.derive_font(self.font(), bold=not secondary))
        self.setDuration(0)
        self.content().deleteLater()
        self.content().hide()
        self.setContent(content)
        if layout := self.layout():
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self._apply_theme()
        self.toggled.connect(self._show_content)
        self.button.setChecked(is_expanded)
        self._show_content(is_expanded)

    def changeEvent(self, event: QEvent) -> None:
        """Follow palette changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._apply_theme()

    def _show_content(self, is_expanded: bool) -> None:
        """Hide collapsed content from the keyboard too, and let expanded content change its height."""
        self.content().setMaximumHeight(_UNLIMITED_HEIGHT)
        self.content().setVisible(is_expanded)

    def _apply_theme(self) -> None:
        """Color the heading and its arrows for the current palette, with a visible focus."""
        self.setExpandedIcon(self._create_arrow(_ARROW_DOWN))
        self.setCollapsedIcon(self._create_arrow(_ARROW_RIGHT))
        text_color, focus_color = (
            theme.get_color(theme.Role.WindowText).name(),
            theme.get_selection_color().name(),
        )
        self.toggleButton().setStyleSheet(
            "QPushButton { text-align: left; border: none; outline: none; padding: 3px 0 }"
            f"QPushButton {{ color: {text_color} }}"
            f"QPushButton:focus {{ background: {focus_color} }}"
        )

    def _create_arrow(self, points: Sequence[QPointF]) -> QIcon:
        """Return an icon of a line through `points`."""
        pixmap = QPixmap(QSize(_ICON_SIZE, _ICON_SIZE) * self.devicePixelRatio())
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.get_secondary_color())
            painter.drawPolyline(list(points))
        return QIcon(pixmap)
