"""Facet filters, validated and normalised once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from pressmark.analysis.class_numbers import parse_dewey_class
from pressmark.errors import InputError
from pressmark.query.dates import RANGE_SEPARATOR, parse_date_range
from pressmark.records.availability import parse_availability
from pressmark.records.fields import FACETS, FILTERS, OPTIONAL_FIELDS
from pressmark.records.languages import parse_language
from pressmark.records.material_types import normalize_type
from pressmark.records.record import STILL_RUNNING

Filters = Mapping[str, Any]
"""By facet, the values of which a record needs one. A name with a leading minus lists values to exclude."""
YearRange = tuple[int | None, int | None]
"""The first and last year, inclusive. None is an open end."""

PERIOD_LENGTHS = {"year": 1, "decade": 10}
_NORMALIZERS: dict[str, Callable[[str], str]] = {
    "language": parse_language,
    "type": normalize_type,
    "status": lambda status: parse_availability(status) or status,
    "lc_class": str.upper,
    "dewey_class": lambda number: parse_dewey_class(number) or number,
}


class FacetFilter(Struct, frozen=True):
    """A record passes if it has one of `values`, or none of them if `is_negated`."""

    facet: str
    values: tuple[Any, ...]
    """Strings in their standard forms, `YearRange`s for a year or a decade, or the ends of ranges."""
    is_negated: bool = False


class FilterSet(Struct, frozen=True, eq=False):
    """The conjunction of some facet filters. It is false if it filters nothing."""

    options: Filters = {}
    """The filters as the caller wrote them."""
    filters: tuple[FacetFilter, ...] = ()

    @classmethod
    def parse(cls, options: Filters) -> FilterSet:
        """Return the filters of `options`. Raise `InputError` for an unknown facet or an invalid value."""
        options = {
            name: list(values) if isinstance(values, Iterator) else values for name, values in options.items()
        }
        parsed = (_parse_filter(name, values) for name, values in options.items())
        return cls(options, tuple(facet_filter for facet_filter in parsed if facet_filter.values))

    def __bool__(self) -> bool:
        return bool(self.filters)

    def omit(self, names: Collection[str]) -> FilterSet:
        """Return the filters whose key in `options` is not in `names`."""
        return self.parse({name: values for name, values in self.options.items() if name not in names})

    def get_names(self, facet: str) -> list[str]:
        """Return the keys of `options` that restrict `facet`. Years and decades restrict each other."""
        facets = PERIOD_LENGTHS if facet in PERIOD_LENGTHS else (facet,)
        return [name for name in self.options if name.removeprefix("-") in facets]


NO_FILTERS = FilterSet()


def require_facet(name: str) -> None:
    """Raise `InputError` unless `name` is one of `FACETS`."""
    if name not in FACETS:
        raise InputError(t"There is no facet {name}. The facets are {', '.join(FACETS)}.")


def close_year_range(years: YearRange) -> tuple[int, int]:
    """Return `years` with numbers for its open ends. An open start includes the negative years BC."""
    first, last = years
    return -STILL_RUNNING if first is None else first, STILL_RUNNING if last is None else last


def _parse_filter(name: str, values: Any) -> FacetFilter:
    """Return the filter for one key and value of the `filters` option."""
    facet = name.removeprefix("-")
    if facet not in FILTERS:
        raise InputError(t"There is no facet {facet}. The filters are {', '.join(FILTERS)}.")
    if values is None:
        return FacetFilter(facet, ())
    if facet in PERIOD_LENGTHS:
        return FacetFilter(facet, _parse_year_ranges(facet, values), name != facet)
    if facet == "added":
        return FacetFilter(facet, _parse_date_ranges(values), name != facet)
    normalized = tuple(_NORMALIZERS.get(facet, str)(str(value).strip()) for value in _to_list(values))
    if facet == "access" and any(value.lower() != "staff" for value in normalized):
        raise InputError(t"The only value of access is staff. Exclude it to keep the public's records.")
    if facet == "has" and (unknown := sorted(set(normalized).difference(OPTIONAL_FIELDS))):
        raise InputError(t"has takes the fields {', '.join(OPTIONAL_FIELDS)}, not {unknown[0]!r}.")
    return FacetFilter(facet, normalized, name != facet)


def _to_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _parse_date_ranges(values: Any) -> tuple[tuple[str, str], ...]:
    """Return one range for a tuple of two dates or a pair with an open end, and else one for each value."""
    items, ranges = _to_list(values), []
    if len(items) == 2 and (isinstance(values, tuple) or None in items):
        items = [RANGE_SEPARATOR.join(str(end or "")[:10] for end in items)] if any(items) else []
    for item in items:
        if not (dates := parse_date_range(str(item))):
            raise InputError(t"added takes dates such as 2026-12-20, 2026-12 or 2026-12.., not {item!r}.")
        ranges.append(dates)
    return tuple(ranges)


def _parse_year(value: Any) -> int:
    try:
        return int(str(value).removesuffix("s"))
    except ValueError:
        raise InputError(t"{value!r} is not a year.") from None


def _parse_year_ranges(facet: str, values: Any) -> tuple[YearRange, ...]:
    """Return one range for a tuple of two years or a pair with an open end, and else one for each value."""
    items = _to_list(values)
    if facet == "year" and len(items) == 2 and (isinstance(values, tuple) or None in items):
        first, last = (None if year is None else _parse_year(year) for year in items)
        if first is not None and last is not None and first > last:
            raise InputError(t"The years {first} to {last} run backwards.")
        return () if first is last is None else ((first, last),)
    length = PERIOD_LENGTHS[facet]
    starts = (year - year % length for year in map(_parse_year, items))
    return tuple((start, start + length - 1) for start in starts)
