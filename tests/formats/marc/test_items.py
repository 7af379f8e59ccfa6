import pytest

from pressmark import Copy
from pressmark.records.holdings import join_holdings
from tests.formats.builders import (
    BOOK_LEADER,
    make_book,
    make_marc,
)


@pytest.mark.parametrize(
    ("lines", "number", "copy"),
    [
        (
            ["952 ## $00$11$8FIC$aMAIN$bEAST$cADULT$hv.2$oF TOL$p301$yBK", "999 ## $c42$d42"],
            "42",
            Copy("EAST", "FIC", "F TOL", "v.2", "Lost", "301"),
        ),
        (
            ["852 4# $bSYS$bBR1$cStacks$kREF$j823 TOL$mv.2$p302$xvisible$zAvailable"],
            "1",
            Copy("BR1", "Stacks", "REF 823 TOL", "v.2", "Available", "302"),
        ),
        (
            ["907 ## $a.b12345678", "945 ## $a823$bTOL$cv.2$i303$lmain $s-$y.i7654321"],
            ".b12345678",
            Copy("main", "", "823 TOL", "v.2", "Available", "303"),
        ),
        (
            ["852 0# $bMUG$cstx$hPR6039$i.O32$82212345678", "876 ## $02212345678$3v.2$j1$p304"],
            "1",
            Copy("MUG", "stx", "PR6039 .O32", "v.2", "In place", "304"),
        ),
        (
            ["999 ## $aPR6039 .O32$i305$kCHECKEDOUT$lSTACKS$mMAIN$vv.2"],
            "1",
            Copy("MAIN", "STACKS", "PR6039 .O32", "v.2", "CHECKEDOUT", "305"),
        ),
    ],
    ids=["koha", "evergreen", "sierra", "alma", "sirsi"],
)
def test_each_system_is_recognised_and_its_items_read(parse_record, lines, number, copy, request):
    original = make_book(1, "T", "082 00 $a820", *lines)
    record = parse_record(original)
    assert (record.id, record.copies) == (number, (copy,))
    assert (record.call_number, record.barcode) == ((copy.call_number,), (copy.barcode,))
    assert record.classification == ("820",)
    assert parse_record(original, preset=request.node.callspec.id) == record


def test_holdings_join_their_record_and_replace_their_earlier_version(parse):
    def make_holdings(location, status="n"):
        lines = ("001 h1", "004 1", f"852 0# $b{location}$hQ1$xMould", "866 40 $av.1-9")
        return make_marc(*lines, leader=f"00000{status}y " + BOOK_LEADER[8:])

    work, first, moved, deleted = parse(
        make_book(1) + make_holdings("Attic") + make_holdings("Cellar") + make_holdings("", "d")
    )
    joined = join_holdings(work, [first])
    assert (first.id, joined.unredacted.record.location, joined.unredacted.record.holdings) == (
        "1",
        ("Attic",),
        ("v.1-9",),
    )
    assert "Mould" not in repr(joined.redacted)
    assert join_holdings(joined, [first]) == joined
    assert join_holdings(joined, [moved]).unredacted.record.location == ("Cellar",)
    assert join_holdings(joined, [deleted]).unredacted.record.copies == ()


def test_statements_of_a_hidden_holdings_record_are_hidden(parse):
    hidden = make_marc(
        "001 h",
        "004 1",
        "852 ## $bVault$xhidden",
        "866 40 $aSECRET",
        leader=f"{BOOK_LEADER[:6]}y{BOOK_LEADER[7:]}",
    )
    entry, holdings = parse(make_book(1) + hidden)
    joined = join_holdings(entry, [holdings])
    assert "SECRET" in repr(joined.unredacted) and "SECRET" not in repr(joined.redacted)


