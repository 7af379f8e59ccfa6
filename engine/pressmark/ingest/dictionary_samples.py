"""Samples a large import for its compression dictionary, which fits only records like its samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from pressmark.formats.io.batches import Batch
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.reader import read_batches
from pressmark.records.parse_results import ParseResult
from pressmark.util.process_pool import Task, TaskRunner
from pressmark.util.progress import FractionCallback

MIN_SPREAD_RECORDS = 200_000
"""From this many records on, a better dictionary is worth splitting the input twice."""
_SAMPLE_COUNT, _BATCH_STRIDE = 5_000, 10


def _parse_first(batch: Batch, count: int) -> list[ParseResult]:
    return list(islice(batch.entries(), count))


def read_spread_samples(
    paths: Sequence[Path],
    options: ReadOptions,
    record_count: float,
    run_tasks: TaskRunner[list[ParseResult]],
    report_fraction: FractionCallback,
) -> list[ParseResult]:
    """Return a few thousand results from all parts of `paths`, which hold about `record_count` records."""

    def create_tasks() -> Iterator[Task[list[ParseResult]]]:
        for batch in islice(read_batches(paths, replace(options, fulltext=None)), 0, None, _BATCH_STRIDE):
            # The callback may raise, to cancel the import.
            report_fraction(0)
            yield partial(
                _parse_first, batch, 1 + int(_SAMPLE_COUNT * _BATCH_STRIDE * batch.count / record_count)
            )

    return list(chain.from_iterable(run_tasks(create_tasks())))
