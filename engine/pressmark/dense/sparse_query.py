"""A query's learned term weights, and their dot products with those of the records of one view."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pressmark.dense.model_paths import load_matching_encoder
from pressmark.dense.models.sparse_encoder import SPARSE_ENCODERS
from pressmark.dense.passages import read_passage
from pressmark.dense.vector_searcher import SparseSearcher
from pressmark.i18n import tr
from pressmark.index.kernels import bitsets
from pressmark.index.reader import IndexReader
from pressmark.ranking.traced import ScoreValue, sum_values, trace_constant, with_label
from pressmark.retrieval.sorting import sort_top_k
from pressmark.util.arrays import Array

_MIN_SCORE_FRACTION = 0.25
"""A record is brought in only by this fraction of the query's dot product with itself."""


class _SharedTerm(NamedTuple):
    """A term with a weight in both the query and a passage."""

    text: str
    is_expansion: bool
    """Whether the model added it to the query."""
    query_weight: float
    passage_weight: float


class SparseQuery:
    """The learned sparse side of one search. Scores are summed as integers, so equal records tie exactly."""

    def __init__(self, reader: IndexReader, searcher: SparseSearcher, text: str) -> None:
        self._reader, self.searcher, self._text = reader, searcher, text
        self._encoder = load_matching_encoder(SPARSE_ENCODERS, searcher.encoding)
        self._weight_step = searcher.encoding.weight_step
        self._term_ids, self._impacts = self._encoder.encode_query(text, self._weight_step)

    @cached_property
    def _scores(self) -> Array:
        """By doc id, in units of the squared weight step."""
        return self.searcher.compute_scores(self._term_ids, self._impacts)

    def find_best(self, allowed: Array, count: int) -> Array:
        """Return the ids of the best `count` docs of the bitmap `allowed`, of those that score enough."""
        min_score = _MIN_SCORE_FRACTION * (self._impacts @ self._impacts)
        doc_ids = np.flatnonzero(self._scores > min_score).astype(np.int32)
        doc_ids = doc_ids[bitsets.contains_docs(allowed, doc_ids)]
        return sort_top_k(self._reader, doc_ids, self._scores[doc_ids].astype(np.float64), count)[0]

    def get_scores(self, doc_ids: Array) -> Array:
        """Return the dot product of the query with the best passage of each of `doc_ids`."""
        return self._scores[doc_ids].astype(np.float64) * self._weight_step**2

    def _match_terms(self, doc_id: int) -> tuple[int, list[_SharedTerm]]:
        """Return the index of the encoded doc's best passage and its query terms, greatest product first."""
        passage_index, impacts = self.searcher.find_best_passage(doc_id, self._term_ids, self._impacts)
        order = np.argsort(-impacts * self._impacts, kind="stable")[: np.count_nonzero(impacts)]
        labels = self._encoder.label_terms(self._term_ids[order], self._text)
        weights = np.stack([self._impacts[order], impacts[order]], axis=1) * self._weight_step
        return passage_index, [
            _SharedTerm(*label, *pair) for label, pair in zip(labels, weights.tolist(), strict=True)
        ]

    def list_expansion_terms(self, doc_id: int) -> list[str]:
        """Return the terms that the model added to the query and that the encoded doc has, best first."""
        return [term.text for term in self._match_terms(doc_id)[1] if term.is_expansion]

    def trace_score(self, doc_id: int) -> ScoreValue:
        """Return the score of the encoded doc `doc_id` as a sum over the terms."""
        passage_index, terms = self._match_terms(doc_id)
        location = read_passage(self._reader, doc_id, self.searcher.encoding, passage_index).location
        products = [
            with_label(
                tr(t"expansion term “{term}”") if is_expansion else tr(t"term “{term}”"),
                trace_constant(tr(t"its weight in the query"), query_weight)
                * trace_constant(tr(t"its weight in the record"), passage_weight),
            )
            for term, is_expansion, query_weight, passage_weight in terms
        ]
        return with_label(tr(t"dot product with {location}"), sum_values(products))
