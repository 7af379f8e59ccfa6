"""Upgrades a catalogue's directory from stored format 1, in place or as a private copy.

Every kept generation is rewritten under its own number, and shares the segments of the next newer one. The
current manifest is replaced last, so a killed upgrade leaves a format 1 catalogue, which is upgraded again.
"""

import errno
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import xxhash
from msgspec.structs import replace

from pressmark.backends.local.record_lookup import SegmentRecords
from pressmark.backends.local.retroactive_access import bury_private_records
from pressmark.backends.local.segment_staging import sample_stored_docs, split_into_batches
from pressmark.backends.local.transaction import LocalTransaction, open_transaction
from pressmark.dense.indexer import VectorIndexer
from pressmark.dense.vector_store import lock_vector_writer, open_vector_files
from pressmark.errors import CatalogueError, DamagedCatalogueError
from pressmark.i18n import tr
from pressmark.index.doc_values import get_record_key
from pressmark.index.segment_reader import StoredSegment
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.ingest.change_set import READING_END
from pressmark.ingest.ledgers import open_tombstones
from pressmark.ingest.staging import StagingArea
from pressmark.ingest.thesaurus import write_concepts
from pressmark.ingest.upgrade.records import upgrade_batch, upgrade_records
from pressmark.ingest.worker import AnalyzedBatch, BatchAnalyzer, train_on_public
from pressmark.store.audit_log import log_action
from pressmark.store.file_deleter import create_unique_name
from pressmark.store.manifest import (
    CURRENT,
    FORMAT,
    VIEWS,
    Manifest,
    SegmentEntry,
    encode_manifest,
    get_pin_path,
    list_generations,
    read_manifest,
)
from pressmark.store.write_lock import hold_write_lock, translate_write_errors
from pressmark.util.arrays import Array
from pressmark.util.checksums import FileChecksum, find_checksum_error
from pressmark.util.files import delete_file
from pressmark.util.model_registry import meaning_is_installed
from pressmark.util.paths import home
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, open_task_runner
from pressmark.util.progress import FractionCallback, ProgressCallback, track_part, track_stage

_COPIES_DIRECTORY = "upgraded"
_READ_ONLY_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS)
_WAIT_FOREVER = -1

type _Batch = tuple[SegmentEntry, Array]
"""A format 1 segment, and some of its stored doc IDs."""


def _subtract_generation(source: Path, manifest: Manifest, other: Manifest | None) -> list[_Batch]:
    """Return the unredacted docs that are live in `manifest` but not in `other`."""
    other_entries = {entry.name: entry for entry in other.segments} if other else {}
    batches = []
    for entry in manifest.segments:
        if entry.audience in VIEWS["staff"]:
            is_selected = StoredSegment(source, entry).live_stored_docs
            if other_entry := other_entries.get(entry.name):
                is_selected &= ~StoredSegment(source, other_entry).live_stored_docs
            batches += split_into_batches(entry, np.flatnonzero(is_selected))
    return batches


def _upgrade_docs(
    analyzer: BatchAnalyzer, source: Path, batch: _Batch, view: str, path: Path
) -> AnalyzedBatch:
    entry, doc_ids = batch
    records = map(StoredSegment(source, entry).stored_fields.read_stored, doc_ids.tolist())
    return upgrade_batch(analyzer, records, view, path)


