"""Checksums that prove that a file, or a line of one, is what was written."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec
import xxhash

from pressmark.errors import DamagedCatalogueError
from pressmark.i18n import tr


class FileChecksum(msgspec.Struct, frozen=True, array_like=True):
    """A file's size in bytes and its XXH3-64 digest in hexadecimal."""

    size: int
    checksum: str


def compute_checksum(path: Path) -> FileChecksum:
    """Read the file at `path` and return its size and digest."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, xxhash.xxh3_64)
        return FileChecksum(file.tell(), digest.hexdigest())


def find_checksum_error(path: Path, expected: FileChecksum) -> str:
    """Return "" if the file at `path` matches `expected`, or else a phrase to follow the file's name."""
    try:
        is_valid = path.stat().st_size == expected.size and compute_checksum(path) == expected
    except OSError as error:
        return tr(t"cannot be read: {error.strerror}")
    return "" if is_valid else tr(t"differs from what was written")


def create_damage_error(path: Path, problem: str) -> DamagedCatalogueError:
    """Return the error for a catalogue file. `problem` is a phrase to follow `path`, such as "is missing"."""
    return DamagedCatalogueError(
        t"The catalogue is damaged: {path} {problem}. `pressmark check` lists the damage. `pressmark rebuild`"
        t" makes the index again from the stored records; if they are damaged too, restore a backup."
    )


def encode_checksummed_line(value: object) -> bytes:
    """Return `value` as one line of JSON after its digest, for a file that no manifest lists."""
    body = msgspec.json.encode(value)
    return b"%s %s\n" % (xxhash.xxh3_64_hexdigest(body).encode(), body)


def decode_checksummed_line[Value](line: bytes, value_type: type[Value]) -> Value | None:
    """Return the `value_type` that `encode_checksummed_line` put in `line`, or None if it is corrupt."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        body = line.partition(b" ")[2].removesuffix(b"\n")
        if line == encode_checksummed_line(msgspec.Raw(body)):
            return msgspec.json.decode(body, type=value_type)
    return None
