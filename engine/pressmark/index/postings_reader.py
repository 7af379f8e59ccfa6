"""The postings of one term or pattern across the segments of a view."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, reduce
from itertools import chain, compress
from operator import or_
from typing import NamedTuple

import numpy as np

from pressmark.index.constants import FIELD_COUNT
from pressmark.index.doc_sets import (
    NO_DOCS,
    DocSet,
    count_docs,
    intersect_docs,
    is_bitmap,
    sort_distinct,
    to_bitmap,
)
from pressmark.index.kernels import list_scans, term_frequencies
from pressmark.index.kernels.bitsets import pack_flags, to_doc_ids
from pressmark.index.kernels.positions import read_positions
from pressmark.index.kernels.postings import count_postings, merge_lists
from pressmark.index.kernels.postings_layout import DOC_FREQ, FIELD, MAX_FREQ, TOTAL_FREQ
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.term_dictionary import PostingsLists
from pressmark.records.fields import TEXT_FIELDS
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled
from pressmark.util.threads import map_in_threads

_NO_REPEATS = np.empty(0, np.uint64)
_TITLE_MASK = 1 << TEXT_FIELDS.index("title")
_MAX_CACHE_BYTES, _MAX_CACHED_TERMS = 96 << 20, 512
_MAX_BITMAPS_PER_TERM = 4
_HEADROOM_DIVISOR = 16
"""Eviction frees this fraction of the cache, so that it is not measured at every insertion."""
_MIN_WORDS_PER_LISTED_POSTING = 16
_MIN_POSTINGS_PER_DOC_TESTED = 8
"""Testing given docs in a term's lists is faster than their union if they have this many postings each."""
_LISTS_PER_TASK = 50_000
_MAX_READ_SPARSITY = 8
"""Counting for every doc is faster than reading one doc in this many."""
_MAX_COUNTED_SPARSITY = 4
"""A field's occurrences are counted for every doc only if it has a posting for one doc in this many."""
_POSTINGS_PER_DOC_READ = 4
"""Scanning this many postings takes as long as reading the term's frequency in one given doc."""


@cache
def _make_field_mask(fields: tuple[int, ...]) -> int:
    return sum(1 << field for field in fields)


class Weighting(NamedTuple):
    """How a ranker weights one segment's frequencies. See `FrequencyReader`."""

    length_codes: Array
    tf_weights: Array
    freq_weights: Array


class Occurrence(NamedTuple):
    """The occurrences of one indexed form of a term in one field of one doc."""

    doc_index: int
    form: str
    field: int
    frequency: int


def _select_fields(rows: Array, field_mask: int) -> Array:
    """Return those of the postings lists `rows` whose field is in `field_mask`."""
    return rows.compress((field_mask >> rows[:, FIELD] & 1).astype(np.bool_), axis=0)


def _count_fields(segment: SegmentReader, rows: Array, fields: Sequence[int]) -> dict[int, Array]:
    """Return by field and doc the total frequency of the lists `rows`, for `fields` where it fits 16 bits."""
    doc_count = 64 * (segment.bitmap_slice.stop - segment.bitmap_slice.start)
    counts = dict(zip(fields, np.zeros((len(fields), doc_count), np.uint16), strict=True))

    def count_field(field: int) -> bool:
        field_rows = _select_fields(rows, 1 << field)
        list_scans.count_occurrences(segment.postings, field_rows, counts[field])
        # An overflow lowers the sum.
        return bool(counts[field].sum(dtype=np.uint32) == field_rows[:, TOTAL_FREQ].sum())

    return {field: counts[field] for field in compress(fields, map_in_threads(count_field, fields))}


