"""Map analysed terms back to offsets in their source text, and select snippets around them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import regex

from pressmark.analysis.folding import fold_text
from pressmark.analysis.tokenizer import (
    analyze_chunk_cached,
    expand_digraphs,
    iter_stacked_terms,
    split_token_groups,
)
from pressmark.records.record import Record
from pressmark.records.searched_text import get_searched_text

Span = tuple[int, int, str]

_CHUNK = re.compile(r"\S+")
# Marks stay with their letter even across a character that folding drops.
_GRAPHEME = regex.compile(r"\X(?:[\p{Cf}\p{Lm}]*+\p{M})*")


def _iter_chunk_spans(chunk: str, forms: frozenset[str], respell: Callable[[str], str]) -> Iterator[Span]:
    """Yield the spans of `forms` in `chunk`, after applying `respell` to each grapheme."""
    # Folding changes lengths, so record the source grapheme of each folded character.
    folded, sources = [], []
    for grapheme in _GRAPHEME.finditer(chunk):
        folded.append(fold_text(respell(grapheme[0])))
        sources += [grapheme.span()] * len(folded[-1])
    for group in split_token_groups("".join(folded)):
        token_spans = [(index, index, token.term) for index, token in enumerate(group.tokens)]
        for first, last, form in (*token_spans, *iter_stacked_terms(group)):
            if form in forms:
                yield sources[group.tokens[first].start][0], sources[group.tokens[last].end - 1][1], form


@lru_cache(maxsize=4096)
def _find_chunk_spans(chunk: str, forms: frozenset[str]) -> tuple[Span, ...]:
    """Return the disjoint spans of `forms` in `chunk`. Cached, since a result page repeats a few terms."""
    spans = [*_iter_chunk_spans(chunk, forms, str)]
    if expand_digraphs(chunk):
        spans += _iter_chunk_spans(chunk, forms, lambda letter: expand_digraphs(letter) or letter)
    disjoint: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not disjoint or span[0] >= disjoint[-1][1]:
            disjoint.append(span)
    return tuple(disjoint)


def highlight(text: str, forms: Iterable[str]) -> list[Span]:
    """Return (start, end, form) for each occurrence of `forms` in `text`, in order and without overlaps."""
    requested_forms = frozenset(forms)
    spans: list[Span] = []
    for chunk in _CHUNK.finditer(text) if requested_forms else ():
        terms, stacked = analyze_chunk_cached(chunk[0])
        if not requested_forms.isdisjoint(terms) or any(term in requested_forms for _, term in stacked):
            offset = chunk.start()
            spans += [
                (offset + start, offset + end, form)
                for start, end, form in _find_chunk_spans(chunk[0], requested_forms)
            ]
    return spans


def _find_best_window(spans: list[Span], width: int) -> tuple[int, int]:
    """Return the first range of at most `width` with the most distinct forms, and then the most `spans`."""
    best_counts, window = (0, 0), (spans[0][0], spans[0][0]) if spans else (0, 0)
    form_counts: Counter[str] = Counter()
    first = 0
    for last, (_, end, form) in enumerate(spans):
        form_counts[form] += 1
        while first <= last and end - spans[first][0] > width:
            form_counts -= Counter([spans[first][2]])
            first += 1
        if (len(form_counts), last - first + 1) > best_counts:
            best_counts, window = (len(form_counts), last - first + 1), (spans[first][0], end)
    return window


def snippet(text: str, forms: Iterable[str], width: int = 200) -> str:
    """Return one line of at most `width` characters around the best matches, with … for omitted text."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    max_length = width - 2
    if max_length < 1:
        return "…"[: max(width, 0)]
    first, last = _find_best_window(highlight(text, forms), max_length)
    start = max(0, min(first - (max_length - (last - first)) // 3, len(text) - max_length))
    end = start + max_length
    # Cut between words where there is a space to cut at.
    if start and (space := text.find(" ", start - 1, first)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, start + 1), end + 1)) >= 0:
        end = space
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


_MAX_COMPARED_VALUES = 5


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A snippet of one field, with the spans to highlight in `text`."""

    field: str
    page: int | None
    """In the full text, from 1. A text that is not divided has none."""
    text: str
    spans: tuple[Span, ...]


def excerpt(record: Record, forms: Iterable[str], fields: Sequence[str], width: int = 160) -> Excerpt | None:
    """Return a snippet from the first of `fields` that has any of `forms`, from its value with the most."""
    requested_forms = frozenset(forms)
    for field in fields if requested_forms else ():
        values = get_searched_text(record, field)
        # Analysing every page of a thesis is slow, so start with those that contain the forms as substrings.
        priorities = [-sum(form in folded for form in requested_forms) for folded in map(fold_text, values)]
        candidates = (
            (len({form for _, _, form in spans}), index)
            for index in sorted(range(len(values)), key=priorities.__getitem__)
            if (spans := highlight(values[index], requested_forms))
        )
        compared = islice(candidates, max(1, min(sum(map(bool, priorities)), _MAX_COMPARED_VALUES)))
        if best := max(compared, key=lambda candidate: (candidate[0], -candidate[1]), default=None):
            text = snippet(values[best[1]], requested_forms, width)
            page = best[1] + 1 if field == "fulltext" and len(values) > 1 else None
            return Excerpt(field, page, text, tuple(highlight(text, requested_forms)))
    return None
