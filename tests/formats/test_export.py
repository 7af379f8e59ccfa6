import csv
import zipfile

import pymarc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pressmark
from pressmark import Copy, InputError, Link, Record
from pressmark.formats import exporter
from pressmark.records.parse_results import StoredRecord
from tests.formats.builders import (
    HOBBIT_FIELDS,
    get_records,
    make_book_with_title_bytes,
    make_marc,
    parse_files,
)

LOSSLESS_FORMATS = ["marc", "marcxml", "jsonl"]
IMPORTABLE_FORMATS = [*LOSSLESS_FORMATS, "csv", "xlsx", "ris", "bibtex", "csl-json"]

texts = st.text('ab é中$&<"{}\\%;|=', max_size=8).map(lambda text: " ".join(f"x{text}".split()))
text_tuples = st.lists(texts, max_size=2, unique=True).map(tuple)
records = st.builds(
    Record,
    id=texts,
    source=texts,
    title=texts,
    author=text_tuples,
    subject=text_tuples,
    notes=text_tuples,
    fulltext=text_tuples,
    language=text_tuples,
    year=st.sampled_from(["", "1984", "[1994?]"]),
    years=st.sampled_from([None, (1984, 1984), (-380, 9999)]),
    copies=st.lists(
        st.builds(Copy, texts, barcode=texts, access=st.sampled_from(["public", "staff"])), max_size=2
    ).map(tuple),
    links=st.lists(st.builds(Link, texts, texts), max_size=1).map(tuple),
    staff_notes=st.lists(st.tuples(texts, texts), max_size=2).map(tuple),
    access=st.sampled_from(["public", "staff"]),
    partial=st.booleans(),
).filter(lambda record: record.access == "staff" or not record.copies or record.copies[0].access == "public")


@pytest.fixture
def reimport(tmp_path):
    def export_and_import(stored, name):
        assert pressmark.export(iter(stored), tmp_path / "out", name) == len(stored)
        return parse_files(tmp_path / "out")

    return export_and_import


@given(records, st.sampled_from(LOSSLESS_FORMATS))
def test_marc_and_json_lines_import_again_to_the_same_record(reimport, record, name):
    assert get_records(reimport([StoredRecord(record)], name)) == [record]


def test_marc_comes_back_byte_for_byte(read_entries, tmp_path):
    raw = make_marc(*HOBBIT_FIELDS, "541 0# $aA donor") + make_book_with_title_bytes(b"Th\xe2e\xe3atre", b" ")
    pressmark.export((entry.unredacted for entry in read_entries(raw)), tmp_path / "out.mrc")
    assert (tmp_path / "out.mrc").read_bytes() == raw


@pytest.mark.parametrize("name", ["marc", "jsonl"])
@pytest.mark.parametrize(
    "content",
    [make_marc(*HOBBIT_FIELDS, "541 0# $aA donor"), "@book{a, title={É}, owner={me}}"],
    ids=["marc", "bibtex"],
)
def test_a_named_source_and_the_original_both_survive(read_entries, reimport, name, content):
    [entry] = read_entries(content, source="ours")
    [imported] = reimport([entry.unredacted], name)
    assert (imported.unredacted, imported.redacted) == (entry.unredacted, entry.redacted)


@pytest.mark.parametrize("name", LOSSLESS_FORMATS)
def test_what_a_librarys_own_mapping_hid_stays_hidden_without_it(read_entries, reimport, tmp_path, name):
    (tmp_path / "m.toml").write_text('private = ["591"]\nsuppressed = [{ 993s = "1" }]', encoding="utf-8")
    raw = make_marc("001 1", "245 00 $aT", "591 ## $aSECRET") + make_marc("001 2", "245 00 $aT", "993 ## $s1")
    partly_private, wholly_private = reimport(
        [entry.unredacted for entry in read_entries(raw, mapping=tmp_path / "m.toml")], name
    )
    assert "SECRET" in repr(partly_private.unredacted) and "SECRET" not in repr(partly_private.redacted)
    assert wholly_private.unredacted.record.access == "staff"


@pytest.mark.parametrize("name", IMPORTABLE_FORMATS)
def test_no_export_unhides_anything_or_passes_for_the_unredacted_record(read_entries, reimport, name):
    partly_private = make_marc(
        "001 a b", "003 X", "245 00 $aT", "541 0# $aSECRET", "852 ## $bMain", "852 ## $bSECRET$xhidden"
    )
    first, second = read_entries(partly_private + make_marc("001 2", "245 00 $aT", "942 ## $n1"))
    unredacted, redacted, hidden = reimport([first.unredacted, first.redacted, second.unredacted], name)
    assert "SECRET" not in repr((unredacted.redacted or unredacted.unredacted, redacted))
    assert (
        redacted.unredacted.record.source,
        redacted.unredacted.record.id,
        redacted.unredacted.record.partial,
    ) == (
        "X",
        "a b",
        True,
    )
    assert hidden.unredacted.record.access == "staff"


