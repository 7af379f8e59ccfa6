"""A repository on loopback, and stand-ins for the system's scheduler."""

import subprocess
from pathlib import Path

import pytest

import pressmark
from pressmark.admin import schedules
from pressmark.scheduling import task
from tests.cli.conftest import run_cli
from tests.harvest.messages import create_marc

__all__ = ["run_cli"]

TITLES = ["Kelp", "Tides", "Dunes", "Herons", "Salt", "Eels", "Reeds", "Ferries"]
EXPECTED = {str(number): title for number, title in enumerate(TITLES, 1)}


@pytest.fixture
def provider():
    """Return a repository whose records 1 to 8, in three pages, were last changed a week ago."""
    pytest.importorskip("oai_repo", reason="oai-repo, of the test extra, is not installed")
    from tests.harvest.provider import Provider

    provider = Provider()
    for number, title in enumerate(TITLES, 1):
        provider.put_record(create_marc(str(number), title), ["birds:waders" if number == 4 else "coast"])
    provider.advance_clock(days=7)
    yield provider
    provider.stop()


@pytest.fixture
def delays(monkeypatch):
    """Return the list of the client's delays, which take no time."""
    recorded = []
    monkeypatch.setattr(
        "pressmark.harvest.client.OaiClient._sleep", lambda _, seconds: recorded.append(seconds)
    )
    return recorded


class FakeScheduler:
    """Stands in for every scheduler's program. It logs `commands`, and keeps a `crontab` and a `task_xml`."""

    def __init__(self):
        self.name, self.commands, self.crontab, self.task_xml, self.error = (
            "Task Scheduler",
            [],
            None,
            None,
            None,
        )

    def spawn_process(self, command, input_bytes):
        self.commands.append(command)
        if self.error:
            return subprocess.CompletedProcess(command, 1, b"", self.error)
        if command == ["crontab", "-l"] and self.crontab is None:
            return subprocess.CompletedProcess(command, 1, b"", b"no crontab for librarian\n")
        if command == ["crontab", "-"]:
            self.crontab = input_bytes
        if "/XML" in command:
            self.task_xml = Path(command[command.index("/XML") + 1]).read_bytes()
        return subprocess.CompletedProcess(command, 0, self.crontab or b"", b"")


@pytest.fixture(autouse=True)
def scheduler(monkeypatch, tmp_path):
    """Keep every test from the user's scheduler, its files and Pressmark's own directory."""
    fake = FakeScheduler()
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(task, "spawn_process", fake.spawn_process)
    monkeypatch.setattr(schedules, "select_scheduler", lambda: fake.name)
    monkeypatch.setattr("platformdirs.user_config_path", lambda: tmp_path / "config")
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")
    return fake


@pytest.fixture
def catalogue(tmp_path):
    """Return the directory of a catalogue that does not exist yet."""
    return tmp_path / "library"


def omit_ids(*record_ids):
    """Return the provider's titles by id, without `record_ids`."""
    return {key: title for key, title in EXPECTED.items() if key not in record_ids}


def read_titles(catalogue, view="public"):
    """Return the title of each record in `view` of `catalogue`, by id."""
    with pressmark.open(catalogue, view) as opened:
        return {hit.record.id: hit.record.title for hit in opened.search("", limit=100).hits}


def read_all_bytes(directory):
    """Return the names and contents of all the files under `directory`."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return b"\n".join(path.name.encode() + path.read_bytes() for path in files)
