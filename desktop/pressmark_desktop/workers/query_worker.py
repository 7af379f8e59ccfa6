"""A background thread that runs catalogue requests in order."""

import itertools
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal

import pressmark
from pressmark.util import monitor_searches
from pressmark_desktop.process_tuning import pause_gc
lazy from pressmark.util import log_error


@dataclass(eq=False, slots=True)
class _Request:
    """A queued function, its callbacks and its outcome."""

    key: str
    function: Callable[[], Any]
    on_result: Callable[[Any], object]
    on_error: Callable[[str], object]
    deliver_superseded: bool = False
    is_write: bool = False
    is_cancelled: bool = False
    """Its result is no longer awaited. Only the UI thread sets this."""
    result: Any = None
    error: Exception | None = None

    def should_stop(self) -> bool:
        """Return whether the searches of `function` should raise `CancelledError`."""
        return self.is_cancelled and not self.is_write


class QueryWorker(QThread):
    """Runs requests in FIFO order and calls back on the UI thread. A request supersedes any with its key."""

    scan_progressed = Signal(float)
    """The completed fraction of a query that reads every record's MARC."""
    _completed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._condition = threading.Condition()
        self._queued: dict[str, _Request] = {}
        self._awaited: list[_Request] = []
        self._write_ids = itertools.count()
        self._is_stopping = False
        self._completed.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        """Whether no result is awaited."""
        return not self._awaited

    def submit[T](
        self,
        key: str,
        function: Callable[[], T],
        on_result: Callable[[T], object],
        on_error: Callable[[str], object],
        *,
        deliver_superseded: bool = False,
    ) -> None:
        """Queue `function` under `key`; `on_result` gets its return value, or `on_error` a message.

        A running request with the same `key` is stopped. If both have `deliver_superseded`, it finishes and
        is delivered instead, or a slider dragged faster than the searches run would show nothing.
        """
        self._enqueue(_Request(key, function, on_result, on_error, deliver_superseded))

    def submit_write[T](
        self, function: Callable[[], T], on_result: Callable[[T], object], on_error: Callable[[str], object]
    ) -> None:
        """Queue `function`, which runs even if its result is cancelled or the worker is stopping."""
        self._enqueue(
            _Request(f"write {next(self._write_ids)}", function, on_result, on_error, is_write=True)
        )

    def _enqueue(self, request: _Request) -> None:
        """Add `request`, drop those that it supersedes, and start the thread if necessary."""
        key = request.key
        with self._condition:
            if self._is_stopping:
                return
            replaced = self._queued.pop(key, None)
            self._cancel_requests(
                lambda other: (
                    other is replaced
                    or (other.key == key and not (other.deliver_superseded and request.deliver_superseded))
                )
            )
            self._awaited.append(request)
            self._queued[key] = request
            self._condition.notify()
        if not self.isRunning():
            self.start()

    def _cancel_requests(self, predicate: Callable[[_Request], bool]) -> None:
        """Stop awaiting the requests for which `predicate` is true."""
        for request in self._awaited:
            request.is_cancelled = predicate(request)
        self._awaited = [request for request in self._awaited if not request.is_cancelled]

    def pause(self) -> AbstractContextManager[object]:
        """Return a context in which no request starts, so that Qt calls do not wait for the GIL."""
        return self._condition

    def cancel(self, *keys: str) -> None:
        """Discard the requests with `keys`, or all requests. Writes still run, without callbacks."""
        with self._condition:
            self._cancel_requests(lambda other: not keys or other.key in keys)
            self._queued = {key: other for key, other in self._queued.items() if not other.should_stop()}

    def stop(self) -> None:
        """Cancel all requests, finish the queued writes and join the thread."""
        self.cancel()
        with self._condition:
            self._is_stopping = True
            self._condition.notify()
        self.wait()

    def run(self) -> None:
        """Execute queued requests until stopped."""
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._queued or self._is_stopping)
                if not self._queued:
                    return
                request = self._queued.pop(next(iter(self._queued)))
            try:
                with pause_gc(), monitor_searches(request.should_stop, self._report_scan):
                    request.result = request.function()
            except Exception as error:
                request.error = error
            self._completed.emit(request)

    def _report_scan(self, progress: pressmark.Progress) -> None:
        self.scan_progressed.emit(progress.fraction)

    def _deliver(self, request: _Request) -> None:
        """Call the callback of `request` unless it was cancelled. An unexpected exception is re-raised."""
        if request not in self._awaited:
            return
        self._awaited.remove(request)
        if isinstance(request.error, pressmark.CancelledError):
            return
        if request.error is None:
            request.on_result(request.result)
        elif isinstance(request.error, pressmark.PressmarkError | OSError):
            request.on_error(str(request.error))
        else:
            request.on_error(log_error(request.error))
            raise request.error
