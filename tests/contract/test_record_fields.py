"""Names, series, editions, statuses, dates, classes and MARC subfields, in both backends.

Every expected value is read off the records below. They arrive in two imports, and so in several segments.
"""

import os
import uuid

import pytest

import pressmark
from pressmark.util import monitor_searches
from tests.cluster.helpers import send_request
from tests.formats.builders import make_field_008, make_marc


def make_record(record_id, year, title, *fields):
    return make_marc(f"001 {record_id}", make_field_008(f"s{year}    "), f"245 00 $a{title}", *fields)


FIRST_IMPORT = [
    make_record(
        "a1",
        1990,
        "Persuasion",
        "050 00 $aPR4034$b.P4",
        "082 00 $a823/.7",
        "100 1# $aAusten, Jane,$d1775-1817.",
        "250 ## $aFourth ed.",
        "260 ## $aBath :$bQuay,$c1990.",
        "650 #0 $aHarbors.",
        "952 ## $aMAIN$bMAIN$oML3506 .G5$p101$d2026-11-30$q2099-01-01",
        "952 ## $aEAST$bEAST$oML3506 .G5$p102$d2026-12-05",
    ),
    make_record(
        "s1",
        1950,
        "Tide tables",
        "100 1# $aSmith, John,$d1900-1960.",
        "490 0# $aAlmanacs ;$v1",
        "490 0# $aEstuary papers ;$vno. 10",
        "650 #0 $aHarbors$zKent.",
        "650 #0 $aBees$xBehavior.",
        "590 ## $aSigned by the author.",
        "952 ## $aMAIN$bMAIN$oML3561 .J3$p103$d2026-12-20",
    ),
    make_record(
        "s2",
        1850,
        "Marsh walks",
        "100 1# $aSmith, John,$d1800-1870.",
        "490 0# $aEstuary papers ;$vno. 9",
        "650 #0 $aHarbors of refuge.",
        "650 #0 $aInsects$xBees.",
        "991 ## $aDonor Quayle",
        "952 ## $aMAIN$bMAIN$oML3562 .A1$p104$d2027-01-02$11",
    ),
    make_record("w1", 1980, "Hive notes", "100 1# $aBrown, Ann.", "650 #0 $aAbeilles sauvées."),
]
SECOND_IMPORT = """id,title,author,year,series
a2,Emma,Jane Austen,2005,
a3,Emma,"Austen, Jane",2010,
s3,Salt pans,John Smith,1999,Estuary papers #2
w2,Poems,Robert Browning,1970,
"""


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def location(request, tmp_path_factory):
    directory, name = tmp_path_factory.mktemp("fields"), f"test-{uuid.uuid4().hex[:12]}"
    server = os.environ.get("PRESSMARK_CLUSTER_URL")
    if request.param == "cluster" and not server:
        pytest.skip("there is no OpenSearch in PRESSMARK_CLUSTER_URL")
    path = f"{server}/{name}-0" if request.param == "cluster" else directory / "catalogue"
    (directory / "first.mrc").write_bytes(b"".join(FIRST_IMPORT))
    (directory / "second.csv").write_text(SECOND_IMPORT, encoding="utf-8")
    pressmark.import_files(path, [directory / "first.mrc"], preset="koha")
    pressmark.import_files(path, [directory / "second.csv"])
    yield path
    if request.param == "cluster":
        send_request(path, "DELETE", f"/{name}-*")


@pytest.fixture(scope="module")
def catalogue(location):
    with pressmark.open(location) as opened:
        yield opened


def search_ids(catalogue, query="", **options):
    return [hit.record.id for hit in catalogue.search(query, match="all", **options).hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('name:"Jane Austen"', "a1 a2 a3"),
        ('name:"austen, jane, 1775-1817"', "a1 a2 a3"),
        ('name:"Austen, Jane, 1900-1950"', "a2 a3"),
        ('name:"Smith, John, 1900-1960"', "s1"),
        ('name:"Smith, John, 1900-"', "s1"),
        ('name:"John Smith"', "s3"),
        ("author:browning", "w2"),
        ("browning", "w2"),
        ("brown", "w1"),
        ("estuary papers 10", "s1"),
        ('series:="Estuary papers"', "s1 s2 s3"),
        ('"4th edition" bath 1990', "a1"),
        ("subject:*", "a1 s1 s2 w1"),
        ("NOT subject:*", "a2 a3 s3 w2"),
        ("publisher:*", "a1"),
        ("call:* -lc_class:*", ""),
        ("status:*", "a1 s1 s2"),
        ("call:ML3506..ML3561", "a1 s1"),
        ("call:ML3561..", "s1 s2"),
        ('call:"ML3506 .G6".."ML3562 .A1"', "s1 s2"),
        ("call:ML3561..ML3506", "a1 s1"),
        ("call:PR4034", "a1"),
        ("call:PR1..PR9999", ""),
        ("added:2026-12..", "s1 s2"),
        ("added:..2026", "a1 s1 w1"),
        ("added:2026-12-20", "s1"),
        ("status:available", "a1 s1"),
        ('status:"checked out"', "a1"),
        ("status:lost", "s2"),
        ("lc_class:ml dewey_class:823", "a1"),
        ("marc.650a:bees", "s1"),
        ("marc.650:bees", "s1 s2"),
        ("marc.650a:bee", ""),
        ("marc.6xx:harb*", "a1 s1 s2"),
        ('marc.650:"harbors kent"', "s1"),
        ('marc.650a:="harbors"', "a1 s1"),
        ("marc.650a:sauvees", "w1"),
        ("marc.650z:*", "s1"),
        ("marc.590:*", "s1"),
        ("marc.001:s?", ""),
        ("marc.001:s*", "s1 s2"),
        ("smith NOT marc.590:*", "s2 s3"),
        ("emma OR marc.650x:(bees OR wasps)", "a2 a3 s2"),
        ("marc.991:*", ""),
        ("marc.991a:quayle", ""),
    ],
)
def test_query_matches(catalogue, query, expected):
    assert sorted(search_ids(catalogue, query)) == expected.split()


