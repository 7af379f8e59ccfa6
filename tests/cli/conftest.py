import json
from dataclasses import dataclass

import pytest

from pressmark.cli import main

RECORDS = [
    {
        "id": "r1",
        "title": "Soil survey",
        "author": "Okafor, Ada",
        "subject": "Soils -- Kent",
        "year": 1995,
        "language": "eng",
        "type": "Book",
        "isbn": "9780306406157",
        "call_number": "S599 .O4",
    },
    {
        "id": "r2",
        "title": "A survey of the soil and the rivers of Kent",
        "author": "Lindqvist, Bo",
        "year": 1984,
        "subject": ["Soils -- Kent", "Rivers"],
        "language": "eng",
        "type": "Map",
        "isbn": "080442957X",
    },
    {
        "id": "r3",
        "title": "Carte des sols",
        "abstract": "A soil map of Anjou.",
        "year": 1999,
        "language": "fre",
        "type": "Map",
    },
    {
        "id": "r4",
        "title": "Rivers of Kent",
        "author": "Lindqvist, Bo",
        "subject": "Rivers",
        "year": 2003,
        "language": "eng",
        "type": "Book",
    },
    {"id": "r5", "title": "Confidential soil report", "access": "staff"},
    {"id": "r6", "title": "Bread and butter", "language": "eng"},
]


@dataclass
class CommandResult:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert (self.status, self.stderr) == (0, "")
        return json.loads(self.stdout)

    @property
    def ids(self):
        return [hit["id"] for hit in self.json["hits"]]

    @property
    def error_line(self):
        """Assert that the command failed with one line on standard error, and return that line."""
        assert self.status != 0
        assert self.stdout == ""
        assert self.stderr.startswith("pressmark: ")
        assert self.stderr.count("\n") == 1
        return self.stderr


@pytest.fixture
def run_cli(capsys):
    def run_cli(*arguments):
        status = main([str(argument) for argument in arguments])
        return CommandResult(status, *capsys.readouterr())

    return run_cli


def write_jsonl(file, records):
    file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return file


@pytest.fixture
def records_file(tmp_path):
    return lambda records=RECORDS, name="records.jsonl": write_jsonl(tmp_path / name, records)


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    """Return the path of a catalogue of `RECORDS`. Tests share it, so they must not change it."""
    directory = tmp_path_factory.mktemp("cli")
    assert (
        main(["import", str(directory / "library"), str(write_jsonl(directory / "records.jsonl", RECORDS))])
        == 0
    )
    return directory / "library"
