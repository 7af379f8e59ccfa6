"""Pressmark, through its public API alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pressmark
from benchmarks.workload import FACETS, NO_FACETS, PAGE_SIZE, Request, Response, Search

MAIN_RANKER = "bm25"
CATALOGUE_PROFILE = "default"
"""`search(text)`. For any word the match mode must be named, which turns the planner off."""
NO_PLANNER = "no planner"
ADDED_EVIDENCE = "added evidence"
"""The catalogue profile over the same fields, with the same weights, as the other engines."""
PROFILE_VARIANTS = (CATALOGUE_PROFILE, NO_PLANNER, ADDED_EVIDENCE)


def build_index(records: Path, terms: Path, directory: Path) -> None:
    report = pressmark.import_files(directory, [records])
    if report.added != report.read:
        raise SystemExit(f"Pressmark added only {report.added:,} of {report.read:,} records.")


def list_variants() -> list[str]:
    others = [name for name in pressmark.rankers() if name != MAIN_RANKER]
    return [MAIN_RANKER, *PROFILE_VARIANTS, NO_FACETS, *others]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    # Each variant has its own handle, so that none gains from what another has looked up.
    catalogue = pressmark.open(directory)
    options: dict[str, Any] = {"facets": () if variant == NO_FACETS else FACETS, "limit": PAGE_SIZE}
    if variant not in (CATALOGUE_PROFILE, NO_PLANNER):
        options["weights"] = {name: weights.get(name, 0.0) for name in pressmark.TEXT_FIELDS}
    if variant not in PROFILE_VARIANTS:
        options |= {"profile": "textbook", "ranker": MAIN_RANKER if variant == NO_FACETS else variant}

    def search(request: Request) -> Response:
        filters = (
            {"language": [request.language], "year": (request.first_year, None)} if request.language else None
        )
        match = "any" if request.kind == "any" else None if variant == CATALOGUE_PROFILE else "all"
        page = catalogue.search(request.text, match=match, filters=filters, **options)
        return Response(page.total, page.facets, [hit.record.id for hit in page.hits])

    return search
