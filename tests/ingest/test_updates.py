"""A history of updates gives what a fresh import would, and accidents are stopped."""

from statistics import median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from pressmark import InputError
from pressmark.backends.local.merge_policy import select_merges
from pressmark.store.file_deleter import create_unique_name
from pressmark.store.manifest import SegmentEntry, read_manifest
from pressmark.store.stored_fields.reader import ORIGINALS_FILE, RECORDS_FILE
from pressmark.util.checksums import FileChecksum
from tests.ingest.library import WORDS, Library, create_book, create_books, get_counts, read_files

phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
changes = st.fixed_dictionaries(
    {"title": phrases},
    optional={
        "abstract": phrases,
        "language": st.sampled_from(["eng", "fre"]),
        "donor": phrases,
        "access": st.just("staff"),
        "deleted": st.just(True),
    },
)
histories = st.lists(st.dictionaries(st.integers(0, 12), changes, min_size=1), min_size=2, max_size=5)


@settings(max_examples=12)
@given(history=histories, merges=st.booleans())
def test_any_history_gives_the_scores_of_a_fresh_import(tmp_path_factory, history, merges):
    library, last = Library(tmp_path_factory.mktemp("history") / "library"), {}
    with pytest.MonkeyPatch.context() as patch:
        if not merges:
            patch.setattr(
                "pressmark.backends.local.transaction.LocalTransaction.merge_segments", lambda *_: None
            )
        for update in history:
            library.import_content([create_book(number, **change) for number, change in update.items()])
            last |= update
    fresh = library.create_sibling("fresh")
    fresh.import_content([create_book(number, **change) for number, change in sorted(last.items())])
    assert library.read_ids("staff") == {
        f"r{number}" for number, change in last.items() if "deleted" not in change
    }
    for view in ("public", "staff"):
        assert library.read_records(view) == fresh.read_records(view)
        for ranker in pressmark.rankers():
            assert library.get_scores(view, ranker) == fresh.get_scores(view, ranker)


def test_small_updates_are_merged_and_leave_the_large_segment_alone(library):
    library.import_content(create_books(3000))
    (large,) = read_manifest(library.path).segments
    for night in range(8):
        library.import_content([create_book(night, year=1990)])
    segments = read_manifest(library.path).segments
    assert [(entry.name == large.name, entry.live) for entry in segments] == [(True, 2992), (False, 8)]


def create_segment_entry(live, stored=None):
    files = dict.fromkeys((RECORDS_FILE, ORIGINALS_FILE), FileChecksum(9, ""))
    return SegmentEntry(create_unique_name(), "everyone", stored or live, live, files)


def test_a_segment_is_rewritten_once_a_quarter_of_it_is_deleted():
    intact, sparse = create_segment_entry(60_000, 80_000), create_segment_entry(59_999, 80_000)
    assert select_merges([intact, sparse]) == [sparse]


def test_a_small_update_does_not_merge_a_few_large_imports():
    assert select_merges([*map(create_segment_entry, (700_000, 700_000, 600_000, 1_000))]) == []


def test_a_year_of_updates_keeps_few_segments_for_little_work():
    segments, work = [create_segment_entry(2_000_000)], []
    for _ in range(365):
        segments.append(create_segment_entry(1_000))
        selected = select_merges(segments)
        work.append(sum(entry.live for entry in selected))
        segments = [entry for entry in segments if entry not in selected] + [
            create_segment_entry(work[-1])
        ] * bool(selected)
        assert len(segments) <= 4
    assert median(work) <= 4_000
    assert sum(work) < 10 * 365_000


def test_an_open_catalogue_stays_as_it_was_and_knows_that_it_is_stale(library):
    library.import_content(create_books(3))
    catalogue = library.open()
    assert not catalogue.is_stale()
    for year in range(1990, 1998):
        library.import_content(create_books(4, year=year))
    assert catalogue.is_stale()
    assert [entry.record.year for entry in catalogue.records()] == ["", "", ""]


