"""`rankers` and `profiles`."""

import click

import pressmark
from pressmark.cli.options import json_option
from pressmark.cli.output import print_json, print_line
from pressmark.i18n import tr
lazy from pressmark.util import HOW_TO_ADD_MEANING


@click.command("rankers")
@json_option
def list_rankers(as_json: bool) -> None:
    """List the rankers and their parameters."""
    by_name = pressmark.rankers()
    if as_json:
        print_json(by_name)
        return
    for name, ranker in by_name.items():
        print_line(f"{name}: {ranker.description}")
        for parameter in ranker.parameters:
            usual_range = f"usually {parameter.low:g} to {parameter.high:g}"
            print_line(f"    {parameter.name}={parameter.default:g} ({usual_range}): {parameter.description}")


@click.command("profiles")
@json_option
def list_profiles(as_json: bool) -> None:
    """List the built-in and saved profiles."""
    by_name = pressmark.profiles()
    if as_json:
        print_json(by_name)
        return
    for name, profile in by_name.items():
        params = "".join(f", {key}={value:g}" for key, value in profile.params.items())
        print_line(f"{name}: {profile.description}")
        print_line(f"    ranker {profile.ranker}{params}; match {profile.match}")
        print_line(
            f"    weights {', '.join(f'{field}={weight:g}' for field, weight in profile.weights.items())}"
        )
    if not pressmark.meaning_is_installed():
        print_line(f"meaning: {tr(HOW_TO_ADD_MEANING)}")


COMMANDS = (list_rankers, list_profiles)
