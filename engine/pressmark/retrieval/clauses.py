"""The sets of records that a plan can name beyond the query language. Every backend compiles all of them.

They compare by identity, so a backend caches a clause's matches without hashing its tree.
"""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from msgspec import Struct

from pressmark.errors import InputError
from pressmark.query.ast import Query, TermQuery
from pressmark.query.filters import FilterSet
from pressmark.ranking.base import FieldIds
from pressmark.ranking.profile import Profile
from pressmark.records.fields import TEXT_FIELDS

PROMINENT_FIELDS = tuple(map(TEXT_FIELDS.index, ("title", "author", "subject")))
"""The fields that say what a work is, or is about."""


class MatchScope(NamedTuple):
    """How the words of a query are looked up."""

    fields: FieldIds
    """The fields that are searched for a word that names none."""
    stemming: bool

    @classmethod
    def from_profile(cls, profile: Profile) -> MatchScope:
        """Return the scope of the fields that have a weight in `profile`."""
        weights = profile.weights.values()
        return cls(tuple(field for field, weight in enumerate(weights) if weight), profile.stemming)

    def resolve_fields(self, name: str | None) -> FieldIds:
        """Return the field ids to search for a leaf whose `field` is `name`."""
        if name is None:
            return self.fields
        if name not in TEXT_FIELDS:
            raise InputError(t"There is no field {name}. The fields are {', '.join(TEXT_FIELDS)}.")
        return (TEXT_FIELDS.index(name),)


class Intersection(Struct, frozen=True, eq=False):
    """The records that match all of `clauses` (at least one) and none of `excluded`."""

    clauses: tuple[Clause, ...]
    excluded: tuple[Clause, ...] = ()


class Union(Struct, frozen=True, eq=False):
    """The records that match any of `clauses` (at least one)."""

    clauses: tuple[Clause, ...]


class MinimumMatch(Struct, frozen=True, eq=False):
    """The records that match at least `minimum` of `queries`."""

    queries: tuple[Query, ...]
    minimum: int


class InFields(Struct, frozen=True, eq=False):
    """The records that match `query` when its words that name no field are searched only in `fields`."""

    query: Query
    fields: FieldIds


class ExactForm(Struct, frozen=True, eq=False):
    """The records with `word` unstemmed, except those whose title has only other forms of it."""

    word: TermQuery


class RecordKeys(Struct, frozen=True, eq=False):
    """The records with these pairs of a source and an id."""

    keys: tuple[tuple[str, str], ...]


class TitleKeys(Struct, frozen=True, eq=False):
    """The records whose whole or main title has one of `keys` (at least one), with or without its article."""

    keys: tuple[str, ...]


class TitleQuery(Struct, frozen=True, eq=False):
    """The titles that a query may stand for."""

    text: str
    """Empty for a title without a word, such as "?!", which must match as written."""
    key: str
    keys_without_article: Sequence[str] = ()
    """One key or none."""
    splits: Sequence[tuple[str, Sequence[str]]] = ()
    """The title key of the query's first or last words, with its other words, which may name the author."""
    searches_authors: bool = False
    """The query is free text, and the fields of its scope include the author."""


class TitleMatch(StrEnum):
    """How a record's title matches a `TitleQuery`. A record matches in at most one way."""

    WHOLE_TITLE = auto()
    MAIN_TITLE = auto()
    WITHOUT_ARTICLE = auto()
    WITH_AUTHOR = auto()


class KnownItem(Struct, frozen=True, eq=False):
    """The records whose title matches `title` in one of the ways in `kinds`."""

    title: TitleQuery
    kinds: tuple[TitleMatch, ...]


type Clause = (
    Query
    | FilterSet
    | Intersection
    | Union
    | MinimumMatch
    | InFields
    | ExactForm
    | RecordKeys
    | TitleKeys
    | KnownItem
)
