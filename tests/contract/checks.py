"""What must hold between the engine's answer and the naive one."""

import math

import numpy as np
import pytest

import pressmark
from tests.contract import naive

FACETS = ("language", "type", "collection", "location", "year", "decade")
_ARITHMETIC = {
    "sum": lambda *parts: math.fsum(parts),
    "difference": lambda first, *rest: first - math.fsum(rest),
    "product": lambda *parts: math.prod(parts),
    "quotient": lambda top, bottom: top / bottom,
    "log": math.log,
    "power": math.pow,
    "min": lambda *parts: min(parts),
    "max": lambda *parts: max(parts),
}


def approx_score(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-11)


def get_record_key(hit):
    return hit.record.id, hit.record.source


def summarize_hits(hits):
    return [(*get_record_key(hit), hit.rank, hit.score) for hit in hits]


def assert_recomputes(node):
    """A node of the JSON form, as an outside program would check it."""
    assert node["label"] and math.isfinite(node["value"])
    if node["op"] == "value":
        assert not node["parts"]
    else:
        assert node["value"] == approx_score(
            _ARITHMETIC[node["op"]](*(part["value"] for part in node["parts"]))
        ), node
    for part in node["parts"]:
        assert_recomputes(part)


def assert_explained(hits):
    for hit in hits:
        assert hit.explanation.value == approx_score(hit.score)
        assert_recomputes(hit.explanation.to_json())


def assert_agrees(catalogue, naive_index, ranker, search):
    naive_search = naive.NaiveSearch(naive_index, search)
    defaults = {item.name: item.default for item in pressmark.rankers()[ranker].parameters}
    scores = naive.SCORERS[ranker](naive_search, **defaults | search.params)
    unfiltered = naive.find_matches(ranker, naive_search)
    matches = unfiltered & naive_index.match_filters(search.filters)
    arguments = search.arguments(ranker)

    top = catalogue.search(**arguments, facets=FACETS, limit=search.offset + search.limit + 5)
    assert top.total == matches.sum()
    assert top.facets == {name: naive_index.count_facet(name, matches) for name in FACETS}
    assert [hit.rank for hit in top.hits] == list(
        range(1, min(top.total, search.offset + search.limit + 5) + 1)
    )
    doc_ids = [naive_index.doc_ids[get_record_key(hit)] for hit in top.hits]
    assert matches[doc_ids].all()
    assert [hit.score for hit in top.hits] == approx_score(scores[doc_ids].tolist())
    if search.sort == "relevance":
        # p-norm also scores negated words.
        words = [] if ranker == "boolean" else naive.list_words(search.query, ranker == "pnorm")
        _assert_ranked(naive_index, top.hits, doc_ids, scores, matches, list(map(naive_search.term, words)))
    else:
        assert doc_ids == _sort_by_year(naive_index, matches, search.sort)[: len(doc_ids)]

    page = catalogue.search(**arguments, facets=(), offset=search.offset, limit=search.limit, explain=True)
    assert page.total == top.total
    assert summarize_hits(page.hits) == summarize_hits(top.hits[search.offset :][: search.limit])
    assert_explained(page.hits[:4])


def _assert_ranked(naive_index, hits, doc_ids, scores, matches, terms):
    """Equal scores go newest first and then by id. A search that scores no `terms` is in id order."""
    assert [hit.score for hit in hits] == approx_score(np.sort(scores[matches])[::-1][: len(hits)].tolist())
    years = np.array([record.get("year", 0) if terms else 0 for record in naive_index.records], int)
    tie_ranks = np.arange(naive_index.size) - years * naive_index.size
    sort_keys = [(-hit.score, tie_ranks[doc_id]) for hit, doc_id in zip(hits, doc_ids, strict=True)]
    assert sort_keys == sorted(sort_keys)
    # Rounding may separate scores that are equal by chance, but not those computed from the same counts.
    for rank, doc_id in enumerate(doc_ids):
        earlier_ties = matches & (tie_ranks < tie_ranks[doc_id]) & (scores == scores[doc_id])
        for tf in (tf for term in terms for tf in term.tfs.values()):
            earlier_ties &= tf == tf[doc_id]
        assert set(np.flatnonzero(earlier_ties).tolist()) <= set(doc_ids[:rank])


def _sort_by_year(naive_index, matches, sort):
    sign = -1 if sort == "-year" else 1
    years = [sign * record["year"] if "year" in record else math.inf for record in naive_index.records]
    return sorted(np.flatnonzero(matches).tolist(), key=years.__getitem__)
