import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pressmark
from pressmark.evaluation.trec_io import read_queries

QUERIES = {"1": pressmark.JudgedQuery("café, soil"), "2": pressmark.JudgedQuery("maps")}
GRADES = {"1": {"a": 2, "b": 0}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", '{"_id": "1", "text": "café, soil"}\n\n{"_id": 2, "text": "maps", "metadata": {}}'),
        ("q.tsv", "1\tcafé, soil\r\n2\tmaps\r\n"),
        ("q.tsv", "qid\tquery\n1\tcafé, soil\n2\tmaps\n".encode("utf-16")),
        ("q.tsv.gz", gzip.compress("1\tcafé, soil\n2\tmaps".encode())),
        ("q.csv", 'id,text\n1,"café, soil"\n2,maps\n'.encode("utf-8-sig")),
        ("q.csv", "id;text\n1;café, soil\n2;maps\n"),
        ("q.txt", '1,"café, soil"\n2,maps\n'),
        ("q.tsv", '"1"\t"café, soil"\n"2"\t"maps"\n'),
        ("q.txt", "1 café, soil\n2 maps"),
        ("q.txt", "café, soil\nmaps\n"),
        (
            "q",
            "<top>\n<num> Number: 001\n<title> café,\nsoil\n<desc> No.\n</top>"
            "<top><num>2</num><title>maps</title>",
        ),
    ],
)
def test_read_queries(write_file, name, content):
    assert read_queries(write_file(name, content)) == QUERIES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qrels", "1 0 a 2\n1  Q0  b -1\n"),
        ("qrels", "1\t0\ta\t2\n1 0\tb 0\n"),
        ("test.tsv", "query-id\tcorpus-id\tscore\r\n1\ta\t2\r\n1\tb\t0\r\n".encode("utf-8-sig")),
        ("test.tsv", "score\tcorpus-id\tquery-id\tnote\n2\ta\t1\tno. 3\n0\tb\t1\t\n"),
        ("qrels", "1;a;2\n1;b;0\n"),
        ("test.csv", "query,record,grade\n1,a,2.0\n1,b,0\n"),
    ],
)
def test_read_qrels(write_file, name, content):
    assert pressmark.read_qrels(write_file(name, content)) == GRADES


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_queries, "", "no queries"),
        (read_queries, '{"_id": "1", "text": "a"}\n{"_id": "2"}', "line 2"),
        (read_queries, "1\ta\n1\tb", "two different queries"),
        (read_queries, "1\ta\nb", "line 2"),
        (read_queries, "<top><num>1</top>", "topic 1"),
        (pressmark.read_qrels, "1 0 a 1\n1 0 b high", "line 2"),
        (pressmark.read_qrels, "1 0 a 0.5", "line 1"),
        (pressmark.read_qrels, "1 0 a 99", "highest grade"),
        (pressmark.read_qrels, "1 Q0 a 1 2.5 run", "line 1"),
        (pressmark.read_run, "1 Q0 a 1 nan run", "line 1"),
    ],
)
def test_error_names_the_file_and_cause(write_file, read, content, message):
    with pytest.raises(pressmark.InputError, match=f"bad.txt.*{message}"):
        read(write_file("bad.txt", content))


@pytest.mark.parametrize("names", [("q.jsonl", "q.tsv"), ("q.topics", "q.qrels.gz")])
@settings(max_examples=10)
@given(st.lists(st.text('ab<>&"/é:', min_size=1), min_size=1, max_size=4))
def test_judgments_round_trip(tmp_path, names, words):
    judgments = pressmark.Judgments({"1": pressmark.JudgedQuery(" ".join(words))}, GRADES)
    files = [tmp_path / name for name in names]
    pressmark.write_judgments(judgments, *files)
    assert pressmark.read_judgments(*files) == judgments


def test_exported_run_reproduces_the_measures(run_cli, synthetic_catalogue, write_file, tmp_path):
    queries = write_file("q.jsonl", '{"_id": "1", "text": "(topicbk"}\n{"_id": "2", "text": "unheard"}')
    qrels = write_file("qrels", "1 0 topicbk-6 1\n2 0 topicbk-6 1\n")
    command = "evaluate", synthetic_catalogue.path, "--queries", queries, "--qrels", qrels
    actual = run_cli(*command, "--run", tmp_path / "out", "--json").json
    # The record follows six title matches, and loses its tie with the newer topicbk-7.
    assert (actual["queries"], actual["measures"]["MRR"]) == (2, pytest.approx(1 / 8 / 2))
    page = synthetic_catalogue.search("topicbk", closest=True)
    first, row_count = page.hits[0], 8 + page.closest_total
    lines = (tmp_path / "out").read_text(encoding="utf-8").splitlines()
    assert (len(lines), lines[0]) == (row_count, f"1 Q0 {first.record.id} 1 {first.score} pressmark")
    assert (
        run_cli("evaluate-run", tmp_path / "out", "--qrels", qrels, "--json").json["measures"]
        == actual["measures"]
    )
    assert "mean of 2" in run_cli(*command).stdout
    assert "overwrite" in run_cli(*command, "--run", qrels).error_line
    assert "go together" in run_cli(*command[:4]).error_line
    assert "ids such as 1" in run_cli(*command[:5], write_file("other", "x 0 a 1")).error_line
    assert "cannot be read" in run_cli(*command[:5], tmp_path / "missing").error_line
    warned = run_cli(*command[:5], write_file("more", "1 0 nobody 1\n3 0 a 1"), "--json")
    assert "such as 3" in warned.stderr and "same record ids" in warned.stderr
    assert json.loads(warned.stdout)["queries"] == 1
