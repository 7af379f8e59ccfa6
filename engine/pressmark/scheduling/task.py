"""What is scheduled, and the interface of a scheduler."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import time
from typing import Protocol

from pressmark.errors import PressmarkError

_TIMEOUT_SECONDS = 30


class SchedulerError(PressmarkError):
    """The system's scheduler is missing, or refused a change."""


@dataclass(frozen=True, slots=True)
class DailyTask:
    """The `command`, as an argument vector, to start every day at the local `start_time`.

    To make up for a missed start, a scheduler may start it at other times too, so the command itself must
    check whether it is due. `name` has only ASCII letters, digits and hyphens.
    """

    name: str
    command: list[str]
    start_time: time


class Scheduler(Protocol):
    """A module of this package that drives one scheduler. Both functions raise SchedulerError or OSError."""

    def install_task(self, task: DailyTask) -> None:
        """Add `task`, in place of any with its name."""

    def remove_task(self, name: str) -> None:
        """Remove the task `name`, if there is one."""


def spawn_process(command: list[str], input_bytes: bytes) -> subprocess.CompletedProcess[bytes]:
    """Run `command` without a shell or a console window. Every call of a scheduler goes through here."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    return subprocess.run(
        command, input=input_bytes, capture_output=True, timeout=_TIMEOUT_SECONDS, creationflags=flags
    )


def run_program(
    *command: str, input_bytes: bytes = b"", check: bool = True
) -> subprocess.CompletedProcess[bytes]:
    """Run `command`. Raises SchedulerError if it cannot run, or with `check` if it fails."""
    try:
        result = spawn_process(list(command), input_bytes)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchedulerError(t"The system's scheduler cannot be used: {error}") from error
    if check and result.returncode:
        raise create_refusal(result)
    return result


def create_refusal(result: subprocess.CompletedProcess[bytes]) -> SchedulerError:
    """Return the error for the failed `result`, with the program's own message."""
    encoding = "oem" if sys.platform == "win32" else "utf-8"
    message = " ".join((result.stderr or result.stdout).decode(encoding, "replace").split())
    return SchedulerError(t"The system's scheduler refused the change: {message or result.returncode}")
