"""Words an answer as a sentence, and keeps the sentence only if its quotation supports it."""

from collections.abc import Sequence

from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.dense.models.language_model import LanguageModel, Prompt
from pressmark.dense.models.loading import ModelLoader, load_sentence_transformer
from pressmark.dense.models.pair_scorer import PairScorer
from pressmark.errors import InputError

MIN_ENTAILMENT = 0.9
_MAX_SENTENCE_TOKENS = 64
# The model sees the question and the short answer, and no other text of the record.
_TEMPLATE = "Question: {}\nAnswer: {}\nTurn the question and answer into one declarative sentence."


class EntailmentModel(PairScorer[float]):
    """Its score is the probability that a premise entails a hypothesis."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        self._model = load_sentence_transformer("CrossEncoder", name, local_files_only)
        indexes = {label.lower(): index for label, index in self._model.config.label2id.items()}
        if "entailment" not in indexes:
            raise InputError(t"The model {name} has no label “entailment”.")
        self._label_index = indexes["entailment"]
        super().__init__(self._model.device.type)

    def _score_batch(self, query: str, texts: Sequence[str]) -> list[float]:
        pairs = [(query, text) for text in texts]
        scores: list[float] = self._model.predict(pairs, apply_softmax=True, show_progress_bar=False)[
            :, self._label_index
        ].tolist()
        return scores


ENTAILMENT_MODELS = ModelLoader(EntailmentModel, "--entailment")


def is_supported(sentence: str, question: str, answer: str, quote: str, entailment: EntailmentModel) -> bool:
    """Return whether `quote` entails `sentence`, which adds to `answer` only words of it or of `question`."""
    terms, answer_terms = set(tokenize_text(sentence)), set(tokenize_text(answer))
    if not answer_terms < terms <= {*tokenize_text(f"{question} {quote}"), *STOP_WORDS} or "?" in sentence:
        return False
    return entailment.score_passages(quote, [sentence])[0] >= MIN_ENTAILMENT


def generate_sentence(
    question: str, answer: str, quote: str, language_model: LanguageModel, entailment: EntailmentModel
) -> str | None:
    """Return `answer` to `question` as a sentence, or None if `quote` does not support the model's one."""
    sentence = language_model.generate_text(Prompt(_TEMPLATE, (question, answer)), _MAX_SENTENCE_TOKENS)
    return sentence if is_supported(sentence, question, answer, quote, entailment) else None
