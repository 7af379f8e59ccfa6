"""Two records side by side, and the differences that make them distinct publications."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from string.templatelib import Template
from typing import NamedTuple

from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.collection.identifiers import IDENTIFIER_LABELS, get_identifier_keys
from pressmark.collection.similarity import (
    Agreement,
    Title,
    compare_names,
    compare_titles,
    find_part_numbers,
    make_edition_key,
    parse_title,
    split_name,
    split_words,
)
from pressmark.i18n import tr, translate_text
from pressmark.records.call_numbers import make_shelf_key
from pressmark.records.languages import language_name
from pressmark.records.record import Record
from pressmark.records.series import get_series_number, make_series_number_key, split_title_series

_DISPLAYED_FIELDS: dict[Template, Callable[[Record], str | Sequence[str]]] = {
    t"Title": attrgetter("title"),
    t"Author": attrgetter("author"),
    t"Edition": attrgetter("edition"),
    t"Year": attrgetter("year"),
    t"Publisher": attrgetter("publisher"),
    t"Place": attrgetter("place"),
    t"Extent": attrgetter("extent"),
    t"Series": lambda record: [f"{name} {get_series_number(record, name)}".strip() for name in record.series],
    t"Type": attrgetter("type"),
    t"Language": lambda record: list(map(language_name, record.language)),
    t"ISBN": attrgetter("isbn"),
    t"ISSN": attrgetter("issn"),
    t"DOI": attrgetter("doi"),
    t"Number": attrgetter("number"),
    t"Subject": attrgetter("subject"),
    t"Notes": attrgetter("notes"),
    t"Call number": lambda record: record.call_number + record.classification,
    t"Location": attrgetter("location"),
    t"Barcode": attrgetter("barcode"),
    t"Link": lambda record: [link.url for link in record.links],
}
_COMPANY_WORDS = "press publishing publishers publications books company co inc ltd university verlag"
_PUBLISHER_FILLERS = STOP_WORDS.union(_COMPANY_WORDS.split())
_PAGE_COUNT = re.compile(r"([0-9]+)\]? (?:unnumbered )?(?:p\b|pages?|leaves|sheets?)")
_PAGE_TOLERANCE = 0.02
_get_part_fields = attrgetter("title", "series_numbers", "call_number", "classification", "copies", "host")


class FieldComparison(NamedTuple):
    """One field of two records, with a line for each value."""

    label: str
    first: str
    second: str
    is_different: bool


def _format_values(values: str | Sequence[str]) -> str:
    return values if isinstance(values, str) else "\n".join(values)


def compare_records(first: Record, second: Record) -> list[FieldComparison]:
    """Return the descriptive fields that either record has."""
    values = (
        (label, get_values(first), get_values(second)) for label, get_values in _DISPLAYED_FIELDS.items()
    )
    return [
        FieldComparison(tr(label), _format_values(own), _format_values(other), own != other)
        for label, own, other in values
        if own or other
    ]


def list_differences(first: Record, second: Record) -> tuple[str, ...]:
    """Return the labels of the fields that `compare_records` marks as different."""
    return (
        *[
            tr(label)
            for label, get_values in _DISPLAYED_FIELDS.items()
            if get_values(first) != get_values(second)
        ],
    )


def _are_disjoint[Value](first: set[Value], second: set[Value]) -> bool:
    """Return whether both sets have values, but none in common."""
    return bool(first and second) and first.isdisjoint(second)


def _have_conflict[Key, Value](first: dict[Key, Value], second: dict[Key, Value]) -> bool:
    return any(second.get(key, value) != value for key, value in first.items())


class Publication:
    """The traits that tell a record's publication from others, each computed on first use."""

    def __init__(self, record: Record) -> None:
        self.record, self.key = record, (record.source, record.id)

    @cached_property
    def title(self) -> Title:
        return parse_title(self.record.title, self.record.nonfiling)

    @cached_property
    def identifiers(self) -> dict[str, set[str]]:
        return {
            field: get_identifier_keys(self.record, field)
            for field in IDENTIFIER_LABELS
            if getattr(self.record, field)
        }

    @cached_property
    def series_numbers(self) -> dict[str, str]:
        numbers = (*self.record.series_numbers, *split_title_series(self.record.title)[1])
        return {" ".join(split_words(name)): make_series_number_key(number) for name, number in numbers}

    @cached_property
    def document_numbers(self) -> set[str]:
        """The keys of its class numbers with a colon, which, like SuDoc numbers, name one document."""
        return {make_shelf_key(text) for text in self.record.get_identifiers("call_number") if ":" in text}

    @cached_property
    def volumes(self) -> set[str]:
        """The volumes that its copies and call numbers name."""
        texts = (copy.volume for copy in self.record.copies)
        marks = (part for text in self.record.call_number for part in find_part_numbers(text.lower()))
        return {*map(make_series_number_key, filter(None, (*texts, *marks)))}

    @cached_property
    def publisher_words(self) -> set[str]:
        return {
            word[:4]
            for word in split_words(" ".join(self.record.publisher))
            if word not in _PUBLISHER_FILLERS
        }

    @cached_property
    def page_count(self) -> int:
        return max((int(count[:9]) for count in _PAGE_COUNT.findall(self.record.extent)), default=0)


