"""Renames, reorders and annotates one list."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

import pressmark
from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.table_view import TableView
from pressmark_desktop.dialogs.collection.tool_dialog import ToolDialog, create_labelled
from pressmark_desktop.models.search_state import RecordKey, SearchState, get_record_key
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.message_boxes import ask_name


def _read_table(name: str, headings: Sequence[str], catalogue: pressmark.Catalogue) -> collection.Table:
    """Return the title, author, year and note of each record of the list `name`, under `headings`."""
    items = collection.read_list(catalogue, name)
    rows = [(record.title, "".join(record.author[:1]), record.year, note) for record, note in items]
    return collection.Table(name, headings, rows, keys=[[get_record_key(item.record)] for item in items])


class ListEditorDialog(ToolDialog):
    """Saves each change of the list `name` at once. Records that the view lacks keep their position."""

    def __init__(self, parent: QWidget, controllers: Controllers, name: str) -> None:
        super().__init__(parent, controllers, "")
        self._user_data, self._name = controllers.user_data, name
        self._current_key: RecordKey | None = None
        self._is_loading = False
        self.table_view = TableView(self.tr("The records of the list"))
        self.table_view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.note_edit = QLineEdit(placeholderText=self.tr("Printed in bibliographies and pull lists"))
        self.note_edit.setAccessibleName(self.tr("Note on the current record"))
        self.add_button(self.tr("Move &up"), partial(self._move_current, -1))
        self.add_button(self.tr("Move &down"), partial(self._move_current, 1))
        self.add_button(self.tr("Re&move"), self._remove_current)
        self.add_button(self.tr("&Rename…"), self._rename)
        self.add_button(self.tr("&Show the list"), self._show_list)
        self.set_body(
            self.table_view, create_labelled(self.tr("&Note:"), self.note_edit), stretched=self.table_view
        )
        self.resize(860, 480)
        for keys, offset in (("Ctrl+Up", -1), ("Ctrl+Down", 1)):
            add_shortcut(self.table_view, keys, partial(self._move_current, offset))
        self.table_view.current_changed.connect(self._on_current_changed)
        self.table_view.records_activated.connect(self.note_edit.setFocus)
        self.note_edit.editingFinished.connect(self._save_note)
        self.note_edit.returnPressed.connect(self.table_view.setFocus)
        self.finished.connect(self._save_note)
        self._user_data.list_renamed.connect(self._on_list_renamed)
        self._user_data.changed.connect(self._load_list)
        self.table_view.setFocus()
        self._load_list()

    def _load_list(self) -> None:
        """Read the list again, or close if it has been deleted."""
        if self._name not in self._user_data.data.lists:
            self.reject()
            return
        self.setWindowTitle(self.tr("List: {0}").format(self._name))
        headings = (*map(labels.format_field, ("title", "author", "year")), self.tr("Note"))
        self.submit("list", partial(_read_table, self._name, headings), self._show_table)

    def _show_table(self, table: collection.Table) -> None:
        """Display `table`, keeping the current record or else the current position."""
        position, current_keys = max(self.table_view.currentIndex().row(), 0), [self._current_key]
        self._is_loading = True
        self.table_view.set_table(table)
        self.table_view.select_position(
            table.keys.index(current_keys) if current_keys in table.keys else position
        )
        self._is_loading = False
        self._on_current_changed()
        absent_count = len(self._user_data.data.lists.get(self._name, ())) - len(table.rows)
        absent_text = self.tr("{0} more are not in this view of the catalogue").format(absent_count)
        self.status_label.setText(
            labels.join_parts(labels.format_record_count(len(table.rows)), absent_text * (absent_count > 0))
        )

    def _on_current_changed(self) -> None:
        """Show the note of the current record, unless the user is editing that note."""
        if self._is_loading:
            return
        table, row_index = self.table_view.table, self.table_view.current_row_index
        key = table.keys[row_index][0] if table and row_index is not None else None
        if key != self._current_key or not self.note_edit.isModified():
            self._save_note()
            self.note_edit.setText(str(table.rows[row_index][-1]) if table and row_index is not None else "")
        self._current_key = key
        self.note_edit.setEnabled(key is not None)

    def _save_note(self) -> None:
        """Store the note of the current record if it was edited."""
        if self.note_edit.isModified() and (key := self._current_key):
            self.note_edit.setModified(False)
            name, text = self._name, self.note_edit.text()
            self._user_data.edit_lists(lambda notebook: notebook.set_note(name, key, text))

    def _move_current(self, offset: int) -> None:
        """Move the current record past the visible one above it (`offset` -1) or below it (1)."""
        name, key, table = self._name, self._current_key, self.table_view.table
        if not (key and table):
            return
        visible_keys = {keys[0] for keys in table.keys}

        def move(notebook: collection.Notebook) -> None:
            # The stored order is used, since a held key repeats faster than the table is reloaded.
            keys = notebook.get_list(name)
            indexes = [index for index, other in enumerate(keys) if other in visible_keys]
            if key in keys and 0 <= (target := indexes.index(keys.index(key)) + offset) < len(indexes):
                notebook.move_records(name, [key], indexes[target])

        self._user_data.edit_lists(move)

    def _remove_current(self) -> None:
        """Remove the current record from the list."""
        if key := self._current_key:
            name = self._name
            self._user_data.edit_lists(lambda notebook: notebook.remove_records(name, [key]))

    def _rename(self) -> None:
        """Ask for a new name for the list."""
        ask_name(
            self, self.tr("Rename the list"), self._name, partial(self._user_data.rename_list, self._name)
        )

    def _on_list_renamed(self, name: str, new_name: str) -> None:
        """Follow the list from `name` to `new_name`."""
        if name == self._name:
            self._name = new_name

    def _show_list(self) -> None:
        """Show the list in the main window, where it can become a bibliography or a pull list."""
        self.open_search(
            SearchState(within=tuple(self._user_data.data.lists[self._name]), list_name=self._name)
        )
