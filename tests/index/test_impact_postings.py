import io

import numpy as np
import pytest

from pressmark.index.impact_postings import compute_impact_scores, write_impact_postings
from pressmark.store.array_file import ArrayBuffer, ArrayWriter


@pytest.mark.parametrize(("doc_count", "max_density"), [(1, 1), (70, 0), (64, 1), (3_000, 1)])
def test_scores_are_the_matrix_product(doc_count, max_density):
    rng = np.random.default_rng(0)
    # From lists that are stored as bitmaps to empty ones, and one whose impacts are all 1.
    densities = max_density * 0.7 ** np.arange(40)[:, None]
    impacts = rng.integers(1, 256, (40, doc_count), np.uint8) * (rng.random((40, doc_count)) < densities)
    impacts[3] = impacts[3] > 0
    term_ids, docs = (indexes.astype(np.uint32) for indexes in impacts.nonzero())
    with ArrayWriter(stream := io.BytesIO()) as writer:
        write_impact_postings(writer, term_ids, docs, impacts[term_ids, docs], doc_count)
    query_terms = np.arange(0, 40, 3)
    weights = rng.integers(1, 500, len(query_terms))
    scores = compute_impact_scores(ArrayBuffer(stream.getvalue()), doc_count, query_terms, weights)
    assert scores.tolist() == (weights @ impacts[query_terms]).tolist()