@pytest.mark.parametrize("name", IMPORTABLE_FORMATS)
@settings(max_examples=25)
@given(title=texts, authors=text_tuples, subjects=text_tuples)
def test_every_format_keeps_the_main_fields(reimport, name, title, authors, subjects):
    separator = {"csv": " |", "xlsx": " |"}.get(name, "\n")
    authors, subjects = (
        tuple(text for text in group if separator not in text) for group in (authors, subjects)
    )
    record = Record(
        "r1", title, author=authors, subject=subjects, year="1984", isbn=("0140444300",), type=("Book",)
    )
    [imported] = get_records(reimport([StoredRecord(record)], name))
    for attribute in ("id", "title", "author", "subject", "year", "isbn", "type"):
        assert getattr(imported, attribute) == getattr(record, attribute)


def test_pymarc_reads_what_we_write(read_entries, tmp_path):
    [entry] = read_entries(
        '{"id": "r1", "title": "Émile : or education", "author": "Rousseau, J.", '
        '"year": 1762, "language": "fr"}'
    )
    pressmark.export([entry.unredacted], tmp_path / "a.mrc")
    pressmark.export([entry.unredacted], tmp_path / "a.xml")
    for record in (
        pymarc.Record((tmp_path / "a.mrc").read_bytes()),
        *pymarc.parse_xml_to_array(str(tmp_path / "a.xml")),
    ):
        assert (record.title, record["100"]["a"], record["001"].data) == (
            "Émile : or education",
            "Rousseau, J.",
            "r1",
        )
        assert (len(record["008"].data), record["008"].data[6:11], record["008"].data[35:38]) == (
            40,
            "s1762",
            "fre",
        )


def test_no_cell_becomes_a_formula_and_no_isbn_a_number(tmp_path):
    titles = ["=1+1", "+1", "-1", "@SUM(1)", '="x"', "'=quoted", "<r><t>x</t></r>"]
    stored = [StoredRecord(Record(str(n), text, isbn=("9780141439587",))) for n, text in enumerate(titles)]
    for name in ("a.csv", "a.xlsx"):
        pressmark.export(stored, tmp_path / name)
        assert [record.title for record in get_records(parse_files(tmp_path / name))] == titles
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    assert rows[0]["ISBN"] == "978-0-14-143958-7"
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet and b"<v>" not in sheet and b"<t>9780141439587</t>" in sheet


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def generate_then_cancel():
        yield StoredRecord(Record("1", "T"))
        raise pressmark.CancelledError

    (tmp_path / "out").write_bytes(b"old")
    for name in pressmark.export_formats():
        with pytest.raises(pressmark.CancelledError):
            pressmark.export(generate_then_cancel(), tmp_path / "out", name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    with pytest.raises(InputError, match="cannot be written"):
        pressmark.export([], tmp_path / "absent" / "a.csv")
    with pytest.raises(InputError, match="The formats are csv"):
        pressmark.export([], tmp_path / "a.doc")


@pytest.mark.parametrize("name", IMPORTABLE_FORMATS)
def test_importing_an_export_leaves_a_marc_record_as_it_was(tmp_path, name):
    raw, library = make_marc(*HOBBIT_FIELDS, "852 ## $bMain$p39001"), tmp_path / "library"
    (tmp_path / "in").write_bytes(raw)
    pressmark.import_files(library, [tmp_path / "in"])
    pressmark.export([parse_files(tmp_path / "in")[0].unredacted], tmp_path / "out", name)
    report = pressmark.import_files(library, [tmp_path / "out"])
    assert (report.read, report.skipped) == (1, 1)


@pytest.mark.parametrize("name", ["marc", "marcxml", "ris", "bibtex", "csl-json"])
def test_a_large_export_on_every_core_keeps_its_order(reimport, monkeypatch, name):
    monkeypatch.setattr(exporter, "MIN_PARALLEL_RECORDS", 4)
    monkeypatch.setattr(exporter, "_BATCH_SIZE", 2)
    expected = [Record(f"r{number}", f"Title {number}", "local") for number in range(25)]
    imported = get_records(reimport(list(map(StoredRecord, expected)), name))
    assert [replace(record, format="") for record in imported] == expected
