"""Learning to rank with LambdaMART (Burges, 2010), boosted from the profile's own scores."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Unpack

import msgspec
import numpy as np
from msgspec.structs import replace
lazy import lightgbm

from pressmark.catalogue.catalogue import Catalogue
from pressmark.errors import InputError
from pressmark.evaluation.measures import DEFAULT_CUTOFF, compute_ndcg
from pressmark.evaluation.qrels import MAX_GRADE, Judgments, Qrels, Run
from pressmark.evaluation.runner import get_qrels_keys, iter_searches
from pressmark.evaluation.significance import run_significance_test
from pressmark.evaluation.tuning import FOLD_COUNT, TrainingResult, make_training_set
from pressmark.i18n import tr
from pressmark.ranking.profile import MAX_RERANK_WINDOW
from pressmark.ranking.tree_ensemble import (
    FEATURES,
    LEXICAL_FEATURES,
    RegressionTree,
    TreeEnsemble,
    hash_qrels_key,
)
from pressmark.retrieval.request import SearchOptions, resolve_profile
from pressmark.util.arrays import Array
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage

_FEATURE_NAMES = tuple(FEATURES)
"""The dense features come last, and are omitted for a profile without dense retrieval."""
_SCORE_FEATURE, _ENDORSEMENTS_FEATURE = map(_FEATURE_NAMES.index, ("score", "endorsements"))
_TREE_COUNT = 100
_LIGHTGBM_PARAMS = {
    "objective": "lambdarank",
    "label_gain": list(range(MAX_GRADE + 1)),
    "learning_rate": 0.05,
    "num_leaves": 6,
    "min_data_in_leaf": 20,
    "lambda_l2": 10,
    "feature_fraction": 0.7,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
# Nearly all the training signal is in the top fifty, so lower ranks are sampled.
_TRAINING_RANKS = np.r_[:50, 50:MAX_RERANK_WINDOW:50]


class _QueryExample(NamedTuple):
    """The candidates of one training query, in first-stage order."""

    query: str
    keys: list[str]
    table: Array
    """By feature and record."""
    grades: Array


def _convert_tree(root: dict[str, Any]) -> RegressionTree:
    """Return the tree that LightGBM's nested dump `root` describes."""
    nodes, rows = [root], []
    for node in nodes:
        if "left_child" in node:
            rows.append((node["split_feature"], node["threshold"], len(nodes), node["internal_value"]))
            nodes += node["left_child"], node["right_child"]
        else:
            rows.append((0, 0.0, 0, node["leaf_value"]))
    feature, threshold, left, value = zip(*rows, strict=True)
    return RegressionTree(
        feature,
        tuple(map(float, threshold)),
        left,
        tuple(round(float(node_value), 6) for node_value in value),
    )


def _get_features(example: _QueryExample, endorsements: Counter[str], ranks: Array) -> Array:
    """Return the features of `example` at `ranks`, with the `endorsements` feature filled in."""
    table: Array = example.table.take(ranks, axis=1)
    table[_ENDORSEMENTS_FEATURE] = [endorsements[example.keys[index]] for index in ranks.tolist()]
    return table


def _count_endorsements(examples: list[_QueryExample], grades: Qrels) -> Counter[str]:
    """Return the number of `examples` for which each record key is relevant."""
    return Counter(key for example in examples for key, grade in grades[example.query].items() if grade)


