"""Preview, import and harvest tasks for `ProcessJob`. Nothing here imports Qt."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pressmark
import pressmark.admin
import pressmark.catalogue
import pressmark.harvest
from pressmark.i18n import translate_text
from pressmark.util import Location
from pressmark_desktop.workers.task_runner import ProgressCallback
lazy from pressmark.catalogue import SourceSettings, VisibilityPreview
lazy from pressmark.formats import COLUMN_FIELDS
lazy from pressmark.ingest import ConflictPolicy, ImportRefusedError


class ImportOptions(NamedTuple):
    """The options that the import dialog sets; see `pressmark.import_files`."""

    source: str | None = None
    preset: str | None = None
    mapping: Path | None = None
    columns: Mapping[str, str] | None = None
    encoding: str | None = None
    reset_settings: bool = False
    fulltext: Path | None = None
    replace: bool = False
    force: bool = False
    on_conflict: ConflictPolicy = "refuse"


class HarvestRequest(NamedTuple):
    """The list of an OAI-PMH repository to import, and the file that holds one page of it."""

    url: str
    set_spec: str
    metadata_prefix: str
    repository_name: str
    sample_path: Path


type ImportInput = list[Path] | HarvestRequest


class PreviewResult(NamedTuple):
    """A file's preview, its source's stored settings, and the labels of the fields and presets by name."""

    preview: pressmark.Preview
    source: str
    stored_settings: SourceSettings
    fields: dict[str, str]
    presets: dict[str, str]
    visibility: VisibilityPreview


class ImportOutcome(NamedTuple):
    """The report of an import or a dry run."""

    report: pressmark.ImportReport
    may_name_hidden: bool
    """Whether the files or the catalogue have records that the public view hides."""
    is_refused: bool = False
    """Whether nothing was changed because of `report.conflicts`."""


def preview_file(
    location: Location, file: Path, options: ImportOptions, _progress: ProgressCallback
) -> PreviewResult:
    """Parse the first records of `file` as an import into `location` with `options` would."""
    read_options = _select_options(
        options, "source", "preset", "mapping", "columns", "encoding", "reset_settings"
    )
    preview, source, stored_settings, visibility = pressmark.catalogue.preview_with_visibility(
        location, file, **read_options
    )
    field_labels = {name: translate_text(label) for name, label in COLUMN_FIELDS.items()}
    return PreviewResult(preview, source, stored_settings, field_labels, pressmark.presets(), visibility)


def _select_options(options: ImportOptions, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def import_files(
    location: Location,
    records: ImportInput,
    options: ImportOptions,
    progress: ProgressCallback,
    *,
    dry_run: bool = False,
) -> ImportOutcome:
    """Import the files or the harvest `records` into the catalogue at `location` with `options`."""
    had_hidden_records = _has_hidden_records(location)  # Before the import, which may delete them.
    arguments: dict[str, Any] = {**options._asdict(), "dry_run": dry_run, "progress": progress}
    if isinstance(records, HarvestRequest):
        del arguments["columns"], arguments["encoding"]
        report = pressmark.harvest_records(
            location,
            records.url,
            set_spec=records.set_spec,
            metadata_prefix=records.metadata_prefix,
            **arguments,
        )
    else:
        report = pressmark.import_files(location, records, **arguments)
    return ImportOutcome(report, had_hidden_records or report.hidden > 0)


def _has_hidden_records(location: Location) -> bool:
    """Return whether there is a catalogue at `location` with records that only its staff view has."""
    if not pressmark.exists(location):
        return False
    with pressmark.open(location) as public, pressmark.open(location, view="staff") as staff:
        return len(staff) > len(public)


def import_or_find_conflicts(
    location: Location, records: ImportInput, options: ImportOptions, progress: ProgressCallback
) -> ImportOutcome:
    """Import as `import_files` does; if conflicts reject the import, return a dry run's outcome."""
    try:
        return import_files(location, records, options, progress)
    except ImportRefusedError as error:
        if error.conflicts:  # Only a whole report says whether the files have hidden records.
            outcome = import_files(location, records, options, progress, dry_run=True)
            if outcome.report.conflicts:
                return outcome._replace(is_refused=True)
        raise


def describe_repository(url: str, _progress: ProgressCallback) -> pressmark.harvest.Repository:
    """Return what the OAI-PMH repository at `url` offers."""
    return pressmark.harvest.describe_repository(url)


def fetch_sample(request: HarvestRequest, _progress: ProgressCallback) -> None:
    """Write the sample page of `request`."""
    pressmark.harvest.fetch_sample_page(
        request.url, request.metadata_prefix, request.set_spec, request.sample_path
    )


def run_scheduled_update(location: Location, progress: ProgressCallback) -> pressmark.UpdateStatus:
    """Run the nightly update of the catalogue at `location` now."""
    return pressmark.admin.run_scheduled_update(location, progress=progress)


def read_import_report(
    location: Location, number: int, _progress: ProgressCallback
) -> pressmark.ImportReport:
    """Return the stored report of the import `number`."""
    return pressmark.catalogue.read_import(location, number)


def undo_import(
    location: Location,
    number: int,
    progress: ProgressCallback,
    *,
    unhide: bool = False,
    dry_run: bool = False,
) -> pressmark.ImportReport:
    """Revert the import `number`, and return the report. Only `unhide` reveals what it hid."""
    return pressmark.catalogue.undo_import(
        location, number, unhide=unhide, dry_run=dry_run, progress=progress
    )
