"""Decide for each entry of a list whether the catalogue holds it."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import batched
from string.templatelib import Template
from typing import Literal, NamedTuple, Unpack

from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.identifiers import IDENTIFIER_LABELS, find_holdings
from pressmark.collection.list_files import ListEntry
from pressmark.collection.matching.candidates import CandidateFinder
from pressmark.collection.matching.references import (
    CitationReference,
    Description,
    RecordReference,
    Reference,
    may_have_title,
)
from pressmark.collection.output.tables import Table
from pressmark.collection.selection import SUMMARY_HEADINGS, RecordSummary, create_request
from pressmark.collection.similarity import (
    Agreement,
    compare_names,
    compare_titles,
    make_edition_key,
    parse_title,
    split_name,
    split_words,
)
from pressmark.collection.workers import CatalogueReference, get_worker_reference, open_in_worker
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.query.ast import AndQuery, Query, YearRangeQuery
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.process_pool import open_task_runner
from pressmark.util.progress import ProgressCallback, track_stage

type MatchStatus = Literal["held", "other_edition", "uncertain", "not_held"]

MATCH_LABELS: dict[MatchStatus, str] = {
    "held": tr_noop(t"Held"),
    "other_edition": tr_noop(t"Held in another edition"),
    "uncertain": tr_noop(t"Uncertain"),
    "not_held": tr_noop(t"Not held"),
}
"""From the strongest claim to the weakest."""

_PROGRESS_INTERVAL = 20
_TASK_SIZE, _MIN_PARALLEL_ENTRIES = 200, 2_000
_MAX_COMPARED_VALUES = 6
_MAX_UNEXPLAINED_WORDS = 2
_TEXT_TYPES = frozenset(("Book", "Thesis", "Report", "Manuscript", "Microform", "Audiobook"))
_PART_TYPES = frozenset(("Article", "Chapter", "Conference paper"))
_OTHER_FORMATS = frozenset(("Audiobook", "E-book", "Large print", "Braille", "Microform"))


class ListMatch(NamedTuple):
    entry: ListEntry
    status: MatchStatus
    evidence: str
    records: Sequence[RecordSummary] = ()
    """Those that `evidence` is about, best first. For "not_held", any that were ruled out."""


class _Verdict(NamedTuple):
    status: MatchStatus
    evidence: str
    record: Record
    agreement: int = 0


@dataclass(frozen=True, slots=True)
class MatchReport:
    rows: Sequence[ListMatch]

    @property
    def counts(self) -> dict[MatchStatus, int]:
        """The number of rows with each status."""
        return dict.fromkeys(MATCH_LABELS, 0) | Counter(row.status for row in self.rows)

    def to_table(self) -> Table:
        """Return one row for each entry, with its best record and the ids of any others."""
        labels = {status: translate_text(label) for status, label in MATCH_LABELS.items()}
        rows = [
            (
                *(entry.location, entry.text, labels[status], evidence),
                *(records[0] if records else RecordSummary()),
                "; ".join(record.id for record in records[1:]),
            )
            for entry, status, evidence, records in self.rows
        ]
        caption = ". ".join(f"{labels[status]}: {count:,}" for status, count in self.counts.items())
        keys = [[record.key for record in row.records] for row in self.rows]
        headings = t"Row", t"Entry", t"Result", t"Evidence", *SUMMARY_HEADINGS, t"Other ids"
        return Table(tr(t"List match"), tuple(map(tr, headings)), rows, caption, keys)


def _compare_title(reference: Reference, record: Record) -> tuple[Agreement, Description | None]:
    """Return the best agreement with any title of `record`, and the description that has it."""
    best: tuple[Agreement, Description | None] = Agreement.NONE, None
    own_titles = [(record.title, record.nonfiling), *((title, 0) for title in record.parallel_title)]
    other_titles = [(title, 0) for title in record.other_title[:_MAX_COMPARED_VALUES]]
    for index, (text, nonfiling) in enumerate(own_titles + other_titles):
        if may_have_title(reference, text) and (
            description := reference.describe(title := parse_title(text, nonfiling))
        ):
            agreement = compare_titles(description.title, title)
            # Other titles include those of series, contents and related works.
            agreement = agreement if index < len(own_titles) else min(agreement, Agreement.PARTIAL)
            if best[1] is None or agreement > best[0]:
                best = agreement, description
    return best


def _compare_authors(description: Description, record: Record) -> Agreement:
    names = record.author[:_MAX_COMPARED_VALUES]
    return max(compare_names(words, name) for words in description.authors for name in names)


def _may_be_other_fragment(description: Description, record: Record) -> bool:
    """Return whether a citation's short title may be only the end of its title, or part of a body's name.

    It may if `record` does not account for the words that lead up to it. A body's name is weaker evidence
    than a person's, so with that `record` must account for the whole citation.
    """
    if description.title.is_distinctive or not description.authors:
        return False
    words, persons = description.authors[0], [name for name in record.author if split_name(name)[0]]
    if any(compare_names(words, name) >= Agreement.MISSPELT for name in persons):
        words = description.leading_words
    known = split_words(
        " ".join((record.title, record.place, *record.author, *record.publisher, *record.series))
    )
    return len(set(words).difference(known, STOP_WORDS)) > _MAX_UNEXPLAINED_WORDS


def _get_kind(types: tuple[str, ...]) -> str:
    if _TEXT_TYPES.intersection(types) or not types:
        return "text"
    return "part" if _PART_TYPES.intersection(types) else types[0]


def _find_edition_difference(description: Description, record: Record, has_isbn: bool) -> str:
    """Return how `record` is known to differ from the requested edition, or "" if it is not."""
    if description.language and record.language and description.language not in record.language:
        return tr(t"another language")
    if has_isbn and record.isbn:
        return tr(t"another ISBN")
    if description.edition and make_edition_key(description.edition) != make_edition_key(record.edition):
        return tr(t"the edition {record.edition}") if record.edition else tr(t"no edition statement")
    if description.year and record.years and not record.years[0] <= description.year <= record.years[1]:
        return tr(t"the date {record.year}")
    if description.types and (formats := _OTHER_FORMATS & (set(description.types) ^ set(record.type))):
        return tr(t"another format ({min(formats)})")
    return tr(t"no such ISBN") if has_isbn and not (description.year and record.years) else ""


def _judge_description(reference: Reference, record: Record) -> _Verdict | None:
    """Return what `record` shows about `reference` by its title and author, or None if it is unrelated."""
    title_agreement, description = _compare_title(reference, record)
    if not (title_agreement and description):
        return None
    has_authors = bool(description.authors and record.author)
    author_agreement = _compare_authors(description, record) if has_authors else Agreement.NONE
    title = t"Same title" if title_agreement == Agreement.EXACT else t"Similar title"

    def create_verdict(status: MatchStatus, evidence: Template) -> _Verdict:
        return _Verdict(status, tr(evidence), record, title_agreement + author_agreement)

    if author_agreement < Agreement.MISSPELT and title_agreement < Agreement.EXACT:
        is_possible = title_agreement == Agreement.MISSPELT and (author_agreement or not has_authors)
        return (
            create_verdict("uncertain", t"{title}, and the author is not confirmed") if is_possible else None
        )
    if has_authors and author_agreement < Agreement.MISSPELT:
        if isinstance(reference, CitationReference) and not author_agreement:
            # The matching part may be the name of the citation's author, publisher or journal.
            return None
        is_possible = author_agreement or description.title.is_distinctive
        return create_verdict("uncertain" if is_possible else "not_held", t"{title}, but another author")
    if not (has_authors or (description.title.is_distinctive and not description.authors)):
        return create_verdict("uncertain", t"{title}, and no author to compare")
    agreed = {Agreement.EXACT: t"{title}, same author", Agreement.MISSPELT: t"{title}, similar author"}.get(
        author_agreement, title
    )
    is_doubtful = isinstance(reference, CitationReference) and _may_be_other_fragment(description, record)
    if title_agreement == Agreement.PARTIAL or is_doubtful:
        return create_verdict("uncertain", t"{agreed}: it may be another volume or work")
    kinds = _get_kind(description.types), _get_kind(record.type)
    if kinds[0] != kinds[1] and (description.types or kinds[1] == "Video") and record.type:
        return create_verdict("uncertain", t"{agreed}, but it is of the type {record.type[0]}")
    has_isbn = not reference.problem and any(field == "isbn" for field, _ in reference.identifiers)
    if difference := _find_edition_difference(description, record, has_isbn):
        return create_verdict("other_edition", t"{agreed}, with {difference}")
    return create_verdict("held", agreed)


def _judge_identifier(reference: Reference, record: Record, label: str) -> _Verdict:
    """Return the verdict for a `record` with the identifier `label`, which may have been reused."""
    if isinstance(reference, RecordReference) and reference.record.title and record.title:
        titles = (record.title, *record.parallel_title, *record.other_title, *record.author)
        requested = split_words(" ".join((reference.record.title, *reference.record.author)))
        shared = {word for word in split_words(" ".join(titles)) if len(word) > 3}.intersection(requested)
        if not (shared or _compare_title(reference, record)[0]):
            return _Verdict("uncertain", tr(t"Same {label}, but another title"), record)
    return _Verdict("held", tr(t"Same {label}"), record)


class _ListMatcher:
    """Matches entries against the records of `catalogue` that `scope` finds."""

    def __init__(self, catalogue: Catalogue, scope: SearchRequest) -> None:
        self._catalogue, self._finder = catalogue, CandidateFinder(catalogue, scope)

    def _iter_identifier_verdicts(self, reference: Reference) -> Iterator[_Verdict]:
        for field, value in reference.identifiers:
            label = f"{translate_text(IDENTIFIER_LABELS[field])} {value}"
            held, related = find_holdings(self._catalogue, field, value)
            yield from (_judge_identifier(reference, record, label) for record in held)
            for record in related if field == "isbn" else ():
                yield _Verdict("not_held", tr(t"The {label} is cancelled, or that of another format"), record)

    def _search_candidates(self, reference: Reference, query: Query) -> list[_Verdict]:
        verdicts = (_judge_description(reference, record) for record in self._finder.find_records(query))
        return list(filter(None, verdicts))

    def _list_verdicts(self, reference: Reference) -> list[_Verdict]:
        verdicts = [
            verdict
            for verdict in self._iter_identifier_verdicts(reference)
            if self._finder.is_in_scope(verdict.record.id, verdict.record.source)
        ]
        if any(verdict.status == "held" for verdict in verdicts):
            return verdicts
        self._finder.start_entry(reference.title_keys)
        for query in map(self._finder.add_respellings, reference.build_queries()):
            verdicts += self._search_candidates(reference, query)
            by_status = {verdict.status: verdict for verdict in verdicts}
            if "held" in by_status:
                break
            if other := by_status.get("other_edition"):
                # A work can have more editions than there are candidates.
                description = _compare_title(reference, other.record)[1]
                if description and (year := description.year):
                    verdicts += self._search_candidates(
                        reference, AndQuery((query, YearRangeQuery(year, year)))
                    )
                break
        return verdicts

    def match_entry(self, entry: ListEntry) -> ListMatch:
        reference = RecordReference(entry.record) if entry.record else CitationReference(entry.text)
        if verdicts := self._list_verdicts(reference):
            status = min((verdict.status for verdict in verdicts), key=list(MATCH_LABELS).index)
            best = sorted((v for v in verdicts if v.status == status), key=lambda verdict: -verdict.agreement)
            records = dict.fromkeys(RecordSummary.from_record(verdict.record) for verdict in best)
            return ListMatch(entry, status, best[0].evidence, list(records))
        has_title = bool(reference.build_queries())
        if entry.problem and not reference.identifiers:
            return ListMatch(entry, "uncertain", tr(t"The row cannot be read: {entry.problem}"))
        if not has_title and (reference.problem or not reference.identifiers):
            return ListMatch(entry, "uncertain", reference.problem or tr(t"It has no title or identifier"))
        searched = dict.fromkeys(
            translate_text(IDENTIFIER_LABELS[field]) for field, _ in reference.identifiers
        )
        names = tr(t" or ").join([*searched, *[tr(t"title")] * has_title])
        return ListMatch(entry, "not_held", tr(t"No record has this {names}"))


def _match_in_worker(
    reference: CatalogueReference, scope: SearchRequest, entries: Sequence[ListEntry]
) -> list[ListMatch]:
    return list(map(_ListMatcher(open_in_worker(reference), scope).match_entry, entries))


def _iter_matches(
    catalogue: Catalogue, scope: SearchRequest, entries: Sequence[ListEntry]
) -> Generator[ListMatch]:
    """Yield the match of each of `entries`. Worker processes share a long list for a large catalogue."""
    if len(entries) < _MIN_PARALLEL_ENTRIES or not (
        reference := get_worker_reference(catalogue, len(catalogue))
    ):
        yield from map(_ListMatcher(catalogue, scope).match_entry, entries)
        return
    batches = batched(entries, _TASK_SIZE, strict=False)
    with open_task_runner(True, __name__) as run_tasks:
        for rows in run_tasks(partial(_match_in_worker, reference, scope, batch) for batch in batches):
            yield from rows


def match_list(
    catalogue: Catalogue,
    entries: Sequence[ListEntry],
    query: QueryLike = "",
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> MatchReport:
    """Return for each of `entries`, in order, whether it is among the matches of `query`."""
    rows = list[ListMatch]()
    (report_fraction := track_stage(progress, "Matching", count_records=rows.__len__))(0)
    with closing(_iter_matches(catalogue, create_request(query, options), entries)) as matches:
        for row in matches:
            rows.append(row)
            if len(rows) % _PROGRESS_INTERVAL == 0:
                report_fraction(len(rows) / len(entries))
    return MatchReport(rows)
