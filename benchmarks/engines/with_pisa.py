"""PISA's block-max WAND: one field, BM25 parameters fixed at indexing, 20 ids, and no total or filter."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from pyterrier_pisa import PisaIndex, PisaRetrieve, _pisathon

from benchmarks.terms import to_query_term
from benchmarks.workload import PAGE_SIZE, WEIGHTS, Request, Response, Search

ALGORITHM = "block_max_wand"


def _open_index(directory: Path) -> PisaIndex:
    return PisaIndex(str(directory), text_field="text", stemmer="none", stops="none", threads=1)


def _create_retriever(directory: Path) -> PisaRetrieve:
    """The first call for an index compresses it and computes its block maxima."""
    return _open_index(directory).bm25(k1=1.2, b=0.75, num_results=PAGE_SIZE, query_algorithm=ALGORITHM)


def build_index(records: Path, terms: Path, directory: Path) -> None:
    with terms.open("rb") as file:
        _open_index(directory).index(
            {"docno": row["id"], "text": " ".join(row[name] for name in WEIGHTS)}
            for row in map(msgspec.json.decode, file)
        )
    _create_retriever(directory)


def list_variants() -> list[str]:
    return [ALGORITHM]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    retriever, ids = _create_retriever(directory), np.empty(PAGE_SIZE, object)
    outputs = {
        "result_qidxs": np.empty(PAGE_SIZE, np.int32),
        "result_docnos": ids,
        "result_ranks": np.empty(PAGE_SIZE, np.int32),
        "result_scores": np.empty(PAGE_SIZE, np.float32),
    }

    def search(request: Request) -> Response:
        queries = [(0, " ".join(to_query_term(word, "title") for word in request.words))]
        # `retriever.transform` makes this call, but its data frames would take as long as the search.
        count = _pisathon.retrieve(
            retriever._ctxt,
            variant,
            queries,
            k=PAGE_SIZE,
            threads=1,
            query_weighted=0,
            pretokenised=False,
            **outputs,
        )
        return Response(count, {}, ids[:count].tolist())

    return search
