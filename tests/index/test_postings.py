"""The postings format and its kernels, compared with reference implementations on Python dictionaries."""

import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from pressmark.index.constants import DOC_BITS, FIELD_COUNT, POSITION_BITS
from pressmark.index.kernels import bitsets, list_scans, term_frequencies
from pressmark.index.kernels.frequency_grid import FREQUENCY_GRID
from pressmark.index.kernels.packed_ints import VALUE_BITS, PackedEncoder
from pressmark.index.kernels.positions import DOC_SHIFT, FIELD_SHIFT, read_positions
from pressmark.index.kernels.postings import merge_lists
from pressmark.index.kernels.postings_layout import DOC_FREQ, DOCS_OFFSET, FIELD, IS_EXACT_FORM
from pressmark.index.kernels.term_lookup import run_automaton
from pressmark.index.term_dictionary import _compile_pattern
from pressmark.index.writing.postings_codec import encode_lists
from pressmark.retrieval import phrase_matcher

DOC_COUNT, WORD_COUNT = 9_700, 152
SIZES = st.sampled_from([1, 5, 64, 65, 129, 303, 304, 1500, 6000])
TF_WEIGHTS = np.outer(np.arange(1, FIELD_COUNT + 1), [1.0, 10.0, 100.0])


def freeze(array):
    """Return `array` read-only, as a segment's arrays are, so that no kernel is compiled again."""
    array.flags.writeable = False
    return array


LENGTH_CODES = freeze(np.random.default_rng(0).integers(0, 3, (FIELD_COUNT, DOC_COUNT), np.uint16))


def generate_lists(rng, sizes, doc_count=DOC_COUNT):
    """Return for each of `sizes` a field, and the positions of that many docs."""
    lists = []
    for size in sizes:
        is_repeated, max_gap = rng.random() < 0.5, rng.choice([2, 30, 1 << 21])
        positions = rng.integers(1, max_gap, (size, 4)).cumsum(axis=1).tolist()
        freqs = rng.integers(2, 5, size) if is_repeated else [1] * size
        docs = np.sort(rng.choice(doc_count, size, replace=False)).tolist()
        by_doc = {doc: row[:freq] for doc, row, freq in zip(docs, positions, freqs, strict=True)}
        lists.append((int(rng.integers(2)), by_doc))
    return lists


def encode(lists, word_count=WORD_COUNT):
    """Return the postings array and table of `lists`, encoded in two batches."""
    encoder, tables = PackedEncoder(), []
    for batch in filter(None, (lists[:1], lists[1:])):
        occurrences = [
            (slot << DOC_BITS + 1 | doc) << POSITION_BITS | position
            for slot, (_, by_doc) in enumerate(batch)
            for doc, positions in by_doc.items()
            for position in positions
        ]
        tables.append(encode_lists(np.array(occurrences), word_count, encoder)[1])
    table = np.concatenate(tables)
    table[:, FIELD] = [field for field, _ in lists]
    return freeze(np.concatenate(list(encoder.finish_chunks()))), table


def read_union(postings, table, field_mask=-1):
    bitmap, repeats = np.zeros((2, WORD_COUNT), np.uint64)
    merge_lists(postings, table, field_mask, True, bitmap, repeats)
    return bitsets.to_doc_ids(bitmap).tolist(), bitsets.to_doc_ids(repeats).tolist()


def read_sums(postings, table, docs):
    groups = term_frequencies.sort_into_groups(table, np.array([len(table)]), np.array([-1]))
    sums, zeros = np.zeros((1, len(docs))), np.zeros(FIELD_COUNT, np.int64)
    masks = np.zeros((1, len(docs)), np.uint16)
    term_frequencies.accumulate_frequencies(
        postings, *groups, zeros, zeros, docs, LENGTH_CODES, TF_WEIGHTS, sums, masks, 0
    )
    return sums[0].tolist(), masks[0].tolist()