def _sum_frequencies_by_field(segment: SegmentReader, rows: Array, docs: Array) -> Array:
    """Return by field the total frequency of the lists `rows` in the ascending `docs`."""
    lengths, freqs = segment.field_lengths, np.zeros((FIELD_COUNT, len(docs)))
    term_frequencies.accumulate_frequencies(
        segment.postings,
        *term_frequencies.sort_into_groups(rows, np.array([len(rows)]), np.array([-1])),
        np.zeros(FIELD_COUNT, np.intp),
        np.arange(FIELD_COUNT),
        docs,
        lengths.codes,
        np.ones((FIELD_COUNT, len(lengths.values))),
        freqs,
        np.zeros((1, len(docs)), np.uint16),
        0,
    )
    totals: Array = freqs.sum(axis=1)
    return totals


def has_exact_form(field_masks: Array) -> Array:
    """Return for each of a term's `field_masks` whether the doc is one of its `exact_form_docs`."""
    return _get_exact_form_table().take(field_masks)


@cache
def _get_exact_form_table() -> Array:
    exact_fields, fields = np.ogrid[: 1 << FIELD_COUNT, : 1 << FIELD_COUNT]
    table: Array = ((exact_fields != 0) & (fields & ~exact_fields & _TITLE_MASK == 0)).ravel()
    return table


def get_list_fields(rows: Array) -> Array:
    """Return the field id of each of the postings lists `rows`."""
    return rows[:, FIELD]


def get_list_max_freqs(rows: Array) -> Array:
    """Return the highest term frequency in each of the postings lists `rows`."""
    return rows[:, MAX_FREQ]


