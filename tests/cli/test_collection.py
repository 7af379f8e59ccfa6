"""The commands of collection work, and their JSON keys."""

import io

import pytest

BOOK = {
    "title": "Salt marsh",
    "author": "Varley, Nora",
    "year": 1990,
    "type": "Book",
    "date_added": "2020-05-01",
}
RECORDS = [
    BOOK | {"id": "a", "call_number": "QH1 .V3", "barcode": "1"},
    BOOK | {"id": "b", "call_number": "QH2 .V3", "barcode": "2"},
    {"id": "c", "title": "Tides\x1b[2J", "call_number": "QH3 .T5", "barcode": "3", "subject": "Tides"},
    {"id": "d", "title": "Harbour dues", "access": "staff"},
]


@pytest.fixture
def path(run_cli, records_file, tmp_path):
    assert run_cli("import", tmp_path / "library", records_file(RECORDS)).status == 0
    return tmp_path / "library"


def test_duplicates_are_listed_and_dismissed(run_cli, path):
    (pair,) = run_cli("duplicates", path, "--json").json["pairs"]
    assert (pair["first"]["id"], pair["second"]["id"], pair["differences"]) == (
        "a",
        "b",
        ["Call number", "Barcode"],
    )
    assert run_cli("duplicates", path, "--dismiss", "b", "a", "--json").json["pairs"] == []
    assert "Same title" in run_cli("duplicates", path, "--restore", "a", "b").stdout


def test_quality_counts_and_exports_records(run_cli, path, tmp_path):
    result = run_cli("quality", path, "--problem", "no_date", "--json").json
    assert (result["records"], result["no_subject"], result["no_date"]) == (3, 2, 1)
    assert [finding["record"]["id"] for finding in result["findings"]["no_date"]] == ["c"]
    assert run_cli("quality", path, "--output", tmp_path / "quality.csv").status == 0
    assert '"No subject","b"' in (tmp_path / "quality.csv").read_text(encoding="utf-8")
    assert "no_date" in run_cli("quality", path, "--problem", "ugly").error_line


def test_a_report_and_acquisitions_take_a_query(run_cli, path):
    result = run_cli("report", path, "marsh", "--rows", "lc_class", "--columns", "decade", "--json").json
    assert (result["row_labels"], result["column_labels"], result["cells"]) == (["QH"], ["1990s"], [[2]])
    assert run_cli("report", path).stdout.splitlines() == [
        "Titles by type",
        "Type  Titles",
        "Book       2",
        "None       1",
        "All        3",
    ]
    assert len(run_cli("acquisitions", path, "2020", "id:a", "--json").json["acquisitions"]) == 1


def test_an_inventory_lists_barcodes(run_cli, path, tmp_path):
    (scans := tmp_path / "scans.txt").write_text("1\n3\n9\n")
    result = run_cli("inventory", path, scans, "--json").json
    assert [result[key] for key in ("missing", "misshelved", "unknown", "unexpected_status")] == [
        ["2"],
        [],
        ["9"],
        [],
    ]
    assert "absent.txt" in run_cli("inventory", path, tmp_path / "absent.txt").error_line


def test_a_list_is_matched_from_the_standard_input(run_cli, path, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(b"Salt marsh by Nora Varley\nHarbour dues\n"))
    )
    result = run_cli("match", path, "-", "--json").json
    assert [result[key] for key in ("held", "other_edition", "not_held", "uncertain")] == [1, 0, 1, 0]
    assert result["rows"][0]["evidence"] == "Same title, same author"


def test_a_list_is_edited_cited_and_pulled(run_cli, path, tmp_path):
    assert run_cli("lists", path, "Sea", "--view", "staff", *(f"--add={name}" for name in "dabc")).status == 0
    result = run_cli(
        "lists", path, "Sea", "--move", "c", "2", "--note", "a", "First", "--rename", "Coast", "--json"
    ).json
    assert [(record["id"], record["note"]) for record in result["records"]] == [
        ("a", "First"),
        ("c", ""),
        ("b", ""),
    ]
    assert run_cli("lists", path, "--json").json == {"lists": {"Coast": 3}}
    assert (
        "Call number: QH1 .V3\nFirst\n"
        in run_cli("bibliography", path, "--list", "Coast", "--style", "MLA").stdout
    )
    output = run_cli("pull-list", path, "--list", "Coast").stdout
    assert "QH3 .T5" in output
    assert "\x1b" not in output
    assert run_cli("pull-list", path, "--output", tmp_path / "pull.html").status == 0
    assert "☐" in (tmp_path / "pull.html").read_text(encoding="utf-8")
    assert run_cli("lists", path, "Coast", "--delete").stdout == "There are no lists.\n"
    assert "Coast" in run_cli("bibliography", path, "--list", "Coast").error_line
