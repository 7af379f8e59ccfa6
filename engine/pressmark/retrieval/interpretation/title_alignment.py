"""Find the title that a text nearly is: with a wrong or missing word, or inside a citation.

A relaxed search of titles and authors supplies a few candidates. The text is aligned with each one's title
by their longest common subsequence of terms, and what is left over on either side has a cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace
lazy from rapidfuzz.distance import OSA, LCSseq

from pressmark.analysis.sort_keys import make_title_key, strip_subtitle
from pressmark.analysis.stemming import get_stemmer_id, stem_terms
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.index.reader import NO_DOCS
from pressmark.query.ast import OrQuery, TermQuery
from pressmark.query.builders import iter_leaves, make_disjunction
from pressmark.ranking.profile import find_profile
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.record import Record
from pressmark.records.series import split_title_series
from pressmark.retrieval.clauses import MinimumMatch
from pressmark.retrieval.interpretation.candidate import (
    EDIT_COST,
    OMISSION_COST,
    STOP_WORD_COST,
    Candidate,
    Interpretation,
    Word,
    is_stop_term,
)
from pressmark.retrieval.interpretation.evidence import KNOWN_ITEM_COST, Evidence
from pressmark.retrieval.interpretation.respelling import get_max_edit_distance, make_phonetic_key
from pressmark.retrieval.plan import ParsedQuery, QueryPlan
from pressmark.retrieval.query_terms import create_query_terms, create_ranker
from pressmark.retrieval.wording import normalize_phrase
from pressmark.util.arrays import Array

_CANDIDATE_COUNT = 30
_MAX_AUTHORS = 8
_TITLE_FIELD = TEXT_FIELDS.index("title")
_ENGLISH = get_stemmer_id("eng")
_OTHER_FORM_COST, _AUTHOR_COST, _OTHER_FIELD_COST = 1.5, 2.5, 6.0
_HOMOPHONE_COST = 14.0
_SKIPPED_WORD_COST, _SKIPPED_ARTICLE_COST = 5.0, 1.0
"""Of a term that the title has and the text lacks."""
_MIN_HOMOPHONE_LENGTH = 4
_MIN_EMBEDDED_LENGTH = 3
"""The fewest terms in a title that is recognised among several unexplained words."""


def _find_candidates(evidence: Evidence, words: Sequence[Word]) -> Array:
    """Return the doc ids of the records whose titles and authors are most like `words`."""
    backend, scope = evidence.backend, evidence.title_and_author_scope
    content_words = [word for word in words if not word.is_stop_word]
    content = tuple(dict.fromkeys(word.expanded for word in content_words or words))
    if _TITLE_FIELD not in scope.fields or not (
        overlap := content and backend.count_max_overlap(content, scope)
    ):
        return NO_DOCS
    # The right record may have one word fewer than the best, and in a citation several.
    clause = MinimumMatch(content, max(overlap - 1 - overlap // 5, min(overlap, 1 + (len(content) > 2))))
    query = make_disjunction(word.expanded for word in words)
    plan = QueryPlan(scope, ParsedQuery(query), query, query, query, clause, create_query_terms(query))
    ranker = create_ranker(backend, find_profile("catalogue"), plan)
    return backend.retrieve(plan, ranker, "relevance", _CANDIDATE_COUNT).doc_ids


def _split_terms(phrase: str) -> list[str]:
    """Return the terms of `phrase`, with a decimal number as two, since it may be typed either way."""
    return phrase.replace(".", " ").split() or [phrase]


def _iter_title_forms(record: Record, max_length: int) -> Iterator[str]:
    """Yield the main and the whole title of `record`, if they have at most `max_length` words."""
    title = split_title_series(record.title)[0]
    return (form for form in dict.fromkeys((strip_subtitle(title), title)) if len(form.split()) <= max_length)


class _Aligner:
    """Aligns one text with the titles of several records."""

    def __init__(self, typed: Sequence[Word], source: Interpretation, surprisals: Sequence[float]) -> None:
        """`source` has those of the `typed` words that are no request wording, each with its surprisal."""
        self.source, self.surprisals = source, surprisals
        self.positions = [word.position for word in typed for _ in _split_terms(word.text)]
        self.terms = [term for word in typed for term in _split_terms(word.text)]
        self.stems = stem_terms(_ENGLISH, self.terms)
        self.variant_stems = {
            stem_terms(_ENGLISH, [leaf.term])[0]: self.stems[self.positions.index(word.position)]
            for word in typed
            if isinstance(word.expanded, OrQuery) and isinstance(word.clause, TermQuery)
            for leaf in iter_leaves(word.expanded)
            if isinstance(leaf, TermQuery)
        } | dict(zip(self.stems, self.stems, strict=True))
        """By the stem of a typed term or of a variant, the typed term's stem."""

    def align(self, record: Record, has_word: Sequence[bool], title: str) -> _Alignment:
        """Return the alignment with `title`, a form of the title of `record`."""
        terms = _split_terms(normalize_phrase(title))
        stems = [self.variant_stems.get(stem, stem) for stem in stem_terms(_ENGLISH, terms)]
        typed_stems, corrections = list(self.stems), dict[int, str]()
        unmatched = [index for index, stem in enumerate(stems) if stem not in self.variant_stems]
        for word, is_present in zip(self.source.words, has_word, strict=True):
            index = self.positions.index(word.position)
            if unmatched and not is_present:
                nearest = _find_nearest(word, [terms[other] for other in unmatched])
                if nearest is not None:
                    other = unmatched.pop(nearest)
                    corrections[word.position], typed_stems[index] = terms[other], stems[other]
        pairs = [
            (block.a + offset, block.b + offset)
            for block in LCSseq.editops(typed_stems, stems).as_matching_blocks()
            for offset in range(block.size)
        ]
        return _Alignment(self, record, has_word, title, terms, pairs, corrections)


