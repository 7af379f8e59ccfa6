"""The generator of benchmarks.known_items makes each kind of query that it names."""

import pytest
from rapidfuzz.distance import OSA

pytest.importorskip("tantivy", reason="the benchmark extra is not installed")

from benchmarks.known_item_queries import QueryGenerator

ROWS = [
    {"title": "Tidal mills of Kent : a survey", "surname": "Penhale", "year": 1998},
    {"title": "Estuary birds volume one (Shore, #1)", "surname": "Oakes"},
    {"title": "Estuary birds volume two (Shore, #2)", "surname": "Oakes"},
    {"title": "Hens", "surname": "Finch", "year": 2001},
]


def generate_texts(kind, seed=1):
    return sorted(query.text for query in QueryGenerator(ROWS, seed).generate_queries(kind, 10))


def test_queries_come_from_main_titles_that_have_what_the_kind_needs():
    assert generate_texts("title") == [
        "estuary birds volume one",
        "estuary birds volume two",
        "tidal mills of kent",
    ]
    assert generate_texts("+ year") == ["tidal mills of kent 1998"]
    assert generate_texts("two words + surname") == ["tidal mills penhale"]


@pytest.mark.parametrize("seed", range(20))
def test_a_flaw_is_one_edit_or_one_word(seed):
    assert OSA.distance(generate_texts("typo in surname", seed)[-1], "tidal mills of kent penhale") == 1
    (text,) = generate_texts("wrong small word", seed)
    assert OSA.distance(text.split(), ["tidal", "mills", "of", "kent"]) == 1
