"""The speed and memory of the collection tools, and how often list matching is wrong.

`speed CATALOGUE` times each tool on a catalogue's staff view. Its list is a sample of the catalogue's own
titles and authors, a third of them misspelt and a third with their words replaced, so that they are not held.
The MARC searches and the inventory need MARC with copies, as `benchmarks.grow` writes it. The inventory's
scans are saved in the catalogue and then deleted.

`accuracy CATALOGUE LIST` matches a seeded sample of the titles and authors of LIST, a fifth of them misspelt,
and writes every row that is called held to a CSV file for labelling.
"""

import argparse
import random
import statistics
import string
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

import pressmark
from benchmarks.arguments import create_parser
from benchmarks.tables import print_table
from pressmark import collection


def misspell(text: str, generator: random.Random) -> str:
    """Return `text` with one letter of a long word deleted, replaced, doubled or transposed."""
    indexes = [index for index in range(2, len(text) - 2) if text[index - 2 : index + 3].isalpha()]
    if not indexes:
        return text
    index = generator.choice(indexes)
    pair = text[index : index + 2]
    edits = pair[1], generator.choice(string.ascii_lowercase) + pair[1], pair[0] + pair, pair[::-1]
    return text[:index] + generator.choice(edits) + text[index + 2 :]


def create_entry(title: str, author: str, as_citation: bool) -> collection.ListEntry:
    """Return a spreadsheet's row, or a line of pasted text."""
    record = pressmark.Record("", title, author=(author,) if author else ())
    return collection.ListEntry("", f"{author}. {title}.".lstrip(". "), None if as_citation else record)


def measure_accuracy(catalogue: pressmark.Catalogue, arguments: argparse.Namespace) -> None:
    generator = random.Random(arguments.seed)
    records = [entry.record for entry in collection.read_list_file(arguments.list) if entry.record]
    clean, typed = [], []
    for record in generator.sample(records, arguments.rows):
        title, author, draw = record.title, "".join(record.author[:1]), generator.random()
        clean.append(create_entry(title, author, arguments.citations))
        title = misspell(title, generator) if draw < 0.1 else title
        author = misspell(author, generator) if 0.1 <= draw < 0.2 else author
        typed.append(create_entry(title, author, arguments.citations))
    expected, report = (collection.match_list(catalogue, entries) for entries in (clean, typed))
    rows = [(status, expected.counts[status], count) for status, count in report.counts.items()]
    print_table(("Result", "As listed", "Some misspelt"), rows)
    held = [row for row in report.rows if row.status != "not_held"]
    collection.write_table(collection.MatchReport(held).to_table(), arguments.output)


def sample_entries(
    catalogue: pressmark.Catalogue, row_count: int, as_citations: bool
) -> list[collection.ListEntry]:
    generator, entries = random.Random(1), list[collection.ListEntry]()
    page_size = 50
    while len(entries) < row_count:
        start = "".join(generator.choices("abcdefghilmnoprstuw", k=1) + generator.choices("aeiour", k=1))
        start += generator.choice(string.ascii_lowercase)
        headings = catalogue.browse("title", start, after=page_size)
        records = [
            hit.record
            for heading in headings[::10]
            for hit in catalogue.search(
                pressmark.heading_query("title", heading.text), limit=1, facets=()
            ).hits
        ]
        for record in records:
            other = generator.choice(entries).text if entries else record.title
            absent = " ".join([*record.title.split()[:2], *other.split()[-3:]])
            title = generator.choice((record.title, misspell(record.title, generator), absent))
            entries.append(create_entry(title, "".join(record.author[:1]), as_citations))
    return entries[:row_count]


def search_marc(catalogue: pressmark.Catalogue, query: str, progress: Callable[..., object]) -> None:
    with pressmark.monitor_searches(progress=progress):
        catalogue.search(query)


def list_shelf_barcodes(catalogue: pressmark.Catalogue) -> list[str]:
    """Return the barcodes of a run of records in call number order."""
    page = catalogue.search(
        "barcode:*", sort="call_number", offset=len(catalogue) // 100, limit=200, facets=()
    )
    return [barcode for hit in page.hits for barcode in hit.record.barcode]


