"""Reverts one logged import, leaving alone whatever has changed since."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.i18n import tr
from pressmark.index.doc_values import split_key
from pressmark.ingest.access_rules import lift_rules
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.import_log import ConceptUndo, PendingHoldingsUndo, RecordUndo, read_undo_entries
from pressmark.ingest.pending_holdings import put_pending_holdings
from pressmark.ingest.thesaurus import read_concepts, update_concepts
from pressmark.ingest.transaction import read_versions
from pressmark.records.parse_results import ParsedRecord, StoredRecord


def _get_public_terms(parsed: ParsedRecord) -> set[str]:
    stored = parsed.redacted or parsed.unredacted
    text = msgspec.json.encode(replace(stored.record, fulltext=())).decode()
    return set(tokenize_text(f"{text} {stored.original.decode(errors='replace')}".replace("\x1f", " ")))


def _would_expose(previous: ParsedRecord, current: ParsedRecord) -> bool:
    """Return whether the public version of `previous` shows something that `current` keeps for staff."""
    old, new = previous.unredacted.record, current.unredacted.record
    if old.access == "staff":
        return False
    hidden_barcodes = {copy.barcode for copy in new.copies if copy.access == "staff"}
    old_public = (previous.redacted or previous.unredacted).record
    if (
        new.access == "staff"
        or (old_public.fulltext and new.fulltext_access == "staff")
        or not hidden_barcodes.isdisjoint(
            {*old_public.barcode, *(copy.barcode for copy in old_public.copies)}
        )
    ):
        return True
    if not (new_notes := set(new.staff_notes) - set(old.staff_notes)):
        return False
    withdrawn_terms = _get_public_terms(previous) - _get_public_terms(current)
    return any(not withdrawn_terms.isdisjoint(tokenize_text(text)) for _, text in new_notes)


def hide_record(parsed: ParsedRecord) -> ParsedRecord:
    """Return `parsed` as a staff-only record."""
    stored = parsed.unredacted
    return ParsedRecord("", StoredRecord(replace(stored.record, access="staff"), stored.original))


def _restore_records(
    changes: ChangeSet, entries: dict[str, RecordUndo], unhide: bool
) -> Iterator[ParsedRecord]:
    """Delete the records that the import added, and yield the previous versions of the others."""
    existing, report = changes.transaction.existing, changes.report
    restored = []
    for key in existing.prefetch(entries):
        entry, versions = entries[key], existing.find(key)
        location = tr(t"id {split_key(key)[0]}")
        if (versions[0].digest if versions else None) != entry.digest:
            report.read += 1
            report.skipped += 1
            report.add_problem("", location, tr(t"it has changed since that import, and was left as it is"))
        elif not entry.previous:
            report.read += 1
            changes.delete_record(key, versions)
        elif versions and not unhide and _would_expose(entry.previous, read_versions(versions)):
            report.add_problem(
                "", location, tr(t"that import hid it, or part of it, so it is for staff only; see --unhide")
            )
            yield hide_record(entry.previous)
        else:
            restored.append(entry.previous)
    yield from lift_rules(restored, changes.transaction.rules)


def revert_import(changes: ChangeSet, number: int, unhide: bool) -> None:
    """Add the inverse of the import `number` to `changes`. Only `unhide` reveals what that import hid."""
    concept_entries: list[ConceptUndo] = []
    for batch in read_undo_entries(changes.transaction.import_logs, changes.transaction.base, number):
        concept_entries += (entry for entry in batch if isinstance(entry, ConceptUndo))
        for entry in batch:
            if (
                isinstance(entry, PendingHoldingsUndo)
                and changes.pending_holdings.entries.get(entry.key, []) == entry.written
            ):
                put_pending_holdings(changes, entry.key, entry.previous)
        entries = {entry.key: entry for entry in batch if isinstance(entry, RecordUndo)}
        changes.replace_records(_restore_records(changes, entries, unhide))
    concepts, restored = read_concepts(changes.transaction) if concept_entries else {}, []
    for entry in concept_entries:
        concept = entry.previous or entry.written
        if concept and concepts.get((concept.source, concept.id)) == entry.written:
            restored.append(replace(concept, deleted=not entry.previous))
    changes.report.read += len(restored)
    update_concepts(changes, restored)
