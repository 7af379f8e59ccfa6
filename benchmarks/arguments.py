"""Command-line arguments that several benchmarks take."""

import argparse
from pathlib import Path

from pressmark.util import tune_process


def create_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    """Also tunes the process, as the command line and the window do."""
    tune_process()
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    parser.add_argument("--seed", type=int, default=1)
    return parser


def parse_existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).resolve()


def parse_positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def add_workload_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", type=parse_existing_path, help="JSON Lines from benchmarks.grow")
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="a directory for the indexes")
    parser.add_argument("--queries", type=parse_positive_int, default=600, help="of each kind (default: 600)")
