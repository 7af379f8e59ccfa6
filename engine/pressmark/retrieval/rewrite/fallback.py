"""Plan the search for the closest records, which have only some of the words."""

from msgspec.structs import replace

from pressmark.ranking.profile import find_profile
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.changes import ChangeKind
from pressmark.retrieval.plan import Fallback, ParsedQuery, QueryPlan
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.rewrite.planner import plan_interpretation

_SUBJECT_PROFILE = "topic"


def create_fallback_request(request: SearchRequest, *, may_widen: bool) -> SearchRequest:
    """Return `request` with the ranking of a subject search, but for what its options override.

    With `may_widen`, the terms that feedback adds may also find records, which have none of the typed words.
    """
    profile, options = request.profile, request.options
    zero_weights = {field: weight for field, weight in profile.weights.items() if not weight}
    subject_profile = find_profile(_SUBJECT_PROFILE).changed(
        profile.ranker,
        {**zero_weights, **(options.get("weights") or {})},
        options.get("params"),
        match="any" if may_widen else "all",
        feedback=options.get("feedback"),
    )
    return replace(request, profile=subject_profile)


def plan_fallback(
    backend: SearchBackend, request: SearchRequest, plan: QueryPlan, fallback: Fallback
) -> QueryPlan:
    """Return the plan for the records that have a word of `fallback` and do not match `plan`.

    `request` comes from `create_fallback_request`.
    """
    parsed = ParsedQuery(fallback.query, plan.parsed.text, is_free_text=True)
    return replace(
        plan_interpretation(backend, request, plan.scope, parsed),
        is_relaxed=True,
        changes=tuple(change for change in plan.changes if change.kind is not ChangeKind.OMISSION),
        optional_words=fallback.words,
        excluded=None if fallback.is_needed else plan.match_clause,
    )
