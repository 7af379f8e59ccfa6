"""The engine's notebook, with its saved searches and history decoded into the window's types."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QCoreApplication
lazy import msgspec

import pressmark
from pressmark.util import Location
from pressmark_desktop.models.search_state import RecordKey, SearchState
lazy from pressmark.collection import Notebook, edit_notebook, read_notebook


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """A submitted search and its hit count. Its set number is its 1-based index in the history."""

    search: SearchState
    total: int


@dataclass(slots=True)
class UserData:
    """Lists, saved searches and history. Field names are those of `Notebook`."""

    lists: Mapping[str, Sequence[RecordKey]] = field(default_factory=dict)
    """Read-only: `update_lists` changes them."""
    searches: dict[str, SearchState] = field(default_factory=dict)
    history: list[HistoryEntry] | None = None
    """None unless the user has chosen to persist it."""


def _decode_notebook(notebook: Notebook) -> UserData:
    """Return the user data of `notebook`. Raises InputError if a search in it is invalid."""
    try:
        return msgspec.convert(notebook, UserData, from_attributes=True)
    except msgspec.ValidationError as error:
        message = QCoreApplication.translate(
            "notebook", "notebook.json cannot be read ({0}). Restore it from a backup, or move it away."
        )
        raise pressmark.InputError(message.format(error)) from error


def read_user_data(location: Location) -> UserData:
    """Return the user data of the catalogue at `location`."""
    return _decode_notebook(read_notebook(location))


def update_lists(location: Location, mutate: Callable[[Notebook], object]) -> UserData:
    """Apply `mutate` to the stored notebook of the catalogue at `location`, and return its user data."""
    with edit_notebook(location) as notebook:
        mutate(notebook)
        return _decode_notebook(notebook)


def update_searches(location: Location, mutate: Callable[[UserData], object]) -> UserData:
    """Apply `mutate` to the stored searches and history of the catalogue at `location`, and return them."""
    with edit_notebook(location) as notebook:
        mutate(user_data := _decode_notebook(notebook))
        notebook.searches, notebook.history = msgspec.to_builtins((user_data.searches, user_data.history))
        return user_data