class _GenerationUpgrader:
    """Writes `view` of generations of `source` in `transaction`, each as a change of the last."""

    def __init__(self, transaction: LocalTransaction, source: Path, view: str) -> None:
        self._transaction, self._source, self._view = transaction, source, view
        self._previous: Manifest | None = None
        self._vocabularies: dict[str, tuple[str, FileChecksum] | None] = {}
        self.record_count = 0

    def upgrade_generation(self, manifest: Manifest, report_fraction: FractionCallback) -> Manifest:
        """Give the transaction the files of `manifest`, and return that in the present format."""
        transaction, previous = self._transaction, self._previous
        # After a failure, the next generation starts from nothing.
        self._previous = None
        if previous and {entry.name for entry in previous.segments} & {
            entry.name for entry in manifest.segments
        }:
            self._delete_records(_subtract_generation(self._source, previous, manifest))
        else:
            transaction.segments, transaction.next_embargo_end, previous = {}, "", None
        self._add_records(_subtract_generation(self._source, manifest, previous), report_fraction)
        transaction.vocabulary = (
            self._reindex_vocabulary(*manifest.vocabulary) if manifest.vocabulary else None
        )
        self._previous = manifest
        return replace(manifest, format=FORMAT, next_embargo_end=transaction.next_embargo_end)

    def _reindex_vocabulary(self, name: str, checksum: FileChecksum) -> tuple[str, FileChecksum] | None:
        if name not in self._vocabularies:
            concepts = ThesaurusReader(self._source, name, checksum)
            write_concepts(self._transaction, {(item.source, item.id): item for item in concepts})
            self._vocabularies[name] = self._transaction.vocabulary
        return self._vocabularies[name]

    def _delete_records(self, batches: Sequence[_Batch]) -> None:
        existing = SegmentRecords(self._transaction.path, self._transaction.segments.values())
        self._transaction.delete_records(
            [
                version
                for entry, doc_ids in batches
                for record in StoredSegment(self._source, entry).stored_fields.read_records(doc_ids.tolist())
                for version in existing.find(get_record_key(record))
            ]
        )

    def _add_records(self, batches: Sequence[_Batch], report_fraction: FractionCallback) -> None:
        if not batches:
            return
        transaction, total = self._transaction, sum(len(doc_ids) for _, doc_ids in batches)
        sampled_docs = sample_stored_docs(self._source, batches)
        samples = upgrade_records(stored_fields.read_stored(doc_id) for stored_fields, doc_id in sampled_docs)
        staging = StagingArea(transaction, train_on_public(samples))
        upgrade_docs = partial(_upgrade_docs, staging.analyzer, self._source)
        tasks = (
            partial(upgrade_docs, batch, self._view, transaction.scratch / create_unique_name())
            for batch in batches
        )
        with open_task_runner(total >= MIN_PARALLEL_RECORDS, __name__) as run_tasks:
            for index, analyzed in enumerate(run_tasks(tasks)):
                staging.add_batch(analyzed)
                self.record_count += len(batches[index][1])
                report_fraction(READING_END * (index + 1) / len(batches))
        staging.write_runs(track_part(report_fraction, READING_END, 1 - READING_END, 1))


def _read_history(directory: Path, current: Manifest, stored_format: int) -> list[Manifest]:
    """Return the readable generations before `current` that are in `stored_format`, newest first."""
    history = []
    for generation in reversed(list_generations(directory)):
        with suppress(DamagedCatalogueError):
            history.append(read_manifest(directory, generation))
    return [item for item in history if item.generation < current.generation and item.format == stored_format]


def _relink_vectors(source: Path, target: Path, view: str) -> None:
    """Give the upgraded records in `target` the vectors that their texts have in `source`, encoding none."""
    # `embed` does the same for what a damaged file, a concurrent writer or a kill leaves undone.
    with suppress(CatalogueError):
        manifest, vector_files = open_vector_files(source, view)
        if manifest and meaning_is_installed():
            intact = [
                file for file in vector_files if not find_checksum_error(file.path, file.entry.checksum)
            ]
            # A public copy must lose the rows of the records that are now hidden.
            is_kept = source == target and view == "staff"
            with lock_vector_writer(target):
                parts = tuple(file.entry for file in intact if is_kept)
                VectorIndexer(target, replace(manifest, parts=parts), None, None).update(intact)


def _write_upgraded(
    transaction: LocalTransaction,
    source: Path,
    current: Manifest,
    view: str,
    progress: ProgressCallback | None,
) -> None:
    """Write `view` of the generation `current` of `source`, and for staff also the generations before it."""
    upgrader = _GenerationUpgrader(transaction, source, view)
    history = _read_history(source, current, current.format) if view == "staff" else []
    report_fraction = track_stage(progress, "Upgrading", count_records=lambda: upgrader.record_count)
    # An older generation is mostly the same records, so it counts as a tenth of the work.
    total = 10 + len(history)
    upgraded = upgrader.upgrade_generation(current, track_part(report_fraction, 0, 10, total))
    segments, vocabulary = dict(transaction.segments), transaction.vocabulary
    for offset, manifest in enumerate(history, 10):
        # `check` reports a damaged older generation, and `rebuild` gives it up.
        with suppress(DamagedCatalogueError):
            report_part = track_part(report_fraction, offset, 1, total)
            transaction.rewrite_generation(upgrader.upgrade_generation(manifest, report_part))
            if get_pin_path(source, manifest.generation).exists() and source != transaction.path:
                get_pin_path(transaction.path, manifest.generation).touch()
    report_fraction(1)
    transaction.segments, transaction.vocabulary = segments, vocabulary
    # Format 1 knew that a deleted record had been hidden only while it kept a generation that said so.
    tombstones = open_tombstones(transaction.import_logs, current)
    for manifest in reversed(_read_history(transaction.path, current, FORMAT)):
        bury_private_records(transaction.path, manifest.segments, transaction.existing, tombstones)
    tombstones.save_entries(transaction)
    transaction.rewrite_generation(replace(upgraded, ledgers=transaction.ledgers), is_current=True)
    _relink_vectors(source, transaction.path, view)


