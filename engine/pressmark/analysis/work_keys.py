"""The keys by which the editions and formats of one work are grouped. Each is a pure function of a record.

Two records are one work if they share a key, or if a reference of one is a key or identifier of the other.
So a record with a subtitle or a number refers to its bare title, and joins a record that has neither, but
not one with another subtitle or number.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from pressmark.analysis.articles import strip_article
from pressmark.analysis.folding import fold_text
from pressmark.analysis.name_keys import make_name_key
from pressmark.analysis.sort_keys import make_title_key
from pressmark.analysis.work_links import list_identifiers, list_references
from pressmark.records.languages import parse_language
from pressmark.records.names import NameKind, parse_name
from pressmark.records.record import Record
from pressmark.records.series import split_title_series

_CONTENT_KINDS = {
    **dict.fromkeys(("Book", "Thesis", "Report", "Manuscript", "Microform", "Audiobook"), "text"),
    **dict.fromkeys(("Article", "Chapter", "Conference paper"), "article"),
    **dict.fromkeys(("Serial", "Website"), "serial"),
}
_DECISIVE_TYPES = frozenset(("Audiobook", "Graphic novel"))
"""Specific formats that decide the kind of content instead of their general type."""
_ASSUMED_LANGUAGES = dict.fromkeys(("", "und"), "eng")
_MAX_SHORT_TITLE_LENGTH = 16
_MAX_TITLE_LENGTH, _MAX_NUMBER_LENGTH, _MAX_SERIES_COUNT = 1_000, 100, 3

_SUBTITLE = re.compile(r"[:;\n\r,/=](?:(?<![,/=])|(?<=,) (?:or,? |complete$)|(?<= =) |(?<= /) by )")
_PART_NUMBER = r"(?<![0-9])(?![0-9]{4}(?![-0-9]))[0-9]+"
"""Any number but a single year, which more often describes a text than numbers a volume."""
_YEAR_EDITION = re.compile(r"\b((?:1[89]|20)[0-9]{2})(?:[-/][0-9]{2,4})?\]? ed")
_NAMED_EDITION = re.compile(r"\b([a-z]{4,}) (?:language )?(?:ed\b|edition|version)")
_LAST_NUMBER = re.compile(r"(?:([0-9]+)-0*)?([1-9][0-9]*)(?:-?([A-Z]{1,2})\b)?[^0-9]*$")
_DOCUMENT_NUMBER = re.compile(r"[A-Za-z]{1,4} ?[0-9][^:]*:")
_SHELF_VOLUME = re.compile(r" (?:v|vol|pt)\. ?([0-9]+)$", re.IGNORECASE)
_EDITION_SUFFIX = re.compile(
    r"(?:/ ?(?:(?:[89][0-9]{2}|20[0-9]{2})(?:-[0-9])?|cd|dvd|corr\.?|rev\.?)?| mf)+$"
)
_PAGE_COUNT = re.compile(r"([0-9]{2,}) (?:p\b|pages)")


class WorkKeys(NamedTuple):
    """What joins a record to others."""

    keys: list[str]
    """At least one."""
    identifiers: list[str]
    """The numbers by which other records may refer to it. Sharing one joins nothing."""
    references: list[str]


class _Wording(NamedTuple):
    """The lists of `works.toml` as patterns, which match folded text."""

    medium: re.Pattern[str]
    genre: re.Pattern[str]
    part: re.Pattern[str]
    recurring: re.Pattern[str]
    collective: re.Pattern[str]
    region: re.Pattern[str]
    report: re.Pattern[str]


@cache
def _load_wording() -> _Wording:
    lists = tomllib.loads(files("pressmark_data").joinpath("works.toml").read_text(encoding="utf-8"))
    choices = {name: "|".join(phrases) for name, phrases in lists.items()}
    return _Wording(
        medium=re.compile(rf"[(\[](?:{choices['medium']})[)\]]"),
        genre=re.compile(rf"\W*(?:or\b[^0-9]*|(?:an? |the )?(?:{choices['genre']})\W*)"),
        part=re.compile(rf"{_PART_NUMBER}|\b(?:{choices['part']}|{choices['region']})\b"),
        recurring=re.compile(rf" (?:{choices['recurring']})\b"),
        collective=re.compile(rf"(?:{choices['collective']})\b"),
        region=re.compile(rf"\b(?:{choices['region']})\b"),
        report=re.compile(choices["report"]),
    )


class _Creator(NamedTuple):
    key: str = ""
    short_key: str = ""
    """A person's first initial and surname, which suffice beside a distinctive title."""
    is_person: bool = False


