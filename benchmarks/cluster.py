"""Measure a catalogue on a cluster: its import, its pages, and how far it agrees with an embedded one.

Run it under `pressmark local-cluster`, or with the cluster's URL in PRESSMARK_CLUSTER_URL.
"""

import os
import random
import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import pressmark
from benchmarks import marc
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.tables import describe_machine, format_megabytes, print_table
from benchmarks.workload import FACETS, PAGE_SIZE, Request, count_records, draw_requests, sample_rows
from pressmark.backends.opensearch.backend import open_commit_store

TOP = 10
SETTINGS: dict[str, tuple[Any, dict[str, Any]]] = {
    "all words": ("all", {}),
    "any word": ("any", {"match": "any"}),
    "phrase": ("phrase", {}),
    "truncation": ("truncation", {}),
    "topic profile": ("any", {"profile": "topic"}),
    **{name: ("all", {"ranker": name}) for name in pressmark.rankers() if name != "bm25"},
}


def sample_file_rows(records: Path, count: int, seed: int) -> list[marc.Row]:
    if records.suffix != ".mrc":
        return sample_rows(records, count_records(records), count, seed)
    import rmarc

    raw = records.read_bytes().split(b"\x1d")[:-1]
    sampled = random.Random(seed).sample(raw, min(count, len(raw)))
    return [marc.to_row(rmarc.Record(value + b"\x1d", utf8_handling="replace")) for value in sampled]


def search_page(catalogue: pressmark.Catalogue, request: Request, options: dict[str, Any]) -> pressmark.Page:
    filters = (
        {"language": [request.language], "year": (request.first_year, None)} if request.language else None
    )
    return catalogue.search(request.text, filters=filters, facets=FACETS, limit=PAGE_SIZE, **options)


def list_top_hits(page: pressmark.Page) -> list[tuple[str, float]]:
    return [(hit.record.id, round(hit.score, 6)) for hit in page.hits[:TOP]]


def _get_node_cpu_seconds(url: str) -> float:
    """The processor time that the cluster's nodes have used. Other work on the machine hardly changes it."""
    with open_commit_store(pressmark.locate(url)) as commit_store:
        nodes = commit_store.connection.request("GET", "/_nodes/stats/process")["nodes"]
    return sum(node["process"]["cpu"]["total_in_millis"] for node in nodes.values()) / 1000


def measure_import(url: str, records: Path) -> None:
    before = sum(os.times()[:4]), _get_node_cpu_seconds(url)
    report = pressmark.import_files(url, [records])
    cpu_seconds = sum(os.times()[:4]) - before[0], _get_node_cpu_seconds(url) - before[1]
    with open_commit_store(pressmark.locate(url)) as commit_store:
        stats = commit_store.connection.request("GET", f"/{commit_store.name}.*/_stats/store")
    row = [
        records.name,
        f"{report.added:,}",
        f"{report.seconds:.0f}",
        f"{report.added / report.seconds:,.0f}",
    ]
    row += [f"{value:.0f}" for value in cpu_seconds]
    row.append(format_megabytes(stats["_all"]["primaries"]["store"]["size_in_bytes"]))
    print_table(["", "records", "seconds", "a second", "desk CPU s", "node CPU s", "MB on disk"], [row])


def measure_searches(
    url: str, directory: Path | None, requests: list[Request], options: dict[str, Any]
) -> list[str]:
    """The first requests only warm up. Each setting has its own handle, so none helps another."""
    warm_up, requests = requests[: len(requests) // 11], requests[len(requests) // 11 :]
    with pressmark.open(url) as cluster:
        for request in warm_up:
            search_page(cluster, request, options)
        before = time.process_time(), _get_node_cpu_seconds(url)
        pages = [search_page(cluster, request, options) for request in requests]
        cpu_seconds = time.process_time() - before[0], _get_node_cpu_seconds(url) - before[1]
    times = np.percentile([page.milliseconds for page in pages], [50, 95])
    row = [
        str(len(pages)),
        *(f"{value:.0f}" for value in (*times, *(1000 * np.array(cpu_seconds) / len(pages)))),
    ]
    if not directory:
        return row
    equal_counts = np.zeros(3, int)
    with pressmark.open(directory) as embedded:
        for request, actual in zip(requests, pages, strict=True):
            expected = search_page(embedded, request, options)
            is_equal = (
                actual.total == expected.total,
                actual.facets == expected.facets,
                list_top_hits(actual) == list_top_hits(expected),
            )
            equal_counts += is_equal
            if not all(is_equal):
                print(f"differs: {request} {options}, {expected.total:,} found, {is_equal}", flush=True)
    return [*row, *map(str, equal_counts)]


def main() -> None:
    parser = create_parser("cluster", __doc__)
    parser.add_argument(
        "records", type=parse_existing_path, help="binary MARC (.mrc), or JSON Lines from benchmarks.grow"
    )
    parser.add_argument("--embedded", type=Path, help="a catalogue to compare with, made if need be")
    parser.add_argument(
        "--queries", type=parse_positive_int, default=500, help="of each setting (default: 500)"
    )
    parser.add_argument("--settings", nargs="*", choices=SETTINGS, default=list(SETTINGS), metavar="NAME")
    options = parser.parse_args()

    url = f"{os.environ['PRESSMARK_CLUSTER_URL']}/{options.records.stem}"
    print(describe_machine())
    if not pressmark.exists(url):
        measure_import(url, options.records)
    if options.embedded and not pressmark.exists(options.embedded):
        pressmark.import_files(options.embedded, [options.records])
    count = options.queries * 11 // 10
    rows, results = sample_file_rows(options.records, 4 * count, options.seed), []
    for name in options.settings:
        kind, settings = SETTINGS[name]
        requests = list(islice(draw_requests(rows, kind, options.seed), count))
        results.append([name, *measure_searches(url, options.embedded, requests, settings)])
    headings = ["", "queries", "median ms", "p95 ms", "desk CPU ms", "node CPU ms"]
    print_table(headings + ["same total", "same facets", "same top ten"] * bool(options.embedded), results)


if __name__ == "__main__":
    main()
