"""Separates the public parts of a MARC record from the rest. Whatever a mapping does not name is private."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import (
    ALTERNATE_SCRIPT_TAG,
    Marc,
    get_linkage,
    is_control_field,
    split_subfields,
    unpack_tag,
)
from pressmark.formats.marc.mapping import ALL_CODES, Mapping, Selector
from pressmark.util.arrays import Array

_CONTROL_CODES = "012345678"
_LINKAGE_CODE = "6"
_NON_PUBLIC_TARGETS = ("unused", "added")


class PublicFields(NamedTuple):
    """The result of applying an allowlist to a batch."""

    table: FieldTable
    is_redacted: Array
    """For each record, whether it had more than `table` shows."""
    staff_notes: list[tuple[tuple[str, str], ...]]
    """For each record, (tag, text) pairs."""


class _Grant(NamedTuple):
    codes: str
    matches_indicators: Callable[[str], object] | None = None


def _collect_grants(mapping: Mapping) -> dict[str, list[_Grant]]:
    """Return, by tag, the subfields that `mapping` makes public."""
    grants: dict[str, list[_Grant]] = defaultdict(list)

    def add_grant(selector: Selector, tag: str, codes: str) -> None:
        grants[tag].append(_Grant(codes, selector.indicators.match if selector.indicators else None))

    for selector in mapping.standard:
        for tag in selector.list_tags():
            if not (selector.is_wildcard and "9" in tag):
                add_grant(selector, tag, (selector.codes or string.ascii_lowercase) + _CONTROL_CODES)
    named = [
        selector
        for target, selectors in mapping.fields.items()
        for selector in selectors
        if target not in _NON_PUBLIC_TARGETS and not selector.is_wildcard
    ]
    for selector in (*mapping.public, *mapping.system_key, *named):
        for tag in selector.list_tags():
            add_grant(selector, tag, selector.codes or ALL_CODES)
    for tag, rule in mapping.items.items():
        grants[tag].append(_Grant(rule.public_codes, rule.describes_item))
    # An 880 is judged by the tag that it is linked to.
    grants.pop(ALTERNATE_SCRIPT_TAG, None)
    return dict(grants)


@lru_cache(maxsize=1024)
def _get_subfield_finder(codes: str, is_negated: bool = False) -> Callable[[str], list[str]]:
    """Return a function from a field to its subfields, delimiters included, with `codes` or without them."""
    code_pattern = f"[^\x1f{re.escape(codes)}]" if is_negated else f"[{re.escape(codes)}]"
    return re.compile(f"\x1f{code_pattern}[^\x1f]*").findall


def _join_kept(field: str, subfields: list[str]) -> str:
    return f"{field:<2.2}{''.join(subfields)}"


def _join_texts(field: str) -> str:
    return " ".join(text for code, text in split_subfields(field) if code != _LINKAGE_CODE).strip()


class Allowlist:
    """The privacy settings of one `Mapping`, compiled."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping = mapping
        self._grants = _collect_grants(mapping)
        self._private: dict[str, list[Selector]] = defaultdict(list)
        for selector in mapping.private:
            for tag in selector.list_tags():
                self._private[tag].append(selector)
        self._unused_tags = {tag for selector in mapping.fields["unused"] for tag in selector.list_tags()}
        self._get_public_codes = lru_cache(4096)(self._list_public_codes)
        self._review_cached_field = lru_cache(4096)(self._review_field)
        # A field with any other tag is neither public nor a staff note.
        self._reviewed_tags = {*self._grants, *self._private, *map(str, range(500, 600))} - {
            ALTERNATE_SCRIPT_TAG
        }

    def _list_public_codes(self, tag: str) -> str:
        """Return the subfield codes that are public in every field with `tag`."""
        grants = self._grants.get(tag, ())
        codes = {code for grant in grants if not grant.matches_indicators for code in grant.codes}
        for selector in (*self._private.get(tag, ()), *self._mapping.suppressed_fields):
            if tag in selector.list_tags():
                codes -= set(selector.codes or codes)
        return "".join(sorted(codes))

    def _find_doubtful(self, table: FieldTable, tag: str) -> Array:
        """Return the fields with `tag`, except those whose codes show that they are wholly public."""
        fields = table.fields_by_tag[tag]
        if not (codes := self._get_public_codes(tag)):
            return fields
        doubtful = table.find_fields_with_other_codes(fields, codes)
        if tag[0] == "9" or not tag.isdecimal():
            # A local field without subfields is not covered by a list of codes.
            return np.append(doubtful, np.setdiff1d(fields, table.find_fields_with_other_codes(fields, "")))
        return doubtful

    def split_private(self, tag: str, field: str) -> tuple[str, str]:
        """Return `field` without the parts that the `private` setting names, and the text of those parts."""
        codes = ""
        for selector in self._private.get(tag, ()):
            if selector.matches_indicators(field):
                if not selector.codes:
                    return "", _join_texts(field) or field.strip()
                codes += selector.codes
        if not (private := codes and _get_subfield_finder(codes)(field)):
            return field, ""
        kept = _get_subfield_finder(codes, True)(field)
        return _join_kept(field, kept) if kept else "", " ".join(
            [subfield[2:] for subfield in private]
        ).strip()

    def _remove_unlisted(self, tag: str, field: str) -> str:
        """Return `field` with only the subfields that are granted, or "" if there is none."""
        if tag not in self._grants:
            return ""
        codes = "".join(
            grant.codes
            for grant in self._grants[tag]
            if not grant.matches_indicators or grant.matches_indicators(field)
        )
        if is_control_field(field):
            return field if ALL_CODES in codes else ""
        kept = _get_subfield_finder(codes + _LINKAGE_CODE)(field)
        if all(subfield[1] == _LINKAGE_CODE for subfield in kept):
            return ""
        return _join_kept(field, kept) if _get_subfield_finder(codes + _LINKAGE_CODE, True)(field) else field

    def _is_suppressed(self, tag: str, field: str) -> bool:
        return any(
            pattern.matches(text.rstrip())
            for selector, pattern in self._mapping.suppressed_fields.items()
            if selector.tag == tag and selector.matches_indicators(field)
            for text in selector.find_texts(field)
        )

    def _review_field(self, tag: str, field: str, is_hidden: bool) -> tuple[str, str]:
        """Return the public part of `field`, and the staff note that the rest gives."""
        remaining, note = self.split_private(tag, field) if tag in self._private else (field, "")
        if tag in self._grants and (is_hidden or self._is_suppressed(tag, field)):
            # A hidden item is in the record as a copy, so it needs no note.
            return "", note if tag in self._mapping.items else _join_texts(field)
        public = remaining and self._remove_unlisted(tag, remaining)
        if not public and tag[0] == "5" and tag not in self._unused_tags:
            return "", _join_texts(field) or field.strip()
        return public, note

    def split_records(self, table: FieldTable, hidden: Collection[int]) -> PublicFields:
        """Return the public part of each record. `hidden` holds the fields that belong to hidden copies."""
        is_empty = table.starts == table.ends
        needs_review, is_withheld = np.zeros((2, len(table.tags)), np.bool_)
        needs_review[[*hidden]] = True
        for tag, fields in table.fields_by_tag.items():
            if tag in self._reviewed_tags:
                needs_review[self._find_doubtful(table, tag)] = True
            else:
                needs_review[fields], is_withheld[fields] = False, tag != ALTERNATE_SCRIPT_TAG
        notes: dict[int, list[tuple[str, str]]] = defaultdict(list)
        changes: dict[int, str] = {}

        def review(row: int, index: int, tag: str, field: str, is_hidden: bool) -> None:
            public, note = self._review_cached_field(tag, field, is_hidden)
            if note:
                notes[row].append((tag, note))
            if not public:
                is_withheld[index] = True
            elif public != field:
                changes[index] = public

        doubtful = table.read_fields(np.flatnonzero(needs_review))
        tags = map(unpack_tag, table.tags[doubtful.fields].tolist())
        for row, index, tag, field in zip(
            doubtful.rows.tolist(), doubtful.fields.tolist(), tags, doubtful.to_list(), strict=True
        ):
            review(row, index, tag, field, index in hidden)
        is_withheld &= ~is_empty
        has_alternate_script = table.flag_rows(table.find_fields(ALTERNATE_SCRIPT_TAG))
        for row, indexes, marc in table.iter_records(np.flatnonzero(has_alternate_script[table.rows])):
            withheld = {*is_withheld[indexes].nonzero()[0].tolist()}
            for index, tag, is_hidden in self._list_alternate_scripts(marc, withheld):
                review(row, indexes[index], tag, marc.fields[index], is_hidden)

        changed = np.array([*changes], np.int64)
        is_redacted = table.flag_rows(is_withheld & ~is_empty) | table.flag_rows(changed)
        is_dropped = (is_withheld | is_empty) & is_redacted[table.rows]
        public_table = table.replace_texts(changed, [*changes.values()]).take_fields(~is_dropped)
        return PublicFields(
            public_table, is_redacted, [(*notes.get(row, ()),) for row in range(len(is_redacted))]
        )

    def _list_alternate_scripts(self, marc: Marc, withheld: set[int]) -> Iterator[tuple[int, str, bool]]:
        """Yield each 880's index, its linked tag, and whether it may repeat a field in `withheld`."""
        withheld_tags = {marc.tags[index] for index in withheld}
        public_links = {
            (tag, occurrence)
            for index, (tag, field) in enumerate(marc.iter_fields())
            if tag in withheld_tags and index not in withheld and (occurrence := get_linkage(field)[1])
        }
        for index, (tag, field) in enumerate(marc.iter_fields()):
            if tag == ALTERNATE_SCRIPT_TAG:
                link = get_linkage(field)
                rule = self._mapping.items.get(link[0])
                is_hidden = link[0] in withheld_tags and link not in public_links
                yield index, link[0] or tag, is_hidden or bool(rule and rule.hides_item(field))
