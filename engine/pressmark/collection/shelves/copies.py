"""Shelf order and status of copies."""

from bisect import bisect_right
from collections.abc import Sequence

from pressmark.i18n import tr
from pressmark.records.call_numbers import make_shelf_key
from pressmark.records.record import Copy
from pressmark.records.series import make_series_number_key

type CopySortKey = tuple[str, str]


def make_copy_sort_key(copy: Copy) -> CopySortKey:
    """Return a key that sorts copies by call number, and then by volume."""
    return make_shelf_key(copy.call_number), make_series_number_key(copy.volume) if copy.volume else ""


def is_expected_on_shelf(copy: Copy) -> bool:
    """Return whether nothing in the status of `copy` says that it is elsewhere."""
    return copy.availability in ("", "available")


def format_status(copy: Copy) -> str:
    """Return the status of `copy` in the library system's words, with any due date."""
    due_date = tr(t"due {copy.due_date}") if copy.due_date else ""
    return ", ".join(filter(None, (copy.status or copy.availability, due_date)))


def find_longest_sorted_subsequence(keys: Sequence[CopySortKey]) -> list[int]:
    """Return the indexes of a longest non-decreasing subsequence of `keys`, by patience sorting.

    The other items are the fewest that must move to sort `keys`. Of several such subsequences this one ends
    at the smallest key.
    """
    tail_indexes: list[int] = []
    predecessors = []
    for index, key in enumerate(keys):
        length = bisect_right(tail_indexes, key, key=keys.__getitem__)
        predecessors.append(tail_indexes[length - 1] if length else -1)
        tail_indexes[length : length + 1] = [index]
    indexes = tail_indexes[-1:]
    while indexes and predecessors[indexes[-1]] >= 0:
        indexes.append(predecessors[indexes[-1]])
    return indexes[::-1]
