import pytest

from pressmark.records import Host, get_searched_text
from pressmark.records.record import Record


@pytest.mark.parametrize(
    ("edition", "added_forms"),
    [
        ("4th ed.", ["4th edition"]),
        ("Twelfth edition", ["12th edition"]),
        ("2d rev. ed.", ["2nd edition"]),
        ("21. Aufl.", ["21st edition"]),
        ("3", ["3rd edition"]),
        ("1999 ed.", ["1999 edition"]),
        ("4th edition", []),
        ("2 vols", []),
    ],
)
def test_edition_is_also_searched_in_standard_form(edition, added_forms):
    assert list(get_searched_text(Record("r1", edition=edition), "publisher")) == [edition, *added_forms]


def test_attributes_join_their_fields():
    record = Record(
        "r1",
        type=("Book", "E-book", "Large print"),
        contents_author=("Nora Varley",),
        responsibility="edited by E. Quayle",
        host=Host("Estuary studies"),
    )
    assert [list(get_searched_text(record, field)) for field in ("author", "series", "notes")] == [
        ["Nora Varley", "edited by E. Quayle"],
        ["Estuary studies"],
        ["Large print"],
    ]
