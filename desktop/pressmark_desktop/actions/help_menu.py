"""The Help menu."""

lazy from importlib.metadata import version

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets.message_boxes import show_message
lazy from pressmark_desktop.dialogs.manual import ManualDialog


class HelpMenu(Menu):
    """The manual and the About box."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("HelpMenu", "&Help"))
        self.add_action(self.tr("&Manual"), self._open_manual, "F1")
        self.add_action(self.tr("&About Pressmark"), self._show_about)

    def _open_manual(self) -> None:
        """Show the manual, reusing its window if it is open."""
        manual = self._parent.findChild(ManualDialog) or ManualDialog(self._parent)
        manual.show()
        manual.activateWindow()

    def _show_about(self) -> None:
        """Show the version and licence."""
        text = self.tr(
            "Pressmark {0}\n\nAn offline library catalogue that explains every score. MIT licence."
        )
        show_message(self._parent, text.format(version("pressmark")), warning=False)
