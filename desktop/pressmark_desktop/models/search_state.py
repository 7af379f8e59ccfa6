"""The immutable value that determines a result list. It can be compared, stored and restored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import pressmark
lazy from pressmark.retrieval import SearchRequest

YearRange = tuple[int | None, int | None]
RecordKey = tuple[str, str]
"""A record's (source, id)."""

RANGE_FILTERS = ("year", "added", "call_number")
"""The filters whose value is a (first, last) tuple and not a list of values."""
_NOT_OPTIONS = ("text", "list_name", "suggested_options", "interpreted_text")
_RANKING_OPTIONS = ("ranker", "weights", "params", "match", "stemming", "feedback")
_MATCHING_OPTIONS = ("match", "stemming")


def get_record_key(record: pressmark.Record) -> RecordKey:
    """Return the (source, id) that identifies `record`."""
    return record.source, record.id


@dataclass(frozen=True, slots=True)
class SearchState:
    """The stored, unvalidated form of a `SearchRequest`. An unset option follows the profile.

    Field names are stored JSON keys.
    """

    text: str = ""
    profile: str = "catalogue"
    ranker: str | None = None
    match: str | None = None
    stemming: bool | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    params: Mapping[str, float] = field(default_factory=dict)
    filters: Mapping[str, Any] = field(default_factory=dict)
    sort: str = "relevance"
    relevant: tuple[Any, ...] = ()
    """The records marked relevant."""
    added_terms: Mapping[str, float] | None = None
    feedback: bool | None = None
    narrower: bool | None = None
    meaning: Mapping[str, Any] | None = None
    within: tuple[RecordKey, ...] | None = None
    list_name: str = ""
    """The name of the user's list that `within` came from."""
    suggested_options: tuple[str, ...] = ()
    """The options that a suggestion or a link set, which apply to this text only."""
    verbatim: tuple[str, ...] | None = None
    """The words of this text that the planner must take as typed."""
    interpreted_text: str = ""
    """In a history entry, the query that was run if the planner changed the text. Its set stands for that."""

    def __post_init__(self) -> None:
        """Restore each range to a tuple after JSON decoding."""
        # JSON gives a range back as a list, which to the engine would mean two single values.
        for name in RANGE_FILTERS:
            if isinstance(bounds := self.filters.get(name), list):
                object.__setattr__(self, "filters", {**self.filters, name: tuple(bounds)})

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments for `Catalogue.search`."""
        values = {option.name: getattr(self, option.name) for option in fields(self)}
        return {
            name: value for name, value in values.items() if value is not None and name not in _NOT_OPTIONS
        }

    @property
    def ranking_overrides(self) -> dict[str, Any]:
        """The ranking options in which this search differs from its profile."""
        return {name: value for name in _RANKING_OPTIONS if (value := getattr(self, name)) not in (None, {})}

    @property
    def ranking_options(self) -> dict[str, Any]:
        """The profile with its overrides, as keyword arguments."""
        return {"profile": self.profile, **self.ranking_overrides}

    @property
    def year_range(self) -> YearRange:
        """The year filter as (first, last); an open bound is None."""
        first, last = self.filters.get("year", (None, None))
        return first, last

    @property
    def is_blank(self) -> bool:
        """Whether there is no text, filter or list."""
        return not (self.text.strip() or self.filters or self.list_name or self.within is not None)

    @property
    def is_in_list_order(self) -> bool:
        """Whether the results are a user's list in its own order: nothing else ranks or sorts them."""
        return bool(self.list_name and self.within) and self.sort == "relevance" and not self.text.strip()

    def create_request(self) -> SearchRequest:
        """Return the validated request. It reads the profile's file, so call it off the UI thread."""
        return SearchRequest.create(self.text, **self.options)

    def has_same_query(self, other: Self) -> bool:
        """Return whether `other` differs at most in its ranking options."""
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("text", "verbatim", "filters", "sort", "within")
        )

    def with_text(self, text: str) -> Self:
        """Return a copy with `text`, without the feedback and the options that held for the old text."""
        if text == self.text:
            return self
        names = ("relevant", "added_terms", "verbatim", "interpreted_text", "suggested_options")
        blank = SearchState()
        return replace(
            self, text=text, **{name: getattr(blank, name) for name in (*names, *self.suggested_options)}
        )

    def with_sort(self, sort: str, *, is_temporary: bool = False) -> Self:
        """Return a copy in the order `sort`, which with `is_temporary` holds for this text only."""
        others = tuple(name for name in self.suggested_options if name != "sort")
        return replace(self, sort=sort, suggested_options=others + ("sort",) * is_temporary)

    def without_dense_retrieval(self) -> Self:
        """Return a copy that uses lexical retrieval only."""
        return replace(self, meaning={"weight": 0})

    def without_tuning(self) -> Self:
        """Return a copy with the profile's own weights and parameters."""
        return replace(self, weights={}, params={})

    def without_filters(self) -> Self:
        """Return a copy with no filters and no list."""
        return replace(self, filters={}, within=None, list_name="")

    def without_filter(self, name: str) -> Self:
        """Return a copy without the filter `name`."""
        return replace(self, filters={key: value for key, value in self.filters.items() if key != name})

    def with_profile(self, name: str) -> Self:
        """Return a copy that uses the profile `name`, with no overrides."""
        return replace(
            self, profile=name, ranker=None, match=None, stemming=None, feedback=None, weights={}, params={}
        )

    def with_year_range(self, years: YearRange) -> Self:
        """Return a copy filtered to `years`; (None, None) removes the filter."""
        if years == (None, None):
            return self.without_filter("year")
        return replace(self, filters={**self.filters, "year": years})

    def get_filter_state(self, facet: str, value: str) -> bool | None:
        """Return True if `value` of `facet` is required, False if it is excluded, and None otherwise."""
        if value in self.filters.get(facet, ()):
            return True
        return False if value in self.filters.get(f"-{facet}", ()) else None

    def with_filter_state(self, facet: str, value: str, state: bool | None) -> Self:
        """Return a copy in which `value` of `facet` is required (True), excluded (False) or unset."""
        filters = dict(self.filters)
        for key, is_listed in ((facet, state is True), (f"-{facet}", state is False)):
            values = [other for other in filters.get(key, ()) if other != value]
            filters[key] = [*values, value] if is_listed else values
        return replace(self, filters={key: values for key, values in filters.items() if values})

    def is_relevant(self, record: pressmark.Record) -> bool:
        """Return whether `record` is marked relevant."""
        return any(get_record_key(other) == get_record_key(record) for other in self.relevant)

    def with_relevance_toggled(self, records: tuple[pressmark.Record, ...]) -> Self:
        """Return a copy with `records` marked relevant, or unmarked if all were marked."""
        if unmarked := tuple(record for record in records if not self.is_relevant(record)):
            return replace(self, relevant=self.relevant + unmarked, added_terms=None)
        removed = {get_record_key(record) for record in records}
        return replace(
            self,
            relevant=tuple(record for record in self.relevant if get_record_key(record) not in removed),
            added_terms=None,
        )

    def with_suggestion(self, suggestion: pressmark.Cure) -> Self:
        """Return a copy with the changes of `suggestion`. Its matching options last for this text."""
        changes = dict(suggestion.changes)
        if (query := changes.pop("query", None)) is not None:
            changes["text"] = query if isinstance(query, str) else pressmark.query_text(query)
        for name in ("weights", "params", "filters"):
            if name in changes:
                changes[name] = changes[name] or {}
        if "within" in changes:
            changes["list_name"] = ""
        suggested = (*self.suggested_options, *(name for name in _MATCHING_OPTIONS if name in changes))
        return replace(self, **changes, suggested_options=tuple(dict.fromkeys(suggested)))
