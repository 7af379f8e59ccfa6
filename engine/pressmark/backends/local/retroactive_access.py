"""Apply today's access decisions to an older generation, for its public view and for a rollback."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from pressmark.index.segment_reader import SegmentReader
from pressmark.index.snapshot import open_segment
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.store.manifest import (
    IMPORTS,
    VIEWS,
    Manifest,
    SegmentEntry,
    list_kept_generations,
    read_manifest,
)
lazy from pressmark.backends.local.blob_store import DirectoryBlobStore
lazy from pressmark.backends.local.record_lookup import find_versions, open_segments
lazy from pressmark.ingest.access_rules import find_matching_rule
lazy from pressmark.ingest.ledgers import Ledger, Tombstone, create_tombstone, open_tombstones
lazy from pressmark.ingest.transaction import ExistingRecords, is_hidden, read_versions
lazy from pressmark.ingest.undo import hide_record

_CJK_RANGES = "\u2e80-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_CJK_RANGES}]|[^\W{_CJK_RANGES}]+")
_MARC_SUBFIELD_CODE = re.compile("\x1f.")


class RecordState(NamedTuple):
    """A stored record. `public` is None if it is hidden, and `unredacted` if it is all public."""

    unredacted: StoredRecord
    public: StoredRecord | None


class _GenerationReader:
    """Looks records up by key among the segments of one generation."""

    def __init__(self, directory: Path, entries: Iterable[SegmentEntry]) -> None:
        self.segments = open_segments(directory, entries)

    def find_record(self, record_key: str) -> RecordState | None:
        """Return the state of the record with `record_key`, or None if the generation lacks it."""
        if not (versions := find_versions(self.segments, record_key)):
            return None
        parsed = read_versions(versions)
        return RecordState(
            parsed.unredacted, None if is_hidden(versions) else parsed.redacted or parsed.unredacted
        )


def _iter_strings(value: object) -> Iterator[str]:
    """Yield every string in the nested lists and dict values of `value`."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iter_strings(item)


def _count_tokens(stored: StoredRecord) -> Counter[str]:
    """Count the case-folded tokens of all fields and original bytes. A value without any is one token."""
    original = _MARC_SUBFIELD_CODE.sub(" ", stored.original.decode(errors="replace"))
    counts: Counter[str] = Counter()
    for text in filter(None, (original, *_iter_strings(msgspec.to_builtins(stored.record)))):
        counts.update(_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()) or [text])
    return counts


def _has_withdrawn_text(old_public: StoredRecord, latest: RecordState) -> bool:
    """Return whether `latest` has staff-only parts, and `old_public` any text that its public copy lacks."""
    if latest.public is None:
        return True
    is_redacted = latest.public is not latest.unredacted
    return is_redacted and bool(_count_tokens(old_public) - _count_tokens(latest.public))


def _has_staff_text(old_public: StoredRecord, latest: RecordState) -> bool:
    """Return whether `old_public` has any text that has since moved to the staff-only parts of `latest`."""
    if latest.public is None:
        return True
    public_tokens = _count_tokens(latest.public)
    staff_tokens = _count_tokens(latest.unredacted) - public_tokens
    return bool(staff_tokens and staff_tokens & (_count_tokens(old_public) - public_tokens))


def _find_changed_docs(
    directory: Path, manifest: Manifest, segments: Sequence[SegmentReader]
) -> Iterator[tuple[SegmentReader, int, RecordState | None]]:
    """Yield each live doc of `segments`, from `manifest`, that is not in today's public view unchanged.

    With it comes the record's state in the newest later generation that has it, or None if none does.
    """
    generations = [number for number in list_kept_generations(directory) if number > manifest.generation]
    readers = [
        _GenerationReader(directory, read_manifest(directory, number).segments) for number in generations
    ]
    if not readers:
        return
    public_segments = [
        segment for segment in readers[0].segments if segment.entry.audience in VIEWS["public"]
    ]
    digests = [segment.digests[segment.live_docs] for segment in public_segments]
    public_digests = np.concatenate([np.empty(0, np.uint64), *digests])
    for segment in segments:
        # Not `live_docs`, which would be cached before `withhold_hidden_records` has changed it.
        is_live = segment.live_stored_docs[segment.stored_doc_ids]
        for doc in np.flatnonzero(is_live & ~np.isin(segment.digests, public_digests)).tolist():
            record_key = segment.get_record_key(doc)
            yield (
                segment,
                doc,
                next(filter(None, (reader.find_record(record_key) for reader in readers)), None),
            )


