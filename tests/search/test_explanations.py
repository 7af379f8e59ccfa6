from math import log

import pytest

import pressmark

BOOKS = [
    {"id": "a", "title": "Soil survey of Kent", "author": "Pell, Hugh", "year": "1990", "language": "eng"},
    {"id": "b", "title": "Chalk", "subject": "Soil surveys", "year": "1984", "language": "eng"},
    {"id": "c", "title": "Survey of the colour of soil", "year": "2001", "language": "eng"},
    {"id": "d", "title": "Les sols", "notes": "Soil", "language": "fre"},
    {"id": "e", "title": "E-mail : a primer", "author": ["O'Brien, Maeve", "Low, Ann"]},
    {"id": "f", "title": "Bread"},
    *({"id": f"g{number}", "title": "Hens"} for number in range(4)),
]
RANKERS = sorted(pressmark.rankers())


@pytest.mark.parametrize(
    ("query", "record", "options", "sentence"),
    [
        (
            "soil kent",
            "a",
            {},
            "The only record found: both words are in its title. Of the words, “kent” counts most;"
            " it is in 1 of 10 records. It gains from having your words close together.",
        ),
        ("soil survey", "b", {}, "both words are in its subject headings (“survey” as “surveys”)."),
        ("chalk", "b", {}, "The only record found: you typed its title."),
        ("email", "e", {}, "you typed its main title."),
        (
            "chalk OR bread OR hens",
            "g3",
            {"sort": "-year"},
            "Sixth of 6, in order of year, newest first. It is found because “hens” is in its"
            " title. It does not have “chalk” or “bread”.",
        ),
        (
            "hens",
            "g1",
            {},
            "Second of 4: you typed its title. It shares the best score, and equal scores are in"
            " order of id.",
        ),
        ("O'Brien primer", "e", {}, "“o'brien” is in its authors' names, and “primer” is in its title."),
        ("soil", "a", {}, "First because “soil” is in its title."),
        ("soil", "a", {}, "”, mostly because it has “soil” in a shorter title (4 words against 6)."),
        ("", "a", {}, "in order of id. Nothing is scored, since the search asks for no words."),
        ("soil", "c", {}, "because it has “soil” in a shorter title (4 words against 6)."),
        ("soil", "d", {}, "leads mostly because it has “soil” in its title, and this one only in its notes."),
        ("soil AND (survey OR NOT kent)", "a", {"ranker": "pnorm"}, "Having “kent” lowers its score"),
        ("pell soil survey of kent", "a", {}, "you typed its title and its author."),
    ],
)
def test_sentences(catalogue, query, record, options, sentence):
    assert sentence in catalogue.explain(query, record, **options).sentence


@pytest.mark.parametrize(
    ("query", "record", "options", "sentence", "changes"),
    [
        ("Soil Kent", "b", {}, "it does not have “kent”.", {"query": "Soil"}),
        ("soil -kent", "a", {}, "it has “kent”, which the search excludes.", {"query": "soil"}),
        (
            "soil NOT (chalk OR kent)",
            "a",
            {"match": "any"},
            "it has “kent”, which the search excludes.",
            {"query": "soil"},
        ),
        (
            '"soil survey"',
            "c",
            {},
            "it does not have the phrase “soil survey”. It has the words of the phrase “soil"
            " survey”, but not in just that way.",
            {"query": "soil survey"},
        ),
        ('"soil survey"', "c", {"match": "any"}, None, {"query": "soil AND survey"}),
        ("soil NEAR/1 survey", "c", {}, None, {"query": "soil survey"}),
        (
            "title:soil",
            "b",
            {},
            "it does not have “soil” (in title). It has “soil” in its subject headings.",
            {"query": "soil"},
        ),
        (
            "soil colur",
            "c",
            {"match": "all"},
            "it does not have “colur”. It has the similar word “colour”.",
            {"query": "soil colour"},
        ),
        ("surveys", "a", {"stemming": False}, None, {"query": "survey"}),
        (
            "soil",
            "d",
            {"filters": {"language": ["eng"]}},
            "it is kept out by the language filter (English).",
            {"filters": {}},
        ),
        (
            "soil",
            "b",
            {"filters": {"year": (1990, None)}},
            "it is kept out by the year filter (from 1990).",
            {"filters": {}},
        ),
        (
            "soil year:1990..",
            "b",
            {},
            "it does not meet the condition [published from 1990].",
            {"query": "soil"},
        ),
        ("soil", "b", {"within": [("local", "a")]}, "it is not among the chosen records.", {"within": None}),
        (
            "soil kent",
            "d",
            {"filters": {"-language": ["fre"]}},
            "it does not have “kent”, and it is kept out by the language filter (not French).",
            {"query": "soil", "filters": {}},
        ),
        (
            "soil -kent",
            "a",
            {"ranker": "pnorm"},
            "it has “kent”, which the search excludes.",
            {"query": "soil"},
        ),
    ],
)
def test_why_not_and_every_suggestion_works(catalogue, query, record, options, sentence, changes):
    explanation = catalogue.explain(query, record, **options)
    assert (explanation.matched, explanation.rank, explanation.cures[0].changes) == (False, None, changes)
    assert sentence is None or explanation.sentence == f"Not found because {sentence}"
    for suggestion in explanation.cures:
        page = catalogue.search(**{"query": query, **options, **suggestion.changes})
        assert page.total == suggestion.total
        assert record in [hit.record.id for hit in page.hits]


