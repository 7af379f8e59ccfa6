"""Spreadsheets that give each copy a row."""

from itertools import permutations

import pytest

import pressmark
from tests.ingest.library import get_counts

HEADINGS = "Biblionumber,Title,Barcode,Branch,Access,Donor\n"
ROWS = ("1,Emma,111,East,,Ash\n", "2,Kim,444,East,,\n", "1,Emma,333,West,,Elm\n", "1,Emma,222,Vault,staff,\n")


def get_shelved_copies(record):
    return {(copy.barcode, copy.location) for copy in record.copies}


@pytest.mark.parametrize("rows", list(permutations(ROWS))[::5])
def test_no_copy_is_lost_in_whatever_order_the_rows_come(library, rows):
    report = library.import_content(HEADINGS + "".join(rows), ".csv")
    assert (report.read, report.added, report.warnings) == (4, 2, 0)
    assert get_shelved_copies(library.read_record("1")) == {("111", "East"), ("333", "West")}
    assert get_shelved_copies(library.read_record("1", "staff")) == {
        ("111", "East"),
        ("333", "West"),
        ("222", "Vault"),
    }
    assert set(library.read_record("1", "staff").staff_notes) == {("Donor", "Ash"), ("Donor", "Elm")}
    assert library.open().search("barcode:222 OR location:Vault OR Ash").total == 0
    assert get_counts(library.import_content(HEADINGS + "".join(rows), ".csv")) == {"skipped": 4}


def test_the_last_row_about_a_barcode_counts(library):
    library.import_content(HEADINGS + "1,Emma,111,East,,\n1,Emma,333,West,,\n1,Emma,111,North,,\n", ".csv")
    assert get_shelved_copies(library.read_record("1")) == {("111", "North"), ("333", "West")}


def test_copies_need_no_barcode_and_later_rows_no_description(library):
    library.import_content("Id,Title,Author,Location,Call no\n1,Emma,Austen,East,A1\n1,,,West,A2\n", ".csv")
    record = library.read_record("1")
    assert (record.title, record.author) == ("Emma", ("Austen",))
    assert [(copy.location, copy.call_number) for copy in record.copies] == [("East", "A1"), ("West", "A2")]


def test_a_hidden_row_contributes_nothing_to_the_public_view(library):
    library.import_content(
        "Id,Title,Notes,Location,Access\n1,Emma,,East,\n1,Emma,Forged,Vault; Safe,staff\n", ".csv"
    )
    assert (library.read_record("1").notes, library.read_record("1").location) == ((), ("East",))
    assert library.read_record("1", "staff").location == ("East", "Vault", "Safe")


def test_a_hidden_row_that_names_no_copy_hides_the_record(library):
    library.import_content(HEADINGS + "1,Emma,,,staff,\n1,Emma,111,East,,\n", ".csv")
    assert (library.read_ids(), library.read_ids("staff")) == (set(), {"1"})


def test_a_later_file_adds_its_copies(library):
    pressmark.import_files(
        library.path, [library.write_file(HEADINGS + row, ".csv") for row in (ROWS[0], ROWS[2])]
    )
    assert library.read_record("1").barcode == ("111", "333")
