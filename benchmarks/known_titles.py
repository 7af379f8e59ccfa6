"""How often typing a main title puts a record with that title first, in Pressmark and in tantivy.

A main title ends at the first colon, semicolon or line break. Titles are the same if their letters and
digits are, whatever their case and accents. Pressmark runs with its defaults. tantivy needs every word,
stems them, and has the field weights of the other benchmarks.
"""

import csv
import random
import re
import tempfile
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rmarc
from tantivy import Document, Index, SchemaBuilder

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.marc import Row, read_records, to_row
from benchmarks.tables import describe_machine, print_table
from benchmarks.workload import WEIGHTS

TitleSearch = Callable[[str], str]


def get_main_title(title: str) -> str:
    return re.split(r"[:;\r\n]", title, maxsplit=1)[0].strip()


def to_alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _make_title_key(title: str) -> str:
    return to_alphanumeric(get_main_title(title))


def _read_marc_title(record: Any) -> str:
    """Many records leave out the colon before the subtitle, $b."""
    subfields = (
        item for field in record.get_fields("245") for item in field.subfields if item.code in "abnp"
    )
    return " ".join(f": {item.value}" if item.code == "b" else item.value for item in subfields).rstrip(
        " ,./"
    )


def _read_rows(file: Path) -> list[Row]:
    if file.suffix != ".csv":
        return [to_row(record) | {"title": _read_marc_title(record)} for record in read_records(file, rmarc)]
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return [row | {"subject": row.get("subjects", "")} for row in csv.DictReader(lines)]


def _create_pressmark_search(catalogue: pressmark.Catalogue, rows: list[Row]) -> TitleSearch:
    # The file's own title is judged where the id leads to it, since an import removes line breaks.
    titles = {row["id"]: row["title"] for row in rows}

    def find_first_title(text: str) -> str:
        hits = catalogue.search(text, limit=1, facets=()).hits
        return titles.get(hits[0].record.id, hits[0].record.title) if hits else ""

    return find_first_title


def _create_tantivy_search(rows: list[Row]) -> TitleSearch:
    builder = SchemaBuilder()
    for name in WEIGHTS:
        builder.add_text_field(name, stored=name == "title", tokenizer_name="en_stem")
    index = Index(builder.build())
    with index.writer(256_000_000, 1) as writer:
        for row in rows:
            writer.add_document(Document(**{name: row[name] for name in WEIGHTS if name in row}))
    index.reload()
    reader = index.searcher()

    def find_first_title(text: str) -> str:
        words = " ".join(re.findall(r"[^\W_]+", text.lower()))
        query = index.parse_query(words, list(WEIGHTS), WEIGHTS, conjunction_by_default=True)
        hits = reader.search(query, 1).hits
        return str(reader.doc(hits[0][1]).get_first("title")) if hits else ""

    return find_first_title


def _list_misses(find_first_title: TitleSearch, titles: list[str]) -> list[tuple[str, str]]:
    pairs = ((title, find_first_title(title)) for title in titles)
    return [(title, first) for title, first in pairs if _make_title_key(title) != _make_title_key(first)]


def main() -> None:
    parser = create_parser("known_titles", __doc__)
    add = parser.add_argument
    add(
        "file",
        type=parse_existing_path,
        help="binary MARC 21, or a .csv with id and title columns; not compressed",
    )
    add("--catalogue", type=parse_existing_path, help="one that holds just this file, to save importing it")
    add("--titles", type=parse_positive_int, default=1000, help="of each kind (default: 1,000)")
    add("--misses", type=int, default=10, metavar="N", help="list N of Pressmark's misses (default: 10)")
    options = parser.parse_args()

    rows = _read_rows(options.file)
    titles = [get_main_title(row["title"]) for row in rows if _make_title_key(row["title"])]
    random.Random(options.seed).shuffle(titles)
    samples = {
        "random titles": titles[: options.titles],
        "of one or two words": [title for title in titles if len(title.split()) <= 2][: options.titles],
    }
    print(f"{len(rows):,} records, seed {options.seed}. {describe_machine()}")
    table, missed = [], []
    search_tantivy = _create_tantivy_search(rows)
    with tempfile.TemporaryDirectory() as work:
        directory = options.catalogue or Path(work, "catalogue")
        if not options.catalogue:
            pressmark.import_files(directory, [options.file])
        with pressmark.open(directory, view="staff") as catalogue:
            search_pressmark = _create_pressmark_search(catalogue, rows)
            for name, sample in samples.items():
                pressmark_misses, tantivy_misses = (
                    _list_misses(search_pressmark, sample),
                    _list_misses(search_tantivy, sample),
                )
                hit_rates = (
                    f"{1 - len(item) / len(sample):.1%}" if sample else ""
                    for item in (pressmark_misses, tantivy_misses)
                )
                table.append([name, f"{len(sample):,}", *hit_rates])
                missed += pressmark_misses[: options.misses]
    print_table([options.file.name, "titles", "Pressmark", "tantivy"], table)
    if missed:
        print_table(
            ["typed", "first instead"], [[query[:70], get_main_title(first)[:70]] for query, first in missed]
        )


if __name__ == "__main__":
    main()
