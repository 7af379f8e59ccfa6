"""The collection tools as tasks for `ProcessJob`. Nothing here imports Qt."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import pressmark
from pressmark import collection
from pressmark_desktop.models.catalogue_info import CatalogueReference
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.workers.task_runner import ProgressCallback

_BATCH_ROW_COUNT = 2_000

type Tool[Result] = Callable[[pressmark.Catalogue, SearchState, ProgressCallback], Result]
"""A picklable function of a catalogue, the search whose matches it works on, and a progress callback."""
type Tabulated[Result] = tuple[Result, collection.Table]


class _BatchedList[Item](list[Item]):
    """A list that is unpickled in batches. One call for a long list would hold the UI process's GIL."""

    def __reduce__(self) -> tuple[Callable[[list[bytes]], list[object]], tuple[list[bytes]]]:
        """Return `_load_batches` and its argument."""
        return _load_batches, (list(map(pickle.dumps, batched(self, _BATCH_ROW_COUNT, strict=False))),)


def _load_batches(batches: list[bytes]) -> list[object]:
    """Return the items of the pickled `batches`."""
    return [item for batch in batches for item in pickle.loads(batch)]


def _batch_rows(table: collection.Table) -> collection.Table:
    """Return `table` with rows and keys that are unpickled in batches."""
    return replace(table, rows=_BatchedList(table.rows), keys=_BatchedList(table.keys))


def run_tool[Result](
    reference: CatalogueReference, search: SearchState, tool: Tool[Result], progress: ProgressCallback
) -> Result:
    """Open the catalogue of `reference`, and return the result of `tool` for the matches of `search`."""
    with reference.open() as catalogue:
        return tool(catalogue, search, progress)


def find_duplicates(
    catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> collection.Table:
    """Return a row for each likely pair of duplicates."""
    report = collection.find_duplicates(catalogue, search.create_request(), progress=progress)
    return _batch_rows(report.to_table())


def check_quality(
    catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> Tabulated[collection.QualityReport]:
    """Return the quality report, with a row for each of its issues."""
    report = collection.check_quality(catalogue, search.create_request(), progress=progress)
    return report, report.to_table()


def create_report(
    rows: str,
    columns: str | None,
    measure: collection.Measure,
    catalogue: pressmark.Catalogue,
    search: SearchState,
    progress: ProgressCallback | None = None,
) -> Tabulated[collection.Report]:
    """Return the report of `measure` by the facets `rows` and `columns`, with its table."""
    report = collection.create_report(
        catalogue, search.create_request(), rows=rows, columns=columns, measure=measure, progress=progress
    )
    return report, report.to_table()


def find_acquisitions(
    since: str, catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> collection.Table:
    """Return a row for each record that was added on the ISO date `since` or later."""
    acquisitions = collection.find_acquisitions(catalogue, since, search.create_request(), progress=progress)
    return _batch_rows(acquisitions.to_table())


def take_inventory(
    barcode_file: Path | None, catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> collection.Table:
    """Return the problems of the saved scans and those in `barcode_file`, which are saved on success."""
    session = collection.InventorySession(catalogue)
    added = collection.read_barcodes(barcode_file) if barcode_file else []
    report = collection.take_inventory(
        catalogue, [*session.barcodes, *added], search.create_request(), progress=progress
    )
    if added:
        session.add_scans(added)
    return _batch_rows(report.to_table())


def match_list(
    source: Path | str, catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> Tabulated[collection.MatchReport]:
    """Match the entries of `source`, a file or pasted text, and return the report with a row for each."""
    entries = (
        collection.read_list_file(source) if isinstance(source, Path) else collection.parse_list_text(source)
    )
    report = collection.match_list(catalogue, entries, search.create_request(), progress=progress)
    return report, _batch_rows(report.to_table())


def create_bibliography(
    style: str, catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> collection.Bibliography:
    """Return the citations in `style`: a list in its own order, and results by author unless sorted."""
    if search.sort == "relevance" and not search.list_name:
        search = replace(search, sort="author")
    return collection.create_bibliography(
        catalogue, search.create_request(), list_name=search.list_name or None, style=style, progress=progress
    )


def create_pull_list(
    catalogue: pressmark.Catalogue, search: SearchState, progress: ProgressCallback
) -> Tabulated[collection.PullList]:
    """Return the pull list, with a row for each copy."""
    pull_list = collection.create_pull_list(
        catalogue, search.create_request(), list_name=search.list_name or None, progress=progress
    )
    return pull_list, _batch_rows(pull_list.to_table())


def write_table(table: collection.Table, path: Path, progress: ProgressCallback) -> None:
    """Write `table` to `path`, in the format of its suffix."""
    collection.write_table(table, path, progress=progress)


def write_findings(
    reference: CatalogueReference,
    issues: Sequence[collection.QualityIssue],
    path: Path,
    progress: ProgressCallback,
) -> None:
    """Write a row with the id of each record of `issues` to `path`."""
    with reference.open() as catalogue:
        write_table(collection.list_findings(catalogue, *issues, progress=progress), path, progress)


def write_document(
    document: collection.Bibliography | collection.PullList, path: Path, progress: ProgressCallback
) -> None:
    """Write `document` to `path`, in the format of its suffix."""
    document.write(path, progress=progress)
