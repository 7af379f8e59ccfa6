"""Invert a batch of records into token occurrences, sorted by term and field.

Kernels split the text into whitespace-delimited chunks, intern them and sort the occurrences. The tokenizer
runs in Python, once for each distinct chunk.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pressmark.analysis.stemming import NO_STEMMER, get_stemmer_id, stem_term, stem_terms
from pressmark.analysis.tokenizer import analyze_chunk, get_simple_term
from pressmark.errors import InputError
from pressmark.index.constants import END_OF_VALUE, FIELD_COUNT, MAX_STORED_FREQ, POSITION_BITS
from pressmark.index.packed_strings import PackedStrings, StringPool
from pressmark.index.string_table import StringInterner
from pressmark.records.fields import TEXT_FIELDS, UNSTEMMED_FIELD
from pressmark.records.record import Record
from pressmark.records.searched_text import TEXT_GETTERS
from pressmark.util.arrays import Array, counts_to_offsets
lazy from pressmark.index.kernels import inversion as kernels

_ALL_FIELDS, _UNSTEMMED_FIELDS = (1 << FIELD_COUNT) - 1, 1 << TEXT_FIELDS.index(UNSTEMMED_FIELD)
TERM_SUFFIX_BYTES = 2
"""What `make_term_key` appends to a token."""
_MAX_CACHED_CHUNKS = 1_000_000
_IS_SEPARATOR = np.array([not byte or (byte < 128 and chr(byte).isspace()) for byte in range(256)])
"""By byte. Whitespace outside ASCII is left to `str.split`."""


def make_term_key(token: str, stemmer: int) -> str:
    """Return the dictionary key of `token` in a record that uses `stemmer`."""
    return f"{token}\0{chr(stemmer)}"


def select_stacked_tokens(token: str, forms: Sequence[str], stemmer: int) -> list[str]:
    """Return the `forms` to index at the position of `token`: one per stem, so that none counts twice."""
    by_stem: dict[str, str] = {}
    for form in (token, *forms) if forms else ():
        by_stem.setdefault(stem_term(stemmer, form), form)
    return list(by_stem.values())[1:]


class InvertedBatch(NamedTuple):
    """The token occurrences of a batch, sorted by slot (`term * FIELD_COUNT + field`).

    Within a slot, the occurrences of one row are adjacent and in order of position.
    """

    terms: PackedStrings
    slots: Array
    slot_starts: Array
    rows: Array
    positions: Array
    """Each occurrence's position, doubled, plus one if the row has the term more than once in that field."""
    lengths: Array
    squared_norms: Array
    max_freqs: Array
    """By row and field, the highest frequency of any stem, up to `MAX_STORED_FREQ`."""


class _Vocabulary:
    """The term keys seen so far, and the stem of each."""

    def __init__(self) -> None:
        self.terms, self.stems = StringPool(), StringPool()
        self.stem_ids = np.empty(0, np.int32)
        """By term ID."""
        self.intern_tokens([END_OF_VALUE], NO_STEMMER)

    def intern_tokens(self, tokens: list[str], stemmer: int) -> Array:
        """Return the term ID of each of `tokens` in a record that uses `stemmer`, stemming the new terms."""
        suffix = make_term_key("", stemmer)
        term_ids = self.terms.intern(PackedStrings.from_strings([token + suffix for token in tokens]))
        new_tokens = [
            key.removesuffix(suffix) for key in self.terms.get_strings(len(self.stem_ids)).to_list()
        ]
        new_stems = PackedStrings.from_strings(stem_terms(stemmer, new_tokens))
        self.stem_ids = np.append(self.stem_ids, self.stems.intern(new_stems))
        return term_ids


class _ChunkCache:
    """The tokens of each distinct chunk in the records that use `stemmer`."""

    def __init__(self, vocabulary: _Vocabulary, stemmer: int) -> None:
        self.chunks, self._vocabulary, self._stemmer = StringPool(), vocabulary, stemmer
        self._token_offsets = np.zeros(1, np.int64)
        """By chunk ID, its range of `_tokens`."""
        self._tokens = np.empty((0, 3), np.int32)
        """Each token's term ID and position increment, and a bit mask of the fields that index it."""

    def _analyze_new_chunks(self) -> None:
        """Append the tokens of the chunks that have been interned since the last call."""
        terms: list[str] = []
        stacked_masks: dict[int, int] = {}
        stops = []
        for text in self.chunks.get_strings(len(self._token_offsets) - 1).to_list():
            if text.isascii() and (term := get_simple_term(text)):
                terms.append(term)
            else:
                for chunk in text.split():
                    self._append_terms(chunk, terms, stacked_masks)
            stops.append(len(terms))
        tokens = np.tile(np.array([0, 1, _ALL_FIELDS], np.int32), (len(terms), 1))
        tokens[:, 0] = self._vocabulary.intern_tokens(terms, self._stemmer)
        tokens[list(stacked_masks), 1], tokens[list(stacked_masks), 2] = 0, list(stacked_masks.values())
        self._token_offsets = np.append(self._token_offsets, np.array(stops, np.int64) + len(self._tokens))
        self._tokens = np.concatenate([self._tokens, tokens])

    def _append_terms(self, chunk: str, terms: list[str], stacked_masks: dict[int, int]) -> None:
        """Append the terms of `chunk` to `terms`, and put each stacked one's field mask under its index."""
        chunk_terms, stacked = analyze_chunk(chunk)
        for index, term in enumerate(chunk_terms):
            terms.append(term)
            if stacked and (forms := [form for position, form in stacked if position == index]):
                stemmed_forms = select_stacked_tokens(term, forms, self._stemmer)
                for form in select_stacked_tokens(term, forms, NO_STEMMER):
                    stacked_masks[len(terms)] = _ALL_FIELDS if form in stemmed_forms else _UNSTEMMED_FIELDS
                    terms.append(form)

    def tokenize(self, values: Iterable[str], cells: Array, lengths: Array) -> Array:
        """Return the term, cell and position of each token of `values`, and add to `lengths` of `cells`."""
        # Headings and notes recur, so each distinct value is split once.
        interner = StringInterner()
        value_ids = interner.intern_all(values)
        distinct = PackedStrings.from_strings(interner)
        starts, stops, value_offsets = distinct.split(_IS_SEPARATOR)
        chunk_ids = self.chunks.intern_ranges(distinct.text, starts, stops)
        self._analyze_new_chunks()

        token_counts = self._token_offsets[1:].take(chunk_ids) - self._token_offsets.take(chunk_ids)
        value_sizes = np.diff(counts_to_offsets(token_counts)[value_offsets]) + 1
        occurrences = np.empty((3, value_sizes[value_ids].sum()), np.int32)
        count = kernels.expand_chunks(
            chunk_ids,
            value_offsets,
            value_ids,
            cells,
            self._token_offsets,
            self._tokens,
            occurrences,
            lengths,
        )
        return occurrences[:, :count]