def _find_nearest(word: Word, terms: Sequence[str]) -> int | None:
    """Return the index of the one of `terms` that `word` may be a misspelling or a homophone of, or None."""
    if word.is_verbatim or word.is_stop_word or not (max_distance := get_max_edit_distance(word.text)):
        return None
    distances = [OSA.distance(word.text, term, score_cutoff=max_distance) for term in terms]
    if terms and min(distances) <= max_distance:
        return distances.index(min(distances))
    return next((index for index, term in enumerate(terms) if _are_homophones(word.text, term)), None)


def _are_homophones(first: str, second: str) -> bool:
    return len(second) >= _MIN_HOMOPHONE_LENGTH and make_phonetic_key(first) == make_phonetic_key(second)


def _compute_correction_cost(typed: str, term: str) -> float:
    cost = EDIT_COST * OSA.distance(typed, term)
    return min(cost, _HOMOPHONE_COST) if _are_homophones(typed, term) else cost


@dataclass
class _Alignment:
    """How a text differs from one title."""

    aligner: _Aligner
    record: Record
    has_word: Sequence[bool]
    title: str
    title_terms: list[str]
    pairs: list[tuple[int, int]]
    """The indexes of a typed term and of the title's term that it is aligned with."""
    corrections: dict[int, str]
    """By position, the record's term for a misspelt word."""

    @cached_property
    def _author_terms(self) -> list[str]:
        return tokenize_text(" ; ".join(self.record.author[:_MAX_AUTHORS]))

    @cached_property
    def _skipped(self) -> list[int]:
        """The indexes of the title's terms that the text lacks."""
        aligned = {index for _, index in self.pairs}
        return [index for index in range(len(self.title_terms)) if index not in aligned]

    def _compute_title_cost(self) -> float:
        terms, positions = self.aligner.terms, self.aligner.positions
        cost = KNOWN_ITEM_COST + _OTHER_FORM_COST * sum(
            terms[typed] != self.title_terms[index] and positions[typed] not in self.corrections
            for typed, index in self.pairs
        )
        for index in self._skipped:
            if not is_stop_term(self.title_terms[index]):
                cost += _SKIPPED_WORD_COST
            else:
                cost += STOP_WORD_COST if index else _SKIPPED_ARTICLE_COST
        return cost

    def _has_surname(self, words: Sequence[Word]) -> bool:
        surnames = {
            normalize_phrase(contributor.family)
            for contributor in self.record.contributors[:_MAX_AUTHORS]
            if contributor.kind == "person"
        }
        return any(word.text in surnames for word in words)

    def _is_plausible(self, missing: Sequence[Word], unaligned: Sequence[Word]) -> bool:
        """Return whether enough agrees for the text to name this title. Both arguments are content words."""
        aligned_count = sum(not is_stop_term(self.title_terms[index]) for _, index in self.pairs)
        skipped_count = sum(not is_stop_term(self.title_terms[index]) for index in self._skipped)
        if not aligned_count and len(self.pairs) < _MIN_EMBEDDED_LENGTH:
            return False
        if skipped_count:
            return aligned_count >= 2 * skipped_count and len(missing) <= 1 and aligned_count > len(unaligned)
        if len(self.pairs) > 1 and len(unaligned) <= 1:
            return True
        worded_count = sum(word.text.replace(" ", "").isalpha() for word in missing)
        if len(self.pairs) >= _MIN_EMBEDDED_LENGTH and worded_count <= max(2, aligned_count):
            return True
        return 4 * (aligned_count + 1) > worded_count and self._has_surname(unaligned)

    def create_candidate(self, may_omit_content: bool) -> Candidate | None:
        """Return the interpretation that matches this record, or None if it is implausible."""
        if len(self.pairs) < 2 * len(self._skipped):
            return None
        aligner, cost = self.aligner, self._compute_title_cost()
        source, aligned = aligner.source, {aligner.positions[typed] for typed, _ in self.pairs}
        corrections = {position: term for position, term in self.corrections.items() if position in aligned}
        missing, unaligned = list[Word](), list[Word]()
        for word, is_present, surprisal in zip(source.words, self.has_word, aligner.surprisals, strict=True):
            if not is_present and word.position not in aligned:
                nearest = _find_nearest(word, self._author_terms)
                if nearest is not None:
                    corrections[word.position] = self._author_terms[nearest]
            if correction := corrections.get(word.position):
                cost += _compute_correction_cost(word.text, correction)
            elif not is_present:
                missing.append(word)
            if word.position in aligned and word not in missing:
                continue
            if word.is_stop_word:
                cost += STOP_WORD_COST
                continue
            unaligned.append(word)
            if word in missing:
                follows_missing = any(other.position == word.position - 1 for other in missing)
                cost += surprisal + OMISSION_COST * (not follows_missing)
            else:
                is_expected = correction or word not in source.title_words or word.text in self._author_terms
                cost += _AUTHOR_COST if is_expected else _OTHER_FIELD_COST
        missing_content = [word for word in missing if not word.is_stop_word]
        if (
            any(word.is_verbatim for word in missing)
            or (missing_content and not may_omit_content)
            or not self._is_plausible(missing_content, unaligned)
        ):
            return None
        respelled = {
            word.position: word.respell(TermQuery(term), term)
            for word in source.words
            if (term := corrections.get(word.position))
        }
        result = source.replace_words(respelled).omit_words({word.position for word in missing})
        return Candidate(cost, replace(result, near_title=make_title_key(self.title)))


def align_titles(
    evidence: Evidence,
    typed: Sequence[Word],
    source: Interpretation,
    respelled: Interpretation,
    doc_freqs: Sequence[int],
) -> list[Candidate]:
    """Return an interpretation of `source` for each title that it plausibly names.

    `typed` has every word of the text, since what looks like request wording may begin the title.
    `respelled` is the likeliest spelling of `source`, and `doc_freqs` are those of the clauses of `source`.
    """
    if not len(doc_ids := _find_candidates(evidence, respelled.title_words)):
        return []
    matcher, may_omit_content = (
        evidence.backend.get_matcher(evidence.scope),
        not evidence.count_records(source),
    )
    matches = np.array([matcher.match_docs(clause, doc_ids) for clause in source.clauses]).T.tolist()
    aligner = _Aligner(typed, source, list(map(evidence.get_surprisal, doc_freqs)))
    return [
        candidate
        for record, has_word in zip(matcher.reader.snapshot.read_records(doc_ids), matches, strict=True)
        for title in _iter_title_forms(record, 3 * len(aligner.terms) // 2 + 1)
        if (candidate := aligner.align(record, has_word, title).create_candidate(may_omit_content))
    ]
