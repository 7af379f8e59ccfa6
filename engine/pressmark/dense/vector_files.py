"""Writing and merging vector files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pressmark.dense import ann_index
from pressmark.dense.vector_store import (
    FILE_PREFIXES,
    TERM_IMPACT,
    VECTOR_DIRECTORY,
    EncodingInfo,
    VectorFileEntry,
    VectorFileReader,
    compute_row_checksums,
    compute_squared_norms,
)
from pressmark.index.impact_postings import MAX_IMPACT_DOCS, write_impact_postings
from pressmark.store.array_file import ArrayWriter
from pressmark.store.file_deleter import create_unique_name
from pressmark.util.arrays import Array, counts_to_offsets
from pressmark.util.checksums import compute_checksum
from pressmark.util.files import sync_path

_ROWS_PER_CHUNK = 2_048
_MERGE_RATIO = 3
_MAX_MERGED_SPARSE_BYTES = 100_000_000
"""A file's postings are sorted in memory, which takes about six times its size."""


class VectorRows(NamedTuple):
    """Rows to write: record digests, text digests, and a function from ascending row indexes to vectors."""

    records: Array
    texts: Array
    vectors: Callable[[Array], Array]


def select_live_rows(vector_file: VectorFileReader, live_digests: Array) -> VectorRows:
    """Return the rows of `vector_file` whose record is in `live_digests`."""
    rows = np.flatnonzero(np.isin(vector_file.get_column("records"), live_digests))
    return VectorRows(
        vector_file.get_column("records")[rows],
        vector_file.get_column("texts")[rows],
        lambda index: vector_file.read_vectors(rows[index]),
    )


def _iter_vector_chunks(groups: Sequence[VectorRows], report_progress: Callable[[], None]) -> Iterator[Array]:
    for group in groups:
        rows = np.arange(len(group.records))
        for start in range(0, len(rows), _ROWS_PER_CHUNK):
            report_progress()
            yield group.vectors(rows[start : start + _ROWS_PER_CHUNK])


def _write_dense_rows(writer: ArrayWriter, encoding: EncodingInfo, chunks: Iterable[Array]) -> None:
    squares, signs = [], []

    def iter_int8_chunks() -> Iterator[Array]:
        for chunk in chunks:
            squares.append(compute_squared_norms(chunk))
            signs.append(ann_index.binarize_vectors(chunk, encoding.centre))
            yield chunk.astype(np.int8)

    writer.add_chunks("vectors", np.dtype(np.int8), iter_int8_chunks())
    writer.add("squares", np.concatenate(squares))
    writer.add_chunks("signs", np.dtype(np.uint8), signs)


def _write_byte_rows(writer: ArrayWriter, _: EncodingInfo, chunks: Iterable[Array]) -> None:
    lengths, checksums = list[int](), []

    def iter_byte_chunks() -> Iterator[Array]:
        for chunk in chunks:
            lengths.extend(map(len, chunk))
            checksums.append(compute_row_checksums(chunk))
            yield np.frombuffer(b"".join(chunk), np.uint8)

    writer.add_chunks("vectors", np.dtype(np.uint8), iter_byte_chunks())
    writer.add("offsets", counts_to_offsets(np.array(lengths)))
    writer.add("checksums", np.concatenate(checksums))


def _write_sparse_rows(writer: ArrayWriter, encoding: EncodingInfo, chunks: Iterable[Array]) -> None:
    """Write the rows, which merges and explanations read, and their postings, which searches read."""
    rows = np.concatenate(list(chunks))
    _write_byte_rows(writer, encoding, [rows])
    items = np.frombuffer(b"".join(rows), TERM_IMPACT)
    item_rows = np.arange(len(rows), dtype=np.uint32).repeat([len(row) // items.itemsize for row in rows])
    order = items["term_id"].argsort(kind="stable")
    write_impact_postings(
        writer, items["term_id"][order], item_rows[order], items["impact"][order], len(rows)
    )


_ROW_WRITERS = {
    "dense": _write_dense_rows,
    "sparse": _write_sparse_rows,
    "late_interaction": _write_byte_rows,
}


def write_vector_file(
    catalogue: Path,
    encoding: EncodingInfo,
    is_public: bool,
    groups: Sequence[VectorRows],
    report_progress: Callable[[], None],
) -> VectorFileEntry:
    """Write `groups` as a new synced file and return its entry, calling `report_progress` per chunk."""
    path = catalogue / VECTOR_DIRECTORY / f"{FILE_PREFIXES[encoding.kind]}-{create_unique_name()}.bin"
    with ArrayWriter(path) as writer:
        writer.add("records", records := np.concatenate([group.records for group in groups]))
        writer.add("texts", np.concatenate([group.texts for group in groups]))
        _ROW_WRITERS[encoding.kind](writer, encoding, _iter_vector_chunks(groups, report_progress))
    sync_path(path)
    return VectorFileEntry(path.name, is_public, len(records), compute_checksum(path))


def select_merge_candidates(
    entries: Sequence[VectorFileEntry], encoding: EncodingInfo
) -> list[VectorFileEntry]:
    """Return the smallest files, up to the last that is at most `_MERGE_RATIO` times all smaller ones."""
    ordered = sorted(entries, key=lambda entry: entry.rows)
    if encoding.kind == "sparse":
        total_bytes = np.cumsum([entry.checksum.size for entry in ordered])
        total_rows = np.cumsum([entry.rows for entry in ordered])
        fits = (total_bytes <= _MAX_MERGED_SPARSE_BYTES) & (total_rows <= MAX_IMPACT_DOCS)
        del ordered[np.count_nonzero(fits) :]
    smaller_rows = np.cumsum([0, *(entry.rows for entry in ordered)])
    sizes = (
        index + 1 for index, entry in enumerate(ordered) if entry.rows <= _MERGE_RATIO * smaller_rows[index]
    )
    return ordered[: max(sizes, default=0)]