def test_staff_view_searches_private_marc(location):
    with pressmark.open(location, view="staff") as staff:
        assert search_ids(staff, "marc.991a:quayle") == ["s2"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"author": ["Jane Austen"]}, "a1 a2 a3"),
        ({"subject": ["Harbors"]}, "a1 s1"),
        ({"subject": ["Harbors -- Kent"]}, "s1"),
        ({"added": ("2026-12-01", None)}, "s1 s2"),
        ({"added": ["2026-11", "2027"]}, "a1 s2"),
        ({"-has": ["subject", "series"]}, "a2 a3 w2"),
        ({"status": ["available"], "location": ["main"]}, "s1"),
        ({"status": ["available"], "location": ["EAST"]}, "a1"),
    ],
)
def test_filter_matches(catalogue, filters, expected):
    assert sorted(search_ids(catalogue, filters=filters)) == expected.split()


def test_facet_counts_equal_filter_totals(catalogue):
    facets = catalogue.search("", facets=["author", "subject", "status", "lc_class", "dewey_class"]).facets
    assert facets["author"] == {
        "Austen, Jane, 1775-1817": 3,
        "Brown, Ann": 1,
        "Robert Browning": 1,
        "John Smith": 1,
        "Smith, John, 1800-1870": 1,
        "Smith, John, 1900-1960": 1,
    }
    assert facets["status"] == {"available": 2, "lost": 1, "on loan": 1}
    assert (facets["lc_class"], facets["dewey_class"]) == ({"ML": 3}, {"820": 1})
    for name, counts in facets.items():
        assert counts == {value: catalogue.search("", filters={name: [value]}).total for value in counts}


@pytest.mark.parametrize(
    ("query", "sort", "expected"),
    [
        ("", "author", "a2 a3 a1 w1 w2 s2 s3 s1"),
        ("estuary", "series", "s3 s2 s1"),
        ("estuary", "-series", "s1 s2 s3"),
        ("smith", "-added", "s2 s1 s3"),
        ("smith", "status", "s1 s2 s3"),
        ("smith", "-status", "s2 s1 s3"),
        ("call:* OR hive", "call_number", "a1 s1 s2 w1"),
        ("title:emma", "relevance", "a3 a2"),
    ],
)
def test_sort_order(catalogue, query, sort, expected):
    assert search_ids(catalogue, query, sort=sort) == expected.split()


def test_browse_lists_each_author_once(catalogue):
    assert [(heading.text, heading.records) for heading in catalogue.browse("author")] == [
        ("Austen, Jane, 1775-1817", 3),
        ("Brown, Ann", 1),
        ("Robert Browning", 1),
        ("John Smith", 1),
        ("Smith, John, 1800-1870", 1),
        ("Smith, John, 1900-1960", 1),
    ]
    assert [heading.text for heading in catalogue.browse("author", "Robert Browning", before=1, after=1)] == [
        "Brown, Ann",
        "Robert Browning",
    ]


@pytest.mark.parametrize("text", ["aus", "austen, j", "jan", "jane aus"])
def test_completion_lists_each_author_once(catalogue, text):
    completions = [(heading.text, heading.records) for heading in catalogue.complete(text)]
    assert completions == [("Austen, Jane, 1775-1817", 3)]


def test_author_link_finds_every_form(catalogue):
    assert search_ids(catalogue, pressmark.heading_query("author", "Jane Austen")) == ["a1", "a2", "a3"]


def test_marc_scan_reads_only_the_other_clauses_matches(catalogue):
    reports = []
    with monitor_searches(progress=reports.append):
        assert search_ids(catalogue, "walks marc.490v:9") == ["s2"]
    assert (reports[-1].records, reports[-1].fraction) == (1, 1)


def test_marc_scan_can_be_cancelled(catalogue):
    def cancel(_):
        raise pressmark.CancelledError

    with monitor_searches(progress=cancel), pytest.raises(pressmark.CancelledError):
        catalogue.search("marc.245a:tide")
    assert search_ids(catalogue, "marc.245a:tide") == ["s1"]
