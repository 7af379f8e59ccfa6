"""Time the most expensive queries known: broad wildcards, positions of frequent words, and very long texts.

Each runs once under each selected setting, after other queries have loaded the kernels and tables.
"""

import time
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path
from benchmarks.tables import describe_machine, print_table
from benchmarks.workload import list_plain_terms

SHORT_QUERIES = (
    "*e*",
    "*a* *e* *i*",
    "*a* *e* *i* *o* *n*",
    "*a* OR *e* OR *i* OR *o* OR *t*",
    "*e* -*z* -*q* -*x* -*j*",
    "a* s* c* p* t*",
    '"s* a*"',
    '"*e* *a*"',
    "*a* NEAR/5 *e*",
    "s* NEAR/20 c*",
    "the of and in for",
    '"of the united states"',
    "the NEAR/5 of",
    'subject:="united states"',
    "teh untied staets goverment offcie",
    "call:A..Z added:..2030 year:..2030",
)
SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "grouped": {"group": "work", "closest": True, "shares": True},
    "any": {"match": "any"},
    **{name: {"ranker": name} for name in pressmark.rankers() if name != "bm25"},
}
WARM_UP_QUERIES = (
    *("annual report", "huckelberry fin", '"of a" report', "soil NEAR/3 survey", '"w* b*"', "*u* *y*"),
    "call:B..C added:..1990",
)
_LONG_QUERY_WORD_COUNT, _MAX_WORD_LENGTH = 1000, 8


def create_long_queries(catalogue: pressmark.Catalogue) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each long query."""
    patterns = (f"*{vowel}{consonant}*" for vowel, consonant in product("aeiou", "bcdfghklmnpqrstvwxyz"))
    yield "100 infix wildcards", " ".join(patterns)
    titles = (entry.record.title for entry in islice(catalogue.records(), 2 * _LONG_QUERY_WORD_COUNT))
    words = dict.fromkeys(
        word for word in list_plain_terms(" ".join(titles)) if len(word) <= _MAX_WORD_LENGTH
    )
    yield "1,000 distinct words", " ".join(islice(words, _LONG_QUERY_WORD_COUNT))


def main() -> None:
    parser = create_parser("slow_queries", __doc__)
    parser.add_argument("catalogue", type=parse_existing_path)
    parser.add_argument(
        "--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS), help="default: all"
    )
    parser.add_argument("--short", action="store_true", help="only the queries of up to five words")
    parser.add_argument("--cpu-time", action="store_true", help="measure processor time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    with pressmark.open(options.catalogue) as catalogue:

        def time_search(text: str, setting: str) -> str:
            start = clock()
            catalogue.search(text, **SETTINGS[setting])
            return f"{clock() - start:.2f}"

        print(f"{len(catalogue):,} records. {describe_machine()}")
        for text, setting in product(WARM_UP_QUERIES, options.settings):
            time_search(text, setting)
        queries = {f"`{text}`": text for text in SHORT_QUERIES}
        queries.update(() if options.short else create_long_queries(catalogue))
        rows = [
            [name, *(time_search(text, setting) for setting in options.settings)]
            for name, text in queries.items()
        ]
    print_table(["seconds", *options.settings], rows)


if __name__ == "__main__":
    main()
