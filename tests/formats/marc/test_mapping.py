import pytest

from pressmark import InputError, Link, Related
from pressmark.formats.marc.display import get_marc_lines, get_marc_sources
from pressmark.records.parse_results import Deletion
from tests.formats.builders import (
    BOOK_LEADER,
    HOBBIT_FIELDS,
    get_records,
    make_book,
    make_field_008,
    make_marc,
)


def test_common_fields_are_mapped(parse_record):
    record = parse_record(make_marc(*HOBBIT_FIELDS))
    assert (record.source, record.id) == ("DLC", "h1")
    assert (record.title, record.nonfiling) == ("The hobbit : there and back again", 4)
    assert (record.parallel_title, record.other_title) == (("Хоббит",), ("Annotations",))
    assert record.author == ("Tolkien, J. R. R. (John Ronald Reuel), 1892-1973", "Anderson, Douglas A.")
    assert record.subject == ("Dragons -- Middle Earth -- Fiction",)
    assert (record.place, record.publisher, record.series) == (
        "London",
        ("Allen & Unwin",),
        ("Middle-earth",),
    )
    assert (record.notes, record.abstract) == (("Maps on endpapers.",), ("A burglar goes east.",))
    assert (record.isbn, record.call_number) == (("0261102214",), ("Y 4.2:H 65",))
    assert record.classification == ("PR6039.O32 H6",)
    assert (record.language, record.type, record.availability) == (("eng", "wel"), ("Book",), ("Print",))
    assert record.links == (Link("http://example.org/c.jpg", "Cover image"),)
    assert record.related == (Related("version", "Hobbit (Online)", "(OCoLC)12"),)


@pytest.mark.parametrize(
    ("dates", "imprint", "expected_year", "years"),
    [
        ("s1994    ", "[1994?]", "[1994?]", (1994, 1994)),
        ("s199u    ", "", "199u", (1990, 1999)),
        ("e19840315", "", "1984", (1984, 1984)),
        ("r18512003", "", "2003", (2003, 2003)),
        ("t20032002", "", "2003", (2003, 2003)),
        ("c18699999", "", "1869-", (1869, 9999)),
        ("c1972    ", "", "1972", (1972, 1972)),
        ("c19721970", "", "1972", (1972, 1972)),
        ("d1950197u", "", "1950-197u", (1950, 1979)),
        ("q19001910", "", "[1900-1910?]", (1900, 1910)),
        ("nuuuuuuuu", "c1972.", "c1972", (1972, 1972)),
        ("s9999    ", "", "", None),
    ],
)
def test_dates(parse_record, dates, imprint, expected_year, years):
    record = parse_record(make_book(1, "T", make_field_008(dates), f"260 ## $c{imprint}"))
    assert (record.year, record.years) == (expected_year, years)


@pytest.mark.parametrize(
    ("kind", "material", "line", "types", "availability"),
    [
        ("as", "", "856 41 $uhttp://example.org", ("Serial",), ("Online", "Print")),
        ("am", "     o", "500 ## $ax", ("Book", "E-book"), ("Online",)),
        ("am", "     b", "500 ## $ax", ("Book", "Microform"), ()),
        ("am", "", "856 41 $3Table of contents$uhttp://example.org", ("Book",), ("Print",)),
        ("tm", "", "502 ## $aPh.D.", ("Thesis",), ("Print",)),
        ("em", "           o", "500 ## $ax", ("Map",), ("Online",)),
        ("jm", "", "500 ## $ax", ("Sound recording", "Music recording"), ()),
    ],
)
def test_type_and_availability(parse_record, kind, material, line, types, availability):
    record = parse_record(
        make_book(
            1,
            "T",
            make_field_008(material=material.ljust(17)),
            line,
            leader=BOOK_LEADER[:6] + kind + BOOK_LEADER[8:],
        )
    )
    assert (record.type, record.availability) == (types, availability)


def test_marks_round_an_article_count_as_nonfiling(parse_record):
    record = parse_record(make_book(1, "\x98Die\x9c Blechtrommel$bRoman"))
    assert (record.title, record.nonfiling) == ("Die Blechtrommel : Roman", 4)


def test_identity(parse, parse_record):
    nameless = make_marc("245 00 $aNo number")
    assert (
        parse_record(nameless).id
        == parse_record(nameless, source="x").id
        != parse_record(make_marc("245 00 $aAnother")).id
    )
    assert (parse_record(nameless).source, parse_record(make_marc(*HOBBIT_FIELDS), source="ours").source) == (
        "local",
        "ours",
    )
    [deletion] = parse(make_marc("001 7", "003 DLC", leader="00000dam" + BOOK_LEADER[8:]))
    assert deletion == Deletion("record 1, byte 0", "DLC", "7")


