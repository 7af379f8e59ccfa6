"""The immutable query tree that both query text and the search form are parsed into.

A leaf's `field` is one of `TEXT_FIELDS`, or None for every field with a nonzero weight.
"""

from msgspec import Struct


class TermQuery(Struct, frozen=True, cache_hash=True):
    """One analysed term. It matches every form with the same stem unless stemming is off."""

    term: str
    field: str | None = None
    boost: float = 1.0


class WildcardQuery(Struct, frozen=True, cache_hash=True):
    """Every term that matches `pattern`, where * is any sequence of characters and ? is one or none."""

    pattern: str
    field: str | None = None
    boost: float = 1.0


class PhraseQuery(Struct, frozen=True, cache_hash=True):
    """Adjacent terms within one value of a field, such as one heading."""

    terms: tuple[str, ...]
    field: str | None = None
    boost: float = 1.0
    at_start: bool = False
    at_end: bool = False
    """With `at_start`, the phrase is the whole value: an exact-heading search."""
    truncated: bool = False
    """The last term is a prefix."""


class CompoundQuery(Struct, frozen=True, cache_hash=True):
    """One token with several `parts`, as in "e-mail" or "O'Brien". It also matches their catenation."""

    parts: tuple[str, ...]
    catenated: str
    field: str | None = None
    boost: float = 1.0


class ProximityQuery(Struct, frozen=True, cache_hash=True):
    """Two clauses within one value, in either order, with at most `distance` words between them."""

    left: TermQuery | WildcardQuery | PhraseQuery
    right: TermQuery | WildcardQuery | PhraseQuery
    distance: int


class KeywordQuery(Struct, frozen=True, cache_hash=True):
    """An untokenized value of one of `EXACT_FIELDS`. A call number also matches its extensions."""

    field: str
    value: str
    truncated: bool = False


class YearRangeQuery(Struct, frozen=True, cache_hash=True):
    """Records whose years overlap `first` to `last`, inclusive. None leaves that end open."""

    first: int | None
    last: int | None


class FacetQuery(Struct, frozen=True, cache_hash=True):
    """A facet value within the query, as in language:fre."""

    facet: str
    value: str


class NameQuery(Struct, frozen=True, cache_hash=True):
    """The records of the author called `name`, under any form of that name."""

    name: str


class ExistsQuery(Struct, frozen=True, cache_hash=True):
    """The records that have a value in `field`, one of `OPTIONAL_FIELDS`."""

    field: str


class RangeQuery(Struct, frozen=True, cache_hash=True):
    """The records whose "call_number" or "added" date lies from `first` to `last`. "" is an open end.

    A value that extends `last` is included, as ML3561 .J3 extends ML3561 and 2026-12-20 extends 2026.
    """

    field: str
    first: str
    last: str


class MarcQuery(Struct, frozen=True, cache_hash=True):
    """The records whose MARC has a field `tag` with the adjacent, unstemmed `terms` in its `subfields`."""

    tag: str
    """Three digits or capitals. Among digits, X stands for any digit."""
    subfields: str = ""
    """Subfield codes, or "" for the whole field."""
    terms: tuple[str, ...] = ()
    """Terms or wildcard patterns. With none, the field or one of the subfields need only be present."""
    at_start: bool = False
    at_end: bool = False


class AndQuery(Struct, frozen=True, cache_hash=True):
    """The conjunction of `clauses`. With none, it matches every record."""

    clauses: tuple[Query, ...]


class OrQuery(Struct, frozen=True, cache_hash=True):
    """The disjunction of `clauses`. With none, it matches no record."""

    clauses: tuple[Query, ...]


class NotQuery(Struct, frozen=True, cache_hash=True):
    """The records that do not match `clause`."""

    clause: Query


Query = (
    TermQuery
    | WildcardQuery
    | PhraseQuery
    | CompoundQuery
    | ProximityQuery
    | KeywordQuery
    | YearRangeQuery
    | FacetQuery
    | NameQuery
    | ExistsQuery
    | RangeQuery
    | MarcQuery
    | AndQuery
    | OrQuery
    | NotQuery
)

MATCH_ALL = AndQuery(())
MATCH_NONE = OrQuery(())
