"""Evaluation and training tasks for `ProcessJob`. Nothing here imports Qt."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pressmark
from pressmark_desktop.models.catalogue_info import CatalogueReference
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.workers.task_runner import ProgressCallback
lazy from pressmark.evaluation import usable_profiles


class ProfileComparison(NamedTuple):
    """The evaluated profiles, and the judged queries by id."""

    systems: list[pressmark.ProfileResult]
    queries: dict[str, pressmark.JudgedQuery]


def compare_profiles(
    unsaved_name: str, reference: CatalogueReference, search: SearchState, report_progress: ProgressCallback
) -> ProfileComparison:
    """Evaluate every usable profile. That of `search` is first, then its overrides as `unsaved_name`."""
    available = pressmark.profiles()
    profiles = {name: available[name] for name in available.keys() & {search.profile}}
    if profiles and (overrides := search.ranking_overrides):
        profiles[unsaved_name] = available[search.profile].changed(**overrides)
    with reference.open() as catalogue:
        judgments = pressmark.judgments(catalogue)
        available = usable_profiles(catalogue)
        systems = pressmark.compare_profiles(
            catalogue, judgments, profiles | available, progress=report_progress
        )
    return ProfileComparison(
        [replace(system, evaluation=replace(system.evaluation, run={})) for system in systems],
        judgments.queries,
    )


def export_run(
    file: Path, reference: CatalogueReference, search: SearchState, report_progress: ProgressCallback
) -> None:
    """Write the results of the judged queries under the ranking of `search` to `file`, as a TREC run."""
    with reference.open() as catalogue:
        judgments = pressmark.judgments(catalogue)
        pressmark.write_run(
            pressmark.evaluate(catalogue, judgments, progress=report_progress, **search.ranking_options).run,
            file,
        )


def measure_run(
    file: Path, reference: CatalogueReference, _search: SearchState, _report_progress: ProgressCallback
) -> dict[str, float]:
    """Return the mean measures of the TREC run in `file` against the catalogue's judgments."""
    with reference.open() as catalogue:
        return pressmark.evaluate_run(pressmark.judgments(catalogue).grades, pressmark.read_run(file)).means


def tune_profile(
    reference: CatalogueReference, search: SearchState, report_progress: ProgressCallback
) -> pressmark.TrainingResult:
    """Tune the weights of the ranking of `search` on the catalogue's judgments, and return the result."""
    with reference.open() as catalogue:
        return pressmark.tune(
            catalogue, pressmark.judgments(catalogue), progress=report_progress, **search.ranking_options
        )


def learn_profile(
    reference: CatalogueReference, search: SearchState, report_progress: ProgressCallback
) -> pressmark.TrainingResult:
    """Train a re-ranker for the ranking of `search` on the catalogue's judgments, and return the result."""
    with reference.open() as catalogue:
        return pressmark.learn(
            catalogue, pressmark.judgments(catalogue), progress=report_progress, **search.ranking_options
        )
