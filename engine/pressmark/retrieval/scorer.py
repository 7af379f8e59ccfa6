"""Run a ranker's formula over arrays of docs, and add the plan's boosts."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from pressmark.index.constants import FIELD_COUNT
from pressmark.index.doc_sets import (
    NO_DOCS,
    DocSet,
    contains_docs,
    count_docs,
    sort_distinct,
    subtract_docs,
    to_bitmap,
    unite_docs,
)
from pressmark.index.kernels import term_frequencies
from pressmark.index.kernels.array_addresses import get_addresses
from pressmark.index.kernels.postings import get_batch_size
from pressmark.index.postings_reader import TermPostings, has_exact_form
from pressmark.query.ast import Query, TermQuery, WildcardQuery
from pressmark.ranking.base import ALL_FIELDS, EPSILON, ConstantContext, FieldIds, QueryTerm, Ranker
from pressmark.ranking.traced import ScoreValue
from pressmark.retrieval.boosts import get_boost_unit
from pressmark.retrieval.clauses import ExactForm, KnownItem
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import BoostClause, BoostKind
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

_CELLS_PER_BATCH, _MAX_CELLS_PER_BATCH = 1 << 16, 1 << 23
_FIELD_GROUP_CACHE_SIZE = 64
_POSTINGS_PER_CHUNK, _POSTINGS_PER_LIST_VISIT = 1 << 24, 1000


class GroupedLists(NamedTuple):
    """One segment's postings of a scorer's terms, grouped by term and field. See `FrequencyReader`."""

    lists: Array
    group_starts: Array
    count_addresses: Array


class Boost(NamedTuple):
    """A boost clause, evaluated on one reader under one ranker."""

    clause: BoostClause
    unit: float
    """The score that the clause's weight multiplies."""
    docs: DocSet
    """The docs that earn it."""
    bitmap_word_count: int

    @property
    def bitmap(self) -> Array:
        """`docs` as a bitmap, which is not kept, since a long query has too many."""
        return to_bitmap(self.docs, self.bitmap_word_count)

    @property
    def value(self) -> float:
        return self.clause.weight * self.unit


def quantize_scores(scores: Array) -> Array:
    """Return `scores` without their last ten bits, so that sums in different orders tie."""
    quantized: Array = (scores.view(np.int64) + 512 & -1024).view(np.float64)
    return quantized


@lru_cache(_FIELD_GROUP_CACHE_SIZE)
def _select_field_groups(
    field_groups: tuple[FieldIds, ...], fields: FieldIds, has_tokens: tuple[bool, ...]
) -> list[tuple[FieldIds, list[int]]]:
    """Return each of `field_groups` with those of its `fields` that have tokens, if there are any."""
    selected = ([field for field in fields if field in group and has_tokens[field]] for group in field_groups)
    return [pair for pair in zip(field_groups, selected, strict=True) if pair[1]]


