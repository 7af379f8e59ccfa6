"""The parser of date ranges, for the added: field and its filter."""

import re
from datetime import date

_DATE = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2}))?)?")
RANGE_SEPARATOR = ".."


def _parse_partial_date(text: str) -> str | None:
    """Return the year, month or day in `text` in ISO form, "" for an open end, or None if it is invalid."""
    if text in ("", "*"):
        return ""
    if not (match := _DATE.fullmatch(text)):
        return None
    try:
        day = date(*(int(part or 1) for part in match.groups()))
    except ValueError:
        return None
    return "-".join(day.isoformat().split("-")[: match.lastindex])


def parse_date_range(text: str) -> tuple[str, str] | None:
    """Return the inclusive ends of "2026-12..", "2026..2027-03" or "2026-12-20", or None if it is invalid.

    Each end is a year, a month or a day in ISO form, or "" if it is open.
    """
    start, separator, end = text.partition(RANGE_SEPARATOR)
    first, last = (_parse_partial_date(part.strip()) for part in (start, end if separator else start))
    if first is None or last is None:
        return None
    return (last, first) if last and first[: len(last)] > last else (first, last)
