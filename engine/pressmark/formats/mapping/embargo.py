"""Reads when an embargo on a work's full text ends."""

import re
from datetime import date

from pressmark.formats.mapping.dates import parse_day, parse_month

_PREFIX = re.compile(
    r"\A(?:(?:under )?embargo(?:ed)?|closed|restricted)?\W*(?:until|till|to|ends?(?: on)?)?\W*"
)
_RANGE_SEPARATOR = re.compile(r" (?:to|until|[-–]) |(?<=\A[0-9]{4})[-–](?=[0-9]{4}\Z)")
_YEAR = re.compile(r"19[0-9]{2}|[2-8][0-9]{3}")
_FULL_YEAR = re.compile(r"(?<![0-9])(?:19|2[0-9])[0-9]{2}")


def _parse_end(text: str) -> str:
    """Return the first ISO date after the year or month `text`, the day that it names, or ""."""
    if _YEAR.fullmatch(text):
        return f"{int(text) + 1}-01-01"
    if not _FULL_YEAR.search(text):
        return ""
    if month := parse_month(text):
        return date(month.year + month.month // 12, month.month % 12 + 1, 1).isoformat()
    # Of the two readings of 03/04/2030, the later is the safe one.
    return max(parse_day(text, "dmy"), parse_day(text, "mdy"))


def get_embargo_end(text: str) -> str | None:
    """Return the ISO date on which the embargo `text` ends, "" if it is unreadable, or None if it is over.

    `text` is readable only if all of it is a date or a range of dates, perhaps after "embargoed until".
    """
    bounds = _RANGE_SEPARATOR.split(_PREFIX.sub("", text.strip().casefold().rstrip(".")))
    ends = list(map(_parse_end, bounds))
    if not all(ends):
        return ""
    return end if (end := max(ends)) > date.today().isoformat() else None
