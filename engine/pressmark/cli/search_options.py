"""The options of searching commands, and their translation into the Python API's arguments."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

import click

import pressmark
from pressmark.cli.options import CommandFunction, KeyValueType
lazy from pressmark.query import parse_year_filter
lazy from pressmark.retrieval import SearchRequest

SearchOptions = dict[str, Any]

_sort_option = click.option(
    "--sort",
    type=click.Choice(pressmark.SORT_KEYS),
    default="relevance",
    metavar="KEY",
    help=f"One of {', '.join(pressmark.SORT_KEYS)}. A minus reverses the order.",
)


def _parse_year_filter(values: list[str]) -> list[str] | tuple[int | None, int | None]:
    """Return `values` if each is one year, or else the (first, last) of their one range."""
    if all(value.isascii() and value.isdecimal() and len(value) <= 4 for value in values):
        return values
    if len(values) > 1 or not (years := parse_year_filter(values[0])):
        text = ", ".join(values)
        raise click.BadParameter(f'year takes single years, or one range such as 1990..1999, not "{text}"')
    return years.first, years.last


def _parse_filters(
    _context: click.Context, _parameter: click.Parameter, pairs: Iterable[tuple[str, str]]
) -> SearchOptions:
    """Group the (facet, value) `pairs` of --filter into the `filters` of `Catalogue.search`."""
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {
        name: _parse_year_filter(facet_values) if name.lstrip("-") == "year" else facet_values
        for name, facet_values in values.items()
    }


filter_option = click.option(
    "--filter",
    "filters",
    type=KeyValueType("language=eng"),
    multiple=True,
    metavar="FACET=VALUE",
    callback=_parse_filters,
    help="As in language=eng, year=1990..1999 or -type=Map. Repeatable.",
)
_RANKING_OPTIONS = {
    "profile": click.option(
        "--profile",
        default="catalogue",
        metavar="NAME",
        help="A name from `pressmark profiles`, or a TOML file.",
    ),
    "ranker": click.option("--ranker", metavar="NAME", help="A name from `pressmark rankers`."),
    "match": click.option("--match", type=click.Choice(["all", "any"]), help="How many words are required."),
    "weights": click.option(
        "--weight",
        "weights",
        type=KeyValueType("title=5", float),
        multiple=True,
        metavar="FIELD=N",
        callback=lambda _context, _parameter, pairs: dict(pairs),
        help="As in title=5; 0 leaves a field out. Repeatable.",
    ),
    "params": click.option(
        "--param",
        "params",
        type=KeyValueType("k1=0.9", float),
        multiple=True,
        metavar="NAME=N",
        callback=lambda _context, _parameter, pairs: dict(pairs),
        help="As in k1=0.9. Repeatable.",
    ),
    "meaning": click.option(
        "--meaning",
        "meaning",
        type=KeyValueType("fusion=rrf"),
        multiple=True,
        metavar="NAME=VALUE",
        callback=lambda _context, _parameter, pairs: dict(pairs),
        help="A setting of search by meaning, as in fusion=rrf or cross_encoder=1. Repeatable.",
    ),
    "filters": filter_option,
    "stemming": click.option(
        "--stemming/--no-stemming", default=None, help="Whether a word finds its other forms and synonyms."
    ),
    "narrower": click.option(
        "--narrower", is_flag=True, default=None, help="Add the vocabulary's narrower terms."
    ),
}
_FEEDBACK_OPTIONS = {
    "relevant": click.option(
        "--relevant", multiple=True, metavar="ID", help="Add words from this relevant record. Repeatable."
    ),
    "feedback": click.option(
        "--feedback/--no-feedback", default=None, help="Whether to add words from the first records found."
    ),
}
_PLANNING_OPTIONS = {
    "group": click.option(
        "--group", type=click.Choice(["work"]), help="List and count the editions of a work as one."
    ),
    "verbatim": click.option(
        "--verbatim", multiple=True, metavar="WORD", help="Search for this word as it was typed. Repeatable."
    ),
}
_drop_option = click.option(
    "--drop", multiple=True, metavar="WORD", help="Leave out an added word. Repeatable."
)


def _collect_options(command: CommandFunction, decorators: dict[str, Any]) -> CommandFunction:
    """Apply `decorators` to `command`, and pass it the values that were provided as the dict `options`."""

    @wraps(command)
    def collect(*arguments: Any, **keywords: Any) -> None:
        values = {name: keywords.pop(name) for name in decorators}
        provided = {name: value for name, value in values.items() if value not in (None, (), {})}
        command(*arguments, options=provided, **keywords)

    for decorator in reversed(decorators.values()):
        decorator(collect)
    return collect


def ranking_options(command: CommandFunction) -> CommandFunction:
    """Add the options that select and rank records. `command` gets them as `options`, for `search`."""
    return _collect_options(command, _RANKING_OPTIONS)


def pass_search_request(command: CommandFunction) -> CommandFunction:
    """Add every search option to a `command` with the argument `query`, and pass it the `request` instead."""

    @_drop_option
    @wraps(command)
    def create_request(
        catalogue: pressmark.Catalogue,
        query: str,
        options: SearchOptions,
        drop: tuple[str, ...],
        **keywords: Any,
    ) -> None:
        request = SearchRequest.create(query, **options)
        command(catalogue, request=_drop_terms(catalogue, request, drop) if drop else request, **keywords)

    decorators = {"sort": _sort_option, **_PLANNING_OPTIONS, **_RANKING_OPTIONS, **_FEEDBACK_OPTIONS}
    return _collect_options(create_request, decorators)


def _drop_terms(
    catalogue: pressmark.Catalogue, request: SearchRequest, terms: tuple[str, ...]
) -> SearchRequest:
    """Return `request` with the terms that its feedback adds, less `terms`, which must be among them."""
    added_terms = catalogue.search(request, facets=(), limit=0).added_terms
    if unknown_terms := [term for term in terms if term not in added_terms]:
        hint = f"The added words are: {', '.join(added_terms)}." if added_terms else "No words were added."
        raise pressmark.InputError(f'--drop cannot leave out "{unknown_terms[0]}". {hint}')
    return request.update(
        {"added_terms": {term: weight for term, weight in added_terms.items() if term not in terms}}
    )
