"""Fuse lexical and dense scores on one scale: by weighted min-max scores, or by reciprocal ranks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pressmark.dense.dense_query import DenseQuery
from pressmark.i18n import tr, translate_text
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS
from pressmark.ranking.profile import DenseSettings
from pressmark.ranking.traced import ScoreValue, trace_constant, with_label
from pressmark.retrieval.collector import count_preceding_docs
from pressmark.retrieval.scorer import quantize_scores
from pressmark.retrieval.sorting import sort_by_key, sort_top_k
from pressmark.retrieval.top_docs import StageContribution, TopDocs, get_values_by_kind, look_up_values
from pressmark.retrieval.topk import max_score
from pressmark.util.arrays import Array

LEXICAL_LABEL = t"words"
_CALIBRATED_SPAN = 0.5
"""The fraction of the distance from the baseline to 1 at which a cosine contributes its stage's weight."""


@dataclass(frozen=True, slots=True)
class ScoreScale:
    """Maps one stage's value, or its rank, to its contribution. The formula serves arrays and traces."""

    settings: DenseSettings
    weight: float
    min_value: float
    max_value: float
    is_absolute: bool = False
    """Whether `max_value` is that of a typical good match, and not the best in these results."""

    @classmethod
    def for_cosines(
        cls, settings: DenseSettings, weight: float, cosines: Array, baseline: float
    ) -> ScoreScale:
        """Return the scale from `settings.least` or from `baseline`.

        A calibrated one has a fixed span. Any other ends at the best of `cosines`, which magnifies
        differences most where that cosine is low, and so least reliable.
        """
        min_cosine = settings.get_min_cosine(baseline)
        floor = min_cosine if settings.subtract_least else baseline
        if settings.calibrate:
            return cls(settings, weight, floor, floor + _CALIBRATED_SPAN * (1 - baseline), is_absolute=True)
        return cls(settings, weight, floor, max(float(cosines.max()), min_cosine))

    @property
    def uses_ranks(self) -> bool:
        return self.settings.fusion == "rrf"

    @property
    def slope(self) -> float:
        """The contribution of one unit of value under weighted fusion."""
        return self.weight / ((self.max_value - self.min_value) or 1.0)

    def apply(
        self,
        value: ScoreValue,
        rank: ScoreValue,
        constant: Callable[[str, float], ScoreValue] = lambda _, value: value,
    ) -> ScoreValue:
        """Return the contribution for `value` at `rank`. `constant` wraps each labelled parameter."""
        weight = constant(tr(t"weight of this stage in the profile"), self.weight)
        if self.uses_ranks:
            return weight / (constant(tr(t"k, which damps the first ranks"), self.settings.rrf_k) + rank)
        lead = with_label(tr(t"above the stage's floor"), value - constant(tr(t"the floor"), self.min_value))
        span_label, ratio_label = (
            (tr(t"from the floor to a good match"), tr(t"as a part of a good match"))
            if self.is_absolute
            else (tr(t"from the floor to the best record"), tr(t"as a part of the best"))
        )
        span = constant(span_label, (self.max_value - self.min_value) or 1.0)
        return weight * with_label(ratio_label, lead / span)

    def create_contribution(
        self, kind: str, reason: str, doc_ids: Array, values: Array, trace_value: Callable[[int], ScoreValue]
    ) -> StageContribution:
        """Return the contribution of a stage that gives `values` to `doc_ids`. Equal values share a rank."""
        label, ranks = translate_text(kind), np.sort(-values).searchsorted(-values) + 1

        def trace(index: int) -> ScoreValue:
            value, rank = trace_value(index), int(ranks[index])
            traced_rank = trace_constant(tr(t"its rank, for a value of {value.node.value:.4g}"), rank)
            return with_label(t"{label}, rank {rank:,}", self.apply(value, traced_rank, trace_constant))

        scaled = np.where(values > self.min_value, self.apply(values, ranks), 0)
        return StageContribution(kind, label, reason, doc_ids, scaled, trace, ranks)


