"""Smoke test of the window benchmark."""

import subprocess
import sys
from pathlib import Path


def test_the_window_benchmark_times_typing_and_jobs(catalogue):
    command = [
        sys.executable,
        "-m",
        "benchmarks.window",
        catalogue,
        "--only",
        "typing",
        "jobs",
        "--searches",
        "5",
    ]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True, timeout=300)
    assert all(
        part in output
        for part in ("Key to painted", "Exporting 607 records: done", "Importing 607 records: done")
    )
