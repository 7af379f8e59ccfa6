"""Search strategies: the numbered searches of a systematic review, reported with their date and counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pressmark.errors import InputError
from pressmark.i18n import tr
from pressmark.query.search_history import expand_sets
lazy from pressmark.catalogue.catalogue import Catalogue

_NUMBERED_LINE = re.compile(r"#?([0-9]{1,4})[.:)]?\s+(.+)")
_BARE_SET_NUMBERS = re.compile(r"[(\s]*[0-9]+(?:[)\s]+(?:and|or|not)[(\s]+[0-9]+)+[)\s]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class StrategySet:
    """One line: its `search` as written, the `query` with earlier sets written out, and its match count."""

    number: int
    search: str
    query: str
    total: int


@dataclass(frozen=True, slots=True)
class StrategyReport:
    """What was searched, when and how. The field names are the keys of `pressmark strategy --json`."""

    catalogue: str
    view: str
    records: int
    generation: int
    updated: datetime
    date: datetime
    settings: dict[str, Any]
    sets: tuple[StrategySet, ...]


def parse_search_strategy(text: str) -> list[str]:
    """Return the non-blank lines of `text` without their numbers.

    The lines are numbered if the first starts with 1. Raises InputError if a number is then out of sequence.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    matches = [_NUMBERED_LINE.fullmatch(line) for line in lines]
    if not (lines and matches[0] and int(matches[0][1]) == 1):
        return lines
    searches = []
    for number, (line, match) in enumerate(zip(lines, matches, strict=True), 1):
        if not (match and int(match[1]) == number):
            raise InputError(t'"{line}" should be number {number}. Number all the lines, or none.')
        searches.append(match[2])
    return searches


def run_search_strategy(catalogue: Catalogue, searches: Sequence[str], **options: Any) -> StrategyReport:
    """Count each of `searches`, in which #N names the Nth, with the `options` of `Catalogue.search`.

    All words are required unless `options` sets `match`. Raises InputError for a line that cannot be run.
    """
    settings = {"match": "all"} | options
    sets = [_count_last_set(catalogue, searches[:count], settings) for count in range(1, len(searches) + 1)]
    return StrategyReport(
        catalogue=catalogue.name,
        view=catalogue.view,
        records=len(catalogue),
        generation=catalogue.generation,
        updated=catalogue.updated,
        date=datetime.now().astimezone().replace(microsecond=0),
        settings=settings,
        sets=tuple(sets),
    )


def _count_last_set(catalogue: Catalogue, searches: Sequence[str], settings: dict[str, Any]) -> StrategySet:
    """Count the last of `searches` exactly as it is counted when a later line names it."""
    number, search = len(searches), searches[-1]
    if _BARE_SET_NUMBERS.fullmatch(search) and max(map(int, re.findall("[0-9]+", search))) < number:
        intended = re.sub("[0-9]+", r"#\g<0>", search.upper())
        raise InputError(t"Search {number} would look for numbers. To combine sets, write: {intended}")
    try:
        query = expand_sets(f"#{number}", searches, settings["match"])
    except InputError as error:
        raise InputError(t"Search {number}: {error}") from error
    page = catalogue.search(query, **settings, facets=(), limit=0)
    return StrategySet(number, search, query, 0 if page.nearest else page.total)


def format_strategy_report(report: StrategyReport) -> list[str]:
    """Return `report` as lines of text, for the methods section of a review."""
    record_count = t"1 record" if report.records == 1 else t"{report.records:,} records"
    settings = "; ".join(f"{name} {_format_setting(value)}" for name, value in report.settings.items())
    return [
        tr(t"Catalogue: {report.catalogue}, {report.view} view, {record_count}"),
        tr(t"Updated:   {report.updated.astimezone():%Y-%m-%d %H:%M %z} (generation {report.generation})"),
        tr(t"Searched:  {report.date:%Y-%m-%d %H:%M %z}"),
        tr(t"Settings:  {settings}"),
        "",
        *(f"#{line.number:<3} {line.total:>9,}  {line.search}" for line in report.sets),
    ]


def _format_setting(value: object) -> str:
    """Return a search option's `value` as text: a list is alternatives, and a tuple a range of years."""
    match value:
        case bool():
            return "on" if value else "off"
        case dict():
            return ", ".join(f"{name}={_format_setting(item)}" for name, item in value.items())
        case list():
            return " or ".join(value)
        case tuple():
            return "..".join("" if year is None else str(year) for year in value)
    return str(value)
