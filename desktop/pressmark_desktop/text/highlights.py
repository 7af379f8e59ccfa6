"""Locates matched terms in a record's text."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication

import pressmark
lazy from pressmark.analysis import STOP_WORDS

_CONTEXT_LENGTH = 400

TermColors = Mapping[str, int]
"""Maps each matched term form to its color index."""


class HighlightedText(NamedTuple):
    """Text with a (start, end, color index) span for each matched term."""

    text: str
    spans: tuple[tuple[int, int, int], ...] = ()

    def with_prefix(self, prefix: str) -> HighlightedText:
        """Return this text preceded by `prefix`, with the spans shifted."""
        shift = len(prefix)
        return HighlightedText(
            prefix + self.text,
            tuple((start + shift, end + shift, color_index) for start, end, color_index in self.spans),
        )


def get_term_colors(contributions: Iterable[pressmark.Share]) -> TermColors:
    """Return the color index of each form in `contributions`. A query term's color overrides a variant's."""
    ordered = sorted(contributions, key=lambda contribution: contribution.is_word)
    return {form: contribution.place for contribution in ordered for form in contribution.forms}


def highlight_terms(text: str, colors: TermColors) -> HighlightedText:
    """Return `text` with a span for each occurrence of a term in `colors`.

    A stop word gets one only within a run of adjacent matches that has another word, as in a title.
    """
    runs: list[list[tuple[int, int, str]]] = []
    for match in pressmark.highlight(text, colors.keys()) if colors else ():
        if runs and not text[runs[-1][-1][1] : match[0]].strip(" ,'’-"):
            runs[-1].append(match)
        else:
            runs.append([match])
    content_words = remove_stop_words(colors) if runs else {}
    matches = (match for run in runs if any(form in content_words for _, _, form in run) for match in run)
    return HighlightedText(text, tuple((start, end, colors[form]) for start, end, form in matches))


def remove_stop_words(colors: TermColors) -> TermColors:
    """Return `colors` without its stop words, unless it has no other terms."""
    return {form: color for form, color in colors.items() if form not in STOP_WORDS} or colors


def extract_snippet(
    record: pressmark.Record, field: str, colors: TermColors, width: int
) -> HighlightedText | None:
    """Return about `width` characters of `field` around the terms of `colors`, or None if it has none.

    A full-text snippet is prefixed with its page number.
    """
    if not (excerpt := pressmark.excerpt(record, colors.keys(), [field], width)):
        return None
    highlighted = highlight_terms(excerpt.text, colors)
    return (
        highlighted.with_prefix(QCoreApplication.translate("marks", "[p. {}] ").format(excerpt.page))
        if excerpt.page
        else highlighted
    )


def locate_quotation(record: pressmark.Record, citation: pressmark.Citation) -> HighlightedText | None:
    """Return the quotation of `citation` with the text around it, or None if `record` does not have it."""
    texts = record.fulltext[citation.page - 1 : citation.page] if citation.page else record.abstract
    for text in texts:
        before, quote, after = text.partition(citation.quote)
        if quote:
            before = "…" * (len(before) > _CONTEXT_LENGTH) + before[-_CONTEXT_LENGTH:]
            after = after[:_CONTEXT_LENGTH] + "…" * (len(after) > _CONTEXT_LENGTH)
            return HighlightedText(before + quote + after, ((len(before), len(before + quote), 0),))
    return None
