import json

import pytest

import pressmark


@pytest.fixture(scope="module")
def catalogue(request, tmp_path_factory):
    """The module's BOOKS, imported in two halves, the later half first."""
    directory, books = tmp_path_factory.mktemp("books"), request.module.BOOKS
    for half in (books[len(books) // 2 :], books[: len(books) // 2]):
        (directory / "books.jsonl").write_text("\n".join(map(json.dumps, half)), encoding="utf-8")
        pressmark.import_files(directory / "library", [directory / "books.jsonl"])
    with pressmark.open(directory / "library") as opened:
        yield opened


@pytest.fixture
def open_imported_catalogue(tmp_path):
    """Opens the catalogue after importing files, each given as its name and its text."""

    def open_catalogue(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
            open_catalogue.report = pressmark.import_files(tmp_path / "library", [tmp_path / name], **options)
        return pressmark.open(tmp_path / "library")

    return open_catalogue
