"""Proximity and the intersection beneath it, on lists of many blocks and docs that come in clusters."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from pressmark.index.constants import DOC_BITS, FIELD_COUNT, POSITION_BITS
from pressmark.index.kernels.packed_ints import PackedEncoder
from pressmark.index.kernels.positions import DOC_SHIFT, FIELD_SHIFT, read_positions
from pressmark.index.kernels.postings_layout import FIELD
from pressmark.index.kernels.proximity import score_closest_pairs
from pressmark.index.kernels.term_frequencies import sort_into_groups
from pressmark.index.writing.postings_codec import encode_lists

DOC_COUNT = 64_000
WINDOW = 2
LISTS = [(0, 4_000), (0, 130), (2, 700), (0, 1_500), (1, 700), (2, 900), (0, 700), (1, 4_000), (1, 1)]
"""Fields and sizes. Each three make up a term."""


def draw_clustered_docs(rng, count):
    """Return about `count` ascending docs: some anywhere, and the rest in a few dense ranges."""
    starts = rng.choice([0, 9_000, 40_000, DOC_COUNT - count], count)
    clustered = starts + rng.integers(0, count, count)
    return np.union1d(clustered, rng.integers(0, DOC_COUNT, count // 8)).astype(np.int32)


def create_lists(rng):
    """Return the postings array, its table, and for each list its field and positions by doc."""
    lists, occurrences = [], []
    for slot, (field, size) in enumerate(LISTS):
        positions = rng.integers(1, 4, (2 * size, 1 + 2 * (slot % 2))).cumsum(axis=1).tolist()
        by_doc = dict(zip(draw_clustered_docs(rng, size).tolist(), positions, strict=False))
        lists.append((field, by_doc))
        occurrences += [
            (slot << DOC_BITS + 1 | doc) << POSITION_BITS | position
            for doc, doc_positions in by_doc.items()
            for position in doc_positions
        ]
    table = encode_lists(np.array(occurrences), DOC_COUNT // 64, encoder := PackedEncoder())[1]
    table[:, FIELD] = [field for field, _ in lists]
    postings = np.concatenate(list(encoder.finish_chunks()))
    postings.flags.writeable = False
    return postings, table, lists


@pytest.mark.parametrize("doc_count", [1, 9, 200, 2_000, 14_000])
def test_clustered_docs_find_their_positions_in_long_lists(doc_count):
    postings, table, lists = create_lists(rng := np.random.default_rng(doc_count))
    docs = np.union1d(draw_clustered_docs(rng, doc_count), list(lists[0][1])[-1:]).astype(np.int32)
    assert sorted(read_positions(postings, DOC_COUNT, table, -1, docs, False).tolist()) == sorted(
        doc << DOC_SHIFT | field << FIELD_SHIFT | position
        for field, by_doc in lists
        for doc in by_doc.keys() & docs.tolist()
        for position in by_doc[doc]
    )


@pytest.mark.parametrize("seed", range(4))
def test_each_pair_scores_its_best_offset_in_a_shared_field(seed):
    postings, table, lists = create_lists(rng := np.random.default_rng(seed))
    docs, weights = draw_clustered_docs(rng, (200, 800)[seed % 2]), rng.random((FIELD_COUNT, 2 * WINDOW + 1))
    field_masks, pairs = [0b111, 0b011, 0b111], [(0, 1), (1, 2), (2, 0), (2, 2)]
    occurrences = defaultdict(list)
    for index, (field, by_doc) in enumerate(lists):
        for doc, positions in by_doc.items() if field_masks[index // 3] >> field & 1 else ():
            occurrences[index // 3, doc] += [(field, position) for position in positions]

    def score_pair(first, second, doc):
        candidates = (
            weights[field, WINDOW + other - position]
            for (field, position), (other_field, other) in product(
                occurrences[first, doc], occurrences[second, doc]
            )
            if field == other_field and abs(other - position) <= WINDOW
        )
        return max(candidates, default=0)

    groups = sort_into_groups(table, np.array([3, 3, 3]), np.array(field_masks))
    doc_masks = [
        [sum({1 << field for field, _ in occurrences[term, doc]}) for doc in docs.tolist()]
        for term in range(3)
    ]
    scores = score_closest_pairs(
        *(postings, DOC_COUNT, *groups, np.array(doc_masks, np.uint16)),
        *(np.array(pairs), docs, weights, rng.permutation(FIELD_COUNT)),
    )
    assert scores.tolist() == [[score_pair(*pair, doc) for doc in docs.tolist()] for pair in pairs]
    assert np.count_nonzero(scores[:3]) > (0, 10)[seed % 2]
