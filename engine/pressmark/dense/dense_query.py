"""A query's text and embedding, and its similarity to the records of one view."""

import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple

import numpy as np

from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.dense.model_paths import load_matching_encoder
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.models.language_model import LANGUAGE_MODELS, Prompt
from pressmark.dense.models.passage_encoder import normalize_vectors
from pressmark.dense.near_word import NearWord
from pressmark.dense.passages import Passage, read_passage
from pressmark.dense.sparse_query import SparseQuery
from pressmark.dense.token_query import TokenQuery
from pressmark.dense.vector_searcher import (
    PassageMatches,
    VectorSearcher,
    get_encoded_rows,
    get_sparse_searcher,
    get_vector_searcher,
)
from pressmark.index.reader import IndexReader
from pressmark.query.ast import CompoundQuery, OrQuery, Query, TermQuery
from pressmark.query.builders import iter_leaves, make_conjunction
from pressmark.query.terms import iter_scored_terms
from pressmark.ranking.profile import DenseSettings
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import Clause, Union
from pressmark.retrieval.plan import ParsedQuery, QueryPlan, split_restrictions
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.rewrite.conversation import extract_subject
from pressmark.util.arrays import Array
from pressmark.util.model_registry import require_meaning_extra

_REQUIRED_MARK = re.compile(r"(?<![^\s(])\+(?=\S)")
_TOPICAL_FIELDS = (None, "title", "subject", "abstract", "fulltext")
_HYDE_TEMPLATE, _HYDE_TOKENS = "Write a passage about this topic.\nTopic: {}\nPassage:", 48


class HypotheticalPassage(NamedTuple):
    """A text that a language model generated from the query, and its vector (HyDE; Gao et al., 2023)."""

    text: str
    vector: Array


class DenseQuery:
    """The dense side of one search. The bi-encoder, generation and k-NN search run on other threads.

    A stage whose vectors the view lacks is left out.
    """

    def __init__(
        self,
        reader: IndexReader,
        searcher: VectorSearcher,
        text: str,
        settings: DenseSettings,
        restriction: Query | None,
    ) -> None:
        self.reader, self.searcher, self.text, self.settings = reader, searcher, text, settings
        self.restriction = restriction
        """What a record without any of the words must match. None if the query requires its words."""
        searcher.load_index()
        self._encoder = load_matching_encoder(BI_ENCODERS, searcher.encoding)
        self._vector = _run_in_background(lambda: self._encoder.encode_query(text))
        self.hypothetical = _run_in_background(self._generate_passage) if settings.hyde else None
        term_searcher = get_sparse_searcher(reader) if settings.sparse else None
        self.sparse = SparseQuery(reader, term_searcher, text) if term_searcher else None
        token_rows = get_encoded_rows(reader, "late_interaction") if settings.late_interaction else None
        self.tokens = TokenQuery(reader, token_rows, searcher.encoding, text) if token_rows else None
        self._neighbours: dict[QueryPlan, Future[list[Array]]] = {}
        self._matches: tuple[Array, PassageMatches] | None = None

    @classmethod
    def create(cls, backend: SearchBackend, request: SearchRequest, plan: QueryPlan) -> DenseQuery | None:
        """Return the dense query, or None if the view has no vectors or the query nothing to encode."""
        backend.require_vectors()
        require_meaning_extra()
        searcher, text = get_vector_searcher(backend.reader), _get_model_input(plan.parsed)
        if request.profile.topical.conversation:
            text = extract_subject(text)
        if not (searcher and plan.typed_leaves and any(map(str.isalnum, text))) or plan.parsed.identifiers:
            return None
        return cls(backend.reader, searcher, text, request.profile.meaning, _get_restriction(request, plan))

    def _generate_passage(self) -> HypotheticalPassage:
        """Return a passage generated from the query alone, so that no record can influence it."""
        model = LANGUAGE_MODELS.load(self.settings.language_model)
        text = model.generate_text(Prompt(_HYDE_TEMPLATE, (self.text,)), _HYDE_TOKENS)
        (vector,) = self._encoder.encode_passages(self.searcher.encoding, [f"{self.text} {text}"])
        return HypotheticalPassage(text, vector)

    def compute_baselines(self, vectors: Array) -> Array:
        """Return the mean cosine of each of `vectors` with the calibration texts, or 0 if not calibrating.

        The texts are fixed, so no record, hidden or not, affects it.
        """
        products = normalize_vectors(vectors) * self.searcher.encoding.centre
        baselines: Array = products.sum(axis=-1) * self.settings.calibrate
        return baselines

    @property
    def baseline(self) -> float:
        """The cosine with the query that counts as no similarity."""
        return float(self.compute_baselines(self._vector.result()))

    @property
    def min_cosine(self) -> float:
        """The cosine with the query that a nearest neighbour must exceed."""
        return self.settings.get_min_cosine(self.baseline)

    def get_candidate_clause(self, plan: QueryPlan) -> Clause:
        """Return the records among which the nearest neighbours are sought."""
        clause = (
            plan.match_clause if self.restriction is None else Union((plan.match_clause, self.restriction))
        )
        return plan.restrict_clause(clause)

    def start_knn(self, backend: SearchBackend, plan: QueryPlan) -> Future[list[Array]]:
        """Return for each stage that retrieves the future doc ids of up to `settings.nearest` candidates."""
        if plan not in self._neighbours:
            candidates = backend.get_matcher(plan.scope).get_bitmap(self.get_candidate_clause(plan))

            def find_nearest(vector: Array) -> Array:
                doc_ids, cosines = self.searcher.find_nearest(vector, candidates, self.settings.nearest)
                min_cosine = self.settings.get_min_cosine(float(self.compute_baselines(vector)))
                neighbours: Array = doc_ids[cosines > min_cosine]
                return neighbours

            def find_neighbours() -> list[Array]:
                neighbours = [find_nearest(self._vector.result())]
                if self.sparse:
                    neighbours.append(self.sparse.find_best(candidates, self.settings.nearest))
                if self.hypothetical:
                    neighbours.append(find_nearest(self.hypothetical.result().vector))
                return neighbours

            self._neighbours[plan] = _run_in_background(find_neighbours)
        return self._neighbours[plan]

    def match_passages(self, doc_ids: Array) -> PassageMatches:
        """Return the nearest passage of each of `doc_ids`. The first call's are cached for later stages."""
        if self._matches is None:
            self._matches = (
                np.sort(doc_ids),
                self.searcher.match_passages(self._vector.result(), np.sort(doc_ids)),
            )
        cached_doc_ids, matches = self._matches
        if not np.isin(doc_ids, cached_doc_ids).all():
            return self.searcher.match_passages(self._vector.result(), doc_ids)
        return PassageMatches(*(column[cached_doc_ids.searchsorted(doc_ids)] for column in matches))

    def get_passage(self, doc_id: int) -> Passage:
        """Return the record's passage that is nearest to the query, or its first if it is not encoded."""
        return read_passage(self.reader, doc_id, self.searcher.encoding, self._get_passage_index(doc_id))

    def _get_passage_index(self, doc_id: int) -> int:
        return int(self.match_passages(np.array([doc_id], np.int32)).indexes[0])

    def find_near_words(self, doc_id: int) -> list[NearWord]:
        """Return for each content word of the query the nearest word in the record's nearest passage.

        With late interaction, they are the tokens that it matches.
        """
        if self.tokens:
            matches = self.tokens.list_word_matches(doc_id, self._get_passage_index(doc_id))
            return [matches[index] for index in _find_content_words([match.typed for match in matches])]
        query_words, query_vectors = self._encoder.encode_words(self.text)
        record_words, record_vectors = self._encoder.encode_words(self.get_passage(doc_id).text)
        rows, columns = _find_content_words(query_words), _find_content_words(record_words)
        cosines = (query_vectors[rows] @ record_vectors[columns].T).astype(np.float64).round(4)
        return [
            NearWord(query_words[index], record_words[columns[row.argmax()]], float(row.max()))
            for index, row in zip(rows, cosines, strict=True)
            if columns
        ]


