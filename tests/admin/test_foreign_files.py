"""Administration commands never delete or change a file that Pressmark did not write."""

import os
from contextlib import suppress

import pytest

import pressmark
from tests.ingest.library import create_books

FOREIGN_NAMES = (
    "notes.txt",
    "generations/notes.txt",
    "imports/march.csv",
    "librarian/list.txt",
    "meaning/glossary.bin",
    "scratch/draft.txt",
    "segments/notes.txt",
    "vocabularies/synonyms.txt",
)


def write_foreign_files(directory):
    for name in FOREIGN_NAMES:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(name)


def assert_foreign_files_intact(directory):
    assert [name for name in FOREIGN_NAMES if not (directory / name).exists()] == []
    assert [(directory / name).read_text() for name in FOREIGN_NAMES] == list(FOREIGN_NAMES)


def test_publish_and_refresh_keep_foreign_files(library):
    copy, replica = library.create_sibling("copy"), library.create_sibling("replica")
    for record_count in (1, 2, 3):
        library.import_content(create_books(record_count))
        pressmark.publish(library.path, copy.path)
        pressmark.refresh(copy.path, replica.path)
        if record_count == 1:
            write_foreign_files(copy.path)
            write_foreign_files(replica.path)
    assert len(replica.open()) == 3
    assert_foreign_files_intact(copy.path)
    assert_foreign_files_intact(replica.path)


def test_update_backup_and_restore_keep_foreign_files(library, tmp_path):
    library.import_content(create_books(1))
    drop_directory = tmp_path / "drop"
    for directory in (library.path, drop_directory / "done"):
        write_foreign_files(directory)
    os.utime(library.write_file(create_books(2)).rename(drop_directory / "a.jsonl"), (1, 1))
    assert pressmark.update_from_folder(library.path, drop_directory).state == "ok"
    archive = pressmark.backup(library.path, tmp_path / "backup.zip")
    assert_foreign_files_intact(pressmark.restore(archive, library.path, replace=True))
    assert_foreign_files_intact(drop_directory / "done")


def test_repairing_the_sample_keeps_foreign_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path))
    directory = pressmark.sample_catalogue()
    write_foreign_files(directory)
    (directory / "catalogue.json").write_bytes(b"corrupt")
    assert len(pressmark.open(pressmark.sample_catalogue())) > 0
    assert_foreign_files_intact(directory)


@pytest.mark.parametrize("write", [pressmark.publish, pressmark.refresh])
def test_a_first_copy_into_an_occupied_directory_keeps_its_files(library, tmp_path, write):
    library.import_content(create_books(1))
    pressmark.publish(library.path, tmp_path / "published")
    write_foreign_files(tmp_path / "own")
    with suppress(pressmark.CatalogueError):
        write(tmp_path / "published", tmp_path / "own")
    assert_foreign_files_intact(tmp_path / "own")
