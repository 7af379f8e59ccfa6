"""A workload that calls every kernel the way that users' imports and searches do, so that each is compiled.

To cover a new kernel, add the public operation that reaches it.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from pressmark.catalogue.catalogue import Catalogue
from pressmark.catalogue.catalogue import open as open_catalogue
from pressmark.catalogue.operations import delete_records, import_files, rebuild
from pressmark.dense.ann_index import AnnIndex, binarize_vectors
from pressmark.formats.exporter import export

_RECORD_COUNT = 55_000
"""Enough matches for every top-k pruning strategy."""
_WORD_FRACTIONS = {"the": 0.99, "of": 0.95, "history": 0.3, "natural": 0.05, "survey": 0.005}
_EXPORT_SUFFIXES = {"marc": "mrc", "marcxml": "xml", "csv": "csv"}
_QUERIES = (
    "",
    "the",
    "the of",
    "history of the",
    "natural history survey",
    "natural histroy",
    '"history of the" natural',
    '"of the"',
    '"hist* of"',
    "history NEAR/3 natural",
    "t* NEAR/3 of",
    "hist* OR *tur* OR surv?y",
    "history NOT title:natural",
    "term1 the NOT title:history",
    "subject:* year:1900..1950",
    "marc.245a:history",
)
_LONG_QUERY = " ".join(["the", *(f"term{index}" for index in range(100))])


def _write_records(path: Path, record_count: int) -> Path:
    """Write `record_count` JSON Lines records, with terms of every frequency, to `path`, and return it."""
    generator = random.Random(0)

    def generate_text() -> str:
        words = [word for word, fraction in _WORD_FRACTIONS.items() if generator.random() < fraction]
        words += generator.choices([*words, f"term{generator.randrange(1000)}"], k=generator.randrange(1, 4))
        return " ".join(generator.sample(words, len(words)))

    records = [
        {
            "id": str(index),
            "title": generate_text(),
            "subject": generate_text(),
            "author": f"Name{index % 100}, A.",
            "year": 1900 + index % 100,
            "access": "public" if index % 100 else "staff",
        }
        for index in range(record_count)
    ]
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return path


def _run_searches(catalogue: Catalogue) -> None:
    """Run each kind of query, ranking, ordering and suggestion on `catalogue`."""
    for query in _QUERIES:
        for match in ("all", "any"):
            catalogue.search(query, match=match, facets=("language", "year", "subject"), shares=True)
            catalogue.search(query, match=match, group="work", closest=True, filters={"year": (1910, None)})
        for ranker in ("bm25", "lm-dirichlet", "tfidf"):
            catalogue.search(query, match="any", ranker=ranker, facets=())
        catalogue.search(query, sort="title", offset=100)
    catalogue.search(_LONG_QUERY, match="any")
    record = catalogue.search("natural history", profile="topic").hits[0].record
    catalogue.explain("natural history", record)
    catalogue.similar(record)
    catalogue.complete("natural h")
    catalogue.browse("subject", "h")


def _search_vectors() -> None:
    """Search the nearest-neighbour index directly, since a catalogue's vectors would need a model."""
    vectors, centre = np.eye(64, dtype=np.float32), [0.0] * 64
    AnnIndex([binarize_vectors(vectors, centre)], len(vectors), centre).search(vectors[0], None, 2)


def warm_up_kernels(directory: Path, sample_files: Sequence[Path]) -> None:
    """Build, change and search a catalogue in the empty `directory`, beginning with `sample_files`."""
    _search_vectors()
    location = directory / "catalogue"
    import_files(location, sample_files)
    with open_catalogue(location) as catalogue:
        _run_searches(catalogue)
        records = list(catalogue.records())
    for file_format, suffix in _EXPORT_SUFFIXES.items():
        export(records, path := directory / f"{file_format}.{suffix}", file_format)
        import_files(location, path, source=file_format)
    rebuild(location)
    # The second import adds a small segment, and the deletion changes the large one.
    for source, record_count in (("large", _RECORD_COUNT), ("small", 100)):
        import_files(location, _write_records(directory / f"{source}.jsonl", record_count), source=source)
    delete_records(location, ["1"], source="large")
    with open_catalogue(location) as catalogue:
        _run_searches(catalogue)
