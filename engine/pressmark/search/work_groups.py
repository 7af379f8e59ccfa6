"""Collapse a search's matches into works. A work stands where its first matching record does."""

import numpy as np

from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS
from pressmark.index.work_table import split_by_work
from pressmark.retrieval.sorting import get_sort_values, sort_top_k
from pressmark.search.pipeline import SearchResult
from pressmark.util.arrays import Array

_MAX_EXTRA_RECORDS = 100


def estimate_record_count(work_count: int) -> int:
    """Return how many matches to retrieve at first, in order to find `work_count` works."""
    return work_count + min(2 * work_count, _MAX_EXTRA_RECORDS)


def select_first_works(
    result: SearchResult, work_count: int, excluded: Array = NO_DOCS
) -> tuple[SearchResult, Array]:
    """Return the first doc id of each of the first `work_count` works whose ids are not `excluded`.

    `result` has `estimate_record_count(work_count)` matches. It is returned too, with more if need be.
    """
    top_k = estimate_record_count(work_count)
    while True:
        doc_ids = result.top_docs.get_doc_ids(top_k)
        work_ids, first_indexes = np.unique(result.backend.works.get_work_ids(doc_ids), return_index=True)
        first_indexes = np.sort(first_indexes[~np.isin(work_ids, excluded)])
        if len(first_indexes) >= work_count or top_k >= result.total_hits:
            return result, doc_ids[first_indexes[:work_count]]
        # Powers of ten, so that no step overshoots a cluster's limit on the length of a list.
        top_k = 10 ** len(str(top_k))
        if top_k > len(result.top_docs.doc_ids):
            result = result.retrieve(top_k)


def load_matching_editions(result: SearchResult, work_ids: Array) -> tuple[SearchResult, Array]:
    """Return `result` on a reader that has every record of `work_ids`, and those of them that match."""
    doc_ids = result.backend.works.load_members(work_ids)
    if result.backend.reader is not result.reader:
        result = result.retrieve(len(result.top_docs.doc_ids))
    return result, doc_ids[bitsets.contains_docs(result.top_docs.matches, doc_ids)]


def list_editions(result: SearchResult, first_doc_ids: Array) -> tuple[SearchResult, list[Array]]:
    """Return for each of `first_doc_ids` itself, and then the other matches of its work in their order."""
    works = result.backend.works
    result, doc_ids = load_matching_editions(result, works.get_work_ids(first_doc_ids))
    doc_ids = np.append(first_doc_ids, _sort_matches(result, np.setdiff1d(doc_ids, first_doc_ids)))
    return result, [doc_ids[indexes] for indexes in split_by_work(works.get_work_ids(doc_ids))]


def get_work_rank(result: SearchResult, doc_id: int) -> int | None:
    """Return the rank from 1 of the row that has `doc_id`, or None if `doc_id` does not match."""
    if not len(result.top_docs.doc_ids):
        result = result.retrieve(1)
    if (record_rank := result.get_rank(doc_id)) is None:
        return None
    if record_rank > len(result.top_docs.doc_ids):
        result = result.retrieve(record_rank)
    doc_ids = np.append(result.top_docs.get_doc_ids(record_rank), np.int32(doc_id))
    work_ids = result.backend.works.get_work_ids(doc_ids)
    return len(np.unique(work_ids[: np.argmax(work_ids == work_ids[-1]) + 1]))


def _sort_matches(result: SearchResult, doc_ids: Array) -> Array:
    """Return `doc_ids` in the order of the search."""
    if not len(doc_ids):
        return doc_ids
    if result.request.sort != "relevance":
        values = get_sort_values(result.reader, result.request.sort)[doc_ids]
    else:
        values = result.top_docs.get_scores(doc_ids) if result.is_ordered_by_score else np.zeros(len(doc_ids))
    return sort_top_k(result.reader, doc_ids, values, len(doc_ids), by_id=not result.is_ordered_by_score)[0]
