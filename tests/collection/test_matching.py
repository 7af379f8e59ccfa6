import pytest

import pressmark
from pressmark import collection

RECORDS = [
    {
        "id": "marsh",
        "title": "The salt marsh : a natural history",
        "author": "Varley, Nora, 1931-",
        "year": 1990,
        "isbn": "9780306406157",
        "cancelled_isbn": ["9780804429573"],
        "edition": "2nd ed.",
        "language": "eng",
    },
    {"id": "ebb", "title": "Ebbs", "author": "Quayle, Edmund", "year": 1961},
    {"id": "king", "title": "King Orm II", "author": "Quayle, Edmund"},
    {"id": "volume", "title": "Annals of the estuary, Volume 2", "author": "Okafor, Ada"},
    {"id": "comma", "title": "Mud, reeds, and Mr. Finch", "author": "Lindqvist, Bo"},
    {"id": "film", "title": "Slack water", "author": "Okafor, Ada", "type": "Video", "notes": "CafÃ©"},
    {"id": "variant", "title": "Neaps", "author": "OKAFOR, ADA"},
    {"id": "article", "title": "Silt transport in tidal creeks", "doi": "10.1000/silt.1", "type": "Article"},
    {
        "id": "hidden",
        "title": "Harbour dues",
        "author": "Okafor, Ada",
        "isbn": "9781861972712",
        "access": "staff",
    },
]


@pytest.fixture
def catalogue(create_catalogue):
    return create_catalogue(RECORDS, view="public")


def match_text(catalogue, text, query=""):
    rows = collection.match_list(catalogue, collection.parse_list_text(text), query).rows
    return [" ".join([row.status, *(record.id for record in row.records)]) for row in rows]


def test_rows_match_by_identifier_or_by_title_and_author(catalogue):
    expected = {
        ",,0-306-40615-2,": "held marsh",
        "Salt Marsh,Nora Varley,,": "held marsh",
        "The salt mrash,N. Varley,,1990": "held marsh",
        "The salt marsh,Nora Varely,,": "held marsh",
        "Ebss,Edmund Quayle,,": "held ebb",
        "The salt marsh,Nora Varley,,1975": "other_edition marsh",
        "The salt marsh,Nora Varley,9780804429573,": "other_edition marsh",
        ",,9780804429573,": "not_held marsh",
        "Bread ovens,Bo Lindqvist,9780306406157,": "uncertain marsh",
        "The salt marsh,Edmund Varley,,": "uncertain marsh",
        "Annals of the estuary,Ada Okafor,,": "uncertain volume",
        "Ebbs: the return,Edmund Quayle,,": "uncertain ebb",
        "Slack water,Ada Okafor,,": "uncertain film",
        "Ebbs,,,": "uncertain ebb",
        "Ebbs,Ada Okafor,,": "not_held ebb",
        "King Orm III,Edmund Quayle,,": "not_held",
        "Harbour dues,Ada Okafor,9781861972712,": "not_held",
    }
    results = match_text(catalogue, "\n".join(["Title,Author,ISBN,Year", *expected]))
    assert dict(zip(expected, results, strict=True)) == expected


def test_citations_match_in_any_style(catalogue):
    expected = {
        "[1] N. Varley, The Salt Marsh: A Natural History, 2nd ed. Hull: Heron, 1990.": "held marsh",
        "Varley, N. (1990). The salt marsh: A natural history (2nd ed.). Heron Press.": "held marsh",
        "Varley, Nora. The Salt Marsh. 3rd ed., Heron Press, 1990.": "other_edition marsh",
        "2. Quayle E. Ebbs. London: Heron; 1975.": "other_edition ebb",
        "Ebbs by Edmund Quayle": "held ebb",
        "Ebss by Edmund Quayle": "held ebb",
        "Quale. Ebbs.": "held ebb",
        "Quayle, Edmund, 1901-1980. Ebbs.": "held ebb",
        "Edmund Quayle. Ebbs — Volme 2.": "uncertain ebb",
        "Edmund Quayle. Spring tides, neap floods, ebbs.": "uncertain ebb",
        "Edmund Quayle. Floods (Ebbs, #2).": "not_held",
        "Quayle, E. (1961). Floods (Ebbs, no. 2). Heron.": "not_held",
        "Edmund Quayle. Ebbs, Floods and other poems.": "not_held",
        "Bo Lindqvist - Mud, Reeds, and Mr. Finch": "held comma",
        "“The slat marsh” / Nora Varley": "held marsh",
        "Okafor, A. Annals of the estuary. Vol. 2.": "held volume",
        "https://doi.org/10.1000/SILT.1.": "held article",
        "ISBN 978-0-306-40615-7": "held marsh",
        "9780306406158": "uncertain",
        "9781861972712": "not_held",
        "Varley, N. (1990). Bread ovens of the salt marsh people. Heron Press.": "not_held",
    }
    assert dict(zip(expected, match_text(catalogue, "\n".join(expected)), strict=True)) == expected


