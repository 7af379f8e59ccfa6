"""What to match and what to score for one request, as data that any backend can execute."""

from collections.abc import Mapping
from enum import StrEnum, auto
from functools import cached_property
from string.templatelib import Template
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pressmark.i18n import tr
from pressmark.query.ast import AndQuery, Query, TermQuery, WildcardQuery
from pressmark.query.builders import is_filter_clause, make_conjunction, make_disjunction
from pressmark.query.filters import NO_FILTERS, FilterSet
from pressmark.query.terms import iter_scored_terms
from pressmark.records.names import Contributor
from pressmark.retrieval.changes import QueryChange
from pressmark.retrieval.clauses import Clause, Intersection, MatchScope, RecordKeys, TitleQuery

type TermLeaf = TermQuery | WildcardQuery


class Person(NamedTuple):
    """An author whom the text names."""

    contributor: Contributor
    works: Query


class RequestedWord(NamedTuple):
    """A typed word, and what satisfies it."""

    text: str
    query: Query


class ParsedQuery(Struct, frozen=True):
    """One interpretation of a request's text."""

    query: Query
    text: str = ""
    is_free_text: bool = False
    """The text has no query syntax, and might be a title."""
    alternative_text: str | None = None
    """Text that asks for the other interpretation of a query such as DNA OR RNA."""
    is_also_title: bool = False
    """The text is parsed as operators, but some record also has it as its title."""
    identifiers: Query | None = None
    """The part of the query that takes the text for an ISBN or the like, if any record carries that."""
    near_title: str = ""
    """The key of a title that the text nearly is."""
    qualifiers: tuple[Variant, ...] = ()
    """Conditions, such as a year, that a record may meet instead of having some of the words."""
    person: Person | None = None


class Variant(Struct, frozen=True):
    """A clause that may match in place of some adjacent words of the query."""

    clause: Query
    replaced_words: tuple[TermQuery, ...]
    label: str
    """Completes "It has"."""
    is_scored: bool = False
    """The clause is one word, scored like a typed one. Otherwise it earns a constant boost."""
    is_heading: bool = False
    """It comes from the thesaurus, so it also boosts a record that has the replaced words."""
    exclusive_fraction: float = 1.0
    """The fraction of a scored clause's records that lack the replaced words. "Water-quality" has both."""
    change: QueryChange | None = None
    """How to tell the user, for a variant that is more than another spacing."""


class Feedback(Struct, frozen=True):
    """The outcome of relevance feedback."""

    added_terms: Mapping[str, float] = {}
    reinforced_terms: Mapping[str, float] = {}
    """The weight that typed terms gain."""
    relevant_doc_ids: tuple[int, ...] = ()
    """The records that the user marked, ascending."""

    def get_words(self) -> list[TermQuery]:
        """Return the added terms as weighted query words."""
        return [TermQuery(term, None, weight) for term, weight in self.added_terms.items()]

    def expand_query(self, query: Query) -> Query:
        """Return `query` with the added terms as alternatives. Its exclusions and filters still apply."""
        positive, restrictions = split_restrictions(query)
        return make_conjunction(
            (
                make_disjunction([make_conjunction(positive)] * bool(positive) + [*self.get_words()]),
                *restrictions,
            )
        )


class TermKind(StrEnum):
    """Where a scored term comes from."""

    TYPED = auto()
    CATENATED = auto()
    """The closed form of a typed compound, or of adjacent typed words."""
    VARIANT = auto()
    """Another spelling of a typed word."""
    FEEDBACK = auto()


class PlanTerm(Struct, frozen=True):
    """A word or pattern that the ranker scores."""

    leaf: TermLeaf
    """With a boost of 1."""
    kind: TermKind
    text: str
    """For display. The parts of a catenated term are separated by spaces."""
    weight: float
    """Summed over the term's occurrences in the query."""
    query_frequency: int = 1
    feedback_weight: float = 0.0
    variant: Variant | None = None
    """The expansion that added the term."""

    @property
    def label(self) -> str:
        """The term's name in explanations."""
        label = self.text + _LABEL_SUFFIXES[self.kind]
        return f"{self.leaf.field}:{label}" if self.leaf.field else label


_LABEL_SUFFIXES = {
    TermKind.TYPED: "",
    TermKind.CATENATED: " (joined)",
    TermKind.VARIANT: " (variant)",
    TermKind.FEEDBACK: " (added)",
}


