"""Turns MARC records of any kind into parse results, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.io.batches import Batch, group_records, parse_records, reject_record
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.round_trip import apply_round_trip_data
from pressmark.formats.marc import field887
from pressmark.formats.marc.builder.bibliographic import RecordBuilder
from pressmark.formats.marc.builder.systems import select_builders
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import (
    OVERSIZE_WARNING,
    Marc,
    assemble_record,
    decode_record,
    encode_record,
    get_linked_tag,
    is_control_field,
    is_plain_utf8,
    repair_tags,
    split_record,
    split_subfields,
)
from pressmark.formats.marc.mapping import load_mappings, read_site_mapping
from pressmark.i18n import tr
from pressmark.records.parse_results import (
    Deletion,
    ParsedRecord,
    ParseResult,
    Rejected,
    Skipped,
    StoredRecord,
)
from pressmark.records.record import MARC_FORMAT, Record
from pressmark.records.redaction import create_parsed_record
lazy from pressmark.formats.thesaurus.authority import parse_authority_record

_SKIPPED_TYPES = {"w": t"a classification record", "q": t"a community information record"}
_AUTHORITY_TYPE = "z"
_HOLDINGS_TYPES = "uvxy"
_UNMAPPED_TYPES = frozenset((_AUTHORITY_TYPE, *_SKIPPED_TYPES))

type _Step = Callable[[ParseResult], ParseResult]
type _Parser[Raw] = Callable[[str, Raw], PendingMarc | ParseResult]


class PendingMarc(Struct, frozen=True, gc=False):
    """A binary record that waits for `Mapper.map_pending`."""

    source_location: str
    original: bytes
    steps: tuple[_Step, ...] = ()
    """Applied in turn to the mapped record. A step may raise InputError to reject it."""

    def then(self, step: _Step) -> PendingMarc:
        """Return this record with one more of `steps`."""
        return replace(self, steps=(*self.steps, step))


def require_record(result: ParseResult) -> ParsedRecord:
    """Return `result`. Raise InputError if it is not a bibliographic record."""
    if isinstance(result, ParsedRecord):
        return result
    raise InputError(result.cause if isinstance(result, Rejected) else t"it is not a bibliographic record")


def add_warnings(warnings: tuple[str, ...], result: ParseResult) -> ParseResult:
    """A step that puts `warnings` before those of a record."""
    return (
        replace(result, warnings=warnings + result.warnings) if isinstance(result, ParsedRecord) else result
    )


def _apply_steps(pending: PendingMarc, result: ParseResult) -> ParseResult:
    try:
        for step in pending.steps:
            result = step(result)
    except InputError as error:
        return reject_record(pending.source_location, pending.original, error)
    return result


def _drop_oversize_warning(result: ParseResult) -> ParseResult:
    if isinstance(result, ParsedRecord) and (warning := tr(OVERSIZE_WARNING)) in result.warnings:
        return replace(result, warnings=(*(text for text in result.warnings if text != warning),))
    return result


def prepare_fields(source_location: str, marc: Marc) -> PendingMarc:
    """Prepare a record from XML, JSON or text. Its original is kept as binary MARC."""
    marc, warnings = repair_tags(marc)
    pending = PendingMarc(source_location, encode_record(marc), (_drop_oversize_warning,))
    return pending.then(partial(add_warnings, warnings)) if warnings else pending


def _create_deletion(result: ParseResult) -> Deletion:
    parsed = require_record(result)
    record = parsed.unredacted.record
    alternate_id = "".join(record.alternate_ids[:1])
    return Deletion(
        parsed.source_location, record.source, record.id, alternate_id, record.version, record.title
    )


def _has_unmapped_private_parts(record: Record, mapped: Record, original: bytes) -> bool:
    """Return whether `record`, made under another mapping, hides parts of `original` that `mapped` shows."""
    if record.has_private_fields and not mapped.has_private_fields:
        return True
    tags = {get_linked_tag(tag, field) for tag, field in split_record(original)[0].iter_fields()}
    hidden_counts = [
        sum(copy.access == "staff" and not copy.holdings_id for copy in version.copies)
        for version in (record, mapped)
    ]
    notes = set(record.staff_notes) - set(mapped.staff_notes)
    return hidden_counts[0] > hidden_counts[1] or any(tag in tags for tag, _ in notes)


@dataclass(frozen=True, slots=True)
class Mapper:
    """Maps MARC records. The result depends only on the bytes, these fields and, for an embargo, the date."""

    source: str = ""
    """Overrides each record's own source."""
    site_mapping: str = ""
    """The text of the library's mapping file."""
    preset: str = ""
    """The library system. Without it, each record's is recognised by its fields."""

    def __post_init__(self) -> None:
        if self.preset not in (mappings := load_mappings(self.site_mapping)):
            names = ", ".join(filter(None, mappings))
            raise InputError(t"There is no preset {self.preset!r}. The presets are {names}.")

    @classmethod
    def from_options(cls, options: ReadOptions) -> Mapper:
        """Raises InputError if the mapping file or the preset is invalid."""
        return cls(
            options.source or "", read_site_mapping(options.mapping), (options.preset or "").casefold()
        )

    def map_pending(self, entries: Iterable[PendingMarc | ParseResult]) -> Iterator[ParseResult]:
        """Yield `entries` with each `PendingMarc` mapped. The first of those reads all the rest."""
        entries = iter(entries)
        for entry in entries:
            if not isinstance(entry, PendingMarc):
                yield entry
                continue
            remaining = [entry, *entries]
            results = iter(self._map_batch([item for item in remaining if isinstance(item, PendingMarc)]))
            yield from [next(results) if isinstance(item, PendingMarc) else item for item in remaining]

    def parse_records[Raw](
        self, parse: _Parser[Raw], records: Iterable[tuple[str, Raw]]
    ) -> Iterator[ParseResult]:
        """Like the function `parse_records`, for a parser that may return `PendingMarc`."""
        return self.map_pending(parse_records(parse, records))

    def batch_records[Raw](
        self,
        parse: _Parser[Raw],
        records: Iterable[tuple[str, Raw]],
        get_size: Callable[[Raw], int],
        *,
        is_understood: bool = True,
    ) -> Iterator[Batch]:
        """Like the function `batch_records`, for a parser that may return `PendingMarc`."""
        for group in group_records(records, get_size):
            yield Batch(len(group), partial(self.parse_records, parse, group), is_understood)

    def map_originals(self, originals: Iterable[bytes]) -> list[ParseResult]:
        """Map binary records. Each call costs as much as twenty more records, so pass many at a time."""
        return [*self.map_pending(PendingMarc("", original) for original in originals)]

    def prepare_stored(self, source_location: str, stored: StoredRecord, original: bytes) -> PendingMarc:
        """Keep `stored.record`, whose mapping is unknown, and derive its public copy and public original.

        Nothing that either the record or this mapper treats as private is in the public original.
        """
        return PendingMarc(source_location, original, (partial(self._merge_stored, stored),))

    def read_records(self, originals: Iterable[bytes]) -> list[Record]:
        """Return the unredacted records of the binary bibliographic records `originals`."""
        return [require_record(result).unredacted.record for result in self.map_originals(originals)]

    def _decode_record(self, pending: PendingMarc) -> tuple[bytes, PendingMarc] | ParseResult:
        """Return the record in UTF-8 with a regular structure, and `pending` with the steps that it needs.

        If no mapping applies to its type, return its result instead. Raises InputError if it is unreadable.
        """
        location, original = pending.source_location, pending.original
        marc, warnings = decode_record(original)
        status, record_type = marc.leader[5], marc.leader[6]
        if record_type == _AUTHORITY_TYPE:
            fields = (
                (tag, field if is_control_field(field) else split_subfields(field))
                for tag, field in marc.iter_fields()
            )
            return _apply_steps(pending, parse_authority_record(location, marc.leader, fields))
        if record_type in _SKIPPED_TYPES:
            return _apply_steps(pending, Skipped(location, tr(_SKIPPED_TYPES[record_type])))
        steps: list[_Step] = [partial(add_warnings, warnings)] if warnings else []
        if record_type not in _HOLDINGS_TYPES:
            if field887.TAG in marc.tags:
                original, round_trip_data = field887.extract_round_trip_data(original)
                marc = decode_record(original)[0]
                steps += [partial(self._apply_round_trip_data, round_trip_data)] if round_trip_data else []
            steps += [_create_deletion] if status == "d" else []
        return assemble_record(marc, "utf-8"), PendingMarc(location, original, (*steps, *pending.steps))

    def _parse_batch(self, pending: list[PendingMarc]) -> tuple[FieldTable, dict[int, ParseResult]]:
        """Return the table of `pending`, and the results of the rows that need no mapping, which are empty.

        Only unusual records go through `_decode_record`, whose results replace them in `pending`.
        """
        records = [item.original for item in pending]
        table, is_usual = FieldTable.parse(records)
        is_usual &= [*map(is_plain_utf8, records)]
        is_usual &= [leader[5:6] != "d" and leader[6:7] not in _UNMAPPED_TYPES for leader in table.leaders]
        is_usual &= ~table.flag_rows(table.find_fields(field887.TAG))
        results: dict[int, ParseResult] = {}
        for row in np.flatnonzero(~is_usual).tolist():
            try:
                decoded = self._decode_record(pending[row])
            except InputError as error:
                decoded = reject_record(pending[row].source_location, records[row], error)
            if isinstance(decoded, tuple):
                records[row], pending[row] = decoded
            else:
                records[row], results[row] = b"", decoded
        return table if is_usual.all() else FieldTable.parse(records)[0], results

    def _map_batch(self, pending: list[PendingMarc]) -> list[ParseResult]:
        table, results = self._parse_batch(pending)
        groups: dict[tuple[RecordBuilder, bool], list[int]] = defaultdict(list)
        for row, builder in enumerate(select_builders(table, self.site_mapping, self.preset)):
            if row not in results:
                groups[builder, table.leaders[row][6] in _HOLDINGS_TYPES].append(row)
        for (builder, is_holdings), rows in groups.items():
            map_group = self._map_holdings if is_holdings else self._map_bibliographic
            mapped = map_group(builder, table.take_records(np.array(rows)), [pending[row] for row in rows])
            for row, result in zip(rows, mapped, strict=True):
                results[row] = _apply_steps(pending[row], result) if pending[row].steps else result
        return [results[row] for row in range(len(pending))]

    def _map_holdings(
        self, builder: RecordBuilder, table: FieldTable, pending: Sequence[PendingMarc]
    ) -> Iterator[ParseResult]:
        cause = tr(t"a holdings record that names no bibliographic record in 004")
        for holdings in builder.build_holdings(
            [item.source_location for item in pending], table, self.source
        ):
            yield holdings if holdings.id else Skipped(holdings.source_location, cause)

    def _map_bibliographic(
        self, builder: RecordBuilder, table: FieldTable, pending: Sequence[PendingMarc]
    ) -> Iterator[ParseResult]:
        records, warnings, public_table = builder.build_records(table, self.source)
        locations = [item.source_location for item in pending]
        stored = map(StoredRecord, records, [item.original for item in pending], strict=True)
        return map(
            create_parsed_record, locations, stored, warnings, public_table.encode_records(), strict=True
        )

    def _apply_round_trip_data(self, data: dict[str, Any], result: ParseResult) -> ParsedRecord:
        return self._merge_stored(
            apply_round_trip_data(require_record(result).unredacted.record, data), result
        )

    def _merge_stored(self, stored: StoredRecord, result: ParseResult) -> ParsedRecord:
        mapped = require_record(result)
        location, warnings = mapped.source_location, mapped.warnings
        mapped_record, original = mapped.unredacted.record, mapped.unredacted.original
        record = stored.record
        access = "staff" if mapped_record.access == "staff" else record.access
        record = replace(record, source=self.source or record.source, access=access)
        if record.format != MARC_FORMAT:
            return create_parsed_record(location, StoredRecord(record, stored.original), warnings)
        public_original = (mapped.redacted or mapped.unredacted).original
        if _has_unmapped_private_parts(record, mapped_record, original):
            public_original = b""
        if mapped_record.has_private_fields:
            record = replace(record, has_private_fields=True)
        return create_parsed_record(location, StoredRecord(record, original), warnings, public_original)