def _is_other_title(first: Publication, second: Publication) -> bool:
    """Return whether the titles differ by more than a typing error or an omitted subtitle."""
    if first.record.title == second.record.title:
        return not first.record.title
    titles = first.title, second.title
    agreement = compare_titles(*titles)
    # A subtitle that only one has may be omitted from either.
    return (
        compare_titles(*titles[::-1]) if agreement == Agreement.PARTIAL else agreement
    ) < Agreement.MISSPELT


def _is_other_part(first: Publication, second: Publication) -> bool:
    """Return whether the two are different volumes, issues or numbered documents."""
    own, other = first.record, second.record
    if _get_part_fields(own) == _get_part_fields(other):
        return False
    return (
        _have_conflict(first.series_numbers, second.series_numbers)
        or _are_disjoint(first.document_numbers, second.document_numbers)
        or _are_disjoint(first.volumes, second.volumes)
        or any(
            _are_disjoint(
                *({getattr(host, name, "").partition("-")[0]} - {""} for host in (own.host, other.host))
            )
            for name in ("volume", "issue", "pages")
        )
    )


def _is_other_format(first: Record, second: Record) -> bool:
    """Return whether the two differ in type, in language, or as online and print."""
    return (
        bool(first.type and second.type and first.type != second.type)
        or bool(
            first.availability and second.availability and first.availability[-1] != second.availability[-1]
        )
        or bool(first.extent and second.extent and ("online" in first.extent) != ("online" in second.extent))
        or _are_disjoint(set(first.language[:1]) - {"und"}, set(second.language[:1]) - {"und"})
    )


def _is_other_edition(first: Publication, second: Publication) -> bool:
    """Return whether two records with one title and author, and no shared identifier, are distinct."""
    own, other = first.record, second.record
    fewer_pages, more_pages = sorted((first.page_count, second.page_count))
    return (
        make_edition_key(own.edition) != make_edition_key(other.edition)
        or own.years != other.years
        or any(
            _are_disjoint(keys, second.identifiers.get(field, set()))
            for field, keys in first.identifiers.items()
            if field != "number"
        )
        or (own.publisher != other.publisher and _are_disjoint(first.publisher_words, second.publisher_words))
        or 0 < fewer_pages < (1 - _PAGE_TOLERANCE) * more_pages
    )


def _find_shared_identifier(first: Publication, second: Publication) -> str:
    """Return the name and value of an identifier that shows the two to be one publication, or ""."""
    own, other = first.record, second.record
    # Publishers reuse an ISBN for a new edition, and every year of an annual has its ISSN.
    is_reissue = bool(own.years and other.years and own.years[0] != other.years[0]) or bool(
        own.edition and other.edition and make_edition_key(own.edition) != make_edition_key(other.edition)
    )
    for field, keys in first.identifiers.items():
        if (shared := keys.intersection(second.identifiers.get(field, ()))) and (
            field == "number" or not is_reissue
        ):
            return (
                f"{'OCLC ' * (field == 'number')}{translate_text(IDENTIFIER_LABELS[field])} ({min(shared)})"
            )
    return ""


def _have_same_author(first: Sequence[str], second: Sequence[str]) -> bool:
    if not (first and second):
        return first == second
    if first[0] == second[0]:
        return True
    (surname, others), (second_surname, second_others) = split_name(first[0]), split_name(second[0])
    if not (surname and second_surname):
        return others == second_others
    return compare_names([*others, surname], second[0]) >= Agreement.MISSPELT


def find_duplicate_reason(first: Publication, second: Publication) -> str:
    """Return why the two records likely describe one publication, or "" if they do not."""
    if (
        _is_other_format(first.record, second.record)
        or _is_other_title(first, second)
        or _is_other_part(first, second)
    ):
        return ""
    if identifier := _find_shared_identifier(first, second):
        return tr(t"Same {identifier} and title")
    if _is_other_edition(first, second) or not _have_same_author(first.record.author, second.record.author):
        return ""
    record = first.record
    if not (record.author or (record.years and first.title.is_distinctive)):
        return ""
    if record.author and record.years:
        return tr(t"Same title, author and year")
    return tr(t"Same title and author" if record.author else t"Same title and year")
