"""The `TermSource` of the embedded index."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from pressmark.index.authors import Author, find_authors
from pressmark.index.doc_values import get_heading_column
from pressmark.index.heading_counts import HeadingLabel, HeadingPrefix, get_heading_counts, get_heading_label
from pressmark.index.key_bounds import find_key_bounds
from pressmark.index.reader import IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.retrieval.backend import HeadingEntry
from pressmark.util.arrays import Array
lazy from pressmark.index.fuzzy_terms import FuzzyTermIndex


class LocalTermSource:
    """Merges the term dictionaries and heading tables of a reader's segments."""

    def __init__(self, reader: IndexReader, thesaurus: ThesaurusReader | None) -> None:
        self._reader, self.thesaurus = reader, thesaurus

    def filter_indexed(self, terms: Sequence[str]) -> set[str]:
        return {
            term
            for segment in self._reader.segments
            for term in segment.term_dictionary.filter_indexed(terms)
        }

    def filter_stemmed(self, terms: Sequence[str]) -> set[str]:
        return {
            term
            for segment in self._reader.segments
            for term in segment.term_dictionary.filter_stemmed(terms)
        }

    def find_similar_terms(self, term: str, edit_distance: int) -> Mapping[str, int]:
        bounds: Counter[str] = Counter()
        for segment in self._reader.segments:
            index = self._reader.get_cached(("fuzzy terms", segment), partial(FuzzyTermIndex, segment))
            bounds.update(dict(index.find_terms(term, edit_distance)))
        return bounds

    def scan_headings(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        scans = (_scan_segment(segment, field, start, reverse) for segment in self._reader.segments)
        for key, group in groupby(heapq.merge(*scans, reverse=reverse), key=itemgetter(0)):
            yield HeadingEntry(key, "", sum(count for _, count in group))

    def scan_references(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        if not (thesaurus := self.thesaurus):
            return
        ordinals, counts = self._reader.get_cached(
            ("live references", field), lambda: _find_live_references(self._reader, thesaurus, field)
        )
        table = thesaurus.get_references(field)
        first = int(ordinals.searchsorted(table.bisect_key(start)))
        for index in range(first - 1, -1, -1) if reverse else range(first, len(ordinals)):
            key, target_key, text = table[ordinals[index]].split("\0", 2)
            yield HeadingEntry(key, target_key, int(counts[index]), text)

    def find_top_headings(self, field: str, prefix: HeadingPrefix, limit: int) -> Mapping[str, int]:
        return get_heading_counts(self._reader, field).find_top(prefix, limit)

    def find_authors(self, name_keys: Sequence[str]) -> list[list[Author]]:
        return [find_authors(self._reader, key) for key in name_keys]

    def get_heading_labels(self, headings: Sequence[tuple[str, str]]) -> list[HeadingLabel]:
        return [get_heading_label(self._reader, field, key) for field, key in headings]


def _scan_segment(segment: SegmentReader, field: str, start: str, reverse: bool) -> Iterator[tuple[str, int]]:
    """Yield the filing keys of one segment's live headings, with their numbers of docs."""
    table = segment.get_string_table(get_heading_column(field))
    first = table.bisect_key(start)
    for ordinal in range(first - 1, -1, -1) if reverse else range(first, len(table)):
        if count := len(segment.filter_live(table.rows[ordinal])):
            yield table[ordinal], count


def _find_live_references(reader: IndexReader, thesaurus: ThesaurusReader, field: str) -> tuple[Array, Array]:
    """Return the ordinals of the see-references that lead to a live heading, and its number of records."""
    targets, target_ordinals = thesaurus.get_reference_targets(field)
    headings, counts = get_heading_counts(reader, field), np.zeros(len(targets), np.int32)
    for table, ordinals in zip(headings.tables, headings.ordinals, strict=True):
        starts, stops = find_key_bounds(targets, table)
        counts[starts < stops] = headings.counts[ordinals[starts[starts < stops]]]
    live = np.flatnonzero(counts[target_ordinals])
    return live, counts[target_ordinals[live]]
