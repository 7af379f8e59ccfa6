"""Why a record has its rank, or why it is missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pressmark.explain import messages
from pressmark.explain.contributions import add_field_shares, add_sources_and_curves, divide_scores
from pressmark.explain.differences import ScoredRecord, describe_main_cause
from pressmark.explain.non_match import explain_non_match
from pressmark.explain.score_tree import TracedContext, find_term_matches, trace_score
from pressmark.explain.suggestions import suggest_rank_improvements
from pressmark.i18n import tr
from pressmark.retrieval.sorting import select_first_by_id
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Account, Cure
lazy from pressmark.explain import dense_messages

_MIN_WINDOWS_TO_SKIP_RERANKING, _SAMPLE_SIZE = 10, 500


def explain_hit(result: SearchResult, doc_id: int) -> Account:
    """Return the explanation of `doc_id` in the search of `result`, which may have retrieved no docs.

    A record among the closest others has the score that it has there, and the reason why it is no match.
    """
    if result.top_docs.contains(doc_id) or not (closest := find_closest_with(result, [doc_id])):
        return explain_doc(result, doc_id, with_suggestions=True)
    account = explain_doc(closest, doc_id, with_suggestions=False)
    sentence, suggestions = explain_non_match(result, doc_id, account.record)
    assert account.rank
    return replace(
        account,
        matched=False,
        rank=None,
        closest_rank=result.total_hits + account.rank,
        sentence=f"{sentence} {account.sentence}",
        cures=suggestions,
    )


def find_closest_with(result: SearchResult, doc_ids: Sequence[int]) -> SearchResult | None:
    """Return the closest others of `result` if all of `doc_ids` are among them."""
    closest = result.find_closest(2)
    return closest if closest and all(map(closest.top_docs.contains, doc_ids)) else None


def explain_doc(result: SearchResult, doc_id: int, *, with_suggestions: bool) -> Account:
    """Return the explanation of `doc_id` by the plan of `result` alone."""
    result, rank, other_doc_id = _find_rank(result, doc_id)
    (scored, context), fused_docs = _score_record(result, doc_id), result.fused_docs
    tree = trace_score(result, context, result.get_score(doc_id))
    is_dense_only = bool(fused_docs and fused_docs.is_dense_only(np.array([doc_id], np.int32))[0])
    if rank is None:
        sentence, suggestions = explain_non_match(result, doc_id, scored.record)
        if fused_docs and not result.matches_doc(result.plan.expanded_query, doc_id):
            sentence += f" {dense_messages.describe_non_match(result, fused_docs.query, doc_id)}"
    else:
        sentence, suggestions = _explain_rank(
            result, scored, context, rank, other_doc_id, is_dense_only, with_suggestions
        )
    return Account(
        tree.label,
        tree.value,
        tree.op,
        tree.parts,
        record=scored.record,
        matched=rank is not None,
        rank=rank,
        sentence=sentence,
        shares=add_sources_and_curves(result, doc_id, scored.shares),
        baseline=scored.baseline,
        cures=suggestions,
        stages=dense_messages.get_stage_shares(fused_docs, doc_id) if fused_docs else (),
        near_words=tuple(fused_docs.query.find_near_words(doc_id)) if fused_docs else (),
        by_meaning_alone=is_dense_only,
    )


def _score_record(result: SearchResult, doc_id: int) -> tuple[ScoredRecord, TracedContext]:
    doc_ids = np.array([doc_id], np.int32)
    (matches,) = find_term_matches(result, doc_ids)
    (shares,), baselines = divide_scores(result, doc_ids, [matches])
    context, (record,) = TracedContext(result, doc_id, matches), result.reader.snapshot.read_records(doc_ids)
    return ScoredRecord(
        record, add_field_shares(result.ranker, context, shares), float(baselines[0])
    ), context


def _find_rank(result: SearchResult, doc_id: int) -> tuple[SearchResult, int | None, int | None]:
    """Return the result to explain by, the rank of `doc_id`, and a doc to compare with instead of the first.

    Among very many matches, re-ranking is skipped for a doc outside the window, which it cannot affect. A
    sample says whether that is likely, and supplies the other doc.
    """
    top_docs, window_size = result.top_docs, result.profile.reranked
    has_many_matches = result.total_hits > _MIN_WINDOWS_TO_SKIP_RERANKING * window_size
    if (
        has_many_matches
        and not result.fused_docs
        and result.is_ordered_by_score
        and top_docs.contains(doc_id)
    ):
        sample = select_first_by_id(result.reader, top_docs.matches, result.total_hits, _SAMPLE_SIZE)
        scores = top_docs.scorer.compute_scores(sample)
        (score,) = top_docs.scorer.compute_scores(np.array([doc_id], np.int32))
        seems_outside = np.mean(scores > score) * result.total_hits > window_size
        if seems_outside and (rank := result.get_rank(doc_id) or 0) > window_size:
            return result, rank, int(sample[scores.argmax()])
    if not len(top_docs.doc_ids):
        result = result.retrieve(2)
    return result, result.get_rank(doc_id), None


def _describe_lead_over_second(result: SearchResult, first: ScoredRecord, second: ScoredRecord) -> str:
    """Return why `first` leads if `second` has the same terms in the same fields, and else nothing."""
    first_matches, second_matches = (
        {(share.label, messages.get_best_field(share) if share.fields else "") for share in scored.shares}
        for scored in (first, second)
    )
    if not first_matches <= second_matches:
        return ""
    cause = describe_main_cause(result, first, second, tr(t"that one"))
    return tr(t" It leads the second, {messages.format_title(second.record)}, mostly because {cause}.")


def _explain_rank(
    result: SearchResult,
    scored: ScoredRecord,
    context: TracedContext,
    rank: int,
    other_doc_id: int | None,
    is_dense_only: bool,
    with_suggestions: bool,
) -> tuple[str, tuple[Cure, ...]]:
    """Return what the record matches and what the first record, or `other_doc_id`, has that it lacks."""
    doc_id, is_by_score = context.doc_id, result.is_ordered_by_score and result.total_hits > 1
    doc_ids, scores = result.top_docs.get_page(0, 2 if is_by_score and other_doc_id is None else 0)
    is_tied = len(doc_ids) > 0 and result.get_score(doc_id) == scores[int(rank == 1)]
    if is_dense_only:
        sentence = messages.describe_dense_match(result, rank)
    else:
        is_sole_first = is_by_score and rank == 1 and not (is_tied or result.plan.excluded)
        boosts = [boost.clause for boost in context.get_boosts()]
        sentence = messages.describe_match(
            result, scored.record, doc_id, rank, is_sole_first, scored.shares, boosts
        )
    if result.fused_docs:
        sentence = f"{sentence} {dense_messages.describe_match(result.fused_docs, doc_id)}".strip()
    if is_tied:
        (other,) = result.reader.snapshot.read_records(doc_ids[1:] if rank == 1 else doc_ids[:1])
        order = messages.format_tie_order(scored.record, other)
        return tr(t"{sentence} It shares the best score, and equal scores are in order of {order}."), ()
    if not is_by_score:
        return sentence, ()
    if rank == 1:
        return sentence + _describe_lead_over_second(
            result, scored, _score_record(result, int(doc_ids[1]))[0]
        ), ()
    ahead, _ = _score_record(result, int(doc_ids[0]) if other_doc_id is None else other_doc_id)
    title = messages.format_title(ahead.record)
    if other_doc_id is None:
        first = t"The first of them" if result.plan.excluded else t"The first"
        subject = tr(t"{first}, {title}, leads mostly")
    else:
        subject = tr(t"{messages.capitalize_first(title)}, for one, is ahead")
    sentence += tr(t" {subject} because {describe_main_cause(result, ahead, scored, tr(t'this one'))}.")
    return sentence, suggest_rank_improvements(
        result, doc_id, rank, scored, ahead
    ) if with_suggestions else ()
