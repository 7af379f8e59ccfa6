"""What a record gives the index besides its words: keys to find and file it by, and its facet group."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import compress
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import xxhash

from pressmark.analysis.class_numbers import parse_dewey_class, parse_lc_class
from pressmark.analysis.name_keys import make_name_filing_key, make_name_key, make_name_sort_key
from pressmark.analysis.sort_keys import (
    make_exact_keys,
    make_filing_key,
    make_title_filing_key,
    make_title_keys,
)
from pressmark.records.call_numbers import make_shelf_key
from pressmark.records.copy_lists import make_copy_keys
from pressmark.records.fields import CLASS_FACETS, EXACT_FIELDS, HEADING_FIELDS, OPTIONAL_FIELDS
from pressmark.records.names import Contributor, complete_contributor, parse_name
from pressmark.records.record import Record
from pressmark.records.series import make_series_number_key

MAX_KEY_LENGTH, MAX_NAME_LENGTH = 250, 500
_CACHE_SIZE = 50_000
SHELVED = "shelved"
"""A facet that is never shown: the location and collection of one copy."""
NO_YEARS = (0, -1)
KEY_SEPARATOR = "\x01"
"""Joins the parts of a compound key. It sorts below every character of a filing key."""
UNNUMBERED = "\uffff"
"""Stands for a missing series number, and sorts after every number."""

NAME_COLUMN, NAME_FORM_COLUMN = "author name", "author form"
"""The name key that namesakes share; and that key joined to each name as it is written."""
AUTHOR_SORT_COLUMN, SERIES_SORT_COLUMN = "author order", "series order"
COPIES_COLUMN = "copies"
PRESENCE_COLUMN = "present fields"
"""One key for each record: those of `OPTIONAL_FIELDS` that it has, each between spaces."""

FacetGroup = tuple[tuple[str, ...], tuple[int, int]]
"""A record's facet values, as `join_key(facet, value)`, and its years."""


def join_key(first: str, second: str) -> str:
    return f"{first}\0{second}"


def split_key(key: str) -> tuple[str, str]:
    """Return the two parts that `join_key` joined. For a record key, those are its id and source."""
    first, _, second = key.rpartition("\0")
    return first, second


def get_record_key(record: Record) -> str:
    """Return the primary key of `record`, which sorts by id and then by source."""
    return join_key(record.id, record.source)


def _get_language(record: Record) -> str:
    return record.language[0] if record.language else ""


def make_heading_key(field: str, text: str) -> str:
    return (make_shelf_key(text) if field == "call_number" else make_filing_key(text))[:MAX_KEY_LENGTH]


def _make_title_heading_key(record: Record) -> str:
    return make_title_filing_key(record.title, record.nonfiling, _get_language(record))[:MAX_KEY_LENGTH]


def _get_credited_authors(record: Record) -> Sequence[str | Contributor]:
    """Return `record.author`, with the record's own credit in place of each name that has one."""
    if not record.credits:
        return record.author
    credits = {credit.name: credit for credit in record.credits}
    return [credits.get(name, name) for name in record.author]


def _resolve_author(author: str | Contributor) -> Contributor:
    return parse_name(author) if isinstance(author, str) else complete_contributor(author)


def make_author_heading_key(author: str | Contributor) -> str:
    """Return the filing key of `author`, which for a person begins with the surname."""
    return make_name_filing_key(_resolve_author(author))[:MAX_KEY_LENGTH]


@lru_cache(_CACHE_SIZE)
def _make_author_sort_key(author: str | Contributor) -> str:
    return make_name_sort_key(_resolve_author(author))[:MAX_KEY_LENGTH]


def make_author_key(name: str) -> str:
    """Return the key of `name` in `NAME_COLUMN`."""
    return make_name_key(name)[:MAX_KEY_LENGTH]


def make_name_form_key(name: str) -> str:
    """Return the key of `name` in `NAME_FORM_COLUMN`, or "" if it has no letters or digits."""
    key = make_author_key(name)
    return key and f"{key}{KEY_SEPARATOR}{name[:MAX_NAME_LENGTH]}"


