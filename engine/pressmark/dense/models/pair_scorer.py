"""The base of the models that score a query and a passage together."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import batched

from cachetools import LRUCache

from pressmark.util.cancellation import check_cancelled

_MAX_CACHED_PAIRS, _GPU_BATCH_SIZE = 4_096, 32


class PairScorer[Score](ABC):
    """A thread-safe model whose scores are cached, since the next page and each explanation need the same."""

    def __init__(self, device: str) -> None:
        # On a CPU, padding costs more than batching saves.
        self._batch_size = 1 if device == "cpu" else _GPU_BATCH_SIZE
        self._lock = threading.Lock()
        self._scores: LRUCache[tuple[str, str], Score] = LRUCache(_MAX_CACHED_PAIRS)

    def score_passages(self, query: str, texts: Sequence[str]) -> list[Score]:
        """Return the score of each of `texts` for `query`."""
        with self._lock:
            scores = {text: self._scores[query, text] for text in texts if (query, text) in self._scores}
        missing = [text for text in dict.fromkeys(texts) if text not in scores]
        for batch in batched(missing, self._batch_size, strict=False):
            check_cancelled()
            with self._lock:
                for text, score in zip(batch, self._score_batch(query, batch), strict=True):
                    scores[text] = self._scores[query, text] = score
        return [scores[text] for text in texts]

    @abstractmethod
    def _score_batch(self, query: str, texts: Sequence[str]) -> Sequence[Score]:
        """Return the scores of `texts`, from one pass through the model."""
