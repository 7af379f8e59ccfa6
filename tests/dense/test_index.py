import numpy as np
import pytest

import pressmark
from pressmark.dense import ann_index, vector_searcher
from pressmark.dense.models.passage_encoder import normalize_vectors, quantize_vectors
from tests.dense.records import PUBLIC, TEST_ENCODER

QUERIES = ("seafaring", "evolutionary biology", "warfare", "governance", "love and marriage")


@pytest.fixture
def sample_records():
    with pressmark.open(pressmark.sample_catalogue()) as sample:
        titles = [entry.record.title for entry in sample.records()]
    return [{"id": f"w{n}", "title": title, "year": 1900 + n % 2} for n, title in enumerate(titles)]


def search_nearest(library, monkeypatch, candidate_count, *, exact=False):
    """Search with thresholds so low that a few hundred records use the approximate index."""
    monkeypatch.setattr(vector_searcher, "_MAX_EXACT_ROWS", 10_000 if exact else 10)
    monkeypatch.setattr(vector_searcher, "_CANDIDATES_PER_RESULT", 1)
    monkeypatch.setattr(vector_searcher, "_MIN_CANDIDATES", candidate_count)
    options = {"profile": "meaning", "meaning": {"nearest": 5, "least": 0}, "feedback": False}
    with library.open() as catalogue:
        return [
            [(hit.record.id, hit.score) for hit in catalogue.search(query, filters=filters, **options).hits]
            for query in QUERIES
            for filters in ({}, {"year": [1901]})
        ]


def test_the_index_agrees_with_exact_search(library, sample_records, monkeypatch):
    library.import_content(sample_records)
    pressmark.embed(library.path)
    calls, original = [], ann_index.AnnIndex.search
    monkeypatch.setattr(
        ann_index.AnnIndex, "search", lambda *arguments: calls.append(1) or original(*arguments)
    )
    expected = search_nearest(library, monkeypatch, 60, exact=True)
    assert all(expected) and not calls
    assert search_nearest(library, monkeypatch, 60) == expected and len(calls) == len(expected)


def test_approximation_is_independent_of_hidden_records_and_file_layout(library, sample_records, monkeypatch):
    public_only, public, hidden = (
        library.create_sibling("innocent"),
        sample_records[:240],
        sample_records[240:],
    )
    public_only.import_content(PUBLIC + public)
    for batch in (public[10:] + hidden, public[:10]):
        library.import_content(batch)
        pressmark.embed(library.path)
    library.import_content([record | {"access": "staff"} for record in hidden])
    pressmark.embed(public_only.path, TEST_ENCODER)
    expected = search_nearest(public_only, monkeypatch, 12)
    assert (
        search_nearest(library, monkeypatch, 12)
        == expected
        != search_nearest(public_only, monkeypatch, 12, exact=True)
    )


@pytest.mark.parametrize("width", [30, 384])
def test_estimates_are_dot_products_with_binary_codes(width):
    rng = np.random.default_rng(1)
    query, *rows = quantize_vectors(rng.normal(0.5, 1, (1_001, width))).astype(np.float32)
    rows, centre, allowed = np.array(rows), np.full(width, 0.4 / width**0.5), rng.random(1_000) < 0.5
    index = ann_index.AnnIndex(np.array_split(ann_index.binarize_vectors(rows, centre), 3), 1_000, centre)
    centred = normalize_vectors(query) - centre * 0.4**2
    levels = np.linspace(-1, 1, 16) * np.abs(centred).max()
    nearest_levels = np.abs(centred[:, None] - levels).argmin(axis=1)
    products = np.where(normalize_vectors(rows) > centre, 1, -1) @ (2 * nearest_levels - 15)
    expected = np.flatnonzero(allowed & (products > np.sort(products[allowed])[-50]))
    assert index.search(query, allowed, 50).tolist() == expected.tolist() and len(expected) > 40