def _get_shelf_marks(record: Record) -> Sequence[str]:
    """Return the shelf marks of `record`, or else its first class number."""
    return record.call_number or record.classification[:1]


def get_headings(field: str, record: Record) -> dict[str, str]:
    """Return the headings of `record` in one of `HEADING_FIELDS`, by filing key."""
    if field == "title":
        return {_make_title_heading_key(record): record.title}
    if field == "author":
        return dict(
            zip(map(make_author_heading_key, _get_credited_authors(record)), record.author, strict=True)
        )
    texts = _get_shelf_marks(record) if field == "call_number" else getattr(record, field)
    return {make_heading_key(field, text): text for text in texts}


def get_heading_column(field: str) -> str:
    """Return the key column of one of `HEADING_FIELDS`, or that of "name": authors in direct order."""
    return NAME_COLUMN if field == "name" else f"{field} heading"


PACKED_COLUMN = get_heading_column("title")


class KeyColumn(NamedTuple):
    """An index of string keys, each with the docs that have it."""

    values: Callable[[Record], Sequence[Any]]
    """Returns a record's values, which are hashable."""
    keys: Callable[[Any], Sequence[str]]
    """Returns the keys of one value. Empty keys are left out."""
    has_doc_values: bool = False
    """Each doc's keys are stored too, for sorting and counting."""

    def get_keys(self, record: Record) -> list[str]:
        """Return the keys of all the record's values in this column."""
        return [key for value in self.values(record) for key in self.keys(value) if key]


def _create_column[Value](
    get_values: Callable[[Record], Sequence[Value]],
    make_key: Callable[[Value], str] | None = None,
    *,
    has_doc_values: bool = True,
) -> KeyColumn:
    """Return a column with one key for each value: the result of `make_key`, or the value itself."""
    if make_key is None:
        return KeyColumn(get_values, lambda key: (key,), has_doc_values)
    return KeyColumn(get_values, lambda value: (make_key(value),), has_doc_values)


def _create_heading_column(field: str) -> KeyColumn:
    if field == "title":
        return _create_column(lambda record: (_make_title_heading_key(record),))
    if field == "author":
        return _create_column(_get_credited_authors, lru_cache(_CACHE_SIZE)(make_author_heading_key))
    get_values = _get_shelf_marks if field == "call_number" else attrgetter(field)
    return _create_column(get_values, lru_cache(_CACHE_SIZE)(partial(make_heading_key, field)))


def _get_series_positions(record: Record) -> Sequence[tuple[str, str]]:
    """Return each series of `record` with its number or "", the numbered ones first."""
    if not record.series:
        return ()
    numbered = dict(record.series_numbers)
    return [*record.series_numbers, *((name, "") for name in record.series if name not in numbered)]


_make_series_key = lru_cache(_CACHE_SIZE)(partial(make_heading_key, "series"))
_make_series_number_key = lru_cache(_CACHE_SIZE)(make_series_number_key)


def _make_series_sort_key(position: tuple[str, str]) -> str:
    name, number = position
    number_key = _make_series_number_key(number[:MAX_KEY_LENGTH]) or UNNUMBERED
    return f"{_make_series_key(name)}{KEY_SEPARATOR}{number_key}"


def _find_first_class(parse_class: Callable[[str], str], record: Record) -> Sequence[str]:
    """Return the first class that `parse_class` finds in the shelf marks or class numbers of `record`."""
    for call_number in record.call_number + record.classification:
        if class_name := parse_class(call_number):
            return (class_name,)
    return ()


_get_lc_class = partial(_find_first_class, parse_lc_class)
_get_dewey_class = partial(_find_first_class, parse_dewey_class)

_ATTRIBUTES = {"status": "statuses", "call_number": "shelf_mark", "year": "years"}
"""The fields that are read from an attribute of another name."""
INDEXED_PRESENCE_FIELDS = tuple(
    field for field in OPTIONAL_FIELDS if field not in ("lc_class", "dewey_class", "added", "status")
)
"""The fields in `PRESENCE_COLUMN`. Each of the others is present if its own index has a value."""
_get_optional_values = attrgetter(*(_ATTRIBUTES.get(field, field) for field in INDEXED_PRESENCE_FIELDS))


