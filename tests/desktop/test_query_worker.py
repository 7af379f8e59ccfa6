import threading

import pytest
from PySide6.QtCore import QObject

from pressmark.util.cancellation import check_cancelled, report_scan_progress
from pressmark_desktop.workers.query_worker import QueryWorker


@pytest.mark.parametrize(
    ("first_is_drag", "second_is_drag", "expected_fractions", "expected_outcomes"),
    [
        (False, False, [0.25], ["second"]),
        (True, False, [0.25], ["second"]),
        (False, True, [0.25], ["second"]),
        (True, True, [0.25, 0.5], ["first", "second"]),
    ],
)
def test_next_request_stops_the_running_one_unless_both_are_drags(
    qtbot, first_is_drag, second_is_drag, expected_fractions, expected_outcomes
):
    parent, started, superseded = QObject(), threading.Event(), threading.Event()
    worker, fractions, outcomes = QueryWorker(parent), [], []
    worker.scan_progressed.connect(fractions.append)

    def scan():
        report_scan_progress(1, 4)
        started.set()
        superseded.wait(60)
        report_scan_progress(2, 4)
        return "first"

    worker.submit("search", scan, outcomes.append, outcomes.append, deliver_superseded=first_is_drag)
    assert started.wait(60)
    worker.submit(
        "search", lambda: "second", outcomes.append, outcomes.append, deliver_superseded=second_is_drag
    )
    superseded.set()
    qtbot.waitUntil(lambda: worker.is_idle, timeout=60_000)
    worker.stop()
    assert (fractions, outcomes) == (expected_fractions, expected_outcomes)


def test_cancelled_write_runs_to_its_end(qtbot):
    parent, cancelled, steps = QObject(), threading.Event(), []
    worker = QueryWorker(parent)

    def write():
        cancelled.wait(60)
        check_cancelled()
        steps.append("written")

    worker.submit_write(write, steps.append, steps.append)
    worker.cancel()
    cancelled.set()
    worker.stop()
    assert steps == ["written"]
