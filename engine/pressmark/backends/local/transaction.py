"""The one way to change a catalogue in a directory: add files, sync them, then replace the manifest."""

import os
import shutil
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pressmark.backends.local.blob_store import DirectoryBlobStore
from pressmark.backends.local.merge_policy import select_merges
from pressmark.backends.local.record_lookup import SegmentRecords, SegmentVersion, open_segments
from pressmark.backends.local.segment_staging import stage_live_records
from pressmark.errors import CatalogueError
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.writing.runs import Run
from pressmark.index.writing.segment_writer import partition_runs, write_segment
from pressmark.ingest.import_log import delete_unused_blobs
from pressmark.ingest.transaction import WriteTransaction
from pressmark.store import manifest as manifests
from pressmark.store.array_file import ArrayWriter
from pressmark.store.audit_log import AUDIT_LOG_FILE, append_entry, create_entry
from pressmark.store.file_deleter import SCRATCH, create_unique_name, delete_scratch, delete_unused_files
from pressmark.store.manifest import (
    AUDIENCES,
    CURRENT,
    GENERATIONS,
    IMPORTS,
    SEGMENTS,
    VOCABULARIES,
    Audience,
    Manifest,
    SegmentEntry,
    encode_manifest,
    get_generation_path,
    get_pin_path,
    is_catalogue,
    list_generations,
    read_manifest,
)
from pressmark.store.write_lock import LOCK_FILE, hold_write_lock, translate_write_errors
from pressmark.util.arrays import Array
from pressmark.util.checksums import FileChecksum, compute_checksum, create_damage_error, find_checksum_error
from pressmark.util.files import delete_file, replace_path, sync_file, sync_path, write_atomic
from pressmark.util.paths import IS_WINDOWS
from pressmark.util.progress import FractionCallback, track_part

KEPT_GENERATIONS = 5


def _sync_and_checksum(path: Path) -> FileChecksum:
    sync_path(path)
    return compute_checksum(path)


