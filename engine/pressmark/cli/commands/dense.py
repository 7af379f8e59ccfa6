"""The `embed` command."""

import sys
from collections.abc import Callable, Container

import click

import pressmark
from pressmark.cli.options import catalogue_argument, json_option
from pressmark.cli.output import format_count, print_json, print_line, print_warning, show_progress_bar
from pressmark.util import Location
lazy from pressmark.util import CROSS_ENCODER, LANGUAGE_MODEL


def run_with_consent[T](operation: Callable[[bool | Container[str]], T], download: bool) -> T:
    """Return `operation(download)`. For each missing hub model, ask at a terminal and retry."""
    approved_models: set[str] = set()
    while True:
        try:
            return operation(download or approved_models)
        except pressmark.ModelNeededError as error:
            if download or error.model in approved_models or not (error.is_on_hub and sys.stdin.isatty()):
                raise
            if not click.confirm(f"Download the model {error.model!r} from Hugging Face?", err=True):
                raise
            approved_models.add(error.model)


def warn_of_unencoded(page: pressmark.Page) -> None:
    """Warn if the search that gave `page` covered records without vectors."""
    if page.unencoded:
        record_count = format_count(page.unencoded)
        print_warning(
            f"Not yet encoded for this profile: {record_count}. Run `pressmark embed`, with --sparse or"
            " --late-interaction if the profile has that stage."
        )


def _add_model_option[Command: Callable[..., None]](
    name: str, default_model: str, description: str
) -> Callable[[Command], Command]:
    """Return the decorator of an option whose value, a model, is `default_model` if it is left out."""
    return click.option(name, metavar="[NAME]", is_flag=False, flag_value=default_model, help=description)


@click.command()
@catalogue_argument
@click.option("--model", metavar="NAME", help="A model on the hub, or a folder. Another model starts afresh.")
@click.option("--download", "--yes", is_flag=True, help="Consent to fetch a missing model from Hugging Face.")
@_add_model_option("--sparse", "", "Store learned term weights (SPLADE) too.")
@_add_model_option("--late-interaction", "", "Store token vectors (ColBERT) too.")
@_add_model_option("--cross-encoder", CROSS_ENCODER, "Get a cross-encoder too, for re-ranking.")
@_add_model_option("--language-model", LANGUAGE_MODEL, "Get a language model too, for HyDE and re-ranking.")
@click.option(
    "--remove", is_flag=True, help="Remove the vectors, or those of --sparse or --late-interaction."
)
@json_option
def embed(
    location: Location,
    model: str | None,
    download: bool,
    sparse: str | None,
    late_interaction: str | None,
    cross_encoder: str | None,
    language_model: str | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Encode the records, for search by meaning.

    It encodes only what is new or changed, and can be stopped and run again.
    """

    # An empty name stands for the catalogue's current model, or else the default.
    sparse_model, token_model = (name == "" or name for name in (sparse, late_interaction))

    def encode(consent: bool | Container[str]) -> pressmark.EmbedReport:
        if cross_encoder:
            pressmark.fetch_cross_encoder(cross_encoder, download=consent)
        if language_model:
            pressmark.fetch_language_model(language_model, download=consent)
        with show_progress_bar(time_left=True) as progress:
            return pressmark.embed(
                location,
                model,
                sparse=sparse_model,
                late_interaction=token_model,
                download=consent,
                progress=progress,
            )

    if remove:
        if sparse_model:
            pressmark.drop_vectors(location, "sparse")
        if token_model:
            pressmark.drop_vectors(location, "late_interaction")
        if not (sparse_model or token_model):
            pressmark.drop_vectors(location)
        return print_json({"removed": True}) if as_json else print_line("Removed the vectors.")
    report = run_with_consent(encode, download)
    if as_json:
        return print_json(report)
    models = ", ".join(report.models.values())
    print_line(f"Encoded {format_count(report.encoded)} with {models}, on the {report.device.upper()}.")
    return print_line(f"{format_count(report.unchanged)} had vectors already.") if report.unchanged else None


COMMANDS = (embed,)
