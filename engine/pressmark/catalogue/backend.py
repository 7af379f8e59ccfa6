"""The interface of a catalogue's storage, and the one function that chooses an implementation."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from pressmark.util.location import Location, LocationLike, locate
from pressmark.util.progress import ProgressCallback
lazy from pressmark.backends.local.backend import LocalBackend
lazy from pressmark.backends.opensearch.backend import OpenSearchBackend
lazy from pressmark.ingest.transaction import BlobStore, WriteOptions, WriteTransaction
lazy from pressmark.retrieval.backend import Searcher
lazy from pressmark.store.audit_log import AuditEntry
lazy from pressmark.store.manifest import Manifest


class CatalogueBackend(Protocol):
    """A catalogue at one location, which need not exist yet. It holds no connection or file open."""

    @property
    def location(self) -> Location: ...

    def exists(self) -> bool:
        """Return whether a write has created the catalogue."""

    def read_manifest(self) -> Manifest:
        """Return the current generation's manifest, with its access rules and source settings."""

    def open_searcher(self, view: str, generation: int | None) -> Searcher:
        """Return `view` of `generation`, or of the current generation if that is None."""

    def needs_upgrade(self, view: str) -> bool:
        """Return whether `upgrade_format` has anything to do for `view`."""

    def upgrade_format(self, view: str, progress: ProgressCallback | None) -> None:
        """Make `view` readable, if the catalogue is in an older stored format."""

    def begin_write(self, options: WriteOptions) -> AbstractContextManager[WriteTransaction]:
        """Lock out other writers, and yield a transaction that is discarded unless it is committed."""

    def check_integrity(self) -> list[str]:
        """Return a line for each thing that differs from what was written."""

    def rebuild_index(self, progress: ProgressCallback | None) -> None:
        """Write a new generation from the stored records alone."""

    def read_audit_log(self) -> list[AuditEntry]:
        """Return the entries, oldest first."""

    def append_audit_entry(self, action: str, detail: str) -> None:
        """Log an action that makes no generation."""

    def open_import_logs(self) -> AbstractContextManager[BlobStore]:
        """Yield the store of import logs for reading, without the write lock."""


def get_backend(catalogue: LocationLike) -> CatalogueBackend:
    """Return the backend for a directory or an index URL."""
    location = locate(catalogue)
    return LocalBackend(location) if isinstance(location, Path) else OpenSearchBackend(location)
