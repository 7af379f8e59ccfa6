"""Enough records for the paths that the engine keeps for frequent words, many matches and large counts."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from pressmark.retrieval.topk import candidates, max_score
from tests.contract.catalogues import RARE_WORDS, WORDS, build_catalogue, create_naive_index, generate_history
from tests.contract.checks import assert_agrees
from tests.contract.queries import Near, Not, Phrase, Search, Word, Years, all_of, any_of
from tests.contract.searches import plain_queries, searches

_WEIGHTS = {"title": 5, "author": 3, "subject": 2, "series": 1.5, "notes": 0, "publisher": 0, "fulltext": 0}
_FILTERS = {"language": ["fre"], "year": (1985, None)}
the, of, maps, soil, survey, salt, marsh = map(Word, ("the", "of", "maps", "soil", "survey", "salt", "marsh"))
mid_frequency, rare = Word(RARE_WORDS[40]), Word(RARE_WORDS[-1])

SEARCHES = {
    "the commonest word": Search(all_of(the), _WEIGHTS),
    "all of frequent words": Search(all_of(the, of, maps)),
    "all of frequent words, filtered": Search(all_of(the, of, soil), _WEIGHTS, filters=_FILTERS),
    "all of frequent and rare words": Search(all_of(the, mid_frequency, of), _WEIGHTS),
    "any of frequent words": Search(any_of(the, of, maps, soil, survey), _WEIGHTS),
    "any of frequent and rare words": Search(any_of(the, rare, of, mid_frequency), _WEIGHTS, limit=100),
    "any of them, filtered": Search(
        any_of(the, rare, marsh, mid_frequency), filters=_FILTERS | {"-type": ["Map"]}
    ),
    "a boosted frequent word": Search(any_of(Word("the", boost=50), rare, Word("salt", boost=0.1)), _WEIGHTS),
    "a repeated word": Search(any_of(of, rare, of), stemming=False),
    "many words": Search(any_of(*map(Word, (*WORDS[::3], *RARE_WORDS[:600:40]))), {"title": 0.25}),
    "large counts": Search(any_of(salt, marsh)),
    "large counts in one field": Search(all_of(Word("marsh", "abstract"), Word("salt", "abstract"))),
    "a page past the first thousand": Search(any_of(maps, mid_frequency), _WEIGHTS, offset=1100),
    "a field of no weight": Search(any_of(Word("the", "notes"), Word("soil", "title")), _WEIGHTS),
    "a wide truncation": Search(all_of(Word("ma*"), Word("b*")), _WEIGHTS),
    "broad patterns": Search(all_of(Word("*a*"), Word("*e*"), Word("*o*", "title"))),
    "a broad pattern or a word, filtered": Search(any_of(Word("*r*"), soil), _WEIGHTS, filters=_FILTERS),
    "a phrase of frequent words": Search(Phrase(("of", "the", "map"))),
    "a phrase at the end of a long field": Search(Phrase(("marsh", "marsh", "salt"), "abstract")),
    "a whole heading": Search(Phrase(("the", "of"), "subject", anchor="="), _WEIGHTS),
    "nearness": Search(Near(soil, Word("riv*"), 2), _WEIGHTS),
    "exclusions": Search(all_of(any_of(maps, rare), Not(the), Not(Phrase(("of", "of"))), Years(1900, 1990))),
    "nested clauses": Search(
        any_of(all_of(the, Not(of)), all_of(mid_frequency, any_of(soil, salt))), _WEIGHTS
    ),
    "by year": Search(any_of(of, rare), filters={"collection": ["Rare"]}, sort="-year", offset=30),
}


@pytest.fixture(scope="module")
def large_catalogue(tmp_path_factory):
    directory = tmp_path_factory.mktemp("large")
    records = build_catalogue(directory, generate_history(33_000, WORDS + RARE_WORDS, seed=2))
    with pressmark.open(directory / "catalogue") as catalogue:
        yield catalogue, create_naive_index(records, "public")


@pytest.mark.parametrize("name", SEARCHES)
def test_agrees_with_the_naive_scorer(large_catalogue, ranker, name):
    assert_agrees(*large_catalogue, ranker, SEARCHES[name])


@settings(max_examples=6)
@given(data=st.data())
def test_pruning_holds_under_any_weights_and_parameters(large_catalogue, ranker, data):
    assert_agrees(*large_catalogue, ranker, data.draw(searches(ranker, plain_queries)))


@pytest.mark.parametrize("max_kernel_terms", [0, 64])
@pytest.mark.parametrize("ranker", ["bm25", "bim", "tfidf"])
@settings(max_examples=7)
@given(data=st.data())
def test_score_tables_hold_under_any_weights_and_parameters(large_catalogue, ranker, max_kernel_terms, data):
    with (
        patch.object(max_score, "_MAX_KERNEL_TERMS", max_kernel_terms),
        patch.object(max_score, "MIN_DOCS_TO_PRUNE", 1),
        patch.object(candidates, "_MIN_DOCS_PER_RANK_FOR_MAXIMA", 0),
    ):
        assert_agrees(*large_catalogue, ranker, data.draw(searches(ranker, plain_queries)))
