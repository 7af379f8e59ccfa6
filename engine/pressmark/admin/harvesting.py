"""Updates a catalogue from an OAI-PMH repository: every page is downloaded, and then all are one import."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import filelock
import msgspec
from xxhash import xxh3_64_hexdigest

from pressmark.admin.connections import list_connections, read_identifiers, save_connection
from pressmark.admin.update_status import (
    TRANSIENT_ORIGIN,
    describe_unapplied_records,
    encode_new_records,
    has_applied_records,
    record_outcome,
    validate_overdue_hours,
)
from pressmark.catalogue.backend import CatalogueBackend, get_backend
from pressmark.catalogue.operations import import_files, open_expired_embargoes
from pressmark.errors import CancelledError, CatalogueError, InputError, PressmarkError
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.reader import validate_read_options
from pressmark.harvest.client import Identity, OaiClient
from pressmark.harvest.connection import Connection
from pressmark.harvest.discovery import fetch_metadata_prefixes
from pressmark.harvest.download import Download, delete_expired_downloads
from pressmark.harvest.endpoint import Endpoint, create_private_directory, parse_endpoint, save_credentials
from pressmark.harvest.paging import ListState, fetch_list
from pressmark.harvest.reconciliation import fetch_identifiers, fetch_records
from pressmark.i18n import tr
from pressmark.ingest.identity_resolution import ConflictPolicy
from pressmark.ingest.report import ImportReport
from pressmark.ingest.safety_checks import SafetyChecks
from pressmark.store.write_lock import translate_write_errors
from pressmark.util.location import LocationLike, get_data_directory, resolve_location
from pressmark.util.progress import Progress, ProgressCallback

_OVERLAP = timedelta(hours=12)
"""Covers a slow transaction, and a repository west of Greenwich whose datestamps are in local time."""
_MAX_MISSED_COUNT = 1000
"""Of the records that a list skipped, so many are requested one by one in each harvest."""
_DOWNLOAD_END = 0.6
_SETTING_NAMES = ("preset", "mapping", "reset_settings")


def harvest_records(
    catalogue: LocationLike,
    url: str | None = None,
    *,
    set_spec: str | None = None,
    metadata_prefix: str | None = None,
    source: str | None = None,
    full: bool = False,
    replace: bool = False,
    preset: str | None = None,
    mapping: PathLike | None = None,
    reset_settings: bool = False,
    fulltext: PathLike | None = None,
    on_conflict: ConflictPolicy | None = None,
    force: bool = False,
    dry_run: bool = False,
    overdue_hours: float | None = None,
    progress: ProgressCallback | None = None,
) -> ImportReport:
    """Import into `catalogue` what has changed in the OAI-PMH repository at `url`, and return the report.

    The catalogue remembers `url`, `set_spec` ("" for all), `metadata_prefix` and `source`, and each defaults
    to that of the one connection that the others select. The first harvest fetches every record, as `full`
    and `replace` do. The other options are those of `import_files`. An error leaves the records as they
    were, and is also recorded in the update status.
    """
    backend = get_backend(catalogue)
    if backend.exists() and backend.read_manifest().published:
        raise CatalogueError(t"{backend.location} is a published copy. Harvest into the catalogue itself.")
    if overdue_hours is not None:
        validate_overdue_hours(overdue_hours)
    endpoint, connection = _resolve_connection(backend, url, set_spec, metadata_prefix, source)
    import_options = {
        "source": connection.source or None,
        "replace": replace,
        "preset": preset,
        "mapping": mapping,
        "reset_settings": reset_settings,
        "fulltext": fulltext,
        "on_conflict": on_conflict,
        "force": force,
        "dry_run": dry_run,
    }
    validate_read_options(ReadOptions(mapping=mapping, preset=preset, fulltext=fulltext))
    harvest = _Harvest(backend, endpoint, connection, full or replace, import_options, progress)
    with _open_download_directory(backend, connection, dry_run) as directory:
        if dry_run:
            return harvest.execute(directory)
        with _record_failure(backend, connection, overdue_hours):
            open_expired_embargoes(catalogue)
            report = harvest.execute(directory)
    data_directory, cause = get_data_directory(catalogue), describe_unapplied_records(report)
    record_outcome(
        data_directory,
        connection.key,
        [f"{connection.label}: {cause}"] if cause else [],
        has_imported=has_applied_records(report),
        overdue_hours=overdue_hours,
    )
    encode_new_records(data_directory, progress)
    return report


def _resolve_connection(
    backend: CatalogueBackend,
    url: str | None,
    set_spec: str | None,
    metadata_prefix: str | None,
    source: str | None,
) -> tuple[Endpoint, Connection]:
    """Return the stored connection that the arguments select, or else a new one, after its endpoint."""
    endpoint = None if url is None else parse_endpoint(url)
    if endpoint:
        set_spec = endpoint.arguments.get("set") if set_spec is None else set_spec
        metadata_prefix = metadata_prefix or endpoint.arguments.get("metadataPrefix")
    matches = list_connections(backend.location, url, set_spec=set_spec, source=source)
    exact = [match for match in matches if (match.set_spec, match.source) == (set_spec or "", source or "")]
    match exact if endpoint and exact else matches:
        case [connection]:
            pass
        case [] if endpoint:
            connection = Connection(endpoint.url, set_spec or "", source or "")
        case []:
            raise InputError(t"The catalogue has no such connection. Give the repository's URL.")
        case _:
            labels = ", ".join(match.label for match in matches)
            raise InputError(t"The catalogue has several connections: {labels}. Give the URL and set of one.")
    if metadata_prefix and metadata_prefix != connection.metadata_prefix:
        # Generation 0 marks the checkpoint as unusable: every record is needed in the new format.
        connection = msgspec.structs.replace(connection, metadata_prefix=metadata_prefix, generation=0)
    return endpoint or parse_endpoint(connection.url), connection


@contextmanager
def _open_download_directory(
    backend: CatalogueBackend, connection: Connection, dry_run: bool
) -> Iterator[Path]:
    """Lock and yield the directory for the pages. That of a dry run is temporary."""
    name = xxh3_64_hexdigest(os.fsencode(f"{resolve_location(backend.location)}\0{connection.key}"))
    with ExitStack() as stack:
        with translate_write_errors(parent := create_private_directory()):
            delete_expired_downloads(parent)
            directory = (
                Path(stack.enter_context(TemporaryDirectory(dir=parent))) if dry_run else parent / name
            )
            try:
                stack.enter_context(filelock.FileLock(parent / f"{name}.lock", timeout=0))
            except filelock.Timeout:
                raise CatalogueError(t"Another harvest from {connection.label} is running.") from None
        yield directory


@contextmanager
def _record_failure(
    backend: CatalogueBackend, connection: Connection, overdue_hours: float | None
) -> Iterator[None]:
    """Record an error in the block in the update status, if there is a catalogue to hold one."""
    try:
        yield
    except CancelledError:
        raise
    except PressmarkError as error:
        origin = connection.key if connection.checkpoint else TRANSIENT_ORIGIN
        with suppress(PressmarkError):
            if connection.checkpoint or backend.exists():
                directory = get_data_directory(backend.location)
                record_outcome(directory, origin, [str(error)], overdue_hours=overdue_hours)
        raise


@dataclass(slots=True)
class _Harvest:
    """One harvest of `connection`. `import_options` are keyword arguments of `import_files`."""

    backend: CatalogueBackend
    endpoint: Endpoint
    connection: Connection
    is_full: bool
    import_options: dict[str, Any]
    progress: ProgressCallback | None
    _state: ListState | None = None

    def execute(self, directory: Path) -> ImportReport:
        """Download into `directory`, import, and advance the checkpoint."""
        start_time, location = time.perf_counter(), self.backend.location
        known = read_identifiers(location, self.connection)
        self.is_full |= known is None or not self._has_valid_checkpoint()
        preliminary = ImportReport()
        with (
            closing(OaiClient(self.endpoint, self._report_download)) as client,
            translate_write_errors(directory),
        ):
            identity = client.fetch_identity()
            download = self._download_list(client, identity, directory)
            with _delete_if_refused(download):
                supplied, has_changes = self._reconcile(
                    client, identity, download, known or set(), preliminary
                )
        with _delete_if_refused(download):
            report = self._import_pages(download, has_changes)
        for refusal in preliminary.refusals:
            SafetyChecks(report, force=False, dry_run=True).refuse(refusal)
        if not self.import_options["dry_run"]:
            # After a kill before this point, the same pages are imported again, which changes nothing.
            with translate_write_errors(directory):
                save_credentials(self.endpoint)
            changes = {"checkpoint": download.start_time, "generation": report.generation}
            save_connection(location, msgspec.structs.replace(self.connection, **changes), supplied)
        download.delete()
        report.seconds = time.perf_counter() - start_time
        return report

    def _has_valid_checkpoint(self) -> bool:
        """Return False if the catalogue may lack what was harvested: it is new, or was rolled back."""
        generation = self.connection.generation
        return (
            self.backend.exists()
            and 0 < generation <= self.backend.read_manifest().generation
            and not any(
                entry.action == "Rollback" and (entry.generation or 0) > generation
                for entry in self.backend.read_audit_log()
            )
        )

    def _report_download(self) -> None:
        if self.progress:
            state = self._state or ListState()
            fraction = min(state.header_count / state.list_size, 1) if state.list_size else 0
            self.progress(Progress(tr(t"Downloading"), _DOWNLOAD_END * fraction, state.header_count))

    def _report_import(self, progress: Progress) -> None:
        if self.progress:
            self.progress(replace(progress, fraction=_DOWNLOAD_END + (1 - _DOWNLOAD_END) * progress.fraction))

    def _download_list(self, client: OaiClient, identity: Identity, directory: Path) -> Download:
        """Fetch the pages of ListRecords that `directory` lacks."""
        prefix = self.connection.metadata_prefix or fetch_metadata_prefixes(client)[0]
        self.connection = msgspec.structs.replace(self.connection, metadata_prefix=prefix)
        arguments = {"metadataPrefix": prefix, "set": self.connection.set_spec}
        if (checkpoint := self.connection.checkpoint) and not self.is_full:
            if checkpoint > identity.time + _OVERLAP:
                self.is_full = True  # The repository's clock has been set back.
            else:
                arguments["from"] = identity.format_datestamp(min(checkpoint, identity.time) - _OVERLAP)
        download = Download(directory, arguments, identity.time)
        self._state = download.state
        fetch_list(client, "ListRecords", arguments, download.state, download)
        return download

    def _reconcile(
        self, client: OaiClient, identity: Identity, download: Download, known: set[str], report: ImportReport
    ) -> tuple[set[str], bool]:
        """Add to `download` the changes to the `known` identifiers that its list does not report.

        Return the identifiers that are then live, and whether the download holds any record or deletion.
        """
        state, connection, options = download.state, self.connection, self.import_options
        supplied = (known - state.deleted_identifiers) | state.live_identifiers
        if self.is_full:
            listed = state.live_identifiers
        elif identity.keeps_deletions and not connection.set_spec:
            listed = supplied
        else:
            listed = fetch_identifiers(client, connection)
        absent, missed = supplied - listed, sorted(listed - supplied)[:_MAX_MISSED_COUNT]
        SafetyChecks(report, options["force"], options["dry_run"]).check_absent(len(absent), len(supplied))
        is_confirmed = options["force"] or options["replace"] or report.refusals
        fetched = fetch_records(
            client, connection, [*missed, *sorted(() if is_confirmed else absent)], download
        )
        deleted = absent - fetched
        for other in list_connections(self.backend.location, connection.url, source=connection.source):
            if deleted and other.key != connection.key:
                deleted -= read_identifiers(self.backend.location, other) or set()
        download.add_deletions(sorted(deleted))
        return (supplied - absent) | fetched, bool(state.header_count or fetched or deleted)

    def _import_pages(self, download: Download, has_changes: bool) -> ImportReport:
        """Import `download`. If it has no changes and no setting is given, not even a log is written."""
        location, options = self.backend.location, self.import_options
        if not has_changes and not self.backend.exists():
            raise InputError(t"{self.connection.label} has no records, so no catalogue was made.")
        if not has_changes and not any(options[name] for name in _SETTING_NAMES):
            return ImportReport(generation=self.backend.read_manifest().generation)
        return import_files(
            location, [download.page_directory], is_current=True, progress=self._report_import, **options
        )


@contextmanager
def _delete_if_refused(download: Download) -> Iterator[None]:
    """Delete `download` after an InputError in the block: the same pages would only be refused again."""
    try:
        yield
    except InputError:
        download.delete()
        raise
