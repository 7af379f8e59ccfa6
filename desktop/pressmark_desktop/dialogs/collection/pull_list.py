"""The copies to fetch, by location and in shelf order."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog
from pressmark_desktop.workers import collection_tasks


class PullListDialog(TableDialog):
    """Lists every copy. On paper and in a PDF, each location has a checklist of its own."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Pull list"), includes_selection=True)
        self._pull_list: collection.PullList | None = None
        self.table_view.leading_headings = ("Location", "Collection", "Call number", "Status")
        self.print_button = self.add_button(self.tr("&Print…"), self._print)
        self.set_body(self.create_scope_row(), self.table_view, stretched=self.table_view)
        self.scope_selector.activated.connect(self._create_pull_list)
        self.table_view.setFocus()
        self._create_pull_list()

    def export_table(self, path: Path) -> None:
        """Write `path`. A PDF or HTML file has the checklists, in shelf order however the table is sorted."""
        assert self._pull_list
        if path.suffix.lower() in (".pdf", ".html"):
            self.start_save(partial(collection_tasks.write_document, self._pull_list, path), path)
        else:
            super().export_table(path)

    def _create_pull_list(self) -> None:
        """Start listing the copies of the chosen scope."""
        self.print_button.setEnabled(False)
        self.start_tool(collection_tasks.create_pull_list, self._show_pull_list)

    def _show_pull_list(self, result: collection_tasks.Tabulated[collection.PullList]) -> None:
        """Display the pull list in `result`."""
        self._pull_list, table = result
        self.show_table(table)
        self.print_button.setEnabled(True)

    def _print(self) -> None:
        """Ask for a printer and print the checklists."""
        assert self._pull_list
        self.print_document(self._pull_list.to_html, len(self.table_view.row_indexes), is_landscape=True)
