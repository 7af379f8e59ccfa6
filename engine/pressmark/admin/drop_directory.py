"""Unattended updates: import the files that a library system leaves in a drop directory, and report on it."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

import filelock
lazy from natsort import natsort_keygen, ns

from pressmark.admin.update_status import (
    DEFAULT_OVERDUE_HOURS,
    FILE_ORIGIN,
    UpdateStatus,
    describe_unapplied_records,
    encode_new_records,
    has_applied_records,
    record_outcome,
    update_status,
    validate_overdue_hours,
)
from pressmark.catalogue.backend import get_backend
from pressmark.errors import CatalogueError, InputError
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.store.audit_log import make_encodable
from pressmark.util.files import replace_path
from pressmark.util.location import Capability, Location, LocationLike, get_capabilities, get_data_directory
from pressmark.util.paths import to_native_path
lazy from pressmark.catalogue.operations import import_files, open_expired_embargoes
lazy from pressmark.formats.io.options import ReadOptions
lazy from pressmark.formats.reader import validate_read_options

_DONE_DIRECTORY, _FAILED_DIRECTORY, _CAUSE_SUFFIX = "done", "failed", ".cause.txt"
_LOCK_FILE = ".pressmark.lock"
_PARTIAL_SUFFIXES = (".part", ".partial", ".filepart", ".tmp", ".crdownload")
_WINDOWS_METADATA_FILES = ("thumbs.db", "desktop.ini")
_STABILITY_SECONDS = 2.0
"""How long a new file must stay unchanged to count as complete."""
_READ_OPTION_NAMES = ("source", "mapping", "preset", "columns", "fulltext", "encoding")


def update_from_folder(
    catalogue: LocationLike,
    drop_directory: PathLike,
    *,
    overdue_hours: float = DEFAULT_OVERDUE_HOURS,
    dry_run: bool = False,
    **options: Any,
) -> UpdateStatus:
    """Import each file in `drop_directory` with the `options` of `import_files`, and return the staff status.

    A file moves to done/ if all of it was applied, and otherwise to failed/; the state is "failed" while any
    file is there. Files stay where they are if an option is unusable or `catalogue` cannot be written.
    Ended embargoes are opened, and new records get vectors if the catalogue has any. `dry_run` changes
    nothing, and returns the status that the files, each imported on its own, would give.
    """
    backend, directory = get_backend(catalogue), to_native_path(drop_directory)
    location, data_directory = backend.location, get_data_directory(catalogue)
    validate_overdue_hours(overdue_hours)
    if data_directory.resolve() == directory.resolve():
        raise InputError(t"The drop folder must not be the catalogue's own.")
    run = _UpdateRun(location, directory, dry_run, options)
    run.execute()
    failures = tuple(map(make_encodable, run.failures + _read_failure_causes(directory)))
    if dry_run:
        message = tr(t"This was a dry run. Files that would be imported whole: {run.clean_count:,}.")
        return UpdateStatus("failed" if failures else "ok", message, failures=failures)
    # The status of a catalogue on a cluster is stored on this computer, and needs no catalogue.
    if Capability.SHARED_DATA in get_capabilities(location) and not backend.exists():
        raise CatalogueError(
            " ".join([tr(t"There is no catalogue at {location} yet, and no file made one."), *failures])
        )
    record_outcome(
        data_directory,
        FILE_ORIGIN,
        failures,
        has_imported=run.has_imported,
        overdue_hours=overdue_hours,
        pending_count=run.pending_count,
    )
    encode_new_records(data_directory, options.get("progress"))
    return update_status(location, "staff")


@dataclass(slots=True)
class _UpdateRun:
    """One pass over a drop directory, and its outcome."""

    location: Location
    drop_directory: Path
    dry_run: bool
    options: dict[str, Any]
    has_imported: bool = False
    failures: list[str] = field(default_factory=list)
    """Those that no file in failed/ records."""
    clean_count: int = 0
    pending_count: int = 0

    def execute(self) -> None:
        """Open ended embargoes and import the complete files. An error that is no file's own ends the run."""
        try:
            if not self.dry_run:
                open_expired_embargoes(self.location)
            read_options = {name: self.options[name] for name in _READ_OPTION_NAMES if name in self.options}
            validate_read_options(ReadOptions(**read_options))
            # FileLock would create a missing directory.
            self.drop_directory.stat()
            with filelock.FileLock(self.drop_directory / _LOCK_FILE, timeout=0):
                files, self.pending_count = _list_complete_files(
                    self.drop_directory, self._get_option_files()
                )
                for path in files:
                    self._import_file(path)
        except filelock.Timeout:
            raise CatalogueError(t"Another update from {self.drop_directory} is running.") from None
        except OSError as error:
            self.failures.append(f"{error.filename or self.drop_directory}: {error.strerror}.")
        except (CatalogueError, InputError) as error:
            self.failures.append(str(error))

    def _get_option_files(self) -> set[Path]:
        """Return the paths that the options name, which are not exports even in the drop directory."""
        values = (self.options.get(name) for name in ("mapping", "columns", "fulltext"))
        return {Path(value).resolve() for value in values if isinstance(value, str | os.PathLike)}

    def _import_file(self, path: Path) -> None:
        """Import `path`, and move it to done/, or to failed/ beside a note of the cause."""
        try:
            report = import_files(
                self.location,
                [path],
                dry_run=self.dry_run,
                documents_as_records=False,
                unattended=True,
                **self.options,
            )
        except InputError as error:
            cause = str(error)
        else:
            cause = describe_unapplied_records(report)
            self.has_imported |= has_applied_records(report)
        self.clean_count += not cause
        if self.dry_run:
            self.failures += [f"{path}: {cause}"] if cause else []
        elif cause:
            moved = _move_file(path, _FAILED_DIRECTORY)
            _get_cause_path(moved).write_text(make_encodable(cause), encoding="utf-8")
        else:
            _move_file(path, _DONE_DIRECTORY)


