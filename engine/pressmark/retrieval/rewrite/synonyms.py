"""Find the thesaurus concepts that a query's words name, and from them other forms and narrower terms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

lazy from rapidfuzz.distance import OSA

from pressmark.analysis.heading_forms import TermSequence, get_match_forms, get_query_forms, singularize_terms
from pressmark.analysis.sort_keys import make_filing_key
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.errors import InputError
from pressmark.i18n import tr
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.query.ast import CompoundQuery, PhraseQuery, Query, TermQuery
from pressmark.query.builders import make_disjunction
from pressmark.records.parse_results import Concept
from pressmark.retrieval.plan import Variant

MAX_NARROWER_TERMS = 1_000
_MAX_FORM_LENGTH = 12
_MAX_CONCEPTS = 8
_MIN_STEMMED_LENGTH = 3
_MAX_SPELLING_DISTANCE = 0.25


class ExpansionOptions(NamedTuple):
    """Which variants to propose for a query."""

    text: str
    is_free_text: bool
    """The query has no syntax, so its clauses are adjacent and its phrases were not quoted."""
    other_forms: bool
    narrower: bool
    verbatim_terms: frozenset[str]
    """The terms that get no other spelling."""


def generate_thesaurus_variants(
    thesaurus: ThesaurusReader, clauses: Sequence[Query], are_adjacent: bool, options: ExpansionOptions
) -> Iterator[tuple[range, Variant]]:
    """Yield variants with the indexes of the `clauses` that they may replace. Phrases get no other forms."""
    for indexes, words, concepts in _find_longest_forms(thesaurus, clauses, are_adjacent):
        is_quoted = not options.is_free_text and any(
            isinstance(clauses[index], PhraseQuery) for index in indexes
        )
        for index in indexes if options.other_forms and len(indexes) > 1 else ():
            if isinstance(word := clauses[index], TermQuery):
                yield from (
                    (range(index, index + 1), variant) for variant in _generate_spellings(thesaurus, word)
                )
        # A form that many headings share, such as a common name, identifies none of them.
        for concept in concepts if len(concepts) <= _MAX_CONCEPTS else ():
            if options.other_forms and not is_quoted:
                yield from ((indexes, variant) for variant in _generate_other_forms(concept, words))
            if options.narrower:
                yield from ((indexes, variant) for variant in _generate_narrower(thesaurus, concept, words))


def _get_words(clause: Query) -> tuple[TermQuery, ...]:
    """Return the words of `clause`, or none if it cannot be part of a heading."""
    match clause:
        case TermQuery():
            return (clause,)
        case CompoundQuery(terms, _, field) | PhraseQuery(terms, field, truncated=False):
            return tuple(TermQuery(term, field) for term in terms)
    return ()


def _has_only_stop_words(terms: TermSequence) -> bool:
    return all(term in STOP_WORDS or (len(term) == 1 and term.isascii()) for term in terms)


def _create_clause(heading: str, field: str | None, is_name: bool) -> Query:
    """Return the query for `heading` in `field`. Names and acronyms are not stemmed."""
    return make_disjunction(
        PhraseQuery(terms, field)
        if is_name or heading.isupper() or max(map(len, terms)) < _MIN_STEMMED_LENGTH
        else TermQuery(terms[0], field)
        if len(terms) == 1
        else CompoundQuery(terms, "".join(terms), field)
        for terms in get_match_forms(heading, is_name=is_name)
        if not _has_only_stop_words(terms)
    )


def _is_matched_by(heading: str, terms: TermSequence, is_name: bool) -> bool:
    """Return whether the query's `terms` match `heading` without expansion."""
    return any(
        set(singularize_terms(terms)) <= set(singularize_terms(form))
        for form in get_match_forms(heading, is_name=is_name)
    )


def _generate_other_forms(concept: Concept, words: tuple[TermQuery, ...]) -> Iterator[Variant]:
    """Yield the heading and see-from forms of `concept` that `words` do not match already."""
    terms, is_name = tuple(word.term for word in words), concept.field == "author"
    text, heading = f"“{' '.join(terms)}”", f"“{concept.heading}”"
    names_heading = not get_query_forms(concept.heading, is_name=is_name).isdisjoint(
        (terms, singularize_terms(terms))
    )
    for form in (concept.heading, *(() if concept.one_way else concept.see_from)):
        if _is_matched_by(form, terms, is_name) or (names_heading and form == concept.heading):
            continue
        if form == concept.heading:
            relation = tr(t"the vocabulary's heading for {text}")
        else:
            relation = tr(t"another form of the heading {heading}") + tr(t", as {text} is") * (
                not names_heading
            )
        yield Variant(
            _create_clause(form, words[0].field, is_name), words, f"“{form}”, {relation}", is_heading=True
        )


def _generate_narrower(
    thesaurus: ThesaurusReader, concept: Concept, words: tuple[TermQuery, ...]
) -> Iterator[Variant]:
    """Yield every descendant of `concept`. Raise `InputError` for more than `MAX_NARROWER_TERMS`."""
    headings, visited = [concept.heading], {make_filing_key(concept.heading)}
    for broader in headings:
        for heading in thesaurus.find_narrower(broader):
            if (key := make_filing_key(heading)) not in visited:
                visited.add(key)
                headings.append(heading)
        if len(headings) > MAX_NARROWER_TERMS + 1:
            raise InputError(
                t"“{concept.heading}” has more than {MAX_NARROWER_TERMS:,} narrower terms."
                t" Start from one of them."
            )
    for heading in headings[1:]:
        label = tr(t"“{heading}”, a narrower term of “{concept.heading}”")
        yield Variant(_create_clause(heading, words[0].field, is_name=False), words, label, is_heading=True)


def _find_longest_forms(
    thesaurus: ThesaurusReader, clauses: Sequence[Query], are_adjacent: bool
) -> Iterator[tuple[range, tuple[TermQuery, ...], list[Concept]]]:
    """Yield the indexes, words and concepts of each longest match: "heart attack", but not its "attack"."""
    clause_words, covered = list(map(_get_words, clauses)), 0
    for start in range(len(clauses)):
        max_stop = min(start + (_MAX_FORM_LENGTH if are_adjacent else 1), len(clauses))
        for stop in range(max_stop, max(start, covered), -1):
            words = tuple(word for group in clause_words[start:stop] for word in group)
            terms = tuple(word.term for word in words)
            is_contiguous = all(clause_words[start:stop]) and len({word.field for word in words}) == 1
            if (
                is_contiguous
                and not _has_only_stop_words(terms)
                and (concepts := thesaurus.find_concepts(terms))
            ):
                yield range(start, stop), words, concepts
                covered = stop
                break


def _generate_spellings(thesaurus: ThesaurusReader, word: TermQuery) -> Iterator[Variant]:
    """Yield what a word within a longer form may still match: "color" for "colour television"."""
    for concept in thesaurus.find_concepts((word.term,))[:_MAX_CONCEPTS]:
        for variant in _generate_other_forms(concept, (word,)):
            other = variant.clause
            if (
                isinstance(other, TermQuery)
                and OSA.normalized_distance(word.term, other.term) <= _MAX_SPELLING_DISTANCE
            ):
                yield variant
