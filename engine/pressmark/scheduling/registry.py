"""Chooses the scheduler of this system."""

import shutil
import sys

from pressmark.scheduling import cron, launchd, systemd, task_scheduler
from pressmark.scheduling.task import Scheduler, SchedulerError

SCHEDULERS: dict[str, Scheduler] = {
    "Task Scheduler": task_scheduler,
    "launchd": launchd,
    "systemd": systemd,
    "cron": cron,
}
"""By the name that a stored schedule has."""
_NAMES_BY_PLATFORM = {"win32": "Task Scheduler", "darwin": "launchd"}


def select_scheduler() -> str:
    """Return the key in `SCHEDULERS` to use here. Raises SchedulerError if there is none."""
    if name := _NAMES_BY_PLATFORM.get(sys.platform):
        return name
    if systemd.is_available():
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise SchedulerError(t"This computer has neither a systemd user session nor cron to run an update.")
