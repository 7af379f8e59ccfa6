"""A vertical scroll area."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QSizePolicy

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import wrap_layout


class VerticalScrollArea(QScrollArea):
    """A frameless scroll area that scrolls vertically only.

    With `document_background` it uses the base color. With `fit_content` it requests only its content's
    height.
    """

    def __init__(self, *, document_background: bool = False, fit_content: bool = False) -> None:
        super().__init__()
        self._fit_content = fit_content
        if fit_content:
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if document_background:
            self.viewport().setBackgroundRole(theme.Role.Base)

    def set_content(self, layout: QLayout) -> None:
        """Make `layout` the scrolled content."""
        self.setWidget(wrap_layout(layout))

    def sizeHint(self) -> QSize:
        """Return the content's size hint with `fit_content`, or else a small default."""
        content = self.widget()
        return content.sizeHint() if self._fit_content and content else QSize(100, 100)

    def minimumSizeHint(self) -> QSize:
        """Allow shrinking to about two rows."""
        return QSize(super().minimumSizeHint().width(), min(self.sizeHint().height(), 48))

    def viewportEvent(self, event: QEvent) -> bool:
        """Propagate changes of the content's size with `fit_content`."""
        if self._fit_content and event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().viewportEvent(event)
