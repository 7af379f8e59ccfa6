"""Choose the interpretation of free text that the catalogue supports best."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice
from operator import attrgetter

from msgspec.structs import replace

from pressmark.retrieval.interpretation.candidate import (
    EDIT_COST,
    OMISSION_COST,
    STOP_WORD_COST,
    Candidate,
    Interpretation,
)
from pressmark.retrieval.interpretation.evidence import KNOWN_ITEM_COST, Evidence
from pressmark.retrieval.interpretation.number_forms import generate_number_forms
from pressmark.retrieval.interpretation.qualifiers import add_other_names, add_qualifiers
from pressmark.retrieval.interpretation.request_wording import remove_author_marker, remove_request_wording
from pressmark.retrieval.interpretation.respelling import (
    count_edits,
    generate_completions,
    generate_respellings,
    respell_unknown_words,
)
from pressmark.retrieval.interpretation.title_alignment import align_titles

_MAX_WORDS_TO_CORRECT = 60
_MAX_REQUEST_LENGTH = 8
"""A longer text that nothing matches is left whole for the subject search, which weighs its words itself."""
_SUBJECT_COST = 6.0
_NUMBER_FORM_COST, _COMPLETION_COST = 4.0, 8.0
_MAX_NUMBER_FORMS = 12
_MAX_CONCLUSIVE_COST = 18.0
_MIN_RESPELLING_GAIN = 5
"""Real words are respelled into no title only if that finds this many times more, and this many at least."""


def select_interpretation(evidence: Evidence, typed: Interpretation, count: int) -> Interpretation:
    """Return the best interpretation of `typed`, which has `count` matches and is no record's title.

    If none has a match, return the words to search for as a subject question.
    """
    request = remove_request_wording(evidence, typed, count)
    if best := _correct_request(evidence, typed, request, count):
        return best
    if len(request.words) > _MAX_REQUEST_LENGTH:
        request = typed
    elif request is typed:
        request = remove_request_wording(evidence, typed, 0, is_eager=True)
        if request is not typed and (best := _correct_request(evidence, typed, request, 0)):
            return best
    return respell_unknown_words(evidence, request)


def _correct_request(
    evidence: Evidence, typed: Interpretation, request: Interpretation, count: int
) -> Interpretation | None:
    """Return the best interpretation of `request` that has matches. `count` is that of `typed`."""
    request = remove_author_marker(evidence, request)
    if request is not typed:
        count = evidence.count_records(request)
    source = add_other_names(evidence, request)
    if source is request:
        source = add_qualifiers(evidence, request, count)
    if source is not request:
        count = evidence.count_records(source)
    if (
        (source is not typed and count and evidence.find_known_item([source]))
        or evidence.is_convincing(source, count)
        or len(source.words) > _MAX_WORDS_TO_CORRECT
    ):
        return source if count else None
    best = min(_generate_candidates(evidence, typed, source, count), key=attrgetter("cost"), default=None)
    return (
        best.interpretation
        if best and (count or best.cost < _compute_subject_cost(evidence, source))
        else None
    )


def _compute_subject_cost(evidence: Evidence, source: Interpretation) -> float:
    """Return the cost of taking `source` for a subject question, whose words no one record need have."""
    pairs = zip(source.words, evidence.count_matches(source.clauses), strict=True)
    return _SUBJECT_COST + sum(
        STOP_WORD_COST if word.is_stop_word else evidence.get_surprisal(doc_freq) for word, doc_freq in pairs
    )


def _generate_candidates(
    evidence: Evidence, typed: Interpretation, source: Interpretation, count: int
) -> Iterator[Candidate]:
    """Yield `source`, if `count` is not 0, and those of its corrections that have matches."""
    if count:
        yield Candidate(evidence.compute_cost(source), source)
    number_forms = list(islice(generate_number_forms(source), _MAX_NUMBER_FORMS))
    if number_forms and (title := evidence.find_known_item(number_forms)):
        yield Candidate(KNOWN_ITEM_COST + _NUMBER_FORM_COST, title)
        return
    if not count:
        yield from _create_candidates(evidence, number_forms, _NUMBER_FORM_COST)
        yield from _create_candidates(evidence, generate_completions(evidence, source), _COMPLETION_COST)
    doc_freqs, may_align = evidence.count_matches(source.clauses), not source.words[0].clause.field
    has_unknown_word = 0 in doc_freqs
    if may_align and not has_unknown_word:
        alignments = align_titles(evidence, typed.words, source, source, doc_freqs)
        yield from alignments
        # Scanning the dictionary for each real word takes long, and an alignment finds most such errors.
        if any(cost <= _MAX_CONCLUSIVE_COST for cost, _ in alignments):
            return
    respellings = generate_respellings(evidence, source, doc_freqs)
    # What looked like a year may be part of the title.
    unqualified = [replace(item, qualifiers=()) for item in respellings if item.qualifiers]
    if title := evidence.find_known_item([*unqualified, *respellings]):
        yield Candidate(KNOWN_ITEM_COST + EDIT_COST * count_edits(title), title)
        return
    respelled = [
        Candidate(EDIT_COST * count_edits(item) + evidence.compute_cost(item), item)
        for item in respellings
        if evidence.count_records(item) >= _MIN_RESPELLING_GAIN * max(count, not has_unknown_word)
        or (not count and evidence.matches_title_and_author(item))
    ]
    yield from respelled
    if may_align and has_unknown_word:
        likeliest = min(respelled, key=attrgetter("cost")).interpretation if respelled else source
        yield from align_titles(evidence, typed.words, source, likeliest, doc_freqs)
    if not count:
        yield from _generate_omissions(evidence, source, doc_freqs)


def _create_candidates(
    evidence: Evidence, interpretations: Sequence[Interpretation], change_cost: float
) -> Iterator[Candidate]:
    """Yield those of `interpretations` that have matches, with `change_cost` added to their costs."""
    counts = evidence.count_matches([item.query for item in interpretations])
    for item in compress(interpretations, counts):
        yield Candidate(change_cost + evidence.compute_cost(item), item)


def omit_stop_words(source: Interpretation) -> Interpretation:
    """Return `source` without those of its stop words that may be omitted."""
    return source.omit_words(
        {word.position for word in source.words if word.is_stop_word and not word.is_verbatim}
    )


def _generate_omissions(
    evidence: Evidence, source: Interpretation, doc_freqs: Sequence[int]
) -> Iterator[Candidate]:
    """Yield `source` without its stop words, or without its one unknown word, if it then has matches."""
    unknown = [
        word
        for word, doc_freq in zip(source.words, doc_freqs, strict=True)
        if not (doc_freq or word.is_stop_word or word.is_verbatim)
    ]
    # The parts of an unknown compound may well fit.
    if len(unknown) > 1 or any(" " in word.text for word in unknown):
        return
    known = source.omit_words({word.position for word in unknown})
    cost = (OMISSION_COST + evidence.get_surprisal(0)) * len(unknown)
    for item in (known, omit_stop_words(known)):
        if (
            item.omitted
            and any(not word.is_stop_word for word in item.title_words)
            and evidence.count_records(item)
        ):
            stop_word_count = len(item.omitted) - len(unknown)
            yield Candidate(cost + STOP_WORD_COST * stop_word_count + evidence.compute_cost(item), item)
            return
