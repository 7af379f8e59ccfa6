"""The `SearchBackend` of the embedded index, whose reader holds the whole view."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress

import numpy as np
from msgspec.structs import replace

from pressmark.backends.local.term_source import LocalTermSource
from pressmark.index.kernels import cooccurrence
from pressmark.index.kernels.term_lookup import encode_null_terminated
from pressmark.index.reader import IndexReader
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.query.ast import PhraseQuery, Query, TermQuery
from pressmark.ranking.base import ALL_FIELDS, FieldIds, Ranker
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.retrieval.backend import IndexStatistics, TermStatistics
from pressmark.retrieval.clauses import Clause, MatchScope
from pressmark.retrieval.collector import collect_top_docs, count_preceding_docs
from pressmark.retrieval.facets import count_facets
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk.candidates import Cutoff
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled
lazy from pressmark.backends.local.work_source import LocalWorkSource

_MAX_CACHED_DOC_FREQS, _MAX_CACHED_PHRASE_LENGTH = 20_000, 4
_SINGLE_FIELD_MASKS = bytes(1 << field for field in ALL_FIELDS)
_OUTCOMES = {cooccurrence.ABSENT: False, cooccurrence.UNDECIDED: None, cooccurrence.PRESENT: True}


@cache
def _make_field_masks(field_groups: tuple[FieldIds, ...]) -> bytes:
    return bytes(sum(1 << field for field in fields) for fields in field_groups)


def _is_dictionary_entry(clause: Clause) -> bool:
    """Return whether `clause` is a term, or a phrase as short as a split word or initials."""
    return isinstance(clause, TermQuery) or (
        isinstance(clause, PhraseQuery) and len(clause.terms) <= _MAX_CACHED_PHRASE_LENGTH
    )


class LocalSearchBackend:
    """Serves one operation. Its matchers cache the postings and bitmaps that the operation reads."""

    def __init__(self, reader: IndexReader, thesaurus: ThesaurusReader | None) -> None:
        self.reader, self.record_count = reader, reader.snapshot.live_count
        self.terms = LocalTermSource(reader, thesaurus)
        self._matcher: Matcher | None = None

    @property
    def works(self) -> LocalWorkSource:
        return LocalWorkSource(self.reader)

    def get_matcher(self, scope: MatchScope) -> Matcher:
        self._matcher = self._matcher or Matcher(self.reader, scope)
        return self._matcher.for_scope(scope)

    def require_vectors(self) -> None:
        """The embedded index supports dense retrieval."""

    def count_matches(self, clauses: Sequence[Clause], scope: MatchScope) -> list[int]:
        if not clauses:
            return []
        matcher, counts = self.get_matcher(scope), []
        # Feedback and expansion count the same terms, and splits of them, in search after search.
        doc_freqs: dict[Clause, int] = self.reader.get_cached(("doc freqs", scope), dict)
        if len(doc_freqs) > _MAX_CACHED_DOC_FREQS:
            doc_freqs.clear()
        for clause in clauses:
            is_cached = _is_dictionary_entry(clause)
            if (count := doc_freqs.get(clause) if is_cached else None) is None:
                check_cancelled()
                count = matcher.count_matches(clause)
                if is_cached:
                    doc_freqs[clause] = count
            counts.append(count)
        return counts

    def probe_cooccurrence(
        self, term_groups: Sequence[Sequence[str]], field_groups: Sequence[FieldIds]
    ) -> Sequence[bool | None]:
        outcomes = self._probe(term_groups, _make_field_masks(tuple(field_groups)), are_phrases=False)
        return [_OUTCOMES[outcome] for outcome in outcomes]

    def filter_phrases(self, phrases: Sequence[tuple[str, ...]]) -> set[tuple[str, ...]]:
        outcomes = self._probe(phrases, _SINGLE_FIELD_MASKS, are_phrases=True)
        return set(compress(phrases, outcomes))

    def _probe(self, term_groups: Sequence[Sequence[str]], masks: bytes, *, are_phrases: bool) -> list[int]:
        """Return the outcome of `probe_term_groups` for each of `term_groups`, over all segments."""
        keys = encode_null_terminated([term for terms in term_groups for term in (*terms, "")])
        outcomes = np.zeros(len(term_groups), np.int64)
        for segment in self.reader.segments:
            dictionary = segment.term_dictionary
            live_docs = self.reader.snapshot.live_docs[segment.bitmap_slice]
            cooccurrence.probe_term_groups(
                *(keys, masks, are_phrases, dictionary.terms.text, dictionary.terms.offsets),
                *(dictionary.list_starts, dictionary.list_table, segment.postings, live_docs, outcomes),
            )
        outcome_list: list[int] = outcomes.tolist()
        return outcome_list

    def count_max_overlap(self, queries: Sequence[Query], scope: MatchScope) -> int:
        return self.get_matcher(scope).count_max_overlap(queries)

    def find_records(self, clause: Clause, scope: MatchScope, limit: int | None) -> list[Record]:
        return self.reader.snapshot.read_records(self.get_matcher(scope).find_first_docs(clause, limit))

    def load_records(self, records: Sequence[Record | str], source: str | None = None) -> list[int]:
        return [self.reader.get_doc_id(record, source) for record in records]

    def get_statistics(self, plan: QueryPlan) -> IndexStatistics:
        matcher = self.get_matcher(plan.scope)
        postings = [matcher.get_postings(term.leaf) for term in plan.terms]
        token_counts, doc_counts = self.reader.get_cached(
            "field totals", self.reader.snapshot.field_totals.tolist
        )
        terms = [TermStatistics(item.doc_freq, item.get_total_freqs) for item in postings]
        return IndexStatistics(self.record_count, token_counts, doc_counts, terms)

    def retrieve(
        self,
        plan: QueryPlan,
        ranker: Ranker,
        sort: str,
        top_k: int,
        facets: Sequence[str] = (),
        cutoff: Cutoff | None = None,
    ) -> TopDocs:
        check_cancelled()
        top_docs = collect_top_docs(self.get_matcher(plan.scope), plan, ranker, sort, top_k, cutoff)
        if not facets:
            return top_docs
        return replace(
            top_docs,
            facet_counts=count_facets(self.reader, top_docs.matching_docs, top_docs.total_hits, facets),
        )

    def count_preceding(self, plan: QueryPlan, ranker: Ranker, sort: str, doc_id: int) -> int:
        return count_preceding_docs(self.retrieve(plan, ranker, sort, 0), sort, doc_id)

    def scan_records(
        self, plan: QueryPlan, ranker: Ranker, sort: str, rank_top: Callable[[int], Array]
    ) -> Iterator[StoredRecord]:
        return map(self.reader.snapshot.read_stored, map(int, rank_top(self.record_count)))
