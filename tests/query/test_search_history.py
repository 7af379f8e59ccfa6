import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark import InputError, expand_sets, parse
from pressmark.query.builders import make_conjunction, make_disjunction

EARLIER = ["bees OR wasps", "nests", "#1 AND #2", "title:hives"]


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("#1 AND #2", "(bees OR wasps) AND (nests)"),
        ("#2 not #4", "(nests) NOT (title:hives)"),
        ("#3 OR ants", "((bees OR wasps) AND (nests)) OR ants"),
        ("(#2^2 -#4) year:1990..", "((nests)^2 -(title:hives)) year:1990.."),
        ("or/1-2,4", "((bees OR wasps) OR (nests) OR (title:hives))"),
        ("AND/2,4", "((nests) AND (title:hives))"),
        ("#2", "(nests)"),
    ],
)
def test_set_references_are_expanded(text, expanded):
    assert expand_sets(text, EARLIER) == expanded


@pytest.mark.parametrize("earlier", [[], EARLIER])
@pytest.mark.parametrize(
    "text", ["C#", "F# minor", "#1 Ladies", "Symphony #9", '"#1" AND "a #2 OR"', "and/or", "#metoo", ""]
)
def test_other_number_signs_are_not_references(text, earlier):
    assert expand_sets(text, earlier) == text


def test_lone_reference_without_history_is_a_term():
    assert expand_sets("#1", []) == "#1"


@pytest.mark.parametrize(
    ("text", "earlier", "message"),
    [
        ("#1 AND #2", [], "no set #1. There are no earlier sets"),
        ("#1 OR #5", EARLIER, "no set #5. The earlier sets are #1 to #4"),
        ("#0", EARLIER, "no set #0"),
        ("or/1-999999999", EARLIER, "no set #999999999"),
        ("#2", ["a", "#2 OR b"], "no set #2. The only earlier set is #1"),
        ("#40", ["a" * 50, *(f"#{number} OR #{number}" for number in range(1, 40))], "10,000 characters"),
    ],
)
def test_invalid_reference_raises_input_error(text, earlier, message):
    with pytest.raises(InputError, match=message):
        expand_sets(text, earlier)


def test_bare_isbn_set_expands_to_an_isbn_clause():
    assert expand_sets("#1", ["9781912345670"]) == "(isbn:9781912345670 OR 9781912345670)"


@settings(max_examples=200)
@given(data=st.data(), match=st.sampled_from(["all", "any"]))
def test_expansion_preserves_each_query(query_texts, data, match):
    earlier = ["x " + data.draw(query_texts), "y " + data.draw(query_texts)]
    queries = [parse(text, match) for text in earlier]
    assert parse(expand_sets("#1 OR #2", earlier, match), match) == make_disjunction(queries)
    assert parse(expand_sets("and/1-2", earlier, match), match) == make_conjunction(queries)
