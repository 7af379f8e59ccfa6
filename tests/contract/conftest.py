import pytest

import pressmark
from tests.contract.catalogues import WORDS, build_catalogue, create_naive_index, generate_history


@pytest.fixture(params=list(pressmark.rankers()))
def ranker(request):
    return request.param


@pytest.fixture(scope="package")
def small_catalogue(tmp_path_factory):
    """The public view of about 150 records over a few words, and the same for the naive scorers."""
    directory = tmp_path_factory.mktemp("small")
    records = build_catalogue(directory, generate_history(150, WORDS, seed=1))
    with pressmark.open(directory / "catalogue") as catalogue:
        yield catalogue, create_naive_index(records, "public")
