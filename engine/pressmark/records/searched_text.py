"""The text that each of `TEXT_FIELDS` searches.

An attribute without a field of its own joins the field that a reader would look in. Profiles and learned
models, which weight fields by name, therefore cover it too.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

from pressmark.records.record import Record

_ORDINAL_WORDS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"),
    *("eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth"),
    *("eighteenth", "nineteenth", "twentieth"),
)
_EDITION_NUMBER = re.compile(
    rf"\W*(?:([0-9]{{1,3}})(?:st|nd|rd|th|d|e|re|ème|a|ª)?(?![\w/-]|\.[0-9])|({'|'.join(_ORDINAL_WORDS)})\b)"
    r"(?=\W*$|.*\b(?:[eé]d|aufl|ausg|uppl|udg))"
)
_EDITION_ABBREVIATION = re.compile(r"\bedn?\b\.?")
# Not "E-book" or "Music recording", whose words would match much of a catalogue.
_SEARCHED_FORMATS = frozenset(
    ("Large print", "Braille", "Graphic novel", "Audiobook", "CD", "Vinyl", "DVD", "Blu-ray", "VHS")
)


def format_edition(number: int) -> str:
    """Return the text under which the edition `number` is searched: "4th edition"."""
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix} edition"


@lru_cache(maxsize=4096)
def _get_edition_forms(edition: str) -> tuple[str, ...]:
    """Return the statement `edition`, followed by its standard form unless it contains that."""
    text = edition.casefold()
    if match := _EDITION_NUMBER.match(text):
        standard = format_edition(int(match[1]) if match[1] else _ORDINAL_WORDS.index(match[2]) + 1)
    else:
        standard = _EDITION_ABBREVIATION.sub("edition", text)
    return (edition,) if standard in text else (edition, standard)


def _get_titles(record: Record) -> Sequence[str]:
    return (record.title, *record.parallel_title, *record.other_title, *record.contents_title)


def _get_authors(record: Record) -> Sequence[str]:
    names = record.author + record.contents_author
    return (*names, record.responsibility) if record.responsibility else names


def _get_series(record: Record) -> Sequence[str]:
    # A series keeps a value of its own, so that an exact-heading search finds all its numbers.
    values = record.series
    if record.series_numbers:
        values += tuple(f"{name} ; {number}" for name, number in record.series_numbers)
    host_title = record.host.title if record.host else ""
    return (*values, host_title) if host_title and host_title not in values else values


def _get_notes(record: Record) -> Sequence[str]:
    if not record.staff_notes and _SEARCHED_FORMATS.isdisjoint(record.type):
        return record.notes
    formats = filter(_SEARCHED_FORMATS.__contains__, record.type)
    return (*record.notes, *(value for _, value in record.staff_notes), *formats)


def _get_imprint(record: Record) -> Sequence[str]:
    editions = _get_edition_forms(record.edition) if record.edition else ()
    return (*record.publisher, *filter(None, (record.place, record.year)), *editions)


TEXT_GETTERS: dict[str, Callable[[Record], Sequence[str]]] = {
    "title": _get_titles,
    "author": _get_authors,
    "subject": attrgetter("subject"),
    "series": _get_series,
    "abstract": attrgetter("abstract"),
    "notes": _get_notes,
    "publisher": _get_imprint,
    "fulltext": attrgetter("fulltext"),
}
"""By text field, the function that returns a record's searched values."""


def get_searched_text(record: Record, field: str) -> Sequence[str]:
    """Return the values of `record` that are indexed in `field`, one of `TEXT_FIELDS`."""
    return TEXT_GETTERS[field](record)
