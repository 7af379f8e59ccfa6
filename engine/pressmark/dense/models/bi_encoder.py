"""The bi-encoder, which maps a query or a passage to one dense vector."""

import re
from functools import lru_cache

import numpy as np

from pressmark.dense.models.loading import ModelLoader, load_sentence_transformer
from pressmark.dense.models.passage_encoder import (
    CALIBRATION_TEXTS,
    FINGERPRINT_TEXT,
    PassageEncoder,
    normalize_vectors,
    quantize_vectors,
)
from pressmark.dense.vector_store import EncodingInfo
from pressmark.util.arrays import Array

_WORD = re.compile(r"\w+(?:['’]\w+)*")


class BiEncoder(PassageEncoder):
    """Its rows are int8 vectors."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        super().__init__(name, load_sentence_transformer("SentenceTransformer", name, local_files_only))
        centre = normalize_vectors(self._encode_documents(CALIBRATION_TEXTS)).mean(axis=0).round(5)
        sample = quantize_vectors(self._encode_documents([FINGERPRINT_TEXT])).tobytes()
        self.encoding = EncodingInfo(name, self._passage_words, sample, tuple(centre.tolist()))
        self.encode_query = lru_cache(2_048)(self._encode_query)
        self.encode_words = lru_cache(256)(self._encode_words)

    def _encode_batch(self, encoding: EncodingInfo, texts: list[str]) -> Array:
        return quantize_vectors(self._encode_documents(texts))

    def _encode_query(self, text: str) -> Array:
        """Return the quantized vector of the query `text`."""
        with self._use_one_thread():
            return quantize_vectors(self._model.encode_query(text, show_progress_bar=False))

    def _encode_words(self, text: str) -> tuple[list[str], Array]:
        """Return the words of `text` within the model's input length, and their contextual unit vectors."""
        model = self._model
        with self._lock:
            tokens = model.tokenizer(
                text, truncation=True, max_length=model.max_seq_length, return_offsets_mapping=True
            )
            vectors = model.encode(text, prompt="", output_value="token_embeddings", show_progress_bar=False)
        token_vectors, offsets = (
            vectors.float().cpu().numpy(),
            np.array(tokens["offset_mapping"]).reshape(-1, 2),
        )
        words, means = [], []
        for match in _WORD.finditer(text[: offsets.max(initial=0)]):
            if (overlaps := (offsets[:, 0] < match.end()) & (offsets[:, 1] > match.start())).any():
                words.append(match[0])
                means.append(token_vectors[overlaps].mean(axis=0))
        return words, normalize_vectors(np.array(means).reshape(len(words), token_vectors.shape[1])).astype(
            np.float32
        )


BI_ENCODERS = ModelLoader(BiEncoder, "--model", cache_size=2)
