"""Compares the values that two mappings made from one original, ignoring punctuation and order."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import msgspec

from pressmark.records.record import Link

type Words = frozenset[str]

_WORD = re.compile(r"[^\W_]+")


def extract_words(value: object) -> Words:
    """Return the case-folded words of a string, a struct, or any nesting of those in sequences."""
    return frozenset(_WORD.findall(unicodedata.normalize("NFKC", _join_text(value)).casefold()))


def _join_text(value: object) -> str:
    match value:
        case str():
            return value
        case Link():
            return value.url
        case msgspec.Struct():
            return _join_text(msgspec.structs.astuple(value))
        case tuple() | list():
            return " ".join(map(_join_text, value))
    return ""


def remove_withheld[Value](
    stored: Sequence[Value], mapped: Sequence[Value], withheld: Collection[Words]
) -> tuple[Value, ...]:
    """Return `stored` without the values that `mapped` lacks and that came from a text in `withheld`.

    The part of such a value that is still public, which is in `mapped`, takes its position.
    """
    values: list[Value] = []
    for value in stored:
        words = extract_words(value)
        if value in mapped or not any(words <= text for text in withheld):
            values.append(value)
        else:
            values += (part for part in mapped if extract_words(part) <= words)
    return tuple(dict.fromkeys(values))
