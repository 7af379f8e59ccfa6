"""Match MARC tags and subfields by reading the originals of a view, which no index covers."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import compress

import numpy as np

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.errors import InputError
from pressmark.index.kernels import bitsets
from pressmark.index.reader import IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.ast import AndQuery, MarcQuery, NotQuery, OrQuery
from pressmark.retrieval.clauses import Clause, Intersection, Union
from pressmark.util.arrays import Array
from pressmark.util.cancellation import report_scan_progress
from pressmark.util.process_pool import open_task_runner
lazy from pressmark.formats.marc import iso2709

_BATCH_SIZE, _MIN_PARALLEL_DOCS = 2_000, 300_000
_FIELD_CACHE_SIZE = 50_000
_LEADER_LENGTH, _ENTRY_LENGTH = 24, 12
_ENCODING_OFFSET, _OFFSET_LIMIT = 9, 100_000
_END_OF_FIELD, _ESCAPE = 0x1E, 0x1B
_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
_LOWER_CASE = bytes(range(256)).lower()
_TAG_PATTERN = re.compile("[0-9X]{3}")
_SCAN_LOCK = threading.Lock()
"""Guards the cached bitmaps, whose words `set_bits` rewrites without holding the GIL."""
_WILDCARDS = re.compile("[*?]")


def has_scan(clause: Clause) -> bool:
    """Return whether matching `clause` reads originals, so that it should be given few candidates."""
    if isinstance(clause, (AndQuery, OrQuery, Union)):
        return any(map(has_scan, clause.clauses))
    if isinstance(clause, Intersection):
        return any(map(has_scan, (*clause.clauses, *clause.excluded)))
    return has_scan(clause.clause) if isinstance(clause, NotQuery) else isinstance(clause, MarcQuery)


def _strip_separators(text: bytes) -> bytes:
    """Return `text` in lower case, without the ASCII characters that analysis may drop from a term."""
    return text.translate(_LOWER_CASE, _SEPARATORS)


def _matches_pattern(pattern: str, term: str) -> bool:
    """Return whether `term` matches the wildcard `pattern`, in time proportional to their lengths."""
    if not _WILDCARDS.search(pattern):
        return pattern == term
    offsets = {0}
    for character in pattern:
        if character == "*":
            offsets = set(range(min(offsets, default=len(term) + 1), len(term) + 1))
        elif character == "?":
            offsets |= {offset + 1 for offset in offsets}
        else:
            offsets = {offset + 1 for offset in offsets if term[offset : offset + 1] == character}
    return len(term) in offsets


class MarcMatcher:
    """Tests originals against one `MarcQuery`. Only the fields that have its tag are decoded."""

    def __init__(self, query: MarcQuery) -> None:
        self._query = query
        tag = query.tag.replace("X", "[0-9]") if _TAG_PATTERN.fullmatch(query.tag) else query.tag
        self._tag = re.compile(tag, re.IGNORECASE)
        self._find_tag = re.compile(tag.encode(), 0 if query.tag.isdecimal() else re.IGNORECASE).search
        fragments = (fragment for term in query.terms for fragment in _WILDCARDS.split(term))
        self._fragment = _strip_separators(max(fragments, key=len, default="").encode())
        # Headings, local notes and words recur.
        self._matches_raw_field = lru_cache(_FIELD_CACHE_SIZE)(self._test_raw_field)
        self._term_tests = [
            lru_cache(_FIELD_CACHE_SIZE)(partial(_matches_pattern, term)) for term in query.terms
        ]

    def matches(self, original: bytes) -> bool:
        """Return whether `original` is binary MARC with a matching field."""
        directory_end = original.find(_END_OF_FIELD)
        if directory_end < _LEADER_LENGTH:
            return False
        is_plain = self._fragment and original.isascii() and _ESCAPE not in original
        if is_plain and self._fragment not in _strip_separators(original):
            return False
        if (fields := self._read_raw_fields(original, directory_end)) is not None:
            is_utf8 = original[_ENCODING_OFFSET] == ord("a")
            results = [self._matches_raw_field(field, is_utf8) for field in fields]
            if True in results or None not in results:
                return True in results
        return self._matches_decoded(original)

    def _read_raw_fields(self, original: bytes, directory_end: int) -> list[bytes] | None:
        """Return the bytes of each field with the tag, or None if the directory cannot be trusted."""
        # The leader is as long as two entries. An entry is a tag, a length of 4 digits and an offset of 5.
        if (
            directory_end % _ENTRY_LENGTH
            or not (numbers := original[directory_end - 9 : directory_end]).isdigit()
        ):
            return None
        if directory_end + sum(divmod(int(numbers), _OFFSET_LIMIT)) + 2 != len(original):
            return None
        fields, position = [], _LEADER_LENGTH
        while tag := self._find_tag(original, position, directory_end):
            entry = tag.start()
            position = entry - entry % _ENTRY_LENGTH + _ENTRY_LENGTH
            if entry % _ENTRY_LENGTH:
                continue
            if not (numbers := original[entry + 3 : position]).isdigit():
                return None
            length, offset = divmod(int(numbers), _OFFSET_LIMIT)
            start = directory_end + offset + 1
            end = original.find(_END_OF_FIELD, start)
            if end != start + length - 1 or original[start - 1] != _END_OF_FIELD:
                return None
            fields.append(original[start:end])
        return fields

    def _matches_decoded(self, original: bytes) -> bool:
        try:
            marc, _ = iso2709.decode_record(original)
        except InputError:
            return False
        return any(self._tag.fullmatch(tag) and self._test_field(field) for tag, field in marc.iter_fields())

    def _test_raw_field(self, field: bytes, is_utf8: bool) -> bool | None:
        """Return whether `field` matches, or None if only its whole record can tell its encoding."""
        if _ESCAPE in field:
            return None
        if field.isascii():
            return self._fragment in _strip_separators(field) and self._test_field(field.decode())
        try:
            return self._test_field(field.decode()) if is_utf8 else None
        except UnicodeDecodeError:
            return None

    def _test_field(self, field: str) -> bool:
        """Return whether the selected subfields of `field`, read as one text, have the query's terms."""
        query = self._query
        if iso2709.is_control_field(field):
            texts = [] if query.subfields else [field]
        else:
            subfields = iso2709.split_subfields(field)
            texts = [text for code, text in subfields if not query.subfields or code in query.subfields]
        if not (texts and query.terms):
            return bool(texts)
        terms = tokenize_text(" ".join(texts))
        (test_first, *other_tests), last_start = self._term_tests, len(terms) - len(query.terms)
        for start in compress(range(last_start + 1), map(test_first, terms)):
            is_anchored = not (query.at_start and start) and not (query.at_end and start != last_start)
            if is_anchored and all(test(terms[index]) for index, test in enumerate(other_tests, start + 1)):
                return True
        return False


