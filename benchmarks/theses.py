"""Import and search a directory of full-length theses, each made of real abstracts drawn at random.

DIRECTORY has collections in BEIR's layout, which supply the abstracts. The catalogue is left in WORK.
"""

import gzip
import random
import shutil
import time
from pathlib import Path

import msgspec
import numpy as np

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.processes import get_directory_size, measure_process
from benchmarks.tables import describe_machine, format_megabytes, print_table

_QUERY_COUNT = 100


def _read_abstracts(directory: Path) -> list[str]:
    lines = (line for file in sorted(directory.glob("*/corpus.jsonl.gz")) for line in gzip.open(file))  # noqa: SIM115
    return [text for line in lines if len((text := msgspec.json.decode(line)["text"]).split()) > 30]


def _write_theses(directory: Path, abstracts: list[str], theses: int, pages: int, rng: random.Random) -> int:
    """Return the number of words. A page is two abstracts."""
    directory.mkdir(parents=True)
    lengths, words = [len(text.split()) for text in abstracts], 0
    for number in range(theses):
        drawn = rng.choices(range(len(abstracts)), k=2 * pages)
        words += sum(lengths[index] for index in drawn)
        text = (f"{abstracts[a]}\n{abstracts[b]}" for a, b in zip(drawn[::2], drawn[1::2], strict=True))
        (directory / f"thesis_{number}.txt").write_text("\f".join(text), encoding="utf-8")
    return words


def main() -> None:
    parser = create_parser("theses", __doc__)
    parser.add_argument("directory", type=parse_existing_path)
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="a new directory")
    parser.add_argument("--theses", type=parse_positive_int, default=10_000, help="default: 10,000")
    parser.add_argument("--pages", type=parse_positive_int, default=130, help="default: 130")
    options = parser.parse_args()

    rng, abstracts = random.Random(options.seed), _read_abstracts(options.directory)
    documents, directory = options.work / "documents", options.work / "catalogue"
    words = _write_theses(documents, abstracts, options.theses, options.pages, rng)
    cost = measure_process("pressmark", "import", directory, documents)
    shutil.rmtree(documents)
    table = [
        ["import, seconds", f"{cost.seconds:,.0f}"],
        ["peak MB", format_megabytes(cost.peak_bytes)],
        ["MB on disk", format_megabytes(get_directory_size(directory))],
    ]
    with pressmark.open(directory) as catalogue:
        print(f"{len(catalogue):,} theses, {words:,} words. {describe_machine()}")
        for kind, quote in (("three words", ""), ("a phrase", '"')):
            times = []
            for text in rng.choices(abstracts, k=_QUERY_COUNT + 1):
                query = " ".join([word.lower() for word in text.split() if word.isalpha()][10:13])
                start = time.perf_counter()
                catalogue.search(quote + query + quote)
                times.append(1000 * (time.perf_counter() - start))
            table.append(
                [f"{kind}, median and p95 ms", "{:,.0f}, {:,.0f}".format(*np.percentile(times[1:], [50, 95]))]
            )
    print_table(["", ""], table)


if __name__ == "__main__":
    main()
