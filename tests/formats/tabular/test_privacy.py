import struct
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark import InputError
from pressmark.formats.tabular.sheet_layout import check_xlsb_rows
from tests.formats.builders import get_records, get_result_types, get_titles, make_zip, parse_files
from tests.formats.tabular.workbooks import build_ods, build_ods_cell, build_xlsx


def get_access(entries):
    return [record.access for record in get_records(entries)]


def get_public_text(entries):
    records = (entry for entry in entries if hasattr(entry, "redacted"))
    return repr(
        [
            entry.redacted or entry.unredacted
            for entry in records
            if entry.unredacted.record.access == "public"
        ]
    )


@pytest.mark.parametrize(
    "heading",
    ["Hide from OPAC", "Hidden?", "Suppress in OPAC", "Do not display", "Staff use only", "OPAC hidden (Y/N)",
     "Exclude from catalogue", "Not for public view", "Discovery suppress", "Is private"],
)  # fmt: skip
def test_a_column_that_hides(read_entries, heading):
    assert get_access(read_entries(f"Title,{heading}\nA,Yes\nB,No\nC,\n")) == ["staff", "public", "public"]


@pytest.mark.parametrize(
    "heading", ["Show in catalogue", "Visible to public", "Display in OPAC", "Publish to web"]
)
def test_a_column_that_shows(read_entries, heading):
    assert get_access(read_entries(f"Title,{heading}\nA,Yes\nB,No\nC,\n")) == ["public", "staff", "staff"]


@pytest.mark.parametrize(
    "heading", ["Private notes", "Confidential remarks", "Published in", "Display title", "Staff"]
)
def test_a_column_that_only_sounds_so_is_a_staff_note(read_entries, heading):
    entries = read_entries(f"Title,{heading}\nA,SECRET\n")
    assert get_access(entries) == ["public"] and "SECRET" not in get_public_text(entries)


def test_hidden_rows_and_columns_of_an_xlsx_file(read_entries):
    def hide_cells(book, sheet):
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})

    entries = read_entries(build_xlsx(hide_cells, S=[["Title", "Notes"], ["A", "SECRET"], ["B"], ["C"]]))
    assert get_access(entries) == ["public", "staff", "public"] and "SECRET" not in get_public_text(entries)
    assert "the row is hidden" in entries[1].warnings[0]


def test_hidden_rows_and_leading_zeros_of_an_ods_file(read_entries):
    barcode = build_ods_cell("0042", 'office:value-type="float" office:value="42"')
    rows = (
        f"<table:table-row>{build_ods_cell('Title')}{build_ods_cell('Barcode')}</table:table-row>"
        f'<table:table-row table:visibility="collapse">{build_ods_cell("A")}</table:table-row>'
        f"<table:table-row>{build_ods_cell('B')}{barcode}</table:table-row>"
    )
    records = get_records(read_entries(build_ods(rows)))
    assert [(record.access, record.barcode) for record in records] == [("staff", ()), ("public", ("0042",))]


def test_hidden_rows_and_columns_and_leading_zeros_of_an_xls_file():
    """The file has the rows A, B (hidden) and C, a barcode 42 formatted 000000, and a hidden Notes column."""
    entries = parse_files(Path(__file__).with_name("hidden_row.xls"))
    assert get_access(entries) == ["public", "staff", "public"] and "SECRET" not in get_public_text(entries)
    assert get_records(entries)[0].barcode == ("000042",)


def test_a_binary_workbook_with_a_hidden_row_is_refused(tmp_path):
    def open_workbook(flags):
        row_header = b"\x00\x11" + struct.pack("<IIH3BI", 0, 0, 300, 0, flags, 0, 0)
        (tmp_path / "a.xlsb").write_bytes(
            make_zip({"xl/worksheets/sheet1.bin": b"\x91\x01\x00" + row_header})
        )
        return zipfile.ZipFile(tmp_path / "a.xlsb")

    with open_workbook(0x20) as archive:
        check_xlsb_rows(archive)
    with open_workbook(0x10) as archive, pytest.raises(InputError, match="hidden rows"):
        check_xlsb_rows(archive)


