"""Score regularisation (Diaz, 2005): each top doc gains from the scores of those most similar to it."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from pressmark.i18n import tr
from pressmark.index.string_table import StringInterner
from pressmark.ranking.traced import ScoreValue, sum_values, trace_constant, with_label
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.rewrite.feedback import TermVector, get_term_vectors
from pressmark.retrieval.top_docs import StageContribution, TopDocs
from pressmark.util.arrays import Array

SMOOTHING_DEPTH = 50
"""How many of the top docs are compared."""

_NEIGHBOUR_COUNT, _PRIOR_WEIGHT = 5, 0.5


@dataclass(frozen=True, slots=True)
class NeighbourSmoothing:
    """Smooths scores over the cosines of the records' term vectors."""

    weight: float

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        vectors = get_term_vectors(top_docs.reader, plan.scope, top_docs.window[0][:SMOOTHING_DEPTH])
        label = tr(t"support from similar records")
        return top_docs.add_contributions(
            smooth_scores(top_docs, _compute_cosines(vectors), self.weight, "neighbours", label)
        )


def smooth_scores(
    top_docs: TopDocs, cosines: Array, weight: float, kind: str, label: str
) -> StageContribution:
    """Return `weight` times the similarity-weighted mean lead of each doc's nearest neighbours.

    `cosines` is the square matrix over the first docs of the window, and is modified.
    """
    doc_ids, scores = (column[: len(cosines)] for column in top_docs.window)
    leads, snapshot = scores - scores[-1], top_docs.reader.snapshot
    np.fill_diagonal(cosines, 0)
    neighbours = np.argsort(-cosines, axis=1, kind="stable")[:, :_NEIGHBOUR_COUNT]
    similarities = np.take_along_axis(cosines, neighbours, axis=1)

    def trace(index: int) -> ScoreValue:
        parts, weights = [], []
        records = snapshot.read_records(doc_ids[neighbours[index]])
        for record, neighbour, cosine in zip(records, neighbours[index], similarities[index], strict=True):
            if cosine:
                weights.append(trace_constant(t"likeness to record {record.id}", cosine))
                lead = trace_constant(
                    t"that record's lead over the last of the first {len(doc_ids)}", leads[neighbour]
                )
                parts.append(with_label(t"from record {record.id}", weights[-1] * lead))
        mean = with_label(t"lent by the records most like it", sum_values(parts)) / with_label(
            t"their likeness in all",
            sum_values([*weights, trace_constant(t"allowance for doubt", _PRIOR_WEIGHT)]),
        )
        return with_label(label, trace_constant(t"strength of this evidence in the profile", weight) * mean)

    values = (
        weight * (similarities * leads[neighbours]).sum(axis=1) / (similarities.sum(axis=1) + _PRIOR_WEIGHT)
    )
    return StageContribution(
        kind, label, tr(t"the records most like it also score well"), doc_ids, values, trace
    )


def _compute_cosines(vectors: list[TermVector]) -> Array:
    """Return the cosine of each two of `vectors`, with idf taken among them."""
    term_ids = StringInterner().intern_all(chain.from_iterable(vector.stems for vector in vectors))
    rows = np.arange(len(vectors)).repeat([len(vector.stems) for vector in vectors])
    doc_freqs = np.bincount(term_ids)[term_ids]
    frequencies = np.fromiter(chain.from_iterable(vector.frequencies for vector in vectors), float)
    values = np.log1p(frequencies) * np.log(3 * len(vectors) / doc_freqs)
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    shared_terms, columns = np.unique(term_ids[doc_freqs > 1], return_inverse=True)
    matrix = np.zeros((len(vectors), len(shared_terms)))
    matrix[rows[doc_freqs > 1], columns] = values[doc_freqs > 1]
    # Rounded, so that equal records are equally similar whatever the order of the additions.
    cosines: Array = np.einsum("ik,jk->ij", matrix, matrix).round(6)
    return cosines
