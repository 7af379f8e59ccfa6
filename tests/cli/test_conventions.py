"""What holds for every command: plain errors, harmless output and a light start."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pressmark.cli.app import app


def iter_command_names():
    for name, command in app.commands.items():
        yield from [f"{name} {inner}" for inner in getattr(command, "commands", ())] or [name]


@pytest.mark.parametrize("command", list(iter_command_names()))
def test_every_command_takes_json_and_is_in_the_manual(run_cli, command):
    names = (
        "command-line.md",
        "administration.md",
        "relevance.md",
        "cluster.md",
        "collection.md",
        "updating.md",
        "works.md",
    )
    pages = (Path(__file__).parents[2] / "docs" / name for name in names)
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    options = re.findall(r"^  (--[a-z-]+)", run_cli(*command.split(), "--help").stdout, re.MULTILINE)
    assert "--json" in options
    assert re.search(f"`(pressmark )?{command}", manual)
    assert [option for option in options if option not in manual] == []


def test_help_loads_nothing_heavy():
    code = "import sys; from pressmark.cli import main; main([]); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "Usage:" in words
    assert not words & {"numpy", "numba", "whoosh", "rich", "regex", "msgspec", "PySide6"}


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["search"], "QUERY"),
        (["search", "--jsn"], "--jsn"),
        (["search", "soil", "--jsn"], "--jsn"),
        (["search", "soil", "--limit", "-1"], "--limit"),
        (["search", "soil", "--view", "secret"], "staff"),
        (["search", "soil", "--sort", "colour"], "call_number"),
        (["search", "soil", "--ranker", "bm26"], "lm-dirichlet"),
        (["search", "soil", "--profile", "nope"], "textbook"),
        (["search", "soil", "--weight", "title"], "title=5"),
        (["search", "soil", "--weight", "title=high"], "needs a number"),
        (["search", "soil", "--weight", "titel=5"], "titel"),
        (["search", "soil", "--param", "k1=nan"], "k1"),
        (["search", "soil", "--filter", "colour=red"], "colour"),
        (["search", "soil", "--filter", "year=nineties"], "1990..1999"),
        (["search", "soil", "--relevant", "r99"], "r99"),
        (["explain", "soil", "r99"], "r99"),
        (["explain", "soil", "r1", "--versus", "r99"], "r99"),
        (["browse", "colour"], "subject"),
        (["isbns", "absent.txt"], "absent.txt"),
        (["import", "absent.mrc"], "absent.mrc"),
        (["export", "absent/out.ris"], "absent"),
        (["serach"], "serach"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(run_cli, library, arguments, expected_message):
    assert expected_message in run_cli(arguments[0], library, *arguments[1:]).error_line


def test_a_missing_catalogue_is_named_and_not_made(run_cli, tmp_path):
    for command, *rest in (["search", "soil"], ["delete", "r1"], ["rebuild"], ["import", "absent.mrc"]):
        assert "absent" in run_cli(command, tmp_path / "absent", *rest).error_line
        assert not (tmp_path / "absent").exists()


def test_control_characters_in_records_are_never_printed(run_cli, records_file, tmp_path):
    text = "soil [bold red]x[/] \x1b[2J\x1b]0;title\x07 \x9b31m\r\x08 end"
    library = tmp_path / "library"
    records = [{"id": item, "title": text, "author": text, "collection": text, "isbn": text} for item in "ab"]
    results = [
        run_cli("import", library, records_file(records)),
        run_cli("search", library, "soil", "--explain"),
        run_cli("search", library, text),
        run_cli("explain", library, "soil", "a", "--versus", "b"),
        run_cli("show", library, "a"),
        run_cli("show", library, "a", "--json"),
        run_cli("show", library, text),
        run_cli("browse", library, "author"),
    ]
    printed = "".join(result.stdout + result.stderr for result in results)
    assert "[bold red]x[/]" in results[1].stdout
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", printed)


def test_redirected_output_is_utf8_whatever_the_locale(run_cli, records_file, tmp_path):
    run_cli("import", tmp_path / "library", records_file([{"id": "1", "title": "Łódź 東京"}]))
    command = [sys.executable, "-m", "pressmark", "show", tmp_path / "library", "1"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Łódź 東京" in subprocess.check_output(command, env=environment).decode()
    assert json.loads(subprocess.check_output([*command, "--json"], env=environment))["title"] == "Łódź 東京"
