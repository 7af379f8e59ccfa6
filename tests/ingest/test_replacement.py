"""A record is replaced only by a later version of itself, and keeps its copies."""

from itertools import permutations

import pytest

import pressmark
from pressmark import InputError
from pressmark.ingest.record_matching import is_deleted_by, is_revision
from pressmark.records.holdings import join_holdings
from pressmark.records.parse_results import Deletion, Holdings, ParsedRecord, StoredRecord
from pressmark.records.record import Copy, Record
from tests.formats.builders import make_marc
from tests.ingest.library import HOLDINGS, get_counts

DELETED = "00000dam a2200000 a 4500"


def create_marc(title, *fields, year=None, number="1", **options):
    version = [f"005 {year}0101000000.0"] if year else []
    return make_marc(f"001 {number}", "003 TOWN", *version, f"245 10 $a{title}", *fields, **options)


def create_item(barcode, *subfields):
    return f"952 ## $aMain$p{barcode}{''.join(subfields)}"


def create_oai_page(*records, token="", next_token=""):
    """Each record is (number, day, title), where no title means that it is deleted."""
    elements = []
    for number, day, title in records:
        header = f"<identifier>oai:town.example:x/{number}</identifier><datestamp>2020-01-0{day}</datestamp>"
        metadata = (
            '<metadata><record xmlns="http://www.loc.gov/MARC21/slim">'
            "<leader>00000nam a2200000 a 4500</leader>"
            f'<controlfield tag="001">in{number}</controlfield><controlfield tag="003">TOWN</controlfield>'
            f'<datafield tag="245" ind1="0" ind2="0"><subfield code="a">{title}</subfield></datafield>'
            "</record></metadata>"
        )
        status = "" if title else ' status="deleted"'
        elements.append(f"<record><header{status}>{header}</header>{metadata if title else ''}</record>")
    request = f'resumptionToken="{token}"' if token else 'metadataPrefix="marc21"'
    return (
        f'<OAI-PMH><request verb="ListRecords" {request}>https://town.example/oai</request><ListRecords>'
        f"{''.join(elements)}<resumptionToken>{next_token}</resumptionToken></ListRecords></OAI-PMH>"
    )


def get_titles(library, view="staff"):
    with library.open(view) as catalogue:
        return sorted(stored.record.title for stored in catalogue.records())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("Emma", "Austen, Jane"), ("EMMA.", "J. Austen"), True),
        (("Soil survy", "Cole"), ("Soil survey", "Cole"), True),
        (("Soil survey", "Cole"), ("Soil survey : a guide", "Cole"), True),
        (("Hobbit", "Tolkien"), ("The hobbit", "Tolkein"), False),
        (("Hobbit", "Tolkien"), ("Hobbit", "Tolkein"), True),
        (("Emma", "Austen"), ("Persuasion", "Austen"), False),
        (("Poems", "John Keats"), ("Poems", "Percy Shelley"), False),
        (("Poems", "Smith, John"), ("Poems", "Smith, Jane"), False),
        (("Dune", "Herbert"), ("Dune Messiah", "Herbert"), False),
        (("Minutes, volume XVIII", ""), ("Minutes, volume XVII", ""), False),
        (("Report 19901", ""), ("Report 19902", ""), False),
        (("The cat", ""), ("The hat", ""), False),
    ],
)
def test_a_row_is_a_revision_only_of_the_same_work(old, new, expected):
    records = (Record("1", title, author=(author,) * bool(author)) for title, author in (old, new))
    assert is_revision(*records) == expected


def test_ids_of_works_that_share_a_number_do_not_depend_on_row_order(library):
    rows = ("1,Poems,Keats\n", "1,Poems,Shelley\n", "1,Dune,Herbert\n")
    library.import_content("No,Title,Author\n" + "".join(rows), ".csv")
    expected = library.read_records()
    assert len(expected) == 3
    for index, order in enumerate(list(permutations(rows))[1::2]):
        other, content = library.create_sibling(f"order-{index}"), "No,Title,Author\n" + "".join(order)
        other.import_content(content, ".csv")
        assert other.read_records() == expected
        assert get_counts(library.import_content(content, ".csv")) == {"skipped": 3}
    for row in rows:
        assert get_counts(library.import_content("No,Title,Author\n" + row, ".csv")) == {"skipped": 1}


def test_a_conflict_is_listed_refused_and_resolved_either_way(library):
    library.import_content("No,Title,Author\n1,Emma,Austen\n", ".csv")
    later = "No,Title,Author\n1,Persuasion,Austen\n"
    (conflict,) = library.import_content(later, ".csv", dry_run=True).conflicts
    assert (conflict.id, conflict.existing_title, conflict.new_title) == ("1", "Emma", "Persuasion")
    with pytest.raises(InputError, match="keep-both"):
        library.import_content(later, ".csv")
    assert get_counts(library.import_content(later, ".csv", on_conflict="keep-both")) == {"added": 1}
    assert get_counts(library.import_content(later, ".csv")) == {"skipped": 1}
    assert get_counts(library.import_content("No,Title\n1,Kim\n", ".csv", on_conflict="replace")) == {
        "updated": 1
    }
    assert get_titles(library) == ["Kim", "Persuasion"]
    with pytest.raises(InputError, match="on_conflict cannot be"):
        library.import_content(later, ".csv", on_conflict="merge")


