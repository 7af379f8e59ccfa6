"""Reduces the records and deletions of one import to one outcome for each record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.index.doc_values import get_record_key, join_key
from pressmark.ingest.access_rules import Rules, lift_rules
from pressmark.ingest.copies import join_repeats, keep_unlisted_copies
from pressmark.ingest.record_matching import (
    get_work_key,
    is_blocked_partial,
    is_deleted_by,
    is_id_collision,
    is_older,
    is_revision,
    is_same_work,
    rekey_record,
)
from pressmark.ingest.report import ImportReport
from pressmark.ingest.staging import StagedRecordId, StagingArea
from pressmark.records.parse_results import Deletion, ParsedRecord
from pressmark.records.record import MARC_FORMAT, Record

_MAX_WORKS_COMPARED = 20
"""Of the works that share an id, only the last so many are compared with a row that matches none exactly."""

type Event = StagedRecordId | Deletion


class Incoming(NamedTuple):
    """A record that the import is to add or update."""

    staged_id: StagedRecordId
    file: str
    entry_count: int = 1
    """How many of the files' records it was made from."""


@dataclass(slots=True)
class Deduplicated:
    """The outcome of deduplication."""

    records: dict[str, StagedRecordId | Incoming]
    """By key. A record that was met once is only its id, to save memory."""
    homonyms: dict[str, list[Incoming]] = field(default_factory=dict)
    """For a key that several works have, those besides the one in `records`."""
    deletions: list[Deletion] = field(default_factory=list)


class _Entry(NamedTuple):
    staged_id: StagedRecordId
    file: str
    record: Record


