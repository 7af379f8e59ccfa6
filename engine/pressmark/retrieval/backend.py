"""What a search needs from the embedded index or from a cluster."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple, Protocol

from pressmark.index.authors import Author
from pressmark.index.heading_counts import HeadingLabel, HeadingPrefix
from pressmark.index.reader import IndexReader
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.query.ast import Query
from pressmark.ranking.base import FieldIds, Ranker
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.retrieval.clauses import Clause, MatchScope
from pressmark.retrieval.facets import FacetCounts
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk.candidates import Cutoff
from pressmark.util.arrays import Array
from pressmark.util.location import Location


class TermStatistics(NamedTuple):
    """Of one term in the live records of the whole view."""

    doc_freq: int
    count_occurrences: Callable[[], Sequence[int]]
    """Returns the collection frequency by field, which few rankers need."""


class IndexStatistics(NamedTuple):
    """Of the live records of the whole view."""

    doc_count: int
    field_token_counts: Sequence[int]
    field_doc_counts: Sequence[int]
    terms: Sequence[TermStatistics]
    """In the order of the plan's terms."""


class HeadingEntry(NamedTuple):
    """A heading or a see-reference. Entries sort in filing order."""

    key: str
    target_key: str
    """For a see-reference, the filing key of the heading that it leads to. Empty for a heading."""
    doc_count: int
    text: str = ""
    """The text of a see-reference."""


