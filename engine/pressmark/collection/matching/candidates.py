"""The few records that are most worth comparing with an entry of a list."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import itemgetter

import numpy as np
from msgspec.structs import replace

from pressmark.catalogue.catalogue import Catalogue
from pressmark.collection.selection import create_scope_filter, is_embedded
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.ast import AndQuery, OrQuery, Query, TermQuery
from pressmark.query.builders import iter_leaves
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.record import Record
from pressmark.retrieval.clauses import MatchScope
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.sorting import sort_top_k
from pressmark.util.arrays import Array

_CANDIDATE_COUNT = 30
_MIN_POOL_SIZE = 4_000
_MIN_SCORE_RATIO = 0.45
_LENGTH_PENALTY = 1.5
_EXACT_TITLE_BOOST = 5
_MAX_RESPELT_WORDS = 3
_MAX_RESPELLINGS = 3
_TITLE_FIELD = TEXT_FIELDS.index("title")
_UNSTEMMED = MatchScope((_TITLE_FIELD, TEXT_FIELDS.index("author")), stemming=False)


def _evaluate_query(query: Query, has_leaf: Mapping[Query, Array]) -> Array:
    """Return for some docs whether they match `query`, given whether they match each of its leaves."""
    if not isinstance(query, AndQuery | OrQuery):
        return has_leaf[query]
    operands = (_evaluate_query(clause, has_leaf) for clause in query.clauses)
    return reduce(np.logical_and if isinstance(query, AndQuery) else np.logical_or, operands)


def _get_title_lengths(_: int, segment: SegmentReader) -> Array:
    lengths: Array = segment.field_lengths.values[segment.field_lengths.codes[_TITLE_FIELD]]
    return lengths


class CandidateFinder:
    """Searches the records of `catalogue` that `scope` finds."""

    def __init__(self, catalogue: Catalogue, scope: SearchRequest) -> None:
        self._catalogue, self._scope = catalogue, scope
        result = catalogue.run_search(scope, 0)
        self._reader, self._terms, self._scope_bitmap = (
            result.reader,
            result.backend.terms,
            result.top_docs.matches,
        )
        self._is_embedded, self.is_in_scope = is_embedded(result), create_scope_filter(catalogue, scope)
        self._title_lengths = self._reader.get_cached(
            "title lengths", lambda: self._reader.join_column(_get_title_lengths)
        )
        self.start_entry(())

    def start_entry(self, title_keys: Sequence[str]) -> None:
        """Discard the previous entry's candidates. Records with one of `title_keys` will rank higher."""
        doc_ids = chain(*self._reader.find_by_title(title_keys))
        self._exact_titles = self._reader.create_bitmap(np.concatenate([NO_DOCS, *doc_ids]))
        self._matcher, self._seen_doc_ids = Matcher(self._reader, _UNSTEMMED), set[int]()

    def find_records(self, query: Query) -> list[Record]:
        """Return the best matches of `query`, best first. Those since `start_entry` may be left out."""
        if not self._is_embedded:
            return self._search_cluster(query)
        doc_ids = [doc_id for doc_id in self._rank_docs(query).tolist() if doc_id not in self._seen_doc_ids]
        self._seen_doc_ids.update(doc_ids)
        return self._reader.snapshot.read_records(np.array(doc_ids, np.int32))

    def _search_cluster(self, query: Query) -> list[Record]:
        scope = self._scope
        request = SearchRequest.create(
            query, profile="textbook", stemming=False, filters=scope.filters.options, within=scope.within
        )
        result = self._catalogue.run_search(request, _CANDIDATE_COUNT)
        records = result.reader.snapshot.read_records(result.top_docs.get_doc_ids(_CANDIDATE_COUNT))
        return [record for record in records if self.is_in_scope(record.id, record.source)]

    def _get_bitmap(self, leaf: Query) -> tuple[Array, int]:
        """Return the docs that match `leaf`, and their count. A supposed title word may be in a name."""
        if isinstance(leaf, TermQuery) and leaf.field == "title":
            leaf = TermQuery(leaf.term)
        return self._matcher.get_bitmap(leaf), self._matcher.count_matches(leaf)

    def _rank_docs(self, query: Query) -> Array:
        """Return the matches of `query` with the greatest sum of idfs, preferring exact and short titles.

        Only the docs of the rarest leaves are scored, and without term frequencies, which say nothing about
        a title's identity. That takes a fraction of the time of a ranked search.
        """
        reader, postings = self._reader, {leaf: self._get_bitmap(leaf) for leaf in iter_leaves(query)}
        pool, pool_size = reader.create_bitmap(), 0
        for bitmap, doc_freq in sorted(postings.values(), key=itemgetter(1)):
            if doc_freq and pool_size < _MIN_POOL_SIZE:
                pool |= bitmap
                pool_size += doc_freq
        doc_ids = bitsets.to_doc_ids(pool & self._scope_bitmap)
        has_leaf = {leaf: bitsets.contains_docs(bitmap, doc_ids) for leaf, (bitmap, _) in postings.items()}
        scores = _evaluate_query(query, has_leaf) * sum(
            has_leaf[leaf] * np.float32(math.log1p(reader.snapshot.live_count / max(doc_freq, 1)))
            for leaf, (_, doc_freq) in postings.items()
        )
        indexes = np.flatnonzero(scores > _MIN_SCORE_RATIO * scores.max(initial=0))
        doc_ids, scores = doc_ids[indexes], scores[indexes]
        scores += _EXACT_TITLE_BOOST * bitsets.contains_docs(self._exact_titles, doc_ids)
        scores -= _LENGTH_PENALTY * np.log1p(self._title_lengths[doc_ids])
        return sort_top_k(reader, doc_ids, scores.astype(np.float64), _CANDIDATE_COUNT)[0]

    def add_respellings(self, query: Query) -> Query:
        """Return `query` with the catalogue's similar terms in place of each term that it lacks."""
        terms = self._terms
        words = {
            leaf.term for leaf in iter_leaves(query) if isinstance(leaf, TermQuery) and leaf.term.isalpha()
        }
        respellings = {}
        for word in sorted(words - terms.filter_indexed(list(words)))[:_MAX_RESPELT_WORDS]:
            similar = terms.find_similar_terms(word, 1)
            respellings[word] = sorted(sorted(similar), key=similar.__getitem__, reverse=True)[
                :_MAX_RESPELLINGS
            ]

        def respell(clause: Query) -> Query:
            if isinstance(clause, AndQuery | OrQuery):
                return replace(clause, clauses=tuple(map(respell, clause.clauses)))
            if isinstance(clause, TermQuery) and respellings.get(clause.term):
                return OrQuery(tuple(replace(clause, term=term) for term in respellings[clause.term]))
            return clause

        return respell(query)
