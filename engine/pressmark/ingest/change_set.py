"""The difference between a catalogue and its next generation, with the log from which it can be undone."""

from collections.abc import Iterable, Sequence

from pressmark.i18n import tr
from pressmark.index.doc_values import get_record_key
from pressmark.ingest.copies import find_unlisted_copies
from pressmark.ingest.import_log import RecordUndo, UndoWriter, delete_unused_blobs, save_log
from pressmark.ingest.ledgers import (
    create_tombstone,
    open_holdings_versions,
    open_pending_holdings,
    open_tombstones,
)
from pressmark.ingest.report import ChangeKind, ImportReport, RecordChange
from pressmark.ingest.staging import StagedRecordId, StagingArea
from pressmark.ingest.transaction import RecordVersion, WriteTransaction, read_versions
from pressmark.records.parse_results import ParsedRecord
from pressmark.records.record import Record
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage

READING_END, _INDEXING_END = 0.7, 0.97
"""The fractions of a write's progress at which its stages end."""


class ChangeSet:
    """Collects additions, replacements and deletions, and applies them to `transaction` at once.

    `dictionary` compresses the staged records.
    """

    def __init__(
        self, transaction: WriteTransaction, dictionary: bytes = b"", report: ImportReport | None = None
    ) -> None:
        self.transaction, self.staging = transaction, StagingArea(transaction, dictionary)
        self.report = report or ImportReport(generation=transaction.base.generation)
        self.undo = UndoWriter(transaction.scratch / "undo")
        self.tombstones = open_tombstones(transaction.import_logs, transaction.base)
        self.holdings_versions = open_holdings_versions(transaction.import_logs, transaction.base)
        self.pending_holdings = open_pending_holdings(transaction.import_logs, transaction.base)
        self.replaced_copy_count = self.removed_copy_count = 0
        """How many copies the replaced records had, and how many of those their successors lack."""
        self._deleted: list[RecordVersion] = []

    def list_change(self, kind: ChangeKind, record: Record, detail: str = "") -> None:
        self.report.changes.append(RecordChange(kind, record.source, record.id, record.title, detail))

    def put_record(
        self,
        key: str,
        staged_id: StagedRecordId,
        versions: Sequence[RecordVersion],
        previous: ParsedRecord | None = None,
        record: Record | None = None,
    ) -> bool:
        """Store a staged record in place of `versions`, if any. Return whether that is a change.

        A caller that has read them passes `versions` as `previous`, and the staged one as `record`.
        """
        digests, is_hidden = self.staging.get_digests(staged_id), self.staging.is_hidden(staged_id)
        self.report.hidden += is_hidden
        if not versions:
            self.undo.append(RecordUndo(key, digests[0]))
            if is_hidden:
                self.list_change("hidden", self.staging.read_unredacted(staged_id).record)
            return True
        if digests == [version.digest for version in versions]:
            self.staging.discard(staged_id)
            return False
        previous, record = (
            previous or read_versions(versions),
            record or self.staging.read_unredacted(staged_id).record,
        )
        self._deleted += versions
        self.undo.append(RecordUndo(key, digests[0], previous))
        self._list_replacement(previous.unredacted.record, record)
        return True

    def _list_replacement(self, old: Record, new: Record) -> None:
        self.list_change("replaced", new, old.title if old.title != new.title else "")
        if old.access != new.access:
            self.list_change("hidden" if new.access == "staff" else "made public", new)
            if new.access == "public":
                cause = tr(t"it was for staff only, and this import makes it public")
                self.report.add_problem("", tr(t"id {new.id}"), cause)
        elif new.access == "public":
            if new.fulltext and old.fulltext_access != new.fulltext_access:
                self.list_change(
                    "hidden" if new.fulltext_access == "staff" else "made public", new, tr(t"full text")
                )
            old_access = {copy.barcode: copy.access for copy in old.copies if copy.barcode}
            for copy in new.copies:
                if old_access.get(copy.barcode, copy.access) != copy.access:
                    self.list_change(
                        "hidden" if copy.access == "staff" else "made public", new, tr(t"copy {copy.barcode}")
                    )
        removed = {
            copy.barcode or copy.location or copy.call_number for copy in find_unlisted_copies(old, new)
        }
        if removed := removed | set(old.barcode) - set(new.barcode):
            self.list_change("copies removed", new, ", ".join(sorted(removed)))
        self.replaced_copy_count += len(old.copies or old.barcode)
        self.removed_copy_count += len(removed)

    def delete_record(
        self, key: str, versions: Sequence[RecordVersion], export_version: str | None = None
    ) -> None:
        """Delete an existing record, and count it.

        `export_version` is given if an export deletes it: the deletion's version, which may be empty.
        """
        previous = read_versions(versions)
        version = max(previous.unredacted.record.version, export_version or "")
        tombstone = create_tombstone(versions, version, export_version is not None)
        is_needed = tombstone.is_from_export or tombstone.privacy != "public"
        self.tombstones.put_entry(key, tombstone if is_needed else None)
        self._deleted += versions
        self.undo.append(RecordUndo(key, None, previous))
        self.list_change("deleted", previous.unredacted.record)
        self.report.deleted += 1

    def replace_records(self, records: Iterable[ParsedRecord]) -> None:
        """Store `records` in place of those with their keys, whatever those are, and count them."""
        tagged = ((parsed, get_record_key(parsed.unredacted.record)) for parsed in records)
        staged_ids = {key: staged_id for staged_id, key in self.staging.stage_records(tagged)}
        existing = self.transaction.existing
        for key in existing.prefetch(staged_ids):
            versions = existing.find(key)
            is_changed = self.put_record(key, staged_ids[key], versions)
            self.report.read += 1
            self.report.skipped += not is_changed
            self.report.added += not versions
            self.report.updated += is_changed and bool(versions)

    def write(self, report_fraction: FractionCallback) -> None:
        """Apply the changes to the transaction, without committing it."""
        transaction = self.transaction
        transaction.delete_records(self._deleted)
        self._deleted = []
        self.staging.write_runs(report_fraction)
        # A killed writer's log may have the number that this one's is to get.
        delete_unused_blobs(transaction.import_logs, transaction.base)
        for ledger in (self.tombstones, self.holdings_versions, self.pending_holdings):
            ledger.save_entries(transaction)

    def commit(
        self, action: str, detail: str, progress: ProgressCallback | None = None, *, is_logged: bool = False
    ) -> int:
        """Write the changes and commit them, if there are any. Return the generation that is then current."""

        def track(stage: str, start: float, end: float) -> FractionCallback:
            return track_stage(progress, stage, start, end, lambda: self.report.read)

        transaction = self.transaction
        self.write(track("Indexing", READING_END, _INDEXING_END))
        if has_changes := transaction.has_changes:
            transaction.merge_segments(track("Merging", _INDEXING_END, 1))
            track("Saving", 1, 1)(0)
            self.report.generation = transaction.next_generation
        if is_logged:
            self.undo.flush()
            save_log(transaction, action, detail, self.report, self.undo.path)
        if has_changes:
            transaction.commit(action, detail)
        return self.report.generation

    def commit_logged(self, action: str, subject: str, progress: ProgressCallback | None = None) -> None:
        """Commit, and keep the report and the undo data. `subject` names the files or ids."""
        self.commit(action, f"{subject}: {self.report.summarize()}", progress, is_logged=True)
