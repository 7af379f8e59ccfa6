"""Records the outcome of unattended updates, and describes it to staff or to the public."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pressmark.errors import CancelledError, InputError, PressmarkError
from pressmark.i18n import get_localization, tr
from pressmark.store.audit_log import make_encodable
from pressmark.store.update_status import StoredStatus, find_status_errors, read_status, write_status
from pressmark.util.location import LocationLike, get_data_directory
from pressmark.util.progress import ProgressCallback
lazy from pressmark.admin.embeddings import update_vectors
lazy from pressmark.ingest.report import ImportReport
lazy from pressmark.store.write_lock import translate_write_errors

DEFAULT_OVERDUE_HOURS = 48.0
FILE_ORIGIN, VECTOR_ORIGIN, PUBLICATION_ORIGIN = "", "vectors", "publication"
"""The steps of an update. A failure stays in the status until its own step runs again."""
TRANSIENT_ORIGIN = "transient"
"""A step that may never run again, so that any successful import clears its failure."""


@dataclass(frozen=True, slots=True)
class UpdateStatus:
    """The outcome of the last update. `checked` is its time, and `succeeded` that of the last import."""

    state: Literal["none", "ok", "failed", "overdue"]
    message: str = ""
    """Contains no staff text."""
    checked: datetime | None = None
    succeeded: datetime | None = None
    failures: tuple[str, ...] = ()
    """The causes, which quote file names and records. Empty in the public view."""


def update_status(catalogue: LocationLike, view: str = "public") -> UpdateStatus:
    """Return the outcome of the last update of `catalogue`. Only the `view` "staff" includes the causes."""
    directory = get_data_directory(catalogue)
    if stored := read_status(directory):
        return _describe_status(stored, view)
    if errors := find_status_errors(directory):
        failures = tuple(errors) if view == "staff" else ()
        return UpdateStatus("failed", tr(t"It is not known how the last update went."), failures=failures)
    return UpdateStatus("none")


def _describe_status(stored: StoredStatus, view: str) -> UpdateStatus:
    """Return the state and message for `stored` at the present time, as `view` may see them."""
    timestamps = stored.checked, stored.succeeded
    checked, succeeded = (f"{timestamp.astimezone():%d %B %Y, %H:%M}" for timestamp in timestamps)
    if stored.failures:
        message = tr(t"An update has failed (last tried {checked}).")
        # A scheduled run words its causes for the command line, and the window may be the one to show them.
        failures = tuple(map(get_localization().localize_text, stored.failures)) if view == "staff" else ()
        return UpdateStatus("failed", message, *timestamps, failures)
    if (datetime.now(UTC) - stored.succeeded) / timedelta(hours=1) > stored.overdue_hours:
        message = tr(t"An update is overdue: there has been none since {succeeded}.")
        return UpdateStatus("overdue", message, *timestamps)
    if stored.pending_count:
        message = tr(t"Last updated {succeeded}. Files that were not yet complete: {stored.pending_count:,}.")
        return UpdateStatus("ok", message, *timestamps)
    return UpdateStatus("ok", tr(t"Up to date as of {succeeded}."), *timestamps)


def validate_overdue_hours(overdue_hours: float) -> None:
    """Raise InputError unless `overdue_hours` is positive and finite."""
    if not 0 < overdue_hours < math.inf:
        raise InputError(t"The hours until an update is overdue must be a number above 0.")


def record_outcome(
    directory: Path,
    origin: str,
    failures: Iterable[str] = (),
    *,
    has_imported: bool = False,
    overdue_hours: float | None = None,
    pending_count: int | None = None,
) -> None:
    """Store `failures` in the status in `directory`, in place of the earlier ones of the step `origin`.

    `has_imported` restarts the time until an update is overdue. A value of None keeps the stored one.
    """
    now = datetime.now(UTC)
    previous = read_status(directory) or StoredStatus(now, now, DEFAULT_OVERDUE_HOURS)
    cleared_origins = (origin, TRANSIENT_ORIGIN) if has_imported else (origin,)
    entries = [entry for entry in previous.list_failures() if entry[0] not in cleared_origins]
    entries += [(origin, make_encodable(failure)) for failure in failures]
    status = StoredStatus(
        now,
        now if has_imported else previous.succeeded,
        overdue_hours or previous.overdue_hours,
        tuple(failure for _, failure in entries),
        previous.pending_count if pending_count is None else pending_count,
        tuple(origin for origin, _ in entries),
    )
    with translate_write_errors(directory):
        write_status(directory, status)


def encode_new_records(directory: Path, progress: ProgressCallback | None) -> None:
    """Encode the records that lack a vector, if the catalogue has vectors, and record the outcome.

    That can take hours, so the outcome of the import should be recorded first.
    """
    failures = []
    try:
        update_vectors(directory, progress)
    except CancelledError:
        raise
    except PressmarkError as error:
        failures.append(tr(t"Some records are found only by words, as they could not be encoded. {error}"))
    record_outcome(directory, VECTOR_ORIGIN, failures)


def has_applied_records(report: ImportReport) -> bool:
    """Return False if every record of `report` was rejected or held back."""
    return not 0 < report.read <= report.rejected + report.outdated


def describe_unapplied_records(report: ImportReport) -> str:
    """Return why some records of an import were not applied, or "" if all were."""
    causes = list(report.refusals)
    if report.rejected:
        first = next(problem for problem in report.problems if problem.rejected)
        message = (
            t"{report.rejected:,} of {report.read:,} records were rejected."
            t" The first, {first.place}: {first.cause}."
        )
        causes.append(tr(message))
    if report.outdated:
        message = (
            t"{report.outdated:,} of {report.read:,} records were held back as older than the catalogue's,"
            t" or not known to be later. `pressmark import --force` takes them."
        )
        causes.append(tr(message))
    if causes and report.number:
        causes.append(tr(t"The rest were applied: see `pressmark imports CATALOGUE {report.number}`."))
    return " ".join(causes)