class LexicalStage:
    """The results of the search by words, as one of the stages that are fused."""

    def __init__(self, top_docs: TopDocs, depth: int, neighbours: Array, settings: DenseSettings) -> None:
        """The first `depth` of `top_docs` are fused with the doc ids `neighbours`."""
        self.top_docs, self._settings = top_docs, settings
        self.doc_ids, self.scores = top_docs.get_page(0, depth)
        self.fused_doc_ids = np.union1d(self.doc_ids, neighbours).astype(np.int32)

    @cached_property
    def scale(self) -> ScoreScale:
        # A language model's scores are negative.
        scores = self.top_docs.get_scores(self.fused_doc_ids)
        min_score = float(scores.min(initial=0))
        return ScoreScale(self._settings, 1.0, min_score, float(scores.max(initial=min_score)))

    def get_rank(self, doc_id: int) -> int:
        """Return the lexical rank of `doc_id`, or 0 if the words do not match it."""
        if not self.top_docs.contains(doc_id):
            return 0
        return self.top_docs.find_rank(doc_id) or count_preceding_docs(self.top_docs, "relevance", doc_id) + 1

    def get_fusion_ranks(self, doc_ids: Array) -> Array:
        """Return the lexical ranks as fusion counts them: a fused match is at worst next after the depth."""
        ranks = look_up_values(self.doc_ids, np.arange(1, len(self.doc_ids) + 1), doc_ids)
        is_deeper = (ranks == 0) & bitsets.contains_docs(self.top_docs.matches, doc_ids)
        is_fused = is_deeper & np.isin(doc_ids, self.fused_doc_ids)
        ranks[is_fused] = len(self.doc_ids) + 1
        ranks[is_deeper & ~is_fused] = list(map(self.get_rank, doc_ids[is_deeper & ~is_fused].tolist()))
        return ranks

    def scale_scores(self, scores: Array, ranks: Array) -> Array:
        """Return the contributions for lexical `scores` at `ranks`, where rank 0 gives nothing."""
        return np.where(ranks > 0, self.scale.apply(scores, ranks), 0.0)

    def compute_contributions(self, doc_ids: Array) -> Array:
        """Return what the words contribute to the fused score of each of `doc_ids`."""
        ranks = self.get_fusion_ranks(doc_ids) if self.scale.uses_ranks else np.ones(len(doc_ids))
        return self.scale_scores(self.top_docs.get_scores(doc_ids), ranks)

    def compute_factors(self, doc_ids: Array, term_totals: Array) -> Array:
        """Return the fused score for one unit of lexical score, given what each doc's terms gained in all."""
        if not self.scale.uses_ranks:
            return np.full(len(doc_ids), self.scale.slope)
        contributions = self.compute_contributions(doc_ids)
        return np.divide(contributions, term_totals, out=np.zeros(len(doc_ids)), where=term_totals > 0)

    def trace_contribution(self, doc_id: int, score: ScoreValue) -> ScoreValue:
        """Return the traced contribution of `doc_id`, whose traced lexical score is `score`."""
        rank = fusion_rank = self.get_rank(doc_id)
        label = t"{LEXICAL_LABEL}, rank {rank:,}" if rank else t"{LEXICAL_LABEL}, which do not find it"
        if self.scale.uses_ranks:
            if not rank:
                return trace_constant(label, 0)
            fusion_rank = int(self.get_fusion_ranks(np.array([doc_id], np.int32))[0])
        subject = t"its rank" if rank == fusion_rank else t"its rank counted as next after the best"
        traced_rank = trace_constant(t"{subject}, for a score of {score.node.value:.4g}", fusion_rank)
        return with_label(label, self.scale.apply(score, traced_rank, trace_constant))

    def select_top_k(self, top_k: int) -> tuple[Array, Array]:
        """Return the first `top_k` lexical matches and their scores, however few were retrieved."""
        top_docs = self.top_docs
        total_hits = top_docs.total_hits
        doc_ids, scores = max_score.select_top_k(
            top_docs.scorer, top_docs.matches, total_hits, min(top_k, total_hits)
        )
        doc_ids[: len(self.doc_ids)], scores[: len(self.doc_ids)] = self.doc_ids, self.scores
        return doc_ids, scores


