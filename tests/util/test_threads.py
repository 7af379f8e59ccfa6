"""Results, errors and cancellation of `map_in_threads`."""

import pytest

import pressmark
from pressmark.errors import CancelledError
from pressmark.util.threads import map_in_threads


def test_results_are_in_the_order_of_the_items():
    assert map_in_threads(abs, range(0, -50, -1)) == list(range(50))


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(IndexError):
        map_in_threads("ab".__getitem__, [0, 5, 1])


def test_a_cancelled_search_raises_cancelled_error():
    with pressmark.monitor_searches(lambda: True), pytest.raises(CancelledError):
        map_in_threads(abs, [1, 2])
