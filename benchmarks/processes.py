"""Run a job in a fresh process, and measure its time and peak memory."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
_POLL_INTERVAL_SECONDS = 0.05


class ProcessCost(msgspec.Struct):
    seconds: float
    """From the start of the process to its end."""
    peak_bytes: int
    """Resident memory, summed over the process and all that it starts."""
    peak_unmapped_bytes: int
    """The same without the pages of mapped files, which the system can drop. Only Linux tells them apart."""


def create_command(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def measure_process(module: str, *arguments: object) -> ProcessCost:
    """Paths among the arguments must be absolute."""
    start, peak, peak_unmapped = time.perf_counter(), 0, 0
    child = subprocess.Popen(create_command(module, *arguments), cwd=PROJECT_DIRECTORY)
    root = psutil.Process(child.pid)
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            sizes = [process.memory_info() for process in (root, *root.children(recursive=True))]
            peak = max(peak, sum(size.rss for size in sizes))
            peak_unmapped = max(peak_unmapped, sum(size.rss - getattr(size, "shared", 0) for size in sizes))
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_INTERVAL_SECONDS)
    if child.returncode:
        raise SystemExit(f"{' '.join(create_command(module, *arguments))} failed.")
    return ProcessCost(time.perf_counter() - start, peak, peak_unmapped)


def get_directory_size(directory: Path) -> int:
    return sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