@lru_cache(maxsize=10_000)
def _make_presence_key(is_present: bytes) -> str:
    return f" {' '.join(compress(INDEXED_PRESENCE_FIELDS, is_present))} "


ALTERNATE_ID_COLUMN = "number"
"""The key column that also finds a record by its `alternate_ids`."""


def _create_exact_column(field: str) -> KeyColumn:
    get_values: Callable[[Record], Sequence[str]] = (
        (lambda record: record.get_identifiers(field) + record.alternate_ids)
        if field == ALTERNATE_ID_COLUMN
        else methodcaller("get_identifiers", field)
    )
    return KeyColumn(get_values, partial(make_exact_keys, field))


KEY_COLUMNS = {
    **{field: _create_exact_column(field) for field in EXACT_FIELDS if field != "id"},
    **{get_heading_column(field): _create_heading_column(field) for field in HEADING_FIELDS},
    NAME_COLUMN: _create_column(attrgetter("author"), make_author_key),
    NAME_FORM_COLUMN: _create_column(attrgetter("author"), make_name_form_key, has_doc_values=False),
    AUTHOR_SORT_COLUMN: _create_column(
        lambda record: _get_credited_authors(record)[:1], _make_author_sort_key
    ),
    SERIES_SORT_COLUMN: _create_column(_get_series_positions, _make_series_sort_key),
    "lc_class": _create_column(_get_lc_class),
    "dewey_class": _create_column(_get_dewey_class),
    "added": _create_column(lambda record: (record.date_added if record.copies else record.added,)),
    COPIES_COLUMN: _create_column(make_copy_keys),
    PRESENCE_COLUMN: _create_column(
        lambda record: (bytes(map(bool, _get_optional_values(record))),),
        _make_presence_key,
        has_doc_values=False,
    ),
}


def hash_title_key(key: str, *, as_written: bool) -> int:
    """The lowest bit tells a title as written from one that has lost its article."""
    return xxhash.xxh3_64_intdigest(key.encode(errors="replace")) & ~1 | as_written


def compute_title_hashes(record: Record) -> list[int]:
    hashes = []
    for index, title in enumerate((record.title, *record.parallel_title)):
        written, bare = make_title_keys(title, 0 if index else record.nonfiling, _get_language(record))
        hashes += [hash_title_key(key, as_written=True) for key in written]
        hashes += [hash_title_key(key, as_written=False) for key in bare]
    return hashes


def _iter_shelf_pairs(record: Record) -> Iterable[tuple[str, str]]:
    """A location or collection that no copy names belongs to the record, and so to all its copies."""
    locations = set(record.location).difference(copy.location for copy in record.copies)
    collections = set(record.collection).difference(copy.collection for copy in record.copies)
    for location, collection in [(copy.location, copy.collection) for copy in record.copies] or [("", "")]:
        yield from (
            (first, second) for first in (location, *locations) for second in (collection, *collections)
        )


@lru_cache(maxsize=10_000)
def _encode_facet_values(*values: Sequence[str]) -> tuple[str, ...]:
    values_by_facet = dict(zip((*CLASS_FACETS, SHELVED), values, strict=True))
    # Only what is hidden has a value, so the public view has no such facet.
    values_by_facet["access"] = () if values_by_facet["access"] == "public" else ("staff",)
    return tuple(
        join_key(facet, value)
        for facet, facet_values in values_by_facet.items()
        for value in sorted(set(facet_values))
        if value
    )


_get_facet_values = attrgetter(*(_ATTRIBUTES.get(facet, facet) for facet in CLASS_FACETS))


def get_facet_group(record: Record) -> FacetGroup:
    shelved: tuple[str, ...] = ()
    if record.location and record.collection:
        shelved = tuple(join_key(*shelf_pair) for shelf_pair in _iter_shelf_pairs(record) if all(shelf_pair))
    values = _encode_facet_values(*_get_facet_values(record), shelved)
    return values, record.years or NO_YEARS
