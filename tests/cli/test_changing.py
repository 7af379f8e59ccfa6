import json

import pytest

COUNTS = ("read", "added", "updated", "deleted", "skipped", "rejected")


def get_counts(result):
    return [result.json[name] for name in COUNTS]


def test_import_makes_the_catalogue_and_counts_each_outcome(run_cli, records_file, tmp_path):
    library, first = (
        tmp_path / "library",
        [{"id": record_id, "title": f"Volume {record_id}"} for record_id in "abc"],
    )
    assert get_counts(run_cli("import", library, records_file(first), "--json")) == [3, 3, 0, 0, 0, 0]
    second = records_file([first[0], first[1] | {"year": 1990}, {"id": "d", "title": "New"}])
    second.write_text(second.read_text(encoding="utf-8") + '{"id": "e", "title": \n', encoding="utf-8")

    trial = run_cli("import", library, second, "--dry-run")
    assert "1 added, 1 updated, 0 deleted, 1 skipped, 1 rejected" in trial.stdout
    assert "dry run" in trial.stdout
    assert trial.stderr.startswith("Rejected: ")
    assert "line 4" in trial.stderr
    assert get_counts(run_cli("import", library, second, "--json")) == [4, 1, 1, 0, 1, 1]


def test_replace_deletes_what_the_file_lacks(run_cli, records_file, tmp_path):
    records = [{"id": str(number), "title": f"Volume {number}"} for number in range(20)]
    run_cli("import", tmp_path / "library", records_file(records))
    assert (
        run_cli("import", tmp_path / "library", records_file(records[1:]), "--replace", "--json").json[
            "deleted"
        ]
        == 1
    )


def test_columns_can_be_named(run_cli, tmp_path):
    (tmp_path / "list.csv").write_text("Thing,Maker\nSoil survey,Okafor\n", encoding="utf-8")
    run_cli(
        "import",
        tmp_path / "library",
        tmp_path / "list.csv",
        "--column",
        "Thing=title",
        "--column",
        "Maker=author",
    )
    assert run_cli("search", tmp_path / "library", "title:soil author:okafor", "--json").json["total"] == 1


def test_columns_can_be_previewed_and_saved(run_cli, tmp_path):
    sheet, saved = tmp_path / "list.csv", tmp_path / "columns.toml"
    sheet.write_text("Thing,Author\nSoil survey,Okafor\n", encoding="utf-8")
    stdout = run_cli("preview", sheet, "--column", "Thing=title", "--save-columns", saved).stdout
    assert "  Thing=title\n  Author=author\n" in stdout
    assert "Soil survey" in stdout
    assert "exists" in run_cli("preview", sheet, "--save-columns", saved).error_line
    assert (
        run_cli("preview", sheet, "--columns", saved, "--json").json["records"][0]["title"] == "Soil survey"
    )
    assert run_cli("import", tmp_path / "library", sheet, "--columns", saved, "--json").json["added"] == 1


def test_sources_keep_equal_ids_apart(run_cli, records_file, tmp_path):
    library = tmp_path / "library"
    for source in ("east", "west"):
        run_cli(
            "import", library, records_file([{"id": "1", "title": f"Annals {source}"}]), "--source", source
        )
    assert "east" in run_cli("show", library, "1").error_line
    assert run_cli("show", library, "1", "--source", "west", "--json").json["title"] == "Annals west"
    assert run_cli("delete", library, "1", "--source", "west", "--force", "--json").json["deleted"] == 1
    assert run_cli("show", library, "1", "--json").json["source"] == "east"


def test_delete(run_cli, records_file, tmp_path):
    library = tmp_path / "library"
    assert "Hidden from the public: 1 record." in run_cli("import", library, records_file()).stdout
    assert run_cli("delete", library, "r1", "--dry-run").status == 0
    assert run_cli("search", library, "survey", "--json").ids == ["r1", "r2"]
    assert "1 deleted" in run_cli("delete", library, "r1").stdout
    assert run_cli("search", library, "survey", "--json").ids == ["r2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_weeding_by_a_file_of_ids(run_cli, records_file, tmp_path, encoding):
    library, weeded = tmp_path / "library", tmp_path / "weeded.csv"
    run_cli("import", library, records_file())
    weeded.write_bytes('r1\r\n\r\n "r3" \r\nr4,,\r\n'.encode(encoding))
    assert run_cli("delete", library, "r6", "--from", weeded, "--json").json["deleted"] == 4
    assert run_cli("search", library, "", "--json").ids == ["r2"]
    assert run_cli("search", library, "", "--generation", 1, "--json").json["total"] == 5
    weeded.write_text("\n")
    assert "holds no ids" in run_cli("delete", library, "--from", weeded).error_line
    assert run_cli("delete", library).status == 2


def test_check_finds_damage_and_rebuild_keeps_the_records(run_cli, records_file, tmp_path):
    library = tmp_path / "library"
    run_cli("import", library, records_file())
    assert run_cli("rebuild", library, "--json").json["records"] == 6
    assert run_cli("check", library, "--json").json == {"ok": True, "problems": []}
    for file in library.rglob("*"):
        if file.is_file() and file.parent != library and file.stat().st_size:
            file.write_bytes(file.read_bytes()[:-1])
    result = run_cli("check", library, "--json")
    assert result.status == 1
    assert json.loads(result.stdout)["problems"]


def test_the_sample_can_be_searched_without_the_window(run_cli):
    assert (
        run_cli("search", run_cli("sample").stdout.strip(), "moby dick", "--json").json["hits"][0]["id"]
        == "m001"
    )
