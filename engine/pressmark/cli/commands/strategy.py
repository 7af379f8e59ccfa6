"""`strategy`: the numbered searches of a systematic review, with their date and counts."""

from pathlib import Path

import click

import pressmark
from pressmark.cli.options import PATH_TYPE, pass_catalogue, read_text_file
from pressmark.cli.output import print_json, print_line
from pressmark.cli.search_options import SearchOptions, ranking_options
lazy from pressmark.admin import format_strategy_report, parse_search_strategy, run_search_strategy


@click.command("strategy")
@pass_catalogue
@click.argument("file", type=PATH_TYPE)
@ranking_options
def run_strategy(catalogue: pressmark.Catalogue, file: Path, options: SearchOptions, as_json: bool) -> None:
    """Run numbered searches, and print them with the date and counts.

    FILE has a search a line, and a line may name earlier ones, as in #1 AND #2; - reads the standard input.
    """
    searches = parse_search_strategy(read_text_file(file))
    if not searches:
        raise pressmark.InputError(f"{file} holds no searches. Write one on each line.")
    report = run_search_strategy(catalogue, searches, **options)
    if as_json:
        print_json(report)
    else:
        for line in format_strategy_report(report):
            print_line(line)


COMMANDS = (run_strategy,)
