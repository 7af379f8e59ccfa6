"""Every job that changes a catalogue, under Windows's rules for files that are open, mapped or scanned."""

import gc
import shutil

import pytest

import pressmark
from tests.ingest.library import Library, create_book, create_books, read_files
from tests.windows_sharing import list_open_files

JOBS = {
    "update": lambda library: library.import_content([create_book(0, year=1990), create_book(20)]),
    "replace": lambda library: library.import_content(create_books(12, year=1990), replace=True, force=True),
    "delete": lambda library: pressmark.delete_records(library.path, ["r1"]),
    "rule": lambda library: pressmark.set_access_rules(library.path, [pressmark.AccessRule("id", "r3")]),
    "rebuild": lambda library: pressmark.rebuild(library.path),
    "rollback": lambda library: pressmark.roll_back(library.path, 1),
    "publish": lambda library: pressmark.publish(library.path, library.path.with_name("published")),
    "restore": lambda library: pressmark.restore(
        pressmark.backup(library.path, library.path.with_name("backup.zip")), library.path, replace=True
    ),
    "search": lambda library: library.get_scores(),
}
for_each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


@pytest.fixture(autouse=True)
def two_generations(library, monkeypatch):
    """The next commit retires the first generation."""
    monkeypatch.setattr("pressmark.backends.local.transaction.KEPT_GENERATIONS", 2)
    for stop in (10, 12):
        library.import_content(create_books(stop))
    gc.collect()


def list_segments(catalogue):
    return {path.name for path in (catalogue / "segments").iterdir()}


def test_the_stand_in_refuses_a_mapped_file_and_its_directory(library, windows_sharing):
    with library.open():
        path = min(list_open_files(library.path))
        with pytest.raises(PermissionError):
            path.unlink()
        with pytest.raises(PermissionError):
            library.path.rename(library.path.with_name("renamed"))
    path.unlink()


@for_each_job
def test_a_job_leaves_no_file_open_without_the_garbage_collector(library, windows_sharing, tmp_path, job):
    # Compiling a kernel leaves cycles that hold its caller's frame, so the job runs on a copy first.
    job(Library(shutil.copytree(library.path, tmp_path / "copy" / "library")))
    gc.collect()
    gc.disable()
    try:
        job(library)
        assert list_open_files(tmp_path) == set()
    finally:
        gc.enable()
    assert not (library.path / "scratch").exists()


@for_each_job
def test_a_job_outlasts_a_virus_scanner(library, windows_sharing, job):
    windows_sharing.start_scanner()
    job(library)
    assert pressmark.check(library.path) == []


@pytest.mark.parametrize("name", [name for name in JOBS if name != "restore"])
def test_a_job_succeeds_while_another_client_reads(library, windows_sharing, name):
    with library.open() as reader:
        JOBS[name](library)
        assert reader.search("").total == 12
    assert pressmark.check(library.path) == []


def test_a_cancelled_job_deletes_the_files_that_it_had_mapped(library, windows_sharing):
    files, changes = read_files(library.path), [create_book(number, year=1990) for number in range(3)]

    def cancel_merge(progress):
        # By then, the merge has opened the segment's new list of deletions.
        if progress.stage == "Merging" and any(
            path.name.startswith("deleted-") for path in list_open_files(library.path)
        ):
            raise pressmark.CancelledError

    with pytest.raises(pressmark.CancelledError):
        library.import_content(changes, progress=cancel_merge)
    assert read_files(library.path) == files


def test_a_restore_over_a_catalogue_in_use_changes_nothing(library, windows_sharing, tmp_path):
    archive = pressmark.backup(library.path, tmp_path / "backup.zip")
    JOBS["delete"](library)
    with library.open(), pytest.raises(pressmark.CatalogueError, match="Close it on every computer"):
        pressmark.restore(archive, library.path, replace=True)
    assert len(library.read_ids()) == 11
    assert not list(tmp_path.glob("*restor*"))


def test_the_next_publication_deletes_the_files_that_a_reader_kept(library, windows_sharing, tmp_path):
    copy = tmp_path / "published"
    pressmark.publish(library.path, copy)
    old_segments = list_segments(copy)
    JOBS["rule"](library)
    with pressmark.open(copy):
        pressmark.publish(library.path, copy)
    assert old_segments <= list_segments(copy)
    pressmark.publish(library.path, copy)
    assert old_segments.isdisjoint(list_segments(copy))


def test_an_export_over_an_open_file_keeps_it_and_says_why(library, windows_sharing, tmp_path):
    path = tmp_path / "export.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(pressmark.InputError, match="another program"):
        pressmark.export(library.read_records().values(), path)
    assert path.read_bytes() == b"old"
