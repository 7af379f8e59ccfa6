import pytest

from pressmark.records.dates import parse_date, parse_year_range
from pressmark.records.languages import language_name, parse_language
from pressmark.records.material_types import normalize_type, parse_types
from pressmark.records.record import Copy, Host, Record
from pressmark.records.series import (
    make_series_number_key,
    parse_host_parts,
    split_series_statement,
    split_title_series,
)


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("1984", (1984, 1984)),
        ("c1999", (1999, 1999)),
        ("[1994?]", (1994, 1994)),
        ("199u", (1990, 1999)),
        ("[199-?]", (1990, 1999)),
        ("18uu", (1800, 1899)),
        ("[18--]", (1800, 1899)),
        ("1950s", (1950, 1959)),
        ("19th century", (1800, 1899)),
        ("1871-1872", (1871, 1872)),
        ("1871-72", (1871, 1872)),
        ("2004-05", (2004, 2004)),
        ("2004-05-31", (2004, 2004)),
        ("2004-05-31/2006-01-01", (2004, 2006)),
        ("31/05/2004", (2004, 2004)),
        ("20040531", (2004, 2004)),
        ("1869-", (1869, 9999)),
        ("[between 1906 and 1912]", (1906, 1912)),
        ("1697 [i.e. 1967]", (1967, 1967)),
        ("5760 [2000]", (2000, 2000)),
        ("2008.0", (2008, 2008)),
        ("800", (800, 800)),
        ("380 BC", (-380, -380)),
        ("MDCCLXXVI", (1776, 1776)),
        ("Anno Domini M. DC. XLIIII.", (1644, 1644)),
        ("M.D.XCIJ", (1592, 1592)),
        ("MCMXIV-MCMXVIII", (1914, 1918)),
        ("MDCCLXXVI [i.e. 1777]", (1777, 1777)),
        ("Baltimore, MD", None),
        ("mm/dd/yyyy", None),
        ("mix", None),
        ("9999", None),
        ("0", None),
        ("n.d.", None),
        ("43904", None),
    ],
)
def test_a_date_means_these_years(text, years):
    assert parse_year_range(text) == years


@pytest.mark.parametrize(
    "spelling", ["fre", "fra", "FR", "fr-CA", "fr_FR", "French", " français ", "Francais"]
)
def test_every_way_to_write_a_language_gives_its_marc_code(spelling):
    assert parse_language(spelling) == "fre"


def test_withdrawn_and_unknown_languages():
    assert [parse_language(text) for text in ("scc", "ga", "Elvish")] == ["srp", "gle", "Elvish"]
    assert [language_name(code) for code in ("ger", "grc", "Elvish")] == ["German", "Ancient Greek", "Elvish"]


def test_types_have_one_name():
    spelling = ("books", "journalArticle", "info:eu-repo/semantics/doctoralThesis", "thesis", "DVD", "Zine")
    assert list(map(normalize_type, spelling)) == ["Book", "Article", "Thesis", "Thesis", "DVD", "Zine"]


@pytest.mark.parametrize(
    ("title", "expected_title", "series"),
    [
        ("Mort (Discworld, #4; Death #1)", "Mort", [("Discworld", "4"), ("Death", "1")]),
        ("Box  (Wheel of Time, #1-8)", "Box", [("Wheel of Time", "1-8")]),
        ("Ranma, Vol. 1 (Ranma (US 2nd), #0.5)", "Ranma, Vol. 1", [("Ranma (US 2nd)", "0.5")]),
        ("Leviathan wakes (The Expanse Book 1)", "Leviathan wakes", [("The Expanse", "1")]),
        ("Ask me (and of course you won't)", "Ask me (and of course you won't)", []),
        ("Paradise lost (Book 1)", "Paradise lost (Book 1)", []),
        ("Report (contract #80211)", "Report (contract #80211)", []),
    ],
)
def test_a_numbered_series_after_a_title(title, expected_title, series):
    assert split_title_series(title) == (expected_title, series)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dvd", ("Video", "DVD")),
        ("Audio book", ("Sound recording", "Audiobook")),
        ("Kindle Edition", ("Book", "E-book")),
        ("Paperback", ("Book",)),
        ("Zine", ("Zine",)),
    ],
)
def test_format_keeps_its_general_type(text, expected):
    assert parse_types(text) == expected


@pytest.mark.parametrize(
    ("text", "order", "expected"),
    [
        ("2020-12-02 22:01:05", "", "2020-12-02"),
        ("20201202", "", "2020-12-02"),
        ("6/28/1996", "", "1996-06-28"),
        ("28/6/96", "mdy", "1996-06-28"),
        ("03-04-21", "mdy", "2021-03-04"),
        ("03-04-21", "dmy", "2021-04-03"),
        ("3.4.2021", "", "2021-04-03"),
        ("03/04/2021", "", ""),
        ("2021-02-30", "", ""),
        ("0000-00-00", "", ""),
        ("  -  -  ", "mdy", ""),
    ],
)
def test_parse_date(text, order, expected):
    assert parse_date(text, order) == expected


@pytest.mark.parametrize(
    ("expected", "statuses"),
    [
        ("available", ["Available", "On shelf", "Not for loan", "Library use only", "Checked in"]),
        ("on loan", ["Checked out", "CHECKEDOUT", "On loan", "Overdue", "Due 2027-01-30"]),
        ("lost", ["LOST-ASSUM", "Missing", "Claims returned", "Long Overdue"]),
        ("withdrawn", ["Discard/Weed", "Lost, withdrawn"]),
        ("unavailable", ["Not available", "unavailable", "Not in place", "BINDERY"]),
        ("on hold", ["On holds shelf"]),
        ("", ["", "Short loan", "xq"]),
    ],
)
def test_availability_of_a_status(expected, statuses):
    assert [Copy(status=status).availability for status in statuses] == [expected] * len(statuses)


def test_record_summarises_its_copies():
    copies = (
        Copy(due_date="2027-01-30", added="2020-05-01"),
        Copy(status="Lost", added="2019-01-01"),
        Copy(),
    )
    record = Record("1", copies=copies, added="1990-01-01")
    assert (record.statuses, record.date_added) == (("on loan", "lost"), "2019-01-01")
    assert Record("1", added="1990-01-01").date_added == "1990-01-01"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Estuary papers ; no. 12", ("Estuary papers", "no. 12")),
        ("Discworld #4", ("Discworld", "4")),
        ("Discworld, Book 4", ("Discworld", "Book 4")),
        ("Area 51", ("Area 51", "")),
    ],
)
def test_split_series_statement(text, expected):
    assert split_series_statement(text) == expected


def test_series_numbers_sort_by_value_whatever_their_captions():
    numbers = ["0.5", "Bd. 1", "v. 2", "2.5", "no. 10", "10-A", "10B", "XI", "89-9", "89-4054", "1,867"]
    keys = list(map(make_series_number_key, numbers))
    assert keys == sorted(set(keys))


@pytest.mark.parametrize(
    "text",
    ["Vol. 12, no. 3 (2001), p. 45-67", "12(3):45-67", "Bd. 12, Heft 3, S. 45–67", "v.12:no.3, pp.45-67"],
)
def test_parse_host_parts(text):
    assert parse_host_parts(text) == Host(volume="12", issue="3", pages="45-67")
