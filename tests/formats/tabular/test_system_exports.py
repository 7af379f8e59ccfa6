"""Reports from library systems and databases. The headings are theirs, and the rows are invented."""

import pytest

from pressmark import InputError
from pressmark.formats.mapping.column_mapping import COLUMN_FIELDS, get_known_headings, guess_field
from tests.formats.builders import get_records
from tests.formats.tabular.test_privacy import get_access, get_public_text

SIERRA_HEADER = '"RECORD #(BIBLIO)","TITLE","IMPRINT","LOCATION","BARCODE","BCODE3","ICODE2"\n'


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Permanent Call Number", "call_number"),
        ("CALL #(BIBLIO)", "call_number"),
        ("Item Permanent Shelving Location", "location"),
        ("Library Name", "location"),
        ("Copy Barcode", "barcode"),
        ("Title ISBN", "isbn"),
        ("ean_isbn13", "isbn"),
        ("LHR Item Public Note", "notes"),
        ("Title/Subtitle", "title"),
        ("MMS Id", "number"),
        ("Año de publicación", "year"),
        ("TYTUŁ", "title"),
        ("索书号", "call_number"),
        ("MARC Browse Title", "title"),
        ("Title Proper (normalized)", "title"),
        ("Catalog Pub Year", "year"),
        ("Number of Pages", "extent"),
        ("dc.contributor.author[en_US]", "author"),
        ("Dublin Core:Creator", "author"),
        ("o:is_public", "shown"),
        ("Item Display In PAC", "shown"),
        ("dc.description.provenance[en]", "staff"),
        ("Assigned By", "staff"),
        ("Item Note", "staff"),
        ("Copy Number", "staff"),
        ("Catalog Date", "staff"),
        ("LHR Item Nonpublic Note", "staff"),
        ("Patron Barcode", "staff"),
        ("Patron Home Library", "staff"),
        ("Current Location", "staff"),
    ],
)
def test_a_qualified_heading_has_its_field(heading, expected):
    assert guess_field(heading)[0] == expected


def test_no_heading_is_listed_for_two_fields():
    for field in COLUMN_FIELDS:
        assert {guess_field(heading)[0] for heading in get_known_headings(field)} == {field}


def test_sierra_repeated_fields_and_marc_punctuation_are_split(read_record):
    description = '"b10000011","Salt roads / Nora Varley.","Truro : Gull Press, c2018."'
    record = read_record(f'{SIERRA_HEADER}{description},"main ";"annx ","301";"302","-","-";"-"')
    assert (record.number, record.title, record.responsibility) == (
        ("b10000011",),
        "Salt roads",
        "Nora Varley.",
    )
    assert (record.place, record.publisher, record.year) == ("Truro", ("Gull Press",), "2018")
    assert (record.location, record.barcode, record.access) == (("main", "annx"), ("301", "302"), "public")


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (',"-","-"', "public"),
        (',"z",""', "public"),
        (',"n","-"', "staff"),
        (',"d","-"', "staff"),
        (',"-","n"', "staff"),
        (',"-","n";"s"', "staff"),
        (',"-","n";"-"', "public"),
        ("", "staff"),
    ],
)
def test_sierra_suppression_codes_hide_the_record(read_entries, codes, expected):
    assert get_access(read_entries(f'{SIERRA_HEADER}"b10000011","Ember","","main","301"{codes}\n')) == [
        expected
    ]


def test_a_renamed_sierra_code_is_not_read_as_yes_or_no(read_entries):
    entries = read_entries("RECORD #(BIBLIO),TITLE,SUPPRESS,Hidden\nb1,A,-,\nb2,B,n,\nb3,C,-,yes\n")
    assert get_access(entries) == ["public", "staff", "staff"]


def test_a_suppressed_sierra_item_is_for_staff(read_entries):
    entries = read_entries(f'{SIERRA_HEADER}"b10000011","Ember","","main";"vault","301";"777","-","-";"n"\n')
    public_text = get_public_text(entries)
    assert [text in public_text for text in ("301", "main", "777", "vault")] == [True, True, False, False]
    assert get_records(entries)[0].staff_notes == (("Barcode", "777"), ("Location", "vault"))


def test_one_barcode_with_a_branch_and_a_room_is_one_copy(read_record):
    record = read_record(
        "Title,Library Name,Location Name,Barcode,Status,Year\nEmber /,Main,Stacks,301,Lost,2018.\n"
    )
    assert [(copy.barcode, copy.location) for copy in record.copies] == [("301", "Main")]
    assert (record.title, record.location, record.year) == ("Ember", ("Main", "Stacks"), "2018")


def test_scopus_authors_lose_their_ids(read_record):
    record = read_record(
        "Authors,Author full names,Author(s) ID,Title,Abstract,Index Keywords,EID\n"
        'Oakes P.; Dale R.,"Oakes, Peter (571); Dale, Ruth (572)",571; 572,'
        "Tides,[No abstract available],Seas,2-s2.0-1\n"
    )
    assert (record.number, record.author) == (("2-s2.0-1",), ("Oakes, Peter", "Dale, Ruth"))
    assert (record.abstract, record.subject) == ((), ("Seas",))


def test_a_standard_number_that_is_no_isbn_or_issn_is_kept(read_entries):
    records = get_records(read_entries("Title,Standard Number\nA,978-0-306-40615-7\nB,52-9760\n"))
    assert [(record.isbn, record.number) for record in records] == [
        (("9780306406157",), ()),
        ((), ("52-9760",)),
    ]


def test_a_koha_report_loses_its_isbd_punctuation_and_has_a_status(read_record):
    record = read_record(
        "biblionumber,title,subtitle,author,publishercode,seriestitle,barcode,homebranch,itemlost,withdrawn\n"
        '12,Salt roads :,a novel /,"Varley, Nora,","Gull Press,",Coast ;,301,MPL,2,0\n'
    )
    assert (record.title, record.author) == ("Salt roads : a novel", ("Varley, Nora",))
    assert (record.publisher, record.series) == (("Gull Press",), ("Coast",))
    assert [(copy.location, copy.status) for copy in record.copies] == [("MPL", "Lost")]


def test_a_dspace_title_is_read_from_the_column_of_any_language(read_entries):
    entries = read_entries("id,dc.title[en_US],dc.title[],dc.subject[en]\n1,Ember,,Fire||Ash\n2,,Braise,\n")
    assert [(record.title, record.subject) for record in get_records(entries)] == [
        ("Ember", ("Fire", "Ash")),
        ("Braise", ()),
    ]


@pytest.mark.parametrize("header", ["Werk,Urheber,Art,Abteilung\n", ""])
def test_a_row_whose_type_is_book_is_no_header(read_entries, header):
    with pytest.raises(InputError, match="no title column"):
        read_entries(f"{header}Ember,Nora Varley,Book,Library\nTides,Ruth Dale,Book,Annex\n")


def test_book_is_still_a_heading_under_a_title_row(read_entries):
    entries = read_entries(
        "Reading list,Year 5\nBook,Author\nEmber,Nora Varley\nBook,Author\nTides,Ruth Dale\n"
    )
    assert [record.title for record in get_records(entries)] == ["Ember", "Tides"]


def test_libib_notes_are_for_staff(read_record):
    record = read_record("title,ean_isbn13,notes\nEmber,9780306406157,lent to a neighbour\n")
    assert (record.isbn, record.notes) == (("9780306406157",), ())
    assert record.staff_notes == (("notes", "lent to a neighbour"),)