def _fit_model(examples: list[_QueryExample], endorsements: Counter[str]) -> TreeEnsemble:
    """Return a model trained on `examples`, or raise `InputError` if none has differing grades."""
    if not (examples := [example for example in examples if example.grades.min() < example.grades.max()]):
        raise InputError(t"There is nothing to learn from: too few of the queries find a relevant record.")
    samples = [
        (example, _TRAINING_RANKS[: _TRAINING_RANKS.searchsorted(len(example.keys))]) for example in examples
    ]
    rows = np.concatenate([_get_features(example, endorsements, ranks).T for example, ranks in samples])
    labels = np.concatenate([example.grades[ranks] for example, ranks in samples])
    # A query's own judgment is the label, so only other queries' endorsements may count.
    rows[:, _ENDORSEMENTS_FEATURE] -= labels > 0
    data = lightgbm.Dataset(
        rows,
        labels,
        group=[len(ranks) for _, ranks in samples],
        init_score=rows[:, _SCORE_FEATURE].astype(np.float64),
    )
    names = _FEATURE_NAMES[: rows.shape[1]]
    # With few judgments, relevance to one query would otherwise predict irrelevance to the others.
    settings = {**_LIGHTGBM_PARAMS, "monotone_constraints": [int(name == "endorsements") for name in names]}
    tree_dumps = lightgbm.train(settings, data, _TREE_COUNT).dump_model()["tree_info"]
    trees = tuple(_convert_tree(dump["tree_structure"]) for dump in tree_dumps)
    return TreeEnsemble(
        names, trees, dict(sorted((hash_qrels_key(key), count) for key, count in endorsements.items()))
    )


def _to_run_entry(example: _QueryExample, order: Array) -> dict[str, float]:
    """Return the top candidates of `example` in `order`, with descending scores."""
    return {example.keys[index]: float(-rank) for rank, index in enumerate(order[:DEFAULT_CUTOFF])}


def _rerank_example(
    model: TreeEnsemble, endorsements: Counter[str], example: _QueryExample
) -> dict[str, float]:
    """Return the run entry of `example` after re-ranking with `model`."""
    table = _get_features(example, endorsements, np.arange(len(example.keys)))
    scores = table[_SCORE_FEATURE] + model.compute_contributions(table).sum(axis=0)
    return _to_run_entry(example, np.argsort(-scores, kind="stable"))


def _iter_examples(
    catalogue: Catalogue, judgments: Judgments, options: SearchOptions, report_fraction: FractionCallback
) -> Iterator[_QueryExample]:
    """Yield the example of each query that has candidates."""
    for query_id, search in iter_searches(
        catalogue, judgments.queries, options, MAX_RERANK_WINDOW, report_fraction
    ):
        if candidates := search.get_learned_candidates():
            grades = judgments.grades[query_id]
            keys = get_qrels_keys(search.reader, candidates.doc_ids, grades)
            labels = np.array([grades.get(key, 0) for key in keys], np.int8)
            table = candidates.compute_features(
                _FEATURE_NAMES if search.profile.meaning.weight else tuple(LEXICAL_FEATURES)
            )
            yield _QueryExample(query_id, list(map(sys.intern, keys)), table, labels)


def learn(
    catalogue: Catalogue,
    judgments: Judgments,
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> TrainingResult:
    """Return the profile with a newly learned model. An unjudged record counts as not relevant."""
    initial = replace(resolve_profile(options), model=msgspec.UNSET, reranked=MAX_RERANK_WINDOW)
    judgments, folds = make_training_set(judgments)
    fold_of = dict(zip(judgments.queries, folds.tolist(), strict=True))
    examples = list(
        _iter_examples(
            catalogue, judgments, {**options, "profile": initial}, track_stage(progress, "Searching", 0, 0.5)
        )
    )
    baseline_run = {
        example.query: _to_run_entry(example, np.arange(len(example.keys))) for example in examples
    }
    learned_run: Run = {}
    for fold in range(FOLD_COUNT):
        track_stage(progress, "Learning", 0.5, 1)(fold / (FOLD_COUNT + 1))
        training_examples = [example for example in examples if fold_of[example.query] != fold]
        endorsements = _count_endorsements(training_examples, judgments.grades)
        model = _fit_model(training_examples, endorsements)
        test_examples = (example for example in examples if fold_of[example.query] == fold)
        learned_run |= {
            example.query: _rerank_example(model, endorsements, example) for example in test_examples
        }
    model = _fit_model(examples, _count_endorsements(examples, judgments.grades))
    return TrainingResult(
        replace(initial, model=model, description=tr(t"Learned from {len(folds):,} judged queries.")),
        run_significance_test(
            compute_ndcg(judgments.grades, baseline_run),
            compute_ndcg(judgments.grades, learned_run),
            len(folds),
        ),
    )
