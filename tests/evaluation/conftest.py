import json

import pytest

import pressmark
from tests.cli.conftest import run_cli as run_cli
from tests.evaluation import synthetic


@pytest.fixture(scope="package")
def synthetic_catalogue(tmp_path_factory):
    """The synthetic catalogue. It is shared between tests, so treat it as read-only."""
    directory = tmp_path_factory.mktemp("synthetic")
    (directory / "records.jsonl").write_text(
        "\n".join(map(json.dumps, synthetic.records())), encoding="utf-8"
    )
    pressmark.import_files(directory / "library", [directory / "records.jsonl"])
    with pressmark.open(directory / "library") as catalogue:
        yield catalogue


@pytest.fixture
def write_file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
