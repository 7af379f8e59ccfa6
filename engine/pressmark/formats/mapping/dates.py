"""Reads calendar dates as spreadsheets and people write them."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from pressmark.records.dates import expand_year, parse_date

type DateOrder = Literal["", "dmy", "mdy"]
"""How to read 03/04/2026. Empty if that is unknown."""

# Not calendar.month_abbr, which follows the locale of the host program.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_NAMED_DATES = (
    re.compile(rf"{_DAY}[-/. ]+{_MONTH}[-/, ]+{_YEAR}"),
    re.compile(rf"{_MONTH} {_DAY},? {_YEAR}"),
)
_NUMERIC_DATE = re.compile(r"[0-9]{8}|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}")
_WEEKDAY_OR_TIME = re.compile(
    r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[t ][0-9]{1,2}:[0-9:.]+ ?(?:[ap]m|z|utc|[-+][0-9:]+)?\Z"
)
_SERIAL_DATE = re.compile(r"([2-6][0-9]{4})(?:[.,][0-9]+)?")
_SERIAL_EPOCH = date(1899, 12, 30)
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/]([0-9]{1,2})[-/][0-9]{2}")


def parse_day(text: str, order: DateOrder = "") -> str:
    """Return `YYYY-MM-DD` if all of `text` is an unambiguous date, perhaps with a time, or else ""."""
    text = _WEEKDAY_OR_TIME.sub("", text.casefold().strip("[] "))
    if _NUMERIC_DATE.fullmatch(text):
        return parse_date(text, order)
    for match in filter(None, (pattern.fullmatch(text) for pattern in _NAMED_DATES)):
        with suppress(ValueError):
            month = _MONTHS.index(match["month"]) + 1
            return date(expand_year(match["year"]), month, int(match["day"])).isoformat()
    return ""


def parse_serial_date(text: str) -> str:
    """Return `YYYY-MM-DD` for a spreadsheet's day number from 1954 to 2091, such as 46421, or else ""."""
    match = _SERIAL_DATE.fullmatch(text)
    return (_SERIAL_EPOCH + timedelta(int(match[1]))).isoformat() if match else ""


def parse_month(text: str) -> date | None:
    """Return the first day of the month that all of `text` names, as "2030-06" or "June 2030" do."""
    day = parse_day(f"{text}-01" if re.fullmatch(r"[0-9]{4}-[0-9]{2}", text) else f"1 {text}")
    return date.fromisoformat(day) if day else None


def infer_date_order(texts: list[str]) -> DateOrder:
    """Return the order that the unambiguous dates among `texts` show, or "" if none do or they disagree."""
    pairs = [(int(match[1]), int(match[2])) for match in map(_YEAR_LAST.match, texts) if match]
    is_day_first = any(first > 12 for first, _ in pairs)
    is_month_first = any(second > 12 for _, second in pairs)
    return "" if is_day_first == is_month_first else "dmy" if is_day_first else "mdy"
