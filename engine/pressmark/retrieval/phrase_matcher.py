"""Match phrases, compounds and NEAR by the positions of their terms.

Sorted arrays of positions decide any doc. Where there are many candidates, nearly all are first decided
several times faster by position masks: one machine word for each doc, with a bit for each position.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from operator import attrgetter, methodcaller

import numpy as np

from pressmark.index.constants import END_OF_VALUE
from pressmark.index.doc_sets import (
    NO_DOCS,
    DocSet,
    count_docs,
    is_bitmap,
    subtract_docs,
    to_bitmap,
    to_doc_ids,
)
from pressmark.index.kernels import bitsets
from pressmark.index.kernels import positions as position_kernels
from pressmark.index.kernels.positions import DOC_SHIFT, LAST_MASK_BIT, POSITION_MASK
from pressmark.index.kernels.sorted_docs import contains_docs, merge_docs, remove_repeats
from pressmark.index.postings_reader import TermPostings
from pressmark.index.reader import IndexReader
from pressmark.query.ast import CompoundQuery, PhraseQuery, ProximityQuery, Query
from pressmark.ranking.base import ALL_FIELDS
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled
from pressmark.util.threads import map_in_threads

PositionalQuery = PhraseQuery | CompoundQuery | ProximityQuery
Operand = tuple[Query, Sequence[TermPostings]]
"""A phrase, or one side of a NEAR, with the postings of the terms that must be adjacent in it."""
_MaskReader = Callable[[TermPostings, Array], Array]
"""Returns a term's position masks for some ascending docs, in one field of one segment."""

_MIN_BATCH_SIZE, _BATCH_DOCS_PER_LIST = 16_384, 8
_MIN_DOCS_TO_SPLIT_BY_FIELD = 5_000
_MAX_UNFILTERED_DOCS = 32
"""So few docs are not first tested for having every term."""
_ALL_FIELDS_MASK = -1
_MAX_SPARSITY_TO_SCAN = 4
"""A field's position masks are read for every doc if one in this many is a candidate."""


def _get_doc_ids(positions: Array) -> DocSet:
    """Return the distinct doc ids of sorted `positions`, which pack a doc id, a field and an offset."""
    return remove_repeats((positions >> DOC_SHIFT).astype(np.int32)) if len(positions) else NO_DOCS


def _iterate_batches(doc_ids: Array, batch_size: int) -> Iterator[Array]:
    """Yield `doc_ids` in slices of `batch_size`, checking for cancellation before each."""
    for start in range(0, len(doc_ids), batch_size):
        check_cancelled()
        yield doc_ids[start : start + batch_size]


def _dilate_masks(masks: Array, distance: int) -> Array:
    """Return position `masks` with the `distance` positions after each of their own."""
    covered = 0
    while step := min(covered + 1, distance - covered, LAST_MASK_BIT - covered):
        masks, covered = masks | masks << step, covered + step
    return masks


