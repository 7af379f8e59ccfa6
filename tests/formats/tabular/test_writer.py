import csv
import errno
import gc
import io
from datetime import date

import pytest
import xlsxwriter
from msgspec.structs import replace

import pressmark
from pressmark import Copy, InputError, Record
from pressmark.formats.tabular.writer import write_csv, write_workbook
from pressmark.records.parse_results import StoredRecord
from pressmark.records.redaction import replace_copies
from tests.formats.builders import get_records, parse_files

ARTICLE = (
    "Id,Title,Author,Translator,Series,Journal,Volume,Issue,Pages,Call no,Dewey,Date added,Embargo,Format,"
    "Statement of responsibility\n"
    '1,T,"Moss, Ida; Quayle, E.",Tom Cole,Mills #2; Tides,Soils,12,3,45-67,'
    "A 1,621.2,2020-01-02,2999-01-01,ebook,by Ida\n"
    "2,U,Ida Moss (ed.),,,,,,,,,,,,\n"
    '3,V,"Ida Moss, Tom Cole |",,Report ; 2 | Other,,,,,,,,,,\n'
)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_roles_series_numbers_hosts_and_dates_survive_an_export(read_entries, tmp_path, suffix):
    entries = read_entries(ARTICLE)
    pressmark.export([entry.unredacted for entry in entries], tmp_path / f"out.{suffix}")
    assert get_records(parse_files(tmp_path / f"out.{suffix}")) == get_records(entries)


def test_one_row_per_copy(read_entries):
    copies = (
        Copy("Main", barcode="1", status="Lost"),
        Copy("Safe", barcode="2", due_date="2027-01-02", access="staff"),
    )
    record, file = replace_copies(Record("1", "T", "local"), copies), io.BytesIO()
    write_csv(
        [StoredRecord(record), StoredRecord(replace(Record("2", "U"), barcode=("3", "4")))],
        file,
        per_copy=True,
        export_dates={"local": date(2026, 12, 31)},
    )
    rows = list(csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig"))))
    assert [
        (row["Barcode"], row["Location"], row["Status"], row["Due date"], row["Access"]) for row in rows
    ] == [
        ("1", "Main", "Lost", "", "public"),
        ("2", "Safe", "", "2027-01-02", "staff"),
        ("3", "", "", "", "public"),
        ("4", "", "", "", "public"),
    ]
    assert [row["Exported on"] for row in rows] == ["2026-12-31", "2026-12-31", "", ""]
    assert [record.access for record in get_records(read_entries(file.getvalue()))][:2] == ["public", "staff"]


class FullDisk(io.BytesIO):
    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("error")
def test_a_full_disk_gives_one_error(tmp_path, monkeypatch):
    records = [StoredRecord(Record("1", "T"))]
    with pytest.raises(OSError, match="No space left"):
        write_workbook(records, FullDisk())
    monkeypatch.setattr(xlsxwriter.packager.Packager, "_write_styles_file", lambda _: FullDisk().write(b""))
    with pytest.raises(InputError, match=r"a\.xlsx cannot be written: No space left"):
        pressmark.export(records, tmp_path / "a.xlsx")
    gc.collect()
    assert not list(tmp_path.iterdir())
