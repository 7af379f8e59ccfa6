"""Compile clauses to OpenSearch's query DSL, so that they match what they do in the embedded index."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import batched
from typing import Protocol

from pressmark.analysis.name_keys import select_name_forms
from pressmark.analysis.sort_keys import make_exact_keys, matches_exact_key
from pressmark.analysis.stemming import stem_term
from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import (
    FORM,
    STEM,
    VALUE_END,
    VALUE_GAP,
    VALUE_START,
    make_filter_key,
)
from pressmark.errors import InputError
from pressmark.index.doc_values import (
    COPIES_COLUMN,
    INDEXED_PRESENCE_FIELDS,
    MAX_NAME_LENGTH,
    NAME_FORM_COLUMN,
    PRESENCE_COLUMN,
    get_heading_column,
    hash_title_key,
    join_key,
    make_author_key,
    make_name_form_key,
)
from pressmark.query.ast import (
    AndQuery,
    CompoundQuery,
    KeywordQuery,
    MarcQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    TermQuery,
    WildcardQuery,
)
from pressmark.query.filters import PERIOD_LENGTHS, FacetFilter, FilterSet, YearRange, close_year_range
from pressmark.records.fields import TEXT_FIELDS, UNSTEMMED_FIELD
from pressmark.retrieval.clauses import (
    Clause,
    ExactForm,
    InFields,
    Intersection,
    KnownItem,
    MatchScope,
    MinimumMatch,
    RecordKeys,
    TitleKeys,
    TitleMatch,
    TitleQuery,
    Union,
)
from pressmark.retrieval.filters import (
    ANY_STATUS,
    GROUP_FACETS,
    FilterQuery,
    convert_to_filter,
    expand_filters,
    get_key_ranges,
)
from pressmark.retrieval.known_item import get_author_words, get_filing_keys
from pressmark.retrieval.marc_scan import has_scan

ALL: Json = {"match_all": {}}
NONE: Json = {"match_none": {}}
_MAX_TERMS = 65_536
"""OpenSearch's limit on the values of one terms query."""


def match_all_of(clauses: Iterable[Json]) -> Json:
    """Return the unscored conjunction of `clauses`."""
    items = list(clauses)
    return items[0] if len(items) == 1 else {"bool": {"filter": items}} if items else ALL


def match_any_of(clauses: Iterable[Json], minimum: int = 1) -> Json:
    """Return the query for at least `minimum` of `clauses`, which scores the sum of those that match."""
    items = list(clauses)
    if len(items) < minimum:
        return NONE
    return items[0] if len(items) == 1 else {"bool": {"should": items, "minimum_should_match": minimum}}


def match_not(clause: Json) -> Json:
    """Return the complement of `clause`."""
    return {"bool": {"filter": ALL, "must_not": clause}}


def match_values(field: str, values: Iterable[object]) -> Json:
    """Return the query for any of `values` in the keyword field `field`."""
    return {"terms": {field: list(values)}}


def score_constant(clause: Json, score: float) -> Json:
    """Return `clause` with the constant `score`."""
    return {"constant_score": {"filter": clause, "boost": score}}


def escape_regexp(text: str) -> str:
    """Return `text` as a literal in Lucene's regular expressions."""
    return "".join(letter if letter.isalnum() else f"\\{letter}" for letter in text)


def match_titles(keys: Iterable[str], as_written: Sequence[bool] = (True, False)) -> Json:
    """Return the query for the title keys `keys`, as written, without their article, or both."""
    return match_values(
        "titles", (str(hash_title_key(key, as_written=order)) for key in keys for order in as_written)
    )


def match_record_id(record_id: str, source: str | None) -> Json:
    """Return the query for `record_id` in `source`, or in any source if that is None."""
    return (
        {"prefix": {"id": join_key(record_id, "")}}
        if source is None
        else match_values("id", [join_key(record_id, source)])
    )


def _match_continuation(field: str, key: str) -> Json:
    by_digit, by_letter = (matches_exact_key(field, key, key + character) for character in "0a")
    following = "." if by_digit and by_letter else "[0-9.]" if by_digit else "[^0-9]"
    return {"regexp": {field: f"{escape_regexp(key)}({following}.*)?"}}


def match_identifier(field: str, value: str, truncated: bool = False) -> Json:
    """Return the query for an identifier or call number, or for its prefix if `truncated`."""
    if field == "id":
        return {"prefix": {"id": value}} if truncated else match_record_id(value, None)
    keys = make_exact_keys(field, value)
    if truncated:
        return match_any_of({"prefix": {field: key}} for key in keys)
    return (
        match_any_of(_match_continuation(field, key) for key in keys)
        if field == "call_number"
        else match_values(field, keys)
    )


