"""Decides what each matched record becomes: it is skipped, or stored with what its predecessor passes on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.formats.jsonl.reader import FORMAT as JSON_FORMAT
from pressmark.formats.tabular.table import FORMAT as SPREADSHEET_FORMAT
from pressmark.i18n import tr
from pressmark.index.doc_values import join_key, split_key
from pressmark.ingest.access_rules import lift_record_rules, lift_rules
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.copies import keep_unlisted_copies
from pressmark.ingest.export_dates import ExportDates
from pressmark.ingest.holdings import deduplicate_holdings, keep_fulltext, keep_holdings, lacks_holdings
from pressmark.ingest.identity_resolution import Match
from pressmark.ingest.ledgers import Tombstone
from pressmark.ingest.record_matching import (
    find_edited_fields,
    is_blocked_partial,
    is_more_public,
    is_older,
    rekey_record,
    replace_attributes,
)
from pressmark.ingest.staging import StagedRecordId
from pressmark.ingest.transaction import RecordVersion, is_hidden, read_versions
from pressmark.records.holdings import join_holdings
from pressmark.records.parse_results import Deletion, Holdings, ParsedRecord, StoredRecord
from pressmark.records.record import MARC_FORMAT, WORK_OVERRIDE_ATTRIBUTES, Record
from pressmark.util.process_pool import batch_records

_PARTIAL_ADVICE = (
    t"an export that left parts of a record behind cannot replace it. Edit the record where it came from, or"
    t" clear its “Partial record” mark and lose those parts"
)

_CONFIRMATION_ADVICE = t"nothing shows that this file is later. If it is, import it with --force"

_BATCH_SIZE = 1_000
_FORMATS_WITH_ACCESS = frozenset((MARC_FORMAT, JSON_FORMAT, SPREADSHEET_FORMAT))


class _Target(NamedTuple):
    """Where a record is to be stored."""

    key: str
    versions: Sequence[RecordVersion]
    """What is stored under `key` now."""
    entry_count: int
    """How many of the files' records go into the new one."""
    previous: ParsedRecord | None = None
    """`versions`, if they have been read."""


class _Update(NamedTuple):
    """A matched record that may inherit from the one that it replaces, join holdings or change its key."""

    match: Match
    previous: ParsedRecord | None
    """The record that it replaces, unless that is the same."""
    new: ParsedRecord
    holdings: list[Holdings]

    def get_largest_record(self) -> Record:
        """Return whichever of the previous and new records has more pages of full text."""
        old, new = (self.previous or self.new).unredacted.record, self.new.unredacted.record
        return old if len(old.fulltext) > len(new.fulltext) else new


def _describe_older(version: str, known_version: str) -> str:
    return tr(t"it was skipped, as it dates from {version} and the catalogue's version from {known_version}")


