import pytest
from msgspec.structs import replace

import pressmark
from pressmark.ranking.profile import find_profile
from pressmark.retrieval.rewrite.conversation import extract_subject

REQUEST = "Hello, I am writing a dissertation and would be grateful for books on bees. Thank you!"
TITLE = "Everything you wanted to know about bees and wasps"
RECORDS = [
    {"id": "bees", "title": "Bees"},
    {"id": "wasps", "title": "Bees and wasps"},
    {"id": "wording", "title": "Writing a dissertation: a grateful guide"},
    {"id": "title", "title": TITLE},
]


@pytest.mark.parametrize("convert_case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REQUEST, "bees."),
        ("I’d like information on the history of information retrieval", "history of information retrieval"),
        (
            "I am interested in library automation. Writing systems too.",
            "library automation. Writing systems too.",
        ),
        ("Please send me papers about tides. Any reports would be welcome.", "tides."),
    ],
)
def test_request_is_reduced_to_its_subject(text, expected, convert_case):
    assert extract_subject(convert_case(text)) == convert_case(expected)


@pytest.mark.parametrize(
    "text",
    [
        "I want my hat back",
        "Writing a dissertation with the help of a supervisor",
        "The need for type I collagen in the healing of wounds",
        "I would be grateful for anything that you can find",
        "",
    ],
)
def test_other_text_is_unchanged(text):
    assert extract_subject(text) == text


def search_ids(catalogue, text, profile):
    return {hit.record.id for hit in catalogue.search(text, profile=profile, feedback=False).hits}


def test_only_the_subject_is_searched(catalogue_of):
    catalogue, topic = catalogue_of(RECORDS), pressmark.profiles()["topic"]
    assert search_ids(catalogue, REQUEST, topic) == {"bees", "wasps", "title"}
    literal = replace(topic, topical=replace(topic.topical, conversation=False))
    assert "wording" in search_ids(catalogue, REQUEST, literal)


def test_title_keeps_its_wording(catalogue_of):
    page = catalogue_of(RECORDS).search(TITLE, profile="topic")
    assert page.hits[0].record.id == "title"
    assert "wanted" in {clause.term for clause in page.query.clauses}


def test_profile_file_without_the_newer_keys_keeps_its_behaviour(catalogue_of, write_file):
    path = write_file("saved.toml", 'match = "any"\n[topical]\nlight_words = true\n')
    assert "wording" in search_ids(catalogue_of(RECORDS), REQUEST, path)
    assert find_profile(path).meaning.subtract_least