def test_a_system_key_proves_identity_unless_most_of_them_collide(library):
    def create_export(*titles):
        return b"".join(create_marc(title, number=index) for index, title in enumerate(titles))

    library.import_content(create_export("Badgers", "Otters", "Herons", "Stoats", "Newts"), ".mrc")
    assert get_counts(library.import_content(create_export("Weasels"), ".mrc")) == {"updated": 1}
    with pytest.raises(InputError, match="5 records would be replaced"):
        library.import_content(create_export("Plumbing", "Joinery", "Masonry", "Roofing", "Glazing"), ".mrc")


def test_an_older_version_or_deletion_changes_nothing_without_force(library):
    old, new = create_marc("Draft", year=2020), create_marc("Final", "942 ## $n1", year=2024)
    assert get_counts(library.import_content(new + old, ".mrc")) == {"added": 1, "skipped": 1}
    for content in (old, create_marc("Draft", year=2021, leader=DELETED)):
        report = library.import_content(content, ".mrc")
        assert (get_counts(report), report.outdated) == ({"skipped": 1}, 1)
        assert (get_titles(library), get_titles(library, "public")) == (["Final"], [])
    library.import_content(old, ".mrc", force=True)
    assert get_titles(library, "public") == ["Draft"]


def test_parts_of_a_marc_record_are_joined_in_the_record_and_its_original(library):
    parts = [create_item("111"), create_item("222", "$xWater damage"), create_item("333")]
    content = b"".join(create_marc("Times", item, "999 ## $c1$d1") for item in parts)
    library.import_content(content, ".mrc")
    public = library.read_records()["1"]
    assert public.record.barcode == ("111", "222", "333")
    assert all(barcode in public.original for barcode in (b"111", b"222", b"333"))
    assert b"Water damage" not in public.original
    assert b"Water damage" in library.read_records("staff")["1"].original
    assert get_counts(library.import_content(content, ".mrc")) == {"skipped": 3}


def test_an_export_without_items_keeps_the_copies_and_one_with_fewer_lists_the_loss(library):
    key = "999 ## $c1$d1"
    library.import_content(
        create_marc("Times", create_item("111"), create_item("222"), key, year=2020), ".mrc"
    )
    library.import_content(create_marc("The times", key, year=2021), ".mrc")
    assert (library.read_record("1").title, library.read_record("1").barcode) == ("The times", ("111", "222"))
    report = library.import_content(create_marc("The times", create_item("222"), key, year=2022), ".mrc")
    assert [change.detail for change in report.changes if change.kind == "copies removed"] == ["111"]


def test_a_spreadsheet_drops_copies_only_as_a_full_export(library):
    header = "Id,Title,Barcode,Location\n"
    library.import_content(header + "1,Emma,111,East\n1,Emma,222,West\n", ".csv")
    library.import_content(header + "1,Emma,222,North\n", ".csv")
    copies = [(copy.barcode, copy.location) for copy in library.read_record("1").copies]
    assert copies == [("111", "East"), ("222", "North")]
    library.import_content(header + "1,Emma,222,North\n", ".csv", replace=True)
    assert library.read_record("1").barcode == ("222",)


def test_holdings_that_share_the_records_001_add_up(library):
    statements = [
        make_marc("001 1", "004 OLD7", f"852 ## $b{branch}", f"866 #0 $a{run}", leader=HOLDINGS)
        for branch, run in (("East", "v.1-9"), ("West", "v.10-12"))
    ]
    content = create_marc("Times") + b"".join(statements)
    library.import_content(content, ".mrc")
    assert (library.read_record("1").holdings, library.read_record("1").location) == (
        ("v.1-9", "v.10-12"),
        ("East", "West"),
    )
    assert get_counts(library.import_content(content, ".mrc")) == {"skipped": 3}


def test_joining_holdings_reads_each_copy_a_constant_number_of_times():
    read_count = 0

    class CountedId(str):
        __slots__ = ()

        def __hash__(self):
            return super().__hash__()

        def __eq__(self, other):
            nonlocal read_count
            read_count += 1
            return super().__eq__(other)

    holdings = [
        Holdings("", "", "1", (Copy(barcode=key, holdings_id=CountedId(key)),), holdings_id=key)
        for key in map(str, range(1000))
    ]
    joined = join_holdings(ParsedRecord("", StoredRecord(Record("1"))), holdings)
    assert join_holdings(joined, holdings) == joined
    assert len(joined.unredacted.record.copies) == 1000
    assert read_count < 10_000


@pytest.mark.parametrize("is_one_import", [False, True])
def test_a_koha_record_is_found_after_its_003_changes(library, is_one_import):
    before = make_marc("001 7", "003 OSt", "245 10 $aTides", "999 ## $c7$d7")
    after = make_marc("001 ocm9", "003 OCoLC", "245 10 $aTides", "942 ## $n1", "999 ## $c7$d7")
    for content in [before + after] if is_one_import else [before, after]:
        library.import_content(content, ".mrc")
    assert (get_titles(library), get_titles(library, "public")) == (["Tides"], [])


