"""Tabulate each term's score as a function of one weighted frequency, so that kernels need no formula.

For tf-idf, that frequency is the sum over the fields of weight × (1 + ln tf) ÷ norm.
"""

from functools import partial

import numpy as np

from pressmark.index.constants import FIELD_COUNT
from pressmark.index.kernels.frequency_grid import FREQUENCY_GRID
from pressmark.index.postings_reader import Weighting
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.ast import Query
from pressmark.ranking.base import ConstantContext, FieldIds, QueryTerm
from pressmark.ranking.tfidf import TfIdf, compute_log_tf
from pressmark.ranking.traced import ScoreValue
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.topk.bounding_statistics import MAX_TOKENS_PER_POSITION
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

_NORM_LEVELS_PER_OCTAVE = 1024
_COSINE_SCALE = 256
"""The weight of tf-idf's heaviest field, which puts its sums in the middle of `FREQUENCY_GRID`."""
_NO_FREQ_WEIGHTS = np.empty(0)


class _StatisticsProbe(ConstantContext):
    """A scoring context that notes whether a formula reads anything of a doc but frequencies."""

    reads_doc = False

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        self.reads_doc = True
        return 1.0

    def get_norm(self, field: int) -> ScoreValue:
        self.reads_doc = True
        return 1.0

    def matches_clause(self, clause: Query) -> ScoreValue:
        self.reads_doc = True
        return 0.0


class _GridContext(ConstantContext):
    """The scoring context with every frequency of `FREQUENCY_GRID`."""

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return FREQUENCY_GRID


def has_score_tables(scorer: Scorer) -> bool:
    """Return whether the score is a sum of monotonic functions, each of one weighted frequency."""
    ranker = scorer.ranker
    if not (scorer.rows and ranker.additive):
        return False
    if isinstance(ranker, TfIdf):
        return True
    ranker.score_term(probe := _StatisticsProbe(), next(iter(scorer.rows))[0])
    return len(ranker.field_groups) == 1 and not probe.reads_doc


def compute_score_tables(scorer: Scorer) -> Array:
    """Return for each of `scorer.postings` its score at each of `FREQUENCY_GRID`, less its score at 0."""
    ranker, tables = scorer.ranker, np.zeros((len(scorer.postings), len(FREQUENCY_GRID)))
    for index, term in enumerate(scorer.postings):
        check_cancelled()
        if term.doc_freq and isinstance(ranker, TfIdf):
            unit = max(ranker.collection.field_weights) / _COSINE_SCALE
            tables[index] = ranker.score_field_sum(term, FREQUENCY_GRID * unit)
        elif term.doc_freq:
            tables[index] = ranker.score_term(_GridContext(), term)
    tables -= tables[:, :1].copy()
    return tables


def _compute_norm_levels(segment: SegmentReader) -> Array:
    """Return by field and doc the logarithm of its norm, rounded down to `_NORM_LEVELS_PER_OCTAVE`."""
    codes = np.empty((FIELD_COUNT, segment.max_doc), np.uint16)
    for field in range(FIELD_COUNT):
        norms, norm_codes = segment.get_norm_column(field)
        levels = np.floor(np.log2(np.maximum(norms, 1)) * _NORM_LEVELS_PER_OCTAVE).astype(np.uint16)
        levels.take(norm_codes, out=codes[field])
    # Read-only like the field lengths, so that Numba compiles each kernel once for both.
    codes.flags.writeable = False
    return codes


def get_weightings(scorer: Scorer) -> list[Weighting]:
    """Return by segment the weighting whose sums the tables of `compute_score_tables` are functions of."""
    return scorer.reader.get_cached(
        "weightings", partial(_create_weightings, scorer), scorer.weighting_settings
    )


def get_weighting_error(scorer: Scorer) -> float:
    """Return the fraction by which a sum under `get_weightings` may exceed the ranker's own."""
    return 1 / _NORM_LEVELS_PER_OCTAVE if isinstance(scorer.ranker, TfIdf) else 0.0


def _create_weightings(scorer: Scorer) -> list[Weighting]:
    ranker, reader = scorer.ranker, scorer.reader
    if not isinstance(ranker, TfIdf):
        return [
            Weighting(segment.field_lengths.codes, tf_weights, _NO_FREQ_WEIGHTS)
            for segment, tf_weights in zip(reader.segments, scorer.tf_weights, strict=True)
        ]
    weightings, weights = [], np.array(ranker.collection.field_weights)
    for segment in reader.segments:
        codes = reader.get_cached(("norm levels", segment), partial(_compute_norm_levels, segment))
        inverse_norms = np.exp2(np.arange(int(codes.max()) + 1) / -_NORM_LEVELS_PER_OCTAVE)
        tf_weights = np.outer(_COSINE_SCALE * weights / weights.max(), inverse_norms)
        freqs = np.arange(MAX_TOKENS_PER_POSITION * segment.field_lengths.values[-1] + 1)
        weightings.append(Weighting(codes, tf_weights, np.asarray(compute_log_tf(freqs))))
    return weightings
