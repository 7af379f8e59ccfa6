import json

import pymarc
import pytest

from pressmark.formats.marc.mapper import Mapper
from tests.formats.builders import (
    BOOK_LEADER,
    HOBBIT_FIELDS,
    get_result_types,
    get_titles,
    make_book,
    make_book_with_title_bytes,
    make_marc,
    make_pymarc_record,
)


def test_every_serialisation_gives_the_same_record_and_original(parse):
    record = make_pymarc_record(*HOBBIT_FIELDS)
    [binary] = parse(record.as_marc())
    for text in (
        pymarc.record_to_xml(record),
        record.as_json(),
        json.dumps([record.as_dict()], indent=1),
        str(record),
    ):
        assert [entry.unredacted for entry in parse(text)] == [binary.unredacted]


@pytest.mark.parametrize(
    ("title", "flag", "expected_title", "warning"),
    [
        (b"Th\xe2e\xe3atre", b" ", "Théâtre", ""),
        (b"\x1b(NwOJNA\x1b(B", b" ", "Война", ""),
        (b"\x1b(NkI\x1b)Q\xc7W\x1b(B\x1b)!E : caf\xe2e", b" ", "Київ : café", ""),
        (
            "Преступление и наказание, роман в шести частях".encode("cp1251"),
            b" ",
            "Преступление и наказание, роман в шести частях",
            "read as cp1251",
        ),
        (b"It\xe1s Joaqu\xe2in", b" ", "Its\u0300 Joaquín", ""),
        (b"Caf&#x00E9;", b" ", "Café", ""),
        (b'\x1bgXr\x1bs \x1bgsap"ruaoa\x1bs, \x1bgc\x1bs-ray', b" ", "Το πανόραμα, γ-ray", ""),
        (b"\x1b(3GdG{u0654}QG\x1b(B", b" ", "الأرا", ""),
        (b"{u675C}{u5FB7} {u001F}", b" ", "杜德 {u001F}", ""),
        (b"Th\xe2e\xe3atre", b"a", "Théâtre", "the text is MARC-8"),
        ("Théâtre".encode(), b" ", "Théâtre", "the text is UTF-8"),
        ("The\u0301a\u0302tre".encode(), b"a", "Théâtre", ""),
        ("Bücher".encode("cp1252"), b" ", "Bücher", "read as cp1252"),
        ("Théâtre".encode() + b"\xff!", b"a", "Théâtre\ufffd!", "not UTF-8"),
    ],
)
def test_encoding_is_detected_from_the_bytes(parse, title, flag, expected_title, warning):
    [entry] = parse(make_book_with_title_bytes(title, flag))
    assert entry.unredacted.record.title == expected_title
    assert warning in "".join(entry.warnings) and bool(entry.warnings) == bool(warning)


def test_damaged_record_does_not_affect_its_neighbours(parse):
    first, second, third = (make_book(n, title) for n, title in enumerate(("One", "Two", "Three")))
    entries = parse(b"rubbish\x1d" + first + b"\r\n00010" + second[5:] + third[:-9])
    assert get_result_types(entries) == ["Rejected", "ParsedRecord", "ParsedRecord", "Rejected"]
    assert get_titles(entries) == ["One", "Two"]
    [_, cut] = parse(first + make_book(7, "Seventh heaven")[:-5])
    assert "Seventh" in cut.excerpt and "4500" not in cut.excerpt
    assert "length as 00010" in entries[2].warnings[0]
    assert entries[3].source_location == f"record 4, byte {8 + len(first) + 2 + len(second)}"
    assert "cut off" in entries[3].cause


def test_records_without_a_terminator_between_them_are_rejected(parse):
    assert get_result_types(parse(make_book(1)[:-1] + make_book(2) + make_book(3))) == [
        "Rejected",
        "ParsedRecord",
    ]


def test_the_directory_may_be_in_another_order_than_the_fields(parse_record):
    original = make_book(1, "Title", "500 ## $aNote.")
    record = parse_record(original[:36] + original[48:60] + original[36:48] + original[60:])
    assert (record.title, record.notes) == ("Title", ("Note.",))


