"""`works`: list the editions of a work, and correct the grouping."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import pressmark
from pressmark.cli.options import (
    CommandFunction,
    catalogue_argument,
    json_option,
    pass_catalogue,
    record_id_argument,
    source_option,
)
from pressmark.cli.output import format_byline, format_count, print_json, print_line, summarize_record
lazy from pressmark.catalogue import RecordLike, join_works, reset_works, split_work
lazy from pressmark.util import Location


@click.group("works")
def works() -> None:
    """List the editions of a work, or join and split works."""


@works.command("show")
@pass_catalogue
@record_id_argument
@source_option
def show_editions(catalogue: pressmark.Catalogue, record_id: str, source: str | None, as_json: bool) -> None:
    """List every record of this record's work."""
    editions = catalogue.get_editions(record_id, source)
    if as_json:
        print_json({"editions": list(map(summarize_record, editions))})
        return
    print_line(f"{format_count(len(editions))} of this work")
    for record in editions:
        print_line(f"  {record.title} | {format_byline(record)} | source {record.source}")


def _add_record_arguments(command: CommandFunction) -> CommandFunction:
    """Add CATALOGUE, IDS, --record and --json to `command`."""
    record_option = click.option(
        "--record",
        "keys",
        type=(str, str),
        multiple=True,
        metavar="SOURCE ID",
        help="A record whose id several sources use. Repeatable.",
    )
    return catalogue_argument(click.argument("ids", nargs=-1)(record_option(json_option(command))))


def _apply_override(
    override: Callable[[Location, Sequence[RecordLike]], pressmark.ImportReport],
    verb: str,
    *,
    location: Location,
    ids: tuple[str, ...],
    keys: tuple[tuple[str, str], ...],
    as_json: bool,
) -> None:
    report = override(location, (*ids, *keys))
    if as_json:
        print_json({"records": report.updated, "generation": report.generation})
    else:
        print_line(f"{verb} {format_count(report.updated)}.")


@works.command("join")
@_add_record_arguments
def join_records(**arguments: Any) -> None:
    """Make one work of the works of these records."""
    _apply_override(join_works, "Joined the works of", **arguments)


@works.command("split")
@_add_record_arguments
def split_records(**arguments: Any) -> None:
    """Take these records out of their works, to form one of their own."""
    _apply_override(split_work, "Split off", **arguments)


@works.command("reset")
@_add_record_arguments
def reset_records(**arguments: Any) -> None:
    """Cancel the joins and splits of these records."""
    _apply_override(reset_works, "Reset the grouping of", **arguments)


COMMANDS = (works,)
