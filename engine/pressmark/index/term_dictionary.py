"""The term dictionary of one segment: from a term or a wildcard pattern to its postings lists."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import compress, cycle
from typing import NamedTuple

import numpy as np

from pressmark.analysis.stemming import stem_in_languages, stem_terms
from pressmark.errors import InputError
from pressmark.index.kernels.term_lookup import (
    compute_signatures,
    contains_keys,
    encode_null_terminated,
    find_term_lists,
    run_automaton,
)
from pressmark.index.string_table import PlainStringTable
from pressmark.store.array_file import ArrayBuffer
from pressmark.util.arrays import Array, gather_ranges
from pressmark.util.cancellation import check_cancelled

_TERM_CACHE_SIZE = 4096
_MAX_PATTERN_BYTES = 63
_IS_CONTINUATION_BYTE = np.arange(256) & 0xC0 == 0x80
_SIGNATURE_BITS = np.uint64(1) << np.arange(256, dtype=np.uint64) % 43
"""By byte. This modulus gives each ASCII letter and digit a bit of its own."""
_LOOKUP_ARRAYS = (
    *("words.text", "words.bounds", "words.lists"),
    *("stems.text", "stems.bounds", "stems.rows.starts", "stems.rows.members"),
    "lists",
)


class PostingsLists(NamedTuple):
    """The postings lists of a term or pattern in one segment."""

    list_ids: Array
    rows: Array
    """Their rows of the list table, whose columns `pressmark.index.kernels.postings_layout` defines."""
    exact_form_count: int = 0
    """The number of leading lists that belong to the term's unstemmed form."""


def _look_up_term(arrays: ArrayBuffer, term: str, stemming: bool) -> PostingsLists:
    """Return the lists of `term` and, with `stemming`, of every form that shares a stem with it."""
    # Each record is stemmed in its own language, so the query term is stemmed in every language present.
    stemmers = filter(None, arrays["stemmers"].tolist()) if stemming and term else ()
    stems = stem_in_languages(list(stemmers), term)
    return PostingsLists(
        *find_term_lists(
            encode_null_terminated([term]),
            encode_null_terminated(stems),
            np.array([*stems.values()], np.int64),
            *map(arrays.__getitem__, _LOOKUP_ARRAYS),
        )
    )


def _compile_pattern(pattern: str) -> tuple[Array, int, int]:
    """Return the last arguments of `run_automaton` for `pattern`, where "?" is one character or none."""
    tokens = re.sub(r"\?*\*[*?]*", "*", pattern).encode(errors="replace")
    if len(tokens) >= _MAX_PATTERN_BYTES:
        raise InputError(t"The pattern {pattern} is too long. Use fewer characters or wildcards.")
    transitions, optional_states = np.zeros((256, 2), np.int64), 0
    for index, token in enumerate(tokens):
        state = 2 << index
        if token == ord("*"):
            transitions |= state
        elif token == ord("?"):
            transitions[~_IS_CONTINUATION_BYTE, 0] |= state
            transitions[_IS_CONTINUATION_BYTE, 1] |= state
        else:
            transitions[token, 0] |= state
        optional_states |= (token in b"*?") << index
    return transitions, optional_states, 1 << len(tokens)


class TermDictionary:
    """Finds postings lists. Terms that occur only in deleted docs are included."""

    def __init__(self, arrays: ArrayBuffer) -> None:
        self._arrays = arrays
        self.find_term = lru_cache(_TERM_CACHE_SIZE)(partial(_look_up_term, arrays))
        """`find_term(term, stemming)` returns the `PostingsLists` of a term."""

    @cached_property
    def terms(self) -> PlainStringTable:
        """The sorted unstemmed terms. Ordinal 0 is the empty end-of-value token."""
        return PlainStringTable(self._arrays, "words")

    @cached_property
    def list_starts(self) -> Array:
        """By term ordinal, the ID of its first list, followed by the number of lists."""
        return self._arrays["words.lists"]

    @cached_property
    def list_table(self) -> Array:
        """One row per list, with the columns of `pressmark.index.kernels.postings_layout`."""
        return self._arrays["lists"]

    @cached_property
    def _signatures(self) -> Array:
        """By term ordinal, the set of its bytes, which excludes most terms before a pattern is run."""
        return compute_signatures(self.terms.text, self.terms.offsets, _SIGNATURE_BITS)

    def filter_indexed(self, terms: Sequence[str]) -> Iterator[str]:
        """Yield those of `terms` that the dictionary contains."""
        is_indexed = contains_keys(encode_null_terminated(terms), self.terms.text, self.terms.offsets)
        return compress(terms, is_indexed.tolist())

    def filter_stemmed(self, terms: Sequence[str]) -> set[str]:
        """Return those of `terms` that are indexed, or whose stem in any language is.

        This rules out many terms at a time, for much less than `find_term` takes for each.
        """
        arrays, keys = self._arrays, list(terms)
        stemmers = filter(None, arrays["stemmers"].tolist())
        stems = encode_null_terminated([stem for stemmer in stemmers for stem in stem_terms(stemmer, keys)])
        has_stem = contains_keys(stems, arrays["stems.text"], arrays["stems.bounds"])
        return {*self.filter_indexed(terms), *compress(cycle(terms), has_stem.tolist())}

    def find_pattern(self, pattern: str) -> PostingsLists:
        """Return the lists of every term that matches the wildcard `pattern`."""
        check_cancelled()
        prefix = pattern.replace("?", "*").partition("*")[0]
        ordinals = self.terms.find_prefix(prefix) if prefix else range(1, len(self.terms))
        if pattern == f"{prefix}*":
            starts = self.list_starts.data
            list_ids = np.arange(starts[ordinals.start], starts[ordinals.stop])
        else:
            list_ids = gather_ranges(self.list_starts, self._match_pattern(pattern, ordinals))
        return PostingsLists(list_ids, self.list_table.take(list_ids, axis=0))

    def _match_pattern(self, pattern: str, ordinals: range) -> Array:
        """Return those of `ordinals` whose term matches `pattern`."""
        literal = np.frombuffer(re.sub(r"[*?]", "", pattern).encode(errors="replace"), np.uint8)
        required = np.bitwise_or.reduce(_SIGNATURE_BITS[literal])
        signatures = self._signatures[ordinals.start : ordinals.stop]
        candidates = ordinals.start + np.flatnonzero(signatures & required == required)
        is_match = run_automaton(self.terms.text, self.terms.offsets, candidates, *_compile_pattern(pattern))
        return candidates.compress(is_match)

    def get_term(self, list_id: int) -> str:
        """Return the unstemmed term that the list `list_id` belongs to."""
        return self.terms[int(self.list_starts.searchsorted(np.uint32(list_id), "right")) - 1]
