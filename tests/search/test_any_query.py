"""Whatever is typed, every explanation adds up and every cure keeps its promise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark

BOOKS = [
    {
        "id": "a",
        "title": "Ground-water of the U.S.",
        "author": "O'Neil, J. R.",
        "year": "1984",
        "language": "eng",
    },
    {"id": "b", "title": "Groundwater", "subject": ["Water", "Soils -- Maps"], "language": "eng"},
    {"id": "c", "title": "Ground water and soil", "author": "Low, JR", "notes": "Maps"},
    {"id": "d", "title": "陶瓷 maps", "abstract": "The soil of the ground", "language": "chi"},
    {"id": "e", "title": "?!"},
    {"id": "f", "title": "Water or soil", "fulltext": "Maps of water"},
]
PIECES = [
    "ground",
    "water",
    "groundwater",
    "ground-water",
    "soil",
    "soyl",
    "maps",
    "the",
    "of",
    "u.s.",
    "jr",
    "j",
    "r",
    "o'neil",
    "陶瓷",
    "1984",
    "wat*",
    "s?il",
    "?!",
    "AND",
    "OR",
    "NOT",
    "NEAR/2",
    "(",
    ")",
    '"',
    "-soil",
    "+maps",
    "title:water",
    'subject:="Water"',
    "year:1984",
    "language:eng",
    "id:b",
    "water^2",
    "vol.",
    "2,",
]
OPTIONS = st.fixed_dictionaries(
    {"ranker": st.sampled_from(sorted(pressmark.rankers()))},
    optional={
        "profile": st.sampled_from(["topic", "textbook"]),
        "match": st.sampled_from(["all", "any"]),
        "filters": st.just({"language": ["eng"]}),
        "weights": st.just({"title": 0}),
        "stemming": st.just(False),
        "feedback": st.just(True),
        "relevant": st.just(["c"]),
        "sort": st.just("title"),
    },
)


@settings(max_examples=80)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map(" ".join), OPTIONS, st.permutations("abcdef"))
def test_explanations_and_suggestions_agree_with_searches(catalogue, query, options, order):
    def get_ranks(changes):
        return {
            hit.record.id: hit.rank for hit in catalogue.search(**{"query": query, **options, **changes}).hits
        }

    record, other_record = order[:2]
    explanation = catalogue.explain(query, record, **options)
    assert explanation.rank == get_ranks({}).get(record)
    assert explanation.baseline + sum(
        contribution.value for contribution in explanation.shares
    ) == pytest.approx(explanation.value)
    assert "because ." not in explanation.sentence
    for suggestion in explanation.cures:
        assert record in get_ranks(suggestion.changes)
    for suggestion in (*explanation.cures, *catalogue.ways_out(query, **options)):
        assert len(get_ranks(suggestion.changes)) == suggestion.total
    comparison = catalogue.compare(query, record, other_record, **options)
    if swap := comparison.swap:
        swapped = get_ranks({"weights": {**options.get("weights", {}), swap.field: swap.new_weight}})
        assert swapped[comparison.behind.record.id] < swapped.get(comparison.ahead.record.id, 9)


def test_a_view_without_records_answers_with_nothing(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "Soil", "access": "staff"}])
    assert catalogue.complete("so") == catalogue.spellings("soyl") == catalogue.browse("title") == []
    assert catalogue.ways_out("soil maps", feedback=True) == []