_get_matcher = lru_cache(1)(MarcMatcher)


def _match_originals(query: MarcQuery, originals: list[bytes]) -> Array:
    """Return for each of `originals` whether it matches `query`. A worker process may run this."""
    return np.fromiter(map(_get_matcher(query).matches, originals), np.bool_, len(originals))


def _split_into_batches(reader: IndexReader, doc_ids: Array) -> Iterator[tuple[SegmentReader, Array]]:
    """Yield the ascending `doc_ids` as batches of one segment's local docs, in the order of its files."""
    for segment_index, _, docs in reader.snapshot.split_docs(doc_ids):
        segment = reader.segments[segment_index]
        docs = docs[segment.stored_doc_ids[docs].argsort()]
        yield from (
            (segment, docs[start : start + _BATCH_SIZE]) for start in range(0, len(docs), _BATCH_SIZE)
        )


def scan_originals(reader: IndexReader, query: MarcQuery, candidates: Array) -> Array:
    """Return the bitmap of the docs in the bitmap `candidates` that match `query`.

    The reader remembers which docs the last few queries have read, so paging reads none again.
    """
    scanned, matches = reader.get_cached(
        "marc scan", lambda: (reader.create_bitmap(), reader.create_bitmap()), settings=query
    )
    pending = bitsets.to_doc_ids(candidates & ~scanned)
    if len(pending):
        batches, scanned_count = list(_split_into_batches(reader, pending)), 0
        tasks = (
            partial(_match_originals, query, list(map(segment.read_original, docs.tolist())))
            for segment, docs in batches
        )
        # Analysing text costs about as much as reading it. A test for presence costs far less.
        with open_task_runner(
            bool(query.terms) and len(pending) >= _MIN_PARALLEL_DOCS, __name__
        ) as run_tasks:
            for (segment, docs), is_match in zip(batches, run_tasks(tasks), strict=True):
                with _SCAN_LOCK:
                    bitsets.set_bits(matches, docs[is_match] + segment.doc_base)
                    bitsets.set_bits(scanned, docs + segment.doc_base)
                scanned_count += len(docs)
                report_scan_progress(scanned_count, len(pending))
    result: Array = matches & candidates
    return result
