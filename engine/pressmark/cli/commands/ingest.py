"""`import`, `preview`, `delete`, `imports`, `undo` and `sources`."""

import os
import re
from functools import wraps
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark import catalogue
from pressmark.cli.options import (
    PATH_TYPE,
    CommandFunction,
    KeyValueType,
    catalogue_argument,
    count_option,
    json_option,
    read_text_file,
    source_option,
)
from pressmark.cli.output import (
    format_count,
    print_json,
    print_line,
    print_record,
    print_warning,
    show_progress_bar,
)
from pressmark.util import Location
lazy from pressmark.ingest import ImportReport

_MAX_PRINTED_LINES = 20

dry_run_option = click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
force_option = click.option(
    "--force", is_flag=True, help="Go ahead with a change that was refused or skipped as a likely accident."
)


def reading_options(command: CommandFunction) -> CommandFunction:
    """Add the options that say how files are read, and pass the columns as one mapping."""

    @click.option("--source", metavar="NAME", help="The system whose ids these records carry.")
    @click.option("--mapping", type=PATH_TYPE, metavar="TOML", help="Your changes to the MARC mapping.")
    @click.option("--preset", metavar="NAME", help="A library system's mapping, such as koha.")
    @click.option(
        "--column",
        type=KeyValueType("Titel=title"),
        multiple=True,
        metavar="HEADING=FIELD",
        help="What a spreadsheet's column holds. Repeatable.",
    )
    @click.option("--columns", type=PATH_TYPE, metavar="TOML", help="Columns that `pressmark preview` saved.")
    @click.option(
        "--fulltext", type=PATH_TYPE, metavar="FOLDER", help="Where the records' linked documents are."
    )
    @click.option("--encoding", metavar="NAME", help="The encoding of text files, such as windows-1250.")
    @wraps(command)
    def with_columns(column: tuple[tuple[str, str], ...], columns: Path | None, **options: Any) -> None:
        saved = pressmark.load_columns(columns) if columns else {}
        command(columns=saved | dict(column) or None, **options)

    return with_columns


def import_options(command: CommandFunction) -> CommandFunction:
    """Add the options that `import` and `update` share besides `reading_options`."""
    on_conflict = click.option(
        "--on-conflict",
        type=click.Choice(["refuse", "keep-both", "replace"]),
        help="What to do with a record that has the id of a different work. The default is refuse.",
    )
    reset_settings = click.option(
        "--reset-settings", is_flag=True, help="Forget the source's preset, mapping, columns and encoding."
    )
    return on_conflict(reset_settings(command))


@click.command("import")
@catalogue_argument
@click.argument("files", metavar="FILE...", type=PATH_TYPE, nargs=-1, required=True)
@reading_options
@import_options
@click.option(
    "--replace", is_flag=True, help="The files are the source's full export: delete what they lack."
)
@dry_run_option
@force_option
@click.option("--all-problems", is_flag=True, help="List each problem and conflict, not one of each cause.")
@json_option
def import_files(
    location: Location, files: tuple[Path, ...], all_problems: bool, as_json: bool, **options: Any
) -> None:
    """Add and update records, making the catalogue if need be.

    A FILE is in any known format, compressed or not, or is a folder of such files.
    """
    paths = [match for file in files for match in _expand_wildcards(file)]
    with show_progress_bar() as report_progress:
        report = pressmark.import_files(location, paths, progress=report_progress, **options)
    print_report(report, options["dry_run"], as_json, all_problems)


def _expand_wildcards(file: Path) -> list[Path]:
    """Windows shells leave *.mrc for the program to expand."""
    if os.name == "nt" and not file.exists():
        return sorted(file.parent.glob(file.name)) or [file]
    return [file]


@click.command()
@click.argument("file", type=PATH_TYPE)
@reading_options
@count_option("--limit", 3, "How many records to show. The default is 3.")
@click.option(
    "--save-columns", type=PATH_TYPE, metavar="TOML", help="Keep the columns in a new file, for --columns."
)
@json_option
def preview(file: Path, limit: int, save_columns: Path | None, as_json: bool, **options: Any) -> None:
    """Show how the start of a file would be imported."""
    result = pressmark.preview_file(file, limit=limit, **options)
    if save_columns:
        if save_columns.exists():
            raise pressmark.InputError(f"{save_columns} exists. Choose another name.")
        if not result.columns:
            raise pressmark.InputError(f"{file} is not a spreadsheet, so it has no columns to save.")
        pressmark.save_columns(result.columns, save_columns)
    if as_json:
        print_json(result)
        return
    print_line(f"Format: {result.format}")
    for heading, field in result.columns.items():
        print_line(f"  {heading}={field}")
    for record in result.records:
        print_line()
        print_record(record)
    for problem in result.problems:
        print_warning(f"Warning: {problem}")


@click.command()
@catalogue_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--from",
    "id_file",
    type=PATH_TYPE,
    metavar="FILE",
    help="A file with an id on each line; - is the standard input.",
)
@source_option
@dry_run_option
@force_option
@json_option
def delete(
    location: Location, ids: tuple[str, ...], id_file: Path | None, as_json: bool, **options: Any
) -> None:
    """Remove records by id."""
    if id_file:
        ids += tuple(_read_ids(id_file))
    elif not ids:
        raise click.UsageError("Give some ids, or a file of them with --from.", click.get_current_context())
    print_report(
        pressmark.delete_records(location, ids, **options), options["dry_run"], as_json, all_problems=True
    )


