"""Exact top-k retrieval that skips the matches whose upper bound cannot reach the top k (MaxScore).

Where the ranker allows, `CandidateSelector` leaves little more than the top k to be scored. Otherwise a first
pass scores the docs with the highest `UpperBounds`, and a second those whose bound reaches the k-th score.
"""

import math
from collections.abc import Iterator

import numpy as np

from pressmark.index.doc_sets import NO_DOCS, DocSet, count_docs, to_bitmap, to_doc_ids
from pressmark.index.kernels import bitsets
from pressmark.index.kernels.top_k import find_kth_largest
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.sorting import partition_top_k, sort_top_k
from pressmark.retrieval.topk.accumulators import AccumulatorSelector
from pressmark.retrieval.topk.candidates import CandidateSelector, Cutoff
from pressmark.retrieval.topk.score_tables import has_score_tables
from pressmark.retrieval.topk.upper_bounds import UpperBounds
from pressmark.util.arrays import Array

MIN_DOCS_TO_PRUNE, _MIN_DOCS_PER_RANK = 5_000, 8
_FIRST_PASS_SIZE = 600
_CUTOFF_FACTOR = 5
"""A cutoff saves more sorting than it costs in a batch that has this many times its rank."""
_MAX_KERNEL_TERMS = 64
_DOCS_SCORED_PER_LIST_VISIT = 30


def select_top_k(
    scorer: Scorer, matches: DocSet, total: int, top_k: int, cutoff: Cutoff | None = None
) -> tuple[Array, Array]:
    """Return the doc ids and scores of the best `top_k` of the `total` docs in `matches`, best first.

    Docs that fail `cutoff` may be left out or be replaced by worse ones.
    """
    doc_ids, scores, cutoff_score = NO_DOCS, np.empty(0), -math.inf
    scorer.prepare_reads(total)

    def get_threshold() -> float:
        return max(float(scores.min()), cutoff_score) if len(scores) == top_k else cutoff_score

    def plan_passes() -> Iterator[Array]:
        if not _is_worth_pruning(scorer, total, top_k):
            yield to_doc_ids(matches)
            return
        bitmap = to_bitmap(matches, scorer.reader.snapshot.bitmap_word_count)
        if has_score_tables(scorer):
            cutoffs = [Cutoff(top_k), cutoff] if cutoff else [Cutoff(top_k)]
            yield _create_selector(scorer).select_best(bitmap, total, cutoffs)
        else:
            bounds = UpperBounds(scorer, bitmap)
            first_pass = bounds.select_highest(max(_FIRST_PASS_SIZE, 2 * top_k))
            yield bitsets.to_doc_ids(first_pass)
            yield bitsets.to_doc_ids(bounds.select_reaching(get_threshold()) & ~first_pass)

    for candidates in plan_passes():
        parts, pending_count = [(doc_ids, scores)] if len(doc_ids) else [], 0
        threshold = get_threshold()
        for batch, batch_scores in scorer.iterate_scores(candidates):
            if cutoff and len(batch) > _CUTOFF_FACTOR * cutoff.rank:
                score_at_rank = find_kth_largest(batch_scores, cutoff.rank)
                cutoff_score = max(cutoff_score, cutoff.get_min_score(score_at_rank))
                threshold = max(threshold, cutoff_score)
            if threshold > -math.inf:
                kept = (batch_scores >= threshold).nonzero()[0]
                batch, batch_scores = batch[kept], batch_scores[kept]
            parts.append((batch, batch_scores))
            pending_count += len(batch)
            if pending_count > 4 * top_k:
                doc_ids, scores = _merge_parts(scorer, parts, top_k)
                parts, pending_count, threshold = [(doc_ids, scores)], 0, get_threshold()
        if pending_count:
            doc_ids, scores = _merge_parts(scorer, parts, top_k)
    return sort_top_k(scorer.reader, doc_ids, scores, top_k)


def count_preceding(scorer: Scorer, matches: DocSet, doc_id: int) -> int:
    """Return how many docs of `matches` precede `doc_id` by score and then by `tie_ranks`."""
    scorer.prepare_reads(total := count_docs(matches))
    matches = to_bitmap(matches, scorer.reader.snapshot.bitmap_word_count)
    score = float(scorer.compute_scores(np.array([doc_id], np.int32))[0])
    if not _is_worth_pruning(scorer, total, 1):
        candidates = bitsets.to_doc_ids(matches)
    elif has_score_tables(scorer):
        candidates = _create_selector(scorer).select_reaching(matches, score)
    else:
        candidates = bitsets.to_doc_ids(UpperBounds(scorer, matches).select_reaching(score))
    tie_ranks, count = scorer.reader.tie_ranks, 0
    for doc_ids, scores in scorer.iterate_scores(candidates):
        count += int(np.count_nonzero(scores > score))
        count += int(np.count_nonzero(tie_ranks[doc_ids[scores == score]] < tie_ranks[doc_id]))
    return count


def _create_selector(scorer: Scorer) -> CandidateSelector | AccumulatorSelector:
    """Return the selector that is faster for the number of terms in `scorer`."""
    is_long = len(scorer.postings) > _MAX_KERNEL_TERMS
    return AccumulatorSelector(scorer) if is_long else CandidateSelector(scorer)


def _is_worth_pruning(scorer: Scorer, total: int, top_k: int) -> bool:
    """Return whether bounds exist, and cost less than scoring all `total` matches for the best `top_k`."""
    if total <= max(MIN_DOCS_TO_PRUNE, _MIN_DOCS_PER_RANK * top_k) or not (
        scorer.rows and scorer.ranker.has_summands
    ):
        return False
    if any(any(postings.field_counts) for postings in scorer.postings.values()):
        # `UpperBounds` would need the lists that the counts replace.
        return has_score_tables(scorer)
    # Pruning visits each list twice, which for a few broad wildcards costs more than the formula.
    list_count = sum(len(groups.lists) for groups in scorer.grouped_lists)
    return _DOCS_SCORED_PER_LIST_VISIT * list_count < total * len(scorer.rows)


def _merge_parts(scorer: Scorer, parts: list[tuple[Array, Array]], top_k: int) -> tuple[Array, Array]:
    """Return the best `top_k` of some pairs of doc ids and scores, unsorted."""
    doc_ids, scores = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    return partition_top_k(scorer.reader, doc_ids, scores, top_k)
