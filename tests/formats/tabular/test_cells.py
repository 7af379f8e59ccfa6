import pytest

from pressmark import InputError
from pressmark.records.record import Host
from tests.formats.builders import get_records, get_result_types, get_titles
from tests.formats.tabular.workbooks import build_xlsx


def get_roles(record):
    return [(person.name, *person.roles) for person in record.contributors]


@pytest.mark.parametrize(
    "expected",
    [
        ["Ida Moss", " & ", "Edmund Quayle"],
        ["Moss, Ida", " and ", "Quayle, Edmund"],
        ["Ida Moss", ", ", "Tom Cole", " and ", "Edmund Quayle"],
        ["Ida Moss", ", ", "Tom Cole", ", ", "E. Quayle"],
        ["Moss, I.", ", ", "Quayle, E. J."],
        ["Moss I.", ", ", "Quayle E.J."],
        ["Ida Moss", " / ", "Tom Cole"],
        ["García Márquez, Gabriel José"],
        ["Le Guin, Ursula Kroeber"],
        ["King, Martin Luther, Jr."],
        ["Austen, Jane, 1775-1817"],
        ["Barnes & Noble"],
        ["James I, King of England"],
        ["La Motte-Fouqué, Friedrich Karl, Freiherr de"],
        ["T.B. Peterson & Brothers (Philadelphia, Pa.)"],
        ["Department of Health and Human Services"],
        ["University of California, Los Angeles"],
        ["Food and Agriculture Organization"],
    ],
    ids="".join,
)
def test_an_author_cell_is_split_into_people(read_record, expected):
    assert read_record(f'Title,Author\nT,"{"".join(expected)}"').author == tuple(expected[::2])


@pytest.mark.parametrize(("other", "expected_count"), [('"Moss, Ida"', 1), ("Ida Moss", 2)])
@pytest.mark.parametrize("heading", ["Author", "Authors"])
def test_the_rest_of_a_column_decides_what_a_comma_means(read_entries, heading, other, expected_count):
    record, _ = get_records(read_entries(f'Title,{heading}\nA,"Vargas Llosa, Jorge Mario"\nB,{other}'))
    assert len(record.author) == expected_count


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("Tags", "Mills, Tides (Kent, England)", ("Mills", "Tides (Kent, England)")),
        ("Keywords", "Research, Industrial; Soils", ("Research, Industrial", "Soils")),
        ("Subject", "Research, Industrial", ("Research, Industrial",)),
        ("Genres", "['Fantasy', 'Classics']", ("Fantasy", "Classics")),
    ],
)
def test_tag_cells(read_record, heading, cell, expected):
    assert read_record(f'Title,{heading}\nT,"{cell}"').subject == expected


def test_roles_come_from_columns_and_from_notes_after_names(read_record):
    record = read_record(
        "Title,Editor,Author,Translator\nT,Tom Cole,Ida Moss; Ann Lee (illustrator),Ed Quayle"
    )
    assert get_roles(record) == [("Ida Moss",), ("Ann Lee", "ill"), ("Tom Cole", "edt"), ("Ed Quayle", "trl")]


@pytest.mark.parametrize(
    "content",
    [
        "Title,Series\nMort,Discworld #4",
        "Title,Series,Series no\nMort,Discworld,4.0",
        'Title\n"Mort (Discworld, #4)"',
    ],
)
def test_series_numbers(read_record, content):
    record = read_record(content)
    assert (record.series, record.series_numbers) == (("Discworld",), (("Discworld", "4"),))


def test_an_article_has_its_host(read_record):
    assert read_record("Title,Journal,Volume,Issue,Pages\nT,Soils,12,3,45–67").host == Host(
        "Soils", "12", "3", "45-67"
    )


def test_copy_status_and_dates_in_the_order_that_the_column_shows(read_entries):
    content = (
        "Title,Barcode,Status,Due date,Date added,Format\n"
        "A,1,Checked out,03/04/2027,25/12/2020,dvd\nB,2,Lost,,,"
    )
    first, second = get_records(read_entries(content))
    [copy] = first.copies
    assert (copy.barcode, copy.availability, copy.due_date, copy.added) == (
        "1",
        "on loan",
        "2027-04-03",
        "2020-12-25",
    )
    assert (first.type, second.statuses) == (("Video", "DVD"), ("lost",))


