"""How often the right title comes first for nine kinds of query, most of them with one flaw.

The queries come from main titles of three to eight words among the catalogue's own records, which the other
engines index too. A hit is right if it has the same main title. Pressmark runs with its defaults.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from statistics import fmean

import numpy as np

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.known_item_engines import index_in_meilisearch, index_in_tantivy
from benchmarks.known_item_queries import KnownItemQuery, QueryGenerator, make_title_identity
from benchmarks.known_titles import TitleSearch
from benchmarks.marc import Row
from benchmarks.tables import describe_machine, print_table
from benchmarks.workload import WEIGHTS

_WARM_UP_COUNT = 5


def create_row(record: pressmark.Record) -> Row:
    """Return the searched fields of `record`, with its first author's surname and its year."""
    surname = next((person.family for person in record.contributors[:1] if person.kind == "person"), "")
    year = record.years[0] if record.years and record.years[0] == record.years[1] else ""
    return {name: getattr(record, name) for name in WEIGHTS} | {"surname": surname, "year": year}


def measure_engine(
    find_first_title: TitleSearch, queries: Mapping[str, Sequence[KnownItemQuery]], miss_count: int
) -> tuple[list[float], list[float]]:
    """Return by kind the percentage of right first hits and the p95 in ms. Print `miss_count` misses."""
    percentages, latencies = [], []
    for kind, sample in queries.items():
        misses, milliseconds = [], []
        for query in sample:
            start_time = time.perf_counter()
            title = find_first_title(query.text)
            milliseconds.append(1000 * (time.perf_counter() - start_time))
            if make_title_identity(title) != query.expected:
                misses.append(f"{kind}: {query.text!r} gave {title[:80]!r}, not {query.expected}")
        percentages.append(100 * (1 - len(misses) / len(sample)))
        latencies.append(float(np.percentile(milliseconds, 95)))
        for line in misses[:miss_count]:
            print(line)
    return percentages, latencies


def main() -> None:
    parser = create_parser("known_items", __doc__)
    add = parser.add_argument
    add("catalogue", type=parse_existing_path)
    add("--queries", type=parse_positive_int, default=150, help="of each kind (default: 150)")
    add("--records", type=parse_positive_int, metavar="N", help="draw queries from the first N records only")
    add("--tantivy", action="store_true", help="also measure tantivy")
    add("--meilisearch", type=parse_existing_path, metavar="EXECUTABLE", help="also measure Meilisearch")
    add("--misses", type=int, default=0, metavar="N", help="list N of Pressmark's misses of each kind")
    options = parser.parse_args()

    with ExitStack() as stack:
        catalogue = stack.enter_context(pressmark.open(options.catalogue))
        print(f"{len(catalogue):,} records, seed {options.seed}. {describe_machine()}")
        rows = [create_row(stored.record) for stored in islice(catalogue.records(), options.records)]
        generator = QueryGenerator(rows, options.seed)
        samples = {kind: generator.generate_queries(kind, options.queries) for kind in generator.kinds}
        queries = {kind: sample for kind, sample in samples.items() if sample}

        def find_first_title(text: str) -> str:
            return next((hit.record.title for hit in catalogue.search(text).hits), "")

        for kind in queries:
            for query in generator.generate_queries(kind, _WARM_UP_COUNT):
                find_first_title(query.text)
        percentages, latencies = measure_engine(find_first_title, queries, options.misses)
        results = {"Pressmark": percentages}
        if options.tantivy:
            results["tantivy"], _ = measure_engine(index_in_tantivy(rows), queries, 0)
        if options.meilisearch:
            search = stack.enter_context(index_in_meilisearch(rows, options.meilisearch))
            results["Meilisearch"], _ = measure_engine(search, queries, 0)
    results["Pressmark, p95 ms"] = latencies
    print_table(
        ["right title first, %", *queries, "mean"],
        ([name, *(f"{value:.1f}" for value in (*row, fmean(row)))] for name, row in results.items()),
    )


if __name__ == "__main__":
    main()
