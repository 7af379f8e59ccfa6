import pytest

import pressmark
from pressmark import AccessRule, CatalogueError, DamagedCatalogueError, Rollback
from tests.formats.builders import make_marc
from tests.ingest.library import create_book, create_books


def list_generation_numbers(library):
    return [item.number for item in pressmark.generations(library.path)]


def test_five_generations_are_kept_and_a_pinned_one_gives_the_same_scores(library):
    library.import_content([*create_books(9), create_book(9, donor="x"), create_book(10, access="staff")])
    expected = {view: library.get_scores(view) for view in ("public", "staff")}
    pressmark.pin(library.path, 1)
    for stop in range(12, 19):
        library.import_content(
            [*create_books(9, year=1980 + stop), create_book(9, donor="y", year=1990), create_book(stop)]
        )
    assert list_generation_numbers(library) == [8, 7, 6, 5, 4, 1]
    first = pressmark.generations(library.path)[-1]
    assert (first.records, first.public_records, first.pinned, first.current) == (11, 10, True, False)
    assert {view: library.get_scores(view, generation=1) for view in expected} == expected
    pressmark.pin(library.path, 1, False)
    assert list_generation_numbers(library) == [8, 7, 6, 5, 4]
    for operation in (pressmark.pin, pressmark.roll_back):
        with pytest.raises(CatalogueError, match="does not keep a generation 1"):
            operation(library.path, 1)


def test_rollback_makes_a_new_generation_and_can_be_undone(library):
    library.import_content(create_books(5))
    first = library.read_state()
    library.import_content([create_book(0, year=1990), {"id": "r1", "deleted": True}, create_book(7)])
    second = library.read_state()
    assert pressmark.roll_back(library.path, 1) == Rollback(3, 0)
    assert library.read_state() == first
    pressmark.roll_back(library.path, 2)
    assert library.read_state() == second


def hide_by_note(library):
    library.import_content(make_marc("001 r1", "245 10 $aSoil", "590 0# $aZanzibar"), ".mrc")


def hide_then_delete(library):
    library.import_content([create_book(1, access="staff")])
    pressmark.delete_records(library.path, ["r1"])


def hide_a_copy(library):
    library.import_content(
        make_marc("001 r1", "245 10 $aSoil", "852 ## $bMain", "852 ## $bZanzibar$xhidden"), ".mrc"
    )


def hide_by_rule(library):
    pressmark.set_access_rules(library.path, [AccessRule("id", "r1")])


PUBLIC_RECORDS = [create_book(1, abstract="Zanzibar")]
HIDING_CASES = {
    "flag": (PUBLIC_RECORDS, lambda library: library.import_content([create_book(1, access="staff")])),
    "rule": (PUBLIC_RECORDS, hide_by_rule),
    "flag, then deletion": (PUBLIC_RECORDS, hide_then_delete),
    "deletion, then rule": (
        PUBLIC_RECORDS,
        lambda item: (pressmark.delete_records(item.path, "r1"), hide_by_rule(item)),
    ),
    "column": (PUBLIC_RECORDS, lambda library: library.import_content([create_book(1, donor="Zanzibar")])),
    "embargo": (
        [create_book(1, fulltext="Zanzibar")],
        lambda library: library.import_content([create_book(1, fulltext="Zanzibar", embargo="yes")]),
    ),
    "note": (make_marc("001 r1", "245 10 $aSoil", "590 1# $aZanzibar"), hide_by_note),
    "copy": (make_marc("001 r1", "245 10 $aSoil", "852 ## $bMain", "852 ## $bZanzibar"), hide_a_copy),
}


@pytest.mark.parametrize("case", HIDING_CASES)
def test_what_has_been_hidden_since_stays_hidden_unless_asked(library, case):
    content, hide = HIDING_CASES[case]
    library.import_content([create_book(2)])
    library.import_content(content)
    pressmark.pin(library.path, 2)
    expected = library.read_state()
    hide(library)
    library.import_content([create_book(2, year=1990)])
    assert library.read_records("staff", generation=2) == expected[1][0]
    assert library.read_ids(generation=2) == {"r2"}
    assert len(library.open(generation=2)) == 1

    assert pressmark.roll_back(library.path, 2).kept_hidden == 1
    assert "Zanzibar" not in repr(library.read_records())
    assert (library.read_ids("staff"), library.read_record("r2").year) == ({"r1", "r2"}, "")

    pressmark.roll_back(library.path, 2, unhide=True)
    assert (library.read_state(), pressmark.access_rules(library.path)) == (expected, ())
    assert "Zanzibar" in repr(library.read_records())


def test_rollback_does_not_bring_back_a_lifted_rule(library):
    library.import_content(create_books(2))
    hide_by_rule(library)
    pressmark.set_access_rules(library.path, [])
    pressmark.roll_back(library.path, 2)
    assert library.read_ids() == {"r0", "r1"}


def test_rollback_refuses_a_damaged_generation(library):
    library.import_content(create_books(2))
    (index,) = library.path.glob("segments/*/index.bin")
    library.import_content(create_books(2, year=1990))
    index.write_bytes(index.read_bytes()[::-1])
    with pytest.raises(DamagedCatalogueError):
        pressmark.roll_back(library.path, 1)
    assert list_generation_numbers(library) == [2, 1]


@pytest.mark.parametrize(
    ("old_note", "staff_note"),
    [
        ("HIV", "HIV"),
        ("X", "x"),
        ("Soil", "Soil"),
        ("HIV+", "(hiv) positive"),
        ("機密", "機密書類"),
        ("***", "***"),
    ],
)
def test_a_value_that_became_staff_only_is_withheld_whatever_its_form(library, old_note, staff_note):
    library.import_content([create_book(0, notes=old_note), create_book(2)])
    library.import_content([create_book(0, donor=staff_note)])
    assert library.read_ids(generation=1) == {"r2"}
    assert pressmark.roll_back(library.path, 1).kept_hidden == 1
    assert library.read_record("r0").notes == ()


def test_old_public_view_withholds_a_note_that_was_reworded_for_staff(library):
    library.import_content([create_book(1, notes="Given by the Pell family")])
    library.import_content([create_book(1, donor="Confidential")])
    assert library.read_ids(generation=1) == set()


def test_rollback_undoes_an_edit_to_a_record_with_unrelated_staff_fields(library):
    library.import_content([create_book(1, abstract="Estuary birds", donor="Pell")])
    expected = library.read_state()
    library.import_content([create_book(1, abstract="Garbled", donor="Quill")])
    assert pressmark.roll_back(library.path, 1).kept_hidden == 0
    assert library.read_state() == expected


def test_old_public_view_applies_a_rule_that_only_the_old_version_matches(library):
    library.import_content([create_book(1, location="Vault"), create_book(2)])
    library.import_content([create_book(1, location="Main")])
    pressmark.set_access_rules(library.path, [AccessRule("location", "Vault")])
    assert (library.read_ids(), library.read_ids(generation=1)) == ({"r1", "r2"}, {"r2"})
