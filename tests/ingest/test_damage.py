"""Damage is found and never answered from, and a catalogue from elsewhere runs no code."""

import json
import pickle
import random
import shutil
import warnings
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from msgspec.structs import replace

import pressmark
from pressmark import CatalogueError, DamagedCatalogueError
from pressmark.store import manifest as manifests
from pressmark.store.array_file import ArrayFile, ArrayWriter
from pressmark.store.manifest import CURRENT, read_manifest
from pressmark.store.record_codec import RecordDecompressor
from pressmark.store.stored_fields.reader import RECORDS_FILE
from pressmark.util.checksums import compute_checksum
from tests.formats.builders import make_marc
from tests.ingest.library import create_book, create_books, read_files


@pytest.fixture
def varied_library(library):
    """It has every kind of file."""
    library.import_content([*create_books(20), create_book(20, access="staff"), create_book(21, donor="x")])
    pressmark.pin(library.path, 1)
    library.import_content("soil, earth, dirt\n", "-synonyms.txt")
    drop = library.path.with_name("drop")
    drop.mkdir()
    pressmark.update_from_folder(library.path, drop)
    library.import_content(make_marc("001 m1", "245 10 $aSoil atlas"), ".mrc")
    pressmark.delete_records(library.path, ["r3"])
    return library


def flip_bits(path, index, mask=1):
    with path.open("r+b") as file:
        file.seek(index)
        byte = file.read(1)[0]
        file.seek(index)
        file.write(bytes([byte ^ mask]))


@contextmanager
def flip_temporarily(path, index, mask):
    flip_bits(path, index, mask)
    yield
    flip_bits(path, index, mask)


def get_largest_segment_file(library, name, generation=None):
    return library.path / "segments" / read_manifest(library.path, generation).segments[0].name / name


def write_manifest(library, manifest):
    (library.path / CURRENT).write_bytes(manifests.encode_manifest(manifest))


def test_check_finds_a_flipped_byte_in_any_file(varied_library):
    assert pressmark.check(varied_library.path) == []
    rng = random.Random(1)
    for name, content in read_files(varied_library.path).items():
        for index in {0, len(content) - 1, *rng.choices(range(len(content)), k=4)} if content else ():
            with flip_temporarily(varied_library.path / name, index, 1 << rng.randrange(8)):
                assert any(name.name in line for line in pressmark.check(varied_library.path)), (name, index)


def test_check_finds_a_flip_of_every_byte_that_no_manifest_vouches_for(library):
    library.import_content(create_books(1))
    for name in (CURRENT, "audit.log"):
        for index in range((library.path / name).stat().st_size):
            with flip_temporarily(library.path / name, index, 2):
                assert pressmark.check(library.path), (name, index)


def test_a_flipped_byte_gives_a_message_or_the_right_answer(varied_library):
    expected, rng, rejection_count = varied_library.read_state(), random.Random(2), 0
    for name in [CURRENT, *read_manifest(varied_library.path).files()]:
        size = (varied_library.path / name).stat().st_size
        for index in rng.choices(range(size), k=6) if size else ():
            with flip_temporarily(varied_library.path / name, index, 1 << rng.randrange(8)):
                try:
                    assert varied_library.read_state() == expected
                except DamagedCatalogueError:
                    rejection_count += 1
    assert rejection_count > 20


def test_a_changed_offset_never_leads_to_another_record(library):
    library.import_content([{"id": f"r{number}", "title": "Soil"} for number in range(3)])
    path, expected = get_largest_segment_file(library, RECORDS_FILE), library.read_state()
    size = path.stat().st_size
    # Three records of one length, then a byte for each length, one for each offset, and three type codes.
    length = (size - 9) // 3
    with flip_temporarily(path, size - 5, length), pytest.raises(DamagedCatalogueError):
        library.read_state()
    for index in range(size - 9, size):
        for bit in range(8):
            with flip_temporarily(path, index, 1 << bit), suppress(DamagedCatalogueError):
                assert library.read_records() == expected[0][0]


