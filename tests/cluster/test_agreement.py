"""A cluster answers every call as the embedded catalogue does, with more matches than it fetches."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from tests.cluster.helpers import BackendPair, Remote, normalize_result
from tests.contract.catalogues import RARE_WORDS, WORDS, Delete, generate_history
from tests.contract.searches import searches
from tests.ingest.library import Library
from tests.search.test_vocabulary import AUTHORITIES, BOOKS, SYNONYMS, authority_file

CLASSES = ("QA76.9 .D3", "QA76.95", "QA761", "QA76 .A1", "813.5", "813.54 M3", "Y 4.ED 8/1:N 21", "Y 4.ED 81")
OTHERS = [
    {"id": "fr", "title": "Les cartes des rivières", "language": "fre", "author": "O'Brien, Zoë"},
    {"id": "de", "title": "Karten der Flüsse", "language": "ger", "year": "1869-", "isbn": "0306406152"},
    {"id": "cy", "title": "Maps e-mail data base", "language": "wel", "year": "199u", "citations": 4},
    {"id": "op", "title": "Salt OR Marsh", "subject": ["Salt -- Maps", "SALT -- maps"], "series": "C++ 地図"},
    {"id": "marks", "title": "?!", "notes": ["salt " + "x " * 150 + "harbour", "quay", "wharf"]},
    *BOOKS,
]
TEXTS = [
    *(
        "",
        "the",
        "of the",
        "salt marsh",
        "the maps of the river",
        "carte rivière",
        "karte",
        "email",
        "e-mail",
    ),
    *(
        "database",
        "obrien",
        "?!",
        "c++",
        "ma*",
        "s*",
        "地図",
        "Salt OR Marsh",
        "SALT OR MARSH",
        "0306406152",
        "zoe cartes",
    ),
    *(
        "call:QA76",
        "call:QA76.9",
        "call:813.5",
        'call:"Y 4.ED 8"',
        "call:QA7*",
        "id:7",
        "id:12*",
        "language:fre",
    ),
    *(
        "salt NEAR/200 harbour",
        "harbour NEAR/200 quay",
        "quay NEAR/200 wharf",
        "salt NEAR/100 harbour",
        "year:1995",
        "marshh salt",
        "maps -database",
    ),
    *(
        "heart attack",
        "telly",
        "colour printing",
        "Pym, Edith Rose",
        "Marsh, A. (1984). Salt maps of unicorns.",
    ),
]


@pytest.fixture(scope="module")
def pair(urls, tmp_path_factory):
    """Updates and deletions leave documents behind that Lucene's own statistics would count."""
    directory, rng = tmp_path_factory.mktemp("pair"), random.Random(1)
    backend_pair = BackendPair(Library(directory / "library"), Remote(next(urls), directory))
    for change in generate_history(1_800, WORDS + RARE_WORDS[:200], seed=2):
        if isinstance(change, Delete):
            backend_pair.call_on_both(pressmark.delete_records, change.ids, source=change.source, force=True)
        else:
            records = [
                item | {"call_number": rng.sample(CLASSES, rng.randint(0, 2))} for item in change.records
            ]
            backend_pair.import_content(records, source=change.source, force=True)
    backend_pair.import_content(OTHERS)
    backend_pair.import_content(authority_file(AUTHORITIES), ".mrk")
    backend_pair.import_content(SYNONYMS, "-synonyms.txt")
    with backend_pair.embedded.open() as embedded, backend_pair.remote.open() as remote:
        assert len(remote) == len(embedded)
        yield embedded, remote


def assert_same_result(pair, method, *arguments, **options):
    """Return what `method` returns on both backends. An error on either fails the test."""
    expected, actual = (
        normalize_result(getattr(catalogue, method)(*arguments, **options)) for catalogue in pair
    )
    assert actual == expected
    return expected


def assert_same_error(pair, error_type, method, *arguments, **options):
    messages = []
    for catalogue in pair:
        with pytest.raises(error_type) as raised:
            getattr(catalogue, method)(*arguments, **options)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


@settings(max_examples=20)
@given(data=st.data())
def test_generated_searches_have_the_same_totals_facets_and_first_results(pair, data):
    ranker = data.draw(st.sampled_from(list(pressmark.rankers())))
    search = data.draw(searches(ranker))
    assert_same_result(
        pair, "search", **search.arguments(ranker), limit=min(search.limit, 10), facets=pressmark.FACETS[:-2]
    )