class LocalTransaction(WriteTransaction):
    """A change to the directory `catalogue`, invisible until `commit`. Get one from `open_transaction`."""

    needs_analysis = shares_entries = True

    def __init__(self, catalogue: Path, base: Manifest) -> None:
        super().__init__(base)
        self.path, self.import_logs = catalogue, DirectoryBlobStore(catalogue / IMPORTS)
        self.segments = {entry.name: entry for entry in base.segments}
        self.scratch = catalogue / SCRATCH / create_unique_name()
        self.scratch.mkdir(parents=True)

    @cached_property
    def existing(self) -> SegmentRecords:
        return SegmentRecords(self.path, self.segments.values())

    @property
    def next_generation(self) -> int:
        return max([self.base.generation, *list_generations(self.path)]) + 1

    @property
    def has_changes(self) -> bool:
        return super().has_changes or self.segments != {entry.name: entry for entry in self.base.segments}

    def restore_generation(self, old: Manifest) -> None:
        """Continue from the records and vocabulary of `old`. Call it before `existing` is used."""
        self.segments, self.vocabulary = {entry.name: entry for entry in old.segments}, old.vocabulary
        self.next_embargo_end, self.exports = old.next_embargo_end, dict(old.exports)

    def read_digests(self) -> Array:
        segments = open_segments(self.path, self.segments.values())
        return np.concatenate([segment.digests[segment.live_docs] for segment in segments])

    def add_runs(
        self, audience: Audience, runs: Sequence[Run], dictionary: bytes, report_fraction: FractionCallback
    ) -> None:
        groups = list(partition_runs(runs))
        for index, group in enumerate(groups):
            directory = self.path / SEGMENTS / create_unique_name()
            write_segment(directory, group, dictionary, track_part(report_fraction, index, 1, len(groups)))
            files = {path.name: _sync_and_checksum(path) for path in sorted(directory.iterdir())}
            sync_path(directory)
            count = sum(int(run.kept.sum()) for run in group)
            self.segments[directory.name] = SegmentEntry(directory.name, audience, count, count, files)

    def delete_records(self, versions: Sequence[SegmentVersion]) -> None:
        docs_by_segment = defaultdict(list)
        for segment, doc in versions:
            docs_by_segment[segment].append(doc)
        for segment, docs in docs_by_segment.items():
            self._delete_docs(segment, docs)

    def _delete_docs(self, segment: SegmentReader, docs: list[int]) -> None:
        """Write the segment's new list of deletions. The records' bytes stay until it is merged."""
        entry, is_live = segment.entry, segment.live_stored_docs.copy()
        is_live[segment.stored_doc_ids[docs]] = False
        if not (live_count := int(is_live.sum())):
            del self.segments[entry.name]
            return
        path = self.path / SEGMENTS / entry.name / f"deleted-{create_unique_name()}.bin"
        with ArrayWriter(path) as writer:
            writer.add("shelf_numbers", np.flatnonzero(~is_live).astype(np.uint32))
        files = {name: checksum for name, checksum in entry.files.items() if name != entry.deletions}
        files[path.name] = _sync_and_checksum(path)
        sync_path(path.parent)
        self.segments[entry.name] = replace(entry, live=live_count, files=files, deletions=path.name)

    def add_segments(
        self,
        source: Path,
        entries: Sequence[SegmentEntry],
        audience: Audience,
        view: str,
        report_fraction: FractionCallback,
        *,
        reindex: bool,
    ) -> None:
        """Add what `view` shows of the live records of `entries`, in the catalogue `source`, and no more.

        With `reindex` the records are analysed again, so the segments' indexes may be damaged or outdated.
        """
        staging_weight = 7 if reindex else 5
        report_staging = track_part(report_fraction, 0, staging_weight, 10)
        runs, dictionary = stage_live_records(
            source, entries, audience, view, self.scratch, report_staging, reindex=reindex
        )
        report_writing = track_part(report_fraction, staging_weight, 10 - staging_weight, 10)
        self.add_runs(audience, runs, dictionary, report_writing)

    def merge_segments(self, report_fraction: FractionCallback, *, reindex: bool = False) -> None:
        """Write anew the segments that the merge policy selects or, with `reindex`, analyse all again."""
        entries, select = list(self.segments.values()), list if reindex else select_merges
        groups = [
            select([entry for entry in entries if entry.audience == audience]) for audience in AUDIENCES
        ]
        total, offset = sum(entry.live for group in groups for entry in group), 0
        for audience, group in zip(AUDIENCES, groups, strict=True):
            size = sum(entry.live for entry in group)
            report_part = track_part(report_fraction, offset, size, total)
            self.add_segments(self.path, group, audience, "staff", report_part, reindex=reindex)
            offset += size
            for entry in group:
                del self.segments[entry.name]

    def copy_missing_files(
        self, source: Path, files: Mapping[Path, FileChecksum], report_fraction: FractionCallback
    ) -> bool:
        """Copy those `files` of the catalogue `source` that this one lacks. Return whether there were any."""
        missing = [
            path for path, checksum in files.items() if find_checksum_error(self.path / path, checksum)
        ]
        for index, path in enumerate(missing):
            report_fraction(index / len(missing))
            temporary_path, target = self.scratch / create_unique_name(), self.path / path
            if error := find_checksum_error(source / path, files[path]):
                raise create_damage_error(source / path, error)
            shutil.copyfile(source / path, temporary_path)
            if _sync_and_checksum(temporary_path) != files[path]:
                raise CatalogueError(t"{source / path} changed while it was copied. Try again.")
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_path(temporary_path, target)
            sync_path(target.parent)
        return bool(missing)

    def _write_manifest(self, path: Path, manifest: Manifest) -> Manifest:
        # With the largest segment first, its doc IDs need no offset.
        segments = tuple(sorted(self.segments.values(), key=lambda entry: -entry.stored))
        manifest = replace(manifest, segments=segments, index_version=manifests.INDEX_VERSION)
        for name in (SEGMENTS, VOCABULARIES, GENERATIONS):
            (self.path / name).mkdir(exist_ok=True)
            sync_path(self.path / name)
        sync_path(self.path)
        try:
            write_atomic(path, encode_manifest(manifest))
        except PermissionError:
            if not (IS_WINDOWS and path.name == CURRENT and path.exists()):
                raise
            _overwrite_current(self.path, manifest)
        return manifest

    def commit(self, action: str, detail: str = "") -> Manifest:
        return self._write_manifest(self.path / CURRENT, self.create_manifest(action, detail))

    def rewrite_generation(self, manifest: Manifest, *, is_current: bool = False) -> None:
        """Instead of committing, give the existing generation `manifest` the transaction's files."""
        manifest = replace(manifest, vocabulary=self.vocabulary)
        self._write_manifest(get_generation_path(self.path, manifest.generation), manifest)
        if is_current:
            self._write_manifest(self.path / CURRENT, manifest)


