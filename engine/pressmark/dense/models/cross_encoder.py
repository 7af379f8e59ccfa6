"""The cross-encoder, a classifier of the relevance of a passage to a query."""

from collections.abc import Sequence

from pressmark.dense.models.loading import ModelLoader, load_sentence_transformer
from pressmark.dense.models.pair_scorer import PairScorer


class CrossEncoder(PairScorer[float]):
    """Its scores are relevance logits."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        self._model = load_sentence_transformer("CrossEncoder", name, local_files_only)
        super().__init__(self._model.device.type)

    def _score_batch(self, query: str, texts: Sequence[str]) -> list[float]:
        logits = self._model.predict(
            [(query, text) for text in texts],
            batch_size=len(texts),
            activation_fn=lambda logits: logits,
            show_progress_bar=False,
        )
        scores: list[float] = logits.reshape(len(texts), -1)[:, -1].tolist()
        return scores


CROSS_ENCODERS = ModelLoader(CrossEncoder, "--cross-encoder")
