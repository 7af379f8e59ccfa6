"""Sorted runs: batches of analysed, compressed records that wait to be merged into a segment."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pressmark.errors import CatalogueError
from pressmark.index.doc_values import (
    KEY_COLUMNS,
    FacetGroup,
    compute_title_hashes,
    get_facet_group,
    get_record_key,
)
from pressmark.index.packed_strings import PackedStrings, StringPool
from pressmark.index.string_table import StringInterner
from pressmark.index.work_hashes import compute_work_hashes
from pressmark.index.writing.inverter import Inverter
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.array_file import ArrayWriter, Section
from pressmark.store.record_codec import RecordDecompressor, StoredEntry
from pressmark.util.arrays import Array, counts_to_offsets, gather_ranges, to_smallest_dtype

MAX_RUN_ROWS = 1 << 16
"""The limit for a run that is written from records."""
_ROWS_PER_READ = 1_000


class RunReader(ABC):
    """The sections of a run, on disk or in memory."""

    sections: dict[str, Section]
    kept: Array
    """By row, whether it goes into the segment."""

    @abstractmethod
    def read_slice(self, name: str, start: int, stop: int) -> Array:
        """Return a copy of items `start` to `stop` of the flattened section `name`."""

    def get_length(self, name: str) -> int:
        """Return the first dimension of the section `name`."""
        return self.sections[name].shape[0]

    def read_array(self, name: str) -> Array:
        """Return all of the section `name`."""
        shape = self.sections[name].shape
        return self.read_slice(name, 0, math.prod(shape)).reshape(shape)

    def read_strings(self, name: str) -> PackedStrings:
        """Return the strings that `write_strings` wrote as `name`."""
        return PackedStrings(self.read_array(f"{name}.text"), self.read_array(f"{name}.offsets"))

    def read_value(self, name: str, value_type: Any = list[str]) -> Any:
        """Return the MessagePack section `name`, decoded as `value_type`."""
        return msgspec.msgpack.decode(self.read_array(name).data, type=value_type)


@dataclass
class Run(RunReader):
    """A run in the file `path`, read in slices and not mapped, so that an import's memory stays bounded."""

    path: Path
    sections: dict[str, Section]
    kept: Array

    def read_slice(self, name: str, start: int, stop: int) -> Array:
        section = self.sections[name]
        items = np.empty(stop - start, section.dtype)
        with self.path.open("rb") as stream:
            stream.seek(section.offset + start * items.itemsize)
            if stream.readinto(items) != items.nbytes:
                raise CatalogueError(t"The temporary file {self.path} was truncated while it was in use.")
        return items

    @property
    def is_analyzed(self) -> bool:
        """Whether it has more than its records, and so can be merged into a segment."""
        return "lengths" in self.sections

    @cached_property
    def frame_offsets(self) -> Array:
        """The offset of each row's compressed record and original, followed by their total size."""
        return self.read_array("packed.offsets")

    def read_entry(self, row: int, decompressor: RecordDecompressor) -> StoredEntry:
        """Return the record at `row` with its originals."""
        start, middle, stop = self.frame_offsets[2 * row : 2 * row + 3].tolist()
        packed = self.read_slice("packed", start, stop).tobytes()
        record = decompressor.decode_record(packed[: middle - start])
        return StoredEntry(record, *decompressor.decode_originals(packed[middle - start :]))

    def iter_kept_records(self, decompressor: RecordDecompressor) -> Iterator[StoredRecord]:
        """Yield the records of the kept rows with their original bytes. No entry may be shared."""
        for record, original in self.iter_kept_frames():
            yield StoredRecord(decompressor.decode_record(record), decompressor.decode_original(original))

    def iter_kept_frames(self) -> Iterator[tuple[bytes, bytes]]:
        """Yield the compressed record and original of each kept row."""
        all_offsets = self.read_array("packed.offsets")
        for first_row in range(0, len(self.kept), _ROWS_PER_READ):
            stop_row = first_row + _ROWS_PER_READ
            file_offsets = all_offsets[2 * first_row : 2 * stop_row + 1]
            packed = self.read_slice("packed", file_offsets[0], file_offsets[-1]).tobytes()
            offsets = (file_offsets - file_offsets[0]).tolist()
            rows = zip(offsets[:-1:2], offsets[1::2], offsets[2::2], strict=True)
            for start, middle, stop in compress(rows, self.kept[first_row:stop_row].tolist()):
                yield packed[start:middle], packed[middle:stop]