@pytest.mark.parametrize("suffix", [".ris", ".bib", ".xlsx", ".csv", ".mrc", ".jsonl"])
def test_an_export_of_the_catalogue_is_held(catalogue, tmp_path, suffix):
    pressmark.export(catalogue.records(), tmp_path / f"list{suffix}")
    report = collection.match_list(catalogue, collection.read_list_file(tmp_path / f"list{suffix}"))
    assert report.counts == {"held": len(catalogue), "other_edition": 0, "uncertain": 0, "not_held": 0}


def test_a_word_of_a_body_s_name_is_not_taken_for_the_title(create_catalogue):
    catalogue = create_catalogue([{"id": "port", "title": "Harbours", "author": "Estuary Council"}])
    text = "Estuary Council. Harbours.\nEstuary Council. Harbours. Dredging Committee. Minutes of meetings."
    assert match_text(catalogue, text) == ["held port", "uncertain port"]


def test_a_misspelt_part_of_a_hyphenated_word_is_found_among_many_works(create_catalogue):
    titles = ["The mud-larks", *(f"Tale {number}" for number in range(40))]
    catalogue = create_catalogue([{"id": title, "title": title, "author": "Quayle, E."} for title in titles])
    assert match_text(catalogue, "Title,Author\nThe mud-lakrs,E. Quayle") == ["held The mud-larks"]


def test_worker_processes_give_the_same_matches_and_findings(catalogue, monkeypatch):
    entries = collection.parse_list_text("Ebbs by Edmund Quayle\nAda Okafor. Harbour dues.\n0306406152")

    def run_tools():
        issues = collection.check_quality(catalogue).issues
        return collection.match_list(catalogue, entries).rows, [
            (issue.count, issue.findings) for issue in issues
        ]

    expected = run_tools()
    monkeypatch.setattr("pressmark.collection.workers.MIN_PARALLEL_RECORDS", 1)
    monkeypatch.setattr("pressmark.collection.matching.matcher._MIN_PARALLEL_ENTRIES", 1)
    assert run_tools() == expected


def test_the_requested_edition_is_found_among_many(create_catalogue):
    records = [
        {"id": str(year), "title": "Ebbs", "author": "Quayle, E.", "year": year} for year in range(1900, 1990)
    ]
    text = "Quayle, E. (1903). Ebbs.\nQuayle, E. (1985). Ebbs."
    assert match_text(create_catalogue(records), text) == ["held 1903", "held 1985"]


def test_only_the_matches_of_the_query_are_held(catalogue, cancel):
    assert match_text(catalogue, "Ebbs by Edmund Quayle\n9780306406157", "year:1961") == [
        "held ebb",
        "not_held",
    ]
    with pytest.raises(pressmark.CancelledError):
        collection.match_list(catalogue, collection.parse_list_text("Ebbs"), progress=cancel)


@pytest.mark.parametrize("heading", ["ISBN", "isbn13", "ISBN-13,Price", "Title,ISBN"])
def test_a_heading_is_not_an_entry(catalogue, heading):
    row = ",9780306406157" if heading.startswith("Title") else "9780306406157"
    assert match_text(catalogue, f"{heading}\n{row}") == ["held marsh"]


def test_the_isbn_check_agrees_with_the_match(catalogue):
    text = "9780306406157\n9780804429573\n9781861972712"
    checks = pressmark.check_isbns(catalogue, text)
    assert [check.status for check in checks] == ["held", "not held", "not held"]
    assert "cancelled" in checks[1].note
    assert match_text(catalogue, text) == ["held marsh", "not_held marsh", "not_held"]


@pytest.mark.parametrize("content", [bytes(range(256)) * 4, b"%PDF-1.4 text", b"PK\x03\x04 cut off"])
def test_an_unreadable_file_is_refused_by_name(tmp_path, content):
    (path := tmp_path / "gift.dat").write_bytes(content)
    with pytest.raises(pressmark.InputError, match=r"gift\.dat"):
        collection.read_list_file(path)
