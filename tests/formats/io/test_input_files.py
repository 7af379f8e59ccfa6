import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile

import pymarc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark import InputError
from pressmark.formats.io import batches, limits, xml_elements
from pressmark.formats.jsonl import reader as json_reader
from pressmark.formats.reader import read_batches
from pressmark.records.parse_results import Notice, ParsedRecord, PartialExport, ResponsePage
from tests.formats.builders import (
    HOBBIT_FIELDS,
    get_records,
    get_result_types,
    get_titles,
    make_marc,
    make_pymarc_record,
    make_zip,
    parse_files,
)
from tests.formats.tabular.workbooks import CLEAN_CSV, build_xlsx

RECORD = make_marc("001 1", "245 00 $aA")


def build_tar(data):
    file, member = io.BytesIO(), tarfile.TarInfo("records")
    member.size = len(data)
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(data))
    return file.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, bz2.compress, build_tar, lambda data: make_zip({"x": data})]
)
@pytest.mark.parametrize(
    "data", [RECORD, b"title\nA\n", build_xlsx(S=[["Title"], ["A"]])], ids=["marc", "csv", "xlsx"]
)
def test_the_content_decides_the_format_inside_any_wrapping(read_entries, pack, data):
    assert get_titles(read_entries(pack(data), name="wrong.ris")) == ["A"]


def test_a_directory_is_read_in_order_and_says_what_it_passed_over(tmp_path):
    members = {
        "10.csv": "title\nTen",
        "9.csv": "title\nNine",
        "README": "Our books",
        "__MACOSX/._9.csv": "\0",
    }
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "export.zip").write_bytes(make_zip(members))
    (tmp_path / "b.mrc").write_bytes(RECORD)
    (tmp_path / ".DS_Store").write_bytes(b"\0" * 99)
    assert get_titles(parse_files(tmp_path)) == ["Nine", "Ten", "A"]
    *_, last = all_batches = list(read_batches([tmp_path]))
    assert last.file.endswith("export.zip/README") and get_result_types(last.entries()) == ["Notice"]
    assert [batch.fraction for batch in all_batches] == sorted(batch.fraction for batch in all_batches)
    assert last.fraction == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (bytes(range(256)) * 4, "no format"),
        (gzip.compress(RECORD * 99)[:-9], "damaged or cut off"),
        (make_zip({"a": RECORD})[:-30], "damaged or cut off"),
        (make_zip({"README": "Hello"}), "holds no file of records"),
        (make_zip({"a": RECORD, "b.csv": "Teitl,Awdur\na,b"}), "b.csv cannot be read"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_refused_by_name(read_entries, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read_entries(content, name="nightly")
    assert str(raised.value).count("cannot be read") <= 1 and "nightly" in str(raised.value)


def test_a_missing_file_is_refused_before_any_batch(tmp_path):
    (tmp_path / "a").write_bytes(RECORD)
    with pytest.raises(InputError, match="absent cannot be read"):
        next(read_batches([tmp_path / "a", tmp_path / "absent"]))


@pytest.mark.parametrize(
    "prefix", [RECORD, b'{"title": "', b'[{"title": "', b"<record><title>", b"title\n", b"TY  - "]
)
def test_an_endless_record_names_the_limit(read_entries, prefix):
    with pytest.raises(InputError, match="limit of 32 MB"):
        read_entries(gzip.compress(prefix + b"x" * (40 << 20), 1))


def test_archives_have_limits(read_entries, monkeypatch):
    nested = RECORD
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        nested = gzip.compress(nested)
    with pytest.raises(InputError, match="deeper than the limit of 5"):
        read_entries(nested)
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1000)
    for bomb in (bz2.compress(RECORD * 50_000), make_zip({"a": b"\n" * 9_000_000})):
        with pytest.raises(InputError, match="500 times its size"):
            read_entries(bomb)


def test_a_zip_past_the_member_limit_is_refused_before_any_member_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 2)
    (tmp_path / "a.zip").write_bytes(make_zip(dict.fromkeys("abc", RECORD)))
    with pytest.raises(InputError, match="limit of 2 files"):
        next(read_batches([tmp_path / "a.zip"]))


def test_a_run_of_blank_lines_costs_one_line_and_keeps_the_numbering(read_entries):
    lines = batches.read_numbered_lines(io.StringIO("a\n" + "\n,,\n" * 500 + "b"))
    assert list(lines) == [(1, "a\n"), (2, "\n"), (1002, "b")]
    [entry] = read_entries("title\n" + "\n" * 1000 + "A")
    assert entry.source_location == "row 1002"


def test_a_file_with_no_records_says_so(read_entries):
    assert [entry.cause for entry in read_entries("title,author\n")] == ["the file holds no records"]


def build_each_format(count):
    records = [make_pymarc_record(f"001 {n}", f"245 00 $aTitle é {n}") for n in range(count)]
    return [
        b"".join(record.as_marc() for record in records),
        b"<c><!-- <record> -->\n" + b"\n".join(map(pymarc.record_to_xml, records)) + b"</c>",
        "\n".join(record.as_json() for record in records).encode(),
        json.dumps([record.as_dict() for record in records], indent=1).encode(),
        "\n".join(map(str, records)).encode(),
    ]


@settings(max_examples=25)
@given(st.integers(20, 400))
def test_where_a_file_is_cut_into_batches_makes_no_difference(read_entries, size):
    for content in build_each_format(5):
        intact_entries = read_entries(content)
        with pytest.MonkeyPatch.context() as patch:
            for module in (batches, json_reader, xml_elements):
                patch.setattr(module, "BATCH_BYTES", size)
            assert read_entries(content) == intact_entries
        assert get_titles(intact_entries) == [f"Title é {n}" for n in range(5)]


@given(
    st.sampled_from(
        [make_marc(*HOBBIT_FIELDS) * 2, CLEAN_CSV.encode(), b"@book{a, title={\\'e}}", *build_each_format(2)]
    ),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=2)), max_size=4),
)
def test_damage_gives_entries_or_a_clear_error(read_entries, content, edits):
    for relative_offset, length, replacement in edits:
        offset = int(relative_offset * len(content))
        content = content[:offset] + replacement + content[offset + length :]
    try:
        assert all(record.id and record.source for record in get_records(read_entries(content)))
    except InputError as error:
        assert "file cannot be read: " in str(error)


def test_real_samples_give_their_counts_and_first_titles(shared_data):
    def keep_letters(title):
        return re.sub(r"\\[a-z]+|\W", "", title)

    directory = shared_data / "formats"
    with (directory / "EXPECTED.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(rows) > 60
    for row in rows:
        entries = [
            entry
            for entry in parse_files(directory / row["path"])
            if not isinstance(entry, Notice | ResponsePage | PartialExport)
        ]
        rejected = "truncated" in row["path"]
        assert get_result_types(entries).count("Rejected") == rejected, row["path"]
        assert len(entries) - rejected - ("deleted-header" in row["path"]) == int(row["records"]), row["path"]
        first = next(
            (entry.unredacted.record.title for entry in entries if isinstance(entry, ParsedRecord)), ""
        )
        assert keep_letters(first).startswith(keep_letters(row["first_title"])), row["path"]
