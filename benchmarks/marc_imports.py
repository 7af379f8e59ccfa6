"""Routes from a MARC file to something searchable. Each returns how many records it holds in the end."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.marc import read_rows


def _import_with_pressmark(marc: Path, directory: Path) -> int:
    import pressmark

    pressmark.import_files(directory, [marc])
    with pressmark.open(directory, view="staff") as catalogue:
        return len(catalogue)


def _import_with_tantivy(library: str, marc: Path, directory: Path) -> int:
    """With tantivy's own English stemmer and as many threads as it likes. It keeps no original bytes."""
    from tantivy import Document, Index

    from benchmarks.engines.with_tantivy import create_schema_builder

    schema = (
        create_schema_builder("en_stem")
        .add_text_field("call_number", tokenizer_name="raw", index_option="basic")
        .build()
    )
    directory.mkdir()
    index = Index(schema, str(directory))
    writer = index.writer(512_000_000)
    for row in read_rows(marc, importlib.import_module(library)):
        decade = {"decade": row["year"] // 10 * 10} if "year" in row else {}
        document = Document.from_dict(row | decade, schema)
        document.add_bytes("record", msgspec.json.encode(row))
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index.searcher().num_docs


ROUTES: dict[str, Callable[[Path, Path], int]] = {
    "Pressmark": _import_with_pressmark,
    "pymarc + tantivy": partial(_import_with_tantivy, "pymarc"),
    "rmarc + tantivy": partial(_import_with_tantivy, "rmarc"),
}