def test_an_ambiguous_due_date_is_reported_and_the_copy_is_still_on_loan(read_entries):
    [entry] = read_entries("Title,Due date\nA,03/04/2027")
    assert "'03/04/2027' is ambiguous" in entry.warnings[0] and entry.unredacted.record.statuses == (
        "on loan",
    )


@pytest.mark.parametrize(
    "cell", ["2027-02-03", "46421", "3.2.2027", "3-Feb-27", "February 3, 2027", "2027/02/03 23:59"]
)
def test_a_date_as_spreadsheets_write_it(read_record, cell):
    assert read_record(f"Title;Date added\nT;{cell}").date_added == "2027-02-03"


def test_a_number_keeps_the_leading_zeros_that_its_cell_shows(read_record):
    def add_numbers(book, sheet):
        sheet.write_number("B2", 42, book.add_format({"num_format": "000000"}))
        sheet.write_number("C2", 5.13, book.add_format({"num_format": "000.0##"}))

    record = read_record(build_xlsx(add_numbers, S=[["Title", "Barcode", "Call no"], ["T"]]))
    assert (record.barcode, record.call_number) == (("000042",), ("005.13",))


def test_totals_rows_are_not_books(read_entries):
    rows = ["Sum,2009,", "Total Recall,,", "Subtotal,2,£9.50", "Total number of books: 3,,", "Sum,,12 EUR"]
    entries = read_entries("\n".join(["Title,Year,Price", *rows]))
    assert (get_titles(entries), get_result_types(entries)[2:]) == (["Sum", "Total Recall"], ["Skipped"] * 3)


def test_a_stray_cell_far_to_the_right_is_harmless(read_entries):
    entries = read_entries(build_xlsx(S={0: ["Title"], 1: ["A"], 50_000: [None] * 16_383 + ["x"]}))
    assert get_titles(entries) == ["A"] and "'XFD50001'" in entries[-1].cause
    assert get_titles(read_entries("Title,Year\nA,1999,,,,,,,x\n")) == ["A"]


def test_a_sheet_past_the_cell_limit_is_refused(read_entries):
    with pytest.raises(InputError, match="limit of 100,000,000 cells"):
        read_entries(build_xlsx(S={0: ["Title"] * 101, 1_000_000: ["x"]}))


@pytest.mark.parametrize("row_count", [1, 5, 200])
@pytest.mark.parametrize("last_title", ['Vinyl 12"', "Plain"])
def test_a_stray_quote_swallows_no_row(read_entries, row_count, last_title):
    rows = ['1,"Weird,Al', *["2,Emma,Austen"] * row_count, f"3,{last_title},Anon"]
    assert get_titles(read_entries("\n".join(["Id,Title,Author", *rows]))) == [
        '"Weird',
        *["Emma"] * row_count,
        last_title,
    ]


def test_a_stray_quote_before_short_rows_does_not_meet_the_record_limit(read_entries, monkeypatch):
    monkeypatch.setattr("pressmark.formats.tabular.delimited.RECORD_BYTES", 100)
    assert len(get_titles(read_entries('Title,Author,Year\n"Weird,Al,1999\n' + "Emma\n" * 100))) == 101


def test_a_cell_of_several_lines_is_one_cell(read_record):
    assert read_record('Title,Notes\nT,"One, two\nthree, four\nfive, six"').notes == (
        "One, two\nthree, four\nfive, six",
    )


