"""The outcome of the last unattended update, stored in the catalogue's directory for every reader."""

from datetime import datetime
from itertools import chain, repeat
from pathlib import Path

from msgspec import Struct

from pressmark.i18n import tr
from pressmark.util.checksums import decode_checksummed_line, encode_checksummed_line
from pressmark.util.files import delete_file, write_atomic

STATUS_FILE = "update-status.txt"


class StoredStatus(Struct, frozen=True):
    """The content of `STATUS_FILE`. `checked` is the time of the last run."""

    checked: datetime
    succeeded: datetime
    """When a file was last imported, or else when the updates began."""
    overdue_hours: float
    failures: tuple[str, ...] = ()
    """Staff-only: they quote file names and records."""
    pending_count: int = 0
    """Files that the run left in the drop directory because they were still being written."""
    origins: tuple[str, ...] = ()
    """For each of `failures`, the step that it belongs to. A missing value is the empty one."""

    def list_failures(self) -> list[tuple[str, str]]:
        """Return each failure after its origin."""
        return list(zip(chain(self.origins, repeat("")), self.failures, strict=False))


def read_status(directory: Path) -> StoredStatus | None:
    """Return the status stored in `directory`, or None if there is none or it is corrupt."""
    path = directory / STATUS_FILE
    return decode_checksummed_line(path.read_bytes(), StoredStatus) if path.exists() else None


def write_status(directory: Path, status: StoredStatus | None) -> None:
    """Store `status` in `directory`. None deletes the stored status."""
    if status:
        write_atomic(directory / STATUS_FILE, encode_checksummed_line(status))
    else:
        delete_file(directory / STATUS_FILE)


def find_status_errors(directory: Path) -> list[str]:
    """Return one message if the status file in `directory` is corrupt, or else none."""
    is_corrupt = (directory / STATUS_FILE).exists() and not read_status(directory)
    return [tr(t"{STATUS_FILE} differs from what was written")] if is_corrupt else []


def repair_status(directory: Path) -> None:
    """Delete the status file in `directory` if it is corrupt. The next update writes a new one."""
    if find_status_errors(directory):
        write_status(directory, None)