def test_a_word_in_a_field_without_weight(catalogue):
    explanation = catalogue.explain("soil", "d", weights={"notes": 0})
    assert explanation.sentence.endswith("It has “soil” in its notes, which this search leaves out.")
    assert explanation.cures[0].changes["weights"]["notes"] == 1


def test_relaxations_give_their_counts(catalogue):
    suggestions = catalogue.ways_out("chalk soil", filters={"language": ["fre"]})
    assert [(suggestion.label, suggestion.total) for suggestion in suggestions] == [
        ("Remove the language filter (French)", 1),
        ("Leave out “chalk”", 1),
        ("Match any of the words", 1),
    ]


def test_a_low_record_is_told_how_to_rise(catalogue):
    explanation = catalogue.explain("soil", "d")
    assert explanation.rank == 4
    assert explanation.cures[-1].label == "Add “sols” from its title, which makes it first"
    assert catalogue.search(**explanation.cures[-1].changes).hits[0].record.id == "d"


def test_a_share_by_hand(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "Soil", "subject": "Soil"}, {"id": "b", "title": "Hens"}])
    (contribution,) = catalogue.explain("soil", "a", profile="textbook", weights={"title": 3}).shares
    # Both fields are of average length, so x = 3 + 1.
    assert contribution.value == pytest.approx(log(1 + 1.5 / 1.5) * 4 * 2.2 / (1.2 + 4))
    assert [(item.field, item.value / contribution.value) for item in contribution.fields] == [
        ("title", pytest.approx(0.75)),
        ("subject", pytest.approx(0.25)),
    ]


@pytest.mark.parametrize("query", ["Moby-Dick", "moby dick"])
def test_a_closed_form_is_named_by_its_parts(catalogue_of, query):
    titles = {"hyphen": "Of Moby-Dick", "space": "Of Moby Dick", "closed": "Of Mobydick"}
    catalogue = catalogue_of([{"id": id_, "title": title} for id_, title in titles.items()])
    both = catalogue.compare(query, "hyphen", "space")
    assert [contribution.label for contribution in both.ahead.shares if contribution.is_word] == [
        "moby",
        "dick",
        "moby dick (joined)",
    ]
    assert "mobydick" not in both.sentence + both.ahead.sentence + both.ahead.to_text()


def test_a_share_is_its_point_on_the_curve_and_what_the_typed_form_adds(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "Soil maps"}, {"id": "b", "title": "Hens"}])
    (contribution,) = catalogue.explain("soil", "a").shares
    assert contribution.as_typed == pytest.approx(0.2 * log(1 + 1.5 / 1.5) * 2.2)
    assert contribution.value == pytest.approx(contribution.curve.record[1] + contribution.as_typed)


