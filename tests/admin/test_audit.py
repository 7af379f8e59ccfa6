import getpass
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import pressmark
from pressmark.store.audit_log import AUDIT_LOG_FILE, log_action
from tests.ingest.library import create_book, create_books, read_files


def test_the_log_says_who_did_what_and_holds_no_query(library, tmp_path, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "cataloguer")
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("the network was used"))
    file, export = (
        library.write_file([*create_books(3), create_book(3, access="staff")]),
        tmp_path / "out.csv",
    )
    pressmark.import_files(library.path, [file])
    pressmark.delete_records(library.path, ["r0"])
    pressmark.set_access_rules(library.path, [pressmark.AccessRule("id", "r1")])
    pressmark.roll_back(library.path, 1)
    for view in ("public", "staff"):
        catalogue = library.open(view)
        pressmark.export_from(catalogue, catalogue.records("writer NOT zanzibar"), export)

    log = pressmark.audit_log(library.path)
    assert [(entry.generation, entry.action, entry.detail) for entry in log] == [
        (1, "Import", f"{file.name}: 4 added, 1 hidden"),
        (2, "Deletion", "r0: 1 deleted"),
        (3, "Rule change", "id = r1: 1 hidden, 0 shown"),
        (4, "Rollback", "To generation 1, 1 kept hidden"),
        (None, "Staff export", f"4 records to {export}"),
    ]
    assert all(entry.who.startswith("cataloguer on ") and entry.when.tzinfo for entry in log)
    assert not any(b"zanzibar" in content for content in read_files(tmp_path).values())


def test_a_staff_export_that_cannot_be_logged_is_not_made(library, tmp_path):
    library.import_content(create_books(1))
    (library.path / "audit.log").unlink()
    (library.path / "audit.log").mkdir()
    catalogue = library.open("staff")
    with pytest.raises(pressmark.CatalogueError, match=r"audit\.log"):
        pressmark.export_from(catalogue, catalogue.records(), tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_concurrent_writers_lose_no_entry(library):
    library.import_content(create_books(1))
    expected = [f"export {index}" for index in range(200)]
    # Every writer that sees this partial line rewrites the log.
    with (library.path / AUDIT_LOG_FILE).open("ab") as file:
        file.write(b"0123 {")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda detail: log_action(library.path, "Staff export", detail), expected))
    assert sorted(entry.detail for entry in pressmark.audit_log(library.path)[1:]) == sorted(expected)
    assert pressmark.check(library.path) == []
