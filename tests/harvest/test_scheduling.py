"""Nightly updates. The `scheduler` fixture stands in for every scheduler's program."""

import json
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta

import pytest
from lxml import etree
from msgspec.structs import replace

import pressmark
from pressmark import admin
from pressmark.admin import schedules
from pressmark.admin.scheduled_update import is_due
from pressmark.scheduling import cron, launchd, systemd, task_scheduler
from pressmark.scheduling.task import DailyTask, SchedulerError
from tests.harvest.conftest import read_all_bytes, read_titles
from tests.harvest.messages import Response, create_marc

AWKWARD = """/home/Zoë O'Neil/50% "R&D" <$HOME> `id` #1;"""
TASK = DailyTask("pressmark-update-1", [f"{AWKWARD}/python", "run-schedule", f"{AWKWARD}/1.json"], time(4, 7))


@pytest.fixture
def export(tmp_path, catalogue):
    """Return a spreadsheet that has been imported into `catalogue`."""
    path = write_export(tmp_path / "books.csv", "1,Kelp", "2,Tides")
    pressmark.import_files(catalogue, path)
    return path


def write_export(path, *rows):
    """Write `rows` as a file that is too old to be still growing."""
    path.write_text("\n".join(["id,title", *rows]), encoding="utf-8")
    os.utime(path, (path.stat().st_atime - 60,) * 2)
    return path


def make_due(catalogue):
    """Set back the last run of the schedule of `catalogue` by two days, and return its file."""
    path = schedules.get_schedule_path(catalogue)
    last_run = datetime.now(UTC) - timedelta(days=2)
    schedules.write_schedule(path, replace(schedules.read_schedule(path), last_run=last_run))
    return path


@pytest.mark.parametrize(
    ("last_run", "now", "expected"),
    [
        ("01 05:00:02", "02 04:00:00", False),
        ("01 05:00:02", "02 04:59:59", True),
        ("02 04:59:59", "02 06:00:00", False),
        ("01 05:00:02", "04 03:00:00", True),
        ("02 04:00:00", "02 05:00:00", True),
        ("02 09:00:00", "02 17:00:00", False),
        ("28 09:00:00", "02 17:00:00", True),
    ],
)
def test_an_update_is_due_once_after_each_start_time(last_run, now, expected):
    assert (
        is_due(time(5), *(datetime.fromisoformat(f"2026-03-{text}") for text in (last_run, now))) == expected
    )


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_shell_reads_the_crontab_line_as_the_original_arguments():
    task = DailyTask(TASK.name, ["printf", "%s|", *TASK.command], TASK.start_time)
    *times, command = cron.format_line(task).split(" ", 5)
    # crontab(5): an unescaped % ends the command, and cron removes the backslash of an escaped one.
    assert times == ["7", "*", "*", "*", "*"] and command.count("%") == command.count("\\%")
    command = command.replace("\\%", "%").replace(" >/dev/null", "")
    output = subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout
    assert os.fsdecode(output) == "|".join(TASK.command) + "|"


def test_cron_keeps_the_users_own_lines(scheduler):
    scheduler.crontab = own_lines = b"MAILTO=ada\n# caf\xe9\n0 1 * * * backup\n"
    cron.install_task(TASK)
    cron.install_task(TASK)
    assert scheduler.crontab == own_lines + os.fsencode(cron.format_line(TASK)) + b"\n"
    cron.remove_task(TASK.name)
    assert scheduler.crontab == own_lines
    scheduler.error, scheduler.commands = b"crontab: I/O error", []
    with pytest.raises(SchedulerError, match="I/O error"):
        cron.install_task(TASK)
    assert scheduler.commands == [["crontab", "-l"]]


def test_systemd_units_escape_specifiers_and_catch_up(scheduler, tmp_path):
    systemd.install_task(TASK)
    service, timer = (
        path.read_text("utf-8") for path in sorted((tmp_path / "config/systemd/user").iterdir())
    )
    quoted = r""""/home/Zoë O'Neil/50%% \"R&D\" <$$HOME> `id` #1;"""
    assert f'ExecStart=nice {quoted}/python" "run-schedule" {quoted}/1.json"\n' in service
    assert "OnCalendar=*-*-* 04:07:00\nPersistent=true" in timer
    assert ["systemctl", "--user", "enable", f"{TASK.name}.timer"] in scheduler.commands
    systemd.remove_task(TASK.name)
    assert not list((tmp_path / "config/systemd/user").iterdir())


