"""Expand a query with other ways of writing the same thing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.analysis.stemming import get_stemmer_id, stem_term
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.i18n import tr
from pressmark.query.ast import AndQuery, NotQuery, OrQuery, PhraseQuery, Query, TermQuery
from pressmark.query.builders import make_disjunction
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.changes import ChangeKind, QueryChange
from pressmark.retrieval.clauses import Intersection, MatchScope
from pressmark.retrieval.plan import Variant
from pressmark.retrieval.rewrite.orthography import (
    generate_spellings,
    get_contextual_equivalents,
    list_regional_spellings,
)
from pressmark.retrieval.rewrite.synonyms import ExpansionOptions, generate_thesaurus_variants
from pressmark.retrieval.wording import load_wording
from pressmark.util.cancellation import check_cancelled

_MIN_PART_LENGTH = 3
_PREFIXES = frozenset(("e", "x", "o", "co", "de", "re", "un", "mc", "on", "up", "out", "over", "under"))
_PARTICLES = frozenset(("up", "out", "off", "over"))
_MAX_INITIALS = 4
_WORD_CACHE_SIZE = 4096
_ENGLISH = get_stemmer_id("eng")
_LETTERS_THEN_DIGITS = re.compile(r"([a-z]{2,})([0-9]+)")


type _Form = tuple[str, ...]
"""The adjacent terms of another way to write a word."""
type _WordPair = tuple[int, TermQuery, TermQuery]


class _Branch(NamedTuple):
    """A conjunction or disjunction with the variants that are proposed for its clauses."""

    query: AndQuery | OrQuery
    children: dict[int, _Branch]
    """By clause index, for the clauses that are branches themselves or negate something."""
    proposals: list[tuple[range, Variant]]
    """Each variant with the indexes of the clauses that it may replace."""

    def iterate_variants(self, *, with_exclusions: bool) -> Iterator[Variant]:
        """Yield the proposed variants, those under a negation only `with_exclusions`."""
        for index, child in self.children.items():
            if with_exclusions or not isinstance(self.query.clauses[index], NotQuery):
                yield from child.iterate_variants(with_exclusions=with_exclusions)
        yield from (variant for _, variant in self.proposals)

    def build_query(self, confirmed: Mapping[Variant, Variant]) -> Query:
        """Return the query in which each clause has its `confirmed` variants as alternatives."""
        choices = [[clause] for clause in self.query.clauses]
        for index, child in self.children.items():
            query = child.build_query(confirmed)
            choices[index] = [NotQuery(query) if isinstance(self.query.clauses[index], NotQuery) else query]
        for indexes, variant in self.proposals:
            for index in indexes if variant in confirmed else ():
                choices[index].append(variant.clause)
        return type(self.query)(
            tuple(choice[0] if len(choice) == 1 else make_disjunction(choice) for choice in choices)
        )


def expand_query(
    backend: SearchBackend, scope: MatchScope, query: Query, options: ExpansionOptions
) -> tuple[Query, tuple[Variant, ...]]:
    """Return the query to match, and the variants that add records to it.

    Exclusions are expanded too, so that NOT removes exactly what its operand matches.
    """
    root = _propose_variants(backend, scope, query, options)
    proposed = list(root.iterate_variants(with_exclusions=True))
    if not (confirmed := proposed and _confirm_variants(backend, scope, proposed)):
        return root.query, ()
    positive = dict.fromkeys(root.iterate_variants(with_exclusions=False))
    return root.build_query(confirmed), tuple(
        confirmed[variant] for variant in positive if variant in confirmed
    )


def _propose_variants(
    backend: SearchBackend, scope: MatchScope, query: Query, options: ExpansionOptions
) -> _Branch:
    """Return `query` as a branch with the variants that spelling rules and the thesaurus propose."""
    branch = query if isinstance(query, (AndQuery, OrQuery)) else AndQuery((query,))
    children = {
        index: _propose_variants(
            backend, scope, clause.clause if isinstance(clause, NotQuery) else clause, options
        )
        for index, clause in enumerate(branch.clauses)
        if isinstance(clause, (AndQuery, OrQuery, NotQuery))
    }
    are_adjacent = options.is_free_text or isinstance(branch, AndQuery)
    proposals: list[tuple[range, Variant]] = []
    if options.other_forms:
        proposals += _generate_form_variants(backend, scope, branch.clauses, are_adjacent, options)
    if thesaurus := backend.terms.thesaurus:
        proposals += generate_thesaurus_variants(thesaurus, branch.clauses, are_adjacent, options)
    return _Branch(branch, children, proposals)


def _confirm_variants(
    backend: SearchBackend, scope: MatchScope, variants: Sequence[Variant]
) -> dict[Variant, Variant]:
    """Map each of `variants` that finds a record to itself, with its `exclusive_fraction` if it is scored."""
    counts = backend.count_matches([variant.clause for variant in variants], scope)
    doc_counts = {
        variant: doc_count for variant, doc_count in zip(variants, counts, strict=True) if doc_count
    }
    if not (confirmed := {variant: variant for variant in doc_counts}):
        return confirmed
    scored = [variant for variant in doc_counts if variant.is_scored]
    exclusive = [Intersection((variant.clause,), (AndQuery(variant.replaced_words),)) for variant in scored]
    for variant, exclusive_count in zip(scored, backend.count_matches(exclusive, scope), strict=True):
        if exclusive_count:
            confirmed[variant] = replace(variant, exclusive_fraction=exclusive_count / doc_counts[variant])
        else:
            del confirmed[variant]
    return confirmed


def _generate_form_variants(
    backend: SearchBackend,
    scope: MatchScope,
    clauses: Sequence[Query],
    are_adjacent: bool,
    options: ExpansionOptions,
) -> Iterator[tuple[range, Variant]]:
    """Yield other spacings and spellings, each with the indexes of the `clauses` that it may replace."""
    words = [
        (index, clause, dict(generate_spellings(clause.term, options.text)))
        for index, clause in enumerate(clauses)
        if isinstance(clause, TermQuery)
    ]
    forms = [form for _, word, _ in words for form in _list_forms(word.term)]
    forms += [(form,) for _, _, spellings in words for form in spellings]
    possible = backend.filter_phrases(forms) if forms else set()
    for index, word, spellings in words:
        check_cancelled()
        for variant in _generate_word_variants(scope, word, spellings, possible, options):
            yield range(index, index + 1), variant
    if are_adjacent:
        pairs = list(_iterate_word_pairs(clauses))
        yield from _generate_catenations(backend, pairs)
        yield from _generate_catenated_initials(clauses)
        yield from _generate_contextual_variants(pairs)


def _can_join(first: str, second: str, min_length: int) -> bool:
    """A stop word joins only as a prefix or a particle, so that "in form" is not "inform"."""
    return (first in _PREFIXES or (len(first) >= min_length and first not in STOP_WORDS)) and (
        second in _PARTICLES or (len(second) >= min_length and second not in STOP_WORDS)
    )


def _list_splits(term: str) -> Sequence[_Form]:
    """Return the pairs of words that `term` may be a catenation of."""
    if match := _LETTERS_THEN_DIGITS.fullmatch(term):
        return [match.groups()]
    cuts = range(1, len(term) - 1) if term.isalpha() and term not in STOP_WORDS else ()
    return [parts for cut in cuts if _can_join(*(parts := (term[:cut], term[cut:])), _MIN_PART_LENGTH)]


@lru_cache(_WORD_CACHE_SIZE)
def _list_forms(term: str) -> Sequence[_Form]:
    """Return the splits of `term`, and its regional spellings."""
    return [*_list_splits(term), *zip(list_regional_spellings(term), strict=True)]


def _generate_word_variants(
    scope: MatchScope,
    word: TermQuery,
    spellings: Mapping[str, str],
    possible: set[_Form],
    options: ExpansionOptions,
) -> Iterator[Variant]:
    """Yield "data base" for "database", "labor" for "labour", and "department" for "dept".

    Splits and spellings must be among `possible`. `spellings` come from `generate_spellings`.
    """
    term, regional_spellings = word.term, list[str]()
    for form in filter(possible.__contains__, _list_forms(term)):
        if len(form) == 1:
            regional_spellings += form
        else:
            yield Variant(
                PhraseQuery(form, word.field), (word,), tr(t"“{term}” written as “{' '.join(form)}”")
            )
    if 1 < len(term) <= _MAX_INITIALS and term.isalpha() and term not in STOP_WORDS:
        yield from _generate_initials(scope, word, term.upper() in options.text)
    for text, difference in spellings.items():
        if (text,) in possible:
            yield Variant(TermQuery(text, word.field), (word,), tr(t"“{term}” {difference}, as “{text}”"))
    if term in options.verbatim_terms:
        return
    for text in (*regional_spellings, *load_wording().abbreviations.get(term, ())):
        label, change = tr(t"“{term}” written as “{text}”"), QueryChange(ChangeKind.VARIANT, term, text)
        if " " in text:
            yield Variant(PhraseQuery(tuple(text.split()), word.field), (word,), label, change=change)
        else:
            yield Variant(TermQuery(text, word.field), (word,), label, is_scored=True, change=change)


def _generate_initials(scope: MatchScope, word: TermQuery, is_upper_case: bool) -> Iterator[Variant]:
    """Yield "J. R. R." for "jrr"."""
    term = word.term
    if is_upper_case:
        yield Variant(PhraseQuery(tuple(term), word.field), (word,), tr(t"“{term}” as separate initials"))
    # Four letters with a vowel after the first are a word.
    elif (len(term) < _MAX_INITIALS or set(term[1:]).isdisjoint("aeiou")) and (
        scope.resolve_fields("author")[0] in scope.resolve_fields(word.field)
    ):
        yield Variant(PhraseQuery(tuple(term), "author"), (word,), tr(t"“{term}” as an author's initials"))


def _iterate_word_pairs(clauses: Sequence[Query]) -> Iterator[_WordPair]:
    """Yield each two adjacent words in the same field, after the index of the first."""
    for index, (first, second) in enumerate(pairwise(clauses)):
        if isinstance(first, TermQuery) and isinstance(second, TermQuery) and first.field == second.field:
            yield index, first, second


def _generate_contextual_variants(pairs: Sequence[_WordPair]) -> Iterator[tuple[range, Variant]]:
    """Yield "twelve years" for "12 years", and "Richard III" for "richard 3"."""
    equivalents = get_contextual_equivalents()
    for start, first, second in pairs:
        for index, word in enumerate((first, second), start):
            for form in equivalents.get(word.term, ()):
                parts = (form, second.term) if index == start else (first.term, form)
                label = tr(t"“{first.term} {second.term}” written as “{' '.join(parts)}”")
                yield range(index, index + 1), Variant(PhraseQuery(parts, word.field), (word,), label)


def _catenate_words(words: tuple[TermQuery, ...]) -> Variant:
    parts = [word.term for word in words]
    label = tr(t"“{' '.join(parts)}” written as one word")
    return Variant(TermQuery("".join(parts), words[0].field), words, label, is_scored=True)


def _generate_catenations(
    backend: SearchBackend, pairs: Sequence[_WordPair]
) -> Iterator[tuple[range, Variant]]:
    """Yield "database" for "data base", and "7.5" for "7 5"."""
    joined = [first.term + second.term for _, first, second in pairs if _can_join(first.term, second.term, 1)]
    possible = backend.terms.filter_stemmed(joined) if joined else ()
    for index, first, second in pairs:
        catenated = first.term + second.term
        if catenated.isdigit():
            decimal = f"{first.term}.{second.term}"
            label = tr(t"“{first.term} {second.term}” written as “{decimal}”")
            yield range(index, index + 2), Variant(TermQuery(decimal, first.field), (first, second), label)
        elif (
            catenated in possible
            and _can_join(first.term, second.term, 1)
            # Catenating "united s" would give only one more form of "united".
            and stem_term(_ENGLISH, catenated) != stem_term(_ENGLISH, first.term)
        ):
            yield range(index, index + 2), _catenate_words((first, second))


def _generate_catenated_initials(clauses: Sequence[Query]) -> Iterator[tuple[range, Variant]]:
    """Yield "JRR" for "j r r"."""
    letters = {
        index: clause
        for index, clause in enumerate(clauses)
        if isinstance(clause, TermQuery) and len(clause.term) == 1 and clause.term.isalpha()
    }
    for start in [index for index in letters if index - 1 not in letters]:
        indexes = range(start, next(index for index in count(start) if index not in letters))
        if len(indexes) > 1:
            yield indexes, _catenate_words(tuple(letters[index] for index in indexes))
