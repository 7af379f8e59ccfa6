"""Which record an entry of a file is, and what it does to the catalogue."""

import csv

import pytest

import pressmark
from pressmark import InputError
from tests.formats.builders import make_marc
from tests.ingest.library import HOLDINGS, create_book, create_books, get_counts, read_files

ANIMALS = ("Badgers", "Otters", "Herons", "Stoats", "Newts", "Weasels")
TRADES = ("Plumbing", "Joinery", "Masonry", "Roofing", "Glazing", "Thatching")


def create_sheet(titles):
    return "No,Title\n" + "".join(f"{number},{title}\n" for number, title in enumerate(titles, 1))


def create_bib(title="Soil survey", *more):
    return make_marc("001 b1", f"245 10 $a{title}", *more)


def create_holdings(number, barcode, *more, leader=HOLDINGS):
    return make_marc(f"001 {number}", "004 b1", f"852 ## $bMain$p{barcode}", *more, leader=leader)


def test_records_are_added_replaced_and_deleted_by_id(library):
    assert get_counts(library.import_content(create_books(3))) == {"added": 3}
    report = library.import_content(
        [create_book(0), create_book(1, title="Retitled"), {"id": "r2", "deleted": True}, create_book(3)]
    )
    assert get_counts(report) == {"added": 1, "updated": 1, "deleted": 1, "skipped": 1}
    assert library.read_ids() == {"r0", "r1", "r3"}
    assert library.read_record("r1").title == "Retitled"


@pytest.mark.parametrize(
    "records",
    [
        create_books(3),
        [{"title": "Soil"}, {"title": "Rivers", "donor": "A. Nonymous"}, {"title": "Soil"}],
        [create_book(1), create_book(1, year=1990)],
        [create_book(1), {"id": "r1", "title": "Plumbing for all"}],
        [create_book(1), {"id": "r1", "deleted": True}, create_book(2)],
        [{"id": "r1", "deleted": True}, create_book(1)],
        [create_book(1, access="staff")],
        [{"title": "x", "id": number} for number in range(600)],
    ],
)
def test_importing_a_file_twice_changes_nothing(library, records):
    library.import_content(records)
    before = read_files(library.path)
    assert get_counts(library.import_content(records)) == {"skipped": len(records)}
    assert read_files(library.path) == before


def test_importing_each_real_file_twice_changes_nothing(library, shared_data):
    with (shared_data / "formats" / "EXPECTED.tsv").open(encoding="utf-8") as table:
        names = [row["path"] for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)]
    assert len(names) > 50
    for number, name in enumerate(names):
        path, file = library.create_sibling(f"real-{number}").path, shared_data / "formats" / name
        first, second = (pressmark.import_files(path, [file]) for _ in range(2))
        assert sum(get_counts(first).values()) == second.read, name
        assert (get_counts(second).keys() - {"skipped", "rejected"}, second.generation) == (set(), 1), name


def test_sources_keep_the_same_id_apart(library):
    library.import_content([create_book(1)], source="town")
    library.import_content([create_book(1)], source="school")
    assert len(library.open()) == 2
    with pytest.raises(InputError, match=r"several sources have the id r1 \(school, town\)"):
        pressmark.delete_records(library.path, ["r1"])
    assert get_counts(pressmark.delete_records(library.path, ["r1", "r9"], source="town")) == {
        "deleted": 1,
        "skipped": 1,
    }
    assert library.read_record("r1").source == "school"


def test_two_spreadsheets_numbered_from_one_do_not_overwrite_each_other(library):
    library.import_content(create_sheet(ANIMALS), ".csv")
    before = read_files(library.path)
    with pytest.raises(InputError, match=r"6 records would be replaced by unrelated.*--source"):
        library.import_content(create_sheet(TRADES), ".csv")
    assert read_files(library.path) == before
    assert get_counts(library.import_content(create_sheet(TRADES), ".csv", source="trades")) == {"added": 6}
    assert get_counts(library.import_content(create_sheet(TRADES), ".csv", force=True)) == {"updated": 6}


