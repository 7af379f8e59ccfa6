"""The benchmarks run from end to end on the sample's MARC records, and their measures are right."""

import gzip
import json
import random
import subprocess
import sys
from collections import Counter
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import pytest
import rmarc

import pressmark
from benchmarks.comparison import Result, Runner, compare_runners, compute_ratios, have_same_counts
from benchmarks.extended_boolean import compute_average_precision, parse_boolean_queries
from benchmarks.grow import grow_rows
from benchmarks.marc import read_rows
from benchmarks.workload import Request, Response, draw_requests

MARC = Path(str(files("pressmark_data") / "sample" / "works.mrc"))
# A warm-up takes ten seconds, changes only the times that a benchmark prints, and has tests of its own.
RUN_WITHOUT_WARM_UP = """
import runpy, sys, unittest.mock
with unittest.mock.patch("pressmark.warm_up", lambda: None):
    runpy.run_module(f"benchmarks.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
"""

requires_tantivy = pytest.mark.skipif(not find_spec("tantivy"), reason="the benchmark extra is not installed")


def run_benchmark(name, *arguments):
    """Run a benchmark, and return the cells of its tables' rows, each under its first cell."""
    command = [sys.executable, "-X", "utf8", "-c", RUN_WITHOUT_WARM_UP, name, *map(str, arguments)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in output.splitlines()]
    return {first: rest for first, *rest in rows}


@pytest.fixture(scope="module")
def sample_rows():
    return list(read_rows(MARC, rmarc))


@pytest.fixture(scope="module")
def grown_paths(tmp_path_factory):
    """A file of records and a work directory."""
    directory = tmp_path_factory.mktemp("benchmarks")
    run_benchmark("grow", MARC, 400, directory / "records.jsonl")
    return directory / "records.jsonl", directory / "work"


@requires_tantivy
def test_every_slow_query_is_timed(catalogue_of):
    catalogue = catalogue_of([{"id": "1", "title": "A survey of the United States"}])
    table = run_benchmark("slow_queries", catalogue.path, "--settings", "default", "grouped")
    assert table["seconds"] == ["default", "grouped"]
    assert {"`*e*`", "100 infix wildcards", "1,000 distinct words"} <= table.keys()


def test_growing_keeps_the_real_records_and_swaps_three_words_in_ten(sample_rows):
    rows = list(grow_rows(sample_rows, 3000, seed=1))
    assert rows == list(grow_rows(sample_rows, 3000, seed=1))
    assert len({row["id"] for row in rows}) == 3000
    assert [row["title"] for row in rows[: len(sample_rows)]] == [row["title"] for row in sample_rows]

    two = [{"title": "a " * 10}, {"title": "b " * 10, "type": "Map"}]
    words = Counter(
        word for row in grow_rows(two, 2000, seed=1) if "type" in row for word in row["title"].split()
    )
    # Of the swapped words 15% are new, and half of the rest are "b" again.
    assert words["b"] / words.total() == pytest.approx(0.7 + 0.3 * 0.85 / 2, abs=0.02)


@pytest.mark.parametrize("kind", ["all", "any", "phrase", "truncation"])
def test_no_query_comes_twice_and_every_third_is_filtered(sample_rows, kind):
    requests = list(draw_requests(random.Random(1).choices(sample_rows, k=300), kind, seed=1))
    assert len({frozenset(request.words) for request in requests}) == len(requests) > 20
    assert sum(request.language is not None for request in requests) == len(requests) // 3


def test_a_slow_engine_is_compared_on_the_queries_that_it_answered():
    def count_words(request):
        return Response(len(request.words), {}, [])

    requests = [Request(("word",) * number) for number in range(60)]
    results = compare_runners(
        [Runner("quick", count_words, 60), Runner("slow", count_words, 30)], [], requests
    )
    assert (results["quick"].totals, results["slow"].totals) == (list(range(60)), list(range(30)))
    assert compute_ratios(Result([6, 6], [0, 0]), Result([2, 2, 50], [0, 0, 0])) == (3, 3)


