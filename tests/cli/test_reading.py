import io
import json
from importlib.resources import files

import pytest

import pressmark


def test_show(run_cli, library):
    lines = [" ".join(line.split()) for line in run_cli("show", library, "r2").stdout.splitlines()]
    assert {"Subject: Soils -- Kent", "Subject: Rivers", "Language: English", "Year: 1984"} <= set(lines)
    assert run_cli("show", library, "r2", "--json").json["author"] == ["Lindqvist, Bo"]
    assert "not imported from MARC" in run_cli("show", library, "r2", "--marc").error_line


def test_a_staff_record_needs_the_staff_view(run_cli, library):
    assert "Confidential" not in run_cli("show", library, "r5").error_line
    assert "Confidential" in run_cli("show", library, "r5", "--view", "staff").stdout


def test_marc_is_shown_and_traced(run_cli, tmp_path):
    library = tmp_path / "library"
    run_cli("import", library, files("pressmark_data") / "sample" / "works.mrc")
    hit = run_cli("search", library, "", "--json").json["hits"][0]
    assert "\n245 " in run_cli("show", library, hit["id"], "--marc").stdout
    assert "245" in [
        line["tag"] for line in run_cli("show", library, hit["id"], "--marc", "--json").json["marc"]
    ]
    assert "in 245 $a" in run_cli("explain", library, hit["title"], hit["id"]).stdout


def test_browse_and_complete(run_cli, library):
    headings = run_cli("browse", library, "author", "m", "--before", 1, "--json").json["headings"]
    assert [(item["text"], item["records"]) for item in headings] == [
        ("Lindqvist, Bo", 2),
        ("Okafor, Ada", 1),
    ]
    assert run_cli("browse", library, "subject", "--limit", 1).stdout.split() == ["2", "Rivers"]
    assert run_cli("complete", library, "lind").stdout.split() == ["2", "Lindqvist,", "Bo"]
    assert run_cli("complete", library, "confid", "--json").json == {"headings": []}


def test_export_writes_what_the_search_finds_and_spares_existing_files(run_cli, library, tmp_path):
    file = tmp_path / "soil.jsonl"
    assert run_cli("export", library, file, "soil", "--sort", "year", "--json").json["exported"] == 3
    assert "--overwrite" in run_cli("export", library, file).error_line
    assert [json.loads(line)["id"] for line in file.read_text(encoding="utf-8").splitlines()] == [
        "r2",
        "r1",
        "r3",
    ]
    assert "Wrote 5 records" in run_cli("export", library, file, "--overwrite").stdout
    assert "bibtex" in run_cli("export", library, tmp_path / "soil.doc").error_line


@pytest.mark.parametrize("name", pressmark.export_formats())
def test_every_format_can_be_asked_for(run_cli, library, tmp_path, name):
    assert (
        run_cli("export", library, tmp_path / "out", "bread", "--format", name, "--json").json["exported"]
        == 1
    )
    assert (tmp_path / "out").stat().st_size


@pytest.mark.parametrize(
    ("line", "statuses"),
    [
        ("9780306406157", ["held"]),
        ("ISBN 0-306-40615-2 (pbk.)", ["held"]),
        ("978 0 306 40615 7", ["held"]),
        ("0 8044 2957 x", ["held"]),
        ("306406152", ["held"]),
        ('12,"Soil survey",1995,="0306406152",="9780306406157"', ["held"]),
        ("978‐0‐14‐143951‐8", ["not held"]),
        ("9780306406157, 9780141439518 9780141439519", ["held", "not held", "invalid"]),
        ("9780141439519", ["invalid"]),
        ("9.78031E+12", ["invalid"]),
        ("Title,ISBN", ["no ISBN"]),
        (",,", []),
    ],
)
def test_a_line_of_an_isbn_list(library, line, statuses):
    with pressmark.open(library) as catalogue:
        assert [check.status for check in pressmark.check_isbns(catalogue, line)] == statuses


def test_isbns_reads_a_file_or_the_input(run_cli, library, tmp_path, monkeypatch):
    text = "9780306406157\r\n\r\n9780141439518\r\n"
    (tmp_path / "list.txt").write_text(text, encoding="utf-16", newline="")
    report = run_cli("isbns", library, tmp_path / "list.txt", "--json").json
    assert (report["held"], report["not_held"]) == (1, 1)
    assert [(row["line"], [item["id"] for item in row["records"]]) for row in report["isbns"]] == [
        (1, ["r1"]),
        (3, []),
    ]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert run_cli("isbns", library, "-").stdout.endswith("1 held, 1 not held, 0 invalid, 0 no ISBN.\n")


def test_rankers_and_profiles_are_listed(run_cli):
    assert run_cli("rankers", "--json").json["bm25"]["parameters"][0]["default"] == 1.2
    assert "k1=1.2" in run_cli("rankers").stdout
    assert run_cli("profiles", "--json").json["textbook"]["match"] == "any"
    assert "textbook: " in run_cli("profiles").stdout


def test_show_names_roles_and_leaves_out_internal_fields(run_cli, tmp_path):
    lines = ["=LDR  00000nam a2200000 a 4500", "=001  m1", "=245  10$aTides", r"=490  0\$aSea books ;$v4"]
    lines += [r"=700  1\$aOkafor, Ada,$etranslator.", r"=999  \\$aLocal"]
    (tmp_path / "a.mrk").write_text("\n".join(lines) + "\n")
    run_cli("import", tmp_path / "library", tmp_path / "a.mrk")
    output = run_cli("show", tmp_path / "library", "m1", "--view", "staff").stdout
    assert "okafor, ada (translator)" in output.lower()
    assert "Sea books | 4" in output
    assert not any(text in output for text in ("True", "('", "origin"))


def test_citation_styles_reach_show_and_export(run_cli, library, tmp_path):
    assert run_cli("show", library, "r1", "--cite", "APA").stdout == "Okafor, A. (1995). Soil survey.\n"
    assert "no-such-style" in run_cli("show", library, "r1", "--cite", "no-such-style").error_line
    assert run_cli("export", library, tmp_path / "a.txt", "okafor", "--format", "nature").status == 0
    assert "1. Okafor, A. Soil Survey. (1995)" in (tmp_path / "a.txt").read_text(encoding="utf-8")
