"""Windows's rules for paths. The expected forms are from Microsoft's documentation of file names."""

import os
import subprocess
import sys

import pytest

import pressmark
import pressmark.cli
from pressmark.util import paths
from tests.ingest.library import Library, create_books

LONG_NAME = "n" * 200


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"C:\short", r"C:\short"),
        (rf"C:\{LONG_NAME}", rf"\\?\C:\{LONG_NAME}"),
        (f"C:/parent/../{LONG_NAME}/./child", rf"\\?\C:\{LONG_NAME}\child"),
        (rf"\\server\share\{LONG_NAME}", rf"\\?\UNC\server\share\{LONG_NAME}"),
        (rf"\\?\C:\{LONG_NAME}", rf"\\?\C:\{LONG_NAME}"),
    ],
)
def test_only_a_long_path_is_extended(path, expected):
    assert paths.extend_windows_path(path) == expected


@pytest.mark.parametrize("name", ["CON", "aux.csv", "Nul", "com1", "10:30.csv", "why?", "dot.", "space "])
def test_a_reserved_name_is_refused_on_windows(tmp_path, monkeypatch, name):
    monkeypatch.setattr(paths, "IS_WINDOWS", True)
    for operation in (pressmark.open, lambda path: pressmark.export([], path, "csv")):
        with pytest.raises(pressmark.InputError, match="Windows does not allow the name"):
            operation(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("length", [190, 500])
def test_a_catalogue_and_its_files_may_have_long_paths(tmp_path, length):
    name = "n" * max(1, (length - len(str(tmp_path))) // 2)
    directory = tmp_path / name / name
    paths.to_native_path(directory).mkdir(parents=True)
    try:
        paths.to_native_path(directory).resolve()
    except OSError:
        pytest.skip("Wine's GetFinalPathNameByHandle stops at 260 characters")
    library = Library(directory / "library")
    source = Library(paths.to_native_path(library.path)).write_file(create_books(3))
    pressmark.import_files(library.path, directory / source.name)
    pressmark.publish(library.path, directory / "published")
    pressmark.backup(library.path, directory / "backup.zip")
    pressmark.restore(directory / "backup.zip", directory / "restored")
    for name in ("published", "restored"):
        assert library.create_sibling(name).read_ids() == {"r0", "r1", "r2"}


def test_names_that_differ_in_case_are_one_catalogue_where_the_file_system_says_so(tmp_path):
    library = Library(tmp_path / "Library")
    library.import_content(create_books(3))
    if not (other_case := tmp_path / "LIBRARY").exists():
        pytest.skip("this file system distinguishes letter case")
    with pytest.raises(pressmark.PressmarkError):
        pressmark.publish(library.path, other_case)
    assert library.create_sibling("LIBRARY").read_ids("staff") == {"r0", "r1", "r2"}


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path):
    library = Library(tmp_path / "Бібліотека")
    library.import_content([{"id": "1", "title": "Война и мир 战争与和平"}])
    command = [sys.executable, "-m", "pressmark", "search", library.path, "война"]
    environment = os.environ | {"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp437"}
    assert "Война и мир 战争与和平" in subprocess.check_output(command, env=environment).decode()


def test_the_background_command_works_without_standard_streams(tmp_path, monkeypatch):
    assert subprocess.run([*paths.get_cli_command(), "--help"], capture_output=True).returncode == 0
    source = Library(tmp_path / "library").write_file(create_books(3))
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert pressmark.cli.main(["import", str(tmp_path / "library"), str(source)]) == 0
    assert pressmark.cli.main(["search", str(tmp_path / "absent"), "soil"]) == 1


@pytest.mark.parametrize("url", ["ann:sesame@host/union", "a:ses@me:/sesame@host:9200/union"])
def test_the_refusal_of_a_url_without_its_scheme_omits_the_password(monkeypatch, url):
    monkeypatch.setattr(paths, "IS_WINDOWS", True)
    with pytest.raises(pressmark.InputError, match=r"name \w+:…@host"):
        pressmark.locate(url)
