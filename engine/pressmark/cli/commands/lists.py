"""`lists`, `bibliography` and `pull-list`."""

from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark.cli.commands.collection import emit_result, output_option, query_argument
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    PATH_TYPE,
    pass_catalogue,
    source_option,
)
from pressmark.cli.output import (
    format_byline,
    format_count,
    print_json,
    print_line,
    show_progress_bar,
    summarize_record,
)
from pressmark.cli.search_options import pass_search_request
lazy from pressmark import collection
lazy from pressmark.retrieval import SearchRequest

_list_option = click.option("--list", "list_name", metavar="NAME", help="Take the records of this list.")
_title_option = click.option("--title", default="", metavar="TEXT", help="The heading.")


def _print_lists(catalogue: pressmark.Catalogue, as_json: bool) -> None:
    """Print the name of each list and how many of its records the view has."""
    lists = collection.read_notebook(catalogue.path).lists
    counts = {
        name: catalogue.search("", within=keys, facets=(), limit=0).total for name, keys in lists.items()
    }
    if as_json:
        print_json({"lists": counts})
        return
    for line in [f"{name} ({format_count(count)})" for name, count in counts.items()] or [
        "There are no lists."
    ]:
        print_line(line)


def _print_list(catalogue: pressmark.Catalogue, name: str, as_json: bool) -> None:
    """Print the records of the list `name` in its order, with their notes."""
    items = collection.read_list(catalogue, name)
    if as_json:
        print_json(
            {"name": name, "records": [summarize_record(record) | {"note": note} for record, note in items]}
        )
        return
    print_line(f"{name} ({format_count(len(items))})")
    for position, (record, note) in enumerate(items, 1):
        print_line(f"{position:>3}. {record.title} | {format_byline(record)}")
        if note:
            print_line(f"     {note}")


def _find_insertion_index(catalogue: pressmark.Catalogue, keys: list[tuple[str, str]], position: int) -> int:
    """Return the index in `keys` of the record at `position` among those that the view has, or the end."""
    visible = collection.find_records(catalogue, keys)
    indexes = [index for index, key in enumerate(keys) if key in visible]
    return indexes[position - 1] if position <= len(indexes) else len(keys)


@click.command("lists")
@pass_catalogue
@click.argument("name", required=False)
@click.option("--add", multiple=True, metavar="ID", help="Append a record, and make the list if need be.")
@click.option("--remove", multiple=True, metavar="ID", help="Take a record out.")
@click.option(
    "--move", type=(str, click.IntRange(min=1)), multiple=True, metavar="ID N", help="Make a record the Nth."
)
@click.option("--note", nargs=2, multiple=True, metavar="ID TEXT", help="Set a note. Empty text removes it.")
@click.option("--rename", metavar="NAME", help="Give the list another name.")
@click.option("--delete", is_flag=True, help="Delete the list. Its records stay in the catalogue.")
@source_option
def edit_lists(
    catalogue: pressmark.Catalogue, name: str | None, source: str | None, as_json: bool, **changes: Any
) -> None:
    """Print the names of the lists, or change and print the list NAME.

    The options that take an ID are repeatable.
    """
    if any(value not in (None, False, ()) for value in changes.values()):
        if name is None:
            raise click.UsageError("a change needs the NAME of a list")
        name = _change_list(catalogue, name, source, changes)
    if name is None:
        _print_lists(catalogue, as_json)
    else:
        _print_list(catalogue, name, as_json)


def _change_list(
    catalogue: pressmark.Catalogue, name: str, source: str | None, changes: dict[str, Any]
) -> str | None:
    """Apply all the options `changes` or none. Return the list's name, or None if it was deleted."""

    def get_key(record_id: str) -> tuple[str, str]:
        return catalogue.record(record_id, source).source, record_id

    with collection.edit_notebook(catalogue.path) as notebook:
        if changes["add"]:
            notebook.add_records(name, map(get_key, changes["add"]))
        notebook.remove_records(name, map(get_key, changes["remove"]))
        for record_id, position in changes["move"]:
            moved = get_key(record_id)
            others = [key for key in notebook.get_list(name) if key != moved]
            notebook.move_records(name, [moved], _find_insertion_index(catalogue, others, position))
        for record_id, text in changes["note"]:
            notebook.set_note(name, get_key(record_id), text)
        if changes["delete"]:
            notebook.delete_list(name)
            return None
        new_name: str = name if changes["rename"] is None else changes["rename"]
        notebook.rename_list(name, new_name)
    return new_name


@click.command("bibliography", context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@query_argument
@_list_option
@click.option(
    "--style", default="APA", metavar="STYLE", help="A CSL style's name or file. The default is APA."
)
@_title_option
@click.option("--output", type=PATH_TYPE, metavar="FILE", help="Write a .docx, .pdf, .html or .txt file.")
@pass_search_request
def create_bibliography(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    list_name: str | None,
    style: str,
    title: str,
    output: Path | None,
    as_json: bool,
) -> None:
    """Cite a list or a search's records, with call numbers and notes."""
    with show_progress_bar() as progress:
        bibliography = collection.create_bibliography(
            catalogue, request, list_name=list_name, style=style, title=title, progress=progress
        )
        if output:
            bibliography.write(output, progress=progress)
    if as_json:
        entries = [entry._asdict() | {"citation": entry.citation} for entry in bibliography.entries]
        print_json({"title": bibliography.title, "entries": entries})
    elif output:
        print_line(f"{format_count(len(bibliography.entries))} written to {output}.")
    else:
        for line in bibliography.to_text().splitlines():
            print_line(line)


@click.command("pull-list", context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@query_argument
@_list_option
@_title_option
@output_option
@pass_search_request
def create_pull_list(
    catalogue: pressmark.Catalogue,
    request: SearchRequest,
    list_name: str | None,
    title: str,
    output: Path | None,
    as_json: bool,
) -> None:
    """List every copy of a list's or a search's records, by location and in shelf order."""
    with show_progress_bar() as progress:
        pull_list = collection.create_pull_list(
            catalogue, request, list_name=list_name, title=title, progress=progress
        )

    def create_json() -> object:
        return {
            "locations": {name: [row._asdict() for row in rows] for name, rows in pull_list.groups.items()}
        }

    emit_result(pull_list.to_table(), output, create_json if as_json else None, pull_list.write)


COMMANDS = (edit_lists, create_bibliography, create_pull_list)
