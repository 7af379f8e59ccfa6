"""Read-only replicas for the public, which hold no byte that the public may not see."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from pressmark.admin.embeddings import drop_vectors, publish_vectors
from pressmark.admin.update_status import DEFAULT_OVERDUE_HOURS
from pressmark.backends.local.transaction import open_transaction
from pressmark.backends.local.upgrade import create_upgraded_copy, upgrade_for_reading
from pressmark.catalogue.backend import get_backend
from pressmark.dense.vector_store import mirror_vectors
from pressmark.errors import CatalogueError, InputError
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.index.snapshot import require_current_index
from pressmark.store.audit_log import make_encodable
from pressmark.store.manifest import FORMAT, INDEX_VERSION, VIEWS, read_manifest, read_newest_valid_manifest
from pressmark.store.update_status import StoredStatus, read_status, write_status
from pressmark.util.location import Capability, LocationLike, get_capabilities, require_directory
from pressmark.util.progress import ProgressCallback, track_stage


def is_published(catalogue: LocationLike) -> bool:
    """Return whether `catalogue` is a copy that `publish` or `refresh` wrote."""
    return (
        Capability.PUBLISHING in get_capabilities(catalogue)
        and get_backend(catalogue).read_manifest().published
    )


def _copy_status(source: Path, target: Path) -> None:
    """Copy the update status from `source` to `target` without its causes, which quote staff material."""
    status = read_status(source)
    if status and status.failures:
        status = replace(
            status, origins=(), failures=(tr(t"The update of the catalogue that this is a copy of failed."),)
        )
    write_status(target, status)


def publish(catalogue: LocationLike, copy: PathLike, *, progress: ProgressCallback | None = None) -> int:
    """Write the public view of `catalogue` to the directory `copy`, and return its number of records.

    The segments are merged into new ones, since they keep traces of deleted records and private originals.
    """
    source = require_directory(Capability.PUBLISHING, catalogue)
    target = require_directory(Capability.PUBLISHING, copy)
    read_manifest(source)
    if source.resolve().is_relative_to(target.resolve()):
        raise InputError(t"{target} holds the catalogue itself. Publish into a folder of its own.")
    readable = upgrade_for_reading(source, "public", progress)
    manifest = read_manifest(readable)
    with open_transaction(
        target, create=True, published=True, read=read_newest_valid_manifest
    ) as transaction:
        transaction.segments, transaction.vocabulary = {}, manifest.vocabulary
        transaction.exports = manifest.get_exports("public")
        public_entries = [entry for entry in manifest.segments if entry.audience in VIEWS["public"]]
        report_fraction = track_stage(progress, "Publishing")
        is_outdated = manifest.index_version != INDEX_VERSION
        transaction.add_segments(
            readable, public_entries, "everyone", "public", report_fraction, reindex=is_outdated
        )
        vocabulary_files = replace(manifest, segments=()).files()
        transaction.copy_missing_files(readable, vocabulary_files, track_stage(progress, "Publishing", 1))
        if transaction.base.generation:
            drop_vectors(target)
        transaction.commit("Publication")
        _copy_status(source, target)
        publish_vectors(readable, target, progress)
    return manifest.count("public")


def _replicate(source: Path, target: Path, progress: ProgressCallback | None) -> bool:
    """Copy the files of the published copy `source` that `target` lacks, and return whether it changed."""
    manifest = read_manifest(source)
    if not manifest.published:
        raise CatalogueError(t"{source} is not a published copy. Make one with `pressmark publish`.")
    # Other replicas may still run the release that published `source`, so it is left as it is.
    readable = create_upgraded_copy(source, "public", progress) if manifest.format < FORMAT else source
    manifest = read_manifest(readable)
    require_current_index(readable, manifest)
    with open_transaction(
        target, create=True, published=True, read=read_newest_valid_manifest
    ) as transaction:
        has_new_files = transaction.copy_missing_files(
            readable, manifest.files(), track_stage(progress, "Copying")
        )
        transaction.segments = {entry.name: entry for entry in manifest.segments}
        transaction.vocabulary, transaction.exports = manifest.vocabulary, manifest.exports
        if has_changed := has_new_files or transaction.has_changes:
            transaction.commit("Refresh")
        _copy_status(source, target)
        return mirror_vectors(readable, target) or has_changed


def refresh(published: PathLike, local: PathLike, *, progress: ProgressCallback | None = None) -> bool:
    """Bring the replica `local` up to date with the copy `published`, and return whether it changed.

    A CatalogueError is also recorded in the update status of `local`.
    """
    source = require_directory(Capability.PUBLISHING, published)
    target = require_directory(Capability.PUBLISHING, local)
    try:
        return _replicate(source, target, progress)
    except CatalogueError as error:
        with suppress(OSError, CatalogueError):
            if (manifest := read_manifest(target)).published:
                now = datetime.now(UTC)
                status = read_status(target) or StoredStatus(now, manifest.written, DEFAULT_OVERDUE_HOURS)
                write_status(target, replace(status, checked=now, failures=(make_encodable(str(error)),)))
        raise