class PhraseMatcher:
    """Matches one positional query."""

    def __init__(self, reader: IndexReader, query: PositionalQuery, operands: Sequence[Operand]) -> None:
        self._reader, self._query, self._operands = reader, query, operands
        self._postings = [postings for _, sequence in operands for postings in sequence]

    def filter_docs(self, candidates: DocSet) -> DocSet:
        """Return those of the live `candidates` that match."""
        snapshot = self._reader.snapshot
        for postings in sorted(self._postings, key=attrgetter("posting_count")):
            if candidates is snapshot.live_docs:
                candidates = postings.docs
            elif is_bitmap(candidates) or len(candidates) > _MAX_UNFILTERED_DOCS:
                candidates = postings.filter_docs(candidates)
        if (count := count_docs(candidates)) < _MIN_DOCS_TO_SPLIT_BY_FIELD:
            return self._match_sorted(candidates, _ALL_FIELDS_MASK)
        for postings in self._postings:
            postings.prepare_reads(count)
        word_count, undecided = snapshot.bitmap_word_count, {}
        candidates, matches = to_bitmap(candidates, word_count), self._reader.create_bitmap()
        for field in self._postings[0].fields:
            if all(postings.indexed_field_mask >> field & 1 for postings in self._postings):
                # A doc that has matched in one field is not read in the next.
                undecided[1 << field] = self._match_field(matches, candidates & ~matches, field)
        for field_mask, bitmap in undecided.items():
            bitsets.set_bits(matches, self._match_sorted(subtract_docs(bitmap, matches), field_mask))
        return matches

    def _match_sorted(self, candidates: DocSet, field_mask: int) -> Array:
        """Return the ascending `candidates` that match in the fields of `field_mask`, by sorted positions."""
        parts = [
            self._match_batch(index, batch, field_mask) + self._reader.segments[index].doc_base
            for index, doc_ids in self._split_docs(candidates)
            for batch in _iterate_batches(doc_ids, self._get_batch_size(index))
        ]
        return np.concatenate([NO_DOCS, *parts])

    def _split_docs(self, docs: DocSet) -> Iterator[tuple[int, Array]]:
        """Yield each segment's index with its local doc ids among `docs`."""
        for segment_index, _, doc_ids in self._reader.snapshot.split_docs(to_doc_ids(docs)):
            if len(doc_ids):
                yield segment_index, doc_ids

    def _get_batch_size(self, segment_index: int) -> int:
        """Return how many docs of a segment to read at a time, which visits every list."""
        list_count = max(len(postings.lists[segment_index].rows) for postings in self._postings)
        return max(_MIN_BATCH_SIZE, _BATCH_DOCS_PER_LIST * list_count)

    def _match_field(self, matches: Array, candidates: Array, field: int) -> Array:
        """Add to `matches` the `candidates` that match early in `field`, and return the undecided ones."""
        for postings in self._postings:
            candidates &= postings.get_field_bitmap(field)
        undecided = np.zeros_like(candidates)
        for segment_index, doc_ids in self._split_docs(candidates):
            words = self._reader.segments[segment_index].bitmap_slice
            read_masks, batch_size = self._open_masks(segment_index, field, len(doc_ids))
            for batch in _iterate_batches(doc_ids, batch_size):
                bitsets.set_bits(undecided[words], self._match_masks(matches[words], batch, read_masks))
        return undecided

    def _open_masks(self, segment_index: int, field: int, doc_count: int) -> tuple[_MaskReader, int]:
        """Return the faster reader for `doc_count` docs of a segment in `field`, and its batch size."""
        scanned: dict[TermPostings, Array] = {}
        if _MAX_SPARSITY_TO_SCAN * doc_count >= self._reader.segments[segment_index].max_doc:
            terms = dict.fromkeys(self._postings)
            all_masks = map_in_threads(methodcaller("scan_position_masks", segment_index, field), terms)
            scanned.update(zip(terms, all_masks, strict=True))

        def read_masks(postings: TermPostings, doc_ids: Array) -> Array:
            if postings in scanned:
                return scanned[postings].take(doc_ids)
            return postings.get_position_masks(segment_index, doc_ids, field)

        return read_masks, _MIN_BATCH_SIZE if scanned else self._get_batch_size(segment_index)

    @cached_property
    def _value_ends(self) -> TermPostings:
        """The postings of the marker that follows each value of a field."""
        return self._reader.read_postings(END_OF_VALUE, ALL_FIELDS, stemming=False)

    def _match_masks(self, matches: Array, doc_ids: Array, read_masks: _MaskReader) -> Array:
        """Add to `matches` the `doc_ids` that match at early positions, and return the undecided ones."""
        starts: list[Array] = []
        exact_masks = []
        for leaf, sequence in self._operands:
            starts.append(np.full(len(doc_ids), -1))
            steps = self._order_steps(leaf, sequence)
            for postings, distance in steps:
                # The shift copies the sign, so starts that depend on a late position remain possible.
                starts[-1] &= read_masks(postings, doc_ids) >> distance
                if not starts[-1].all():
                    kept = (starts[-1] != 0).nonzero()[0]
                    doc_ids, starts = doc_ids.take(kept), [masks.take(kept) for masks in starts]
            if isinstance(leaf, PhraseQuery) and leaf.at_start:
                ends = read_masks(self._value_ends, doc_ids)
                starts[-1] &= ends << 1 | 1 | -1 << LAST_MASK_BIT
            exact_masks.append((1 << max(LAST_MASK_BIT + 1 - len(steps), 0)) - 1)
        exact = [masks & exact_mask for masks, exact_mask in zip(starts, exact_masks, strict=True)]
        may_match_late = reduce(np.logical_or, map(np.not_equal, starts, exact, strict=True))
        if isinstance(self._query, ProximityQuery):
            is_match = self._match_near_masks(exact, self._query.distance, doc_ids, read_masks)
            # An operand that is near a late one starts late itself. Each may have a step for a value's end.
            min_start = max(LAST_MASK_BIT - len(self._postings) - 2 - self._query.distance, 0)
            may_match_late &= (starts[0] >> min_start != 0) & (starts[1] >> min_start != 0)
        else:
            is_match = exact[0] != 0
        bitsets.set_bits(matches, doc_ids[is_match])
        undecided: Array = doc_ids[may_match_late & ~is_match]
        return undecided

    def _match_near_masks(
        self, starts: Sequence[Array], distance: int, doc_ids: Array, read_masks: _MaskReader
    ) -> Array:
        """Return for each of `doc_ids` whether the operands' masks `starts` are near, within one value."""
        stops = [masks << len(sequence) for masks, (_, sequence) in zip(starts, self._operands, strict=True)]
        followers = [
            _dilate_masks(left, distance) & right for left, right in zip(stops, starts[::-1], strict=True)
        ]
        # The end of a value has a position of its own, so it cannot lie between adjacent terms.
        is_match: Array = (stops[0] & followers[0] | stops[1] & followers[1]) != 0
        near = ((followers[0] | followers[1] != 0) & ~is_match).nonzero()[0]
        if not len(near):
            return is_match
        inside = ~read_masks(self._value_ends, doc_ids[near])
        for left, right in zip(stops, followers, strict=True):
            # The carry runs from each stop to the end of its value.
            reached = (left[near] & inside) + inside ^ inside | left[near]
            is_match[near] |= reached & right[near] != 0
        return is_match

    def _order_steps(self, leaf: Query, sequence: Sequence[TermPostings]) -> list[tuple[TermPostings, int]]:
        """Return the postings of an operand, the rarest first, each with its distance from the start."""
        steps = sorted(
            zip(sequence, range(len(sequence)), strict=True), key=lambda step: step[0].posting_count
        )
        if isinstance(leaf, PhraseQuery) and leaf.at_end:
            steps.append((self._value_ends, len(sequence)))
        return steps

    def _match_batch(self, segment_index: int, doc_ids: Array, field_mask: int) -> Array:
        """Return those of one segment's ascending `doc_ids` that match."""
        starts = [
            self._find_starts(operand, segment_index, doc_ids, field_mask) for operand in self._operands
        ]
        if not isinstance(self._query, ProximityQuery):
            return _get_doc_ids(starts[0])
        matches = NO_DOCS
        for (_, sequence), left, right in zip(self._operands, starts, reversed(starts), strict=True):
            left, right = position_kernels.match_within_distance(
                left, len(sequence), right, self._query.distance
            )
            if not len(left):
                continue
            # The end of a value has a position of its own, so it cannot lie between adjacent terms.
            matches = merge_docs(matches, _get_doc_ids(left[right - left == len(sequence)]))
            is_undecided = ~contains_docs(matches, (left >> DOC_SHIFT).astype(np.int32))
            if len(left := left[is_undecided]):
                ends = self._value_ends.get_positions(segment_index, _get_doc_ids(left), field_mask)
                is_in_one_value = right[is_undecided] < ends[ends.searchsorted(left)]
                matches = merge_docs(matches, _get_doc_ids(left[is_in_one_value]))
        return matches

    def _find_starts(self, operand: Operand, segment_index: int, doc_ids: Array, field_mask: int) -> Array:
        """Return the positions where the operand begins. The rarest term is read first."""
        leaf, sequence = operand
        (rarest, offset), *steps = self._order_steps(leaf, sequence)
        starts = rarest.get_positions(segment_index, doc_ids, field_mask)
        starts = starts[starts & POSITION_MASK >= offset] - offset if offset else starts
        for step, (postings, distance) in enumerate(steps):
            if len(starts):
                doc_ids = _get_doc_ids(starts) if step else doc_ids
                positions = postings.get_positions(segment_index, doc_ids, field_mask)
                starts = position_kernels.match_at_distance(starts, positions, distance)
        if isinstance(leaf, PhraseQuery) and leaf.at_start and len(starts):
            ends = self._value_ends.get_positions(segment_index, _get_doc_ids(starts), field_mask)
            after_end = position_kernels.match_at_distance(starts, ends, -1)
            starts = np.union1d(after_end, starts[starts & POSITION_MASK == 0])
        return starts
