"""The application directory that `run.py build` made, run as a workstation without Python would run it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import pressmark

APPLICATION = os.environ.get("PRESSMARK_APPLICATION", "")
pytestmark = pytest.mark.skipif(not APPLICATION, reason="there is no directory in PRESSMARK_APPLICATION")


def list_files(directory):
    return {path: path.stat().st_mtime_ns for path in Path(directory).rglob("*")}


@pytest.fixture(scope="module")
def run_program(tmp_path_factory):
    """Return a function that runs a program of the application, and returns its output.

    No program may compile a kernel, which would add a file to the installation or to the home directory.
    """
    home, kernel_directory = tmp_path_factory.mktemp("home"), Path(APPLICATION, "lib", "pressmark")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PRESSMARK_HOME"] = str(home)

    def run_program(*arguments, program="pressmark"):
        command = [Path(APPLICATION, program).absolute(), *arguments]
        return subprocess.check_output(command, env=environment, cwd=home, encoding="utf-8", timeout=600)

    before = list_files(kernel_directory)
    yield run_program
    assert list_files(kernel_directory) == before
    assert not (home / "compiled").exists()


@pytest.fixture(scope="module")
def sample(run_program):
    return run_program("sample").strip()


def test_a_search_finds_what_the_library_finds(run_program, sample):
    hits = json.loads(run_program("search", sample, "natural histroy", "--json"))["hits"]
    with pressmark.open(pressmark.sample_catalogue()) as catalogue:
        expected = catalogue.search("natural histroy", limit=len(hits)).hits
    assert hits
    assert [hit["id"] for hit in hits] == [hit.record.id for hit in expected]


@pytest.mark.parametrize("suffix", ["mrc", "xml", "csv", "xlsx", "ris", "bib", "json"])
def test_an_export_imports_again(run_program, sample, tmp_path, suffix):
    run_program("export", sample, path := tmp_path / f"records.{suffix}", "author:austen")
    run_program("import", tmp_path / "Бібліотека", path)
    assert "Pride and Prejudice" in run_program("search", tmp_path / "Бібліотека", "prejudice")


def test_citation_styles_are_included(run_program, sample, tmp_path):
    run_program("export", sample, tmp_path / "list.txt", "title:emma", "--format", "apa")
    assert "Austen, J. (1815)" in (tmp_path / "list.txt").read_text(encoding="utf-8")


def test_the_window_loads_qt_and_opens_a_catalogue(run_program, tmp_path, qtbot):
    """The sample catalogue appears only after the window is shown."""
    environment = os.environ | {"PRESSMARK_HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen([Path(APPLICATION, "pressmark-desktop").absolute()], env=environment) as window:
        try:
            sample = tmp_path / "Sample catalogue"
            qtbot.waitUntil(lambda: window.poll() is not None or pressmark.exists(sample), timeout=600_000)
            assert window.poll() is None
        finally:
            window.kill()