@pytest.mark.skipif(os.name == "nt", reason="a launch agent's domain is a POSIX user id")
def test_a_launch_agent_has_the_arguments_and_also_runs_at_login(scheduler, tmp_path):
    launchd.install_task(TASK)
    path = tmp_path / f"user/Library/LaunchAgents/{TASK.name}.plist"
    agent = plistlib.loads(path.read_bytes())
    assert (agent["ProgramArguments"], agent["RunAtLoad"]) == (TASK.command, True)
    assert agent["StartCalendarInterval"] == {"Hour": 4, "Minute": 7}
    assert scheduler.commands[-1] == ["launchctl", "bootstrap", f"gui/{os.getuid()}", str(path)]
    launchd.remove_task(TASK.name)
    assert not path.exists()


def test_a_windows_task_needs_no_rights_and_catches_up(scheduler):
    command = [r"C:\Users\Zoë & <Co>\pythonw.exe", "run-schedule", r"C:\Users\Zoë & <Co>\5%.json"]
    task_scheduler.install_task(DailyTask(TASK.name, command, TASK.start_time))
    definition = etree.fromstring(scheduler.task_xml)
    values = {etree.QName(element).localname: element.text for element in definition.iter()}
    assert (values["Command"], values["Arguments"]) == (f'"{command[0]}"', f'run-schedule "{command[2]}"')
    assert (values["LogonType"], values["RunLevel"]) == ("InteractiveToken", "LeastPrivilege")
    assert (values["StartWhenAvailable"], values["DisallowStartIfOnBatteries"]) == ("true", "false")
    assert values["StartBoundary"].endswith("T04:07:00")
    assert definition.findtext(".//{*}LogonTrigger/{*}UserId") == values["UserId"]
    with pytest.raises(SchedulerError, match="percent"):
        task_scheduler.install_task(DailyTask(TASK.name, [r"C:\%TEMP%\pythonw.exe"], TASK.start_time))


@pytest.mark.skipif(os.name == "nt", reason="cron takes no path with a backslash")
def test_the_scheduled_command_harvests_and_publishes_with_no_environment(
    provider, catalogue, scheduler, tmp_path
):
    scheduler.name = "cron"
    pressmark.harvest_records(catalogue, provider.url + "?apikey=sesame")
    pressmark.schedule_updates(catalogue, publish_to=tmp_path / "public")
    assert b"sesame" not in scheduler.crontab + read_all_bytes(pressmark.home() / "schedules")
    provider.put_record(create_marc("9", "Terns"))
    provider.put_record(create_marc("1", "Kelp", ("942", {"n": "1"})))
    make_due(catalogue)
    command = shlex.split(os.fsdecode(scheduler.crontab), comments=True)[5:-2]
    environment = {name: value for name, value in os.environ.items() if name != "PRESSMARK_HOME"}
    subprocess.run(command, env=environment, check=True)
    assert read_titles(tmp_path / "public").keys() == set("23456789")
    assert provider.requests[-1]["apikey"] == "sesame"
    provider.requests.clear()
    assert admin.run_update_if_due(schedules.get_schedule_path(catalogue)) is None
    assert not provider.requests


def test_a_failed_step_shows_in_the_published_copy_without_its_cause(provider, catalogue, tmp_path, run_cli):
    pressmark.harvest_records(catalogue, provider.url)
    pressmark.schedule_updates(catalogue, publish_to=tmp_path / "public")
    provider.intercept = lambda arguments, response: Response(b"", 403)
    result = run_cli("run-schedule", make_due(catalogue))
    assert result.status == 1 and "127.0.0.1" not in result.stdout + result.stderr
    assert len(pressmark.update_status(catalogue, "staff").failures) == 1
    assert pressmark.update_status(tmp_path / "public").state == "failed"
    assert b"127.0.0.1" not in read_all_bytes(tmp_path / "public")
    provider.intercept = lambda arguments, response: None
    shutil.rmtree(tmp_path / "public")
    (tmp_path / "public").write_text("in the way")
    [failure] = admin.run_scheduled_update(catalogue).failures
    assert "public" in failure
    (tmp_path / "public").unlink()
    assert (
        admin.run_scheduled_update(catalogue).state
        == pressmark.update_status(tmp_path / "public").state
        == "ok"
    )


