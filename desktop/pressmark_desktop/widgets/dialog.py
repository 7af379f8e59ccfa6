"""The base class of the dialogs."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QToolButton, QWidget

from pressmark_desktop.widgets.layouts import LayoutItem, create_column


class Dialog(QDialog):
    """A dialog with a button box, which deletes itself when closed."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def showEvent(self, event: QShowEvent) -> None:
        """Shrink to fit the screen, and let Tab reach every button."""
        # Adding a button makes the default one the box's focus proxy, and Tab then skips the others.
        self.buttons.setFocusProxy(None)  # type: ignore[arg-type]
        self.buttons.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.resize(self.size().boundedTo(self.screen().availableSize() - QSize(16, 48)))
        super().showEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Make Enter press the focused button rather than the default one."""
        focused = self.focusWidget()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(
            focused, QPushButton | QToolButton
        ):
            focused.click()
        else:
            super().keyPressEvent(event)

    def set_content(self, *items: LayoutItem, accept_text: str = "") -> QPushButton:
        """Stack `items` above the buttons: `accept_text` and Cancel, or only Close. Returns the first of
        those.
        """
        standard = QDialogButtonBox.StandardButton
        button = self.buttons.addButton(standard.Cancel if accept_text else standard.Close)
        self.setLayout(create_column(*items, self.buttons, spacing=8, margin=14))
        button.setAutoDefault(False)
        button.setIcon(QIcon())
        if accept_text:
            button = self.buttons.addButton(accept_text, QDialogButtonBox.ButtonRole.AcceptRole)
            button.setDefault(True)
        return button

    def add_button(self, text: str, callback: Callable[[], object]) -> QPushButton:
        """Add and return a button labelled `text` that calls `callback`."""
        button = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: callback())
        return button
