"""The `ask` command."""

from typing import Any

import click

import pressmark
from pressmark.cli.commands.dense import run_with_consent
from pressmark.cli.options import ALLOW_LEADING_MINUS, pass_catalogue, text_argument
from pressmark.cli.output import print_json, print_line
from pressmark.cli.search_options import filter_option


@click.command(context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("question")
@filter_option
@click.option("--download", is_flag=True, help="Consent to fetch missing models from Hugging Face.")
@click.option("--generate", is_flag=True, help="Add a generated sentence, if the quotation supports it.")
@click.option("--reader", metavar="NAME", help="The model that marks the answer: on the hub, or a folder.")
@click.option("--cross-encoder", metavar="NAME", help="The model that re-ranks passages.")
@click.option("--language-model", metavar="NAME", help="The model that writes the sentence.")
@click.option("--entailment", metavar="NAME", help="The model that checks the sentence.")
def ask(
    catalogue: pressmark.Catalogue,
    question: str,
    filters: dict[str, Any],
    download: bool,
    generate: bool,
    as_json: bool,
    **model_names: str | None,
) -> None:
    """Answer a question from summaries and full text, with quotations."""
    models = pressmark.AnswerModels(**{role: name for role, name in model_names.items() if name})
    answer = run_with_consent(
        lambda consent: pressmark.ask(
            catalogue, question, filters=filters, generate=generate, models=models, download=consent
        ),
        download,
    )
    if as_json:
        return print_json(answer)
    print_line(answer.answer or "The catalogue's summaries and full text do not tell.")
    if answer.generated_sentence:
        print_line(f"Generated: {answer.generated_sentence}")
    for citation in answer.citations:
        location = f"page {citation.page}" if citation.page else "summary"
        print_line()
        print_line(f"  “{citation.quote}”")
        print_line(f"  {citation.title} | {location} | id {citation.id}")
    return None


COMMANDS = (ask,)