@pytest.mark.parametrize("corrupt", [lambda path: path.unlink(), lambda path: path.write_bytes(b"cut")])
def test_a_missing_or_cut_off_file_gives_a_message_or_the_right_answer(varied_library, corrupt):
    expected = varied_library.read_state()
    for name in [CURRENT, *read_manifest(varied_library.path).files()]:
        content = (varied_library.path / name).read_bytes()
        corrupt(varied_library.path / name)
        assert pressmark.check(varied_library.path)
        with suppress(DamagedCatalogueError):
            assert varied_library.read_state() == expected
        (varied_library.path / name).write_bytes(content)


def test_a_forged_index_raises_and_never_reads_out_of_bounds(library):
    """With right checksums, a failed bounds check cannot be told from a bug, so it stays an IndexError."""
    library.import_content(create_books(70))
    path, manifest = get_largest_segment_file(library, "index.bin"), read_manifest(library.path)
    (entry,) = manifest.segments
    valid_file = ArrayFile(path, entry.files[path.name])
    arrays, rejection_count = {name: valid_file[name].copy() for name in valid_file.sections}, 0
    del valid_file
    for corrupted_name, array in arrays.items():
        for content in ({}, {corrupted_name: np.full_like(array, 200)}):
            with ArrayWriter(path) as file:
                for name, item in (
                    {k: v for k, v in arrays.items() if k != corrupted_name} | content
                ).items():
                    file.add(name, item)
            forged = replace(entry, files=entry.files | {path.name: compute_checksum(path)})
            write_manifest(library, replace(manifest, segments=(forged,)))
            try:
                with library.open() as catalogue:
                    catalogue.search('soil OR "river survey" OR atl*', sort="title")
            except DamagedCatalogueError:
                rejection_count += 1
            except IndexError, UnicodeDecodeError:
                assert content, "a missing section is reported as damage"
                # Numba leaks the arguments of a kernel that raises, and Windows cannot rewrite a mapped file.
                copy = library.create_sibling(f"after {corrupted_name}")
                shutil.copytree(library.path, copy.path)
                library, path = copy, copy.path / path.relative_to(library.path)
    assert rejection_count > 10


CORRUPTIONS = {
    "an index": lambda library: flip_bits(get_largest_segment_file(library, "index.bin"), 70),
    "every index": lambda library: [path.unlink() for path in library.path.glob("segments/*/index.bin")],
    "a table of contents": lambda library: get_largest_segment_file(library, "_MAIN_0.toc").unlink(),
    "the manifest": lambda library: flip_bits(library.path / CURRENT, 200),
    "the manifest's format": lambda library: flip_bits(library.path / CURRENT, len('{"format":'), 2),
    "no manifest": lambda library: (library.path / CURRENT).unlink(),
    "an old manifest": lambda library: flip_bits(manifests.get_generation_path(library.path, 2), 200),
    "the manifest's copy": lambda library: flip_bits(manifests.get_generation_path(library.path, 4), 200),
    "a pinned index": lambda library: flip_bits(get_largest_segment_file(library, "index.bin", 1), 70),
    "the audit log": lambda library: flip_bits(library.path / "audit.log", 40),
    "no audit log": lambda library: (library.path / "audit.log").unlink(),
    "the status": lambda library: flip_bits(library.path / "update-status.txt", 40),
}


@pytest.mark.parametrize("corrupt", CORRUPTIONS)
def test_rebuild_repairs(varied_library, corrupt):
    expected, pinned = varied_library.read_state(), varied_library.get_scores("staff", generation=1)
    CORRUPTIONS[corrupt](varied_library)
    assert pressmark.check(varied_library.path)
    pressmark.rebuild(varied_library.path)
    assert pressmark.check(varied_library.path) == []
    assert varied_library.read_state() == expected
    assert varied_library.get_scores("staff", generation=1) == pinned
    assert varied_library.import_content([create_book(50)]).generation == 6


