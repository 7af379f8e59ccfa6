import gc
import weakref

import pytest
from msgspec.structs import replace

import pressmark

BOOKS = [
    {
        "id": "a",
        "title": "The zoo",
        "author": "Low, Ann",
        "year": "2001",
        "language": "eng",
        "call_number": "QA76",
        "subject": ["Zoos", "Hens"],
    },
    {
        "id": "b",
        "title": "Volume 10",
        "author": "Abara, Grace",
        "year": "1990",
        "language": "fre",
        "call_number": "QA9",
        "subject": "HENS.",
    },
    {"id": "c", "title": "Volume 9", "language": "eng"},
    {
        "id": "d",
        "title": "An almanac",
        "author": "Low, Ann",
        "year": "1990",
        "language": "eng",
        "subject": "Hens",
    },
]


def get_ids(page):
    return "".join(hit.record.id for hit in page.hits)


@pytest.mark.parametrize(
    ("sort", "order"),
    [
        ("year", "bdac"),
        ("-year", "abdc"),
        ("title", "dcba"),
        ("-title", "abcd"),
        ("author", "bdac"),
        ("-author", "adbc"),
        ("call_number", "bacd"),
    ],
)
def test_sorts_put_records_without_the_key_last(catalogue, sort, order):
    assert get_ids(catalogue.search(sort=sort)) == order
    assert [catalogue.explain("", item, sort=sort).rank for item in order] == [1, 2, 3, 4]


def test_within_keeps_the_selected_records(catalogue):
    selected = [("local", "d"), ("local", "c"), ("elsewhere", "a"), ("local", "gone")]
    assert get_ids(catalogue.search(within=selected)) == "cd"
    assert get_ids(catalogue.search("hens", within=iter(selected))) == "d"
    assert catalogue.search(within=[]).total == 0


def test_a_wide_facet_ignores_its_own_filter(catalogue):
    options = {"filters": {"language": ["eng"], "year": (None, 1999)}, "facets": ["language", "decade"]}
    assert catalogue.search(**options).facets == {"language": {"eng": 1}, "decade": {"1990": 1}}
    wide = catalogue.search(**options, wide_facets=True).facets
    assert wide == {"language": {"eng": 1, "fre": 1}, "decade": {"1990": 1, "2000": 1}}


def test_heading_facets_join_spellings_across_segments(catalogue):
    facets = catalogue.search(facets=["subject", "author"]).facets
    assert facets == {"subject": {"Hens": 3, "Zoos": 1}, "author": {"Low, Ann": 2, "Abara, Grace": 1}}
    assert get_ids(catalogue.search(filters={"subject": ["hens"], "-author": ["Low, Ann"]})) == "b"


def test_paging_is_stable_across_the_end_of_the_reranked_thousand(catalogue_of):
    # The first stage ties them all and takes 1,000 by id. Of those, the odd ones have the words side by side.
    titles = ["Salt and pepper and more marsh", "Salt marsh and pepper and more"]
    catalogue = catalogue_of([{"id": f"{n:04}", "title": titles[n % 2]} for n in range(1030)])
    expected = [f"{n:04}" for n in (*range(1, 1000, 2), *range(0, 1000, 2), *range(1000, 1030))]
    hits = [
        hit
        for offset in range(0, 1030, 70)
        for hit in catalogue.search("salt marsh", offset=offset, limit=70).hits
    ]
    assert [hit.record.id for hit in hits] == expected
    assert [item.record.id for item in catalogue.records("salt marsh")] == expected
    for hit in (hits[499], hits[999], hits[1001]):
        explanation = catalogue.explain("salt marsh", hit.record)
        assert (explanation.rank, explanation.value) == (hit.rank, hit.score)


def test_a_record_far_below_the_reranked_is_explained_as_the_page_has_it(catalogue_of):
    profile = replace(pressmark.profiles()["catalogue"], reranked=2)
    catalogue = catalogue_of([{"id": f"{n:02}", "title": "Salt marsh" + " more" * n} for n in range(1, 25)])
    for hit in catalogue.search("salt marsh", profile=profile, limit=4).hits:
        explanation = catalogue.explain("salt marsh", hit.record, profile=profile)
        assert (explanation.rank, explanation.value) == (hit.rank, hit.score)
    assert "“Salt marsh more”, for one, is ahead because" in explanation.sentence


@pytest.mark.parametrize("scanned", ["978014143958751299", "9780141439587 51299"])
def test_an_isbn_that_is_scanned_with_its_price_finds_its_book(catalogue_of, scanned):
    catalogue = catalogue_of([{"id": "emma", "title": "Emma", "isbn": "0141439580"}])
    assert [hit.record.id for hit in catalogue.search(scanned).hits] == ["emma"]
    assert [check.status for check in pressmark.check_isbns(catalogue, scanned)] == ["held"]


def test_a_hyphen_earns_nothing_over_a_space(catalogue_of):
    titles = {"hyphen": "Lake water-quality data", "space": "Lake water quality data", "other": "Maps"}
    catalogue = catalogue_of([{"id": key, "title": title} for key, title in titles.items()])
    first, second = catalogue.search("water quality").hits
    assert first.score == second.score


def test_closing_lets_go_of_the_files_without_a_garbage_collection(catalogue_of):
    catalogue = catalogue_of([{"id": n, "title": f"Salt marsh {n}", "subject": "Salt"} for n in range(5)])

    def run_searches():
        for profile in ("catalogue", "topic"):
            catalogue.search("salt marsh", profile=profile, facets=["subject", "year"], shares=True)
        catalogue.explain("salt marsh", "1")
        catalogue.explain("salt mersh", "1")
        catalogue.complete("sa")
        catalogue.browse("subject")

    # Loading a kernel leaves garbage of its own.
    run_searches()
    gc.collect()
    gc.disable()
    try:
        run_searches()
        index = weakref.ref(catalogue._searcher._snapshot.segments[0])
        catalogue.close()
        assert index() is None
    finally:
        gc.enable()