def test_kbart(read_entries):
    header = [
        "publication_title",
        "print_identifier",
        "online_identifier",
        "date_first_issue_online",
        "num_first_vol_online",
        "date_last_issue_online",
        "title_url",
        "first_author",
        "embargo_info",
        "coverage_depth",
        "publisher_name",
        "publication_type",
        "date_monograph_published_print",
        "first_editor",
    ]
    rows = [
        [
            "Estuary studies",
            "2999-103X",
            "0028-0836",
            "1990-01-01",
            "1",
            "",
            "https://example.org/j",
            "",
            "P1Y",
            "fulltext",
            "Quay",
            "serial",
            "",
            "",
        ],
        [
            "Tide mills",
            "978-0-14-143958-7",
            "",
            "",
            "",
            "",
            "https://example.org/b",
            "Moss",
            "",
            "fulltext",
            "Quay",
            "monograph",
            "2006",
            "Cole",
        ],
    ]
    journal, book = get_records(read_entries("\n".join(map("\t".join, [header, *rows]))))
    assert (journal.title, journal.issn, journal.year) == (
        "Estuary studies",
        ("2999-103X", "0028-0836"),
        "1990-",
    )
    assert journal.holdings == ("Online from 1990-01-01 (vol. 1), except the most recent 1 year",)
    assert (journal.type, journal.fulltext_access, journal.staff_notes) == (
        ("Serial", "E-journal"),
        "public",
        (),
    )
    assert (book.isbn, book.year, book.type, book.holdings) == (
        ("9780141439587",),
        "2006",
        ("Book", "E-book"),
        (),
    )
    assert get_roles(book) == [("Moss",), ("Cole", "edt")]


def test_calibre(read_entries):
    first, second = get_records(
        read_entries(
            "author_sort,authors,comments,identifiers,pubdate,series,series_index,tags,timestamp,title\n"
            ',Homer & Tom Cole,<p>Ebb &amp; flow</p>,"goodreads:1,isbn:9780141439587",'
            "2005-12-31T17:00:00-07:00,"
            'Mills,2.0,"A, B",2023-02-16T12:04:08+08:00,T\n'
            ",Unknown,,,0100-12-31T17:00:00-07:00,,1.0,,,U\n"
        )
    )
    assert (first.author, first.abstract, first.isbn) == (
        ("Homer", "Tom Cole"),
        ("Ebb & flow",),
        ("9780141439587",),
    )
    assert (first.year, first.series_numbers, first.subject, first.date_added) == (
        "2006",
        (("Mills", "2"),),
        ("A", "B"),
        "2023-02-16",
    )
    assert (second.author, second.year, second.series_numbers) == ((), "", ())


def test_librarything_tab_separated(read_record):
    record = read_record(
        "Title\tPrimary Author\tPrimary Author Role\tSecondary Author\tSecondary Author Roles\t"
        "Publication\tEntry Date\n"
        "T\tMoss, Ida\tAuthor\tCole, Tom|Quayle, Edmund\t|Translator\tLondon : Quay, 1982.\t[2024-12-30]\n"
    )
    assert get_roles(record) == [("Moss, Ida",), ("Cole, Tom",), ("Quayle, Edmund", "trl")]
    assert (record.place, record.publisher, record.date_added) == ("London", ("Quay",), "2024-12-30")


def test_storygraph(read_entries):
    [entry] = read_entries(
        "Title,Authors,Contributors,ISBN/UID,Format,Read Status,Date Added,Review,Tags\n"
        'T,"Ida Moss, Tom Cole","Ed Quayle (Translator), Ann Lee (Narrator)",'
        'B00X4WHP5E,audio,read,2021/02/01,SECRET,"a, b"'
    )
    record = entry.redacted.record
    assert get_roles(record) == [("Ida Moss",), ("Tom Cole",), ("Ed Quayle", "trl"), ("Ann Lee", "nrt")]
    assert (record.number, record.type, record.subject) == (
        ("B00X4WHP5E",),
        ("Sound recording", "Audiobook"),
        ("a", "b"),
    )
    assert not entry.warnings and "SECRET" not in repr(record)


def test_a_deletion_carries_the_title_that_its_row_gives(read_entries):
    entries = read_entries("Id,Title,Deleted\n1,Emma,yes\n2,,yes")
    assert [(entry.id, entry.title) for entry in entries] == [("1", "Emma"), ("2", "")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Ann Lee et al.", ("Ann Lee",)),
        ("Lee, Ann, and others", ("Lee, Ann",)),
        ("Ann Lee with Bo Ek", ("Ann Lee", "Bo Ek")),
        ("Society for Persons with Disabilities", ("Society for Persons with Disabilities",)),
    ],
)
def test_connectives_in_an_author_cell(read_record, cell, expected):
    assert read_record(f'Title,Author\nTides,"{cell}"\n').author == expected
