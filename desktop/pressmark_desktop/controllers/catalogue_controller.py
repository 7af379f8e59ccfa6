"""Opens catalogues, polls them for updates, and runs requests against the open one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

import pressmark
import pressmark.catalogue
from pressmark.util import Location
from pressmark_desktop.controllers.messages import MessageBus
from pressmark_desktop.models.catalogue_info import (
    CatalogueInfo,
    CatalogueReference,
    OpenCatalogue,
    open_catalogue,
)
from pressmark_desktop.workers import tasks
from pressmark_desktop.workers.process_job import ProcessJob
from pressmark_desktop.workers.query_worker import QueryWorker

_POLL_INTERVAL_MS = 2000


def _read_update_state(catalogue: pressmark.Catalogue) -> tuple[bool, str]:
    """Return whether `catalogue` has a newer generation, and a warning if its unattended update failed."""
    status = pressmark.update_status(catalogue.path, catalogue.view)
    warning = (
        " ".join([status.message, *status.failures[:2]]) if status.state in ("failed", "overdue") else ""
    )
    return catalogue.is_stale(), warning


class CatalogueController(QObject):
    """Owns the open catalogue and the worker thread that uses it.

    Only the UI thread replaces the `OpenCatalogue`, and each request is bound to it when submitted. So a
    request always runs against the view that was on display, whichever open requests fail or are superseded.
    """

    open_started = Signal()
    replaced = Signal(object)
    """Emitted first after a successful open, with the previous `CatalogueInfo` or None."""
    switched = Signal()
    """A different catalogue or view is open: nothing read from the previous one may stay visible."""
    changed = Signal()
    """An open request has ended, successfully or not."""
    open_finished = Signal(bool)
    """Emitted last, with whether the open succeeded."""
    rebuild_required = Signal(object, str)
    """The location of a catalogue whose index cannot be opened, and the reason."""
    upgrade_started = Signal(str, object)
    """The title and the `ProcessJob` of a format upgrade, after which that catalogue opens."""
    warning_changed = Signal(str)
    """The current problem with the catalogue's updates; empty if there is none."""

    def __init__(self, parent: QObject, messages: MessageBus, *, is_kiosk: bool) -> None:
        super().__init__(parent)
        self.worker = QueryWorker(self)
        self.worker.scan_progressed.connect(self._report_scan)
        self._messages, self._is_kiosk = messages, is_kiosk
        self._current: OpenCatalogue | None = None
        self._unclosed: list[OpenCatalogue] = []  # Includes those of superseded requests. Worker thread only.
        self._is_opening, self._requested_view = False, ""
        self._awaited_upgrade: ProcessJob | None = None
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self.poll)

    def _report_scan(self, fraction: float) -> None:
        message = self.tr("Searching MARC: {0}%").format(int(100 * fraction))
        self._messages.status.emit(message if fraction < 1 else "")

    @property
    def info(self) -> CatalogueInfo | None:
        """The metadata of the open catalogue, or None if there is none."""
        return self._current.info if self._current else None

    @property
    def is_staff_view(self) -> bool:
        """Whether the staff view is open, and no other view or catalogue is about to replace it."""
        return self._requested_view == "staff" and self.info is not None and self.info.view == "staff"

    def submit[T](
        self,
        key: str,
        function: Callable[[pressmark.Catalogue], T],
        on_result: Callable[[T], object],
        on_error: Callable[[str], object] | None = None,
        *,
        deliver_superseded: bool = False,
    ) -> None:
        """Run `function` on the open catalogue, as `QueryWorker.submit` does; ignored while one is opening.

        Without `on_error`, an error opens a message box.
        """
        if self._current and not self._is_opening:
            self.worker.submit(
                key,
                partial(function, self._current.catalogue),
                on_result,
                on_error or self._messages.error.emit,
                deliver_superseded=deliver_superseded,
            )

    def submit_write[T](
        self, function: Callable[[pressmark.Catalogue], T], on_result: Callable[[T], object]
    ) -> None:
        """Run `function` on the open catalogue even if the window closes or opens another meanwhile."""
        if self._current:
            write = partial(function, self._current.catalogue)
            self.worker.submit_write(write, on_result, self._messages.error.emit)

    def open(self, location: Location | None, view: str = "public", generation: int | None = None) -> None:
        """Open the catalogue at `location`, or the sample for None. On failure the current one stays open."""
        self._awaited_upgrade = None
        self._request_open(location, view, generation, is_interactive=not self._is_kiosk)

    def reopen(self, view: str | None = None, *, generation: int | None = None) -> None:
        """Reopen the catalogue in another `view` or `generation`; None keeps it, and 0 is the current one."""
        if info := self.info:
            generation = info.generation if generation is None else generation or None
            self.open(info.requested_location, view or info.view, generation)

    def poll(self) -> None:
        """Check for a newer generation and for update failures, unless the worker is busy."""
        if self.worker.is_idle:
            self.submit("poll", _read_update_state, self._on_polled, self.warning_changed.emit)

    def close(self) -> None:
        """Finish the queued writes, stop the worker and close every catalogue."""
        self._poll_timer.stop()
        for job in self.findChildren(ProcessJob):
            job.abort()
        self.worker.stop()
        self._close_all_except(None)

    def _on_polled(self, update_state: tuple[bool, str]) -> None:
        """Reopen a stale catalogue, or else publish the warning in `update_state`."""
        is_stale, warning = update_state
        if is_stale and (info := self.info):
            self._request_open(info.requested_location, info.view, None, is_interactive=False)
        else:
            self.warning_changed.emit(warning)

    def _request_open(
        self, location: Location | None, view: str, generation: int | None, *, is_interactive: bool
    ) -> None:
        """Cancel all requests and open a catalogue on the worker, after a job has upgraded any older format.

        Unless `is_interactive`, a failure shows as a banner: the open is retried, and would stack up dialogs.
        """
        rebuild_reason = ""

        def open_on_worker() -> OpenCatalogue | None:
            nonlocal rebuild_reason
            try:
                if location and pressmark.catalogue.needs_upgrade(location, view):
                    return None
                self._unclosed.append(opened := open_catalogue(location, view, generation))
            except pressmark.DamagedCatalogueError as error:
                rebuild_reason = str(error)
                raise
            except pressmark.OutdatedIndexError:
                rebuild_reason = self.tr("Another version of Pressmark made this catalogue's index.")
                raise
            return opened

        def on_error(message: str) -> None:
            self._end_open()
            report_error(message)

        def report_error(message: str) -> None:
            if not is_interactive:
                self.warning_changed.emit(message)
            elif rebuild_reason and location:
                self.rebuild_required.emit(location, rebuild_reason)
            else:
                self._messages.error.emit(message)
            self.changed.emit()
            self.open_finished.emit(False)

        def on_result(opened: OpenCatalogue | None) -> None:
            if opened:
                self._on_opened(opened)
            elif location:
                self._end_open()
                self._start_upgrade(CatalogueReference(location, view, generation), report_error)

        self.worker.cancel()
        self._is_opening, self._requested_view = True, view
        self.open_started.emit()
        self.worker.submit("open", open_on_worker, on_result, on_error)

    def _start_upgrade(self, target: CatalogueReference, on_error: Callable[[str], object]) -> None:
        """Upgrade the format of `target` in a job, and then open it unless another has been requested."""
        job = ProcessJob(partial(tasks.upgrade_format, target.location, target.view), self)
        self._awaited_upgrade = job

        def open_target() -> None:
            if job is self._awaited_upgrade:
                self.open(target.location, target.view, target.generation)

        cancelled_message = self.tr("The upgrade was cancelled. {0} is unchanged, and was not opened.")
        job.succeeded.connect(open_target)
        job.failed.connect(on_error)
        job.cancelled.connect(lambda: on_error(cancelled_message.format(target.location)))
        self.upgrade_started.emit(self.tr("Upgrading the catalogue"), job)
        if self._current:
            self.changed.emit()  # It stays usable, and its cancelled requests must be made again.

    def _on_opened(self, opened: OpenCatalogue) -> None:
        """Make `opened` the current catalogue and notify the observers."""
        with self.worker.pause():
            previous, self._current = self.info, opened
            self._end_open()
            self.replaced.emit(previous)
            if previous is None or (previous.path, previous.view) != (opened.info.path, opened.info.view):
                self.switched.emit()
            self.changed.emit()
            self.warning_changed.emit("")
            self._poll_timer.start()
            self.open_finished.emit(True)

    def _end_open(self) -> None:
        """Accept requests again, and close the other catalogues after the writes that are queued for them."""
        self._is_opening, self._requested_view = False, self.info.view if self.info else ""
        close_others = partial(self._close_all_except, self._current)
        self.worker.submit_write(close_others, lambda _: None, self._messages.error.emit)

    def _close_all_except(self, current: OpenCatalogue | None) -> None:
        """Close every catalogue opened so far other than `current`."""
        for opened in self._unclosed:
            if opened is not current:
                opened.catalogue.close()
        self._unclosed = [current] if current else []
