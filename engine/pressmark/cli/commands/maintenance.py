"""`check`, `rebuild` and `sample`."""

import click

import pressmark
from pressmark.cli.options import catalogue_argument, json_option
from pressmark.cli.output import format_count, print_json, print_line, show_progress_bar
lazy from pressmark.util import Location


@click.command("check")
@catalogue_argument
@json_option
def check_catalogue(location: Location, as_json: bool) -> int:
    """Look for damage. Exits with 1 if there is any."""
    problems = pressmark.check(location)
    if as_json:
        print_json({"ok": not problems, "problems": problems})
    else:
        for line in problems or ["The catalogue is sound."]:
            print_line(line)
    return 1 if problems else 0


@click.command("rebuild")
@catalogue_argument
@json_option
def rebuild_index(location: Location, as_json: bool) -> None:
    """Make the index again from the stored records."""
    with show_progress_bar() as progress:
        pressmark.rebuild(location, progress=progress)
    with pressmark.open(location, view="staff") as catalogue:
        if as_json:
            print_json({"records": len(catalogue), "generation": catalogue.generation})
        else:
            print_line(f"Rebuilt the index of {format_count(len(catalogue))}.")


@click.command("sample")
@json_option
def create_sample(as_json: bool) -> None:
    """Make the sample catalogue, and print its directory."""
    directory = str(pressmark.sample_catalogue())
    if as_json:
        print_json({"catalogue": directory})
    else:
        print_line(directory)


@click.command("warm-up")
@json_option
def compile_kernels(as_json: bool) -> None:
    """Compile the kernels now, so that no import or search has to wait for that."""
    pressmark.warm_up()
    if as_json:
        print_json({"compiled": True})


COMMANDS = (check_catalogue, rebuild_index, compile_kernels, create_sample)
