"""A timer of the user's systemd instance."""

import shutil
from pathlib import Path

import platformdirs

from pressmark.scheduling.task import DailyTask, run_program
from pressmark.util.files import write_atomic

_SYSTEMCTL = ("systemctl", "--user")


def is_available() -> bool:
    """Return whether the user has a running systemd instance."""
    return bool(shutil.which("systemctl")) and not (
        run_program(*_SYSTEMCTL, "show-environment", check=False).returncode
    )


def _get_unit_directory() -> Path:
    return platformdirs.user_config_path() / "systemd" / "user"


def _quote_argument(argument: str) -> str:
    """Return `argument` as one word of ExecStart, in which % begins a specifier and $ a variable."""
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    return f'"{argument.translate(str.maketrans(escapes))}"'


def format_units(task: DailyTask) -> dict[str, str]:
    """Return the text of the service and the timer of `task`, by file name."""
    header = "[Unit]\nDescription=Update a Pressmark catalogue\n\n"
    # systemd refuses quotes and backslashes in the program's own path, so that is an argument of nice.
    command = " ".join(map(_quote_argument, task.command))
    return {
        f"{task.name}.service": f"{header}[Service]\nType=oneshot\nExecStart=nice {command}\n",
        f"{task.name}.timer": (
            f"{header}[Timer]\nOnCalendar=*-*-* {task.start_time:%H:%M}:00\nPersistent=true\n\n"
            "[Install]\nWantedBy=timers.target\n"
        ),
    }


def install_task(task: DailyTask) -> None:
    (directory := _get_unit_directory()).mkdir(parents=True, exist_ok=True)
    for file_name, text in format_units(task).items():
        write_atomic(directory / file_name, text.encode())
    run_program(*_SYSTEMCTL, "daemon-reload")
    run_program(*_SYSTEMCTL, "enable", f"{task.name}.timer")
    run_program(*_SYSTEMCTL, "restart", f"{task.name}.timer")


def remove_task(name: str) -> None:
    # Without a running instance these fail, and deleting the files is enough.
    run_program(*_SYSTEMCTL, "disable", "--now", f"{name}.timer", check=False)
    run_program(*_SYSTEMCTL, "clean", "--what=state", f"{name}.timer", check=False)
    for file_name in (f"timers.target.wants/{name}.timer", f"{name}.timer", f"{name}.service"):
        (_get_unit_directory() / file_name).unlink(missing_ok=True)
    run_program(*_SYSTEMCTL, "daemon-reload", check=False)
