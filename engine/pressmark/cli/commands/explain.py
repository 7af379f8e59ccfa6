"""`explain` and `why-not`."""

from typing import Any

import click

import pressmark
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    pass_catalogue,
    record_id_argument,
    source_option,
    text_argument,
)
from pressmark.cli.output import (
    format_byline,
    print_explanation,
    print_json,
    print_line,
    print_suggestions,
    summarize_record,
)
from pressmark.cli.search_options import pass_search_request
lazy from pressmark.retrieval import SearchRequest


@click.command("explain", context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("query")
@record_id_argument
@click.option("--versus", metavar="ID", help="Say why one of the two is ahead, and what would swap them.")
@source_option
@click.option("--versus-source", metavar="NAME", help="The other record's source, if it differs.")
@pass_search_request
def explain_record(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    record_id: str,
    versus: str | None,
    source: str | None,
    versus_source: str | None,
    as_json: bool,
) -> None:
    """Say why a record has its score."""
    record = catalogue.record(record_id, source)
    if versus is not None:
        other = catalogue.record(versus, versus_source or source)
        _print_comparison(catalogue.compare(request, record, other), record, as_json)
    elif as_json:
        print_json(_explanation_to_json(catalogue.explain(request, record)))
    else:
        _print_hit_explanation(catalogue.explain(request, record))


why_not_command = click.Command(
    "why-not",
    ALLOW_LEADING_MINUS,
    explain_record.callback,
    explain_record.params,
    help="Say why a record is missing or low, and the cure.\n\nThis is another name for explain.",
)


def _print_comparison(comparison: pressmark.Comparison, record: pressmark.Record, as_json: bool) -> None:
    """Print why one record is ahead, then both explanations. In JSON, that of `record` is the root."""
    ahead, behind = comparison.ahead, comparison.behind
    if as_json:
        requested, other = (ahead, behind) if ahead.record == record else (behind, ahead)
        summary = {
            "ahead": ahead.record.id,
            "sentence": comparison.sentence,
            "differences": [{"label": label, "value": value} for label, value in comparison.differences],
            "swap": comparison.swap,
        }
        print_json(
            _explanation_to_json(requested) | {"versus": _explanation_to_json(other), "comparison": summary}
        )
        return
    print_line(comparison.sentence)
    for label, value in comparison.differences:
        print_line(f"  {value:+9.4f}  {label}")
    if swap := comparison.swap:
        print_line(f"They change places at --weight {swap.field}={swap.new_weight:g} (now {swap.weight:g}).")
    for explanation in (ahead, behind):
        print_line()
        _print_hit_explanation(explanation)


def _explanation_to_json(explanation: pressmark.Account) -> dict[str, Any]:
    """Return the score tree of `explanation`, with the hit's keys and the summary added to its root."""
    keys = (
        "matched",
        "rank",
        "sentence",
        "baseline",
        "shares",
        "cures",
        "stages",
        "near_words",
        "by_meaning_alone",
    )
    details = {key: getattr(explanation, key) for key in keys}
    return (
        explanation.to_json() | summarize_record(explanation.record) | {"score": explanation.value} | details
    )


def _format_field_match(contribution: pressmark.FieldShare) -> str:
    """Return where a term matched, as in "title ×2 in 245 $a"."""
    return f"{contribution.field} ×{contribution.occurrences}" + (
        f" in {', '.join(contribution.sources)}" if contribution.sources else ""
    )


def _print_hit_explanation(explanation: pressmark.Account) -> None:
    """Print the record, the summary, each score contribution, the suggestions and the score tree."""
    print_line(explanation.record.title)
    print_line(format_byline(explanation.record))
    print_line()
    print_line(explanation.sentence)
    if explanation.baseline:
        print_line(f"  {explanation.baseline:9.4f}  with none of the words")
    for contribution in explanation.shares:
        field_matches = "; ".join(map(_format_field_match, contribution.fields))
        print_line(
            f"  {contribution.value:+9.4f}  {contribution.label}"
            + (f" ({field_matches})" if field_matches else "")
        )
    print_suggestions(explanation.cures)
    print_line()
    print_explanation(explanation)


COMMANDS = (explain_record, why_not_command)