def test_a_library_can_change_the_mapping(parse_record, tmp_path):
    mapping = tmp_path / "ours.toml"
    mapping.write_text(
        'private = ["591"]\nsuppressed = [{ 993s = "no" }]\n[fields]\nid = ["035a"]\nsubject = ["691a"]\n'
        '[items.996]\nlocation = ["l"]',
        encoding="utf-8",
    )
    lines = (
        "035 ## $aX9",
        "541 0# $aB",
        "591 ## $aA",
        "691 ## $aLocal.",
        "993 ## $sNo",
        "996 ## $lAttic",
        "999 ## $c4$d4",
    )
    record = parse_record(make_book(1, "T", *lines), mapping=mapping)
    assert (record.id, record.subject, record.location) == ("X9", ("Local",), ("Attic",))
    assert (record.access, record.staff_notes) == ("staff", (("541", "B"), ("591", "A")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[fields]\ntitle = ["24a"]', "'24a' is not a selector"),
        ('[fields]\ntitel = ["245a"]', "no field 'titel'"),
        ('supressed = [{ 942n = "1" }]', "unknown field `supressed`"),
        ('suppressed = [{ 942n = "(" }]', "not a regular expression"),
        ('private = "591"', "not a selector"),
        ("fields = 3", "cannot be used"),
        ("[fields", "cannot be used"),
    ],
)
def test_invalid_mapping_is_refused(parse, tmp_path, text, cause):
    (tmp_path / "m.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        parse(make_book(1), mapping=tmp_path / "m.toml")


def test_an_unknown_preset_is_refused_with_the_known_ones(parse):
    with pytest.raises(InputError, match="koha, evergreen"):
        parse(make_book(1), preset="voyager")


def test_unimarc(parse_record):
    record = parse_record(
        make_marc(
            "001 u1",
            "010 ## $a2-07-040850-7",
            "100 ## $a19990101d1943    m  y0frey50      ba",
            "101 0# $afre",
            "200 1# $a<<Le >>petit prince$econte$fAntoine de Saint-Exupéry",
            "606 ## $aAmitié$xRomans",
            "700 #1 $aSaint-Exupéry$bAntoine de$f1900-1944",
        )
    )
    assert (record.title, record.nonfiling, record.years) == ("Le petit prince : conte", 3, (1943, 1943))
    assert (record.author, record.subject) == (
        ("Saint-Exupéry, Antoine de, 1900-1944",),
        ("Amitié -- Romans",),
    )
    assert (record.language, record.isbn) == (("fre",), ("2070408507",))


def test_the_marc_view_and_the_sources_of_a_score(parse):
    [entry] = parse(make_marc(*HOBBIT_FIELDS))
    lines = {line.tag: line for line in get_marc_lines(entry.unredacted)}
    assert (lines["001"].text, lines["050"].indicators, lines["050"].text) == (
        "h1",
        "00",
        "$a PR6039.O32 $b H6",
    )
    assert [source for source in get_marc_sources(entry.unredacted) if source[0] == "title"] == [
        ("title", "245 $a", "The hobbit"),
        ("title", "245 $b", "there and back again /"),
        ("title", "700 $t", "Annotations."),
        ("title", "880 $a", "Хоббит"),
    ]
    [minimal] = parse('{"title": "T"}')
    assert (
        get_marc_lines(minimal.unredacted),
        get_marc_sources(minimal.unredacted),
        get_records([minimal])[0].title,
    ) == (
        None,
        [],
        "T",
    )


def test_current_serial_without_a_second_date_is_open_ended(parse_record):
    assert parse_record(
        make_book(1, "T", make_field_008("c1972    "), leader="00000nas a2200000 a 4500")
    ).years == (1972, 9999)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("$a\u200fספר :\u200f$b\u200fפירוש /\u200f$cמאת", "ספר : פירוש"),
        ("$a北韓\u3000法令集\u3000／$c編", "北韓 法令集"),
        ("$aCinema\xa0:\xa0$ba\xa0history\xa0/\xa0$cby me", "Cinema : a history"),
    ],
)
def test_cataloguing_punctuation_is_known_in_any_width_or_direction(parse_record, line, title):
    assert parse_record(make_marc("001 1", f"245 00 {line}")).title == title
