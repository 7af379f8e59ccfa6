import json

import pytest

import pressmark

BOOKS = [
    {"id": "a", "title": "Surviving a heart attack"},
    {"id": "b", "title": "Ward notes", "subject": "Myocardial infarction"},
    {"id": "c", "title": "Hospitals", "notes": "Has a chapter on myocardial infarctions"},
    {"id": "d", "title": "Cardiac infarction", "subject": "Myocardial infarction -- Nursing"},
    {"id": "e", "title": "Assault courses"},
    {"id": "f", "title": "Fen tales", "author": "Marlowe, Agnes, 1901-1980"},
    {"id": "g", "title": "Moor tales", "author": "Agnes Marlowe"},
    {"id": "h", "title": "Digging", "subject": "Terriers"},
    {"id": "i", "title": "Walks", "subject": "Dogs"},
    {"id": "j", "title": "Ratters", "subject": "Westies"},
    {"id": "k", "title": "Television"},
    {"id": "l", "title": "Telly"},
    {"id": "m", "title": "Acquired immune deficiency"},
    {"id": "n", "title": "Color printing"},
]
AUTHORITIES = {
    "1": ["=150  \\\\$aMyocardial infarction", "=450  \\\\$aHeart attacks", "=450  \\\\$aCardiac infarction"],
    "2": ["=100  1\\$aMarlowe, Agnes,$d1901-1980", "=400  1\\$aPym, Edith Rose,$d1901-1980"],
    "3": ["=150  \\\\$aDogs", "=550  \\\\$wh$aTerriers"],
    "4": ["=150  \\\\$aWesties", "=550  \\\\$wg$aTerriers"],
    "5": ["=150  \\\\$aUnicorns", "=450  \\\\$aHorned horses"],
}
SYNONYMS = """attack, assault
telly => television
AIDS, acquired immune deficiency
colour, color
colour printing, chromos
"""


def authority_file(records, status="n"):
    leader = f"=LDR  00000{status}z  a2200000n  4500"
    return "".join(
        "\n".join([leader, f"=001  {number}", *lines, "", ""]) for number, lines in records.items()
    )


@pytest.fixture
def catalogue(open_imported_catalogue):
    books = "".join(json.dumps(book) + "\n" for book in BOOKS)
    return open_imported_catalogue(
        {"books.jsonl": books, "terms.mrk": authority_file(AUTHORITIES), "synonyms.txt": SYNONYMS}
    )


def find_ids(catalogue, query, **options):
    return "".join(hit.record.id for hit in catalogue.search(query, **options).hits)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("heart attack", "abdc"),
        ("heart attack nursing", "d"),
        ("heart attack -nursing", "abc"),
        ('"heart attack"', "a"),
        ("subject:(heart attack)", "bd"),
        ("cardiac infarction", "dbca"),
        ("attack", "ae"),
        ("edith pym", "fg"),
        ("Pym, Edith Rose", "fg"),
        ("telly", "lk"),
        ("television", "k"),
        ("aids", "m"),
        ("aid", ""),
        ("colour printing", "n"),
        ("dogs", "i"),
    ],
)
def test_other_forms_follow_the_typed_one(catalogue, query, expected):
    assert find_ids(catalogue, query) == expected


@pytest.mark.parametrize("options", [{"stemming": False}, {"profile": "textbook", "match": "all"}])
def test_expansion_can_be_turned_off(catalogue, options):
    assert find_ids(catalogue, "heart attack", **options) == "a"


@pytest.mark.parametrize("query", ["dog", 'subject:="Dogs"'])
def test_narrower_terms_are_added_on_request_to_any_depth(catalogue, query):
    assert find_ids(catalogue, query, narrower=True) == "ihj"
    assert "“Westies”, a narrower term of “Dogs”" in catalogue.explain(query, "j", narrower=True).sentence


def test_the_explanation_names_the_heading(catalogue):
    explanation = catalogue.explain("heart attack", "b")
    label = "“Myocardial infarction”, the vocabulary's heading for “heart attack”"
    assert explanation.sentence.startswith(f"Second of 4: it has {label}. The first")
    assert [(contribution.label, contribution.value) for contribution in explanation.shares] == [
        (label, pytest.approx(explanation.value))
    ]


