"""Run judged queries against a catalogue."""

import time
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np

from pressmark.catalogue.catalogue import Catalogue
from pressmark.dense.model_paths import resolve_model
from pressmark.dense.vector_searcher import list_required_kinds
from pressmark.errors import InputError
from pressmark.evaluation.measures import DEFAULT_CUTOFF, RUN_DEPTH, Evaluation, evaluate_run
from pressmark.evaluation.qrels import JudgedQuery, Judgments, Run
from pressmark.index.reader import IndexReader
from pressmark.query.ast import MATCH_NONE
from pressmark.ranking.profile import DenseSettings, Profile, profiles
from pressmark.rerank.learned import iter_qrels_keys
from pressmark.retrieval.request import SearchOptions, SearchRequest, resolve_profile
from pressmark.search.pipeline import SearchResult
from pressmark.util.arrays import Array
from pressmark.util.location import Capability, get_capabilities
from pressmark.util.model_registry import has_model, qualify_model_name
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage


def usable_profiles(catalogue: Catalogue) -> dict[str, Profile]:
    """Return the profiles by name, except those that need vectors or a model that is unavailable."""

    def is_usable(meaning: DenseSettings) -> bool:
        if Capability.DENSE_RETRIEVAL not in get_capabilities(catalogue.path):
            return False
        encodings = list(map(catalogue.get_vector_encoding, list_required_kinds(meaning)))
        models = [resolve_model(encoding) for encoding in encodings if encoding]
        return len(models) == len(encodings) and all(
            has_model(qualify_model_name(model))
            for model in (*models, *meaning.get_required_models().values())
        )

    return {
        name: profile
        for name, profile in profiles().items()
        if not profile.meaning.weight or is_usable(profile.meaning)
    }


def run_judged_query(
    catalogue: Catalogue, query: JudgedQuery, options: SearchOptions, depth: int
) -> SearchResult:
    """Return the top `depth` results for `query` with `options`."""
    # A query with no text finds nothing, where an empty search box finds everything.
    options = {"closest": True, **options, "plain": query.plain}
    request = SearchRequest.create(query.text.strip() or MATCH_NONE, **options)
    return catalogue.run_search(request, depth)


def iter_searches(
    catalogue: Catalogue,
    queries: Mapping[str, JudgedQuery],
    options: SearchOptions,
    depth: int,
    report_fraction: FractionCallback,
) -> Iterator[tuple[str, SearchResult]]:
    """Yield (query ID, search) for each of `queries`. An `InputError` names the query that caused it."""
    resolve_profile(options)
    for query_index, (query_id, query) in enumerate(queries.items()):
        report_fraction(query_index / len(queries))
        try:
            yield query_id, run_judged_query(catalogue, query, options, depth)
        except InputError as error:
            raise InputError(t"Query {query_id}: {error}") from error


def get_qrels_keys(reader: IndexReader, docs: Array, judged_keys: Container[str]) -> list[str]:
    """Return a distinct key for each of `docs`: its ID, qualified by its source if judged so or repeated."""
    keys: dict[str, None] = {}
    for doc, (key, qualified_key) in zip(docs.tolist(), iter_qrels_keys(reader, docs), strict=True):
        key = qualified_key if qualified_key in judged_keys or key in keys else key
        keys[f"{key}@{doc}" if key in keys else key] = None
    return list(keys)


def break_score_ties(scores: Array) -> Array:
    """Return the descending `scores`, lowered minimally until they differ in single precision.

    trec_eval would otherwise reorder them.
    """
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    levels, ranks = np.where(bits < 0, -(bits & 0x7FFFFFFF), bits), np.arange(len(scores))
    separated = np.minimum.accumulate(levels + ranks) - ranks
    lowered = np.sign(separated) * np.abs(separated).astype(np.int32).view(np.float32)
    return np.where(separated == levels, scores, lowered)


def list_displayed_docs(search: SearchResult, depth: int) -> tuple[Array, Array]:
    """Return the doc ids and scores of the first `depth` rows: the matches, and then the closest others.

    The scores of the closest others are shifted to follow the last match's. Finding them can add to
    `search.backend.reader`, so read the doc ids from that, afterwards.
    """
    doc_ids, scores = search.top_docs.get_page(0, depth)
    remaining = depth - len(doc_ids)
    if not (remaining and (closest := search.find_closest(remaining))):
        return doc_ids, scores
    closest_ids, closest_scores = closest.top_docs.get_page(0, remaining)
    if len(scores) and len(closest_scores):
        closest_scores = closest_scores - closest_scores[0] + scores.min()
    return np.append(doc_ids, closest_ids), np.append(scores, closest_scores)


def generate_run(
    catalogue: Catalogue,
    judgments: Judgments,
    options: SearchOptions,
    depth: int,
    report_fraction: FractionCallback,
) -> tuple[Run, float]:
    """Return the first `depth` rows of each judged query, and the mean milliseconds per query."""
    run: Run = {}
    queries, seconds = judgments.get_judged_queries(), 0.0
    # The first search loads the kernels, which is no query's own time.
    next(iter_searches(catalogue, queries, options, 1, lambda _: None))
    start_time = time.perf_counter()
    for query_id, search in iter_searches(
        catalogue, queries, {**options, "sort": None}, depth, report_fraction
    ):
        docs, scores = list_displayed_docs(search, depth)
        seconds += time.perf_counter() - start_time
        keys = get_qrels_keys(search.backend.reader, docs, judgments.grades[query_id])
        run[query_id] = dict(zip(keys, break_score_ties(scores).tolist(), strict=True))
        start_time = time.perf_counter()
    return run, 1000 * seconds / len(run)


def evaluate(
    catalogue: Catalogue,
    judgments: Judgments,
    *,
    cutoff: int = DEFAULT_CUTOFF,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> Evaluation:
    """Measure the first 1,000 rows of each judged query, the closest others included. No rows score 0."""
    return measure_ranking(catalogue, judgments, options, track_stage(progress, "Searching"), cutoff)


def measure_ranking(
    catalogue: Catalogue,
    judgments: Judgments,
    options: SearchOptions,
    report_fraction: FractionCallback,
    cutoff: int = DEFAULT_CUTOFF,
) -> Evaluation:
    """Do `evaluate` as one step of a larger job, whose progress `report_fraction` receives."""
    run, milliseconds = generate_run(catalogue, judgments, options, RUN_DEPTH, report_fraction)
    grades = {query_id: judgments.grades[query_id] for query_id in run}
    return replace(evaluate_run(grades, run, cutoff), milliseconds=milliseconds)