@dataclass(slots=True)
class RecordUpdater:
    """Puts an import's records, holdings and deletions into `changes`, and counts the outcomes."""

    changes: ChangeSet
    holdings: dict[str, list[Holdings]]
    """By record key, those that are not joined yet."""
    export_dates: ExportDates
    force: bool
    """The librarian confirms older versions, removed copies and whatever is made public."""
    is_full_export: bool
    is_unattended: bool
    is_current: bool
    """The files are a repository's present state. Its datestamps, in UTC, cannot be compared with an 005."""
    keeps_holdings: bool
    keeps_fulltext: bool
    _outdated_holdings_keys: set[str] = field(default_factory=set)
    _blocked_counts: Counter[str] = field(default_factory=Counter)
    """By file, the partial records that were skipped and show no edit."""

    def apply_matches(self, matches: Iterable[Match]) -> None:
        """Store the matched records, and then join the remaining holdings to the existing records."""
        self._drop_outdated_holdings()
        batches = batch_records(self._select_updates(matches), _BATCH_SIZE, _Update.get_largest_record)
        updated = chain.from_iterable(map(self._derive_records, batches))
        for derived in (updated, self._join_remaining_holdings()):
            for staged_id, target in self.changes.staging.stage_records(derived):
                self._put(staged_id, target)
        for file, count in self._blocked_counts.items():
            cause = tr(t"{count:,} of its records changed nothing: {_PARTIAL_ADVICE}")
            self.changes.report.add_problem(file, "file", cause)

    def _drop_outdated_holdings(self) -> None:
        """Skip holdings that are older than those of an earlier import, and record the others' versions."""
        ledger = self.changes.holdings_versions
        for key, holdings_records in list(self.holdings.items()):
            current = []
            for holdings in holdings_records:
                known_version = ledger.entries.get(f"{key}\0{holdings.holdings_id}", "")
                if self.force or not is_older(holdings.version, known_version):
                    current.append(holdings)
                    continue
                self._outdated_holdings_keys.add(key)
                self.changes.report.skipped += 1
                record = Record(holdings.id, source=split_key(key)[1])
                self._report_outdated(
                    record, holdings.version, "", _describe_older(holdings.version, known_version)
                )
            for holdings in sorted(current, key=lambda holdings: holdings.version):
                if holdings.version:
                    ledger.put_entry(f"{key}\0{holdings.holdings_id}", holdings.version)
            self.holdings[key] = current
            if not current:
                del self.holdings[key]

    def _put(self, staged_id: StagedRecordId, target: _Target, record: Record | None = None) -> None:
        report, (key, versions, entry_count, previous) = self.changes.report, target
        if self.changes.put_record(key, staged_id, versions, previous, record):
            report.added += not versions
            report.updated += entry_count - (not versions)
        else:
            report.skipped += entry_count

    def _select_updates(self, matches: Iterable[Match]) -> Iterator[_Update]:
        """Store or skip each record that is final as it was staged, and yield the others."""
        staging = self.changes.staging
        for match in matches:
            key, (staged_id, _, entry_count), versions, needs_rekey = match
            is_update = bool(versions) and staging.get_digests(staged_id) != [
                item.digest for item in versions
            ]
            if not versions and self._must_stay_deleted(match):
                staging.discard(staged_id)
                self.changes.report.skipped += entry_count
                continue
            if not (is_update or needs_rekey or key in self.holdings):
                self._put(staged_id, _Target(key, versions, entry_count))
                continue
            previous = read_versions(versions) if is_update else None
            if previous and self._must_skip(previous.unredacted, match):
                staging.discard(staged_id)
                self.changes.report.skipped += entry_count
                self.changes.report.hidden += is_hidden(versions)
                continue
            yield _Update(match, previous, staging.read_record(staged_id), self.holdings.pop(key, []))

    def _derive_records(self, updates: Sequence[_Update]) -> Iterator[tuple[ParsedRecord, _Target]]:
        """Store each of `updates` that inherits and joins nothing, and yield what the others become."""
        # Copies and holdings may move a record out of a rule's reach. Staging applies the rules again.
        records = lift_rules((update.new for update in updates), self.changes.transaction.rules)
        inherited = self._inherit_holdings(
            updates, [*map(self._inherit_copies, updates, records, strict=True)]
        )
        for (match, previous, new, holdings), parsed, record in zip(updates, records, inherited, strict=True):
            key, (staged_id, _, entry_count), versions, needs_rekey = match
            target = _Target(key, versions, entry_count + len(holdings), previous)
            derived = (
                self._inherit_text_and_overrides(previous.unredacted.record, record) if previous else record
            )
            if holdings:
                derived = join_holdings(derived, deduplicate_holdings(parsed.unredacted.record.id, holdings))
            if needs_rekey:
                derived = rekey_record(derived, *split_key(key))
            if derived is parsed:
                self._put(staged_id, target, new.unredacted.record)
            else:
                self.changes.staging.discard(staged_id)
                yield derived, target

    def _inherit_copies(self, update: _Update, new: ParsedRecord) -> ParsedRecord:
        """Return `new` with those copies of the record that it replaces which the import does not list."""
        if self.force or not update.previous:
            return new
        old, record = update.previous.unredacted.record, new.unredacted.record
        has_items = record.format != MARC_FORMAT or self.export_dates.has_copies(
            update.match.incoming.file, record.source
        )
        inherited = keep_unlisted_copies(old, new, lists_all_copies=self.is_full_export and has_items)
        if inherited is not new:
            cause = tr(t"it keeps the copies that this file does not list; --force removes them")
            self.changes.report.add_problem("", tr(t"id {old.id}"), cause, old.title)
        return inherited

    def _inherit_holdings(
        self, updates: Sequence[_Update], records: list[ParsedRecord]
    ) -> list[ParsedRecord]:
        """Return `records`, one for each of `updates`, with the holdings that the import does not replace."""
        lacking = {
            index: (previous.unredacted, new)
            for index, ((match, previous, _, holdings), new) in enumerate(zip(updates, records, strict=True))
            if previous
            and (self.keeps_holdings or match.key in self._outdated_holdings_keys)
            and lacks_holdings(previous.unredacted.record, new.unredacted.record, holdings)
        }
        completed = dict(zip(lacking, keep_holdings(list(lacking.values())), strict=True))
        return [completed.get(index, record) for index, record in enumerate(records)]

    def _inherit_text_and_overrides(self, old: Record, new: ParsedRecord) -> ParsedRecord:
        """Return `new` with the full text of `old`, if that is kept, and with its work overrides."""
        if self.keeps_fulltext:
            new = keep_fulltext(old, new)
        if old.work_labels or old.is_split_from_work:
            return replace_attributes(new, **{name: getattr(old, name) for name in WORK_OVERRIDE_ATTRIBUTES})
        return new

    def _must_skip(self, old: StoredRecord, match: Match) -> bool:
        """Return whether the record must not replace `old`, and if so report why."""
        file, new = match.incoming.file, self.changes.staging.read_unredacted(match.incoming.staged_id).record
        if not is_blocked_partial(old.record, new):
            return self._is_outdated(new.version, old.record, file) or self._must_stay_hidden(
                old.record, new, file
            )
        if edited := find_edited_fields(old.record, new):
            cause = tr(
                t"its different {', '.join(edited).replace('_', ' ')} was not taken: {_PARTIAL_ADVICE}"
            )
            self.changes.report.add_problem(file, tr(t"id {new.id}"), cause, old.record.title)
        else:
            self._blocked_counts[file] += 1
        return True

    def _report_outdated(self, record: Record, version: str, file: str, cause: str) -> None:
        """Report that the `version` of `record` in `file` is skipped as outdated."""
        self.changes.report.outdated += 1
        self.changes.list_change("outdated", record, version)
        self.changes.report.add_problem(file, tr(t"id {record.id}"), cause, record.title)

    def _is_outdated(self, version: str, old: Record, file: str) -> bool:
        if is_outdated := not self.force and is_older(version, old.version):
            self._report_outdated(old, version, file, _describe_older(version, old.version))
        return is_outdated

    def _is_deletion_outdated(self, deletion: Deletion, old: Record) -> bool:
        is_from_supplier = self.is_current and deletion.alternate_id in old.alternate_ids
        return not is_from_supplier and self._is_outdated(deletion.version, old, "")

    def _omits_restriction(self, old: Record, new: Record, file: str) -> bool:
        """Return whether `new` is more public than `old` only because `file` lacks what restricted `old`."""
        is_poorer_format = old.format != new.format and (
            old.format == MARC_FORMAT or new.format not in _FORMATS_WITH_ACCESS
        )
        if not (is_poorer_format or self.export_dates.omits_access(file, new.source)):
            return False
        return is_more_public(lift_record_rules(old, self.changes.transaction.rules), new)

    def _must_stay_hidden(self, old: Record, new: Record, file: str) -> bool:
        """Making anything public needs evidence that `file` is later. Unattended, its time is none."""
        if self.force or not is_more_public(old, new):
            return False
        if self._omits_restriction(old, new, file):
            cause = tr(
                t"it was skipped, as it would make public what is for staff, and this file cannot lift that"
                t" restriction. To make it public, import it with --force"
            )
            self._report_outdated(old, new.version, file, cause)
            return True
        versions, trusts_file_time = (new.version, old.version), not self.is_unattended
        if self.is_current or self.export_dates.is_later(
            file, new.source, versions, trusts_file_time=trusts_file_time
        ):
            return False
        cause = tr(t"it was skipped, as it would make public what is for staff, and {_CONFIRMATION_ADVICE}")
        self._report_outdated(old, new.version, file, cause)
        return True

    def _must_stay_deleted(self, match: Match) -> bool:
        """Return whether a new record would revert a deletion or unhide a deleted one, and report that."""
        if self.force or self.is_current or not (tombstone := self.changes.tombstones.entries.get(match.key)):
            return False
        file, new = match.incoming.file, self.changes.staging.read_unredacted(match.incoming.staged_id).record
        unhides = (tombstone.privacy, new.access) == ("staff", "public")
        versions, trusts_file_time = (new.version, tombstone.version), not (self.is_unattended and unhides)
        if not (tombstone.is_from_export or unhides) or self.export_dates.is_later(
            file, new.source, versions, trusts_file_time=trusts_file_time
        ):
            return False
        cause = tr(t"it was skipped, as it has been deleted, and {_CONFIRMATION_ADVICE}")
        self._report_outdated(new, new.version, file, cause)
        return True

    def _read_holdings_targets(self) -> Iterator[tuple[ParsedRecord, _Target]]:
        """Yield the existing record of each holdings record that is not joined yet."""
        existing = self.changes.transaction.existing
        for key in existing.prefetch(self.holdings):
            if versions := existing.find(key):
                previous = read_versions(versions)
                yield previous, _Target(key, versions, len(self.holdings[key]), previous)
            else:
                self.changes.report.skipped += len(self.holdings[key])
                cause = tr(t"its holdings were left out, as the record is stored under another id or source")
                self.changes.report.add_problem("", tr(t"id {split_key(key)[0]}"), cause)

    def _join_remaining_holdings(self) -> Iterator[tuple[ParsedRecord, _Target]]:
        targets = self._read_holdings_targets()
        for batch in batch_records(targets, _BATCH_SIZE, lambda item: item[0].unredacted.record):
            records = lift_rules((parsed for parsed, _ in batch), self.changes.transaction.rules)
            for parsed, (_, target) in zip(records, batch, strict=True):
                holdings = deduplicate_holdings(split_key(target.key)[0], self.holdings[target.key])
                yield join_holdings(parsed, holdings), target

    def _remember_deletion(self, key: str, version: str) -> None:
        """Keep an older export that arrives later from adding a record that the catalogue does not have."""
        tombstone = self.changes.tombstones.entries.get(key) or Tombstone("public")
        if version > tombstone.version:
            self.changes.tombstones.put_entry(key, replace(tombstone, version=version, is_from_export=True))

    def apply_deletions(self, deletions: Mapping[str, Deletion]) -> None:
        """Delete the record with each key, unless it is later than its deletion."""
        existing, report = self.changes.transaction.existing, self.changes.report
        missing = []
        for key in existing.prefetch(deletions):
            if not (versions := existing.find(key)):
                missing.append(key)
                self._remember_deletion(key, deletions[key].version)
            elif self._is_deletion_outdated(deletions[key], versions[0].record):
                report.skipped += 1
            else:
                self.changes.delete_record(key, versions, deletions[key].version)
        report.skipped += len(missing)
        report.never_held += len(missing)
        other_keys = existing.find_keys({join_key(split_key(key)[0], "") for key in missing})
        other_ids = {split_key(key)[0] for key in other_keys}
        for record_id, source in map(split_key, missing):
            if record_id in other_ids:
                cause = tr(t"nothing was deleted: the record's source is not {source}")
                report.add_problem("", tr(t"id {record_id}"), cause)