def _run_in_background[Result](function: Callable[[], Result]) -> Future[Result]:
    executor = ThreadPoolExecutor(1)
    future = executor.submit(copy_context().run, function)
    executor.shutdown(wait=False)
    return future


def _find_content_words(words: list[str]) -> list[int]:
    """Return the indexes of the `words` that are not stop words, or of all if there is none."""
    indexes = [index for index, word in enumerate(words) if word.lower() not in STOP_WORDS]
    return indexes or list(range(len(words)))


def _get_model_input(parsed: ParsedQuery) -> str:
    """Return free text as it was typed, and else the query's words that describe a topic."""
    if parsed.is_free_text:
        return parsed.text.strip().encode(errors="replace").decode()
    catenated = {
        clause.catenated for clause in iter_leaves(parsed.query) if isinstance(clause, CompoundQuery)
    }
    topical = (clause for clause in iter_scored_terms(parsed.query) if clause.field in _TOPICAL_FIELDS)
    words = (
        clause.term if isinstance(clause, TermQuery) else re.sub("[*?]", "", clause.pattern)
        for clause in topical
    )
    return " ".join(word for word in words if word not in catenated)


def _is_bag_of_words(clause: Query) -> bool:
    if isinstance(clause, OrQuery):
        return all(map(_is_bag_of_words, clause.clauses))
    return isinstance(clause, TermQuery | CompoundQuery) and clause.field is None


def _get_restriction(request: SearchRequest, plan: QueryPlan) -> Query | None:
    """Return the query's exclusions and filters, or None if it also requires some of its words."""
    parsed = plan.parsed
    positive, restrictions = split_restrictions(parsed.query)
    requires_words = not parsed.is_free_text and (len(positive) != 1 or not _is_bag_of_words(positive[0]))
    # A lone +word is parsed as that word, so only the text shows that it was required.
    requires_words |= not request.options.get("plain") and bool(_REQUIRED_MARK.search(parsed.text))
    restrictions += split_restrictions(plan.expanded_query)[1]
    return None if requires_words or request.profile.match == "all" else make_conjunction(restrictions)
