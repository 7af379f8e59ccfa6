"""Applies the [fields] table of a mapping to a batch of records."""

import re
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pressmark.formats.marc.builder.contributors import parse_contributor
from pressmark.formats.marc.builder.subfields import (
    VALUE_READERS,
    ValueReader,
    create_field_reader,
    normalize_field,
)
from pressmark.formats.marc.columns import Column, concatenate_columns
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import ALTERNATE_SCRIPT_TAG, get_linked_tag
from pressmark.formats.marc.mapping import Mapping, Selector

type FieldValues = defaultdict[str, Column[Any]]
"""Columns by the names in [fields] and `_CODED_RULES`, and "parallel_title". A text may be empty."""

_RANKED_TARGETS = ("id", "date", "call_number", "classification", "host")
"""These have no empty values, and have those of their earlier selectors first."""
_UNREAD_TARGETS = ("unused", "added")
_PART_OF_WORK = re.compile(r"\x1f[3yz][^\x1f]*(?:ontents|escription|over image|ample text|iographical)")


class _Rule(NamedTuple):
    target: str
    selector: Selector
    read: ValueReader


def _is_work_link(field: str) -> bool:
    """Return whether an 856 links to the work itself, not to its cover or contents."""
    return field[1:2] != "2" and "\x1fu" in field and not _PART_OF_WORK.search(field)


_CODED_RULES = (
    _Rule(
        "additional_types", Selector("006"), lambda fields: fields.read_fields().map(lambda text: text[:1])
    ),
    _Rule("carriers", Selector("007"), lambda fields: fields.read_fields().map(lambda text: text[:5])),
    _Rule("work_links", Selector("856"), lambda fields: fields.read_fields().filter(_is_work_link)),
)


def _normalize_fields(table: FieldTable) -> FieldTable:
    """Return `table` after `normalize_field`, with each 880 under the tag that it stands for."""
    fields = table.find_fields_with_bytes((table.data > 0x7F) | (table.data == ord("<")))
    normalized = table.replace_texts(fields, table.read_fields(fields).map(normalize_field).to_list())
    fields = table.find_fields(ALTERNATE_SCRIPT_TAG)
    linked_tags = normalized.read_fields(fields).map(partial(get_linked_tag, ALTERNATE_SCRIPT_TAG))
    return normalized.replace_tags(fields, linked_tags.to_list())


class FieldReader:
    """The [fields] table of one `Mapping`, compiled."""

    def __init__(self, mapping: Mapping) -> None:
        self.selectors: dict[str, list[tuple[str, Selector]]] = defaultdict(list)
        """The (target, selector) pairs of each tag."""
        self._rules = [(frozenset((rule.selector.tag,)), rule) for rule in _CODED_RULES]
        readers = VALUE_READERS | {"author": create_field_reader(partial(parse_contributor, mapping.unimarc))}
        named_tags = {
            selector.tag
            for target, selectors in mapping.fields.items()
            for selector in selectors
            if target not in ("format_terms", "contents_title", "contents_author")
        }
        for target, selectors in mapping.fields.items():
            for selector in () if target in _UNREAD_TARGETS else selectors:
                tags = [tag for tag in selector.list_tags() if tag == selector.tag or tag not in named_tags]
                self._rules.append((frozenset(tags), _Rule(target, selector, readers[target])))
                for tag in tags:
                    self.selectors[tag].append((target, selector))

    def read_values(self, table: FieldTable) -> FieldValues:
        """Return the values in `table`."""
        alternate_scripts, table = table.find_fields(ALTERNATE_SCRIPT_TAG), _normalize_fields(table)
        parts: dict[str, list[Column[Any]]] = defaultdict(list)
        present_tags = {*table.fields_by_tag}
        for rule_tags, (target, selector, read) in self._rules:
            if (tags := rule_tags & present_tags) and (column := read(table.select(selector, tags))).values:
                parts[target].append(column)
        values: FieldValues = defaultdict(table.create_empty_column)
        for target, columns in parts.items():
            column = concatenate_columns(columns, by_field=target not in _RANKED_TARGETS)
            values[target] = column.filter() if target in _RANKED_TARGETS else column
        if len(alternate_scripts):
            titles = values["title"]
            is_parallel = np.isin(titles.fields, alternate_scripts)
            values["title"], values["parallel_title"] = titles.take(~is_parallel), titles.take(is_parallel)
        return values
