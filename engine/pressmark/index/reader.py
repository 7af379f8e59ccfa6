"""A snapshot with the lookup tables that its searches share."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from pressmark.analysis.sort_keys import make_exact_keys, matches_exact_key
from pressmark.errors import InputError, RecordNotFoundError
from pressmark.index.doc_sets import NO_DOCS as NO_DOCS
from pressmark.index.doc_values import hash_title_key, join_key
from pressmark.index.kernels import bitsets
from pressmark.index.kernels.term_lookup import find_hash_ranges
from pressmark.index.key_bounds import find_key_bounds
from pressmark.index.postings_reader import TermPostings
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.snapshot import Snapshot
from pressmark.records.fields import EXACT_FIELDS
from pressmark.records.record import Record
from pressmark.util.arrays import Array

_SETTINGS_CACHE_SIZE = 32
_UNDATED_AGE = 1 << 19


def require_identifier_field(field: str) -> None:
    """Raise `InputError` unless `field` is one of `EXACT_FIELDS`."""
    if field not in EXACT_FIELDS:
        raise InputError(t"{field} is not an identifier. Those are {', '.join(EXACT_FIELDS)}.")


class IndexReader:
    """Lookups over all the segments of a snapshot. Threads may share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.segments = snapshot, snapshot.segments
        self.has_deletions = any(segment.has_deletions for segment in self.segments)
        self._cache: dict[Hashable, Any] = {}
        self._get_settings_cache: Callable[[Hashable], dict[Hashable, Any]] = lru_cache(_SETTINGS_CACHE_SIZE)(
            lambda _: {}
        )

    def get_cached[Value](
        self, key: Hashable, create: Callable[[], Value], settings: Hashable = None
    ) -> Value:
        """Return the value for `key`, calling `create` if there is none yet.

        A value that also depends on weights or parameters gives them as `settings`. Only the values of the
        most recently used settings are kept.
        """
        cache = self._cache if settings is None else self._get_settings_cache(settings)
        value: Value = cache[key] if key in cache else cache.setdefault(key, create())
        return value

    def clear_cache(self) -> None:
        """Drop the cached values. Some refer to the reader, and would keep its files mapped."""
        self._cache = {}

    def read_postings(self, text: str, fields: tuple[int, ...], stemming: bool | None) -> TermPostings:
        """Return the postings in `fields` of the term `text`, or of the pattern if `stemming` is None."""
        dictionaries = [segment.term_dictionary for segment in self.segments]
        if stemming is None:
            lists = [dictionary.find_pattern(text) for dictionary in dictionaries]
        else:
            lists = [dictionary.find_term(text, stemming) for dictionary in dictionaries]
        return TermPostings(
            self.segments, lists, fields, self.snapshot.live_docs if self.has_deletions else None
        )

    def create_bitmap(self, doc_ids: Array = NO_DOCS) -> Array:
        """Return a new bitmap of the view that holds `doc_ids`."""
        bitmap = np.zeros(self.snapshot.bitmap_word_count, np.uint64)
        if len(doc_ids):
            bitsets.set_bits(bitmap, doc_ids.astype(np.int32))
        return bitmap

    def _collect_docs(self, find: Callable[[SegmentReader], Array]) -> Array:
        """Return, as doc ids of the view, the live local doc ids that `find` gives for each segment."""
        doc_ids = [
            segment.filter_live(find(segment)).astype(np.int32) + segment.doc_base
            for segment in self.segments
        ]
        return np.concatenate(doc_ids) if doc_ids else NO_DOCS

    def find_by_keys(self, column: str, keys: Iterable[str]) -> Array:
        """Return the docs that have one of `keys` in the key column `column`, perhaps repeated."""

        def find(segment: SegmentReader) -> Array:
            table = segment.get_string_table(column)
            return np.concatenate([NO_DOCS, *(table.get_rows(table.find_exact(key)) for key in keys)])

        keys = list(keys)
        return self._collect_docs(find)

    def find_by_key_ranges(self, column: str, key_ranges: Sequence[tuple[str, str]]) -> Array:
        """Return the docs with a key in one of the half-open `key_ranges` of `column`, perhaps repeated."""

        def find(segment: SegmentReader) -> Array:
            table = segment.get_string_table(column)
            ordinals = (range(table.bisect_key(start), table.bisect_key(stop)) for start, stop in key_ranges)
            return np.concatenate([NO_DOCS.view(np.uint32), *map(table.get_rows, ordinals)])

        return self._collect_docs(find)

    def find_by_key_test(self, column: str, is_selected: Callable[[str], object]) -> Array:
        """Return the docs with a key that passes `is_selected`, in a `column` that has few distinct keys."""

        def find(segment: SegmentReader) -> Array:
            table = segment.get_string_table(column)
            rows = (table.rows[ordinal] for ordinal in range(len(table)) if is_selected(table[ordinal]))
            return np.concatenate([NO_DOCS.view(np.uint32), *rows])

        return self._collect_docs(find)

    def find_by_id(self, record_id: str, source: str | None = None) -> Array:
        """Return the docs with `record_id` in `source`, or in any source if that is None."""
        key = join_key(record_id, source or "")
        if source is None:
            return self._collect_docs(
                lambda segment: segment.get_docs_by_record_key(segment.record_keys.table.find_prefix(key))
            )
        return self._collect_docs(
            lambda segment: segment.get_docs_by_record_key(segment.record_keys.table.find_exact(key))
        )

    def get_doc_id(self, record: Record | str, source: str | None = None) -> int:
        """Return the doc id of a record, or of a record id in `source`.

        Raise `RecordNotFoundError` if there is none, and `InputError` if several sources have the id.
        """
        record_id, source = (
            (record.id, record.source) if isinstance(record, Record) else (str(record), source)
        )
        doc_ids = self.find_by_id(record_id, source)
        if not len(doc_ids):
            raise RecordNotFoundError(t"The {self.snapshot.view} view has no record with the id {record_id}.")
        if len(doc_ids) > 1:
            sources = ", ".join(sorted(record.source for record in self.snapshot.read_records(doc_ids)))
            raise InputError(t"Several sources have a record with the id {record_id} ({sources}). Name one.")
        return int(doc_ids[0])

    def sort_by_id(self, doc_ids: Array) -> Array:
        """Return the distinct `doc_ids` in the order of their record ids."""
        ordered: Array = doc_ids[np.unique(self.id_ranks[doc_ids], return_index=True)[1]]
        return ordered

    def find_by_identifier(self, field: str, value: str, is_prefix: bool = False) -> Array:
        """Return the docs that carry an identifier or a call number, perhaps repeated."""
        require_identifier_field(field)
        if field == "id":
            if not is_prefix:
                return self.find_by_id(value)
            return self._collect_docs(
                lambda segment: segment.get_docs_by_record_key(segment.record_keys.table.find_prefix(value))
            )
        keys = make_exact_keys(field, value)
        if not (is_prefix or field == "call_number"):
            return self.find_by_keys(field, keys)

        def find(segment: SegmentReader) -> Array:
            table, doc_ids = segment.get_string_table(field), [NO_DOCS]
            for key in keys:
                # The next character decides whether a key continues this one, so decide for a whole range.
                remaining = table.find_prefix(key)
                while remaining:
                    longer = table[remaining.start][: len(key) + 1]
                    if is_prefix:
                        key_range = remaining
                    else:
                        key_range = table.find_exact(key) if longer == key else table.find_prefix(longer)
                    if is_prefix or matches_exact_key(field, key, longer):
                        doc_ids.append(table.get_rows(key_range))
                    remaining = range(max(key_range.stop, remaining.start + 1), remaining.stop)
            return np.concatenate(doc_ids)

        return self._collect_docs(find)

    def find_by_title(self, keys: Sequence[str]) -> list[tuple[Array, Array]]:
        """Return for each title key the docs that have it once an article is removed, and as written."""
        matches = [(NO_DOCS, NO_DOCS)] * len(keys)
        hashes = np.array([hash_title_key(key, as_written=False) for key in keys], np.uint64)
        for segment in self.segments:
            for index, start, middle, stop in find_hash_ranges(segment.title_hashes.hashes, hashes).tolist():
                doc_ids = segment.title_hashes.docs[start:stop].astype(np.int32)
                parts = doc_ids[: middle - start], doc_ids[middle - start :]
                if segment.doc_base or segment.has_deletions:
                    without_article, as_written = (
                        np.concatenate((earlier, segment.filter_live(part) + segment.doc_base))
                        for earlier, part in zip(matches[index], parts, strict=True)
                    )
                    parts = without_article, as_written
                matches[index] = parts
        return matches

    def get_key_ranks(self, column: str) -> list[Array]:
        """Return for each segment's keys in `column` integers that compare across segments as the keys do."""

        def compute_ranks() -> list[Array]:
            tables = [segment.get_string_table(column) for segment in self.segments]
            ranks = [np.arange(len(table), dtype=np.int32) for table in tables]
            by_size = sorted(range(len(tables)), key=lambda index: len(tables[index]))
            for small, large in combinations(by_size, 2):
                less, not_greater = find_key_bounds(tables[small], tables[large])
                passed = np.bincount(not_greater, minlength=len(tables[large]) + 1)
                ranks[small] += less
                ranks[large] += np.cumsum(passed[:-1], dtype=np.int32)
            return ranks

        return self.get_cached(("key ranks", column), compute_ranks)

    def join_column(self, get_column: Callable[[int, SegmentReader], Array]) -> Array:
        """Return an int32 array by doc id. `get_column` takes a segment's index and the segment."""
        joined = np.zeros(self.snapshot.bitmap_word_count * 64, np.int32)
        for index, segment in enumerate(self.segments):
            joined[segment.doc_base : segment.doc_base + segment.max_doc] = get_column(index, segment)
        return joined

    @cached_property
    def id_ranks(self) -> Array:
        """By doc id, the rank of the record's id. It is the last tie-breaker of every order."""
        if len(self.segments) == 1:
            return self.segments[0].record_keys.ordinals.view(np.int32)
        ranks = self.join_column(
            lambda index, segment: self.get_key_ranks("id")[index][segment.record_keys.ordinals]
        )
        # Read-only like a mapped array, so that Numba compiles each kernel once for both.
        ranks.flags.writeable = False
        return ranks

    @cached_property
    def tie_ranks(self) -> Array:
        """By doc id, integers that order equal scores: the latest first year first, then by record id."""
        ranks = np.zeros(len(self.id_ranks), np.int64)
        for segment in self.segments:
            first_years, last_years = segment.facet_groups.years.astype(np.int64)
            ages = np.where(first_years <= last_years, -first_years, _UNDATED_AGE)
            ranks[segment.doc_base :][: segment.max_doc] = np.repeat(
                ages << 32, np.diff(segment.facet_groups.starts)
            )
        ranks += self.id_ranks
        return ranks
