"""Each engine's index in a work directory: built once, in a process of its own, and then reused."""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.engines import STEMMED_ENGINES
from benchmarks.processes import (
    PROJECT_DIRECTORY,
    ProcessCost,
    create_command,
    get_directory_size,
    measure_process,
)


class BuildRecord(msgspec.Struct):
    records_file: tuple[int, int]
    """The size and time of the file that it was built from."""
    cost: ProcessCost
    disk_bytes: int


def _build_once(name: str, records: Path, work: Path, rebuild: bool) -> BuildRecord:
    metadata_path, target = work / f"{name}.json", work / name
    file_signature = records.stat().st_size, records.stat().st_mtime_ns
    if metadata_path.exists() and target.exists() and not rebuild:
        built = msgspec.json.decode(metadata_path.read_bytes(), type=BuildRecord)
        if built.records_file == file_signature:
            return built
    print(f"Building {target}", file=sys.stderr)
    metadata_path.unlink(missing_ok=True)
    if target.exists():
        shutil.rmtree(target)
    built = BuildRecord(
        file_signature,
        measure_process("benchmarks.jobs", "build", name, records, work),
        get_directory_size(target),
    )
    metadata_path.write_bytes(msgspec.json.encode(built))
    return built


def prepare_indexes(
    engines: list[str], records: Path, work: Path, rebuild: list[str]
) -> dict[str, BuildRecord]:
    marker = work / "benchmark-work-folder"
    if work.exists() and any(work.iterdir()) and not marker.exists():
        raise SystemExit(f"{work} holds other files, which a build could replace. Name a new directory.")
    work.mkdir(parents=True, exist_ok=True)
    marker.touch()
    names = ["terms", *engines] if set(engines) & set(STEMMED_ENGINES) else engines
    return {name: _build_once(name, records, work, name in rebuild) for name in names}


def preload_files(directory: Path) -> None:
    """Bring an index into the system's file cache, so that no engine waits for the disk."""
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def time_cold_start(directory: Path) -> list[float]:
    """Median seconds in a fresh process: to import Pressmark and open a catalogue, and to a first page."""
    arguments = create_command("benchmarks.jobs", "open", directory)
    runs = [subprocess.check_output(arguments, cwd=PROJECT_DIRECTORY, text=True).split() for _ in range(5)]
    return [median(map(float, step)) for step in zip(*runs, strict=True)]
