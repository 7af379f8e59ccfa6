"""Extreme statistics that no real doc exceeds. A ranker's own formula turns them into upper bounds.

A doc has each term never, once or several times, and each case bounds the term's score. Under a language
model, so do the doc's quantile buckets of length and of `max_tf`, the frequency of its most frequent term.
"""

from typing import NamedTuple

import numpy as np

from pressmark.index.constants import FIELD_COUNT, MAX_STORED_FREQ
from pressmark.index.kernels import bitsets, term_frequencies
from pressmark.index.postings_reader import get_list_fields, get_list_max_freqs
from pressmark.query.ast import TermQuery
from pressmark.ranking.base import EPSILON, ConstantContext, FieldIds, QueryTerm
from pressmark.ranking.traced import ScoreValue
from pressmark.retrieval.scorer import Scorer
from pressmark.util.arrays import Array

LENGTH_QUANTILES, _MAX_TF_QUANTILES = (0.005, 0.04, 0.2, 0.55), (0.5, 0.85, 0.98)
CASE_COUNT = 3 + len(_MAX_TF_QUANTILES)

_SAMPLE_SIZE = 5_000
_UNBOUNDED_TF = 2.0**32
_MAX_TF_VALUES = np.append(np.arange(MAX_STORED_FREQ), _UNBOUNDED_TF)
_FREQUENT_TERM_FRACTION = 0.02
MAX_TOKENS_PER_POSITION = 4
"""A pattern can match a token and those stacked on it, as e* matches "e" and "email" in "e-mail"."""


class _Buckets(NamedTuple):
    """Quantiles of weighted length and of `max_tf`, each with the bitmap of the docs beyond it."""

    lengths: Array
    shorter_docs: list[Array]
    max_tfs: Array
    higher_docs: list[Array]


def _compute_buckets(scorer: Scorer, fields: FieldIds) -> _Buckets:
    snapshot = scorer.reader.snapshot
    doc_ids = bitsets.to_doc_ids(snapshot.live_docs)
    sample = doc_ids[:: len(doc_ids) // _SAMPLE_SIZE + 1]
    lengths, max_tfs = np.zeros((2, snapshot.bitmap_word_count * 64))
    lengths[doc_ids] = scorer.compute_weighted_lengths(fields, doc_ids)
    weights = np.where(np.isin(range(FIELD_COUNT), fields), scorer.ranker.collection.field_weights, 0)
    for segment in snapshot.segments:
        local_doc_ids = np.arange(segment.max_doc, dtype=np.int32)
        term_frequencies.add_weighted_lengths(
            segment.max_term_freqs, _MAX_TF_VALUES, weights, local_doc_ids, max_tfs[segment.doc_base :]
        )
    length_limits = np.quantile(lengths[sample], LENGTH_QUANTILES)
    max_tf_limits = np.quantile(max_tfs[sample], _MAX_TF_QUANTILES)
    return _Buckets(
        length_limits,
        [bitsets.pack_flags(lengths < limit) for limit in length_limits],
        max_tf_limits,
        [bitsets.pack_flags(max_tfs > limit) for limit in max_tf_limits],
    )


class BoundingStatistics(ConstantContext):
    """The scoring context of the extreme cases.

    Its columns have a term never, once, and several times in each bucket of `max_tf`. Its rows are the
    buckets of length, shortest first.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._frequencies = np.zeros((len(scorer.rows), CASE_COUNT))
        for (lists, group_starts, _), tf_weights in zip(scorer.grouped_lists, scorer.tf_weights, strict=True):
            targets = np.repeat(scorer.group_rows, np.diff(group_starts))
            lists, targets = lists[targets >= 0], targets[targets >= 0]
            max_weights = tf_weights.max(axis=1)[get_list_fields(lists)]
            np.maximum.at(self._frequencies[:, 1], targets, max_weights)
            repeated = np.bincount(targets, max_weights * get_list_max_freqs(lists), len(scorer.rows))
            np.maximum(self._frequencies[:, 2:], repeated[:, None], out=self._frequencies[:, 2:])
        ranker, searched_fields = scorer.ranker, scorer.matcher.scope.fields
        self._word_terms = {
            term for leaf, term in ranker.terms_by_query.items() if isinstance(leaf, TermQuery)
        }
        self.buckets: _Buckets | None = None
        if ranker.uses_document_length:
            fields = tuple(field for field in searched_fields if field in ranker.field_groups[0])
            settings = (fields, *ranker.collection.field_weights)
            self.buckets = scorer.reader.get_cached(
                "buckets", lambda: _compute_buckets(scorer, fields), settings
            )
            for term in self._word_terms:
                row = scorer.rows.get((term, ranker.field_groups[0]))
                is_frequent = term.doc_freq > _FREQUENT_TERM_FRACTION * ranker.collection.doc_count
                if row is not None and is_frequent and term.fields == searched_fields:
                    bucketed = self._frequencies[row, 2:-1]
                    np.minimum(bucketed, self.buckets.max_tfs, out=bucketed)

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        row = self._scorer.rows.get((term, field_group))
        return 0.0 if row is None else self._frequencies[row]

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        scorer, tokens_per_position = (
            self._scorer,
            1 if term in self._word_terms else MAX_TOKENS_PER_POSITION,
        )
        min_length = self.count(term, field_group) / tokens_per_position + EPSILON
        if (
            not self.buckets
            or term.fields != scorer.matcher.scope.fields
            or field_group != scorer.ranker.field_groups[0]
        ):
            return min_length
        return np.maximum(min_length, np.append(0, self.buckets.lengths)[:, None])
