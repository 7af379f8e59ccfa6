"""Nightly updates: what each does, and its task in the system's scheduler.

A schedule is a file in the user's own directory. The scheduler is given only that file's path, so that no
catalogue's path, URL or credential is in a task.
"""

import os
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, time
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from pressmark.admin.connections import list_connections
from pressmark.admin.update_status import DEFAULT_OVERDUE_HOURS, validate_overdue_hours
from pressmark.catalogue.backend import get_backend
from pressmark.errors import CatalogueError, InputError
from pressmark.formats.io.options import PathLike
from pressmark.scheduling.registry import SCHEDULERS, select_scheduler
from pressmark.scheduling.task import DailyTask, SchedulerError
from pressmark.store.manifest import is_catalogue, read_manifest
from pressmark.store.update_status import write_status
from pressmark.store.write_lock import translate_write_errors
from pressmark.util.files import write_atomic
from pressmark.util.location import (
    Capability,
    LocationLike,
    get_data_directory,
    locate,
    require_directory,
    resolve_location,
)
from pressmark.util.paths import get_cli_command, home, to_native_path

DEFAULT_START_TIME = time(5)
"""After a library system's nightly export, and after the hours that a change of clocks skips or repeats."""


class Schedule(msgspec.Struct, frozen=True, kw_only=True):
    """A nightly update of `catalogue`: its connections are harvested, and then `path` is imported."""

    catalogue: str
    path: str = ""
    """A drop directory, a file that each export overwrites, or empty."""
    source: str = ""
    replace: bool = False
    """Whether each file is its source's full export."""
    publish_to: str = ""
    start_time: time = DEFAULT_START_TIME
    overdue_hours: float = DEFAULT_OVERDUE_HOURS
    scheduler: str
    program: str
    """The executable that the task runs, which tells one installation's schedules from another's."""
    last_run: datetime
    """When the last run that ended began, or else when the schedule was made."""
    file_signature: tuple[int, int] | None = None
    """The size and modification time of the file at `path` when it was last imported whole."""


def _get_directory() -> Path:
    return home().absolute() / "schedules"


def get_schedule_path(catalogue: LocationLike) -> Path:
    """Return the file of the schedule of `catalogue`. Its stem is the name of the task."""
    digest = xxh3_64_hexdigest(os.fsencode(str(resolve_location(catalogue))))
    return _get_directory() / f"pressmark-update-{digest}.json"


def read_schedule(path: Path) -> Schedule | None:
    """Return the schedule in the file `path`, or None if that is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Schedule)
    except FileNotFoundError, msgspec.DecodeError:
        return None


def write_schedule(path: Path, schedule: Schedule) -> None:
    """Store `schedule` in the file `path`."""
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, msgspec.json.format(msgspec.json.encode(schedule), indent=1))


def find_schedule(catalogue: LocationLike) -> Schedule | None:
    """Return the current user's schedule for `catalogue` on this computer, if there is one."""
    return read_schedule(get_schedule_path(catalogue))


def _validate_schedule(schedule: Schedule, command: list[str]) -> None:
    """Raise InputError or CatalogueError for a mistake that would otherwise show only at night."""
    catalogue = locate(schedule.catalogue)
    if get_backend(catalogue).read_manifest().published:
        raise CatalogueError(t"{catalogue} is a published copy. Schedule the catalogue itself.")
    validate_overdue_hours(schedule.overdue_hours)
    text = "".join([schedule.catalogue, schedule.path, schedule.source, schedule.publish_to, *command])
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(t"A scheduled path must have no control character, and be valid Unicode.")
    if not schedule.path and not list_connections(catalogue):
        raise InputError(t"Choose a file or folder to update from, or connect to a library system first.")
    path = Path(schedule.path)
    if schedule.path and not path.exists():
        raise InputError(t"{path} does not exist.")
    if schedule.path and is_catalogue(path):
        raise InputError(t"{path} is a catalogue. Choose the file or folder that the exports arrive in.")
    if schedule.publish_to:
        directory = require_directory(Capability.PUBLISHING, catalogue)
        target = require_directory(Capability.PUBLISHING, schedule.publish_to)
        is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
        is_in_use = target.resolve() == path.resolve() or target.resolve().is_relative_to(directory)
        if is_in_use or not (is_free or (is_catalogue(target) and read_manifest(target).published)):
            raise InputError(t"{target} is in use. Publish into an empty folder, or the last public copy.")


