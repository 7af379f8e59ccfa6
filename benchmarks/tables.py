"""Results as Markdown, ready to paste into the docs."""

import os
import platform
import sqlite3
from collections.abc import Iterable, Sequence
from importlib.metadata import version


def describe_machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("pressmark", "tantivy", "Whoosh"))
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, Python {platform.python_version()}, {libraries}, SQLite {sqlite3.sqlite_version}"


def format_megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    print()
    for first, *rest in cells:
        padded = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=False)]
        print(f"| {' | '.join(padded)} |", flush=True)
