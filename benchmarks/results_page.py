"""Time a results page in Pressmark, tantivy, SQLite FTS5 and Whoosh: in one run, on one thread, uncached.

A page is a query over five weighted fields, a language and year filter on one query in three, the exact
total, four facets and the top 20 stored records. Pressmark's "default" is `search(text)` as people call it,
with the planner and all the fields of the default profile. Phrases and two-letter truncations are compared
with tantivy alone, and the top 20 without facets or filters with PISA. Indexes are built in WORK, and reused
if they are there.
"""

import argparse
import time
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pressmark
from benchmarks import indexes
from benchmarks.arguments import (
    add_workload_arguments,
    create_parser,
    parse_existing_path,
    parse_positive_int,
)
from benchmarks.comparison import Runner, compare_runners, have_same_counts
from benchmarks.comparison_tables import print_builds, print_slowest, print_times
from benchmarks.engines import ENGINES, PAGE_ENGINES, load_engine
from benchmarks.engines.with_pressmark import PROFILE_VARIANTS
from benchmarks.tables import describe_machine
from benchmarks.terms import LANGUAGE
from benchmarks.workload import (
    FIELDS,
    NO_FACETS,
    WEIGHTS,
    Kind,
    Request,
    count_records,
    draw_requests,
    sample_rows,
)


class _Workload(NamedTuple):
    title: str
    kind: Kind
    peers: tuple[str, ...]
    is_bare: bool = False
    """Without facets or filters."""


_WORKLOADS = {
    "all": _Workload("all words", "all", PAGE_ENGINES),
    "any": _Workload("any word", "any", PAGE_ENGINES),
    "bare": _Workload("any word, bare top 20", "any", ("pisa",), is_bare=True),
    "phrase": _Workload("phrases", "phrase", ("tantivy_unstemmed",)),
    "truncation": _Workload("two-letter truncations", "truncation", ("tantivy_unstemmed",)),
}
_MAX_RECORDS_FOR_WHOOSH = 100_000
_CHECKED_QUERY_COUNT = 100
_FIRST_USE_QUERIES = (
    ("the", "of", "and"),
    ("anual", "reprot", "zzyzx"),
    ("mariana", "islands"),
    ("public", "health", "service"),
)
"""They load what pruning, corrections and names need, which a small random warm-up may not reach."""
# The default profile also finds other spellings, p-norm takes any word as a match, and PISA has no total.
_INCOMPARABLE = (*PROFILE_VARIANTS, "pnorm", "pisa")


def _parse_options() -> argparse.Namespace:
    parser = create_parser("results_page", __doc__)
    add_workload_arguments(parser)
    add = parser.add_argument
    add(
        "--catalogue", type=parse_existing_path, help="Pressmark's, if the records have been imported already"
    )
    add("--kinds", nargs="+", choices=_WORKLOADS, default=list(_WORKLOADS), help="of query (default: all)")
    add("--engines", nargs="+", choices=ENGINES, help="default: all, but Whoosh only up to 100,000 records")
    add("--rankers", nargs="*", metavar="NAME", help="Pressmark's, besides bm25 (default: all)")
    add(
        "--variants",
        nargs="*",
        metavar="NAME",
        help='default: "default" "no planner" "added evidence" "no facets" "combined field"',
    )
    add("--fts5-queries", type=parse_positive_int, default=60, help="default: 60")
    add("--whoosh-queries", type=parse_positive_int, default=20, help="default: 20")
    add("--weights", nargs=len(FIELDS), type=float, metavar="W", help=f"of {', '.join(FIELDS)}")
    add("--cpu-time", action="store_true", help="measure processor time, for a busy machine")
    add("--slowest", type=int, default=5, metavar="N", help="list the first engine's N slowest queries")
    add("--rebuild", nargs="+", choices=("terms", *ENGINES), default=[], help="do not reuse these")
    add("--build-only", action="store_true")
    return parser.parse_args()


def _get_index_directory(engine: str, options: argparse.Namespace) -> Path:
    return options.catalogue if engine == "pressmark" and options.catalogue else options.work / engine


def _select_variants(engine: str, workload: _Workload, options: argparse.Namespace) -> list[str]:
    if workload.is_bare and engine == "pressmark":
        return [NO_FACETS]
    main_variant, *others = load_engine(engine).list_variants()

    def is_selected(variant: str) -> bool:
        selection = options.rankers if variant in pressmark.rankers() else options.variants
        return selection is None or variant in selection

    return [main_variant, *filter(is_selected, others)]


