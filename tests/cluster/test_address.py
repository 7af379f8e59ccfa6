"""Index URLs. These tests need no server, and connect to none."""

import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark import Address, CatalogueError, InputError, locate
from pressmark.cli import main
from pressmark.i18n import tr
from pressmark.util import CLUSTER_LIMITS

URL = "https://union.example:9200/union"


@pytest.mark.parametrize(
    ("given_as", "expected"),
    [
        (URL, Address("https", (("union.example", 9200),), "union")),
        (Path(URL), Address("https", (("union.example", 9200),), "union")),
        (PureWindowsPath(URL), Address("https", (("union.example", 9200),), "union")),
        (
            "HTTPS://A.example,b.example:1/u-2/",
            Address("https", (("a.example", 443), ("b.example", 1)), "u-2"),
        ),
        ("http://[::1]:9200,localhost:9201/u", Address("http", (("::1", 9200), ("localhost", 9201)), "u")),
        ("library/https", Path("library/https")),
    ],
)
def test_a_url_is_distinguished_from_a_directory(given_as, expected):
    assert locate(given_as) == expected == locate(str(expected))


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"https://union.example/{name}"
            for name in ("", "*", "a,b", "_all", "a.staff", "Union", "a/b", "a?x=1")
        ),
        *(f"https://{node}/union" for node in ("a.example:0", "a.example:70000", "a b", "a.example,")),
        "http://union.example:9200/union",
    ],
)
def test_a_url_that_names_no_one_index_or_is_not_private_is_refused(url):
    with pytest.raises(InputError):
        locate(url)


@given(st.text())
def test_a_password_in_a_url_is_refused_and_never_quoted(rest):
    with pytest.raises(InputError, match="pressmark login") as raised:
        locate(f"https://ann:sesame{rest}@union.example/union")
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("command", [["search", "soil"], ["import", "x.mrc"], ["check"], ["backup", "x.zip"]])
def test_no_command_quotes_a_password(command, capsys):
    assert main([command[0], "https://ann:sesame@union.example/union", *command[1:]]) == 1
    assert "sesame" not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("limit", "call"),
    [
        ("versions", lambda: pressmark.generations(URL)),
        ("versions", lambda: pressmark.pin(URL, 1)),
        ("versions", lambda: pressmark.roll_back(URL, 1)),
        ("backups", lambda: pressmark.backup(URL, "x.zip")),
        ("backups", lambda: pressmark.restore("x.zip", URL)),
        ("publishing", lambda: pressmark.publish(URL, "copy")),
        ("publishing", lambda: pressmark.publish("library", URL)),
        ("publishing", lambda: pressmark.refresh(URL, "copy")),
    ],
)
def test_what_a_cluster_cannot_do_says_why(limit, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CatalogueError) as raised:
        call()
    assert str(raised.value) == tr(CLUSTER_LIMITS[limit])
    assert not list(tmp_path.iterdir())


def test_a_directory_needs_no_cluster_library_and_a_url_says_how_to_get_it(tmp_path):
    (tmp_path / "one.jsonl").write_text('{"title": "Soil"}\n', encoding="utf-8")
    code = f"""
import sys, pressmark
sys.modules.update(opensearchpy=None, keyring=None)
pressmark.import_files("library", "one.jsonl")
print(len(pressmark.open("library")), "pressmark.backends.opensearch" in sys.modules)
pressmark.open("{URL}")
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["1", "False"]
    assert 'pip install ".[cluster]"' in done.stderr
