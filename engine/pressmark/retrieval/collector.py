"""Execute a plan on the segments of one reader: match, score and select the top k."""

import numpy as np

from pressmark.index.doc_sets import NO_DOCS, to_doc_ids
from pressmark.ranking.base import Ranker
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.scorer import Scorer
from pressmark.retrieval.sorting import get_sort_values, select_first_by_id, sort_by_key
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk import max_score
from pressmark.retrieval.topk.candidates import Cutoff


def collect_top_docs(
    matcher: Matcher, plan: QueryPlan, ranker: Ranker, sort: str, top_k: int, cutoff: Cutoff | None = None
) -> TopDocs:
    """Return the first `top_k` matches of `plan` in `matcher.reader`, without facet counts."""
    matches = matcher.get_docs(plan.filtered_clause)
    total, scorer = matcher.count_matches(plan.filtered_clause), Scorer(matcher, ranker, plan.boosts)
    top_k = min(top_k, total)
    if not top_k:
        return TopDocs(scorer, matches, total, NO_DOCS, None)
    if sort != "relevance":
        return TopDocs(scorer, matches, total, sort_by_key(matcher.reader, matches, sort, top_k), None)
    if not scorer.is_ranked:
        return TopDocs(
            scorer, matches, total, select_first_by_id(matcher.reader, matches, total, top_k), None
        )
    return TopDocs(scorer, matches, total, *max_score.select_top_k(scorer, matches, total, top_k, cutoff))


def count_preceding_docs(top_docs: TopDocs, sort: str, doc_id: int) -> int:
    """Return how many matches in `top_docs.reader` precede `doc_id` under `sort`, before re-ranking."""
    scorer, reader = top_docs.scorer, top_docs.reader
    if sort == "relevance" and scorer.is_ranked:
        return max_score.count_preceding(scorer, top_docs.matching_docs, doc_id)
    doc_ids = to_doc_ids(top_docs.matching_docs)
    precedes = reader.id_ranks[doc_ids] < reader.id_ranks[doc_id]
    if sort != "relevance":
        values = get_sort_values(reader, sort)
        precedes = np.where(values[doc_ids] == values[doc_id], precedes, values[doc_ids] > values[doc_id])
    return int(np.count_nonzero(precedes))
