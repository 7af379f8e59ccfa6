import pytest

from pressmark.formats.thesaurus.synonyms import is_synonym_file, read_concepts
from pressmark.records.parse_results import Concept, Rejected


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("\ufeff# note\r\n\r\nsofa, couch,settee,\r\n", [("sofa", ("couch", "settee"), False)]),
        ("tv, telly => television set", [("television set", ("tv", "telly"), True)]),
        ("pc => pc, computer, laptop", [("computer", ("pc",), True), ("laptop", ("pc",), True)]),
        (r"a\,a, c# => b\=>b", [("b=>b", ("a,a", "c#"), True)]),
    ],
)
def test_rules(text, rules):
    assert [(rule.heading, rule.see_from, rule.one_way) for rule in read_concepts(text, "s.txt")] == rules


@pytest.mark.parametrize("rule", ["a => b => c", "=> b", "a =>", "alone"])
def test_a_bad_rule_is_rejected_and_the_rest_are_read_concepts(rule):
    bad, good = read_concepts(f"{rule}\nx, y", "s.txt")
    assert isinstance(bad, Rejected)
    assert bad.source_location == "s.txt, line 1"
    assert good.heading == "x"


def test_a_rule_keeps_its_identity_when_it_moves():
    assert next(read_concepts("a,b", "one.txt")).id == next(read_concepts("# moved\na, b", "two.txt")).id


@pytest.mark.parametrize(
    ("head", "name", "expected"),
    [
        (b"Sofa, Couch\n", "Synonyms.txt", True),
        (b"# Our synonyms\nSofa, Couch\n", "", True),
        (b"Sofa, Couch\ntv => television\n", "", True),
        (b"colour, color\n", "spellings.txt", True),
        (b"author, writer\n", "synonyms.txt", True),
        (b"Emma, Jane Austen\n", "books.txt", False),
        (b"title,author\nA => B,Smith\n", "books.txt", False),
        (b"id,title\n1,Synonyms\n", "synonyms.csv", False),
        (b'{"id": "a => b", "year": 1}\n', "synonyms.jsonl", False),
        (b"TY  - BOOK\nTI  - a => b\nER  -\n", "", False),
    ],
)
def test_synonyms_are_told_from_lists_of_books(head, name, expected):
    assert is_synonym_file(head, name) is expected


@pytest.mark.parametrize(
    ("name", "count"), [("gb-us", 407), ("stanford-searchworks", 19), ("stanford-earthworks", 185)]
)
def test_published_files(shared_data, name, count):
    path = shared_data / f"vocab/solr/{name}-synonyms.txt"
    assert is_synonym_file(path.read_bytes()[:4096], "words.txt")
    entries = list(read_concepts(path.read_text(encoding="utf-8"), name))
    assert len({entry.source_location for entry in entries}) == count
    assert [entry for entry in entries if not isinstance(entry, Concept)] == []
