"""A line in the user's crontab."""

import os
import shlex

from pressmark.scheduling.task import DailyTask, SchedulerError, create_refusal, run_program


def format_line(task: DailyTask) -> str:
    """Return the crontab line of `task`. It is hourly, since cron does not make up for a missed start."""
    command = shlex.join(task.command)
    if "\\" in command:
        # Implementations disagree on whether a backslash escapes another.
        raise SchedulerError(t"cron cannot run a command with a backslash in its paths.")
    # To cron, an unescaped % ends the command, even within quotes.
    command = command.replace("%", "\\%")
    return f"{task.start_time.minute} * * * * nice {command} >/dev/null 2>&1 # {task.name}"


def _replace_lines(name: str, new_lines: list[bytes]) -> None:
    """Put `new_lines` in place of those of the task `name`, and leave all others as they are."""
    result = run_program("crontab", "-l", check=False)
    # Any other failure must not be taken for an empty table, which would then replace the user's.
    if result.returncode and not any(text in result.stderr for text in (b"no crontab", b"No such file")):
        raise create_refusal(result)
    old_lines = result.stdout.splitlines()
    lines = [line for line in old_lines if not line.endswith(f" # {name}".encode())] + new_lines
    if lines != old_lines:
        run_program("crontab", "-", input_bytes=b"".join(line + b"\n" for line in lines))


def install_task(task: DailyTask) -> None:
    _replace_lines(task.name, [os.fsencode(format_line(task))])


def remove_task(name: str) -> None:
    _replace_lines(name, [])
