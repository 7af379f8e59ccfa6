"""The score by which a cluster picks candidates: the ranker's own formula, traced and copied into a script.

It is only an estimate. Lucene rounds long fields' lengths and adds in single precision, a wildcard's forms
are not all counted, and the later stages are missing. No user sees it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import FIELD_START, get_length_column
from pressmark.backends.opensearch.query_dsl import (
    ALL,
    QueryCompiler,
    match_any_of,
    match_pattern,
    score_constant,
)
from pressmark.query.ast import Query, TermQuery, WildcardQuery
from pressmark.ranking.base import ConstantContext, FieldIds, QueryTerm, Ranker
from pressmark.ranking.explanation import Explanation
from pressmark.ranking.traced import ScoreValue, TracedValue, sum_values, to_explanation
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.boosts import get_boost_unit
from pressmark.retrieval.plan import BoostClause, BoostKind

COUNTING_BOOST = 1e-20
"""The index scores a term as tf ÷ (1 + boost × length), so with this boost it just counts."""
_MAX_LENGTH = 1e6
_MAX_SLOPE = 1e6
_MAX_COUNTED_FORMS = 640
_SIGNS = {"sum": " + ", "difference": " - ", "product": " * ", "quotient": " / "}
_CALLS = {"log": "Math.log", "power": "Math.pow", "min": "Math.min", "max": "Math.max"}


@dataclass(frozen=True, slots=True)
class _Variable(Explanation):
    """A leaf of a traced formula that the script computes for each document."""

    source: str = ""


def _create_variable(source: str) -> ScoreValue:
    return TracedValue(_Variable("variable", 1.0, source=source))


def _compile_length(field: int) -> str:
    column = f"doc['{get_length_column(TEXT_FIELDS[field])}']"
    return f"({column}.size() == 0 ? 0 : {column}.value)"


class _ScriptContext(ConstantContext):
    """A record whose count in `field_group` is the script's `_score`, and which has the word nowhere else."""

    def __init__(self, ranker: Ranker, field_group: FieldIds | None) -> None:
        self._ranker, self._pool = ranker, field_group

    def count(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return _create_variable("_score") if field_group == self._pool else 0.0

    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        collection = self._ranker.collection
        fields = [
            field for field in term.fields if field in field_group and collection.field_token_counts[field]
        ]
        return sum_values(
            [
                COUNTING_BOOST,
                *(
                    collection.field_weights[field] * _create_variable(_compile_length(field))
                    for field in fields
                ),
            ]
        )

    def get_norm(self, field: int) -> ScoreValue:
        return _create_variable(f"Math.sqrt({_compile_length(field)} + 1e-9)")


class _MaxLengthContext(ConstantContext):
    def get_length(self, term: QueryTerm, field_group: FieldIds) -> ScoreValue:
        return _MAX_LENGTH


def _is_constant(node: Explanation) -> bool:
    return not isinstance(node, _Variable) and all(map(_is_constant, node.parts))


def _compile_formula(node: Explanation, params: Json) -> str:
    """Numbers go into `params`, so that searches share a compiled script."""
    if _is_constant(node):
        params[name := f"p{len(params)}"] = node.value
        return f"(double) params.{name}"
    if isinstance(node, _Variable):
        return node.source
    first, *rest = (_compile_formula(part, params) for part in node.parts)
    if node.op in _SIGNS:
        return f"({_SIGNS[node.op].join([first, *rest])})"
    for other in rest:
        first = f"{_CALLS[node.op]}({first}, {other})"
    return first if rest else f"{_CALLS[node.op]}({first})"


def _compile_script(clause: Json, formula: ScoreValue) -> Iterator[Json]:
    if not _is_constant(tree := to_explanation("", formula)):
        params: Json = {}
        # Lucene allows no negative score, and this turns NaN into 0 as well.
        source = f"double s = {_compile_formula(tree, params)}; return s > 0 ? Math.min(s, 1e30) : 0;"
        yield {"script_score": {"query": clause, "script": {"source": source, "params": params}}}


def _weigh_occurrences(ranker: Ranker, field: int, clause: Callable[[float], Json]) -> Json:
    """Scores occurrences in a field at what the ranker says that they are worth. `clause` takes a boost."""
    short, long = (1 / float(ranker.weigh_occurrence(ConstantContext(), field, length)) for length in (1, 2))
    slope = max(long - short, 0)
    base = max(short - slope, slope / _MAX_SLOPE)
    return {"function_score": {"query": clause(slope / base or COUNTING_BOOST), "weight": 1 / base}}


def _count_token(ranker: Ranker, field: int, token: str) -> Json:
    return _weigh_occurrences(
        ranker, field, lambda boost: {"term": {TEXT_FIELDS[field]: {"value": token, "boost": boost}}}
    )


def _count_pattern(ranker: Ranker, field: int, pattern: str, max_forms: int) -> Json:
    """Each form that is counted takes a clause, so those past the first few count once between them."""
    name = TEXT_FIELDS[field]
    forms = _weigh_occurrences(
        ranker,
        field,
        lambda boost: match_pattern(name, pattern, rewrite=f"top_terms_{max_forms}", boost=boost),
    )
    once = {
        "bool": {"filter": match_pattern(name, pattern), "must": _count_token(ranker, field, FIELD_START)}
    }
    return {"dis_max": {"queries": [forms, once]}}


def _count_term(compiler: QueryCompiler, ranker: Ranker, word: Query, fields: list[int]) -> Json:
    if isinstance(word, WildcardQuery):
        patterns = [term for query, term in ranker.terms_by_query.items() if isinstance(query, WildcardQuery)]
        max_forms = _MAX_COUNTED_FORMS // sum(len(term.fields) for term in patterns) or 1
        return match_any_of(_count_pattern(ranker, field_id, word.pattern, max_forms) for field_id in fields)
    assert isinstance(word, TermQuery)
    return compiler.compile_by_stemmer(
        [word], lambda tokens: match_any_of(_count_token(ranker, field_id, tokens[0]) for field_id in fields)
    )


def _compile_terms(compiler: QueryCompiler, ranker: Ranker) -> Iterator[Json]:
    score, absent = (
        ranker.score_term if ranker.additive else ranker.score_summand,
        _ScriptContext(ranker, None),
    )
    for word, term in ranker.terms_by_query.items():
        if term.doc_freq:
            yield from _compile_script(ALL, score(absent, term) - score(_MaxLengthContext(), term))
            for field_group in ranker.field_groups:
                if fields := [
                    field_id
                    for field_id in term.fields
                    if field_id in field_group and ranker.collection.field_token_counts[field_id]
                ]:
                    gain = score(_ScriptContext(ranker, field_group), term) - score(absent, term)
                    yield from _compile_script(_count_term(compiler, ranker, word, fields), gain)


def _compile_boosts(compiler: QueryCompiler, ranker: Ranker, boosts: Sequence[BoostClause]) -> Iterator[Json]:
    """Yield a scored query for each boost. Of the variants of the same words, only the best counts."""
    variants: dict[tuple[TermQuery, ...], list[Json]] = {}
    for boost in boosts:
        if (value := boost.weight * get_boost_unit(ranker, boost)) > 0:
            query = score_constant(compiler.compile(boost.clause), value)
            if boost.kind is BoostKind.VARIANT:
                variants.setdefault(boost.words, []).append(query)
            else:
                yield query
    yield from ({"dis_max": {"queries": queries}} for queries in variants.values())


def compile_scored_query(
    compiler: QueryCompiler, ranker: Ranker, boosts: Sequence[BoostClause], matching: Json
) -> Json:
    """Return a query for the same records as `matching`, each with about its first-stage score."""
    return {
        "bool": {
            "filter": matching,
            "should": [*_compile_terms(compiler, ranker), *_compile_boosts(compiler, ranker, boosts)],
        }
    }
