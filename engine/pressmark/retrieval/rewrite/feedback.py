"""Select expansion terms from records: by Rocchio's method, by RM3, or from one example."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pressmark.analysis.stemming import get_stemmer_id, stem_terms
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.errors import InputError
from pressmark.index.reader import IndexReader
from pressmark.index.snapshot import Snapshot
from pressmark.query.ast import TermQuery
from pressmark.query.builders import MAX_BOOST, MIN_BOOST
from pressmark.query.parser import MAX_QUERY_TERMS
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.searched_text import get_searched_text
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import MatchScope
from pressmark.retrieval.plan import Feedback
from pressmark.util.arrays import Array

_MAX_ADDED_TERMS, _MAX_TOPIC_TERMS, _MAX_EXAMPLE_TERMS, _MAX_CANDIDATE_TERMS = 10, 20, 20, 80
_ROCCHIO_BETA = 0.75
# How far each field says what a work is about. Fixed, so that a profile's weights do not change the terms.
_FIELD_WEIGHTS = {
    "title": 2.0,
    "subject": 2.0,
    "abstract": 1.0,
    "author": 0.5,
    "series": 0.5,
    "fulltext": 0.25,
}
_MAX_TOKENS_PER_FIELD = 2_000
_TERM_VECTOR_CACHE_SIZE = 5_000


class TermVector(NamedTuple):
    """The content terms of one record, in parallel lists."""

    stemmer: int
    stems: list[str]
    forms: list[str]
    """The first form of each stem."""
    frequencies: list[float]
    """Weighted by field."""


def is_content_term(term: str) -> bool:
    """Return whether `term` is neither a stop word, a number nor a single ASCII letter."""
    return term not in STOP_WORDS and not term[0].isdigit() and (len(term) > 1 or not term.isascii())


def normalize_added_terms(added_terms: Mapping[str, float]) -> dict[str, float]:
    """Return the `added_terms` option as index terms. Raise `InputError` for a weight out of range."""
    if len(added_terms) > MAX_QUERY_TERMS:
        raise InputError(t"At most {MAX_QUERY_TERMS:,} words can be added to a search.")
    weights: dict[str, float] = {}
    for text, weight in added_terms.items():
        if not (isinstance(weight, (int, float)) and MIN_BOOST <= weight <= MAX_BOOST):
            raise InputError(
                t"The weight of {text} must be from {MIN_BOOST:g} to {MAX_BOOST:g}, not {weight!r}."
            )
        weights.update(dict.fromkeys(tokenize_text(text), float(weight)))
    return weights


def get_term_vectors(reader: IndexReader, scope: MatchScope, doc_ids: Array) -> list[TermVector]:
    """Return the term vector of each of `doc_ids`. They are cached, since tuning reads the same records."""
    read = reader.get_cached(
        ("term vectors", scope),
        lambda: lru_cache(_TERM_VECTOR_CACHE_SIZE)(partial(_read_term_vector, reader.snapshot, scope)),
    )
    return list(map(read, doc_ids.tolist()))


class FeedbackDocuments:
    """Some records as a source of expansion terms. The first form seen stands for all with its stem."""

    def __init__(
        self, backend: SearchBackend, scope: MatchScope, doc_ids: Array, query_terms: Sequence[str] = ()
    ) -> None:
        """`doc_ids` are in rank order, and `query_terms` are the words that were typed."""
        self._backend, self._scope, self._query_terms = backend, scope, query_terms
        self._frequencies: list[dict[str, float]] = []
        forms: dict[str, str] = {}
        for vector in get_term_vectors(backend.reader, scope, doc_ids):
            forms.update(zip(stem_terms(vector.stemmer, list(query_terms)), query_terms, strict=True))
            frequencies: dict[str, float] = {}
            self._frequencies.append(frequencies)
            for stem, form, frequency in zip(vector.stems, vector.forms, vector.frequencies, strict=True):
                form = forms.setdefault(stem, form)
                frequencies[form] = frequencies.get(form, 0) + frequency

    def compute_rocchio_terms(self) -> dict[str, float]:
        """Return the weighted new terms of the records' centroid."""
        return self._compute_centroid(_MAX_ADDED_TERMS, _ROCCHIO_BETA)

    def compute_example_terms(self) -> dict[str, float]:
        """Return the weighted terms of a query for records like these."""
        return self._compute_centroid(_MAX_EXAMPLE_TERMS, 1.0)

    def compute_topic_feedback(self, total_weight: float) -> Feedback:
        """Return Rocchio's feedback with weights that sum to `total_weight`. A record counts as 1 / rank."""
        vectors = (
            {term: value / rank for term, value in _normalize_vector(frequencies).items()}
            for rank, frequencies in enumerate(self._frequencies, 1)
        )
        return self._create_feedback(self._select_terms(vectors, _MAX_TOPIC_TERMS), total_weight)

    def compute_relevance_model(self) -> Feedback:
        """Return RM3, with as much weight on the model as on the query.

        A record counts as 1 / rank, since most rankers' scores are not likelihoods.
        """
        divisors = (rank * sum(frequencies.values()) for rank, frequencies in enumerate(self._frequencies, 1))
        probabilities = (
            {term: frequency / divisor for term, frequency in frequencies.items()}
            for frequencies, divisor in zip(self._frequencies, divisors, strict=True)
        )
        limit = _MAX_ADDED_TERMS + min(len(self._query_terms), _MAX_ADDED_TERMS)
        query_weight = max(sum(map(is_content_term, self._query_terms)), 1)
        return self._create_feedback(self._select_terms(probabilities, limit), query_weight)

    def _create_feedback(self, selected: Mapping[str, float], total_weight: float) -> Feedback:
        weights = _scale_weights(selected, total_weight / (sum(selected.values()) or 1))
        return Feedback(
            {term: weight for term, weight in weights.items() if term not in self._query_terms},
            {term: weight for term, weight in weights.items() if term in self._query_terms},
        )

    def _compute_centroid(self, limit: int, max_weight: float) -> dict[str, float]:
        vectors = (
            {term: value for term, value in vector.items() if term not in self._query_terms}
            for vector in map(_normalize_vector, self._frequencies)
        )
        selected = self._select_terms(vectors, limit, must_match_others=True)
        return _scale_weights(selected, max_weight / max(selected.values(), default=1))

    def _select_terms(
        self, vectors: Iterable[Mapping[str, float]], limit: int, *, must_match_others: bool = False
    ) -> dict[str, float]:
        """Return the sum of `vectors`, cut to the `limit` terms with the greatest weight times idf.

        A term must be in two records or, with `must_match_others`, in one besides the feedback documents.
        """
        weights: Counter[str] = Counter()
        for vector in vectors:
            weights.update(vector)
        candidates, doc_count = weights.most_common(_MAX_CANDIDATE_TERMS), self._backend.record_count
        doc_freqs = self._backend.count_matches([TermQuery(term) for term, _ in candidates], self._scope)
        scores = {}
        for (term, weight), doc_freq in zip(candidates, doc_freqs, strict=True):
            if doc_freq > (
                sum(term in document for document in self._frequencies) if must_match_others else 1
            ):
                scores[term] = weight * math.log(1 + (doc_count - doc_freq + 0.5) / (doc_freq + 0.5))
        return {
            term: weights[term] for term in sorted(scores, key=lambda term: (-scores[term], term))[:limit]
        }


