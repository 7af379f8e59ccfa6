import ntpath
import os
import sys
import zipfile

import pytest

import pressmark
from pressmark import CancelledError, DamagedCatalogueError, InputError
from pressmark.admin import backups
from tests.ingest.library import create_book, create_books, read_files


@pytest.fixture
def archive(library, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "home"))
    library.import_content([*create_books(3), create_book(3, access="staff")])
    pressmark.pin(library.path, 1)
    library.import_content([create_book(4)])
    (library.path / "librarian" / "judgments").mkdir(parents=True)
    (library.path / "librarian" / "judgments" / "été.tsv").write_bytes(b"q1 r1 2")
    pressmark.save_profile(pressmark.profiles()["topic"], "Mine")
    return pressmark.backup(library.path, tmp_path / "backup.zip")


def test_a_backup_restores_everything_on_another_computer(library, archive, tmp_path, monkeypatch):
    saved_profile, restored = pressmark.profiles()["Mine"], library.create_sibling("restored")
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "another home"))
    assert pressmark.restore(archive, restored.path) is None
    assert restored.read_state() == library.read_state()
    assert pressmark.generations(restored.path) == pressmark.generations(library.path)
    assert read_files(restored.path / "librarian") == read_files(library.path / "librarian")
    assert pressmark.profiles()["Mine"] == saved_profile
    assert [entry.action for entry in pressmark.audit_log(restored.path)] == [
        "Import",
        "Pin",
        "Import",
        "Restore",
    ]
    assert restored.import_content([create_book(5)]).generation == 3


def test_restoring_overwrites_neither_a_catalogue_nor_a_profile(library, archive):
    library.import_content([create_book(5)])
    pressmark.save_profile(pressmark.profiles()["textbook"], "Mine")
    with pytest.raises(InputError, match="--replace"):
        pressmark.restore(archive, library.path)
    with pytest.raises(InputError, match="is not a catalogue"):
        pressmark.restore(archive, pressmark.home(), replace=True)
    previous_directory = pressmark.restore(archive, library.path, replace=True)
    assert (len(library.open()), len(pressmark.open(previous_directory))) == (4, 5)
    profiles = pressmark.profiles()
    assert profiles["Mine"].weights == profiles["textbook"].weights
    assert profiles["Mine restored 1"].weights == profiles["topic"].weights


def test_a_good_backup_or_another_file_is_never_lost_to_a_bad_one(library, archive):
    original_bytes, letter = archive.read_bytes(), library.write_file("Dear reader", ".txt")

    def cancel(progress):
        if progress.fraction > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        pressmark.backup(library.path, archive, progress=cancel)
    with pytest.raises(InputError, match="not a Pressmark backup"):
        pressmark.backup(library.path, letter)
    next(library.path.glob("segments/*/index.bin")).unlink()
    with pytest.raises(DamagedCatalogueError):
        pressmark.backup(library.path, archive)
    assert (archive.read_bytes(), letter.read_bytes()) == (original_bytes, b"Dear reader")


@pytest.mark.parametrize(
    "name",
    [
        "../out",
        "catalogue/../../out",
        "/out",
        "catalogue/..\\out",
        "catalogue/C:out",
        "catalogue/NUL",
        "other/x",
        "catalogue/librarian/../../../out",
        "profiles//out.toml",
    ],
)
def test_an_archive_that_names_a_path_outside_is_refused(library, archive, tmp_path, name):
    with zipfile.ZipFile(archive, "a") as zip_file:
        zip_file.writestr(name, "planted")
    before = read_files(tmp_path)
    with pytest.raises(InputError, match="no backup has a file"):
        pressmark.restore(archive, library.path, replace=True)
    assert read_files(tmp_path) == before