def _repeat_row_indexes(groups: Sequence[Any]) -> Array:
    """Return each row's index, repeated once per item of its group."""
    return np.repeat(np.arange(len(groups), dtype=np.uint16), list(map(len, groups)))


def write_strings(writer: ArrayWriter, name: str, strings: PackedStrings) -> None:
    """Write `strings` as the sections that `RunReader.read_strings(name)` reads."""
    writer.add(f"{name}.text", strings.text)
    writer.add(f"{name}.offsets", strings.offsets)


def _write_hashes(writer: ArrayWriter, name: str, hashes: Sequence[Sequence[int]]) -> None:
    """Write the hash column `name` from the `hashes` of each row."""
    writer.add(f"{name}.hashes", np.fromiter(chain.from_iterable(hashes), np.uint64))
    writer.add(f"{name}.rows", _repeat_row_indexes(hashes))


def write_run_keys(writer: ArrayWriter, name: str, records: Sequence[Record]) -> None:
    """Write each row's distinct keys in the column `name`, in value order. Each value is analysed once."""
    column, distinct_values, pool = KEY_COLUMNS[name], StringInterner(), StringPool()
    values = list(map(column.values, records))
    value_ids = distinct_values.intern_all(chain.from_iterable(values))
    keys = list(map(column.keys, distinct_values))
    key_offsets = counts_to_offsets(np.fromiter(map(len, keys), np.int64, len(keys)))
    # The empty key gets the ID 0.
    key_ids = pool.intern(PackedStrings.from_strings(chain([""], chain.from_iterable(keys))))[1:]
    key_ids = key_ids[gather_ranges(key_offsets, value_ids)]
    rows = np.repeat(_repeat_row_indexes(values), np.diff(key_offsets)[value_ids])
    kept = np.sort(np.unique(rows.astype(np.int64) << 32 | key_ids, return_index=True)[1])
    kept = kept[key_ids[kept] > 0]
    writer.add(f"{name}.ids", key_ids[kept] - 1)
    writer.add(f"{name}.rows", rows[kept])
    write_strings(writer, f"{name}.keys", pool.get_strings(1))


def write_run_analysis(
    writer: ArrayWriter, records: Sequence[Record], digests: Sequence[int], inverter: Inverter
) -> None:
    """Write the digests, record keys, inverted text, title hashes and facet groups of `records`."""
    writer.add("digests", np.array(digests, np.uint64))
    write_strings(writer, "record_keys", PackedStrings.from_strings(map(get_record_key, records)))

    inverted = inverter.invert(records)
    write_strings(writer, "terms", inverted.terms)
    for name in ("slots", "slot_starts", "rows", "positions", "lengths", "max_freqs"):
        writer.add(name, to_smallest_dtype(getattr(inverted, name)))
    writer.add("squared_norms", inverted.squared_norms)

    _write_hashes(writer, "titles", list(map(compute_title_hashes, records)))
    groups: dict[FacetGroup, int] = {}
    group_ids = [groups.setdefault(get_facet_group(record), len(groups)) for record in records]
    writer.add("groups.ids", np.array(group_ids, np.uint32))
    writer.add_value("groups", list(groups))


def write_run(
    path: Path,
    records: Sequence[Record],
    frames: Iterable[tuple[bytes, bytes]],
    digests: Sequence[int],
    inverter: Inverter | None,
) -> Run:
    """Write `records` to `path`, with the compressed record and original of each, and return the run.

    Without `inverter` it holds only `frames` and `digests`, and cannot be merged into a segment.
    """
    with ArrayWriter(path) as writer:
        packed = list(chain.from_iterable(frames))
        writer.add("packed", np.frombuffer(b"".join(packed), np.uint8))
        writer.add("packed.offsets", counts_to_offsets(np.fromiter(map(len, packed), np.int64)))
        if inverter:
            write_run_analysis(writer, records, digests, inverter)
            _write_hashes(writer, "works", list(map(compute_work_hashes, records)))
            for name in KEY_COLUMNS:
                write_run_keys(writer, name, records)
        else:
            writer.add("digests", np.array(digests, np.uint64))
    return Run(path, writer.sections, np.ones(len(records), np.bool_))
