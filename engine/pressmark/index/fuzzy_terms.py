"""Find the terms of a segment within an edit distance of a word."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from pressmark.index.kernels.postings_layout import DOC_FREQ
from pressmark.index.kernels.term_lookup import find_similar_sets
from pressmark.index.segment_reader import SegmentReader
from pressmark.util.arrays import Array


class FuzzyTermIndex:
    """Each term's length and set of letters, which rule out nearly all before any distance is computed."""

    def __init__(self, segment: SegmentReader) -> None:
        self._dictionary = segment.term_dictionary
        terms = self._dictionary.terms
        continuation_bytes = np.flatnonzero(terms.text & 0xC0 == 0x80).astype(np.uint32)
        offsets = terms.offsets - continuation_bytes.searchsorted(terms.offsets)
        self._text, self._offsets = terms.text.tobytes().decode(), offsets
        # The zero gives `reduceat` an element if the last term is empty, and adds no letter to any other.
        bits = np.append(_hash_letters(self._text), np.uint32(0))
        lengths = np.diff(offsets).astype(np.int8)
        self._term_ids = lengths.argsort(kind="stable").astype(np.int32)
        """In order of length, as are `_lengths` and `_letter_sets`."""
        self._lengths = lengths[self._term_ids]
        self._letter_sets = np.bitwise_or.reduceat(bits, offsets[:-1])[self._term_ids]

    def find_terms(self, word: str, edit_distance: int) -> Iterator[tuple[str, int]]:
        """Yield the terms at exactly `edit_distance` from `word`, with upper bounds on their `doc_freq`."""
        letters = int(np.bitwise_or.reduce(_hash_letters(word)))
        lengths = (max(len(word) - edit_distance, 0), len(word) + edit_distance + 1)
        start, stop = self._lengths.searchsorted(np.minimum(lengths, 127).astype(np.int8))
        indexes = find_similar_sets(self._letter_sets[start:stop], letters, edit_distance)
        term_ids = np.sort(self._term_ids[start:stop][indexes])
        spans = map(
            slice, self._offsets[term_ids].tolist(), self._offsets[term_ids + 1].tolist(), strict=True
        )
        terms = list(map(self._text.__getitem__, spans))
        list_starts, doc_freqs = (
            self._dictionary.list_starts.data,
            self._dictionary.list_table[:, DOC_FREQ].data,
        )
        for term, distance, index in process.extract_iter(
            word, terms, scorer=OSA.distance, score_cutoff=edit_distance
        ):
            if distance == edit_distance:
                term_id = term_ids.item(index)
                yield term, sum(doc_freqs[list_starts[term_id] : list_starts[term_id + 1]])


def _hash_letters(text: str) -> Array:
    """Return one of 32 bits for each character of `text`."""
    bits: Array = np.uint32(1) << (np.frombuffer(text.encode("utf-32-le"), np.uint32) & 31)
    return bits
