"""A worker process's part of an import: it sorts a batch of parse results by audience and writes runs."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

import numpy as np
import xxhash

from pressmark.i18n import tr
from pressmark.index.doc_values import get_record_key
from pressmark.index.writing.inverter import Inverter
from pressmark.index.writing.runs import MAX_RUN_ROWS, Run, write_run
from pressmark.ingest.access_rules import Rules, apply_rules
from pressmark.ingest.export_dates import SourceSummary, get_max_version
from pressmark.ingest.record_matching import compute_description_hash
from pressmark.records.parse_results import Deletion, Holdings, Notice, ParsedRecord, ParseResult, Rejected
from pressmark.records.record import Record
from pressmark.store.manifest import Audience
from pressmark.store.record_codec import (
    RecordCompressor,
    RecordDecompressor,
    StoredEntry,
    encode_record,
    to_public_record,
    train_dictionary,
)

_DIGEST_SEEDS: dict[Audience, int] = {"everyone": 1, "public": 2, "staff": 3}
_MIN_ANALYZED_BYTES = 20_000
"""Fewer bytes of records take less time to analyse than a run's fixed cost."""
_MIN_CHANGED_FRACTION = 0.1


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.inverter, self.get_compressor = Inverter(), lru_cache(1)(RecordCompressor)


_thread_state = _ThreadState()


def clear_analysis_cache() -> None:
    """Free the terms that this thread's inverter has cached."""
    _thread_state.inverter = Inverter()


@dataclass(slots=True)
class StagedRecords:
    """Consecutive records that are now rows of their batch's runs, with what deduplication needs of them."""

    keys: list[str] = field(default_factory=list)
    local_ids: list[int] = field(default_factory=list)
    """Each record's row, plus `MAX_RUN_ROWS` if that is in the staff run."""
    aliases: list[tuple[str, ...]] = field(default_factory=list)
    """The values that each shares with its repeats under other keys: alternate ids, or a description hash."""


@dataclass(slots=True)
class AnalyzedBatch:
    file: str
    fraction: float
    """Of all the input, up to the end of this batch."""
    results: list[StagedRecords | ParseResult] = field(default_factory=list)
    runs: dict[Audience, Run] = field(default_factory=dict)
    redacted_rows: dict[int, int] = field(default_factory=dict)
    """For a row of the staff run, the row of its redacted version in the public run."""
    has_aliases: bool = False
    """Whether any of its records has a generated id or alternate ids."""
    embargo_ends: set[str] = field(default_factory=set)
    sources: defaultdict[str, SourceSummary] = field(default_factory=lambda: defaultdict(SourceSummary))


class RunBuilder:
    """Collects the records of one audience, and writes them as a run."""

    def __init__(self, audience: Audience) -> None:
        self.audience = audience
        self.entries: list[StoredEntry] = []
        self.digests: list[int] = []
        self._encoded: list[bytes] = []

    def add_entry(self, entry: StoredEntry, encoded: bytes) -> int:
        """Append `entry`, whose record is `encoded`, and return its row."""
        self.entries.append(entry)
        self._encoded.append(encoded)
        content = b"".join((encoded, entry.original, entry.public_original or b""))
        self.digests.append(xxhash.xxh3_64_intdigest(content, _DIGEST_SEEDS[self.audience]))
        return len(self.entries) - 1

    @property
    def encoded_size(self) -> int:
        """The number of bytes in the encoded records."""
        return sum(map(len, self._encoded))

    def write_run(self, path: Path, dictionary: bytes, needs_analysis: bool = True) -> Run:
        """Write the entries to `path`, compressed with `dictionary`."""
        inverter = _thread_state.inverter if needs_analysis else None
        compressor = _thread_state.get_compressor(dictionary)
        # Each compressor has its own tables, which stay in the processor's cache if it runs without a break.
        record_frames = [*map(compressor.compress, self._encoded)]
        frames = zip(record_frames, map(compressor.compress_originals, self.entries), strict=True)
        return write_run(path, [entry.record for entry in self.entries], frames, self.digests, inverter)


def analyze_runs(runs: Sequence[Run], dictionary: bytes, path: Path) -> Run:
    """Write to `path` one analysed run of the kept rows of `runs`, which are compressed with `dictionary`."""
    frames = [pair for run in runs for pair in run.iter_kept_frames()]
    records = list(map(RecordDecompressor(dictionary).decode_record, map(itemgetter(0), frames)))
    digests = [digest for run in runs for digest in run.read_array("digests")[run.kept].tolist()]
    return write_run(path, records, frames, digests, _thread_state.inverter)


