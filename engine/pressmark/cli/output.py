"""Terminal output. Records and file names are untrusted, so their control characters are removed."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

lazy import msgspec
lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

import pressmark
lazy from pressmark.records import get_role_name

_CONTROL_CHARACTERS = {
    code: " " if chr(code).isspace() else None for code in (*range(0x20), *range(0x7F, 0xA0))
}
_LABELS = {
    "isbn": "ISBN",
    "issn": "ISSN",
    "doi": "DOI",
    "links": "Link",
    "copies": "Copy",
    "series_numbers": "Series number",
    "linked_issn": "Linked ISSN",
    "cancelled_isbn": "Cancelled ISBN",
}
_OMITTED_FIELDS = (
    "nonfiling", "years", "format", "fulltext", "fulltext_access", "partial", "credits", "id_origin",
    "alternate_ids", "has_private_fields", "version",
)  # fmt: skip


def print_line(line: str = "") -> None:
    """Print `line` to standard output, without control characters."""
    # Flushing now lets Click end quietly when the reader, such as head, has closed the pipe.
    print(line.translate(_CONTROL_CHARACTERS), flush=True)


def print_warning(line: str) -> None:
    """Print `line` to standard error, without control characters."""
    print(line.translate(_CONTROL_CHARACTERS), file=sys.stderr)


def print_json(data: Any) -> None:
    """Print `data`, which may hold structs, dataclasses and datetimes, as one line of JSON."""
    print(json.dumps(data, default=lambda value: msgspec.to_builtins(value)), flush=True)


def format_count(number: int, noun: str = "record") -> str:
    """Return `number` with `noun` in the singular or plural, as in "1,200 records"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def summarize_record(record: pressmark.Record) -> dict[str, Any]:
    """Return the fields of `record` that every JSON hit has."""
    keys = ("id", "source", "title", "author", "year", "language", "type", "call_number")
    return {key: getattr(record, key) for key in keys}


def format_byline(record: pressmark.Record) -> str:
    """Return the first author, year, first call number and id of `record` on one line."""
    return " | ".join(
        filter(None, (*record.author[:1], record.year, *record.call_number[:1], f"id {record.id}"))
    )


def print_record(record: pressmark.Record) -> None:
    """Print every field of `record`, one value per line."""
    for label, text in _list_labelled_values(record):
        print_line(f"{label + ':':<15} {text}")


def _list_labelled_values(record: pressmark.Record) -> Iterator[tuple[str, str]]:
    """Yield a (label, text) pair for each value of `record`."""
    roles = {contributor.name: contributor.roles for contributor in record.credits}
    for name, values in msgspec.to_builtins(record).items():
        if name in _OMITTED_FIELDS:
            continue
        label = _LABELS.get(name, name.replace("_", " ").capitalize())
        for value in values if isinstance(values, tuple | list) else [values]:
            if name == "staff_notes":
                yield value
            elif name == "language":
                yield label, pressmark.language_name(value)
            elif name == "author" and roles.get(value):
                yield label, f"{value} ({', '.join(map(get_role_name, roles[value]))})"
            else:
                yield label, _format_value(value)


def _format_value(value: object) -> str:
    """Return `value` as text, with bars between the parts of a dict or sequence."""
    if isinstance(value, dict | list | tuple):
        return " | ".join(map(_format_value, value.values() if isinstance(value, dict) else value))
    return str(value)


def print_explanation(explanation: pressmark.Explanation, indent: int = 0) -> None:
    """Print the score tree `explanation`, indented by `indent` spaces."""
    for line in explanation.to_text().split("\n"):
        print_line(" " * indent + line)


def print_suggestions(suggestions: Sequence[pressmark.Cure]) -> None:
    """Print each suggested change to a query, with its match count."""
    if suggestions:
        print_line()
        print_line("Ways out:")
    for suggestion in suggestions:
        query = f", as in: {suggestion.changes['query']}" if suggestion.changes.get("query") else ""
        print_line(f"  {suggestion.label} ({format_count(suggestion.total)}){query}")


@contextmanager
def show_progress_bar(*, time_left: bool = False) -> Iterator[Callable[[pressmark.Progress], None]]:
    """Yield a progress callback that draws a bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeRemainingColumn() if time_left else TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def update_bar(progress: pressmark.Progress) -> None:
            description = f"{progress.stage}: {format_count(progress.records)}".translate(_CONTROL_CHARACTERS)
            bar.update(task, completed=progress.fraction, description=description)

        yield update_bar


@contextmanager
def show_scan_progress() -> Iterator[None]:
    """Draw a progress bar for as long as a search in the block reads MARC."""
    with ExitStack() as stack:
        callbacks: list[Callable[[pressmark.Progress], None]] = []

        def report_scan(progress: pressmark.Progress) -> None:
            if progress.fraction == 1:
                callbacks.clear()
                stack.close()
                return
            if not callbacks:
                callbacks.append(stack.enter_context(show_progress_bar(time_left=True)))
            callbacks[0](progress)

        with pressmark.monitor_searches(progress=report_scan):
            yield
