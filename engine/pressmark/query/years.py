"""The parser of year filters, for the year: field and for options."""

import re

from pressmark.query.ast import YearRangeQuery
from pressmark.records.dates import ROMAN_YEARS
from pressmark.records.numerals import parse_roman

_RANGE = re.compile(r"([0-9]{1,4}|\*)?(?:\.\.|--|[-‐‑‒–—−]|to|(?<=[0-9]{4})/(?=[0-9]))([0-9]{1,4}|\*)?")
_COMPARISON = re.compile(r"(<|>)?(=)?([0-9]{4}(?=\*)|[0-9]{1,4}$)\*?")
_DECADE_OR_CENTURY = re.compile(r"([0-9]{1,3})(?:\*|[?ux]{1,3}|0'?s)")


def _build_range(first: str | None, last: str | None) -> YearRangeQuery:
    """Return the years from `first` to `last`, either of which may be missing, "*" or out of order."""
    low, high = (int(year) if year and year != "*" else None for year in (first, last))
    if low is not None and high is not None and last and len(last) < len(str(low)):
        # `last` gives only the final digits, as in 1990-5, 1914-18 and 1998-02, unless that spans a century.
        span = (high - low) % 10 ** len(last)
        if span < 100:
            return YearRangeQuery(low, low + span)
    return (
        YearRangeQuery(high, low)
        if low is not None and high is not None and low > high
        else YearRangeQuery(low, high)
    )


def parse_year_filter(value: str) -> YearRangeQuery | None:
    """Return the years that `value` denotes, or None if it is not a year expression.

    Examples: 1984, 1990..1999, 1914-18, 1990-5, 1998/99, ..1800, >1990, 199*, 1990s and [1990 TO 1999].
    """
    value = "".join(value.lower().split()).rstrip(",;").strip("[]")
    if (roman := parse_roman(value.replace(".", ""))) in ROMAN_YEARS:
        return YearRangeQuery(roman, roman)
    if (match := _RANGE.fullmatch(value)) and value != "to":
        return _build_range(match[1], match[2])
    if match := _COMPARISON.fullmatch(value.removesuffix(".")):
        year, step = int(match[3]), 0 if match[2] else 1
        if not match[1]:
            return YearRangeQuery(year, year)
        return (
            YearRangeQuery(min(year + step, 9999), None)
            if match[1] == ">"
            else YearRangeQuery(None, max(year - step, 0))
        )
    if match := _DECADE_OR_CENTURY.fullmatch(value):
        digits = match[1]
        if value.endswith("s"):
            # The 1800s are a century, and "90s" could be any century's.
            if len(digits) != 3:
                return None
            digits = digits[:2] if digits.endswith("0") and digits < "200" else digits
        return YearRangeQuery(int(digits.ljust(4, "0")), int(digits.ljust(4, "9")))
    return None
