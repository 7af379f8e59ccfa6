"""A query with everything else that decides its results, validated once."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, Unpack

from msgspec import Struct

from pressmark.errors import InputError
from pressmark.query.ast import Query
from pressmark.query.filters import NO_FILTERS, Filters, FilterSet
from pressmark.ranking.profile import Profile, find_profile
from pressmark.records.fields import SORT_KEYS
from pressmark.records.record import Record

_PROFILE_OPTIONS = ("ranker", "weights", "params", "meaning", "match", "stemming", "feedback")


class SearchOptions(TypedDict, total=False):
    """The keyword arguments of a search. One that is omitted or None follows the profile."""

    profile: Profile | str | os.PathLike[str] | None
    ranker: str | None
    match: str | None
    weights: Mapping[str, float] | None
    params: Mapping[str, float] | None
    stemming: bool | None
    """False also turns off every expansion."""
    feedback: bool | None
    """Add terms from the top matches."""
    relevant: Iterable[Record | str] | None
    """Add terms from these records."""
    added_terms: Mapping[str, float] | None
    """The terms to add instead, as an earlier page listed them."""
    meaning: Mapping[str, object] | None
    """Overrides of the profile's dense retrieval settings. A `weight` of 0 turns it off."""
    narrower: bool | None
    plain: bool | None
    """The text is free text: operators, brackets and the like mean nothing."""
    filters: Filters | None
    within: Iterable[tuple[str, str]] | None
    """Keep only the records with these sources and ids."""
    sort: str | None
    closest: bool | None
    """Also find the records that have only some of the words, to list after the matches."""
    verbatim: Iterable[str] | None
    """Words of the text that the planner must not change, omit or take for something else."""
    group: Literal["work"] | None
    """Count and list works instead of records."""


class SearchRequest(Struct, frozen=True):
    """A validated query and options. Build one with `create`, and derive others with `update`."""

    query: str | Query
    options: SearchOptions
    """As given, with iterables read into tuples."""
    profile: Profile
    """The named profile with the options that override it applied."""
    filters: FilterSet
    within: tuple[tuple[str, str], ...] | None
    relevant: tuple[Record | str, ...]
    sort: str
    verbatim: tuple[str, ...]
    group: Literal["work"] | None

    @classmethod
    def create(cls, query: str | Query = "", **options: Unpack[SearchOptions]) -> SearchRequest:
        """Return the request. An invalid value raises `InputError`, and an unknown option `TypeError`."""
        profile = resolve_profile(options)
        if not isinstance(query, (str, Query)):
            raise InputError(t"A query is text or a query tree, not {query!r}.")
        filters, within, relevant = NO_FILTERS, None, tuple[Record | str, ...]()
        if filter_options := options.get("filters"):
            filters = FilterSet.parse(filter_options)
            options["filters"] = filters.options
        if (record_keys := options.get("within")) is not None:
            options["within"] = within = _parse_record_keys(record_keys)
        if records := options.get("relevant"):
            options["relevant"] = relevant = (records,) if isinstance(records, str) else tuple(records)
        verbatim: tuple[str, ...] = ()
        if words := options.get("verbatim"):
            options["verbatim"] = verbatim = (words,) if isinstance(words, str) else tuple(words)
        if not all(isinstance(word, str) for word in verbatim):
            raise InputError(t"verbatim must be a list of words, not {verbatim!r}.")
        if (group := options.get("group")) not in (None, "work"):
            raise InputError(t'group must be "work" or None, not {group!r}.')
        sort = options.get("sort") or "relevance"
        return cls(query, options, profile, filters, within, relevant, sort, verbatim, group)

    def update(self, changes: Mapping[str, Any]) -> SearchRequest:
        """Return a request with other values for the options in `changes`, or for its key `query`."""
        arguments: dict[str, Any] = {"query": self.query, **self.options, **changes}
        return self.create(**arguments) if changes else self


def resolve_profile(options: SearchOptions) -> Profile:
    """Return the profile that `options` name, with their overrides applied and validated."""
    for name in options.keys() - SearchOptions.__optional_keys__:
        raise TypeError(f"{name!r} is not an option of a search")
    if (options.get("sort") or "relevance") not in SORT_KEYS:
        raise InputError(t"There is no sort order {options['sort']}. The orders are {', '.join(SORT_KEYS)}.")
    profile = find_profile(source := options.get("profile") or "catalogue")
    # A profile that was read from a file has been validated already.
    if profile is not source and all(options.get(name) is None for name in _PROFILE_OPTIONS):
        return profile
    return profile.changed(
        options.get("ranker"),
        options.get("weights"),
        options.get("params"),
        options.get("meaning"),
        match=options.get("match"),
        stemming=options.get("stemming"),
        feedback=options.get("feedback"),
    )


def _parse_record_keys(keys: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Return the `within` option as pairs of a source and an id. Raise `InputError` for anything else."""
    pairs = []
    for key in keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]:
        match key:
            case (str(source), str(record_id)):
                pairs.append((source, record_id))
            case _:
                raise InputError(t"within takes (source, id) pairs, such as ('local', 'r1'), not {key!r}.")
    return tuple(pairs)
