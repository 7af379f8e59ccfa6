"""Finds the controls for which a screen reader would announce no name."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QProgressBar,
    QTabBar,
    QWidget,
)


def find_unnamed_widgets(root):
    """Return a description of each control in `root` whose accessible name has no letter or digit."""
    return [
        _describe_widget(widget)
        for widget in root.findChildren(QWidget)
        if _is_control(widget) and not any(map(str.isalnum, _get_accessible_name(widget)))
    ]


def _is_control(widget):
    """Return whether `widget` takes the focus, a click or shows data, and is not part of another control."""
    if widget.objectName().startswith("qt_") or isinstance(widget, QTabBar):
        return False
    parent = widget.parentWidget()
    while parent:
        if isinstance(parent, QComboBox | QAbstractSpinBox | QTabBar):
            return False
        parent = parent.parentWidget()
    takes_focus = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and not widget.focusProxy()
    is_shown = widget.isVisibleTo(widget.window()) or not isinstance(widget, QAbstractButton)
    return is_shown and bool(
        takes_focus or isinstance(widget, QAbstractButton | QProgressBar | QGraphicsView)
    )


def _get_accessible_name(widget):
    """Return the name that Qt gives to assistive technology. For a combo box that may be its value."""
    if isinstance(widget, QComboBox):
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def _describe_widget(widget):
    """Return the classes of `widget` and its ancestors, innermost first."""
    parent = widget.parentWidget()
    return type(widget).__name__ + (f" < {_describe_widget(parent)}" if parent else "")
