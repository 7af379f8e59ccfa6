"""Replace the plan for a text as it was typed by the plan for its best interpretation."""

import copy
from collections.abc import Iterable
from functools import cached_property

from msgspec.structs import replace

from pressmark.query.ast import CompoundQuery, PhraseQuery, TermQuery
from pressmark.query.bare_identifiers import detect_identifiers
from pressmark.query.builders import make_conjunction, make_disjunction
from pressmark.query.terms import iter_scored_terms
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.boosts import create_boosts
from pressmark.retrieval.changes import ChangeKind, QueryChange
from pressmark.retrieval.clauses import KnownItem, TitleMatch, TitleQuery, Union
from pressmark.retrieval.interpretation.candidate import Interpretation, Qualifier, Word
from pressmark.retrieval.interpretation.evidence import Evidence
from pressmark.retrieval.interpretation.person import find_person
from pressmark.retrieval.interpretation.qualifiers import add_other_names, add_qualifiers, parse_year
from pressmark.retrieval.interpretation.request_wording import remove_author_marker
from pressmark.retrieval.interpretation.selection import omit_stop_words, select_interpretation
from pressmark.retrieval.interpretation.syntax import (
    has_only_words,
    has_operators,
)
from pressmark.retrieval.known_item import get_clause_terms
from pressmark.retrieval.plan import (
    BoostClause,
    Fallback,
    Person,
    QueryPlan,
    RequestedWord,
    Variant,
    get_conjuncts,
)
from pressmark.retrieval.query_terms import create_query_terms
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.wording import normalize_phrase


def get_verbatim_terms(request: SearchRequest) -> frozenset[str]:
    """Return the terms of `request.verbatim`."""
    return frozenset(term for text in request.verbatim for term in normalize_phrase(text).split())


def add_undo(request: SearchRequest, changes: Iterable[QueryChange]) -> tuple[QueryChange, ...]:
    """Return `changes`, each with the options that make `request` take its words as typed."""
    return tuple(
        copy.replace(change, undo={"verbatim": (*request.verbatim, change.words)}) for change in changes
    )


