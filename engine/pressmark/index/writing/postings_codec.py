"""Encode and decode postings lists (see `pressmark.index.kernels.postings_layout`), and merge runs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pressmark.analysis.stemming import stem_terms
from pressmark.index.constants import DOC_BITS, FIELD_COUNT, POSITION_BITS
from pressmark.index.kernels.packed_ints import PackedEncoder, take_values
from pressmark.index.kernels.postings_layout import (
    DOC_FREQ,
    DOCS_OFFSET,
    FIELD,
    FREQS_OFFSET,
    MAX_FREQ,
    MIN_BITMAP_DENSITY,
    POSITIONS_OFFSET,
    RANK_BITS,
    STEMMER,
    TABLE_WIDTH,
    TOTAL_FREQ,
    WORDS_PER_RANK,
)
from pressmark.index.packed_strings import PackedStrings, StringPool, merge_strings
from pressmark.index.string_table import write_adjacency_lists, write_string_table
from pressmark.index.writing.inverter import TERM_SUFFIX_BYTES
from pressmark.index.writing.runs import RunReader
from pressmark.store.array_file import ArrayWriter
from pressmark.util.arrays import (
    Array,
    concatenate_ranges,
    counts_to_offsets,
    find_run_offsets,
)
from pressmark.util.process_pool import map_ahead
from pressmark.util.progress import FractionCallback

_MAX_BATCH_SLOTS = 1 << (63 - 1 - DOC_BITS - POSITION_BITS)
_MAX_BATCH_OCCURRENCES = 2_000_000


def get_bitmap_word_count(doc_count: int) -> int:
    """Return the number of 64-bit words in a bitmap of `doc_count` docs."""
    return (doc_count + 63) // 64


def _encode_bitmap(docs: Array, word_count: int) -> Array:
    """Return the `word_count` words of the bitmap of `docs`, followed by its rank directory."""
    flags = np.zeros(64 * (word_count + -word_count % WORDS_PER_RANK), np.bool_)
    flags[docs] = True
    bitmap = np.packbits(flags, bitorder="little").view(np.uint64)
    ranks = counts_to_offsets(np.bitwise_count(bitmap))[:-1:2].reshape(-1, WORDS_PER_RANK // 2)
    shifts = RANK_BITS * np.arange(WORDS_PER_RANK // 2 + 1)
    directory = np.column_stack((ranks - ranks[:, :1], ranks[:, 0])) @ (1 << shifts)
    return np.concatenate([bitmap[:word_count], directory.view(np.uint64)])


def encode_frequencies(
    docs: Array, list_starts: Array, occurrence_starts: Array, word_count: int, encoder: PackedEncoder
) -> Array:
    """Add to `encoder` the docs and frequencies of some lists, and return their table rows.

    `list_starts` are the lists' offsets in `docs`, and `occurrence_starts` the cumulative frequencies.
    """
    firsts, counts, spans = list_starts[:-1], np.diff(list_starts), occurrence_starts[list_starts]
    table = np.zeros((len(counts), TABLE_WIDTH), np.uint32)
    table[:, DOC_FREQ], table[:, TOTAL_FREQ] = counts, np.diff(spans)
    table[:, MAX_FREQ] = np.maximum.reduceat(np.diff(occurrence_starts), firsts)

    dense = counts >= MIN_BITMAP_DENSITY * word_count
    for index in np.flatnonzero(dense).tolist():
        list_docs = docs[list_starts[index] : list_starts[index + 1]]
        table[index, DOCS_OFFSET] = encoder.add_words(_encode_bitmap(list_docs, word_count))
    offset = encoder.add_values(docs[np.repeat(~dense, counts)])
    table[~dense, DOCS_OFFSET] = offset + counts_to_offsets(counts[~dense])[:-1]

    repeated = table[:, MAX_FREQ] > 1
    sizes = counts[repeated] + 1
    freq_offsets = occurrence_starts[concatenate_ranges(firsts[repeated], sizes)]
    offset = encoder.add_values(freq_offsets - np.repeat(spans[:-1][repeated], sizes))
    table[repeated, FREQS_OFFSET] = offset + counts_to_offsets(sizes)[:-1]
    return table


def encode_lists(occurrences: Array, word_count: int, encoder: PackedEncoder) -> tuple[Array, Array]:
    """Add to `encoder` the lists of sorted, packed `occurrences`, and return their slots and table rows."""
    postings = occurrences >> POSITION_BITS
    occurrence_starts = find_run_offsets(postings)
    postings = postings[occurrence_starts[:-1]]
    docs = postings.astype(np.uint32) & (1 << DOC_BITS) - 1
    list_starts = find_run_offsets(postings >> DOC_BITS)
    table = encode_frequencies(docs, list_starts, occurrence_starts, word_count, encoder)
    firsts = list_starts[:-1]
    positions = occurrences.astype(np.uint32) & (1 << POSITION_BITS) - 1
    table[:, POSITIONS_OFFSET] = encoder.add_values(positions) + occurrence_starts[firsts]
    return postings[firsts] >> DOC_BITS + 1, table


def decode_docs(postings: Array, table: Array, doc_count: int) -> Array:
    """Return the doc of each occurrence in the lists of `postings` that have the rows `table`."""
    counts, offsets = table[:, DOC_FREQ], table[:, DOCS_OFFSET]
    word_count, list_starts = get_bitmap_word_count(doc_count), counts_to_offsets(counts)
    docs, freqs = np.ones((2, list_starts[-1]), np.uint32)

    dense = counts >= MIN_BITMAP_DENSITY * word_count
    for index in np.flatnonzero(dense).tolist():
        flags = np.unpackbits(postings[offsets[index] :][:word_count].view(np.uint8), bitorder="little")
        docs[list_starts[index] : list_starts[index + 1]] = np.flatnonzero(flags.view(np.bool_))
    indexes = concatenate_ranges(offsets[~dense], counts[~dense])
    docs[np.repeat(~dense, counts)] = take_values(postings, indexes)

    repeated = table[:, MAX_FREQ] > 1
    indexes = concatenate_ranges(table[repeated, FREQS_OFFSET], counts[repeated])
    freqs[np.repeat(repeated, counts)] = take_values(postings, indexes + 1) - take_values(postings, indexes)
    return np.repeat(docs, freqs)


def decode_positions(postings: Array, table: Array) -> Array:
    """Return the position of each occurrence, in the order of `decode_docs`."""
    return take_values(postings, concatenate_ranges(table[:, POSITIONS_OFFSET], table[:, TOTAL_FREQ]))


def split_into_batches(slot_sizes: Array) -> list[int]:
    """Return the boundaries of ranges of slots or lists whose occurrences are few enough for memory."""
    offsets, boundaries = counts_to_offsets(slot_sizes), [0]
    while boundaries[-1] < len(slot_sizes):
        stop = int(np.searchsorted(offsets, offsets[boundaries[-1]] + _MAX_BATCH_OCCURRENCES, "right")) - 1
        boundaries.append(min(max(stop, boundaries[-1] + 1), boundaries[-1] + _MAX_BATCH_SLOTS))
    return boundaries


def _read_occurrences(run: RunReader, docs: Array, slots: Array, start: int, stop: int) -> Array:
    """Return the occurrences of `run` in a range of slots, packed to sort by list, doc and position."""
    low, high = np.searchsorted(slots, np.array([start, stop], slots.dtype)).tolist()
    starts = run.read_slice("slot_starts", low, high + 1).astype(np.int64)
    positions = run.read_slice("positions", starts[0], starts[-1]).astype(np.int64)
    occurrence_docs = docs[run.read_slice("rows", starts[0], starts[-1])]
    lists = np.repeat((slots[low:high] - start).astype(np.int64) << 1, np.diff(starts)) | positions & 1
    packed: Array = (lists << DOC_BITS | occurrence_docs) << POSITION_BITS | positions >> 1
    return packed if run.kept.all() else packed[occurrence_docs >= 0]


def write_postings(
    writer: ArrayWriter,
    runs: Sequence[RunReader],
    docs: Sequence[Array],
    doc_count: int,
    report_progress: FractionCallback,
) -> None:
    """Merge `runs` into postings and a term dictionary. `docs` maps each run's rows to doc IDs, or -1."""
    terms, ordinals = merge_strings(run.read_strings("terms") for run in runs)
    slots, sizes = [], np.zeros(len(terms) * FIELD_COUNT, np.int64)
    for run in runs:
        run_slots = run.read_array("slots")
        slots.append(
            ordinals.pop(0)[run_slots // FIELD_COUNT].astype(np.uint32) * np.uint32(FIELD_COUNT)
            + run_slots % FIELD_COUNT
        )
        sizes[slots[-1]] += np.diff(run.read_array("slot_starts"))
    boundaries, list_slots, tables = split_into_batches(sizes), [], []

    def read_batch(bounds: tuple[int, int]) -> Array:
        sources = zip(runs, docs, slots, strict=True)
        packed = np.concatenate([_read_occurrences(*source, *bounds) for source in sources])
        packed.sort()
        return packed

    def encode_batches(batches: Iterator[Array]) -> Iterator[Array]:
        encoder = PackedEncoder()
        for batch_index, packed in enumerate(batches):
            report_progress(batch_index / len(boundaries))
            if len(packed):
                batch_slots, table = encode_lists(packed, get_bitmap_word_count(doc_count), encoder)
                list_slots.append(batch_slots + boundaries[batch_index])
                tables.append(table)
                yield from encoder.flush_chunks()
        yield from encoder.finish_chunks()

    with map_ahead(read_batch, [*pairwise(boundaries)]) as batches:
        writer.add_chunks("postings", np.dtype(np.uint64), encode_batches(batches))
    _write_dictionary(writer, terms, np.concatenate(list_slots), np.concatenate(tables))


def _write_dictionary(writer: ArrayWriter, term_keys: PackedStrings, slots: Array, table: Array) -> None:
    """Write the list table and the term and stem tables. Lists are in term order, so a prefix is a range."""
    used, term_of_list = np.unique(slots // FIELD_COUNT, return_inverse=True)
    terms, forms = term_keys.take(used), StringPool()
    stemmers = terms.text[terms.offsets[1:] - 1]
    table[:, FIELD], table[:, STEMMER] = slots % FIELD_COUNT, stemmers[term_of_list]
    writer.add("lists", table)
    writer.add("stemmers", np.unique(stemmers))

    form_ids = forms.intern_ranges(terms.text, terms.offsets[:-1], terms.offsets[1:] - TERM_SUFFIX_BYTES)
    write_string_table(writer, "words", words := forms.get_strings())
    writer.add("words.lists", find_run_offsets(form_ids[term_of_list]).astype(np.uint32))

    terms_by_stemmer = {stemmer: stemmers == stemmer for stemmer in np.unique(stemmers).tolist()}
    stems, ordinals = merge_strings(
        PackedStrings.from_strings(stem_terms(stemmer, words.take(form_ids[mask]).to_list()))
        for stemmer, mask in terms_by_stemmer.items()
    )
    stem_of_term = np.empty(len(terms), np.uint32)
    for mask, stem_ordinals in zip(terms_by_stemmer.values(), ordinals, strict=True):
        stem_of_term[mask] = stem_ordinals
    write_string_table(writer, "stems", stems)
    write_adjacency_lists(writer, "stems.rows", stem_of_term[term_of_list], np.arange(len(table)), len(stems))
