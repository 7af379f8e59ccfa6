"""Every import can be read and undone, sources remember their settings, and embargoes end."""

import json
from datetime import date

import pytest

import pressmark
from pressmark import CancelledError, InputError
from pressmark.catalogue import (
    get_source_settings,
    list_imports,
    open_expired_embargoes,
    read_import,
    undo_import,
)
from pressmark.cli import main
from pressmark.store.manifest import IMPORTS
from tests.formats.builders import make_marc
from tests.ingest.library import create_book, create_books, get_counts, read_files

UPDATE = [
    create_book(0, year=1990),
    create_book(1, access="staff"),
    {"id": "r2", "deleted": True},
    create_book(3),
    create_book(9),
]


def import_history(library):
    """Return the state before the second import, and that import's report."""
    library.import_content([*create_books(3), create_book(3, access="staff")])
    return library.read_state(), library.import_content(UPDATE)


def test_the_stored_report_lists_every_change(library):
    _, report = import_history(library)
    assert [(entry.number, entry.generation) for entry in list_imports(library.path)] == [(2, 2), (1, 1)]
    stored = read_import(library.path, report.number)
    assert (stored.changes, stored.problems, get_counts(stored)) == (
        report.changes,
        report.problems,
        get_counts(report),
    )
    assert {(change.kind, change.id) for change in stored.changes} == {
        *(("replaced", record_id) for record_id in ("r0", "r1", "r3")),
        *(("hidden", "r1"), ("deleted", "r2"), ("made public", "r3")),
    }
    with pytest.raises(InputError, match="no log of an import 3"):
        read_import(library.path, 3)


def test_warnings_are_counted_by_cause_beyond_those_listed(library, monkeypatch):
    monkeypatch.setattr("pressmark.ingest.report.MAX_LISTED_PROBLEMS", 2)
    rows = "".join(f"{number},Book,x{number},\n" for number in range(5)) + "7,Book,,sometimes\n"
    report = library.import_content("Id,Title,ISBN,Access\n" + rows, ".csv")
    assert (len(report.problems), [group.count for group in report.warning_groups.values()]) == (2, [5, 1])


def test_undo_restores_the_records_and_can_itself_be_undone(library):
    before, report = import_history(library)
    after = library.read_state()
    assert get_counts(undo_import(library.path, report.number, unhide=True, dry_run=True)) == {
        "added": 1,
        "updated": 3,
        "deleted": 1,
    }
    assert library.read_state() == after
    undone = undo_import(library.path, report.number, unhide=True)
    assert library.read_state() == before
    undo_import(library.path, undone.number, unhide=True)
    assert library.read_state() == after


def test_undo_keeps_later_changes_and_reveals_nothing(library):
    library.import_content([*create_books(2), create_book(2, notes=["HIV"])])
    number = library.import_content(
        [create_book(0, year=1990), create_book(1, access="staff"), create_book(2, donor="HIV")]
    ).number
    library.import_content([create_book(0, year=1991)])
    assert get_counts(undo_import(library.path, number))["skipped"] >= 1
    assert (library.read_ids(), library.read_record("r0").year) == ({"r0"}, "1991")
    assert library.read_record("r2", "staff").notes == ("HIV",)


def test_undo_removes_imported_synonyms(library):
    library.import_content(create_books(1))
    number = library.import_content("soil, dirt\n", "-synonyms.txt").number
    assert get_counts(undo_import(library.path, number)) == {"deleted": 1}
    assert library.open().search("dirt").total == 0


def test_old_logs_are_deleted_and_a_damaged_one_is_found_and_repaired(library, monkeypatch):
    monkeypatch.setattr("pressmark.ingest.import_log.KEPT_IMPORTS", 2)
    for number in range(3):
        library.import_content([create_book(number)])
    assert [entry.number for entry in list_imports(library.path)] == [3, 2]
    (path,) = (library.path / IMPORTS).glob("000003-*.undo")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(pressmark.DamagedCatalogueError, match=path.name):
        undo_import(library.path, 3)
    assert path.name in pressmark.check(library.path)[0]
    pressmark.rebuild(library.path)
    assert pressmark.check(library.path) == []


