"""What the benchmarks run in fresh processes. Each job imports only what it needs."""

import sys
import time
from pathlib import Path


def build_index(name: str, records: str, work: str) -> None:
    terms = Path(work, "terms", "terms.jsonl")
    if name == "terms":
        from benchmarks.terms import write_terms

        terms.parent.mkdir()
        write_terms(Path(records), terms)
    else:
        from benchmarks.engines import load_engine

        load_engine(name).build_index(Path(records), terms, Path(work, name))


def open_catalogue(directory: str) -> None:
    start = time.perf_counter()
    import pressmark

    with pressmark.open(directory) as catalogue:
        len(catalogue)
        print(time.perf_counter() - start)
        catalogue.search("annual report")
        print(time.perf_counter() - start)


def import_marc(route: str, marc: str, directory: str) -> None:
    from benchmarks.marc_imports import ROUTES

    Path(f"{directory}.count").write_text(str(ROUTES[route](Path(marc), Path(directory))), encoding="ascii")


if __name__ == "__main__":
    {"build": build_index, "open": open_catalogue, "import": import_marc}[sys.argv[1]](*sys.argv[2:])
