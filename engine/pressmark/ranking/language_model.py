"""Query likelihood (Zhai and Lafferty, 2001). Scores are true log-likelihoods, so they are negative."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pressmark.i18n import tr_noop
from pressmark.ranking.base import ALL_FIELDS, FieldIds, QueryTerm, Ranker, ScoringContext
from pressmark.ranking.traced import ScoreValue, log, sum_values, with_label
from pressmark.records.fields import TEXT_FIELDS

# Smoothed as one model, a book's full text would outweigh its title.
_FULL_TEXT: FieldIds = (TEXT_FIELDS.index("fulltext"),)
_DESCRIPTION: FieldIds = tuple(field for field in ALL_FIELDS if field not in _FULL_TEXT)
_GROUP_LABELS = {_DESCRIPTION: t"the description", _FULL_TEXT: t"the full text"}


class _Background(NamedTuple):
    """A term's collection statistics in one field group. Each is a sum weighted by field."""

    field_group: FieldIds
    weight: float
    total_freq: float
    token_count: float


class QueryLikelihood(Ranker):
    """A mixture of one smoothed unigram model per field group. Subclasses supply the smoothing."""

    field_groups = (_DESCRIPTION, _FULL_TEXT)
    uses_document_length = True
    curve_labels = (tr_noop(t"weighted occurrences"), tr_noop(t"log-likelihood"))

    def smooth_probability(
        self, context: ScoringContext, count: ScoreValue, length: ScoreValue, background: ScoreValue
    ) -> ScoreValue:
        """Return the probability of a term with frequency `count` in `length` tokens and `background`."""
        raise NotImplementedError

    @cached_property
    def _backgrounds(self) -> dict[QueryTerm, list[_Background]]:
        return {}

    def get_background_statistics(self, term: QueryTerm) -> list[_Background]:
        """Return the statistics of `term` in each field group that has tokens in its fields."""
        if term not in self._backgrounds:
            self._backgrounds[term] = list(self._iter_backgrounds(term))
        return self._backgrounds[term]

    def _iter_backgrounds(self, term: QueryTerm) -> Iterator[_Background]:
        weights, token_counts = self.collection.field_weights, self.collection.field_token_counts
        for group in self.field_groups:
            if fields := [field for field in term.fields if field in group and token_counts[field]]:
                yield _Background(
                    group,
                    sum(weights[field] for field in fields),
                    sum(weights[field] * term.total_freqs[field] for field in fields),
                    sum(weights[field] * token_counts[field] for field in fields),
                )

    def word_score(self, context: ScoringContext, term: QueryTerm) -> ScoreValue:
        if not term.doc_freq:
            return context.get_constant(t"no record has this word, so it is left out", 0.0)
        backgrounds, probabilities = self.get_background_statistics(term), []
        total_weight = sum(background.weight for background in backgrounds)
        for group, weight, total_freq, token_count in backgrounds:
            collection_probability = with_label(
                t"P(t|C), the word's chance in the catalogue",
                context.get_constant(t"its weighted occurrences there", total_freq)
                / context.get_constant(t"weighted length of all records", token_count),
            )
            count, length = context.count(term, group), context.get_length(term, group)
            probability = self.smooth_probability(context, count, length, collection_probability)
            if len(backgrounds) == 1:
                return log(with_label(t"the word's chance in this record", probability))
            label = _GROUP_LABELS[group]
            mixture_weight = context.get_constant(t"share of {label}", weight / total_weight)
            probabilities.append(mixture_weight * with_label(t"the word's chance in {label}", probability))
        return log(with_label(t"the word's chance in this record", sum_values(probabilities)))

    def get_background_probability(self, term: QueryTerm) -> float:
        """Return the probability of `term` under the collection model alone."""
        backgrounds = self.get_background_statistics(term)
        mixture = sum(weight * total_freq / token_count for _, weight, total_freq, token_count in backgrounds)
        return mixture / sum(background.weight for background in backgrounds)
