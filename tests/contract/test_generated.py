"""Every registered ranker against its naive scorer, on generated catalogues and searches."""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from pressmark.index import doc_sets, postings_reader
from pressmark.retrieval import phrase_matcher
from tests.contract import naive
from tests.contract.catalogues import build_catalogue, create_naive_index, histories
from tests.contract.checks import (
    FACETS,
    approx_score,
    assert_agrees,
    assert_explained,
    assert_recomputes,
    get_record_key,
    summarize_hits,
)
from tests.contract.queries import Search
from tests.contract.searches import filters, queries, searches


def test_every_ranker_has_a_naive_scorer():
    assert set(pressmark.rankers()) == set(naive.SCORERS)


@settings(max_examples=70)
@given(data=st.data())
def test_totals_facets_order_scores_and_pages_agree(small_catalogue, ranker, data):
    assert_agrees(*small_catalogue, ranker, data.draw(searches(ranker)))


@settings(max_examples=120)
@given(searches("boolean"))
def test_per_field_phrase_matching_agrees(small_catalogue, search):
    with patch.object(phrase_matcher, "_MIN_DOCS_TO_SPLIT_BY_FIELD", 1):
        assert_agrees(*small_catalogue, "boolean", search)


@settings(max_examples=60)
@given(searches("bm25"))
def test_matching_by_arrays_of_doc_ids_agrees(small_catalogue, search):
    with (
        patch.object(doc_sets, "_MIN_WORDS_PER_LISTED_DOC", 0),
        patch.object(postings_reader, "_MIN_POSTINGS_PER_DOC_TESTED", 0),
        patch.object(postings_reader, "_MIN_WORDS_PER_LISTED_POSTING", 0),
    ):
        assert_agrees(*small_catalogue, "bm25", search)


@settings(max_examples=25)
@given(histories, st.data())
def test_statistics_cover_only_live_visible_records(history, data):
    with tempfile.TemporaryDirectory() as directory:
        records = build_catalogue(Path(directory), history)
        for view in ("public", "staff"):
            naive_index = create_naive_index(records, view)
            with pressmark.open(Path(directory, "catalogue"), view=view) as catalogue:
                assert len(catalogue) == naive_index.size
                for ranker in pressmark.rankers():
                    assert_agrees(catalogue, naive_index, ranker, data.draw(searches(ranker)))


@settings(max_examples=15)
@given(data=st.data(), selected_filters=filters)
def test_filter_does_not_change_scores(small_catalogue, ranker, data, selected_filters):
    catalogue, naive_index = small_catalogue
    search = data.draw(searches(ranker))
    unfiltered, narrowed = (
        catalogue.search(**replace(search, filters=item).arguments(ranker), limit=naive_index.size).hits
        for item in ({}, selected_filters)
    )
    is_passing = naive_index.match_filters(selected_filters)
    kept = [hit for hit in unfiltered if is_passing[naive_index.doc_ids[get_record_key(hit)]]]
    assert [(get_record_key(hit), hit.score) for hit in narrowed] == [
        (get_record_key(hit), hit.score) for hit in kept
    ]


@settings(max_examples=15)
@given(data=st.data())
def test_explain_agrees_with_search_on_rank_and_score(small_catalogue, ranker, data):
    catalogue, naive_index = small_catalogue
    arguments = data.draw(searches(ranker)).arguments(ranker)
    hits = {get_record_key(hit): hit for hit in catalogue.search(**arguments, limit=naive_index.size).hits}
    query = arguments.pop("query")
    for record_id, source in [
        *list(hits)[:1],
        *list(hits)[-1:],
        data.draw(st.sampled_from(list(naive_index.doc_ids))),
    ]:
        explanation, hit = (
            catalogue.explain(query, record_id, source=source, **arguments),
            hits.get((record_id, source)),
        )
        assert_recomputes(explanation.to_json())
        assert explanation.sentence
        assert (explanation.matched, explanation.rank) == (hit is not None, hit and hit.rank)
        if hit:
            assert explanation.value == approx_score(hit.score)
            assert explanation.baseline + sum(
                contribution.value for contribution in explanation.shares
            ) == approx_score(hit.score)


@settings(max_examples=20)
@given(queries, filters)
def test_wide_facet_ignores_its_own_filter(small_catalogue, query, selected_filters):
    catalogue, naive_index = small_catalogue
    search = Search(query, filters=selected_filters)
    page = catalogue.search(**search.arguments("bm25"), facets=FACETS[:4], wide_facets=True)
    matches = naive.NaiveSearch(naive_index, search).matches(query)
    assert page.total == (matches & naive_index.match_filters(selected_filters)).sum()
    for name, counts in page.facets.items():
        others = {item: expected for item, expected in selected_filters.items() if item.lstrip("-") != name}
        assert counts == naive_index.count_facet(name, matches & naive_index.match_filters(others))


@pytest.mark.parametrize("profile", [*pressmark.profiles(), "feedback"])
@settings(max_examples=6)
@given(query=queries)
def test_rerankers_are_explained_and_paginate_stably(small_catalogue, ranker, profile, query):
    catalogue, _ = small_catalogue
    query_arguments = Search(query).arguments(ranker)
    stages = {"feedback": True} if profile == "feedback" else {"profile": profile}
    arguments = {name: query_arguments[name] for name in ("query", "match", "ranker")} | stages
    hits = catalogue.search(**arguments, limit=12).hits
    pages = [catalogue.search(**arguments, offset=offset, limit=4, explain=True).hits for offset in (0, 4, 8)]
    assert [item for page in pages for item in summarize_hits(page)] == summarize_hits(hits)
    assert_explained(pages[0] + pages[2])
