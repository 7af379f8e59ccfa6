"""Lists, saved searches and search history of the open catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.controllers.messages import MessageBus
from pressmark_desktop.controllers.search_controller import SearchController
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.models.search_state import RecordKey, get_record_key
from pressmark_desktop.models.user_data import (
    HistoryEntry,
    UserData,
    read_user_data,
    update_lists,
    update_searches,
)
from pressmark_desktop.text import labels
lazy from pressmark.collection import Notebook


class UserDataController(QObject):
    """Loads and saves the user data, and records each submitted search."""

    changed = Signal()
    list_renamed = Signal(str, str)
    """The old and the new name. It precedes `changed`."""

    def __init__(
        self, parent: QObject, catalogue: CatalogueController, search: SearchController, messages: MessageBus
    ) -> None:
        super().__init__(parent)
        self._catalogue, self._search, self._messages = catalogue, search, messages
        self.data = UserData()
        self.history: list[HistoryEntry] = []
        catalogue.switched.connect(self._load)
        search.submitted.connect(self._append_to_history)

    @property
    def is_history_persistent(self) -> bool:
        """Whether the history is saved to disk."""
        return self.data.history is not None

    def add_to_list(self, name: str, records: Sequence[pressmark.Record]) -> None:
        """Add `records` to the list `name`, creating it if necessary."""
        self.add_keys_to_list(name, list(map(get_record_key, records)))

    def add_keys_to_list(self, name: str, record_keys: Sequence[RecordKey]) -> None:
        """Add the records with `record_keys` to the list `name`, creating it if necessary."""
        count_text = labels.format_record_count(len(record_keys))
        status_message = self.tr("Added {0} to “{1}”.").format(count_text, name)
        self.edit_lists(lambda notebook: notebook.add_records(name, record_keys), status_message)

    def remove_from_list(self, name: str, records: Sequence[pressmark.Record]) -> None:
        """Remove `records` from the list `name`."""
        count_text = labels.format_record_count(len(records))
        status_message = self.tr("Removed {0} from “{1}”.").format(count_text, name)
        self.edit_lists(
            lambda notebook: notebook.remove_records(name, map(get_record_key, records)), status_message
        )

    def rename_list(self, name: str, new_name: str) -> None:
        """Rename the list `name`, and emit `list_renamed` once that is saved."""

        def on_renamed(user_data: UserData) -> None:
            if self._search.state.list_name == name:
                self._search.update(list_name=new_name)
            self.list_renamed.emit(name, new_name)
            self._on_saved(user_data, "")

        self._submit_write(
            partial(update_lists, mutate=lambda notebook: notebook.rename_list(name, new_name)), on_renamed
        )

    def delete_list(self, name: str) -> None:
        """Delete the list `name`, and leave it if it is on display."""
        self.edit_lists(lambda notebook: notebook.delete_list(name))
        if name == self._search.state.list_name:
            self._search.update(within=None, list_name="")

    def edit_lists(self, mutate: Callable[[Notebook], object], status_message: str = "") -> None:
        """Apply `mutate` to the stored lists, then show `status_message`."""
        self._submit_write(
            partial(update_lists, mutate=mutate), partial(self._on_saved, status_message=status_message)
        )

    def set_history_persistent(self, is_persistent: bool) -> None:
        """Save the history to disk if `is_persistent`; otherwise delete the saved copy."""
        history = list(self.history) if is_persistent else None
        self.update(lambda user_data: setattr(user_data, "history", history))

    def clear_history(self) -> None:
        """Empty the history, in memory and on disk."""
        self._set_history([])
        if self.is_history_persistent:
            self.set_history_persistent(True)

    def update(self, mutate: Callable[[UserData], object], status_message: str = "") -> None:
        """Apply `mutate` to the stored searches and history, then show `status_message`."""
        self._submit_write(
            partial(update_searches, mutate=mutate), partial(self._on_saved, status_message=status_message)
        )

    def _submit_write(
        self, write: Callable[[Location], UserData], on_saved: Callable[[UserData], object]
    ) -> None:
        """Call `write` with the catalogue's location on the query worker, and `on_saved` with its result."""
        if info := self._catalogue.info:
            self._catalogue.worker.submit_write(partial(write, info.path), on_saved, self._on_save_failed)

    def _load(self) -> None:
        """Discard the current user data and read that of the open catalogue."""
        self.data = UserData()
        self._set_history([])
        self._catalogue.submit(
            "user data",
            lambda catalogue: read_user_data(catalogue.path),
            self._on_loaded,
        )

    def _on_loaded(self, user_data: UserData) -> None:
        """Adopt `user_data` and its saved history."""
        self.data = user_data
        self._set_history(list(user_data.history or ()))

    def _on_saved(self, user_data: UserData, status_message: str) -> None:
        """Adopt `user_data`, and refresh the search if it displays a list."""
        self.data = user_data
        self.changed.emit()
        if status_message:
            self._messages.status.emit(status_message)
        if (name := self._search.state.list_name) in user_data.lists:
            if (keys := tuple(user_data.lists[name])) != self._search.state.within:
                self._search.update(within=keys)
            else:
                self._search.run()  # A note may have changed.

    def _on_save_failed(self, message: str) -> None:
        """Revert the views and show the error `message`."""
        self.changed.emit()
        self._messages.error.emit(message)

    def _append_to_history(self, result: ResultPage) -> None:
        """Add the search of `result` to the history, unless it is blank, a list or a duplicate."""
        search = result.storable_search
        is_new = not any(search.has_same_query(entry.search) for entry in self.history)
        if is_new and search.text.strip() and not search.list_name:
            if self._search.get_option("match") == "any":
                search = replace(search, match="any")
            self._set_history([*self.history, HistoryEntry(search, result.record_count)])
            if self.is_history_persistent:
                self.set_history_persistent(True)

    def _set_history(self, history: list[HistoryEntry]) -> None:
        """Replace the history, and with it the sets that #1, #2 and so on refer to."""
        self.history = history
        self._search.numbered_sets = [entry.search for entry in history]
        self.changed.emit()
