"""Starts long tasks in their own processes."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.controllers.messages import MessageBus
from pressmark_desktop.workers.process_job import ProcessJob
from pressmark_desktop.workers.task_runner import Task


class JobController(QObject):
    """Starts jobs, reports their outcome, and polls the catalogue when one ends."""

    started = Signal(str, object, bool)
    """The job's title, the `ProcessJob`, and whether it can be cancelled."""

    def __init__(self, parent: QObject, catalogue: CatalogueController, messages: MessageBus) -> None:
        super().__init__(parent)
        self._catalogue, self._messages = catalogue, messages

    def start(
        self,
        title: str,
        task: Task,
        *,
        on_error: Callable[[str], object] | None = None,
        can_cancel: bool = True,
        writes: bool = True,
    ) -> ProcessJob:
        """Run `task` under `title` and return its job. Without `on_error`, a failure opens a message box.

        Closing the window terminates a job unless it `writes`, in which case the user is asked first.
        """
        job = ProcessJob(task, self, writes=writes)
        job.ended.connect(self._catalogue.poll)
        job.failed.connect(on_error or self._messages.error)
        job.cancelled.connect(lambda: self._messages.status.emit(self.tr("Cancelled. Nothing was changed.")))
        self.started.emit(title, job, can_cancel)
        return job
