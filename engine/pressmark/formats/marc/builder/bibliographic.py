"""Builds the `Record`s, or the contents of the holdings records, of a batch under one mapping.

Attributes are read as whole columns, with one value for each record, and the records are created last.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple
from unicodedata import normalize

import msgspec
import numpy as np
from msgspec.structs import replace

from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.formats.mapping.embargo import get_embargo_end
from pressmark.formats.mapping.normalization import deduplicate_headings, normalize_nfc
from pressmark.formats.marc.builder.allowlist import Allowlist, PublicFields
from pressmark.formats.marc.builder.contributors import assign_stated_roles
from pressmark.formats.marc.builder.fields import FieldReader, FieldValues
from pressmark.formats.marc.builder.fixed_fields import (
    parse_marc_date,
    parse_version,
    read_languages,
    read_publication_date,
)
from pressmark.formats.marc.builder.items import DEPENDENT_TAGS, read_copies
from pressmark.formats.marc.builder.material import MaterialCodes, classify_material
from pressmark.formats.marc.builder.subfields import normalize_field
from pressmark.formats.marc.columns import Column, concatenate_columns
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import SUBFIELD
from pressmark.formats.marc.mapping import Mapping, Selector
from pressmark.i18n import tr
from pressmark.records.names import merge_credits
from pressmark.records.parse_results import Holdings
from pressmark.records.record import MARC_FORMAT, Copy, Record
from pressmark.records.redaction import assign_generated_id, replace_copies

type _Attributes = dict[str, Sequence[Any]]
"""For attributes of `Record`, the value of each record."""

_LIST_ATTRIBUTES = frozenset((
    "parallel_title", "other_title", "abstract", "notes", "publisher", "contents_title",
    "contents_author", "isbn", "cancelled_isbn", "issn", "linked_issn", "doi", "number", "location",
    "collection", "holdings", "links", "format_links",
))  # fmt: skip
_SINGLE_ATTRIBUTES = ("place", "edition", "extent", "responsibility", "uniform_title")
_DOUBLE_ENCODED = re.compile("[\xc2-\xc5][\x80-\xbf]")
_MARKED_ARTICLE = re.compile("\x1fa(?:[\x88\x98]|<<)([^\x1f]*?)(?:[\x89\x9c]|>>)( *)")
_EMBARGO = Selector("506g")
_DEFAULTS = {field.name: field.default for field in msgspec.structs.fields(Record)}


class MappedRecords(NamedTuple):
    records: list[Record]
    warnings: list[tuple[str, ...]]
    public_table: FieldTable


def _deduplicate[T](values: tuple[T, ...]) -> tuple[T, ...]:
    return values if len({*values}) == len(values) else (*dict.fromkeys(values),)


def _remove_values(values: Iterable[str], excluded: set[str]) -> tuple[str, ...]:
    return (*(value for value in values if value not in excluded),)


def _count_nonfiling(field: str, indicator: str) -> int:
    """Return the length of a title's article, from its non-sorting marks or else from `indicator`."""
    if ("<<" in field or not field.isascii()) and (match := _MARKED_ARTICLE.search(field)):
        return len(normalize_nfc(match[1] + match[2]))
    if not "1" <= indicator <= "9":
        return 0
    # The indicator counts an accent apart from its letter.
    title = normalize("NFD", field.partition("\x1fa")[2].partition(SUBFIELD)[0].lstrip())
    return len(normalize_nfc(title[: int(indicator)]))


def _repair_double_encoding(title: str) -> str:
    """Return what `title` was before it was encoded as UTF-8 a second time, or "" if it was not."""
    if title.isascii():
        return ""
    try:
        return title.encode("latin-1").decode() if _DOUBLE_ENCODED.search(title) else ""
    except UnicodeError:
        return ""


