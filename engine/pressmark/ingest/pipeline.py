"""An import within one transaction: parse, stage, deduplicate, match, check, commit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pressmark.errors import InputError
from pressmark.formats.io.batches import Batch
from pressmark.formats.io.options import ReadOptions
from pressmark.i18n import tr
from pressmark.index.doc_values import join_key, split_key
from pressmark.ingest.access_rules import apply_rules
from pressmark.ingest.change_set import READING_END, ChangeSet
from pressmark.ingest.deduplication import Deduplicator
from pressmark.ingest.dictionary_samples import MIN_SPREAD_RECORDS, read_spread_samples
from pressmark.ingest.export_dates import ExportDates
from pressmark.ingest.holdings import FileHoldings, link_holdings
from pressmark.ingest.identity_resolution import ConflictPolicy, IdentityResolver
from pressmark.ingest.pending_holdings import claim_pending_holdings, store_pending_holdings
from pressmark.ingest.record_updates import RecordUpdater
from pressmark.ingest.report import ImportReport
from pressmark.ingest.safety_checks import SafetyChecks
from pressmark.ingest.staging import get_staged_ids
from pressmark.ingest.thesaurus import update_concepts
from pressmark.ingest.transaction import WriteTransaction
from pressmark.ingest.worker import AnalyzedBatch, BatchAnalyzer, StagedRecords, train_on_public
from pressmark.records.parse_results import (
    Concept,
    Deletion,
    Holdings,
    Notice,
    ParsedRecord,
    PartialExport,
    Rejected,
    ResponsePage,
    Skipped,
)
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, open_task_runner
from pressmark.util.progress import ProgressCallback, track_stage

_SAMPLED_BATCHES = 4


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """The options of `import_files`."""

    source: str | None
    is_full_export: bool
    on_conflict: ConflictPolicy
    force: bool
    dry_run: bool
    is_unattended: bool
    paths: Sequence[Path]
    read_options: ReadOptions
    """With `paths`, what the batches are read with."""
    is_current: bool = False


@dataclass(slots=True)
class _StagedImport:
    """The parse results of all the files, sorted by kind."""

    changes: ChangeSet
    deduplicator: Deduplicator
    export_dates: ExportDates
    concepts: list[Concept] = field(default_factory=list)
    holdings: list[FileHoldings] = field(default_factory=list)
    markers: list[tuple[str, ResponsePage | PartialExport]] = field(default_factory=list)
    _last_key: str = ""

    def add_batch(self, batch: AnalyzedBatch) -> None:
        report, batch_index = self.changes.report, self.changes.staging.add_batch(batch)
        results, batch.results = batch.results, []
        self.export_dates.add_summaries(batch.file, batch.sources)
        for result in results:
            report.read += not isinstance(result, (StagedRecords, Notice, ResponsePage, PartialExport))
            match result:
                case StagedRecords(keys, _, aliases):
                    report.read += len(keys)
                    self._last_key = keys[-1]
                    self.deduplicator.add_records(keys, aliases, get_staged_ids(batch_index, result))
                case Deletion():
                    self.deduplicator.add_deletion(result)
                case Concept():
                    self.concepts.append(result)
                case Holdings():
                    self.holdings.append(FileHoldings(result, batch.file, self._last_key))
                case ResponsePage() | PartialExport():
                    self.markers.append((batch.file, result))
                case Rejected():
                    report.add_problem(
                        batch.file, result.source_location, result.cause, result.excerpt, rejected=True
                    )
                case Skipped() | Notice():
                    report.skipped += isinstance(result, Skipped)
                    report.add_problem(batch.file, result.source_location, result.cause)


def _analyze_batch(analyzer: BatchAnalyzer, batch: Batch, path: Path) -> AnalyzedBatch:
    return analyzer.analyze(batch.file, batch.fraction, batch.entries(), path)


def _create_analyzer(changes: ChangeSet, dry_run: bool, is_large: bool) -> BatchAnalyzer:
    """Return an analyser that skips a dry run's records, unchanged ones, and those that holdings may join."""
    analyzer, transaction = changes.staging.analyzer, changes.transaction
    if dry_run or (is_large and changes.holdings_versions.entries):
        return replace(analyzer, needs_analysis=False)
    if not (is_large and analyzer.needs_analysis and transaction.existing.count):
        return analyzer
    np.sort(transaction.read_digests()).tofile(path := transaction.scratch / "digests")
    return replace(analyzer, existing_digests=path)


