"""Run Qt's event loop from a script, and measure its stalls."""

import time
from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication


def run_until(is_done: Callable[[], object]) -> None:
    """Process events until `is_done`, then paint. A `StallMonitor` must be running, to wake the loop."""
    loop = QEventLoop()
    while not is_done():
        loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def run_for(seconds: float) -> None:
    """Process events for `seconds`."""
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() > end)


class StallMonitor(QTimer):
    """Ticks every 5 ms unless the loop is stalled."""

    def __init__(self) -> None:
        super().__init__(interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._tick_times = [time.perf_counter()]
        self.timeout.connect(lambda: self._tick_times.append(time.perf_counter()))
        self.start()

    def pop_gaps(self) -> list[float]:
        """The seconds between ticks since this was last called."""
        ticks, self._tick_times = [*self._tick_times, now := time.perf_counter()], [now]
        return [after - before for before, after in pairwise(ticks)]