def _archive_manifest(catalogue: Path, current: Manifest) -> None:
    """Copy `current` into the history. Its audit entry comes first, so that no generation there lacks one."""
    path = get_generation_path(catalogue, current.generation)
    if not path.exists():
        if not current.published:
            append_entry(catalogue, create_entry(current))
        write_atomic(path, encode_manifest(current))


def _overwrite_current(catalogue: Path, manifest: Manifest) -> None:
    """Commit `manifest` in place, as Windows refuses to replace a file that another program keeps open.

    It goes into the history first, from where `rebuild` repairs a write that a power cut has torn.
    """
    with (catalogue / CURRENT).open("r+b") as file:
        _archive_manifest(catalogue, manifest)
        # JSON ignores the padding, and one write leaves no moment at which the file is truncated.
        file.write(encode_manifest(manifest).ljust(os.fstat(file.fileno()).st_size))
        sync_file(file)


def _collect_garbage(catalogue: Path) -> None:
    """Archive the current manifest, retire old generations, and delete the files that no kept one needs."""
    delete_scratch(catalogue)
    used_paths: set[Path] = set()
    current = read_manifest(catalogue) if is_catalogue(catalogue) else None
    if current:
        # Nothing is deleted until the manifest that drops it is durable.
        sync_path(catalogue)
        _archive_manifest(catalogue, current)
        used_paths.update(current.files())
        kept_count = 1 if current.published else KEPT_GENERATIONS
        for age, generation in enumerate(reversed(list_generations(catalogue))):
            if age < kept_count or get_pin_path(catalogue, generation).exists():
                used_paths.update(read_manifest(catalogue, generation).files())
            else:
                delete_file(get_generation_path(catalogue, generation))
    delete_unused_files(catalogue, used_paths)
    delete_unused_blobs(
        DirectoryBlobStore(catalogue / IMPORTS), current or Manifest(0, datetime.now(UTC), "")
    )


def _release_frames(error: BaseException | None) -> None:
    """Drop the locals in the tracebacks of `error`, whose memory maps keep Windows from deleting files."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _claim_directory(catalogue: Path) -> None:
    """Create the directory, unless it holds somebody else's files under names that a catalogue uses.

    `GENERATIONS` marks a directory as claimed, since Windows deletes the lock file when it is released.
    """
    if not (
        is_catalogue(catalogue) or (catalogue / GENERATIONS).exists() or (catalogue / LOCK_FILE).exists()
    ):
        for name in (SEGMENTS, VOCABULARIES, SCRATCH, AUDIT_LOG_FILE):
            if (catalogue / name).exists():
                raise CatalogueError(t"{catalogue} is not a catalogue, and has a “{name}” of its own.")
    (catalogue / GENERATIONS).mkdir(parents=True, exist_ok=True)


@contextmanager
def open_transaction(
    catalogue: Path,
    *,
    create: bool = False,
    published: bool | None = False,
    read: Callable[[Path], Manifest] = read_manifest,
    lock_timeout: float = 0,
) -> Iterator[LocalTransaction]:
    """Lock `catalogue` and yield a transaction on the manifest that `read` returns.

    `published` is whether the catalogue must be a published copy, or None if either kind will do.
    """
    with translate_write_errors(catalogue):
        if create:
            _claim_directory(catalogue)
        else:
            read(catalogue)
        with hold_write_lock(catalogue, lock_timeout):
            empty = Manifest(0, datetime.now(UTC), "", published=bool(published))
            base = read(catalogue) if is_catalogue(catalogue) else empty
            if published is not None and base.published != published:
                raise CatalogueError(
                    t"{catalogue} is a published copy. Change the catalogue itself, and publish it again."
                    if base.published
                    else t"{catalogue} is a catalogue, not a published copy, and would be overwritten."
                )
            # A killed writer's files could occupy the space that this one needs.
            delete_scratch(catalogue)
            try:
                if base.generation:
                    (catalogue / GENERATIONS).mkdir(exist_ok=True)
                    _archive_manifest(catalogue, base)
                yield LocalTransaction(catalogue, base)
            except BaseException as error:
                _release_frames(error)
                raise
            finally:
                # Leftover files only waste space, and the next write deletes them.
                with suppress(OSError, CatalogueError):
                    _collect_garbage(catalogue)