class Scorer:
    """Computes first-stage scores. It reads nothing until a score is requested."""

    def __init__(self, matcher: Matcher, ranker: Ranker, boosts: Sequence[BoostClause] = ()) -> None:
        self.matcher, self.reader, self.ranker = matcher, matcher.reader, ranker
        self._boost_clauses = boosts
        self.postings: dict[QueryTerm, TermPostings] = {
            term: matcher.get_postings(leaf)
            for leaf, term in ranker.terms_by_query.items()
            if isinstance(leaf, (TermQuery, WildcardQuery))
        }
        self.term_indexes = {term: index for index, term in enumerate(self.postings)}
        self.rows: dict[tuple[QueryTerm, FieldIds], int] = {}
        """For a term and a field group, its row in the matrix of weighted frequencies."""
        self.group_rows = [-1] * (len(self.postings) * FIELD_COUNT)
        """By group of lists, the one of `rows` that it adds to, or -1."""
        self.last_field_masks = NO_DOCS, np.empty((len(self.postings), 0), np.uint16)
        """The docs whose frequencies were read last, and their field masks."""
        has_tokens = tuple(map(bool, ranker.collection.field_token_counts))
        for term, index in self.term_indexes.items():
            groups = _select_field_groups(ranker.field_groups, term.fields, has_tokens)
            for field_group, fields in groups if term.doc_freq else ():
                row = self.rows[term, field_group] = len(self.rows)
                for field in fields:
                    self.group_rows[index * FIELD_COUNT + field] = row

    @property
    def is_ranked(self) -> bool:
        """False if every match has the same score."""
        return self.ranker.is_ranked and bool(self.postings or self.boosts)

    @cached_property
    def boosts(self) -> list[Boost]:
        """The boosts that some doc earns."""
        matcher, word_count = self.matcher, self.reader.snapshot.bitmap_word_count
        boosts, credited = [], dict[TermQuery, DocSet]()
        for boost in self._boost_clauses:
            docs = self._credit_docs(boost, matcher.get_docs(boost.clause), credited)
            if isinstance(boost.clause, ExactForm):
                is_earned = self.ranker.terms_by_query[boost.clause.word].doc_freq > 0
            elif isinstance(boost.clause, KnownItem) or boost.words:
                is_earned = count_docs(docs) > 0
            else:
                is_earned = True
            if is_earned:
                boosts.append(Boost(boost, get_boost_unit(self.ranker, boost), docs, word_count))
        return boosts

    def _credit_docs(self, boost: BoostClause, matches: DocSet, credited: dict[TermQuery, DocSet]) -> DocSet:
        """Return the `matches` of `boost` that earn it. `credited` has by word those that a variant has."""
        if boost.kind is not BoostKind.VARIANT:
            return matches
        docs = reduce(subtract_docs, [credited[word] for word in boost.words if word in credited], matches)
        for word in boost.words:
            earlier = credited.get(word, NO_DOCS)
            credited[word] = unite_docs((earlier, docs), self.reader.snapshot.bitmap_word_count)
        return docs

    @property
    def weighting_settings(self) -> Hashable:
        """The settings on which the weight of an occurrence depends."""
        ranker = self.ranker
        return ranker.info.name, *ranker.params.values(), *ranker.collection.field_weights

    @cached_property
    def tf_weights(self) -> list[Array]:
        """By segment, field and length code: the weight of one occurrence."""
        return self.reader.get_cached("tf weights", self._compute_tf_weights, self.weighting_settings)

    def _compute_tf_weights(self) -> list[Array]:
        tables = []
        for segment in self.reader.segments:
            # No term occurs in a field of length 0.
            lengths = np.maximum(segment.field_lengths.values, 1)
            tables.append(np.empty((FIELD_COUNT, len(lengths))))
            for field in range(FIELD_COUNT):
                tables[-1][field] = self.ranker.weigh_occurrence(ConstantContext(), field, lengths)
        return tables

    def prepare_reads(self, doc_count: int) -> None:
        """Prepare to score about `doc_count` docs. This has no effect once a score has been computed."""
        for postings in self.postings.values():
            postings.prepare_reads(doc_count)

    @cached_property
    def grouped_lists(self) -> list[GroupedLists]:
        """By segment, where to read the frequencies of the terms."""
        return [self._group_lists(segment_index) for segment_index in range(len(self.reader.segments))]

    def _group_lists(self, segment_index: int) -> GroupedLists:
        all_postings = self.postings.values()
        parts = [postings.uncounted_rows[segment_index] for postings in all_postings]
        lists, group_starts = term_frequencies.sort_into_groups(
            np.concatenate(parts),
            np.array([*map(len, parts)]),
            np.array([postings.field_mask for postings in all_postings]),
        )
        count_addresses = np.zeros((len(parts), FIELD_COUNT), np.intp)
        for index, postings in enumerate(all_postings):
            if counts := postings.field_counts[segment_index]:
                count_addresses[index] = get_addresses(map(counts.get, ALL_FIELDS))
        return GroupedLists(lists, group_starts, count_addresses.ravel())

    def iterate_group_chunks(self, segment_index: int) -> Iterator[tuple[int, GroupedLists, Array]]:
        """Yield in chunks, between which a search can stop, a first term's index, groups and `group_rows`."""
        lists, group_starts, count_addresses = self.grouped_lists[segment_index]
        group_rows, start, cost = np.array(self.group_rows), 0, 0
        for index, postings in enumerate(self.postings.values(), 1):
            term_lists, stop = postings.lists[segment_index], index * FIELD_COUNT
            cost += postings.posting_count + _POSTINGS_PER_LIST_VISIT * len(term_lists.rows)
            if cost > _POSTINGS_PER_CHUNK or stop == len(group_rows):
                yield (
                    start // FIELD_COUNT,
                    GroupedLists(lists, group_starts[start:], count_addresses[start:]),
                    group_rows[start:stop],
                )
                check_cancelled()
                start, cost = stop, 0

    def compute_weighted_lengths(self, fields: Sequence[int], doc_ids: Array) -> Array:
        """Return for the ascending `doc_ids` the sum of the lengths of `fields`, each times its weight."""
        collection, weights, sums = (
            self.ranker.collection,
            np.zeros(FIELD_COUNT),
            np.full(len(doc_ids), EPSILON),
        )
        for field in fields:
            weights[field] = collection.field_weights[field] * bool(collection.field_token_counts[field])
        for segment_index, span, local_doc_ids in self.reader.snapshot.split_docs(doc_ids):
            segment = self.reader.segments[segment_index]
            term_frequencies.add_weighted_lengths(
                segment.field_lengths.codes, segment.field_lengths.values, weights, local_doc_ids, sums[span]
            )
        return sums

    def iterate_contexts(self, doc_ids: Array) -> Iterator[tuple[Array, BatchContext]]:
        """Yield the ascending `doc_ids` in batches that fit the processor's cache, with their contexts."""
        size = max(_CELLS_PER_BATCH // (len(self.rows) + 2), 2048)
        if self.rows and len(doc_ids) > size:
            max_size = _MAX_CELLS_PER_BATCH // len(self.rows)
            size = max(size, min(get_batch_size(len(self.grouped_lists[0].lists)), max_size))
        for start in range(0, len(doc_ids), size):
            check_cancelled()
            yield (batch := doc_ids[start : start + size]), BatchContext(self, batch)

    def _add_boosts(self, context: BatchContext, scores: Array) -> None:
        """Add to `scores` the boosts that the docs of `context` earn, testing no other doc."""
        doc_ids, credited = context.doc_ids, dict[TermQuery, DocSet]()
        for boost in self._boost_clauses:
            if isinstance(clause := boost.clause, ExactForm):
                is_earned = context.exact_forms[self.term_indexes[self.ranker.terms_by_query[clause.word]]]
            elif len(docs := self._credit_docs(boost, self.matcher.filter_docs(clause, doc_ids), credited)):
                is_earned = contains_docs(docs, doc_ids)
            else:
                continue
            np.add(scores, boost.weight * get_boost_unit(self.ranker, boost), out=scores, where=is_earned)

    def iterate_scores(self, doc_ids: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the ascending `doc_ids` in batches, with their scores."""
        for batch, context in self.iterate_contexts(doc_ids):
            scores = np.zeros(len(batch)) + self.ranker.score(context)
            self._add_boosts(context, scores)
            yield batch, quantize_scores(scores)

    def get_field_masks(self, doc_ids: Array) -> Array:
        """Return `BatchContext.field_masks` for `doc_ids`, in any order. They were usually scored last."""
        scored_docs, masks = self.last_field_masks
        indexes = scored_docs.searchsorted(doc_ids)
        if not (len(scored_docs) and (scored_docs.take(indexes, mode="clip") == doc_ids).all()):
            scored_docs = sort_distinct(doc_ids)
            indexes, masks = scored_docs.searchsorted(doc_ids), BatchContext(self, scored_docs).field_masks
        return masks.take(indexes, axis=1)

    def compute_scores(self, doc_ids: Array) -> Array:
        """Return the scores of `doc_ids`, which may be in any order."""
        order, scores = doc_ids.argsort(), np.empty(len(doc_ids))
        if len(doc_ids):
            scores[order] = np.concatenate([batch for _, batch in self.iterate_scores(doc_ids[order])])
        return scores


class BatchContext(ConstantContext):
    """The scoring context of some ascending doc ids: each statistic is an array over them."""

    def __init__(self, scorer: Scorer, doc_ids: Array) -> None:
        self._scorer, self.doc_ids = scorer, doc_ids
        self._lengths: dict[tuple[FieldIds, FieldIds], Array] = {}
        self._norms: dict[int, Array] = {}

    @cached_property
    def _postings_data(self) -> tuple[Array, Array]:
        """The weighted term frequency by the scorer's row and doc, and `field_masks`."""
        scorer = self._scorer
        frequencies = np.zeros((len(scorer.rows), len(self.doc_ids)))
        masks = np.zeros((len(scorer.postings), len(self.doc_ids)), np.uint16)
        for segment_index, span, local_doc_ids in scorer.reader.snapshot.split_docs(self.doc_ids):
            segment = scorer.reader.segments[segment_index]
            for first_term, groups, targets in scorer.iterate_group_chunks(segment_index):
                term_frequencies.accumulate_frequencies(
                    *(segment.postings, *groups, targets, local_doc_ids, segment.field_lengths.codes),
                    *(scorer.tf_weights[segment_index], frequencies, masks[first_term:], span.start),
                )
        scorer.last_field_masks = self.doc_ids, masks
        return frequencies, masks

    @property
    def field_masks(self) -> Array:
        """By term and doc, where the doc has the term. See `pressmark.index.kernels.term_frequencies`."""
        return self._postings_data[1]

    @cached_property
    def exact_forms(self) -> Array:
        """By term and doc, whether the doc matches the term's `ExactForm`."""
        return has_exact_form(self.field_masks)

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        check_cancelled()
        row = self._scorer.rows.get((term, field_group))
        return 0.0 if row is None else self._postings_data[0][row]

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        if (term.fields, field_group) not in self._lengths:
            fields = [field for field in term.fields if field in field_group]
            self._lengths[term.fields, field_group] = self._scorer.compute_weighted_lengths(
                fields, self.doc_ids
            )
        return self._lengths[term.fields, field_group]

    def get_norm(self, field: int) -> ScoreValue:
        if field not in self._norms:
            reader = self._scorer.reader
            norms = [
                reader.segments[segment_index].get_norms(field, local_doc_ids)
                for segment_index, _, local_doc_ids in reader.snapshot.split_docs(self.doc_ids)
            ]
            self._norms[field] = np.concatenate(norms) + EPSILON
        return self._norms[field]

    def matches_clause(self, clause: Query) -> ScoreValue:
        return self._scorer.matcher.match_docs(clause, self.doc_ids).astype(np.float64)
