"""How free text is interpreted, mechanism by mechanism. The records are invented."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark.retrieval.interpretation.number_forms import list_spellings, parse_number
from pressmark.retrieval.interpretation.respelling import make_phonetic_key
from pressmark.retrieval.rewrite.orthography import list_regional_spellings
from pressmark.retrieval.wording import MAX_PHRASE_LENGTH, load_wording


def create_book(record_id, title, author="", **attributes):
    return {"id": record_id, "title": title, "author": [author] if author else [], **attributes}


BOOKS = [
    create_book("mills", "Tidal mills of the estuary", "Penhale, Morwenna", year=1998, language="eng"),
    create_book("mills2", "Tidal mills of the estuary", "Penhale, Morwenna", year=2011, edition="Second ed."),
    create_book("birds", "Estuary birds : a field guide", "Oakes, Peter", year=1985, language="eng"),
    create_book("audio", "Estuary birds", "Oakes, Peter", year=2004, type="Audiobook"),
    create_book("life", "A quiet life", "Dale, Ruth", subject="Penhale, Morwenna -- Biography"),
    create_book("essays", "Essays on Morwenna Penhale", "Dale, Ruth", subject="Penhale, Morwenna"),
    create_book("thief", "The book keeper", "Marsh, Ivo"),
    create_book("keeper", "Keeper", "Lowe, Ann"),
    create_book("howto", "How to keep hens in a town", "Lowe, Ann"),
    create_book("hens", "Keeping hens", "Finch, Tom", subject="Poultry"),
    create_book("salt1", "The grey coast (Salt Roads, #1)", "Varley, Nora", year=2003),
    create_book("salt2", "Ember (Salt Roads, #2)", "Varley, Nora", year=2001),
    create_book("salt10", "A last ferry (Ferries, #1; Salt Roads, #10)", "Varley, Nora", year=2002),
    create_book("color", "The color of slate", "Webb, Kit"),
    create_book("dept", "Dept. of bridges yearbook"),
    create_book("old", "The historie of trve loue"),
    create_book("war1", "Letters from the front, volume 2", subject="World War, 1914-1918"),
    create_book("war2", "Convoys", subject="World War, 1939-1945"),
    create_book("score", "Harbour suite", "Reszke, Halina", type="Score"),
    create_book("notes", "Reszke and her circle", "Webb, Kit"),
    create_book("power", "Handbook of wave power", "Quayle, Edmund"),
    create_book("other", "Notes on wave power : a handbook", "Abara, Grace"),
    create_book("decimal", "Using version 7.5 maps"),
    create_book("stop", "Where we were", year=2016),
    create_book("french", "Oiseaux des marais", language="fre"),
    create_book("fins", "Whitlock fins, and other swimming gear"),
    *(create_book(f"finn{number}", f"Whitlock Finn and the {number} bells") for number in range(30)),
    create_book("year", "1985"),
    create_book("locks", "The forty-two locks"),
    create_book("fine", "The fine lantern"),
    create_book("dens", "Fox dens"),
    create_book("room", "Room 317"),
    create_book("tale", "The lamplighter's tale"),
    create_book("tail", "Tail feathers"),
    create_book("guns", "Manual of artillery"),
    create_book("art", "Art rooms"),
    create_book("naval", "A short account of naval artillery"),
    create_book("ways", "Song of the causeways"),
    create_book("way", "Causeway song : songs of the causeway song school"),
    create_book("hidden", "Unpublished quartzite ledger", access="staff"),
]


def get_ids(hits):
    return [hit.record.id for hit in hits]


def get_changes(page):
    return [(change.kind, change.words, change.replacement) for change in page.changes]


@pytest.mark.parametrize(
    ("query", "expected_first", "expected_changes"),
    [
        ("do you have keeping hens?", "hens", [("request", "do you have", "")]),
        ("do you have the book keeper", "thief", [("request", "do you have", "")]),
        (
            "hi, I'm looking for Convoys please",
            "war2",
            [("request", "hi im looking for", ""), ("request", "please", "")],
        ),
        ("avez-vous oiseaux des marais", "french", [("request", "avez vous", "")]),
        ("books about poultry", "hens", [("request", "books about", "")]),
        ("books by finch", "hens", [("request", "books by", ""), ("author", "finch", "")]),
        ("keeping hens by tom finch", "hens", [("request", "by", "")]),
        ("how to keep hens", "howto", []),
        ("keeping hnes", "hens", [("spelling", "hnes", "hens")]),
        ("hens keping", "hens", [("spelling", "keping", "keeping")]),
        ("keping hnes", "hens", [("spelling", "keping", "keeping"), ("spelling", "hnes", "hens")]),
        ("keeping hens fnich", "hens", [("spelling", "fnich", "finch")]),
        ("a quiet wife", "life", [("spelling", "wife", "life")]),
        ("handbook of wave lower", "power", [("spelling", "lower", "power")]),
        ("handbook of wave lowe", "power", [("omission", "lowe", "")]),
        ("tidal mills of the estuary 1998", "mills", [("year", "1998", "1998")]),
        ("where we were 2016", "stop", [("year", "2016", "2016")]),
        ("tidal mills of the estuary 2nd edn", "mills2", [("edition", "2nd edn", "2")]),
        ("salt roads book two", "salt2", [("series_number", "book two", "2")]),
        ("estuary birds talking book", "audio", [("format", "talking book", "Audiobook")]),
        ("reszke sheet music", "score", [("format", "sheet music", "Score")]),
        ("world war 2", "war2", [("name", "world war 2", "World War, 1939-1945")]),
        ("the colour of slate", "color", [("variant", "colour", "color")]),
        ("department of bridges", "dept", [("variant", "department", "dept")]),
        ("true love", "old", [("variant", "true", "trve"), ("variant", "love", "loue")]),
        ("1985", "year", [("title", "1985", "")]),
        ("version 7 5", "decimal", []),
        ("handbook on wave power", "power", [("omission", "on", "")]),
        (
            "tidal mills of the poultry estuary 1998",
            "mills",
            [("year", "1998", "1998"), ("omission", "poultry", "")],
        ),
        ("the bok keper", "thief", [("spelling", "bok", "book"), ("spelling", "keper", "keeper")]),
        ("the fins lantren", "fine", [("spelling", "fins", "fine"), ("spelling", "lantren", "lantern")]),
        ("the 42 locks", "locks", [("spelling", "42", "forty two")]),
        ("room three seventeen", "room", [("spelling", "three seventeen", "317")]),
        ("room three hundred and seventeen", "room", [("spelling", "three hundred and seventeen", "317")]),
        ("the lamplighters tail", "tale", [("spelling", "tail", "tale")]),
        ("a short account of naval art", "naval", [("spelling", "art", "artillery")]),
        ("manual of artil", "guns", [("spelling", "artil", "artillery")]),
        ("song of the causeway", "ways", []),
        ("poultry xylophone", "hens", [("omission", "xylophone", "")]),
        (
            "do you have tidal mils of the estuary 1998",
            "mills",
            [("request", "do you have", ""), ("year", "1998", "1998"), ("spelling", "mils", "mills")],
        ),
    ],
)
def test_interpretation_finds_the_record_and_reports_its_changes(
    catalogue, query, expected_first, expected_changes
):
    page = catalogue.search(query)
    assert (get_ids(page.hits)[:1], get_changes(page)) == ([expected_first], expected_changes)
    for change in page.changes:
        assert change.words not in [other.words for other in catalogue.search(query, **change.undo).changes]
        assert change.label[1:] in catalogue.explain(query, expected_first).sentence


def test_a_real_word_is_respelled_without_losing_its_own_matches(catalogue):
    page = catalogue.search("whitlock fin", limit=40)
    assert get_changes(page) == [("spelling", "fin", "finn")]
    assert (page.total, get_ids(page.hits)[-1]) == (31, "fins")
    assert get_ids(catalogue.search("whitlock fin", **page.changes[0].undo).hits) == ["fins"]
    assert catalogue.search("whitlock fins").total == 1


def test_a_real_word_of_a_short_text_is_not_completed(catalogue):
    assert "spelling" not in [change.kind for change in catalogue.search("manual of art").changes]


def test_a_real_word_is_not_respelled_for_one_chance_match(catalogue):
    page = catalogue.search("poultry finch dens")
    assert (page.nearest, "spelling" in [change.kind for change in page.changes]) == (True, False)


def test_two_unknown_words_do_not_confirm_each_other_outside_a_title(catalogue):
    assert catalogue.search("tim pooltri").total == 0  # Two edits from "poultry", and one from "Tom".


def test_a_possessive_surname_finds_its_author_even_if_a_title_has_it(catalogue):
    page = catalogue.search("penhales tidal mills")
    assert (get_changes(page), page.total) == ([("spelling", "penhales", "penhale")], 2)


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (7, ["seven"]),
        (90, ["ninety"]),
        (100, ["one hundred", "hundred"]),
        (451, ["four hundred fifty one", "four hundred and fifty one", "four fifty one"]),
        (1001, ["one thousand one", "one thousand and one", "thousand one", "thousand and one"]),
        (20_000, ["twenty thousand"]),
    ],
)
def test_a_number_is_spelled_in_each_usual_way(number, expected):
    assert list_spellings(number) == expected


@given(st.integers(1, 9_999) | st.integers(1, 9_999_999))
def test_every_spelling_of_a_number_parses_to_it(number):
    assert {parse_number(spelling.split()) for spelling in list_spellings(number)} == {number}


@pytest.mark.parametrize("text", ["", "and", "one two", "twenty and two", "thousand million"])
def test_other_runs_of_number_words_are_no_number(text):
    assert parse_number(text.split()) == 0


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("rites", "rights", True),
        ("knights", "nights", True),
        ("sine", "sign", True),
        ("air", "eyre", True),
        ("cellar", "seller", True),
        ("tale", "take", False),
        ("art", "rat", False),
        ("chair", "care", False),
    ],
)
def test_homophones_share_a_phonetic_key(first, second, expected):
    assert (make_phonetic_key(first) == make_phonetic_key(second)) == expected


def test_a_subject_question_is_respelled(catalogue):
    page = catalogue.search("do estaury birds eat poultry")
    assert (page.nearest, get_changes(page)) == (True, [("spelling", "estaury", "estuary")])


def test_a_series_is_listed_by_number_unless_a_sort_order_is_named(catalogue):
    assert get_ids(catalogue.search("salt roads series in order").hits) == ["salt1", "salt2", "salt10"]
    assert get_ids(catalogue.search("salt roads in order", sort="year").hits) == ["salt2", "salt10", "salt1"]


def test_a_name_offers_the_works_by_and_about_the_person(catalogue):
    page = catalogue.search("morwenna penhale")
    assert page.hits[0].record.title == "Tidal mills of the estuary"
    offers = {
        offer.label: sorted(get_ids(catalogue.search(**offer.changes).hits)) for offer in page.name_searches
    }
    assert offers == {
        "Works by Morwenna Penhale": ["mills", "mills2"],
        "Works about Morwenna Penhale": ["essays", "life"],
    }
    assert not catalogue.search("estuary birds").name_searches


def test_the_closest_follow_the_matches_and_name_what_they_lack(catalogue):
    page = catalogue.search("estuary birds", closest=True)
    assert (page.total, page.nearest, sorted(get_ids(page.hits))) == (2, False, ["audio", "birds"])
    assert {hit.record.id: hit.missing_words for hit in page.closest[:2]} == dict.fromkeys(
        ("mills", "mills2"), ("birds",)
    )
    second_page = catalogue.search("estuary birds", closest=True, offset=3, limit=1)
    assert [(hit.record.id, hit.rank) for hit in second_page.closest] == [(page.closest[1].record.id, 4)]
    explanation = catalogue.explain("estuary birds", page.closest[0].record, closest=True)
    assert (explanation.matched, explanation.closest_rank, explanation.value) == (
        False,
        3,
        page.closest[0].score,
    )
    assert not catalogue.search("estuary birds").closest


def test_the_closest_are_the_page_when_no_record_has_every_word(catalogue):
    page = catalogue.search("what poultry likes convoys")
    assert page.nearest
    assert {hit.record.id: hit.missing_words for hit in page.hits} == {
        "hens": ("likes", "convoys"),
        "war2": ("poultry", "likes"),
    }


@pytest.mark.parametrize(
    "query",
    [
        "xylophone",
        "do you have the xylophone",
        "zebra xylophone 1998",
        "978-1-912345-67-0",
        "quartzite ledger",
        "quartzit",
    ],
)
def test_a_query_of_which_nothing_fits_finds_nothing(catalogue, query):
    page = catalogue.search(query, closest=True)
    assert (page.total, page.nearest, list(page.closest)) == (0, False, [])


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("keeping AND hnes", {}),
        ("(keeping hnes)", {}),
        ("(keeping) AND (hens, poultry, convoys)", {}),
        ('"keeping hnes"', {}),
        ("keeping hnes -poultry", {}),
        ("title:keeping author:fnich", {}),
        ("title:(keeping hnes)", {}),
        ("keeping hnes year:1900..", {}),
        ("keeping hnes", {"match": "all"}),
        ("keeping hnes", {"stemming": False}),
        ("books about poultry", {"match": "all"}),
    ],
)
def test_syntax_and_named_options_are_obeyed(catalogue, query, options):
    page = catalogue.search(query, closest=True, **options)
    assert (page.total, page.changes, list(page.closest)) == (0, (), [])


@pytest.mark.parametrize("query", ["estuary brids", "estuary birds", "poultry convoys estuary"])
def test_a_filter_binds_and_changes_no_interpretation(catalogue, query):
    unfiltered = catalogue.search(query, facets=["language"])
    for language in ("eng", "fre"):
        page = catalogue.search(query, filters={"language": [language]}, closest=True)
        assert (page.total, page.changes) == (
            unfiltered.facets["language"].get(language, 0),
            unfiltered.changes,
        )
        assert all(hit.record.language == (language,) for hit in (*page.hits, *page.closest))


@pytest.mark.parametrize("options", [{"verbatim": [1]}, {"group": "author"}])
def test_invalid_options_are_refused(catalogue, options):
    with pytest.raises(pressmark.InputError, match=next(iter(options))):
        catalogue.search("hens", **options)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("neighbourhoods", "neighborhoods"),
        ("theater", "theatre"),
        ("organisation", "organization"),
        ("analyzed", "analysed"),
        ("paediatric", "pediatric"),
        ("upon", "vpon"),
        ("institvtio", "institutio"),
        ("john", "iohn"),
    ],
)
def test_spelling_rules_give_the_other_form(term, expected):
    assert expected in list_regional_spellings(term)


@pytest.mark.parametrize(
    ("term", "unrelated"),
    [("four", "for"), ("value", "valve"), ("prize", "prise"), ("poet", "pet"), ("filled", "filed")],
)
def test_spelling_rules_give_no_other_word(term, unrelated):
    assert unrelated not in list_regional_spellings(term)


def test_every_listed_phrase_is_short_enough_to_match():
    wording = load_wording()
    phrases = (*wording.openings, *wording.closings, *wording.order_phrases, *wording.formats, *wording.names)
    assert [phrase for phrase in phrases if not 0 < len(phrase.split()) <= MAX_PHRASE_LENGTH] == []


def generate_flawed_query(rng):
    words = rng.choice(BOOKS[:26])["title"].lower().replace("(", "").replace(")", "").split()
    for _ in range(rng.randint(0, 2)):
        index = rng.randrange(len(words))
        other = rng.choice(
            ["on", "1998", "cd", "book 2", "by lowe", "estuary", "hens", "penhale", "xylophone"]
        )
        words[index : index + rng.randint(0, 1)] = [rng.choice([other, words[index][1:] or other])]
    return rng.choice(["", "", "do you have ", "books about "]) + " ".join(words[: rng.randint(2, 8)])


@pytest.mark.parametrize("seed", range(40))
def test_a_flawed_query_loses_no_match_and_every_row_is_explained(catalogue, seed):
    query = generate_flawed_query(random.Random(seed))
    page, literal = (
        catalogue.search(query, closest=True, limit=100),
        catalogue.search(query, match="all", limit=100),
    )
    assert set(get_ids(literal.hits)) <= set(get_ids(page.hits))
    assert not (literal.total and page.nearest)
    if not (page.changes or page.nearest):
        assert page.total == literal.total
    rows = [*page.hits, *page.closest]
    assert [hit.rank for hit in rows] == list(range(1, len(set(get_ids(rows))) + 1))
    for hit in (*page.hits[:2], *page.closest[:1]):
        explanation = catalogue.explain(query, hit.record, closest=True)
        assert (explanation.rank or explanation.closest_rank, explanation.value) == (hit.rank, hit.score)
        assert explanation.baseline + sum(
            contribution.value for contribution in explanation.shares
        ) == pytest.approx(hit.score)
        for words in hit.missing_words:
            assert not catalogue.search(words, match="all", within=[(hit.record.source, hit.record.id)]).total