@lru_cache(maxsize=50_000)
def _analyze_creator(name: str, kind: NameKind) -> _Creator:
    if (parts := parse_name(name, kind)).kind == "body":
        return _Creator(key := make_title_key(name), key)
    key = make_name_key(name)
    return _Creator(key, f"{key[:1]} {make_title_key(parts.family.rpartition(' ')[2])}", is_person=True)


def _get_creator(record: Record) -> _Creator:
    if not record.author:
        return _Creator()
    name, credits = record.author[0], record.credits
    return _analyze_creator(name, credits[0].kind if credits and credits[0].name == name else "")


@lru_cache(maxsize=1_000)
def _get_content_kind(types: tuple[str, ...]) -> str:
    name = next((name for name in types if name in _DECISIVE_TYPES), types[0]) if types else "Book"
    return _CONTENT_KINDS.get(name, name)


@lru_cache(maxsize=10_000)
def _analyze_edition(edition: str, language: str) -> str:
    """Return the regions, years and languages other than `language` that the statement `edition` names."""
    edition = fold_text(edition[:_MAX_TITLE_LENGTH])
    codes = [code for word in _NAMED_EDITION.findall(edition) if (code := parse_language(word)) != word]
    other_languages = [code for code in codes if code != language]
    return " ".join(
        _load_wording().region.findall(edition) + _YEAR_EDITION.findall(edition) + other_languages
    )


def _normalize_title(title: str, nonfiling: int, language: str) -> str:
    """Return `title` folded, without its article, series statement and medium."""
    title = strip_article(split_title_series(title)[0], nonfiling, language, guess=False)
    title = fold_text(title[:_MAX_TITLE_LENGTH])
    return _load_wording().medium.sub("", title) if "(" in title or "[" in title else title


