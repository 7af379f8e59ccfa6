"""Merge runs into a segment: a directory with Whoosh stored fields and one file of index arrays.

The index is sorted by facet group, so that a filter is a few ranges of a bitmap and facets are counted 64
docs at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from pressmark.index.constants import DOC_BITS, FIELD_COUNT
from pressmark.index.doc_values import KEY_COLUMNS, FacetGroup
from pressmark.index.packed_strings import PackedStrings
from pressmark.index.segment_reader import INDEX_FILE
from pressmark.index.string_table import StringInterner, write_adjacency_lists, write_string_table
from pressmark.index.writing.key_column_writer import write_hash_column, write_key_column
from pressmark.index.writing.postings_codec import write_postings
from pressmark.index.writing.runs import Run, RunReader
from pressmark.store.array_file import ArrayWriter
from pressmark.store.stored_fields.reader import DICTIONARY_FILE
from pressmark.store.stored_fields.whoosh_codec import StoredFieldWriter
from pressmark.util.arrays import Array, argsort_stable, counts_to_offsets, to_smallest_dtype
from pressmark.util.process_pool import run_in_background
from pressmark.util.progress import FractionCallback, track_part

# Whoosh holds 2 GB in a stored field, and the posting table's offsets have 32 bits.
SEGMENT_LIMITS = {"digests": 1 << DOC_BITS, "packed": 2_000_000_000, "rows": 250_000_000}
_HASH_COLUMNS = ("titles", "works")
_MIN_PARALLEL_DOCS = 5_000


def partition_runs(runs: Sequence[Run]) -> Iterator[list[Run]]:
    """Yield the `runs` that have kept rows, in groups that each fit in one segment."""
    group: list[Run] = []
    sizes = dict.fromkeys(SEGMENT_LIMITS, 0)
    for run in (run for run in runs if run.kept.any()):
        overflows = any(sizes[name] + run.get_length(name) > limit for name, limit in SEGMENT_LIMITS.items())
        if group and overflows:
            yield group
            group, sizes = [], dict.fromkeys(SEGMENT_LIMITS, 0)
        group.append(run)
        sizes = {name: size + run.get_length(name) for name, size in sizes.items()}
    if group:
        yield group


def write_segment(
    directory: Path, runs: Sequence[Run], dictionary: bytes, report_progress: FractionCallback
) -> None:
    """Create `directory` and write the kept rows of `runs`, compressed with `dictionary`, as a segment."""
    directory.mkdir(parents=True)
    columns_path = runs[0].path.with_name(f"columns-{runs[0].path.name}")
    with ArrayWriter(directory / INDEX_FILE, compress=True) as writer:
        index = IndexWriter(writer, runs)
        report_progress(0.05)
        with ArrayWriter(columns_path, compress=True) as columns:
            tasks = [partial(write_hash_column, columns, runs, index.docs, name) for name in _HASH_COLUMNS]
            tasks += [partial(write_key_column, columns, runs, index.docs, name) for name in KEY_COLUMNS]
            # Both threads spend most of their time in calls that release the GIL.
            with run_in_background(tasks, parallel=index.doc_count >= _MIN_PARALLEL_DOCS):
                index.write_field_statistics()
                report_part = track_part(report_progress, 1, 7, 10)
                write_postings(writer, runs, index.docs, index.doc_count, report_part)
                report_progress(0.8)
                _write_stored_fields(directory, runs, dictionary)
        writer.append_file(columns_path, columns.sections)


def _write_stored_fields(directory: Path, runs: Sequence[Run], dictionary: bytes) -> None:
    """Write the compression `dictionary` and the kept records of `runs` to `directory`."""
    with ArrayWriter(directory / DICTIONARY_FILE) as writer:
        writer.add("dictionary", np.frombuffer(dictionary, np.uint8))
    with StoredFieldWriter(directory) as store:
        for run in runs:
            for record, original in run.iter_kept_frames():
                store.add(record, original)


class IndexWriter:
    """Assigns doc IDs to the kept rows of `runs`, and writes the per-document arrays of their index."""

    def __init__(self, writer: ArrayWriter, runs: Sequence[RunReader]) -> None:
        self.writer, self.runs = writer, runs
        self.stored_doc_ids = self._write_facet_groups()
        self.doc_count = len(self.stored_doc_ids)
        doc_of_stored = np.empty(self.doc_count, np.int64)
        doc_of_stored[self.stored_doc_ids] = np.arange(self.doc_count)
        self.docs, offset = [], 0
        for run in runs:
            docs, kept_count = np.full(len(run.kept), -1), int(run.kept.sum())
            docs[run.kept] = doc_of_stored[offset : offset + kept_count]
            self.docs.append(docs)
            offset += kept_count
        writer.add("shelf_numbers", self.stored_doc_ids.astype(np.uint32))
        writer.add("digests", self._read_in_doc_order(lambda run: run.read_array("digests")))
        self._write_record_keys(doc_of_stored)

    def _read_in_doc_order(self, read_column: Callable[[RunReader], Array]) -> Array:
        """Return the per-row array that `read_column` gives for each run, merged and ordered by doc ID."""
        values: Array = np.concatenate([read_column(run)[run.kept] for run in self.runs])
        return values[self.stored_doc_ids]

    def _write_facet_groups(self) -> Array:
        """Write the facet groups, and return each doc's stored doc ID."""
        group_ids: dict[FacetGroup, int] = {}
        run_group_ids = []
        for run in self.runs:
            merged_ids = [
                group_ids.setdefault(group, len(group_ids))
                for group in run.read_value("groups", list[FacetGroup])
            ]
            run_group_ids.append(np.array(merged_ids)[run.read_array("groups.ids")[run.kept]])
        row_group_ids = np.concatenate(run_group_ids)
        groups = sorted(compress(group_ids, np.bincount(row_group_ids).tolist()))
        ranks = np.empty(len(group_ids), np.uint32)
        ranks[[group_ids[group] for group in groups]] = np.arange(len(groups))
        group_of_row = ranks[row_group_ids]
        order = argsort_stable(group_of_row)
        self.writer.add("classes.of_doc", group_of_row[order])
        self.writer.add("classes.starts", counts_to_offsets(np.bincount(group_of_row)))
        self.writer.add("classes.years", np.array([years for _, years in groups], np.int32).T)

        interner = StringInterner()
        values = interner.intern_all(chain.from_iterable(facet_values for facet_values, _ in groups))
        value_groups = np.repeat(np.arange(len(groups)), [len(facet_values) for facet_values, _ in groups])
        keys, ordinals = interner.sort_keys()
        write_string_table(self.writer, "facets", keys)
        write_adjacency_lists(self.writer, "facets.rows", ordinals[values], value_groups, len(keys))
        write_adjacency_lists(self.writer, "facets.of_row", value_groups, ordinals[values], len(groups))
        return order

    def _write_record_keys(self, doc_of_stored: Array) -> None:
        """Write the sorted record keys, the doc of each, and each doc's ordinal among them."""
        kept = (run.read_strings("record_keys").take(np.flatnonzero(run.kept)) for run in self.runs)
        keys = PackedStrings.concatenate(list(kept))
        order = keys.sort_indexes(np.arange(len(keys)))
        write_string_table(self.writer, "id", keys.take(order))
        docs, ranks = doc_of_stored[order].astype(np.uint32), np.empty(self.doc_count, np.uint32)
        ranks[docs] = np.arange(self.doc_count)
        self.writer.add("id.docs", docs)
        self.writer.add("id.ranks", ranks)

    def write_field_statistics(self) -> None:
        """Write field lengths, maximum frequencies and norms.

        Lengths are dictionary-encoded, so that a ranker's formula runs once per distinct length.
        """
        lengths = self._read_in_doc_order(lambda run: run.read_array("lengths").astype(np.uint32))
        distinct = np.unique(lengths)
        codes = np.zeros(int(distinct[-1]) + 1, np.uint16)
        codes[distinct] = np.arange(len(distinct))
        self.writer.add("lengths.values", distinct.astype(np.float64))
        self.writer.add("lengths.codes", codes[lengths].T)
        totals = lengths.sum(axis=0, dtype=np.int64), np.count_nonzero(lengths, axis=0)
        self.writer.add("lengths.totals", np.array(totals))
        self.writer.add("peaks", self._read_in_doc_order(lambda run: run.read_array("max_freqs")).T)
        norms = self._read_in_doc_order(lambda run: run.read_array("squared_norms"))
        for field in range(FIELD_COUNT):
            values, norm_codes = np.unique(norms[:, field], return_inverse=True)
            self.writer.add(f"norms.{field}.values", np.sqrt(values))
            self.writer.add(f"norms.{field}.codes", to_smallest_dtype(norm_codes))
