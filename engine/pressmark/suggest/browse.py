"""Headings, see-references and call numbers in filing order."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import batched, islice

from pressmark.analysis.sort_keys import make_title_filing_key
from pressmark.errors import InputError
from pressmark.index.doc_values import make_author_heading_key, make_heading_key
from pressmark.index.thesaurus import REFERENCED_FIELDS
from pressmark.records.fields import HEADING_FIELDS
from pressmark.retrieval.backend import HeadingEntry, TermSource
from pressmark.search.results import Heading
from pressmark.suggest.authors import resolve_authors

_MAX_BATCH_SIZE = 500


def browse_headings(terms: TermSource, field: str, start: str, before: int, after: int) -> list[Heading]:
    """Return `before` entries of `field` that file before the text `start`, and `after` from it on."""
    if field not in HEADING_FIELDS:
        raise InputError(t"{field} cannot be browsed. Choose from {', '.join(HEADING_FIELDS)}.")
    start_key = _make_start_key(terms, field, start)

    def scan_headings(count: int, reverse: bool) -> list[Heading]:
        references = terms.scan_references(field, start_key, reverse) if field in REFERENCED_FIELDS else ()
        entries = heapq.merge(terms.scan_headings(field, start_key, reverse), references, reverse=reverse)
        batches = batched(entries, min(max(count, 1), _MAX_BATCH_SIZE), strict=False)
        headings = (heading for batch in batches for heading in _read_headings(terms, field, batch))
        return list(islice(headings, max(count, 0)))

    return [*reversed(scan_headings(before, reverse=True)), *scan_headings(after, reverse=False)]


def _make_start_key(terms: TermSource, field: str, start: str) -> str:
    """Return the filing key to start at. For an author's name in any form, that is where it is listed."""
    if field == "title":
        return make_title_filing_key(start)
    if field == "author" and start and (author := resolve_authors(terms, [start])[0]):
        key = make_author_heading_key(author.name)
        if any(entry.key == key for entry in islice(terms.scan_headings(field, key, False), 1)):
            return key
    return make_heading_key(field, start)


def _read_headings(terms: TermSource, field: str, entries: Sequence[HeadingEntry]) -> Iterator[Heading]:
    """Yield the headings of `entries`. An author is listed only where the fullest form of the name files."""
    labels = terms.get_heading_labels([(field, entry.target_key or entry.key) for entry in entries])
    names = [label.text for label in labels]
    authors = resolve_authors(terms, names) if field == "author" else [None] * len(entries)
    for entry, (text, title), author in zip(entries, labels, authors, strict=True):
        label, doc_count = (author.name, author.doc_count) if author else (text, entry.doc_count)
        if entry.target_key:
            yield Heading(field, entry.text, doc_count, label, title)
        elif label == text or entry.key in (make_heading_key(field, label), make_author_heading_key(label)):
            yield Heading(field, label, doc_count, "", title)
