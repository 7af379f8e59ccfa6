"""Evaluate clauses on the segments of one reader, as sets of doc ids.

A conjunction starts from its rarest member, and tests the others only on the docs that are left.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import batched, chain, filterfalse

import numpy as np

from pressmark.errors import InputError
from pressmark.index.doc_sets import (
    NO_DOCS,
    DocSet,
    contains_docs,
    count_docs,
    intersect_docs,
    is_bitmap,
    sort_distinct,
    subtract_docs,
    to_bitmap,
    to_doc_ids,
    unite_docs,
)
from pressmark.index.kernels import bitsets
from pressmark.index.postings_reader import PostingsCache, TermPostings
from pressmark.index.reader import IndexReader
from pressmark.query.ast import (
    AndQuery,
    CompoundQuery,
    KeywordQuery,
    MarcQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    TermQuery,
    WildcardQuery,
)
from pressmark.query.filters import FilterSet
from pressmark.ranking.base import FieldIds
from pressmark.retrieval.clauses import (
    Clause,
    ExactForm,
    InFields,
    Intersection,
    KnownItem,
    MatchScope,
    MinimumMatch,
    RecordKeys,
    TitleKeys,
    TitleMatch,
    TitleQuery,
    Union,
)
from pressmark.retrieval.filters import FilterQuery, apply_filters, convert_to_filter, expand_filters
from pressmark.retrieval.known_item import find_known_items
from pressmark.retrieval.marc_scan import scan_originals
from pressmark.retrieval.phrase_matcher import PhraseMatcher, PositionalQuery
from pressmark.retrieval.plan import TermLeaf
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled

_READS_DOC_SETS, _READS_POSITIONS, _READS_ORIGINALS = range(3)
"""The costs of matching a clause."""
_FIRST_DOCS_SAMPLE_SIZE = 32
_MAX_UNCOMPACTED_TERMS = 64
_MAX_COUNTED_PATTERNS, _MIN_POSTINGS_PER_DOC_TO_COUNT_FIRST = 8, 12
_MAX_WILDCARD_POSTINGS, _MAX_WILDCARD_POSTINGS_PER_DOC = 500_000_000, 250
"""The wildcards of a search may expand to the greater of these."""


def _increment_counts(counts: Array, bitmaps: Iterable[Array]) -> None:
    """Add 1 to the bit-sliced `counts` of the docs in each of `bitmaps`, of which few are held at a time."""
    for batch in batched(bitmaps, _MAX_UNCOMPACTED_TERMS, strict=False):
        check_cancelled()
        bitsets.add_to_bit_slices(counts, batch, np.ones(len(batch), np.int64))


class Matcher:
    """Evaluates each clause once. The sets that it returns are shared, so callers must not modify them."""

    def __init__(self, reader: IndexReader, scope: MatchScope) -> None:
        self.reader, self.scope = reader, scope
        self._postings: dict[tuple[str, FieldIds, bool | None], TermPostings] = {}
        self._postings_by_leaf: dict[TermLeaf, TermPostings] = {}
        self._posting_counts_by_pattern: dict[str, int] = {}
        self._countable_count = 0
        self._docs: dict[Clause, DocSet] = {}
        self._counts: dict[Clause, int] = {}
        self._known_items: dict[TitleQuery, dict[TitleMatch, DocSet]] = {}
        self._word_count = reader.snapshot.bitmap_word_count
        self._other_scopes: dict[MatchScope, Matcher] = {}
        self._frequent_postings = reader.get_cached(
            "frequent postings", lambda: PostingsCache(self._word_count)
        )

    def for_scope(self, scope: MatchScope) -> Matcher:
        """Return the matcher of the same reader for `scope`, which is created once."""
        if scope == self.scope:
            return self
        if scope not in self._other_scopes:
            self._other_scopes[scope] = Matcher(self.reader, scope)
        return self._other_scopes[scope]

    def get_postings(self, leaf: TermLeaf, *, exact_form: bool = False) -> TermPostings:
        """Return the postings of `leaf`. With `exact_form`, a word is not stemmed."""
        if exact_form:
            return self._read_postings(leaf, stemming=False)
        if (postings := self._postings_by_leaf.get(leaf)) is None:
            postings = self._postings_by_leaf[leaf] = self._read_postings(leaf, self.scope.stemming)
        return postings

    def _read_postings(self, leaf: TermLeaf, stemming: bool) -> TermPostings:
        check_cancelled()
        fields = self.scope.resolve_fields(leaf.field)
        key = (leaf.term, fields, stemming) if isinstance(leaf, TermQuery) else (leaf.pattern, fields, None)
        if key not in self._postings:
            create = partial(self.reader.read_postings, *key)
            if isinstance(leaf, TermQuery):
                postings = self._frequent_postings.get(key, create)
            else:
                postings = create()
                self._check_expansion(leaf.pattern, postings.posting_count)
                self._allow_counts(postings)
            if len(self._postings) >= _MAX_UNCOMPACTED_TERMS:
                postings.compact_if_rare()
            self._postings[key] = postings
        return self._postings[key]

    def _allow_counts(self, postings: TermPostings) -> None:
        """Let a few broad patterns be read into counts: at once, if even their union would take as long."""
        postings_per_doc = postings.posting_count / max(self.reader.snapshot.live_count, 1)
        if postings_per_doc >= 1 and self._countable_count < _MAX_COUNTED_PATTERNS:
            postings.may_count, self._countable_count = True, self._countable_count + 1
            if postings_per_doc >= _MIN_POSTINGS_PER_DOC_TO_COUNT_FIRST:
                postings.count_dense_fields()

    def _check_expansion(self, pattern: str, posting_count: int) -> None:
        """Raise `InputError` if `pattern` and the earlier ones together have too many postings."""
        counts = self._posting_counts_by_pattern
        counts[pattern] = max(posting_count, counts.get(pattern, 0))
        limit = max(_MAX_WILDCARD_POSTINGS, _MAX_WILDCARD_POSTINGS_PER_DOC * self.reader.snapshot.live_count)
        if sum(counts.values()) > limit:
            broadest = max(counts, key=counts.__getitem__)
            raise InputError(
                t"The wildcards of this search match more than {limit:,} words in the records. "
                t"Use fewer wildcards, or add letters to broad ones such as {broadest}."
            )

    def count_matches(self, clause: Clause) -> int:
        """Return the number of live docs that match `clause`."""
        if isinstance(clause, TermQuery):
            return self.get_postings(clause).doc_freq
        if (count := self._counts.get(clause)) is None:
            count = self._counts[clause] = count_docs(self.get_docs(clause))
        return count

    def match_docs(self, clause: Clause, doc_ids: Array) -> Array:
        """Return for each of the live `doc_ids`, in any order, whether it matches `clause`."""
        return contains_docs(self.filter_docs(clause, sort_distinct(doc_ids)), doc_ids)

    def get_bitmap(self, clause: Clause) -> Array:
        """Return `get_docs(clause)` as a bitmap."""
        return to_bitmap(self.get_docs(clause), self._word_count)

    def get_docs(self, clause: Clause) -> DocSet:
        """Return the live docs that match `clause`. An `ExactForm` has deleted ones too."""
        if isinstance(clause, (TermQuery, WildcardQuery)):
            return self.get_postings(clause).docs
        if (docs := self._docs.get(clause)) is None:
            docs = self._find_docs(clause)
            # A long query has too many Boolean clauses to keep, and they are quick to compute again.
            is_boolean = isinstance(clause, (AndQuery, OrQuery, NotQuery))
            if len(self._docs) < _MAX_UNCOMPACTED_TERMS or not is_boolean or self._get_cost(clause):
                self._docs[clause] = docs
        return docs

    def _find_docs(self, clause: Clause) -> DocSet:
        reader = self.reader
        match clause:
            case KnownItem():
                return self.find_known_items(clause)
            case Union() | OrQuery():
                return unite_docs(map(self.get_docs, clause.clauses), self._word_count)
            case AndQuery():
                return self._intersect(sorted(clause.clauses, key=self._estimate_work))
            case Intersection():
                docs = self._intersect(sorted(clause.clauses, key=self._get_cost))
                return self._exclude(clause.excluded, docs)
            case ExactForm(word):
                return self.get_postings(word).exact_form_docs
            case TitleKeys(keys):
                parts = filter(len, chain(*reader.find_by_title(keys)))
                return sort_distinct(np.concatenate([NO_DOCS, *parts]))
            case KeywordQuery(field, value, is_prefix):
                return sort_distinct(reader.find_by_identifier(field, value, is_prefix))
            case RecordKeys(keys):
                doc_ids = (reader.find_by_id(record_id, source) for source, record_id in keys)
                return sort_distinct(np.concatenate([NO_DOCS, *doc_ids]))
            case InFields(query, fields):
                return self._for_fields(fields).get_docs(query)
            case MinimumMatch(queries, minimum):
                counts = self._count_overlaps(queries, lambda _: minimum)
                return bitsets.select_at_least(counts, minimum, reader.snapshot.live_docs)
        if (matches := self._test_docs(clause, reader.snapshot.live_docs)) is None:
            raise InputError(t"{clause!r} is not a query.")
        return matches

    def filter_docs(self, clause: Clause, candidates: DocSet) -> DocSet:
        """Return those of the live `candidates` that match, reading no other's positions or original."""
        if isinstance(clause, TermQuery):
            postings = self.get_postings(clause)
            # Such a word is scored, and its document frequency takes the union of its lists anyway.
            if clause.field is None and self.scope.stemming:
                return intersect_docs(candidates, postings.docs)
            return postings.filter_docs(candidates)
        if isinstance(clause, KnownItem):
            return intersect_docs(candidates, self.find_known_items(clause))
        if clause not in self._docs and (not is_bitmap(candidates) or self._get_cost(clause)):
            docs = self._test_docs(clause, candidates)
            if docs is not None:
                return docs
        return intersect_docs(candidates, self.get_docs(clause))

    def _test_docs(self, clause: Clause, candidates: DocSet) -> DocSet | None:
        """Return the `candidates` that match, or None if `clause` is only looked up as a whole."""
        match clause:
            case AndQuery():
                return self._narrow(sorted(clause.clauses, key=self._get_cost), candidates)
            case OrQuery() | Union():
                return subtract_docs(candidates, self._exclude(clause.clauses, candidates))
            case NotQuery(negated):
                return self._exclude([negated], candidates)
            case FilterSet():
                return apply_filters(self.reader, expand_filters(clause), candidates)
            case Intersection():
                docs = self._narrow(sorted(clause.clauses, key=self._get_cost), candidates)
                return self._exclude(clause.excluded, docs)
            case ExactForm(word):
                return self.get_postings(word).filter_docs(candidates, exact_form=True)
            case CompoundQuery() | PhraseQuery() | ProximityQuery():
                return self._match_positions(clause, candidates)
            case InFields(query, fields):
                return self._for_fields(fields).filter_docs(query, candidates)
            case MarcQuery():
                return scan_originals(self.reader, clause, to_bitmap(candidates, self._word_count))
            case _ if isinstance(clause, FilterQuery):
                return apply_filters(self.reader, [convert_to_filter(clause)], candidates)
        return None

    def _intersect(self, clauses: Sequence[Clause]) -> DocSet:
        """Return the docs that match all of `clauses`, which are evaluated in their order."""
        if not clauses:
            return self.reader.snapshot.live_docs
        return self._narrow(clauses[1:], self.get_docs(clauses[0]))

    def _narrow(self, clauses: Sequence[Clause], candidates: DocSet) -> DocSet:
        """Return the `candidates` that match all of `clauses`, which are evaluated in their order."""
        for clause in clauses:
            candidates = self.filter_docs(clause, candidates)
        return candidates

    def _exclude(self, clauses: Sequence[Clause], candidates: DocSet) -> DocSet:
        """Return the `candidates` that match none of `clauses`."""
        for clause in sorted(clauses, key=self._get_cost):
            evaluates_all = is_bitmap(candidates) and not self._get_cost(clause)
            matches = self.get_docs(clause) if evaluates_all else self.filter_docs(clause, candidates)
            candidates = subtract_docs(candidates, matches)
        return candidates

    def _for_fields(self, fields: FieldIds) -> Matcher:
        return self.for_scope(MatchScope(fields, self.scope.stemming))

    def _get_cost(self, clause: Clause) -> int:
        """Return the slowest kind of data that matching `clause` has yet to read."""
        if isinstance(clause, TermQuery) or clause in self._docs:
            return _READS_DOC_SETS
        match clause:
            case AndQuery() | OrQuery() | Union():
                return max(map(self._get_cost, clause.clauses), default=_READS_DOC_SETS)
            case Intersection():
                return max(map(self._get_cost, (*clause.clauses, *clause.excluded)))
            case NotQuery(negated):
                return self._get_cost(negated)
            case CompoundQuery() | PhraseQuery() | ProximityQuery():
                return _READS_POSITIONS
        return _READS_ORIGINALS if isinstance(clause, MarcQuery) else _READS_DOC_SETS

    def _estimate_work(self, clause: Clause) -> tuple[int, float]:
        """Return the cost of `clause`, and roughly how many docs match it. The least should come first."""
        if isinstance(clause, (TermQuery, WildcardQuery)):
            return _READS_DOC_SETS, self.get_postings(clause).posting_count
        if clause in self._docs:
            return _READS_DOC_SETS, self.count_matches(clause)
        if isinstance(clause, OrQuery):
            return self._get_cost(clause), sum(self._estimate_work(member)[1] for member in clause.clauses)
        return self._get_cost(clause), math.inf

    def find_known_items(self, clause: KnownItem) -> Array:
        """Return the ascending doc ids that match `clause`."""
        if (by_kind := self._known_items.get(clause.title)) is None:
            by_kind = find_known_items(self.reader, clause.title, self.filter_docs)
            self._known_items[clause.title] = by_kind
        if not by_kind:
            return NO_DOCS
        parts = [by_kind[kind] for kind in clause.kinds if kind in by_kind]
        return sort_distinct(np.concatenate(parts)) if len(parts) > 1 else parts[0] if parts else NO_DOCS

    def find_first_docs(self, clause: Clause, limit: int | None) -> Array:
        """Return the first `limit` docs that match `clause`, in record id order.

        A conjunction's positions are read first in a few docs, which usually suffice.
        """
        reader = self.reader
        if limit and isinstance(clause, AndQuery) and self._get_cost(clause):
            doc_ids = to_doc_ids(self.get_docs(AndQuery((*filterfalse(self._get_cost, clause.clauses),))))
            if len(doc_ids) > _FIRST_DOCS_SAMPLE_SIZE:
                order = reader.id_ranks[doc_ids].argpartition(_FIRST_DOCS_SAMPLE_SIZE)
                doc_ids = sort_distinct(doc_ids[order[:_FIRST_DOCS_SAMPLE_SIZE]])
                if len(doc_ids := to_doc_ids(self.filter_docs(clause, doc_ids))) >= limit:
                    return reader.sort_by_id(doc_ids)[:limit]
        return reader.sort_by_id(to_doc_ids(self.get_docs(clause)))[:limit]

    def count_max_overlap(self, queries: Sequence[Query]) -> int:
        """Return the greatest number of `queries` that any one live doc matches."""
        live_docs = self.reader.snapshot.live_docs
        counts = self._count_overlaps(
            queries, lambda word_counts: bitsets.find_kth_largest_sum(word_counts, 1, live_docs)
        )
        return bitsets.find_kth_largest_sum(counts, 1, live_docs)

    def _count_overlaps(self, queries: Sequence[Query], get_minimum: Callable[[Array], int]) -> Array:
        """Return as bit planes how many of `queries` each doc matches.

        Positions are slow to read, so only counts that can reach a minimum are exact. `get_minimum` returns
        it, given the counts of the single words.
        """
        live_docs = self.reader.snapshot.live_docs
        words = [query for query in queries if isinstance(query, TermQuery)]
        others = [query for query in queries if not isinstance(query, TermQuery)]
        counts = np.zeros((len(queries).bit_length(), len(live_docs)), np.uint64)
        _increment_counts(counts, map(self.get_bitmap, words))
        if others:
            candidates = bitsets.select_at_least(counts, max(get_minimum(counts) - len(others), 0), live_docs)
            matches = (self.filter_docs(query, candidates) for query in others)
            _increment_counts(counts, (to_bitmap(docs, self._word_count) for docs in matches))
        return counts

    def _get_adjacent_postings(
        self, leaf: TermQuery | WildcardQuery | PhraseQuery | CompoundQuery
    ) -> list[TermPostings]:
        """Return the postings of the terms that must be adjacent. Those of a phrase are not stemmed."""
        if isinstance(leaf, (TermQuery, WildcardQuery)):
            return [self.get_postings(leaf)]
        if isinstance(leaf, CompoundQuery):
            return [self.get_postings(TermQuery(part, leaf.field)) for part in leaf.parts]
        postings = [self.get_postings(TermQuery(term, leaf.field), exact_form=True) for term in leaf.terms]
        if leaf.truncated:
            postings[-1] = self.get_postings(WildcardQuery(f"{leaf.terms[-1]}*", leaf.field))
        return postings

    def _match_positions(self, query: PositionalQuery, candidates: DocSet) -> DocSet:
        leaves = (query.left, query.right) if isinstance(query, ProximityQuery) else (query,)
        matcher = PhraseMatcher(
            self.reader, query, [(leaf, self._get_adjacent_postings(leaf)) for leaf in leaves]
        )
        if not isinstance(query, CompoundQuery):
            return matcher.filter_docs(candidates)
        catenated = self.filter_docs(TermQuery(query.catenated, query.field), candidates)
        return unite_docs(
            (catenated, matcher.filter_docs(subtract_docs(candidates, catenated))), self._word_count
        )