def test_retitling_every_record_is_no_accident(library):
    library.import_content(create_books(6))
    assert get_counts(
        library.import_content([create_book(n, title=title) for n, title in enumerate(TRADES)])
    ) == {"updated": 6}


def test_different_works_under_one_number_are_both_kept_and_reported(library):
    report = library.import_content("No,Title\n1,Badgers\n1,Plumbing\n", ".csv")
    assert get_counts(report) == {"added": 2}
    assert {item.record.title for item in library.read_records().values()} == {"Badgers", "Plumbing"}
    assert "also has the id 1" in report.problems[0].cause


def test_a_koha_record_is_matched_by_its_own_number(library):
    library.import_content(make_marc("001 old", "245 10 $aSoil", "999 ## $c7$d7"), ".mrc")
    assert get_counts(
        library.import_content(make_marc("001 new", "245 10 $aSoils", "999 ## $c7$d7"), ".mrc")
    ) == {"updated": 1}


def test_holdings_join_their_record_in_either_order_and_can_be_deleted(library):
    assert get_counts(library.import_content(create_holdings("h1", "111") + create_bib(), ".mrc")) == {
        "added": 1,
        "updated": 1,
    }
    library.import_content(create_holdings("h2", "222"), ".mrc")
    assert library.read_record("b1").barcode == ("111", "222")
    assert get_counts(library.import_content(create_holdings("h1", "111") + create_bib(), ".mrc")) == {
        "skipped": 2
    }
    library.import_content(create_holdings("h1", "111", leader=HOLDINGS.replace("ny", "dy")), ".mrc")
    assert library.read_record("b1").barcode == ("222",)


def test_holdings_of_no_record_are_reported(library):
    report = library.import_content(create_holdings("h1", "111"), ".mrc")
    assert get_counts(report) == {"skipped": 1}
    assert "no record with the id b1" in report.problems[0].cause


def test_holdings_wait_for_their_record_and_join_it_once(library):
    library.import_content(create_holdings("h1", "111") + create_holdings("h2", "222"), ".mrc")
    library.import_content(create_holdings("h1", "333"), ".mrc")
    library.import_content(create_books(2))
    assert get_counts(library.import_content(create_bib(), ".mrc")) == {"added": 1, "updated": 2}
    assert sorted(library.read_record("b1").barcode) == ["222", "333"]
    pressmark.delete_records(library.path, "b1")
    library.import_content(create_bib(), ".mrc")
    assert library.read_record("b1").barcode == ()


def test_pending_holdings_wait_for_their_own_source(library):
    library.import_content(create_holdings("h1", "111"), ".mrc", source="east")
    library.import_content(create_bib(), ".mrc", source="west")
    assert library.read_record("b1").barcode == ()


@pytest.mark.parametrize(("undone", "expected"), [(1, ()), (2, ("111",))])
def test_undo_restores_pending_holdings(library, undone, expected):
    for content in (create_holdings("h1", "111"), create_bib())[:undone]:
        library.import_content(content, ".mrc")
    pressmark.undo_import(library.path, undone)
    library.import_content(create_bib(), ".mrc")
    assert library.read_record("b1").barcode == expected


def test_holdings_outlive_an_update_of_their_record_alone(library):
    run = create_holdings("h1", "111", "866 #0 $av.1-9$xBought cheap")
    library.import_content(create_bib("Soil survey", "866 #0 $aOld statement"), ".mrc")
    library.import_content(run, ".mrc")
    assert get_counts(
        library.import_content(create_bib("Soil survey", "866 #0 $aOld statement"), ".mrc")
    ) == {"skipped": 1}
    assert get_counts(library.import_content(create_bib("Soil surveys"), ".mrc")) == {"updated": 1}
    fresh = library.create_sibling("fresh")
    fresh.import_content(create_bib("Soil surveys") + run, ".mrc")
    assert library.read_state() == fresh.read_state()
    assert library.read_record("b1").holdings == ("v.1-9",)


def test_a_full_export_with_holdings_drops_those_that_it_lacks(library):
    library.import_content(create_bib() + create_holdings("h1", "111") + create_holdings("h2", "222"), ".mrc")
    library.import_content(create_bib() + create_holdings("h2", "222"), ".mrc", replace=True)
    assert library.read_record("b1").barcode == ("222",)


