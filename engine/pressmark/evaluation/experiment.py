"""Compare several profiles on the same judged queries."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from pressmark.catalogue.catalogue import Catalogue
from pressmark.evaluation.measures import Evaluation
from pressmark.evaluation.qrels import Judgments
from pressmark.evaluation.runner import measure_ranking
from pressmark.evaluation.significance import SignificanceTest, run_significance_test
from pressmark.evaluation.visibility import find_judged_record
from pressmark.ranking.profile import Profile, find_profile
from pressmark.util.progress import ProgressCallback, track_stage

_SPLIT_FACETS = ("language", "type")
_MAX_RECORDS_PER_QUERY = 20


@dataclass(frozen=True, slots=True)
class ProfileResult:
    """One profile's measures in a comparison."""

    name: str
    evaluation: Evaluation
    significance: SignificanceTest | None
    """The test against the first profile. None for the first itself."""
    splits: dict[str, dict[str, tuple[int, float]]]
    """For "language" and "type": each value, with its number of queries and their mean nDCG@10."""


def _group_queries(catalogue: Catalogue, judgments: Judgments) -> dict[str, dict[str, list[str]]]:
    """Return query IDs by facet and value: the most frequent value among each query's relevant records."""
    groups: dict[str, dict[str, list[str]]] = {facet: {} for facet in _SPLIT_FACETS}
    for query_id in judgments.get_answerable_queries():
        grades = judgments.grades[query_id]
        keys = sorted(filter(grades.get, grades), key=lambda key: (-grades[key], key))
        records = [
            record for key in keys[:_MAX_RECORDS_PER_QUERY] if (record := find_judged_record(catalogue, key))
        ]
        for facet, members in groups.items():
            value_counts = Counter(value for record in records for value in getattr(record, facet)[:1])
            for value, _ in value_counts.most_common(1):
                members.setdefault(value, []).append(query_id)
    return groups


def compare_profiles(
    catalogue: Catalogue,
    judgments: Judgments,
    profiles: Mapping[str, Profile | str],
    *,
    progress: ProgressCallback | None = None,
) -> list[ProfileResult]:
    """Measure each of `profiles`, keyed by display name, and test it against the first."""
    resolved = {name: find_profile(profile) for name, profile in profiles.items()}
    groups, answerable_count = _group_queries(catalogue, judgments), len(judgments.get_answerable_queries())
    results: list[ProfileResult] = []
    for profile_index, (name, profile) in enumerate(resolved.items()):
        report_fraction = track_stage(
            progress, f"Measuring {name}", profile_index / len(resolved), (profile_index + 1) / len(resolved)
        )
        evaluation = measure_ranking(catalogue, judgments, {"profile": profile}, report_fraction)
        significance = None
        if results:
            baseline = list(results[0].evaluation.ndcg.values())
            significance = run_significance_test(
                baseline, list(evaluation.ndcg.values()), answerable_count, len(resolved) - 1
            )
        splits = {
            facet: {
                value: (len(query_ids), fmean(evaluation.ndcg[query_id] for query_id in query_ids))
                for value, query_ids in sorted(members.items(), key=lambda item: (-len(item[1]), item[0]))
            }
            for facet, members in groups.items()
        }
        results.append(ProfileResult(name, evaluation, significance, splits))
    return results
