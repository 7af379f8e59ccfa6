"""Upgrades format 1 records, whatever they were imported from."""

import dataclasses
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.bibliography import bibtex, ris
from pressmark.formats.mapping.access import read_access
from pressmark.formats.mapping.column_mapping import guess_field
from pressmark.formats.mapping.record_builder import build_record, collect_values
from pressmark.formats.marc.iso2709 import get_marc_original
from pressmark.formats.xml import dublin_core, mods
from pressmark.formats.xml.reader import parse_original as parse_xml_original
from pressmark.ingest.access_rules import RULE_NOTE_LABEL
from pressmark.ingest.upgrade.marc import Remapped, upgrade_marc
from pressmark.ingest.upgrade.words import extract_words, remove_withheld
from pressmark.ingest.worker import AnalyzedBatch, BatchAnalyzer
from pressmark.records.parse_results import ParsedRecord, ParseResult, StoredRecord
from pressmark.records.record import Link, Record
from pressmark.records.redaction import create_parsed_record
from pressmark.records.series import split_title_series

_PARSERS: dict[str, Callable[[bytes, str], ParseResult]] = {
    mods.FORMAT: parse_xml_original,
    dublin_core.FORMAT: parse_xml_original,
    ris.FORMAT: ris.parse_original,
    bibtex.FORMAT: bibtex.parse_original,
}
_EMBEDDED_ATTRIBUTES = ("subject", "abstract")
"""With the title and full text, these give a record's vectors. They change only for privacy."""
_REPARSED_ATTRIBUTES = (
    "other_title", "parallel_title", "author", "credits", "series", "series_numbers", "notes", "publisher",
    "type", "isbn", "issn", "doi", "number", "links", "call_number", "classification", "cancelled_isbn",
    "linked_issn", "contents_title", "contents_author", "place", "edition", "extent", "responsibility",
    "uniform_title", "host",
)  # fmt: skip
_VISIBILITY_FIELDS = ("suppressed", "shown", "fulltext_access")

_guess_field = lru_cache(1024)(guess_field)


def _merge_reparsed(stored: Record, mapped: Record) -> Record:
    """Return `stored` with the values of `mapped`, except those that the original alone does not explain.

    BibTeX originals, for one, were stored without their macros and cross-referenced entries.
    """
    known = extract_words(mapped)
    withheld = [extract_words(text) for _, text in mapped.staff_notes]
    old_notes = [text for label, text in stored.staff_notes if (label, text) not in mapped.staff_notes]
    private = extract_words(old_notes) - extract_words(replace(stored, staff_notes=(), fulltext=()))
    changes: dict[str, Any] = {}
    for name in (*_REPARSED_ATTRIBUTES, *_EMBEDDED_ATTRIBUTES):
        old, new = getattr(stored, name), getattr(mapped, name)
        is_explained = extract_words(old) <= known and private.isdisjoint(extract_words(new))
        if is_explained and name not in _EMBEDDED_ATTRIBUTES:
            changes[name] = new
        elif isinstance(old, tuple):
            changes[name] = remove_withheld(old, new, withheld)
    if mapped.host and mapped.host.title not in changes["series"]:
        changes["host"] = None
    return replace(stored, **changes)


def _restrict_link(link: Link) -> Link:
    """Return `link` with the access that an import gives its URL."""
    if link.url.startswith(("http://", "https://")):
        return link
    return replace(link, access=build_record({"url": [link.url]}, "", "")[0].links[0].access)


def _upgrade_without_original(record: Record) -> tuple[Record, Record]:
    """Return the upgraded description of `record`, and the restrictions that its staff-only columns state."""
    if record.links:
        record = replace(record, links=tuple(map(_restrict_link, record.links)))
    if numbers := [pair for pair in split_title_series(record.title)[1] if pair[0] in record.series]:
        record = replace(record, series_numbers=tuple(numbers))
    columns = [
        (field, label, text)
        for label, text in record.staff_notes
        if (field := _guess_field(label)[0]) in _VISIBILITY_FIELDS
    ]
    restrictions: dict[str, Any] = read_access(collect_values(columns), []) if columns else {}
    return record, Record("", **restrictions)


def _remap(stored: StoredRecord) -> Remapped:
    """Read again a record that has no readable MARC original."""
    record, parse_original = stored.record, _PARSERS.get(stored.record.format)
    # An original that today's parser refuses stays with its record, for staff.
    with suppress(InputError):
        if parse_original and stored.original:
            parsed = parse_original(stored.original, record.source)
            if isinstance(parsed, ParsedRecord):
                mapped = parsed.unredacted.record
                is_public = not (parsed.redacted or mapped.access == "staff" or record.staff_notes)
                upgraded = replace(
                    _merge_reparsed(record, mapped), has_private_fields=mapped.has_private_fields
                )
                return Remapped(upgraded, mapped, stored.original * is_public)
    upgraded, restrictions = _upgrade_without_original(record)
    return Remapped(
        replace(upgraded, has_private_fields=True) if stored.original else upgraded, restrictions, b""
    )


def _apply_privacy(stored: StoredRecord, remapped: Remapped) -> ParsedRecord:
    """Return the upgraded record with the staff notes and the restrictions that today's mapping finds."""
    record, mapped, public_original = remapped
    if mapped.staff_notes:
        known = {(label, extract_words(text)) for label, text in mapped.staff_notes}
        own_notes = (note for note in record.staff_notes if (note[0], extract_words(note[1])) not in known)
        record = replace(record, staff_notes=(*mapped.staff_notes, *own_notes))
    if mapped.access == "staff":
        # Lifting the rule that hid it must not show a record that its own content hides.
        notes = tuple(note for note in record.staff_notes if note[0] != RULE_NOTE_LABEL)
        record = replace(record, access="staff", staff_notes=notes)
    if mapped.fulltext_access == "staff":
        record = replace(record, fulltext_access="staff", embargo_end=mapped.embargo_end)
    return create_parsed_record("", StoredRecord(record, stored.original), public_original=public_original)


def upgrade_records(records: Iterable[StoredRecord]) -> list[ParsedRecord]:
    """Return the unredacted format 1 `records` in the present format, with the same ids and sources."""
    batch = dict(enumerate(records))
    marc = upgrade_marc({index: stored for index, stored in batch.items() if get_marc_original(stored)})
    return [_apply_privacy(stored, marc.get(index) or _remap(stored)) for index, stored in batch.items()]


def upgrade_batch(
    analyzer: BatchAnalyzer, records: Iterable[StoredRecord], view: str, path: Path
) -> AnalyzedBatch:
    """Upgrade `records`, and write what `view` shows of them as runs named after `path`.

    No access rule is applied, since each record carries the effect of those of its own generation.
    """
    upgraded: Iterable[ParsedRecord] = upgrade_records(records)
    if view == "public":
        upgraded = (
            ParsedRecord("", parsed.redacted or parsed.unredacted)
            for parsed in upgraded
            if parsed.unredacted.record.access == "public"
        )
    batch = dataclasses.replace(analyzer, rules=()).analyze("", 1, upgraded, path)
    batch.results, batch.redacted_rows = [], {}
    return batch
