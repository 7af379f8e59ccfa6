"""`duplicates`, `quality`, `report`, `acquisitions`, `inventory` and `match`."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    PATH_TYPE,
    CommandFunction,
    KeyValueType,
    pass_catalogue,
    read_text_file,
    text_argument,
)
from pressmark.cli.output import print_json, print_line, show_progress_bar
from pressmark.cli.search_options import pass_search_request
lazy from pressmark import collection
lazy from pressmark.retrieval import SearchRequest

_MAX_PADDED_WIDTH = 40

query_argument = text_argument("query", default="")
output_option = click.option(
    "--output", type=PATH_TYPE, metavar="FILE", help="Write the table to an .xlsx, .csv, .pdf or .html file."
)


def print_table(table: collection.Table) -> None:
    """Print `table` in aligned columns, leaving out those with no values. No cell is shortened."""
    lines = [list(table.headings), *([collection.format_cell(cell) for cell in row] for row in table.rows)]
    columns = []
    for index, texts in enumerate(zip(*lines, strict=True)):
        if any(texts[1:]):
            is_numeric = any(not isinstance(row[index], str) for row in table.rows)
            width = min(max(map(len, texts)), _MAX_PADDED_WIDTH)
            columns.append([text.rjust(width) if is_numeric else text.ljust(width) for text in texts])
    print_line(table.title)
    for cells in zip(*columns, strict=True):
        print_line("  ".join(cells).rstrip())
    if table.caption:
        print_line(table.caption)


def emit_result(
    table: collection.Table,
    output: Path | None,
    create_json: Callable[[], Any] | None,
    write: Callable[..., None] | None = None,
) -> None:
    """Write `table`, or call `write`, for an `output`. Print `create_json()` if given, or else the table."""
    if output:
        with show_progress_bar() as progress:
            (write or partial(collection.write_table, table))(output, progress=progress)
    if create_json:
        print_json(create_json())
    elif output:
        print_line(f"{table.caption} Written to {output}.".strip())
    else:
        print_table(table)


def _create_tool(
    name: str, *arguments: Callable[[CommandFunction], Any]
) -> Callable[[CommandFunction], click.Command]:
    """Return a decorator for a command with CATALOGUE, `arguments`, [QUERY] and the shared options."""

    def create_command(function: CommandFunction) -> click.Command:
        for decorator in reversed(
            (pass_catalogue, *arguments, query_argument, output_option, pass_search_request)
        ):
            function = decorator(function)
        return click.command(name, context_settings=ALLOW_LEADING_MINUS)(function)

    return create_command


def _pair_option(name: str, description: str) -> Callable[[CommandFunction], CommandFunction]:
    return click.option(name, nargs=2, multiple=True, metavar="ID ID", help=f"{description} Repeatable.")


@_create_tool("duplicates")
@_pair_option("--dismiss", "Remember that these two records are not duplicates.")
@_pair_option("--restore", "Undo --dismiss for these two records.")
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="NAME",
    help="The source of both ids, or if given twice, of each.",
)
def list_duplicates(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    dismiss: tuple[tuple[str, str], ...],
    restore: tuple[tuple[str, str], ...],
    sources: tuple[str, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """List likely duplicate records, with the reason and the fields that differ."""
    for record_ids, apply in (
        (dismiss, collection.dismiss_duplicate),
        (restore, collection.restore_duplicate),
    ):
        for pair in record_ids:
            first, second = map(catalogue.record, pair, cycle(sources or [None]))
            apply(catalogue.path, (first.source, first.id), (second.source, second.id))
    with show_progress_bar() as progress:
        report = collection.find_duplicates(catalogue, request, progress=progress)

    def create_json() -> Any:
        return {"records": report.record_count, "pairs": [pair._asdict() for pair in report.pairs]}

    emit_result(report.to_table(), output, create_json if as_json else None)


@_create_tool("quality")
@click.option(
    "--problem",
    "kinds",
    multiple=True,
    metavar="KIND",
    help="List the records with it, as in no_date. Repeatable.",
)
def check_record_quality(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    kinds: tuple[str, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """Count the records with gaps or errors. --output writes the records themselves, with their ids."""
    if unknown := [kind for kind in kinds if kind not in collection.QUALITY_LABELS]:
        choices = ", ".join(collection.QUALITY_LABELS)
        raise click.BadParameter(f"{unknown[0]} is not one of {choices}", param_hint="--problem")
    with show_progress_bar() as progress:
        report = collection.check_quality(catalogue, request, progress=progress)
        listed = [issue for issue in report.issues if issue.kind in kinds or (output and not kinds)]
        table = (
            collection.list_findings(catalogue, *listed, progress=progress) if listed else report.to_table()
        )

    def create_json() -> Any:
        findings = {
            issue.kind: [finding._asdict() for finding in collection.iter_findings(catalogue, issue)]
            for issue in listed
        }
        counts = {issue.kind: issue.count for issue in report.issues}
        return {"records": report.record_count, **counts, "findings": findings}

    emit_result(table, output, create_json if as_json else None)


@_create_tool("report")
@click.option("--rows", default="type", type=click.Choice(pressmark.FACETS), help="The default is type.")
@click.option("--columns", type=click.Choice(pressmark.FACETS), help="A second facet.")
@click.option(
    "--measure",
    default="titles",
    type=click.Choice(["titles", "copies", "median_age"]),
    help="The default is titles.",
)
def create_facet_report(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    output: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Count titles or copies, or give their median age, by one facet or two."""
    with show_progress_bar() as progress:
        report = collection.create_report(catalogue, request, progress=progress, **settings)

    def create_json() -> Any:
        names = "row_labels", "column_labels", "cells", "row_totals", "column_totals", "total"
        return settings | {name: getattr(report, name) for name in names}

    emit_result(report.to_table(), output, create_json if as_json else None)


