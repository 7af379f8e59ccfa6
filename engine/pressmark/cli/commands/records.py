"""`show` and `export`."""

from pathlib import Path

import click

import pressmark
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    pass_catalogue,
    record_id_argument,
    source_option,
    text_argument,
)
from pressmark.cli.output import format_count, print_json, print_line, print_record
from pressmark.cli.search_options import pass_search_request
lazy from pressmark.retrieval import SearchRequest


@click.command("show")
@pass_catalogue
@record_id_argument
@click.option("--marc", is_flag=True, help="Show the MARC fields that it came with.")
@click.option(
    "--cite", "style", metavar="STYLE", help="Print a citation, in a style such as APA, or a .csl file."
)
@source_option
def show_record(
    catalogue: pressmark.Catalogue,
    record_id: str,
    marc: bool,
    style: str | None,
    source: str | None,
    as_json: bool,
) -> None:
    """Show one record in full."""
    record = catalogue.record(record_id, source)
    if style:
        if marc:
            raise click.UsageError("Give --marc or --cite, not both.", click.get_current_context())
        citation = pressmark.citation(record, style)
        if as_json:
            print_json({"id": record.id, "source": record.source, "citation": citation})
        else:
            print_line(citation)
        return
    lines = catalogue.marc(record) if marc else None
    if marc and lines is None:
        raise pressmark.InputError(f"Record {record_id} was not imported from MARC. Leave out --marc.")
    if lines is None:
        (print_json if as_json else print_record)(record)
    elif as_json:
        print_json({"id": record.id, "source": record.source, "marc": [line._asdict() for line in lines]})
    else:
        for line in lines:
            print_line(f"{line.tag} {line.indicators:2} {line.text}")


@click.command("export", context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("output")
@text_argument("query", default="")
@click.option(
    "--format",
    "format_name",
    metavar="NAME",
    help="A file format, a CSL citation style or a .csl file. By default, what OUTPUT's ending means.",
)
@click.option("--overwrite", is_flag=True, help="Replace OUTPUT if it exists.")
@pass_search_request
def export_records(
    catalogue: pressmark.Catalogue,
    output: str,
    request: SearchRequest,
    format_name: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Write a search's records, or all of them, to a file."""
    file = Path(output)
    if file.exists() and not overwrite:
        raise pressmark.InputError(f"{file} exists. Choose another name, or add --overwrite.")
    count = pressmark.export_from(catalogue, catalogue.records(request), file, format_name)
    if as_json:
        print_json({"exported": count, "file": output})
    else:
        print_line(f"Wrote {format_count(count)} to {file}.")


COMMANDS = (show_record, export_records)
