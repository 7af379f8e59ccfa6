"""The multi-vector encoder (ColBERT; Khattab and Zaharia, 2020), and the compression of its token vectors.

A vector is stored as its residual from the model's centre, in 4 bits per dimension with one scale.
ColBERTv2's own centroids would be learned from the records, hidden ones included.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
lazy from sentence_transformers.multi_vector_encoder.modules import BaseTokenPooling

from pressmark.dense.models.loading import ModelLoader, load_sentence_transformer
from pressmark.dense.models.passage_encoder import (
    CALIBRATION_TEXTS,
    FINGERPRINT_TEXT,
    PassageEncoder,
    quantize_vectors,
)
from pressmark.dense.vector_store import EncodingInfo
from pressmark.errors import InputError
from pressmark.util.arrays import Array

_CODE_BITS, _MAX_CODE = 4, 15
_ZERO_CODE = _MAX_CODE / 2


class TokenVectors(NamedTuple):
    """The ids of a text's tokens, and a vector for each."""

    token_ids: Array
    vectors: Array


def _get_token_dtype(width: int) -> np.dtype[np.void]:
    return np.dtype([("token_id", "<u4"), ("step", "<f2"), ("codes", "u1", (-(-width // 2),))])


def compress_tokens(tokens: TokenVectors, centre: Sequence[float]) -> bytes:
    """Return `tokens` as a row of a vector file."""
    residuals = np.pad(tokens.vectors - np.array(centre, np.float32), ((0, 0), (0, len(centre) % 2)))
    row = np.empty(len(residuals), _get_token_dtype(len(centre)))
    row["token_id"] = tokens.token_ids
    row["step"] = (np.abs(residuals).max(axis=1) / _ZERO_CODE).clip(min=np.finfo(np.float16).tiny)
    codes = np.rint(residuals / row["step"][:, None] + _ZERO_CODE).clip(0, _MAX_CODE).astype(np.uint8)
    row["codes"] = codes[:, 0::2] | codes[:, 1::2] << _CODE_BITS
    return row.tobytes()


def decompress_tokens(content: bytes, centre: Sequence[float]) -> TokenVectors:
    """Return the tokens of the row `content`, which `compress_tokens` made with `centre`."""
    row = np.frombuffer(content, _get_token_dtype(len(centre)))
    codes = np.empty((len(row), 2 * row["codes"].shape[1]))
    codes[:, 0::2], codes[:, 1::2] = row["codes"] & _MAX_CODE, row["codes"] >> _CODE_BITS
    residuals = (codes[:, : len(centre)] - _ZERO_CODE) * row["step"][:, None]
    return TokenVectors(row["token_id"], residuals + np.array(centre))


def _extract_tokens(features: dict[str, Any]) -> TokenVectors:
    """Return the tokens that count in MaxSim, of the model's output for one text."""
    is_scored = features["attention_mask"].bool()
    return TokenVectors(
        features["input_ids"][is_scored].cpu().numpy(),
        features["token_embeddings"][is_scored].float().cpu().numpy(),
    )


class TokenEncoder(PassageEncoder):
    """Its rows are the bytes that `compress_tokens` returns."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        model = load_sentence_transformer("MultiVectorEncoder", name, local_files_only)
        if any(isinstance(module, BaseTokenPooling) for module in (model.token_pooling, *model)):
            raise InputError(t"Cannot use the model {name}: it merges tokens, so matches cannot be shown.")
        super().__init__(name, model)
        fingerprint, *others = self._compute_tokens([FINGERPRINT_TEXT, *CALIBRATION_TEXTS])
        centre = np.concatenate([tokens.vectors for tokens in others]).mean(axis=0, dtype=np.float64)
        self.encoding = EncodingInfo(
            name,
            self._passage_words,
            quantize_vectors(fingerprint.vectors.mean(axis=0)).tobytes(),
            tuple(centre.round(5).tolist()),
            kind="late_interaction",
        )
        self.special_tokens = frozenset(model.tokenizer.get_added_vocab())
        """The markers and padding that the model adds to a text."""
        self.encode_query = lru_cache(256)(self._encode_query)

    def _compute_tokens(self, texts: list[str]) -> list[TokenVectors]:
        return list(map(_extract_tokens, self._encode_documents(texts, output_value=None)))

    def _encode_batch(self, encoding: EncodingInfo, texts: list[str]) -> Array:
        return np.array(
            [compress_tokens(tokens, encoding.centre) for tokens in self._compute_tokens(texts)], object
        )

    def _encode_query(self, text: str) -> TokenVectors:
        """Return the uncompressed tokens of the query `text`, with those of query expansion."""
        with self._use_one_thread():
            return _extract_tokens(self._model.encode_query(text, output_value=None, show_progress_bar=False))

    def decode_tokens(self, token_ids: Array) -> list[str]:
        """Return each of `token_ids` as a string."""
        with self._lock:
            return [self._model.tokenizer.decode([token_id]).strip() for token_id in token_ids.tolist()]


TOKEN_ENCODERS = ModelLoader(TokenEncoder, "--late-interaction")
