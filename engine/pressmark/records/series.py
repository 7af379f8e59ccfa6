"""A record's position in a series or in its host."""

import re

from pressmark.records.call_numbers import make_integer_key
from pressmark.records.numerals import parse_roman
from pressmark.records.record import Host, Record

_NUMBER = r"(?:#|(?<= )Book )([0-9]{1,3}(?![0-9])(?:\.[0-9]+|-[0-9]+)?)"
_TITLE_SUFFIX = re.compile(rf"\s+\(((?=.*{_NUMBER})(?:[^()]|\([^()]*\)){{1,200}})\)$")
_NAME_AND_NUMBER = re.compile(rf"\s*([^;#]*\w[^;#]*?)[\s,]*{_NUMBER}")
_CAPTION = r"(?:v|vols?|volume|no|nos|nr|number|num|n°|bk|book|bd|band|heft|t|tome|pt|part|issue)"
_STATEMENT = re.compile(
    rf"(.*?[^\s,;])(?:\s*;\s*(?=.*[0-9])|[\s,]*[#\[]\s*(?=[0-9])|[\s,]+(?={_CAPTION}\b\.? ?[0-9])"
    r"|,\s+(?=[0-9.]+$))([^;\]]+)\]?",
    re.IGNORECASE,
)
_CAPTIONS = re.compile(rf"(?<![^\W\d]){_CAPTION}(?:\.|\b(?= ?\w))")
_NUMBER_TOKEN = re.compile(r"([0-9]+)(\.[0-9]+(?![.0-9]))?|[^\W\d_]+")
_VOLUME = re.compile(r"\b(?:vol(?:ume)?|v|bd|band|jg|jahrg|t|tome)\b\.?\s*([0-9]+|[ivxlc]+\b)", re.IGNORECASE)
_ISSUE = re.compile(
    r"\b(?:nos?|nr|number|issue|iss|heft|h|n)\b[.°]?\s*([0-9]+(?:[-/][0-9]+)?)", re.IGNORECASE
)
_PAGES = re.compile(
    r"\b(?:pp?|pages?|s)\b\.?\s*\[?([a-z]?[0-9]+)\]?(?:\s*[-–]+\s*\[?([a-z]?[0-9]+))?", re.IGNORECASE
)
_COMPACT_PARTS = re.compile(r"([0-9]+) ?\(([0-9/-]{1,5})\)(?:[:,] ?([0-9]+)(?:[-–]([0-9]+))?)?")
_MAX_STATEMENT_LENGTH = 250


def split_title_series(title: str) -> tuple[str, list[tuple[str, str]]]:
    """Split "Mort (Discworld, #4; Death #1)" into "Mort" and [("Discworld", "4"), ("Death", "1")]."""
    suffix = _TITLE_SUFFIX.search(title[-_MAX_STATEMENT_LENGTH:]) if title.endswith(")") else None
    if not suffix:
        return title, []
    series = [(match[1], match[2]) for match in map(_NAME_AND_NUMBER.match, suffix[1].split(";")) if match]
    return (title.removesuffix(suffix[0]), series) if series else (title, [])


def split_series_statement(text: str) -> tuple[str, str]:
    """Split "Estuary papers ; no. 12" or "Discworld #4" into the series and its number, which may be ""."""
    match = _STATEMENT.fullmatch(text) if len(text) <= _MAX_STATEMENT_LENGTH else None
    return (match[1], match[2].strip()) if match else (text, "")


def make_series_number_key(number: str) -> str:
    """Return a key that sorts numbers by value whatever their captions: "v. 2", "2.5", "no. 10", "XI"."""
    text = _CAPTIONS.sub(" ", number.casefold()).strip(" .[]") or number.casefold()
    if value := parse_roman(text):
        text = str(value)
    text = re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", text)
    return " ".join(
        make_integer_key(token[1]) + (token[2] or "") if token[1] else token[0]
        for token in _NUMBER_TOKEN.finditer(text)
    )


def get_series_number(record: Record, series: str = "") -> str:
    """Return the record's number in `series`, or in its first numbered series; "" if it has none."""
    return next((number for name, number in record.series_numbers if series in ("", name)), "")


def parse_host_parts(text: str) -> Host:
    """Read volume, issue and pages from "Vol. 12, no. 3 (2001), p. 45-67" or "12(3):45-67"."""
    text = text[:_MAX_STATEMENT_LENGTH]
    volume, issue, pages = _VOLUME.search(text), _ISSUE.search(text), _PAGES.search(text)
    page_range = "-".join(filter(None, pages.groups())) if pages else ""
    if not issue and (compact := _COMPACT_PARTS.search(text)):
        is_year = len(compact[2]) == 4 and compact[2].isdecimal()
        page_range = page_range or "-".join(filter(None, compact.groups()[2:]))
        return Host(volume=compact[1], issue="" if is_year else compact[2], pages=page_range)
    return Host(volume=volume[1] if volume else "", issue=issue[1] if issue else "", pages=page_range)
