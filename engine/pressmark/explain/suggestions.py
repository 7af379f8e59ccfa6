"""Changes that find more records, or bring one record higher. Each is tried before it is offered."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from string.templatelib import Template
from typing import Any, NamedTuple

from msgspec.structs import replace

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.explain.differences import ScoredRecord
from pressmark.explain.messages import capitalize_first, format_clause, format_list, format_rank
from pressmark.i18n import tr
from pressmark.query.ast import (
    AndQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    TermQuery,
    YearRangeQuery,
)
from pressmark.query.builders import TextQuery, build_term_queries, make_conjunction, make_disjunction
from pressmark.query.form import heading_query
from pressmark.query.parser import parse
from pressmark.query.printer import format_terms, get_field_name, query_text
from pressmark.query.terms import iter_scored_terms
from pressmark.ranking.profile import MAX_FIELD_WEIGHT, MIN_FIELD_WEIGHT
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.languages import language_name, parse_language
from pressmark.records.record import Record
from pressmark.retrieval.changes import ChangeKind
from pressmark.retrieval.interpretation.qualifiers import parse_year
from pressmark.retrieval.plan import get_conjuncts
from pressmark.retrieval.rewrite.feedback import is_content_term
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Cure, Share
from pressmark.suggest.spelling import suggest_spellings

_MAX_CLAUSES_TRIED = 12
_MAX_GOOD_RANK = 3
_WEIGHT_FACTOR = 4
_MAX_WORDS_COUNTED = 4
_MAX_MATCHES_TO_REWEIGHT = 2_000


def count_rows(result: SearchResult) -> int:
    """Return the total that a page of `result` shows: of works if it groups them, and else of records."""
    if result.request.group:
        return result.backend.works.count_works(result.plan, result.top_docs, ()).total
    return result.total_hits


class RequestChange(NamedTuple):
    """New values for some options of a request, or for its `query`, and their description."""

    label: Template | str
    changes: dict[str, Any]

    def to_suggestion(self, changed: SearchResult) -> Cure:
        """Return the change with the total of `changed`, the result of applying it."""
        return Cure(capitalize_first(tr(self.label)), self.changes, count_rows(changed))


ANY_WORD = RequestChange(t"match any of the words", {"match": "any"})
STEMMING = RequestChange(t"find other forms of the words", {"stemming": True})
WHOLE_CATALOGUE = RequestChange(t"search the whole catalogue", {"within": None})


def format_filter(name: str, values: Any) -> str:
    """Return the filter with the key `name` and `values` as a noun phrase."""
    facet = name.removeprefix("-")
    item = list(values) if isinstance(values, list | tuple | set) else [values]
    if facet == "year" and len(item) == 2 and (isinstance(values, tuple) or None in item):
        first, last = item
        text = (
            tr(t"up to {last}")
            if first is None
            else tr(t"from {first}")
            if last is None
            else f"{first}–{last}"
        )
    else:
        named = (
            language_name(parse_language(value)) if facet == "language" else str(value) for value in item
        )
        text = format_list(list(named), t"or")
    return tr(t"the {facet} filter ({text})" if name == facet else t"the {facet} filter (not {text})")


def _format_query(result: SearchResult, clauses: Sequence[Query]) -> str:
    """Return the text nearest to what was typed that parses to the conjunction of `clauses`."""
    query, chunks = make_conjunction(clauses), result.plan.parsed.text.split()
    typed = " ".join(chunk for chunk in chunks if all(item in clauses for item in build_term_queries(chunk)))
    spaced = " ".join(map(query_text, clauses)).replace(tr(t"NOT "), "-")
    return next(
        (text for text in (typed, spaced) if parse(text, result.profile.match) == query), query_text(query)
    )


def _replace_in_tree(query: Query, replacements: Mapping[Query, Query | None]) -> Query:
    if not isinstance(query, AndQuery | OrQuery):
        return replacements.get(query) or query
    kept = (replacements.get(clause, _replace_in_tree(clause, replacements)) for clause in query.clauses)
    return (make_conjunction if isinstance(query, AndQuery) else make_disjunction)(filter(None, kept))


def replace_clauses(
    result: SearchResult, label: str, replacements: Mapping[Query, Query | None]
) -> RequestChange:
    """Return the change that replaces some of the query's clauses, or drops those mapped to None."""
    query = _replace_in_tree(AndQuery(get_conjuncts(result.plan.parsed.query)), replacements)
    return RequestChange(label, {"query": _format_query(result, get_conjuncts(query))})


