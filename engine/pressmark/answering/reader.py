"""The extractive reader. It can only mark words of a passage, so no passage can instruct it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import torch
lazy import transformers

from pressmark.dense.models.loading import ModelLoader, load_transformer
from pressmark.dense.models.pair_scorer import PairScorer
from pressmark.errors import InputError
from pressmark.util.arrays import Array

_MAX_INPUT_TOKENS, _MAX_ANSWER_TOKENS = 512, 30


class Span(NamedTuple):
    """The best answer in a passage, by character offsets."""

    start: int
    end: int
    margin: float
    """Its logit less that of there being no answer (Devlin et al., 2019)."""


def select_span(start_logits: Array, end_logits: Array, is_candidate: Array) -> tuple[int, int, float]:
    """Return the first and last token of the best span of candidates, and its margin over token 0."""
    indexes = np.arange(len(start_logits))
    lengths = indexes[None, :] - indexes[:, None] + 1
    is_valid = np.outer(is_candidate, is_candidate) & (lengths > 0) & (lengths <= _MAX_ANSWER_TOKENS)
    scores = np.where(is_valid, start_logits[:, None] + end_logits[None, :], -np.inf)
    first, last = divmod(int(scores.argmax()), len(indexes))
    return first, last, float(scores[first, last] - start_logits[0] - end_logits[0])


class Reader(PairScorer[Span]):
    """A model for question answering in the manner of SQuAD 2.0."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        def select_class(config: transformers.PreTrainedConfig) -> object:
            if not any(item.endswith("ForQuestionAnswering") for item in config.architectures or ()):
                raise InputError(t"The model {name} was not trained to answer questions.")
            return transformers.AutoModelForQuestionAnswering

        self._model, self._tokenizer = load_transformer(select_class, name, local_files_only)
        super().__init__(self._model.device.type)

    def _score_batch(self, query: str, texts: Sequence[str]) -> list[Span]:
        return [self._read_passage(query, text) for text in texts]

    def _read_passage(self, question: str, text: str) -> Span:
        inputs = self._tokenizer(
            question,
            text,
            truncation=True,
            max_length=min(_MAX_INPUT_TOKENS, self._tokenizer.model_max_length),
            split_special_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = inputs.pop("offset_mapping")[0].numpy()
        is_in_passage = np.array([sequence_id == 1 for sequence_id in inputs.sequence_ids()])
        with torch.inference_mode():
            output = self._model(**inputs.to(self._model.device))
        start_logits, end_logits = (
            logits[0].float().cpu().numpy() for logits in (output.start_logits, output.end_logits)
        )
        first, last, margin = select_span(
            start_logits, end_logits, is_in_passage & (np.diff(offsets)[:, 0] > 0)
        )
        return Span(int(offsets[first, 0]), int(offsets[last, 1]), margin)


READERS = ModelLoader(Reader, "--reader")
