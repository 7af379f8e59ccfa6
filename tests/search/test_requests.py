"""Requests are validated once, and a catalogue serves them from any thread."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import msgspec
import numpy as np
import pytest

import pressmark
from pressmark.catalogue import pages
from pressmark.ranking.profile import BoostWeights
from pressmark.ranking.traced import trace_constant
from pressmark.retrieval import SearchRequest
from pressmark.retrieval.top_docs import StageContribution
from pressmark.search import pipeline

WORDS = ("salt", "marsh", "river", "maps", "survey", "harbour")
BOOKS = [
    {"id": f"r{index}", "title": " ".join(words), "subject": [words[0]], "year": str(1990 + index % 7)}
    for index, words in enumerate(product(WORDS, repeat=3))
]


@pytest.mark.parametrize(
    "within", [["r1"], "r1", ["r100"], ("local", "r1"), [("local", 1)], [("a", "b", "c")], 7]
)
def test_within_refuses_anything_but_pairs(catalogue, within):
    with pytest.raises(pressmark.InputError, match=r"within takes \(source, id\) pairs"):
        catalogue.search("salt", within=within)


def test_a_request_can_be_searched_again_and_overridden(catalogue):
    request = SearchRequest.create("salt", within=iter([("local", "r1"), ["local", "r2"]]), sort="-year")
    for _ in range(2):
        assert [hit.record.id for hit in catalogue.search(request).hits] == ["r2", "r1"]
    assert catalogue.search(request, within=None).total == 6**3 - 5**3
    assert catalogue.search(request.update({"query": "river"})).total == 1


def format_marc(*titles):
    return "".join(
        f"=LDR  00000nam a2200000 a 4500\n=001  {number}\n=245  00$a{title}\n\n"
        for number, title in enumerate(titles, 1)
    )


def test_every_method_that_takes_a_record_takes_its_source(open_imported_catalogue):
    open_imported_catalogue({"a.mrk": format_marc("Salt maps", "Salt marsh")}, source="east").close()
    with open_imported_catalogue(
        {"b.mrk": format_marc("Salt bread", "Salt cod")}, source="west"
    ) as catalogue:
        assert catalogue.record("1", source="west").title == "Salt bread"
        assert b"Salt maps" in catalogue.original("1", source="east")
        assert "Salt maps" in str(catalogue.marc("1", source="east"))
        assert catalogue.explain("bread", "1", source="west").matched
        assert catalogue.compare("cod", "1", "2", source="west").ahead.record.title == "Salt cod"
        assert catalogue.similar("1", source="west").total == 3


def test_a_bug_is_not_reported_as_damage(catalogue, monkeypatch):
    monkeypatch.setattr(pages, "plan_query", lambda *_: [][0])
    with pytest.raises(IndexError):
        catalogue.search("salt")


def test_an_index_error_is_damage_if_a_file_has_changed(open_imported_catalogue, monkeypatch):
    with open_imported_catalogue({"a.csv": "id,title\n1,Salt maps\n"}) as catalogue:
        (path,) = catalogue.path.rglob("index.bin")
        with path.open("r+b") as file:
            first_byte = file.read(1)[0]
            file.seek(0)
            file.write(bytes([first_byte ^ 1]))
        monkeypatch.setattr(pages, "plan_query", lambda *_: [][0])
        with pytest.raises(pressmark.DamagedCatalogueError, match=r"index\.bin"):
            catalogue.search("salt")


def test_boost_weights_do_not_change_what_matches(catalogue):
    profile = msgspec.structs.replace(pressmark.profiles()["catalogue"], evidence=BoostWeights())
    for query in ("saltmarsh", "saltmarshriver", "Salt, marsh, river: unicorn"):
        assert catalogue.search(query, profile=profile).total == catalogue.search(query).total > 0


def test_a_new_reranker_orders_and_explains_the_page(catalogue, monkeypatch):
    class PreferLast:
        def rerank(self, plan, top_docs):
            doc_ids = top_docs.window[0][-1:]
            stage = StageContribution(
                "last",
                "was last",
                "it was last",
                doc_ids,
                np.full(len(doc_ids), 99.0),
                lambda _: trace_constant("was last", 99.0),
            )
            return top_docs.add_contributions(stage)

    last = catalogue.search("salt", limit=1_000).hits[-1]
    monkeypatch.setattr(pipeline, "create_rerankers", lambda *_: [PreferLast()])
    (first,) = catalogue.search("salt", limit=1).hits
    assert (first.record, first.score) == (last.record, pytest.approx(last.score + 99))
    explanation = catalogue.explain("salt", last.record)
    assert (explanation.rank, explanation.shares[-1].label, explanation.shares[-1].value) == (
        1,
        "was last",
        99,
    )


def test_threads_that_share_a_catalogue_get_the_results_of_one_thread(catalogue):
    def run_calls(shared, words):
        query = " ".join(words)
        pages = [
            shared.search(query, facets=["year", "subject"], shares=True, **options)
            for options in ({}, {"profile": "topic"}, {"ranker": "lm-dirichlet", "sort": "title"})
        ]
        return (
            [replace(page, milliseconds=0) for page in pages],
            shared.explain(query, "r8"),
            shared.spellings(query + "x"),
            shared.complete(query),
        )

    queries = list(product(WORDS, repeat=2))
    expected = [run_calls(catalogue, words) for words in queries]
    # Newly opened, so that the threads also race to fill its caches.
    with pressmark.open(catalogue.path) as shared, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda words: run_calls(shared, words), queries)) == expected
