"""Time completion, browse, spelling, explanation and why-not, with the default profile, on one thread.

The catalogue is built in WORK, or reused from benchmarks.results_page.
"""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

import pressmark
from benchmarks import indexes
from benchmarks.arguments import add_workload_arguments, create_parser
from benchmarks.marc import Row
from benchmarks.tables import describe_machine, print_table
from benchmarks.workload import count_records, draw_requests, list_plain_terms, sample_rows

Task = tuple[str, Callable[[], object]]
"""The query, and the call to time, which returns a true value if it has a result of the expected kind."""

_WARM_UP_COUNT = 20


def _draw_prefixes(rows: list[Row], fields: tuple[str, ...], rng: random.Random) -> Iterator[tuple[str, str]]:
    for row in rows:
        field = rng.choice([name for name in fields if row.get(name)])
        heading = row["title"] if field == "title" else rng.choice(row[field])
        yield field, heading[: rng.randint(2, 15)]


def _create_completion_tasks(
    catalogue: pressmark.Catalogue, rows: list[Row], rng: random.Random
) -> Iterator[Task]:
    for _, text in _draw_prefixes(rows, ("title", "author", "subject"), rng):
        yield text, partial(catalogue.complete, text)


def _create_browse_tasks(
    catalogue: pressmark.Catalogue, rows: list[Row], rng: random.Random
) -> Iterator[Task]:
    for field, text in _draw_prefixes(rows, pressmark.HEADING_FIELDS, rng):
        yield f"{field}: {text}", partial(catalogue.browse, field, text, before=10, after=40)


def misspell_word(word: str, rng: random.Random) -> str:
    """Return `word` with one letter deleted, doubled or transposed with the next."""
    index = rng.randrange(len(word) - 1)
    head, letter, following, tail = word[:index], word[index], word[index + 1], word[index + 2 :]
    return head + rng.choice((following, letter * 2 + following, following + letter)) + tail


def _create_spelling_tasks(
    catalogue: pressmark.Catalogue, rows: list[Row], rng: random.Random
) -> Iterator[Task]:
    for row in rows:
        words = list_plain_terms(row["title"])[: rng.randint(1, 4)]
        if long_indexes := [index for index, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
            index = rng.choice(long_indexes)
            text = " ".join([*words[:index], misspell_word(words[index], rng), *words[index + 1 :]])
            yield text, partial(catalogue.spellings, text)


def _is_explained(catalogue: pressmark.Catalogue, text: str, record_id: str, matched: bool) -> bool:
    # With no named match mode, the planner would omit the word that the record lacks, or show the nearest.
    return catalogue.explain(text, record_id, match=None if matched else "all").matched == matched


def _create_explanation_tasks(
    catalogue: pressmark.Catalogue, rows: list[Row], rng: random.Random
) -> Iterator[Task]:
    """Of a record that the words came from, wherever it ranks, and with no search before it."""
    for row in rows:
        for request in draw_requests([row], "all", rng.getrandbits(32)):
            yield request.text, partial(_is_explained, catalogue, request.text, row["id"], matched=True)


def _create_why_not_tasks(
    catalogue: pressmark.Catalogue, rows: list[Row], rng: random.Random
) -> Iterator[Task]:
    """A record's own words, and one from another record."""
    for row in rows:
        unrelated_terms = list_plain_terms(rng.choice(rows)["title"])[-1:]
        for request in draw_requests([row], "all", rng.getrandbits(32)):
            text = " ".join([*request.words, *unrelated_terms])
            yield text, partial(_is_explained, catalogue, text, row["id"], matched=False)


_TASKS = {
    "completion": _create_completion_tasks,
    "browse": _create_browse_tasks,
    "spelling": _create_spelling_tasks,
    "explanation": _create_explanation_tasks,
    "why-not": _create_why_not_tasks,
}


def _time_tasks(tasks: list[Task]) -> list[object]:
    milliseconds, has_result = [], []
    for _, call in tasks:
        start = time.perf_counter()
        has_result.append(bool(call()))
        milliseconds.append(1000 * (time.perf_counter() - start))
    first, times = milliseconds[0], milliseconds[_WARM_UP_COUNT:]
    if not times:
        raise SystemExit("There are too few different records to draw queries from.")
    figures = (np.mean(times), np.percentile(times, 95), max(times), first)
    slowest = tasks[_WARM_UP_COUNT + int(np.argmax(times))][0]
    return [len(times), sum(has_result[_WARM_UP_COUNT:]), *(f"{value:,.2f}" for value in figures), slowest]


def main() -> None:
    parser = create_parser("reference_desk", __doc__)
    add_workload_arguments(parser)
    parser.add_argument("--tasks", nargs="+", choices=_TASKS, default=list(_TASKS))
    options = parser.parse_args()

    total, count = count_records(options.records), _WARM_UP_COUNT + options.queries
    print(f"{total:,} records, seed {options.seed}. {describe_machine()}")
    indexes.prepare_indexes(["pressmark"], options.records, options.work, [])
    indexes.preload_files(options.work / "pressmark")
    rows = sample_rows(options.records, total, 3 * count, options.seed)
    table = []
    for name in options.tasks:
        with pressmark.open(options.work / "pressmark") as catalogue:
            # The dict drops a text that comes twice, which a cache could answer.
            tasks = dict(_TASKS[name](catalogue, rows, random.Random(options.seed)))
            table.append([name, *_time_tasks(list(islice(tasks.items(), count)))])
    print_table(["", "calls", "answered", "mean ms", "p95 ms", "most ms", "first call ms", "slowest"], table)


if __name__ == "__main__":
    main()