def test_a_share_is_traced_to_its_marc_subfields(open_imported_catalogue):
    lines = [
        "=LDR  00000nam a2200000 a 4500",
        "=001  a",
        "=245  10$aKent :$bits soils",
        "=650  \\0$aFarms$xSoil",
    ]
    (contribution,) = open_imported_catalogue({"a.mrk": "\n".join(lines)}).explain("soil", "a").shares
    assert [item.sources for item in contribution.fields] == [("245 $b",), ("650 $x",)]


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize(
    "query", ["soil survey", "soil AND (survey OR NOT kent)", "e mail", 'sur* OR "of kent"', "year:1990", ""]
)
def test_shares_and_baseline_add_up_to_the_score(catalogue, ranker, query):
    scores = {hit.record.id: hit.score for hit in catalogue.search(query, ranker=ranker).hits}
    for record in "abcdef":
        explanation = catalogue.explain(query, record, ranker=ranker)
        assert explanation.baseline + sum(
            contribution.value for contribution in explanation.shares
        ) == pytest.approx(explanation.value)
        assert scores.get(record) == (explanation.value if explanation.matched else None)


def test_the_smallest_swap_by_hand(catalogue_of):
    catalogue = catalogue_of(
        [{"id": "a", "title": "Soil", "subject": "Hens"}, {"id": "b", "title": "Hens", "subject": "Soil"}]
    )
    comparison = catalogue.compare("soil", "b", "a", profile="textbook", weights={"title": 3, "subject": 2})
    # A tie goes to a, so a weight must just pass the other.
    assert comparison.swap in (pressmark.Swap("title", 3, 1.99), pressmark.Swap("subject", 2, 3.01))
    assert "it has “soil” in its title, and the other only in its subject headings." in comparison.sentence


@pytest.mark.parametrize("options", [{}, {"profile": "topic", "feedback": True}])
@pytest.mark.parametrize("ranker", sorted(set(RANKERS) - {"boolean", "bim"}))
def test_a_swap_really_swaps(catalogue, ranker, options):
    comparison = catalogue.compare("soil", "a", "b", ranker=ranker, **options)
    weights = {comparison.swap.field: comparison.swap.new_weight}
    order = [hit.record for hit in catalogue.search("soil", ranker=ranker, weights=weights, **options).hits]
    assert order.index(comparison.behind.record) < order.index(comparison.ahead.record)
    assert sum(gap for _, gap in comparison.differences) == pytest.approx(
        comparison.ahead.value - comparison.behind.value
    )


@pytest.mark.parametrize(
    ("query", "pair", "options", "sentence"),
    [
        (
            "soil",
            "fa",
            {},
            "“Soil survey of Kent” is found. “Bread” is not found because it does not have “soil”.",
        ),
        (
            "soil",
            "ab",
            {"sort": "year"},
            "“Chalk” comes before “Soil survey of Kent” in order of year, oldest first.",
        ),
        (
            "",
            "ef",
            {"sort": "year"},
            "“E-mail : a primer” and “Bread” do not differ in year, so they are in order of id.",
        ),
        (
            "hens",
            ["g1", "g0"],
            {},
            "“Hens” (g0) and “Hens” (g1) have the same score, so they are in order of id. Changing"
            " one weight, even fivefold, would not swap them.",
        ),
    ],
)
def test_comparisons_without_a_swap(catalogue, query, pair, options, sentence):
    comparison = catalogue.compare(query, *pair, **options)
    assert (comparison.sentence, comparison.swap) == (sentence, None)


def test_the_form_in_the_title_is_the_one_that_counts(catalogue_of):
    catalogue = catalogue_of(
        [
            {"id": "a", "title": "Natural parks : natural resources", "subject": "Nature conservation"},
            {"id": "b", "title": "Little Boulder nature trail in Kinzua"},
        ]
    )
    assert [hit.record.id for hit in catalogue.search("nature").hits] == ["b", "a"]
    sentence = catalogue.explain("nature", "a").sentence
    assert sentence.startswith("Second of 2: “nature” (as “natural”) is in its title.")
    assert sentence.endswith("it has “nature” as you typed it, and this one has only “natural” in its title.")
