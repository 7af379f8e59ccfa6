"""Correct a typing error, whether it makes an unknown word or another real one, and a truncated title."""

import heapq
from collections.abc import Iterator, Sequence
from functools import lru_cache

lazy from rapidfuzz.distance import OSA

from pressmark.analysis.sort_keys import make_title_filing_key
from pressmark.analysis.stemming import get_stemmer_id, stem_term
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.index.heading_counts import HeadingPrefix
from pressmark.query.ast import CompoundQuery, OrQuery, TermQuery
from pressmark.retrieval.clauses import ExactForm, Intersection
from pressmark.retrieval.interpretation.candidate import Interpretation, Word, join_words
from pressmark.retrieval.interpretation.evidence import Evidence
from pressmark.retrieval.wording import load_wording
from pressmark.util.cancellation import check_cancelled

_ENGLISH = get_stemmer_id("eng")
_MIN_LENGTHS = (3, 6)
"""For one edit and for two, the fewest letters in a word that may be so far from its correction."""
_MIN_LENGTHS_WITHOUT_CONTEXT = (4, 8)
_MIN_SUBJECT_LENGTH = 6
_MIN_WORDS_TO_EXTEND_KNOWN = 5
"""In a shorter text a real word is taken as complete: "history of art" is not about artillery."""
_MAX_TERMS_PROBED, _MAX_CORRECTIONS = 16, 4
_MAX_UNKNOWN_WORDS, _MAX_SUSPECT_WORDS, _MAX_WORDS_TO_SUSPECT = 3, 3, 12


def get_max_edit_distance(text: str, *, has_context: bool = True) -> int:
    """Return how many edits a correction of `text` may make. Without other words to confirm it, fewer."""
    min_lengths = _MIN_LENGTHS if has_context else _MIN_LENGTHS_WITHOUT_CONTEXT
    return sum(len(text) >= min_length for min_length in min_lengths) * text.isalpha()


@lru_cache(maxsize=4096)
def make_phonetic_key(term: str) -> str:
    """Return a key that `term` shares with the terms that sound like it: "tail" with "tale"."""
    for pattern, replacement in load_wording().sound_rules:
        term = pattern.sub(replacement, term)
    return term


def count_edits(interpretation: Interpretation) -> int:
    """Return the edit distance between the words of `interpretation` and those that were typed."""
    return sum(
        OSA.distance(word.typed_text.replace(" ", ""), word.text.replace(" ", ""))
        for word in interpretation.words
        if word.typed_text
    )


def _get_term(word: Word) -> str:
    """Return the term whose neighbours may correct `word`, or "" if it is not to be corrected."""
    if word.is_verbatim or word.is_stop_word:
        return ""
    if isinstance(word.clause, CompoundQuery):
        return word.clause.catenated
    return word.clause.term if isinstance(word.clause, TermQuery) else ""


def _find_corrections(
    evidence: Evidence, word: Word, context: Intersection | None, max_distance: int
) -> list[Word]:
    """Return the nearest corrections of `word` that occur in records of `context`, most frequent first."""
    term = _get_term(word)
    for distance in range(1, min(max_distance, get_max_edit_distance(term)) + 1):
        check_cancelled()
        bounds = evidence.backend.terms.find_similar_terms(term, distance)
        terms = heapq.nsmallest(_MAX_TERMS_PROBED, bounds, key=lambda other: (-bounds[other], other))
        queries = [TermQuery(other, word.clause.field) for other in terms if other.isalpha()]
        counts = evidence.count_matches(
            [Intersection((context or query, ExactForm(query))) for query in queries]
        )
        if ranked := sorted(
            (-count, query.term) for query, count in zip(queries, counts, strict=True) if count
        ):
            return [
                word.respell(TermQuery(other, word.clause.field), other)
                for _, other in ranked[:_MAX_CORRECTIONS]
            ]
    return []


def _create_context(source: Interpretation, excluded: Sequence[Word]) -> Intersection | None:
    """Return the records that satisfy the words of `source` but `excluded`, or None if no content is left."""
    pairs = [pair for pair in zip(source.words, source.clauses, strict=True) if pair[0] not in excluded]
    has_content = not all(word.is_stop_word for word, _ in pairs)
    return Intersection(tuple(clause for _, clause in pairs)) if has_content else None


def _correct_words(
    evidence: Evidence, source: Interpretation, suspects: Sequence[Word], *, is_title: bool = False
) -> Iterator[Interpretation]:
    """Yield `source` with the `suspects` corrected in turn, each in the context of those before it.

    With `is_title` the caller accepts only a title, which confirms even a word that has no context.
    """
    if not suspects:
        yield source
        return
    word, *remaining = suspects
    context = _create_context(source, suspects)
    max_distance = get_max_edit_distance(_get_term(word), has_context=is_title or bool(context))
    for correction in _find_corrections(evidence, word, context, max_distance):
        yield from _correct_words(evidence, source.replace_words({word.position: correction}), remaining)


