from datetime import datetime, timedelta

import pytest

SEARCHES = ["soil", "river*", "#1 AND #2", "#1 OR #2", "#4 NOT #3", "soil unicorn vol. 2"]


@pytest.fixture
def run_strategy(run_cli, library, tmp_path):
    def run_strategy(text, *options, encoding="utf-8"):
        (tmp_path / "strategy.txt").write_text(text, encoding=encoding)
        return run_cli("strategy", library, tmp_path / "strategy.txt", *options)

    return run_strategy


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("label", ["", "{}. ", "#{} ", "{}\t"])
def test_sets_are_counted_however_the_lines_are_numbered(run_strategy, label, encoding):
    text = "\r\n".join(label.format(number) + search for number, search in enumerate(SEARCHES, 1))
    report = run_strategy(text, "--json", encoding=encoding).json
    assert [item["search"] for item in report["sets"]] == SEARCHES
    assert [item["total"] for item in report["sets"]] == [3, 2, 1, 4, 3, 0]
    assert abs(datetime.fromisoformat(report["date"]) - datetime.now().astimezone()) < timedelta(hours=1)


def test_the_report_has_what_a_review_must_state(run_strategy):
    stdout = run_strategy("soil\n\nriver\n#1 OR #2\n", "--no-stemming", "--filter", "year=1990..").stdout
    assert "Catalogue: library, public view, 5 records" in stdout
    assert f"Searched:  {datetime.now():%Y}-" in stdout
    assert "year=1990..; stemming off" in stdout
    assert [line.split(maxsplit=2) for line in stdout.splitlines()[-3:]] == [
        ["#1", "2", "soil"],
        ["#2", "0", "river"],
        ["#3", "2", "#1 OR #2"],
    ]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("soil\n#1 AND #3", "Search 2: There is no set #3"),
        ("1. soil\n3. river", "should be number 2"),
        ("1 soil\n2 river\n3 1 and 2", "write: #1 AND #2"),
        ("\n", "holds no searches"),
    ],
)
def test_a_strategy_that_would_be_miscounted_is_refused(run_strategy, text, expected_message):
    assert expected_message in run_strategy(text).error_line
