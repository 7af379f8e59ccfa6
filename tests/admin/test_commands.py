import os

import pytest

from tests.ingest.library import create_book, create_books


@pytest.fixture
def path(library):
    library.import_content([*create_books(2), create_book(2, collection="Archive")])
    return library.path


def test_rules_pin_and_rollback(run_cli, path):
    assert "would hide 1 record" in run_cli("rules", path, "--add", "collection=arch*", "--dry-run").stdout
    assert run_cli("rules", path, "--add", "collection=arch*", "--json").json == {
        "hidden": 1,
        "shown": 0,
        "rules": [{"field": "collection", "value": "arch*"}],
    }
    assert run_cli("pin", path, 1, "--json").json == {"generation": 1, "pinned": True}
    assert run_cli("rollback", path, 1, "--json").json == {"generation": 3, "kept_hidden": 1}
    assert "no rule id=r1" in run_cli("rules", path, "--remove", "id=r1").error_line
    assert run_cli("rules", path, "--remove", "Collection=ARCH*", "--json").json["shown"] == 1
    history = run_cli("generations", path, "--json").json["generations"]
    assert [entry["public_records"] for entry in history] == [3, 2, 2, 3]
    assert run_cli("generations", path).stdout.endswith("3 added (pinned)\n")
    assert "Rollback  To generation 1" in run_cli("audit", path).stdout
    assert "does not keep a generation 9" in run_cli("rollback", path, 9).error_line


def test_backup_restore_publish_and_refresh(run_cli, path, tmp_path):
    archive, restored, copy, replica = (tmp_path / name for name in ("b.zip", "restored", "copy", "desk"))
    assert run_cli("backup", path, archive).status == 0
    assert run_cli("restore", restored, archive, "--json").json["set_aside"] is None
    assert "What was there is now in" in run_cli("restore", restored, archive, "--replace").stdout
    assert run_cli("publish", restored, copy, "--json").json["published"] == 3
    assert run_cli("refresh", copy, replica, "--json").json == {"changed": True}
    assert run_cli("search", replica, "writer", "--json").json["total"] == 3


def test_a_failed_update_is_the_exit_status(run_cli, path, tmp_path):
    (tmp_path / "drop").mkdir()
    assert run_cli("update", path, tmp_path / "drop", "--json").json["state"] == "ok"
    (tmp_path / "drop" / "empty.mrc").touch()
    os.utime(tmp_path / "drop" / "empty.mrc", (1, 1))
    for result in (run_cli("update", path, tmp_path / "drop"), run_cli("status", path, "--view", "staff")):
        assert (result.status, "has failed" in result.stdout, "empty.mrc" in result.stderr) == (1, True, True)
    for result in (run_cli("status", path), run_cli("status", path, "--json")):
        assert (result.status, "empty.mrc" in result.stdout + result.stderr) == (1, False)


def test_update_dry_run_leaves_files_waiting(run_cli, path, library, tmp_path):
    (tmp_path / "drop").mkdir()
    file = library.write_file(create_books(5)).rename(tmp_path / "drop" / "export.jsonl")
    os.utime(file, (1, 1))
    assert "dry run" in run_cli("update", path, file.parent, "--dry-run").stdout
    assert (file.exists(), len(library.open())) == (True, 3)
