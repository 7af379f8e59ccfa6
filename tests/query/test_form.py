import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark import (
    FormRow,
    InputError,
    form_to_text,
    heading_query,
    parse,
    text_to_form,
)
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.query import FORM_FIELDS, FORM_MATCHES, FORM_OPERATORS
from pressmark.query.ast import MATCH_NONE, KeywordQuery, PhraseQuery
from pressmark.query.builders import make_conjunction, make_disjunction, negate_query

match_modes = st.sampled_from(["all", "any"])


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([], ""),
        ([FormRow(text="Soil survey"), FormRow("OR", text=" ")], "Soil survey"),
        ([FormRow(field="title", text="Søren Kjær", weight=2)], "title:(Søren Kjær)^2"),
        ([FormRow(field="subject", match="any word", text="bees wasps")], "subject:(bees OR wasps)"),
        ([FormRow(match="phrase", text='the "green belt')], '"the green belt"'),
        ([FormRow(field="title", match="starts with", text="Soil surv")], 'title:^"Soil surv*"'),
        ([FormRow(field="author", match="exact heading", text="Twain, Mark")], 'author:="Twain, Mark"'),
        ([FormRow(field="call_number", match="starts with", text="QA 7")], 'call:"QA 7"*'),
        ([FormRow("NOT", "year", text="1990..1999")], "(NOT year:1990..1999)"),
        ([FormRow(field="subject", match="is missing")], "(NOT subject:*)"),
        ([FormRow(field="marc.590", match="is present")], "marc.590:*"),
        ([FormRow(field="marc.650a", match="any word", text="bees wasps")], "marc.650a:(bees OR wasps)"),
        ([FormRow(field="call_number", text="ML3506 .G5..ML3561")], 'call:"ML3506 .G5"..ML3561'),
        ([FormRow(field="added", text="2026-12..")], "added:2026-12.."),
        ([FormRow(text="war"), FormRow(text="peace")], "(war AND peace)"),
        ([FormRow(text="a"), FormRow("OR", text="b"), FormRow("NOT", text="c")], "(a OR b) NOT c"),
        ([FormRow(field="title", text="a) OR (b"), FormRow(text="c")], "(title:a OR title:b) AND c"),
    ],
)
def test_form_to_text(rows, text):
    assert form_to_text(rows) == text


def test_row_match_mode_overrides_search_match_mode():
    assert form_to_text([FormRow(text="soil survey")], "any") == "(soil AND survey)"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [FormRow()]),
        ("Soil Survey", [FormRow(text="Soil Survey")]),
        (
            'title:(soil survey)^2 -subject:"sea stories" year:1990..',
            [
                FormRow(field="title", text="soil survey", weight=2),
                FormRow("NOT", "subject", "phrase", "sea stories"),
                FormRow(field="year", text="1990.."),
            ],
        ),
        ("(a OR title:b) c", [FormRow(text="a"), FormRow("OR", "title", text="b"), FormRow(text="c")]),
        ("a (b OR c)", [FormRow(text="a"), FormRow(match="any word", text="b c")]),
        (
            'marc.650a:"tide mills" -call:* added:2026..2027-03',
            [
                FormRow(field="marc.650a", match="phrase", text="tide mills"),
                FormRow(field="call_number", match="is missing"),
                FormRow(field="added", text="2026..2027-03"),
            ],
        ),
        ("A NEAR/2 b", [FormRow(text="A NEAR/2 b")]),
        ("a (b OR title:c)", [FormRow(text="a (b OR title:c)")]),
    ],
)
def test_text_to_form(text, rows):
    assert text_to_form(text) == rows


@settings(max_examples=250)
@given(data=st.data(), match=match_modes)
def test_form_round_trip_preserves_the_query(query_texts, data, match):
    text = data.draw(query_texts)
    assert parse(form_to_text(text_to_form(text, match), match), match) == parse(text, match)


@settings(max_examples=200)
@given(data=st.data(), match=match_modes, operator=st.sampled_from(FORM_OPERATORS))
def test_rows_are_parsed_independently(query_texts, data, match, operator):
    rows = st.builds(
        FormRow,
        field=st.sampled_from(FORM_FIELDS),
        match=st.sampled_from(FORM_MATCHES),
        text=query_texts.map(lambda text: "x " + text),
        weight=st.sampled_from([1, 1, 2.5]),
    )
    first, second = data.draw(rows), data.draw(rows)
    left, right = (parse(form_to_text([row], match), match) for row in (first, second))
    join = make_disjunction if operator == "OR" else make_conjunction
    both = [first, FormRow(operator, second.field, second.match, second.text, second.weight)]
    expected = join((left, negate_query(right) if operator == "NOT" else right))
    assert parse(form_to_text(both, match), match) == expected


@settings(max_examples=250)
@given(data=st.data())
def test_heading_query_uses_the_indexed_terms(query_texts, data):
    heading = data.draw(query_texts)
    expected = PhraseQuery(tuple(tokenize_text(heading)), "subject", at_start=True, at_end=True)
    assert parse(heading_query("subject", heading)) == (expected if expected.terms else MATCH_NONE)


def test_heading_query_accepts_a_call_number():
    assert parse(heading_query("call_number", 'LP 12" (OR)')) == KeywordQuery("call_number", 'LP 12" (OR)')


@pytest.mark.parametrize(
    "invalid_fields", [{"field": "colour"}, {"match": "all"}, {"operator": "XOR"}, {"weight": float("nan")}]
)
def test_invalid_row_raises_input_error(invalid_fields):
    with pytest.raises(InputError, match=next(iter(invalid_fields))):
        FormRow(**invalid_fields)