def test_a_file_is_imported_where_it_is_and_only_when_it_has_changed(catalogue, export):
    pressmark.schedule_updates(catalogue, export, replace=True)
    write_export(export, "2,Tides", "3,Dunes")
    succeeded = admin.run_scheduled_update(catalogue).succeeded
    assert read_titles(catalogue) == {"2": "Tides", "3": "Dunes"}
    assert admin.run_scheduled_update(catalogue).succeeded == succeeded
    assert len(pressmark.catalogue.list_imports(catalogue)) == 2
    export.unlink()
    assert str(export) in admin.run_scheduled_update(catalogue).failures[0]


def test_a_directory_is_a_drop_directory_and_a_moved_catalogue_is_not_made_again(catalogue, export, tmp_path):
    (tmp_path / "drop").mkdir()
    pressmark.schedule_updates(catalogue, tmp_path / "drop")
    write_export(tmp_path / "drop/new.csv", "3,Dunes")
    assert admin.run_scheduled_update(catalogue).state == "ok"
    assert (len(read_titles(catalogue)), len(list(tmp_path.glob("drop/done/*")))) == (3, 1)
    write_export(tmp_path / "drop/new.csv", "4,Herons")
    catalogue.rename(tmp_path / "moved")
    with pytest.raises(pressmark.CatalogueError):
        admin.run_scheduled_update(catalogue)
    assert not catalogue.exists()
    assert pressmark.unschedule_updates(catalogue)


def test_a_mistake_or_a_refusal_leaves_no_schedule(catalogue, export, scheduler, tmp_path):
    for path, options, message in [
        (None, {}, "Choose a file"),
        (tmp_path / "absent", {}, "does not exist"),
        (catalogue, {}, "is a catalogue"),
        (export, {"publish_to": tmp_path}, "in use"),
        (export, {"publish_to": catalogue / "copy"}, "in use"),
        (export, {"source": "a\nb"}, "control character"),
        (export, {"overdue_hours": 0}, "above 0"),
    ]:
        with pytest.raises(pressmark.InputError, match=message):
            pressmark.schedule_updates(catalogue, path, **options)
    assert not scheduler.commands
    scheduler.error = b"You are not allowed to use this program"
    with pytest.raises(SchedulerError, match="not allowed"):
        pressmark.schedule_updates(catalogue, export)
    assert not admin.find_schedule(catalogue)


def test_the_command_sets_runs_and_removes_a_schedule(catalogue, export, scheduler, tmp_path, run_cli):
    result = run_cli(
        "schedule", catalogue, "--from", export, "--at", "23:30", "--publish", tmp_path / "public"
    )
    assert "Every day at 23:30" in result.stdout
    assert run_cli("schedule", catalogue, "--run").status == 0
    assert json.loads(run_cli("schedule", catalogue, "--show", "--json").stdout)["schedule"]["path"] == str(
        export
    )
    assert "no nightly update" in run_cli("schedule", catalogue, "--remove").stdout
    assert scheduler.commands[-1][1:] == ["/Delete", "/TN", schedules.get_schedule_path(catalogue).stem, "/F"]
    assert (
        pressmark.update_status(catalogue).state
        == pressmark.update_status(tmp_path / "public").state
        == "none"
    )


def test_an_uninstaller_removes_only_its_own_installations_schedules(
    catalogue, export, tmp_path, run_cli, monkeypatch
):
    other = shutil.copytree(catalogue, tmp_path / "other")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "elsewhere" / "python"))
        pressmark.schedule_updates(other, export)
    pressmark.schedule_updates(catalogue, export)
    assert run_cli("schedule", "--remove-all").stdout == "Removed 1 schedule.\n"
    assert (admin.find_schedule(catalogue), bool(admin.find_schedule(other))) == (None, True)
    assert run_cli("schedule", "--remove-all").status == 0