def _split_by_audience(parsed: ParsedRecord, shares_entries: bool) -> dict[Audience, StoredEntry]:
    """Return the entries that store a record, the unredacted one first."""
    record, original, redacted = parsed.unredacted.record, parsed.unredacted.original, parsed.redacted
    if record.access != "public":
        return {"staff": StoredEntry(record, original)}
    if not redacted:
        return {"everyone": StoredEntry(record, original)}
    if shares_entries and record.has_private_fields and redacted.record == to_public_record(record):
        return {"everyone": StoredEntry(record, original, redacted.original)}
    return {"staff": StoredEntry(record, original), "public": StoredEntry(redacted.record, redacted.original)}


def train_on_public(records: Iterable[ParsedRecord]) -> bytes:
    """Return a compression dictionary. It quotes its samples, so they are only what the public may see."""
    public_records = (parsed for parsed in records if parsed.unredacted.record.access == "public")
    return train_dictionary([parsed.redacted or parsed.unredacted for parsed in public_records])


@dataclass(frozen=True, slots=True)
class BatchAnalyzer:
    """The settings that all the batches of one transaction share."""

    dictionary: bytes
    rules: Rules
    needs_analysis: bool
    shares_entries: bool
    existing_digests: Path | None = None
    """A file of the catalogue's digests: at least one, as ascending 64-bit integers."""

    def _is_worth_analyzing(self, builder: RunBuilder) -> bool:
        """Return False for a run that is small, or whose records are nearly all stored already."""
        if builder.encoded_size < _MIN_ANALYZED_BYTES:
            return False
        if not self.existing_digests:
            return True
        existing, digests = (
            np.fromfile(self.existing_digests, np.uint64),
            np.array(builder.digests, np.uint64),
        )
        is_changed = existing.take(existing.searchsorted(digests), mode="clip") != digests
        return bool(is_changed.mean() >= _MIN_CHANGED_FRACTION)

    def analyze(
        self, file: str, fraction: float, results: Iterable[ParseResult], path: Path
    ) -> AnalyzedBatch:
        """Apply the access rules to the records among `results`, and write runs named after `path`.

        `StagingArea.write_runs` analyses the kept rows of the runs that are not worth analysing here.
        """
        batch = AnalyzedBatch(file, fraction)
        builders = {audience: RunBuilder(audience) for audience in _DIGEST_SEEDS}
        max_version = get_max_version()
        for result in results:
            if isinstance(result, ParsedRecord):
                parsed = apply_rules(result, self.rules)
                _add_record(batch, builders, parsed, self.shares_entries)
                _summarize_record(batch, parsed.unredacted.record, max_version)
                if result.omits_access:
                    batch.sources[parsed.unredacted.record.source].omits_access = True
            else:
                batch.results.append(result)
                if isinstance(result, Deletion | Holdings):
                    _summarize_record(batch, result, max_version)
        # Records that holdings records accompany are staged again once those have joined them.
        is_final = not any(isinstance(result, Holdings) for result in batch.results)
        for audience, builder in builders.items():
            if builder.entries:
                needs_analysis = self.needs_analysis and is_final and self._is_worth_analyzing(builder)
                run_path = path.with_suffix(f".{audience}")
                batch.runs[audience] = builder.write_run(run_path, self.dictionary, needs_analysis)
        return batch


def _summarize_record(batch: AnalyzedBatch, record: Record | Deletion | Holdings, max_version: str) -> None:
    summary = batch.sources[record.source]
    if summary.version < record.version < max_version:
        summary.version = record.version
    if isinstance(record, Record):
        summary.has_public_records |= record.access == "public"
    if not isinstance(record, Deletion) and record.copies:
        summary.has_copies = True


def _add_record(
    batch: AnalyzedBatch, builders: dict[Audience, RunBuilder], parsed: ParsedRecord, shares_entries: bool
) -> None:
    location, record = parsed.source_location, parsed.unredacted.record
    entries = _split_by_audience(parsed, shares_entries)
    try:
        encoded = [(audience, entry, encode_record(entry.record)) for audience, entry in entries.items()]
    except UnicodeEncodeError:
        batch.results.append(Rejected(location, tr(t"it has half of a character (a lone surrogate)")))
        return
    row, *redacted_rows = [builders[audience].add_entry(entry, data) for audience, entry, data in encoded]
    if redacted_rows:
        batch.redacted_rows[row] = redacted_rows[0]
    if record.embargo_end:
        batch.embargo_ends.add(record.embargo_end)
    aliases = (compute_description_hash(record),) if record.id_origin == "generated" else record.alternate_ids
    batch.has_aliases |= bool(aliases)
    if not (batch.results and isinstance(staged := batch.results[-1], StagedRecords)):
        batch.results.append(staged := StagedRecords())
    staged.keys.append(get_record_key(record))
    staged.local_ids.append(row + MAX_RUN_ROWS * ("staff" in entries))
    staged.aliases.append(aliases)
    if parsed.warnings:
        batch.results += [Notice(location, warning) for warning in parsed.warnings]
