"""Check boxes whose outline stays visible in dark mode, where Qt's own has almost no contrast."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QStyle, QStyledItemDelegate, QStyleOptionButton, QStyleOptionViewItem

from pressmark_desktop.widgets import theme


def _draw_outline(painter: QPainter, indicator: QRect) -> None:
    """Outline the check `indicator` in the secondary text color."""
    painter.setPen(theme.get_secondary_color())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(indicator.adjusted(1, 1, -1, -1))


class CheckBox(QCheckBox):
    """A check box that is outlined in dark mode."""

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the check box, then its outline."""
        super().paintEvent(event)
        if theme.is_dark():
            option = QStyleOptionButton()
            self.initStyleOption(option)
            with QPainter(self) as painter:
                _draw_outline(
                    painter, self.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, self)
                )


class CheckItemDelegate(QStyledItemDelegate):
    """Outlines the check indicator of each item in dark mode."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        """Draw the item at `index`, then the outline of its indicator."""
        super().paint(painter, option, index)
        if theme.is_dark():
            item_option = QStyleOptionViewItem(option)
            self.initStyleOption(item_option, index)
            element = QStyle.SubElement.SE_ItemViewItemCheckIndicator
            painter.save()
            _draw_outline(painter, option.widget.style().subElementRect(element, item_option, option.widget))
            painter.restore()