def test_rebuild_never_drops_a_damaged_record_or_undoes_a_deletion(varied_library):
    for name in (RECORDS_FILE, read_manifest(varied_library.path).segments[0].deletions):
        with flip_temporarily(get_largest_segment_file(varied_library, name), 0, 1):
            before = read_files(varied_library.path)
            with pytest.raises(DamagedCatalogueError, match="restore a backup"):
                pressmark.rebuild(varied_library.path)
            assert read_files(varied_library.path) == before


def test_a_newer_format_is_refused_by_name(varied_library):
    (varied_library.path / CURRENT).write_text(json.dumps({"format": 99, "layout": "new"}), encoding="utf-8")
    before = read_files(varied_library.path)
    for use in (
        pressmark.open,
        pressmark.check,
        pressmark.rebuild,
        lambda _: varied_library.import_content(create_books(1)),
    ):
        with pytest.raises(CatalogueError, match=r"in format 99.*newer Pressmark"):
            use(varied_library.path)
    assert read_files(varied_library.path) == before


def test_an_index_of_another_release_is_refused_until_the_next_write(varied_library):
    expected = varied_library.read_state()
    write_manifest(varied_library, replace(read_manifest(varied_library.path), index_version=0))
    with pytest.raises(CatalogueError, match="pressmark rebuild"):
        varied_library.open()
    varied_library.import_content(create_books(1))
    assert varied_library.read_state() == expected


def test_nothing_is_ever_unpickled(varied_library, monkeypatch):
    expected, injected_path = varied_library.read_state(), varied_library.path.with_name("planted")

    class Trap:
        def __reduce__(self):
            return injected_path.mkdir, ()

    for path in varied_library.path.glob("segments/*/*.toc"):
        path.write_bytes(pickle.dumps(Trap()))
    calls = []
    for module in ("pickle", "whoosh.filedb.structfile", "whoosh.columns"):
        for name in ("loads", "load_pickle"):
            monkeypatch.setattr(f"{module}.{name}", calls.append, raising=False)
    assert varied_library.read_state() == expected
    pressmark.rebuild(varied_library.path)
    assert (calls, injected_path.exists()) == ([], False)


def test_a_manifest_cannot_name_a_file_outside_its_directory(varied_library):
    manifest = read_manifest(varied_library.path)
    write_manifest(varied_library, replace(manifest, segments=(replace(manifest.segments[0], name="../.."),)))
    with pytest.raises(DamagedCatalogueError, match=CURRENT):
        varied_library.open()


def test_a_write_follows_no_link_out_of_the_catalogue(library, tmp_path):
    library.import_content(create_books(1))
    private_directory = tmp_path / "own"
    private_directory.mkdir()
    (private_directory / "letter.txt").write_bytes(b"Dear reader\n")
    shutil.rmtree(library.path / "vocabularies")
    (library.path / "audit.log").unlink()
    for name in ("vocabularies", "segments/0123456789abcdef"):
        (library.path / name).symlink_to(private_directory)
    for name in ("write.lock.owner", "audit.log", f"{CURRENT}.draft"):
        (library.path / name).symlink_to(private_directory / "letter.txt")
    library.import_content(create_books(2))
    assert list(read_files(private_directory).values()) == [b"Dear reader\n"]


def test_stock_whoosh_opens_a_segment(library):
    library.import_content(create_books(3))
    with warnings.catch_warnings(action="ignore"):
        from whoosh.index import open_dir
    with open_dir(str(get_largest_segment_file(library, ""))).reader() as reader:
        actual = [
            RecordDecompressor(b"").decode_record(fields["record"]) for fields in reader.all_stored_fields()
        ]
    assert actual == [item.record for item in library.read_records().values()]