def drop_clauses(result: SearchResult, dropped: Sequence[Query]) -> RequestChange:
    """Return the change that removes `dropped` from the query."""
    return replace_clauses(
        result, tr(t"leave out {format_list(list(map(format_clause, dropped)))}"), dict.fromkeys(dropped)
    )


def drop_filters(result: SearchResult, names: Sequence[str]) -> RequestChange:
    """Return the change that removes the filters with the keys `names`."""
    label = format_list([format_filter(name, result.plan.filters.options[name]) for name in names])
    kept = {name: values for name, values in result.plan.filters.options.items() if name not in names}
    return RequestChange(tr(t"remove {label}"), {"filters": kept})


def get_phrase_words(clause: PhraseQuery | ProximityQuery) -> Query:
    """Return the conjunction of the words of `clause`."""
    return make_conjunction(iter_scored_terms(clause))


def ignore_word_order(result: SearchResult, clause: PhraseQuery | ProximityQuery) -> RequestChange:
    """Return the change that replaces `clause` by its words."""
    words = " ".join(map(format_terms, iter_scored_terms(clause)))
    return replace_clauses(
        result, tr(t"look for the words “{words}” in any order or place"), {clause: get_phrase_words(clause)}
    )


def parse_year_clause(clause: Query) -> YearRangeQuery | None:
    """Return the year query for a word that looks like a year, and else None."""
    return parse_year(clause.term) if isinstance(clause, TermQuery) else None


def search_by_year(result: SearchResult, clause: Query) -> RequestChange:
    """Return the change that takes `clause` for the year of publication."""
    return replace_clauses(
        result,
        tr(t"take {format_clause(clause)} as the year of publication"),
        {clause: parse_year_clause(clause)},
    )


def search_all_fields(result: SearchResult, clause: TextQuery) -> RequestChange:
    """Return the change that removes the field from `clause`."""
    return replace_clauses(
        result, tr(t"look for “{format_terms(clause)}” in every field"), {clause: replace(clause, field=None)}
    )


def suggest_relaxations(result: SearchResult) -> list[Cure]:
    """Return each single change that finds more records than the text of `result` does as it was typed."""
    literal = result.get_literal_result()
    trials = ((change, result.rerun(change.changes)) for change in _propose_relaxations(literal))
    return [
        change.to_suggestion(changed)
        for change, changed in trials
        if changed.total_hits > literal.total_hits and not changed.plan.is_relaxed
    ]


def _propose_relaxations(result: SearchResult) -> list[RequestChange]:
    changes = [
        RequestChange(tr(t"search for “{text}”"), {"query": text}) for text in suggest_spellings(result)
    ]
    changes += [
        drop_filters(result, [name]) for name, values in result.plan.filters.options.items() if values
    ]
    changes += [WHOLE_CATALOGUE] * (result.plan.within is not None)
    clauses = get_conjuncts(result.plan.parsed.query)
    if len(clauses) > 1:
        counts = dict(zip(clauses, result.count_matches(clauses), strict=True))
        rarest = sorted(counts, key=counts.__getitem__)[:_MAX_CLAUSES_TRIED]
        changes += [drop_clauses(result, [clause]) for clause in rarest]
        changes += [ANY_WORD] * (result.profile.match == "all")
    for clause in dict.fromkeys(clauses[:_MAX_CLAUSES_TRIED]):
        if parse_year_clause(clause):
            changes.append(search_by_year(result, clause))
        if isinstance(clause, PhraseQuery | ProximityQuery):
            changes.append(ignore_word_order(result, clause))
        if isinstance(clause, TextQuery) and clause.field:
            changes.append(search_all_fields(result, clause))
    if len(result.matcher.scope.fields) < len(TEXT_FIELDS):
        weights = {field: weight or 1.0 for field, weight in result.profile.weights.items()}
        changes.append(RequestChange(tr(t"search every field"), {"weights": weights}))
    return changes + [STEMMING] * (not result.profile.stemming)


