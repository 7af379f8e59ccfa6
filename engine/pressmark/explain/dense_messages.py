"""Sentences about what dense retrieval did for a record."""

from collections.abc import Iterator

import numpy as np

from pressmark.dense.dense_query import DenseQuery
from pressmark.dense.fusion import LEXICAL_LABEL, FusedDocs
from pressmark.dense.rerankers import (
    CROSS_ENCODER,
    HYDE,
    LATE_INTERACTION,
    QUERY_LIKELIHOOD,
    SIMILARITY,
    SPARSE,
)
from pressmark.explain.messages import format_list
from pressmark.i18n import tr
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import StageShare

_RANKING_STAGES = (SIMILARITY, SPARSE, HYDE, CROSS_ENCODER, LATE_INTERACTION, QUERY_LIKELIHOOD)
_MAX_EXPANSION_TERMS = 5


def get_stage_shares(fused_docs: FusedDocs, doc_id: int) -> tuple[StageShare, ...]:
    """Return the rank and contribution of `doc_id` in the lexical stage and each other that adds to it."""
    doc_ids, lexical = np.array([doc_id], np.int32), fused_docs.lexical
    shares = [
        StageShare(
            tr(LEXICAL_LABEL),
            lexical.get_rank(doc_id) or None,
            float(lexical.compute_contributions(doc_ids)[0]),
        )
    ]
    for stage in fused_docs.contributions:
        if value := float(stage.get_values(doc_ids)[0]):
            rank = None if stage.ranks is None else int(stage.ranks[stage.doc_ids == doc_id][0])
            shares.append(StageShare(stage.label, rank, value))
    return tuple(shares)


def describe_match(fused_docs: FusedDocs, doc_id: int) -> str:
    """Return the sentences that follow those on the words of the match `doc_id`."""
    query, doc_ids = fused_docs.query, np.array([doc_id], np.int32)
    stages = [stage for stage in fused_docs.contributions if stage.get_values(doc_ids)[0]]
    ranks = [tr(t"{rank:,} by words")] if (rank := fused_docs.lexical.get_rank(doc_id)) else []
    ranks += [
        tr(t"{stage.ranks[stage.doc_ids == doc_id][0]:,} by {stage.label}")
        for stage in stages
        if stage.ranks is not None and stage.kind in _RANKING_STAGES
    ]
    sentences = [tr(t"It ranks {format_list(ranks)}.")] * bool(ranks)
    if not query.searcher.is_encoded(doc_ids)[0]:
        return " ".join([*sentences, _describe_unencoded()])
    if (passage := query.get_passage(doc_id)).page_number:
        sentences.append(tr(t"The passage nearest in meaning is on {passage.location}."))
    return " ".join([*sentences, *_describe_stages(query, doc_id, {stage.kind for stage in stages})])


def _describe_unencoded() -> str:
    return tr(t"It has not been encoded yet, so only its words count.")


def _describe_stages(query: DenseQuery, doc_id: int, kinds: set[str]) -> Iterator[str]:
    """Yield sentences on what the models matched in `doc_id`, to whose score the stages `kinds` add."""
    if query.sparse and SPARSE in kinds and (terms := query.sparse.list_expansion_terms(doc_id)):
        quoted_terms = [f"“{term}”" for term in terms[:_MAX_EXPANSION_TERMS]]
        yield tr(
            t"Of the terms that the model added to your query, it scores most by {format_list(quoted_terms)}."
        )
    if query.hypothetical and HYDE in kinds:
        text = query.hypothetical.result().text
        yield tr(t"It was compared with this machine-generated text, which may be false: “{text}”.")
    if pairs := [
        tr(t"“{word.found}” to “{word.typed}”")
        for word in query.find_near_words(doc_id)
        if word.found.lower() != word.typed.lower()
    ]:
        if LATE_INTERACTION in kinds:
            yield tr(t"Its nearest words (which late interaction counts): {format_list(pairs)}.")
        else:
            yield tr(t"Its nearest words (an illustration, and no part of the score): {format_list(pairs)}.")


def describe_non_match(result: SearchResult, query: DenseQuery, doc_id: int) -> str:
    """Return why dense retrieval does not find `doc_id`, which the words do not find either."""
    doc_ids, settings = np.array([doc_id], np.int32), query.settings
    if query.restriction is None:
        return tr(t"Meaning only reorders this search, since it insists on certain words.")
    if not query.searcher.is_encoded(doc_ids)[0]:
        return _describe_unencoded()
    if not result.matches_doc(query.get_candidate_clause(result.plan), doc_id):
        return tr(t"Meaning looks only within the same limits.")
    cosine = query.match_passages(doc_ids).cosines[0]
    if cosine <= query.min_cosine:
        return tr(
            t"Nor is it near in meaning: its cosine is {cosine:.2f}, and must pass {query.min_cosine:.2f}."
        )
    return tr(t"Nor is it among the {settings.nearest:,} nearest in meaning; its cosine is {cosine:.2f}.")
