"""A launch agent on macOS."""

import plistlib
from pathlib import Path

import psutil

from pressmark.scheduling.task import DailyTask, run_program
from pressmark.util.files import write_atomic


def _get_agent_path(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


def _get_domain() -> str:
    return f"gui/{psutil.Process().uids().real}"  # type: ignore[attr-defined, unused-ignore]


def format_agent(task: DailyTask) -> bytes:
    """Return the property list of `task`."""
    return plistlib.dumps(
        {
            "Label": task.name,
            "ProgramArguments": task.command,
            "StartCalendarInterval": {"Hour": task.start_time.hour, "Minute": task.start_time.minute},
            # launchd makes up for a start that was missed in sleep, but not for one while the Mac was off.
            "RunAtLoad": True,
            "Nice": 10,
        }
    )


def install_task(task: DailyTask) -> None:
    remove_task(task.name)
    path = _get_agent_path(task.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, format_agent(task))
    path.chmod(0o644)  # launchd refuses a file that others can write.
    run_program("launchctl", "bootstrap", _get_domain(), str(path))


def remove_task(name: str) -> None:
    run_program("launchctl", "bootout", f"{_get_domain()}/{name}", check=False)
    _get_agent_path(name).unlink(missing_ok=True)
