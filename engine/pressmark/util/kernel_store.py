"""The files that hold compiled kernels. Nothing here imports Numba, so the window may use it at start-up."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from pressmark.util.paths import home

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_CHECKSUM_SIZE = 8


class EntryKey(NamedTuple):
    """A cache entry's identity. Writing one `version` of `name` evicts every `variant` of the others."""

    name: str
    version: str
    variant: str

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.version}-{self.variant}.bin"


def _list_directories() -> list[Path]:
    """Return the installation's cache directory, then the user's, which serves if the first is read-only."""
    if directory := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(directory)]
    return [_PACKAGE_DIRECTORY / "__pycache__" / "kernels", home() / "compiled"]


def read_entry(key: EntryKey) -> bytes | None:
    """Return the content stored under `key`, or None if no directory has an intact copy."""
    for directory in _list_directories():
        with suppress(OSError):
            data = (directory / key.file_name).read_bytes()
            if data[:_CHECKSUM_SIZE] == xxhash.xxh3_64_digest(content := data[_CHECKSUM_SIZE:]):
                return content
    return None


def write_entry(key: EntryKey, content: bytes) -> None:
    """Store `content` under `key` in the first writable directory, if there is one.

    A write that is torn by a crash or by another process fails its checksum, and so is a cache miss.
    """
    for directory in _list_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            (directory / key.file_name).write_bytes(xxhash.xxh3_64_digest(content) + content)
            for path in directory.glob(f"{key.name}-*-*.bin"):
                if not path.name.startswith(f"{key.name}-{key.version}-"):
                    path.unlink()
            return


def _get_warm_up_key() -> EntryKey:
    """Return a key that changes with the interpreter and the engine's sources, and survives a copy."""
    sizes = sorted(path.stat().st_size for path in _PACKAGE_DIRECTORY.rglob("*.py"))
    return EntryKey("warm_up", xxhash.xxh3_64_hexdigest(f"{sys.version} {sizes}".encode()), "complete")


def is_warmed_up() -> bool:
    """Return whether `pressmark.warm_up` has finished since this installation last changed."""
    return read_entry(_get_warm_up_key()) is not None


def mark_warmed_up() -> None:
    """Record that every kernel is in the cache."""
    write_entry(_get_warm_up_key(), b"")