class Deduplicator:
    """Groups an import's events by record key and alias, and then resolves each group."""

    def __init__(self, staging: StagingArea, rules: Rules, report: ImportReport) -> None:
        self._staging, self._rules, self._report = staging, rules, report
        self._records: dict[str, StagedRecordId | Incoming] = {}
        self._groups: dict[str, list[Event]] = {}
        """In file order, the events of each key that has a deletion or more than one record."""
        self._keys_by_alias: dict[str, str] = {}

    def add_records(
        self, keys: Sequence[str], aliases: Sequence[Sequence[str]], staged_ids: Sequence[StagedRecordId]
    ) -> None:
        """Add records in file order. The three sequences have one item for each."""
        for key, record_aliases, staged_id in zip(keys, aliases, staged_ids, strict=True):
            group_key = self._find_group_key(key, record_aliases) if record_aliases else key
            if group_key != key or key in self._groups or key in self._records:
                self._add_event(group_key, staged_id)
            else:
                self._records[key] = staged_id

    def _find_group_key(self, key: str, aliases: Sequence[str]) -> str:
        """Return the key of an earlier record with one of `aliases`, or else register them under `key`."""
        for alias in aliases:
            if (group_key := self._keys_by_alias.setdefault(alias, key)) != key:
                return group_key
        return key

    def add_deletion(self, deletion: Deletion) -> None:
        key = join_key(deletion.id, deletion.source)
        if deletion.alternate_id:
            key = self._keys_by_alias.setdefault(deletion.alternate_id, join_key("", deletion.alternate_id))
        self._add_event(key, deletion)

    def _add_event(self, key: str, event: Event) -> None:
        events = self._groups.setdefault(key, [])
        if isinstance(first := self._records.pop(key, None), int):
            events.append(first)
        events.append(event)

    def resolve(self) -> Deduplicated:
        """Return the outcome, and count the events that others supersede as skipped."""
        outcome = Deduplicated(self._records)
        trusts_keys = not self._has_id_collision()
        works = defaultdict(list)
        for staged_id, (key, file, entry_count) in self._staging.stage_records(
            self._resolve_groups(outcome, trusts_keys)
        ):
            works[key].append(Incoming(staged_id, file, entry_count))
        for key, incoming in works.items():
            if isinstance(single := outcome.records.get(key), int):
                incoming.append(Incoming(single, self._staging.get_file(single)))
            if len(incoming) > 1:
                # Which work keeps the id must not depend on the order of the rows.
                incoming.sort(
                    key=lambda item: (item.file, get_work_key(self._read_entry(item.staged_id).record))
                )
                outcome.homonyms[key] = incoming[1:]
            outcome.records[key] = incoming[0]
        self._groups, self._keys_by_alias = {}, {}
        return outcome

    def _read_entry(self, staged_id: StagedRecordId) -> _Entry:
        record = self._staging.read_unredacted(staged_id).record
        return _Entry(staged_id, self._staging.get_file(staged_id), record)

    def _has_id_collision(self) -> bool:
        """Return whether the repeated system keys are mostly those of unrelated works."""
        matched_count = unrelated_count = 0
        for first, *others in self._groups.values():
            if isinstance(first, int) and others and isinstance(last := others[-1], int):
                old = self._read_entry(first).record
                if old.id_origin == "system":
                    matched_count += 1
                    unrelated_count += not is_revision(old, self._read_entry(last).record)
        return is_id_collision(unrelated_count, matched_count)

    def _resolve_groups(
        self, outcome: Deduplicated, trusts_keys: bool
    ) -> Iterator[tuple[ParsedRecord, tuple[str, str, int]]]:
        """Yield each work's record, tagged with its key, file and entry count. Deletions go to `outcome`."""
        for events in self._groups.values():
            entries, deletion = self._apply_deletions(events)
            if deletion:
                outcome.deletions.append(deletion)
            for work in _split_by_work(entries, trusts_keys):
                current = self._drop_superseded(work)
                parsed = self._join_entries(current)
                yield parsed, (get_record_key(parsed.unredacted.record), current[-1].file, len(current))

    def _apply_deletions(self, events: Sequence[Event]) -> tuple[list[_Entry], Deletion | None]:
        """Return the records that no deletion removes, or if there are none, the deletion that counts."""
        entries: list[_Entry] = []
        deletion = None
        for event in events:
            if isinstance(event, Deletion):
                remaining = []
                for entry in entries:
                    record = entry.record
                    if is_older(event.version, record.version) or not is_deleted_by(record, event):
                        remaining.append(entry)
                    else:
                        event = replace(event, id=record.id, source=record.source)
                entries = remaining
                if not (deletion and is_older(event.version, deletion.version)):
                    deletion = event
                continue
            self._staging.discard(event)
            entry = self._read_entry(event)
            if not (deletion and is_older(entry.record.version, deletion.version)):
                entries.append(entry)
        self._report.skipped += len(events) - (len(entries) or 1)
        return entries, None if entries else deletion

    def _drop_superseded(self, entries: Sequence[_Entry]) -> list[_Entry]:
        """Return the entries of one work, without older versions, blocked partial records and duplicates."""
        latest_version = max(entry.record.version for entry in entries)
        current: dict[tuple[str, int], _Entry] = {}
        for entry in entries:
            previous = next(reversed(current.values()), None)
            if is_older(entry.record.version, latest_version):
                continue
            if not (previous and is_blocked_partial(previous.record, entry.record)):
                digest = entry.file, self._staging.get_digests(entry.staged_id)[0]
                current.pop(digest, None)
                current[digest] = entry
        self._report.skipped += len(entries) - len(current)
        return list(current.values())

    def _join_entries(self, entries: Sequence[_Entry]) -> ParsedRecord:
        """Join the repeats within each file, and let each file's record update that of the file before."""
        joined = None
        for _, repeats in groupby(entries, lambda entry: entry.file):
            # The rules apply to the joined record, when it is staged.
            records = lift_rules(
                (self._staging.read_record(entry.staged_id) for entry in repeats), self._rules
            )
            parsed = join_repeats(records) if len(records) > 1 else records[0]
            joined = keep_unlisted_copies(joined.unredacted.record, parsed) if joined else parsed
        assert joined
        if entries[-1].record.id_origin == "generated":
            return rekey_record(joined, min(entry.record.id for entry in entries), entries[-1].record.source)
        return joined


def _is_same_record(old: _Entry, new: _Entry, trusts_keys: bool) -> bool:
    first, second = old.record, new.record
    if first.id_origin == second.id_origin == "system" and first.source == second.source and trusts_keys:
        return True
    # The rows of one table are not corrections of each other, but MARC records and later files may be.
    may_be_correction = old.file != new.file or first.format == second.format == MARC_FORMAT
    return is_revision(first, second) if may_be_correction else is_same_work(first, second)


def _split_by_work(entries: Sequence[_Entry], trusts_keys: bool) -> list[list[_Entry]]:
    """Partition the entries of one key or alias, keeping their order."""
    if entries and all(entry.record.id_origin == "generated" for entry in entries):
        return [list(entries)]
    works: list[list[_Entry]] = []
    works_by_key: dict[str, list[_Entry]] = {}
    for entry in entries:
        work_key = get_work_key(entry.record)
        candidates = (
            work for work in reversed(works[-_MAX_WORKS_COMPARED:])
            if all(_is_same_record(other, entry, trusts_keys) for other in (work[0], work[-1]))
        )  # fmt: skip
        if not (work := works_by_key.get(work_key) or next(candidates, [])):
            works.append(work)
        work.append(entry)
        if entry.record.title:
            works_by_key[work_key] = work
    return works
