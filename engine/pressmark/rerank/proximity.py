"""Re-rank by how close together a record has the words that were typed side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pressmark.i18n import tr
from pressmark.index.kernels.proximity import score_closest_pairs
from pressmark.query.ast import AndQuery, CompoundQuery, OrQuery, PhraseQuery, TermQuery
from pressmark.ranking.base import FieldIds, QueryTerm, Ranker
from pressmark.ranking.traced import ScoreValue, sum_values, trace_constant, with_label
from pressmark.records.fields import TEXT_FIELDS
from pressmark.rerank.reranker import BoundedReranker
from pressmark.retrieval.known_item import get_clause_terms
from pressmark.retrieval.plan import ParsedQuery, QueryPlan
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.top_docs import StageContribution, TopDocs
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

PROXIMITY = "phrase"
"""The stage's kind."""

_LABEL = t"words close together"
_REASON = t"it has your words closer together, or in a field with more weight"
# By the second word's offset from the first, from -4 to 4.
_OFFSET_WEIGHTS = np.array([0.2, 0.2, 0.3, 0.5, 0.0, 1.0, 0.5, 0.3, 0.2])
_FULL_TEXT = TEXT_FIELDS.index("fulltext")
_PAIRS_PER_CALL = 16

type _Pair = tuple[QueryTerm, QueryTerm]


class _PairWeights(NamedTuple):
    """The proximity of a pair of terms."""

    by_offset: Array
    """By field, and by the second term's offset from the first."""
    field_order: Array
    """The heaviest first."""
    by_fields: Array
    """The greatest, by the mask of the fields that have both terms."""


@dataclass(frozen=True, slots=True)
class ProximityReranker(BoundedReranker):
    """Adds `weight` times each pair's proximity times the mean score range of its two terms."""

    weight: float
    pairs: Sequence[_Pair]
    score_ranges: Sequence[float]
    pair_weights: _PairWeights

    @classmethod
    def create(cls, weight: float, plan: QueryPlan, ranker: Ranker) -> ProximityReranker | None:
        """Return the re-ranker for `ranker`, or None if `weight` is 0 or the query has no adjacent words."""
        if not (pairs := weight and list(dict.fromkeys(_find_adjacent_terms(plan.parsed, ranker)))):
            return None
        get_range, searched_fields = (
            ranker.get_score_range,
            frozenset([term.fields for term in chain(*pairs)]),
        )
        return cls(
            weight,
            pairs,
            [(get_range(first) + get_range(second)) / 2 for first, second in pairs],
            _compute_pair_weights(tuple(ranker.collection.field_weights), searched_fields),
        )

    def get_upper_bound(self, ranker: Ranker) -> float:
        return self.weight * sum(self.score_ranges)

    def get_doc_upper_bounds(self, top_docs: TopDocs) -> Array:
        """A pair is at best adjacent, in the heaviest field that has both its terms."""
        masks = top_docs.scorer.get_field_masks(top_docs.window[0]).astype(np.uint8)
        firsts, seconds = self._index_pairs(top_docs.scorer).T
        max_proximities = self.pair_weights.by_fields.take(masks[firsts] & masks[seconds])
        bounds: Array = self.weight * np.dot(self.score_ranges, max_proximities)
        return bounds

    def _index_pairs(self, scorer: Scorer) -> Array:
        """Return a row for each pair, with the indexes of its terms in `scorer`."""
        return np.array(
            [(scorer.term_indexes[first], scorer.term_indexes[second]) for first, second in self.pairs]
        )

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        return top_docs.add_contributions(self.compute_contribution(top_docs.scorer, top_docs.window[0]))

    def compute_contribution(self, scorer: Scorer, doc_ids: Array) -> StageContribution:
        """Return what proximity adds for `doc_ids`."""
        score_ranges, order = self.score_ranges, doc_ids.argsort()
        proximities, values = self._compute_proximities(scorer, doc_ids[order]), np.empty(len(doc_ids))
        values[order] = self.weight * sum_values(
            list(map(np.multiply, proximities, score_ranges, strict=True))
        )

        def trace(index: int) -> ScoreValue:
            parts = [
                with_label(
                    f"{first.label} {second.label}",
                    trace_constant(t"closeness, by distance and field weight", proximity)
                    * trace_constant(t"the most that such a word can give", score_range),
                )
                for (first, second), score_range, proximity in zip(
                    self.pairs, score_ranges, proximities[:, order.argsort()[index]], strict=True
                )
                if proximity
            ]
            weight = trace_constant(t"strength of this evidence in the profile", self.weight)
            return with_label(_LABEL, weight * with_label(t"pairs of words", sum_values(parts)))

        return StageContribution(PROXIMITY, tr(_LABEL), tr(_REASON), doc_ids, values, trace)

    def _compute_proximities(self, scorer: Scorer, doc_ids: Array) -> Array:
        """Return by pair and ascending doc id the greatest of `_compute_pair_weights` that the doc has."""
        pairs, (weights, field_order, _) = self._index_pairs(scorer), self.pair_weights
        proximities = np.zeros((len(pairs), len(doc_ids)))
        for index, span, local_doc_ids in scorer.reader.snapshot.split_docs(doc_ids) if len(doc_ids) else ():
            segment, (lists, group_starts, _) = scorer.reader.segments[index], scorer.grouped_lists[index]
            masks = scorer.get_field_masks(doc_ids[span])
            for start in range(0, len(pairs), _PAIRS_PER_CALL):
                check_cancelled()
                rows = slice(start, start + _PAIRS_PER_CALL)
                proximities[rows, span] = score_closest_pairs(
                    *(segment.postings, segment.max_doc, lists, group_starts, masks),
                    *(pairs[rows], local_doc_ids, weights, field_order),
                )
        return proximities


@lru_cache(16)
def _compute_pair_weights(
    field_weights: tuple[float, ...], searched_fields: frozenset[FieldIds]
) -> _PairWeights:
    """Return the proximities of a pair, which are at most 1 in `searched_fields`."""
    max_weight = max(field_weights[field] for fields in searched_fields for field in fields)
    by_offset = np.outer(np.array(field_weights) / max_weight, _OFFSET_WEIGHTS)
    by_offset[_FULL_TEXT] = 0
    by_field, fields = by_offset.max(axis=1), np.arange(len(by_offset))
    has_field = np.arange(1 << len(fields))[:, None] >> fields & 1
    return _PairWeights(by_offset, np.argsort(-by_field), (has_field * by_field).max(axis=1))


def _find_adjacent_terms(parsed: ParsedQuery, ranker: Ranker) -> Iterator[_Pair]:
    """Yield the pairs of terms that were typed side by side and that both occur in the view."""
    query = parsed.query
    if not (isinstance(query, AndQuery) or (parsed.is_free_text and isinstance(query, OrQuery))):
        return
    sequence: list[QueryTerm | None] = []
    for clause in query.clauses:
        if isinstance(clause, (TermQuery, PhraseQuery, CompoundQuery)):
            terms = [
                ranker.terms_by_query.get(TermQuery(part, clause.field)) for part in get_clause_terms(clause)
            ]
            # A compound's parts are adjacent in every match.
            sequence += [terms[0], None, terms[-1]] if isinstance(clause, CompoundQuery) else terms
        else:
            sequence.append(None)
    for first, second in pairwise(sequence):
        if first and second and first.doc_freq and second.doc_freq:
            yield first, second
