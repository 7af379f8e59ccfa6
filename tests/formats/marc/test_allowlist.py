import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.formats.marc.mapper import Mapper
from tests.formats.builders import HOBBIT_FIELDS, make_book, make_marc


@pytest.mark.parametrize(
    ("lines", "access"),
    [
        (["942 ## $n1"], "staff"),
        (["942 ## $n0$cBK"], "public"),
        (["852 ## $bBR1$xhidden"], "staff"),
        (["852 ## $bBR1$xhidden", "852 ## $bBR2$xvisible"], "public"),
        (["907 ## $a.b1234567x", "998 ## $fs"], "staff"),
    ],
)
def test_suppression(parse_record, lines, access):
    assert parse_record(make_book(1, "T", *lines)).access == access


@pytest.mark.parametrize(
    "line",
    [
        "541 0# $aSECRET",
        "541 ## $aSECRET",
        "583 1# $aRebound$xSECRET",
        "590 0# $aSECRET",
        "880 0# $6541-01$aSECRET",
        "856 40 $uhttp://example.org$xSECRET",
        "852 ## $bSECRET$hSECRET$pSECRET$xhidden",
        "952 ## $bMAIN$eSECRET$gSECRET$xSECRET$yBK",
        "945 ## $lmain$pSECRET",
    ],
)
def test_the_public_copy_holds_nothing_private(parse, line):
    [entry] = parse(make_book(1, "T", "541 1# $aA public gift", "852 ## $bMain", line))
    assert "SECRET" in repr(entry.unredacted.record) and not entry.unredacted.record.partial
    assert "SECRET" not in repr(entry.redacted) and entry.redacted.record.partial
    assert pymarc.Record(entry.redacted.original)["541"]["a"] == "A public gift"


def test_an_id_made_from_content_does_not_depend_on_private_notes(parse_record):
    assert (
        parse_record(make_marc("245 00 $aT", "541 0# $aA donor")).id
        == parse_record(make_marc("245 00 $aT")).id
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["992 ## $aInv# SECRET Amt:$971.08", "907 ## $a.b12345678"],
        ["591 ## $aSECRET"],
        ["CAT ## $aSECRET"],
        ["009 SECRET"],
        ["049 ## $aSECRET"],
        ["500 ## $aNote$9SECRET$xSECRET"],
        ["583 ## $aSECRET"],
        ["885 ## $aMatcher$xSECRET"],
        ["886 2# $2unimarc$a830$b  $aSECRET"],
        ["887 ## $aSECRET$2other"],
        ["880 ## $6991-00$aSECRET"],
        ["880 ## $aSECRET"],
        ["561 0# $6880-01$aSECRET", "880 1# $6561-01$aSECRET"],
        ["856 40 $uhttp://example.org/SECRET$t1"],
        ["952 ## $bMAIN$yBK$iSECRET$9SECRET"],
        ["945 ## $lmain$zSECRET$uSECRET"],
        ["999 ## $i301$lSTACKS$mMAIN$xSECRET"],
        ["852 4# $bBR1$jFIC$p301$sAvailable$ySECRET"],
        ["852 ## $bA$8221", "852 ## $bSECRET$8222$xhidden", "876 ## $0222$pSECRET", "866 40 $8222$aSECRET"],
        ["852 ## $bA", "852 ## $bSECRET$xhidden", "876 ## $pSECRET", "880 ## $6852-00$bSECRET"],
    ],
)
def test_unlisted_data_is_only_in_the_staff_original(parse, lines):
    original = make_book(1, "T", *lines)
    [result] = parse(original)
    assert result.unredacted.original == original
    assert "SECRET" not in repr(result.redacted)
    assert pymarc.Record(result.redacted.original).title == "T"


def test_record_of_standard_fields_needs_no_redacted_copy(parse):
    [result] = parse(make_marc(*HOBBIT_FIELDS, "590 ## $aSigned.", "541 1# $aA gift", "690 ## $aLocal"))
    assert (result.redacted, result.unredacted.record.access) == (None, "public")


def test_public_holding_keeps_its_items_beside_a_hidden_one(parse):
    lines = ("852 ## $bA$8221", "852 ## $bB$8222$xhidden", "876 ## $0221$p301", "876 ## $0222$p302")
    [result] = parse(make_book(1, "T", *lines, "866 40 $8221$av.1-9"))
    assert (result.redacted.record.barcode, result.redacted.record.holdings) == (("301",), ("v.1-9",))
    assert result.unredacted.record.barcode == ("301", "302")


