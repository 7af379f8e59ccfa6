"""The Collection menu. Its dialogs are imported when first used."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.widgets.text_labels import escape_mnemonics
lazy from pressmark_desktop.dialogs.collection.acquisitions import AcquisitionsDialog
lazy from pressmark_desktop.dialogs.collection.bibliography import BibliographyDialog
lazy from pressmark_desktop.dialogs.collection.duplicates import DuplicatesDialog
lazy from pressmark_desktop.dialogs.collection.inventory import InventoryDialog
lazy from pressmark_desktop.dialogs.collection.list_editor import ListEditorDialog
lazy from pressmark_desktop.dialogs.collection.matching import MatchDialog
lazy from pressmark_desktop.dialogs.collection.pull_list import PullListDialog
lazy from pressmark_desktop.dialogs.collection.quality import QualityDialog
lazy from pressmark_desktop.dialogs.collection.reports import ReportDialog


class CollectionMenu(Menu):
    """Opens the tools for collection work, lists and bibliographies."""

    def __init__(self, parent: QWidget, controllers: Controllers, settings: Settings) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("CollectionMenu", "C&ollection"))
        self._add_tool(self.tr("&Duplicates…"), lambda: DuplicatesDialog(parent, controllers))
        self._add_tool(self.tr("Record &quality…"), lambda: QualityDialog(parent, controllers))
        self._add_tool(self.tr("&Reports…"), lambda: ReportDialog(parent, controllers))
        self._add_tool(self.tr("&New acquisitions…"), lambda: AcquisitionsDialog(parent, controllers))
        self.addSeparator()
        self._add_tool(self.tr("&Inventory…"), self._get_inventory_dialog)
        self._add_tool(self.tr("&Match a list or ISBNs…"), lambda: MatchDialog(parent, controllers))
        self.addSeparator()
        self.add_submenu(self.tr("&Edit a list"), self._populate_lists, lambda: self._user_data.data.lists)
        self.add_action(
            self.tr("&Bibliography…"),
            lambda: BibliographyDialog(parent, controllers, settings).show(),
            "Ctrl+B",
            enabled_if=self.has_results,
        )
        self.add_action(
            self.tr("&Pull list…"),
            lambda: PullListDialog(parent, controllers).show(),
            QKeySequence.StandardKey.Print,
            enabled_if=self.has_results,
        )

    def edit_list(self, name: str) -> None:
        """Open the editor of the list `name`."""
        ListEditorDialog(self._parent, self._controllers, name).show()

    def _add_tool(self, text: str, get_dialog: Callable[[], QDialog]) -> None:
        """Add an action labelled `text` that shows the dialog from `get_dialog`."""

        def show_dialog() -> None:
            (dialog := get_dialog()).show()
            dialog.activateWindow()

        self.add_action(text, show_dialog, enabled_if=self.is_open)

    def _get_inventory_dialog(self) -> QDialog:
        """Return the open inventory dialog, or a new one: a view has only one sequence of scans."""
        visible = (dialog for dialog in self._parent.findChildren(InventoryDialog) if dialog.isVisible())
        return next(visible, None) or InventoryDialog(self._parent, self._controllers)

    def _populate_lists(self, menu: QMenu) -> None:
        """Add an action to `menu` that edits each list."""
        for name in self._user_data.data.lists:
            self.add_action(escape_mnemonics(name), partial(self.edit_list, name), menu=menu)
