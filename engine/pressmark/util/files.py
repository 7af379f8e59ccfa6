"""Atomic, durable writes, and reads of files whose size is known."""

import errno
import mmap
import os
import secrets
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pressmark.errors import CatalogueError, InputError
from pressmark.i18n import tr
from pressmark.util.checksums import FileChecksum, create_damage_error
from pressmark.util.paths import IS_WINDOWS, to_native_path

if sys.platform == "darwin":
    import fcntl

_MAX_MAPPED_BYTES = 64 << 20
_SHARING_RETRY_SECONDS = (0.001, 0.01, 0.05, *[0.1] * 50)


def retry_while_in_use[Result](operation: Callable[[], Result]) -> Result:
    """Return the result of the file `operation`.

    Windows refuses it while a virus scanner or another program has the file open, so there it is retried for
    five seconds before the PermissionError is raised.
    """
    for delay in _SHARING_RETRY_SECONDS if IS_WINDOWS else ():
        with suppress(PermissionError):
            return operation()
        time.sleep(delay)
    return operation()


def _sync_descriptor(descriptor: int) -> None:
    """Flush `descriptor` to permanent storage."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # There, fsync(2) stops at the drive's cache. Some network file systems can do no more than that.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise


def sync_file(file: IO[bytes]) -> None:
    """Flush what was written to the open `file` to permanent storage."""
    file.flush()
    _sync_descriptor(file.fileno())


def sync_path(path: Path) -> None:
    """Flush the file or directory at `path` to permanent storage. Windows cannot flush a directory."""
    is_directory = path.is_dir()
    if is_directory and IS_WINDOWS:
        return
    # Without O_BINARY, Windows opens the file in text mode and truncates a final 0x1A byte.
    flags = os.O_RDONLY if is_directory else os.O_RDWR | getattr(os, "O_BINARY", 0)
    descriptor = retry_while_in_use(lambda: os.open(path, flags))
    try:
        _sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def replace_path(source: Path, target: Path) -> None:
    """Rename `source` to `target` atomically, replacing any file there. Waits while either is in use."""
    retry_while_in_use(lambda: source.replace(target))


def delete_file(path: Path) -> None:
    """Delete the file at `path`, if there is one. Waits while it is in use."""
    retry_while_in_use(lambda: path.unlink(missing_ok=True))


@contextmanager
def _open_atomic(path: Path, temporary_path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file at `temporary_path`, which replaces `path` if the block ends without an error."""
    try:
        with temporary_path.open("xb") as file:
            yield file
            sync_file(file)
        replace_path(temporary_path, path)
    except BaseException:
        with suppress(OSError):
            delete_file(temporary_path)
        raise
    sync_path(path.parent)


def write_atomic(path: Path, content: bytes) -> None:
    """Replace one of Pressmark's own files, so that after a crash it holds its old bytes or `content`.

    A symbolic link at `path` is replaced, not followed. The temporary file has a fixed name, so that crashes
    leave at most one, and concurrent writers of one `path` need a lock. Raises OSError.
    """
    temporary_path = path.with_name(f"{path.name}.draft")
    delete_file(temporary_path)
    with _open_atomic(path, temporary_path) as file:
        file.write(content)


@contextmanager
def open_output_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a binary file that atomically replaces the user's file at `path` when the block succeeds.

    A symbolic link is followed, and an existing file's permissions are kept. An OSError, from the block
    too, becomes an InputError that names `path`.
    """
    target = to_native_path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(t"{path} cannot be written: it is not an ordinary file.")
    temporary_path = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with _open_atomic(target, temporary_path) as file:
            if target.exists():
                temporary_path.chmod(target.stat().st_mode)
            yield file
    except PermissionError as error:
        raise InputError(
            t"{path} cannot be written: it is open in another program, or it or its folder is read-only."
        ) from error
    except OSError as error:
        raise InputError(t"{path} cannot be written: {error.strerror or error}.") from error


@contextmanager
def _open_descriptor(path: Path, expected: FileChecksum) -> Iterator[int]:
    """Yield a read-only descriptor of `path`, after checking its size against `expected`."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size != expected.size or not size:
                raise create_damage_error(path, tr(t"has {size:,} bytes instead of {expected.size:,}"))
            yield file.fileno()
    except FileNotFoundError:
        raise create_damage_error(path, tr(t"is missing")) from None
    except OSError as error:
        raise CatalogueError(t"Cannot read {path}: {error.strerror}.") from error


def map_file(path: Path, expected: FileChecksum) -> mmap.mmap:
    """Return a read-only memory map of `path`. Raises DamagedCatalogueError unless its size is `expected`."""
    with _open_descriptor(path, expected) as descriptor:
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)


class RandomAccessFile:
    """Thread-safe small reads at any offset. With a memory map, each would page in up to 2 MB."""

    def __init__(self, path: Path, expected: FileChecksum) -> None:
        self.path, self.size, self._lock = path, expected.size, threading.Lock()
        # A small file is mapped nevertheless, which saves one system call per read.
        self._memory = map_file(path, expected) if self.size <= _MAX_MAPPED_BYTES else None
        if self._memory is None:
            with _open_descriptor(path, expected) as descriptor:
                self._descriptor = os.dup(descriptor)
            weakref.finalize(self, os.close, self._descriptor)

    def read(self, offset: int, length: int) -> bytes:
        """Return `length` bytes from `offset`. Raises DamagedCatalogueError for a range outside the file."""
        if not 0 <= offset <= offset + length <= self.size:
            raise create_damage_error(self.path, tr(t"points outside itself"))
        if self._memory is not None:
            return self._memory[offset : offset + length]
        try:
            if sys.platform != "win32":
                return os.pread(self._descriptor, length, offset)
            with self._lock:
                os.lseek(self._descriptor, offset, os.SEEK_SET)
                return os.read(self._descriptor, length)
        except OSError as error:
            raise CatalogueError(t"Cannot read {self.path}: {error.strerror}.") from error
