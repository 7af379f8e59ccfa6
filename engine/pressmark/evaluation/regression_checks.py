"""Relevance regression checks, such as "this record ranks first for this query"."""

from dataclasses import dataclass
from typing import Unpack

from pressmark.catalogue.catalogue import Catalogue
from pressmark.errors import InputError, RecordNotFoundError
from pressmark.evaluation.judgment_store import RelevanceCheck, edit_judgment_store
from pressmark.evaluation.visibility import read_visible_checks
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.location import LocationLike


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The outcome of one check."""

    check: RelevanceCheck
    record: Record | None
    """None if it has been deleted."""
    rank: int | None
    """None if the query does not find it."""

    @property
    def passed(self) -> bool:
        """Whether the record ranks within the check's limit."""
        return self.rank is not None and self.rank <= self.check.within


def _exclude_check(checks: list[RelevanceCheck], check: RelevanceCheck) -> list[RelevanceCheck]:
    """Return `checks` without those for the same query and record as `check`."""
    return [
        other
        for other in checks
        if RelevanceCheck(other.query, other.source, other.id, check.within) != check
    ]


def pin_check(catalogue: Catalogue, query: str, record: Record, within: int = 1) -> RelevanceCheck:
    """Save and return a check that `record` ranks in the top `within` for `query`."""
    if not query.strip():
        raise InputError(t"Search for something before pinning a record.")
    if not (isinstance(within, int) and within >= 1):
        raise InputError(t"A record can be pinned within the first 1 or more results, not {within!r}.")
    catalogue.search(query, limit=0, facets=())
    check = RelevanceCheck(" ".join(query.split()), record.source, record.id, within)
    with edit_judgment_store(catalogue.path) as store:
        store.checks = [*_exclude_check(store.checks, check), check]
        if catalogue.view == "public":
            store.mark_public(query)
    return check


def remove_check(catalogue: LocationLike, check: RelevanceCheck) -> None:
    """Remove the saved check for the query and record of `check`."""
    with edit_judgment_store(catalogue) as store:
        store.checks = _exclude_check(store.checks, check)


def _get_rank(catalogue: Catalogue, query: str, record: Record, options: SearchOptions) -> int | None:
    """Return the row of `record` among the matches of `query` and then its closest others."""
    options = {"closest": True, **options}
    request = SearchRequest.create(query, **options)
    return catalogue.get_rank(request, record) or catalogue.explain(request, record).closest_rank


def run_checks(catalogue: Catalogue, **options: Unpack[SearchOptions]) -> list[CheckResult]:
    """Run the saved checks that the catalogue's view may see, and return the results, failures first."""
    results = []
    for check in read_visible_checks(catalogue):
        try:
            record = catalogue.record(check.id, check.source)
        except RecordNotFoundError:
            results.append(CheckResult(check, None, None))
            continue
        results.append(CheckResult(check, record, _get_rank(catalogue, check.query, record, options)))
    return sorted(results, key=lambda result: result.passed)