def test_the_commands_show_and_undo_an_import(library, capsys):
    import_history(library)
    assert main(["imports", str(library.path), "2"]) == 0
    assert "Deleted: local r2" in capsys.readouterr().out
    assert main(["undo", str(library.path), "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["deleted"] == 1
    assert main(["imports", str(library.path), "--json"]) == 0
    assert [entry["action"] for entry in json.loads(capsys.readouterr().out)] == ["Undo", "Import", "Import"]


def test_a_source_persists_its_settings_until_they_are_reset(library):
    content = "Id,Title,Notes,Inhalt\n1,Łódź,Gift of Mrs Pym,Maps\n".encode("cp1250")
    library.import_content(content, ".csv", source="town", columns={"Notes": "staff"}, encoding="cp1250")
    library.import_content(content, ".csv", source="town", columns={"Inhalt": "abstract"})
    library.import_content(content, ".csv", source="town", columns={"Notes": "notes"}, dry_run=True)
    assert get_counts(library.import_content(content, ".csv", source="town")) == {"skipped": 1}
    record = library.read_record("1")
    assert (record.title, record.notes, record.abstract) == ("Łódź", (), ("Maps",))
    assert get_source_settings(library.path)["town"].columns == {"Notes": "staff", "Inhalt": "abstract"}
    library.import_content("Id,Title,Notes\n1,Łódź,Rare\n", ".csv", source="town", reset_settings=True)
    assert (library.read_record("1").notes, get_source_settings(library.path)) == (("Rare",), {})


def test_a_mapping_outlives_its_file_and_follows_the_source_that_records_name(library):
    content, mapping = (
        make_marc("001 1", "003 TOWN", "245 10 $aDiary", "500 ## $aPym"),
        library.write_file("", ".toml"),
    )
    mapping.write_text('private = ["500"]', encoding="utf-8")
    library.import_content(content, ".mrc", source="TOWN", mapping=mapping)
    mapping.unlink()
    assert get_counts(library.import_content(content, ".mrc")) == {"skipped": 1}
    assert library.read_record("1").notes == ()


@pytest.mark.parametrize("by_import", [False, True])
def test_an_embargo_ends_without_its_file(library, monkeypatch, by_import):
    class LaterDate(date):
        @classmethod
        def today(cls):
            return date(2990, 6, 1)

    ends = {1: "2990-01-01", 2: "2999-01-01", 3: "indefinite"}
    library.import_content(
        [create_book(number, fulltext="Chalk", embargo=end) for number, end in ends.items()]
    )
    assert open_expired_embargoes(library.path) == 0
    monkeypatch.setattr("pressmark.ingest.embargoes.date", LaterDate)
    if by_import:
        library.import_content([create_book(4)])
    assert open_expired_embargoes(library.path) == (0 if by_import else 1)
    assert [hit.record.id for hit in library.open().search("chalk").hits] == ["r1"]


def test_a_write_deletes_no_file_of_the_librarians(library):
    library.import_content(create_books(1))
    (segment,) = (library.path / "segments").iterdir()
    names = (
        "vocabularies/synonyms.txt",
        "scratch/draft.txt",
        "generations/2024.json",
        f"{IMPORTS}/notes.txt",
    )
    paths = [library.path / name for name in (*names, "writer.txt")] + [segment / "readme.txt"]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"mine")
    for year in range(1990, 1997):
        library.import_content(create_books(1, year=year))
    assert [path.read_bytes() for path in paths] == [b"mine"] * len(paths)


def test_a_cancelled_first_import_does_not_block_its_directory(library):
    def cancel(progress):
        if progress.stage == "Saving":
            raise CancelledError

    with pytest.raises(CancelledError):
        library.import_content(create_books(3), progress=cancel)
    # Windows deletes the lock file when the lock is released.
    (library.path / "write.lock").unlink(missing_ok=True)
    assert read_files(library.path) == {}
    assert get_counts(library.import_content(create_books(3))) == {"added": 3}
