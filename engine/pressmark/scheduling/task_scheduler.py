"""The Windows Task Scheduler. A task runs while its user is signed in, which needs no password or rights."""

import os
import subprocess
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from lxml import etree
from lxml.builder import ElementMaker

from pressmark.i18n import tr
from pressmark.scheduling.task import DailyTask, SchedulerError, run_program

_NAMESPACE = "http://schemas.microsoft.com/windows/2004/02/mit/task"


def _get_program() -> str:
    """Return the full path of schtasks, since Windows would search the current directory first."""
    return str(Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "schtasks.exe"))


def format_definition(task: DailyTask, user: str) -> bytes:
    """Return the XML of `task` for `user`, in UTF-16. Raises SchedulerError if it cannot be expressed."""
    program, arguments = task.command[0], subprocess.list2cmdline(task.command[1:])
    if max(program.count("%"), arguments.count("%")) > 1:
        # The Task Scheduler expands %NAME%, and has no escape for it.
        raise SchedulerError(t"The Task Scheduler cannot run a command with two percent signs in its paths.")
    element = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})
    definition = element.Task(
        element.RegistrationInfo(element.Description(tr(t"Updates a Pressmark catalogue."))),
        element.Triggers(
            # StartWhenAvailable does not cover a start that was missed while the user was signed out.
            element.LogonTrigger(element.UserId(user), element.Delay("PT2M")),
            element.CalendarTrigger(
                element.StartBoundary(
                    datetime.combine(date.today(), task.start_time).isoformat("T", "seconds")
                ),
                element.ScheduleByDay(element.DaysInterval("1")),
            ),
        ),
        element.Principals(
            element.Principal(
                element.UserId(user),
                element.LogonType("InteractiveToken"),
                element.RunLevel("LeastPrivilege"),
                id="User",
            )
        ),
        element.Settings(
            element.MultipleInstancesPolicy("IgnoreNew"),
            element.DisallowStartIfOnBatteries("false"),
            element.StopIfGoingOnBatteries("false"),
            element.StartWhenAvailable("true"),
        ),
        element.Actions(
            element.Exec(element.Command(f'"{program}"'), element.Arguments(arguments)), Context="User"
        ),
        version="1.2",
    )
    text = etree.tostring(definition, encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="UTF-16"?>\n{text}'.encode("utf-16")


def install_task(task: DailyTask) -> None:
    with TemporaryDirectory(prefix="pressmark-") as directory:
        path = Path(directory, "task.xml")
        path.write_bytes(format_definition(task, psutil.Process().username()))
        run_program(_get_program(), "/Create", "/TN", task.name, "/XML", str(path), "/F")


def remove_task(name: str) -> None:
    # Its messages are translated, and every failure has the exit status 1.
    exists = not run_program(_get_program(), "/Query", "/TN", name, check=False).returncode
    run_program(_get_program(), "/Delete", "/TN", name, "/F", check=exists)