def test_record_7_of_another_koha_library_is_another_record(library):
    library.import_content(make_marc("001 7", "003 EAST", "245 10 $aTides", "999 ## $c7$d7"), ".mrc")
    library.import_content(make_marc("001 7", "003 WEST", "245 10 $aJoinery", "999 ## $c7$d7"), ".mrc")
    library.import_content(make_marc("001 7", "245 10 $aTides", "999 ## $c7$d7"), ".mrc", source="north")
    assert get_titles(library) == ["Joinery", "Tides", "Tides"]


@pytest.mark.parametrize(
    "later_row",
    ["Birds of prey,Moss,,3001,1990", "Birds : a guide,Moss,9781912345670,,1990", "Birds,Moss,,,"],
    ids=["barcode", "isbn", "title and author"],
)
def test_a_row_without_an_id_updates_its_record(library, later_row):
    header = "Title,Author,ISBN,Barcode,Year,Access\n"
    library.import_content(header + "Birds,Moss,9781912345670,3001,1990,\n", ".csv")
    ids = library.read_ids()
    assert get_counts(library.import_content(f"{header}{later_row},staff\n", ".csv")) == {"updated": 1}
    assert (library.read_ids("staff"), library.read_ids()) == (ids, set())


def test_rows_without_ids_that_differ_in_year_or_notes_are_different_records(library):
    header = "Title,Year,Notes,Access\n"
    library.import_content(header + "".join(f"Minutes,{year},,\n" for year in range(1900, 1960)), ".csv")
    assert get_counts(library.import_content(header + "Minutes,1930,,staff\nMinutes,1960,,\n", ".csv")) == {
        "added": 1,
        "updated": 1,
    }
    assert get_counts(library.import_content(header + "Letter,,To Ann,\n", ".csv")) == {"added": 1}
    assert get_counts(library.import_content(header + "Letter,,To Bo,\n", ".csv")) == {"added": 1}
    assert (len(library.read_ids()), len(library.read_ids("staff"))) == (62, 63)


def test_rows_that_were_stored_apart_become_the_copies_of_one_record(library, monkeypatch):
    content = "Title,Author,Barcode\nBirds,Moss,3001\nBirds,Moss,3002\n"
    with monkeypatch.context() as patch:
        # Format 1 knew a row only by the hash of all its content.
        patch.setattr("pressmark.ingest.worker.compute_description_hash", lambda record: record.id)
        assert library.import_content(content, ".csv").added == 2
    library.import_content(content, ".csv")
    assert [stored.record.barcode for stored in library.read_records().values()] == [("3001", "3002")]


def test_an_oai_deletion_finds_its_record_unless_it_is_older(library):
    library.import_content(create_oai_page((1, 2, "Tides"), (2, 5, "Mills"), (3, 2, "Weirs")), ".xml")
    report = library.import_content(create_oai_page((1, 3, ""), (2, 3, ""), (9, 3, ""), token="p2"), ".xml")
    assert (report.deleted, report.outdated, report.never_held) == (1, 1, 1)
    assert get_titles(library) == ["Mills", "Weirs"]


def test_a_deletion_with_a_reused_number_deletes_only_its_own_work(library):
    library.import_content("No,Title\n1,Emma\n1,Kim\n", ".csv")
    library.import_content(make_marc("001 7", "003 EAST", "245 10 $aTides", "999 ## $c7$d7"), ".mrc")
    library.import_content("No,Title,Deleted\n1,Joinery,yes\n", ".csv")
    library.import_content(make_marc("003 WEST", "245 10 $aMills", "999 ## $c7$d7", leader=DELETED), ".mrc")
    assert get_titles(library) == ["Emma", "Kim", "Tides"]
    library.import_content("No,Title,Deleted\n1,Kim,yes\n", ".csv")
    assert get_titles(library) == ["Emma", "Tides"]


@pytest.mark.parametrize(("title", "expected"), [("Tides", True), ("Mills", False), ("", False)])
def test_a_koha_deletion_from_another_source_needs_the_title(title, expected):
    record = Record("7", "Tides", "EAST", id_origin="system", alternate_ids=("koha:7",))
    assert is_deleted_by(record, Deletion("", "OCoLC", "7", "koha:7", title=title)) == expected


def test_only_a_complete_chain_of_pages_is_a_full_export(library):
    library.import_content(create_oai_page((1, 1, "Tides"), (2, 1, "Mills"), (3, 1, "Weirs")), ".xml")
    pages = [
        library.write_file(create_oai_page((1, 1, "Tides"), next_token="p2"), ".xml"),
        library.write_file(create_oai_page((2, 1, "Mills"), token="p2"), ".xml"),
    ]
    for page in pages:
        with pytest.raises(InputError, match="not a full export"):
            pressmark.import_files(library.path, [page], replace=True, force=True)
    assert pressmark.import_files(library.path, pages, replace=True).deleted == 1
    assert get_titles(library) == ["Mills", "Tides"]
