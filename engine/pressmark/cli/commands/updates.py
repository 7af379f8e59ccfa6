"""`harvest` and `schedule`."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark import admin
from pressmark.cli.commands.admin import format_local_time, print_status
from pressmark.cli.commands.ingest import dry_run_option, force_option, import_options, print_report
from pressmark.cli.options import PATH_TYPE, catalogue_argument, json_option
from pressmark.cli.output import format_count, print_json, print_line, show_progress_bar
from pressmark.util import Location
lazy from pressmark.harvest import describe_repository

_overdue_option = click.option(
    "--overdue-hours", type=float, metavar="N", help="Warn after so long without an update (48)."
)


@click.command("harvest")
@catalogue_argument
@click.argument("url", required=False)
@click.option("--set", "set_spec", metavar="SPEC", help='Only this set. "" is the whole repository.')
@click.option("--metadata-prefix", metavar="NAME", help="The format. The default is the richest on offer.")
@click.option("--source", metavar="NAME", help="The system whose ids these records carry.")
@click.option("--mapping", type=PATH_TYPE, metavar="TOML", help="Your changes to the MARC mapping.")
@click.option("--preset", metavar="NAME", help="A library system's mapping, such as koha.")
@click.option("--fulltext", type=PATH_TYPE, metavar="FOLDER", help="Where the records' linked documents are.")
@import_options
@click.option("--full", is_flag=True, help="Fetch every record, and not only the changes.")
@click.option("--replace", is_flag=True, help="As --full, and delete all of the source that it lacks.")
@dry_run_option
@force_option
@_overdue_option
@click.option("--list", "lists", is_flag=True, help="List the formats and sets at URL, or the connections.")
@click.option("--forget", is_flag=True, help="Forget the connection, and keep its records.")
@json_option
def harvest(
    location: Location, url: str | None, lists: bool, forget: bool, as_json: bool, **options: Any
) -> None:
    """Fetch new, changed and deleted records by OAI-PMH.

    The catalogue remembers the URL, set and format, so that later harvests need only CATALOGUE.
    """
    if lists and url:
        _print_repository(url, as_json)
    elif lists or forget:
        select = admin.list_connections if lists else admin.forget_connections
        connections = select(location, url, set_spec=options["set_spec"], source=options["source"])
        if as_json:
            print_json({"connections": connections})
            return
        for connection in connections:
            checkpoint = format_local_time(connection.checkpoint) if connection.checkpoint else ""
            details = filter(
                None, (connection.label, connection.metadata_prefix, connection.source, checkpoint)
            )
            print_line(("" if lists else "Forgot ") + "  ".join(details))
        if not connections:
            print_line("The catalogue has no such connection.")
    else:
        with show_progress_bar() as progress:
            report = pressmark.harvest_records(location, url, progress=progress, **options)
        print_report(report, options["dry_run"], as_json, all_problems=False)


def _print_repository(url: str, as_json: bool) -> None:
    repository = describe_repository(url)
    if as_json:
        print_json(repository)
        return
    print_line(repository.name)
    print_line(f"Formats: {', '.join(repository.metadata_prefixes)}")
    for spec, name in repository.sets.items():
        print_line(f"Set {spec}: {name}")


def _remove_all_schedules(context: click.Context, _parameter: click.Parameter, is_given: bool) -> None:
    """Handle --remove-all before CATALOGUE is found to be missing."""
    if is_given:
        print_line(f"Removed {format_count(admin.remove_all_schedules(), 'schedule')}.")
        context.exit()


@click.command("schedule")
@catalogue_argument
@click.option("--at", "start", type=click.DateTime(["%H:%M"]), metavar="HH:MM", help="When to start (05:00).")
@click.option("--from", "path", type=PATH_TYPE, metavar="PATH", help="A drop folder, or one file to re-read.")
@click.option("--source", metavar="NAME", help="The system whose ids the files' records carry.")
@click.option("--replace", is_flag=True, help="Each file is its source's full export: delete what it lacks.")
@click.option("--publish", "publish_to", type=PATH_TYPE, metavar="COPY", help="Then write the public copy.")
@_overdue_option
@click.option("--show", "action", flag_value="show", help="Show the schedule.")
@click.option("--run", "action", flag_value="run", help="Run the scheduled update now.")
@click.option("--remove", "action", flag_value="remove", help="Remove the schedule.")
@click.option(
    "--remove-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_remove_all_schedules,
    help="Remove all your schedules that run this installation. Needs no CATALOGUE.",
)
@json_option
def schedule(
    location: Location, action: str | None, start: datetime | None, as_json: bool, **options: Any
) -> None:
    """Update the catalogue every night, through the system's scheduler.

    Each run harvests the catalogue's connections, imports what --from names, and publishes.
    """
    if action == "run":
        with show_progress_bar() as progress:
            status = admin.run_scheduled_update(location, progress=progress)
        print_status(status, as_json)
        return
    if action == "remove":
        pressmark.unschedule_updates(location)
    elif action != "show":
        options["start_time"] = start and start.time()
        provided = {name: value for name, value in options.items() if value is not None}
        pressmark.schedule_updates(location, **provided)
    _print_schedule(location, as_json)


def _print_schedule(location: Location, as_json: bool) -> None:
    stored = admin.find_schedule(location)
    if as_json:
        print_json({"schedule": stored})
    elif not stored:
        print_line("The catalogue has no nightly update on this computer.")
    else:
        print_line(f"Every day at {stored.start_time:%H:%M}, through {stored.scheduler}:")
        for connection in admin.list_connections(location):
            print_line(f"  harvest {connection.label}")
        if stored.path:
            print_line(f"  import {stored.path}{', as a full export' * stored.replace}")
        if stored.publish_to:
            print_line(f"  publish to {stored.publish_to}")


@click.command("run-schedule", hidden=True)
@click.argument("schedule_path", metavar="FILE", type=PATH_TYPE)
@json_option
def run_schedule(schedule_path: Path, as_json: bool) -> None:
    """Run a schedule if it is due. This is what the system's scheduler starts."""
    # A scheduler does not pass on the environment that chose the user's directory.
    os.environ["PRESSMARK_HOME"] = str(schedule_path.absolute().parent.parent)
    status = admin.run_update_if_due(schedule_path)
    if as_json:
        print_json({"state": status.state if status else "not due"})
    # The causes quote records, so they are not printed: systemd would keep them in its journal.
    if status and status.state != "ok":
        raise pressmark.PressmarkError(status.message)


COMMANDS = (harvest, schedule, run_schedule)