@pytest.mark.parametrize("suffix", [".mrc", ".xml", ".jsonl", ".csv", ".xlsx", ".ris", ".bib"])
def test_importing_an_export_never_unhides_or_redacts(library, suffix):
    library.import_content(
        [create_book(1), create_book(2, access="staff"), create_book(3, donor="Quillfeather")]
    )
    library.import_content(
        create_bib("Soil survey", "583 0# $aZanzibar") + make_marc("001 b2", "245 10 $aX", "942 ## $n1"),
        ".mrc",
    )
    exports = {view: library.write_file(b"", suffix) for view in ("public", "staff")}
    for view, file in exports.items():
        pressmark.export(library.open(view).records(), file)
    before = library.read_records("staff")
    pressmark.import_files(library.path, [exports["public"]])
    assert [library.read_records("staff")[item] for item in ("r3", "b1")] == [before["r3"], before["b1"]]

    for target in (library, library.create_sibling("elsewhere")):
        pressmark.import_files(target.path, [exports["staff"]])
        assert target.read_ids() == {"r1", "r3", "b1"}
        assert len(target.open()) == 3
        assert target.open().search("quillfeather OR zanzibar").total == 0


def test_an_old_redacted_copy_never_unhides(library):
    library.import_content([create_book(1, donor="Quillfeather")])
    export, other = library.write_file(b""), library.create_sibling("other")
    pressmark.export(library.open().records(), export)
    for target, hidden in ((library, create_book(1)), (other, create_book(1, **{"partial record": True}))):
        target.import_content([hidden | {"access": "staff"}])
        assert get_counts(pressmark.import_files(target.path, [export])) == {"skipped": 1}
        assert target.read_ids() == set()


def test_the_report_counts_hidden_records_and_warns_of_each_one_unhidden(library):
    assert (
        library.import_content(
            [create_book(1, access="staff"), create_book(2, donor="x"), create_book(3)]
        ).hidden
        == 1
    )
    (warning,) = library.import_content([create_book(1)]).problems
    assert (warning.place, "makes it public" in warning.cause) == ("id r1", True)


def test_a_deletion_meant_for_another_source_is_reported(library):
    library.import_content([create_book(1)], source="town")
    report = library.import_content([{"id": "r1", "deleted": True}, {"id": "r2", "deleted": True}])
    assert (get_counts(report), [problem.place for problem in report.problems]) == ({"skipped": 2}, ["id r1"])


def test_rows_that_differ_only_in_staff_values_keep_them_all(library):
    assert library.import_content("Title,Donor\nBadgers,Ann\nBadgers,Bo\n", ".csv").problems == []
    (stored,) = library.read_records("staff").values()
    assert stored.record.staff_notes == (("Donor", "Ann"), ("Donor", "Bo"))


@pytest.mark.parametrize("suffix", [".csv", ".ris", ".bib", ".jsonl"])
def test_an_edit_of_a_partial_export_is_refused_aloud(library, suffix):
    library.import_content([create_book(number, donor="Ash", notes=["One", "Two"]) for number in (1, 2, 3)])
    export = library.write_file(b"", suffix)
    pressmark.export(library.open().records(), export)
    export.write_bytes(export.read_bytes().replace(b"Writer 2", b"Author 2"))
    report = pressmark.import_files(library.path, [export])
    assert get_counts(report) == {"skipped": 3} and library.read_record("r2").author == ("Writer 2",)
    edit, *rest = report.problems
    assert "author was not taken" in edit.cause and "Partial record" in edit.cause
    assert (edit.file, edit.excerpt) == (str(export), create_book(2)["title"])
    assert [item.cause[:8] for item in rest] == ["2 of its"]


def test_deletions_of_records_never_held_are_counted_apart_from_unchanged_records(library):
    library.import_content([create_book(0), create_book(1)])
    report = library.import_content(
        [create_book(0), {"id": "r1", "deleted": True}, {"id": "r7", "deleted": True}]
    )
    assert (report.deleted, report.skipped, report.never_held) == (1, 2, 1)
