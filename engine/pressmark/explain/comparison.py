"""Why one record beats another, and the smallest change of one weight that would swap them."""

import math
from itertools import pairwise, product

import numpy as np

from pressmark.errors import InputError
from pressmark.explain import messages
from pressmark.explain.differences import ScoredRecord, compute_differences, describe_main_cause
from pressmark.explain.hit import explain_doc, find_closest_with
from pressmark.explain.suggestions import rank_with_weights
from pressmark.i18n import tr
from pressmark.query.printer import get_field_name
from pressmark.ranking.profile import MAX_FIELD_WEIGHT, MIN_FIELD_WEIGHT
from pressmark.rerank.proximity import PROXIMITY, ProximityReranker
from pressmark.retrieval.scorer import quantize_scores
from pressmark.retrieval.sorting import get_sort_values
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Account, Comparison, Swap
from pressmark.util.arrays import Array

# A weight is tried at these multiples of itself, upwards and downwards. More would upset the whole list.
_WEIGHT_FACTORS = (1, 1.25, 2, 5)
_BISECTION_STEPS = 10


class _SwapFinder:
    """Searches for the change of one field's weight that reverses two docs."""

    def __init__(self, result: SearchResult, ahead: int, behind: int) -> None:
        self._result, self._doc_ids = result, np.array([ahead, behind], np.int32)

    def _estimate_scores(self, weights: dict[str, float]) -> Array:
        """Return the two scores under `weights`, assuming that the same docs are re-ranked."""
        result, doc_ids = self._result, self._doc_ids
        if result.fused_docs:
            return result.reweight(weights, 1).top_docs.get_scores(doc_ids)
        changed, is_reranked = result.reweight(weights, 0), np.isin(doc_ids, result.top_docs.window[0])
        scores = changed.top_docs.scorer.compute_scores(doc_ids)
        if not is_reranked.any():
            return scores
        if proximity := ProximityReranker.create(
            result.profile.evidence.phrase, changed.plan, changed.ranker
        ):
            values = proximity.compute_contribution(changed.top_docs.scorer, doc_ids).values
            scores = np.where(is_reranked, quantize_scores(scores + values), scores)
        return scores + sum(
            stage.get_values(doc_ids) for stage in result.top_docs.contributions if stage.kind != PROXIMITY
        )

    def _seem_reversed(self, field: str, weight: float) -> bool:
        scores = self._estimate_scores({field: weight})
        ranks = self._result.reader.tie_ranks[self._doc_ids]
        return bool((scores[1], ranks[0]) > (scores[0], ranks[1]))

    def _are_reversed(self, field: str, weight: float) -> bool:
        changed = rank_with_weights(self._result, {field: weight})
        ahead, behind = (changed.get_rank(doc_id) or math.inf for doc_id in self._doc_ids.tolist())
        return behind < ahead

    def _bisect_weight(self, field: str, near: float, far: float) -> Swap | None:
        """Return the swap nearest to the weight `near` on the way to `far`, confirmed by ranking again."""
        if not self._seem_reversed(field, far):
            return None
        furthest = far
        for _ in range(_BISECTION_STEPS):
            if (middle := _round_weight(math.sqrt(near * far))) in (near, far):
                break
            near, far = (near, middle) if self._seem_reversed(field, middle) else (middle, far)
        weight = next((item for item in (far, furthest) if self._are_reversed(field, item)), None)
        return Swap(field, self._result.profile.weights[field], weight) if weight else None

    def find_smallest_swap(self) -> Swap | None:
        """Return the swap with the smallest ratio of weights, or None if there is none up to 5."""
        weights = [(field, weight) for field, weight in self._result.profile.weights.items() if weight]
        for near, far in pairwise(_WEIGHT_FACTORS):
            swaps = (
                self._bisect_weight(
                    field, _round_weight(weight * near**sign), _round_weight(weight * far**sign)
                )
                for (field, weight), sign in product(weights, (1, -1))
            )
            if valid_swaps := [swap for swap in swaps if swap]:
                return min(valid_swaps, key=lambda swap: abs(math.log(swap.new_weight / swap.weight)))
        return None


def _round_weight(weight: float) -> float:
    """Return `weight` to three significant figures, within the range of field weights."""
    return min(max(float(f"{weight:.3g}"), MIN_FIELD_WEIGHT), MAX_FIELD_WEIGHT)


def _to_scored_record(account: Account) -> ScoredRecord:
    return ScoredRecord(account.record, account.shares, account.baseline)


def _describe_lead(result: SearchResult, doc_ids: list[int], ahead: Account, behind: Account) -> str:
    """Return the sentence on why `ahead` precedes `behind`, whose doc ids are `doc_ids`."""
    first, second = (messages.format_title(item.record) for item in (ahead, behind))
    if first == second:
        first, second = f"{first} ({ahead.record.id})", f"{second} ({behind.record.id})"
    if not behind.matched:
        missing = [(name, item) for name, item in ((first, ahead), (second, behind)) if not item.matched]
        reasons = [tr(t"{name} is {item.sentence[0].lower()}{item.sentence[1:]}") for name, item in missing]
        return " ".join([tr(t"{first} is found.")] * ahead.matched + reasons)
    if result.request.sort != "relevance":
        if len(set(get_sort_values(result.reader, result.request.sort)[doc_ids])) > 1:
            order = messages.format_sort_order(result.request.sort)
            return tr(t"{first} comes before {second} in order of {order}.")
        key = messages.format_sort_key(result.request.sort)
        return tr(t"{first} and {second} do not differ in {key}, so they are in order of id.")
    if ahead.value == behind.value:
        order = (
            messages.format_tie_order(ahead.record, behind.record)
            if result.is_ordered_by_score
            else tr(t"id")
        )
        return tr(t"{first} and {second} have the same score, so they are in order of {order}.")
    cause = describe_main_cause(result, _to_scored_record(ahead), _to_scored_record(behind), tr(t"the other"))
    return tr(t"{first} leads {second} by {ahead.value - behind.value:.3g}, mostly because {cause}.")


def compare_hits(result: SearchResult, first: int, second: int) -> Comparison:
    """Compare the docs `first` and `second` in `result`, which has retrieved at least two docs."""
    if first == second:
        raise InputError(t"Choose two different records to compare.")
    if not (result.top_docs.contains(first) or result.top_docs.contains(second)):
        result = find_closest_with(result, [first, second]) or result
    accounts = {doc_id: explain_doc(result, doc_id, with_suggestions=False) for doc_id in (first, second)}
    doc_ids = sorted(
        accounts, key=lambda doc_id: (accounts[doc_id].rank or math.inf, -accounts[doc_id].value)
    )
    ahead, behind = (accounts[doc_id] for doc_id in doc_ids)
    sentence, swap = messages.capitalize_first(_describe_lead(result, doc_ids, ahead, behind)), None
    if behind.matched and result.is_ordered_by_score:
        if swap := _SwapFinder(result, doc_ids[0], doc_ids[1]).find_smallest_swap():
            change = tr(
                t"the weight of {get_field_name(swap.field)} from {swap.weight:g} to {swap.new_weight:g}"
            )
            sentence += tr(
                t" {t'Raising' if swap.new_weight > swap.weight else t'Lowering'} {change} would swap them."
            )
        else:
            sentence += tr(t" Changing one weight, even fivefold, would not swap them.")
    return Comparison(
        ahead,
        behind,
        sentence,
        compute_differences(result, _to_scored_record(ahead), _to_scored_record(behind)),
        swap,
    )
