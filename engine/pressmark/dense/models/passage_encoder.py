"""What the encoders of every kind share: batching, and identifying a model by its output."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
lazy import torch

from pressmark.dense.vector_store import EncodingInfo
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled
from pressmark.util.progress import FractionCallback

FINGERPRINT_TEXT = "A survey of the soils of Kent, with maps."
CALIBRATION_TEXTS = (
    "Annual report of the water board.",
    "A history of the Ottoman navy.",
    "Teaching fractions to young children.",
    "Collected poems. Love; Grief.",
    "Hearings on the reform of income tax.",
    "Genes and the onset of diabetes.",
    "Quantum optics for engineers.",
    "The painters of Venice. Art; Exhibitions.",
    "Birds of the tropical forest.",
    "A murder at the station: a novel.",
    "Trade and wages in modern China. Statistics.",
    "Handbook of database design.",
    "Faith and doubt in medieval philosophy.",
    "Jazz piano solos. Scores.",
    "Safety of road bridges. Testing; Standards.",
    "Women, housing and the law.",
)
"""Quantizers are fitted to these and never to records, so that they carry no trace of a hidden one."""
_MIN_FINGERPRINT_SIMILARITY = 0.995
_WORDS_PER_TOKEN, _MAX_PASSAGE_TOKENS = 0.75, 384
_CPU_BATCH_TOKENS, _GPU_BATCH_CHARACTERS, _MIN_BUCKET_LENGTH = 2_048, 131_072, 64


def quantize_vectors(vectors: Array) -> Array:
    """Return `vectors` scaled to int8. Their dot products are exact, so equal texts get equal scores."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    quantized: Array = np.rint(vectors * (127 / np.where(largest > 0, largest, 1))).astype(np.int8)
    return quantized


def normalize_vectors(vectors: Array) -> Array:
    """Return `vectors` with unit length, as float64. A zero vector stays zero."""
    vectors = vectors.astype(np.float64)
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Array = vectors / np.where(norms > 0, norms, 1)
    return scaled


class PassageEncoder(ABC):
    """A thread-safe sentence-transformers model that turns passages into the rows of vector files."""

    encoding: EncodingInfo
    """The encoding of a catalogue that this model is the first to encode."""

    def __init__(self, name: str, model: Any) -> None:
        self.name, self._model, self._lock = name, model, threading.Lock()
        self.device: str = model.device.type
        self._passage_words = int(min(model.max_seq_length, _MAX_PASSAGE_TOKENS) * _WORDS_PER_TOKEN)

    def matches_encoding(self, encoding: EncodingInfo) -> bool:
        """Return whether this model produced the vectors of `encoding`, under any name and on any device."""
        sample, other_sample = (
            normalize_vectors(np.frombuffer(candidate.sample, np.int8))
            for candidate in (self.encoding, encoding)
        )
        return len(sample) == len(other_sample) and bool(sample @ other_sample >= _MIN_FINGERPRINT_SIMILARITY)

    def encode_passages(
        self, encoding: EncodingInfo, texts: Sequence[str], report_progress: FractionCallback = lambda _: None
    ) -> Array:
        """Return a row for each of the non-empty `texts`, quantized as `encoding` specifies."""
        encoded_characters, total_characters = 0, sum(map(len, texts)) or 1
        with self._lock:
            batches, chunks = list(self._make_batches(texts)), []
        for batch in batches:
            check_cancelled()
            batch_texts = [texts[index] for index in batch]
            # For a batch at a time, so that a search in the same process need not wait for the rest.
            with self._lock:
                chunks.append(self._encode_batch(encoding, batch_texts))
            encoded_characters += sum(map(len, batch_texts))
            report_progress(encoded_characters / total_characters)
        return np.concatenate(chunks)[np.concatenate(batches).argsort()]

    @abstractmethod
    def _encode_batch(self, encoding: EncodingInfo, texts: list[str]) -> Array:
        """Return the rows of `texts`, from one pass through the model."""

    def _encode_documents(self, texts: Sequence[str], **options: Any) -> Any:
        """Return the model's output for `texts` as one batch."""
        return self._model.encode_document(
            list(texts), batch_size=len(texts), show_progress_bar=False, **options
        )

    @contextmanager
    def _use_one_thread(self) -> Iterator[None]:
        """Hold the model's lock to encode a query, for which more threads cost more than they save."""
        with self._lock:
            thread_count = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(thread_count)

    def _make_batches(self, texts: Sequence[str]) -> Iterator[Array]:
        """Yield batches of indexes into `texts`.

        On a CPU a batch has texts of one length, to avoid padding; on a GPU it has many texts of similar
        length, to amortize Python's overhead.
        """
        if self.device == "cpu":
            tokens = self._model.tokenizer(
                list(texts), truncation=True, max_length=self._model.max_seq_length
            )
            lengths, budget = np.array(list(map(len, tokens["input_ids"]))), _CPU_BATCH_TOKENS
        else:
            doublings = np.ceil(np.log2([max(len(text), _MIN_BUCKET_LENGTH) for text in texts]))
            lengths, budget = 2 ** doublings.astype(np.int64), _GPU_BATCH_CHARACTERS
        order = np.argsort(list(map(len, texts)), kind="stable")
        for length in np.unique(lengths).tolist():
            bucket, size = order[lengths[order] == length], budget // length + 1
            yield from np.split(bucket, range(size, len(bucket), size))
