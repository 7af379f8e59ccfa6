"""A page does less work than a full search, and must not differ from it."""

import random

import pytest

import pressmark
from pressmark.query.parser import parse
from pressmark.rerank.proximity import ProximityReranker
from pressmark.retrieval import SearchRequest

WORDS = ("salt", "marsh", "river", "maps", "survey", "harbour", "tidal", "of")


def create_books(count):
    rng = random.Random(1)
    return [
        {
            "id": f"r{index}",
            "title": " ".join(rng.choices(WORDS, k=rng.randint(2, 7))),
            "subject": [" ".join(rng.choices(WORDS, k=3))],
            "abstract": " ".join(rng.choices(WORDS, k=rng.randint(0, 9))),
            "year": str(1990 + index % 7),
        }
        for index in range(count)
    ]


BOOKS = create_books(2_000)


@pytest.mark.parametrize("seed", range(12))
def test_pages_equal_slices_of_the_fully_reranked_window(catalogue, seed):
    rng = random.Random(seed)
    request = SearchRequest.create(
        " ".join(rng.sample(WORDS, rng.randint(2, 4))),
        match=rng.choice([None, "any"]),
        ranker=rng.choice(["bm25", "bm25", "lm-dirichlet", "tfidf"]),
    )
    result = catalogue.run_search(request, 1_200)
    ids = [record.id for record in result.reader.snapshot.read_records(result.top_docs.doc_ids)]
    expected = list(zip(ids, result.top_docs.scores.tolist(), strict=True))
    for offset, limit in ((0, 1), (0, 20), (20, 20), (130, 5), (990, 20)):
        hits = catalogue.search(request, offset=offset, limit=limit).hits
        assert [(hit.record.id, hit.score) for hit in hits] == expected[offset : offset + limit]
    hit = catalogue.search(request).hits[-1]
    explanation = catalogue.explain(request, hit.record)
    assert (explanation.rank, explanation.value) == (20, pytest.approx(hit.score))


def test_a_page_reranks_less_than_the_window(catalogue, monkeypatch):
    doc_counts, compute_contribution = [], ProximityReranker.compute_contribution

    def count_docs(self, scorer, doc_ids):
        doc_counts.append(len(doc_ids))
        return compute_contribution(self, scorer, doc_ids)

    monkeypatch.setattr(ProximityReranker, "compute_contribution", count_docs)
    assert catalogue.search("salt marsh", match="any").total > 1_000
    assert 20 <= sum(doc_counts) < 1_000


def test_no_doc_gains_more_from_proximity_than_its_own_bound(catalogue):
    result = catalogue.run_search(SearchRequest.create("salt marsh of maps", match="any"), 1_000)
    reranker = ProximityReranker.create(0.2, result.plan, result.ranker)
    gains = reranker.compute_contribution(result.top_docs.scorer, result.top_docs.window[0]).values
    bounds = reranker.get_doc_upper_bounds(result.top_docs)
    assert (gains <= bounds + 1e-12).all()
    assert bounds.min() < reranker.get_upper_bound(result.ranker) / 2


@pytest.mark.parametrize("text", ['salt "marsh river"', 'salt "marsh river maps survey"', "salt marsh"])
def test_the_first_records_of_a_conjunction_are_those_with_the_lowest_ids(catalogue, text):
    request = SearchRequest.create(text, ranker="boolean", match="all")
    expected = [hit.record.id for hit in catalogue.search(request, limit=3).hits]
    result = catalogue.run_search(SearchRequest.create(""), 0)
    records = result.backend.find_records(parse(text), result.plan.scope, 3)
    assert [record.id for record in records] == expected != []


def test_skip_if_sees_the_changes_before_any_row_is_retrieved(catalogue):
    page = catalogue.search("salt harbuor", skip_if=lambda page: bool(page.changes))
    assert (page.total, page.hits, [change.replacement for change in page.changes]) == (0, [], ["harbour"])
    assert len(catalogue.search("salt harbour", skip_if=lambda page: bool(page.changes)).hits) == 20


@pytest.mark.parametrize("text", ["salt marsh", "salt harbuor", '"salt marsh" OR tid*'])
def test_a_search_cancelled_at_any_check_leaves_later_results_unchanged(catalogue, text):
    def search(opened):
        return [(hit.record.id, hit.score) for hit in opened.search(text, closest=True, group="work").hits]

    expected, cancelled_count = search(catalogue), 0
    with pressmark.open(catalogue.path) as fresh:
        while True:
            responses = iter([False] * cancelled_count + [True])
            try:
                with pressmark.monitor_searches(responses.__next__):
                    assert search(fresh) == expected
                break
            except pressmark.CancelledError:
                cancelled_count += 1
    assert cancelled_count > 0
