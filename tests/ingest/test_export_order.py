"""An older, repeated or incomplete export must not undo what a later one did."""

import os
import pickle
import shutil
import time
from datetime import date, datetime

import pytest

import pressmark
from pressmark.backends.local.transaction import LocalTransaction
from pressmark.ingest import ImportRefusedError
from pressmark.store.manifest import read_manifest
from tests.formats.builders import make_marc
from tests.ingest.library import HOLDINGS, create_book, create_books

DELETED = "00000dam a2200000 a 4500"
SHOWN, HIDDEN = (f"id,title,access\n1,Minutes,{access}\n" for access in ("public", "staff"))


def make_versioned(year, *lines, number=1, **options):
    key_fields = f"001 m{number}", "003 DLC", f"005 {year}0101000000.0"
    return make_marc(*key_fields, f"245 10 $aReport {number}", *lines, **options)


def make_items(barcodes):
    return [f"852 ## $bMain$p{barcode}" for barcode in barcodes]


def set_age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)
    return path


def expire_generations(library):
    for number in range(100, 106):
        library.import_content([create_book(number)])


@pytest.mark.parametrize(
    "later_state", [{"access": "staff"}, {"notes": [], "staff_notes": [["Donor", "Grey"]]}]
)
def test_record_hidden_and_then_deleted_stays_out_of_old_generations(library, later_state):
    library.import_content([create_book(1, notes=["Grey"]), create_book(2), create_book(3)])
    pressmark.pin(library.path, 1)
    library.import_content([create_book(1, **later_state)])
    pressmark.delete_records(library.path, ["r1", "r2"])
    expire_generations(library)
    assert library.read_ids(generation=1) == {"r2", "r3"}
    assert pressmark.roll_back(library.path, 1).kept_hidden == 1
    assert (library.read_ids(), library.read_ids("staff")) == ({"r2", "r3"}, {"r1", "r2", "r3"})


def test_hidden_record_that_a_rollback_removes_stays_out_of_old_generations(library):
    library.import_content([create_book(1)])
    library.import_content([create_book(2)])
    pressmark.pin(library.path, 2)
    library.import_content([create_book(2, access="staff")])
    pressmark.roll_back(library.path, 1)
    expire_generations(library)
    assert library.read_ids(generation=2) == {"r1"}


@pytest.mark.parametrize("was_stored", [False, True])
def test_older_export_does_not_bring_back_a_deleted_record(library, was_stored):
    library.import_content(make_versioned(2020, number=1 if was_stored else 2), ".mrc")
    library.import_content(make_versioned(2022, leader=DELETED), ".mrc")
    assert library.import_content(make_versioned(2021), ".mrc").outdated == 1
    assert "m1" not in library.read_ids("staff")
    assert library.import_content(make_versioned(2023), ".mrc").added == 1


def test_record_that_a_full_export_lacks_returns_only_in_a_later_one(library):
    first = make_versioned(2020)
    library.import_content(first + make_versioned(2020, number=2), ".mrc")
    library.import_content(make_versioned(2022, number=2), ".mrc", replace=True)
    assert library.import_content(first + make_versioned(2020, number=2), ".mrc").added == 0
    assert library.import_content(first + make_versioned(2023, number=2), ".mrc").added == 1


def test_record_deleted_by_hand_can_be_imported_again(library):
    path = library.write_file(make_versioned(2020), ".mrc")
    pressmark.import_files(library.path, path)
    pressmark.delete_records(library.path, ["m1"])
    assert pressmark.import_files(library.path, path).added == 1


def test_older_holdings_are_skipped_in_a_later_import(library):
    def make_holdings(year, location):
        return make_marc(
            "001 h1", "004 m1", f"005 {year}0101000000.0", f"852 ## $b{location}", leader=HOLDINGS
        )

    library.import_content(make_versioned(2020) + make_holdings(2022, "Annex"), ".mrc")
    older = make_versioned(2020) + make_holdings(2021, "Main")
    assert library.import_content(older, ".mrc", replace=True).outdated == 1
    assert library.read_record("m1").location == ("Annex",)
    library.import_content(older, ".mrc", force=True)
    assert library.read_record("m1").location == ("Main",)


def test_spreadsheet_unhides_only_if_it_is_later_or_forced(library):
    older = set_age(library.write_file(SHOWN, ".csv"), 1)
    library.import_content(HIDDEN, ".csv")
    assert pressmark.import_files(library.path, older).outdated == 1
    assert library.read_ids() == set()
    assert pressmark.import_files(library.path, older, force=True).updated == 1
    library.import_content(HIDDEN, ".csv")
    assert library.import_content(SHOWN, ".csv").updated == 1


@pytest.mark.parametrize("is_deleted", [False, True])
def test_spreadsheet_never_unhides_unattended(library, tmp_path, is_deleted):
    pressmark.import_files(library.path, set_age(library.write_file(HIDDEN, ".csv"), 2))
    if is_deleted:
        pressmark.delete_records(library.path, ["1"])
    (drop_directory := tmp_path / "drop").mkdir()
    set_age(library.write_file(SHOWN, ".csv").rename(drop_directory / "resent.csv"), 1)
    status = pressmark.update_from_folder(library.path, drop_directory)
    assert (status.state, library.read_ids()) == ("failed", set())
    assert "--force" in status.failures[0]


