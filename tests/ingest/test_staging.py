"""How an import batches, samples and joins its records must not change the catalogue."""

import os

import pytest

import pressmark
from pressmark.formats.io import batches
from pressmark.formats.reader import read_batches
from pressmark.index.writing.runs import MAX_RUN_ROWS
from pressmark.ingest import dictionary_samples, pipeline, worker
from tests.ingest.library import create_book, create_books, get_counts


def test_small_runs_are_joined_in_file_order(library, monkeypatch):
    groups = [[create_book(number)] for number in range(3)] + [create_books(400)[3:], [create_book(400)]]
    groups[1].append(create_book(500, access="staff"))
    groups[2].append(create_book(0, title="Retitled"))
    paths = [library.write_file(group) for group in groups]
    pressmark.import_files(library.path, paths, force=True)

    monkeypatch.setattr(worker, "_MIN_ANALYZED_BYTES", 0)
    unjoined = library.create_sibling("unjoined")
    pressmark.import_files(unjoined.path, paths, force=True)
    assert library.read_state() == unjoined.read_state()
    assert list(library.read_records()) == list(unjoined.read_records())


def test_large_import_trains_on_public_records_from_all_its_batches(library, monkeypatch):
    samples = []

    def record_samples(records):
        samples.extend(stored.record for stored in records)
        return b""

    monkeypatch.setattr(worker, "train_dictionary", record_samples)
    monkeypatch.setattr(batches, "BATCH_BYTES", 20_000)
    monkeypatch.setattr(dictionary_samples, "_BATCH_STRIDE", 2)
    monkeypatch.setattr(pipeline, "MIN_SPREAD_RECORDS", 1)
    records = [create_book(number, access="staff" if number % 3 else "public") for number in range(900)]
    assert library.import_content(records).added == 900
    assert {int(record.id[1:]) // 300 for record in samples} == {0, 1, 2}
    assert {record.access for record in samples} == {"public"}


def test_full_export_analyses_only_its_changed_records(library, monkeypatch):
    records = create_books(900)
    library.import_content(records)
    records[5]["title"] = records[700]["title"] = "Retitled"
    records.insert(300, create_book(900))
    fresh = library.create_sibling("fresh")
    fresh.import_content(records)

    analyzed_ids, invert = [], worker.Inverter.invert

    def record_ids(inverter, records):
        analyzed_ids.extend(record.id for record in records)
        return invert(inverter, records)

    monkeypatch.setattr(worker.Inverter, "invert", record_ids)
    monkeypatch.setattr(worker, "_MIN_ANALYZED_BYTES", 0)
    monkeypatch.setattr(batches, "BATCH_BYTES", 20_000)
    monkeypatch.setattr(pipeline, "MIN_PARALLEL_RECORDS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    expected_counts = {"added": 1, "updated": 2, "skipped": 898}
    assert get_counts(library.import_content(records, dry_run=True)) == expected_counts
    assert not analyzed_ids
    assert get_counts(library.import_content(records)) == expected_counts
    assert sorted(analyzed_ids) == ["r5", "r700", "r900"]
    assert library.read_state() == fresh.read_state()


@pytest.mark.parametrize(
    ("record", "last_location"),
    [
        (b'{"title":"a"}\n', "line 70000"),
        (b"00044nam a2200037   4500245000600000\x1e00\x1fat\x1e\x1d", "record 70000, byte 3079956"),
    ],
    ids=["JSON Lines", "MARC"],
)
def test_very_short_records_make_batches_that_fit_in_a_run(tmp_path, record, last_location):
    (path := tmp_path / "short").write_bytes(record * 70_000)
    all_batches = list(read_batches([path]))
    counts = [batch.count for batch in all_batches]
    assert (sum(counts), max(counts) <= MAX_RUN_ROWS) == (70_000, True)
    assert list(all_batches[-1].entries())[-1].source_location == last_location