def get_file_signature(stat: os.stat_result) -> tuple[int, int]:
    """Return the size and modification time in `stat`, which change whenever its file is written."""
    return stat.st_size, stat.st_mtime_ns


def find_growing_files(stats: Mapping[Path, os.stat_result]) -> set[Path]:
    """Return the files that have changed since `stats`, after a short wait if any of them is new."""
    if any(time.time() - stat.st_mtime < _STABILITY_SECONDS for stat in stats.values()):
        time.sleep(_STABILITY_SECONDS)
    return {path for path in stats if get_file_signature(path.stat()) != get_file_signature(stats[path])}


def _list_complete_files(directory: Path, excluded: set[Path]) -> tuple[list[Path], int]:
    """Return the files to import from `directory`, and the number that must wait.

    The order is by modification time, then by natural name order. The list ends before the first file that
    is still changing, since a later export must not be applied before it.
    """
    candidates = [
        path
        for path in directory.iterdir()
        if path.is_file()
        and not path.name.startswith((".", "~"))
        and path.name.lower() not in _WINDOWS_METADATA_FILES
        and path.resolve() not in excluded
    ]
    stats = {path: path.stat() for path in candidates if path.suffix.lower() not in _PARTIAL_SUFFIXES}
    growing = find_growing_files(stats)
    get_natural_key = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)
    ordered = sorted(stats, key=lambda path: (stats[path].st_mtime_ns, get_natural_key(path.name), path.name))
    files = list(takewhile(lambda path: path not in growing, ordered))
    return files, len(candidates) - len(files)


def _move_file(path: Path, subdirectory: str) -> Path:
    """Move `path` into `subdirectory` under a timestamped name, and return the new path."""
    target = path.parent / subdirectory / f"{datetime.now():%Y-%m-%d %H%M%S.%f} {path.name}"
    target.parent.mkdir(exist_ok=True)
    replace_path(path, target)
    return target


def _get_cause_path(failed_file: Path) -> Path:
    """Return the path of the note that says why `failed_file` failed."""
    return failed_file.with_name(failed_file.name + _CAUSE_SUFFIX)


def _read_failure_causes(drop_directory: Path) -> list[str]:
    """Return "PATH: CAUSE" for each file in the failed/ subdirectory of `drop_directory`."""
    causes = []
    for path in sorted((drop_directory / _FAILED_DIRECTORY).glob("*")):
        if not path.name.endswith(_CAUSE_SUFFIX):
            note = _get_cause_path(path)
            cause = (
                note.read_text(encoding="utf-8", errors="replace")
                if note.exists()
                else tr(t"It was refused.")
            )
            causes.append(f"{path}: {cause}")
    return causes
