"""Whatever stops a writer, the catalogue is whole and the next write works."""

import errno
import gc
import os
import shutil
from pathlib import Path

import pytest

import pressmark
from benchmarks.kills import kill_writers, read_during_updates
from pressmark import CancelledError, CatalogueError
from pressmark.backends.local.transaction import open_transaction
from pressmark.store.manifest import CURRENT, list_kept_generations, read_manifest
from tests.ingest.faults import FaultInjector
from tests.ingest.library import Library, create_book, create_books, read_files

UPDATE = [create_book(0, year=1990), create_book(1, access="staff"), {"id": "r2", "deleted": True}]
JOBS = {
    "update": lambda library, **options: library.import_content(UPDATE, **options),
    "rebuild": lambda library, **options: pressmark.rebuild(library.path, **options),
    "rule": lambda library, **options: pressmark.set_access_rules(
        library.path, [pressmark.AccessRule("id", "r3")], **options
    ),
    "rollback": lambda library, **options: pressmark.roll_back(library.path, 2, **options),
}


@pytest.fixture
def old_library(library, monkeypatch):
    """Old enough that the next write retires a generation."""
    monkeypatch.setattr("pressmark.backends.local.transaction.KEPT_GENERATIONS", 2)
    for stop in (10, 11, 12):
        library.import_content(create_books(stop))
    return library


def copy_library(library):
    copy = library.create_sibling("copy")
    shutil.rmtree(copy.path, ignore_errors=True)
    if copy.path.exists():
        # On Windows, the traceback of a failed job keeps its files mapped until it is collected.
        gc.collect()
        shutil.rmtree(copy.path)
    shutil.copytree(library.path, copy.path)
    return copy


def read_contents(library):
    return (
        [library.read_records(view) for view in ("public", "staff")]
        if (library.path / CURRENT).exists()
        else None
    )


def assert_recovers(library, *allowed):
    actual = read_contents(library)
    assert actual in allowed
    assert actual is None or pressmark.check(library.path) == []
    last = library.import_content([create_book(99, access="staff")]).generation
    assert [entry.generation for entry in pressmark.audit_log(library.path)] == list(range(1, last + 1))
    named = {
        path
        for item in list_kept_generations(library.path)
        for path in read_manifest(library.path, item).files()
    }
    assert {path for path in read_files(library.path) if path.parts[0] in ("scratch", "segments")} == named
    return last


@pytest.mark.parametrize("job", ["first import", "update", "rebuild", "rollback"])
def test_a_kill_at_any_step_leaves_the_old_generation_or_the_new(old_library, job, monkeypatch):
    """The folder is copied at each step, which is all that a kill then would leave."""
    library = old_library if job in JOBS else old_library.create_sibling("new")
    old, snapshots = read_contents(library), {}

    def copy(index, _):
        files = read_files(library.path).items()
        persistent_files = frozenset(item for item in files if item[0].parts[0] != "scratch")
        if library.path.exists() and persistent_files not in snapshots:
            snapshots[persistent_files] = Library(
                shutil.copytree(library.path, library.create_sibling(f"moment-{index}").path)
            )

    with FaultInjector(copy).install(monkeypatch):
        JOBS.get(job, JOBS["update"])(library)
    new = read_contents(library)
    assert len({assert_recovers(snapshot, old, new) for snapshot in snapshots.values()}) == 2


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EIO])
def test_an_error_at_any_step_gives_a_message_and_loses_nothing(old_library, code, monkeypatch):
    """A full disk refuses every later write too. The other error strikes once, at a sync or a rename."""
    kinds = ("write", "mkdir") if code == errno.ENOSPC else ("fsync", "replace")
    file, old, untouched, trial = (
        old_library.write_file(UPDATE[:1]),
        read_contents(old_library),
        read_files(old_library.path),
        copy_library(old_library),
    )
    with FaultInjector().install(monkeypatch) as disk:
        pressmark.import_files(trial.path, [file])
    new, outcomes = read_contents(trial), set()
    for first in (index for index, step in enumerate(disk.steps) if step[0] in kinds):

        def fail(index, kind, first=first):
            if kind in kinds and (index >= first if code == errno.ENOSPC else index == first):
                raise OSError(code, os.strerror(code))

        trial, allowed = copy_library(old_library), [new]
        try:
            with FaultInjector(fail).install(monkeypatch):
                pressmark.import_files(trial.path, [file])
        except CatalogueError as error:
            assert os.strerror(code) in str(error)
            allowed.append(old)
        outcomes.add(read_manifest(trial.path).generation)
        if len(allowed) == 1 or read_files(trial.path) != untouched:
            assert_recovers(trial, *allowed)
    assert outcomes == {3, 4}


