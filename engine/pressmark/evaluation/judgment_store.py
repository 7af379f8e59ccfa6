"""A library's judgments and checks: one JSON file, outside the index, with record IDs and no titles."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

import msgspec
lazy from filelock import FileLock

from pressmark.errors import CatalogueError
from pressmark.evaluation.qrels import MAX_GRADE, JudgedQuery, Judgments
from pressmark.store.manifest import read_manifest
from pressmark.util.files import write_atomic
from pressmark.util.location import LocationLike, get_data_directory, locate

_LOCK_TIMEOUT_SECONDS = 10


class RelevanceCheck(msgspec.Struct, frozen=True):
    """The expectation that a record ranks in the top `within` for `query`."""

    query: str
    source: str
    id: str
    within: int = 1


class JudgmentStore(msgspec.Struct):
    """The content of the file, unfiltered. `evaluation.visibility` restricts it to a view."""

    judgments: Judgments = msgspec.field(default_factory=Judgments)
    checks: list[RelevanceCheck] = []
    public_queries: list[str] = []
    """The query texts that were entered in the public view, with normalised whitespace."""

    def mark_public(self, text: str) -> None:
        """Record that the query `text` was entered in the public view."""
        if (normalized := " ".join(text.split())) not in self.public_queries:
            self.public_queries.append(normalized)

    def find_query_id(self, query: JudgedQuery) -> str | None:
        """Return the ID of the stored query with the same text as `query`, ignoring whitespace, or None."""
        terms = query.text.split()
        for query_id, stored in self.judgments.queries.items():
            if stored.text.split() == terms:
                return query_id
        return None

    def add_query(self, query: JudgedQuery, preferred_id: str = "") -> dict[str, int]:
        """Store `query` if it is new, under `preferred_id` or a number, and return its mutable grades."""
        queries, query_id = self.judgments.queries, self.find_query_id(query)
        if query_id is None:
            candidates = chain([preferred_id], map(str, count(len(queries) + 1)))
            query_id = next(candidate for candidate in candidates if candidate and candidate not in queries)
            queries[query_id] = query
        return self.judgments.grades.setdefault(query_id, {})


def _get_store_path(catalogue: LocationLike) -> Path:
    if isinstance(location := locate(catalogue), Path):
        read_manifest(location)
    return get_data_directory(location) / "librarian" / "relevance.json"


def read_judgment_store(catalogue: LocationLike) -> JudgmentStore:
    """Return the store of `catalogue`, which is empty if it has no file."""
    file = _get_store_path(catalogue)
    try:
        store = msgspec.json.decode(file.read_bytes(), type=JudgmentStore)
        if not all(
            0 <= grade <= MAX_GRADE for grades in store.judgments.grades.values() for grade in grades.values()
        ):
            raise ValueError(f"a grade is not from 0 to {MAX_GRADE}")
    except FileNotFoundError:
        return JudgmentStore()
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise CatalogueError(
            t"{file} cannot be read ({error}). Restore it from a backup, or move it away."
        ) from error
    return store


@contextmanager
def edit_judgment_store(catalogue: LocationLike) -> Iterator[JudgmentStore]:
    """Lock and yield the current store of `catalogue`, then save it atomically."""
    file = _get_store_path(catalogue)
    try:
        file.parent.mkdir(exist_ok=True)
        with FileLock(file.with_suffix(".lock"), timeout=_LOCK_TIMEOUT_SECONDS):
            yield (store := read_judgment_store(catalogue))
            write_atomic(file, msgspec.json.format(msgspec.json.encode(store), indent=1))
    except OSError as error:
        raise CatalogueError(t"{file} cannot be saved: {error.strerror or error}") from error


def add_judgments(catalogue: LocationLike, added: Judgments) -> int:
    """Add the judgments `added` and return how many were new. Existing grades are never changed."""
    new_count = 0
    with edit_judgment_store(catalogue) as store:
        for query_id, query in added.get_judged_queries().items():
            grades = store.add_query(query, query_id)
            new_count += len(added.grades[query_id].keys() - grades.keys())
            grades |= added.grades[query_id] | grades
    return new_count