def test_later_version_unhides_unattended(library):
    library.import_content(make_versioned(2020, "942 ## $n1"), ".mrc")
    library.import_content(make_versioned(2021), ".mrc", unattended=True)
    assert library.read_ids() == {"m1"}


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(("listed_count", "expected_count"), [(10, 10), (5, 12), (0, 12)])
def test_later_record_removes_a_few_copies_but_not_many(library, replace, listed_count, expected_count):
    library.import_content(make_versioned(2020, *make_items(range(12))), ".mrc")
    library.import_content(make_versioned(2021, *make_items(range(listed_count))), ".mrc", replace=replace)
    assert len(library.read_record("m1").copies) == expected_count


def test_full_export_removes_a_last_copy_only_if_it_has_items(library):
    def create_export(year, *barcode_lists):
        return b"".join(
            make_versioned(year, *make_items(barcodes), number=number)
            for number, barcodes in enumerate(barcode_lists)
        )

    library.import_content(create_export(2020, [1], [2]), ".mrc")
    library.import_content(create_export(2021, [], []), ".mrc", replace=True)
    assert library.read_record("m0").barcode == ("1",)
    library.import_content(create_export(2022, [], [2]), ".mrc", replace=True)
    assert library.read_record("m0").barcode == ()


def test_export_of_one_branch_needs_confirmation(library):
    def create_export(year, branches):
        return b"".join(
            make_versioned(year, *make_items(f"{branch}{number}" for branch in branches), number=number)
            for number in range(30)
        )

    library.import_content(create_export(2020, "ab"), ".mrc")
    with pytest.raises(ImportRefusedError, match="30 of about 60 copies"):
        library.import_content(create_export(2021, "a"), ".mrc")
    assert library.import_content(create_export(2021, "a"), ".mrc", force=True).updated == 30


def test_saved_encoding_applies_only_to_files_that_are_not_utf8(library):
    library.import_content("id,title\n1,Łąka\n".encode("cp1250"), ".csv", encoding="cp1250")
    library.import_content("id,title\n2,Łąka\n", ".csv")
    library.import_content("id,title\n3,Łąka\n".encode("cp1250"), ".csv")
    assert [library.read_record(record_id).title for record_id in "123"] == ["Łąka"] * 3


def test_refusal_carries_its_conflicts_between_processes(library):
    library.import_content("id,title\n1,Emma\n", ".csv")
    with pytest.raises(ImportRefusedError) as raised:
        library.import_content("id,title\n1,Dracula\n", ".csv")
    (conflict,) = pickle.loads(pickle.dumps(raised.value)).conflicts
    assert (conflict.existing_title, conflict.new_title) == ("Emma", "Dracula")


def test_each_source_keeps_the_date_of_its_latest_export(library, tmp_path):
    def import_dated(day, source, records):
        os.utime(path := library.write_file(records), (datetime(2024, 3, day, 12).timestamp(),) * 2)
        pressmark.import_files(library.path, path, source=source)

    for day in (5, 7, 6):
        import_dated(day, "main", create_books(2))
    import_dated(8, "vault", create_books(2, access="staff"))
    pressmark.publish(library.path, tmp_path / "copy")
    manifest, public_dates = read_manifest(library.path), {"main": date(2024, 3, 7)}
    assert manifest.get_export_dates("staff") == public_dates | {"vault": date(2024, 3, 8)}
    assert manifest.get_export_dates("public") == public_dates
    assert read_manifest(tmp_path / "copy").get_export_dates("staff") == public_dates


def test_missing_ledger_file_is_reported_and_rebuild_discards_it(library):
    library.import_content([create_book(1, access="staff"), create_book(2)])
    pressmark.delete_records(library.path, ["r1"])
    (ledger,) = library.path.glob("import-logs/*.ledger")
    ledger.unlink()
    assert pressmark.check(library.path) == [f"{ledger.relative_to(library.path)} is missing"]
    pressmark.rebuild(library.path)
    assert pressmark.check(library.path) == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_import_has_a_log_exactly_if_it_was_committed(library, monkeypatch, is_committed):
    """A copy of the directory, taken beside the commit, is what a kill at that moment leaves."""
    killed, commit = library.create_sibling("killed"), LocalTransaction.commit

    def commit_and_copy(*arguments):
        manifest = commit(*arguments) if is_committed else None
        shutil.copytree(library.path, killed.path)
        return manifest or commit(*arguments)

    library.import_content([create_book(1)])
    with monkeypatch.context() as patch:
        patch.setattr(LocalTransaction, "commit", commit_and_copy)
        library.import_content([create_book(2)])
    assert len(pressmark.list_imports(killed.path)) == len(killed.read_ids()) == 1 + is_committed
    number = killed.import_content([create_book(3)]).number
    assert number == 2 + is_committed
    pressmark.undo_import(killed.path, number)
    assert killed.read_ids() == ({"r1", "r2"} if is_committed else {"r1"})
