"""Commands for whoever looks after a catalogue."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark.cli.commands.ingest import import_options, reading_options
from pressmark.cli.options import PATH_TYPE, KeyValueType, catalogue_argument, json_option, view_option
from pressmark.cli.output import format_count, print_json, print_line, print_warning, show_progress_bar
lazy from pressmark.util import Location

_generation_argument = click.argument("generation", metavar="GENERATION", type=click.IntRange(min=1))
_archive_argument = click.argument("archive", metavar="ARCHIVE", type=PATH_TYPE)
_RULE_TYPE = KeyValueType("collection=Archive")


def format_local_time(timestamp: datetime) -> str:
    """Return `timestamp` in the local time zone, to the minute."""
    return f"{timestamp.astimezone():%Y-%m-%d %H:%M}"


def _print_result(as_json: bool, data: object, *lines: str) -> None:
    """Print `data` if `as_json` is true, or else the non-empty `lines`."""
    if as_json:
        print_json(data)
    else:
        for line in filter(None, lines):
            print_line(line)


@click.command("generations")
@catalogue_argument
@json_option
def list_generations(location: Location, as_json: bool) -> None:
    """List the versions that the catalogue keeps."""
    history = pressmark.generations(location)
    lines = (
        f"{entry.number:>5}  {format_local_time(entry.written)}  {format_count(entry.records):>17}"
        f"  {entry.change}{': ' * bool(entry.detail)}{entry.detail}"
        f"{' (current)' * entry.current}{' (pinned)' * entry.pinned}"
        for entry in history
    )
    _print_result(as_json, {"generations": history}, *lines)


@click.command("pin")
@catalogue_argument
@_generation_argument
@click.option("--remove", is_flag=True, help="Unpin it.")
@json_option
def pin_generation(location: Location, generation: int, remove: bool, as_json: bool) -> None:
    """Keep a generation until it is unpinned."""
    pressmark.pin(location, generation, not remove)
    outcome = f"Generation {generation} is {'no longer ' * remove}pinned."
    _print_result(as_json, {"generation": generation, "pinned": not remove}, outcome)


@click.command("rollback")
@catalogue_argument
@_generation_argument
@click.option("--unhide", is_flag=True, help="Bring back its access rules, and show all that it showed.")
@json_option
def roll_back(location: Location, generation: int, unhide: bool, as_json: bool) -> None:
    """Go back to an older generation."""
    with show_progress_bar() as progress:
        result = pressmark.roll_back(location, generation, unhide=unhide, progress=progress)
    hidden_message = f"Hidden since then, and kept so: {format_count(result.kept_hidden)}." * bool(
        result.kept_hidden
    )
    _print_result(
        as_json,
        result,
        f"Went back to generation {generation}, as generation {result.generation}.",
        hidden_message,
    )


@click.command("backup")
@catalogue_argument
@_archive_argument
@json_option
def create_backup(location: Location, archive: Path, as_json: bool) -> None:
    """Save the catalogue, lists and profiles as a zip file."""
    with show_progress_bar() as progress:
        pressmark.backup(location, archive, progress=progress)
    _print_result(as_json, {"archive": str(archive)}, f"Wrote {archive}. It holds staff-only material too.")


@click.command("restore")
@catalogue_argument
@_archive_argument
@click.option("--replace", is_flag=True, help="Set aside a catalogue that is in the way.")
@json_option
def restore_backup(location: Location, archive: Path, replace: bool, as_json: bool) -> None:
    """Make a catalogue from a backup."""
    with show_progress_bar() as progress:
        previous_directory = pressmark.restore(archive, location, replace=replace, progress=progress)
    data = {"catalogue": str(location), "set_aside": previous_directory and str(previous_directory)}
    _print_result(
        as_json,
        data,
        f"Restored {location}.",
        f"What was there is now in {previous_directory}." * bool(previous_directory),
    )


@click.command("publish")
@catalogue_argument
@click.argument("copy", type=PATH_TYPE)
@json_option
def publish_copy(location: Location, copy: Path, as_json: bool) -> None:
    """Write a copy that holds nothing staff-only."""
    with show_progress_bar() as progress:
        count = pressmark.publish(location, copy, progress=progress)
    _print_result(
        as_json, {"published": count, "copy": str(copy)}, f"Published {format_count(count)} in {copy}."
    )


@click.command("refresh")
@click.argument("published", type=PATH_TYPE)
@click.argument("local", type=PATH_TYPE)
@json_option
def refresh_copy(published: Path, local: Path, as_json: bool) -> None:
    """Bring a desk's copy up to date with a published one."""
    with show_progress_bar() as progress:
        changed = pressmark.refresh(published, local, progress=progress)
    _print_result(
        as_json, {"changed": changed}, f"{local} {'is now' if changed else 'was already'} up to date."
    )


