"""Finds damage in a catalogue's directory, and rebuilds the index from the stored records."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from pressmark.backends.local.blob_store import DirectoryBlobStore
from pressmark.backends.local.transaction import LocalTransaction, open_transaction
from pressmark.backends.local.upgrade import upgrade_generations
from pressmark.dense.vector_store import check_vectors, repair_vectors
from pressmark.errors import CatalogueError, DamagedCatalogueError
from pressmark.i18n import tr
from pressmark.ingest.import_log import find_damaged_logs
from pressmark.ingest.thesaurus import reindex_concepts
from pressmark.store import manifest as manifests
from pressmark.store.audit_log import find_log_errors, log_action, repair_log
from pressmark.store.manifest import (
    IMPORTS,
    get_generation_path,
    get_pin_path,
    list_generations,
    read_manifest,
    read_newest_valid_manifest,
)
from pressmark.store.update_status import find_status_errors, repair_status
from pressmark.util.checksums import FileChecksum, find_checksum_error
from pressmark.util.files import delete_file
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage


def _find_file_errors(directory: Path, generations: list[int]) -> list[str]:
    errors: list[str] = []
    files: dict[Path, tuple[FileChecksum, int | None]] = {}
    for generation in (*generations, None):
        try:
            checksums = (manifest := read_manifest(directory, generation)).files()
            files |= {path: (checksum, generation) for path, checksum in checksums.items()}
            ledgers = (Path(IMPORTS, name) for name in manifest.ledgers.values() if generation is None)
            errors += (tr(t"{path} is missing") for path in ledgers if not (directory / path).exists())
        except DamagedCatalogueError as error:
            errors.append(str(error))
    for path, (checksum, generation) in files.items():
        if problem := find_checksum_error(directory / path, checksum):
            note = tr(t" (an older generation, {generation}, needs it)") if generation else ""
            errors.append(f"{path} {problem}{note}")
    damaged_logs = find_damaged_logs(DirectoryBlobStore(directory / IMPORTS))
    return errors + [tr(t"{Path(IMPORTS, name)} differs from what was written") for name in damaged_logs]


def find_integrity_errors(directory: Path) -> list[str]:
    """Return a line for each file of any kept generation that is missing or differs from what was written."""
    while True:
        generations = list_generations(directory)
        try:
            errors = _find_file_errors(directory, generations)
        except CatalogueError, FileNotFoundError:
            if list_generations(directory) == generations:
                raise
        else:
            # Otherwise a writer has retired a generation meanwhile, and its files are rightly gone.
            if not errors or list_generations(directory) == generations:
                return (
                    errors
                    + find_log_errors(directory)
                    + find_status_errors(directory)
                    + check_vectors(directory)
                )


def _reindex(transaction: LocalTransaction, report_fraction: FractionCallback) -> None:
    reindex_concepts(transaction)
    transaction.merge_segments(report_fraction, reindex=True)


def _repair_history(directory: Path, report_fraction: FractionCallback) -> list[int]:
    """Reindex the pinned generations that cannot be opened. Delete and return the unpinned ones."""
    deleted, find_error = [], cache(find_checksum_error)
    for generation in list_generations(directory)[::-1]:
        with suppress(DamagedCatalogueError):
            manifest = read_manifest(directory, generation)
            errors = (find_error(directory / path, checksum) for path, checksum in manifest.files().items())
            if manifest.index_version == manifests.INDEX_VERSION and not any(errors):
                continue
            if manifest.format == manifests.FORMAT and get_pin_path(directory, generation).exists():
                transaction = LocalTransaction(directory, manifest)
                _reindex(transaction, report_fraction)
                transaction.rewrite_generation(manifest)
                continue
        delete_file(get_generation_path(directory, generation))
        delete_file(get_pin_path(directory, generation))
        deleted.append(generation)
    return deleted


def rebuild_directory(directory: Path, progress: ProgressCallback | None) -> None:
    """Write a new generation from the stored records alone, and leave nothing damaged behind."""
    with open_transaction(directory, published=None, read=read_newest_valid_manifest) as transaction:
        damaged_logs = find_damaged_logs(transaction.import_logs)
        intact_logs = set(transaction.import_logs.list_names()).difference(damaged_logs)
        transaction.ledgers = {
            kind: name for kind, name in transaction.ledgers.items() if name in intact_logs
        }
        if transaction.base.format < manifests.FORMAT:
            upgrade_generations(transaction, progress)
        else:
            _reindex(transaction, track_stage(progress, "Rebuilding"))
            transaction.commit("Rebuild")
        if deleted := _repair_history(directory, track_stage(progress, "Rebuilding pinned generations")):
            numbers = ", ".join(map(str, sorted(deleted)))
            log_action(directory, "Repair", tr(t"Gave up generations that could not be opened: {numbers}"))
        for name in damaged_logs:
            transaction.import_logs.delete_blob(name)
            log_action(directory, "Repair", tr(t"Deleted the damaged import log {name}"))
        repair_log(directory)
        repair_status(directory)
        repair_vectors(directory)
