"""Scores worked out on paper, which hold the engine and the naive scorers alike to the formulas.

With title weight 2 and subject weight 1, for the query `soil salt`:

    record  title            subject       len'  tf' of soil  tf' of salt
    a       soil soils map   salt marsh    8     4            1
    b       soil                           2     2            0
    c       river map        soil, of the  7     1            0
    d       the marsh                      4     0            0

N is 4, df is 3 for soil and 1 for salt, titles average 2 words and subjects 2.5, and len' adds up to 21.
"""

from math import log, sqrt

import pytest

import pressmark
from tests.contract import naive
from tests.contract.catalogues import Import, build_catalogue
from tests.contract.checks import approx_score
from tests.contract.queries import Search, Word, any_of

RECORDS = [
    {"id": "a", "title": "soil soils map", "subject": ["salt marsh"]},
    {"id": "b", "title": "soil"},
    {"id": "c", "title": "river map", "subject": ["soil", "of the"]},
    {"id": "d", "title": "the marsh"},
]
WEIGHTS = dict.fromkeys(naive.FIELDS, 0) | {"title": 2, "subject": 1}

IDF_SOIL, IDF_SALT = log(10 / 7), log(10 / 3)
# BM25F's x, at b = 0.75.
A_SOIL, A_SALT, B_SOIL, C_SOIL = 4 / 1.375, 1 / 0.85, 2 / 0.625, 1 / 1.15
QUERY_LENGTH = sqrt(log(4 / 3) ** 2 + log(4) ** 2)


def _saturate(x):
    return x / (1.2 + x)


EXPECTED = {
    "bm25": (
        {},
        2.2 * (IDF_SOIL * _saturate(A_SOIL) + IDF_SALT * _saturate(A_SALT)),
        2.2 * IDF_SOIL * _saturate(B_SOIL),
        2.2 * IDF_SOIL * _saturate(C_SOIL),
    ),
    "lm-dirichlet": ({"mu": 21}, log(11 / 29 * 2 / 29), log(9 / 23 * 1 / 23), log(8 / 28 * 1 / 28)),
    "lm-jm": (
        {"lambda": 0.25},
        log((1 / 8 + 1 / 4) * (1 / 32 + 1 / 28)),
        log((1 / 4 + 1 / 4) * (1 / 28)),
        log((1 / 28 + 1 / 4) * (1 / 28)),
    ),
    "boolean": ({}, 1, 1, 1),
    "pnorm": (
        {},
        sqrt(((_saturate(A_SOIL) * IDF_SOIL / IDF_SALT) ** 2 + _saturate(A_SALT) ** 2) / 2),
        _saturate(B_SOIL) * IDF_SOIL / IDF_SALT / sqrt(2),
        _saturate(C_SOIL) * IDF_SOIL / IDF_SALT / sqrt(2),
    ),
    "tfidf": (
        {},
        (2 * log(4 / 3) * (1 + log(2)) / sqrt(3) + log(4) / sqrt(2)) / QUERY_LENGTH / 3,
        2 * log(4 / 3) / QUERY_LENGTH / 3,
        log(4 / 3) / sqrt(3) / QUERY_LENGTH / 3,
    ),
    "bim": ({}, log(3 / 7) + log(7 / 3), log(3 / 7), log(3 / 7)),
}


@pytest.fixture(scope="module")
def four_records(tmp_path_factory):
    directory = tmp_path_factory.mktemp("four")
    naive_index = naive.NaiveIndex(build_catalogue(directory, [Import("paper", RECORDS)]))
    with pressmark.open(directory / "catalogue") as catalogue:
        yield catalogue, naive_index


def test_scores(four_records, ranker):
    catalogue, naive_index = four_records
    params, *expected = EXPECTED[ranker]
    search = Search(any_of(Word("soil"), Word("salt")), WEIGHTS, params)
    hits = catalogue.search(**search.arguments(ranker)).hits
    assert {hit.record.id: hit.score for hit in hits} == approx_score(dict(zip("abc", expected, strict=True)))

    defaults = {"bm25": {"k1": 1.2, "b": 0.75}, "pnorm": {"p": 2, "k1": 1.2, "b": 0.75}}.get(ranker, {})
    assert naive.SCORERS[ranker](naive.NaiveSearch(naive_index, search), **defaults | params)[
        :3
    ].tolist() == approx_score(expected)


def test_pnorm_matches_partial_conjunction(four_records):
    page = four_records[0].search("soil AND salt", profile="textbook", ranker="pnorm", weights=WEIGHTS)
    soil = _saturate(B_SOIL) * IDF_SOIL / IDF_SALT
    assert [hit.record.id for hit in page.hits] == ["a", "b", "c"]
    assert page.hits[1].score == approx_score(1 - sqrt(((1 - soil) ** 2 + 1) / 2))


@pytest.mark.parametrize("ranker", ["lm-dirichlet", "lm-jm"])
def test_language_model_ignores_and_reports_unindexed_term(four_records, ranker):
    unpadded, padded = (
        four_records[0].search(query, profile="textbook", ranker=ranker, explain=True).hits
        for query in ("soil", "soil unicorn")
    )
    assert [hit.score for hit in padded] == approx_score([hit.score for hit in unpadded])
    assert "unicorn" in padded[0].explanation.to_text()


def test_pruning_keeps_doc_with_several_forms_of_one_stem(catalogue_of):
    """Three forms give (1 + ln 3) ÷ √3 = 1.21, where the word alone gives 1."""
    records = [{"id": f"a{n}", "title": "survey" if n < 700 else "survey map"} for n in range(11_000)]
    records += [{"id": "z", "title": "survey surveys surveying"}, {"id": "other", "title": "atlas"}]
    page = catalogue_of(records).search("title:survey", profile="textbook", ranker="tfidf", limit=2)
    assert [hit.record.id for hit in page.hits] == ["z", "a0"]
    assert page.hits[0].score / page.hits[1].score == pytest.approx((1 + log(3)) / sqrt(3))