def _respell_into_title(
    evidence: Evidence, source: Interpretation, doc_freqs: Sequence[int]
) -> list[Interpretation]:
    """Return the title, if any, that `source` is with its two rarest words corrected."""
    # A longer word has fewer neighbours, and its correction is then the context of the other.
    pairs = sorted(zip(doc_freqs, source.words, strict=True), key=lambda pair: (pair[0], -len(pair[1].text)))
    suspects = [word for _, word in pairs if _get_term(word)][:2]
    respellings = list(_correct_words(evidence, source, suspects, is_title=True)) if suspects[1:] else []
    return [title] if respellings and (title := evidence.find_known_item(respellings)) else []


def generate_respellings(
    evidence: Evidence, source: Interpretation, doc_freqs: Sequence[int]
) -> list[Interpretation]:
    """Return the respellings of `source` that match some record. `doc_freqs` are those of its clauses.

    If no word is unknown, one word may be a single edit away from the one that was meant.
    """
    if unknown := [word for word, doc_freq in zip(source.words, doc_freqs, strict=True) if not doc_freq]:
        if len(unknown) > _MAX_UNKNOWN_WORDS:
            return []
        corrected = list(filter(evidence.count_records, _correct_words(evidence, source, unknown)))
        if corrected or len(source.words) > _MAX_WORDS_TO_SUSPECT:
            return corrected
        return _respell_into_title(evidence, source, doc_freqs)
    if len(source.words) > _MAX_WORDS_TO_SUSPECT:
        return []
    contexts = [
        (doc_freq, word, context)
        for word, doc_freq in zip(source.words, doc_freqs, strict=True)
        if get_max_edit_distance(_get_term(word)) and (context := _create_context(source, [word]))
    ]
    counts = evidence.count_matches([context for _, _, context in contexts])
    suspects = sorted(
        (item for item, count in zip(contexts, counts, strict=True) if count), key=lambda item: item[0]
    )
    return [
        source.replace_words({word.position: correction})
        for _, word, context in suspects[:_MAX_SUSPECT_WORDS]
        for correction in _find_corrections(evidence, word, context, 1)
        # Names are not stemmed, so another form may match where the text does not: "austens emma".
        if not (_is_same_stem(correction.text, word.text) and evidence.count_records(source))
    ]


def generate_completions(evidence: Evidence, source: Interpretation) -> list[Interpretation]:
    """Return `source` with its last word completed as in the most frequent titles that begin with it."""
    last, key = source.words[-1], make_title_filing_key(join_words(source.words))
    if not (_get_term(last).isalpha() and _create_context(source, [last]) and key.endswith(last.text)):
        return []
    as_typed = ExactForm(TermQuery(last.text))
    if len(source.words) < _MIN_WORDS_TO_EXTEND_KNOWN and evidence.count_matches([as_typed])[0]:
        return []
    headings = evidence.backend.terms.find_top_headings("title", HeadingPrefix([key]), _MAX_CORRECTIONS)
    terms = dict.fromkeys(tokenize_text(heading[len(key) - len(last.text) :])[0] for heading in headings)
    return [
        source.replace_words({last.position: last.respell(TermQuery(term, last.clause.field), term)})
        for term in terms
        if term != last.text
    ]


def respell_unknown_words(evidence: Evidence, source: Interpretation) -> Interpretation:
    """Return a subject question with its unknown words corrected to terms that occur with a known one."""
    doc_freqs = dict(zip(source.words, evidence.count_matches(source.clauses), strict=True))
    known = tuple(word.expanded for word, doc_freq in doc_freqs.items() if doc_freq and not word.is_stop_word)
    unknown = [
        word for word, doc_freq in doc_freqs.items() if not doc_freq and len(word.text) >= _MIN_SUBJECT_LENGTH
    ]
    if not (known and unknown) or len(unknown) > _MAX_UNKNOWN_WORDS:
        return source
    context = Intersection((OrQuery(known),))
    corrections = [item for word in unknown for item in _find_corrections(evidence, word, context, 1)[:1]]
    return source.replace_words({word.position: word for word in corrections}) if corrections else source


def _is_same_stem(first: str, second: str) -> bool:
    """Return whether the terms `first` and `second` are forms of one English word."""
    return stem_term(_ENGLISH, first) == stem_term(_ENGLISH, second)