def measure_scans(catalogue: pressmark.Catalogue) -> None:
    """Print the time of each scan as the window makes it: on a session that is read anew."""
    milliseconds, barcodes = [], list_shelf_barcodes(catalogue)
    try:
        for barcode in barcodes:
            start = time.perf_counter()
            collection.InventorySession(catalogue, "benchmark").add_scan(barcode)
            milliseconds.append(1000 * (time.perf_counter() - start))
    finally:
        collection.InventorySession(catalogue, "benchmark").clear()
    if barcodes:
        figures = milliseconds[0], statistics.median(milliseconds), max(milliseconds)
        rows = [(len(barcodes), *(f"{value:.1f}" for value in figures))]
        print_table(("Scans", "First, ms", "Median, ms", "Slowest, ms"), rows)


def measure_speed(catalogue: pressmark.Catalogue, arguments: argparse.Namespace) -> None:
    process, peak_bytes, next_sample_time = psutil.Process(), [0], [0.0]

    def sample_memory(_: object) -> None:
        if time.monotonic() >= next_sample_time[0]:
            next_sample_time[0], total_bytes = time.monotonic() + 0.5, 0
            for member in (process, *process.children()):
                with suppress(psutil.NoSuchProcess):
                    memory = member.memory_info()
                    total_bytes += memory.rss - getattr(memory, "shared", 0)
            peak_bytes[0] = max(peak_bytes[0], total_bytes)

    def prepare_match(as_citations: bool) -> Callable[..., object]:
        return partial(
            collection.match_list, catalogue, sample_entries(catalogue, arguments.rows, as_citations)
        )

    def report(**settings: Any) -> Callable[..., object]:
        return lambda progress: collection.create_report(catalogue, progress=progress, **settings)

    jobs: dict[str, Callable[[], Callable[..., object]]] = {
        "report: first, type": lambda: report(rows="type"),
        "report: LC class by decade": lambda: report(rows="lc_class", columns="decade"),
        "report: language by year": lambda: report(rows="language", columns="year"),
        "report: subject by author": lambda: report(rows="subject", columns="author"),
        "report: median age by LC class": lambda: report(rows="lc_class", measure="median_age"),
        "report: copies by location and status": lambda: report(
            rows="location", columns="status", measure="copies"
        ),
        "match: spreadsheet": lambda: prepare_match(False),
        "match: citations": lambda: prepare_match(True),
        "MARC: marc.650a:bees": lambda: partial(search_marc, catalogue, "marc.650a:bees"),
        "MARC: marc.590:*": lambda: partial(search_marc, catalogue, "marc.590:*"),
        "inventory: report": lambda: partial(
            collection.take_inventory, catalogue, list_shelf_barcodes(catalogue)
        ),
        "duplicates": lambda: partial(collection.find_duplicates, catalogue),
        "quality": lambda: partial(collection.check_quality, catalogue),
    }
    rows = []
    for name, prepare in jobs.items():
        if arguments.only in name:
            job, peak_bytes[0], next_sample_time[0] = prepare(), 0, 0
            start, cpu_start = time.perf_counter(), time.process_time()
            job(progress=sample_memory)
            seconds = time.perf_counter() - start, time.process_time() - cpu_start
            rows.append((name, *(f"{value:.2f}" for value in seconds), peak_bytes[0] // 2**20))
    print(f"{len(catalogue):,} records, lists of {arguments.rows:,} rows.")
    print_table(("Job", "Seconds", "Own CPU seconds", "Private MB"), rows)
    if arguments.only in "inventory: scans":
        measure_scans(catalogue)


def main() -> None:
    parser = create_parser("collection", __doc__)
    commands = parser.add_subparsers(required=True)
    speed, accuracy = commands.add_parser("speed"), commands.add_parser("accuracy")
    for command, measure, row_count in ((speed, measure_speed, 10_000), (accuracy, measure_accuracy, 1_000)):
        command.add_argument("catalogue")
        command.add_argument("--rows", type=int, default=row_count)
        command.set_defaults(measure=measure)
    speed.add_argument("--only", default="", help="run the jobs whose name has this text")
    accuracy.add_argument("list", type=Path)
    accuracy.add_argument("--output", type=Path, default=Path("matched.csv"))
    accuracy.add_argument("--citations", action="store_true", help="match lines of text instead of fields")
    arguments = parser.parse_args()
    with pressmark.open(arguments.catalogue, "staff") as catalogue:
        arguments.measure(catalogue, arguments)


if __name__ == "__main__":
    main()
