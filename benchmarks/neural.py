"""nDCG@10 and time of the neural stages, on judged collections in BEIR's layout.

`stages` toggles one stage at a time, and `selection` chooses among their combinations by
leave-one-collection-out. Without a GPU, all stages on all queries take many hours.
"""

import argparse
import itertools
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import pressmark
from benchmarks.arguments import parse_existing_path, parse_positive_int
from benchmarks.judged import (
    build_catalogue,
    format_scores,
    measure_queries,
    sample_queries,
    select_by_other_collections,
)
from benchmarks.judged_variants import JudgedCollection
from benchmarks.tables import print_table
from pressmark.dense import vector_store
from pressmark.dense.indexer import VectorIndexer
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.vector_store import EncodingKind
from pressmark.evaluation.measures import DEFAULT_CUTOFF
from pressmark.evaluation.qrels import Judgments
from pressmark.evaluation.runner import generate_run, run_judged_query
from pressmark.ranking.profile import Profile, find_profile
from pressmark.util import CROSS_ENCODER, ENCODER, LANGUAGE_MODEL, SPARSE_ENCODER, TOKEN_ENCODER
from pressmark.util.arrays import Array

type Settings = Mapping[str, Any]
type Collections = Mapping[str, tuple[Path, Judgments]]

_STAGE_WEIGHTS = {
    "feedback": 0.2,
    "neighbours": 0.4,
    "sparse": 0.5,
    "hyde": 0.5,
    "late_interaction": 0.3,
    "cross_encoder": 0.3,
    "query_likelihood": 0.3,
}
_COSINE_WEIGHTS = (1, 1.5, 2)
_TIMED_QUERIES = 4
"""Of each collection."""
_QUERIES_PER_TASK = 16
"""So few that the models' caches serve every profile after the first."""


def _create_profile(arguments: argparse.Namespace, settings: Settings) -> Profile:
    models = {"cross_encoder_model": arguments.cross_encoder, "language_model": arguments.language_model}
    return find_profile("meaning").changed(meaning={**models, **settings})


def _list_single_stages(arguments: argparse.Namespace) -> list[Settings]:
    """Return the settings of the words alone, of `meaning`, and of `meaning` with each stage toggled."""
    defaults = find_profile("meaning").meaning
    toggled = ({name: 0 if getattr(defaults, name) else _STAGE_WEIGHTS[name]} for name in arguments.stages)
    return [{"weight": 0}, {}, *toggled]


def _describe_settings(settings: Settings) -> str:
    return ", ".join(f"`{name}` {value:g}" for name, value in settings.items()) or "`meaning`"


def _measure_queries(path: Path, judgments: Judgments, profiles: Sequence[Profile]) -> Array:
    """Return nDCG@10 by profile and query."""
    with pressmark.open(path) as catalogue:
        return np.array([measure_queries(catalogue, judgments, profile) for profile in profiles])


def measure_profiles(collections: Collections, profiles: Sequence[Profile], worker_count: int) -> list[Array]:
    """Return for each collection nDCG@10 by profile and query."""
    # A single worker shares this process's models, and what they have cached while being timed.
    pool = (
        ProcessPoolExecutor(worker_count, get_context("spawn")) if worker_count > 1 else ThreadPoolExecutor(1)
    )
    with pool:
        futures = [
            [
                pool.submit(
                    _measure_queries,
                    path,
                    Judgments(dict(batch), {key: judgments.grades[key] for key, _ in batch}),
                    profiles,
                )
                for batch in itertools.batched(judgments.queries.items(), _QUERIES_PER_TASK, strict=False)
            ]
            for path, judgments in collections.values()
        ]
    return [np.hstack([future.result() for future in row]) for row in futures]


def time_profiles(collections: Collections, profiles: Sequence[Profile], model: str) -> list[float]:
    """Return the median CPU seconds of a search by profile, with the bi-encoder `model`.

    The median excludes loading a model. No two of `profiles` may share any other model's cached results.
    """
    seconds: list[list[float]] = [[] for _ in profiles]
    for path, judgments in collections.values():
        with pressmark.open(path) as catalogue:
            for query in itertools.islice(judgments.queries.values(), _TIMED_QUERIES):
                for profile, row in zip(profiles, seconds, strict=True):
                    BI_ENCODERS.load(model).encode_query.cache_clear()
                    start_time = time.process_time()
                    run_judged_query(catalogue, query, {"profile": profile}, DEFAULT_CUTOFF)
                    row.append(time.process_time() - start_time)
    return list(map(median, seconds))


def _average_queries(query_scores: Sequence[Array]) -> Array:
    """Return the means of `measure_profiles`' result, by profile and collection."""
    return np.column_stack([scores.mean(axis=1) for scores in query_scores])


def format_gain(gains: Sequence[Array]) -> str:
    """Return the mean of the collections' mean `gains`, which are by query, and its standard error."""
    variance = sum(row.var(ddof=1) / len(row) for row in gains) / len(gains) ** 2
    return f"{fmean(row.mean() for row in gains):+.3f} ± {np.sqrt(variance):.3f}"


