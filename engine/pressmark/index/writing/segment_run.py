"""Turn a segment back into a run, so that it can be merged without analysing its records again."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from pressmark.index.constants import FIELD_COUNT
from pressmark.index.doc_values import KEY_COLUMNS
from pressmark.index.kernels.postings_layout import FIELD, MAX_FREQ, STEMMER, TOTAL_FREQ
from pressmark.index.packed_strings import PackedStrings
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.writing.inverter import make_term_key
from pressmark.index.writing.postings_codec import decode_docs, decode_positions, split_into_batches
from pressmark.index.writing.runs import Run, write_strings
from pressmark.store.array_file import ArrayWriter
from pressmark.util.arrays import Array, argsort_stable, counts_to_offsets, find_run_offsets
from pressmark.util.files import delete_file


def write_segment_run(
    path: Path, segment: SegmentReader, record_runs: Sequence[Run], check_cancelled: Callable[[], None]
) -> Run:
    """Write to `path` a run with the index of `segment` and the records of `record_runs`, and return it.

    `record_runs` hold the live records in stored order, and are deleted. Deleted docs become the last rows,
    which are not kept, so the merge leaves out every term and key that only they have.
    """
    doc_of_row = argsort_stable(segment.stored_doc_ids + segment.max_doc * ~segment.live_docs)
    row_of_doc = argsort_stable(doc_of_row)
    with ArrayWriter(path) as writer:
        _write_records(writer, record_runs, segment.max_doc)
        for run in record_runs:
            delete_file(run.path)
        check_cancelled()
        _write_doc_values(writer, segment, doc_of_row)
        check_cancelled()
        _write_occurrences(writer, segment, row_of_doc)
        check_cancelled()
        _write_keys(writer, segment, row_of_doc)
    return Run(path, writer.sections, segment.live_docs[doc_of_row])


def _write_records(writer: ArrayWriter, record_runs: Sequence[Run], row_count: int) -> None:
    """Write the frames and digests of `record_runs`, followed by empty rows up to `row_count`."""
    writer.add_chunks("packed", np.dtype(np.uint8), (run.read_array("packed") for run in record_runs))
    sizes = np.concatenate([np.diff(run.read_array("packed.offsets")) for run in record_runs])
    writer.add("packed.offsets", counts_to_offsets(np.pad(sizes, (0, 2 * row_count - len(sizes)))))
    digests = np.concatenate([run.read_array("digests") for run in record_runs])
    writer.add("digests", np.pad(digests, (0, row_count - len(digests))))


def _write_doc_values(writer: ArrayWriter, segment: SegmentReader, doc_of_row: Array) -> None:
    """Write the sections that have one value for each row."""
    keys, groups = segment.record_keys, segment.facet_groups
    write_strings(writer, "record_keys", keys.table.read_all().take(keys.ordinals[doc_of_row]))
    writer.add("lengths", segment.field_lengths.get_lengths(doc_of_row).astype(np.uint32))
    writer.add("max_freqs", segment.max_term_freqs[:, doc_of_row].T)
    # In IEEE 754 arithmetic, the square root of the square of a norm is exactly that norm.
    norms = np.column_stack([segment.get_norms(field, doc_of_row) for field in range(FIELD_COUNT)])
    writer.add("squared_norms", np.square(norms))
    writer.add("groups.ids", groups.group_of_doc[doc_of_row])
    facet_values, ordinals = groups.values.read_all().to_list(), groups.values.row_ordinals
    writer.add_value(
        "groups",
        [
            ([facet_values[ordinal] for ordinal in ordinals[group].tolist()], years)
            for group, years in enumerate(groups.years.T.tolist())
        ],
    )


def _write_occurrences(writer: ArrayWriter, segment: SegmentReader, row_of_doc: Array) -> None:
    """Write the sections of `InvertedBatch` that hold the terms and their occurrences."""
    dictionary, postings = segment.term_dictionary, segment.postings
    table, words = dictionary.list_table, dictionary.terms.read_all().to_list()
    word_of_list = np.repeat(np.arange(len(words)), np.diff(dictionary.list_starts))
    term_starts = find_run_offsets(word_of_list << 32 | table[:, STEMMER])
    term_words = map(words.__getitem__, word_of_list[term_starts[:-1]].tolist())
    terms = map(make_term_key, term_words, table[term_starts[:-1], STEMMER].tolist(), strict=True)
    write_strings(writer, "terms", PackedStrings.from_strings(terms))

    term_of_list = np.repeat(np.arange(len(term_starts) - 1), np.diff(term_starts))
    slot_of_list = term_of_list * FIELD_COUNT + table[:, FIELD]
    slot_lists = find_run_offsets(slot_of_list)
    writer.add("slots", slot_of_list[slot_lists[:-1]].astype(np.uint32))
    writer.add("slot_starts", counts_to_offsets(table[:, TOTAL_FREQ])[slot_lists])

    batches = [table[start:stop] for start, stop in pairwise(split_into_batches(table[:, TOTAL_FREQ]))]

    def iter_positions() -> Iterator[Array]:
        for lists in batches:
            is_repeated = np.repeat(lists[:, MAX_FREQ] > 1, lists[:, TOTAL_FREQ])
            yield decode_positions(postings, lists) << 1 | is_repeated

    rows = (row_of_doc[decode_docs(postings, lists, segment.max_doc)] for lists in batches)
    writer.add_chunks("rows", np.dtype(np.uint32), rows)
    writer.add_chunks("positions", np.dtype(np.uint32), iter_positions())


def _write_keys(writer: ArrayWriter, segment: SegmentReader, row_of_doc: Array) -> None:
    """Write the hash columns and the key columns."""
    for name, index in (("titles", segment.title_hashes), ("works", segment.work_hashes)):
        writer.add(f"{name}.hashes", index.hashes)
        writer.add(f"{name}.rows", row_of_doc[index.docs])
    for name, column in KEY_COLUMNS.items():
        table = segment.get_string_table(name)
        # Only the doc values know the order of a doc's keys.
        if column.has_doc_values:
            docs, ordinals = table.row_ordinals.list_pairs()
        else:
            ordinals, docs = table.rows.list_pairs()
        writer.add(f"{name}.ids", ordinals)
        writer.add(f"{name}.rows", row_of_doc[docs])
        write_strings(writer, f"{name}.keys", table.read_all())
