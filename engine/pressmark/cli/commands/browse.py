"""`browse`, `complete` and `isbns`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

import pressmark
from pressmark.cli.options import PATH_TYPE, count_option, pass_catalogue, read_text_file
from pressmark.cli.output import print_json, print_line, summarize_record


@click.command("browse")
@pass_catalogue
@click.argument("field", metavar="FIELD", type=click.Choice(pressmark.HEADING_FIELDS))
@click.argument("start", default="")
@count_option("--before", 0, "How many earlier headings to list.")
@count_option("--limit", 20, "How many to list from START on. The default is 20.")
def browse_headings(
    catalogue: pressmark.Catalogue, field: str, start: str, before: int, limit: int, as_json: bool
) -> None:
    """List headings or call numbers in filing order.

    FIELD is author, subject, series, title or call_number.
    """
    headings = catalogue.browse(field, start, before=before, after=limit)
    _print_headings(headings, "Nothing files from there on.", as_json)


@click.command("complete")
@pass_catalogue
@click.argument("text")
@count_option("--limit", 8, "How many to list. The default is 8.")
def complete_text(catalogue: pressmark.Catalogue, text: str, limit: int, as_json: bool) -> None:
    """List titles and headings that begin as TEXT does."""
    _print_headings(catalogue.complete(text, limit=limit), "Nothing begins like that.", as_json)


def _print_headings(headings: Sequence[pressmark.Heading], empty_message: str, as_json: bool) -> None:
    """Print `headings` with their record counts, or `empty_message` if there are none."""
    if as_json:
        print_json({"headings": headings})
        return
    has_several_fields = len({heading.field for heading in headings}) > 1
    for heading in headings:
        field = f" ({heading.field})" if has_several_fields else ""
        print_line(
            f"{heading.records:>9,}  {heading.text}{field}" + (f"; see {heading.see}" if heading.see else "")
        )
    if not headings:
        print_line(empty_message)


@click.command("isbns")
@pass_catalogue
@click.argument("file", type=PATH_TYPE)
def check_isbn_list(catalogue: pressmark.Catalogue, file: Path, as_json: bool) -> None:
    """Say which ISBNs of a list are held.

    FILE is text or CSV with a book a line; - reads the standard input.
    """
    checks = pressmark.check_isbns(catalogue, read_text_file(file))
    counts = Counter(dict.fromkeys(("held", "not held", "invalid", "no ISBN"), 0))
    counts.update(check.status for check in checks)
    if as_json:
        rows = [check._asdict() | {"records": list(map(summarize_record, check.records))} for check in checks]
        print_json(
            {status.lower().replace(" ", "_"): count for status, count in counts.items()} | {"isbns": rows}
        )
        return
    for check in checks:
        titles = "; ".join(f"{record.title} (id {record.id})" for record in check.records)
        print_line(f"{check.status:<9} {check.isbn:<18} {titles or check.note}".rstrip())
    print_line(", ".join(f"{count:,} {status}" for status, count in counts.items()) + ".")


COMMANDS = (browse_headings, complete_text, check_isbn_list)
