import csv
import io
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark import InputError
from tests.formats.builders import get_records, get_result_types, get_titles, parse_files
from tests.formats.tabular.workbooks import CLEAN_CSV, build_ods, build_ods_cell, build_xlsx

SEMICOLONS = CLEAN_CSV.replace(",", ";").replace("; ", ", ").replace('"', "")


def test_usual_headings_and_a_private_column(read_entries):
    first, second = read_entries(CLEAN_CSV)
    record = first.unredacted.record
    assert (record.title, record.author, record.years) == ("Les Misérables", ("Hugo, Victor",), (1862, 1862))
    assert (record.isbn, record.language) == (("0140444300",), ("fre",))
    assert record.staff_notes == (("Donor", "Ms Müller"),)
    assert "Müller" not in repr(first.redacted) and second.redacted is None


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN_CSV.encode("utf-8-sig"),
        CLEAN_CSV.encode("utf-16"),
        CLEAN_CSV.encode("cp1252"),
        CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        CLEAN_CSV.replace("é", "e\u0301").replace("Les ", "Les\xa0"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "Parish library, spring list,,,,\n,,,,,\n" + CLEAN_CSV + ",,,,,\nTotal,2,,,,\n",
        CLEAN_CSV.replace("\n", ",,\n"),
        CLEAN_CSV.replace("Title,Author,Year", " BOOK TITLE , Author(s),Publication_year"),
        CLEAN_CSV.replace("0140444300", '"=""0140444300"""').replace("9780141439587", "978-0-14-143958-7"),
        CLEAN_CSV.replace("0140444300", "140444300").replace("1862", "1862.0").replace("English,", "en,N/A"),
        CLEAN_CSV.replace("Emma", CLEAN_CSV.split("\n")[0] + "\nEmma"),
        build_xlsx(
            Cover=[["Our library"]],
            Books=[
                ["Title", "Author", "Year", "ISBN", "Language", "Donor"],
                ["Les Misérables", "Hugo, Victor", 1862, 140444300, "French", "Ms Müller"],
                ["Emma", "Austen, Jane", 1815, 9780141439587, "English"],
            ],
        ),
    ],
    ids=range(16),
)
def test_a_file_as_people_save_it_gives_the_clean_result(read_entries, saved):
    entries = read_entries(saved)
    assert get_records(entries) == get_records(read_entries(CLEAN_CSV))
    assert "Rejected" not in get_result_types(entries)


def test_a_cyrillic_code_page_is_found_and_reported(read_entries):
    names = ["Война и мир", "Преступление и наказание", "Мастер и Маргарита", "Отцы и дети", "Мёртвые души"]
    entries = read_entries(("title,year\n" + "".join(f"{name},1900\n" for name in names)).encode("cp1251"))
    assert get_titles(entries) == names and "cp1251" in entries[-1].cause


def test_a_rounded_isbn_is_reported_and_left_out(read_entries):
    [entry] = read_entries("title,isbn\nT,9.78044E+12\n")
    assert entry.unredacted.record.isbn == () and "9.78044E+12 was rounded" in entry.warnings[0]


def test_a_stray_quote_or_separator_spoils_no_other_row(read_entries):
    entries = read_entries('title,author\n"Weird, Al\nB,b\n"C" sharp,c\nD, again,d\n"E\ne",e\n')
    assert get_result_types(entries) == [
        "ParsedRecord",
        "ParsedRecord",
        "ParsedRecord",
        "Rejected",
        "ParsedRecord",
    ]
    assert get_titles(entries) == ['"Weird', "B", '"C" sharp', "E : e"]
    assert (entries[3].source_location, entries[3].cause[:31]) == ("row 5", "it has 3 cells under 2 headings")


def test_cells_with_several_values(read_record):
    record = read_record(
        'title,authors,subjects,isbns\nT,"Terry Pratchett, Neil Gaiman",A; B,"0060853980, 0552137030"'
    )
    assert (record.author, record.subject) == (("Terry Pratchett", "Neil Gaiman"), ("A", "B"))
    assert record.isbn == ("0060853980", "0552137030")
    assert read_record('title,authors\nT,"Le Guin, Ursula K."').author == ("Le Guin, Ursula K.",)


@pytest.mark.parametrize(
    ("heading", "cell", "access"),
    [
        ("access", ",Public.", "public"),
        ("access", ",", "public"),
        ("access", ",STAFF", "staff"),
        ("access", ",members", "staff"),
        ("access", "", "staff"),
        ("Suppressed", ",yes", "staff"),
        ("Suppressed", ",0", "public"),
        ("Visible", ",", "staff"),
    ],
)
def test_what_is_not_plainly_public_is_private(read_record, heading, cell, access):
    assert read_record(f"title,{heading}\nT{cell}\n").access == access


