import pytest

from tests.search.work_cases import SHELF


@pytest.fixture
def works_path(run_cli, records_file, tmp_path):
    run_cli("import", tmp_path / "shelf", records_file(SHELF), "--source", "main")
    return tmp_path / "shelf"


def test_a_grouped_search_prints_one_row_for_a_work(run_cli, works_path):
    stdout = run_cli("search", works_path, "marsh", "--group", "work", "--sort", "year").stdout
    assert stdout.startswith("2 works in 3 records for marsh")
    assert (
        "2 editions | Book, Audiobook | 1961-2004\n       Salt Marsh | Nora Varley | 2004 | id audio\n"
        in stdout
    )
    page = run_cli("search", works_path, "marsh", "--group", "work", "--sort", "year", "--json").json
    assert (page["total"], page["record_total"], page["hits"][0]["years"]) == (2, 3, [1961, 2004])
    assert [[record["id"] for record in hit["editions"]] for hit in page["hits"]] == [
        ["book", "audio"],
        ["film"],
    ]


def test_works_are_joined_split_and_reset(run_cli, works_path):
    def get_edition_ids():
        return [
            record["id"] for record in run_cli("works", "show", works_path, "book", "--json").json["editions"]
        ]

    assert (
        run_cli("works", "join", works_path, "book", "--record", "main", "retitled", "--json").json["records"]
        == 2
    )
    assert get_edition_ids() == ["audio", "book", "retitled"]
    assert run_cli("works", "split", works_path, "audio").stdout == "Split off 1 record.\n"
    assert get_edition_ids() == ["book", "retitled"]
    run_cli("works", "reset", works_path, "audio", "book")
    assert get_edition_ids() == ["audio", "book"]
    assert "at least 2" in run_cli("works", "join", works_path, "book").error_line
