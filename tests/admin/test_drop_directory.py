import io
import os
import zipfile
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

import pressmark
from pressmark import CatalogueError
from pressmark.backends.local.transaction import open_transaction
from pressmark.catalogue import read_import, undo_import
from pressmark.ingest import embargoes
from pressmark.store.update_status import read_status, write_status
from tests.formats.builders import make_marc
from tests.ingest.library import create_book, create_books, read_files


@pytest.fixture
def drop_file(library):
    """Return a function that writes a file in the drop directory, with a modification time long past."""
    directory = library.path.with_name("drop")
    directory.mkdir()

    def write_file(name, content, mtime=1):
        file = library.write_file(content).rename(directory / name)
        os.utime(file, (mtime, mtime))
        return file

    write_file.directory = directory
    return write_file


def run_update(library, drop_file, **options):
    return pressmark.update_from_folder(library.path, drop_file.directory, **options)


def test_files_are_imported_oldest_first_and_moved_to_done(library, drop_file):
    drop_file("a.jsonl", [create_book(1, year=1999)], mtime=2)
    drop_file("b.jsonl", create_books(2, year=1980))
    partial_file = drop_file("c.jsonl.part", [create_book(5)])
    assert run_update(library, drop_file, source="town").state == "ok"
    assert [(stored.record.year, stored.record.source) for stored in library.read_records().values()] == [
        ("1980", "town"),
        ("1999", "town"),
    ]
    assert (len(list(drop_file.directory.glob("done/*"))), partial_file.exists()) == (2, True)
    assert run_update(library, drop_file).state == "ok"
    assert library.open().generation == 2


def test_a_file_that_is_still_growing_waits(library, drop_file, monkeypatch):
    drop_file("a.jsonl", [create_book(1)])
    growing = drop_file("b.jsonl", [create_book(2)])
    growing.touch()
    monkeypatch.setattr("time.sleep", lambda _: growing.write_bytes(growing.read_bytes() * 2))
    assert "Up to date" not in run_update(library, drop_file).message
    assert (library.read_ids(), growing.exists()) == ({"r1"}, True)


def test_a_failure_shows_until_its_file_is_removed(library, drop_file):
    library.import_content(create_books(40))
    assert pressmark.update_status(library.path).state == "none"
    drop_file("secretname.jsonl", create_books(5))
    drop_file("whole.jsonl", create_books(41), mtime=2)
    for _ in range(2):
        status = run_update(library, drop_file, replace=True)
        assert (status.state, len(library.open())) == ("failed", 41)
        assert "may be cut off" in status.failures[0]
    copy = library.create_sibling("copy").path
    pressmark.publish(library.path, copy)
    assert pressmark.update_status(copy).state == "failed"
    assert "secretname" not in status.message + repr(pressmark.update_status(copy, "staff"))
    assert "secretname" not in repr(pressmark.update_status(library.path))
    assert "secretname" in repr(pressmark.update_status(library.path, "staff"))
    next(drop_file.directory.glob("failed/*.jsonl")).unlink()
    assert run_update(library, drop_file).state == "ok"


def test_a_truncated_file_is_imported_in_part_and_is_a_failure(library, drop_file):
    drop_file("a.jsonl", library.write_file(create_books(3)).read_bytes()[:-9])
    assert "1 of 3 records were rejected" in run_update(library, drop_file).failures[0]
    assert library.read_ids() == {"r0", "r1"}


def test_files_wait_while_the_catalogue_is_busy(library, drop_file):
    library.import_content(create_books(1))
    drop_file("a.jsonl", create_books(2))
    with open_transaction(library.path):
        assert "being written by" in run_update(library, drop_file).failures[0]
    assert (run_update(library, drop_file).state, len(library.open())) == ("ok", 2)


def test_a_missing_directory_is_a_failure(library, drop_file):
    with pytest.raises(CatalogueError, match="no file made one"):
        run_update(library, drop_file)
    library.import_content(create_books(1))
    assert pressmark.update_from_folder(library.path, drop_file.directory / "gone").state == "failed"
    assert not (drop_file.directory / "gone").exists()


def test_an_update_is_overdue_when_no_file_has_come(library, drop_file):
    drop_file("a.jsonl", create_books(1))
    run_update(library, drop_file)
    stored_status = read_status(library.path)
    for hours, state in ((47, "ok"), (49, "overdue")):
        write_status(
            library.path, replace(stored_status, succeeded=stored_status.succeeded - timedelta(hours=hours))
        )
        assert pressmark.update_status(library.path).state == run_update(library, drop_file).state == state
    assert run_update(library, drop_file, overdue_hours=100).state == "ok"
    drop_file("b.jsonl", create_books(1))
    assert run_update(library, drop_file).state == "ok"


