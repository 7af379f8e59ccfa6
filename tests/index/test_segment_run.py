"""Merging segments by their indexes gives what analysing their live records again gives."""

import json
import random
from importlib.resources import files

import numpy as np
import pytest

import pressmark
from pressmark.backends.local.transaction import open_transaction
from pressmark.index.segment_reader import INDEX_FILE, StoredSegment
from pressmark.index.writing import runs, segment_run
from pressmark.store.array_file import ArrayFile
from pressmark.store.manifest import read_manifest

WORDS = ["the", "of", "surveys", "survey", "soil", "x-ray", "l'été", "Müller's", "東京都", "c++", "1,000"]


def generate_record(generator, index):
    def generate_text():
        words = generator.choices(WORDS, range(len(WORDS), 0, -1), k=generator.randrange(1, 7))
        return " ".join([*words, f"rare{generator.randrange(300)}"])

    return {
        "id": str(index),
        "title": generate_text(),
        "subject": [generate_text() for _ in range(generator.randrange(4))],
        "author": [f"Name{generator.randrange(30)}, Ann" for _ in range(generator.randrange(3))],
        "language": generator.choice(["eng", "fre", "ger", "jpn"]),
        "year": generator.choice([None, 1990, 2001]),
        "location": generator.choice([None, "Main", "Annex"]),
        "call_number": f"QA{generator.randrange(99)} .B{index}",
        "access": generator.choice(["public"] * 9 + ["staff"]),
        "donor": generator.choice([None, "Trust"]),
    }


def read_merged(source, target, view, reindex):
    """Return the stored entries and index arrays of the one segment that `view` of `source` merges into."""
    audiences = ("everyone", "public") if view == "public" else ("everyone", "staff")
    entries = [entry for entry in read_manifest(source).segments if entry.audience in audiences]
    with open_transaction(target, create=True) as transaction:
        transaction.add_segments(source, entries, "everyone", view, lambda _: None, reindex=reindex)
        [entry] = transaction.commit("Merge").segments
    segment = StoredSegment(target, entry)
    file = ArrayFile(segment.directory / INDEX_FILE, entry.files[INDEX_FILE])
    arrays = {name: np.array(file[name]).tolist() for name in file.sections}
    for name in ("titles", "works"):
        # The docs of equal hashes are in no particular order.
        arrays[f"{name}.docs"] = sorted(zip(arrays[f"{name}.hashes"], arrays[f"{name}.docs"], strict=True))
    return list(map(segment.stored_fields.read_entry, range(entry.stored))), arrays


@pytest.mark.parametrize(("seed", "view"), [(0, "staff"), (1, "public"), (2, "public")])
def test_merged_index_equals_index_of_analysed_records(tmp_path, monkeypatch, seed, view):
    generator, source, path = random.Random(seed), tmp_path / "source", tmp_path / "records.jsonl"
    for indexes in (range(700), range(650, 800)):
        path.write_text("\n".join(json.dumps(generate_record(generator, index)) for index in indexes))
        pressmark.import_files(source, path, force=True)
    pressmark.import_files(source, str(files("pressmark_data") / "sample" / "works.mrc"), source="sample")
    pressmark.delete_records(source, [str(index) for index in generator.sample(range(800), 60)])
    assert any(entry.live < entry.stored for entry in read_manifest(source).segments)
    monkeypatch.setattr(
        segment_run, "split_into_batches", lambda sizes: [*range(0, len(sizes), 99), len(sizes)]
    )
    monkeypatch.setattr(runs, "_ROWS_PER_READ", 64)

    expected_entries, expected_arrays = read_merged(source, tmp_path / "analysed", view, reindex=True)
    entries, arrays = read_merged(source, tmp_path / "merged", view, reindex=False)
    assert entries == expected_entries
    assert arrays == expected_arrays
