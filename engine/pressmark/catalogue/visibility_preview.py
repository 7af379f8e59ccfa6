"""Summarises what the public would and would not see of the first records of a file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, tee
from typing import Any, NamedTuple

from pressmark.catalogue.backend import get_backend
from pressmark.catalogue.operations import resolve_read_options
from pressmark.errors import InputError
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.marc.iso2709 import decode_record, get_marc_original, split_subfields
from pressmark.formats.previewer import Preview, create_preview, iter_entries
from pressmark.i18n import tr
from pressmark.ingest.access_rules import apply_rules
from pressmark.records.parse_results import ParsedRecord, ParseResult, StoredRecord
from pressmark.records.record import Record
from pressmark.store.manifest import AccessRule, SourceSettings
from pressmark.util.location import LocationLike
from pressmark.util.paths import to_native_path

_MAX_RECORD_COUNT = 500
_MAX_EXAMPLE_LENGTH = 200
_PUBLIC_FIELDS = (
    "title", "author", "year", "publisher", "subject", "series", "abstract", "notes", "isbn", "issn",
    "location", "collection", "call_number", "barcode",
)  # fmt: skip


@dataclass(slots=True)
class VisiblePart:
    """One kind of value: how many of the records have it, and the first of those values."""

    example: str
    record_count: int = 0


@dataclass(slots=True)
class VisibilityPreview:
    """What the two views would show of the first `record_count` records of a file."""

    record_count: int = 0
    hidden_record_count: int = 0
    public_parts: dict[str, VisiblePart] = field(default_factory=dict)
    """By the name of a field of `Record`."""
    staff_parts: dict[str, VisiblePart] = field(default_factory=dict)
    """By a label for people, such as "MARC 952 $x" or a column's heading. The examples are staff-only."""


class ImportPreview(NamedTuple):
    """The results of `preview_import`, and the `visibility` of the file's first records."""

    preview: Preview
    source: str
    stored_settings: SourceSettings
    visibility: VisibilityPreview


def _list_public_values(record: Record) -> Iterator[tuple[str, str]]:
    for name in _PUBLIC_FIELDS:
        if value := getattr(record, name):
            yield name, value if isinstance(value, str) else value[0]
    if record.links:
        yield "url", record.links[0].url
    if record.fulltext:
        yield "fulltext", ""


def _count_subfields(stored: StoredRecord) -> Counter[tuple[str, str, str]]:
    """Return the tag, code and text of each subfield in the MARC of `stored`. A control field has no code."""
    subfields: Counter[tuple[str, str, str]] = Counter()
    if original := get_marc_original(stored):
        for tag, text in decode_record(original)[0].iter_fields():
            subfields.update((tag, *subfield) for subfield in split_subfields(text) or [("", text)])
    return subfields


def _list_staff_values(parsed: ParsedRecord) -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each part of `parsed` that its public copy lacks."""
    record = parsed.unredacted.record
    if record.access == "staff":
        yield tr(t"Whole records"), record.title
    if not parsed.redacted:
        return
    for copy in record.copies:
        if copy.access == "staff":
            yield tr(t"Hidden copies"), copy.barcode or copy.location
    for link in record.links:
        if link.access == "staff":
            yield tr(t"Private links"), link.url
    if record.fulltext and record.fulltext_access == "staff":
        yield tr(t"Restricted full text"), record.title
    subfields, public_subfields = map(_count_subfields, (parsed.unredacted, parsed.redacted))
    if not subfields:
        yield from record.staff_notes
    public_tags = {tag for tag, _, _ in public_subfields}
    hidden_codes = {key[:2] for key in subfields} - {key[:2] for key in public_subfields}
    for tag, code, text in subfields - public_subfields:
        if tag not in public_tags or not code:
            yield f"MARC {tag}", text
        elif (tag, code) in hidden_codes or not any(copy.access == "staff" for copy in record.copies):
            yield f"MARC {tag} ${code}", text


def _add_values(parts: dict[str, VisiblePart], values: Iterable[tuple[str, str]]) -> None:
    """Count one record's `values` in `parts`, once for each label."""
    examples: dict[str, str] = {}
    for label, text in values:
        examples.setdefault(label, " ".join(text[:_MAX_EXAMPLE_LENGTH].split()))
    for label, example in examples.items():
        parts.setdefault(label, VisiblePart(example)).record_count += 1


def _summarize_entries(entries: Iterable[ParseResult], rules: tuple[AccessRule, ...]) -> VisibilityPreview:
    """Return what the views would show of the records among `entries`, under the access `rules`."""
    preview = VisibilityPreview()
    for entry in entries:
        if not isinstance(entry, ParsedRecord):
            continue
        parsed = apply_rules(entry, rules)
        preview.record_count += 1
        _add_values(preview.staff_parts, _list_staff_values(parsed))
        if parsed.unredacted.record.access == "staff":
            preview.hidden_record_count += 1
        else:
            public_record = (parsed.redacted or parsed.unredacted).record
            _add_values(preview.public_parts, _list_public_values(public_record))
    return preview


def preview_with_visibility(
    catalogue: LocationLike, file: PathLike, *, reset_settings: bool = False, **options: Any
) -> ImportPreview:
    """Return `preview_import` of `file` under the reading `options`, and what the views would show of it.

    The access rules and remembered settings of `catalogue` apply, if it exists.
    """
    backend, path, visibility = get_backend(catalogue), to_native_path(file), VisibilityPreview()
    manifest = backend.read_manifest() if backend.exists() else None
    rules, sources = (manifest.rules, manifest.sources) if manifest else ((), {})
    with resolve_read_options(backend, [path], ReadOptions(**options), reset_settings) as (name, _, resolved):
        # A workbook or a BibTeX file is parsed whole for its first entry, so both share one reading.
        first_entries, entries = tee(iter_entries(path, resolved))
        preview = create_preview(path, resolved, first_entries)
        # The import itself reports an error that lies beyond the previewed records.
        with suppress(InputError):
            visibility = _summarize_entries(islice(entries, _MAX_RECORD_COUNT), rules)
    return ImportPreview(preview, name, sources.get(name, SourceSettings()), visibility)
