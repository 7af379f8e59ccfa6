"""The re-rankers of dense retrieval. `DenseFusion` comes first, and the others rescore its window."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from pressmark.dense.dense_query import DenseQuery, HypotheticalPassage
from pressmark.dense.fusion import FusedDocs, LexicalStage, ScoreScale
from pressmark.dense.models.cross_encoder import CROSS_ENCODERS
from pressmark.dense.models.language_model import LANGUAGE_MODELS
from pressmark.dense.models.passage_encoder import normalize_vectors, quantize_vectors
from pressmark.dense.passages import read_passage
from pressmark.dense.sparse_query import SparseQuery
from pressmark.dense.token_query import TokenQuery
from pressmark.dense.vector_searcher import compute_cosines
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS
from pressmark.ranking.traced import ScoreValue, sum_values, trace_constant, with_label
from pressmark.rerank.neighbour_smoothing import SMOOTHING_DEPTH, smooth_scores
from pressmark.rerank.reranker import Reranker
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import KnownItem, TitleMatch
from pressmark.retrieval.facets import count_facets
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.top_docs import StageContribution, TopDocs
from pressmark.util.arrays import Array

# Each stage's kind, which is also the source text of its label.
SIMILARITY = tr_noop(t"meaning")
CROSS_ENCODER = tr_noop(t"cross-encoder")
LATE_INTERACTION = tr_noop(t"late interaction")
SPARSE = tr_noop(t"learned terms")
HYDE = tr_noop(t"generated passage")
QUERY_LIKELIHOOD = tr_noop(t"language model")
_FEEDBACK = tr_noop(t"likeness to the best matches")
_SMOOTHING = tr_noop(t"support from records near in meaning")
_UNENCODED = tr_noop(t"words, in place of meaning")
_TITLE = tr_noop(t"title typed")

_FEEDBACK_DOC_COUNT, _CENTRING_DOC_COUNT = 5, 100

type _TracedScores = tuple[list[float], Callable[[int], ScoreValue]]
"""A model's score of each doc, and a function from a doc's index to that score's expression tree."""


def create_dense_rerankers(
    backend: SearchBackend, request: SearchRequest, plan: QueryPlan, query: DenseQuery, top_k: int
) -> Iterator[Reranker]:
    """Yield the dense stages of `request.profile`. With a `top_k` of 0 they only add the neighbours."""
    profile = request.profile
    yield DenseFusion(query, query.start_knn(backend, plan), request.sort, profile.reranked if top_k else 0)
    if not top_k:
        return
    if query.sparse:
        yield SparseFusion(query, query.sparse)
    if query.hypothetical:
        yield HypotheticalFusion(query, query.hypothetical)
    if query.settings.feedback:
        yield DenseFeedback(query)
    if query.settings.neighbours:
        yield DenseSmoothing(query)
    if query.settings.cross_encoder or query.tokens or query.settings.query_likelihood:
        yield NeuralReranker(query)
    if profile.evidence.exact_title:
        yield TitlePromotion()


@dataclass(frozen=True, slots=True)
class DenseFusion:
    """Adds the nearest neighbours to the matches, and fuses their cosines with the lexical scores."""

    query: DenseQuery
    neighbours: Future[list[Array]]
    sort: str
    depth: int
    """How many lexical matches are fused. At 0 nothing is scored."""

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        query, settings, reader = self.query, self.query.settings, top_docs.reader
        neighbours = np.unique(np.concatenate(self.neighbours.result()))
        is_truncated = settings.nearest in map(len, self.neighbours.result())
        matches = top_docs.matches | reader.create_bitmap(neighbours)
        total_hits = bitsets.count_bits(matches)
        lexical = LexicalStage(top_docs, self.depth, neighbours if self.depth else NO_DOCS, settings)
        doc_ids = lexical.fused_doc_ids
        scores = lexical.compute_contributions(doc_ids)
        fused = FusedDocs(
            top_docs.scorer,
            matches,
            total_hits,
            doc_ids,
            scores,
            count_facets(reader, matches, total_hits, list(top_docs.facet_counts)),
            len(doc_ids),
            lexical=lexical,
            query=query,
            sort=self.sort,
            is_knn_truncated=query.restriction is not None and is_truncated,
        )
        if not len(doc_ids):
            return fused
        return fused.add_contributions(
            self._score_similarity(doc_ids), self._score_unencoded(doc_ids, scores)
        )

    def _score_similarity(self, doc_ids: Array) -> StageContribution:
        query, settings = self.query, self.query.settings
        cosines = query.match_passages(doc_ids).cosines

        def trace(index: int) -> ScoreValue:
            return trace_constant(
                tr(t"cosine of the query and {query.get_passage(doc_ids[index]).location}"), cosines[index]
            )

        scale = ScoreScale.for_cosines(settings, settings.weight, cosines, query.baseline)
        return scale.create_contribution(SIMILARITY, tr(t"it is nearer in meaning"), doc_ids, cosines, trace)

    def _score_unencoded(self, doc_ids: Array, lexical_scores: Array) -> StageContribution:
        """Count the lexical score again for a record without vectors, which would otherwise sink."""
        query, settings = self.query, self.query.settings
        weights = (settings.weight + settings.feedback + settings.hyde) * ~query.searcher.is_encoded(doc_ids)
        if query.sparse:
            weights = weights + settings.sparse * ~query.sparse.searcher.is_encoded(doc_ids)

        def trace(index: int) -> ScoreValue:
            score = trace_constant(tr(t"its share by words"), lexical_scores[index])
            return with_label(
                translate_text(_UNENCODED),
                trace_constant(tr(t"weight of the stages that need a vector"), weights[index]) * score,
            )

        values = weights * lexical_scores
        reason = tr(t"it is not encoded yet, so its words count again")
        return StageContribution(_UNENCODED, translate_text(_UNENCODED), reason, doc_ids, values, trace)