def test_an_oversize_field_is_read_untruncated(parse):
    [entry] = parse(make_book(1, "Long", "520 ## $a" + "x" * 12_000, "650 #0 $aCats."))
    assert (len(entry.unredacted.record.abstract[0]), entry.unredacted.record.subject) == (12_000, ("Cats",))
    assert "longer than MARC allows" in entry.warnings[0]


def test_mnemonics_in_marcedit_text(parse):
    text = "=LDR  00000nam\\\\2200000\\a\\4500\r\n"
    text += "=245  10$a{Lstrok}{acute}od{acute}z, caf{eacute}, naïve: {dollar}5\r\n"
    assert get_titles(parse(text * 2)) == ["Łódź, café, naïve: $5"] * 2


@pytest.mark.parametrize("start", ["=541\xa0\xa0", "=541\t", "  =541  ", "=541"])
def test_a_private_field_of_marc_text_never_joins_the_one_above(parse, start):
    [entry] = parse(
        f"=LDR  {BOOK_LEADER}\n=001  1\n=245  00$aA long\ntitle\n{start}0\\$aSECRET\n\nSent by post\n"
    )
    assert entry.unredacted.record.title == "A long title"
    assert entry.unredacted.record.staff_notes == (("541", "SECRET"),)
    assert "SECRET" not in repr(entry.redacted)


def test_invalid_xml_tag_is_kept_privately_and_a_padded_one_is_read(parse):
    fields = (("245", "a", "T"), ("HLD866", "a", "SECRET"), ("20", "a", "0261102214"))
    template = '<datafield tag="{}" ind1=" " ind2=" "><subfield code="{}">{}</subfield></datafield>'
    body = "".join(template.format(*field) for field in fields)
    [result] = parse(
        f'<record xmlns="http://www.loc.gov/MARC21/slim"><leader>{BOOK_LEADER}</leader>{body}</record>'
    )
    assert pymarc.Record(result.unredacted.original)["886"].get_subfields("a") == ["HLD866", "SECRET"]
    assert "SECRET" not in repr(result.redacted)
    assert (result.redacted.record.isbn, len(result.warnings)) == (("0261102214",), 1)


def test_unimarc_in_iso_5426(parse_record):
    title = b"\xeauvres compl\xc1etes, fran\xd0cais"
    original = make_marc("001 1", "200 1# $a" + "#" * len(title)).replace(b"#" * len(title), title)
    assert parse_record(original).title == "Œuvres complètes, français"


def test_truncated_directory_never_drops_a_suppression(parse):
    def remove_last_entry(original):
        end = original.index(b"\x1e")
        return original[: end - 12] + original[end:]

    harmless, suppressed = (
        remove_last_entry(make_book(1, "T", line)) for line in ("500 ## $aX", "999 ff $t1")
    )
    assert get_result_types(parse(harmless + suppressed)) == ["ParsedRecord", "Rejected"]


def _make_legacy_file(*titles):
    return b"".join(make_book_with_title_bytes(title, b" ") for title in titles)


@pytest.mark.parametrize(
    ("neighbours", "expected_title", "expected_warning"),
    [
        (["Bücher für Mädchen, à la française".encode("cp1252")], "Le Général", "read as cp1252"),
        ([b"Dvo\xe9r\xe2ak"], "Le Gňřal", ""),
        ([b"Dvo\xe9r\xe2ak", b"M\xe8uller", "Bücher".encode("cp1252")], "Le Gňřal", ""),
        ([], "Le Gňřal", "fit a Windows code page too"),
    ],
)
def test_text_that_fits_two_encodings_follows_its_file(
    read_entries, neighbours, expected_title, expected_warning
):
    parsed, *_ = read_entries(_make_legacy_file("Le Général".encode("cp1252"), *neighbours))
    assert parsed.unredacted.record.title == expected_title
    assert [expected_warning in warning for warning in parsed.warnings] == [True] * bool(expected_warning)
    assert Mapper().read_records([parsed.unredacted.original])[0].title == expected_title


def test_typographic_punctuation_shows_a_code_page(read_record):
    title = "The miller’s “tale” – a reading"
    assert read_record(_make_legacy_file(title.encode("cp1252"))).title == title