def test_a_workbook_has_dates_numeric_titles_and_row_numbers(read_entries):
    [entry] = read_entries(build_xlsx(Stock={2: ["Title", "Date"], 4: [1984, date(1949, 6, 8)]}))
    assert (entry.source_location, entry.unredacted.record.title, entry.unredacted.record.year) == (
        "sheet Stock, row 5",
        "1984",
        "1949",
    )


def test_a_cell_merged_down_hides_each_of_its_rows(read_entries):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_column("B3", ["Title", "A", "B", "C"])
        sheet.write("C3", "Access")
        sheet.merge_range("C4:C5", "staff")
    assert [record.access for record in get_records(read_entries(data.getvalue()))] == [
        "staff",
        "staff",
        "public",
    ]


def test_a_cell_merged_down_in_libreoffice_does_so_too(read_entries):
    rows = [
        build_ods_cell("Title") + build_ods_cell("Access"),
        build_ods_cell("A")
        + build_ods_cell("staff", 'office:value-type="string" table:number-rows-spanned="2"'),
        build_ods_cell("B") + "<table:covered-table-cell/>",
        build_ods_cell("C"),
    ]
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    sheet = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>' + "".join(
        f"<table:table-row>{margin}{row}</table:table-row>" for row in rows
    )
    assert [record.access for record in get_records(read_entries(build_ods(sheet, sheet)))] == [
        "staff",
        "staff",
        "public",
    ] * 2


def test_unknown_headings_can_be_previewed_mapped_and_saved(tmp_path):
    file, saved = tmp_path / "list.csv", tmp_path / "columns.toml"
    file.write_text("Teitl;Awdur;ISBN;Notes\nY Mabinogi;Anhysbys;;lent to Siân\n", encoding="utf-8")
    with pytest.raises(InputError, match="no title column among 'Teitl', 'Awdur'"):
        parse_files(file)
    preview = pressmark.preview_file(file)
    assert preview.columns == {"Teitl": "staff", "Awdur": "staff", "ISBN": "isbn", "Notes": "notes"}
    assert (preview.rows, preview.records) == ([["Y Mabinogi", "Anhysbys", "", "lent to Siân"]], [])
    pressmark.save_columns(preview.columns | {"Teitl": "title", "Awdur": "author", "Notes": "ignore"}, saved)
    [record] = pressmark.preview_file(file, columns=saved).records
    assert (record.title, record.author, "Siân" in repr(record)) == ("Y Mabinogi", ("Anhysbys",), False)
    with pytest.raises(InputError, match="cannot be 'titel'"):
        parse_files(file, columns={"Teitl": "titel"})


@given(
    st.lists(st.text('ab ,;"\t|é', min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_is_read(tmp_path, written, separator):
    with (tmp_path / "f").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "title"), *enumerate(written)])
    assert [title.split() for title in get_titles(parse_files(tmp_path / "f"))] == [
        text.split() for text in written
    ]


@pytest.mark.parametrize(
    ("cell_text", "title"),
    [
        ("Black Beauty : $b the autobiography of a horse", "Black Beauty : the autobiography of a horse"),
        ("Works. $n Volume 1, $p Poems", "Works. Volume 1, Poems"),
        ("A proof: $b + c$ is even", "A proof: $b + c$ is even"),
        ("Europe on $5 a day", "Europe on $5 a day"),
    ],
)
def test_a_title_copied_from_marc_loses_its_subfield_codes(read_entries, cell_text, title):
    assert get_titles(read_entries(f'Title,Author\n"{cell_text}",Anon\n')) == [title]


@pytest.mark.parametrize(("cell", "dewey"), [("5.133", "005.133"), ("853,914", "853.914"), ("20", "020")])
def test_a_dewey_number_survives_being_taken_for_a_number(read_record, cell, dewey):
    record = read_record(f"Title;Dewey;Call no\nT;{cell};12\n")
    assert (record.classification, record.call_number) == ((dewey,), ("12",))


def test_a_formula_that_failed_gives_no_value(read_record):
    assert read_record("Title,Author,Location\nT,#REF!,#VALUE!\n") == read_record(
        "Title,Author,Location\nT,,\n"
    )


@pytest.mark.parametrize(
    ("content", "options", "is_reported"),
    [
        ("Title,Awdur\nEmma,Jane Austen\nMort,Terry Pratchett\n", {}, True),
        ("Title,Awdur\nEmma,Jane Austen\n", {"columns": {"Awdur": "staff"}}, False),
        ("Title,Author,Rhoddwr\nEmma,Jane Austen,Tom Cole\n", {}, False),
        ("Title,Cyflwr\nEmma,spine is torn\n", {}, False),
    ],
)
def test_unrecognised_author_heading_is_reported(read_entries, content, options, is_reported):
    assert ("no column gives authors" in repr(read_entries(content, **options))) == is_reported
