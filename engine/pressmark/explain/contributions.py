"""Divide scores into the contributions of each term, boost and re-ranking stage."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

import numpy as np

from pressmark.analysis.highlighter import highlight
from pressmark.explain.score_tree import TermMatch, TracedContext
from pressmark.i18n import tr, translate_text
from pressmark.index.kernels import bitsets
from pressmark.query.ast import PhraseQuery, Query
from pressmark.query.builders import iter_leaves
from pressmark.query.terms import iter_scored_terms
from pressmark.ranking.base import ConstantContext, FieldIds, QueryTerm, Ranker
from pressmark.ranking.traced import ScoreValue
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.plan import TermKind
from pressmark.retrieval.scorer import BatchContext
from pressmark.retrieval.top_docs import TopDocs
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Curve, FieldShare, Share
from pressmark.util.arrays import Array
lazy from pressmark.formats.marc.display import get_marc_sources

_CURVE_POINT_COUNT = 60


class _CounterfactualContext(ConstantContext):
    """The docs of `actual` with the term frequencies that `get_frequency` gives."""

    def __init__(
        self, actual: BatchContext, get_frequency: Callable[[QueryTerm, FieldIds], ScoreValue]
    ) -> None:
        self._actual, self._get_frequency = actual, get_frequency

    @classmethod
    def without_terms(cls, actual: BatchContext, terms: Container[QueryTerm]) -> _CounterfactualContext:
        return cls(actual, lambda term, fields: 0.0 if term in terms else actual.count(term, fields))

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return self._get_frequency(term, field_group)

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return self._actual.get_length(term, field_group)

    def get_norm(self, field: int) -> ScoreValue:
        return self._actual.get_norm(field)

    def matches_clause(self, clause: Query) -> ScoreValue:
        return self._actual.matches_clause(clause)


def divide_scores(
    result: SearchResult, doc_ids: Array, term_matches: Sequence[dict[QueryTerm, TermMatch]]
) -> tuple[list[tuple[Share, ...]], Array]:
    """Return each doc's shares, and the baseline score that it would have with none of the terms."""
    if not (fused_docs := result.fused_docs):
        return _divide_lexical_scores(result, result.top_docs, doc_ids, term_matches)
    # The terms divide the lexical stage's contribution as they divided the lexical score.
    lexical = fused_docs.lexical
    lexical_shares, _ = _divide_lexical_scores(result, lexical.top_docs, doc_ids, term_matches)
    totals = np.array([sum(share.value for share in shares) for shares in lexical_shares], np.float64)
    factors = lexical.compute_factors(doc_ids, totals)
    first_index = (
        len(result.ranker.terms) + len(fused_docs.scorer.boosts) + len(lexical.top_docs.contributions)
    )
    stages = [(stage, stage.get_values(doc_ids)) for stage in fused_docs.contributions]
    divided = [
        (
            *(
                replace(share, value=share.value * factor, as_typed=share.as_typed * factor)
                for share in shares
            ),
            *(
                Share(stage.label, float(values[row]), False, index, kind=stage.kind)
                for index, (stage, values) in enumerate(stages, first_index)
                if values[row]
            ),
        )
        for row, (shares, factor) in enumerate(zip(lexical_shares, factors.tolist(), strict=True))
    ]
    return divided, (lexical.compute_contributions(doc_ids) - factors * totals).round(11) + 0.0


def _divide_lexical_scores(
    result: SearchResult,
    top_docs: TopDocs,
    doc_ids: Array,
    term_matches: Sequence[dict[QueryTerm, TermMatch]],
) -> tuple[list[tuple[Share, ...]], Array]:
    ranker = result.ranker
    baselines, term_values = _divide_ranker_scores(result, doc_ids)
    exact_form_values = dict.fromkeys(ranker.terms, np.zeros(len(doc_ids)))
    additions: list[tuple[str, str, Array, Query | None]] = []
    for boost in top_docs.scorer.boosts:
        values = boost.value * bitsets.contains_docs(boost.bitmap, doc_ids)
        if term_leaf := boost.clause.term_leaf:
            term = ranker.terms_by_query[term_leaf]
            exact_form_values[term] = exact_form_values[term] + values
        else:
            additions.append((boost.clause.kind.value, tr(boost.clause.label), values, boost.clause.variant))
    additions += [
        (stage.kind, stage.label, stage.get_values(doc_ids), None) for stage in top_docs.contributions
    ]

    divided: list[list[Share]] = [[] for _ in doc_ids]
    for index, (plan_term, term, values) in enumerate(
        zip(result.plan.terms, ranker.terms, term_values, strict=True)
    ):
        for row, matches in enumerate(term_matches):
            if term in matches:
                share = Share(
                    term.label,
                    float(values[row] + exact_form_values[term][row]),
                    True,
                    index,
                    term.doc_freq,
                    tuple(matches[term].forms),
                    added=plan_term.kind is TermKind.FEEDBACK,
                    as_typed=float(exact_form_values[term][row]),
                    kind=plan_term.kind.value,
                    text=plan_term.text,
                )
                divided[row].append(share)
    for index, (kind, label, values, variant) in enumerate(additions, len(term_values)):
        forms = _find_variant_forms(result, variant, doc_ids) if variant and values.any() else {}
        for row in values.nonzero()[0].tolist():
            divided[row].append(
                Share(
                    label,
                    float(values[row]),
                    False,
                    index,
                    forms=tuple(sorted(forms.get(row, ()))),
                    kind=kind,
                )
            )
    return list(map(tuple, divided)), baselines


