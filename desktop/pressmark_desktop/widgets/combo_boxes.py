"""Combo boxes whose options carry values."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from pressmark_desktop.widgets.text_labels import to_tooltip


class _ComboBox(QComboBox):
    """A combo box that ignores the mouse wheel."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Pass the event to the parent."""
        event.ignore()  # Scrolling past a box must not change it.


def create_combo_box(name: str, options: Iterable[tuple[object, str]] = ()) -> QComboBox:
    """Return a combo box with the accessible `name` and the (value, label) `options`."""
    combo_box = _ComboBox()
    combo_box.setAccessibleName(name)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    for value, label in options:
        combo_box.addItem(label, value)
    return combo_box


def select_value(combo_box: QComboBox, value: object) -> None:
    """Select the option with `value`, or else the first."""
    combo_box.setCurrentIndex(max(combo_box.findData(value), 0))


def add_option(combo_box: QComboBox, value: object, label: str, description: str) -> None:
    """Append an option whose tooltip and accessible description are `description`."""
    combo_box.addItem(label, value)
    combo_box.setItemData(combo_box.count() - 1, to_tooltip(description), Qt.ItemDataRole.ToolTipRole)
    combo_box.setItemData(combo_box.count() - 1, description, Qt.ItemDataRole.AccessibleDescriptionRole)
