"""Runs a long task in a spawned process, so that it cannot hold the GIL of the UI process."""

import contextlib
import multiprocessing
import multiprocessing.connection
import threading
import time
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal

from pressmark.i18n import get_localization
from pressmark_desktop.workers.task_runner import Task, run_task


class ProcessJob(QThread):
    """Runs `task`. Emits `ended`, then one of `succeeded`, `failed` and `cancelled`, then deletes itself.

    The process is started and read on a thread, because unpickling a result may import many modules.
    """

    progress = Signal(object)
    ended = Signal()
    succeeded = Signal(object)
    failed = Signal(str)
    cancelled = Signal()
    _message_received = Signal(object)

    def __init__(self, task: Task, parent: QObject, *, writes: bool = True) -> None:
        """Start `task`. A job that `writes` user files is never terminated, only asked to cancel."""
        super().__init__(parent)
        self.writes, self.is_running = writes, True
        context = multiprocessing.get_context("spawn")
        self._pipe, self._child_pipe = context.Pipe()
        # Not a daemon, because an import starts processes of its own.
        self._process = context.Process(
            target=run_task, args=(task, self._child_pipe, get_localization()), daemon=False
        )
        self._spawned = threading.Event()
        self._start_time = time.monotonic()
        self._message_received.connect(self._dispatch_message, Qt.ConnectionType.QueuedConnection)
        self.start()

    def estimate_seconds_left(self, fraction: float) -> float | None:
        """Return the time remaining when `fraction` is complete, or None if it is too early to estimate."""
        elapsed = time.monotonic() - self._start_time
        return (
            elapsed * (1 - fraction) / fraction
            if (fraction > 0.03 and elapsed > 2) or (fraction and elapsed > 60)
            else None
        )

    def cancel(self) -> None:
        """Ask the task to stop at its next progress report."""
        with contextlib.suppress(OSError):
            self._pipe.send(None)

    def abort(self) -> None:
        """Stop the job, wait for its process to exit, and emit nothing."""
        if not self.is_running:
            return
        self.cancel()
        self._spawned.wait()
        if self._process.pid and not self.writes:
            self._process.terminate()
        self._release_resources()

    def run(self) -> None:
        """Start the process and forward its messages to the UI thread."""
        try:
            with self._child_pipe:
                self._process.start()
        except OSError as error:
            self._message_received.emit(
                ("failed", self.tr("The work could not be started: {0}").format(error))
            )
            return
        finally:
            self._spawned.set()
        while (message := self._receive_message())[0] == "progress":
            self._message_received.emit(message)
        self._process.join()
        self._message_received.emit(message)

    def _receive_message(self) -> tuple[str, Any]:
        """Block until the next (kind, value) message; a closed pipe or an exit counts as a failure."""
        with contextlib.suppress(EOFError, OSError):
            # On Windows, the pipe stays open if the process ends before it has taken over its handle.
            multiprocessing.connection.wait([self._pipe, self._process.sentinel])
            if self._pipe.poll():
                kind, value = self._pipe.recv()
                return kind, value
        return "failed", self.tr("The work stopped unexpectedly. The computer may be short of memory.")

    def _dispatch_message(self, message: tuple[str, Any]) -> None:
        """Emit the signal for `message`, on the UI thread."""
        kind, value = message
        if not self.is_running:
            return
        if kind == "progress":
            self.progress.emit(value)
            return
        self._release_resources()
        self.ended.emit()
        if kind == "cancelled":
            self.cancelled.emit()
        else:
            (self.succeeded if kind == "done" else self.failed).emit(value)

    def _release_resources(self) -> None:
        """Join the thread, close the pipe and schedule deletion."""
        self.is_running = False
        self.wait()
        self._pipe.close()
        self.deleteLater()
