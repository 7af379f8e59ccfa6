"""The upgrade from stored format 1. `old_formats/write_site_archive.py` says what the archive holds."""

import re
import shutil
from pathlib import Path

import pytest

import pressmark
from pressmark import CatalogueError
from pressmark.backends.local import upgrade
from pressmark.catalogue import needs_upgrade
from pressmark.dense.indexer import has_unencoded_records
from pressmark.dense.vector_store import read_vector_manifest
from pressmark.index.segment_reader import StoredSegment
from pressmark.ingest.upgrade.records import upgrade_records
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.manifest import FORMAT, list_kept_generations, read_manifest
from tests.ingest.faults import FaultInjector
from tests.ingest.library import Library, create_book, read_files

ARCHIVE = Path(__file__).with_name("old_formats") / "format-1-site.zip"
PUBLIC_IDS = {"default", "fields", "77", "site", "preset", "ris", "shown"}
STAFF_IDS = PUBLIC_IDS | {"folio", "ruled", "hidden"}
PUBLISHED_IDS = PUBLIC_IDS | {"hidden"}
"""The staff-only column that hides that row was never published, so only publishing again removes it."""
PRIVATE_WORD = re.compile(r"(?:secret|local)[a-z]+")


@pytest.fixture
def library(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    return Library(tmp_path / "library")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Do not change it."""
    shutil.unpack_archive(ARCHIVE, directory := tmp_path_factory.mktemp("upgraded"))
    pressmark.open(directory / "library").close()
    return Library(directory / "library")


@pytest.fixture
def read_only(monkeypatch):
    """File permissions do not bind the superuser, who may be running the tests."""
    for module in ("upgrade", "backend"):
        monkeypatch.setattr(f"pressmark.backends.local.{module}.is_read_only", lambda _: True)


def find_private_words(value):
    return set(PRIVATE_WORD.findall(repr(value)))


def read_all_entries(directory):
    """Those of deleted records too, and whatever any view would show of them."""
    segments = (StoredSegment(directory, entry) for entry in read_manifest(directory).segments)
    return [
        segment.stored_fields.read_entry(doc) for segment in segments for doc in range(segment.entry.stored)
    ]


def test_every_record_and_generation_is_kept(upgraded):
    assert (upgraded.read_ids(), upgraded.read_ids("staff")) == (PUBLIC_IDS, STAFF_IDS)
    generations = pressmark.generations(upgraded.path)
    assert {item.number: item.records for item in generations} == {1: 9, 2: 10, 3: 11, 4: 11, 5: 11, 6: 10}
    assert [item.number for item in generations if item.pinned] == [1]
    assert upgraded.read_ids("staff", generation=1) == STAFF_IDS - {"site", "preset"} | {"weeded"}
    assert upgraded.read_records("staff", generation=3)["ruled"].record.access == "public"
    assert [entry.action for entry in pressmark.audit_log(upgraded.path)][-2:] == ["Deletion", "Upgrade"]
    assert "Birds" in (upgraded.path / "librarian" / "notebook.json").read_text()
    assert pressmark.check(upgraded.path) == []


@pytest.mark.parametrize("generation", [None, 1, 2, 3, 4, 5])
def test_no_private_word_is_public(upgraded, generation):
    assert find_private_words(upgraded.read_records(generation=generation)) == set()


def test_staff_keep_every_private_word(upgraded):
    assert find_private_words(upgraded.read_records("staff")) == {
        "localprice", "localinvoice", "localvendor", "secretcost", "localsuppressed", "secretruled",
        "secretauthor", "secretremark", "secretroom", "localopinion", "localuser", "secretdonor",
        "localhidden",
    }  # fmt: skip


def test_marc_record_gains_attributes_and_keeps_holdings_and_text(upgraded):
    record = upgraded.read_record("default")
    assert [(item.family, item.is_editor) for item in record.contributors] == [
        ("Varley", False),
        ("Quayle", True),
    ]
    assert record.series_numbers == (("Estuary papers", "no. 12"),)
    assert record.type == ("Book", "Large print")
    assert (record.isbn, record.cancelled_isbn) == (("9780261102217",), ("9780261103344",))
    assert (record.call_number, record.classification) == (("SHELF 1",), ("QE75 .P9",))
    assert (record.source, record.version, record.id_origin) == ("DLC", "2020-01-02T03:04:05", "system")
    assert (record.notes, record.holdings, record.barcode) == (("Includes maps.",), ("v.1-5",), ("900",))
    assert record.fulltext == ("Curlews feed at low water.",)


def test_copies_gain_dates_under_a_recognised_or_inferred_preset(upgraded):
    copies = (upgraded.read_record(record_id).copies[0] for record_id in ("77", "preset"))
    assert [(copy.availability, copy.due_date, copy.added) for copy in copies] == [
        ("on loan", "2030-01-15", "2019-05-06"),
        ("lost", "", "2018-03-04"),
    ]


def test_site_mapping_choices_are_kept(upgraded):
    stored = upgraded.read_records()["site"]
    record = stored.record
    assert (record.call_number, record.subject) == (("551.4",), ("Marshes", "Fens"))
    assert (record.notes, record.responsibility, record.barcode) == (("An open remark.",), "", ("801",))
    assert b"An open remark" in stored.original
    assert upgraded.read_record("site", "staff").barcode == ("801", "802")


def test_reference_and_row_gain_attributes(upgraded):
    assert [item.is_editor for item in upgraded.read_record("ris").contributors] == [False, True]
    assert upgraded.read_record("shown").series_numbers == (("Wetlands", "2"),)


def test_vectors_need_no_encoding(upgraded):
    if not pressmark.meaning_is_installed():
        pytest.skip("the meaning extra is not installed")
    assert read_vector_manifest(upgraded.path).parts
    assert not has_unencoded_records(upgraded.path)


def test_rule_and_tombstone_outlast_the_upgrade(library):
    for number in range(6):
        library.import_content([create_book(number)])
    assert library.read_ids(generation=1) == PUBLIC_IDS - {"site", "preset"}
    assert pressmark.set_access_rules(library.path, []).shown == 1


@pytest.mark.parametrize(
    "entry_point", [pressmark.rebuild, lambda path: pressmark.delete_records(path, ["x"])]
)
def test_rebuild_and_writers_upgrade(library, entry_point):
    assert needs_upgrade(library.path)
    entry_point(library.path)
    assert not needs_upgrade(library.path)
    assert list_kept_generations(library.path) == [6, 5, 4, 3, 2, 1]


def test_dry_run_leaves_the_old_format(library):
    before = read_files(library.path)
    assert library.import_content([create_book(1)], dry_run=True).added == 1
    assert read_files(library.path) == before


def test_backup_of_the_old_format_restores(library, tmp_path):
    pressmark.restore(pressmark.backup(library.path, tmp_path / "backup.zip"), tmp_path / "restored")
    assert read_manifest(tmp_path / "restored").format == 1
    assert library.create_sibling("restored").read_ids("staff") == STAFF_IDS


@pytest.mark.parametrize("is_refreshed", [False, True])
def test_published_copy_loses_what_the_allowlist_hides(library, is_refreshed):
    copy = library.create_sibling("published")
    if is_refreshed:
        assert pressmark.refresh(copy.path, (copy := library.create_sibling("desk")).path)
    assert copy.read_ids("staff") == PUBLISHED_IDS
    assert pressmark.is_published(copy.path)
    assert find_private_words(read_all_entries(copy.path)) == {"localhidden"}
    assert {path.name for path in (copy.path / "segments").iterdir()} == {
        entry.name for entry in read_manifest(copy.path).segments
    }


@pytest.mark.usefixtures("read_only")
@pytest.mark.parametrize(
    ("name", "public_ids", "staff_ids"),
    [("library", PUBLIC_IDS, STAFF_IDS), ("published", PUBLISHED_IDS, PUBLISHED_IDS)],
)
def test_read_only_catalogue_opens_from_a_private_copy(library, name, public_ids, staff_ids):
    library = library.create_sibling(name)
    before = read_files(library.path)
    with library.open() as catalogue:
        assert (catalogue.path, len(catalogue)) == (library.path, len(public_ids))
        assert not catalogue.is_stale()
    assert not needs_upgrade(library.path)
    copy = upgrade.get_copy_directory(library.path, read_manifest(library.path), "public")
    assert find_private_words(read_all_entries(copy)) <= {f"local{record_id}" for record_id in public_ids}
    assert library.read_ids("staff") == staff_ids
    assert read_files(library.path) == before


@pytest.mark.usefixtures("read_only")
def test_failure_to_copy_names_the_upgrade_step(library, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "file" / "home"))
    with pytest.raises(CatalogueError, match="pressmark rebuild"):
        library.open()


def test_upgrade_reports_progress_and_survives_a_kill(library, upgraded, monkeypatch):
    """A copy of the directory, taken between two steps, is what a kill at that moment leaves."""
    snapshots, fractions = [], []

    def copy_directory(index, kind):
        if kind == "replace" or index == 20:
            snapshots.append(shutil.copytree(library.path, library.path.with_name(f"killed-{index}")))

    with FaultInjector(copy_directory).install(monkeypatch):
        pressmark.rebuild(library.path, progress=lambda progress: fractions.append(progress.fraction))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert read_manifest(snapshots[0]).format == 1
    for killed in map(Library, snapshots[:9:2]):
        assert pressmark.check(killed.path) == []
        for view, generation in (("public", None), ("staff", None), ("public", 1), ("staff", 4)):
            assert killed.read_records(view, generation=generation) == upgraded.read_records(
                view, generation=generation
            )
        assert read_manifest(killed.path).format == FORMAT
        assert read_manifest(killed.path).ledgers == read_manifest(upgraded.path).ledgers


def test_unread_fulltext_access_column_restricts_the_text():
    record = Record("1", "Tides", fulltext=("Chalk.",), staff_notes=(("fulltext_access", "staff"),))
    [parsed] = upgrade_records([StoredRecord(record)])
    assert (parsed.unredacted.record.fulltext, parsed.redacted.record.fulltext) == (("Chalk.",), ())