class BoostKind(StrEnum):
    """What a boost rewards."""

    IDENTIFIER = auto()
    TITLE = auto()
    EXACT_FORM = auto()
    TYPED_WORDS = auto()
    """Having the typed words where a variant would also have matched."""
    VARIANT = auto()
    QUALIFIER = auto()
    AUTHOR = auto()


class BoostClause(Struct, frozen=True, eq=False):
    """Adds `weight` times the score range of `words` to the score of each record that matches `clause`."""

    kind: BoostKind
    clause: Clause
    weight: float
    words: tuple[TermQuery, ...]
    """Empty for the whole query. Of the `VARIANT` boosts that share a word, a record earns only the first."""
    label: Template | str
    """Like `reason`, it is translated only when it is shown."""
    reason: Template | str = ""
    """Completes "This record comes first because". Empty if it is not worth a mention."""
    variant: Query | None = None
    """What the records have in place of `words`."""

    @property
    def term_leaf(self) -> TermLeaf | None:
        """The term whose score contribution includes this boost, or None if it is listed separately."""
        is_part_of_term = self.kind in (BoostKind.EXACT_FORM, BoostKind.TYPED_WORDS)
        return remove_boost(self.words[0]) if is_part_of_term else None


class Fallback(NamedTuple):
    """How to find the records that have only some of the words."""

    query: Query
    """Matches any of them."""
    words: tuple[RequestedWord, ...]
    """Those that are worth naming when a record lacks them."""
    is_needed: bool
    """The plan matches no record, whatever the filters."""


class QueryPlan(Struct, frozen=True, eq=False, dict=True):
    """Which records a search matches, and the terms and boosts that score them."""

    scope: MatchScope
    parsed: ParsedQuery
    content_query: Query
    """The parsed query without its query stop words."""
    required_query: Query
    """What the ranker requires of a record, before expansion."""
    expanded_query: Query
    """The clauses of `required_query`, each with its variants."""
    match_clause: Clause
    """The matches before `filters` and `within` apply."""
    terms: tuple[PlanTerm, ...]
    boosts: tuple[BoostClause, ...] = ()
    variants: tuple[Variant, ...] = ()
    title: TitleQuery | None = None
    is_relaxed: bool = False
    """No record has every word, so `match_clause` asks for fewer."""
    changes: tuple[QueryChange, ...] = ()
    optional_words: tuple[RequestedWord, ...] = ()
    """The typed words that a match may lack."""
    fallback: Fallback | None = None
    """None if the request is to be obeyed to the letter, or has matches and does not ask for `closest`."""
    sort: str | None = None
    """The order that the text asks for."""
    feedback: Feedback = Feedback()
    filters: FilterSet = NO_FILTERS
    within: RecordKeys | None = None
    excluded: Clause | None = None
    """Records that another result lists already. Like `filters`, it affects no score."""

    @cached_property
    def typed_leaves(self) -> tuple[TermLeaf, ...]:
        """The distinct words and patterns that the query asks for, in order."""
        return get_typed_leaves(self.parsed.query)

    @cached_property
    def filtered_clause(self) -> Clause:
        """The records that the search finds."""
        return self.restrict_clause(self.match_clause)

    def restrict_clause(self, clause: Clause) -> Clause:
        """Return `clause` limited to the records that pass `filters`, `within` and `excluded`."""
        limits = [limit for limit in (self.filters, self.within) if limit]
        excluded = (self.excluded,) if self.excluded else ()
        return Intersection((clause, *limits), excluded) if limits or excluded else clause


def quote_term(text: str, kind: str) -> str:
    """Return a term's display text in quotation marks, for a sentence."""
    return tr(t"“{text}” joined") if kind == TermKind.CATENATED else f"“{text}”"


def remove_boost(leaf: TermLeaf) -> TermLeaf:
    """Return `leaf` with a boost of 1."""
    return leaf if leaf.boost == 1 else replace(leaf, boost=1.0)


def get_typed_leaves(query: Query) -> tuple[TermLeaf, ...]:
    """Return the distinct words and patterns of `query` that are not excluded, without their boosts."""
    return tuple(dict.fromkeys(map(remove_boost, iter_scored_terms(query))))


def get_conjuncts(query: Query) -> tuple[Query, ...]:
    """Return the top-level clauses that `query` requires."""
    return query.clauses if isinstance(query, AndQuery) else (query,)


def split_restrictions(query: Query) -> tuple[list[Query], list[Query]]:
    """Return the conjuncts of `query` that ask for something, and those that only exclude or filter."""
    clauses = get_conjuncts(query)
    return [clause for clause in clauses if not is_filter_clause(clause)], list(
        filter(is_filter_clause, clauses)
    )