def _read_tombstones(directory: Path) -> tuple[Manifest, dict[str, Tombstone]]:
    """Return the current manifest and its tombstones, which a concurrent commit may replace."""
    while True:
        current = read_manifest(directory)
        with suppress(FileNotFoundError):
            tombstones = open_tombstones(DirectoryBlobStore(directory / IMPORTS), current).entries
            if read_manifest(directory) == current:
                return current, tombstones


def _is_withheld_by_tombstone(tombstones: dict[str, Tombstone], segment: SegmentReader, doc: int) -> bool:
    tombstone = tombstones.get(segment.get_record_key(doc))
    return bool(tombstone and tombstone.withholds(int(segment.digests[doc])))


def bury_private_records(
    directory: Path,
    entries: Sequence[SegmentEntry],
    survivors: ExistingRecords,
    tombstones: Ledger[Tombstone],
) -> None:
    """Give a tombstone to each record with staff-only text in segments `entries` that `survivors` lacks."""
    segments = open_segments(directory, entries)
    for segment in segments:
        for doc in np.flatnonzero(segment.live_docs).tolist() if segment.entry.audience == "staff" else ():
            if not survivors.find(key := segment.get_record_key(doc)):
                tombstones.put_entry(key, create_tombstone(find_versions(segments, key)))


def withhold_hidden_records(directory: Path, manifest: Manifest, segments: Sequence[SegmentReader]) -> None:
    """Mark as deleted the docs that the public view of the older generation `manifest` must not show.

    These are records that are hidden now, were when they were deleted, or match one of today's rules, and
    records with staff-only parts whose public copy has lost any text. `segments` are that view's, opened for
    it alone and not yet searched.
    """
    current, tombstones = _read_tombstones(directory)
    old_reader = _GenerationReader(directory, manifest.segments)
    for segment, doc, latest in _find_changed_docs(directory, manifest, segments):
        old = old_reader.find_record(segment.get_record_key(doc))
        assert old and old.public
        if find_matching_rule(old.unredacted, current.rules) or (
            _has_withdrawn_text(old.public, latest)
            if latest
            else _is_withheld_by_tombstone(tombstones, segment, doc)
        ):
            segment.live_stored_docs[segment.stored_doc_ids[doc]] = False
            segment.entry = msgspec.structs.replace(segment.entry, live=segment.entry.live - 1)


def find_records_to_keep(directory: Path, manifest: Manifest) -> dict[str, ParsedRecord]:
    """Return, by record key, the latest state of each record that a rollback to `manifest` would expose.

    The test is narrower than that of the old public view, which can afford to leave out an edited record:
    a rollback must still undo edits to records that have unrelated staff-only fields.
    """
    segments = [
        open_segment(directory, entry, "public")
        for entry in manifest.segments
        if entry.audience in VIEWS["public"]
    ]
    (current, tombstones), old_reader = (
        _read_tombstones(directory),
        _GenerationReader(directory, manifest.segments),
    )
    kept = {}
    for segment, doc, latest in _find_changed_docs(directory, manifest, segments):
        key = segment.get_record_key(doc)
        if latest and _has_staff_text(segment.read_stored(doc), latest):
            kept[key] = ParsedRecord("", latest.unredacted, latest.public)
        elif not latest and _is_withheld_by_tombstone(tombstones, segment, doc):
            old = read_versions(find_versions(old_reader.segments, key))
            # A record that a rule hides must come back when the rule is lifted.
            if not find_matching_rule(old.unredacted, current.rules):
                kept[key] = hide_record(old)
    return kept
