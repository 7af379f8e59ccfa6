"""The learned sparse encoder (SPLADE; Formal et al., 2021), which weights the terms of its vocabulary."""

from functools import lru_cache

import numpy as np

from pressmark.dense.models.loading import ModelLoader, load_sentence_transformer
from pressmark.dense.models.passage_encoder import (
    CALIBRATION_TEXTS,
    FINGERPRINT_TEXT,
    PassageEncoder,
    quantize_vectors,
)
from pressmark.dense.vector_store import TERM_IMPACT, EncodingInfo
from pressmark.index.impact_postings import MAX_IMPACT
from pressmark.util.arrays import Array

_IMPACT_HEADROOM = 2
"""A weight is clipped at this multiple of the greatest in the calibration texts."""
_FINGERPRINT_BUCKETS = 256


class SparseEncoder(PassageEncoder):
    """Its rows are the bytes of `TERM_IMPACT` arrays. An impact is a weight in units of `weight_step`."""

    def __init__(self, name: str, local_files_only: bool) -> None:
        super().__init__(name, load_sentence_transformer("SparseEncoder", name, local_files_only))
        weights = self._compute_weights([FINGERPRINT_TEXT, *CALIBRATION_TEXTS])
        buckets = np.bincount(np.arange(weights.shape[1]) % _FINGERPRINT_BUCKETS, weights[0])
        self.encoding = EncodingInfo(
            name,
            self._passage_words,
            quantize_vectors(buckets - buckets.mean()).tobytes(),
            (),
            kind="sparse",
            weight_step=_IMPACT_HEADROOM * float(weights.max()) / MAX_IMPACT,
        )
        self.encode_query = lru_cache(2_048)(self._encode_query)

    def _compute_weights(self, texts: list[str]) -> Array:
        """Return the matrix of weights by text and term."""
        weights: Array = self._encode_documents(texts, convert_to_sparse_tensor=False).float().cpu().numpy()
        return weights

    def _encode_batch(self, encoding: EncodingInfo, texts: list[str]) -> Array:
        rows = np.empty(len(texts), object)
        for index, impacts in enumerate(np.rint(self._compute_weights(texts) / encoding.weight_step)):
            term_ids = np.flatnonzero(impacts > 0)
            row = np.rec.fromarrays((term_ids, impacts[term_ids].clip(max=MAX_IMPACT)), TERM_IMPACT)
            rows[index] = row.tobytes()
        return rows

    def _encode_query(self, text: str, weight_step: float) -> tuple[Array, Array]:
        """Return the ascending term ids of the query `text`, and their weights in units of `weight_step`."""
        with self._use_one_thread():
            weights = self._model.encode_query(text, convert_to_sparse_tensor=False, show_progress_bar=False)
        impacts = np.rint(weights.float().cpu().numpy() / weight_step).astype(np.int64)
        term_ids = np.flatnonzero(impacts > 0)
        return term_ids, impacts[term_ids]

    def label_terms(self, term_ids: Array, text: str) -> list[tuple[str, bool]]:
        """Return each of `term_ids` as a string, with whether it is an expansion: not a token of `text`."""
        with self._lock:
            tokenizer = self._model.tokenizer
            token_ids = set(tokenizer(text, verbose=False)["input_ids"])
            return [
                (tokenizer.decode([term_id]).strip(), term_id not in token_ids)
                for term_id in term_ids.tolist()
            ]


SPARSE_ENCODERS = ModelLoader(SparseEncoder, "--sparse")