def test_replacing_deletes_only_what_its_own_source_lacks(library):
    library.import_content(create_books(30), source="town")
    library.import_content(create_books(32, 30), source="school")
    assert get_counts(library.import_content(create_books(28), source="town", replace=True)) == {
        "skipped": 28,
        "deleted": 2,
    }
    assert library.read_ids() == {f"r{number}" for number in (*range(28), 30, 31)}


def test_a_cut_off_export_does_not_weed_the_catalogue(library):
    library.import_content(create_books(40))
    with pytest.raises(InputError, match="delete 20 of 40 records, and it may be cut off"):
        library.import_content(create_books(20), replace=True)
    with pytest.raises(InputError, match="1 of its records were rejected"):
        library.import_content(library.write_file(create_books(40)).read_bytes()[:-9], replace=True)
    assert len(library.read_ids()) == 40
    assert library.import_content(create_books(20), replace=True, force=True).deleted == 20


def test_deleting_most_of_a_catalogue_needs_force(library):
    library.import_content(create_books(150))
    ids = [f"r{number}" for number in range(101)]
    with pytest.raises(InputError, match="delete 101 of 150"):
        pressmark.delete_records(library.path, ids)
    assert pressmark.delete_records(library.path, ids, force=True).deleted == 101
    assert len(library.read_ids()) == 49


def test_a_dry_run_reports_what_the_real_one_does_and_changes_nothing(library):
    assert get_counts(library.import_content(create_books(40), dry_run=True)) == {"added": 40}
    assert not library.path.exists()
    library.import_content(create_books(40))
    before, update = read_files(library.path), [*create_books(9), create_book(9, year=1990), create_book(50)]
    dry = library.import_content(update, replace=True, dry_run=True)
    assert "the real run would stop" in dry.problems[0].cause
    assert get_counts(pressmark.delete_records(library.path, ["r1", "r1"], dry_run=True)) == {
        "deleted": 1,
        "skipped": 1,
    }
    assert read_files(library.path) == before
    real = library.import_content(update, replace=True, force=True)
    assert get_counts(dry) == get_counts(real) == {"added": 1, "updated": 1, "deleted": 30, "skipped": 9}


def test_a_vocabulary_is_counted_and_committed_like_records(library):
    rules = "soil, earth, dirt\nriver, stream\n"
    library.import_content(create_books(3))
    before = read_files(library.path)
    assert get_counts(library.import_content(rules, "-synonyms.txt", dry_run=True)) == {"added": 2}
    assert read_files(library.path) == before
    assert library.import_content(rules, "-synonyms.txt").generation == 2
    pressmark.rebuild(library.path)
    assert [hit.record.id for hit in library.open().search("dirt").hits] == ["r0"]


def test_a_foreign_directory_is_not_overwritten(library):
    (library.path / "scratch").mkdir(parents=True)
    with pytest.raises(pressmark.CatalogueError, match="has a “scratch” of its own"):
        library.import_content(create_books(1))


def test_linked_text_outlives_an_update_that_reads_no_documents(library, tmp_path):
    texts = tmp_path / "texts"
    texts.mkdir()
    (texts / "a.txt").write_text("Chalk.\fSalt.", encoding="utf-8")
    thesis = create_book(1, url="a.txt")
    library.import_content([thesis], fulltext=texts)
    assert get_counts(library.import_content([thesis])) == {"skipped": 1}

    library.import_content([thesis | {"year": 1999, "embargo": "2999-01-01"}])
    assert library.read_record("r1", "staff").fulltext == ("Chalk.", "Salt.")
    assert (library.read_record("r1").year, library.read_record("r1").fulltext) == ("1999", ())

    library.import_content([thesis | {"url": "b.txt"}])
    assert library.read_record("r1", "staff").fulltext == ()
    library.import_content([thesis], fulltext=texts)
    (texts / "a.txt").unlink()
    library.import_content([thesis], fulltext=texts)
    assert library.read_record("r1", "staff").fulltext == ()
