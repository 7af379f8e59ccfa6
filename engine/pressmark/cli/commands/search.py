"""`search` and `similar`."""

import shlex
from datetime import date
from typing import Any

import click

import pressmark
from pressmark.cli.commands.dense import warn_of_unencoded
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    count_option,
    pass_catalogue,
    record_id_argument,
    source_option,
    text_argument,
)
from pressmark.cli.output import (
    format_byline,
    format_count,
    print_explanation,
    print_json,
    print_line,
    print_suggestions,
    summarize_record,
)
from pressmark.cli.search_options import pass_search_request
lazy from pressmark.retrieval import SearchRequest

_MAX_FACET_VALUES, _MAX_EDITIONS = 8, 5
_EXCERPT_LABELS = {"fulltext": "Full text", "abstract": "Abstract"}

_limit_option = count_option("--limit", 20, "How many records to list. The default is 20.")


@click.command("search", context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("query")
@click.option("--explain", is_flag=True, help="Show the arithmetic of each score.")
@_limit_option
@count_option("--offset", 0, "How many to skip first.")
@click.option(
    "--facet",
    "facets",
    type=click.Choice(pressmark.FACETS),
    multiple=True,
    metavar="NAME",
    help=f"Count this facet: {', '.join(pressmark.FACETS)}. Repeatable.",
)
@click.option(
    "--closest/--no-closest",
    default=True,
    help="Whether to fill the page with records that have only some of the words. The default is to.",
)
@pass_search_request
def search_records(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    facets: tuple[str, ...],
    as_json: bool,
    **page_options: Any,
) -> None:
    """Find records, with the exact total and facet counts.

    QUERY is words and operators; "" is every record.
    """
    if facets:
        page_options["facets"] = facets
    page = catalogue.search(request, **page_options, shares=True)
    warn_of_unencoded(page)
    suggestions = [] if page.total and not page.nearest else catalogue.ways_out(request)
    if as_json:
        print_json(_page_to_json(page) | {"ways_out": suggestions})
    else:
        _print_page(page, f"for {pressmark.describe(page.query)}", is_grouped=bool(request.group))
        print_suggestions(suggestions)


@click.command("similar")
@pass_catalogue
@record_id_argument
@_limit_option
@source_option
def find_similar_records(
    catalogue: pressmark.Catalogue, record_id: str, limit: int, source: str | None, as_json: bool
) -> None:
    """Find records like this one."""
    record = catalogue.record(record_id, source)
    page = catalogue.similar(record, limit=limit)
    if as_json:
        print_json(_page_to_json(page))
    else:
        _print_page(page, f"like {record.title}", is_grouped=False)


def _create_excerpt(hit: pressmark.Hit) -> pressmark.Excerpt | None:
    """Return the passage of the full text or abstract of `hit` that matches, if any."""
    return pressmark.excerpt(
        hit.record,
        (form for contribution in hit.shares for form in contribution.forms),
        list(_EXCERPT_LABELS),
    )


def _hit_to_json(hit: pressmark.Hit) -> dict[str, Any]:
    """Return `hit` under the documented JSON keys."""
    return (
        summarize_record(hit.record)
        | {"score": hit.score, "rank": hit.rank, "by_meaning_alone": hit.by_meaning_alone}
        | {"excerpt": _create_excerpt(hit), "missing_words": hit.missing_words}
        | {"formats": hit.formats, "years": hit.years, "statuses": hit.statuses, "is_online": hit.is_online}
        | ({"editions": list(map(summarize_record, hit.editions))} if hit.editions else {})
        | ({"explanation": hit.explanation.to_json()} if hit.explanation else {})
    )


def _page_to_json(page: pressmark.Page) -> dict[str, Any]:
    """Return `page` under the documented JSON keys."""
    return {
        "total": page.total,
        "record_total": page.record_total,
        "facets": page.facets,
        "facets_are_least": page.facets_are_least,
        "hits": list(map(_hit_to_json, page.hits)),
        "closest": list(map(_hit_to_json, page.closest)),
        "closest_total": page.closest_total,
        "query": pressmark.describe(page.query),
        "changes": page.changes,
        "name_searches": page.name_searches,
        "nearest": page.nearest,
        "other_reading": page.other_reading,
        "added_terms": dict(page.added_terms),
        "unencoded": page.unencoded,
        "milliseconds": page.milliseconds,
    }


def _format_total(page: pressmark.Page, is_grouped: bool) -> str:
    if not page.total:
        return "No records"
    record_count = format_count(page.record_total)
    return f"{format_count(page.total, 'work')} in {record_count}" if is_grouped else record_count


def _print_interpretation(page: pressmark.Page) -> None:
    """Print how the search of `page` differs from the typed text, and the other ways to read that."""
    for change in page.changes:
        print_line(f"{change.label} (to undo: --verbatim {shlex.quote(change.words)})")
    if page.nearest:
        print_line("No record has every word. These are the nearest.")
    if page.other_reading:
        print_line(f"For the other reading, search for: {page.other_reading}")
    for search in page.name_searches:
        print_line(f"{search.label} ({search.total:,}): {search.changes['query']}")
    if page.added_terms:
        print_line(
            f"Added words: {', '.join(f'{term} ({weight:.2g})' for term, weight in page.added_terms.items())}"
        )


def _format_years(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{'' if last > date.today().year else last}"


def _print_hit(hit: pressmark.Hit) -> None:
    print_line()
    print_line(f"{hit.rank:>3}. {hit.record.title}")
    print_line(
        f"     {format_byline(hit.record)} | score {hit.score:.4g}"
        + " | found by meaning alone" * hit.by_meaning_alone
    )
    summary = [", ".join(hit.statuses + ("online",) * hit.is_online)]
    if len(hit.editions) > 1:
        years = _format_years(*hit.years) if hit.years else ""
        summary[:0] = format_count(len(hit.editions), "edition"), ", ".join(hit.formats), years
    if any(summary):
        print_line(f"     {' | '.join(filter(None, summary))}")
    for record in hit.editions[1:_MAX_EDITIONS]:
        print_line(f"       {record.title} | {format_byline(record)}")
    if len(hit.editions) > _MAX_EDITIONS:
        print_line(f"       and {len(hit.editions) - _MAX_EDITIONS:,} more")
    if hit.missing_words:
        print_line(f"     Lacks: {', '.join(hit.missing_words)}")
    if excerpt := _create_excerpt(hit):
        label = f"p. {excerpt.page}" if excerpt.page else _EXCERPT_LABELS[excerpt.field]
        print_line(f"     {label}: {excerpt.text}")
    if hit.explanation:
        print_explanation(hit.explanation, indent=7)


def _print_page(page: pressmark.Page, description: str, *, is_grouped: bool) -> None:
    """Print the total, followed by `description`, then the rows and facet counts of `page`."""
    print_line(f"{_format_total(page, is_grouped)} {description}")
    _print_interpretation(page)
    for hit in page.hits:
        _print_hit(hit)
    if page.closest:
        print_line()
        print_line(f"--- The closest of {page.closest_total:,} others, which lack some of the words ---")
    for hit in page.closest:
        _print_hit(hit)
    if any(page.facets.values()):
        print_line()
    for name, counts in page.facets.items():
        if counts:
            print_line(f"{name.capitalize()}: {_format_facet(name, counts)}")
    if page.facets_are_least and any(page.facets.values()):
        print_line("A filter may find more than these counts, as meaning then looks further within it.")


def _format_facet(name: str, counts: dict[str, int]) -> str:
    """Return the most frequent values of the facet `name`, with their `counts`, on one line."""
    top_values = sorted(counts, key=lambda value: -counts[value])[:_MAX_FACET_VALUES]
    labels = [
        f"{_format_facet_value(name, value)} ({counts[value]:,})" for value in counts if value in top_values
    ]
    return "; ".join(labels) + (
        f"; and {len(counts) - len(labels):,} more" if len(counts) > len(labels) else ""
    )


def _format_facet_value(name: str, value: str) -> str:
    """Return `value` for display: a language code is preceded by its name."""
    return f"{pressmark.language_name(value)} [{value}]" if name == "language" else value


COMMANDS = (search_records, find_similar_records)
