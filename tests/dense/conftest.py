import shutil
from types import SimpleNamespace

import pytest

import pressmark
from tests.cli.conftest import run_cli
from tests.dense import tiny_models
from tests.dense.records import RECORDS, TEST_ENCODER
from tests.ingest.library import Library

__all__ = ["run_cli"]


@pytest.fixture(scope="session")
def encoded(tmp_path_factory):
    """A small catalogue with vectors from the real default model. Do not change it."""
    if not pressmark.meaning_is_installed():
        pytest.skip("the meaning extra is not installed")
    library = Library(tmp_path_factory.mktemp("meaning") / "library")
    library.import_content(RECORDS)
    pressmark.embed(library.path, TEST_ENCODER, download=True)
    return library


@pytest.fixture(scope="session")
def catalogue(encoded):
    with encoded.open() as opened:
        yield opened


@pytest.fixture
def library(encoded, tmp_path):
    """A copy of it to change."""
    return Library(shutil.copytree(encoded.path, tmp_path / "library"))


@pytest.fixture(scope="session")
def cross_encoder(encoded):
    pressmark.fetch_cross_encoder(download=True)


@pytest.fixture(scope="session")
def models(encoded, tmp_path_factory):
    """The directories of tiny models, by role."""
    directory = tmp_path_factory.mktemp("models")
    return SimpleNamespace(
        sparse=tiny_models.create_sparse_model(directory / "sparse"),
        tokens=tiny_models.create_token_model(directory / "tokens"),
        encoder_decoder=tiny_models.create_encoder_decoder(directory / "encoder-decoder"),
        chat=tiny_models.create_chat_model(directory / "chat"),
    )


@pytest.fixture(scope="session")
def fully_encoded(encoded, models, tmp_path_factory):
    """The small catalogue with every kind of vectors. Do not change it."""
    library = Library(shutil.copytree(encoded.path, tmp_path_factory.mktemp("stages") / "library"))
    pressmark.embed(library.path, sparse=models.sparse, late_interaction=models.tokens)
    return library


@pytest.fixture
def full_library(fully_encoded, tmp_path):
    """A copy of it to change."""
    return Library(shutil.copytree(fully_encoded.path, tmp_path / "full"))
