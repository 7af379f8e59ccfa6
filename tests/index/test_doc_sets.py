"""Doc sets in every combination of their two forms, compared with Python's sets."""

import random

import numpy as np
import pytest

from pressmark.index import doc_sets
from pressmark.index.kernels.top_k import find_kth_largest

WORD_COUNT = 200


def draw_set(rng):
    """Return some docs as a Python set, and as a doc set in either form."""
    docs = set(rng.sample(range(rng.choice([600, 64 * WORD_COUNT])), rng.choice([0, 1, 5, 30, 400])))
    doc_ids = doc_sets.sort_distinct(np.array([*docs, *docs], np.int64))
    return docs, doc_sets.to_bitmap(doc_ids, WORD_COUNT) if rng.random() < 0.4 else doc_ids


def list_docs(doc_set):
    return doc_sets.to_doc_ids(doc_set).tolist()


def test_operations_agree_with_python_sets_and_change_no_argument():
    rng = random.Random(0)
    for _ in range(500):
        expected, actual = zip(*(draw_set(rng) for _ in range(4)), strict=True)
        assert list_docs(doc_sets.intersect_docs(*actual[:2])) == sorted(expected[0] & expected[1])
        assert list_docs(doc_sets.subtract_docs(*actual[:2])) == sorted(expected[0] - expected[1])
        assert list_docs(doc_sets.unite_docs(actual, WORD_COUNT)) == sorted(set().union(*expected))
        doc_ids = rng.choices(range(600), k=50)
        is_member = doc_sets.contains_docs(actual[0], np.array(doc_ids, np.int32))
        assert is_member.tolist() == [doc in expected[0] for doc in doc_ids]
        assert list(map(doc_sets.count_docs, actual)) == list(map(len, expected))
        assert list(map(list_docs, actual)) == list(map(sorted, expected))


@pytest.mark.parametrize("extremes", [[], [1e300, -1e300], [-np.inf], [1.7e308, -1.7e308]])
@pytest.mark.parametrize("scale", [0, 5e-324, 1e-9, 1])
def test_the_kth_largest_of_many_values_with_ties(extremes, scale):
    values = np.append(scale * np.random.default_rng(0).integers(-300, 300, 2_000), extremes).astype(float)
    for k in (1, 33, 1_000, len(values)):
        assert find_kth_largest(values, k) == sorted(values)[-k]
