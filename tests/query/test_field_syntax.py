import pytest

from pressmark import describe, parse, query_text
from pressmark.query.ast import ExistsQuery, KeywordQuery, MarcQuery, NameQuery, NotQuery, RangeQuery
from pressmark.query.dates import parse_date_range


@pytest.mark.parametrize(
    ("text", "expected", "description"),
    [
        ('name:"Jane Austen"', NameQuery("Jane Austen"), "by Jane Austen"),
        ("call:*", ExistsQuery("call_number"), "call number is present"),
        ("NOT subject:*", NotQuery(ExistsQuery("subject")), "subject is missing"),
        (
            "call:ML3506..ML3561",
            RangeQuery("call_number", "ML3506", "ML3561"),
            "call number from ML3506 to ML3561",
        ),
        ('call:.."QA76 .P9"', RangeQuery("call_number", "", "QA76 .P9"), "call number up to QA76 .P9"),
        (
            "call:QA76 .A1..QA77",
            RangeQuery("call_number", "QA76 .A1", "QA77"),
            "call number from QA76 .A1 to QA77",
        ),
        ('call:"QA76..P9"', KeywordQuery("call_number", "QA76..P9"), "call number QA76..P9"),
        ("added:2026-12..", RangeQuery("added", "2026-12", ""), "added from 2026-12"),
        ("added:2026/3", RangeQuery("added", "2026-03", "2026-03"), "added in 2026-03"),
        ("MARC.650$A:Bees", MarcQuery("650", "a", ("bees",)), "“bees” in MARC 650 $a"),
        ("marc.5xx:*", MarcQuery("5XX"), "has MARC 5XX"),
        ('marc.040a:="DLC"', MarcQuery("040", "a", ("dlc",), True, True), "exactly “dlc” in MARC 040 $a"),
    ],
)
def test_clause_is_parsed_described_and_printed(text, expected, description):
    assert parse(text) == expected == parse(query_text(expected))
    assert describe(expected) == description


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027..2026-02", ("2026-02", "2027")),
        ("2026-12..2026", ("2026-12", "2026")),
        ("..2024-2-29", ("", "2024-02-29")),
        ("2026-02-29", None),
        ("2026-13", None),
        ("yesterday", None),
    ],
)
def test_parse_date_range(text, expected):
    assert parse_date_range(text) == expected


def test_a_field_beside_a_marc_clause_is_named_at_its_word():
    assert describe(parse("title:honey marc.650a:bees")) == "honey in title AND “bees” in MARC 650 $a"
