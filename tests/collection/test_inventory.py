from itertools import combinations

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark import collection
from pressmark.collection.shelves.copies import find_longest_sorted_subsequence


def create_record(number, **copy):
    """Return a record whose barcode is `number`. Its call numbers are not in alphabetical order."""
    copy = {"barcode": str(number), "location": "Main", "call_number": f"QA{number * 4} .B3", **copy}
    return {"id": f"r{number}", "title": f"Book {number}", "copies": [copy]}


@pytest.fixture
def catalogue(create_catalogue):
    special = {
        4: {"status": "Checked out"},
        6: {"status": "Lost"},
        7: {"location": "East"},
        9: {"access": "staff"},
    }
    return create_catalogue([create_record(number, **special.get(number, {})) for number in range(1, 31)])


def get_problems(report):
    problems = {
        name: " ".join(scan.barcode for scan in getattr(report, name)) for name in collection.PROBLEM_LABELS
    }
    return {name: barcodes for name, barcodes in problems.items() if barcodes}


@pytest.mark.parametrize(
    ("barcodes", "expected"),
    [
        ("", {}),
        ("1 2 3 5 8", {}),
        ("2 5 10", {"missing": "3 8 9"}),
        ("1 2 29 3 5", {"misshelved": "29"}),
        ("29 1 2 3", {"misshelved": "29"}),
        ("21 22 23 1", {"misshelved": "1"}),
        ("1 5 2 3 5", {}),
        ("3 4 5 6 7 8 x", {"misshelved": "7", "unknown": "x", "unexpected_status": "4 6"}),
    ],
)
def test_the_scanned_range_is_compared_with_the_shelf_list(catalogue, barcodes, expected):
    assert get_problems(collection.take_inventory(catalogue, barcodes.split())) == expected


def test_the_view_and_the_query_limit_what_is_missing(catalogue, create_catalogue, cancel):
    public = create_catalogue(location=catalogue.path, view="public")
    assert get_problems(collection.take_inventory(public, ["8", "11"])) == {"missing": "10"}
    assert get_problems(collection.take_inventory(public, ["9"])) == {"unknown": "9"}
    assert get_problems(collection.take_inventory(catalogue, ["8", "11"], "id:r9")) == {"missing": "9"}
    with pytest.raises(pressmark.CancelledError):
        collection.take_inventory(catalogue, ["8"], progress=cancel)


def test_only_the_scanned_collection_is_missing_and_in_shelf_order(create_catalogue):
    records = [create_record(number, collection=("Adult", "Junior")[number % 2]) for number in range(2, 31)]
    catalogue = create_catalogue(records[::-1])
    assert get_problems(collection.take_inventory(catalogue, ["20", "28"])) == {"missing": "22 24 26"}


def test_volumes_are_ordered_by_value(create_catalogue):
    copies = [{"barcode": f"v{number}", "volume": f"v.{number}"} for number in (1, 2, 9, 10, 11)]
    catalogue = create_catalogue([{"title": "Annals", "call_number": "DA20 .A5", "copies": copies}])
    assert get_problems(collection.take_inventory(catalogue, ["v1", "v9", "v10"])) == {"missing": "v2"}


@given(st.lists(st.integers(0, 5), max_size=8))
def test_the_fewest_copies_move(keys):
    indexes = find_longest_sorted_subsequence(keys)
    assert indexes == sorted(set(indexes))
    assert [keys[index] for index in indexes] == sorted(keys[index] for index in indexes)
    assert not any(list(longer) == sorted(longer) for longer in combinations(keys, len(indexes) + 1))


def test_a_session_answers_each_scan_and_resumes(catalogue, create_catalogue):
    session = collection.InventorySession(catalogue)
    scans = [session.add_scan(barcode) for barcode in ("1", "3", "2", "3", "6", "7", "x")]
    statuses = ["ok", "ok", "misshelved", "repeated", "unexpected_status", "misshelved", "unknown"]
    assert [scan.status for scan in scans] == statuses
    resumed = collection.InventorySession(catalogue)
    assert resumed.list_scans() == scans
    assert resumed.list_scans(2) == scans[-2:]
    assert not collection.InventorySession(create_catalogue(location=catalogue.path, view="public")).barcodes
    resumed.remove_last_scan()
    assert get_problems(resumed.create_report()) == {
        "missing": "5",
        "misshelved": "7",
        "unexpected_status": "6",
    }
    resumed.clear()
    assert not collection.InventorySession(catalogue).barcodes


@pytest.mark.parametrize(
    "content",
    [
        b"0012\r\n\r\n 39-b \r\n",
        "0012\n39-b".encode("utf-16"),
        b'\xef\xbb\xbfTime,Barcode\n10:01,"0012"\n10:02,39-b\n',
        b'Title,Item barcode\n"Salt, mud",0012\nTides,39-b\n',
        b"0012\t10:01\n39-b\t10:02\n",
    ],
)
def test_barcodes_are_read_as_scanners_save_them(tmp_path, content):
    (path := tmp_path / "scans.txt").write_bytes(content)
    assert collection.read_barcodes(path) == ["0012", "39-b"]


def test_barcodes_are_read_from_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "scans.xlsx") as book:
        book.add_worksheet().write_column(0, 0, [39001000000012, 39001000000013])
    assert collection.read_barcodes(tmp_path / "scans.xlsx") == ["39001000000012", "39001000000013"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bytes(range(256)), "cannot be read"), (b"3.9001E+13\n", "rounded"), (b"x" * 500, "long")],
)
def test_a_file_without_barcodes_is_refused(tmp_path, content, cause):
    (path := tmp_path / "scans.txt").write_bytes(content)
    with pytest.raises(pressmark.InputError, match=cause):
        collection.read_barcodes(path)
