"""Why a search does not find a record, and the changes that would."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from rapidfuzz import process
from rapidfuzz.distance import OSA

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.explain import suggestions
from pressmark.explain.messages import (
    describe_changes,
    format_clause,
    format_field,
    format_list,
    join_statements,
)
from pressmark.explain.suggestions import RequestChange
from pressmark.i18n import tr
from pressmark.query.ast import (
    MATCH_ALL,
    MATCH_NONE,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    TermQuery,
)
from pressmark.query.builders import TextQuery, is_filter_clause
from pressmark.query.filters import FilterSet
from pressmark.query.printer import format_terms, query_text
from pressmark.ranking.base import ALL_FIELDS
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.record import Record
from pressmark.records.searched_text import get_searched_text
from pressmark.retrieval.clauses import Clause, InFields
from pressmark.retrieval.interpretation.respelling import get_max_edit_distance
from pressmark.retrieval.plan import get_conjuncts
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Cure
from pressmark.suggest.spelling import replace_words

_MAX_CLAUSES_DIAGNOSED = 3
_MAX_TEXT_LENGTH = 5_000
_DISPLAYED_ATTRIBUTES = {
    "type": t"type",
    "extent": t"physical description",
    "availability": t"availability",
    "collection": t"collection",
    "location": t"location",
    "call_number": t"call number",
    "holdings": t"holdings",
}
_COPY_FILTERS = ("location", "collection", "status")
_NO_LIMITS = {"filters": None, "within": None}


class _Diagnosis:
    """Collects the reasons why one record does not match, and proposes changes."""

    def __init__(self, result: SearchResult, doc_id: int, record: Record) -> None:
        self.result, self.record, self.doc_id = result, record, doc_id
        self.reasons: list[str] = []
        self.notes: list[str] = []

    def _matches(self, clause: Clause) -> bool:
        return self.result.matches_doc(clause, self.doc_id)

    def _is_only_filtered_out(self) -> bool:
        """Return whether dense retrieval finds the record once the filters, which limit it, are removed."""
        result = self.result
        if not result.fused_docs or self._matches(result.plan.restrict_clause(MATCH_ALL)):
            return False
        return result.rerun(_NO_LIMITS).top_docs.contains(self.doc_id)

    def propose_query_changes(self) -> list[RequestChange]:
        """Return alternative changes of the query, any one of which might match the record."""
        result = self.result
        if self._matches(result.plan.match_clause) or self._is_only_filtered_out():
            return [RequestChange("", {})]
        pairs = zip(
            get_conjuncts(result.plan.required_query), get_conjuncts(result.plan.expanded_query), strict=True
        )
        failing = list(dict.fromkeys(clause for clause, expanded in pairs if not self._matches(expanded)))
        positive = [clause for clause in failing if not is_filter_clause(clause)]
        self._add_reasons(failing)
        choices = [
            choice
            for clause in positive
            for choice in (clause.clauses if isinstance(clause, OrQuery) else [clause])
        ]
        changes = [
            change for clause in choices[:_MAX_CLAUSES_DIAGNOSED] for change in self._diagnose_clause(clause)
        ]
        if len(positive) < sum(
            not is_filter_clause(clause) for clause in get_conjuncts(result.plan.required_query)
        ):
            changes.append(suggestions.drop_clauses(result, failing))
            changes += [suggestions.ANY_WORD] * bool(positive and result.profile.match == "all")
        elif not positive:
            changes.append(suggestions.drop_clauses(result, failing))
        return changes + [suggestions.STEMMING] * (not result.profile.stemming)

    def _add_reasons(self, failing: Sequence[Query]) -> None:
        """Add a reason for the `failing` clauses of each kind."""
        missing: list[str] = []
        for clause in failing:
            choices = clause.clauses if isinstance(clause, OrQuery) else (clause,)
            if clause == MATCH_NONE:
                self.reasons.append(tr(t"the search has no words"))
            elif all(isinstance(choice, TextQuery) for choice in choices):
                missing += map(format_clause, choices)
            elif not isinstance(clause, NotQuery):
                self.reasons.append(tr(t"it does not meet the condition {format_clause(clause)}"))
        if missing := list(dict.fromkeys(missing)):
            self.reasons.insert(0, tr(t"it does not have {format_list(missing, t'or')}"))
        for clause in (clause.clause for clause in failing if isinstance(clause, NotQuery)):
            met = list(filter(self._matches, clause.clauses)) if isinstance(clause, OrQuery) else [clause]
            # The record may have only a variant of an excluded word.
            met = met or [clause]
            verb = t"has" if all(isinstance(item, TextQuery) for item in met) else t"matches"
            self.reasons.append(
                tr(t"it {verb} {format_list(list(map(format_clause, met)))}, which the search excludes")
            )

    def _diagnose_clause(self, clause: Query) -> Iterator[RequestChange]:
        """Yield a change if the record has the words of `clause` in another order, field or spelling."""
        result = self.result
        if isinstance(clause, PhraseQuery | ProximityQuery) and self._matches(
            suggestions.get_phrase_words(clause)
        ):
            self.notes.append(tr(t"It has the words of {format_clause(clause)}, but not in just that way."))
            yield suggestions.ignore_word_order(result, clause)
        elif (year := suggestions.parse_year_clause(clause)) and self._matches(year):
            self.notes.append(tr(t"Its date is {self.record.year}, which “year:” would find."))
            yield suggestions.search_by_year(result, clause)
        elif not isinstance(clause, TextQuery):
            return
        elif fields := self._find_other_fields(clause):
            names = format_list([format_field(field, self.record) for field in fields])
            unsearched = tr(t", which this search leaves out") * (not clause.field)
            self.notes.append(
                tr(t"It has {format_clause(replace(clause, field=None))} in its {names}{unsearched}.")
            )
            if clause.field:
                yield suggestions.search_all_fields(result, clause)
            else:
                weights = {**result.profile.weights, **dict.fromkeys(fields, 1.0)}
                yield RequestChange(tr(t"search {format_list(fields)} too"), {"weights": weights})
        elif attribute := self._find_unsearched_attribute(clause):
            self.notes.append(
                tr(t"It shows “{format_terms(clause)}” in its {attribute}, which is not searched as text.")
            )
        elif isinstance(clause, TermQuery) and (spelling := self._find_similar_term(clause)):
            self.notes.append(tr(t"It has the similar word “{spelling}”."))
            text = replace_words(
                result.plan.parsed.text or query_text(result.plan.parsed.query), {clause.term: spelling}
            )
            yield RequestChange(tr(t"search for “{spelling}” in place of “{clause.term}”"), {"query": text})

    def _find_other_fields(self, clause: TextQuery) -> list[str]:
        """Return the fields that match `clause` but that it does not search."""
        matcher, unfielded = self.result.matcher, replace(clause, field=None)
        others = [
            field_id for field_id in ALL_FIELDS if field_id not in matcher.scope.resolve_fields(clause.field)
        ]
        return [
            TEXT_FIELDS[field_id]
            for field_id in others
            if get_searched_text(self.record, TEXT_FIELDS[field_id])
            and self._matches(InFields(unfielded, (field_id,)))
        ]

    def _find_unsearched_attribute(self, clause: TextQuery) -> str:
        """Return the name of a displayed attribute that has the words of `clause`, or an empty string."""
        terms = set(tokenize_text(format_terms(clause)))
        for attribute, name in _DISPLAYED_ATTRIBUTES.items():
            value = getattr(self.record, attribute)
            if terms <= set(tokenize_text(value if isinstance(value, str) else " ".join(value))):
                return tr(name)
        return ""

    def _find_similar_term(self, word: TermQuery) -> str:
        """Return the record's term that `word` may be a misspelling of, or an empty string."""
        texts = (
            " ".join(get_searched_text(self.record, TEXT_FIELDS[field_id]))
            for field_id in self.result.matcher.scope.resolve_fields(word.field)
        )
        record_terms = sorted(
            {
                term
                for text in texts
                for term in tokenize_text(text[:_MAX_TEXT_LENGTH])
                if term[0] == word.term[0]
            }
        )
        # A word that other records have is unlikely to be two edits off, and a number is never misspelt.
        max_distance = (
            min(get_max_edit_distance(word.term), 1 if self.result.count_matches([word])[0] else 2)
            * word.term.isalpha()
        )
        outcome = process.extractOne(word.term, record_terms, scorer=OSA.distance, score_cutoff=max_distance)
        return outcome[0] if outcome and outcome[1] else ""

    def propose_filter_changes(self) -> list[RequestChange]:
        """Return the changes of `filters` and `within`, all of which the record needs."""
        result, changes = self.result, []
        failed_filters = [
            name
            for name, values in result.plan.filters.options.items()
            if not self._matches(FilterSet.parse({name: values}))
        ]
        if failed_filters:
            names = [
                suggestions.format_filter(name, result.plan.filters.options[name]) for name in failed_filters
            ]
            self.reasons.append(tr(t"it is kept out by {format_list(names)}"))
        if not self._matches(result.plan.filters.omit(failed_filters)):
            names = [
                name
                for name in _COPY_FILTERS
                if name in result.plan.filters.options and name not in failed_filters
            ]
            self.reasons.append(tr(t"no one copy of it passes the {format_list(names)} filters together"))
            failed_filters += names[1:]
        if failed_filters:
            changes.append(suggestions.drop_filters(result, failed_filters))
        if result.plan.within and not self._matches(result.plan.within):
            self.reasons.append(tr(t"it is not among the chosen records"))
            changes.append(suggestions.WHOLE_CATALOGUE)
        return changes


def _merge_changes(changes: Sequence[RequestChange]) -> RequestChange:
    label = tr(t" and ").join(tr(change.label) for change in changes if change.label)
    return RequestChange(label, {name: value for change in changes for name, value in change.changes.items()})


def explain_non_match(result: SearchResult, doc_id: int, record: Record) -> tuple[str, tuple[Cure, ...]]:
    """Return why `result` lacks `record`, and the changes that were confirmed to find it."""
    diagnosis = _Diagnosis(result, doc_id, record)
    alternatives, needed = diagnosis.propose_query_changes(), diagnosis.propose_filter_changes()
    changes = [_merge_changes([change, *needed]) for change in alternatives]
    trials = ((change, result.rerun(change.changes)) for change in changes)
    outcome = tuple(
        change.to_suggestion(changed) for change, changed in trials if changed.top_docs.contains(doc_id)
    )
    sentences = [tr(t"Not found because {join_statements(diagnosis.reasons)}."), *diagnosis.notes]
    return " ".join([*sentences, *describe_changes(result)]), outcome
