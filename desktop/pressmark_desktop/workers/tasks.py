"""Typed tasks for `ProcessJob`. Nothing here imports Qt.

Each takes a progress callback last. They wrap the engine's functions because naming one of those on the UI
thread would import its modules there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import pressmark
import pressmark.catalogue
from pressmark.util import Location
from pressmark_desktop.models.catalogue_info import CatalogueReference
from pressmark_desktop.models.search_state import RecordKey, SearchState
from pressmark_desktop.workers.task_runner import ProgressCallback

type WorkTask = Callable[[Location, list[RecordKey], ProgressCallback], None]

_PROGRESS_INTERVAL_RECORDS = 500


def compile_kernels(_progress: ProgressCallback) -> None:
    """Compile the search kernels into Numba's cache."""
    pressmark.warm_up()


def delete_records(location: Location, record_keys: list[RecordKey], _progress: ProgressCallback) -> None:
    """Delete the records with `record_keys` from the catalogue at `location`."""
    for source in dict(record_keys):
        ids = [record_id for record_source, record_id in record_keys if record_source == source]
        pressmark.delete_records(location, ids, source=source)


def delete_ids(
    location: Location,
    ids: list[str],
    source: str | None,
    _progress: ProgressCallback,
    *,
    dry_run: bool = False,
) -> pressmark.ImportReport:
    """Delete the records with `ids` and return the report. The caller confirms, so no size guard applies."""
    return pressmark.delete_records(location, ids, source=source, force=True, dry_run=dry_run)


def join_works(location: Location, record_keys: list[RecordKey], _progress: ProgressCallback) -> None:
    """Make one work of the works that have the records `record_keys`."""
    pressmark.catalogue.join_works(location, record_keys)


def split_work(location: Location, record_keys: list[RecordKey], _progress: ProgressCallback) -> None:
    """Make the records `record_keys` a work of their own."""
    pressmark.catalogue.split_work(location, record_keys)


def reset_works(location: Location, record_keys: list[RecordKey], _progress: ProgressCallback) -> None:
    """Return the records `record_keys` to automatic grouping."""
    pressmark.catalogue.reset_works(location, record_keys)


def export_records(
    reference: CatalogueReference,
    search: SearchState,
    total: int,
    file: Path,
    file_format: str,
    progress: ProgressCallback,
) -> int:
    """Write the `total` hits of `search` to `file` in `file_format`, and return how many were written."""

    def track_progress(records: Iterator[pressmark.StoredRecord]) -> Iterator[pressmark.StoredRecord]:
        for record_count, stored in enumerate(records):
            if record_count % _PROGRESS_INTERVAL_RECORDS == 0:
                progress(pressmark.Progress("", min(record_count / total, 1.0), record_count))
            yield stored

    with reference.open() as catalogue:
        records = track_progress(catalogue.records(search.create_request()))
        return pressmark.export_from(catalogue, records, file, file_format)


def set_access_rules(
    location: Location,
    rules: list[pressmark.AccessRule],
    progress: ProgressCallback,
    *,
    dry_run: bool = False,
) -> pressmark.RuleChange:
    """Replace the catalogue's access rules with `rules`, and return how many records that hides and shows."""
    return pressmark.set_access_rules(location, rules, dry_run=dry_run, progress=progress)


def update_from_directory(
    location: Location, directory: Path, progress: ProgressCallback
) -> pressmark.UpdateStatus:
    """Import the files in the drop `directory`, and return the update's status."""
    return pressmark.update_from_folder(location, directory, progress=progress)


def refresh_replica(published_directory: Path, location: Path, progress: ProgressCallback) -> None:
    """Update the replica at `location` from the copy in `published_directory`."""
    pressmark.refresh(published_directory, location, progress=progress)


def create_backup(location: Location, archive: Path, progress: ProgressCallback) -> None:
    """Write a backup of the catalogue at `location` to `archive`."""
    pressmark.backup(location, archive, progress=progress)


def restore_backup(archive: Path, directory: Path, progress: ProgressCallback, *, replace: bool) -> None:
    """Restore `archive` into `directory`, which is empty or, with `replace`, a catalogue to rename."""
    pressmark.restore(archive, directory, replace=replace, progress=progress)


def publish_catalogue(location: Location, directory: Path, progress: ProgressCallback) -> int:
    """Write the catalogue's public copy to `directory`, and return its record count."""
    return pressmark.publish(location, directory, progress=progress)


def check_integrity(location: Location, _progress: ProgressCallback) -> list[str]:
    """Return a description of each corrupt or missing file of the catalogue at `location`."""
    return pressmark.check(location)


def upgrade_format(location: Location, view: str, progress: ProgressCallback) -> None:
    """Upgrade the catalogue at `location` from an older stored format, so that `view` opens at once."""
    pressmark.upgrade(location, view, progress=progress)


def rebuild_index(location: Location, progress: ProgressCallback) -> None:
    """Rebuild the index of the catalogue at `location` from its stored records."""
    pressmark.rebuild(location, progress=progress)


def roll_back(location: Location, generation: int, progress: ProgressCallback) -> None:
    """Commit a new generation with the content of `generation`."""
    pressmark.roll_back(location, generation, progress=progress)


def encode_records(
    location: Location,
    model: str | None,
    progress: ProgressCallback,
    *,
    sparse: str | None,
    late_interaction: str | None,
    download: list[str],
) -> pressmark.EmbedReport:
    """Encode the catalogue's records, first fetching the models that `download` names. Return the report."""
    return pressmark.embed(
        location,
        model,
        sparse=sparse,
        late_interaction=late_interaction,
        download=download,
        progress=progress,
    )


def download_stage_models(models: dict[str, str], _progress: ProgressCallback) -> None:
    """Download `models`, which are keyed by the name of their setting in a profile."""
    if model := models.get("cross_encoder_model"):
        pressmark.fetch_cross_encoder(model, download=True)
    if model := models.get("language_model"):
        pressmark.fetch_language_model(model, download=True)


def download_answer_models(generate: bool, _progress: ProgressCallback) -> None:
    """Download the models that answer a question, with or without a generated sentence."""
    pressmark.load_answer_models(generate=generate, download=True)
