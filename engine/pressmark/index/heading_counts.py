"""The headings of a view: how many live records carry each, and how they spell it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pressmark.index.doc_values import get_heading_column, get_headings
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.string_table import StringTable
from pressmark.records.record import Record
from pressmark.util.arrays import Array, concatenate_ranges

_LABEL_CACHE_SIZE = 20_000


class HeadingPrefix(NamedTuple):
    """Selects the headings whose filing key begins with one of `keys`."""

    keys: Sequence[str]
    ends_word: bool = False
    """The prefix must be followed by the end of a word."""
    infix: str = ""
    """Text that the filing key must also contain."""


class HeadingLabel(NamedTuple):
    """A heading as its first record spells it."""

    text: str
    title: str
    """That record's title if the heading is a call number, and else empty."""

    @classmethod
    def from_record(cls, field: str, key: str, record: Record) -> HeadingLabel:
        """Return the label that `record` gives to the filing key `key` in `field`."""
        return cls(get_headings(field, record).get(key, key), record.title if field == "call_number" else "")


class HeadingCounts:
    """The headings of one field, numbered by ordinals in filing order. An unused ordinal has the count 0."""

    def __init__(self, reader: IndexReader, field: str) -> None:
        self._segments, self._column = reader.segments, get_heading_column(field)
        self.tables = [segment.get_string_table(self._column) for segment in reader.segments]
        self.ordinals = reader.get_key_ranks(self._column)
        """By segment and index in its table."""
        self.counts = np.zeros(sum(map(len, self.tables)), np.int32)
        for segment, table, ordinals in zip(reader.segments, self.tables, self.ordinals, strict=True):
            self.counts[ordinals if len(self.tables) > 1 else slice(None)] += _count_live_docs(segment, table)

    def find_top(self, prefix: HeadingPrefix, limit: int) -> dict[str, int]:
        """Return the filing keys and counts of the `limit` most frequent headings that `prefix` selects."""
        # "!" is the first character after a space.
        suffix = "!" if prefix.ends_word else "\U0010ffff"
        parts = [
            self._find_containing(key, prefix.infix)
            if prefix.infix
            else self._find_between(key, key + suffix)
            for key in prefix.keys
        ]
        ordinals = parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))
        return select_top_keys(self.tables, self.ordinals, ordinals, self.counts[ordinals], limit)

    def _find_between(self, first_key: str, stop_key: str) -> Array:
        """Return the ordinals of the live headings from `first_key` up to, but not including, `stop_key`."""
        start, stop = (sum(table.bisect_key(key) for table in self.tables) for key in (first_key, stop_key))
        ordinals: Array = np.flatnonzero(self.counts[start:stop] > 0) + start
        return ordinals

    def _find_containing(self, prefix: str, infix: str) -> Array:
        """Return the ordinals of the live headings that begin with `prefix` and contain `infix`."""
        encoded = infix.encode(errors="replace")
        parts, pattern = [NO_DOCS], re.compile(re.escape(encoded))
        for segment, ordinals in zip(self._segments, self.ordinals, strict=True):
            table = segment.get_plain_string_table(self._column)
            keys = table.find_prefix(prefix)
            matches = pattern.finditer(table.text.data, table.offsets[keys.start], table.offsets[keys.stop])
            offsets = np.fromiter((match.start() for match in matches), np.uint32)
            indexes = table.offsets.searchsorted(offsets, "right") - 1
            parts.append(ordinals[indexes[offsets + len(encoded) <= table.offsets[indexes + 1]]])
        distinct = np.unique(np.concatenate(parts))
        live: Array = distinct[self.counts[distinct] > 0]
        return live


def get_heading_counts(reader: IndexReader, field: str) -> HeadingCounts:
    """Return the counts of the headings in `field`, which are computed once for each reader."""
    return reader.get_cached(("heading counts", field), lambda: HeadingCounts(reader, field))


def select_top_keys(
    tables: Sequence[StringTable], key_ranks: Sequence[Array], ordinals: Array, counts: Array, limit: int
) -> dict[str, int]:
    """Return the keys and counts of the `limit` `ordinals` with the highest `counts`, ties in filing order.

    `tables` and `key_ranks` hold each segment's keys and their ordinals.
    """

    def get_key(ordinal: int) -> str:
        indexes = (int(ranks.searchsorted(np.int32(ordinal))) for ranks in key_ranks)
        return next(
            table[index]
            for table, ranks, index in zip(tables, key_ranks, indexes, strict=True)
            if index < len(ranks) and ranks[index] == ordinal
        )

    packed = -counts.astype(np.int64) << 32 | ordinals
    if len(packed) > limit:
        packed = np.partition(packed, limit)[:limit]
    unpacked = (divmod(value, 1 << 32) for value in np.sort(packed).tolist())
    return {get_key(ordinal): -negated_count for negated_count, ordinal in unpacked}


def get_heading_label(reader: IndexReader, field: str, key: str) -> HeadingLabel:
    """Return the label of a live heading. The index holds only its filing key, `key`."""
    read = reader.get_cached("heading labels", lambda: lru_cache(_LABEL_CACHE_SIZE)(_read_label))
    return read(reader, field, key)


def _read_label(reader: IndexReader, field: str, key: str) -> HeadingLabel:
    first_docs = []
    for segment in reader.segments:
        table = segment.get_string_table(get_heading_column(field))
        if len(doc_ids := segment.filter_live(table.get_rows(table.find_exact(key)))):
            # The least record key, so that the label does not depend on the order of imports.
            doc_id = doc_ids.item(segment.record_keys.ordinals[doc_ids].argmin())
            first_docs.append((segment, doc_id))
    # A large segment's record keys take long to decode, so they are read only to choose between segments.
    if len(first_docs) > 1:
        first_docs.sort(key=lambda first: first[0].get_record_key(first[1]))
    segment, doc_id = first_docs[0]
    return HeadingLabel.from_record(field, key, *segment.read_records([doc_id]))


def _count_live_docs(segment: SegmentReader, table: StringTable) -> Array:
    """Return the number of live docs for each key of `table`."""
    counts = np.diff(table.rows.starts).astype(np.int32)
    if segment.has_deletions:
        offsets, deleted = table.row_ordinals.starts, segment.deleted_docs
        starts = offsets[deleted].astype(np.int64)
        np.subtract.at(
            counts, table.row_ordinals.members[concatenate_ranges(starts, offsets[deleted + 1] - starts)], 1
        )
    return counts
