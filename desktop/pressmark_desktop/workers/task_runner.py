"""The child-process side of `ProcessJob`. Nothing here imports Qt."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

import pressmark
from pressmark.i18n import Localization, set_localization
from pressmark.util import tune_batch_process
lazy from pressmark.util import log_error

type ProgressCallback = Callable[[pressmark.Progress], None]
type Task = Callable[[ProgressCallback], object]
"""A picklable function that takes a progress callback, which raises CancelledError once cancelled."""


@tune_batch_process()
def run_task(task: Task, parent: Connection, localization: Localization) -> None:
    """Run `task`, sending (kind, value) messages to `parent`. Any reply, or a closed pipe, cancels it."""
    set_localization(localization)
    if sys.platform != "win32":  # Windows already prioritizes the foreground window.
        os.nice(3)  # At a lower priority, other programs would starve the task.

    def report_progress(progress: pressmark.Progress) -> None:
        if parent.poll():
            raise pressmark.CancelledError
        parent.send(("progress", progress))

    try:
        outcome = ("done", task(report_progress))
    except pressmark.CancelledError:
        outcome = ("cancelled", None)
    except (pressmark.PressmarkError, OSError) as error:
        outcome = ("failed", str(error))
    except Exception as error:
        outcome = ("failed", log_error(error))
    with contextlib.suppress(OSError):
        parent.send(outcome)
