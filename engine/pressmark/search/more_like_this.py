"""Search for the records that share one record's most characteristic terms."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from pressmark.query.builders import make_disjunction
from pressmark.ranking.profile import BoostWeights, TopicalSettings, find_profile
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import Intersection, MatchScope, RecordKeys
from pressmark.retrieval.plan import Feedback
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.rewrite.feedback import FeedbackDocuments
from pressmark.retrieval.rewrite.planner import plan_query
from pressmark.search.pipeline import SearchResult, execute_plan


def search_similar(
    backend: SearchBackend, doc_id: int, top_k: int, facets: Sequence[str]
) -> tuple[SearchResult, dict[str, float]]:
    """Return the search for records like `doc_id`, which it excludes, and the weighted terms that it used."""
    profile = msgspec.structs.replace(
        find_profile("topic"),
        evidence=BoostWeights(),
        topical=TopicalSettings(),
        feedback=False,
        search_variants=False,
    )
    doc_ids = np.array([doc_id], np.int32)
    terms = FeedbackDocuments(backend, MatchScope.from_profile(profile), doc_ids).compute_example_terms()
    request = SearchRequest.create(make_disjunction(Feedback(terms).get_words()), profile=profile)
    plan, (record,) = plan_query(backend, request), backend.reader.snapshot.read_records(doc_ids)
    others = Intersection((plan.match_clause,), excluded=(RecordKeys(((record.source, record.id),)),))
    return execute_plan(backend, request, replace(plan, match_clause=others), top_k, facets), terms
