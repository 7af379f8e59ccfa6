from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark.evaluation.runner import break_score_ties
from pressmark.evaluation.significance import run_significance_test
from pressmark.evaluation.tuning import cross_validate

TREC_NAMES = {"nDCG@10": "ndcg_cut_10", "MAP": "map", "MRR": "recip_rank", "P@10": "P_10"}
TREC_NAMES |= {"R@10": "recall_10", "R@100": "recall_100"}


def test_every_query_agrees_with_trec_eval(shared_data):
    directory = shared_data / "trec-eval"
    lines = map(str.split, (directory / "out.test.aq").read_text(encoding="utf-8").splitlines())
    expected = {(name, query): value for name, query, value in lines}
    actual = pressmark.evaluate_run(
        pressmark.read_qrels(directory / "qrels.test"), pressmark.read_run(directory / "results.test")
    )
    assert list(actual.ndcg) == ["301", "302", "303"]
    for ours, theirs in TREC_NAMES.items():
        for query, value in (actual.by_query[ours] | {"all": actual.means[ours]}).items():
            assert f"{value:.4f}" == expected[theirs, query]


@pytest.mark.parametrize(("name", "published"), [("scifact", 0.679), ("nfcorpus", 0.322)])
def test_textbook_bm25_is_near_the_published_figure(shared_data, tmp_path, name, published):
    directory = shared_data / "judged" / name
    pressmark.import_files(tmp_path / name, [directory / "corpus.jsonl.gz"])
    judgments = pressmark.read_judgments(directory / "queries.jsonl", directory / "qrels" / "test.tsv")
    with pressmark.open(tmp_path / name) as catalogue:
        actual = pressmark.evaluate(catalogue, judgments, profile="textbook").means["nDCG@10"]
    assert actual == pytest.approx(published, abs=0.015)


def test_interpolated_precision_by_hand():
    actual = pressmark.evaluate_run({"q": {"a": 1, "b": 1}}, {"q": {"a": 4.0, "x": 3.0, "y": 2.0, "b": 1.0}})
    assert [precision for _, precision in actual.curve] == [1] * 6 + [2 / 4] * 5


def test_measures_by_hand_with_empty_results():
    grades = {"q": {"a": 3, "b": 0, "c": 1, "d": 2}, "empty": {"a": 1}, "absent": {"a": 1}}
    actual = pressmark.evaluate_run(grades, {"q": {"b": 4.0, "a": 3.0, "x": 2.0, "c": 1.0}, "empty": {}}, 4)
    expected = {
        "nDCG@4": (3 / log2(3) + 1 / log2(5)) / (3 + 2 / log2(3) + 1 / 2),
        "nDCG-exp@4": (7 / log2(3) + 1 / log2(5)) / (7 + 3 / log2(3) + 1 / 2),
        "MAP": (1 / 2 + 2 / 4) / 3,
        "MRR": 1 / 2,
        "P@4": 2 / 4,
        "R@4": 2 / 3,
        "R@100": 2 / 3,
        "F1@4": 4 / 7,
        "Judged@4": 3 / 4,
    }
    assert actual.means == pytest.approx({name: value / 3 for name, value in expected.items()})


@given(st.lists(st.sampled_from([0.0, 1.0, 1 + 1e-12, -2.5]) | st.floats(-1e6, 1e6), max_size=40))
def test_a_run_has_no_ties_even_in_single_precision(scores):
    scores = np.array(sorted(scores, reverse=True))
    assert (np.diff(break_score_ties(scores).astype(np.float32)) < 0).all()
    assert break_score_ties(scores) == pytest.approx(scores, rel=1e-5)


def test_tied_records_are_measured_in_the_order_shown(catalogue_of):
    catalogue = catalogue_of([{"id": name, "title": "Soil"} for name in "abc"])
    judgments = pressmark.Judgments({"q": pressmark.JudgedQuery("soil")}, {"q": {"a": 1}})
    for ranker in pressmark.rankers():
        assert pressmark.evaluate(catalogue, judgments, ranker=ranker).means["MRR"] == 1


@pytest.mark.parametrize(("literal", "expected"), [(True, ["a", "b"]), (False, ["b"])])
def test_literal_queries_have_no_syntax(catalogue_of, literal, expected):
    catalogue = catalogue_of([{"id": "a", "title": "Soil maps"}, {"id": "b", "title": "Soil"}])
    queries = {"q": pressmark.JudgedQuery("soil -maps", literal), "blank": pressmark.JudgedQuery(" ")}
    judgments = pressmark.Judgments(queries, {"q": {"a": 1}, "blank": {"a": 1}})
    run = pressmark.evaluate(catalogue, judgments, profile="textbook").run
    assert (list(run["q"]), run["blank"]) == (expected, {})


def test_the_randomisation_test_by_hand():
    # Of the 32 ways to sign five differences, two are as far from zero as these.
    actual = run_significance_test([0.0] * 6, [0.1, 0.2, 0.3, 0.4, 0.5, 0.0], 6)
    assert (actual.wins, actual.losses, actual.ties, actual.p_value) == (5, 0, 1, 2 / 32)
    assert run_significance_test([0.0] * 5, [0.1] * 5, 5, comparison_count=3).p_value == 6 / 32


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([0.9] * 19, "Too few"),
        ([0.9] * 20, "Better"),
        ([0.1] * 20, "Worse"),
        ([0.4, 0.6] * 10, "No clear"),
        ([0.5] * 20, "No difference"),
    ],
)
def test_verdicts(scores, verdict):
    assert run_significance_test([0.5] * len(scores), scores, len(scores)).verdict.startswith(verdict)


def test_cross_validation_does_not_reward_overfitting():
    scores = np.array([[0.5, 0.5, 0.5], [1.0, 0.4, 0.4]])
    assert cross_validate(scores, np.arange(3)).tolist() == [0.5, 0.4, 0.4]
