import codecs
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark import InputError
from pressmark.formats.io import encoding
from pressmark.formats.io.encoding import StreamDecoder, decode_text
from tests.formats.builders import get_result_types, get_titles

POLISH = "Title\nPan Tadeusz, czyli ostatni zajazd\nLalka: powieść\nŻółta łódź podwodna\n"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (POLISH, "cp1250"),
        (POLISH, "utf-16"),
        (POLISH, "utf-16-le"),
        (POLISH, "utf-8-sig"),
        ("Title\nDon’t look – now\n", "cp1252"),
        ("Title,Author\nLes Misérables,Hugo\nÉmile,Müller\n", "mac-roman"),
        ("C++ +AGE- ~{", "ascii"),
    ],
)
def test_text_is_decoded(text, codec):
    assert decode_text(text.encode(codec)).text == text


def test_a_code_page_that_first_shows_late_is_read_and_named(read_entries):
    rows = "".join(f"{index},{'plain title ' * 80}\n" for index in range(600))
    entries = read_entries(f"id,title\n{rows}x,Война и мир\n".encode("cp1251"))
    assert get_titles(entries)[-1] == "Война и мир" and "encoding cp1251" in entries[-1].cause


def test_an_xml_declaration_counts_however_late_the_first_accent_is():
    text = f'<?xml version="1.0" encoding="ISO-8859-2"?><a>{"x" * 600_000}ą</a>'
    assert decode_text(text.encode("iso8859-2")) == (text, "iso8859-2")


def test_an_invalid_byte_late_in_a_file_is_reported_by_line(read_entries):
    entries = read_entries(("title\n" + f"{'é' * 1000}\n" * 400).encode() + b"caf\xe9\n")
    assert get_titles(entries)[-1] == "caf\ufffd" and "line 402 is not valid" in entries[-1].cause


def test_the_encoding_option_decides_unless_there_is_a_byte_order_mark(read_entries):
    assert get_titles(read_entries(b"title\n\xe9", encoding="windows-1251")) == ["й"]
    assert get_result_types(read_entries(codecs.BOM_UTF8 + "title\né".encode(), encoding="cp1251")) == [
        "ParsedRecord"
    ]
    with pytest.raises(InputError, match="line 2 is not valid in the encoding utf-8"):
        read_entries(b"title\n\xe9\n", encoding="utf-8")
    for name in ("klingon", "base64"):
        with pytest.raises(InputError, match="is unknown"):
            read_entries("title\nA", encoding=name)


def test_the_preview_names_the_encoding(tmp_path):
    path = tmp_path / "list.csv"
    path.write_bytes((POLISH + "A\n" * 20).encode("cp1250"))
    preview = pressmark.preview_file(path)
    assert preview.encoding == "cp1250" and "cp1250" in preview.problems[0]
    assert pressmark.preview_file(path, encoding="latin2").encoding == "iso8859-2"


@given(st.text("aé中😀\n", min_size=1), st.sampled_from(["utf-8", "utf-16", "gb18030"]), st.integers(4, 9))
def test_block_boundaries_make_no_difference(text, codec, block_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "_BLOCK_BYTES", block_size)
        assert "".join(StreamDecoder(io.BytesIO(text.encode(codec)), codec).decode_blocks()) == text


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_legacy_encoding_applies_only_to_files_that_are_not_unicode(read_entries, encoding):
    entries = read_entries("Title\nŐszi kék\n".encode(encoding), legacy_encoding="windows-1250")
    assert entries[0].unredacted.record.title == "Őszi kék"
