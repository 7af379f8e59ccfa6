"""The list of commands, and the one place where an error becomes a message."""

import sys
from collections.abc import Sequence

import click

import pressmark
from pressmark.cli.commands import (
    admin,
    answers,
    browse,
    cluster,
    collection,
    dense,
    evaluate,
    explain,
    ingest,
    lists,
    maintenance,
    profiles,
    records,
    search,
    strategy,
    updates,
    works,
)
from pressmark.cli.output import print_warning

_COMMAND_MODULES = (
    admin,
    browse,
    cluster,
    collection,
    evaluate,
    explain,
    lists,
    maintenance,
    profiles,
    records,
    search,
    answers,
    strategy,
    updates,
    works,
)

app = click.Group(
    "pressmark",
    help="An offline library catalogue that explains every score.",
    commands=[
        *(*ingest.COMMANDS, dense.embed),
        *(command for module in _COMMAND_MODULES for command in module.COMMANDS),
    ],
)


def run_command(arguments: Sequence[str] | None) -> int:
    """Run the command in `arguments`, or in `sys.argv` if that is None, and return its exit status."""
    if not (sys.argv[1:] if arguments is None else arguments):
        arguments = ["--help"]
    try:
        # On Windows the query soil* would otherwise be replaced by the names of files.
        return app.main(arguments, "pressmark", standalone_mode=False, windows_expand_args=False) or 0
    except click.Abort:
        return 130
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "pressmark"
        print_warning(f"pressmark: {error.format_message().removesuffix('.')} (see {command} --help)")
        return 2
    except pressmark.PressmarkError as error:
        print_warning(f"pressmark: {error}")
    except OSError as error:
        print_warning(
            f"pressmark: {error.filename}: {error.strerror}" if error.filename else f"pressmark: {error}"
        )
    return 1
