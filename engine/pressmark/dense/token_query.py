"""A query's token vectors, and late interaction with those of a passage."""

from typing import NamedTuple

import numpy as np

from pressmark.dense.encoded_rows import EncodedRows
from pressmark.dense.model_paths import load_matching_encoder
from pressmark.dense.models.token_encoder import TOKEN_ENCODERS, decompress_tokens
from pressmark.dense.near_word import NearWord
from pressmark.dense.passages import read_passage
from pressmark.dense.vector_store import EncodingInfo
from pressmark.index.reader import IndexReader
from pressmark.util.arrays import Array


class TokenMatches(NamedTuple):
    """By query token, the passage's most similar token and that similarity. Their sum is MaxSim."""

    token_ids: Array
    similarities: Array


class TokenQuery:
    """The late-interaction side of one search. Passages are numbered as in `dense_encoding`."""

    def __init__(
        self, reader: IndexReader, rows: EncodedRows, dense_encoding: EncodingInfo, text: str
    ) -> None:
        self._reader, self._rows, self._dense_encoding, self._text = reader, rows, dense_encoding, text
        self._encoder = load_matching_encoder(TOKEN_ENCODERS, rows.encoding)

    def _read_row(self, doc_id: int, passage_index: int) -> bytes:
        """Return the compressed tokens of a passage, encoding them now if they are not stored yet."""
        encoding = self._rows.encoding
        has_same_passages = encoding.passage_words == self._dense_encoding.passage_words
        if has_same_passages and self._rows.is_encoded(np.array([doc_id]))[0]:
            rows = self._rows.read_passages(doc_id, np.array([passage_index]))
        elif text := read_passage(self._reader, doc_id, self._dense_encoding, passage_index).text:
            rows = self._encoder.encode_passages(encoding, [text])
        else:
            rows = encoding.create_empty_rows(1)
        return bytes(rows[0])

    def match_tokens(self, doc_id: int, passage_index: int) -> TokenMatches:
        """Return each query token's best match in a passage, or no matches if the passage is empty."""
        tokens = decompress_tokens(self._read_row(doc_id, passage_index), self._rows.encoding.centre)
        if not len(tokens.token_ids):
            return TokenMatches(tokens.token_ids, np.empty(0))
        # Not @, whose threads would go on spinning and take the cores from the models.
        similarities = np.einsum("ik,jk->ij", self._encoder.encode_query(self._text).vectors, tokens.vectors)
        return TokenMatches(tokens.token_ids[similarities.argmax(axis=1)], similarities.max(axis=1))

    def label_matches(self, matches: TokenMatches) -> list[NearWord]:
        """Return `matches` with both tokens of each as strings."""
        query_tokens = self._encoder.decode_tokens(self._encoder.encode_query(self._text).token_ids)
        passage_tokens = self._encoder.decode_tokens(matches.token_ids)
        pairs = zip(query_tokens, passage_tokens, matches.similarities.tolist(), strict=False)
        return [NearWord(*pair) for pair in pairs]

    def list_word_matches(self, doc_id: int, passage_index: int) -> list[NearWord]:
        """Return the labelled matches in a passage, without those of the model's markers and padding."""
        return [
            match
            for match in self.label_matches(self.match_tokens(doc_id, passage_index))
            if self._encoder.special_tokens.isdisjoint((match.typed, match.found))
        ]
