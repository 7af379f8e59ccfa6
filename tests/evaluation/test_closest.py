import pytest

import pressmark

QUERY = "soil survey"
# The only match has the words in its notes, so it scores less than the closest others do.
RECORDS = [
    {"id": "match", "title": "Field notes", "notes": "A survey of many things, and among them of soil"},
    {"id": "soil", "title": "Soil", "subject": "Soil", "abstract": "Soil, soil and soil"},
    {"id": "survey", "title": "A general survey of the birds of Kent"},
    {"id": "bread", "title": "Baking bread"},
    {"id": "hidden", "title": "Soil", "access": "staff"},
]
JUDGMENTS = pressmark.Judgments({"1": pressmark.JudgedQuery(QUERY)}, {"1": {"soil": 1}})


@pytest.fixture
def catalogue(catalogue_of):
    return catalogue_of(RECORDS)


def test_run_file_has_the_displayed_order(catalogue, run_cli, tmp_path):
    queries, qrels, run_file = (tmp_path / name for name in ("queries.jsonl", "qrels.tsv", "out.run"))
    pressmark.write_judgments(JUDGMENTS, queries, qrels)
    result = run_cli(
        "evaluate", catalogue.path, "--queries", queries, "--qrels", qrels, "--run", run_file, "--json"
    )
    rows = [line.split() for line in run_file.read_text().splitlines()]
    page = catalogue.search(QUERY, closest=True)
    displayed = [hit.record.id for hit in (*page.hits, *page.closest)]
    assert [row[2] for row in rows] == displayed == ["match", "soil", "survey"]
    assert float(rows[0][4]) > float(rows[1][4]) > float(rows[2][4])
    assert result.json["measures"]["MRR"] == 1 / 2


@pytest.mark.parametrize("options", [{"match": "all"}, {"closest": False}])
def test_options_exclude_the_closest_others(catalogue, options):
    assert pressmark.evaluate(catalogue, JUDGMENTS, **options).means["MRR"] == 0


def test_check_counts_the_closest_others(catalogue):
    for record_id in ("soil", "bread"):
        pressmark.pin_check(catalogue, QUERY, catalogue.record(record_id), within=2)
    ranks = {result.check.id: (result.rank, result.passed) for result in pressmark.run_checks(catalogue)}
    assert ranks == {"soil": (2, True), "bread": (None, False)}