def _collect_values(records: Sequence[Record], rows: list[int]) -> tuple[Iterable[str], Array]:
    """Return the searched values of `records` at `rows`, and their cells (`row * FIELD_COUNT + field`)."""
    selected = list(map(records.__getitem__, rows))
    values_by_cell = list(chain.from_iterable(map(TEXT_GETTERS[name], selected) for name in TEXT_FIELDS))
    cells = np.add.outer(np.arange(FIELD_COUNT), np.array(rows) * FIELD_COUNT).reshape(-1)
    value_counts = np.fromiter(map(len, values_by_cell), np.int64, len(cells))
    return chain.from_iterable(values_by_cell), np.repeat(cells, value_counts)


class Inverter:
    """Inverts batches of records. Reuse one instance: it caches the chunks that it has analysed."""

    def __init__(self) -> None:
        self._caches: dict[int, _ChunkCache] = {}
        """By stemmer. They share `_vocabulary`."""

    def _tokenize(self, records: Sequence[Record], lengths: Array) -> Array:
        """Return the term, cell and position of each token of `records`, and fill their `lengths`."""
        if not 0 < sum(len(cache.chunks) for cache in self._caches.values()) <= _MAX_CACHED_CHUNKS:
            self._vocabulary, self._caches = _Vocabulary(), {}
        rows_by_stemmer = defaultdict(list)
        for row, record in enumerate(records):
            rows_by_stemmer[get_stemmer_id(record.language[0] if record.language else "")].append(row)
        parts = []
        for stemmer, rows in rows_by_stemmer.items():
            if stemmer not in self._caches:
                self._caches[stemmer] = _ChunkCache(self._vocabulary, stemmer)
            parts.append(self._caches[stemmer].tokenize(*_collect_values(records, rows), lengths))
        return np.concatenate(parts, axis=1)

    def _count_frequencies(self, occurrences: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
        """Return the squared norm and the highest stem frequency of each row and field."""
        stem_ids = self._vocabulary.stem_ids
        squared_norms, max_freqs = np.zeros(shape), np.zeros(shape, np.int32)
        term_freqs, stem_freqs = np.zeros((2, len(stem_ids)), np.int32)
        kernels.count_frequencies(
            occurrences[0],
            occurrences[1],
            stem_ids,
            term_freqs,
            stem_freqs,
            squared_norms.ravel(),
            max_freqs.ravel(),
        )
        return squared_norms, np.minimum(max_freqs, MAX_STORED_FREQ).astype(np.uint8)

    def _rank_terms(self, term_ids: Array) -> PackedStrings:
        """Return the sorted distinct terms of `term_ids`, and replace each ID with its index among them."""
        terms = self._vocabulary.terms.get_strings()
        is_used, ranks = np.zeros(len(terms), np.bool_), np.empty(len(terms), np.int32)
        is_used[term_ids] = True
        order = terms.sort_indexes(np.flatnonzero(is_used))
        ranks[order] = np.arange(len(order))
        term_ids[:] = ranks.take(term_ids)
        return terms.take(order)

    def invert(self, records: Sequence[Record]) -> InvertedBatch:
        """Return the inverted text fields of `records`, of which there are 1 to 65,536."""
        lengths = np.zeros((len(records), FIELD_COUNT), np.uint32)
        occurrences = self._tokenize(records, lengths)
        term_ids, cells, positions = occurrences
        if positions.max() >> POSITION_BITS:
            raise InputError(t"A record has more than {1 << POSITION_BITS:,} words in one field.")
        squared_norms, max_freqs = self._count_frequencies(occurrences, lengths.shape)
        terms = self._rank_terms(term_ids)

        counts = np.bincount(term_ids * FIELD_COUNT + cells % FIELD_COUNT, minlength=len(terms) * FIELD_COUNT)
        offsets, slots = counts_to_offsets(counts), np.flatnonzero(counts)
        slot_starts = np.append(offsets[slots], len(cells))
        rows, positions = np.empty(len(cells), np.uint16), np.empty(len(cells), np.int32)
        kernels.sort_by_slot(occurrences, offsets[:-1].reshape(-1, FIELD_COUNT), rows, positions)

        repeats_previous = np.zeros(len(rows) + 1, np.bool_)
        repeats_previous[1:-1] = rows[1:] == rows[:-1]
        repeats_previous[slot_starts] = False
        positions = positions << 1 | repeats_previous[1:] | repeats_previous[:-1]
        return InvertedBatch(terms, slots, slot_starts, rows, positions, lengths, squared_norms, max_freqs)