class TermPostings:
    """The postings lists of a term or pattern, restricted to some fields. Bitmaps are view-wide."""

    def __init__(
        self,
        segments: Sequence[SegmentReader],
        lists: Sequence[PostingsLists],
        fields: tuple[int, ...],
        live_bitmap: Array | None,
    ) -> None:
        """`lists` has one item per segment. `live_bitmap` is None if the view has no deletions."""
        self._segments, self.lists, self.fields, self._live_bitmap = segments, lists, fields, live_bitmap
        self._bitmap_word_count = segments[-1].bitmap_slice.stop if segments else 0
        self.field_mask = _make_field_mask(fields)
        self.posting_count = 0
        """The total length of those of `lists` that belong to `fields`."""
        for segment_lists in lists:
            self.posting_count += count_postings(segment_lists.rows, self.field_mask)
        self.bitmap_count = 1
        """The number of bitmaps that the object retains, which includes `bitmap` before it is computed."""
        self.may_count = False
        """Whether `count_dense_fields` may spend two bytes per doc and field, which no cache should keep."""
        self.field_counts: Sequence[dict[int, Array]] = [{}] * len(lists)
        """By segment and field, the frequency in every doc, where `count_dense_fields` has read it."""
        self.uncounted_rows = [segment_lists.rows for segment_lists in lists]
        """By segment, the lists that `field_counts` does not replace."""
        self._block_maxima: tuple[Sequence[Weighting], Array] | None = None
        self._unpruned_read_count = 0
        self._is_rare = _MIN_WORDS_PER_LISTED_POSTING * self.posting_count <= self._bitmap_word_count
        self._docs: DocSet | None = None if self.posting_count else NO_DOCS
        self._exact_form_docs = self._docs
        self._doc_freq: int | None = None

    def prepare_reads(self, doc_count: int) -> None:
        """Call `count_dense_fields` if `doc_count` docs, which are about to be read, are a large part."""
        if self.may_count and _MAX_READ_SPARSITY * doc_count >= 64 * self._bitmap_word_count:
            self.count_dense_fields()

    def count_dense_fields(self) -> None:
        """If `may_count`, read into `field_counts` the fields in which many docs have the term.

        A broad pattern has too many lists to intersect with every batch of docs that is matched or scored.
        """
        if not self.may_count:
            return
        self.may_count, counts_by_segment = False, []
        for segment, lists in zip(self._segments, self.lists, strict=True):
            sizes = np.bincount(lists.rows[:, FIELD], lists.rows[:, DOC_FREQ], FIELD_COUNT)
            fields = [
                field for field in self.fields if _MAX_COUNTED_SPARSITY * sizes[field] >= segment.max_doc
            ]
            counts_by_segment.append(_count_fields(segment, lists.rows, fields))
        self.field_counts = counts_by_segment
        self.uncounted_rows = [
            _select_fields(lists.rows, self.field_mask & ~_make_field_mask(tuple(counts)))
            for lists, counts in zip(self.lists, counts_by_segment, strict=True)
        ]

    def scan_frequencies(self, weightings: Sequence[Weighting]) -> Iterator[tuple[slice, Array, Array]]:
        """Yield each segment's slice and words of `bitmap`, and upper bounds on those docs' frequencies."""
        bitmap = self.bitmap
        for segment, lists, weighting in zip(self._segments, self.lists, weightings, strict=True):
            check_cancelled()
            rows, words = _select_fields(lists.rows, self.field_mask), segment.bitmap_slice
            frequencies = list_scans.sum_weighted_frequencies(
                segment.postings, rows, *weighting, bitmap[words]
            )
            yield words, bitmap[words], frequencies

    def get_block_maxima(self, weightings: Sequence[Weighting], read_count: int) -> Array | None:
        """Return by bitmap word the grid interval of the highest frequency under each segment's `weightings`.

        The caller is about to read the term in `read_count` docs. Return None until such reads have cost as
        much as finding the maxima, which are then kept for as long as `weightings` is the same object.
        """
        if (cached := self._block_maxima) and cached[0] is weightings:
            return cached[1]
        if not read_count or any(self.field_counts):
            return None
        self._unpruned_read_count += read_count
        if _POSTINGS_PER_DOC_READ * self._unpruned_read_count <= self.posting_count:
            return None
        maxima = np.empty(self._bitmap_word_count, np.uint16)
        for words, bitmap, frequencies in self.scan_frequencies(weightings):
            list_scans.find_block_maxima(bitmap, frequencies, maxima[words])
        self.bitmap_count += not cached
        self._block_maxima, self._unpruned_read_count = (weightings, maxima), 0
        return maxima

    def compact_if_rare(self) -> None:
        """Keep doc ids in place of bitmaps wherever they take less memory, even if they are slower."""
        self._is_rare = self.posting_count < self._bitmap_word_count

    def _to_doc_set(self, bitmap: Array) -> DocSet:
        return to_doc_ids(bitmap) if self._is_rare else bitmap

    def _union(self, field_mask: int, repeats: Array) -> Array:
        """Return the live docs in the fields of `field_mask`, and fill `repeats` unless it is empty."""
        check_cancelled()
        bitmap = np.zeros(self._bitmap_word_count, np.uint64)
        for segment, rows, field_counts in zip(
            self._segments, self.uncounted_rows, self.field_counts, strict=True
        ):
            span = segment.bitmap_slice
            if len(rows):
                merge_lists(segment.postings, rows, field_mask, True, bitmap[span], repeats[span])
            for field, counts in field_counts.items():
                if field_mask >> field & 1:
                    docs = pack_flags(counts > 0)
                    if len(repeats):
                        repeats[span] |= bitmap[span] & docs | pack_flags(counts > 1)
                    bitmap[span] |= docs
        if self._live_bitmap is not None:
            bitmap &= self._live_bitmap
        return bitmap

    @property
    def docs(self) -> DocSet:
        """The live docs that contain the term."""
        if self._docs is None:
            self._docs = self._list_docs() if self._is_rare else self._union(self.field_mask, _NO_REPEATS)
        return self._docs

    def _list_docs(self) -> DocSet:
        parts = [
            list_scans.list_docs(segment.postings, lists.rows, self.field_mask, segment.max_doc)
            + segment.doc_base
            for segment, lists in zip(self._segments, self.lists, strict=True)
        ]
        docs = sort_distinct(np.concatenate(parts))
        return docs if self._live_bitmap is None else intersect_docs(docs, self._live_bitmap)

    @property
    def bitmap(self) -> Array:
        """`docs` as a bitmap, which for a rare term is created on every use."""
        return to_bitmap(self.docs, self._bitmap_word_count)

    @property
    def exact_form_docs(self) -> DocSet:
        """The docs with the unstemmed form, except those whose title has only other forms.

        Deleted docs may be included.
        """
        if self._exact_form_docs is None:
            if all(lists.exact_form_count == len(lists.rows) for lists in self.lists):
                return self.docs
            self._exact_form_docs = self._to_doc_set(self._union_exact_form())
        return self._exact_form_docs

    def filter_docs(self, candidates: DocSet, *, exact_form: bool = False) -> DocSet:
        """Return those of the live `candidates` that are in `docs`, or in `exact_form_docs`.

        A few candidates are looked up in the lists, unless those have been united already.
        """
        if (
            (self._exact_form_docs if exact_form else self._docs) is not None
            or is_bitmap(candidates)
            or _MIN_POSTINGS_PER_DOC_TESTED * len(candidates) > self.posting_count
        ):
            return intersect_docs(candidates, self.exact_form_docs if exact_form else self.docs)
        parts = [NO_DOCS]
        for segment, lists in zip(self._segments, self.lists, strict=True):
            if len(doc_ids := segment.select_docs(candidates)):
                masks = term_frequencies.read_field_masks(
                    segment.postings, segment.max_doc, lists.rows, self.field_mask, doc_ids
                )
                parts.append(doc_ids[has_exact_form(masks) if exact_form else masks > 0] + segment.doc_base)
        return np.concatenate(parts)

    def _union_exact_form(self) -> Array:
        self.bitmap_count += 1
        bitmap = np.zeros(self._bitmap_word_count, np.uint64)
        for segment, lists in zip(self._segments, self.lists, strict=True):
            exact_rows, other_rows = (
                lists.rows[: lists.exact_form_count],
                lists.rows[lists.exact_form_count :],
            )
            segment_bitmap = bitmap[segment.bitmap_slice]
            for rows, mask, is_member in (
                (exact_rows, ~_TITLE_MASK, True),
                (other_rows, _TITLE_MASK, False),
                (exact_rows, _TITLE_MASK, True),
            ):
                merge_lists(
                    segment.postings, rows, self.field_mask & mask, is_member, segment_bitmap, _NO_REPEATS
                )
        return bitmap

    @cached_property
    def repeat_bitmap(self) -> Array:
        """The docs, deleted ones included, with more than one occurrence. Computing it also sets `bitmap`."""
        self.bitmap_count += 1
        repeats = np.zeros(self._bitmap_word_count, np.uint64)
        self._docs = self._to_doc_set(self._union(self.field_mask, repeats))
        return repeats

    @property
    def doc_freq(self) -> int:
        """The number of live docs that contain the term."""
        if self._doc_freq is None:
            self._doc_freq = count_docs(self.docs)
        return self._doc_freq

    @cached_property
    def _total_freqs(self) -> list[int]:
        check_cancelled()
        totals = np.zeros(FIELD_COUNT)
        for segment, lists in zip(self._segments, self.lists, strict=True):
            totals += np.bincount(lists.rows[:, FIELD], lists.rows[:, TOTAL_FREQ], FIELD_COUNT)
            if len(segment.deleted_docs) and len(lists.rows):
                totals -= _sum_frequencies_by_field(segment, lists.rows, segment.deleted_docs)
        total_freqs: list[int] = totals.astype(np.int64).tolist()
        return total_freqs

    def get_total_freqs(self) -> list[int]:
        """Return the term's total frequency in the live docs, for every field."""
        return self._total_freqs

    @cached_property
    def indexed_field_mask(self) -> int:
        """The bits of `field_mask` for the fields that have a list."""
        masks = (int(np.bitwise_or.reduce(1 << lists.rows[:, FIELD])) for lists in self.lists)
        return self.field_mask & reduce(or_, masks, 0)

    def get_field_bitmap(self, field: int) -> Array:
        """Return the live docs that contain the term in `field`."""
        return self._union(self.field_mask & 1 << field, _NO_REPEATS)

    def _read_positions(self, segment_index: int, docs: Array, field_mask: int, as_masks: bool) -> Array:
        check_cancelled()
        segment, rows = self._segments[segment_index], self.lists[segment_index].rows
        return read_positions(
            segment.postings, segment.max_doc, rows, field_mask & self.field_mask, docs, as_masks
        )

    def get_positions(self, segment_index: int, docs: Array, field_mask: int = -1) -> Array:
        """Return the sorted packed positions of the term in the ascending local `docs` of one segment."""
        positions = self._read_positions(segment_index, docs, field_mask, as_masks=False)
        positions.sort()
        return positions

    def get_position_masks(self, segment_index: int, docs: Array, field: int) -> Array:
        """Return the term's position mask in `field` for each of the ascending local `docs` of a segment."""
        return self._read_positions(segment_index, docs, 1 << field, as_masks=True)

    def scan_position_masks(self, segment_index: int, field: int) -> Array:
        """Return the term's position mask in `field` for every doc of a segment."""
        segment, rows = self._segments[segment_index], self.lists[segment_index].rows
        masks = np.zeros(segment.max_doc, np.int64)
        list_scans.add_position_masks(segment.postings, _select_fields(rows, 1 << field), masks)
        return masks

    def find_occurrences(self, segment_index: int, docs: Array) -> list[Occurrence]:
        """Return the term's occurrences in the ascending local `docs` of a segment, list by list."""
        check_cancelled()
        segment, lists = self._segments[segment_index], self.lists[segment_index]
        get_form = cache(segment.term_dictionary.get_term)

        def find_in_lists(start: int) -> list[Occurrence]:
            rows = lists.rows[start : start + _LISTS_PER_TASK]
            return [
                Occurrence(doc_index, get_form(lists.list_ids.item(start + row)), field, frequency)
                for row, field, doc_index, frequency in term_frequencies.find_occurrences(
                    segment.postings, segment.max_doc, rows, self.field_mask, docs
                )
            ]

        if len(lists.rows) <= _LISTS_PER_TASK:
            return find_in_lists(0)
        return [*chain(*map_in_threads(find_in_lists, range(0, len(lists.rows), _LISTS_PER_TASK)))]