def _match_years(years: YearRange) -> Json:
    first, last = (min(max(year, -(1 << 30)), 1 << 30) for year in close_year_range(years))
    return match_all_of([{"range": {"last year": {"gte": first}}}, {"range": {"first year": {"lte": last}}}])


def match_key_ranges(column: str, key_ranges: Iterable[tuple[str, str]]) -> Json:
    """Return the query for a key in one of the half-open `key_ranges` of the key column `column`."""
    return match_any_of({"range": {column: {"gte": start, "lt": stop}}} for start, stop in key_ranges)


def match_name_forms(forms: Iterable[str]) -> Json:
    """Return the query for the authors' names `forms`, as they are written."""
    return match_values(NAME_FORM_COLUMN, map(make_name_form_key, forms))


def _match_facet_values(facet_filter: FacetFilter) -> Json:
    return match_values(
        "filters", (make_filter_key(facet_filter.facet, value) for value in facet_filter.values)
    )


def _match_presence(field: str) -> Json:
    if field in INDEXED_PRESENCE_FIELDS:
        return {"wildcard": {PRESENCE_COLUMN: f"* {field} *"}}
    return _match_facet_values(ANY_STATUS) if field == "status" else {"exists": {"field": field}}


def _match_copies(choices_by_part: Sequence[Sequence[str]]) -> Json:
    """Return the query for a copy whose key's first parts are each among their choices, if there are any."""
    parts = ("|".join(map(escape_regexp, choices)) or "[^\0]*" for choices in choices_by_part)
    pattern = "".join(f"({part})\0" for part in parts) + ".*"
    return {"regexp": {COPIES_COLUMN: {"value": pattern, "case_insensitive": True}}}


def _to_regexp(pattern: str) -> str:
    return escape_regexp(FORM) + "".join(
        {"*": ".*", "?": ".?"}.get(letter) or escape_regexp(letter) for letter in pattern
    )


def match_pattern(field: str, pattern: str, **settings: object) -> Json:
    """Return the query for the wildcard `pattern` in `field`, with the query's other `settings`."""
    prefix = pattern.removesuffix("*")
    if prefix != pattern and "*" not in prefix and "?" not in prefix:
        return {"prefix": {field: {"value": FORM + prefix, **settings}}}
    return {"regexp": {field: {"value": _to_regexp(pattern), **settings}}}


@lru_cache(4096)
def _group_stemmers(words: tuple[str, ...], stemmers: tuple[int, ...]) -> dict[tuple[str, ...], list[int]]:
    groups: dict[tuple[str, ...], list[int]] = {}
    for stemmer in stemmers:
        groups.setdefault(tuple(STEM + stem_term(stemmer, word) for word in words), []).append(stemmer)
    return groups


def _match_record_keys(keys: Iterable[str]) -> Json:
    return match_any_of(match_values("id", batch) for batch in batched(keys, _MAX_TERMS, strict=False))


def _match_adjacent(field: str, tokens: Sequence[str]) -> Json:
    return {"match_phrase": {field: " ".join(tokens)}}


def _match_token(token: str) -> Json:
    return {"match": {"query": token, "analyzer": "keyword"}}


def _match_in_order(sources: Sequence[Json], gaps: int) -> Json:
    return {"all_of": {"intervals": list(sources), "mode": "ordered", "max_gaps": gaps}}


def _filter_intervals(source: Json, condition: str, other: Json) -> Json:
    return {"any_of": {"intervals": [source], "filter": {condition: other}}}


def _match_value_spans() -> Json:
    """The values of several words. Any other stretch from a start to an end begins at a value of one."""
    start, end = _match_token(VALUE_START), _match_token(VALUE_END)
    return _filter_intervals(
        _match_in_order([start, end], -1), "not_containing", _filter_intervals(start, "overlapping", end)
    )


class ViewLookup(Protocol):
    """What the compiler must ask of the cluster before it can write a query."""

    def find_name_forms(self, name_keys: Sequence[str]) -> list[Mapping[str, int]]:
        """Return for each key of `NAME_COLUMN` the names that live records have, with their counts."""

    def scan_originals(self, query: MarcQuery, among: Json) -> Sequence[str]:
        """Return the record keys of the matches of `among` whose originals match `query`."""


