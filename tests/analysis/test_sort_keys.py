import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.analysis.sort_keys import (
    make_filing_key,
    make_title_filing_key,
    make_title_key,
    make_title_keys,
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Smoke & cedar", "SMOKE AND CEDAR."),
        ("E-mail", "Email"),
        ("L’Été", "l'ete"),
        ("제주 민속 연구", "제주민속연구"),
        ("Nocturne in F♯", "nocturne in f#"),
    ],
)
def test_spellings_of_a_title_share_a_key(one, other):
    assert make_title_key(one) == make_title_key(other)


def test_symbols_distinguish_title_keys():
    assert len({make_title_key(title) for title in ("C recipes", "C# recipes", "C++ recipes")}) == 3


@pytest.mark.parametrize(
    ("title", "nonfiling", "language", "written", "without_article"),
    [
        ("The Times : a history", 0, "eng", ["thetimesahistory", "thetimes"], ["timesahistory", "times"]),
        ("Emma\nA novel", 0, "eng", ["emmaanovel", "emma"], []),
        ("L'homme", 0, "fre", ["lhomme"], ["homme"]),
        ("Die hard", 0, "eng", ["diehard"], []),
        ("Die Räuber", 0, "", ["dierauber", "dieraeuber"], ["rauber", "raeuber"]),
        ("Mort (Discworld, #4)", 0, "eng", ["mortdiscworld4", "mort"], []),
        ("Thé vert", 0, "fre", ["thevert"], []),
        ("A is for alibi", 0, "eng", ["aisforalibi"], []),
        ("Ye olde inn", 3, "eng", ["yeoldeinn"], ["oldeinn"]),
        ("Theory", 4, "eng", ["theory"], []),
        ("The", 0, "eng", ["the"], []),
        ("?", 0, "eng", ["?"], []),
    ],
)
def test_title_keys(title, nonfiling, language, written, without_article):
    assert make_title_keys(title, nonfiling, language) == (written, without_article)


def test_filing_keys_sort_word_by_word_with_numbers_by_value():
    sorted_headings = [
        "2 by 2",
        "10 days",
        "1,001 nights",
        "Éclair",
        "Ed",
        "New York",
        "New York -- History",
        "New York--Maps",
        "New York City",
        "Newark",
        "Oberon",
        "O'Brien",
        "Part 9",
        "Part 10",
    ]
    keys = list(map(make_filing_key, sorted_headings))
    assert keys == sorted(set(keys))


def test_titles_file_without_their_article():
    assert make_title_filing_key("The Times") == "times"
    assert make_title_filing_key("Los Angeles") == "los angeles"
    assert make_title_filing_key("Los olvidados", language="spa") == "olvidados"


@given(st.text(st.characters(codec="ascii"), max_size=30))
def test_ascii_fast_paths_equal_the_unicode_rules(text):
    # A Cyrillic letter forces the general rules, and stays at the end of the key.
    assert make_title_key(f"{text} x ж") == make_title_key(f"{text} x") + "ж"
    assert make_filing_key(f"{text} x ж") == make_filing_key(f"{text} x") + " ж"