def test_a_damaged_archive_restores_nothing(library, archive, tmp_path):
    original_bytes = archive.read_bytes()
    with (
        zipfile.ZipFile(archive) as complete_zip,
        zipfile.ZipFile(tmp_path / "lacking.zip", "w") as incomplete_zip,
    ):
        for name in complete_zip.namelist():
            if not name.endswith("index.bin"):
                incomplete_zip.writestr(name, complete_zip.read(name))
    changed = original_bytes.replace(b"q1 r1 2", b"q1 r1 0")
    for content in (
        b"",
        original_bytes[: len(original_bytes) // 2],
        changed,
        (tmp_path / "lacking.zip").read_bytes(),
    ):
        archive.write_bytes(content)
        before = read_files(tmp_path)
        with pytest.raises(InputError, match=r"backup\.zip"):
            pressmark.restore(archive, library.path, replace=True)
        assert read_files(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("library/librarian/notebook.json", b'{"lists":{"a":[["lo'),
        ("library/librarian/notebook.json", b'{"lists":{"a":7}}'),
        ("library/librarian/notebook.json", b""),
        ("library/librarian/relevance.json", bytes(40)),
        ("library/librarian/relevance.json", b'{"judgments":{"grades":{"1":{"r\xff1":1}}}}'),
        ("home/profiles/Mine.toml", b'ranker = "bm'),
    ],
)
def test_damaged_user_data_never_overwrites_a_good_backup(library, archive, tmp_path, name, content):
    original_bytes, path = archive.read_bytes(), tmp_path / name
    path.write_bytes(content)
    assert [path.name in error for error in pressmark.check(library.path)] == [True]
    with pytest.raises(DamagedCatalogueError, match=path.name):
        pressmark.backup(library.path, archive)
    assert archive.read_bytes() == original_bytes
    pressmark.restore(archive, library.path, replace=True)
    assert len(library.open()) == 4


def test_a_backup_inside_the_user_data_directory_leaves_itself_out(library, archive):
    path = library.path / "librarian" / "backup.zip"
    for _ in range(2):
        pressmark.backup(library.path, path)
    with zipfile.ZipFile(path) as zip_file:
        assert not any(name.endswith(".zip") for name in zip_file.namelist())


POSIX_ONLY_NAMES = [
    "week 10:30.txt",
    "week 10_30.txt",
    "what?",
    "a\\b",
    "..\\..\\up",
    "dot.",
    "nul.txt",
    "con/x",
]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot create these files")
def test_any_file_name_is_restored_unchanged_on_posix(library, archive):
    for name in POSIX_ONLY_NAMES:
        (path := library.path / "librarian" / name).parent.mkdir(exist_ok=True)
        path.write_text(name)
    restored = library.create_sibling("restored").path
    pressmark.restore(pressmark.backup(library.path, archive), restored)
    assert read_files(restored / "librarian") == read_files(library.path / "librarian")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need Unicode file names")
def test_a_file_name_that_is_not_utf8_is_restored_escaped(library, archive):
    (library.path / "librarian" / os.fsdecode(b"caf\xe9.txt")).write_bytes(b"list")
    restored = library.create_sibling("restored").path
    pressmark.restore(pressmark.backup(library.path, archive), restored)
    assert (restored / "librarian" / "caf%E9.txt").read_bytes() == b"list"


def test_names_that_windows_forbids_are_restored_there_under_valid_ones(library, archive, monkeypatch):
    with zipfile.ZipFile(archive, "a") as zip_file:
        for name in POSIX_ONLY_NAMES:
            member = zipfile.ZipInfo()
            member.filename = f"catalogue/librarian/{name}"
            zip_file.writestr(member, name)
        zip_file.writestr("profiles/Aux.toml", zip_file.read("profiles/Mine.toml"))
    monkeypatch.setattr(backups, "_PLATFORM", "Windows")
    restored = library.create_sibling("restored").path
    pressmark.restore(archive, restored)
    files = read_files(restored / "librarian")
    assert sorted(files.values()) == sorted([b"q1 r1 2", *map(str.encode, POSIX_ONLY_NAMES)])
    assert not any(ntpath.isreserved(path) for path in files)
    assert pressmark.profiles()["Aux_"].weights == pressmark.profiles()["Mine"].weights
