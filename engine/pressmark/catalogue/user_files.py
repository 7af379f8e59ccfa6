"""The JSON files in which librarians' own work is kept, outside the index. Field names are stored keys.

They hold record keys and no titles, so they reveal nothing of a record that a view lacks.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
lazy from filelock import FileLock

from pressmark.errors import CatalogueError, InputError
from pressmark.harvest.connection import StoredConnections
from pressmark.util.location import LocationLike, get_data_directory
lazy from pressmark.util.files import write_atomic

USER_DATA_DIRECTORY = "librarian"
_LOCK_TIMEOUT_SECONDS = 10

type RecordKey = tuple[str, str]
"""A record's source and id."""


class Notebook(msgspec.Struct):
    """Lists of records with their notes, and the window's saved searches and history."""

    lists: dict[str, list[RecordKey]] = {}
    searches: dict[str, dict[str, Any]] = {}
    history: list[dict[str, Any]] | None = None
    notes: dict[str, list[tuple[RecordKey, str]]] = {}
    """By list name."""

    def get_list(self, name: str) -> list[RecordKey]:
        """Return the keys in the list `name`. Raise InputError if there is no such list."""
        if name not in self.lists:
            raise InputError(t'There is no list "{name}".')
        return self.lists[name]

    def add_records(self, name: str, keys: Iterable[RecordKey]) -> None:
        """Append those of `keys` that the list `name` lacks, creating the list if necessary."""
        self.lists[_require_name(name)] = list(dict.fromkeys([*self.lists.get(name, ()), *keys]))

    def remove_records(self, name: str, keys: Iterable[RecordKey]) -> None:
        """Remove `keys` and their notes from the list `name`."""
        removed = set(keys)
        self.lists[name] = [key for key in self.get_list(name) if key not in removed]
        self._set_notes(name, {key: note for key, note in self.get_notes(name).items() if key not in removed})

    def move_records(self, name: str, keys: Iterable[RecordKey], index: int) -> None:
        """Move `keys`, in their order, so that `index` other records of the list `name` precede them."""
        moved = dict.fromkeys(keys)
        self._require_members(name, moved)
        others = [key for key in self.lists[name] if key not in moved]
        self.lists[name] = [*others[:index], *moved, *others[index:]]

    def rename_list(self, name: str, new_name: str) -> None:
        """Give the list `name` a `new_name`. Raise InputError if another list has that name."""
        self.get_list(name)
        if _require_name(new_name) != name and new_name in self.lists:
            raise InputError(t'There is already a list "{new_name}".')
        self.lists = {new_name if old == name else old: keys for old, keys in self.lists.items()}
        self._set_notes(new_name, dict(self.notes.pop(name, ())))

    def delete_list(self, name: str) -> None:
        """Delete the list `name` and its notes."""
        self.get_list(name)
        del self.lists[name]
        self.notes.pop(name, None)

    def get_notes(self, name: str) -> dict[RecordKey, str]:
        """Return the notes of the list `name` by record."""
        return dict(self.notes.get(name, ()))

    def set_note(self, name: str, key: RecordKey, text: str) -> None:
        """Set the note on the record `key` of the list `name`. Blank `text` removes it."""
        self._require_members(name, [key])
        self._set_notes(name, self.get_notes(name) | {key: text.strip()})

    def _set_notes(self, name: str, notes: dict[RecordKey, str]) -> None:
        self.notes[name] = [(key, note) for key, note in notes.items() if note]
        if not self.notes[name]:
            del self.notes[name]

    def _require_members(self, name: str, keys: Iterable[RecordKey]) -> None:
        if absent := set(keys).difference(self.get_list(name)):
            raise InputError(t'The list "{name}" has no record with the id {min(absent)[1]}.')


def _require_name(name: str) -> str:
    if not name.strip():
        raise InputError(t"A list needs a name.")
    return name


class DuplicateDecisions(msgspec.Struct):
    """The pairs of records that a librarian has declared distinct, each in ascending order."""

    distinct: list[tuple[RecordKey, RecordKey]] = []


class InventoryScans(msgspec.Struct):
    """The scanned barcodes of unfinished inventories, by view and session name."""

    sessions: dict[str, dict[str, list[str]]] = {}


USER_FILE_SCHEMAS: dict[str, type[msgspec.Struct]] = {
    "notebook.json": Notebook,
    "duplicates.json": DuplicateDecisions,
    "inventory.json": InventoryScans,
    "connections.json": StoredConnections,
}
_FILE_NAMES = {schema: name for name, schema in USER_FILE_SCHEMAS.items()}


def _get_path(catalogue: LocationLike, schema: type[msgspec.Struct]) -> Path:
    return get_data_directory(catalogue) / USER_DATA_DIRECTORY / _FILE_NAMES[schema]


def read_user_file[Content: msgspec.Struct](catalogue: LocationLike, schema: type[Content]) -> Content:
    """Return the content of the file of `schema`, empty if there is none. Raises CatalogueError."""
    path = _get_path(catalogue, schema)
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema)
    except FileNotFoundError:
        return schema()
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise CatalogueError(
            t"{path} cannot be read ({error}). Restore it from a backup, or move it away."
        ) from error


@contextmanager
def edit_user_file[Content: msgspec.Struct](
    catalogue: LocationLike, schema: type[Content]
) -> Iterator[Content]:
    """Lock and yield the current content of the file of `schema`, then save it atomically."""
    path = _get_path(catalogue, schema)
    try:
        path.parent.mkdir(exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=_LOCK_TIMEOUT_SECONDS):
            yield (content := read_user_file(catalogue, schema))
            write_atomic(path, msgspec.json.format(msgspec.json.encode(content), indent=1))
    except OSError as error:
        raise CatalogueError(t"{path} cannot be saved: {error.strerror or error}") from error
