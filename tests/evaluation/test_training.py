import random
from math import log2

import lightgbm
import numpy as np
import pytest

import pressmark
from pressmark.evaluation.ltr_training import _convert_tree
from pressmark.ranking.tree_ensemble import RegressionTree, TreeEnsemble
from tests.contract.checks import approx_score, assert_explained
from tests.evaluation import synthetic

# The catalogue profile ranks the two relevant records seventh and eighth.
BASELINE_NDCG = (1 / log2(8) + 1 / log2(9)) / (1 + 1 / log2(3))


def test_profiles_are_compared_and_split(synthetic_catalogue):
    subjects = pressmark.profiles()["catalogue"].changed(weights={"subject": 50})
    first, second = pressmark.compare_profiles(
        synthetic_catalogue, synthetic.judgments(), {"a": "catalogue", "b": subjects}
    )
    assert first.significance is None
    assert first.splits["language"] == {
        "eng": (20, approx_score(BASELINE_NDCG)),
        "fre": (10, approx_score(BASELINE_NDCG)),
    }
    assert second.splits["type"] == {"Book": (30, 1.0)}
    assert (second.significance.wins, second.significance.losses, second.significance.is_significant) == (
        30,
        0,
        True,
    )


def test_tuning_finds_the_discriminating_field(synthetic_catalogue):
    training = pressmark.tune(synthetic_catalogue, synthetic.judgments(), trials=15)
    assert (training.held_out.baseline, training.held_out.mean) == (approx_score(BASELINE_NDCG), 1.0)
    assert (
        pressmark.evaluate(synthetic_catalogue, synthetic.judgments(), profile=training.profile).means["MAP"]
        == 1
    )


def test_random_judgments_give_no_significant_gain(synthetic_catalogue):
    judgments, rng = synthetic.judgments(), random.Random(2)
    judgments.grades = {name: {f"{name}-{rng.randrange(8)}": 1} for name in judgments.grades}
    assert pressmark.learn(synthetic_catalogue, judgments).held_out.verdict.startswith("No clear")


@pytest.mark.parametrize("train", [pressmark.tune, pressmark.learn])
def test_too_few_judgments_are_refused(synthetic_catalogue, train):
    with pytest.raises(pressmark.InputError, match="too few judgments"):
        train(synthetic_catalogue, synthetic.judgments(synthetic.SUBJECTS[:19]))


@pytest.fixture(scope="module", params=["topic", "textbook"])
def learned(synthetic_catalogue, request):
    training = pressmark.learn(
        synthetic_catalogue, synthetic.judgments(synthetic.SUBJECTS[:25]), profile=request.param
    )
    return pressmark.save_profile(training.profile, f"learned {request.param}")


def test_a_saved_model_ranks_unseen_queries_well(synthetic_catalogue, learned):
    unseen = synthetic.judgments(synthetic.SUBJECTS[25:])
    assert pressmark.evaluate(synthetic_catalogue, unseen, profile=learned).means["MAP"] == 1
    learned.unlink()


def test_model_learns_endorsements(catalogue_of):
    words = " ".join(synthetic.SUBJECTS)
    catalogue = catalogue_of([{"id": f"twin {index}", "title": words} for index in range(9)])
    judgments = synthetic.judgments()
    judgments.grades = {name: {"twin_7": 1} for name in judgments.grades}
    training = pressmark.learn(catalogue, judgments)
    assert (training.held_out.baseline, training.held_out.mean) == (approx_score(1 / log2(9)), 1)
    assert catalogue.search("topicbk topiccl", profile=training.profile).hits[0].record.id == "twin 7"
    assert "twin" not in repr(training.profile)


def test_contributions_add_up_to_lightgbms_own_prediction():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 3)).astype(np.float32)
    booster = lightgbm.train(
        {"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(rows, rows[:, 0] * rows[:, 2]), 20
    )
    trees = tuple(_convert_tree(item["tree_structure"]) for item in booster.dump_model()["tree_info"])
    actual = TreeEnsemble(("year", "length", "bm25"), trees).compute_contributions(rows.T).sum(axis=0)
    assert actual + sum(tree.value[0] for tree in trees) == pytest.approx(booster.predict(rows), abs=1e-4)


def test_a_model_by_hand(catalogue_of):
    books = [{"id": "a", "title": "Soil", "year": 1950}, {"id": "b", "title": "Soil maps", "citations": 9}]
    catalogue = catalogue_of(books)
    cited = RegressionTree((0, 0, 0), (5.0, 0.0, 0.0), (1, 0, 0), (0.0, -4.0, 12.0))
    profile = pressmark.Profile(model=TreeEnsemble(("citations",), (cited,)))
    high, low = (hit.score for hit in catalogue.search("soil", profile="textbook").hits)
    # The first stage's scores span 8 of the model's units, and b is credited with 16 more than a.
    actual = catalogue.search("soil", profile=profile, explain=True).hits
    assert [(hit.record.id, hit.score) for hit in actual] == [
        ("b", approx_score(low + 2 * (high - low))),
        ("a", high),
    ]
    assert_explained(actual)
    assert (
        "favours it for how often it is cited"
        in catalogue.compare("soil", "a", "b", profile=profile).sentence
    )


@pytest.mark.parametrize(
    ("features", "tree"),
    [
        ("reader", "feature = [0]\nthreshold = [0.0]\nleft = [0]\nvalue = [0.0]"),
        ("year", "feature = [1]\nthreshold = [0.0]\nleft = [0]\nvalue = [0.0]"),
        ("year", "feature = [0]\nthreshold = [0.0]\nleft = [0]\nvalue = [nan]"),
        ("year", "feature = [0]\nthreshold = []\nleft = [0]\nvalue = [0.0]"),
        (
            "year",
            "feature = [0, 0, 0]\nthreshold = [0.0, 0.0, 0.0]\nleft = [1, 1, 0]\nvalue = [0.0, 0.0, 0.0]",
        ),
    ],
)
def test_invalid_model_raises_input_error(synthetic_catalogue, write_file, features, tree):
    file = write_file("broken.toml", f'[model]\nfeatures = ["{features}"]\n[[model.trees]]\n{tree}')
    with pytest.raises(pressmark.InputError, match="Cannot use the profile"):
        synthetic_catalogue.search("topicbk", profile=file)


def test_training_from_the_command_line(run_cli, synthetic_catalogue, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path))
    files = tmp_path / "q.jsonl", tmp_path / "q.tsv"
    pressmark.write_judgments(synthetic.judgments(), *files)
    arguments = synthetic_catalogue.path, "--queries", files[0], "--qrels", files[1]
    assert "1.0000 after" in run_cli("tune", *arguments, "--trials", 15, "--save", "tuned").stdout
    assert (
        run_cli("learn", *arguments, "--profile", "textbook", "--save", "learnt", "--json").json["held_out"][
            "mean"
        ]
        == 1
    )
    actual = run_cli("compare-profiles", *arguments, "catalogue", "tuned", "learnt", "--json").json
    assert [item["measures"]["nDCG@10"] for item in actual.values()] == [approx_score(BASELINE_NDCG), 1, 1]
    assert "Tune first" in run_cli("tune", *arguments, "--profile", "learnt").error_line
    assert "learnt" in run_cli("profiles", "--json").json