def _read_ids(file: Path) -> list[str]:
    """A spreadsheet that saves one column may quote its cells, or end each line with separators."""
    lines = (line.strip().rstrip(",;").strip() for line in read_text_file(file).splitlines())
    ids = [line[1:-1].replace('""', '"') if re.fullmatch('".*"', line) else line for line in lines]
    if not any(ids):
        raise pressmark.InputError(f"{file} holds no ids. Write one on each line.")
    return list(filter(None, ids))


@click.command("imports")
@catalogue_argument
@click.argument("number", type=int, required=False)
@json_option
def show_imports(location: Location, number: int | None, as_json: bool) -> None:
    """List the latest imports, or show all that one of them changed."""
    if number is not None:
        report = catalogue.read_import(location, number)
        for change in () if as_json else report.changes:
            detail = f" ({change.detail})" if change.detail else ""
            print_line(f"{change.kind.capitalize()}: {change.source} {change.id}, {change.title}{detail}")
        print_report(report, dry_run=False, as_json=as_json, all_problems=False)
    elif as_json:
        print_json(catalogue.list_imports(location))
    else:
        for entry in catalogue.list_imports(location):
            written = f"{entry.written.astimezone():%Y-%m-%d %H:%M}"
            print_line(f"{entry.number:>4}  {written}  {entry.who}  {entry.action}  {entry.detail}")


@click.command()
@catalogue_argument
@click.argument("number", type=int)
@click.option("--unhide", is_flag=True, help="Also make public again what the import hid.")
@dry_run_option
@json_option
def undo(location: Location, number: int, as_json: bool, **options: Any) -> None:
    """Revert an import that `pressmark imports` lists."""
    with show_progress_bar() as report_progress:
        report = catalogue.undo_import(location, number, progress=report_progress, **options)
    print_report(report, options["dry_run"], as_json, all_problems=False)


@click.command("sources")
@catalogue_argument
@json_option
def show_sources(location: Location, as_json: bool) -> None:
    """Show the preset, mapping, columns and encoding that each source remembers."""
    sources = catalogue.get_source_settings(location)
    if as_json:
        print_json(sources)
        return
    for name, settings in sources.items():
        print_line(name)
        lines = [
            f"{label}: {value}" for label in ("preset", "encoding") if (value := getattr(settings, label))
        ]
        lines += (f"column: {heading}={field}" for heading, field in settings.columns.items())
        lines += (f"mapping: {line}" for line in settings.mapping.splitlines())
        for line in lines:
            print_line(f"  {line}")


def _print_problems(report: ImportReport, all_problems: bool) -> None:
    """Print the conflicts, and each listed problem or one example of each cause, rejections first."""
    limit = None if all_problems else _MAX_PRINTED_LINES
    for conflict in report.conflicts[:limit]:
        print_warning(
            f"Conflict: id {conflict.id} is “{conflict.existing_title}” ({conflict.existing_author}) in the"
            f" catalogue, and “{conflict.new_title}” ({conflict.new_author}) in {conflict.file}"
        )
    groups = [(group.example, group.count) for group in report.warning_groups.values()]
    rows = [(problem, 1) for problem in report.problems] if all_problems else groups
    rows = sorted(rows, key=lambda row: not row[0].rejected)[:limit]
    for problem, count in rows:
        location = ", ".join(filter(None, (problem.file, problem.place)))
        suffix = f" ({problem.excerpt})" * bool(problem.excerpt) + f", and {count - 1:,} like it" * (
            count > 1
        )
        label = "Rejected" if problem.rejected else "Warning"
        print_warning(": ".join(filter(None, (label, location, problem.cause + suffix))))
    if limit and (len(rows) < report.rejected + report.warnings or len(report.conflicts) > limit):
        print_warning("To list them one by one, import with --dry-run --all-problems.")


def print_report(report: ImportReport, dry_run: bool, as_json: bool, all_problems: bool) -> None:
    """Print the counts and problems of `report`."""
    if as_json:
        print_json(report)
        return
    _print_problems(report, all_problems)
    outcomes = ("added", "updated", "deleted", "skipped", "rejected")
    counts = ", ".join(f"{getattr(report, outcome):,} {outcome}" for outcome in outcomes)
    print_line(f"Read {format_count(report.read)} in {report.seconds:.1f} s: {counts}.")
    if report.never_held:
        print_line(f"Skipped as marked deleted, and not in the catalogue: {format_count(report.never_held)}.")
    if report.outdated:
        print_line(f"Skipped as older than the catalogue's version: {format_count(report.outdated)}.")
    if report.hidden:
        print_line(
            f"Hidden from the public: {format_count(report.hidden)}. To see them, search with --view staff."
        )
    if dry_run:
        print_line("This was a dry run: the catalogue is unchanged.")
    elif report.number and report.changes:
        print_line(
            f"This is import {report.number}: `pressmark imports` shows it, and `pressmark undo` reverts it."
        )


COMMANDS = (import_files, preview, delete, show_imports, undo, show_sources)