class PostingsCache:
    """A thread-safe LRU cache of frequent terms' postings, so that "of" is not unioned for every search.

    An entry grows as its bitmaps are computed, so all are measured again when new ones may have filled it.
    """

    def __init__(self, bitmap_word_count: int) -> None:
        self._min_posting_count = bitmap_word_count
        self._max_bitmap_count = _MAX_CACHE_BYTES // (8 * bitmap_word_count + 1)
        self._free_bitmap_count = self._max_bitmap_count
        self._entries: dict[Hashable, TermPostings] = {}
        """The least recently used first. An `OrderedDict` would hash every key to iterate over the values."""
        self._lock = threading.Lock()

    def get(self, key: Hashable, create: Callable[[], TermPostings]) -> TermPostings:
        """Return the postings cached under `key`, or else `create()`, caching it if the term is frequent."""
        with self._lock:
            if postings := self._entries.pop(key, None):
                self._entries[key] = postings
                return postings
        if (postings := create()).posting_count >= self._min_posting_count:
            with self._lock:
                self._entries[key] = postings
                self._evict_entries()
        return postings

    def _evict_entries(self) -> None:
        """Remove the least recently used entries until the rest are within both limits."""
        entries = self._entries
        if len(entries) > _MAX_CACHED_TERMS:
            del entries[next(iter(entries))]
        self._free_bitmap_count -= _MAX_BITMAPS_PER_TERM
        if self._free_bitmap_count < 0:
            free_count = self._max_bitmap_count - sum([item.bitmap_count for item in entries.values()])
            while free_count < self._max_bitmap_count // _HEADROOM_DIVISOR:
                free_count += entries.pop(next(iter(entries))).bitmap_count
            self._free_bitmap_count = min(free_count, self._max_bitmap_count // _HEADROOM_DIVISOR)
