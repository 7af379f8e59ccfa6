import pymarc
import pytest

from pressmark.formats.marc.builder.fixed_fields import parse_marc_date
from pressmark.formats.marc.mapper import Mapper
from pressmark.formats.marc.writer import format_marc
from pressmark.records.names import Contributor
from pressmark.records.parse_results import Deletion, StoredRecord
from pressmark.records.record import Host, Record
from tests.formats.builders import BOOK_LEADER, make_book, make_field_008, make_marc


@pytest.mark.parametrize(
    ("line", "expected_roles", "is_author"),
    [
        ("100 1# $aLee, Ann,$eauthor.", (), True),
        ("100 1# $aLee, Ann,$eförfattare", (), True),
        ("700 1# $aLee, Ann.", (), True),
        ("700 1# $aLee, Ann,$eauthor,$eillustrator.", ("aut", "ill"), True),
        ("700 1# $aLee, Ann,$eed. and tr.", ("edt", "trl"), False),
        ("700 1# $aLee, Ann$eToimittaja$4edt", ("edt",), False),
        ("700 1# $aLee, Ann,$eformer owner.$5UK", ("fmo",), False),
        ("700 1# $aLee, Ann.$5UK", ("asn",), False),
        ("700 1# $iBased on (work):$aLee, Ann.$tTides.", ("related work",), False),
        ("711 2# $aTide Conference$eSteering group$jsponsor", ("spn",), False),
        ("880 1# $6100-01$aЛи, Анн", ("name in another script",), False),
    ],
)
def test_roles(parse_record, line, expected_roles, is_author):
    [contributor] = parse_record(make_book(1, "T", line)).contributors
    assert (contributor.roles, contributor.is_author) == (expected_roles, is_author)


@pytest.mark.parametrize(
    ("statement", "expected_roles"),
    [
        ("edited by Ann Lee.", ("edt",)),
        ("Ann Lee and Ida Moss, editors.", ("edt",)),
        ("Ida Moss ; edited and translated by Ann Lee.", ("edt", "trl")),
        ("Ann Lee ; illustrated by Ida Moss.", ()),
        ("by Ann Lee, edited by Ida Moss.", ()),
        ("written and illustrated by Ann Lee.", ()),
    ],
)
def test_role_comes_from_the_statement_of_responsibility_if_unstated(parse_record, statement, expected_roles):
    record = parse_record(make_book(1, f"T /$c{statement}", "700 1# $aLee, Ann."))
    assert (record.responsibility, record.contributors[0].roles) == (statement[:-1], expected_roles)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("100 1# $aKing, Martin Luther,$cJr.,$d1929-1968.", ("person", "King", "Martin Luther", "1929-1968")),
        ("100 0# $aLeonardo,$cda Vinci,$d1452-1519.", ("person", "Leonardo da Vinci", "", "1452-1519")),
        ("100 0# $aElizabeth$bI,$cQueen of England", ("person", "Elizabeth I", "", "")),
        ("100 1# $aVan Service, Ann.", ("person", "Van Service", "Ann", "")),
        ("110 2# $aSmith, Elder.", ("body", "", "", "")),
    ],
)
def test_name_parts(parse_record, line, expected):
    [name] = parse_record(make_book(1, "T", line)).contributors
    assert (name.kind, name.family, name.given, name.dates) == expected


def test_series_contents_and_linked_identifiers(parse_record):
    record = parse_record(
        make_book(
            1,
            "T",
            "020 ## $a9780000000019$z9780000000002",
            "490 1# $aEstuary papers,$x1234-5679 ;$vno. 12.$aTides ;$v3",
            "505 00 $tThe drowned bell /$rEdmund Quayle --$tLow water /$rIda Moss.",
            "830 #0 $aEstuary papers ;$vno. 12.",
        )
    )
    assert record.series_numbers == (("Estuary papers", "no. 12"), ("Tides", "3"))
    assert record.contents_title == ("The drowned bell", "Low water")
    assert record.contents_author == ("Edmund Quayle", "Ida Moss")
    assert (record.isbn, record.cancelled_isbn) == (("9780000000019",), ("9780000000002",))
    assert (record.issn, record.linked_issn, len(record.notes)) == ((), ("1234-5679",), 1)


@pytest.mark.parametrize("parts", ["$gVol. 12, no. 3 (2001), p. 45", "$q12:3<45"])
def test_host(parse_record, parts):
    record = parse_record(make_book(1, "T", f"773 0# $tSoil notes.{parts}$x1234-5679"))
    assert record.host == Host("Soil notes", "12", "3", "45", "1234-5679")


