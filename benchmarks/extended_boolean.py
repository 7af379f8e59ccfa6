"""Mean average precision of p-norm and of strict Boolean on the Boolean queries of the CISI collection.

DIRECTORY holds corpus.jsonl.gz and qrels/test.tsv in BEIR's layout, and the collection's own CISI.BLN.
"""

import argparse
import csv
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pressmark
from benchmarks.arguments import parse_existing_path
from benchmarks.tables import print_table

_DEPTH = 1000
_SYSTEMS: dict[str, dict[str, Any]] = {
    "boolean, in order of id": {"ranker": "boolean"},
    "the Boolean matches, ranked by bm25": {"ranker": "bm25"},
    "pnorm": {"ranker": "pnorm"},
    **{f"pnorm, p = {p}": {"ranker": "pnorm", "params": {"p": p}} for p in (1, 5, 10)},
}


def _parse_clause(token: str, rest: Iterator[str]) -> str:
    if not token.startswith("#"):
        return token.strip("'")
    parts = [_parse_clause(child, rest) for child in iter(rest.__next__, ")")]
    return f"(NOT {parts[0]})" if token == "#not" else f"({f' {token[1:].upper()} '.join(parts)})"


def parse_boolean_queries(text: str) -> dict[str, str]:
    """From SMART's prefix form, `#q1= #and ('a', #or ('b', 'c'));`, to Pressmark's syntax."""
    queries = {}
    for number, body in re.findall(r"#q(\d+)\s*=([^;]*);", text):
        tokens = iter(re.findall(r"#\w+|'[^']*'|\)", body))
        queries[number] = _parse_clause(next(tokens), tokens)
    return queries


def compute_average_precision(ranked: Sequence[str], relevant: set[str]) -> float:
    ranks = [rank for rank, record_id in enumerate(ranked, 1) if record_id in relevant]
    return sum(relevant_count / rank for relevant_count, rank in enumerate(ranks, 1)) / len(relevant)


def _read_judgments(file: Path) -> dict[str, set[str]]:
    relevant = defaultdict(set)
    with file.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if int(row["score"]) > 0:
                relevant[row["query-id"]].add(row["corpus-id"])
    return relevant


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extended_boolean", description=__doc__)
    parser.add_argument("directory", type=parse_existing_path)
    directory = parser.parse_args().directory
    queries = parse_boolean_queries((directory / "CISI.BLN").read_text(encoding="ascii"))
    relevant = _read_judgments(directory / "qrels" / "test.tsv")

    def score_query(catalogue: pressmark.Catalogue, number: str, options: dict[str, Any]) -> float:
        page = catalogue.search(queries[number], profile="textbook", facets=(), limit=_DEPTH, **options)
        return compute_average_precision([hit.record.id for hit in page.hits], relevant[number])

    with tempfile.TemporaryDirectory() as work:
        pressmark.import_files(Path(work, "cisi"), [directory / "corpus.jsonl.gz"])
        with pressmark.open(Path(work, "cisi")) as catalogue:
            results = {
                name: [score_query(catalogue, number, options) for number in queries]
                for name, options in _SYSTEMS.items()
            }
    strict = next(iter(results.values()))
    rows = []
    for name, precisions in results.items():
        gains = [precision - baseline for precision, baseline in zip(precisions, strict, strict=True)]
        rows.append(
            [
                name,
                f"{fmean(precisions):.4f}",
                sum(gain > 0 for gain in gains),
                sum(gain < 0 for gain in gains),
            ]
        )
    print_table([f"{len(queries)} queries, top {_DEPTH:,}", "MAP", "better than boolean", "worse"], rows)


if __name__ == "__main__":
    main()