def _divide_ranker_scores(result: SearchResult, doc_ids: Array) -> tuple[Array, list[Array]]:
    """Return by doc the ranker's score without any term, and what each term adds to it."""
    ranker, order = result.ranker, doc_ids.argsort()
    zeros, inverse = np.zeros(len(doc_ids)), order.argsort()
    actual = BatchContext(result.top_docs.scorer, doc_ids[order])

    def score_without(terms: Container[QueryTerm]) -> Array:
        scores: Array = (zeros + ranker.score(_CounterfactualContext.without_terms(actual, terms)))[inverse]
        return scores

    empty = _CounterfactualContext(actual, lambda _term, _fields: 0.0)
    values = [
        (zeros + ranker.score_term(actual, term) - ranker.score_term(empty, term))[inverse]
        for term in ranker.terms
    ]
    if not ranker.is_ranked:
        return result.matcher.match_docs(result.plan.match_clause, doc_ids).astype(np.float64), values
    baselines = score_without(set(ranker.terms))
    if ranker.additive:
        return baselines, values
    # The terms do not add up, so the positive ones divide the gain and the negated ones the loss.
    negated = {
        ranker.terms_by_query[term.leaf]
        for term in result.plan.terms
        if term.leaf not in result.plan.typed_leaves and term.kind is not TermKind.FEEDBACK
    }
    positive_scores, scores = score_without(negated), score_without(())
    parts = {term: degree * term.boost for term, degree in zip(ranker.terms, values, strict=True)}
    for group, change in (
        (parts.keys() - negated, positive_scores - baselines),
        (negated, scores - positive_scores),
    ):
        group_total = sum((part for term, part in parts.items() if term in group), zeros)
        parts |= {term: parts[term] * change / np.where(group_total > 0, group_total, 1) for term in group}
    return baselines, list(parts.values())


def _find_variant_forms(result: SearchResult, variant: Query, doc_ids: Array) -> dict[int, set[str]]:
    """Return by index into `doc_ids` the doc's terms that belong to `variant`."""
    reader, order, forms = result.reader, doc_ids.argsort(), dict[int, set[str]]()
    all_postings = [
        result.matcher.get_postings(word, exact_form=isinstance(clause, PhraseQuery))
        for clause in iter_leaves(variant)
        for word in iter_scored_terms(clause)
    ]
    for segment_index, span, local_doc_ids in reader.snapshot.split_docs(doc_ids[order]):
        for postings in all_postings:
            for occurrence in postings.find_occurrences(segment_index, local_doc_ids):
                forms.setdefault(int(order[span.start + occurrence.doc_index]), set()).add(occurrence.form)
    return forms


def add_field_shares(ranker: Ranker, context: TracedContext, shares: Sequence[Share]) -> list[Share]:
    """Return `shares` with each term's divided among its fields, by the weight of its occurrences in each."""

    def divide(share: Share) -> Share:
        term = ranker.terms[share.place]
        match = context.matches[term]
        weights = {
            field: context.weigh_field(term, field) for field in term.fields if match.frequencies[field]
        }
        fields = (
            FieldShare(
                TEXT_FIELDS[field],
                share.value * weight / sum(weights.values()),
                match.frequencies[field],
                int(context.field_lengths[field]),
                forms=tuple(form for form, form_fields in match.forms.items() if field in form_fields),
            )
            for field, weight in weights.items()
        )
        return replace(share, fields=tuple(fields))

    return [divide(share) if share.is_word else share for share in shares]


def add_sources_and_curves(result: SearchResult, doc_id: int, shares: Sequence[Share]) -> tuple[Share, ...]:
    """Return the `shares` of `doc_id` with each term's MARC subfields and saturation curve."""
    subfields = get_marc_sources(result.reader.snapshot.read_stored(doc_id))
    actual = BatchContext(result.top_docs.scorer, np.array([doc_id], np.int32))

    def add_sources(part: FieldShare, forms: Sequence[str]) -> FieldShare:
        tags = (tag for name, tag, text in subfields if name == part.field and highlight(text, forms))
        return replace(part, sources=tuple(dict.fromkeys(tags)))

    return tuple(
        replace(
            share,
            fields=tuple(add_sources(part, share.forms) for part in share.fields),
            curve=_compute_curve(result.ranker, actual, result.ranker.terms[share.place]),
        )
        if share.is_word
        else share
        for share in shares
    )


def _compute_curve(ranker: Ranker, actual: BatchContext, term: QueryTerm) -> Curve | None:
    """Return the score of `term` as its frequency varies in the field group where the doc has it most."""
    if not ranker.curve_labels:
        return None
    frequency, group = max((float(np.sum(actual.count(term, group))), group) for group in ranker.field_groups)
    frequencies = np.append(np.linspace(0, max(2 * frequency, 5), _CURVE_POINT_COUNT), frequency)
    context = _CounterfactualContext(
        actual, lambda term, fields: frequencies if fields == group else actual.count(term, fields)
    )
    *points, record = zip(frequencies.tolist(), ranker.score_term(context, term).tolist(), strict=True)
    x_label, y_label = map(translate_text, ranker.curve_labels)
    return Curve(x_label, y_label, tuple(points), record)
