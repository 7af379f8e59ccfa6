"""Complete typed text to the catalogue's titles, authors and subjects."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from pressmark.analysis.articles import strip_article
from pressmark.analysis.sort_keys import make_filing_key
from pressmark.index.doc_values import MAX_KEY_LENGTH
from pressmark.index.heading_counts import HeadingPrefix
from pressmark.retrieval.backend import TermSource
from pressmark.search.results import Heading
from pressmark.suggest.authors import resolve_authors

_FIELDS = ("title", "author", "subject")
_MAX_EXTRA_DIGITS = 3
_TITLES_PER_RESULT, _AUTHORS_PER_RESULT = 3, 8
_MIN_SURNAME_LENGTH = 2
_LAST_KEY = "\U0010ffff"


class _Completion(NamedTuple):
    """A candidate heading. Completions sort best first."""

    lacks_article: bool
    """The typed text has an article that the title lacks."""
    negated_count: int
    key: str
    field: str
    text: str = ""


def complete_text(terms: TermSource, text: str, limit: int) -> list[Heading]:
    """Return up to `limit` headings that begin with `text`, most frequent first."""
    text = text.lstrip()[:MAX_KEY_LENGTH]
    if limit < 1:
        return []
    completions = [
        _Completion(False, -count, key, field)
        for field in _FIELDS
        for key, count in _find_by_prefix(terms, field, text, limit).items()
    ]
    completions += (*_complete_after_article(terms, text, limit), *_complete_direct_name(terms, text, limit))
    distinct = {(item.field, item.key): item for item in sorted(completions, reverse=True)}
    best = sorted(distinct.values())[:limit]
    labels = terms.get_heading_labels([(item.field, item.key) for item in best])
    labelled = [item._replace(text=label.text) for item, label in zip(best, labels, strict=True)]
    merged = sorted([*_merge_name_forms(terms, labelled), *_complete_forename(terms, text, limit)])
    counts = {(item.field, item.text): -item.negated_count for item in merged}
    return [Heading(field, label, count) for (field, label), count in counts.items()][:limit]


def _merge_name_forms(terms: TermSource, completions: list[_Completion]) -> Iterator[_Completion]:
    """Yield `completions`, each author with the fullest form of the name and the count of all its forms."""
    names = [item.text for item in completions if item.field == "author"]
    authors = dict(zip(names, resolve_authors(terms, names), strict=True))
    for item in completions:
        author = authors[item.text] if item.field == "author" else None
        yield item._replace(negated_count=-author.doc_count, text=author.name) if author else item


def _complete_forename(terms: TermSource, text: str, limit: int) -> Iterator[_Completion]:
    """Yield the authors whose names begin with `text` in direct order. They come last among equal counts."""
    for author in chain.from_iterable(terms.find_authors(list(_find_by_prefix(terms, "name", text, limit)))):
        yield _Completion(False, -author.doc_count, _LAST_KEY, "author", author.name)


def _find_by_prefix(terms: TermSource, field: str, text: str, limit: int) -> Mapping[str, int]:
    """Return the filing keys and counts of the most frequent headings of `field` that begin with `text`."""
    key = make_filing_key(text)[:MAX_KEY_LENGTH]
    if not key:
        return {}
    if text[-1].isspace():
        return terms.find_top_headings(field, HeadingPrefix([key], ends_word=True), limit)
    # A key files a number by its length first, so the key of 19 is no prefix of that of 1984.
    digit_counts = range(1, _MAX_EXTRA_DIGITS + 1) if text[-1].isdecimal() else ()
    keys = {key, *(make_filing_key(text + "0" * count)[:-count] for count in digit_counts)}
    return terms.find_top_headings(field, HeadingPrefix(sorted(keys)), limit)


def _complete_after_article(terms: TermSource, text: str, limit: int) -> Iterator[_Completion]:
    """Yield titles for `text` less its article. Only an English one is certain: "Los Angeles" has none."""
    rest = strip_article(text, 0, "", guess=True)
    if rest == text:
        return
    article, is_english = (
        make_filing_key(text)[: len(text) - len(rest)],
        strip_article(text, 0, "", guess=False) != text,
    )
    counts = _find_by_prefix(terms, "title", rest, _TITLES_PER_RESULT * limit)
    for key, label in zip(counts, terms.get_heading_labels([("title", key) for key in counts]), strict=True):
        has_article = make_filing_key(label.text).startswith(article)
        if has_article or is_english:
            yield _Completion(not has_article, -counts[key], key, "title")


def _complete_direct_name(terms: TermSource, text: str, limit: int) -> Iterator[_Completion]:
    """Yield authors for `text` in direct order, such as "Twain, Mark" for "mark tw"."""
    forenames, _, surname = make_filing_key(text).rpartition(" ")
    if not forenames or len(surname) < _MIN_SURNAME_LENGTH or "," in text:
        return
    prefix = HeadingPrefix([surname], infix=f" {forenames}")
    for key, count in terms.find_top_headings("author", prefix, _AUTHORS_PER_RESULT * limit).items():
        if f"{key.partition(' ')[2]} ".startswith(f"{forenames} "):
            yield _Completion(False, -count, key, "author")
