"""A setting is refused by name, or gives finite scores."""

import math
from contextlib import suppress

import pytest

import pressmark
from tests.contract.checks import assert_explained

PARAMETERS = [(name, item.name) for name, info in pressmark.rankers().items() for item in info.parameters]
QUERY = "(soil OR the^3 OR unicorn OR notes:marsh OR fulltext:salt)"


@pytest.mark.parametrize(("ranker", "name"), PARAMETERS)
@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, -1, "high", None])
def test_invalid_parameter_is_rejected(small_catalogue, ranker, name, value):
    with pytest.raises(pressmark.InputError, match=name):
        small_catalogue[0].search(QUERY, ranker=ranker, params={name: value})


@pytest.mark.parametrize(
    ("ranker", "name", "value"),
    [("bm25", "b", 1.01), ("lm-jm", "lambda", 1), ("lm-dirichlet", "mu", 0), ("pnorm", "p", 0.5)],
)
def test_out_of_range_parameter_is_rejected(small_catalogue, ranker, name, value):
    with pytest.raises(pressmark.InputError, match=name):
        small_catalogue[0].search(QUERY, ranker=ranker, params={name: value})


def test_unknown_parameter_is_rejected(small_catalogue, ranker):
    with pytest.raises(pressmark.InputError, match="gamma"):
        small_catalogue[0].search(QUERY, ranker=ranker, params={"gamma": 1})


@pytest.mark.parametrize("weights", [{"title": -1}, {"title": math.nan}, {"title": math.inf}, {"titel": 1}])
def test_invalid_weight_is_rejected(small_catalogue, ranker, weights):
    with pytest.raises(pressmark.InputError, match=next(iter(weights))):
        small_catalogue[0].search(QUERY, ranker=ranker, weights=weights)


def test_unknown_ranker_error_lists_rankers(small_catalogue):
    with pytest.raises(pressmark.InputError) as error_info:
        small_catalogue[0].search(QUERY, ranker="bm26")
    assert all(name in str(error_info.value) for name in pressmark.rankers())


@pytest.mark.parametrize("value", [0, 5e-324, 1e-300, 1e-9, 1 - 1e-16, 1, 100, 1e6, 1e300, 1.7e308])
def test_extreme_setting_is_rejected_or_scores_are_finite(small_catalogue, ranker, value):
    catalogue, naive_index = small_catalogue
    settings = [{"params": {item.name: value}} for item in pressmark.rankers()[ranker].parameters]
    for setting in [
        *settings,
        {"weights": {"title": value}},
        {"weights": dict.fromkeys(pressmark.TEXT_FIELDS, value)},
    ]:
        with suppress(pressmark.InputError):
            arguments = {"profile": "textbook", "ranker": ranker, **setting}
            assert all(
                math.isfinite(hit.score)
                for hit in catalogue.search(QUERY, **arguments, limit=naive_index.size).hits
            )
            assert_explained(catalogue.search(QUERY, **arguments, limit=2, explain=True).hits)
