"""Search by meaning: the approximate index's recall, and the time and memory of a results page.

    recall CATALOGUE RECORDS   against exact search, with and without filters
    page CATALOGUE RECORDS     a page under the meaning profile, the query's encoding included
    known CATALOGUE            how often a record's title or ISBN puts such a record first
    grow CATALOGUE ENCODED     replace CATALOGUE's vectors by ones grown from those of ENCODED

Queries are drawn from RECORDS, JSON Lines from benchmarks.grow. A grown vector is 70% of one real vector and
30% of another. It stands in for hours of encoding, and says nothing about its record.
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.grow import SWAP_PROBABILITY
from benchmarks.known_titles import get_main_title, to_alphanumeric
from benchmarks.tables import format_megabytes, print_table
from benchmarks.workload import FACETS, PAGE_SIZE, Request, count_records, draw_requests, sample_rows
from pressmark import Record
from pressmark.dense import vector_store as vectors
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.models.passage_encoder import normalize_vectors, quantize_vectors
from pressmark.dense.vector_files import VectorRows, write_vector_file
from pressmark.dense.vector_searcher import get_vector_searcher
from pressmark.index.kernels import bitsets as bitmaps
from pressmark.index.snapshot import DiskSnapshot
from pressmark.query.filters import FilterSet
from pressmark.retrieval.filters import compute_filter_bitmap

_FILTERS: dict[str, dict[str, Any]] = {
    "none": {},
    "English, from 1990": {"language": ["eng"], "year": (1990, None)},
    "up to 1979": {"year": (None, 1979)},
    "2000 to 2004": {"year": (2000, 2004)},
    "not English": {"-language": ["eng"]},
}
_WARM_UP_COUNT = 20
_KNOWN: dict[str, tuple[Callable[[Record], str], Callable[[str, Record], bool]]] = {
    "whole title": (
        lambda record: record.title,
        lambda text, first: to_alphanumeric(text) == to_alphanumeric(first.title),
    ),
    "main title": (
        lambda record: get_main_title(record.title),
        lambda text, first: (
            to_alphanumeric(text)
            in (to_alphanumeric(first.title), to_alphanumeric(get_main_title(first.title)))
        ),
    ),
    "ISBN": (lambda record: next(iter(record.isbn), ""), lambda text, first: text in first.isbn),
}


def _draw_requests(options: argparse.Namespace, count: int) -> list[Request]:
    rows = sample_rows(options.other, count_records(options.other), 4 * count, options.seed)
    return list(islice(draw_requests(rows, "any", options.seed), count))


def measure_recall(options: argparse.Namespace) -> None:
    """A record that ties with the exact tenth counts as found."""
    with pressmark.open(options.catalogue) as catalogue:
        reader, depth, table = (
            catalogue._searcher.run(lambda backend: backend.reader),
            pressmark.profiles()["meaning"].meaning.nearest,
            [],
        )
        if not (searcher := get_vector_searcher(reader)):
            raise SystemExit(f"Run `pressmark embed` on {options.catalogue} first.")
        encoder = BI_ENCODERS.load(searcher.encoding.model)
        queries = [encoder.encode_query(request.text) for request in _draw_requests(options, options.queries)]
        for name, filters in _FILTERS.items():
            passing, allowed = (
                compute_filter_bitmap(reader, FilterSet.parse(filters).filters),
                reader.snapshot.live_docs,
            )
            allowed, shares = allowed if passing is None else allowed & passing, []
            for query in queries if allowed.any() else ():
                found, exact = (
                    searcher.find_nearest(query, allowed, depth, exact=is_exact)[1]
                    for is_exact in (False, True)
                )
                shares.append(
                    [np.count_nonzero(found[:k] >= exact[:k][-1]) / len(exact[:k]) for k in (10, depth)]
                )
            if shares:
                table.append(
                    [
                        name,
                        f"{searcher.is_encoded(bitmaps.to_doc_ids(allowed)).sum():,}",
                        *(f"{x:.3f}" for x in np.mean(shares, axis=0)),
                    ]
                )
    print_table(["Filter", "encoded records", "recall@10", f"recall@{depth}"], table)


def measure_page(options: argparse.Namespace) -> None:
    """Own memory is without mapped files' pages, which the system can drop. Only Linux tells them apart."""
    requests, process, table = _draw_requests(options, options.queries + _WARM_UP_COUNT), psutil.Process(), []
    for profile in ("topic", "meaning"):
        with pressmark.open(options.catalogue) as catalogue:
            times, sizes = [], []
            for item in requests:
                filters = (
                    {"language": [item.language], "year": (item.first_year, None)} if item.language else {}
                )
                start = time.process_time()
                found = catalogue.search(
                    item.text, profile=profile, filters=filters, facets=FACETS, limit=PAGE_SIZE
                )
                times.append((found.milliseconds, 1000 * (time.process_time() - start)))
                memory = process.memory_info()
                sizes.append((memory.rss - getattr(memory, "shared", 0), memory.rss))
            print(
                f"`{profile}`: {len(catalogue):,} records, of which it lacks vectors for {found.unencoded:,}"
            )
        clock, processor = np.array(times[_WARM_UP_COUNT:]).T
        figures = clock.mean(), np.percentile(clock, 95), processor.mean(), np.percentile(processor, 95)
        table.append(
            [f"`{profile}`", *(f"{x:.0f}" for x in figures), *map(format_megabytes, np.max(sizes, axis=0))]
        )
    print_table(["Profile", "mean ms", "p95", "processor, mean", "p95", "own MB", "with mapped files"], table)


