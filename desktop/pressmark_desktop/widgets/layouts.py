"""Helpers that build box layouts, and simple containers."""

from collections.abc import Iterable

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from pressmark_desktop.widgets import theme

LayoutItem = QWidget | QLayout | None
"""None stands for stretchable space."""


def create_row(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Return a horizontal layout of `items`."""
    return _populate_layout(QHBoxLayout(), items, spacing, margin)


def create_column(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Return a vertical layout of `items`."""
    return _populate_layout(QVBoxLayout(), items, spacing, margin)


def _populate_layout(
    layout: QBoxLayout, items: Iterable[LayoutItem], spacing: int, margin: int
) -> QBoxLayout:
    """Add `items` to `layout` and return it."""
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def wrap_layout(layout: QLayout) -> QWidget:
    """Return a plain widget that has `layout`."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def replace_widgets(layout: QLayout, widgets: Iterable[QWidget]) -> None:
    """Delete the widgets in `layout` and add `widgets`."""
    while (item := layout.takeAt(0)) is not None:
        if (old_widget := item.widget()) is not None:
            old_widget.hide()
            old_widget.deleteLater()
    for widget in widgets:
        layout.addWidget(widget)
        widget.show()


class Separator(QWidget):
    """A horizontal one-pixel line."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(1)

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Fill with the separator color."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.get_separator_color())


def add_padding(layout: QLayout, horizontal: int, vertical: int) -> QLayout:
    """Set the `horizontal` and `vertical` margins of `layout`, and return it."""
    layout.setContentsMargins(horizontal, vertical, horizontal, vertical)
    return layout