@dataclass(frozen=True, slots=True)
class QueryCompiler:
    """Compiles clauses for one scope of one view."""

    scope: MatchScope
    field_token_counts: Sequence[int]
    stemmers: tuple[int, ...]
    """Those of the view's records."""
    word_stemmers: Mapping[TermQuery, Sequence[int]]
    """For each word that has been counted, the stemmers of the records that have it."""
    lookup: ViewLookup

    def get_fields(self, name: str | None) -> list[str]:
        """Return the non-empty fields to search for a leaf whose `field` is `name`."""
        return [
            TEXT_FIELDS[field] for field in self.scope.resolve_fields(name) if self.field_token_counts[field]
        ]

    def compile_by_stemmer(
        self, words: Sequence[TermQuery], clause: Callable[[tuple[str, ...]], Json]
    ) -> Json:
        """A record's words are stemmed in its language, so the typed ones are stemmed in each that occurs."""
        written = tuple(word.term for word in words)
        if not self.scope.stemming or all(word.field == UNSTEMMED_FIELD for word in words):
            return clause(tuple(FORM + word for word in written))
        groups = _group_stemmers(written, self.stemmers)
        if len(groups) == 1:
            return clause(*groups)
        known = [self.word_stemmers.get(TermQuery(word.term, word.field), self.stemmers) for word in words]
        possible = set(self.stemmers).intersection(*known)
        return match_any_of(
            {"bool": {"filter": match_values("stemmer", map(str, stemmers)), "must": clause(tokens)}}
            for tokens, stemmers in groups.items()
            if possible.intersection(stemmers)
        )

    def _compile_words(
        self,
        words: Sequence[TermQuery],
        name: str | None,
        match_in_field: Callable[[str, Sequence[str]], Json],
    ) -> Json:
        """Return the union of `match_in_field(field, tokens)` for `words` over the fields of `name`."""
        fields, written = self.get_fields(name), [FORM + word.term for word in words]
        return self.compile_by_stemmer(
            words,
            lambda tokens: match_any_of(
                match_in_field(field, written if field == UNSTEMMED_FIELD else tokens) for field in fields
            ),
        )

    def _compile_unstemmed(self, word: TermQuery) -> Json:
        return match_any_of({"term": {field: FORM + word.term}} for field in self.get_fields(word.field))

    def _compile_filter(self, facet_filter: FacetFilter) -> Json:
        facet, values = facet_filter.facet, facet_filter.values
        if facet in PERIOD_LENGTHS:
            clause = match_any_of(map(_match_years, values))
        elif facet in GROUP_FACETS:
            clause = _match_facet_values(facet_filter)
        elif facet == "author":
            forms = self.lookup.find_name_forms(list(map(make_author_key, values)))
            clause = match_name_forms(
                form
                for name, namesakes in zip(values, forms, strict=True)
                for form in select_name_forms(name[:MAX_NAME_LENGTH], namesakes)
            )
        elif facet == "has":
            clause = match_any_of(map(_match_presence, values))
        elif facet == COPIES_COLUMN:
            clause = _match_copies(values)
        else:
            clause = match_key_ranges(*get_key_ranges(facet_filter))
        return match_not(clause) if facet_filter.is_negated else clause

    def _compile_scan(self, query: MarcQuery, among: Sequence[Json]) -> Json:
        return _match_record_keys(self.lookup.scan_originals(query, match_all_of(among)))

    def _compile_conjunction(self, clauses: Sequence[Clause], among: Sequence[Json]) -> list[Json]:
        """Return the DSL for each of `clauses`. Those that scan originals see only the others' matches."""
        indexed = [self.compile(clause) for clause in clauses if not has_scan(clause)]
        return [
            *indexed,
            *(self.compile(clause, (*among, *indexed)) for clause in clauses if has_scan(clause)),
        ]

    def compile(self, query: Clause, among: Sequence[Json] = ()) -> Json:
        """Return the DSL for `query`. It need only be right for the records that match all of `among`."""
        match query:
            case AndQuery(clauses):
                return match_all_of(self._compile_conjunction(clauses, among))
            case OrQuery(members) | Union(members):
                return match_any_of(self.compile(member, among) for member in members)
            case NotQuery(clause):
                return match_not(self.compile(clause, among))
            case TermQuery(_, name):
                return self._compile_words([query], name, lambda field, tokens: {"term": {field: tokens[0]}})
            case WildcardQuery(pattern, name):
                return match_any_of(match_pattern(field, pattern) for field in self.get_fields(name))
            case CompoundQuery(parts, closed, name):
                words = [TermQuery(part, name) for part in parts]
                apart = self._compile_words(words, name, _match_adjacent)
                return match_any_of([apart, self.compile(TermQuery(closed, name))])
            case PhraseQuery(written, name, at_start=False, at_end=False, truncated=False):
                tokens = [FORM + word for word in written]
                return match_any_of(_match_adjacent(field, tokens) for field in self.get_fields(name))
            case PhraseQuery():
                return match_any_of(
                    {"intervals": {field: self._compile_intervals(query, "")}}
                    for field in self.get_fields(query.field)
                )
            case ProximityQuery():
                return self._compile_near(query)
            case KeywordQuery(field, value, truncated):
                return match_identifier(field, value, truncated)
            case _ if isinstance(query, FilterQuery):
                return self._compile_filter(convert_to_filter(query))
            case MarcQuery():
                return self._compile_scan(query, among)
            case FilterSet():
                return match_all_of(map(self._compile_filter, expand_filters(query)))
            case Intersection(members, excluded):
                required = self._compile_conjunction(members, among)
                return match_all_of(
                    [
                        *required,
                        *(match_not(self.compile(clause, (*among, *required))) for clause in excluded),
                    ]
                )
            case MinimumMatch(clauses, minimum):
                return match_any_of(map(self.compile, clauses), minimum)
            case InFields(clause, field_ids):
                return replace(self, scope=self.scope._replace(fields=field_ids)).compile(clause)
            case ExactForm(word):
                return self._compile_exact_form(word)
            case RecordKeys(keys):
                return _match_record_keys(join_key(record_id, source) for source, record_id in keys)
            case TitleKeys(keys):
                return match_titles(keys)
            case KnownItem(title, kinds):
                return match_any_of(self._compile_title_match(title, kind) for kind in kinds)
        raise InputError(t"{query!r} is not a query.")

    def _compile_exact_form(self, word: TermQuery) -> Json:
        if "title" not in self.get_fields(word.field):
            return self._compile_unstemmed(word)
        in_title = TermQuery(word.term, "title")
        return match_any_of(
            [
                self._compile_unstemmed(in_title),
                match_all_of([self._compile_unstemmed(word), match_not(self.compile(in_title))]),
            ]
        )

    def _compile_title_match(self, title: TitleQuery, kind: TitleMatch) -> Json:
        """Return the query for `kind`. That for `WITH_AUTHOR`, which only boosts, may match a few more."""
        as_written = match_titles([title.key], [True])
        if not title.text:
            return as_written if kind is TitleMatch.WHOLE_TITLE else NONE
        is_whole = match_values(get_heading_column("title"), get_filing_keys(title.text))
        match kind:
            case TitleMatch.WHOLE_TITLE:
                return match_all_of([as_written, is_whole])
            case TitleMatch.MAIN_TITLE:
                return match_all_of([as_written, match_not(is_whole)])
            case TitleMatch.WITHOUT_ARTICLE:
                return match_all_of(
                    [
                        match_any_of(
                            [match_titles([title.key], [False]), match_titles(title.keys_without_article)]
                        ),
                        match_not(as_written),
                    ]
                )
            case TitleMatch.WITH_AUTHOR:
                return match_any_of(
                    match_all_of([match_titles([key]), self.compile(AndQuery(tuple(names)))])
                    for key, words in title.splits
                    if (names := get_author_words(words))
                )

    def _compile_intervals(self, leaf: TermQuery | WildcardQuery | PhraseQuery, token: str) -> Json:
        """Where a leaf stands. A word stands as the token given."""
        if isinstance(leaf, TermQuery):
            return _match_token(token)
        if isinstance(leaf, WildcardQuery):
            return {"regexp": {"pattern": _to_regexp(leaf.pattern), "max_expansions": 1024}}
        sources = [_match_token(FORM + word) for word in leaf.terms]
        if leaf.truncated:
            sources[-1] = self._compile_intervals(WildcardQuery(f"{leaf.terms[-1]}*"), "")
        source = sources[0] if len(sources) == 1 else _match_in_order(sources, 0)
        for is_anchored, mark in ((leaf.at_start, VALUE_START), (leaf.at_end, VALUE_END)):
            source = _filter_intervals(source, "overlapping", _match_token(mark)) if is_anchored else source
        return source

    def _compile_near(self, near: ProximityQuery) -> Json:
        sides = (near.left, near.right)
        fields = self.get_fields(near.right.field)

        def match_in_field(field: str, tokens: Sequence[str]) -> Json:
            if field not in fields:
                return NONE
            remaining_tokens = iter(tokens)
            both = [
                self._compile_intervals(side, next(remaining_tokens) if isinstance(side, TermQuery) else "")
                for side in sides
            ]
            source = {
                "any_of": {
                    "intervals": [_match_in_order(order, near.distance) for order in (both, both[::-1])]
                }
            }
            if near.distance >= VALUE_GAP:
                source = _filter_intervals(source, "contained_by", _match_value_spans())
            return {"intervals": {field: source}}

        return self._compile_words(
            [side for side in sides if isinstance(side, TermQuery)], near.left.field, match_in_field
        )
