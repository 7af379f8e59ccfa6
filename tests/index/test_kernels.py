"""The compiled kernels, compared with reference implementations on Python sets and lists."""

from bisect import bisect_left, bisect_right
from collections import Counter
from io import BytesIO
from itertools import accumulate
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.index import compressed_string_table
from pressmark.index.kernels import bitsets, facets, positions
from pressmark.index.kernels.term_lookup import contains_keys, encode_null_terminated
from pressmark.index.kernels.top_k import find_kth_largest, select_top_k
from pressmark.index.key_bounds import find_key_bounds
from pressmark.index.packed_strings import PackedStrings
from pressmark.index.string_table import PlainStringTable, write_string_table
from pressmark.store.array_file import ArrayBuffer, ArrayWriter

BITMAP_WORD_COUNT = 300
doc_sets = st.sets(st.integers(0, BITMAP_WORD_COUNT * 64 - 1) | st.integers(0, 130), max_size=60)


def make_bitmap(docs):
    return np.frombuffer(
        sum(1 << doc for doc in docs).to_bytes(BITMAP_WORD_COUNT * 8, "little"), np.uint64
    ).copy()


def list_docs(doc_bitmap):
    return bitsets.to_doc_ids(doc_bitmap).tolist()


@given(doc_sets)
def test_bitmap_round_trip(docs):
    actual_bitmap = np.zeros(BITMAP_WORD_COUNT, np.uint64)
    bitsets.set_bits(actual_bitmap, np.array(list(docs), np.int32))
    assert actual_bitmap.tolist() == make_bitmap(docs).tolist()
    assert list_docs(actual_bitmap) == sorted(docs)
    assert bitsets.count_bits(actual_bitmap) == len(docs)


@given(st.lists(st.tuples(doc_sets, st.integers(0, 40)), min_size=1, max_size=19), doc_sets, st.data())
def test_bit_sliced_sums(weighted, extra_docs, data):
    candidates = extra_docs.union(*(docs for docs, _ in weighted[::2])) | {0}
    sums = {doc: sum(weight for docs, weight in weighted if doc in docs) for doc in candidates}
    weights = np.array([weight for _, weight in weighted])
    bit_slices = bitsets.sum_bit_sliced(
        [make_bitmap(docs) for docs, _ in weighted], weights, int(weights.sum()).bit_length()
    )

    min_sum = data.draw(st.integers(-1, max(sums.values()) + 70))
    assert list_docs(bitsets.select_at_least(bit_slices, min_sum, make_bitmap(candidates))) == sorted(
        doc for doc, value in sums.items() if value >= min_sum
    )
    k = data.draw(st.integers(1, len(candidates)))
    assert bitsets.find_kth_largest_sum(bit_slices, k, make_bitmap(candidates)) == sorted(sums.values())[-k]


@given(st.lists(st.tuples(st.integers(1, 200), st.booleans()), min_size=1, max_size=90), doc_sets)
def test_facet_groups_are_selected_and_counted(groups, docs):
    starts = np.array([0, *accumulate(size for size, _ in groups)])
    group_of_doc = [group for group, (size, _) in enumerate(groups) for _ in range(size)]
    filled = np.zeros(BITMAP_WORD_COUNT, np.uint64)
    facets.set_group_ranges(filled, starts, np.array([is_selected for _, is_selected in groups]))
    assert list_docs(filled) == [doc for doc, group in enumerate(group_of_doc) if groups[group][1]]

    docs = {doc for doc in docs if doc < len(group_of_doc)}
    expected = Counter(group_of_doc[doc] for doc in docs)
    assert dict(facets.count_groups(make_bitmap(docs), starts).tolist()) == expected
    assert dict(facets.count_listed_groups(np.array(sorted(docs), np.int32), starts).tolist()) == expected


@pytest.mark.parametrize(
    ("write_table", "table_type"),
    [
        (write_string_table, PlainStringTable),
        (
            compressed_string_table.write_compressed_string_table,
            compressed_string_table.CompressedStringTable,
        ),
    ],
)
@given(*[st.sets(st.text("abé", max_size=4)).map(sorted)] * 2)
def test_find_key_bounds_matches_bisect(write_table, table_type, keys, others):
    def make_table(texts):
        with ArrayWriter(stream := BytesIO()) as writer:
            write_table(writer, "keys", PackedStrings.from_strings(texts))
            writer.add("keys.rows.starts", np.zeros(len(texts) + 1))
        return table_type(ArrayBuffer(stream.getvalue()), "keys")

    with patch.multiple(compressed_string_table, _BLOCK_SIZE=3, _BLOCKS_PER_BATCH=2):
        source, target = make_table(keys), make_table(others)
        assert target.read_all().to_list() == others
        assert [target[index] for index in range(len(target))] == others
        assert [len(target.find_exact(key)) for key in keys] == [key in others for key in keys]
        lower_bounds, upper_bounds = find_key_bounds(source, target)
    assert lower_bounds.tolist() == [bisect_left(others, key) for key in keys]
    assert upper_bounds.tolist() == [bisect_right(others, key) for key in keys]
    if isinstance(target, PlainStringTable):
        assert contains_keys(encode_null_terminated(keys), target.text, target.offsets).tolist() == [
            key in others for key in keys
        ]


@given(st.lists(st.integers(-5, 5) | st.floats(-1e9, 1e9), min_size=1, max_size=80), st.data())
def test_find_kth_largest(values, data):
    k = data.draw(st.integers(1, len(values)))
    assert find_kth_largest(np.array(values, np.float64), k) == sorted(values)[-k]


@given(doc_sets, doc_sets, st.integers(-3, 3))
def test_match_at_distance(starts, others, distance):
    actual = positions.match_at_distance(
        np.array(sorted(starts), np.int64), np.array(sorted(others), np.int64), distance
    )
    assert actual.tolist() == sorted(index for index in starts if index + distance in others)


@given(doc_sets, doc_sets, st.integers(1, 3), st.integers(0, 400))
def test_match_within_distance(starts, others, length, distance):
    arrays = np.array(sorted(starts), np.int64), np.array(sorted(others), np.int64)
    actual, following = positions.match_within_distance(arrays[0], length, arrays[1], distance)
    expected = {
        index: [other for other in others if 0 <= other - index - length <= distance]
        for index in sorted(starts)
    }
    assert list(zip(actual, following, strict=True)) == [
        (index, min(followers)) for index, followers in expected.items() if followers
    ]


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=60), st.randoms(), st.data())
def test_select_top_k_breaks_ties_by_rank(values, rng, data):
    k, indexes = data.draw(st.integers(1, len(values) - 1)), range(len(values))
    docs, ranks = (rng.sample(indexes, len(values)) for _ in range(2))
    actual = select_top_k(np.array(values, np.float64), np.array(docs, np.int32), np.array(ranks), k)
    assert actual.tolist() == sorted(
        sorted(indexes, key=lambda index: (-values[index], ranks[docs[index]]))[:k]
    )
