"""How well records are grouped into works, and how fast a grouped page is.

`links` removes every link between formats (MARC 776) and counts the linked pairs that the descriptions alone
join again, beside a plain key of the title and first author. `sample` prints random groups for a reader to
judge. `speed` times grouped and ungrouped pages of queries drawn from the catalogue's own records.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec.structs import replace

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.tables import describe_machine, print_table
from pressmark.analysis.sort_keys import make_title_key
from pressmark.analysis.work_links import list_identifiers, list_references
from pressmark.index.work_hashes import compute_work_hashes
from pressmark.index.work_table import WorkTable, split_by_work


def group_records(records: Sequence[pressmark.Record]) -> list[int]:
    """Return the work id of each of `records`."""
    rows = list(map(compute_work_hashes, records))
    entries = np.fromiter(chain.from_iterable(rows), np.int64)
    docs, order = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows))), entries.argsort()
    work_ids: list[int] = WorkTable(entries[order], docs[order], len(rows)).work_ids.tolist()
    return work_ids


def find_linked_pairs(records: Sequence[pressmark.Record]) -> set[tuple[int, int]]:
    """Return the pairs of indexes into `records` of which one links to the other."""
    owners = defaultdict(list)
    for index, record in enumerate(records):
        for identifier in list_identifiers(record):
            owners[identifier].append(index)
    return {
        (min(index, owner), max(index, owner))
        for index, record in enumerate(records)
        for reference in list_references(record)
        for owner in owners.get(reference, ())
        if owner != index
    }


def measure_links(catalogue: pressmark.Catalogue, _: argparse.Namespace) -> None:
    records = [stored.record for stored in catalogue.records()]
    pairs = find_linked_pairs(records)
    keys_by_method: dict[str, Sequence[object]] = {
        "Pressmark": group_records([replace(record, format_links=()) for record in records]),
        "Title and first author": [
            tuple(map(make_title_key, (item.title, *item.author[:1]))) for item in records
        ],
    }
    rows = []
    for method, keys in keys_by_method.items():
        count = sum(keys[first] == keys[second] for first, second in pairs)
        rows.append((method, f"{len(pairs):,}", f"{count:,}", f"{count / max(len(pairs), 1):.1%}"))
    print_table(("Links removed", "Linked pairs", "Joined again", "Share"), rows)


def print_sample(catalogue: pressmark.Catalogue, arguments: argparse.Namespace) -> None:
    records = [stored.record for stored in catalogue.records()]
    groups = [
        [records[index] for index in indexes]
        for indexes in split_by_work(np.array(group_records(records)), 2)
    ]
    print(f"{len(groups):,} works have several records, {sum(map(len, groups)):,} in all.")
    sample = random.Random(arguments.seed).sample(groups, min(arguments.count, len(groups)))
    for number, group in enumerate(sample, 1):
        print(f"\n{number}.")
        for record in group:
            parts = (
                record.id,
                record.title,
                *record.author[:1],
                record.year,
                record.edition,
                record.shelf_mark,
            )
            print("  ", " | ".join(filter(None, parts)))


def draw_queries(catalogue: pressmark.Catalogue, count: int, seed: int) -> dict[str, list[str]]:
    """Return by kind `count` queries made from records at random places in the title index."""
    rng, records = random.Random(seed), list[pressmark.Record]()
    while len(records) < count:
        headings = catalogue.browse("title", "".join(rng.choices("aeioubcdfghlmnprstw", k=4)), after=20)
        hits = (
            catalogue.search(rng.choice(headings).text, plain=True, facets=(), limit=1).hits
            if headings
            else ()
        )
        records += [hit.record for hit in hits]
    titles = [record.title.split() for record in records]
    return {
        "One title word": [rng.choice(words) for words in titles],
        "Two title words": [" ".join(words[:2]) for words in titles],
        "Main title": [record.title.partition(":")[0] for record in records],
        "First author": [record.author[0] for record in records if record.author],
        "Everything": [""] * 20,
    }


def measure_speed(catalogue: pressmark.Catalogue, arguments: argparse.Namespace) -> None:
    queries_by_kind = draw_queries(catalogue, arguments.count, arguments.seed)
    with pressmark.open(catalogue.path) as other:
        other.search(group="work")
    start_time = time.perf_counter()
    total = catalogue.search(group="work").total
    print(f"{describe_machine()}\n{len(catalogue):,} records, {total:,} works.")
    print(f"The first grouped page, which builds the table, takes {time.perf_counter() - start_time:.2f} s.")
    rows = []
    for kind, queries in queries_by_kind.items():
        cells = []
        for group in (None, "work"):
            times = [
                min(catalogue.search(query, plain=True, group=group).milliseconds for _ in range(2))
                for query in queries
            ]
            cells += [f"{value:.1f}" for value in np.percentile(times or [0], (50, 95))]
        rows.append((kind, *cells))
    print_table(("Page with facets, ms", "Records p50", "Records p95", "Works p50", "Works p95"), rows)


def main() -> None:
    measures = {"links": measure_links, "sample": print_sample, "speed": measure_speed}
    parser = create_parser("works", __doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument(
        "--count", type=parse_positive_int, default=200, help="groups or queries (default: 200)"
    )
    arguments = parser.parse_args()
    with pressmark.open(arguments.catalogue) as catalogue:
        measures[arguments.measure](catalogue, arguments)


if __name__ == "__main__":
    main()
