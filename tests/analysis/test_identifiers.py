import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import ean, isbn, issn

from pressmark.analysis.sort_keys import make_exact_keys, matches_exact_key


def is_match(field, query, stored):
    return any(
        matches_exact_key(field, query_key, stored_key)
        for query_key in make_exact_keys(field, query)
        for stored_key in make_exact_keys(field, stored)
    )


def generate_digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


@given(
    generate_digits(9),
    st.sampled_from(["-", " ", "–", ""]),
    st.sampled_from(["{}", "ISBN {}", "{} (v. 2 : pbk.)"]),
)
def test_every_form_of_an_isbn_gives_the_number_that_stdnum_does(body, separator, frame):
    isbn_13 = "978" + body + ean.calc_check_digit("978" + body)
    for number in (isbn_13, isbn.to_isbn10(isbn_13)):
        assert make_exact_keys("isbn", frame.format(isbn.format(number, separator))) == [isbn_13]


@given(generate_digits(7))
def test_an_issn_is_the_same_with_or_without_its_hyphen(body):
    number = body + issn.calc_check_digit(body)
    assert make_exact_keys("issn", f"ISSN {issn.format(number)}") == [number.lower()]


@pytest.mark.parametrize(
    ("field", "query", "stored"),
    [
        ("isbn", "9780198526636", "198526636"),
        ("isbn", "0-19-852663-5", "0198526635"),
        ("isbn", "9781912345670", "0198526636 1912345676"),
        ("issn", "0028-0836", "280836"),
        ("doi", "https://doi.org/10.1000%2FXYZ.1.", "doi:10.1000/xyz.1"),
        ("doi", "(10.1016/S0140-6736(05)1)", "10.1016/s0140-6736(05)1"),
        ("barcode", "3 1234 00012", "3123400012"),
        ("number", "12345", "(OCoLC)ocm00012345"),
        ("number", "85-2", "85000002"),
        ("number", "EPA-600/R-92", "EPA 600 R 92"),
        ("call_number", "qa76.73p98", "QA 76.73 .P98 2010"),
        ("call_number", "813.5", "813/.54 SMI"),
        ("call_number", "A1.2:S3", "A 1.2:S 3/2"),
    ],
)
def test_forms_of_one_identifier_match(field, query, stored):
    assert is_match(field, query, stored)


@pytest.mark.parametrize(
    ("field", "query", "stored"),
    [
        ("isbn", "0198526635", "9780198526636"),
        ("isbn", "none", "unknown"),
        ("doi", "10.1000/a.1", "10.1000/a1"),
        ("call_number", "SB453.5", "SB45.35"),
        ("call_number", "QA7", "QA76"),
        ("call_number", "Q", "QA76"),
    ],
)
def test_different_identifiers_do_not_match(field, query, stored):
    assert not is_match(field, query, stored)


@given(st.sampled_from(["isbn", "issn", "doi", "barcode", "number", "call_number"]), st.text(max_size=20))
def test_any_text_has_only_keys_that_are_not_empty(field, text):
    assert all(make_exact_keys(field, text))