def scan_lists(postings, table, length_codes=LENGTH_CODES):
    """Return the counts, position masks and block maxima of all the docs."""
    doc_count = length_codes.shape[1]
    bitmap, masks = np.zeros(-(-doc_count // 64), np.uint64), np.zeros(doc_count, np.int64)
    counts, maxima = np.zeros(64 * len(bitmap), np.uint16), np.zeros(len(bitmap), np.uint16)
    list_scans.count_occurrences(postings, table, counts)
    list_scans.add_position_masks(postings, table, masks)
    merge_lists(postings, table, -1, True, bitmap, bitmap[:0])
    frequencies = list_scans.sum_weighted_frequencies(
        postings, table, length_codes, TF_WEIGHTS, np.empty(0), bitmap
    )
    list_scans.find_block_maxima(bitmap, frequencies, maxima)
    return counts, masks.view(np.uint64), maxima


def assert_scans_agree(lists, length_codes):
    """Compare `scan_lists` with sums over the dictionaries `lists`."""
    word_count = -(-length_codes.shape[1] // 64)
    counts, masks, maxima = scan_lists(*encode(lists, word_count), length_codes)
    expected_counts, expected_masks, frequencies = ([0] * len(array) for array in (counts, masks, counts))
    for field, by_doc in lists:
        for doc, positions in by_doc.items():
            expected_counts[doc] += len(positions)
            expected_masks[doc] |= sum({1 << min(position, 63) for position in positions})
            frequencies[doc] += len(positions) * TF_WEIGHTS[field, length_codes[field, doc]]
    assert (counts.tolist(), masks.tolist()) == (expected_counts, expected_masks)
    highest = np.reshape(frequencies, (-1, 64)).max(axis=1)
    assert (FREQUENCY_GRID[maxima] <= highest * (1 + 1e-5)).all()
    assert (highest <= FREQUENCY_GRID[maxima + 1]).all()


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.lists(SIZES, min_size=1, max_size=4))
def test_scans_agree_with_sums_over_the_postings(seed, sizes):
    assert_scans_agree(generate_lists(np.random.default_rng(seed), sizes), LENGTH_CODES)


def test_scans_read_each_posting_once_across_tiles():
    rng, doc_count = np.random.default_rng(3), 300_001
    # Two lists each of the short, the tiled and the bitmap kind, and counts that carry out of their low byte.
    lists = generate_lists(rng, [700, 700, 9000, 9000, 12_000, 12_000], doc_count)
    lists += [(0, {5: list(range(200)), doc_count - 1: list(range(600))})] * 2
    assert_scans_agree(lists, freeze(rng.integers(0, 3, (FIELD_COUNT, doc_count), np.uint16)))


@given(st.lists(st.integers(0, (1 << VALUE_BITS) - 1) | st.integers(0, 9), max_size=300), st.integers(0, 28))
def test_packed_values_follow_the_documented_layout(values, shift):
    values, encoder = [value >> shift for value in values], PackedEncoder()
    encoder.add_words(np.ones(3, np.uint64))
    assert encoder.add_values(np.array(values, np.int64)) == 0
    words = np.concatenate(list(encoder.finish_chunks()))
    bits = int.from_bytes(words.tobytes(), "little")
    for index, expected in enumerate(values):
        header = int(words[-1 - index // 128])
        minimum, address, width = header >> 36, header % 2**36 >> 5, header % 32
        assert minimum + (bits >> 128 * address + index % 128 * width) % 2**width == expected


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.lists(SIZES, min_size=1, max_size=3), SIZES)
def test_lists_are_read_exactly_at_any_list_and_query_density(seed, sizes, doc_count):
    lists = generate_lists(rng := np.random.default_rng(seed), sizes)
    postings, table = encode(lists)
    docs = np.union1d(rng.choice(DOC_COUNT, doc_count), [min(lists[0][1]), max(lists[0][1])]).astype(np.int32)
    occurrences = {doc: [] for doc in range(DOC_COUNT)}
    for field, by_doc in lists:
        for doc, positions in by_doc.items():
            occurrences[doc] += [(field, position) for position in positions]

    assert read_union(postings, table) == tuple(
        [doc for doc, items in occurrences.items() if len(items) > count] for count in (0, 1)
    )
    # The first list is that of the exact form.
    table[:, IS_EXACT_FORM], (exact_field, exact_docs) = np.arange(len(table)) == 0, lists[0]
    field_masks = [
        sum({1 << field for field, _ in occurrences[doc]}) | (doc in exact_docs) << FIELD_COUNT + exact_field
        for doc in docs.tolist()
    ]
    assert read_sums(postings, table, docs) == (
        [sum(TF_WEIGHTS[field, LENGTH_CODES[field, doc]] for field, _ in occurrences[doc]) for doc in docs],
        field_masks,
    )
    assert term_frequencies.read_field_masks(postings, DOC_COUNT, table, 2, docs).tolist() == [
        mask & (2 | 2 << FIELD_COUNT) for mask in field_masks
    ]
    assert sorted(read_positions(postings, DOC_COUNT, table, -1, docs, False).tolist()) == sorted(
        doc << DOC_SHIFT | field << FIELD_SHIFT | position
        for doc in docs.tolist()
        for field, position in occurrences[doc]
    )
    assert read_positions(postings, DOC_COUNT, table, 2, docs, True).view(np.uint64).tolist() == [
        sum({1 << min(position, 63) for field, position in occurrences[doc] if field == 1}) for doc in docs
    ]
    assert sorted(term_frequencies.find_occurrences(postings, DOC_COUNT, table, 2, docs)) == [
        (index, field, slot, len(by_doc[doc]))
        for index, (field, by_doc) in enumerate(lists)
        for slot, doc in enumerate(docs.tolist())
        if field == 1 and doc in by_doc
    ]
    assert sorted(list_scans.list_docs(postings, table, 2, DOC_COUNT).tolist()) == sorted(
        doc for field, by_doc in lists if field == 1 for doc in by_doc
    )
    bitmap = np.zeros(WORD_COUNT, np.uint64)
    merge_lists(postings, table, -1, True, bitmap, bitmap[:0])
    assert bitsets.to_doc_ids(bitmap).tolist() == [doc for doc, items in occurrences.items() if items]
    remaining = np.full(WORD_COUNT, 2**64 - 1, np.uint64)
    merge_lists(postings, table, 2, False, remaining, remaining[:0])
    assert bitsets.to_doc_ids(~remaining).tolist() == read_union(postings, table, 2)[0]


@pytest.mark.parametrize("row", [{DOCS_OFFSET: 10**6}, {DOC_FREQ: 2 * WORD_COUNT}, {FIELD: FIELD_COUNT}])
def test_an_out_of_range_list_raises_index_error(row):
    postings, table = encode([(0, {3: [0], 9: [1]})])
    table[0, list(row)] = list(row.values())
    docs = np.array([3], np.int32)
    for read in (
        lambda: read_union(postings, table),
        lambda: read_sums(postings, table, docs),
        lambda: scan_lists(postings, table),
        lambda: read_positions(postings, DOC_COUNT, table, -1, docs, False),
    ):
        with pytest.raises(IndexError):
            read()


def test_an_out_of_range_doc_id_raises_index_error():
    for repeat_word_count in (0, WORD_COUNT):
        bitmap, repeats = np.zeros(WORD_COUNT, np.uint64), np.zeros(repeat_word_count, np.uint64)
        with pytest.raises(IndexError):
            merge_lists(*encode([(0, {3: [0], 64 * WORD_COUNT: [0]})]), -1, True, bitmap, repeats)
    with pytest.raises(IndexError):
        scan_lists(*encode([(0, {3: [0], 64 * WORD_COUNT: [0]})]))
    for docs in ([-1], [DOC_COUNT], [9, 3]):
        with pytest.raises(IndexError):
            read_sums(*encode([(0, {3: [0]})]), np.array(docs, np.int32))


def test_corrupt_lists_give_results_only_for_the_requested_docs():
    rng = np.random.default_rng(1)
    valid_postings, valid_table = encode(generate_lists(rng, [5, 200, 3000, 3000]))
    for _ in range(300):
        postings, table = valid_postings.copy(), valid_table.copy()
        postings[-rng.integers(1, 200, 3)] = rng.integers(0, 2**64, 3, np.uint64) >> rng.integers(
            0, 64, 3, np.uint64
        )
        table[rng.integers(4), rng.integers(8)] = rng.integers(2**32) >> rng.integers(32)
        docs = np.unique(rng.choice(DOC_COUNT, rng.choice([3, 100, 9000]))).astype(np.int32)
        with suppress(IndexError):
            read_sums(freeze(postings), table, docs)
            read_positions(postings, DOC_COUNT, table, -1, docs, True)
            positions = read_positions(postings, DOC_COUNT, table, -1, docs, False)
            assert np.isin(positions >> DOC_SHIFT, docs).all()
            scan_lists(postings, table)


@given(st.text("abé日*?", max_size=7), st.lists(st.text("abéè日", max_size=5), max_size=30))
def test_patterns_match_as_regular_expressions_do(pattern, terms):
    text = np.frombuffer("".join(terms).encode(), np.uint8)
    offsets = freeze(np.cumsum([0, *(len(term.encode()) for term in terms)], dtype=np.uint32))
    expression = re.compile(pattern.replace("*", ".*").replace("?", ".?"))
    actual = run_automaton(text, offsets, np.arange(len(terms)), *_compile_pattern(pattern))
    assert actual.tolist() == [bool(expression.fullmatch(term)) for term in terms]


def test_an_overlong_pattern_is_refused():
    assert _compile_pattern("*" + "a" * 61)[2] == 1 << 62
    with pytest.raises(pressmark.InputError, match="too long"):
        _compile_pattern("*" + "a" * 62)


def test_position_masks_and_sorted_positions_match_the_same_records(tmp_path, monkeypatch):
    rng, words = np.random.default_rng(2), ["ash", "bay", "cove", "dell"]

    def generate_value():
        return " ".join(rng.choice([*words, "zone"], rng.choice([1, 2, 3, 30, 58]), p=[0.04] * 4 + [0.84]))

    lines = (
        f'{{"id": "{index}", "title": "{generate_value()}", "subject": '
        f'["{generate_value()}", "{generate_value()}", "{generate_value()} ash"]}}\n'
        for index in range(1500)
    )
    (tmp_path / "records.jsonl").write_text("".join(lines))
    pressmark.import_files(tmp_path / "catalogue", [tmp_path / "records.jsonl"])
    queries = [
        *(
            '"ash bay"',
            '"ash zone cove"',
            '"dell b*"',
            '"a* c*"',
            'subject:="zone ash"',
            'subject:^"bay zone"',
        ),
        *(f"ash NEAR/{distance} bay" for distance in (0, 1, 2, 5, 40, 70)),
        *('"cove zone" NEAR/3 dell', "cove NEAR/9 cove"),
    ]
    matches = []
    with pressmark.open(tmp_path / "catalogue") as catalogue:
        monkeypatch.setattr(phrase_matcher, "_MIN_BATCH_SIZE", 500)
        for min_doc_count, max_sparsity in ((10**6, 0), (1, 0), (1, 10**6)):
            monkeypatch.setattr(phrase_matcher, "_MAX_SPARSITY_TO_SCAN", max_sparsity)
            monkeypatch.setattr(phrase_matcher, "_MIN_DOCS_TO_SPLIT_BY_FIELD", min_doc_count)
            pages = (catalogue.search(query, ranker="boolean", limit=1500) for query in queries)
            matches.append([{hit.record.id for hit in page.hits} for page in pages])
    assert matches[0] == matches[1] == matches[2]
    assert all(0 < len(record_ids) < 1500 for record_ids in matches[0])