def upgrade_generations(transaction: LocalTransaction, progress: ProgressCallback | None) -> None:
    """Upgrade every kept generation of the format 1 catalogue of `transaction`, in place of a commit."""
    directory, current = transaction.path, transaction.base
    _write_upgraded(transaction, directory, current, "public" if current.published else "staff", progress)
    if not current.published:
        log_action(directory, "Upgrade", tr(t"From format {current.format} to format {FORMAT}"))


def upgrade_directory(directory: Path, progress: ProgressCallback | None, lock_timeout: float = 0) -> None:
    """Upgrade the catalogue in `directory` in place, unless it has the present format."""
    if read_manifest(directory).format < FORMAT:
        with open_transaction(directory, published=None, lock_timeout=lock_timeout) as transaction:
            if transaction.base.format < FORMAT:
                upgrade_generations(transaction, progress)
        shutil.rmtree(_get_copies_directory(directory), ignore_errors=True)


def _get_copies_directory(directory: Path) -> Path:
    return home() / _COPIES_DIRECTORY / xxhash.xxh3_64_hexdigest(bytes(directory.resolve()))


def get_copy_directory(directory: Path, current: Manifest, view: str) -> Path:
    """Return where this user's upgraded copy of `view` of the generation `current` of `directory` belongs."""
    version = xxhash.xxh3_64_hexdigest(encode_manifest(current))
    return _get_copies_directory(directory) / version / ("public" if current.published else view)


def is_read_only(directory: Path) -> bool:
    """Return whether this user cannot write in `directory`, which `os.access` cannot tell on Windows."""
    probe = directory / f".{create_unique_name()}.probe"
    try:
        probe.touch()
    except OSError as error:
        return error.errno in _READ_ONLY_ERRORS
    delete_file(probe)
    return False


def create_upgraded_copy(directory: Path, view: str, progress: ProgressCallback | None) -> Path:
    """Return this user's upgraded copy of `view` of the format 1 catalogue `directory`, made once.

    `directory` is only read. A copy of the public view has just the current generation.
    """
    current, copies = read_manifest(directory), _get_copies_directory(directory)
    copy = get_copy_directory(directory, current, view)
    view = copy.name
    if (copy / CURRENT).exists():
        return copy
    with translate_write_errors(copies):
        copies.mkdir(0o700, parents=True, exist_ok=True)
        with hold_write_lock(copies, _WAIT_FOREVER):
            if not (copy / CURRENT).exists():
                for path in (copy, *copies.glob("*/")):
                    if path != copy.parent:
                        shutil.rmtree(path, ignore_errors=True)
                if view == "public":
                    current = replace(current, who="", detail="", rules=())
                with open_transaction(copy, create=True, published=current.published) as transaction:
                    _write_upgraded(transaction, directory, current, view, progress)
    return copy


def upgrade_for_reading(directory: Path, view: str, progress: ProgressCallback | None = None) -> Path:
    """Return a directory in the present format that shows `view` of the catalogue `directory`.

    That is `directory` itself, upgraded if need be, or a private copy if this user cannot write to it.
    """
    if read_manifest(directory).format == FORMAT or not is_read_only(directory):
        upgrade_directory(directory, progress, _WAIT_FOREVER)
        return directory
    try:
        return create_upgraded_copy(directory, view, progress)
    except DamagedCatalogueError:
        raise
    except CatalogueError as error:
        raise CatalogueError(
            t"{directory} is read-only and in an older format, and no upgraded copy could be made. {error}"
            t" Run `pressmark rebuild` on it as a user who may write to it."
        ) from error
