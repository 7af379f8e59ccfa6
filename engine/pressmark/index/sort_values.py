"""What each sort order compares. A record that lacks a key's first part sorts last in both directions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from pressmark.index.doc_values import (
    AUTHOR_SORT_COLUMN,
    SERIES_SORT_COLUMN,
    get_heading_column,
    join_key,
)
from pressmark.records.availability import Availability

_TITLE_COLUMN = get_heading_column("title")
SORT_COLUMNS = {
    "title": (_TITLE_COLUMN,),
    "author": (AUTHOR_SORT_COLUMN, _TITLE_COLUMN),
    "call_number": (get_heading_column("call_number"),),
    "series": (SERIES_SORT_COLUMN, _TITLE_COLUMN),
    "added": ("added",),
}
"""By sort order, the key columns whose first keys are compared in turn."""
SORT_FACETS = ("status", "type")
"""The sort orders that compare `make_facet_sort_key`."""
SORT_NAMES = (*SORT_COLUMNS, *SORT_FACETS)

SERIES_SEPARATOR = ":"
"""In the sort "series:KEY", a record in the series with the filing key KEY sorts by its number there."""

_STATUS_ORDER: tuple[str, ...] = get_args(Availability)


def make_facet_sort_key(facet: str, facet_values: Iterable[str]) -> str:
    """Return the sort key in `facet` of a facet group with `facet_values`, or "" if it has none.

    A record sorts by its most available copy, from "available" to "withdrawn", and by all its types.
    """
    prefix = join_key(facet, "")
    values = [value.removeprefix(prefix) for value in facet_values if value.startswith(prefix)]
    if facet == "status":
        return str(min(map(_STATUS_ORDER.index, values), default=""))
    return "\0".join(values).casefold()


def get_sort_value(
    name: str, keys_by_column: Mapping[str, Sequence[str]], facet_values: Iterable[str]
) -> str:
    """Return one string that sorts a record with these keys and facet values in the order `name`, or ""."""
    if name in SORT_FACETS:
        return make_facet_sort_key(name, facet_values)
    keys = [keys_by_column.get(column, ("",))[0] for column in SORT_COLUMNS[name]]
    return keys[0] and "\0".join(keys)
