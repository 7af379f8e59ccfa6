"""A file that is being imported, readable as bytes or as text within the limits."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from pressmark.formats.io import limits
from pressmark.formats.io.encoding import StreamDecoder

HEAD_BYTES = 256 * 1024
ZIP_SIGNATURE = b"PK\x03\x04"


class IteratorStream(io.RawIOBase):
    """A readable stream over an iterator of byte blocks."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._pending = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(pending))
        buffer[:size], self._pending = pending[:size], pending[size:]
        return size


@dataclass
class InputFile:
    """A file on disk or in an archive. `stream` or `text` can be read once; `head` and `head_text` freely."""

    name: str
    stream: io.BufferedReader[Any]
    budget: limits.ExpansionBudget
    encoding: str | None = None
    """The encoding that the user chose, or None to detect it."""
    archive_depth: int = 0
    in_archive: bool = False
    legacy_encoding: str | None = None
    """As in `ReadOptions`."""
    head: bytes = field(init=False)
    """The first `HEAD_BYTES`."""

    def __post_init__(self) -> None:
        self.head = self.stream.peek(HEAD_BYTES)[:HEAD_BYTES]

    @cached_property
    def head_text(self) -> str:
        """`head` decoded, with LF line endings."""
        text = "".join(
            StreamDecoder(io.BytesIO(self.head), self.encoding, self.legacy_encoding).decode_blocks()
        )
        return re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")

    @cached_property
    def decoder(self) -> StreamDecoder:
        """The decoder behind `text`, which knows the encoding once `text` has been read."""
        return StreamDecoder(self.stream, self.encoding, self.legacy_encoding)

    @cached_property
    def text(self) -> IO[str]:
        """The content decoded, with LF line endings."""
        blocks = (block.encode(errors="replace") for block in self.decoder.decode_blocks())
        return io.TextIOWrapper(io.BufferedReader(IteratorStream(blocks)), "utf-8")

    def read_text(self) -> str:
        """Return all of `text`. Raise InputError past `WHOLE_FILE_BYTES`."""
        text = self.text.read(limits.WHOLE_FILE_BYTES + 1)
        limits.check_whole_file_size(len(text))
        return text

    @cached_property
    def seekable_stream(self) -> IO[bytes]:
        """`stream`, or its content in memory if it cannot seek."""
        if self.stream.seekable():
            return self.stream
        data = self.stream.read(limits.WHOLE_FILE_BYTES + 1)
        limits.check_whole_file_size(len(data))
        return io.BytesIO(data)

    def read_bytes(self) -> bytes:
        """Return the content from its start."""
        self.seekable_stream.seek(0)
        return self.seekable_stream.read()

    @cached_property
    def zip_file(self) -> zipfile.ZipFile:
        """The content as a zip file. Raises BadZipFile if it is not one."""
        return zipfile.ZipFile(self.seekable_stream)

    @cached_property
    def zip_member_names(self) -> frozenset[str]:
        """Empty unless this is a zip file."""
        return frozenset(self.zip_file.namelist() if self.head.startswith(ZIP_SIGNATURE) else ())


def open_input_file(path: Path, encoding: str | None = None, legacy_encoding: str | None = None) -> InputFile:
    """Open `path`. The caller closes the result's `stream`."""
    budget = limits.ExpansionBudget(path.stat().st_size)
    return InputFile(
        str(path),
        io.BufferedReader(io.FileIO(path), HEAD_BYTES),
        budget,
        encoding,
        legacy_encoding=legacy_encoding,
    )


def create_input_file(name: str, content: bytes) -> InputFile:
    """Return an input file called `name` over `content` in memory."""
    stream = io.BufferedReader(io.BytesIO(content), HEAD_BYTES)
    return InputFile(name, stream, limits.ExpansionBudget(len(content)))
