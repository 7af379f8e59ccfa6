"""Known-item search: the titles that a query may stand for, and the records that have them."""

from collections.abc import Callable, Sequence

import numpy as np

from pressmark.analysis.articles import strip_article
from pressmark.analysis.sort_keys import make_filing_key, make_title_key, make_title_keys
from pressmark.index.doc_sets import NO_DOCS, DocSet, sort_distinct, subtract_docs
from pressmark.index.doc_values import MAX_KEY_LENGTH, get_heading_column
from pressmark.index.reader import IndexReader
from pressmark.query.ast import (
    MATCH_NONE,
    AndQuery,
    CompoundQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    Query,
    TermQuery,
)
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.clauses import MatchScope, TitleMatch, TitleQuery
from pressmark.retrieval.plan import ParsedQuery

TITLE_ONLY = (TitleMatch.WHOLE_TITLE, TitleMatch.MAIN_TITLE, TitleMatch.WITHOUT_ARTICLE)
"""The ways to match in which the query is nothing but the title."""

_TITLE_FIELD, _AUTHOR_FIELD = map(TEXT_FIELDS.index, ("title", "author"))
_MAX_WORDS_TO_SPLIT = 40
_AUTHOR_CONNECTIVES = ("by", "and", "et", "al", "ed", "eds", "edited")


def get_clause_terms(clause: TermQuery | PhraseQuery | CompoundQuery) -> Sequence[str]:
    """Return the terms of `clause` in the order in which they were typed."""
    if isinstance(clause, TermQuery):
        return (clause.term,)
    return clause.terms if isinstance(clause, PhraseQuery) else clause.parts


def create_title_query(parsed: ParsedQuery, scope: MatchScope) -> TitleQuery | None:
    """Return the titles that `parsed` may stand for, or None if it searches no words in titles."""
    query, is_literal = parsed.query, parsed.is_free_text or parsed.is_also_title
    if parsed.is_free_text and query == MATCH_NONE and _TITLE_FIELD in scope.fields:
        return TitleQuery("", make_title_key(parsed.text))
    clauses = (
        query.clauses
        if isinstance(query, AndQuery) or (is_literal and isinstance(query, OrQuery))
        else (query,)
    )
    words = [
        " ".join(get_clause_terms(clause))
        for clause in clauses
        if isinstance(clause, (TermQuery, PhraseQuery, CompoundQuery))
        and _TITLE_FIELD in scope.resolve_fields(clause.field)
    ]
    if not words:
        return None
    text = parsed.text if is_literal else " ".join(words)
    keys, splits = list(map(make_title_key, words)), []
    for cut in range(1, len(words)) if len(words) <= _MAX_WORDS_TO_SPLIT else ():
        splits += [("".join(keys[:cut]), words[cut:]), ("".join(keys[cut:]), words[:cut])]
    keys_without_article = make_title_keys(text, language="eng")[1][:1]
    searches_authors = parsed.is_free_text and _AUTHOR_FIELD in scope.fields
    return TitleQuery(text, make_title_key(text), keys_without_article, splits, searches_authors)


def get_author_words(words: Sequence[str]) -> list[TermQuery]:
    """Return `words` as query words in the author field, without connectives such as "by"."""
    return [
        TermQuery(part, "author")
        for word in words
        for part in word.split()
        if part not in _AUTHOR_CONNECTIVES
    ]


def get_filing_keys(title: str) -> list[str]:
    """Return the title heading keys of a record whose whole title is `title`."""
    forms = title, strip_article(title, 0, "", guess=True)
    return list(dict.fromkeys(make_filing_key(form)[:MAX_KEY_LENGTH] for form in forms))


def find_known_items(
    reader: IndexReader, title: TitleQuery, filter_docs: Callable[[Query, DocSet], DocSet]
) -> dict[TitleMatch, DocSet]:
    """Return the doc ids for each way in which some match `title`. `filter_docs` keeps a query's matches."""
    keys = [title.key, *title.keys_without_article, *[key for key, _ in title.splits]]
    (bare_docs, written_docs), *others = reader.find_by_title(keys)
    written_docs = sort_distinct(written_docs)
    if not title.text:
        return {TitleMatch.WHOLE_TITLE: written_docs} if len(written_docs) else {}
    if title.keys_without_article:
        bare_docs = np.concatenate([bare_docs, *others.pop(0)])
    author_docs = NO_DOCS
    for (_, words), title_docs in zip(title.splits, others, strict=True):
        if len(title_docs[0]) or len(title_docs[1]):
            doc_ids = _filter_by_author(title, words, sort_distinct(np.concatenate(title_docs)), filter_docs)
            author_docs = np.concatenate((author_docs, doc_ids)) if len(doc_ids) else author_docs
    if not (len(written_docs) or len(bare_docs) or len(author_docs)):
        return {}
    bare_docs, subtitled_docs = sort_distinct(bare_docs), NO_DOCS
    if len(written_docs):
        full_title_docs = reader.find_by_keys(get_heading_column("title"), get_filing_keys(title.text))
        subtitled_docs = subtract_docs(written_docs, sort_distinct(full_title_docs))
    docs_by_kind = {
        TitleMatch.WHOLE_TITLE: subtract_docs(written_docs, subtitled_docs),
        TitleMatch.MAIN_TITLE: subtitled_docs,
        TitleMatch.WITHOUT_ARTICLE: subtract_docs(bare_docs, written_docs),
        TitleMatch.WITH_AUTHOR: subtract_docs(
            subtract_docs(sort_distinct(author_docs), written_docs), bare_docs
        ),
    }
    return {kind: doc_ids for kind, doc_ids in docs_by_kind.items() if len(doc_ids)}


def _filter_by_author(
    title: TitleQuery, words: Sequence[str], docs: DocSet, filter_docs: Callable[[Query, DocSet], DocSet]
) -> DocSet:
    """Return those of `docs` whose authors have `words`, which are the rest of the text of `title`."""
    names = sorted(get_author_words(words), key=lambda name: -len(name.term))
    # The search has read each word in all its fields already, which usually leaves no doc to test.
    in_any_field = [TermQuery(name.term) for name in names] if title.searches_authors else []
    for query in (*in_any_field, *names):
        if not len(docs := filter_docs(query, docs)):
            return NO_DOCS
    # Words that continue the title, as in "Soil survey : Kent", name no author.
    return filter_docs(NotQuery(AndQuery(tuple(TermQuery(name.term, "title") for name in names))), docs)
