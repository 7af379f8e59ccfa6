"""The public functions that change, check or describe a whole catalogue. Each change is one transaction."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import get_args

from pressmark.catalogue.backend import CatalogueBackend, get_backend
from pressmark.errors import InputError
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.i18n import tr
from pressmark.ingest.report import ImportReport
from pressmark.store.manifest import SourceSettings
from pressmark.util.location import LocationLike
from pressmark.util.paths import to_native_path
from pressmark.util.progress import ProgressCallback
lazy from pressmark.catalogue.user_data import find_user_data_errors
lazy from pressmark.formats.previewer import Preview, preview_file
lazy from pressmark.formats.reader import read_batches, validate_read_options
lazy from pressmark.ingest.change_set import ChangeSet
lazy from pressmark.ingest.embargoes import end_embargoes, has_ended
lazy from pressmark.ingest.identity_resolution import ConflictPolicy
lazy from pressmark.ingest.import_log import ImportSummary, read_report, read_summaries
lazy from pressmark.ingest.pipeline import ImportOptions, plan_deletion, plan_import
lazy from pressmark.ingest.safety_checks import SafetyChecks
lazy from pressmark.ingest.source_settings import apply_settings, find_source_name, merge_settings
lazy from pressmark.ingest.transaction import WriteOptions
lazy from pressmark.ingest.undo import revert_import
lazy from pressmark.ingest.worker import clear_analysis_cache
lazy from pressmark.store.write_lock import translate_write_errors

_MAX_NAMES_IN_LOG = 10


def _format_names(names: Sequence[str]) -> str:
    omitted_count = len(names) - _MAX_NAMES_IN_LOG
    return ", ".join(names[:_MAX_NAMES_IN_LOG]) + tr(t" and {omitted_count:,} more") * (omitted_count > 0)


def _read_sources(backend: CatalogueBackend) -> dict[str, SourceSettings]:
    return backend.read_manifest().sources if backend.exists() else {}


@contextmanager
def resolve_read_options(
    backend: CatalogueBackend, paths: Sequence[Path], given: ReadOptions, reset: bool
) -> Iterator[tuple[str, SourceSettings, ReadOptions]]:
    """Yield the files' source, its settings as changed by `given`, and the options to read the files with."""
    validate_read_options(given)
    sources = _read_sources(backend)
    name = find_source_name(paths, given, sources)
    settings = merge_settings(SourceSettings() if reset else sources.get(name, SourceSettings()), given)
    with ExitStack() as stack:
        with translate_write_errors(Path(gettempdir())):
            directory = Path(stack.enter_context(TemporaryDirectory(prefix="pressmark-")))
            options = apply_settings(settings, given, directory)
        yield name, settings, options


def import_files(
    catalogue: LocationLike,
    files: PathLike | Iterable[PathLike],
    *,
    source: str | None = None,
    mapping: PathLike | None = None,
    preset: str | None = None,
    columns: Mapping[str, str] | PathLike | None = None,
    encoding: str | None = None,
    reset_settings: bool = False,
    fulltext: PathLike | None = None,
    documents_as_records: bool = True,
    replace: bool = False,
    on_conflict: ConflictPolicy | None = None,
    dry_run: bool = False,
    force: bool = False,
    unattended: bool = False,
    is_current: bool = False,
    progress: ProgressCallback | None = None,
) -> ImportReport:
    """Add the records of `files` to `catalogue`, which is created if need be, and return what was done.

    The source remembers `mapping`, `preset`, `columns` and `encoding` until others are given, or
    `reset_settings` is. With `replace`, the files are their source's full export, and its other records are
    deleted. `on_conflict` says what to do with a record that has the id of a different work: "refuse" raises
    ImportRefusedError, and is the default without `force`. `force` allows all that looks like an accident:
    such replacements, older versions, dropped copies and mass deletions. With `unattended`, only versions,
    and not a file's time, can show that it is late enough to make anything public. `is_current` says that
    the files are their system's present state, as a harvest is, and so later than any deletion or
    suppression. `progress` may raise `CancelledError`.
    """
    start_time, backend = time.perf_counter(), get_backend(catalogue)
    paths = list(map(to_native_path, [files] if isinstance(files, str | os.PathLike) else files))
    on_conflict = on_conflict or ("replace" if force else "refuse")
    if on_conflict not in (policies := get_args(ConflictPolicy)):
        raise InputError(t"on_conflict cannot be {on_conflict!r}. Choose from {', '.join(policies)}.")
    given = ReadOptions(
        source=source or None,
        mapping=mapping and Path(mapping),
        preset=preset,
        columns=columns,
        fulltext=fulltext and Path(fulltext),
        encoding=encoding,
        documents_as_records=documents_as_records,
    )
    with ExitStack() as stack:
        stack.callback(clear_analysis_cache)
        name, settings, options = stack.enter_context(
            resolve_read_options(backend, paths, given, reset_settings)
        )
        batches = read_batches(paths, options)
        # A file that cannot be opened is refused before any directory is created.
        batches = chain(list(islice(batches, 1)), batches)
        if not dry_run:
            open_expired_embargoes(catalogue)
        transaction = stack.enter_context(backend.begin_write(WriteOptions(True, dry_run, replace, progress)))
        if settings != transaction.sources.get(name, SourceSettings()):
            transaction.sources[name] = settings
        import_options = ImportOptions(
            given.source, replace, on_conflict, force, dry_run, unattended, paths, options, is_current
        )
        changes = plan_import(transaction, batches, import_options, progress)
        changes.report.seconds = time.perf_counter() - start_time
        if not dry_run:
            changes.commit_logged("Import", _format_names([path.name for path in paths]), progress)
    changes.report.seconds = time.perf_counter() - start_time
    return changes.report


