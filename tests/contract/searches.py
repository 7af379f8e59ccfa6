"""Hypothesis strategies for searches."""

from functools import cache

from hypothesis import strategies as st

import pressmark
from tests.contract.catalogues import CHOICES, WORDS, YEARS
from tests.contract.naive import FIELDS
from tests.contract.queries import Exists, Group, Near, Not, Phrase, Search, Word, Years

_words = st.sampled_from((*WORDS, "unicorn", "1984"))
_patterns = st.sampled_from(("ma*", "s*", "su*", "riv*", "wom?n", "map?s", "*s", "s*l", "unic*"))
_fields = st.sampled_from((None, None, None, "title", "author", "subject", "notes", "publisher"))
_boosts = st.sampled_from((1, 1, 1, 0.5, 2, 7.5))
_years = st.sampled_from(YEARS)


def _word(field):
    return st.builds(Word, st.one_of(_words, _words, _words, _patterns), field, _boosts)


def _phrase(field, anchors):
    exact_words = st.lists(_words, min_size=1, max_size=3).map(tuple)
    truncated = st.tuples(_words, st.sampled_from(("ma*", "s*", "riv*")))
    return st.builds(Phrase, st.one_of(exact_words, exact_words, truncated), field, _boosts, anchors)


def _near(field):
    side = st.one_of(_word(st.just(field)), _word(st.just(field)), _phrase(st.just(field), st.just("")))
    return st.builds(Near, side, side, st.integers(0, 3))


_leaves = st.one_of(
    _word(_fields),
    _word(_fields),
    _phrase(_fields, st.sampled_from(("", "", "", "^", "="))),
    _near(None),
    _near("notes"),
)
_year_ranges = st.lists(_years, min_size=2, max_size=2).map(lambda ends: Years(*sorted(ends)))
_exists = st.sampled_from(("author", "subject", "publisher", "year", "location")).map(Exists)


def _group(operator, depth):
    """Operators alternate with depth, since the parser makes one operator of (a AND b) AND c."""
    clause = _leaves | _group("OR" if operator == "AND" else "AND", depth - 1) if depth else _leaves
    clauses = st.lists(
        st.one_of(clause, clause, clause, clause.map(Not), _year_ranges | _exists), min_size=2, max_size=3
    )
    return clauses.map(lambda item: Group(operator, tuple(item)))


plain_queries = st.builds(
    Group, st.sampled_from(("AND", "OR")), st.lists(_word(st.none()), min_size=1, max_size=4).map(tuple)
)
queries = st.one_of(
    plain_queries,
    plain_queries,
    _leaves,
    _group("AND", 2),
    _group("OR", 2),
    _leaves.map(Not) | st.just(Group("AND", ())),
)


def _sample_values(choices):
    return st.lists(st.sampled_from(choices), min_size=1, max_size=2, unique=True)


_FILTERS = {
    **{sign + name: _sample_values(item[-1]) for name, item in CHOICES.items() for sign in ("", "-")},
    "language": _sample_values(("eng", "fre", "ger", "wel")),
    "year": st.tuples(_years, st.none())
    | st.tuples(st.none(), _years)
    | _year_ranges.map(lambda span: (span.first, span.last))
    | _sample_values([*map(str, YEARS)]),
    "decade": _sample_values(("1890", "1980", "1990", "2000")),
}
filters = st.lists(
    st.one_of([st.tuples(st.just(name), item) for name, item in _FILTERS.items()]), max_size=2
).map(dict)
_weights = st.dictionaries(st.sampled_from(FIELDS), st.sampled_from((0, 0, 0.25, 2, 5)), max_size=6)


@cache
def searches(ranker, queries=queries):
    params = {
        item.name: st.sampled_from((item.low, item.high))
        | st.floats(0.05, 0.95).map(lambda part, item=item: item.low + part * (item.high - item.low))
        for item in pressmark.rankers()[ranker].parameters
    }
    return st.builds(
        Search,
        query=queries,
        weights=_weights,
        params=st.fixed_dictionaries({}, optional=params),
        filters=st.just({}) | filters,
        stemming=st.sampled_from((True, True, False)),
        offset=st.integers(0, 6),
        limit=st.sampled_from((1, 3, 20)),
        sort=st.sampled_from(("relevance",) * 6 + ("year", "-year")),
    )
