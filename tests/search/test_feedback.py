from math import log

import pytest

import pressmark

BOOKS = [
    {"id": "a", "title": "Otter rivers", "abstract": "Weirs", "year": "1990"},
    {"id": "b", "title": "Otter islands", "year": "1990"},
    {"id": "c", "title": "River weirs", "year": "1990"},
    {"id": "d", "title": "Rivers of coal", "year": "2000"},
    {"id": "e", "title": "Coal"},
    {"id": "f", "title": "Bread"},
]
TEXTBOOK = {"profile": "textbook"}


def get_ids(page):
    return "".join(hit.record.id for hit in page.hits)


def test_rocchio_weighs_a_title_word_above_a_summarys(catalogue):
    page = catalogue.search("otter", relevant=["a"], **TEXTBOOK)
    assert page.added_terms == {"rivers": 0.75, "weirs": round(0.75 * log(1 + 1) / log(1 + 2), 3)}
    assert set(get_ids(page)) == set("abcd")


def test_under_all_added_words_only_rank(catalogue):
    assert get_ids(catalogue.search("otter", added_terms={"islands": 1})) == "ba"
    assert get_ids(catalogue.search("otter", relevant=iter(["a"]))) == "ab"


@pytest.mark.parametrize(
    ("query", "filters", "expected"),
    [
        ("otter -coal", None, "abc"),
        ("otter year:1990", None, "abc"),
        ("otter", {"year": [2000]}, "d"),
        ("otter AND islands", None, "b"),
    ],
)
def test_exclusions_filters_and_required_words_still_bind(catalogue, query, filters, expected):
    assert set(get_ids(catalogue.search(query, relevant=["a"], filters=filters, **TEXTBOOK))) == set(expected)


@pytest.mark.parametrize("ranker", sorted(pressmark.rankers().keys() - {"boolean"}))
@pytest.mark.parametrize("source", [{"relevant": ["a"]}, {"feedback": True}])
def test_added_words_are_explained_and_can_be_removed(catalogue, ranker, source):
    options = {**TEXTBOOK, **source, "ranker": ranker}
    page = catalogue.search("otter", **options)
    assert catalogue.search("otter", **options, added_terms=page.added_terms).hits == page.hits
    explanation = catalogue.explain("otter", "d", **options)
    assert [(contribution.label, contribution.added) for contribution in explanation.shares] == [
        ("rivers (added)", True)
    ]
    assert "the added word “rivers”" in explanation.sentence
    assert explanation.baseline + explanation.shares[0].value == pytest.approx(explanation.value)
    assert set(get_ids(catalogue.search("otter", **options, added_terms={"weirs": 1}))) == set("abc")
    assert set(get_ids(catalogue.search("otter", **options, added_terms={}))) == set("ab")


def test_an_added_word_scores_like_a_weighted_typed_one(catalogue):
    added = catalogue.search("otter", added_terms={"Coal": 0.5}, **TEXTBOOK)
    assert added.hits == catalogue.search("otter coal^0.5", **TEXTBOOK).hits


def test_marked_records_give_robertson_and_sparck_joness_weights(catalogue):
    page = catalogue.search("rivers", ranker="bim", relevant=["a", "b", "c", "a"], added_terms={}, **TEXTBOOK)
    # N = 6, df = 3, R = 3, r = 2.
    assert page.hits[0].score == pytest.approx(log((2.5 / 1.5) / (1.5 / 2.5)))


def test_rm3_weighs_words_by_their_share_of_the_best_matches(catalogue):
    page = catalogue.search("otter", feedback=True, **TEXTBOOK)
    # With equal scores a comes first by id: otter 2/5 + 2/4/2 = 0.65, rivers 0.4, weirs 0.2.
    assert page.added_terms == {"rivers": 0.32, "weirs": 0.16}
    assert page.hits == catalogue.search("otter^1.52 rivers^0.32 weirs^0.16", **TEXTBOOK).hits


def test_more_like_this(catalogue):
    page = catalogue.similar("a")
    assert page.added_terms.keys() == {"otter", "rivers", "weirs"}
    assert (page.total, get_ids(page)[0], set(get_ids(page))) == (3, "c", set("bcd"))
    assert catalogue.similar("f").total == 0


def test_a_private_record_contributes_no_terms(catalogue_of):
    catalogue = catalogue_of([*BOOKS, {"id": "g", "title": "Otter bread", "access": "staff"}])
    assert "bread" not in catalogue.search("otter", feedback=True).added_terms
    with pytest.raises(pressmark.RecordNotFoundError):
        catalogue.search("otter", relevant=["g"])


@pytest.mark.parametrize("weight", [0, -1, float("nan"), "heavy"])
def test_a_bad_weight_is_refused(catalogue, weight):
    with pytest.raises(pressmark.InputError, match="weight of coal"):
        catalogue.search("otter", added_terms={"coal": weight})


@pytest.mark.parametrize("profile", ["textbook", "topic", "catalogue"])
@pytest.mark.parametrize("query", ["otter", "rivers", "coal", "weirs"])
def test_a_facet_count_is_the_total_under_that_filter(catalogue, profile, query):
    options = {"profile": profile, "feedback": True, "match": "any", "facets": ["year"]}
    page = catalogue.search(query, **options)
    for year in ("1990", "2000"):
        filtered = catalogue.search(query, filters={"year": [year]}, wide_facets=True, **options)
        assert filtered.total == page.facets["year"].get(year, 0)
        assert (filtered.facets, filtered.added_terms) == (page.facets, page.added_terms)