@dataclass(frozen=True, slots=True)
class SparseFusion:
    """Scores the dot product of the query's and the record's learned term weights."""

    query: DenseQuery
    sparse: SparseQuery

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        settings, doc_ids = self.query.settings, top_docs.window[0]
        scores = self.sparse.get_scores(doc_ids)
        scale = ScoreScale(settings, settings.sparse, 0, float(scores.max(initial=0)))
        reason = tr(t"it has more of the terms that the model weights")
        return top_docs.add_contributions(
            scale.create_contribution(
                SPARSE, reason, doc_ids, scores, lambda index: self.sparse.trace_score(doc_ids[index])
            )
        )


@dataclass(frozen=True, slots=True)
class HypotheticalFusion:
    """Scores the cosine with the query followed by a passage that a language model generated from it."""

    query: DenseQuery
    hypothetical: Future[HypotheticalPassage]

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        query, doc_ids, (text, vector) = self.query, top_docs.window[0], self.hypothetical.result()
        matches = query.searcher.match_passages(vector, doc_ids)

        def trace(index: int) -> ScoreValue:
            passage = read_passage(
                query.reader, doc_ids[index], query.searcher.encoding, matches.indexes[index]
            )
            label = tr(t"cosine of {passage.location} and the query with the machine-generated text “{text}”")
            return trace_constant(label, matches.cosines[index])

        baseline = float(query.compute_baselines(vector))
        scale = ScoreScale.for_cosines(query.settings, query.settings.hyde, matches.cosines, baseline)
        reason = tr(t"it is nearer to the generated passage")
        return top_docs.add_contributions(
            scale.create_contribution(HYDE, reason, doc_ids, matches.cosines, trace)
        )


@dataclass(frozen=True, slots=True)
class DenseFeedback:
    """Scores the mean cosine with the first encoded docs, each weighted by 1 / rank.

    Calibration subtracts the mean vector of the top docs first, since what they all share separates none.
    """

    query: DenseQuery

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        query, settings, doc_ids = self.query, self.query.settings, top_docs.window[0]
        vectors = query.match_passages(doc_ids).vectors
        encoded = np.flatnonzero(query.searcher.is_encoded(doc_ids))
        if settings.calibrate and len(encoded):
            unit_vectors = normalize_vectors(vectors[encoded])
            vectors = np.zeros_like(vectors)
            vectors[encoded] = quantize_vectors(
                unit_vectors - unit_vectors[:_CENTRING_DOC_COUNT].mean(axis=0)
            )
        examples = encoded[:_FEEDBACK_DOC_COUNT]
        weights = 1 / np.arange(1, len(examples) + 1)
        weights /= weights.sum() or 1
        cosines = compute_cosines(vectors, vectors[examples])
        values = (cosines * weights).sum(axis=1)

        def trace(index: int) -> ScoreValue:
            records = query.reader.snapshot.read_records(doc_ids[examples])
            parts = [
                with_label(
                    tr(t"record {record.id}"),
                    trace_constant(tr(t"cosine with it"), cosine)
                    * trace_constant(tr(t"trust in it"), weight),
                )
                for record, cosine, weight in zip(records, cosines[index], weights, strict=True)
            ]
            return with_label(tr(t"mean cosine with the best matches"), sum_values(parts))

        scale = ScoreScale.for_cosines(settings, settings.feedback, values, baseline=0)
        return top_docs.add_contributions(
            scale.create_contribution(
                _FEEDBACK, tr(t"it is more like the best matches"), doc_ids, values, trace
            )
        )


