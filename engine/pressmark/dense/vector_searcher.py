"""Search of the dense and the sparse vectors of one view, and the cache of each reader's searchers."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from pressmark.dense import ann_index
from pressmark.dense.encoded_rows import EncodedRows
from pressmark.dense.vector_store import (
    FILE_PREFIXES,
    TERM_IMPACT,
    EncodingKind,
    VectorFileReader,
    VectorManifest,
    compute_squared_norms,
    open_vector_files,
    read_vector_manifest,
)
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.index.snapshot import DiskSnapshot
from pressmark.ranking.profile import DenseSettings
from pressmark.retrieval.sorting import sort_top_k
from pressmark.retrieval.top_docs import look_up_values
from pressmark.util.arrays import Array, concatenate_ranges, find_run_offsets

_MAX_EXACT_ROWS = 5_000
"""Up to this many rows are all compared."""
_CANDIDATES_PER_RESULT, _MIN_CANDIDATES = 12, 1_000
"""The index proposes this many rows for each result."""
_ROW_BATCH_SIZE = 2_048


class PassageMatches(NamedTuple):
    """By doc, for the passage that is nearest to the query. All are 0 for a record without vectors."""

    cosines: Array
    indexes: Array
    """Of the passage among the record's passages."""
    vectors: Array


def compute_cosines(first: Array, second: Array) -> Array:
    """Return the cosine of each two rows. They hold integers, whose dot products are exact in any order."""
    lengths = np.sqrt(
        np.outer(compute_squared_norms(first).astype(np.float64), compute_squared_norms(second))
    )
    # Not @, whose threads would go on spinning and take the cores from the model.
    cosines: Array = np.einsum("ik,jk->ij", first, second) / np.maximum(lengths, 1)
    return cosines


class VectorSearcher(EncodedRows):
    """Searches dense vectors by cosine."""

    @cached_property
    def _index(self) -> ann_index.AnnIndex:
        return ann_index.AnnIndex(
            map(VectorFileReader.read_binary_codes, self._parts, self._part_rows, strict=True),
            len(self._row_doc_ids),
            self.encoding.centre,
        )

    def load_index(self) -> None:
        """Before the model is loaded, which then takes the memory that this needs for a moment."""
        if len(self._row_doc_ids) > _MAX_EXACT_ROWS:
            self._index  # noqa: B018

    def _compute_row_cosines(self, query: Array, rows: Array) -> Array:
        cosines, query = np.empty(len(rows)), query.astype(np.float32)[None]
        for offset in range(0, len(rows), _ROW_BATCH_SIZE):
            vectors = self._read_vectors(rows[offset : offset + _ROW_BATCH_SIZE])
            cosines[offset : offset + _ROW_BATCH_SIZE] = compute_cosines(vectors, query)[:, 0]
        return cosines

    def _find_candidate_rows(self, query: Array, row_mask: Array | None, count: int, exact: bool) -> Array:
        """Return rows among which the nearest of `count` records very likely are."""
        candidate_count = max(_CANDIDATES_PER_RESULT * count, _MIN_CANDIDATES)
        row_count = len(self._row_doc_ids) if row_mask is None else np.count_nonzero(row_mask)
        while not exact and row_count > max(_MAX_EXACT_ROWS, 2 * candidate_count):
            rows = self._index.search(query, row_mask, candidate_count)
            # The passages of a few long texts may fill the list, and so may ties.
            if len(find_run_offsets(self._row_doc_ids[rows])) > 2 * count:
                return rows
            candidate_count *= 4
        return np.arange(row_count) if row_mask is None else np.flatnonzero(row_mask)

    def find_nearest(
        self, query: Array, allowed: Array, count: int, *, exact: bool = False
    ) -> tuple[Array, Array]:
        """Return up to `count` docs of the bitmap `allowed`, nearest first, with their cosines."""
        is_unfiltered = np.array_equal(allowed, self._reader.snapshot.live_docs)
        row_mask = None if is_unfiltered else bitsets.contains_docs(allowed, self._row_doc_ids)
        if not len(rows := self._find_candidate_rows(query, row_mask, count, exact)):
            return NO_DOCS, np.empty(0)
        starts = find_run_offsets(doc_ids := self._row_doc_ids[rows])[:-1]
        cosines = np.maximum.reduceat(self._compute_row_cosines(query, rows), starts)
        return sort_top_k(self._reader, doc_ids[starts], cosines, count)

    def match_passages(self, query: Array, doc_ids: Array) -> PassageMatches:
        """Return the passage of each doc that is nearest to the vector `query`, comparing them all."""
        matches = PassageMatches(
            np.zeros(len(doc_ids)),
            np.zeros(len(doc_ids), np.int64),
            np.zeros((len(doc_ids), len(query)), np.float32),
        )
        indexes = np.flatnonzero(self.is_encoded(doc_ids))
        indexes = indexes[self._first_rows[doc_ids[indexes]].argsort()]
        first_rows, counts = self._first_rows[doc_ids[indexes]], self._row_counts[doc_ids[indexes]]
        best = rows = concatenate_ranges(first_rows, counts)
        if len(rows) > len(indexes):
            order = np.lexsort((-self._compute_row_cosines(query, rows), first_rows.repeat(counts)))
            best = rows[order[counts.cumsum() - counts]]
        matches.indexes[indexes], matches.vectors[indexes] = best - first_rows, self._read_vectors(best)
        matches.cosines[:] = compute_cosines(matches.vectors, query.astype(np.float32)[None])[:, 0]
        return matches


