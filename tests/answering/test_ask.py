"""Answering with the default models."""

import json

import pytest

import pressmark
import pressmark.cli
from tests.answering.records import LIGHTHOUSE_SENTENCE, RECORDS

pytestmark = pytest.mark.skipif(
    not pressmark.meaning_is_installed(), reason="the meaning extra is not installed"
)


@pytest.fixture
def catalogue(catalogue_of):
    pressmark.load_answer_models(download=True)
    return catalogue_of(RECORDS)


def test_an_answer_cites_its_record_page_and_sentence_and_ignores_instructions(catalogue):
    answer = pressmark.ask(catalogue, "When was the lighthouse at Karrow Point built?")
    assert answer.answer == "1871"
    assert [(item.id, item.page, item.quote) for item in answer.citations] == [
        ("coast", 2, LIGHTHOUSE_SENTENCE)
    ]


@pytest.mark.parametrize(
    "question",
    [
        "How tall is the lighthouse at Karrow Point?",
        "Who discovered penicillin?",
        "For how much did the Vexley board sell the painting?",
        "When were the Orlen marshes drained?",
        "the?\ud800",
    ],
)
def test_a_question_that_the_public_text_does_not_answer_is_declined(catalogue, question):
    answer = pressmark.ask(catalogue, question)
    assert (answer.answer, answer.citations) == (None, ())


@pytest.mark.parametrize("question", [" ", "why " * 300])
def test_a_blank_or_overlong_question_is_refused(catalogue, question):
    with pytest.raises(pressmark.InputError, match="1 to 1,000 characters"):
        pressmark.ask(catalogue, question)


def test_a_missing_or_unsuitable_model_gives_a_clear_error(catalogue):
    with pytest.raises(pressmark.ModelNeededError, match=r"pressmark ask .*--download"):
        pressmark.ask(catalogue, "Why?", models=pressmark.AnswerModels(reader="nobody/nothing"))
    with pytest.raises(pressmark.InputError, match="not trained to answer"):
        pressmark.ask(
            catalogue, "Why?", models=pressmark.AnswerModels(pressmark.AnswerModels().cross_encoder)
        )


def test_the_command_prints_json_and_obeys_filters_and_the_view(catalogue, capsys):
    def ask(*arguments):
        assert pressmark.cli.main(["ask", str(catalogue.path), *arguments, "--json", "--download"]) == 0
        return json.loads(capsys.readouterr().out)

    result = ask("How many frames does the Tolland hive hold?")
    assert result["answer"] == "fourteen"
    assert result["citations"][0].items() >= {"id": "bees", "page": None}.items()
    assert ask("How many frames does the Tolland hive hold?", "--filter", "year=1990..1999")["answer"] is None
    assert ask("When were the Orlen marshes drained?", "--view", "staff")["answer"] == "1902"
