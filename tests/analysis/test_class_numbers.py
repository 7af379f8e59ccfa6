import pytest

from pressmark.analysis.class_numbers import parse_dewey_class, parse_lc_class


@pytest.mark.parametrize(
    ("call_number", "lc_class", "dewey_class"),
    [
        ("Oversize ML3506 .G54", "ML", ""),
        ("HD 241.5 .A3", "HD", ""),
        ("GV722 1996 .A1", "GV", ""),
        ("KFC27", "KFC", ""),
        ("813/.54", "", "810"),
        ("REF 823.9 SMI", "", "820"),
        ("J 599 ABC", "", "590"),
        ("005.133", "", "000"),
        *((other, "", "") for other in ("HE 20.3152:D 54", "D 214.13", "WB100", "CD 909", "Pamphlet 450")),
    ],
)
def test_class_is_read_from_call_number(call_number, lc_class, dewey_class):
    assert (parse_lc_class(call_number), parse_dewey_class(call_number)) == (lc_class, dewey_class)
