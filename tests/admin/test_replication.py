import getpass
import os

import pytest

import pressmark
from pressmark import AccessRule, CatalogueError, InputError
from pressmark.index.segment_reader import INDEX_FILE, StoredSegment
from pressmark.store.array_file import ArrayFile
from pressmark.store.manifest import SEGMENTS, read_manifest
from tests.formats.builders import make_marc
from tests.ingest.library import create_book, create_books, read_files


def read_all_bytes(directory):
    """Return all files in `directory` with their decoded arrays and records, even deleted, in lower case."""
    contents = list(read_files(directory).values())
    for entry in read_manifest(directory).segments:
        stored_fields = StoredSegment(directory, entry).stored_fields
        contents += [repr(stored_fields.read_stored(doc_id)).encode() for doc_id in range(entry.stored)]
        arrays = ArrayFile(directory / SEGMENTS / entry.name / INDEX_FILE, entry.files[INDEX_FILE])
        contents += [arrays[name].tobytes() for name in arrays.sections]
    return b"".join(contents).lower()


def test_a_published_copy_has_no_staff_byte(library, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "staffname")
    copy = library.create_sibling("copy")
    # Enough of them that the compression dictionary quotes them.
    library.import_content(
        [
            *create_books(300),
            *create_books(600, 300, abstract="Formerly public quillfeather"),
            create_book(600, notes="Weeded"),
        ]
    )
    pressmark.publish(library.path, copy.path)
    assert b"quillfeather" in next(copy.path.glob("segments/*/dictionary.bin")).read_bytes()

    library.import_content(
        [
            *create_books(600, 300, access="staff"),
            create_book(601, donor="Benefactor"),
            create_book(602, series="Ruledout"),
        ]
    )
    library.import_content(make_marc("001 m1", "245 10 $aSoil", "583 0# $aZanzibar"), "-staffpath.mrc")
    pressmark.delete_records(library.path, ["r600"])
    pressmark.set_access_rules(library.path, [AccessRule("series", "Ruledout")])
    (library.path / "librarian").mkdir()
    (library.path / "librarian" / "notebook.json").write_bytes(b"readinglist")
    assert pressmark.publish(library.path, copy.path) == 302

    secrets = b"quillfeather weeded benefactor ruledout zanzibar staffpath staffname readinglist".split()
    assert [item for item in secrets if item in read_all_bytes(library.path)] == secrets
    assert [item for item in secrets if item in read_all_bytes(copy.path)] == []
    assert copy.read_records("staff") == copy.read_records() == library.read_records()
    assert pressmark.check(copy.path) == []


def test_a_catalogue_and_a_copy_are_never_taken_for_each_other(library):
    copy, other = library.create_sibling("copy"), library.create_sibling("other")
    for item in (library, other):
        item.import_content(create_books(2))
    pressmark.publish(library.path, copy.path)
    assert (pressmark.is_published(library.path), pressmark.is_published(copy.path)) == (False, True)
    with pytest.raises(CatalogueError, match="is a published copy"):
        copy.import_content(create_books(3))
    for write in (pressmark.publish, pressmark.refresh):
        with pytest.raises(CatalogueError, match="would be overwritten"):
            write(copy.path, other.path)
    with pytest.raises(CatalogueError, match="is not a published copy"):
        pressmark.refresh(library.path, copy.path)
    with pytest.raises(InputError, match="holds the catalogue itself"):
        pressmark.publish(library.path, library.path.parent)


def test_a_replica_follows_the_published_copy_and_shows_when_it_cannot(library):
    copy, replica = library.create_sibling("copy"), library.create_sibling("desk")
    library.import_content(create_books(3))
    library.import_content("soil, earth\n", "-synonyms.txt")
    pressmark.publish(library.path, copy.path)
    assert [pressmark.refresh(copy.path, replica.path) for _ in range(2)] == [True, False]
    catalogue = replica.open()
    assert catalogue.search("earth").total == 1

    library.import_content([create_book(0, access="staff", title="x"), create_book(3)])
    pressmark.publish(library.path, copy.path)
    index = next(copy.path.glob("segments/*/index.bin"))
    original_bytes = index.read_bytes()
    index.write_bytes(original_bytes[::-1])
    with pytest.raises(CatalogueError, match="damaged"):
        pressmark.refresh(copy.path, replica.path)
    assert (pressmark.update_status(replica.path).state, catalogue.is_stale()) == ("failed", False)

    index.write_bytes(original_bytes)
    assert pressmark.refresh(copy.path, replica.path)
    assert (pressmark.update_status(replica.path).state, catalogue.is_stale()) == ("none", True)
    assert replica.read_records() == library.read_records()
    catalogue.close()
    if os.name == "nt":
        # A mapped file cannot be deleted there, so the first refresh after its reader has left does that.
        assert not pressmark.refresh(copy.path, replica.path)
    assert b"writer 0" not in read_all_bytes(replica.path)

    next(replica.path.glob("segments/*/index.bin")).unlink()
    assert pressmark.refresh(copy.path, replica.path)
    assert pressmark.check(replica.path) == []