class TermSource(Protocol):
    """The terms and headings of a whole view. A heading is identified by its filing key."""

    @property
    def thesaurus(self) -> ThesaurusReader | None: ...

    def filter_indexed(self, terms: Sequence[str]) -> set[str]:
        """Return a subset of `terms` such that no record has any of the others."""

    def filter_stemmed(self, terms: Sequence[str]) -> set[str]:
        """Return a subset of `terms` such that no record has any of the others, nor a form with its stem."""

    def find_similar_terms(self, term: str, edit_distance: int) -> Mapping[str, int]:
        """Return the terms at exactly `edit_distance` from `term`, with upper bounds on their `doc_freq`."""

    def scan_headings(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        """Yield the live headings from the key `start` on, or backwards from just before it."""

    def scan_references(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        """Yield likewise the thesaurus's see-references that lead to a live heading."""

    def find_top_headings(self, field: str, prefix: HeadingPrefix, limit: int) -> Mapping[str, int]:
        """Return the keys and counts of the most frequent headings, ties in filing order."""

    def find_authors(self, name_keys: Sequence[str]) -> list[list[Author]]:
        """Return for each key of `NAME_COLUMN` the authors that share it."""

    def get_heading_labels(self, headings: Sequence[tuple[str, str]]) -> list[HeadingLabel]:
        """Return the label for each pair of a field and a live heading's key."""


class WorkCounts(NamedTuple):
    """A search's total and facet counts, in works."""

    total: int
    facet_counts: FacetCounts


class WorkSource(Protocol):
    """The works of a whole view. Doc ids are those of `SearchBackend.reader`, and work ids are integers."""

    def get_work_ids(self, doc_ids: Array) -> Array:
        """Return the work id of each of `doc_ids`."""

    def get_copy_counts(self, doc_ids: Array) -> Array:
        """Return for each of `doc_ids` the copies of all its work's editions, counting at least one each."""

    def find_works(self, record: Record) -> Array:
        """Return the ids of the works that `record` would join if it were imported."""

    def load_members(self, work_ids: Array) -> Array:
        """Return the doc ids of all the records of `work_ids`, which may give the backend a new `reader`."""

    def count_works(self, plan: QueryPlan, top_docs: TopDocs, facets: Sequence[str]) -> WorkCounts:
        """Return the number of works among the matches of `plan`, and that for each value of `facets`."""

    def scan_works(self, plan: QueryPlan, top_docs: TopDocs, min_count: int) -> Iterator[list[Record]]:
        """Return a lazy iterator over the matches of each work that has `min_count` or more, in id order."""


class SearchBackend(Protocol):
    """One view of one generation, for one thread. It caches what it has looked up.

    Counts and statistics cover the whole view, and each probe is a batch that costs a cluster one round trip.
    Scoring, re-ranking and explaining run on `reader`, which holds at least the records that `load_records`
    and `retrieve` have returned so far. Their doc ids stay valid for the life of the backend.
    """

    @property
    def record_count(self) -> int: ...

    @property
    def reader(self) -> IndexReader: ...

    @property
    def terms(self) -> TermSource: ...

    @property
    def works(self) -> WorkSource: ...

    def get_matcher(self, scope: MatchScope) -> Matcher:
        """Return the matcher that evaluates clauses on `reader`."""

    def require_vectors(self) -> None:
        """Raise `CatalogueError` if the backend does not support dense retrieval."""

    def count_matches(self, clauses: Sequence[Clause], scope: MatchScope) -> list[int]:
        """Return the number of records that match each of `clauses`."""

    def probe_cooccurrence(
        self, term_groups: Sequence[Sequence[str]], field_groups: Sequence[FieldIds]
    ) -> Sequence[bool | None]:
        """Return for each of `term_groups` whether a record has all its terms, unstemmed, in one field group.

        This is a shortcut for `count_matches`. It returns None for a group where it would not be faster.
        """

    def filter_phrases(self, phrases: Sequence[tuple[str, ...]]) -> set[tuple[str, ...]]:
        """Return a subset of `phrases` such that no record has any of the others, unstemmed, in any field."""

    def count_max_overlap(self, queries: Sequence[Query], scope: MatchScope) -> int:
        """Return the greatest number of `queries` that any one record matches."""

    def find_records(self, clause: Clause, scope: MatchScope, limit: int | None) -> list[Record]:
        """Return the first `limit` records that match `clause` in id order, or all if `limit` is None."""

    def load_records(self, records: Sequence[Record | str], source: str | None = None) -> list[int]:
        """Return the doc id in `reader` of each record, or of each record id in `source`."""

    def get_statistics(self, plan: QueryPlan) -> IndexStatistics:
        """Return the statistics that a ranker needs for `plan.terms`."""

    def retrieve(
        self,
        plan: QueryPlan,
        ranker: Ranker,
        sort: str,
        top_k: int,
        facets: Sequence[str] = (),
        cutoff: Cutoff | None = None,
    ) -> TopDocs:
        """Return the first `top_k` matches in the order `sort`, with the exact total and facet counts.

        Matches that fail `cutoff` may be omitted or replaced by worse ones.
        """

    def count_preceding(self, plan: QueryPlan, ranker: Ranker, sort: str, doc_id: int) -> int:
        """Return the number of matches that `retrieve` orders before the match `doc_id`."""

    def scan_records(
        self, plan: QueryPlan, ranker: Ranker, sort: str, rank_top: Callable[[int], Array]
    ) -> Iterator[StoredRecord]:
        """Return a lazy iterator over every match. `rank_top(k)` gives the first `k` doc ids, re-ranked."""


class Searcher(Protocol):
    """An open view of a catalogue. Threads may share it, since each operation gets its own backend."""

    @property
    def location(self) -> Location: ...

    @property
    def name(self) -> str: ...

    @property
    def view(self) -> str: ...

    @property
    def record_count(self) -> int: ...

    @property
    def generation(self) -> int: ...

    @property
    def updated(self) -> datetime: ...

    @property
    def export_dates(self) -> Mapping[str, date]: ...

    @property
    def is_published(self) -> bool: ...

    def is_stale(self) -> bool:
        """Return whether opening the catalogue again would show another generation or other vectors."""

    def run[Result](self, operation: Callable[[SearchBackend], Result], cache_key: Hashable = None) -> Result:
        """Return `operation(backend)` for one consistent generation, calling it again if that is replaced.

        Consecutive operations of a thread with an equal `cache_key` may share the backend's caches.
        """

    def close(self) -> None:
        """Release the files or connections. `run` then raises `CatalogueError`."""
