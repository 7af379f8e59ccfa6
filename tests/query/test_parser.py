import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark import InputError, describe, parse, query_text
from pressmark.query.ast import (
    MATCH_ALL,
    MATCH_NONE,
    AndQuery,
    CompoundQuery,
    FacetQuery,
    KeywordQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    TermQuery,
    WildcardQuery,
    YearRangeQuery,
)
from pressmark.query.bare_identifiers import detect_identifiers
from pressmark.query.parser import (
    escape_syntax,
    force_syntax,
    has_syntax,
    parse_free_text,
    parse_in_field,
    starts_with_syntax,
)

a, b, c = map(TermQuery, "abc")
match_modes = st.sampled_from(["all", "any"])


def make_and_query(text):
    return AndQuery(tuple(map(TermQuery, text.split())))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("", MATCH_ALL),
        ("?!", MATCH_NONE),
        ("a b", AndQuery((a, b))),
        ("a OR b AND c", OrQuery((a, AndQuery((b, c))))),
        ("a OR b c", OrQuery((a, AndQuery((b, c))))),
        ("a NOT (b OR c)", AndQuery((a, NotQuery(OrQuery((b, c)))))),
        ("a AND NOT b", AndQuery((a, NotQuery(b)))),
        ('a -b -"c"', AndQuery((a, NotQuery(b), NotQuery(PhraseQuery(("c",)))))),
        ("NOT subject:fiction", NotQuery(TermQuery("fiction", "subject"))),
        ("Title:(a OR author:b)^2", OrQuery((TermQuery("a", "title", 2), TermQuery("b", "author", 2)))),
        ("author: twain", TermQuery("twain", "author")),
        ("“Green belt” OR a", OrQuery((PhraseQuery(("green", "belt")), a))),
        ('"soil surv*"', PhraseQuery(("soil", "surv"), truncated=True)),
        (
            'subject:="Bridges -- Fiction"',
            PhraseQuery(("bridges", "fiction"), "subject", at_start=True, at_end=True),
        ),
        ('^"soil survey"', PhraseQuery(("soil", "survey"), at_start=True)),
        (
            "Migrat* wom?n *ology",
            AndQuery((WildcardQuery("migrat*"), WildcardQuery("wom?n"), WildcardQuery("*ology"))),
        ),
        ("a NEAR/3 b", ProximityQuery(a, b, 3)),
        ("(a OR b) NEAR/1 c", OrQuery((ProximityQuery(a, c, 1), ProximityQuery(b, c, 1)))),
        ("e-mail", CompoundQuery(("e", "mail"), "email")),
        ("M. R. K.", CompoundQuery(("m", "r", "k"), "mrk")),
        ("M.R.K.", CompoundQuery(("m", "r", "k"), "mrk")),
        ("陶瓷", PhraseQuery(("陶", "瓷"))),
        (
            "call:QA76.73 .P98 2010 python",
            AndQuery((KeywordQuery("call_number", "QA76.73 .P98 2010"), TermQuery("python"))),
        ),
        ("isbn:978 1 912345 67 0", KeywordQuery("isbn", "978 1 912345 67 0")),
        ("language:fre", FacetQuery("language", "fre")),
    ],
)
def test_syntax(text, query):
    assert parse(text) == query


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bread not stones", "bread not stones"),
        ("LIKE IT OR NOT", "like it or not"),
        ("AND THEN THERE WERE NONE", "and then there were none"),
        ("Glaciers: a guide", "glaciers a guide"),
        ("Time series: theory", "time series theory"),
        ("The last author: a memoir", "the last author a memoir"),
        ("Lights : a memoir / Ruth Ellery.", "lights a memoir ruth ellery"),
        ('"coastal birds (second edition', "coastal birds second edition"),
        ("birds) [2nd ed.]", "birds 2nd ed"),
        ("Who? Me?", "who me"),
        ("War - and peace", "war and peace"),
        ("Smith, John, -1945", "smith john 1945"),
        ('12" records, 7" singles', "12 records 7 singles"),
        ("year:zero", "year zero"),
        ("A＊ search？Yes", "a search yes"),
        ("C# recipes", "c# recipes"),
        ("life in a flat", "life in a flat"),
    ],
)
def test_malformed_syntax_is_parsed_as_terms(text, expected):
    assert parse(text) == make_and_query(expected)


@pytest.mark.parametrize("key", ["F# minor", "F♯ minor", "f sharp minor", "F-sharp minor", "(F sharp minor)"])
def test_sharp_key_spellings_are_equivalent(key):
    assert parse(key) == AndQuery((CompoundQuery(("f", "sharp"), "f#"), TermQuery("minor")))