def compare_stages(arguments: argparse.Namespace, collections: Collections) -> None:
    """Print `meaning` with each stage toggled, the gain over `meaning` on the same queries, and the time."""
    rows = _list_single_stages(arguments)
    profiles = [_create_profile(arguments, settings) for settings in rows]
    seconds = time_profiles(collections, profiles, arguments.model)
    query_scores = measure_profiles(collections, profiles, arguments.workers)
    means, baseline = _average_queries(query_scores), rows.index({})
    print_table(
        ["nDCG@10", *collections, "mean", "gain", "seconds"],
        (
            [
                _describe_settings(settings),
                *format_scores(means[index]),
                format_gain([scores[index] - scores[baseline] for scores in query_scores]),
                f"{seconds[index]:.2g}",
            ]
            for index, settings in enumerate(rows)
        ),
    )


def select_stages(arguments: argparse.Namespace, collections: Collections) -> None:
    """Print each collection's nDCG@10 under the combination of stages that is best on the others."""
    candidates = [
        {"weight": weight} | {name: _STAGE_WEIGHTS[name] * (name in stages) for name in arguments.stages}
        for weight in _COSINE_WEIGHTS
        for count in range(len(arguments.stages) + 1)
        for stages in itertools.combinations(arguments.stages, count)
    ]
    profiles = [_create_profile(arguments, settings) for settings in candidates]
    scores = _average_queries(measure_profiles(collections, profiles, arguments.workers))
    choices = select_by_other_collections(scores)
    held_out, best = scores[choices, np.arange(len(choices))], scores.mean(axis=1).argmax()
    rows = [["leave one collection out", *format_scores(held_out)]]
    rows.append([f"best on all: {_describe_settings(candidates[best])}", *format_scores(scores[best])])
    print_table(["nDCG@10", *collections, "mean"], rows)
    for name, choice in zip(collections, choices, strict=True):
        print(f"Without {name}: {_describe_settings(candidates[choice])}")


def _copy_vectors(source: Path, target: Path, kind: EncodingKind) -> None:
    """Give the catalogue `target` only those vectors of `kind` that `source` has for the same texts."""
    manifest, vector_files = vector_store.open_vector_files(source, "public", kind)
    assert manifest
    with vector_store.lock_vector_writer(target):
        VectorIndexer(target, vector_store.VectorManifest(manifest.encoding), None, None).update(vector_files)


def encode_candidates(
    collection: JudgedCollection, path: Path, judgments: Judgments, models: Mapping[EncodingKind, str]
) -> None:
    """Encode with `models` only the records of `path` that `meaning` would re-rank for `judgments`."""
    profile = find_profile("meaning")
    with pressmark.open(path) as catalogue:
        run, _ = generate_run(
            catalogue, judgments, {"profile": profile}, profile.meaning.reread, lambda _: None
        )
    candidate_ids = set[str]().union(*run.values())
    documents = [document for document in collection.documents if document["_id"] in candidate_ids]
    candidates = build_catalogue(JudgedCollection(documents, judgments), path.parent)
    _copy_vectors(path, candidates, "dense")
    pressmark.embed(candidates, sparse=models.get("sparse"), late_interaction=models.get("late_interaction"))
    for kind in models:
        _copy_vectors(candidates, path, kind)


_TABLES = {"stages": compare_stages, "selection": select_stages}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.neural", description=__doc__)
    parser.add_argument("directory", type=parse_existing_path)
    parser.add_argument("work_directory", type=Path, help="keeps the catalogues and their vectors")
    parser.add_argument("--tables", nargs="*", choices=_TABLES, default=["stages"])
    parser.add_argument("--stages", nargs="*", choices=_STAGE_WEIGHTS, default=list(_STAGE_WEIGHTS))
    parser.add_argument("--model", default=ENCODER)
    parser.add_argument("--sparse", default=SPARSE_ENCODER)
    parser.add_argument("--late-interaction", default=TOKEN_ENCODER)
    parser.add_argument("--cross-encoder", default=CROSS_ENCODER)
    parser.add_argument("--language-model", default=LANGUAGE_MODEL)
    parser.add_argument(
        "--queries", type=parse_positive_int, help="sample at most so many from each collection"
    )
    parser.add_argument(
        "--candidates-only",
        action="store_true",
        help="store term weights and token vectors only for the records that `meaning` would re-rank",
    )
    parser.add_argument(
        "--workers", type=parse_positive_int, default=1, help="processes, each with its own models"
    )
    arguments, collections = parser.parse_args(), {}
    stored_kinds: list[EncodingKind] = ["sparse", "late_interaction"]
    models = {kind: getattr(arguments, kind) for kind in stored_kinds if kind in arguments.stages}
    for corpus in sorted(arguments.directory.glob("*/corpus.jsonl.gz")):
        collection = JudgedCollection.read(corpus.parent)
        path = build_catalogue(collection, arguments.work_directory)
        judgments = sample_queries(collection.judgments, arguments.queries)
        if arguments.candidates_only:
            # Otherwise embed would complete what an earlier run has stored for its candidates.
            for kind in stored_kinds:
                pressmark.drop_vectors(path, kind)
            pressmark.embed(path, arguments.model)
            encode_candidates(collection, path, judgments, models)
        else:
            pressmark.embed(
                path,
                arguments.model,
                sparse=models.get("sparse"),
                late_interaction=models.get("late_interaction"),
            )
        print(f"Encoded {corpus.parent.name}.", flush=True)
        collections[corpus.parent.name] = path, judgments
    for name in arguments.tables:
        _TABLES[name](arguments, collections)


if __name__ == "__main__":
    main()