@pytest.mark.parametrize(
    ("query", "record", "marked"),
    [
        ("heart attack", "c", ["myocardial", "infarctions"]),
        ("edith pym", "g", ["Agnes", "Marlowe"]),
        ("colour", "n", ["Color"]),
    ],
)
def test_what_stood_in_for_the_typed_words_can_be_highlighted(catalogue, query, record, marked):
    (hit,) = (hit for hit in catalogue.search(query, shares=True).hits if hit.record.id == record)
    text = " ".join([hit.record.title, *hit.record.author, *hit.record.notes])
    spans = pressmark.highlight(text, (form for contribution in hit.shares for form in contribution.forms))
    assert [text[start:end] for start, end, _ in spans] == marked
    assert "infarction" not in hit.shares[-1].forms  # Only other records have the singular.


@pytest.mark.parametrize("profile", ["catalogue", "topic"])
@pytest.mark.parametrize("ranker", sorted(pressmark.rankers().keys() - {"boolean"}))
def test_rare_synonyms_never_outweigh_the_typed_word(open_imported_catalogue, profile, ranker):
    books = [{"id": "a", "title": "Jalopy motorcar banger"}]
    books += [{"id": f"b{n}", "title": "Misc", "notes": "cars" + " and more" * 9 * n} for n in range(3)]
    books += [{"id": f"c{n}", "title": "Bread"} for n in range(4)]
    lines = "".join(json.dumps(book) + "\n" for book in books)
    catalogue = open_imported_catalogue(
        {"books.jsonl": lines, "synonyms.txt": "car, jalopy, motorcar, banger\n"}
    )
    assert find_ids(catalogue, "car", profile=profile, ranker=ranker) == "b0b1b2a"


def test_browse_shows_references_to_headings_in_use(catalogue):
    lines = catalogue.browse("subject", "dogs", before=1, after=3)
    assert [(line.text, line.see, line.records) for line in lines] == [
        ("Cardiac infarction", "Myocardial infarction", 1),
        ("Dogs", "", 1),
        ("Heart attacks", "Myocardial infarction", 1),
        ("Myocardial infarction", "", 1),
    ]
    assert catalogue.browse("author", "p")[0].see == "Marlowe, Agnes, 1901-1980"


def test_concepts_are_added_updated_and_deleted(catalogue, open_imported_catalogue):
    def get_counts():
        report = open_imported_catalogue.report
        return report.read, report.added, report.updated, report.deleted, report.skipped

    changed = {**AUTHORITIES, "1": AUTHORITIES["1"][:1], "6": ["=150  \\\\$aCats"]}
    assert find_ids(open_imported_catalogue({"terms.mrk": authority_file(changed)}), "heart attack") == "a"
    assert get_counts() == (6, 1, 1, 0, 4)
    deleted = {"2": AUTHORITIES["2"], "9": ["=150  \\\\$aNever loaded"]}
    assert not find_ids(open_imported_catalogue({"terms.mrk": authority_file(deleted, "d")}), "edith pym")
    assert get_counts() == (2, 0, 0, 1, 1)
    replaced = open_imported_catalogue({"synonyms.txt": "attack, assault\n"}, replace=True)
    assert get_counts() == (5, 0, 0, 4, 1)
    assert (find_ids(replaced, "telly"), find_ids(replaced, "dogs", narrower=True)) == ("l", "ihj")
    assert find_ids(catalogue, "telly") == "lk"


def test_replacing_most_of_a_vocabulary_needs_force(open_imported_catalogue):
    open_imported_catalogue({"synonyms.txt": "".join(f"word{n}, term{n}\n" for n in range(20))})
    with pytest.raises(pressmark.InputError, match="19 of 20 vocabulary headings"):
        open_imported_catalogue({"synonyms.txt": "word1, term1\n"}, replace=True)


def test_the_vocabulary_outlives_a_rebuild(catalogue):
    pressmark.rebuild(catalogue.path)
    assert find_ids(pressmark.open(catalogue.path), "telly") == "lk"
    assert not pressmark.check(catalogue.path)
