"""One launch of the window, for `benchmarks.window`: prints when it was painted and when it had results."""

import sys
import time
from pathlib import Path

from pressmark_desktop.launcher import create_application
from pressmark_desktop.process_tuning import pause_gc
lazy from benchmarks.event_loop import StallMonitor, run_for, run_until
lazy from pressmark_desktop.application import open_window


def main() -> None:
    """Open the catalogue in `sys.argv`, and print the paint time, results time and longest stall."""
    _application = create_application()
    monitor = StallMonitor()
    with pause_gc():
        window = open_window(Path(sys.argv[1]))
    run_until(window.windowHandle().isExposed)
    painted = time.time()
    monitor.pop_gaps()
    run_until(lambda: window.controllers.search.result)
    listed = time.time()
    run_until(lambda: window.details.details)
    run_for(1)
    print(painted, listed, max(monitor.pop_gaps()))
    window.close()


if __name__ == "__main__":
    main()