def _create_runners(engines: list[str], workload: _Workload, options: argparse.Namespace) -> list[Runner]:
    weights = dict(zip(FIELDS, options.weights, strict=True)) if options.weights else WEIGHTS
    weights = {name: weight for name, weight in weights.items() if weight}
    runners = []
    for engine in engines:
        indexes.preload_files(directory := _get_index_directory(engine, options))
        query_count = min(options.queries, getattr(options, f"{engine}_queries", options.queries))
        for variant in _select_variants(engine, workload, options):
            search = load_engine(engine).create_searcher(directory, variant, weights)
            is_comparable = variant not in _INCOMPARABLE and engine not in _INCOMPARABLE
            runners.append(Runner(f"{engine}, {variant}", search, query_count, is_comparable))
    return runners


def _find_disagreements(runners: list[Runner], requests: list[Request]) -> list[str]:
    """Among English records every engine has the same terms, so totals and facets must agree exactly."""
    comparable = [runner for runner in runners if runner.is_comparable]
    if len(comparable) < 2:
        return []
    first, *others = comparable
    english = [
        replace(request, language=LANGUAGE, first_year=request.first_year or 1) for request in requests
    ]
    expected = [first.search(request) for request in english]
    return [
        f"{runner.name} counts otherwise than {first.name} for: {request}"
        for runner in others
        for request, response in zip(english[: runner.request_count // 2 + 1], expected, strict=False)
        if not have_same_counts(runner.search(request), response)
    ]


def _run_workload(
    workload: _Workload, engines: list[str], requests: list[Request], options: argparse.Namespace
) -> list[str]:
    """Print the times of `engines` for `requests`, and return the disagreements between their counts."""
    if workload.is_bare:
        requests = [Request(request.words, request.kind) for request in requests]
    # Every eleventh warms up, so that both lists have the same mix of common and rare words.
    warm_up, timed = requests[::11], [request for index, request in enumerate(requests) if index % 11]
    if not timed:
        raise SystemExit("There are too few different records to draw queries from.")
    if workload.kind in ("all", "any"):
        warm_up[:0] = [Request(words, workload.kind) for words in _FIRST_USE_QUERIES]
    # Opened afresh, so that nothing looked up for the same words in another run is cached.
    runners = _create_runners(engines, workload, options)
    results = compare_runners(
        runners, warm_up, timed, time.process_time if options.cpu_time else time.perf_counter
    )
    print_times(workload.title, runners, results)
    print_slowest(timed, results, options.slowest)
    return _find_disagreements(runners, timed[:_CHECKED_QUERY_COUNT])


def _list_default_engines(record_count: int) -> list[str]:
    """pyterrier-pisa has wheels for Linux alone."""
    is_omitted = {"whoosh": record_count > _MAX_RECORDS_FOR_WHOOSH, "pisa": not find_spec("pyterrier_pisa")}
    return [name for name in ENGINES if not is_omitted.get(name)]


def main() -> None:
    options = _parse_options()
    total = count_records(options.records)
    selected = options.engines or _list_default_engines(total)
    engines_by_workload = {
        name: [engine for engine in ("pressmark", *_WORKLOADS[name].peers) if engine in selected]
        for name in options.kinds
    }
    engines = [name for name in ENGINES if any(name in names for names in engines_by_workload.values())]
    print(f"{total:,} records, seed {options.seed}. {describe_machine()}")
    built = [name for name in engines if not (name == "pressmark" and options.catalogue)]
    print_builds(indexes.prepare_indexes(built, options.records, options.work, options.rebuild), total)
    if options.build_only:
        return

    count = options.queries + options.queries // 10 + 1
    rows = sample_rows(options.records, total, 4 * count * len(_WORKLOADS), options.seed)
    disagreements = []
    for index, (name, workload) in enumerate(_WORKLOADS.items()):
        if names := engines_by_workload.get(name):
            # Each workload has its own records, so that the process has seen none of its queries.
            requests = draw_requests(rows[index :: len(_WORKLOADS)], workload.kind, options.seed)
            disagreements += _run_workload(workload, names, list(islice(requests, count)), options)
    if "pressmark" in engines:
        opened, page = indexes.time_cold_start(_get_index_directory("pressmark", options))
        print(
            f"\nA fresh process has the catalogue open in {opened:.3f} s, and a first page in {page:.2f} s."
        )
    if disagreements:
        raise SystemExit("\n".join([*disagreements[:20], f"Counts differ {len(disagreements):,} times."]))
    print("\nAmong English records, all the totals and facet counts checked agree.")


if __name__ == "__main__":
    main()