@_create_tool("acquisitions", click.argument("since"))
def list_acquisitions(
    catalogue: pressmark.Catalogue, since: str, request: SearchRequest, output: Path | None, as_json: bool
) -> None:
    """List the records added since a date, such as 2026-12 or 2026-12-01."""
    with show_progress_bar() as progress:
        result = collection.find_acquisitions(catalogue, since, request, progress=progress)

    def create_json() -> Any:
        pairs = zip(result.dates, result.records, strict=True)
        return {"acquisitions": [{"added": added, "record": record} for added, record in pairs]}

    emit_result(result.to_table(), output, create_json if as_json else None)


@_create_tool("inventory", click.argument("scans", type=PATH_TYPE))
def check_shelves(
    catalogue: pressmark.Catalogue, scans: Path, request: SearchRequest, output: Path | None, as_json: bool
) -> None:
    """Find the missing and misshelved copies of the shelves that were scanned.

    SCANS has one barcode a line, in shelf order; - reads the standard input.
    """
    is_stdin = str(scans) == "-"
    barcodes = (
        collection.parse_barcodes(read_text_file(scans)) if is_stdin else collection.read_barcodes(scans)
    )
    with show_progress_bar() as progress:
        report = collection.take_inventory(catalogue, barcodes, request, progress=progress)

    def create_json() -> Any:
        problems = {name: getattr(report, name) for name in collection.PROBLEM_LABELS}
        return {
            **{name: [scan.barcode for scan in found] for name, found in problems.items()},
            "scanned": report.scan_count,
            "shelves": [shelf._asdict() for shelf in report.shelves],
            "copies": [scan._asdict() for found in problems.values() for scan in found],
        }

    emit_result(report.to_table(), output, create_json if as_json else None)


@_create_tool("match", click.argument("file", metavar="LIST", type=PATH_TYPE))
@click.option(
    "--column",
    "columns",
    type=KeyValueType("Name=title"),
    multiple=True,
    metavar="HEADING=FIELD",
    help="What a spreadsheet's column holds. Repeatable.",
)
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not to be detected.")
def match_entries(
    catalogue: pressmark.Catalogue,
    file: Path,
    request: SearchRequest,
    columns: tuple[tuple[str, str], ...],
    encoding: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Say which books of a list are held, by identifier or by title and author.

    LIST is in any importable format, or has one citation or ISBN a line; - reads the standard input.
    """
    if str(file) == "-":
        entries = collection.parse_list_text(read_text_file(file))
    else:
        entries = collection.read_list_file(file, columns=dict(columns), encoding=encoding)
    with show_progress_bar() as progress:
        report = collection.match_list(catalogue, entries, request, progress=progress)

    def create_json() -> Any:
        rows = [
            {**row._asdict(), "entry": row.entry.text, "location": row.entry.location} for row in report.rows
        ]
        return {**report.counts, "rows": rows}

    emit_result(report.to_table(), output, create_json if as_json else None)


COMMANDS = (
    list_duplicates,
    check_record_quality,
    create_facet_report,
    list_acquisitions,
    check_shelves,
    match_entries,
)
