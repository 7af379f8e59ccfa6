import gzip
import json
from argparse import Namespace

import numpy as np
import pytest

import pressmark
from benchmarks import neural
from benchmarks.judged import Workload, ablate_topic, count_winning_folds
from benchmarks.judged_variants import VARIANTS, JudgedCollection

DOCUMENTS = [{"_id": str(index), "title": f"title{index}", "text": f"text{index}"} for index in range(40)]
JUDGMENTS = pressmark.Judgments({"q": pressmark.JudgedQuery("text7")}, {"q": {"7": 2, "8": 1, "9": 0}})


def test_concatenation_keeps_every_section_and_its_best_grade():
    judgments = pressmark.Judgments(JUDGMENTS.queries, {"q": {str(index): index % 3 for index in range(40)}})
    collection = VARIANTS["long"](JudgedCollection(DOCUMENTS, judgments))
    sections = {
        article["_id"]: [int(word[4:]) for word in article["text"].split() if word.startswith("text")]
        for article in collection.documents
    }
    assert len(sections) < 20
    assert sorted(index for indexes in sections.values() for index in indexes) == list(range(40))
    expected = {key: max(index % 3 for index in indexes) for key, indexes in sections.items()}
    assert collection.judgments.grades["q"] == expected


@pytest.mark.parametrize(("gains", "expected"), [([1, 1, 1], 3), ([5, -1, -1], 2), ([0, 0, 0], 0)])
def test_a_fold_is_decided_by_the_other_collections(gains, expected):
    assert count_winning_folds(np.array(gains)) == expected


def test_ablation_runs_on_every_variant(tmp_path, capsys):
    (directory := tmp_path / "tiny" / "qrels").mkdir(parents=True)
    corpus = "\n".join(map(json.dumps, DOCUMENTS)).encode()
    (directory.parent / "corpus.jsonl.gz").write_bytes(gzip.compress(corpus))
    judgments = pressmark.Judgments(JUDGMENTS.queries, {"q": {"7": 1}})
    pressmark.write_judgments(judgments, directory.parent / "queries.jsonl", directory / "test.tsv")
    ablate_topic(Workload([directory.parent] * 2, list(VARIANTS), tmp_path, None))
    rows = [list(map(str.strip, line.split("|")[1:-1])) for line in capsys.readouterr().out.splitlines()]
    assert ["`topic`", *["1.000"] * 5, "0"] in rows
    assert rows[-1] == ["leave one collection out", *["1.000"] * 5, ""]


def test_a_collection_is_scored_by_the_stages_that_are_best_on_the_others(monkeypatch, capsys):
    def measure_profiles(_collections, profiles, _worker_count):
        gains = np.array([[profile.meaning.sparse > 0, profile.meaning.hyde > 0] for profile in profiles])
        scores = 0.5 + gains @ np.array([[0.3, -0.1, -0.1], [0.01, 0.01, 0.01]])
        return np.hsplit(scores, 3)

    monkeypatch.setattr(neural, "measure_profiles", measure_profiles)
    arguments = Namespace(cross_encoder="a/b", language_model="a/c", workers=1, stages=["sparse", "hyde"])
    neural.select_stages(arguments, dict.fromkeys("abc"))
    rows = [list(map(str.strip, line.split("|")[1:-1])) for line in capsys.readouterr().out.splitlines()]
    assert ["leave one collection out", "0.510", "0.410", "0.410", "0.443"] in rows
    assert ["best on all: `weight` 1, `sparse` 0.5, `hyde` 0.5", "0.810", "0.410", "0.410", "0.543"] in rows


def test_a_gain_weights_collections_equally_and_has_its_standard_error():
    # The means are 0.1 and 0.4, with squared standard errors of 0.02 / 2 and 0.12 / 3.
    assert neural.format_gain([np.array([0, 0.2]), np.array([0.2, 0.2, 0.8])]) == "+0.250 ± 0.112"
