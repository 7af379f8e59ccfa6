"""The arguments and options that commands of every kind share."""

import re
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark.cli.output import show_progress_bar, show_scan_progress
lazy from pressmark.catalogue import needs_upgrade
lazy from pressmark.formats import decode_text
lazy from pressmark.util import Location

CommandFunction = Callable[..., Any]

PATH_TYPE = click.Path(path_type=Path)
# What looks like an unknown option is then an argument, such as the query "-maps soil".
ALLOW_LEADING_MINUS = {"ignore_unknown_options": True}


class KeyValueType(click.ParamType[tuple[str, Any]]):
    """Parses NAME=VALUE into a (name, `parse_value(text)`) tuple. Errors quote `example`."""

    name = "pair"

    def __init__(self, example: str, parse_value: Callable[[str], object] = str) -> None:
        self.example, self.parse_value = example, parse_value

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, Any]:
        name, _, text = (part.strip() for part in value.partition("="))
        if not (name and text):
            self.fail(f'it needs a name and a value, as in {self.example}, not "{value}"', param, ctx)
        try:
            return name, self.parse_value(text)
        except ValueError:
            self.fail(f'{name} needs a number, as in {self.example}, not "{text}"', param, ctx)


class _LocationType(click.ParamType["Location"]):
    """Parses a directory or an index URL. Errors bypass Click, whose message could quote a password."""

    name = "catalogue"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Location:
        return pressmark.locate(value)


def _reject_unknown_option(context: click.Context, _parameter: click.Parameter, text: str) -> str:
    """Return `text`, unless it looks like a mistyped long option."""
    if match := re.fullmatch(r"(--[a-z][a-z-]*)(=\S*)?", text):
        raise click.NoSuchOption(match[1], ctx=context)
    return text


def text_argument(name: str, **settings: Any) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator for an argument that may start with a minus, under `ALLOW_LEADING_MINUS`."""
    return click.argument(name, callback=_reject_unknown_option, **settings)


def count_option(name: str, default: int, description: str) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator for the option `name`, which takes an integer of 0 or more."""
    return click.option(name, type=click.IntRange(min=0), default=default, metavar="N", help=description)


catalogue_argument = click.argument("location", metavar="CATALOGUE", type=_LocationType())
record_id_argument = click.argument("record_id", metavar="ID")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a program.")
view_option = click.option(
    "--view",
    type=click.Choice(["public", "staff"]),
    default="public",
    help="The staff view adds what the public may not see.",
)
source_option = click.option("--source", metavar="NAME", help="Which source, if several use the same id.")


def pass_catalogue(command: CommandFunction) -> CommandFunction:
    """Add CATALOGUE, --view, --generation and --json to `command`, and pass it the open catalogue."""

    @catalogue_argument
    @view_option
    @click.option(
        "--generation",
        type=click.IntRange(min=1),
        metavar="N",
        help="Read an older version of the catalogue.",
    )
    @json_option
    @wraps(command)
    def open_catalogue(location: Location, view: Any, generation: int | None, **arguments: Any) -> None:
        if needs_upgrade(location, view):
            with show_progress_bar(time_left=True) as progress:
                pressmark.upgrade(location, view, progress=progress)
        with pressmark.open(location, view=view, generation=generation) as catalogue, show_scan_progress():
            command(catalogue, **arguments)

    return open_catalogue


def read_text_file(file: Path) -> str:
    """Return the text of `file` in any encoding, or of the standard input if `file` is "-"."""
    try:
        return decode_text(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()).text
    except pressmark.InputError as error:
        raise pressmark.InputError(
            f"{file} cannot be read: {error}. Save it as plain text or CSV."
        ) from error
