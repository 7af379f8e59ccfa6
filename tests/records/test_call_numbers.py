from collections import defaultdict
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark.records.call_numbers import make_shelf_key

# It reads keys that its own metadata lacks, which is an error in Python 3.15.
with patch("importlib.metadata.metadata", lambda _: defaultdict(str)):
    import pycallnumber

SHELVES = {
    "LC": "B72 .A5|BF1 .C3|Q1 .N2|QA9 .Z1|QA76 .A1|QA76.5 .B2|QA76.73 .P224|QA76.73 .P98|QA76.73 .P98 1999"
    "|QA76.73 .P98 2010|QA76.73 .P98 2010 v.2|QA76.73 .P98 2010 v.10|QA76.73 .P98 L877|QA76.73 .P98 L88"
    "|QA76.9 .A1|QA100 .A1",
    "Dewey": "005.133 K47|020 A1|100 B2|813 Z9|813.5 A1|813/.54 S642|813.54 S65|813.6 A1",
    "SuDoc": "A 1.2:S 3|A 1.10:998|A 13.2:F 76|A 13.2:T 73/4|A 13.2:T 73/10|A 13.2/2:A 1|C 3.186:P-20"
    "|C 13.2:A 9|EP 1.2:W 29|EP 1.23:600|I 19.3:999|I 19.3:1200|Y 4.AG 8/1:103-9|Y 4.AG 8/1:103-10",
    "LC with colons": "QA76.73 .J38|QA76.73 .P98 v.1:pt.2|QA76.73 .P98 v.1:pt.10|QA76.73 .P98 v.2"
    "|QA76.73 .R83|QA76.8 P98 1990:2|QA76.9 .A1",
    "LC with prefixes": "NA200 .A1|NA300 .B2|Oversize NA300 .B2|NA300 .B2 1990|REF NA310 .C4"
    "|Special Coll. NA320.5.D5|+ NA330 .A1|f NA340 .A1|NA400 .C3|Z100 .D4",
    "Dewey with prefixes": "398.2 AND|J 398.2 GRI|REF 423 O98|j599.7 SMI|Oversize 759.4 MON"
    "|DVD 791.43 CAS|823 AUS",
    "two-letter Cutters": "823 S6|823 Sch44|823 Sm55|823 Sm55a|823 Sm551|823 Sm6|823 Sm6 v.2"
    "|823 Sm6 v.10|823 Sm78",
    "running numbers": "CD 99|CD 909|CD 909 v.2|CD 1000|Microfiche 30|Microfiche 257|Microfiche 1000",
    "local": "FIC ADA|FIC SMI|FIC SMI 2|FIC SMI 10",
}


@pytest.mark.parametrize("scheme", SHELVES)
def test_shelf_order(scheme):
    shelf = SHELVES[scheme].split("|")
    keys = list(map(make_shelf_key, shelf))
    assert keys == sorted(set(keys))


def test_spacing_and_case_do_not_change_the_key():
    assert (
        make_shelf_key("QA76.73.P98 2010")
        == make_shelf_key("qa 76.73 .p98  2010")
        == make_shelf_key("QA76.73 P98 2010")
    )


def generate_matching(pattern):
    return st.from_regex(pattern, fullmatch=True)


SCHEMES = {
    pycallnumber.units.LC: r"(Q|QA|E)[17]{1,4}(\.[17]{1,2})? \.[AP][19]{1,3}( L[28]{1,2})?( 19[59]0)?",
    pycallnumber.units.Dewey: r"[08][01]3(\.[15]{1,3})? [AS][16]{1,3}( 19[59]0)?",
    pycallnumber.units.SuDoc: r"(A|C|EP|I) [13]{1,2}\.[12]{1,3}(/[12]{1,2})?:[FS] [13]{1,2}(/[12]{1,2})?",
}


@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=25)
@given(data=st.data())
def test_the_order_is_that_of_pycallnumber(scheme, data):
    shelf = data.draw(st.lists(generate_matching(SCHEMES[scheme]), min_size=2, max_size=6, unique=True))
    assert sorted(shelf, key=make_shelf_key) == sorted(shelf, key=lambda number: scheme(number).for_sort())


@given(st.text("aAQy 019.:/'-é", max_size=15))
def test_surrounding_space_does_not_change_the_key(text):
    assert make_shelf_key(f" {text} ") == make_shelf_key(text)
