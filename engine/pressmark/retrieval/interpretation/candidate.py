"""One candidate interpretation of free text, and the costs by which candidates are compared.

A cost is in bits: roughly the negated base-2 logarithm of the probability that a reader who meant the
interpretation typed the text. The candidate with the lowest cost wins.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.query.ast import AndQuery, CompoundQuery, PhraseQuery, Query, TermQuery
from pressmark.query.builders import make_disjunction
from pressmark.retrieval.changes import ChangeKind, QueryChange

type WordQuery = TermQuery | CompoundQuery | PhraseQuery

EDIT_COST = 12.0
OMISSION_COST = 4.0
"""Of a run of typed content words that the record lacks, besides their own surprisal."""
STOP_WORD_COST = 3.0
"""Of a stop word that only the text has, or only the title."""


def is_stop_term(term: str) -> bool:
    """Return whether `term` is a stop word or an initial."""
    return term in STOP_WORDS or (len(term) == 1 and term.isascii() and term.isalpha())


class Word(NamedTuple):
    """One token of the text."""

    position: int
    clause: WordQuery
    expanded: Query
    """`clause` with its variants."""
    text: str
    """The terms of `clause`, joined by spaces."""
    is_verbatim: bool
    """It must not be changed or omitted."""
    typed_text: str = ""
    """What was typed, if the word is respelled."""

    @property
    def is_stop_word(self) -> bool:
        return is_stop_term(self.text)

    def respell(self, clause: WordQuery, text: str) -> Word:
        """Return the word with `clause`, whose terms are `text`, in place of what was typed."""
        return Word(self.position, clause, clause, text, False, self.text)

    def restrict_to_field(self, field: str) -> Word:
        """Return the word as a query in `field`."""
        clause = replace(self.clause, field=field)
        return self._replace(clause=clause, expanded=clause)


def join_words(words: Iterable[Word]) -> str:
    """Return the terms of `words`, joined by spaces."""
    return " ".join([word.text for word in words])


class Qualifier(NamedTuple):
    """A condition, such as a year or a format, that a record may meet instead of having some typed words."""

    positions: range
    clause: Query
    change: QueryChange
    label: str
    """Completes "It has"."""


class Interpretation(Struct, frozen=True, dict=True):
    """The words that a record must have, and how they differ from those that were typed."""

    words: tuple[Word, ...]
    qualifiers: tuple[Qualifier, ...] = ()
    request_changes: tuple[QueryChange, ...] = ()
    omitted: tuple[Word, ...] = ()
    near_title: str = ""
    """The key of a title that the text nearly is."""
    sort: str | None = None

    @cached_property
    def clauses(self) -> tuple[Query, ...]:
        """For each of `words`, what satisfies it."""
        conditions = {position: item.clause for item in self.qualifiers for position in item.positions}
        return tuple(
            make_disjunction((word.expanded, conditions[word.position]))
            if word.position in conditions
            else word.expanded
            for word in self.words
        )

    @cached_property
    def query(self) -> Query:
        """The records that the interpretation matches."""
        return AndQuery(self.clauses)

    @cached_property
    def title_words(self) -> tuple[Word, ...]:
        """The words that may make up a title, with an author."""
        qualified = {
            position
            for item in self.qualifiers
            if item.change.kind is not ChangeKind.NAME
            for position in item.positions
        }
        return tuple(word for word in self.words if word.position not in qualified)

    def replace_words(self, replacements: Mapping[int, Word]) -> Self:
        """Return a copy with the words of `replacements` at their positions."""
        return replace(self, words=tuple(replacements.get(word.position, word) for word in self.words))

    def omit_words(self, positions: Container[int]) -> Self:
        """Return a copy without the words at `positions`, or any qualifier that stands for one of them."""
        return replace(
            self,
            words=tuple(word for word in self.words if word.position not in positions),
            omitted=(*self.omitted, *(word for word in self.words if word.position in positions)),
            qualifiers=tuple(
                item for item in self.qualifiers if not any(map(positions.__contains__, item.positions))
            ),
        )

    def iter_changes(self) -> Iterator[QueryChange]:
        """Yield every difference from the typed text. Adjacent omitted words make one change."""
        yield from self.request_changes
        yield from (item.change for item in self.qualifiers)
        for word in self.words:
            if word.typed_text:
                yield QueryChange(ChangeKind.SPELLING, word.typed_text, word.text)
        for _, run in groupby(enumerate(self.omitted), lambda pair: pair[1].position - pair[0]):
            yield QueryChange(ChangeKind.OMISSION, join_words(word for _, word in run))


class Candidate(NamedTuple):
    """An interpretation that matches some record."""

    cost: float
    interpretation: Interpretation