def _stage_batches(
    transaction: WriteTransaction,
    batches: Iterator[Batch],
    options: ImportOptions,
    progress: ProgressCallback | None,
) -> _StagedImport:
    """Parse and analyse `batches`, in worker processes if there are many."""
    report = ImportReport(generation=transaction.base.generation)
    report_fraction = track_stage(progress, "Reading", 0, READING_END, lambda: report.read)
    report_fraction(0)
    head = list(islice(batches, _SAMPLED_BATCHES))
    record_count = sum(batch.count for batch in head) / (head[-1].fraction or 1) if head else 0
    is_large = len(head) > 2 and (head[0].is_bulky or record_count >= MIN_PARALLEL_RECORDS)
    with open_task_runner(is_large, __name__) as run_tasks:
        # While the workers start, the first batch gives the compression dictionary.
        samples = first_results = list(head[0].entries()) if head else []
        if (
            record_count >= MIN_SPREAD_RECORDS
            and not options.dry_run
            and not any(map(Path.is_fifo, options.paths))
        ):
            samples = read_spread_samples(
                options.paths, options.read_options, record_count, run_tasks, report_fraction
            )
        records = (result for result in samples if isinstance(result, ParsedRecord))
        dictionary = train_on_public(apply_rules(parsed, transaction.rules) for parsed in records)
        changes = ChangeSet(transaction, dictionary, report)
        staged = _StagedImport(
            changes,
            Deduplicator(changes.staging, transaction.rules, report),
            ExportDates(options.paths, transaction.base.exports),
        )
        analyzer, scratch = _create_analyzer(changes, options.dry_run, is_large), transaction.scratch
        tasks = chain(
            (
                partial(analyzer.analyze, batch.file, batch.fraction, first_results, scratch / "first")
                for batch in head[:1]
            ),
            (
                partial(_analyze_batch, analyzer, batch, scratch / f"batch-{index}")
                for index, batch in enumerate(chain(head[1:], batches))
            ),
        )
        for analyzed in run_tasks(tasks):
            staged.add_batch(analyzed)
            report_fraction(analyzed.fraction)
    return staged


def _delete_absent(
    changes: ChangeSet, mentioned_keys: set[str], sources: set[str], checks: SafetyChecks
) -> None:
    """Delete the records of `sources` that a full export does not mention."""
    existing, source_count, absent = changes.transaction.existing, 0, []
    for key in existing.scan_keys():
        if split_key(key)[1] in sources:
            source_count += 1
            if key not in mentioned_keys:
                absent.append(key)
    checks.check_absent(len(absent), source_count)
    changes.report.read += len(absent)
    for key in existing.prefetch(sorted(absent)):
        changes.delete_record(key, existing.find(key), "")


def plan_import(
    transaction: WriteTransaction,
    batches: Iterator[Batch],
    options: ImportOptions,
    progress: ProgressCallback | None,
) -> ChangeSet:
    """Return the changes that importing `batches` makes. Raises InputError if a safety check refuses them."""
    staged = _stage_batches(transaction, batches, options, progress)
    changes, existing, report = staged.changes, transaction.existing, staged.changes.report
    checks = SafetyChecks(report, options.force, options.dry_run)
    if options.is_full_export:
        checks.check_full_export(staged.markers)

    imported = staged.deduplicator.resolve()
    resolver = IdentityResolver(existing, changes.staging, report, options.on_conflict, options.source)
    deletions = resolver.match_deletions(imported.deletions)
    holdings, unlinked = link_holdings(staged.holdings, imported.records, deletions, existing, report)
    lists_all_holdings = options.is_full_export and bool(holdings)
    claim_pending_holdings(changes, imported.records, holdings, discard=lists_all_holdings)
    store_pending_holdings(changes, unlinked)
    holdings_keys = set(holdings)
    updater = RecordUpdater(
        changes,
        holdings,
        staged.export_dates,
        force=options.force,
        is_full_export=options.is_full_export,
        is_unattended=options.is_unattended,
        is_current=options.is_current,
        keeps_holdings=not lists_all_holdings,
        keeps_fulltext=not options.read_options.fulltext,
    )
    updater.apply_matches(resolver.match_records(imported))
    if options.on_conflict == "refuse":
        checks.check_conflicts()
    checks.check_removed_copies(changes.removed_copy_count, changes.replaced_copy_count + report.skipped)
    transaction.exports = staged.export_dates.get_exports()
    report.read += len(resolver.absorbed_keys)
    for key in existing.prefetch(sorted(resolver.absorbed_keys)):
        changes.delete_record(key, existing.find(key))

    # A record that the files both supply and delete, under different ids, stays.
    effective_deletions = {key: item for key, item in deletions.items() if key not in resolver.matched_keys}
    report.skipped += len(deletions) - len(effective_deletions)
    updater.apply_deletions(effective_deletions)
    update_concepts(changes, staged.concepts, checks if options.is_full_export else None)
    if options.is_full_export:
        sources = {split_key(key)[1] for key in chain(imported.records, deletions)}
        _delete_absent(changes, resolver.matched_keys | deletions.keys() | holdings_keys, sources, checks)
    return changes


def plan_deletion(transaction: WriteTransaction, record_ids: Sequence[str], source: str | None) -> ChangeSet:
    """Return the changes that delete records by id. Raises InputError if several sources have one of them."""
    changes, existing = ChangeSet(transaction), transaction.existing
    sources_by_id = defaultdict(list)
    for key in existing.find_keys({join_key(record_id, "") for record_id in record_ids}):
        record_id, record_source = split_key(key)
        if source in (None, record_source):
            sources_by_id[record_id].append(record_source)
    keys = []
    for record_id in dict.fromkeys(record_ids):
        if len(sources := sources_by_id[record_id]) > 1:
            raise InputError(
                t"Nothing was changed: several sources have the id {record_id}"
                t" ({', '.join(sorted(sources))}). Name one."
            )
        if sources:
            keys.append(join_key(record_id, sources[0]))
        else:
            changes.report.add_problem("", tr(t"id {record_id}"), tr(t"the catalogue has no such record"))
    for key in existing.prefetch(keys):
        changes.delete_record(key, existing.find(key))
    changes.report.read, changes.report.skipped = len(record_ids), len(record_ids) - len(keys)
    return changes