def test_every_new_file_and_its_name_is_synced_before_the_manifest_names_it(old_library, monkeypatch):
    """That is what a power cut tests, and no kill can."""
    before, file = read_manifest(old_library.path).files(), old_library.write_file(UPDATE)
    with FaultInjector().install(monkeypatch) as disk:
        pressmark.import_files(old_library.path, [file])
    steps = [(name, Path(paths[-1])) for name, *paths in disk.steps if name in ("write", "fsync", "replace")]
    commit = steps.index(("replace", old_library.path / CURRENT))
    new = [old_library.path / path for path in read_manifest(old_library.path).files().keys() - before.keys()]
    assert len(new) > 5
    can_sync_directories = os.name != "nt"
    for path in new:
        written = max((index for index, step in enumerate(steps) if step == ("write", path)), default=0)
        directories = path.parents[:3] if can_sync_directories else ()
        assert {("fsync", item) for item in (path, *directories)} <= set(steps[written:commit])
    assert steps[commit - 1] == ("fsync", old_library.path / f"{CURRENT}.draft")
    if can_sync_directories:
        assert steps[commit + 1] == ("fsync", old_library.path)


@pytest.mark.parametrize("job", ["update", "rebuild", "rule"])
def test_cancel_at_any_report_leaves_no_trace(old_library, job):
    fractions, before = [], read_files(old_library.path)
    JOBS[job](copy_library(old_library), progress=lambda progress: fractions.append(progress.fraction))
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] <= 1
    for index in (*range(0, len(fractions), 5), len(fractions) - 1):
        left = iter(range(index))

        def cancel(_, left=left):
            if next(left, None) is None:
                raise CancelledError

        with pytest.raises(CancelledError):
            JOBS[job](old_library, progress=cancel)
        assert read_files(old_library.path) == before


def test_a_commit_succeeds_where_windows_refuses_to_replace_the_manifest(library, monkeypatch):
    library.import_content([*create_books(2), create_book(2, access="staff")])

    def replace_path(source, target):
        if target.name == CURRENT:
            raise PermissionError(errno.EACCES, "Access is denied")
        source.replace(target)

    monkeypatch.setattr("pressmark.util.files.replace_path", replace_path)
    monkeypatch.setattr("pressmark.backends.local.transaction.IS_WINDOWS", True)
    assert pressmark.delete_records(library.path, ["r2"]).generation == 2
    assert (library.read_ids("staff"), pressmark.check(library.path)) == ({"r0", "r1"}, [])


def test_a_second_writer_is_told_who_is_writing(old_library, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "cataloguer")
    with open_transaction(old_library.path):
        for job in JOBS.values():
            with pytest.raises(
                CatalogueError, match=r"being written by cataloguer on .* \(process \d+\) since"
            ):
                job(old_library)
        assert len(old_library.read_ids()) == 12
    assert old_library.import_content(UPDATE).generation == 4


def test_real_kills_lose_nothing(tmp_path):
    assert kill_writers(tmp_path / "library", 1, seed=1)["kills with nothing lost"] == 1


def test_readers_in_other_processes_are_right_throughout(tmp_path):
    assert read_during_updates(tmp_path / "library", 7, seed=1)["different generations read"] >= 2