def _read_term_vector(snapshot: Snapshot, scope: MatchScope, doc_id: int) -> TermVector:
    (record,) = snapshot.read_records(np.array([doc_id], np.int32))
    stemmer = get_stemmer_id(record.language[0] if record.language else "") if scope.stemming else 0
    forms: dict[str, str] = {}
    frequencies: dict[str, float] = {}
    for field, weight in _FIELD_WEIGHTS.items():
        if TEXT_FIELDS.index(field) in scope.fields and (values := get_searched_text(record, field)):
            counts = Counter(islice(chain.from_iterable(map(tokenize_text, values)), _MAX_TOKENS_PER_FIELD))
            words = list(filter(is_content_term, counts))
            for word, stem in zip(words, stem_terms(stemmer, words), strict=True):
                forms.setdefault(stem, word)
                frequencies[stem] = frequencies.get(stem, 0) + weight * counts[word]
    return TermVector(
        stemmer,
        list(map(sys.intern, forms)),
        list(map(sys.intern, forms.values())),
        list(frequencies.values()),
    )


def _scale_weights(weights: Mapping[str, float], factor: float) -> dict[str, float]:
    """Return `weights` times `factor`, rounded and clamped to the range of query boosts, heaviest first."""
    scaled = {
        term: min(max(round(weight * factor, 3), MIN_BOOST), MAX_BOOST) for term, weight in weights.items()
    }
    return dict(sorted(scaled.items(), key=lambda item: -item[1]))


def _normalize_vector(frequencies: Mapping[str, float]) -> dict[str, float]:
    """Return the logarithms of `frequencies` as a unit vector."""
    damped = {term: math.log1p(frequency) for term, frequency in frequencies.items()}
    norm = math.hypot(*damped.values())
    return {term: value / norm for term, value in damped.items()}
