"""Retrieve passages, re-rank them, read the best, and answer or decline."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.answering.answer import Answer, AnswerModels, Citation
from pressmark.answering.generation import ENTAILMENT_MODELS, generate_sentence
from pressmark.answering.passages import Passage, retrieve_passages
from pressmark.answering.reader import READERS, Span
from pressmark.catalogue.catalogue import Catalogue
from pressmark.dense.models.cross_encoder import CROSS_ENCODERS
from pressmark.dense.models.language_model import LANGUAGE_MODELS
from pressmark.dense.models.loading import DownloadConsent, ModelLoader
from pressmark.errors import InputError, ModelNeededError
from pressmark.query.filters import Filters

MAX_QUESTION_LENGTH = 1_000
MIN_RELEVANCE, MIN_MARGIN, MIN_CONFIDENCE = -4.0, 0.0, 4.0
"""In logits. docs/answers.md has the measurements."""
_RERANKED_COUNT, _READ_COUNT = 10, 3
_DEFAULT_MODELS = AnswerModels()


class Candidate(NamedTuple):
    """The reader's `span` in a `passage` that the cross-encoder gives the logit `relevance`."""

    passage: Passage
    relevance: float
    span: Span

    @property
    def text(self) -> str:
        return self.passage.text[self.span.start : self.span.end].strip()

    @property
    def confidence(self) -> float:
        return self.relevance + self.span.margin

    def to_citation(self) -> Citation:
        record, quote = self.passage.record, self.passage.get_sentences(self.span.start, self.span.end)
        return Citation(record.id, record.source, record.title, self.passage.page, quote)


def load_answer_models(
    models: AnswerModels = _DEFAULT_MODELS, *, generate: bool = False, download: DownloadConsent = False
) -> None:
    """Load the `models` that `ask` needs. Raises `ModelNeededError` if `download` is required."""
    loaders: tuple[ModelLoader[Any], ...] = (READERS, CROSS_ENCODERS, LANGUAGE_MODELS, ENTAILMENT_MODELS)
    try:
        for loader, model in zip(loaders, models.list_required(generate=generate), strict=False):
            loader.load(model, download)
    except ModelNeededError as error:
        raise ModelNeededError(error.model, error.option, is_for_answers=True) from error


def find_candidates(
    catalogue: Catalogue, question: str, filters: Filters | None, models: AnswerModels
) -> list[Candidate]:
    """Return the best answer in each of the most relevant passages, most confident first."""
    passages = retrieve_passages(catalogue, question, filters, _RERANKED_COUNT)
    texts = [f"{passage.record.title}. {passage.text}" for passage in passages]
    relevances = CROSS_ENCODERS.load(models.cross_encoder).score_passages(question, texts)
    ranked = sorted(zip(passages, relevances, strict=True), key=itemgetter(1), reverse=True)
    relevant = [
        (passage, relevance) for passage, relevance in ranked[:_READ_COUNT] if relevance >= MIN_RELEVANCE
    ]
    spans = READERS.load(models.reader).score_passages(question, [passage.text for passage, _ in relevant])
    candidates = (Candidate(*item, span) for item, span in zip(relevant, spans, strict=True))
    return sorted(candidates, key=attrgetter("confidence"), reverse=True)


def select_answer(
    question: str,
    candidates: Sequence[Candidate],
    min_margin: float = MIN_MARGIN,
    min_confidence: float = MIN_CONFIDENCE,
) -> Answer:
    """Return the first of `candidates` that passes both thresholds, citing each that does and agrees."""
    accepted = [
        item
        for item in candidates
        if item.span.margin >= min_margin and item.confidence >= min_confidence and tokenize_text(item.text)
    ]
    if not accepted:
        return Answer(question, None)
    terms = tokenize_text(accepted[0].text)
    citations = dict.fromkeys(item.to_citation() for item in accepted if tokenize_text(item.text) == terms)
    return Answer(question, accepted[0].text, tuple(citations))


def ask(
    catalogue: Catalogue,
    question: str,
    *,
    filters: Filters | None = None,
    generate: bool = False,
    models: AnswerModels = _DEFAULT_MODELS,
    download: DownloadConsent = False,
) -> Answer:
    """Answer `question` from the summaries and full text of the records in view that pass `filters`.

    With `generate`, also try to word the answer as a sentence. `download` allows fetching missing `models`.
    """
    question = " ".join(question.encode(errors="replace").decode().split())
    if not 0 < len(question) <= MAX_QUESTION_LENGTH:
        raise InputError(t"A question has 1 to {MAX_QUESTION_LENGTH:,} characters, not {len(question):,}.")
    load_answer_models(models, generate=generate, download=download)
    answer = select_answer(question, find_candidates(catalogue, question, filters, models))
    if not (generate and answer.answer):
        return answer
    sentence = generate_sentence(
        question,
        answer.answer,
        answer.citations[0].quote,
        LANGUAGE_MODELS.load(models.language_model),
        ENTAILMENT_MODELS.load(models.entailment),
    )
    return replace(answer, generated_sentence=sentence)