def _read_titles(values: FieldValues) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return each record's title and warnings. Further forms of the title are added to `values`."""
    first_titles, other_titles = values["title"].split_first()
    repaired = first_titles.map(_repair_double_encoding).filter()
    values["parallel_title"] = concatenate_columns([values["parallel_title"], other_titles])
    values["other_title"] = concatenate_columns([values["other_title"], repaired])
    titles = first_titles.list_first("")
    warnings: list[tuple[str, ...]] = [() if title else (tr(t"it has no title"),) for title in titles]
    for row, title in zip(repaired.rows.tolist(), repaired.to_list(), strict=True):
        warnings[row] = (
            tr(t'the text was encoded twice before it was exported; the title should be "{title}"'),
        )
    return titles, warnings


def _read_sources(values: FieldValues, source: str) -> list[str]:
    return [source] * values["source"].row_count if source else values["source"].list_first(DEFAULT_SOURCE)


def _read_contributors(values: FieldValues, statements: Sequence[str]) -> _Attributes:
    """`statements` holds each record's statement of responsibility."""
    stated = map(assign_stated_roles, values["author"].list_groups(), statements, strict=True)
    return {
        "author": values["author"].map(lambda contributor: contributor.name).list_groups(_deduplicate),
        "credits": [*map(merge_credits, stated)],
    }


