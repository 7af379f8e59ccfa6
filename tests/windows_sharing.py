"""Windows's sharing rules, also on Linux: an open or mapped file cannot be deleted or renamed."""

import errno
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pressmark.util import files

_DESCRIPTORS = Path("/proc/self/fd")
_rename = os.rename


def _iter_open_paths(directory):
    if os.name != "nt":
        for descriptor in _DESCRIPTORS.iterdir():
            with suppress(OSError):
                yield descriptor.readlink()
        return
    for path in filter(Path.is_file, [directory, *directory.rglob("*")]):
        try:
            _rename(path, renamed := f"{path}~")
        except PermissionError:
            yield path
        else:
            _rename(renamed, path)


def list_open_files(directory):
    """Return the files at or under `directory` that this process has open. A memory map keeps one open."""
    paths = set(_iter_open_paths(directory))
    # On Windows, filelock closes its file before deleting it.
    return {
        path for path in paths if path.is_relative_to(directory) and path.suffix != ".lock" and path.is_file()
    }


class SharingRules:
    """Refuses as Windows does. After `start_scanner`, each file is also briefly in use by another program."""

    def __init__(self, monkeypatch):
        self._scan_duration, self._attempt_counts = 0, Counter()
        monkeypatch.setattr(files, "IS_WINDOWS", True)
        monkeypatch.setattr(files, "_SHARING_RETRY_SECONDS", [0] * 5)
        for name in ("unlink", "remove", "rename", "replace"):
            monkeypatch.setattr(os, name, self._wrap(getattr(os, name)))

    def start_scanner(self, attempt_count=2):
        """Refuse the first `attempt_count` attempts to delete or rename each file."""
        self._scan_duration = attempt_count

    def _is_scanned(self, path):
        self._attempt_counts[path] += 1
        return self._attempt_counts[path] <= self._scan_duration and path.suffix != ".lock" and path.exists()

    def _wrap(self, function):
        def call(*arguments, **options):
            descriptor = options.get("dir_fd")
            base = Path.cwd() if descriptor is None else (_DESCRIPTORS / str(descriptor)).readlink()
            for path in (base / os.fsdecode(argument) for argument in arguments):
                if list_open_files(path) or self._is_scanned(path):
                    raise PermissionError(errno.EACCES, "Sharing violation", str(path))
            return function(*arguments, **options)

        return call
