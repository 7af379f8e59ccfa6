import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.analysis.name_keys import group_names, make_name_key, make_name_sort_key
from pressmark.records.names import Contributor, merge_credits, parse_name
from pressmark.records.record import Record
from pressmark.records.roles import RELATED_WORK, get_role_name, parse_role


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Jane Austen", ("Austen", "Jane", "", "")),
        ("Austen, Jane, 1775-1817", ("Austen", "Jane", "", "1775-1817")),
        ("King, Martin Luther, Jr., 1929-1968", ("King", "Martin Luther", "Jr.", "1929-1968")),
        ("Martin Luther King, Jr.", ("King", "Martin Luther", "Jr.", "")),
        ("Tolkien, J. R. R. (John Ronald Reuel), 1892-1973", ("Tolkien", "J. R. R.", "", "1892-1973")),
        ("Ursula K. Le Guin", ("Le Guin", "Ursula K.", "", "")),
        ("Scott, Walter, Sir, 1771-1832", ("Scott", "Walter", "", "1771-1832")),
        ("Elizabeth I, Queen of England, 1533-1603", ("Elizabeth I", "", "", "1533-1603")),
        ("Hugo, Victor (1802-1885)", ("Hugo", "Victor", "", "1802-1885")),
        ("Smith JA", ("Smith", "JA", "", "")),
        ("Jane Smith, PhD", ("Smith", "Jane", "", "")),
        ("Church, Frank", ("Church", "Frank", "", "")),
        ("Homer", ("Homer", "", "", "")),
    ],
)
def test_personal_name_is_split(name, expected):
    parts = parse_name(name)
    assert (parts.kind, parts.family, parts.given, parts.suffix, parts.dates) == ("person", *expected)


@pytest.mark.parametrize("name", ["University of California, Berkeley", "United States. Army", "Acme, Inc."])
def test_body_name_is_not_split(name):
    assert parse_name(name) == Contributor(name, kind="body")


@pytest.mark.parametrize(
    "text", ["edt", "Editor.", "ed.", "(Hrsg.)", "340", "http://id.loc.gov/vocabulary/relators/edt"]
)
def test_every_form_of_a_role_gives_its_code(text):
    assert (parse_role(text), get_role_name(parse_role(text))) == ("edt", "editor")


def test_credits_hold_only_what_names_do_not_say():
    contributors = [
        Contributor("Varley, Nora"),
        Contributor("Quayle, Edmund", ("edt",)),
        Contributor("Varley, Nora", (RELATED_WORK,)),
        Contributor("Quayle, Edmund", ("trl",)),
    ]
    record = Record("1", author=("Varley, Nora", "Quayle, Edmund"), credits=merge_credits(contributors))
    assert record.credits == (Contributor("Quayle, Edmund", ("edt", "trl")),)
    assert [(person.family, person.is_author, person.is_editor) for person in record.contributors] == [
        ("Varley", True, False),
        ("Quayle", False, True),
    ]


@pytest.mark.parametrize(
    "forms",
    [
        ["Austen, Jane, 1775-1817", "Jane Austen", "Austen, Jane", "JANE AUSTEN"],
        ["Rowling, J. K., 1965-", "J.K. Rowling"],
        ["García Márquez, Gabriel, 1927-2014", "García Márquez, Gabriel, 1927-", "Gabriel Garcia Marquez"],
        ["King, Martin Luther, Jr., 1929-1968", "Martin Luther King Jr.", "Martin Luther King, Jr."],
        ["Tolkien, J. R. R. (John Ronald Reuel), 1892-1973", "J.R.R. Tolkien"],
        ["Beethoven, Ludwig van, 1770-1827", "Ludwig van Beethoven"],
    ],
)
def test_forms_of_one_name_are_grouped_and_sorted_together(forms):
    assert group_names(forms) == dict.fromkeys(forms, forms[0])


@pytest.mark.parametrize(
    "names",
    [
        ["Smith, John, 1580-1631", "Smith, John, 1938-1994", "John Smith"],
        ["Smith, John, b. 1900", "Smith, John, d. 1631"],
        ["Smith, J. (John)", "Smith, J. (James)"],
        ["King, Martin Luther, Jr.", "King, Martin Luther"],
    ],
)
def test_namesakes_stay_apart(names):
    assert group_names(names) == {name: name for name in names}


def test_names_sort_by_surname():
    names = [
        "Zoe Adams", "Austen, Jane, 1775-1817", "Ludwig van Beethoven", "Ursula K. Le Guin",
        "The Royal Society", "Smith, Zadie", "Adam Smith-Jones", "Abe Smithson",
    ]  # fmt: skip
    assert sorted(set(names), key=lambda name: make_name_sort_key(parse_name(name))) == names


@given(st.lists(st.text("AaJr ,.()-19é", max_size=14), max_size=5))
def test_any_names_are_grouped_under_one_of_them(names):
    groups = group_names(names)
    assert groups == group_names(reversed(names))
    for name in names:
        assert groups[groups[name]] == groups[name]
        assert make_name_key(groups[name]) == make_name_key(name)