@pytest.mark.parametrize("text", TEXTS)
def test_typed_text_is_read_expanded_ranked_and_explained_alike(pair, text):
    assert_same_result(pair, "search", text, explain=True, shares=True, limit=10)


@pytest.mark.parametrize(
    "options",
    [
        {"profile": "topic"},
        {"profile": "topic", "filters": {"type": ["map"]}},
        {"feedback": True, "match": "any"},
        {"relevant": ["fr", "op"], "match": "any", "ranker": "bim"},
        {"within": [("local", "op"), ("west", "3"), ("west", "nowhere")], "match": "any"},
        {"filters": {"location": ["Main"], "collection": ["rare"], "-decade": [1980]}, "wide_facets": True},
        {"filters": {"subject": ["salt -- MAPS"], "-author": ["the"]}},
        {"facets": ["author", "subject"]},
        {"offset": 30, "stemming": False},
        *({"sort": key, "offset": 5} for key in pressmark.SORT_KEYS[1:]),
    ],
    ids=str,
)
def test_options_mean_the_same(pair, options):
    assert assert_same_result(pair, "search", "of maps", limit=10, **options) != assert_same_result(
        pair, "search", "of maps", limit=10
    )


@pytest.mark.parametrize(
    "options", [{}, {"sort": "-year"}, {"sort": "author"}, {"ranker": "boolean"}], ids=str
)
def test_a_record_is_explained_alike_however_low_it_stands(pair, options):
    hits = pair[0].search("the", limit=2_000, **options).hits
    assert len(hits) > 1_000
    for hit in (hits[1], hits[400], hits[-2]):
        assert assert_same_result(pair, "explain", "the", hit.record, **options)["rank"] == hit.rank


@pytest.mark.parametrize("profile", ["catalogue", "topic"])
def test_a_search_may_be_repeated_with_facets_once_its_candidates_are_known(pair, profile):
    for facets in ((), ["type"]):
        assert not assert_same_result(
            pair, "search", "salt marsh", filters={"year": [1]}, facets=facets, profile=profile
        )["total"]


def test_the_other_calls_agree(pair):
    first, second = (hit.record for hit in pair[0].search("salt marsh", limit=2, offset=4).hits)
    assert assert_same_result(pair, "compare", "salt marsh", first, second)["differences"]
    assert assert_same_result(pair, "explain", "rivieres cartez", "fr", filters={"language": ["eng"]})[
        "cures"
    ]
    assert assert_same_result(pair, "ways_out", "cartes telly")
    assert assert_same_result(pair, "spellings", "myocardail infraction") == ["myocardial infarction"]
    assert assert_same_result(pair, "similar", "d", limit=10)["hits"]
    assert len(assert_same_result(pair, "lookup", "call_number", "QA76")) > 100
    assert len(assert_same_result(pair, "records", "salt")) > 100
    assert len(assert_same_result(pair, "records", "", sort="title")) == len(pair[0])
    for text in ("the m", "salt ", "agnes marl", "les ca", "c+"):
        assert_same_result(pair, "complete", text)
    for field in pressmark.HEADING_FIELDS:
        for start in ("", "marlowe", "heart", "salt"):
            assert_same_result(pair, "browse", field, start, before=5, after=15)


def test_bad_requests_are_refused_alike(pair):
    for method, arguments, options in [
        ("record", ["nowhere"], {}),
        ("record", ["1"], {"source": "north"}),
        ("lookup", ["title", "x"], {}),
        ("search", ["x"], {"facets": ["colour"]}),
        ("search", ["x"], {"filters": {"year": ["soon"]}}),
        ("search", ["x"], {"limit": -1}),
        ("browse", ["notes"], {}),
    ]:
        error_type = pressmark.RecordNotFoundError if method == "record" else pressmark.InputError
        assert_same_error(pair, error_type, method, *arguments, **options)


def test_judging_checking_and_evaluating_work_alike(pair):
    def run_judging_session(catalogue):
        pooled = pressmark.pool(catalogue, "salt marsh", depth=3)
        for grade, item in enumerate(pooled[:4]):
            pressmark.judge(catalogue, "salt marsh", item.record, grade)
        pressmark.pin_check(catalogue, "salt marsh", pooled[3].record, 2)
        measured = pressmark.evaluate(catalogue, pressmark.judgments(catalogue.path))
        return pooled, pressmark.run_checks(catalogue), measured

    assert normalize_result(run_judging_session(pair[1])) == normalize_result(run_judging_session(pair[0]))
