"""Correct a query's spelling from the terms of the view's live records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import batched, islice, product
from typing import NamedTuple

from pressmark.analysis.highlighter import highlight
from pressmark.query import parser
from pressmark.query.ast import CompoundQuery, TermQuery
from pressmark.query.builders import iter_leaves
from pressmark.query.terms import iter_scored_terms
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import MatchScope
from pressmark.retrieval.interpretation.respelling import get_max_edit_distance
from pressmark.search.pipeline import SearchResult

_EDIT_DISTANCES = (1, 2)
_CANDIDATES_PER_WORD = 8
_MAX_UNKNOWN_WORDS, _MAX_SUSPECT_WORDS, _MAX_COMBINATIONS, _MAX_SUGGESTIONS = 4, 3, 16, 3


class Correction(NamedTuple):
    """A corrected word or text. Corrections sort best first."""

    edit_distance: int
    negated_count: int
    text: str


def replace_words(text: str, corrections: Mapping[str, str]) -> str:
    """Return `text` with each term that is a key of `corrections` replaced by its value."""
    for start, end, term in reversed(highlight(text, corrections)):
        word = corrections[term]
        # An upper-case word could become an operator.
        text = text[:start] + (word.capitalize() if text[start:end].istitle() else word) + text[end:]
    return text


def find_corrections(
    backend: SearchBackend, scope: MatchScope, word: TermQuery, edit_distance: int
) -> list[Correction]:
    """Return the most frequent live terms at exactly `edit_distance` from `word`."""
    if edit_distance > get_max_edit_distance(word.term):
        return []
    best: list[Correction] = []
    bounds = Counter(backend.terms.find_similar_terms(word.term, edit_distance)).most_common()
    # The bounds include deleted records and other fields, so they only say when to stop counting.
    for batch in batched(bounds, _CANDIDATES_PER_WORD, strict=False):
        if len(best) == _CANDIDATES_PER_WORD and batch[0][1] < -best[-1].negated_count:
            break
        counts = backend.count_matches(
            [TermQuery(term, word.field) for term, _ in batch], scope._replace(stemming=False)
        )
        best += (
            Correction(edit_distance, -count, term)
            for (term, _), count in zip(batch, counts, strict=True)
            if count
        )
        best = sorted(best)[:_CANDIDATES_PER_WORD]
    return best


def suggest_spellings(result: SearchResult) -> list[str]:
    """Return up to three corrections of the query's text that each match something.

    Unknown words are corrected together. If the query still matches nothing, its rarest words are tried too.
    """
    result = result.get_literal_result()
    words = _get_suspect_words(result)
    counts = dict(zip(words, result.count_matches(words), strict=True))
    unknown = [word for word, count in counts.items() if not count]
    if len(unknown) > _MAX_UNKNOWN_WORDS:
        return []
    corrections = _correct_words(result, unknown, _EDIT_DISTANCES) if unknown else []
    if not corrections and not _has_unfiltered_matches(result):
        rarest = sorted(filter(counts.get, counts), key=counts.__getitem__)[:_MAX_SUSPECT_WORDS]
        corrections = [item for word in rarest for item in _correct_words(result, [*unknown, word], [1])]
    return [correction.text for correction in sorted(corrections)[:_MAX_SUGGESTIONS]]


def _has_unfiltered_matches(result: SearchResult) -> bool:
    return bool(result.total_hits or result.count_matches([result.plan.match_clause])[0])


def _get_suspect_words(result: SearchResult) -> list[TermQuery]:
    """Return the query's words, less those that match in another spacing or through the thesaurus."""
    query = result.plan.parsed.query
    valid = {word.term for variant in result.plan.variants for word in variant.replaced_words}
    compounds = [clause for clause in iter_leaves(query) if isinstance(clause, CompoundQuery)]
    valid.update(compound.catenated for compound in compounds)
    if compounds and _has_unfiltered_matches(result):
        # Only unknown words are corrected then, and a compound of frequent parts is slow to count.
        compounds = [
            compound
            for compound in compounds
            if not all(result.count_matches([TermQuery(part, compound.field) for part in compound.parts]))
        ]
    for compound, count in zip(compounds, result.count_matches(compounds), strict=True):
        valid.update(compound.parts if count else ())
    words = (clause for clause in iter_scored_terms(query) if isinstance(clause, TermQuery))
    return list(
        {word.term: word for word in words if word.term not in valid and word.term.isalpha()}.values()
    )


def _correct_words(
    result: SearchResult, words: Sequence[TermQuery], edit_distances: Sequence[int]
) -> list[Correction]:
    """Return the corrected texts at the first of `edit_distances` that gives any with matches."""
    candidates: list[list[Correction]] = [[] for _ in words]
    for edit_distance in edit_distances:
        for word, word_candidates in zip(words, candidates, strict=True):
            word_candidates.extend(find_corrections(result.backend, result.plan.scope, word, edit_distance))
        if corrections := _try_combinations(result, words, candidates):
            return corrections
    return []


def _try_combinations(
    result: SearchResult, words: Sequence[TermQuery], candidates: Sequence[list[Correction]]
) -> list[Correction]:
    """Return the texts with one of its `candidates` for each of `words` that match something."""
    original, texts = result.plan.parsed.text, []
    # Ordered by the sum of the ranks, so that no word's second candidate waits for all of another's.
    combinations = sorted(
        product(*map(enumerate, candidates)), key=lambda items: sum(rank for rank, _ in items)
    )
    for combination in islice(combinations, _MAX_COMBINATIONS):
        replacements = {word.term: item.text for word, (_, item) in zip(words, combination, strict=True)}
        if (text := replace_words(original, replacements)) != original:
            texts.append((sum(item.edit_distance for _, item in combination), text))
    counts = result.count_matches([parser.parse(text, result.profile.match) for _, text in texts])
    return [
        Correction(distance, -count, text)
        for (distance, text), count in zip(texts, counts, strict=True)
        if count
    ]
