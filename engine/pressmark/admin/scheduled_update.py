"""One run of a schedule: harvest, import and publish. Each step's failure goes into the update status."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import filelock
from msgspec.structs import replace

from pressmark.admin.connections import list_connections
from pressmark.admin.drop_directory import find_growing_files, get_file_signature, update_from_folder
from pressmark.admin.harvesting import harvest_records
from pressmark.admin.replication import publish
from pressmark.admin.schedules import Schedule, get_schedule_path, read_schedule, write_schedule
from pressmark.admin.update_status import (
    FILE_ORIGIN,
    PUBLICATION_ORIGIN,
    TRANSIENT_ORIGIN,
    UpdateStatus,
    describe_unapplied_records,
    encode_new_records,
    has_applied_records,
    record_outcome,
    update_status,
)
from pressmark.catalogue.backend import get_backend
from pressmark.catalogue.operations import import_files, open_expired_embargoes
from pressmark.errors import CancelledError, CatalogueError, InputError, PressmarkError
from pressmark.i18n import tr
from pressmark.util.location import Capability, LocationLike, get_capabilities, get_data_directory
from pressmark.util.progress import ProgressCallback

_START_TOLERANCE = timedelta(minutes=1)
"""A scheduler may start a task slightly early."""


def is_due(start_time: time, last_run: datetime, now: datetime) -> bool:
    """Return whether the daily `start_time` has come since `last_run`. All three are naive local times."""
    last_run, now = last_run + _START_TOLERANCE, now + _START_TOLERANCE
    latest_start = datetime.combine(now.date(), start_time)
    if latest_start > now:
        latest_start -= timedelta(days=1)
    # A run that is far in the future was made under a wrong clock.
    return not latest_start <= last_run < now + timedelta(days=1)


def run_update_if_due(schedule_path: Path) -> UpdateStatus | None:
    """Run the schedule in the file `schedule_path` and return the staff status, or None if it is not due."""
    if not (schedule := read_schedule(schedule_path)):
        raise InputError(t"{schedule_path} is missing or damaged. Set up the nightly update again.")
    if is_due(schedule.start_time, schedule.last_run.astimezone().replace(tzinfo=None), datetime.now()):
        return _run_schedule(schedule_path, schedule, None)
    return None


def run_scheduled_update(
    catalogue: LocationLike, *, progress: ProgressCallback | None = None
) -> UpdateStatus:
    """Do now what the schedule of `catalogue` does every night, and return the staff status."""
    if not (schedule := read_schedule(path := get_schedule_path(catalogue))):
        raise InputError(t"The catalogue has no nightly update on this computer.")
    return _run_schedule(path, schedule, progress)


def _run_schedule(path: Path, schedule: Schedule, progress: ProgressCallback | None) -> UpdateStatus:
    """Run the `schedule` from the file `path`, unless another process is doing so."""
    catalogue, start_time = schedule.catalogue, datetime.now(UTC)
    if Capability.SHARED_DATA in get_capabilities(catalogue):
        # An import would create a new catalogue in place of one that has been moved.
        get_backend(catalogue).read_manifest()
    try:
        with filelock.FileLock(path.with_suffix(".lock"), timeout=0):
            run = _ScheduledRun(schedule, progress)
            run.execute()
            if read_schedule(path) == schedule:  # The user may have changed or removed it meanwhile.
                write_schedule(
                    path, replace(schedule, last_run=start_time, file_signature=run.file_signature)
                )
    except filelock.Timeout:
        raise CatalogueError(t"The nightly update of {catalogue} is already running.") from None
    return update_status(catalogue, "staff")


class _ScheduledRun:
    """The steps of `schedule`. A failed step does not stop the others."""

    def __init__(self, schedule: Schedule, progress: ProgressCallback | None) -> None:
        self._schedule, self._progress = schedule, progress
        self._directory, self.file_signature = get_data_directory(schedule.catalogue), schedule.file_signature

    def execute(self) -> None:
        schedule, catalogue, progress = self._schedule, self._schedule.catalogue, self._progress
        record_outcome(self._directory, TRANSIENT_ORIGIN, overdue_hours=schedule.overdue_hours)
        connections = []
        with self._record_errors(TRANSIENT_ORIGIN):
            connections = list_connections(catalogue)
            if not (connections or schedule.path):
                raise InputError(t"The nightly update has no file, folder or library system to update from.")
        for connection in connections:
            with self._record_errors(connection.key):
                harvest_records(
                    catalogue,
                    connection.url,
                    set_spec=connection.set_spec,
                    source=connection.source,
                    progress=progress,
                )
        with self._record_errors(FILE_ORIGIN):
            self._import_path()
        # The published copy takes over the status, so the last publication's failure is cleared first.
        record_outcome(self._directory, PUBLICATION_ORIGIN)
        if schedule.publish_to:
            with self._record_errors(PUBLICATION_ORIGIN):
                publish(catalogue, schedule.publish_to, progress=progress)

    @contextmanager
    def _record_errors(self, origin: str) -> Iterator[None]:
        """Record an error in the block as the failure of `origin`. An unexpected one is raised again."""
        try:
            yield
        except CancelledError:
            raise
        except PressmarkError as error:
            record_outcome(self._directory, origin, [str(error)])
        except OSError as error:
            record_outcome(self._directory, origin, [f"{error.filename}: {error.strerror}."])
        except Exception as error:
            with suppress(PressmarkError):
                cause = tr(t"The update stopped with an unexpected error ({type(error).__name__}).")
                record_outcome(self._directory, origin, [cause])
            raise

    def _import_path(self) -> None:
        schedule, path = self._schedule, Path(self._schedule.path)
        if not schedule.path:
            record_outcome(self._directory, FILE_ORIGIN, pending_count=0)
        elif path.is_dir():
            update_from_folder(
                schedule.catalogue,
                path,
                overdue_hours=schedule.overdue_hours,
                source=schedule.source or None,
                replace=schedule.replace,
                progress=self._progress,
            )
        else:
            self._import_file(path)

    def _import_file(self, path: Path) -> None:
        """Import the file `path` where it is, unless it is unchanged or still being written."""
        schedule = self._schedule
        open_expired_embargoes(schedule.catalogue)
        signature = get_file_signature(stat := path.stat())
        if (is_pending := bool(find_growing_files({path: stat}))) or signature == self.file_signature:
            record_outcome(self._directory, FILE_ORIGIN, pending_count=int(is_pending))
            return
        report = import_files(
            schedule.catalogue,
            [path],
            source=schedule.source or None,
            replace=schedule.replace,
            documents_as_records=False,
            unattended=True,
            progress=self._progress,
        )
        failures = [f"{path}: {cause}"] if (cause := describe_unapplied_records(report)) else []
        has_imported = has_applied_records(report)
        record_outcome(self._directory, FILE_ORIGIN, failures, has_imported=has_imported, pending_count=0)
        self.file_signature = None if failures else signature
        encode_new_records(self._directory, self._progress)