def _list_series_numbers(
    pairs: Sequence[tuple[str, str]], names: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    """Return the (series, number) `pairs` that are complete, with each series spelt as in `names`."""
    first_forms = {name.casefold(): name for name in names}
    return _deduplicate((*[(first_forms[name.casefold()], number) for name, number in pairs],))


def _read_series(values: FieldValues) -> _Attributes:
    names = values["series"].map(lambda pair: pair[0]).filter().list_groups(deduplicate_headings)
    groups = zip(values["series"].filter(all).list_groups(), names, strict=True)
    return {
        "series": names,
        "series_numbers": [pairs and _list_series_numbers(pairs, forms) for pairs, forms in groups],
    }


def _read_call_numbers(values: FieldValues) -> _Attributes:
    own_numbers = values["call_number"].list_groups(_deduplicate)
    fallbacks = values["classification"].filter(lambda number: " " in number).split_first()[0].list_groups()
    return {
        "call_number": [own or fallback for own, fallback in zip(own_numbers, fallbacks, strict=True)],
        "classification": values["classification"].list_groups(_deduplicate),
    }


def _read_description(values: FieldValues) -> _Attributes:
    """Return the attributes that depend on `values` alone."""
    attributes: _Attributes = {
        name: values[name].filter().list_groups(_deduplicate) for name in _LIST_ATTRIBUTES & values.keys()
    }
    attributes |= {name: values[name].list_first("") for name in _SINGLE_ATTRIBUTES}
    attributes["subject"] = values["subject"].filter().list_groups(deduplicate_headings)
    relations = [values["earlier"], values["later"], values["version"]]
    attributes["related"] = concatenate_columns(relations).list_groups()
    if "isbn" in attributes and "cancelled_isbn" in attributes:
        attributes["cancelled_isbn"] = [
            cancelled and _remove_values(cancelled, {*valid})
            for cancelled, valid in zip(attributes["cancelled_isbn"], attributes["isbn"], strict=True)
        ]
    contributors = _read_contributors(values, attributes["responsibility"])
    return attributes | contributors | _read_series(values) | _read_call_numbers(values)


def _read_coded_attributes(table: FieldTable, values: FieldValues, is_unimarc: bool) -> _Attributes:
    fields_008, hosts = table.list_first("008"), values["host"].list_first(None)
    dates = map(
        read_publication_date,
        [field[6:15] for field in fields_008],
        values["date"].list_first(""),
        [leader[7] in "bis" for leader in table.leaders],
        strict=True,
    )
    codes = zip(
        [leader[6:8] for leader in table.leaders],
        [field[21:30] for field in fields_008],
        values["additional_types"].list_groups(),
        values["carriers"].list_groups(),
        map(frozenset, values["format_terms"].list_groups()),
        table.flag_rows(table.find_fields("328" if is_unimarc else "502")).tolist(),
        values["work_links"].flag_rows().tolist(),
        repeat(is_unimarc),
        strict=False,
    )
    types, availabilities = zip(*map(_classify_material, codes), strict=True)
    labels, ranges = zip(*dates, strict=True)
    languages = map(
        read_languages, [field[35:38] for field in fields_008], values["language"].list_groups(), strict=True
    )
    return {
        "year": labels,
        "years": ranges,
        "type": [
            (*names, "Chapter") if host and host.isbn and names[0] == "Article" else names
            for names, host in zip(types, hosts, strict=True)
        ],
        "availability": availabilities,
        "host": hosts,
        "language": [*languages],
    }


@lru_cache(maxsize=4096)
def _classify_material(codes: tuple[Any, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A plain tuple is a cheaper key than `MaterialCodes`."""
    return classify_material(MaterialCodes(*codes))


def _normalize_notes(notes: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return (*((tag, normalize_field(text)) for tag, text in notes),)


class RecordBuilder:
    """One `Mapping`, compiled. `system` names its preset, and is the scheme of its `system_key`."""

    def __init__(self, mapping: Mapping, system: str) -> None:
        self.field_reader = FieldReader(mapping)
        self._mapping, self._system = mapping, system
        self._allowlist = Allowlist(mapping)

    def _split_records(self, table: FieldTable) -> tuple[PublicFields, dict[int, tuple[Copy, ...]]]:
        """Return the public fields, and the copies of each row that has any."""
        copies_by_row, hidden = {}, set[int]()
        for row, fields, marc in table.iter_records(table.find_fields(*self._mapping.items, *DEPENDENT_TAGS)):
            copies, hidden_indexes = read_copies(marc, self._mapping, self._allowlist)
            hidden.update(fields[index] for index in hidden_indexes)
            if copies:
                copies_by_row[row] = copies
        return self._allowlist.split_records(table, hidden), copies_by_row

    def build_holdings(
        self, source_locations: Sequence[str], table: FieldTable, source: str
    ) -> list[Holdings]:
        """Return the holdings records in `table`. A non-empty `source` overrides their own."""
        public, copies_by_row = self._split_records(table)
        values = self.field_reader.read_values(public.table)
        sources, all_statements = _read_sources(values, source), values["holdings"].filter().list_groups()
        own_ids, parent_ids, versions = map(table.list_first, ("001", "004", "005"))
        is_suppressed = table.flag_matches(self._mapping.suppressed)
        results = []
        for row, source_location in enumerate(source_locations):
            copies, statements = copies_by_row.get(row, ()), _deduplicate(all_statements[row])
            notes = _normalize_notes(public.staff_notes[row])
            record_id = parent_ids[row].strip() or own_ids[row].strip()
            holdings_id, version = own_ids[row].strip() or record_id, parse_version(versions[row])
            if table.leaders[row][5] == "d":
                copies, statements, notes = (), (), ()
            elif is_suppressed[row]:
                copies = tuple(replace(copy, access="staff") for copy in copies)
                notes += tuple(("866", statement) for statement in statements)
                statements = ()
            copies = tuple(
                replace(copy, holdings_id=holdings_id, runs=() if index else statements)
                for index, copy in enumerate(copies)
            )
            results.append(
                Holdings(
                    source_location, sources[row], record_id, copies, statements, notes, holdings_id, version
                )
            )
        return results

    def build_records(self, table: FieldTable, source: str) -> MappedRecords:
        """Return the bibliographic records in `table`. A non-empty `source` overrides their own."""
        public, copies_by_row = self._split_records(table)
        # Only staff notes come from private fields.
        values = self.field_reader.read_values(public.table)
        titles, warnings = _read_titles(values)
        is_hidden, has_links = table.flag_matches(self._mapping.suppressed), values["links"].flag_rows()
        for row, copies in copies_by_row.items():
            is_hidden[row] |= all(copy.access == "staff" for copy in copies) and not has_links[row]
        attributes: _Attributes = {
            "title": titles,
            "source": _read_sources(values, source),
            "nonfiling": [*map(min, self._read_nonfiling(table), map(len, titles), strict=True)],
            "format": [MARC_FORMAT] * len(titles),
            "access": ["staff" if flag else "public" for flag in is_hidden.tolist()],
            "has_private_fields": public.is_redacted.tolist(),
            "staff_notes": [notes and _deduplicate(_normalize_notes(notes)) for notes in public.staff_notes],
            "added": self._read_dates_added(table),
            **self._read_identity(public.table, values),
            **_read_coded_attributes(public.table, values, self._mapping.unimarc),
            **self._read_restrictions(table),
            **_read_description(values),
        }
        columns: list[Any] = [attributes.get(name) or repeat(default) for name, default in _DEFAULTS.items()]
        records = [*map(Record, *columns, strict=False)]
        for row, copies in copies_by_row.items():
            records[row] = replace_copies(records[row], copies)
        records = [record if record.id else assign_generated_id(record) for record in records]
        return MappedRecords(records, warnings, public.table)

    def _read_nonfiling(self, table: FieldTable) -> Iterable[int]:
        if self._mapping.unimarc:
            return [_count_nonfiling(field, "") for field in table.list_first("200")]
        return [_count_nonfiling(field, field[1:2]) for field in table.list_first("245")]

    def _read_identity(self, table: FieldTable, values: FieldValues) -> _Attributes:
        """Ids after the first are added to the numbers in `values`."""
        first_ids, other_ids = values["id"].split_first()
        values["number"] = concatenate_columns([values["number"], other_ids])
        record_ids, has_source = first_ids.list_first(""), values["source"].flag_rows().tolist()
        key_columns = [
            table.select(selector).read_values().filter(pattern.matches)
            for selector, pattern in self._mapping.system_key.items()
        ]
        keys = concatenate_columns(key_columns or [table.create_empty_column()])
        alternate_ids = keys.map(lambda key: (f"{self._system}:{key.lstrip('.')}",)).list_first(())
        facts = zip(record_ids, alternate_ids, has_source, table.list_first("001"), strict=True)
        return {
            "id": record_ids,
            "id_origin": [
                "system" if key or (is_sourced and record_id == field_001.strip()) else "file"
                for record_id, key, is_sourced, field_001 in facts
            ],
            "alternate_ids": alternate_ids,
            "version": [*map(parse_version, table.list_first("005"))],
        }

    def _read_dates_added(self, table: FieldTable) -> list[str]:
        def read_dates(selector: Selector) -> Column[str]:
            fields = table.read_fields(table.find_fields(selector.tag)).split_first()[0]
            public = fields.map(lambda field: self._allowlist.split_private(selector.tag, field)[0])
            texts = public.flat_map(selector.find_texts)
            return texts.map(lambda text: parse_marc_date(text, self._mapping.date_order)).filter()

        columns = [*map(read_dates, self._mapping.fields["added"])]
        return concatenate_columns(columns or [table.create_empty_column()]).list_first("")

    def _read_restrictions(self, table: FieldTable) -> _Attributes:
        """Return `fulltext_access` and `embargo_end`."""
        dates = table.select(_EMBARGO).read_values()
        if len(dates.fields):
            # A restriction with an availability date is the embargo itself.
            table = table.take_fields(~np.isin(np.arange(len(table.rows)), dates.fields))
        ends = dates.flat_map(lambda text: [] if (end := get_embargo_end(text)) is None else [end])
        is_indefinite = (
            table.flag_matches(self._mapping.restricted) | ends.filter(lambda end: not end).flag_rows()
        )
        last_ends = [
            max(group) if group else "" for group in ends.take(~is_indefinite[ends.rows]).list_groups()
        ]
        is_restricted = (is_indefinite | ends.flag_rows()).tolist()
        return {
            "fulltext_access": ["staff" if flag else "public" for flag in is_restricted],
            "embargo_end": last_ends,
        }
