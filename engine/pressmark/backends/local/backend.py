"""The `CatalogueBackend` of a catalogue in a directory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from pressmark.errors import OutdatedIndexError
from pressmark.store import manifest as manifests
from pressmark.store.audit_log import AUDIT_LOG_FILE, AuditEntry, create_entry, log_action, read_entries
from pressmark.store.manifest import IMPORTS, Manifest, is_catalogue, read_manifest
from pressmark.util.progress import ProgressCallback
lazy from pressmark.backends.local.blob_store import DirectoryBlobStore
lazy from pressmark.backends.local.copy_searcher import CopySearcher
lazy from pressmark.backends.local.integrity import find_integrity_errors, rebuild_directory
lazy from pressmark.backends.local.searcher import LocalSearcher
lazy from pressmark.backends.local.transaction import LocalTransaction, open_transaction
lazy from pressmark.backends.local.upgrade import (
    create_upgraded_copy,
    get_copy_directory,
    is_read_only,
    upgrade_directory,
    upgrade_for_reading,
)
lazy from pressmark.index.snapshot import require_current_index
lazy from pressmark.ingest.transaction import WriteOptions
lazy from pressmark.store.write_lock import translate_write_errors


@dataclass(frozen=True, slots=True)
class LocalBackend:
    location: Path

    def exists(self) -> bool:
        return is_catalogue(self.location)

    def open_searcher(self, view: str, generation: int | None) -> LocalSearcher:
        """A catalogue in an older format is upgraded first."""
        with suppress(OutdatedIndexError):
            return LocalSearcher(self.location, view, generation)
        # What an older generation may show depends on the staff-only parts of the later ones.
        directory = upgrade_for_reading(self.location, view if generation is None else "staff")
        if directory == self.location:
            return LocalSearcher(directory, view, generation)
        return CopySearcher(self.location, directory, view, generation)

    def needs_upgrade(self, view: str) -> bool:
        current = self.read_manifest()
        return current.format < manifests.FORMAT and not (
            is_read_only(self.location) and is_catalogue(get_copy_directory(self.location, current, view))
        )

    def upgrade_format(self, view: str, progress: ProgressCallback | None) -> None:
        if self.needs_upgrade(view):
            upgrade_for_reading(self.location, view, progress)

    def read_manifest(self) -> Manifest:
        return read_manifest(self.location)

    def _prepare_directory(self, options: WriteOptions) -> Path:
        """Upgrade an older format, for a dry run in a copy, or rebuild an outdated index. Return where."""
        current = self.read_manifest()
        if current.published:
            return self.location
        if current.format < manifests.FORMAT:
            if options.dry_run:
                return create_upgraded_copy(self.location, "staff", options.progress)
            upgrade_directory(self.location, options.progress)
        elif current.index_version != manifests.INDEX_VERSION and not options.dry_run:
            self.rebuild_index(options.progress)
        return self.location

    @contextmanager
    def begin_write(self, options: WriteOptions) -> Iterator[LocalTransaction]:
        with ExitStack() as stack:
            if self.exists():
                directory = self._prepare_directory(options)
            elif options.dry_run and options.create:
                directory = Path(stack.enter_context(TemporaryDirectory()))
            else:
                directory = self.location
            transaction = stack.enter_context(open_transaction(directory, create=options.create))
            require_current_index(directory, transaction.base)
            yield transaction

    def check_integrity(self) -> list[str]:
        return find_integrity_errors(self.location)

    def rebuild_index(self, progress: ProgressCallback | None) -> None:
        rebuild_directory(self.location, progress)

    def read_audit_log(self) -> list[AuditEntry]:
        current, entries = self.read_manifest(), read_entries(self.location)
        # A writer may have been killed between its commit and its entry.
        if not current.published and (latest := create_entry(current)) not in entries:
            entries.append(latest)
        return sorted(entries, key=attrgetter("when"))

    def append_audit_entry(self, action: str, detail: str) -> None:
        with translate_write_errors(self.location / AUDIT_LOG_FILE):
            log_action(self.location, action, detail)

    @contextmanager
    def open_import_logs(self) -> Iterator[DirectoryBlobStore]:
        self.read_manifest()
        yield DirectoryBlobStore(self.location / IMPORTS)
