import json

import pytest

import pressmark

BOOKS = [
    {"id": "a", "title": "Soil"},
    {"id": "b b", "title": "Ground", "subject": "Soil"},
    {"id": "c", "title": "Rivers"},
    {"id": "d", "title": "Soil minutes", "access": "staff"},
]


@pytest.fixture
def catalogue(catalogue_of):
    return catalogue_of(BOOKS)


def get_pool_grades(catalogue, query):
    return [(item.record.id, item.grade) for item in pressmark.pool(catalogue, query)]


def test_pool_merges_rankings_with_unjudged_records_first(catalogue):
    assert {name for name, _ in get_pool_grades(catalogue, "soil rivers")} == {"a", "b b", "c"}
    pressmark.judge(catalogue, "soil ", catalogue.record("a"), 3)
    assert get_pool_grades(catalogue, "soil") == [("b b", None), ("a", 3)]
    pressmark.judge(catalogue, "soil", catalogue.record("b b"), 2)
    pressmark.judge(catalogue, "soil", catalogue.record("a"), None)
    assert pressmark.evaluate(catalogue, pressmark.judgments(catalogue.path)).means["MRR"] == 1 / 2


def test_equal_ids_from_two_sources_are_judged_separately(catalogue, tmp_path):
    (tmp_path / "more.jsonl").write_text(json.dumps({"id": "a", "title": "Soil maps"}), encoding="utf-8")
    pressmark.import_files(catalogue.path, [tmp_path / "more.jsonl"], source="branch")
    with pressmark.open(catalogue.path) as both:
        pressmark.judge(both, "soil", both.record("a", "branch"), 3)
        rank = [hit.record.source for hit in both.search("soil").hits].index("branch") + 1
        assert rank > 1
        assert pressmark.evaluate(both, pressmark.judgments(both.path)).means["MRR"] == 1 / rank


def test_import_preserves_existing_grades_and_queries(catalogue):
    pressmark.judge(catalogue, "soil", catalogue.record("a"), 3)
    queries = {"1": pressmark.JudgedQuery("rivers"), "9": pressmark.JudgedQuery("soil")}
    added = pressmark.Judgments(queries, {"1": {"c": 1}, "9": {"a": 0, "c": 0}})
    assert pressmark.add_judgments(catalogue.path, added) == 2
    pressmark.rebuild(catalogue.path)
    stored = pressmark.judgments(catalogue.path)
    by_text = {stored.queries[name].text: grades for name, grades in stored.grades.items()}
    assert by_text == {"soil": {"a": 3, "c": 0}, "rivers": {"c": 1}}


def test_corrupt_store_is_never_overwritten(catalogue):
    pressmark.judge(catalogue, "soil", catalogue.record("a"), 3)
    file = catalogue.path / "librarian" / "relevance.json"
    file.write_bytes(truncated := file.read_bytes()[:-9])
    with pytest.raises(pressmark.CatalogueError, match="cannot be read"):
        pressmark.judge(catalogue, "soil", catalogue.record("c"), 0)
    assert file.read_bytes() == truncated


@pytest.mark.parametrize(("query", "grade"), [("soil", 4), ("soil", -1), ("soil", 1.5), (" ", 1)])
def test_invalid_judgment_raises_input_error(catalogue, query, grade):
    with pytest.raises(pressmark.InputError):
        pressmark.judge(catalogue, query, catalogue.record("a"), grade)


def test_checks_fail_with_a_reason_and_hide_private_records(run_cli, catalogue):
    path = catalogue.path
    assert run_cli("expect", path, "soil", "a").status == 0
    assert run_cli("expect", path, "minutes", "d", "--view", "staff").status == 0
    assert run_cli("checks", path).stdout == "ok      soil -> a\n0 of 1 check failed.\n"
    broken = run_cli("checks", path, "--weight", "title=0")
    assert broken.status == 1 and "FAILED  soil -> a: Not found" in broken.stdout
    pressmark.delete_records(path, ["a"], force=True)
    staff = json.loads(run_cli("checks", path, "--view", "staff", "--json").stdout)
    assert [(row["passed"], row["why"]) for row in staff["checks"]] == [
        (False, "The record has been deleted."),
        (True, ""),
    ]
    assert run_cli("expect", path, "soil", "a", "--remove", "--view", "staff").status == 0
    assert run_cli("checks", path, "--view", "staff", "--json").json["failed"] == 0


def test_judging_from_the_command_line(run_cli, catalogue, tmp_path):
    assert "No query has been judged" in run_cli("evaluate", catalogue.path).error_line
    assert run_cli("judge", catalogue.path, "title:soil", "a", "2").stdout == "Relevant: Soil\n"
    assert run_cli("pool", catalogue.path, "title:soil", "--json").json[0]["grade"] == 2
    files = "--queries", tmp_path / "q.jsonl", "--qrels", tmp_path / "q.tsv"
    assert run_cli("judgments", "export", catalogue.path, *files, "--json").json == {"judgments": 1}
    assert run_cli("judgments", "import", catalogue.path, *files, "--json").json == {"judgments": 0}
    assert run_cli("evaluate", catalogue.path, *files, "--json").json["measures"]["MAP"] == 1
    assert "Too few judged queries" in run_cli("compare-profiles", catalogue.path).stdout