@click.command("audit")
@catalogue_argument
@json_option
def show_audit_log(location: Location, as_json: bool) -> None:
    """List who changed or exported what, and when."""
    entries = pressmark.audit_log(location)
    lines = (
        f"{format_local_time(entry.when)}  {entry.who}  {entry.action}  {entry.detail}".rstrip()
        for entry in entries
    )
    _print_result(as_json, {"entries": entries}, *lines)


@click.command("rules")
@catalogue_argument
@click.option(
    "--add", type=_RULE_TYPE, multiple=True, metavar="FIELD=VALUE", help="Hide such records. Repeatable."
)
@click.option(
    "--remove", type=_RULE_TYPE, multiple=True, metavar="FIELD=VALUE", help="Lift a rule. Repeatable."
)
@click.option("--dry-run", is_flag=True, help="Count the records, and change nothing.")
@json_option
def edit_rules(
    location: Location,
    add: list[tuple[str, str]],
    remove: list[tuple[str, str]],
    dry_run: bool,
    as_json: bool,
) -> None:
    """List or change the rules that hide records from the public.

    FIELD is a field such as collection, a MARC selector such as 590a, or the heading of a staff-only
    column. VALUE ignores case, and * stands for any text.
    """
    new_rules = list(pressmark.access_rules(location)) if not add or pressmark.exists(location) else []
    for field, value in remove:
        matching_rules = [
            rule
            for rule in new_rules
            if f"{rule.field}={rule.value}".casefold() == f"{field}={value}".casefold()
        ]
        if not matching_rules:
            raise pressmark.InputError(f"There is no rule {field}={value}.")
        new_rules = [rule for rule in new_rules if rule not in matching_rules]
    new_rules += [pressmark.AccessRule(*pair) for pair in add]
    data: dict[str, Any] = {}
    outcome = ""
    if add or remove:
        with show_progress_bar() as progress:
            change = pressmark.set_access_rules(location, new_rules, dry_run=dry_run, progress=progress)
        data = {"hidden": change.hidden, "shown": change.shown}
        outcome = f"This {'would hide' if dry_run else 'hid'} {format_count(change.hidden)}"
        outcome += f" and {'show' if dry_run else 'showed'} {change.shown:,}."
    current_rules = pressmark.access_rules(location)
    lines = [f"{rule.field}={rule.value}" for rule in current_rules] or [
        "The catalogue has no rules of its own."
    ]
    _print_result(as_json, data | {"rules": current_rules}, *lines, outcome)


def print_status(status: pressmark.UpdateStatus, as_json: bool) -> None:
    """Print `status`, and exit with 1 if it is failed or overdue."""
    _print_result(
        as_json, status, status.message or "The catalogue has never been updated from a folder or a harvest."
    )
    for failure in () if as_json else status.failures:
        print_warning(failure)
    if status.state == "failed" and not (status.failures or as_json):
        print_warning("To see the causes, add --view staff.")
    if status.state in ("failed", "overdue"):
        click.get_current_context().exit(1)


@click.command("update")
@catalogue_argument
@click.argument("drop_directory", metavar="FOLDER", type=PATH_TYPE)
@reading_options
@import_options
@click.option("--replace", is_flag=True, help="Each file is its source's full export: delete what it lacks.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and leave the files waiting.")
@click.option("--overdue-hours", type=float, metavar="N", help="Warn after so long without a file (48).")
@json_option
def update_catalogue(location: Location, drop_directory: Path, as_json: bool, **options: Any) -> None:
    """Import the files waiting in a drop folder. Exits with 1 if an update has failed or is overdue."""
    provided = {name: value for name, value in options.items() if value is not None}
    print_status(pressmark.update_from_folder(location, drop_directory, **provided), as_json)


@click.command("status")
@catalogue_argument
@view_option
@json_option
def show_status(location: Location, view: Any, as_json: bool) -> None:
    """Say how the last update or harvest went. Exits with 1 if it failed or is overdue."""
    pressmark.open(location).close()
    print_status(pressmark.update_status(location, view), as_json)


COMMANDS = (
    update_catalogue,
    show_status,
    edit_rules,
    list_generations,
    pin_generation,
    roll_back,
    create_backup,
    restore_backup,
    publish_copy,
    refresh_copy,
    show_audit_log,
)