def preview_import(
    catalogue: LocationLike,
    file: PathLike,
    *,
    source: str | None = None,
    mapping: PathLike | None = None,
    preset: str | None = None,
    columns: Mapping[str, str] | PathLike | None = None,
    encoding: str | None = None,
    reset_settings: bool = False,
) -> tuple[Preview, str, SourceSettings]:
    """Return the preview of `file` as `import_files` would read it, its source, and its stored settings."""
    backend, given = (
        get_backend(catalogue),
        ReadOptions(source or None, mapping, preset, columns, encoding=encoding),
    )
    path = to_native_path(file)
    with resolve_read_options(backend, [path], given, reset_settings) as (name, _, options):
        preview = preview_file(path, **asdict(options))
    return preview, name, _read_sources(backend).get(name, SourceSettings())


def delete_records(
    catalogue: LocationLike,
    ids: Iterable[str],
    *,
    source: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> ImportReport:
    """Delete records by id. An id that the catalogue does not have counts as skipped."""
    start_time, record_ids = time.perf_counter(), [ids] if isinstance(ids, str) else list(map(str, ids))
    with get_backend(catalogue).begin_write(WriteOptions(dry_run=dry_run)) as transaction:
        changes = plan_deletion(transaction, record_ids, source)
        SafetyChecks(changes.report, force, dry_run).check_deletions(transaction.existing.count)
        if not dry_run:
            changes.commit_logged("Deletion", _format_names(record_ids))
    changes.report.seconds = time.perf_counter() - start_time
    return changes.report


def list_imports(catalogue: LocationLike) -> list[ImportSummary]:
    """Return the imports, deletions and undos whose logs are kept, newest first."""
    with (backend := get_backend(catalogue)).open_import_logs() as store:
        return read_summaries(store, backend.read_manifest())


def read_import(catalogue: LocationLike, number: int) -> ImportReport:
    """Return the stored report of the import `number`."""
    with (backend := get_backend(catalogue)).open_import_logs() as store:
        return read_report(store, backend.read_manifest(), number)


def undo_import(
    catalogue: LocationLike,
    number: int,
    *,
    unhide: bool = False,
    dry_run: bool = False,
    progress: ProgressCallback | None = None,
) -> ImportReport:
    """Delete what the import `number` added, and restore what it replaced or deleted.

    A record that has changed since is left as it is. What the import hid stays hidden without `unhide`.
    """
    start_time = time.perf_counter()
    with get_backend(catalogue).begin_write(WriteOptions(dry_run=dry_run, progress=progress)) as transaction:
        changes = ChangeSet(transaction)
        revert_import(changes, number, unhide)
        if not dry_run:
            changes.commit_logged("Undo", tr(t"Import {number}"), progress)
    changes.report.seconds = time.perf_counter() - start_time
    return changes.report


def get_source_settings(catalogue: LocationLike) -> dict[str, SourceSettings]:
    """Return how each source's files are read, by source name. "local" serves imports that name none."""
    sources = get_backend(catalogue).read_manifest().sources
    return {name: settings for name, settings in sources.items() if settings != SourceSettings()}


def open_expired_embargoes(catalogue: LocationLike) -> int:
    """Make public the full text whose embargo has ended, and return the number of records.

    Unless one has ended, this only reads the manifest. A catalogue that does not exist has none.
    """
    backend = get_backend(catalogue)
    if (
        not (backend.exists() and has_ended((manifest := backend.read_manifest()).next_embargo_end))
        or manifest.published
    ):
        return 0
    with backend.begin_write(WriteOptions()) as transaction:
        changes = ChangeSet(transaction)
        end_embargoes(changes)
        changes.commit_logged("Embargo", tr(t"Ended embargoes"))
    return changes.report.updated


def check(catalogue: LocationLike) -> list[str]:
    """Return a line for each of the catalogue's files, and the librarian's, that is missing or damaged."""
    backend = get_backend(catalogue)
    return backend.check_integrity() + find_user_data_errors(backend.location)


def needs_upgrade(catalogue: LocationLike, view: str = "public") -> bool:
    """Return whether opening `view` of `catalogue` would first upgrade it, which can take minutes."""
    return get_backend(catalogue).needs_upgrade(view)


def upgrade(
    catalogue: LocationLike, view: str = "public", *, progress: ProgressCallback | None = None
) -> None:
    """Upgrade `catalogue` from an older stored format, as opening `view` would, but with `progress`."""
    get_backend(catalogue).upgrade_format(view, progress)


def rebuild(catalogue: LocationLike, *, progress: ProgressCallback | None = None) -> None:
    """Write a new generation from the stored records alone, and leave nothing damaged behind."""
    get_backend(catalogue).rebuild_index(progress)
