"""The values that `ask` takes and returns."""

from dataclasses import dataclass

from pressmark.util.model_registry import CROSS_ENCODER, LANGUAGE_MODEL


@dataclass(frozen=True, slots=True)
class AnswerModels:
    """Each is a name on the hub or a directory."""

    reader: str = "deepset/roberta-base-squad2"
    """Marks the answer in a passage, or declines. It must be trained with unanswerable questions."""
    cross_encoder: str = CROSS_ENCODER
    language_model: str = LANGUAGE_MODEL
    """Writes the sentence, if one is requested."""
    entailment: str = "cross-encoder/nli-deberta-v3-small"
    """Checks that the quotation supports that sentence."""

    def list_required(self, *, generate: bool) -> list[str]:
        """Return the models that `ask` loads, with or without `generate`."""
        return [self.reader, self.cross_encoder, *(self.language_model, self.entailment) * generate]


@dataclass(frozen=True, slots=True)
class Citation:
    """A verbatim quotation from a record."""

    id: str
    source: str
    title: str
    page: int | None
    """In the full text, from 1. None for a summary."""
    quote: str


@dataclass(frozen=True, slots=True)
class Answer:
    """What the catalogue says to `question`."""

    question: str
    answer: str | None
    """Words copied from the first citation's quotation, or None if the catalogue does not tell."""
    citations: tuple[Citation, ...] = ()
    """The quotations that give this answer, best first."""
    generated_sentence: str | None = None
    """A language model's wording of the answer, if requested and supported by the first quotation."""
