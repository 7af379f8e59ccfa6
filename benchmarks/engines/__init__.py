"""One module an engine. Each has the same three functions:

- `build_index(records, terms, directory)` makes its index;
- `list_variants()` names the ways in which it is timed, the main one first;
- `create_searcher(directory, variant, weights)` opens the index and returns a `Search`.
"""

import importlib
from types import ModuleType

ENGINES = ("pressmark", "tantivy", "tantivy_unstemmed", "fts5", "whoosh", "pisa")
PAGE_ENGINES = ("tantivy", "fts5", "whoosh")
STEMMED_ENGINES = (*PAGE_ENGINES, "pisa")


def load_engine(engine: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.with_{engine}")
