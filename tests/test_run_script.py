"""run.py installs Qt's missing system libraries. Every program that it starts here is a mock."""

import io
import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system packages")

RUN_SCRIPT = Path(__file__).parents[1] / "run.py"
APT_COMMANDS = [
    "apt-get update --quiet",
    "apt-get install --yes --quiet --no-install-recommends libdbus-1-3",
]


class TerminalInput(io.StringIO):
    def isatty(self):
        return True


class MockSystem:
    """A system that lacks libdbus until a mock package manager installs it."""

    def __init__(self, directory):
        self.directory, self.log_path = directory, directory / "commands.log"
        self.log_path.touch()
        (directory / "env").symlink_to(shutil.which("env"))

    def add_program(self, name, script=""):
        path = self.directory / name
        path.write_text(f'#!/bin/sh\necho {name} "$@" >>"{self.log_path}"\n{script}\n')
        path.chmod(0o755)

    def read_commands(self):
        return self.log_path.read_text().splitlines()

    def load_library(self, soname):
        is_installed = any(" install " in line and "sudo" not in line for line in self.read_commands())
        if soname == "libdbus-1.so.3" and not is_installed:
            raise OSError(soname)

    def run_script(self, *arguments):
        main = runpy.run_path(str(RUN_SCRIPT))["main"]
        main.__globals__.update(PYTHON=self.directory / "python", install_project=lambda extras: None)
        return main(arguments)


@pytest.fixture
def system(tmp_path, monkeypatch):
    mock = MockSystem(tmp_path)
    mock.add_program("python")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("ctypes.CDLL", mock.load_library)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(sys, "stderr", sys.__stderr__)
    return mock


@pytest.mark.parametrize(("arguments", "module"), [((), "pressmark_desktop"), (("test",), "pytest")])
def test_both_readme_commands_install_missing_packages_once(system, arguments, module):
    system.add_program("apt-get")
    assert [system.run_script(*arguments) for _ in range(2)] == [0, 0]
    assert system.read_commands() == [*APT_COMMANDS, f"python -m {module}", f"python -m {module}"]


def test_dnf_gets_fedora_package_names(system):
    system.add_program("dnf")
    system.run_script("test")
    assert system.read_commands()[0] == "dnf install --assumeyes dbus-libs"


@pytest.mark.parametrize("reply", ["\n", "y\n", "Yes\n"])
def test_terminal_user_can_accept(system, monkeypatch, reply):
    system.add_program("apt-get")
    monkeypatch.setattr(sys, "stdin", TerminalInput(reply))
    system.run_script("test")
    assert system.read_commands()[:2] == APT_COMMANDS


@pytest.mark.parametrize("reply", ["n\n", ""])
def test_terminal_user_can_decline_and_gets_the_command(system, monkeypatch, reply):
    system.add_program("apt-get")
    monkeypatch.setattr(sys, "stdin", TerminalInput(reply))
    with pytest.raises(SystemExit, match="sudo apt install libdbus-1-3"):
        system.run_script("test")
    assert system.read_commands() == []


def test_sudo_never_prompts_without_a_terminal(system, monkeypatch):
    system.add_program("apt-get")
    system.add_program("sudo", "exit 1")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match="sudo apt install libdbus-1-3"):
        system.run_script("test")
    prefix = "sudo --non-interactive env DEBIAN_FRONTEND=noninteractive "
    assert system.read_commands() == [prefix + command for command in APT_COMMANDS]


def test_command_line_needs_no_qt_libraries(system):
    system.add_program("apt-get")
    system.run_script("cli", "rankers")
    assert system.read_commands() == ["python -m pressmark rankers"]