def test_files_with_equal_times_follow_natural_name_order(library, drop_file):
    for name, year in (("update10", 2010), ("Update2", 2002), ("update9", 2009)):
        drop_file(f"{name}.jsonl", [create_book(1, year=year)])
    run_update(library, drop_file)
    details = [entry.detail.partition(".")[0] for entry in pressmark.audit_log(library.path)]
    assert (details, library.read_record("r1").year) == (["Update2", "update9", "update10"], "2010")


@pytest.mark.parametrize(
    "options",
    [
        {"fulltext": "not-mounted"},
        {"preset": "unknown"},
        {"mapping": "absent.toml"},
        {"columns": {"Notes": "no such field"}},
    ],
)
def test_a_bad_option_leaves_files_waiting_and_is_a_failure(library, drop_file, options):
    library.import_content(create_books(1))
    file = drop_file("a.jsonl", create_books(2))
    assert run_update(library, drop_file, **options).state == "failed"
    assert (file.exists(), pressmark.update_status(library.path).state) == (True, "failed")
    assert (run_update(library, drop_file).state, len(library.open())) == ("ok", 2)


def test_a_dry_run_reports_failures_and_changes_nothing(library, drop_file):
    library.import_content(create_books(1))
    files = [drop_file("good.jsonl", create_books(2)), drop_file("empty.mrc", b"")]
    before = read_files(library.path)
    status = run_update(library, drop_file, dry_run=True)
    assert (status.state, len(status.failures), "empty.mrc" in status.failures[0]) == ("failed", 1, True)
    assert all(file.exists() for file in files)
    assert read_files(library.path) == before


def test_a_mapping_in_the_drop_directory_is_not_imported(library, drop_file):
    mapping = drop_file("site.toml", 'private = ["599"]')
    drop_file("a.jsonl", create_books(1))
    assert (run_update(library, drop_file, mapping=mapping).state, mapping.exists()) == ("ok", True)


def create_versioned_marc(timestamp, *fields):
    return make_marc("001 m1", "003 Town", f"005 {timestamp}", "245 10 $aDiary", *fields)


def test_an_older_export_is_held_back_and_is_never_up_to_date(library, drop_file):
    library.import_content(create_versioned_marc("20260601120000.0", "942 ## $n1"), ".mrc")
    drop_file("old.mrc", create_versioned_marc("20250101120000.0"))
    status = run_update(library, drop_file)
    assert (status.state, "held back" in status.failures[0], library.read_ids()) == ("failed", True, set())
    assert "Up to date" not in status.message


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_different_work_with_an_existing_id_is_a_failure(library, drop_file, dry_run):
    library.import_content("id,title,author\n1,Emma,Jane Austen\n", ".csv")
    drop_file("gifts.csv", "id,title,author\n1,Parish registers,Tom Cole\n")
    status = run_update(library, drop_file, dry_run=dry_run)
    assert (status.state, "unrelated" in status.failures[0]) == ("failed", True)
    assert library.read_record("1").title == "Emma"


def test_documents_in_a_drop_directory_never_become_records(library, drop_file):
    library.import_content(create_books(1))
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zip_file:
        zip_file.writestr("minutes.txt", "Minutes of the staff meeting, which nobody meant to publish.")
    drop_file("letters.zip", archive.getvalue())
    drop_file("letter.txt", "Dear colleague, this is a private letter about the new roof.")
    assert len(run_update(library, drop_file).failures) == 2
    assert library.read_ids("staff") == {"r0"}


def test_an_ended_embargo_opens_although_no_file_is_waiting(library, drop_file, monkeypatch):
    library.import_content([create_book(1, fulltext="Estuary birds", embargo="2090-01-01")])
    run_update(library, drop_file)
    assert library.read_record("r1").fulltext == ()

    class FutureDate(date):
        @classmethod
        def today(cls):
            return cls(2090, 1, 2)

    monkeypatch.setattr(embargoes, "date", FutureDate)
    assert run_update(library, drop_file).state == "ok"
    assert library.read_record("r1").fulltext == ("Estuary birds",)


def test_settings_and_import_logs_of_an_update_survive_a_backup(library, drop_file, tmp_path):
    drop_file("a.csv", "id,title,Notes\n1,Diary,Secret\n")
    run_update(library, drop_file, columns={"Notes": "staff"})
    restored = library.create_sibling("restored")
    pressmark.restore(pressmark.backup(library.path, tmp_path / "backup.zip"), restored.path)
    drop_file("b.csv", "id,title,Notes\n2,Letters,Secret\n")
    run_update(restored, drop_file)
    assert (restored.read_ids(), "Secret" in repr(restored.read_records())) == ({"1", "2"}, False)
    assert read_import(restored.path, 1).added == 1
    undo_import(restored.path, 1)
    assert restored.read_ids() == {"2"}