@pytest.mark.parametrize("result", ["#N/A", "#REF!", ""])
def test_a_formula_with_no_result_restricts(read_entries, result):
    def add_formulas(book, sheet):
        sheet.write_formula("B2", "=X1", value=result)
        sheet.write_formula("C3", "=X1", value=result)

    first, second = get_records(
        read_entries(build_xlsx(add_formulas, S=[["Title", "Access", "Embargo"], ["A"], ["B"]]))
    )
    assert (first.access, second.access, second.fulltext_access) == ("staff", "public", "staff")


@given(st.permutations(["Title", "Notes", "Donor", "Author"]), st.integers(0, 40), st.booleans())
def test_a_second_header_never_shifts_values_into_public_columns(read_entries, headings, row_count, has_gap):
    cells = {"Title": "Last", "Notes": "Signed", "Donor": "SECRET", "Author": "Moss"}
    first_table = "Title,Author,Notes,Donor\n" + "First,Cole,Worn,SECRET\n" * row_count + "\n" * has_gap
    entries = read_entries(f"{first_table}{','.join(headings)}\n{','.join(map(cells.get, headings))}\n")
    assert get_titles(entries) == ["First"] * row_count + ["Last"]
    assert get_records(entries)[-1].notes == ("Signed",) and "SECRET" not in get_public_text(entries)


@pytest.mark.parametrize(
    "content",
    [
        "Title,Notes\nA,Worn\nTitle,Donor\nB,SECRET\n",
        "Title,Donor\nA,SECRET\nB,SECRET\nTitle,Author,Year\nC,Moss,1999\n",
        "Title,Notes,\n,Public,Staff only\nA,Worn,SECRET\n",
        "Title,Notes,\n,Internal,Public\nA,SECRET,Worn\n",
        "Work,,Internal,\nTitle,Author,Notes,Location\nA,Moss,SECRET,SECRET\n",
        "Title,Status\nA,Lent to SECRET\n",
    ],
)
def test_other_layouts_keep_private_values_private(read_entries, content):
    entries = read_entries(content)
    assert (
        get_titles(entries)[0] == "A"
        and "SECRET" in repr(entries)
        and "SECRET" not in get_public_text(entries)
    )


def test_data_that_looks_like_headings_is_data(read_entries):
    entries = read_entries("Title,Type,Location,Year\nEmma,Book,Library,\nTitle,CD,Main,2015\n")
    assert (get_titles(entries), get_result_types(entries)) == (["Emma", "Title"], ["ParsedRecord"] * 2)


@pytest.mark.parametrize(
    ("embargo", "expected"),
    [
        ("", ("public", "")),
        ("none", ("public", "")),
        ("2001-05-04", ("public", "")),
        ("2001", ("public", "")),
        ("2998", ("staff", "2999-01-01")),
        ("2998-12", ("staff", "2999-01-01")),
        ("until 4 May 2999", ("staff", "2999-05-04")),
        ("03/04/2999", ("staff", "2999-04-03")),
        ("2001-2998", ("staff", "2999-01-01")),
        ("2001-01-01 to 2999-01-01", ("staff", "2999-01-01")),
        ("indefinite (since 2020)", ("staff", "")),
        ("from 2001", ("staff", "")),
        ("2001-01-01 + 50 years", ("staff", "")),
        ("01012099", ("staff", "")),
        ("1/1/99", ("staff", "")),
        ("24", ("staff", "")),
        ("?", ("staff", "")),
    ],
)
def test_only_a_readable_embargo_ends(read_record, embargo, expected):
    record = read_record(f"Title,Embargo\nT,{embargo}\n")
    assert (record.fulltext_access, record.embargo_end) == expected
