"""The Lists tab: record lists, saved searches and the numbered history."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.events import add_shortcut, show_context_menu
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.message_boxes import ask_confirmation, ask_name
from pressmark_desktop.widgets.tables import connect_activation, create_count_item, create_table
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.widgets.text_size import follow_text_size


class _Entry(NamedTuple):
    """A row of the tab, with its callbacks."""

    text: str
    count_text: str
    open: Callable[[], object]
    delete: Callable[[], object] | None = None
    list_name: str = ""


class SavedPane(QWidget):
    """A grouped table of the user data."""

    edit_requested = Signal(str)
    """The name of a list to reorder or annotate."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._search = controllers.search
        self._user_data = controllers.user_data
        self._entries: list[_Entry | None] = []
        self.tree = create_table(self.tr("Lists, saved searches and history"))
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_context_menu)
        connect_activation(self.tree, lambda _: self._open_current())
        add_shortcut(self.tree, "Del", self._delete_current)
        add_shortcut(self.tree, "F2", self._rename_current)
        hint = Label(
            self.tr("Combine searches by number, as in #1 AND #2."), wrap=True, secondary=True, scale=0.9
        )
        hint.setMargin(6)
        self.setLayout(create_column(self.tree, hint, spacing=0))
        controllers.user_data.changed.connect(self._populate)
        follow_text_size(self, self._populate)

    def _populate(self) -> None:
        """Rebuild the rows, keeping the current row and scroll position."""
        user_data, navigate = self._user_data.data, self._search.navigate
        current_row, scroll_position = self.tree.currentIndex().row(), self.tree.verticalScrollBar().value()
        self.tree.clear()
        self._entries = []
        lists = [
            _Entry(
                name,
                labels.format_count(len(records)),
                partial(self._show_list, name),
                partial(self._user_data.delete_list, name),
                name,
            )
            for name, records in user_data.lists.items()
        ]
        searches = [
            _Entry(name, "", partial(navigate, search), partial(self._delete_search, name))
            for name, search in user_data.searches.items()
        ]
        history = [
            _Entry(
                f"#{number}  {self._describe_search(entry.search)}",
                labels.format_count(entry.total),
                partial(navigate, entry.search),
            )
            for number, entry in enumerate(self._user_data.history, 1)
        ]
        self._add_group(self.tr("Lists"), lists, self.tr("Right-click a record to add it"))
        self._add_group(self.tr("Saved searches"), searches, self.tr("Search menu › Save this search"))
        self._add_group(self.tr("History"), history, self.tr("Press Enter to note a search"))
        self.tree.setCurrentIndex(self.tree.model().index(current_row, 0))
        self.tree.verticalScrollBar().setValue(scroll_position)

    def _describe_search(self, search: SearchState) -> str:
        """Return the history label of `search`."""
        return self.tr("{0} (filtered)").format(search.text) if search.filters else search.text

    def _add_group(self, title: str, entries: Sequence[_Entry], placeholder: str) -> None:
        """Add the heading `title` with `entries`, or with `placeholder` if there are none."""
        heading = QTreeWidgetItem(self.tree, [title])
        heading.setFont(0, theme.derive_font(self.font(), bold=True))
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        heading.setSizeHint(0, self.fontMetrics().size(0, title) * 1.5)
        self._entries += [None, *entries] if entries else [None, None]
        self.tree.addTopLevelItems(
            [create_count_item(f"  {entry.text}", entry.count_text) for entry in entries]
        )
        if not entries:
            advice = QTreeWidgetItem(self.tree, [f"  {placeholder}"])
            font = theme.derive_font(self.font(), 0.92)
            font.setItalic(True)
            advice.setFont(0, font)
            advice.setFlags(Qt.ItemFlag.ItemIsEnabled)

    def _get_current_entry(self) -> _Entry | None:
        """Return the current row's entry, or None on a heading."""
        row = self.tree.currentIndex().row()
        return self._entries[row] if row >= 0 else None

    def _open_current(self) -> None:
        """Show the current list or search."""
        if entry := self._get_current_entry():
            entry.open()

    def _delete_current(self) -> None:
        """Delete the current list or saved search after confirmation."""
        if (entry := self._get_current_entry()) and entry.delete:
            question = self.tr("Delete “{0}”? The records stay in the catalogue.").format(entry.text)
            ask_confirmation(self, question, self.tr("Delete"), entry.delete)

    def _rename_current(self) -> None:
        """Ask for a new name for the current list."""
        if (entry := self._get_current_entry()) and (name := entry.list_name):
            ask_name(self, self.tr("Rename the list"), name, partial(self._user_data.rename_list, name))

    def _show_context_menu(self, position: QPoint) -> None:
        """Offer to delete the current entry, and to edit or rename it if it is a list."""
        if (entry := self._get_current_entry()) and entry.delete:
            list_actions: list[tuple[str, Callable[[], object]]] = [
                (self.tr("Order and notes…"), partial(self.edit_requested.emit, entry.list_name)),
                (self.tr("Rename…"), self._rename_current),
            ]
            delete_action = self.tr("Delete…"), self._delete_current
            show_context_menu(self.tree, position, [*list_actions * bool(entry.list_name), delete_action])

    def _show_list(self, name: str) -> None:
        """Show the records of the list `name` as results."""
        blank_search = self._search.state.without_filters().with_text("")
        self._search.navigate(
            replace(blank_search, within=tuple(self._user_data.data.lists[name]), list_name=name)
        )

    def _delete_search(self, name: str) -> None:
        """Delete the saved search `name`."""
        self._user_data.update(lambda user_data: user_data.searches.pop(name, None))
