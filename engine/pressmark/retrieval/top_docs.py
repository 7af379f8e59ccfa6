"""The ranked head of a search's matches, which re-rankers transform."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pressmark.index.doc_sets import DocSet, contains_docs, to_bitmap
from pressmark.index.reader import IndexReader
from pressmark.ranking.traced import ScoreValue, sum_values
from pressmark.retrieval.facets import FacetCounts
from pressmark.retrieval.scorer import Scorer, quantize_scores
from pressmark.retrieval.sorting import sort_top_k
from pressmark.util.arrays import Array


def look_up_values(doc_ids: Array, values: Array, requested: Array) -> Array:
    """Return the value of each `requested` doc id, or 0 for one that is not in `doc_ids`."""
    if requested is doc_ids:
        return values.copy()
    if not len(doc_ids):
        return np.zeros(len(requested), values.dtype)
    order = doc_ids.argsort()
    indexes = order[doc_ids.searchsorted(requested, sorter=order).clip(max=len(order) - 1)]
    selected: Array = values[indexes] * (doc_ids[indexes] == requested)
    return selected


class StageContribution(Struct, frozen=True, eq=False):
    """What one re-ranking stage adds to scores. It is never negative, so re-ranked docs stay on top."""

    kind: str
    """Identifies the stage. It is also the name of its feature in saved learned models."""
    label: str
    reason: str
    """Completes "It leads mostly because"."""
    doc_ids: Array
    values: Array
    trace: Callable[[int], ScoreValue]
    """Returns the traced value for an index into `doc_ids`."""
    ranks: Array | None = None
    """By index into `doc_ids`, for a stage that ranks the docs itself."""

    def get_values(self, doc_ids: Array) -> Array:
        """Return what the stage adds for each of `doc_ids`."""
        return look_up_values(self.doc_ids, self.values, doc_ids)

    def trace_doc(self, doc_id: int) -> list[ScoreValue]:
        """Return the traced value for `doc_id` in a list, which is empty if the stage adds nothing."""
        return [self.trace(index) for index in ((self.doc_ids == doc_id) & (self.values > 0)).nonzero()[0]]


class TopDocs(Struct, frozen=True, eq=False, dict=True):
    """The first matches in order, with the totals of all of them."""

    scorer: Scorer
    """Gives the first-stage score of any doc of `reader`."""
    matching_docs: DocSet
    """The matches in `reader`."""
    total_hits: int
    doc_ids: Array
    scores: Array | None
    """None if `doc_ids` were ordered without scoring them."""
    facet_counts: FacetCounts = {}
    window_size: int = 0
    """How many of the first `doc_ids` the re-rankers rescore."""
    contributions: tuple[StageContribution, ...] = ()

    @property
    def reader(self) -> IndexReader:
        return self.scorer.reader

    @cached_property
    def matches(self) -> Array:
        """`matching_docs` as a bitmap."""
        return to_bitmap(self.matching_docs, self.reader.snapshot.bitmap_word_count)

    @cached_property
    def window(self) -> tuple[Array, Array]:
        """The doc ids and scores that the re-rankers rescore, best first."""
        scores = np.empty(0) if self.scores is None else self.scores
        return self.doc_ids[: self.window_size], scores[: self.window_size]

    def set_window(self, size: int) -> Self:
        """Return a copy whose window is the first `size` docs, or empty if they have no scores."""
        size = 0 if self.scores is None else min(size, len(self.doc_ids))
        return self if size == self.window_size else replace(self, window_size=size)

    def select_window(self, indexes: Array) -> Self:
        """Return a copy that has only the docs at the ascending `indexes` of the window, as its window."""
        doc_ids, scores = self.window
        return replace(self, doc_ids=doc_ids[indexes], scores=scores[indexes], window_size=len(indexes))

    def add_contributions(self, *contributions: StageContribution) -> Self:
        """Return a copy with `contributions` added to the window's scores, and the window sorted again."""
        if self.scores is None:
            return self
        doc_ids, scores = self.window
        scores = quantize_scores(scores + sum_values([stage.get_values(doc_ids) for stage in contributions]))
        doc_ids, scores = sort_top_k(self.reader, doc_ids, scores, self.window_size)
        if len(self.doc_ids) > self.window_size:
            doc_ids = np.concatenate((doc_ids, self.doc_ids[self.window_size :]))
            scores = np.concatenate((scores, self.scores[self.window_size :]))
        return replace(
            self, doc_ids=doc_ids, scores=scores, contributions=(*self.contributions, *contributions)
        )

    def contains(self, doc_id: int) -> bool:
        """Return whether `doc_id` is a match."""
        return bool(contains_docs(self.matching_docs, np.array([doc_id], np.int32))[0])

    def get_page(self, offset: int, limit: int) -> tuple[Array, Array]:
        """Return the doc ids and scores of up to `limit` of the retrieved matches from `offset` on."""
        doc_ids = self.doc_ids[offset : offset + limit]
        if not self.scorer.ranker.is_ranked:
            return doc_ids, np.ones(len(doc_ids))
        if self.scores is None:
            return doc_ids, self.scorer.compute_scores(doc_ids)
        return doc_ids, self.scores[offset : offset + limit]

    def get_doc_ids(self, count: int) -> Array:
        """Return up to `count` of the retrieved matches in order, without scoring them."""
        return self.doc_ids[:count]

    def get_scores(self, doc_ids: Array) -> Array:
        """Return the final score of each of `doc_ids`, whether it matches or not."""
        scores, is_outside = look_up_values(*self.window, doc_ids), ~np.isin(doc_ids, self.window[0])
        scores[is_outside] = self._score_outside_window(doc_ids[is_outside])
        return scores

    def _score_outside_window(self, doc_ids: Array) -> Array:
        return self.scorer.compute_scores(doc_ids)

    def find_rank(self, doc_id: int) -> int | None:
        """Return the rank from 1 of the match `doc_id`, or None if only the backend can tell."""
        indexes = (self.doc_ids == doc_id).nonzero()[0]
        return int(indexes[0]) + 1 if len(indexes) else None

    def get_stage_features(self) -> tuple[Mapping[str, Array], Mapping[str, Array]]:
        """Return the window's features for a learned model by name: those in score units, and the others."""
        return get_values_by_kind(self.contributions, self.window[0]), {}


def get_values_by_kind(contributions: Sequence[StageContribution], doc_ids: Array) -> dict[str, Array]:
    """Return what each of `contributions` adds for `doc_ids`, by its kind."""
    return {stage.kind: stage.get_values(doc_ids) for stage in contributions}