@pytest.mark.parametrize("text", ["in B♭", "in B flat", "(in B flat)"])
def test_flat_key_spellings_are_equivalent(text):
    assert parse(text) == AndQuery((TermQuery("in"), CompoundQuery(("b", "flat"), "bb")))


@pytest.mark.parametrize(
    ("value", "first", "last"),
    [
        ("1984", 1984, 1984),
        ("1990..1999", 1990, 1999),
        ("1999-1990", 1990, 1999),
        ("1990 - 1999", 1990, 1999),
        ("1914-18", 1914, 1918),
        ("1998-02", 1998, 2002),
        ("1990-5", 1990, 1995),
        ("1990..5", 1990, 1995),
        ("1990 - 95", 1990, 1995),
        ("1990—5", 1990, 1995),
        ("1998-2", 1998, 2002),
        ("1990-995", 1990, 1995),
        ("1998/99", 1998, 1999),
        ("850-60", 850, 860),
        ("1500-800", 800, 1500),
        ("800-1500", 800, 1500),
        ("1990..", 1990, None),
        ("..1800", None, 1800),
        (">1990", 1991, None),
        ("<=1990", None, 1990),
        ("199*", 1990, 1999),
        ("18uu", 1800, 1899),
        ("1990s", 1990, 1999),
        ("1800s", 1800, 1899),
        ("[1990 TO *]", 1990, None),
    ],
)
def test_year_filter(value, first, last):
    assert parse(f"year:{value}") == YearRangeQuery(first, last)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("a b", OrQuery((a, b))),
        ("a b AND c", OrQuery((a, AndQuery((b, c))))),
        ("a b -c year:1990", AndQuery((OrQuery((a, b)), NotQuery(c), YearRangeQuery(1990, 1990)))),
        ("+a b", AndQuery((a, OrQuery((b, MATCH_ALL))))),
    ],
)
def test_exclusions_and_filters_stay_required_in_any_mode(text, query):
    assert parse(text, "any") == query


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("soil survey", "soil AND survey, in all fields"),
        ('title:"soil survey" -author:a^2', "“soil survey” in title AND NOT a in author (weight 2)"),
        ("a NEAR/2 b year:1990..", "a within 2 words of b AND published from 1990, in all fields"),
        ("", "every record"),
    ],
)
def test_describe(text, description):
    assert describe(parse(text)) == description


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("978-1-912345-67-0", "isbn"),
        ("ISBN: 0 19 852663 6", "isbn"),
        ("2999103x", "issn"),
        ("https://doi.org/10.1000/xyz", "doi"),
        ("31234000123456", "barcode"),
        ("QA76.73 .P98", "call_number"),
        ("Y 4.AG 8/1:103-9", "call_number"),
    ],
)
def test_bare_identifier_is_detected(text, field):
    assert KeywordQuery(field, text) in detect_identifiers(text)


@pytest.mark.parametrize("text", ["1984", "Catch 22", "1914-18", "Fahrenheit 451", "soil"])
def test_title_with_a_number_is_not_an_identifier(text):
    assert detect_identifiers(text) == []


def test_ambiguous_text_can_be_escaped_or_forced():
    text = "DO NOT RESUSCITATE"
    assert has_syntax(text)
    assert not starts_with_syntax(text)
    assert (escape_syntax(text), force_syntax(text)) == ("DO not RESUSCITATE", "(DO NOT RESUSCITATE)")


@pytest.mark.parametrize(
    "text", ["x" * 10_001, "a " * 1_001, "(" * 51 + "a", "({0}) NEAR/1 ({0})".format("a " * 40)], ids=len
)
def test_oversized_query_raises_input_error(text):
    with pytest.raises(InputError, match="The search has"):
        parse(text)


@settings(max_examples=600)
@given(data=st.data(), match=match_modes, other=match_modes)
def test_query_text_round_trip(query_texts, data, match, other):
    query = parse(data.draw(query_texts), match)
    assert describe(query)
    assert parse(query_text(query), other) == query


@settings(max_examples=250)
@given(data=st.data(), match=match_modes)
def test_fast_path_and_escaping_agree_with_the_full_parser(query_texts, data, match):
    text = data.draw(query_texts.filter(str.strip))
    assert parse(text, match) == parse_in_field(None, text, match)
    assert parse(escape_syntax(text)) == parse_free_text(text)
    assert parse(force_syntax(text)) == parse(text)
    assert starts_with_syntax(force_syntax(text))


@pytest.mark.parametrize("text", ["Title: Emma Author: Austen", " (title: emma author: austen)"])
def test_a_text_that_opens_with_a_label_has_further_labels(text):
    assert parse(text) == parse("title:emma author:austen")