def test_replaced_holdings_record_loses_its_statements(parse):
    def make_holdings(number, run, status="n"):
        lines = (f"001 {number}", "004 1", "852 0# $bMain", f"866 40 $a{run}")
        return make_marc(*lines, leader=f"00000{status}y " + BOOK_LEADER[8:])

    changes = (
        make_holdings("a", "v.1-5")
        + make_holdings("b", "v.2")
        + make_holdings("a", "v.1-6")
        + make_holdings("b", "", "d")
    )
    joined, *changes = parse(make_book(1, "T", "866 40 $aIndex") + changes)
    for change in changes:
        joined = join_holdings(joined, [change])
    assert joined.unredacted.record.holdings == ("Index", "v.1-6")


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("090 ## $a(200)$aWRi$ano.96-4070", ("(200) WRi no.96-4070",)),
        ("099 ## $aFIC$aFICKLE", ("FIC FICKLE",)),
        ("090 ## $aTN23$b.U43$aTN288", ("TN23 .U43", "TN288")),
        ("099 ## $aI 28.2:F 61$aI 28.2:F 61/maps", ("I 28.2:F 61", "I 28.2:F 61/maps")),
        ("050 00 $aZ7935$aTD388", ("Z7935", "TD388")),
        ("945 ## $a.b22537596a", ()),
        ("945 ## $aFIC$bLEE$lmain", ("FIC LEE",)),
    ],
)
def test_call_number_boundaries(parse_record, line, numbers):
    assert (
        parse_record(make_marc("001 1", "245 00 $aT", "907 ## $a.b225375965", line)).get_identifiers(
            "call_number"
        )
        == numbers
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("952 ## $bA$yBK$d2020-01-02$q0000-00-00", ("available", "", "2020-01-02")),
        ("952 ## $bA$yBK$q2099-01-30", ("on loan", "2099-01-30", "")),
        ("952 ## $bA$yBK$11$q2001-01-30", ("lost", "2001-01-30", "")),
        ("952 ## $bA$yBK$01", ("withdrawn", "", "")),
        ("952 ## $bA$yBK$7-1", ("on order", "", "")),
        ("852 4# $bSYS$bBR1$jFIC$p301$sChecked out", ("on loan", "", "")),
        ("945 ## $lmain$s-$h01-02-27$z03-04-99", ("on loan", "2027-01-02", "1999-03-04")),
        ("945 ## $lmain$s-$h  -  -  ", ("available", "", "")),
        ("999 ## $i301$lSTACKS$mMAIN$u6/7/1996", ("available", "", "1996-06-07")),
        ("999 ## $i301$lWITHDRAWN$mMAIN", ("withdrawn", "", "")),
        ("876 ## $p301$jmissing$d20201202", ("lost", "", "2020-12-02")),
        ("Z30 ## $1MAIN$5301$820201202", ("", "", "2020-12-02")),
    ],
)
def test_availability_and_dates(parse_record, line, expected):
    [copy] = parse_record(make_book(1, "T", line)).copies
    assert (copy.availability, copy.due_date, copy.added) == expected


def test_folio_items_are_not_read_as_koha_items(parse_record):
    line = "952 ff $aUniversity$bCampus$cMain$dStacks$eQA76 .E9$fREF$kv.2$m301$pCan circulate$t0"
    for preset in ("", "koha"):
        record = parse_record(make_book(1, "T", line, "999 ff $iuuid$t0"), preset=preset)
        assert record.copies == (Copy("Main", "Stacks", "REF QA76 .E9", "v.2", barcode="301"),)


def test_site_mapping_names_location_and_collection_codes(parse_record):
    site_mapping = '[location_names]\nCPL = "Central"\n[collection_names]\nLP = "Large print"'
    record = parse_record(make_book(1, "T", "852 ## $bCPL$cLP", "852 ## $bMPL"), site_mapping=site_mapping)
    assert (record.location, record.collection) == (("Central", "MPL"), ("Large print",))
    assert (record.copies[0].location_code, record.copies[0].collection_code) == ("CPL", "LP")


def test_class_number_is_the_shelf_mark_only_if_there_is_no_other(parse_record):
    lines = ("050 00 $aPR6039.O32$bH6", "082 00 $a823$aB")
    assert parse_record(make_book(1, "T", *lines)).call_number == ("PR6039.O32 H6",)
    record = parse_record(make_book(1, "T", *lines, "852 ## $hFIC TOL"))
    assert (record.call_number, record.classification) == (("FIC TOL",), ("PR6039.O32 H6", "823"))


def test_holdings_record_without_004_names_its_own_001(parse):
    [holdings] = parse(make_marc("001 r1", "866 40 $av.1", leader="00000ny  a2200000 n 4500"))
    assert (holdings.id, holdings.holdings) == ("r1", ("v.1",))
