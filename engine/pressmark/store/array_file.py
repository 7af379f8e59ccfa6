"""A file of named NumPy arrays: the arrays, a table of contents, then its length and checksum."""

import math
import mmap
import shutil
import struct
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Self

import msgspec
import numpy as np
import xxhash
import zstandard

from pressmark.i18n import tr
from pressmark.store.array_codec import compress_array, decompress_array, is_ascending
from pressmark.util.arrays import Array as Array
from pressmark.util.checksums import FileChecksum, create_damage_error
from pressmark.util.files import map_file

_ALIGNMENT = 64
_MIN_COMPRESSED_BYTES, _MIN_RELEASED_BYTES = 4096, 8_000_000
_TRAILER = struct.Struct("<QQ")


class Section(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The location, type and checksum of one array."""

    offset: int
    dtype: str
    shape: tuple[int, ...]
    checksum: int
    """Of the bytes in the file."""
    compressed_size: int = 0
    """0 unless the array is compressed."""
    is_delta: bool = False


class ArrayWriter:
    """Writes arrays to a path or a stream. Leaving the context writes the table of contents."""

    def __init__(self, destination: Path | BinaryIO, *, compress: bool = False) -> None:
        """With `compress`, `add` compresses arrays. Readers then hold them in memory and cannot map them."""
        self._compress = compress
        self._cleanup = ExitStack()
        self._file: BinaryIO = (
            self._cleanup.enter_context(destination.open("wb"))
            if isinstance(destination, Path)
            else destination
        )
        self.sections: dict[str, Section] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        with self._cleanup:
            if not exception_type:
                contents = msgspec.msgpack.encode(self.sections)
                self._file.write(contents + _TRAILER.pack(len(contents), xxhash.xxh3_64_intdigest(contents)))

    def add(self, name: str, array: Array) -> None:
        """Append `array` as the section `name`."""
        if not self._compress or array.nbytes < _MIN_COMPRESSED_BYTES:
            self.add_chunks(name, array.dtype, [array])
            self.sections[name] = msgspec.structs.replace(self.sections[name], shape=array.shape)
            return
        is_delta = is_ascending(array)
        parts = compress_array(array, is_delta=is_delta)
        self.add_chunks(name, np.dtype(np.uint8), (np.frombuffer(part, np.uint8) for part in parts))
        frame = self.sections[name]
        self.sections[name] = Section(
            frame.offset, array.dtype.str, array.shape, frame.checksum, frame.shape[0], is_delta
        )

    def add_chunks(self, name: str, dtype: np.dtype[Any], chunks: Iterable[Array]) -> None:
        """Append the bytes of `chunks` as one flat, uncompressed array of `dtype`, one chunk at a time."""
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        offset, digest = self._file.tell(), xxhash.xxh3_64()
        for chunk in chunks:
            content = np.ascontiguousarray(chunk).reshape(-1).view(np.uint8).data
            self._file.write(content)
            digest.update(content)
        count = (self._file.tell() - offset) // dtype.itemsize
        self.sections[name] = Section(offset, dtype.str, (count,), digest.intdigest())

    def append_file(self, path: Path, sections: dict[str, Section]) -> None:
        """Append the `sections` that another writer has written to `path`, without decoding them."""
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        start = self._file.tell()
        with path.open("rb") as source:
            shutil.copyfileobj(source, self._file)
        for name, section in sections.items():
            self.sections[name] = msgspec.structs.replace(section, offset=start + section.offset)

    def add_value(self, name: str, value: object) -> None:
        """Append `value`, encoded as MessagePack, as the section `name`."""
        self.add(name, np.frombuffer(msgspec.msgpack.encode(value), np.uint8))


class ArrayBuffer(dict[str, Array]):
    """The arrays in the output of an `ArrayWriter`, by name. Each is verified and decoded on first use."""

    def __init__(self, memory: mmap.mmap | bytes, path: Path = Path("<memory>")) -> None:
        """Read the table of contents of `memory`. `path` names the source in error messages."""
        self.path, self.memory = path, memory
        length, checksum = _TRAILER.unpack(self.memory[-_TRAILER.size :].rjust(_TRAILER.size))
        contents = self.memory[max(len(memory) - _TRAILER.size - length, 0) : -_TRAILER.size]
        if xxhash.xxh3_64_intdigest(contents) != checksum:
            raise create_damage_error(path, tr(t"has a changed table of contents"))
        try:
            self.sections = msgspec.msgpack.decode(contents, type=dict[str, Section])
        except msgspec.DecodeError as error:
            raise create_damage_error(path, tr(t"has a malformed table of contents")) from error

    def __missing__(self, name: str) -> Array:
        try:
            self[name] = self._read_array(name, self.sections[name])
        except (KeyError, TypeError, ValueError, MemoryError, zstandard.ZstdError) as error:
            raise create_damage_error(self.path, tr(t"has no valid section “{name}”")) from error
        return self[name]

    def _read_array(self, name: str, section: Section) -> Array:
        size = section.compressed_size or math.prod(section.shape) * np.dtype(section.dtype).itemsize
        content = np.frombuffer(self.memory, np.uint8, size, section.offset)
        if xxhash.xxh3_64_intdigest(content.data) != section.checksum:
            raise create_damage_error(self.path, tr(t"has changed in its section “{name}”"))
        if section.compressed_size:
            array = decompress_array(content.data, section.dtype, section.shape, is_delta=section.is_delta)
        else:
            array = content.view(section.dtype).reshape(section.shape)
        if sys.platform != "win32" and size > _MIN_RELEASED_BYTES and isinstance(self.memory, mmap.mmap):
            # The checksum touched every page, and searches need fewer. They stay in the page cache.
            self.memory.madvise(mmap.MADV_DONTNEED, section.offset - section.offset % mmap.PAGESIZE, size)
        return array


class ArrayFile(ArrayBuffer):
    """The arrays of the memory-mapped file at `path`, whose size must match `checksum`."""

    def __init__(self, path: Path, checksum: FileChecksum) -> None:
        super().__init__(map_file(path, checksum), path)