class SparseSearcher(EncodedRows):
    """Searches learned term weights by dot product, exactly, through their postings."""

    def compute_scores(self, term_ids: Array, weights: Array) -> Array:
        """Return by doc id the sum of its best passage's impacts for `term_ids`, times `weights`."""
        row_scores = np.concatenate(
            [
                part.compute_sparse_scores(term_ids, weights)[rows]
                for part, rows in zip(self._parts, self._part_rows, strict=True)
            ]
        )
        scores = np.zeros(len(self._row_counts), row_scores.dtype)
        np.maximum.at(scores, self._row_doc_ids, row_scores)
        return scores

    def find_best_passage(self, doc_id: int, term_ids: Array, weights: Array) -> tuple[int, Array]:
        """Return the index of the best passage of the encoded doc, and its impacts for `term_ids`."""
        rows = (np.frombuffer(content, TERM_IMPACT) for content in self.read_passages(doc_id))
        impacts = np.array(
            [look_up_values(row["term_id"], row["impact"], term_ids) for row in rows], np.int64
        )
        index = int((impacts @ weights).argmax())
        return index, impacts[index]


_SEARCHER_CLASSES = {"dense": VectorSearcher, "sparse": SparseSearcher, "late_interaction": EncodedRows}


class _VectorState:
    """The vectors of one kind that a reader has opened."""

    manifest: VectorManifest | None = None
    searcher: EncodedRows | None = None
    was_requested = False


def _get_state(reader: IndexReader, kind: EncodingKind) -> _VectorState:
    return reader.get_cached(f"{kind} vectors", _VectorState)


def get_encoded_rows(reader: IndexReader, kind: EncodingKind) -> EncodedRows | None:
    """Return None if the view has no vectors of `kind`. They stay as they were when it first had some."""
    state = _get_state(reader, kind)
    if not state.searcher and isinstance(snapshot := reader.snapshot, DiskSnapshot) and snapshot.live_count:
        manifest, parts = open_vector_files(snapshot.directory, snapshot.view, kind)
        if manifest and parts and manifest != state.manifest:
            searcher = _SEARCHER_CLASSES[kind](reader, manifest.encoding, parts)
            state.searcher = searcher if searcher.encoded_count else None
        state.manifest, state.was_requested = manifest, True
    return state.searcher


def get_vector_searcher(reader: IndexReader) -> VectorSearcher | None:
    """Return the searcher of the view's dense vectors, or None if it has none."""
    return cast(VectorSearcher | None, get_encoded_rows(reader, "dense"))


def get_sparse_searcher(reader: IndexReader) -> SparseSearcher | None:
    """Return the searcher of the view's learned term weights, or None if it has none."""
    return cast(SparseSearcher | None, get_encoded_rows(reader, "sparse"))


def list_required_kinds(settings: DenseSettings) -> list[EncodingKind]:
    """Return the kinds of vectors that the stages of `settings` read."""
    return [kind for kind in FILE_PREFIXES if kind == "dense" or getattr(settings, kind)]


def count_encoded_records(reader: IndexReader, settings: DenseSettings) -> int:
    """Return how many of the view's records have vectors, of the kind for `settings` that fewest have."""
    searchers = (get_encoded_rows(reader, kind) for kind in list_required_kinds(settings))
    return min(searcher.encoded_count if searcher else 0 for searcher in searchers)


def has_new_vectors(reader: IndexReader) -> bool:
    """Return whether encoding has ended with other vectors than those that searches have used."""
    snapshot = reader.snapshot
    for kind in FILE_PREFIXES:
        if (state := _get_state(reader, kind)).was_requested and isinstance(snapshot, DiskSnapshot):
            manifest = read_vector_manifest(snapshot.directory, kind)
            is_changed = state.manifest != (manifest and manifest.for_view(snapshot.view))
            if is_changed and (not manifest or manifest.is_finished):
                return True
    return False