def test_local_note_is_a_staff_note(parse_record):
    record = parse_record(make_book(1, "T", "591 ## $aGiven by a friend", "596 ## $a2", "994 ## $aC0"))
    assert (record.notes, record.staff_notes) == ((), (("591", "Given by a friend"),))


@pytest.mark.parametrize("site_mapping", ['public = ["591a"]', '[fields]\nnotes = ["591a"]'])
def test_site_mapping_makes_only_what_it_names_public(parse, site_mapping):
    [result] = parse(make_book(1, "T", "591 ## $aSigned$bSECRET"), site_mapping=site_mapping)
    assert result.redacted.record.notes == ("Signed",)
    assert "SECRET" not in repr(result.redacted)


@pytest.mark.parametrize("preset", ["", "koha", "folio", "evergreen", "alma", "sierra", "sirsi", "aleph"])
@pytest.mark.parametrize(
    "lines",
    [
        ["999 ff $iuuid$t1"],
        ["952 ff $cMain$m301$t1"],
        ["942 ## $cBK", "907 ## $a.b1234567x", "998 ## $fs"],
        ["942 ## $cBK", "999 ## $i301$lSHADOW$mMAIN"],
        ["STA ## $aSUPPRESSED"],
    ],
)
def test_suppression_of_every_recognised_system_applies(parse_record, lines, preset):
    assert parse_record(make_book(1, "T", *lines), preset=preset).access == "staff"


def test_suppressed_holdings_record_hides_its_copies_and_statements(parse):
    lines = ("001 h", "004 1", "852 ## $bSECRET", "866 40 $aSECRET", "876 ## $pSECRET", "942 ## $n1")
    [holdings] = parse(make_marc(*lines, leader="00000ny  a2200000 n 4500"))
    assert [(copy.access, copy.runs) for copy in holdings.copies] == [("staff", ())]
    assert (holdings.holdings, holdings.staff_notes) == ((), (("866", "SECRET"),))


def test_unimarc_local_fields_are_private(parse):
    lines = ("200 1# $aT", "300 ## $aNote", "319 ## $aSECRET", "345 ## $aSECRET", "995 ## $f301$xSECRET")
    [result] = parse(make_marc("001 1", *lines))
    assert (result.redacted.record.notes, result.redacted.record.barcode) == (("Note",), ("301",))
    assert "SECRET" not in repr(result.redacted)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["506 1# $aClosed$g29990101"], ("staff", "2999-01-01")),
        (["506 0# $aOpen$g29990101", "506 0# $g2998"], ("staff", "2999-01-01")),
        (["506 1# $aClosed$g20010101"], ("public", "")),
        (["506 0# $gask the author"], ("staff", "")),
        (["506 0# $g20011345"], ("staff", "")),
        (["506 0# $g29990101", "506 1# $aCampus only"], ("staff", "")),
        (["506 ## $aNot freely available"], ("staff", "")),
        (["506 ## $aFreely available"], ("public", "")),
    ],
)
def test_embargo_and_restrictions(parse_record, lines, expected):
    record = parse_record(make_book(1, "T", *lines))
    assert (record.fulltext_access, record.embargo_end) == expected


_LOCAL_FIELDS = st.tuples(
    st.from_regex(r"9[0-9]{2}|59[1-9]|[A-Z]{3}|88[67]", fullmatch=True), st.sampled_from("abcdefgwx9")
).filter(lambda field: field != ("901", "c"))  # Evergreen's record number is public.


@given(st.lists(_LOCAL_FIELDS, min_size=1, max_size=4), st.booleans())
def test_no_local_field_reaches_the_public_copy(fields, is_linked):
    lines = [f"{f'880 ## $6{tag}-00' if is_linked else f'{tag} ## '}${code}SECRET" for tag, code in fields]
    [result] = Mapper(preset="evergreen").map_originals([make_marc(*HOBBIT_FIELDS, *lines)])
    assert "SECRET" not in repr(result.redacted)
    [remapped] = Mapper(preset="evergreen").map_originals([result.redacted.original])
    assert remapped.redacted is None
    assert remapped.unredacted.record.subject == result.unredacted.record.subject
