"""Reads the dates in a record's coded fields."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Literal

from pressmark.records.dates import expand_year, parse_date, parse_year_range
from pressmark.records.languages import parse_language
from pressmark.records.record import STILL_RUNNING

_KNOWN_YEAR = re.compile(r"(?:[12][0-9]|0[1-9])(?:[0-9][0-9u]|uu)")


@lru_cache(maxsize=8192)
def read_publication_date(
    coded: str, imprint: str, is_continuing: bool
) -> tuple[str, tuple[int, int] | None]:
    """Return `Record.year` and `Record.years` from 008/06-14, `coded`, or else from the `imprint` date."""
    date_type, first, second = coded[:1], coded[1:5], coded[5:9]
    has_second = bool(_KNOWN_YEAR.fullmatch(second))
    if date_type in ("b", "n") or not _KNOWN_YEAR.fullmatch(first):
        return imprint, parse_year_range(imprint)
    if date_type == "r" and has_second:
        # A reprint is later than its original, whichever way round they were entered.
        first = max(first, second, key=lambda year: year.replace("u", "0"))
    start, end = int(first.replace("u", "0")), int(first.replace("u", "9"))
    if date_type in "cdikmqu" and has_second and second.replace("u", "9") > first:
        label = f"[{first}-{second}?]" if date_type == "q" else f"{first}-{second}"
        return label, (start, max(end, int(second.replace("u", "9"))))
    # In a book or a score, c once meant that the second date is the copyright date.
    is_current = date_type in "cu" and (is_continuing or second == "uuuu")
    if is_current or (date_type in "cdikmu" and second == "9999"):
        return f"{first}-", (start, STILL_RUNNING)
    return f"[{first}?]" if "?" in imprint and "u" not in first else first, (start, end)


@lru_cache(maxsize=16384)
def parse_marc_date(text: str, order: Literal["", "dmy", "mdy"] = "") -> str:
    """Like `parse_date`, but also read the `yymmdd` of 008/00-05."""
    if len(text) == 6 and text.isdecimal():
        text = f"{expand_year(text[:2])}{text[2:]}"
    return parse_date(text, order)


@lru_cache(maxsize=4096)
def read_languages(coded: str, others: tuple[str, ...]) -> tuple[str, ...]:
    """Return `Record.language` from 008/35-37, `coded`, and the codes of `others`."""
    main_language = parse_language(coded) if len(coded) == 3 and coded.isalpha() else ""
    return (*dict.fromkeys(filter(None, (main_language, *others))),)


def parse_version(field_005: str) -> str:
    """Return `Record.version` for a timestamp such as "20210817123456.0", or "" if it is invalid."""
    digits = field_005.strip()[:14]
    if len(digits) < 8 or not digits.isdecimal():
        return ""
    try:
        return datetime.fromisoformat(digits[:8] + "T" + digits[8:].ljust(6, "0")).isoformat()
    except ValueError:
        return ""
