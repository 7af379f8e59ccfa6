"""Completion, spelling and browsing, which must not show what deleted records left in the key tables."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark

BOOKS = [
    {"id": "1", "title": "The marsh king", "author": "Marlowe, Agnes", "subject": ["Marshes", "Kings"]},
    {"id": "2", "title": "Marsh birds", "author": "Marlowe, Agnes", "subject": "Marshes"},
    {"id": "3", "title": "Maps of 1984", "author": "Marlow, Ben", "subject": "Marshes"},
    {"id": "4", "title": "Les marais", "author": "Agnes, Marie", "language": "fre"},
    {"id": "5", "title": "Marsh-land surveys", "call_number": "QA76 .P98"},
    {"id": "6", "title": "Marshal's baton", "call_number": "QA9 .B2"},
    {"id": "7", "title": "Marshmallow scandal", "access": "staff"},
    {"id": "8", "title": "Welsh bards"},
]


def get_completions(catalogue, text, limit=8):
    return [(item.text, item.records) for item in catalogue.complete(text, limit)]


def test_the_commonest_come_first_and_then_filing_order(catalogue):
    assert get_completions(catalogue, "MAR", 4) == [
        ("Marshes", 3),
        ("Marlowe, Agnes", 2),
        ("Les marais", 1),
        ("Marlow, Ben", 1),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("marsh ", ["Marsh birds", "The marsh king", "Marsh-land surveys"]),
        ("the marsh ", ["The marsh king", "Marsh birds", "Marsh-land surveys"]),
        ("les mar", ["Les marais"]),
        ("agnes marl", ["Marlowe, Agnes"]),
        ("agnes mar", ["Marlowe, Agnes", "Agnes, Marie"]),
        ("maps of 19", ["Maps of 1984"]),
        ("marshm", []),
        ("?", []),
        ("", []),
    ],
)
def test_completions(catalogue, text, expected):
    assert [text for text, _ in get_completions(catalogue, text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("marsh brids", ["marsh birds"]),
        ("Marhs Birsd", ["Marsh Birds"]),
        ('author:marlwoe -"marsh kign"', ['author:marlowe -"marsh kign"']),
        ("marlo", ["marlow"]),
        ("srveyys", ["surveys"]),
        ("marsh bards", ["marsh birds"]),
        ("marsh birds", []),
        ("baton brids", []),
        ("scandel", []),
    ],
)
def test_spellings_find_something(catalogue, text, expected):
    assert catalogue.spellings(text) == expected


def test_a_spelling_is_suggested(catalogue):
    first = catalogue.ways_out("marsh brids")[0]
    assert (first.changes, first.total) == ({"query": "marsh birds"}, 1)


def test_browsing_runs_both_ways_from_a_position(catalogue):
    lines = catalogue.browse("title", "The marsh", before=1, after=2)
    assert [line.text for line in lines] == ["Les marais", "Marsh birds", "The marsh king"]
    headings = catalogue.browse("call_number")
    assert [(line.text, line.title) for line in headings] == [
        ("QA9 .B2", "Marshal's baton"),
        ("QA76 .P98", "Marsh-land surveys"),
    ]


def test_answers_depend_on_the_live_records_alone(catalogue_of):
    words = st.sampled_from(["cart", "card", "care", "Care", "cars", "curd", "the"])
    texts = st.lists(words, min_size=1, max_size=2).map(" ".join)
    records = st.fixed_dictionaries(
        {"title": texts, "author": texts, "access": st.sampled_from(["public", "public", "staff"])}
    )
    imports = st.dictionaries(st.sampled_from("abcdefgh"), records, min_size=2)

    def collect_results(catalogue):
        completions = [catalogue.complete(text, 3) for text in ("c", "the ca", "cart ca")]
        return (
            completions,
            catalogue.spellings("carx"),
            catalogue.spellings("cxrd cars"),
            catalogue.browse("author"),
        )

    @settings(max_examples=15)
    @given(st.lists(imports, min_size=2, max_size=3))
    def check(history):
        groups = [[{"id": key, **record} for key, record in item.items()] for item in history]
        latest = {record["id"]: record for group in groups for record in group}
        assert collect_results(catalogue_of(*groups)) == collect_results(catalogue_of(latest.values()))

    check()


def test_a_field_that_cannot_be_browsed_is_refused(catalogue):
    with pytest.raises(pressmark.InputError, match="cannot be browsed"):
        catalogue.browse("notes")


@pytest.mark.parametrize("typo", ["wuthring", "wutherinng", "wutherign"])
def test_the_last_term_of_the_dictionary_is_suggested(catalogue_of, typo):
    with catalogue_of([{"id": "1", "title": "Wuthering heights"}]) as catalogue:
        assert catalogue.spellings(f"{typo} heights") == ["wuthering heights"]