@dataclass(frozen=True, slots=True)
class DenseSmoothing:
    """Smooths scores over the cosines of the records' embeddings."""

    query: DenseQuery

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        vectors = self.query.match_passages(top_docs.window[0][:SMOOTHING_DEPTH]).vectors
        baselines, weight = self.query.compute_baselines(vectors)[:, None], self.query.settings.neighbours
        similarities = ((compute_cosines(vectors, vectors) - baselines) / (1 - baselines)).clip(min=0)
        return top_docs.add_contributions(
            smooth_scores(top_docs, similarities, weight, _SMOOTHING, translate_text(_SMOOTHING))
        )


@dataclass(frozen=True, slots=True)
class NeuralReranker:
    """Scores the nearest passages of the first `settings.reread` docs with each model that is on."""

    query: DenseQuery

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        query, settings = self.query, self.query.settings
        doc_ids, contributions = top_docs.window[0][: settings.reread], []

        def add_stage(kind: str, reason: str, weight: float, scores: _TracedScores) -> None:
            values, trace = np.array(scores[0], np.float64), scores[1]
            scale = ScoreScale(settings, weight, float(values.min()), float(values.max()))
            contributions.append(scale.create_contribution(kind, reason, doc_ids, values, trace))

        if weight := settings.cross_encoder:
            add_stage(
                CROSS_ENCODER, tr(t"the cross-encoder prefers it"), weight, self._score_relevance(doc_ids)
            )
        if query.tokens:
            reason, scores = tr(t"its words lie nearer to yours"), self._score_max_sim(query.tokens, doc_ids)
            add_stage(LATE_INTERACTION, reason, settings.late_interaction, scores)
        if weight := settings.query_likelihood:
            reason = tr(t"the language model finds your words likelier after it")
            add_stage(QUERY_LIKELIHOOD, reason, weight, self._score_query_likelihood(doc_ids))
        return top_docs.add_contributions(*contributions)

    def _score_relevance(self, doc_ids: Array) -> _TracedScores:
        passages = list(map(self.query.get_passage, doc_ids.tolist()))
        model = CROSS_ENCODERS.load(self.query.settings.cross_encoder_model)
        logits = model.score_passages(self.query.text, [passage.text for passage in passages])

        def trace(index: int) -> ScoreValue:
            return trace_constant(tr(t"the model's logit for {passages[index].location}"), logits[index])

        return logits, trace

    def _score_max_sim(self, tokens: TokenQuery, doc_ids: Array) -> _TracedScores:
        passage_indexes = self.query.match_passages(doc_ids).indexes
        matches = list(map(tokens.match_tokens, doc_ids.tolist(), passage_indexes.tolist(), strict=True))

        def trace(index: int) -> ScoreValue:
            similarities = [
                trace_constant(tr(t"similarity of “{match.typed}” and “{match.found}”"), match.cosine)
                for match in tokens.label_matches(matches[index])
            ]
            return _trace_sum(
                tr(t"MaxSim with {self.query.get_passage(doc_ids[index]).location}"), similarities
            )

        return [match.similarities.sum() for match in matches], trace

    def _score_query_likelihood(self, doc_ids: Array) -> _TracedScores:
        passages = list(map(self.query.get_passage, doc_ids.tolist()))
        model = LANGUAGE_MODELS.load(self.query.settings.language_model)
        likelihoods = model.score_passages(self.query.text, [passage.text for passage in passages])

        def trace(index: int) -> ScoreValue:
            tokens = [
                trace_constant(tr(t"log-probability of “{token}”"), value)
                for token, value in likelihoods[index]
            ]
            return _trace_sum(tr(t"log-probability of the query after {passages[index].location}"), tokens)

        return [sum(token.log_probability for token in tokens) for tokens in likelihoods], trace


def _trace_sum(label: str, values: list[ScoreValue]) -> ScoreValue:
    return with_label(label, sum_values(values)) if values else trace_constant(label, 0)


class TitlePromotion:
    """Keeps a record whose title was typed above those that are only near in meaning."""

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not plan.title:
            return top_docs
        (doc_ids, scores), find = top_docs.window, top_docs.scorer.matcher.find_known_items
        factors = 2.0 * np.isin(doc_ids, find(KnownItem(plan.title, (TitleMatch.WHOLE_TITLE,))))
        partial_kinds = TitleMatch.MAIN_TITLE, TitleMatch.WITHOUT_ARTICLE
        factors += np.isin(doc_ids, find(KnownItem(plan.title, partial_kinds)))
        if not factors.any():
            return top_docs

        def trace(index: int) -> ScoreValue:
            factor = trace_constant(tr(t"2 for the whole title, or else 1"), factors[index])
            return with_label(
                translate_text(_TITLE),
                factor * trace_constant(tr(t"the best score without it"), scores.max()),
            )

        return top_docs.add_contributions(
            StageContribution(
                _TITLE,
                translate_text(_TITLE),
                tr(t"you typed its title"),
                doc_ids,
                factors * scores.max(),
                trace,
            )
        )
