"""The years that a date, as cataloguers and others write it, can mean."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal

from pressmark.records.numerals import parse_roman
from pressmark.records.record import STILL_RUNNING

ROMAN_YEARS = range(1400, 2100)

_DASH = r"\]?\s*[-–—]\s*\[?"
_YEAR = r"(?<![0-9])(?:[12][0-9]{3}|0[1-9][0-9]{2})(?![0-9])"
_VAGUE = r"(?<![0-9])[12][0-9](?:[0-9][-ux?]|[-ux?]{2})(?![0-9a-z])"
_POINT = re.compile(f"{_YEAR}|{_VAGUE}")
_CORRECTED = re.compile(r"i\. ?e\.,? *(.*)")
_DECADE = re.compile(r"([12][0-9]{2})0'?s\b")
_CENTURY = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th) cent")
_EARLY = re.compile(
    r"\[?(?:ca?\.? ?|a\.?d\.? ?)?(-?[0-9]{1,4})(?:\.0+)?\??\]?(?: ?(?:(b\.?c\.?e?\.?)|a\.?d\.?|ce))?"
)
_COMPACT = re.compile(r"([12][0-9]{3})(?:0[1-9]|1[0-2])(?:[0-3][0-9])?")
_THROUGH = re.compile(rf"\??(?:{_DASH}|\s*/\s*|\s+(?:to|and|or)\s+|\.\.)(?:c|©|ca\. ?)?")
_SHORT_END = re.compile(rf"{_DASH}([0-9]{{2}})(?![-0-9/])")
_OPEN_END = re.compile(rf"\??{_DASH}\s*(?:9999|present|<.*>)?[\].\s]*")
_DAY_AND_MONTH = re.compile(r"-[01][0-9](?:-[0-3][0-9])?(?=/)")

# Title pages space and stop them, as in M.DCC.LXXVI., and may end in j. The initials M.D. are no year.
_ROMAN = re.compile(r"(?<![^\W\d])m(?:[., ]{0,2}[mdclxvij]){2,}(?![^\W\d])|^m[dm]$")

_YEAR_FIRST = re.compile(
    r"([12][0-9]{3})(?:[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?![0-9])|([0-9]{2})([0-9]{2}))"
)
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})(?![0-9])")
_CENTURY_PIVOT = 50
"""A two-digit year from this one on is in the 1900s, where the first MARC records date from the 1960s."""


def _convert_roman_year(match: re.Match[str]) -> str:
    year = parse_roman(re.sub("[., ]", "", match[0]).replace("j", "i"))
    return str(year) if year in ROMAN_YEARS else match[0]


def _get_year_bounds(point: str) -> tuple[int, int]:
    return int(re.sub(r"\D", "0", point)), int(re.sub(r"\D", "9", point))


@lru_cache(maxsize=8192)
def parse_year_range(text: str) -> tuple[int, int] | None:
    """Return the first and last year of "c1999", "[199-?]", "18uu", "1871-72", "1869-" or "MDCXI"."""
    text = text.strip().casefold()
    if corrected := _CORRECTED.search(text):
        text = corrected[1]
    if not _POINT.search(text):
        text = _ROMAN.sub(_convert_roman_year, text)
    if decade := _DECADE.search(text):
        return _get_year_bounds(decade[1] + "u" if decade[1][2] != "0" else decade[1][:2] + "uu")
    if century := _CENTURY.search(text):
        return (int(century[1]) - 1) * 100, int(century[1]) * 100 - 1
    if early := _EARLY.fullmatch(text):
        year = -int(early[1]) if early[2] else int(early[1])
        return (year, year) if year and year < 3000 else None
    if compact := _COMPACT.fullmatch(text):
        text = compact[1]
    point = _POINT.search(text)
    if not point:
        return None
    first, last = _get_year_bounds(point[0])
    rest = _DAY_AND_MONTH.sub("", text[point.end() :], count=1)
    if _OPEN_END.fullmatch(rest):
        return first, STILL_RUNNING
    if (through := _THROUGH.match(rest)) and (end := _POINT.match(rest, through.end())):
        return first, max(last, _get_year_bounds(end[0])[1])
    # "1871-72" is two years, but "2004-05" is as likely a month.
    if (short := _SHORT_END.match(rest)) and int(short[1]) > 12:
        return first, max(last, first // 100 * 100 + int(short[1]))
    return first, last


def expand_year(digits: str) -> int:
    """Return the year that two or four `digits` stand for."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= _CENTURY_PIVOT else 2000)


@lru_cache(maxsize=8192)
def parse_date(text: str, order: Literal["", "dmy", "mdy"] = "") -> str:
    """Return `YYYY-MM-DD` for the numeric date that `text` starts with, or "" if there is no valid one.

    `order` is preferred for a date that ends in its year. Without it, an ambiguous date such as 03/04/2026
    gives "", except that full stops imply the day first.
    """
    text = text.strip()
    if match := _YEAR_FIRST.match(text):
        year, month, day = map(int, filter(None, match.groups()))
    elif match := _YEAR_LAST.match(text):
        month, day, year = int(match[1]), int(match[3]), expand_year(match[4])
        if month > 12 or (day <= 12 and (order == "dmy" or (not order and match[2] == "."))):
            month, day = day, month
        elif not order and day <= 12 and day != month:
            return ""
    else:
        return ""
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return ""
