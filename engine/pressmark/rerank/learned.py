"""Learning to rank: the features of the top docs, and what a learned model adds to their scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from pressmark.i18n import tr
from pressmark.index.doc_values import join_key
from pressmark.index.reader import IndexReader
from pressmark.query.ast import MATCH_ALL
from pressmark.ranking.profile import Profile
from pressmark.ranking.traced import ScoreValue, trace_constant, with_label
from pressmark.ranking.tree_ensemble import FEATURES, TreeEnsemble, hash_qrels_key, make_qrels_key
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import MatchScope
from pressmark.retrieval.plan import Feedback, QueryPlan
from pressmark.retrieval.query_terms import create_query_terms, create_ranker
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.sorting import get_sort_values
from pressmark.retrieval.top_docs import StageContribution, TopDocs
from pressmark.util.arrays import Array

SCORE_SPAN = 8.0
"""From the last candidate's score to the first's, in the units that a model is trained in."""


def iter_qrels_keys(reader: IndexReader, doc_ids: Array) -> Iterator[tuple[str, str]]:
    """Yield each doc's key in judgments, without and with its source. No stored record is read."""
    for doc_id in doc_ids.tolist():
        segment, local_doc_id = reader.snapshot.locate_doc(doc_id)
        record_id, _, source = segment.get_record_key(local_doc_id).rpartition(join_key("", ""))
        yield make_qrels_key(record_id), make_qrels_key(record_id, source)


@dataclass(frozen=True, slots=True)
class LearnedCandidates:
    """The non-empty window of `top_docs`, as a learned model sees it."""

    backend: SearchBackend
    profile: Profile
    plan: QueryPlan
    top_docs: TopDocs

    @property
    def doc_ids(self) -> Array:
        return self.top_docs.window[0]

    @property
    def score_unit(self) -> float:
        """What one unit of a model is worth in this search's scores."""
        scores = self.top_docs.window[1]
        return (float(scores[0] - scores[-1]) or 1.0) / SCORE_SPAN

    def compute_features(self, names: Sequence[str]) -> Array:
        """Return the matrix by feature and doc. Single precision keeps rounding from deciding a split."""
        features, matrix = (
            dict(self._iterate_features()),
            np.zeros((len(names), len(self.doc_ids)), np.float32),
        )
        for row, name in zip(matrix, names, strict=True):
            row[:] = features.get(name, 0.0)
        return matrix

    def _create_scorer(self, ranker_name: str, scope: MatchScope) -> Scorer:
        """Return a scorer of the typed words alone, with the default parameters of `ranker_name`."""
        profile = Profile(ranker=ranker_name, weights=self.profile.weights).changed()
        terms = create_query_terms(self.plan.parsed.query)
        plan = replace(self.plan, scope=scope, match_clause=MATCH_ALL, terms=terms, feedback=Feedback())
        return Scorer(
            self.top_docs.scorer.matcher.for_scope(scope), create_ranker(self.backend, profile, plan)
        )

    def _iterate_features(self) -> Iterator[tuple[str, Array | float]]:
        reader, scope, (doc_ids, scores) = self.top_docs.reader, self.plan.scope, self.top_docs.window
        yield "score", (scores - scores[-1]) / self.score_unit
        in_score_units, others = self.top_docs.get_stage_features()
        yield from ((name, values / self.score_unit) for name, values in in_score_units.items())
        yield from others.items()
        bm25 = self._create_scorer("bm25", scope)
        score_ranges = {
            query: bm25.ranker.get_score_range(term) for query, term in bm25.ranker.terms_by_query.items()
        }
        max_score = sum(score_ranges.values()) or 1.0
        yield "query length", len(score_ranges)
        yield "bm25", bm25.compute_scores(doc_ids) / max_score
        covered = (value * bm25.matcher.match_docs(query, doc_ids) for query, value in score_ranges.items())
        yield "coverage", sum(covered, np.zeros(len(doc_ids))) / max_score
        for field in scope.fields:
            if bm25.ranker.collection.field_token_counts[field]:
                scorer = self._create_scorer("bm25", scope._replace(fields=(field,)))
                yield f"bm25 {TEXT_FIELDS[field]}", scorer.compute_scores(doc_ids) / max_score
        for name in ("lm-dirichlet", "lm-jm"):
            likelihoods = self._create_scorer(name, scope).compute_scores(doc_ids)
            yield name, (likelihoods - likelihoods.max()) / max(len(score_ranges), 1)
        lengths, years = _read_lengths(reader, doc_ids), get_sort_values(reader, "-year")[doc_ids].clip(min=0)
        yield "length", lengths.sum(axis=1)
        yield "completeness", np.count_nonzero(lengths, axis=1) + (years > 0)
        yield "year", years
        yield "citations", _read_citation_counts(reader, doc_ids)


@dataclass(frozen=True, slots=True)
class LearnedReranker:
    """Adds one contribution for each feature of `model`, measured from the doc that it helps least."""

    backend: SearchBackend
    profile: Profile
    model: TreeEnsemble

    def rerank(self, plan: QueryPlan, top_docs: TopDocs) -> TopDocs:
        if not top_docs.window_size:
            return top_docs
        model, candidates = self.model, LearnedCandidates(self.backend, self.profile, plan, top_docs)
        features, unit = candidates.compute_features(model.features), candidates.score_unit
        if (endorsements := model.endorsements) and "endorsements" in model.features:
            features[model.features.index("endorsements")] = [
                endorsements.get(hash_qrels_key(full_key)) or endorsements.get(hash_qrels_key(key), 0)
                for key, full_key in iter_qrels_keys(top_docs.reader, candidates.doc_ids)
            ]
        credits = model.compute_contributions(features).round(9)
        minima = credits.min(axis=1)

        def trace(row: int, label: str, index: int) -> ScoreValue:
            credit = trace_constant(
                t"the model's credit for a value of {features[row, index]:.4g}", credits[row, index]
            )
            lead = with_label(
                t"above the least",
                credit - trace_constant(t"the least credit among the best matches", minima[row]),
            )
            return with_label(label, lead * trace_constant(t"the worth of a credit in this search", unit))

        contributions = []
        for row, name in enumerate(model.features):
            label, reason = (
                tr(t"learned: {FEATURES[name]}"),
                tr(t"the learned model favours it for {FEATURES[name]}"),
            )
            values = (credits[row] - minima[row]) * unit
            contributions.append(
                StageContribution(
                    "learned", label, reason, candidates.doc_ids, values, partial(trace, row, label)
                )
            )
        return top_docs.add_contributions(*contributions)


def _read_citation_counts(reader: IndexReader, doc_ids: Array) -> Array:
    doc_count = reader.snapshot.bitmap_word_count * 64
    counts = reader.get_cached("citation counts", lambda: np.full(doc_count, -1, np.float32))
    if len(unread := doc_ids[counts[doc_ids] < 0]):
        counts[unread] = [max(record.citations or 0, 0) for record in reader.snapshot.read_records(unread)]
    return counts[doc_ids]


def _read_lengths(reader: IndexReader, doc_ids: Array) -> Array:
    """Return the field lengths by doc and field."""
    order = doc_ids.argsort()
    parts = [
        reader.segments[segment_index].field_lengths.get_lengths(local_doc_ids)
        for segment_index, _, local_doc_ids in reader.snapshot.split_docs(doc_ids[order])
    ]
    return np.concatenate(parts)[order.argsort()].astype(np.float64)