def test_counts_differ_if_a_total_or_a_facet_does():
    result = Response(2, {"type": {"Map": 2}}, [])
    assert have_same_counts(result, Response(2, {}, []))
    assert not have_same_counts(result, Response(3, {}, []))
    assert not have_same_counts(result, Response(2, {"type": {"Map": 1, "Book": 1}}, []))


@requires_tantivy
def test_the_engines_agree_on_every_kind_of_query(grown_paths):
    rows = run_benchmark("results_page", *grown_paths, "--queries", 24)
    assert {"all words", "any word", "phrases", "two-letter truncations"} <= rows.keys()
    assert ("pisa, block_max_wand" in rows) == bool(find_spec("pyterrier_pisa"))
    assert {
        "pressmark, default",
        "pressmark, tfidf",
        "tantivy, bm25",
        "fts5, bm25",
        "whoosh, bm25",
    } <= rows.keys()
    assert "Among English records, all the totals and facet counts checked agree." in rows


@requires_tantivy
def test_the_reference_desk_is_timed_on_calls_that_have_answers(grown_paths):
    rows = run_benchmark("reference_desk", *grown_paths, "--queries", 30)
    for name in ("completion", "browse", "spelling", "explanation", "why-not"):
        calls, answered = map(int, rows[name][:2])
        assert answered > calls / 2, name


@requires_tantivy
def test_every_import_route_ends_with_all_the_records(sample_rows):
    rows = run_benchmark("import_speed", MARC, "--runs", 1)
    assert {rows[route][0] for route in ("Pressmark", "pymarc + tantivy", "rmarc + tantivy")} == {
        str(len(sample_rows))
    }


@requires_tantivy
def test_the_samples_titles_come_first(sample_rows):
    assert run_benchmark("known_titles", MARC)["random titles"][:2] == [str(len(sample_rows)), "100.0%"]


def test_average_precision_counts_the_relevant_records_not_found():
    assert compute_average_precision(["a", "x", "b"], {"a", "b", "c"}) == pytest.approx((1 / 1 + 2 / 3) / 3)


def test_boolean_queries_are_read_from_smarts_prefix_form():
    text = "#default_ct = 3;\n#q7= #and ('a', #or ('b',\n 'c-d', #not (#or ('e', 'f'))) );\n#endcoll;"
    assert parse_boolean_queries(text) == {"7": "(a AND (b OR c-d OR (NOT (e OR f))))"}


def test_pnorm_finds_what_strict_boolean_misses(tmp_path):
    corpus = [{"_id": "1", "title": "Soil maps", "text": ""}, {"_id": "2", "title": "Soil", "text": ""}]
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, corpus)).encode()))
    (tmp_path / "CISI.BLN").write_bytes(b"#q1= #and ('soil', 'maps');")
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "test.tsv").write_bytes(b"query-id\tcorpus-id\tscore\n1\t1\t1\n1\t2\t1\n")
    rows = run_benchmark("extended_boolean", tmp_path)
    assert (rows["boolean, in order of id"][0], rows["pnorm"][0]) == ("0.5000", "1.0000")


def test_pnorm_beats_strict_boolean_on_cisi(shared_data):
    rows = run_benchmark("extended_boolean", shared_data / "judged" / "cisi")
    assert float(rows["pnorm"][0]) > float(rows["boolean, in order of id"][0])


@requires_tantivy
def test_every_feature_is_timed():
    rows = run_benchmark("features", pressmark.sample_catalogue(), "--queries", 2)
    assert float(rows["a pasted citation"][0]) > 0 and {"xlsx", "pressmark search"} <= rows.keys()


@requires_tantivy
def test_theses_are_imported_and_searched(tmp_path):
    (tmp_path / "set").mkdir()
    abstract = json.dumps({"text": "soil and salt in the marsh " * 6})
    (tmp_path / "set" / "corpus.jsonl.gz").write_bytes(gzip.compress(abstract.encode()))
    rows = run_benchmark("theses", tmp_path, tmp_path / "work", "--theses", 3, "--pages", 4)
    assert "3 theses, 864 words." in " ".join(rows)