def suggest_name_searches(result: SearchResult) -> tuple[Cure, ...]:
    """Return the searches for the works by and about the person whom the text names, if they find any."""
    if not (person := result.plan.parsed.person):
        return ()
    contributor = person.contributor
    name = f"{contributor.given} {contributor.family}".strip()
    terms = " ".join(leaf.term for leaf in result.plan.typed_leaves if isinstance(leaf, TermQuery))
    changes = (
        RequestChange(tr(t"works by {name}"), {"query": heading_query("author", contributor.name)}),
        RequestChange(tr(t"works about {name}"), {"query": f"subject:({terms})", "verbatim": (terms,)}),
    )
    is_by_author = any(change.kind is ChangeKind.AUTHOR for change in result.plan.changes)
    suggestions = (change.to_suggestion(result.rerun(change.changes)) for change in changes[is_by_author:])
    return tuple(suggestion for suggestion in suggestions if suggestion.total)


def _propose_weight_change(
    result: SearchResult, shares: Sequence[Share], first: Sequence[Share]
) -> Iterator[RequestChange]:
    """Yield more weight for the record's best field against `first`, or else less for its worst."""
    leads: dict[str, float] = defaultdict(float)
    for record_shares, sign in ((shares, 1), (first, -1)):
        for item in (item for share in record_shares for item in share.fields):
            leads[item.field] += sign * item.value
    weights = dict(result.profile.weights)
    fields = [field for field in leads if weights[field] and leads[field]]
    # Among thousands, a weight lifts too many others with it.
    if fields and result.total_hits <= _MAX_MATCHES_TO_REWEIGHT:
        field = max(fields, key=lambda field: (leads[field] > 0, abs(leads[field])))
        verb, factor = (t"raise", _WEIGHT_FACTOR) if leads[field] > 0 else (t"lower", 1 / _WEIGHT_FACTOR)
        weights[field] = min(max(weights[field] * factor, MIN_FIELD_WEIGHT), MAX_FIELD_WEIGHT)
        yield RequestChange(
            tr(t"{verb} the weight of {get_field_name(field)} to {weights[field]:g}"), {"weights": weights}
        )


def _propose_extra_word(
    result: SearchResult, record: Record, shares: Sequence[Share]
) -> Iterator[RequestChange]:
    """Yield the query with a rare word added from the main title, or else from the author's name."""
    typed = {form for share in shares if not share.added for form in share.forms}
    for name, text in (
        (t"title", record.title.partition(":")[0]),
        (t"author's name", "".join(record.author[:1])),
    ):
        words = [word for word in tokenize_text(text) if is_content_term(word) and word not in typed]
        if words and result.plan.parsed.text and not result.plan.is_relaxed:
            longest = sorted(words, key=len)[-_MAX_WORDS_COUNTED:]
            counts = result.count_matches(list(map(TermQuery, longest)))
            word = longest[counts.index(min(counts))]
            yield RequestChange(
                tr(t"add “{word}” from its {name}"), {"query": f"{result.plan.parsed.text.strip()} {word}"}
            )
            return


def rank_with_weights(result: SearchResult, weights: Mapping[str, float]) -> SearchResult:
    """Return the ranked search under other field `weights`. Pseudo-relevance feedback runs again."""
    if result.profile.feedback:
        return result.rerun({"weights": {**result.profile.weights, **weights}}, 1)
    return result.reweight(weights, 1)


def suggest_rank_improvements(
    result: SearchResult, doc_id: int, rank: int, scored: ScoredRecord, ahead: ScoredRecord
) -> tuple[Cure, ...]:
    """Return the changes that bring `doc_id` from `rank` at least half way to the top."""
    if rank <= _MAX_GOOD_RANK:
        return ()
    trials = [
        (item, rank_with_weights(result, item.changes["weights"]))
        for item in _propose_weight_change(result, scored.shares, ahead.shares)
    ]
    trials += [
        (item, result.rerun(item.changes, 1))
        for item in _propose_extra_word(result, scored.record, scored.shares)
    ]
    return tuple(
        RequestChange(
            tr(t"{change.label}, which makes it {format_rank(new_rank).lower()}"), change.changes
        ).to_suggestion(changed)
        for change, changed in trials
        if (new_rank := changed.get_rank(doc_id) or rank) <= (rank + 1) // 2
    )
