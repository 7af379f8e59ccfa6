"""Librarians' named lists of records, and the items that a bibliography or a pull list is made from."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from pressmark.catalogue.user_files import Notebook, edit_user_file, read_user_file
from pressmark.records.record import Record
from pressmark.util.location import LocationLike
from pressmark.util.progress import ProgressCallback
lazy from pressmark.catalogue.catalogue import Catalogue
lazy from pressmark.collection.selection import iter_ordered_records
lazy from pressmark.retrieval.request import SearchRequest


class ListItem(NamedTuple):
    record: Record
    note: str = ""


def read_notebook(catalogue: LocationLike) -> Notebook:
    """Return the lists of the catalogue at the directory or URL `catalogue`."""
    return read_user_file(catalogue, Notebook)


def edit_notebook(catalogue: LocationLike) -> AbstractContextManager[Notebook]:
    """Return a context manager that locks and yields the current lists, and saves them if its block ends."""
    return edit_user_file(catalogue, Notebook)


def read_list(catalogue: Catalogue, name: str) -> list[ListItem]:
    """Return the records of the list `name` that the view has, in the list's order, with their notes."""
    return read_items(catalogue, SearchRequest.create(), name, None)


def read_items(
    catalogue: Catalogue,
    request: SearchRequest,
    list_name: str | None,
    progress: ProgressCallback | None,
    max_count: int | None = None,
) -> list[ListItem]:
    """Return the matches of `request`, which are limited to the list `list_name` unless that is None.

    A list keeps its own order unless `request` names a sort order other than relevance.
    """
    if list_name is None:
        return list(map(ListItem, iter_ordered_records(catalogue, request, progress, max_count)))
    notebook = read_notebook(catalogue.path)
    keys, notes = notebook.get_list(list_name), notebook.get_notes(list_name)
    if request.within is not None:
        keys = list(filter(set(request.within).__contains__, keys))
    matches = iter_ordered_records(catalogue, request.update({"within": keys}), progress, max_count)
    records = {(record.source, record.id): record for record in matches}
    order = keys if request.sort == "relevance" else records
    return [ListItem(records[key], notes.get(key, "")) for key in order if key in records]