def measure_known_items(options: argparse.Namespace) -> None:
    """Titles are the same if their letters and digits are."""
    table = []
    with pressmark.open(options.catalogue) as catalogue:
        snapshot = catalogue._searcher.run(lambda backend: backend.reader).snapshot
        docs = np.random.default_rng(options.seed).permutation(bitmaps.to_doc_ids(snapshot.live_docs))
        for kind, (get_query, is_match) in _KNOWN.items():
            texts = (get_query(snapshot.read_stored(doc).record) for doc in docs.tolist())
            queries, shares = list(islice(filter(None, texts), options.queries)), []
            for profile in ("topic", "meaning"):
                pages = (catalogue.search(text, profile=profile, limit=1, facets=()) for text in queries)
                is_correct = [
                    any(is_match(text, hit.record) for hit in item.hits)
                    for text, item in zip(queries, pages, strict=True)
                ]
                shares.append(f"{sum(is_correct):,}")
            table.append([kind, f"{len(queries):,}", *shares])
    print_table(["Typed", "records", "first under `topic`", "under `meaning`"], table)


def grow_vectors(options: argparse.Namespace) -> None:
    manifest, parts = vectors.open_vector_files(options.other, "public")
    if not manifest:
        raise SystemExit(f"Run `pressmark embed` on {options.other} first.")
    real = np.concatenate(
        [normalize_vectors(part.read_vectors(np.arange(part.entry.rows))) for part in parts]
    )
    real, start = real.astype(np.float32), time.perf_counter()
    directory: Path = options.catalogue
    digests = np.concatenate(
        [item.digests for item in DiskSnapshot.open_current(directory, "public").segments]
    )
    first, second = np.random.default_rng(options.seed).integers(len(real), size=(2, len(digests)))

    def mix_vectors(rows: np.ndarray) -> np.ndarray:
        return quantize_vectors(
            (1 - SWAP_PROBABILITY) * real[first[rows]] + SWAP_PROBABILITY * real[second[rows]]
        )

    with vectors.lock_vector_writer(directory):
        entry = write_vector_file(
            directory, manifest.encoding, True, [VectorRows(digests, digests, mix_vectors)], lambda: None
        )
        vectors.commit_vectors(directory, "dense", vectors.VectorManifest(manifest.encoding, (entry,)))
    seconds = time.perf_counter() - start
    size = format_megabytes(entry.checksum.size)
    print(f"{entry.rows:,} vectors from {len(real):,}: {size} MB in {seconds:.0f} s")


def main() -> None:
    jobs = {
        "recall": measure_recall,
        "page": measure_page,
        "known": measure_known_items,
        "grow": grow_vectors,
    }
    parser = create_parser("meaning", __doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("job", choices=jobs)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument("other", type=parse_existing_path, metavar="RECORDS|ENCODED", nargs="?")
    parser.add_argument("--queries", type=parse_positive_int, default=300, help="default: 300")
    options = parser.parse_args()
    if (options.job == "known") == bool(options.other):
        parser.error("known takes only the catalogue, and the other jobs take two paths")
    jobs[options.job](options)


if __name__ == "__main__":
    main()
