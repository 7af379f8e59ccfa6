"""Time every kind of search on any catalogue, to find the slow corners.

The queries are drawn from the catalogue's own records. Each feature gets a freshly opened catalogue, so its
first call pays for whatever tables it needs.
"""

import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import pressmark
from benchmarks import indexes
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.processes import create_command
from benchmarks.tables import describe_machine, print_table

Feature = Callable[["pressmark.Catalogue", "pressmark.Record"], object]

_EXPORTED_COUNT = 10_000
_CITATION_WORDS = 50


def _get_title_words(record: pressmark.Record, count: int = 3) -> str:
    words = [word.strip(",.:;()[]\"'").lower() for word in record.title.split()]
    return " ".join([word for word in words if word.isalnum()][:count]) or record.title[:2]


def _format_citation(record: pressmark.Record) -> str:
    parts = (*record.author, record.title, *record.publisher, *record.series, *record.subject, *record.notes)
    return " ".join(". ".join(parts).split()[: _CITATION_WORDS - 5]) + f" ({record.year}), vol. 3, pp. 7-19"


def _create_search(text: Callable[[pressmark.Record], str] = _get_title_words, **options: Any) -> Feature:
    return lambda catalogue, record: catalogue.search(text(record), **options)


def _search_filters_only(catalogue: pressmark.Catalogue, record: pressmark.Record) -> object:
    return catalogue.search("", filters={"language": record.language, "year": (1950, None)})


def list_features() -> Iterator[tuple[str, Feature]]:
    yield "three words", _create_search()
    yield "with explanations", _create_search(explain=True)
    yield "any of three words", _create_search(match="any")
    yield "one word", _create_search(lambda record: _get_title_words(record, 1))
    yield "topic profile", _create_search(profile="topic")
    yield (
        "topic profile, eight words",
        _create_search(lambda record: _get_title_words(record, 8), profile="topic"),
    )
    yield from ((f"ranker {name}", _create_search(ranker=name)) for name in pressmark.rankers())
    for key in pressmark.SORT_KEYS[1::2]:
        yield f"any word, by {key}", _create_search(match="any", sort=key)
    yield "subject and author facets", _create_search(facets=["subject", "author"])
    yield "the same, any word", _create_search(facets=["subject", "author"], match="any")
    yield "any word, from result 10,000", _create_search(match="any", offset=10_000)
    yield "filters only", _search_filters_only
    yield "NOT only", _create_search(lambda record: f"NOT {_get_title_words(record, 1)}")
    yield "a phrase", _create_search(lambda record: f'"{_get_title_words(record)}"')
    yield "NEAR/5", _create_search(lambda record: " NEAR/5 ".join(_get_title_words(record, 2).split()))
    yield (
        "a wildcard inside a word",
        _create_search(lambda record: f"{(word := _get_title_words(record, 1))[:1]}?{word[2:]}"),
    )
    yield "a pasted citation", _create_search(_format_citation)
    yield "more like this", lambda catalogue, record: catalogue.similar(record)
    yield (
        "relevance feedback",
        lambda catalogue, record: catalogue.search(_get_title_words(record), relevant=[record]),
    )
    yield "ways out", lambda catalogue, record: catalogue.ways_out(f"{_get_title_words(record)} zebra")


def _time_call(call: Callable[..., object], *arguments: object, **options: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def _sample_records(catalogue: pressmark.Catalogue, count: int, seed: int) -> list[pressmark.Record]:
    offsets = random.Random(seed).choices(range(len(catalogue)), k=count)
    return [catalogue.search("", offset=offset, limit=1, facets=()).hits[0].record for offset in offsets]


def _time_exports(catalogue: pressmark.Catalogue) -> Iterator[list[str]]:
    records = list(islice(catalogue.records(), _EXPORTED_COUNT))
    with tempfile.TemporaryDirectory() as directory:
        for name in pressmark.export_formats():
            yield [
                name,
                f"{len(records) / _time_call(pressmark.export, records, Path(directory, name), name):,.0f}",
            ]


def _time_commands(directory: Path, text: str, run_count: int) -> Iterator[list[str]]:
    for arguments in (["--help"], ["search", directory, text]):
        line = create_command("pressmark", *arguments)
        runs = [_time_call(subprocess.run, line, capture_output=True, check=True) for _ in range(run_count)]
        yield [f"pressmark {arguments[0]}", f"{median(runs):.2f}"]


def main() -> None:
    parser = create_parser("features", __doc__)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument("--view", choices=("public", "staff"), default="public")
    parser.add_argument(
        "--queries", type=parse_positive_int, default=60, help="for each feature (default: 60)"
    )
    parser.add_argument("--only", help="time just the features whose names have this text")
    options = parser.parse_args()

    pressmark.warm_up()
    indexes.preload_files(options.catalogue)
    with pressmark.open(options.catalogue, options.view) as catalogue:
        print(f"{len(catalogue):,} records, seed {options.seed}. {describe_machine()}")
        records = _sample_records(catalogue, options.queries + 1, options.seed)
    table = []
    for name, feature in list_features():
        if (options.only or "") in name:
            with pressmark.open(options.catalogue, options.view) as catalogue:
                first, *times = (1000 * _time_call(feature, catalogue, record) for record in records)
            figures = (np.mean(times), np.percentile(times, 95), max(times), first)
            table.append([name, *(f"{value:,.1f}" for value in figures)])
    print_table(["ms", "mean", "p95", "max", "first call"], table)
    if not options.only:
        with pressmark.open(options.catalogue, options.view) as catalogue:
            print_table(["export", "records a second"], _time_exports(catalogue))
        commands = _time_commands(options.catalogue, _get_title_words(records[0]), min(options.queries, 5))
        print_table(["command", "seconds"], commands)


if __name__ == "__main__":
    main()
