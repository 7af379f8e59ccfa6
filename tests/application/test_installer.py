"""The Windows installer. It changes the user's Start menu and registry: use a disposable system."""

import os
import subprocess
from pathlib import Path

import pytest

import pressmark

INSTALLER = os.environ.get("PRESSMARK_INSTALLER", "")
pytestmark = pytest.mark.skipif(not INSTALLER, reason="there is no installer in PRESSMARK_INSTALLER")

UNINSTALL_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Pressmark"
COMMAND_KEY = r"Software\Classes\Pressmark.MARC\shell\open\command"
OPEN_WITH_KEY = r"Software\Classes\.mrc\OpenWithProgids"


def read_registry(key, name=""):
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as handle:
            return winreg.QueryValueEx(handle, name)[0]
    except FileNotFoundError:
        return None


def run_silently(program, last_option=""):
    """NSIS reads a directory to the end of the command line, and takes no quotation marks around it."""
    return subprocess.call(f'"{Path(program).absolute()}" /S {last_option}', timeout=1800)


def test_install_upgrade_and_uninstall(tmp_path, qtbot):
    directory = tmp_path / "Мої programs" / "Pressmark"
    shortcut = Path(os.environ["APPDATA"], r"Microsoft\Windows\Start Menu\Programs\Pressmark.lnk")
    assert read_registry(UNINSTALL_KEY, "InstallLocation") is None, "Pressmark is already installed"

    assert run_silently(INSTALLER, f"/D={directory}") == 0
    assert shortcut.is_file()
    assert read_registry(COMMAND_KEY) == f'"{directory / "pressmark-desktop.exe"}" "%1"'
    assert read_registry(OPEN_WITH_KEY, "Pressmark.MARC") == ""
    (tmp_path / "records.jsonl").write_text('{"id": "1", "title": "Soil survey"}')
    command = [directory / "pressmark-background.exe", "import", directory / "library", "records.jsonl"]
    assert subprocess.call(command, cwd=tmp_path) == 0

    obsolete_module = directory / "lib" / "obsolete.pyc"
    obsolete_module.touch()
    command = [directory / "pressmark.exe", "inventory", directory / "library", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        assert (run_silently(INSTALLER), obsolete_module.exists()) == (2, True)
    assert (run_silently(INSTALLER), obsolete_module.exists()) == (0, False)
    assert b"Soil survey" in subprocess.check_output([command[0], "search", directory / "library", "soil"])

    # The uninstaller goes on in a temporary copy of itself.
    assert run_silently(directory / "uninstall.exe") == 0
    qtbot.waitUntil(lambda: os.listdir(directory) == ["library"], timeout=600_000)  # noqa: PTH208
    assert not shortcut.exists()
    assert read_registry(UNINSTALL_KEY, "InstallLocation") is None
    assert (read_registry(COMMAND_KEY), read_registry(OPEN_WITH_KEY, "Pressmark.MARC")) == (None, None)
    assert pressmark.check(directory / "library") == []


def test_a_directory_with_another_programs_libraries_is_refused(tmp_path):
    (tmp_path / "lib").mkdir()
    assert run_silently(INSTALLER, f"/D={tmp_path}") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["lib"]