def schedule_updates(
    catalogue: LocationLike,
    path: PathLike | None = None,
    *,
    source: str | None = None,
    replace: bool = False,
    publish_to: PathLike | None = None,
    start_time: time = DEFAULT_START_TIME,
    overdue_hours: float = DEFAULT_OVERDUE_HOURS,
) -> Schedule:
    """Have the system's scheduler update `catalogue` daily at the local `start_time`; return the schedule.

    Each run harvests the catalogue's connections, imports the file or drop directory `path` with `source`
    and `replace`, and publishes to `publish_to`. Any earlier schedule of the catalogue is replaced.
    """
    schedule_path = get_schedule_path(catalogue)
    command = [*get_cli_command(), "run-schedule", str(schedule_path)]
    schedule = Schedule(
        catalogue=str(resolve_location(catalogue)),
        path=str(to_native_path(path).absolute()) if path else "",
        source=source or "",
        replace=replace,
        publish_to=str(require_directory(Capability.PUBLISHING, publish_to).absolute()) if publish_to else "",
        start_time=time(start_time.hour, start_time.minute),
        overdue_hours=overdue_hours,
        scheduler=select_scheduler(),
        program=command[0],
        last_run=datetime.now(UTC),
    )
    _validate_schedule(schedule, command)
    previous, scheduler = read_schedule(schedule_path), SCHEDULERS[schedule.scheduler]
    # The file comes first, so that there is never a task that `remove_all_schedules` cannot find.
    write_schedule(schedule_path, schedule)
    try:
        with translate_write_errors(schedule_path):
            scheduler.install_task(DailyTask(schedule_path.stem, command, schedule.start_time))
    except SchedulerError, CatalogueError:
        if previous:
            write_schedule(schedule_path, previous)
        else:
            with suppress(SchedulerError, OSError):
                scheduler.remove_task(schedule_path.stem)
            schedule_path.unlink()
        raise
    if previous and previous.scheduler != schedule.scheduler:
        with suppress(SchedulerError, OSError):
            SCHEDULERS[previous.scheduler].remove_task(schedule_path.stem)
    return schedule


def _remove_schedule(path: Path) -> None:
    """Remove the task of the schedule file `path`, which may be damaged, and then the file."""
    schedule = read_schedule(path)
    with translate_write_errors(path):
        SCHEDULERS[schedule.scheduler if schedule else select_scheduler()].remove_task(path.stem)
        path.unlink()


def unschedule_updates(catalogue: LocationLike) -> bool:
    """Remove the schedule of `catalogue`, and return whether it had one.

    Its update status and that of its published copy are cleared, since they would only turn overdue.
    """
    if not (path := get_schedule_path(catalogue)).exists():
        return False
    schedule = read_schedule(path)
    _remove_schedule(path)
    for location in filter(None, (catalogue, schedule.publish_to if schedule else "")):
        with suppress(OSError):
            write_status(get_data_directory(location), None)
    return True


def remove_all_schedules() -> int:
    """Remove the user's schedules that run this installation, and return their number.

    No catalogue is touched, so each one's status turns overdue.
    """
    program, removed_count = Path(get_cli_command()[0]), 0
    for path in sorted(_get_directory().glob("*.json")):
        if not (schedule := read_schedule(path)) or Path(schedule.program).parent == program.parent:
            _remove_schedule(path)
            removed_count += 1
    return removed_count
