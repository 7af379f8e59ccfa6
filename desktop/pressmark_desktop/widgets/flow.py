"""A container that wraps its children into rows."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget
from superqt import QFlowLayout

from pressmark_desktop.widgets.layouts import replace_widgets

_GAP = 5


class FlowContainer(QWidget):
    """Lays out its children left to right, wrapping at its width. Hidden while empty."""

    def __init__(self) -> None:
        super().__init__()
        self._children: Sequence[QWidget] = ()
        self._layout = QFlowLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setHorizontalSpacing(_GAP)
        self._layout.setVerticalSpacing(_GAP)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    def set_widgets(self, children: Sequence[QWidget]) -> None:
        """Replace the content with `children`, keeping the tab order and the index of the focus."""
        focus_index = next((index for index, child in enumerate(self._children) if child.hasFocus()), None)
        self._children = children
        replace_widgets(self._layout, children)
        previous: QWidget = self
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Qt orders only widgets that can take the focus.
        for child in children:
            if child.focusPolicy() != Qt.FocusPolicy.NoFocus:
                QWidget.setTabOrder(previous, child)
                previous = child
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._fit_children()
        self.setVisible(bool(children))
        if focus_index is not None and children:  # So that the keyboard can remove one chip after another.
            children[min(focus_index, len(children) - 1)].setFocus()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        """Fit the children to the new width."""
        self._fit_children()

    def _fit_children(self) -> None:
        """Limit each child to this widget's width, and take exactly the height of the wrapped rows."""
        for child in self._children:
            child.setMaximumWidth(self.width())
        self.setFixedHeight(self._layout.heightForWidth(self.width()))
