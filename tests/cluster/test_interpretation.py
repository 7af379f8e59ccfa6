"""A cluster interprets free text as the embedded index does."""

import pytest

from tests.search.test_interpretation import BOOKS

QUERIES = (
    "do you have tidal mils of the estuary 1998",
    "handbook on wave power",
    "whitlock fin",
    "the colour of slate",
    "salt roads series in order",
    "morwenna penhale",
    "what poultry likes convoys",
    "quartzit ledger",
)


def summarize_page(page):
    rows = [
        (hit.record.id, hit.missing_words, pytest.approx(hit.score)) for hit in (*page.hits, *page.closest)
    ]
    return page.total, page.closest_total, page.nearest, page.changes, page.name_searches, rows


def test_both_backends_choose_the_same_interpretation(remote, catalogue_of):
    remote.import_content(BOOKS)
    with remote.open() as on_cluster, catalogue_of(BOOKS) as embedded:
        for query in QUERIES:
            actual, expected = (catalogue.search(query, closest=True) for catalogue in (on_cluster, embedded))
            assert summarize_page(actual) == summarize_page(expected), query
