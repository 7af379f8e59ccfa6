"""Random search over weights and parameters, measured by cross-validation."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from msgspec.structs import replace

from pressmark.catalogue.catalogue import Catalogue
from pressmark.errors import InputError
from pressmark.evaluation.measures import DEFAULT_CUTOFF, compute_ndcg
from pressmark.evaluation.qrels import Judgments
from pressmark.evaluation.runner import generate_run
from pressmark.evaluation.significance import MIN_QUERIES, SignificanceTest, run_significance_test
from pressmark.i18n import tr
from pressmark.ranking.profile import MAX_FIELD_WEIGHT, MIN_FIELD_WEIGHT, Profile
from pressmark.ranking.registry import get_ranker_class
from pressmark.retrieval.request import SearchOptions, resolve_profile
from pressmark.util.arrays import Array
from pressmark.util.progress import ProgressCallback, track_part, track_stage

FOLD_COUNT, DEFAULT_TRIALS, _MAX_TRIALS = 5, 40, 10_000
_MUTATION_PROBABILITY, _MAX_SCALE_FACTOR = 0.75, 5
_DENSE_WEIGHT_NAMES = (
    "weight",
    "feedback",
    "neighbours",
    "cross_encoder",
    "late_interaction",
    "sparse",
    "hyde",
    "query_likelihood",
)
_MAX_DENSE_WEIGHT = 100


@dataclass(frozen=True, slots=True)
class TrainingResult:
    """The outcome of `tune` or `learn`."""

    profile: Profile
    """Fitted to all the queries."""
    held_out: SignificanceTest
    """The cross-validated comparison with the initial profile."""


def make_training_set(judgments: Judgments) -> tuple[Judgments, Array]:
    """Return the queries that have a relevant record, and each one's fold. Equal texts share a fold."""
    queries = judgments.get_answerable_queries()
    texts = [" ".join(query.text.lower().split()) for query in queries.values()]
    if len(distinct := sorted(set(texts))) < MIN_QUERIES:
        raise InputError(
            t"There are too few judgments to tell a better ranking from luck: it takes {MIN_QUERIES}"
            t" queries with a relevant record, not {len(distinct)}."
        )
    random.Random(0).shuffle(distinct)
    folds = {text: index % FOLD_COUNT for index, text in enumerate(distinct)}
    grades = {query_id: judgments.grades[query_id] for query_id in queries}
    return Judgments(queries, grades), np.array([folds[text] for text in texts])


def _sample_profiles(profile: Profile, field_token_counts: Sequence[int]) -> Iterator[Profile]:
    """Yield random variations of `profile`. They do not depend on any measurement, so no fold leaks."""
    rng = random.Random(0)

    def mutate(value: float, candidate: float) -> float:
        return float(f"{candidate:.2g}") if rng.random() < _MUTATION_PROBABILITY else value

    def rescale(weight: float, low: float, high: float) -> float:
        return mutate(weight, min(max(weight * _MAX_SCALE_FACTOR ** rng.uniform(-1, 1), low), high))

    while True:
        weights = {
            field: rescale(weight, MIN_FIELD_WEIGHT, MAX_FIELD_WEIGHT)
            for (field, weight), token_count in zip(profile.weights.items(), field_token_counts, strict=True)
            if weight and token_count
        }
        params = {
            parameter.name: mutate(
                profile.params[parameter.name],
                parameter.low * (parameter.high / parameter.low) ** rng.random()
                if parameter.logarithmic
                else rng.uniform(parameter.low, parameter.high),
            )
            for parameter in get_ranker_class(profile.ranker).info.parameters
        }
        stages = {
            name: rescale(weight, 0, _MAX_DENSE_WEIGHT)
            for name in _DENSE_WEIGHT_NAMES
            if profile.meaning.weight and (weight := getattr(profile.meaning, name))
        }
        yield profile.changed(weights=weights, params=params, meaning=stages)


def cross_validate(scores: Array, folds: Array) -> Array:
    """Return each query's score under the trial that is best on the other folds.

    `scores` is (trial, query).
    """
    best_trials = {fold: scores[:, folds != fold].mean(axis=1).argmax() for fold in set(folds.tolist())}
    return np.array([scores[best_trials[fold], query] for query, fold in enumerate(folds.tolist())])


def tune(
    catalogue: Catalogue,
    judgments: Judgments,
    *,
    trials: int = DEFAULT_TRIALS,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> TrainingResult:
    """Return the profile with the best nDCG@10 among the given one and `trials` random variations of it."""
    initial = resolve_profile(options)
    if not (isinstance(trials, int) and 1 <= trials <= _MAX_TRIALS):
        raise InputError(t"The number of trials must be from 1 to {_MAX_TRIALS:,}, not {trials!r}.")
    if initial.model:
        raise InputError(
            t"This profile has a learned model, which fits its present weights. Tune first, then learn."
        )
    judgments, folds = make_training_set(judgments)
    variations = _sample_profiles(initial, list(catalogue.get_field_token_counts()))
    candidates, rows = [initial, *(next(variations) for _ in range(trials))], []
    for trial, profile in enumerate(candidates):
        trial_options: SearchOptions = {
            **options,
            "profile": profile,
            "weights": None,
            "params": None,
            "meaning": None,
        }
        run, _ = generate_run(
            catalogue,
            judgments,
            trial_options,
            DEFAULT_CUTOFF,
            track_part(track_stage(progress, "Tuning"), trial, 1, len(candidates)),
        )
        rows.append(compute_ndcg(judgments.grades, run))
    scores = np.array(rows)
    best = replace(
        candidates[scores.mean(axis=1).argmax()], description=tr(t"Tuned on {len(folds):,} judged queries.")
    )
    return TrainingResult(
        best, run_significance_test(rows[0], cross_validate(scores, folds).tolist(), len(folds))
    )
