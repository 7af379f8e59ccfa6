"""The lock that admits one writer to a catalogue's directory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import filelock

from pressmark.errors import CatalogueError
from pressmark.i18n import tr
from pressmark.store.audit_log import get_user_name
from pressmark.util.files import delete_file

LOCK_FILE = "write.lock"
_OWNER_FILE = "write.lock.owner"


@contextmanager
def hold_write_lock(catalogue: Path, timeout: float = 0) -> Iterator[None]:
    """Keep other writers out. Raises CatalogueError, naming the holder, after `timeout` seconds.

    A negative `timeout` waits indefinitely.
    """
    lock, owner_path = filelock.FileLock(catalogue / LOCK_FILE), catalogue / _OWNER_FILE
    try:
        acquired = lock.acquire(timeout=timeout)
    except filelock.Timeout:
        owner = ""
        with suppress(OSError):
            owner = owner_path.read_text(encoding="utf-8", errors="replace")
        raise CatalogueError(
            t"{catalogue} is being written by {owner or t'another program'}. Try again when that ends."
        ) from None
    with acquired:
        owner = tr(t"{get_user_name()} (process {os.getpid()}) since {datetime.now():%H:%M on %d %B}")
        delete_file(owner_path)
        try:
            owner_path.write_text(owner, encoding="utf-8", errors="replace")
            yield
        finally:
            # Windows refuses while a rejected writer is reading it.
            with suppress(OSError):
                owner_path.unlink()


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Raise an OSError in the block, such as a full disk, as a CatalogueError that names `path`."""
    try:
        yield
    except OSError as error:
        raise CatalogueError(t"Cannot write to {path}: {error.strerror or error}.") from error