class _Description:
    """The normalized parts of one record's description."""

    __slots__ = (
        "context",
        "creator",
        "document_number",
        "is_report",
        "main_title",
        "record",
        "subtitle",
        "title",
    )

    def __init__(self, record: Record) -> None:
        language = record.language[0] if record.language else ""
        self.record, self.creator = record, _get_creator(record)
        self.title = title = _normalize_title(record.title, record.nonfiling, language)
        boundary = match.start() if (match := _SUBTITLE.search(title, 1)) else len(title)
        self.main_title, self.subtitle = title[:boundary], title[boundary:]
        shelf_mark = record.call_number[0][:_MAX_NUMBER_LENGTH] if record.call_number else ""
        self.document_number = shelf_mark.lower() if _DOCUMENT_NUMBER.match(shelf_mark) else ""
        """A shelf mark such as "I 19.3:856", which numbers one government publication."""
        self.is_report = bool(self.document_number) or not self.creator.is_person
        """Whether its subtitle and number tell it from others, as a report's do and a novel's do not."""
        self.context = self._make_context(_ASSUMED_LANGUAGES.get(language, language))
        """What all the keys of one work have in common."""

    def _make_context(self, language: str) -> str:
        record, kind = self.record, _get_content_kind(self.record.type)
        context = f"{language}\0{kind}\0{record.edition and _analyze_edition(record.edition, language)}"
        if kind == "article" and record.host:
            context += f"\0{record.host.volume}\0{record.host.issue}"
        is_dated = record.years and (
            kind == "article"
            or (not self.creator.key and len(self.title) <= _MAX_SHORT_TITLE_LENGTH)
            or (kind != "serial" and _load_wording().recurring.search(f" {self.main_title}"))
        )
        return f"{context}\0{self._get_year()}" if is_dated else context

    def _get_year(self) -> str:
        return str(self.record.years[0]) if self.record.years else ""

    def _make_key(self, title: str) -> str:
        title_key, creator = make_title_key(title), self.creator
        name = creator.short_key if len(title_key) > _MAX_SHORT_TITLE_LENGTH else creator.key
        return f"{title_key}\0{name}\0{self.context}"

    def _list_numbers(self) -> list[str]:
        """Return the numbers that tell the record from other volumes or reports with its title.

        A publisher's series does not count, since a classic has another number in each.
        """
        record = self.record
        if self.document_number:
            numbers = [make_title_key(_EDITION_SUFFIX.sub("", self.document_number.partition(":")[2]))]
            if not record.series_numbers and (
                page_count := _PAGE_COUNT.search(record.extent[:_MAX_NUMBER_LENGTH])
            ):
                numbers.append(f"{page_count[1]} pages in {self._get_year()}")
        elif record.call_number and record.title[0] == "[":
            # A cataloguer supplies one title for a whole set of sheets.
            return [make_title_key(record.call_number[0])]
        elif record.call_number and (volume := _SHELF_VOLUME.search(record.call_number[0])):
            return [f"volume {volume[1]}"]
        else:
            numbers = []
        for series, number in record.series_numbers[:_MAX_SERIES_COUNT]:
            is_counted = self.is_report or _load_wording().report.search(series.lower())
            if is_counted and (last_number := _LAST_NUMBER.search(number[:_MAX_NUMBER_LENGTH])):
                numbers.append(f"number {'-'.join(last_number.groups(''))}")
        if numbers and len(self.title) <= _MAX_SHORT_TITLE_LENGTH and record.series:
            return [f"{number}\0{make_title_key(record.series[0])}" for number in numbers]
        return numbers

    def _is_subtitle_of_part(self) -> bool:
        """Return whether the subtitle names a volume, or one of a series, and does not describe the work."""
        main_title_key = make_title_key(self.main_title)
        return bool(
            _load_wording().part.search(self.subtitle)
            or len(self.subtitle[1:].split()) == 1
            or split_title_series(self.record.title)[1]
            or any(
                make_title_key(_normalize_title(name, 0, "")) == main_title_key for name in self.record.series
            )
        )

    def _make_uniform_keys(self) -> list[str]:
        """Return the key of the uniform title, unless it is collective or lacks a part number."""
        wording, title = _load_wording(), _normalize_title(self.record.uniform_title, 0, "")
        names_same_part = set(wording.part.findall(self.title)) <= set(wording.part.findall(title))
        return [self._make_key(title)] if names_same_part and not wording.collective.match(title) else []

    def make_title_keys(self) -> tuple[list[str], list[str]]:
        """Return the keys and the references that the titles give."""
        record, key = self.record, self._make_key(self.title)
        if "Serial" not in record.type and (numbers := self._list_numbers()):
            return [f"{key}\0{number}" for number in numbers], [key]
        if self.is_report:
            return [key], []
        uniform_keys = self._make_uniform_keys() if record.uniform_title else []
        if _load_wording().genre.fullmatch(self.subtitle):
            return [self._make_key(self.main_title), key, *uniform_keys], []
        is_described = self.subtitle and not self._is_subtitle_of_part()
        return [key, *uniform_keys], [self._make_key(self.main_title)] if is_described else []

    def make_document_keys(self) -> list[str]:
        """Return the key under which a government publication needs no creator or subtitle, if it is one."""
        if not self.document_number:
            return []
        year = "" if "Serial" in self.record.type else self._get_year()
        return [
            f"{make_title_key(self.main_title)}\0{make_title_key(self.document_number)}\0{year}\0{self.context}"
        ]


def make_work_keys(record: Record) -> WorkKeys:
    """Return the keys, identifiers and references that decide which work `record` belongs to."""
    keys: list[str] = []
    identifiers: list[str] = []
    references: list[str] = []
    if not record.is_split_from_work:
        if (description := _Description(record)).title.strip():
            keys, references = description.make_title_keys()
            keys += description.make_document_keys()
        identifiers = list_identifiers(record)
        if record.format_links:
            references += [reference for reference in list_references(record) if reference not in identifiers]
    keys = keys or [f"record:{record.source}\0{record.id}"]
    if record.work_labels:
        keys += [f"label:{label}" for label in record.work_labels]
    return WorkKeys(keys, identifiers, references)
