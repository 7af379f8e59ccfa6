"""Passage retrieval: the runs of sentences, in the best records' texts, that have a question's terms."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

import regex

from pressmark.analysis.folding import fold_text
from pressmark.analysis.highlighter import highlight
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.catalogue.catalogue import Catalogue
from pressmark.query.ast import AndQuery, ExistsQuery, OrQuery, TermQuery
from pressmark.query.filters import Filters
from pressmark.records.record import Record
from pressmark.search.results import Hit
from pressmark.util.cancellation import check_cancelled

MAX_PASSAGE_LENGTH = 900
MAX_SENTENCE_LENGTH = 600
"""In characters. A longer sentence is split between words."""
_RECORD_COUNT, _PAGE_COUNT = 20, 30
_HAS_TEXT = OrQuery((ExistsQuery("abstract"), ExistsQuery("fulltext")))
# A full stop after an initial or a capitalised abbreviation of two letters (St., Dr.) ends no sentence.
_SENTENCE_BOUNDARY = regex.compile(
    r"(?<!\b\p{Lu}\p{Ll}?|\b(?:Mrs|vs|al|ca|c|e\.g|i\.e))[.!?][\"'”’)\]]*\s+(?=[^\p{Ll}\s])|[。！？]|\n\s*\n\s*"
)
_SENTENCE_PART = regex.compile(rf"(?s).{{1,{MAX_SENTENCE_LENGTH}}}(?:(?<=\s)|\Z)|.{{{MAX_SENTENCE_LENGTH}}}")


@dataclass(frozen=True, slots=True)
class Passage:
    """Consecutive sentences of a summary, or of one page of a full text."""

    record: Record
    page: int | None
    text: str
    sentence_offsets: tuple[int, ...]
    """Where each sentence starts in `text`, and where the last one ends."""

    def get_sentences(self, start: int, end: int) -> str:
        """Return the sentences that overlap `text[start:end]`."""
        offsets = self.sentence_offsets
        return self.text[
            offsets[bisect_right(offsets, start) - 1] : offsets[bisect_left(offsets, end)]
        ].strip()


def find_sentence_offsets(text: str) -> list[int]:
    """Return where each sentence of `text` starts, and then the length of `text`."""
    boundaries = [0, *(match.end() for match in _SENTENCE_BOUNDARY.finditer(text)), len(text)]
    parts = (_SENTENCE_PART.finditer(text, start, end) for start, end in pairwise(boundaries))
    return [*(part.start() for sentence in parts for part in sentence), len(text)]


def split_passages(record: Record, page: int | None, text: str) -> Iterator[Passage]:
    """Yield passages that cover `text`. Each repeats the last sentence of the one before, if it fits."""
    offsets, first = find_sentence_offsets(text), 0
    while first < len(offsets) - 1:
        start, stop = offsets[first], bisect_right(offsets, offsets[first] + MAX_PASSAGE_LENGTH) - 1
        yield Passage(
            record,
            page,
            text[start : offsets[stop]],
            tuple(item - start for item in offsets[first : stop + 1]),
        )
        can_overlap = stop + 1 < len(offsets) and offsets[stop + 1] - offsets[stop - 1] <= MAX_PASSAGE_LENGTH
        first = stop - can_overlap


class _WeightedTerm(NamedTuple):
    forms: tuple[str, ...]
    weight: float


class _ScoredPage(NamedTuple):
    """A summary or a page, with the question's terms that it may have."""

    record: Record
    page: int | None
    text: str
    terms: list[_WeightedTerm]

    @property
    def score(self) -> float:
        return sum(term.weight for term in self.terms)


def _score_pages(hit: Hit, record_count: int) -> Iterator[_ScoredPage]:
    """Yield each summary and page of `hit`. Terms are found as substrings, since analysing a thesis is slow.

    A term weighs less the more of the `record_count` records have it, and the more of this record's pages.
    """
    check_cancelled()
    pages = [*((None, summary) for summary in hit.record.abstract), *enumerate(hit.record.fulltext, 1)]
    folded_texts, terms = [fold_text(text) for _, text in pages], [list[_WeightedTerm]() for _ in pages]
    for share in (share for share in hit.shares if share.is_word and share.records):
        indexes = [
            index for index, text in enumerate(folded_texts) if any(map(text.__contains__, share.forms))
        ]
        for index in indexes:
            rarity = math.log1p(len(pages) / len(indexes)) / math.log1p(len(pages))
            terms[index].append(_WeightedTerm(share.forms, math.log1p(record_count / share.records) * rarity))
    return (_ScoredPage(hit.record, *page, page_terms) for page, page_terms in zip(pages, terms, strict=True))


def _score_passages(page: _ScoredPage) -> Iterator[tuple[float, Passage]]:
    forms = {form for term in page.terms for form in term.forms}
    for passage in split_passages(page.record, page.page, page.text):
        check_cancelled()
        matched_forms = {form for _, _, form in highlight(passage.text, forms)}
        if passage.text.strip():
            yield sum(term.weight for term in page.terms if not matched_forms.isdisjoint(term.forms)), passage


def retrieve_passages(
    catalogue: Catalogue, question: str, filters: Filters | None, passage_count: int
) -> list[Passage]:
    """Return up to `passage_count` passages for `question`, best first, from records that pass `filters`."""
    terms = dict.fromkeys(term for term in tokenize_text(question) if term not in STOP_WORDS)
    if not terms:
        return []
    query = AndQuery((OrQuery(tuple(map(TermQuery, terms))), _HAS_TEXT))
    hits = catalogue.search(
        query, profile="topic", feedback=False, filters=filters, facets=(), limit=_RECORD_COUNT, shares=True
    ).hits
    pages = heapq.nlargest(
        _PAGE_COUNT, (page for hit in hits for page in _score_pages(hit, len(catalogue))), attrgetter("score")
    )
    passages = chain.from_iterable(map(_score_passages, pages))
    return [passage for _, passage in heapq.nlargest(passage_count, passages, itemgetter(0))]
