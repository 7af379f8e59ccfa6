import json

import pytest

import pressmark
from tests.evaluation import synthetic

RECORDS = [
    {"id": "soil 1", "title": "Soil survey", "staff_notes": "Donated by Quillfeather"},
    {"id": "rivers", "title": "Rivers and board minutes"},
    {"id": "zebrafile", "title": "Soil board dismissal", "access": "staff"},
]
SECRETS = ("quillfeather", "zebrafile", "dismissal", "soil board")


@pytest.fixture
def public_catalogue(catalogue_of):
    """A catalogue in which staff have judged and pinned both public and private queries."""
    catalogue = catalogue_of(RECORDS)
    with pressmark.open(catalogue.path, view="staff") as staff:
        for query, record_id, grade in [
            ("soil", "soil 1", 3),
            ("soil", "zebrafile", 2),
            ("Quillfeather", "soil 1", 3),
            ("soil OR quillfeather", "soil 1", 1),
            ("dismissal", "zebrafile", 3),
            ("soil board", "zebrafile", 3),
            ("soil board", "rivers", 0),
        ]:
            pressmark.judge(staff, query, staff.record(record_id), grade)
            pressmark.pin_check(staff, query, staff.record(record_id), within=3)
        pressmark.remove_check(
            catalogue.path, pressmark.pin_check(staff, "soil board", staff.record("rivers"))
        )
    return catalogue


def get_grades_by_text(judgments):
    return {judgments.queries[query_id].text: grades for query_id, grades in judgments.grades.items()}


def test_public_judgments_omit_hidden_records_and_private_queries(public_catalogue):
    expected = {"soil": {"soil_1": 3}}
    assert get_grades_by_text(pressmark.judgments(public_catalogue)) == expected
    assert get_grades_by_text(pressmark.judgments(public_catalogue.path)) == expected


def test_staff_judgments_are_complete(public_catalogue):
    grades = get_grades_by_text(pressmark.judgments(public_catalogue.path, view="staff"))
    assert len(grades) == 5 and grades["soil"] == {"soil_1": 3, "zebrafile": 2}


def test_public_checks_omit_hidden_records_and_private_queries(public_catalogue):
    checks = [result.check for result in pressmark.run_checks(public_catalogue)]
    assert [(check.query, check.id) for check in checks] == [("soil", "soil 1")]


def test_query_entered_in_the_public_view_is_kept_without_matches(public_catalogue):
    record = public_catalogue.record("rivers")
    pressmark.judge(public_catalogue, "streams", record, 2)
    pressmark.pin_check(public_catalogue, "waterways", record)
    assert get_grades_by_text(pressmark.judgments(public_catalogue))["streams"] == {"rivers": 2}
    failure = pressmark.run_checks(public_catalogue)[0]
    assert (failure.check.query, failure.passed) == ("waterways", False)


def test_hiding_a_record_hides_its_judgments(public_catalogue, tmp_path):
    pressmark.judge(public_catalogue, "rivers", public_catalogue.record("rivers"), 3)
    (update := tmp_path / "update.jsonl").write_text(json.dumps(RECORDS[1] | {"access": "staff"}))
    pressmark.import_files(public_catalogue.path, [update], source=public_catalogue.record("rivers").source)
    assert list(get_grades_by_text(pressmark.judgments(public_catalogue.path))) == ["soil"]


@pytest.mark.parametrize("view", ["public", "staff"])
def test_commands_and_exports_show_staff_text_only_in_the_staff_view(
    public_catalogue, run_cli, tmp_path, view
):
    queries, qrels, run_file = (tmp_path / name for name in ("queries.jsonl", "qrels.tsv", "out.run"))
    path, view_option = public_catalogue.path, ["--view", "staff"] * (view == "staff")
    results = [
        run_cli("evaluate", path, "--per-query", "--run", run_file, "--json", *view_option),
        run_cli("compare-profiles", path, "catalogue", "textbook", "--json", *view_option),
        run_cli("pool", path, "soil", "--json", *view_option),
        run_cli("checks", path, *view_option),
        run_cli("judgments", "export", path, "--queries", queries, "--qrels", qrels, *view_option),
    ]
    output = "".join(result.stdout + result.stderr for result in results)
    output += "".join(file.read_text() for file in (queries, qrels, run_file))
    assert [secret in output.lower() for secret in SECRETS] == [view == "staff"] * len(SECRETS)


@pytest.fixture
def training_catalogues(catalogue_of):
    """A catalogue without staff data, and the same one with hidden records and their judgments."""
    records = list(synthetic.records())
    hidden = [
        {"id": f"zebrafile-{subject}", "title": f"Dismissal {subject}", "subject": subject, "access": "staff"}
        for subject in synthetic.SUBJECTS
    ]
    control, mixed = catalogue_of(records), catalogue_of(records + hidden)
    judgments = synthetic.judgments()
    pressmark.add_judgments(control.path, judgments)
    for subject in synthetic.SUBJECTS:
        judgments.grades[subject][f"zebrafile-{subject}"] = 3
        judgments.queries[f"private {subject}"] = pressmark.JudgedQuery(f"dismissal {subject}")
        judgments.grades[f"private {subject}"] = {f"zebrafile-{subject}": 3, f"{subject}-0": 1}
    pressmark.add_judgments(mixed.path, judgments)
    return control, mixed


@pytest.mark.parametrize("command", [("tune", "--trials", 2), ("learn",)], ids=["tune", "learn"])
def test_public_training_is_independent_of_staff_data(
    training_catalogues, run_cli, tmp_path, monkeypatch, command
):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path))

    def train(catalogue, *options):
        result = run_cli(command[0], catalogue.path, *command[1:], "--save", "trained", "--json", *options)
        return result.json, result.stderr, (tmp_path / "profiles" / "trained.toml").read_text()

    control, mixed = training_catalogues
    expected = train(control)
    assert expected[0]["held_out"]["queries"] == len(synthetic.SUBJECTS)
    assert train(mixed) == expected
    assert train(mixed, "--view", "staff")[0]["held_out"]["queries"] == 2 * len(synthetic.SUBJECTS)