@pytest.mark.parametrize(
    ("record_type", "form", "lines", "expected"),
    [
        ("im", " ", ["007 sd fsngnnmmned"], ("Sound recording", "Audiobook", "CD")),
        (
            "jm",
            " ",
            ["300 ## $a1 sound disc :$bdigital"],
            ("Sound recording", "Music recording", "CD", "Music CD"),
        ),
        (
            "jm",
            " ",
            ["300 ## $a1 sound disc :$b33 1/3 rpm, digital"],
            ("Sound recording", "Music recording", "Vinyl"),
        ),
        ("gm", " ", ["007 vd cvaizq"], ("Video", "DVD")),
        ("gm", " ", ["538 ## $aBlu-ray; will not play on a DVD player."], ("Video", "Blu-ray")),
        ("mm", "o", ["336 ## $btxt"], ("Book", "E-book")),
        ("mm", "o", ["336 ## $acomputer program"], ("Software",)),
        ("am", " ", ["338 ## $aonline resource"], ("Book", "E-book")),
        ("am", " ", ["007 cr |||", "856 41 $uhttp://example.org"], ("Book",)),
        ("am", "d", [], ("Book", "Large print")),
        ("am", " ", ["250 ## $a[Large print ed.]"], ("Book", "Large print")),
        ("am", " ", ["300 ## $a2 microfiches"], ("Book", "Microform")),
        ("am", " ", ["300 ## $a90 p. +$e1 DVD"], ("Book",)),
        ("as", "o", [], ("Serial", "E-journal")),
    ],
)
def test_formats(parse_record, record_type, form, lines, expected):
    field_008 = make_field_008(material=f"     {form}".ljust(17))
    leader = BOOK_LEADER[:6] + record_type + BOOK_LEADER[8:]
    assert parse_record(make_book(1, "T", field_008, *lines, leader=leader)).type == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], ("file", (), "")),
        (["003 DLC", "005 20210817123456.0"], ("system", (), "2021-08-17T12:34:56")),
        (["005 00000000000000.0", "999 ## $c77$d77"], ("system", ("koha:77",), "")),
        (["907 ## $a.b12345678"], ("system", ("sierra:b12345678",), "")),
        (["999 ff $iuuid"], ("system", ("folio:uuid",), "")),
    ],
)
def test_system_keys_and_version(parse_record, lines, expected):
    record = parse_record(make_book(1, "T", *lines))
    assert (record.id_origin, record.alternate_ids, record.version) == expected


def test_deletion_carries_the_system_key_and_version(parse):
    [deletion] = parse(
        make_marc("005 20210817123456.0", "999 ## $c77$d77", leader="00000d" + BOOK_LEADER[6:])
    )
    assert deletion == Deletion("record 1, byte 0", "local", "77", "koha:77", "2021-08-17T12:34:56")


def test_unimarc_description(parse_record):
    record = parse_record(
        make_marc(
            "001 u1",
            "100 ## $a19990102d1943    m  y0frey50      ba",
            "200 1# $aMarées$fAnne Roy$gtraduit par Luc Roux",
            "225 2# $aFolio$v12",
            "676 ## $a843",
            "700 #1 $aRoy$bAnne$4070",
            "702 #1 $aRoux$bLuc$4730",
            "995 ## $bMAIN$f301$kR ROY$n2099-01-30",
        )
    )
    assert [(name.family, name.roles) for name in record.contributors] == [("Roy", ()), ("Roux", ("trl",))]
    assert (record.responsibility, record.added) == ("Anne Roy ; traduit par Luc Roux", "1999-01-02")
    assert (record.series_numbers, record.statuses) == ((("Folio", "12"),), ("on loan",))
    assert (record.call_number, record.classification) == (("R ROY",), ("843",))


def test_generated_marc_states_roles_series_and_host_in_standard_fields():
    record = Record(
        "1",
        "T",
        author=("Lee, Ann", "Tide Mills"),
        credits=(Contributor("Lee, Ann", ("edt",)), Contributor("Tide Mills", kind="body")),
        series=("Papers",),
        series_numbers=(("Papers", "12"),),
        host=Host("Soil notes", "12", "3", "45-67"),
    )
    [original] = format_marc([StoredRecord(record)])
    fields = pymarc.Record(original)
    assert (fields["700"]["4"], fields["710"]["a"], fields["490"]["v"]) == ("edt", "Tide Mills", "12")
    assert Mapper().read_records([original])[0].host == record.host


def test_headings_that_differ_only_in_case_are_listed_once(parse_record):
    fields = ("490 1# $aTide Papers ;$v3", "830 #0 $aTide papers ;$v3.", "650 #0 $aTides.", "653 ## $atides")
    record = parse_record(make_book(1, "T", *fields))
    assert (record.series, record.series_numbers) == (("Tide Papers",), (("Tide Papers", "3"),))
    assert record.subject == ("Tides",)


@pytest.mark.parametrize(("text", "expected"), [("670219", "1967-02-19"), ("270108", "2027-01-08")])
def test_century_of_the_date_entered(text, expected):
    assert parse_marc_date(text) == expected