class FusedDocs(TopDocs, frozen=True, kw_only=True):
    """The lexical matches and the nearest neighbours. The window is the best of both, and all of `doc_ids`.

    A match outside the window has only its lexical contribution, and may still precede a doc inside it.
    """

    lexical: LexicalStage
    query: DenseQuery
    sort: str
    is_knn_truncated: bool
    """Whether a filter could bring in further neighbours."""

    def is_dense_only(self, doc_ids: Array) -> Array:
        """Return for each of `doc_ids` whether it is a match that the words alone would not find."""
        flags: Array = bitsets.contains_docs(self.matches & ~self.lexical.top_docs.matches, doc_ids)
        return flags

    def get_page(self, offset: int, limit: int) -> tuple[Array, Array]:
        if self.sort != "relevance":
            doc_ids = self.get_doc_ids(offset + limit)[offset:]
            return doc_ids, self.get_scores(doc_ids)
        doc_ids, scores = self._select_top_k(offset + limit if limit else 0)
        return doc_ids[offset:], scores[offset:]

    def get_doc_ids(self, count: int) -> Array:
        if self.sort == "relevance" or not count:
            return self._select_top_k(count)[0]
        return sort_by_key(self.reader, self.matches, self.sort, count)

    def _select_top_k(self, top_k: int) -> tuple[Array, Array]:
        (doc_ids, scores), lexical, top_k = self.window, self.lexical, min(top_k, self.total_hits)
        if not top_k:
            return NO_DOCS, np.empty(0)
        if lexical.top_docs.total_hits > len(lexical.doc_ids):
            bound = quantize_scores(
                lexical.scale_scores(lexical.scores[-1:], np.array([len(lexical.doc_ids)]))
            )
            if top_k > len(doc_ids) or scores[top_k - 1] <= bound[0]:
                deeper, deeper_scores = lexical.select_top_k(top_k + len(doc_ids))
                scaled = lexical.scale_scores(deeper_scores, np.arange(1, len(deeper) + 1))
                is_new = ~np.isin(deeper, doc_ids)
                doc_ids, scores = (
                    np.append(doc_ids, deeper[is_new]),
                    np.append(scores, quantize_scores(scaled[is_new])),
                )
        return sort_top_k(self.reader, doc_ids, scores, top_k)

    def _score_outside_window(self, doc_ids: Array) -> Array:
        return quantize_scores(self.lexical.compute_contributions(doc_ids))

    def find_rank(self, doc_id: int) -> int:
        if self.sort != "relevance":
            return count_preceding_docs(self, self.sort, doc_id) + 1
        if top_k := super().find_rank(doc_id):
            while doc_id not in (doc_ids := self.get_doc_ids(top_k)):
                top_k *= 4
            return int(np.argmax(doc_ids == doc_id)) + 1
        # Correct the lexical rank for the docs of the window, which may have moved past this one.
        window, lexical_docs = self.window[0], self.lexical.top_docs
        wins_tie = self.reader.tie_ranks[window] < self.reader.tie_ranks[doc_id]

        def find_preceding(top_docs: TopDocs) -> Array:
            scores, (score,) = top_docs.get_scores(window), top_docs.get_scores(np.array([doc_id], np.int32))
            precedes: Array = (scores > score) | ((scores == score) & wins_tie)
            return precedes

        counted = find_preceding(lexical_docs) & bitsets.contains_docs(lexical_docs.matches, window)
        return self.lexical.get_rank(doc_id) + int(find_preceding(self).sum() - counted.sum())

    def get_stage_features(self) -> tuple[Mapping[str, Array], Mapping[str, Array]]:
        doc_ids, slope = self.window[0], self.lexical.scale.slope
        lexical = get_values_by_kind(self.lexical.top_docs.contributions, doc_ids)
        features = {kind: values * slope for kind, values in lexical.items()}
        features |= get_values_by_kind(self.contributions, doc_ids)
        return features, {"cosine": self.query.match_passages(doc_ids).cosines}
