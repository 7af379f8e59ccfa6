"""Lists the files in directories, archives and compressed streams, within the limits."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast
from unicodedata import normalize

lazy from natsort import natsorted

from pressmark.errors import InputError
from pressmark.formats.io import limits
from pressmark.formats.io.input_file import HEAD_BYTES, InputFile, IteratorStream

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
"""What reading a missing, damaged or truncated file raises."""

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}
_UTF8_NAME_FLAG = 1 << 11
# Office documents and EPUB books are zip files, but not archives.
_PACKAGE_MEMBERS = frozenset(("[Content_Types].xml", "mimetype"))
_SYSTEM_FILE = re.compile(r"(?:^|/)(?:\.(?!\.?/)|~\$|(?:__MACOSX|Thumbs\.db|desktop\.ini)(?:/|$))")


def is_system_file(name: str) -> bool:
    """Whether the POSIX path `name` is hidden, or metadata of an operating system or office program."""
    return bool(_SYSTEM_FILE.search(name))


def _read_blocks(stream: IO[bytes], budget: limits.ExpansionBudget) -> Iterator[bytes]:
    while block := stream.read(HEAD_BYTES):
        budget.add_bytes(len(block))
        yield block


def _unpack_member(parent: InputFile, stream: IO[bytes], member_name: str = "") -> Iterator[InputFile]:
    if parent.archive_depth >= limits.ARCHIVE_DEPTH:
        raise InputError(t"its archives nest deeper than the limit of {limits.ARCHIVE_DEPTH}")
    member = InputFile(
        f"{parent.name}/{member_name}" if member_name else parent.name,
        io.BufferedReader(IteratorStream(_read_blocks(stream, parent.budget)), HEAD_BYTES),
        parent.budget,
        parent.encoding,
        parent.archive_depth + 1,
        parent.in_archive or bool(member_name),
        parent.legacy_encoding,
    )
    return unpack_file(member)


def unpack_file(file: InputFile) -> Iterator[InputFile]:
    """Yield the files in `file`, recursively, or `file` itself if it is not compressed or an archive."""
    decompressors = (decompress for magic, decompress in _DECOMPRESSORS.items() if re.match(magic, file.head))
    if decompress := next(decompressors, None):
        yield from _unpack_member(file, decompress(file.stream))
    elif file.head[257:262] == b"ustar":
        with tarfile.open(fileobj=file.stream, mode="r|") as archive:
            for member in archive:
                file.budget.add_members(1)
                if member.isfile() and not is_system_file(member.name):
                    content = cast(IO[bytes], archive.extractfile(member))
                    yield from _unpack_member(file, content, member.name.removeprefix("./"))
    elif file.zip_member_names and _PACKAGE_MEMBERS.isdisjoint(file.zip_member_names):
        for name, info in list_zip_files(file.zip_file, file.budget):
            yield from _unpack_member(file, open_zip_member(file.zip_file, info), name)
    else:
        yield file


def _get_member_name(info: zipfile.ZipInfo) -> str:
    """Return the name in NFC. macOS writes decomposed UTF-8 and does not set the flag."""
    name = info.filename
    if not info.flag_bits & _UTF8_NAME_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return normalize("NFC", name)


def list_zip_files(
    archive: zipfile.ZipFile, budget: limits.ExpansionBudget
) -> list[tuple[str, zipfile.ZipInfo]]:
    """Return the user's files in `archive`, named and in natural order. Raise InputError past a limit."""
    members = [info for info in archive.infolist() if not info.is_dir()]
    budget.add_members(len(members))
    limits.check_expansion(budget.compressed_size, sum(info.file_size for info in members))
    files = ((_get_member_name(info), info) for info in members)
    return natsorted((file for file in files if not is_system_file(file[0])), key=lambda file: file[0])


def open_zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    """Open the member `info`. Raise InputError if it is encrypted or its compression is unsupported."""
    try:
        return archive.open(info)
    except RuntimeError as error:
        raise InputError(t"{info.filename} in it cannot be unpacked ({error})") from error


def list_directory_files(directory: Path) -> list[Path]:
    """Return the user's files under `directory` in natural order, except links that lead out of it."""
    root = directory.resolve()
    paths = {path.relative_to(directory).as_posix(): path for path in directory.rglob("*")}
    return [
        paths[name]
        for name in natsorted(sorted(paths))
        if not is_system_file(name) and paths[name].is_file() and paths[name].resolve().is_relative_to(root)
    ]
