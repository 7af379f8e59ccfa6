"""The audit log: who changed a catalogue or took staff material from it, and when. It holds no query."""

import getpass
import platform
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
lazy from filelock import FileLock

from pressmark.errors import DamagedCatalogueError
from pressmark.i18n import tr
from pressmark.store.manifest import Manifest, list_generations, read_manifest
from pressmark.util.checksums import decode_checksummed_line, encode_checksummed_line
from pressmark.util.files import retry_while_in_use, sync_file, write_atomic

AUDIT_LOG_FILE = "audit.log"
_LOCK_FILE = "audit.lock"
"""Separate from the write lock, so that a long import does not block a staff export."""
_LOCK_TIMEOUT_SECONDS = 60


class AuditEntry(Struct, frozen=True):
    """One logged action. `who` names the user and the computer."""

    when: datetime
    who: str
    action: str
    detail: str = ""
    generation: int | None = None
    """The generation that the action committed, if any."""


def get_user_name() -> str:
    """Return the current user and computer, as "USER on HOST"."""
    try:
        name = getpass.getuser()
    except KeyError, OSError, ImportError:
        name = "a user with no name"
    return f"{name} on {platform.node()}"


def make_encodable(text: str) -> str:
    """Return `text` with "?" for each lone surrogate, which a file name that is not Unicode contains."""
    return text.encode(errors="replace").decode()


def create_entry(manifest: Manifest) -> AuditEntry:
    """Return the entry for the commit that wrote `manifest`."""
    return AuditEntry(manifest.written, manifest.who, manifest.change, manifest.detail, manifest.generation)


def _lock_log(directory: Path) -> FileLock:
    """Return the lock that every writer of the log holds. Its timeout raises an OSError."""
    return FileLock(directory / _LOCK_FILE, timeout=_LOCK_TIMEOUT_SECONDS)


def _read_lines(directory: Path) -> list[bytes]:
    """Return the log's lines, without a partial last line that an interrupted writer left."""
    path = directory / AUDIT_LOG_FILE
    *lines, tail = (path.read_bytes() if path.exists() else b"").split(b"\n")
    has_corrupt_newline = decode_checksummed_line(tail[:-1] + b"\n", AuditEntry) is not None
    return [line + b"\n" for line in lines] + [tail] * has_corrupt_newline


def append_entry(directory: Path, entry: AuditEntry) -> None:
    """Append `entry` durably to the log of the catalogue in `directory`. Raises OSError."""
    path = directory / AUDIT_LOG_FILE
    with _lock_log(directory):
        complete_lines = b"".join(_read_lines(directory))
        if path.is_symlink() or (path.exists() and path.stat().st_size != len(complete_lines)):
            write_atomic(path, complete_lines)
        with retry_while_in_use(lambda: path.open("ab")) as file:
            file.write(encode_checksummed_line(entry))
            sync_file(file)


def log_action(directory: Path, action: str, detail: str) -> None:
    """Append an entry for an `action` of the current user that commits no generation."""
    append_entry(directory, AuditEntry(datetime.now(UTC), get_user_name(), action, make_encodable(detail)))


def read_entries(directory: Path) -> list[AuditEntry]:
    """Return the valid entries in file order. An interrupted commit that was logged twice counts once."""
    entries: list[AuditEntry] = []
    commits: set[AuditEntry] = set()
    for line in _read_lines(directory):
        if (entry := decode_checksummed_line(line, AuditEntry)) and entry not in commits:
            entries.append(entry)
            if entry.generation is not None:
                commits.add(entry)
    return entries


def find_log_errors(directory: Path) -> list[str]:
    """Return a message for each corrupt line of the log, or one if the log is missing."""
    if not (directory / AUDIT_LOG_FILE).exists() and list_generations(directory):
        with suppress(DamagedCatalogueError):
            return [] if read_manifest(directory).published else [tr(t"{AUDIT_LOG_FILE} is missing")]
    return [
        tr(t"{AUDIT_LOG_FILE} differs from what was written in line {line_number}")
        for line_number, line in enumerate(_read_lines(directory), 1)
        if decode_checksummed_line(line, AuditEntry) is None
    ]


def repair_log(directory: Path) -> None:
    """Replace each corrupt line with a "Damaged entry" that quotes it, and log the repair."""
    if not find_log_errors(directory):
        return
    now, user_name = datetime.now(UTC), get_user_name()
    with _lock_log(directory):
        entries = (
            decode_checksummed_line(line, AuditEntry)
            or AuditEntry(now, user_name, "Damaged entry", line.decode(errors="replace"))
            for line in _read_lines(directory)
        )
        write_atomic(directory / AUDIT_LOG_FILE, b"".join(map(encode_checksummed_line, entries)))
    log_action(directory, "Repair", tr(t"The audit log was damaged or missing"))
