"""Cooperative cancellation of searches, and the progress of those that read stored records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pressmark.errors import CancelledError
from pressmark.util.progress import Progress, ProgressCallback

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=bool)
_progress: ContextVar[ProgressCallback | None] = ContextVar("progress", default=None)


@contextmanager
def monitor_searches(
    is_cancelled: Callable[[], bool] = bool, progress: ProgressCallback | None = None
) -> Iterator[None]:
    """Make this thread's searches in the block raise `CancelledError` once `is_cancelled()` is true.

    `is_cancelled` is polled often, so it should be as cheap as `threading.Event.is_set`. `progress` gets
    reports from the searches that read every record's MARC.
    """
    with _is_cancelled.set(is_cancelled), _progress.set(progress):
        yield


def check_cancelled() -> None:
    """Raise `CancelledError` if the current search is cancelled. Shared caches must be consistent here."""
    if _is_cancelled.get()():
        raise CancelledError


def report_scan_progress(scanned_count: int, total: int) -> None:
    """Check for cancellation, and report that `scanned_count` of `total` records have been read."""
    check_cancelled()
    if progress := _progress.get():
        progress(Progress("Searching MARC", scanned_count / max(total, 1), scanned_count))