class Reinterpreter:
    """Derives other plans from `typed_plan`, which requires every clause of its query."""

    def __init__(self, backend: SearchBackend, request: SearchRequest, typed_plan: QueryPlan) -> None:
        self._request, self._plan = request, typed_plan
        self._evidence = Evidence(backend, typed_plan.scope)

    @cached_property
    def typed_count(self) -> int:
        """The number of matches of the text as typed, whatever the filters."""
        return self._evidence.count_matches([self._plan.match_clause])[0]

    def _create_typed(self) -> Interpretation | None:
        """Return the words as they were typed, or None unless the query is a conjunction of words."""
        parsed, words, verbatim = self._plan.parsed, list[Word](), get_verbatim_terms(self._request)
        pairs = zip(get_conjuncts(parsed.query), get_conjuncts(self._plan.expanded_query), strict=False)
        for position, (clause, expanded) in enumerate(pairs):
            if not isinstance(clause, (TermQuery, CompoundQuery, PhraseQuery)):
                return None
            terms, is_quoted = (
                get_clause_terms(clause),
                isinstance(clause, PhraseQuery) and not parsed.is_free_text,
            )
            words.append(
                Word(position, clause, expanded, " ".join(terms), is_quoted or verbatim.issuperset(terms))
            )
        return Interpretation(tuple(words)) if words else None

    def plan_title_by_author(self) -> QueryPlan:
        """Return the plan for free text that is obeyed to the letter, but for the "by" before an author."""
        typed = self._create_typed()
        if typed and (selected := remove_author_marker(self._evidence, typed)) is not typed:
            return self._create_plan(selected, self._plan.title)
        return self._plan

    def plan_free_text(self) -> QueryPlan:
        """Return the plan for the best interpretation of free text, with its fallback."""
        evidence, plan, title = self._evidence, self._plan, self._plan.title
        if not (typed := self._create_typed()):
            return plan
        if self.typed_count and title and evidence.count_matches([KnownItem(title, tuple(TitleMatch))])[0]:
            first_word, *other_words = typed.words
            if parse_year(first_word.text) and not (other_words or first_word.is_verbatim):
                return self._exclude_imprint(first_word)
            selected = add_other_names(evidence, remove_author_marker(evidence, typed))
        elif (selected := select_interpretation(evidence, typed, self.typed_count)) is not typed:
            title = None if selected.near_title else evidence.get_title(selected)
        if (person := find_person(evidence, selected)) or selected is not typed:
            plan = self._create_plan(selected, title, person)
        if person and title and evidence.count_matches([KnownItem(title, (TitleMatch.WHOLE_TITLE,))])[0]:
            # One title that is the name leads. Every "Name : a biography" too would bury the works.
            plan = replace(
                plan, boosts=tuple(boost for boost in plan.boosts if not _is_main_title_boost(boost))
            )
        return replace(plan, fallback=self._create_fallback(selected))

    def plan_syntax(self) -> QueryPlan:
        """Return the typed plan, but for a qualifier beside a phrase or a wrong small word in a field."""
        evidence, parsed = self._evidence, self._plan.parsed
        if (
            has_operators(parsed.text)
            or parsed.text.lstrip().startswith("(")
            or not (typed := self._create_typed())
        ):
            return self._plan
        selected, is_one_group = (
            typed,
            parsed.text.count(":") == len({word.clause.field for word in typed.words}) == 1,
        )
        if has_only_words(parsed.query):
            selected = add_qualifiers(evidence, typed, self.typed_count)
        elif is_one_group and not self.typed_count:
            selected = omit_stop_words(typed)
        if selected is typed or len(selected.words) < 2 or not evidence.count_records(selected):
            return self._plan
        return self._create_plan(selected, evidence.get_title(selected))

    def _exclude_imprint(self, word: Word) -> QueryPlan:
        """Return the plan for a title that is a year, `word`, without the records only published then."""
        names = (TEXT_FIELDS[field] for field in self._plan.scope.fields)
        query = make_disjunction(word.restrict_to_field(name).clause for name in names if name != "publisher")
        changes = add_undo(self._request, [QueryChange(ChangeKind.TITLE, word.text)])
        return replace(self._plan, expanded_query=query, match_clause=query, changes=changes)

    def _create_fallback(self, selected: Interpretation) -> Fallback | None:
        """Return how to find the closest records, or None if none is needed or no record can be close."""
        is_needed = not (self.typed_count or self._evidence.count_records(selected))
        if not (is_needed or self._request.options.get("closest")):
            return None
        clauses = dict(zip(selected.words, selected.clauses, strict=True))
        words = sorted((*selected.words, *selected.omitted), key=lambda word: word.position)
        content = [
            RequestedWord(word.text, clauses.get(word, word.expanded))
            for word in words
            if not word.is_stop_word
        ]
        if is_needed:
            # A number that some record happens to have makes nothing close, least of all to an identifier.
            worded = [word.query for word in content if not word.text.replace(" ", "").isdigit()]
            if detect_identifiers(self._plan.parsed.text) or not any(self._evidence.count_matches(worded)):
                return None
        return Fallback(make_disjunction(word.clause for word in words), tuple(content), is_needed)

    def _create_plan(
        self, selected: Interpretation, title: TitleQuery | None, person: Person | None = None
    ) -> QueryPlan:
        """Return the plan for `selected`, which boosts `title` and keeps the typed plan's matches."""
        typed, query = self._plan, make_conjunction(word.clause for word in selected.words)
        qualifiers = tuple(_create_variant(qualifier, selected.words) for qualifier in selected.qualifiers)
        parsed = replace(
            typed.parsed, query=query, near_title=selected.near_title, qualifiers=qualifiers, person=person
        )
        kept_terms = set(iter_scored_terms(query))
        variants = tuple(
            variant for variant in typed.variants if kept_terms.issuperset(variant.replaced_words)
        )
        terms = create_query_terms(query, variants)
        return replace(
            typed,
            parsed=parsed,
            content_query=query,
            required_query=query,
            expanded_query=selected.query,
            match_clause=Union((selected.query, typed.match_clause)) if self.typed_count else selected.query,
            terms=terms,
            boosts=create_boosts(self._request.profile, typed.scope, parsed, title, terms, variants),
            variants=variants,
            title=title,
            is_relaxed=not (self.typed_count or all(word.is_stop_word for word in selected.omitted)),
            changes=add_undo(self._request, selected.iter_changes()),
            optional_words=tuple(RequestedWord(word.text, word.expanded) for word in selected.omitted),
            sort=selected.sort,
        )


def _is_main_title_boost(boost: BoostClause) -> bool:
    return isinstance(boost.clause, KnownItem) and boost.clause.kinds == (TitleMatch.MAIN_TITLE,)


def _create_variant(qualifier: Qualifier, words: Iterable[Word]) -> Variant:
    """Return `qualifier` as a variant of the terms of those of `words` that it stands for."""
    query = make_conjunction(word.clause for word in words if word.position in qualifier.positions)
    terms = (term for term in iter_scored_terms(query) if isinstance(term, TermQuery))
    return Variant(qualifier.clause, tuple(terms), qualifier.label)
