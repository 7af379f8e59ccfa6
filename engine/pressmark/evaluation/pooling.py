"""Judging records, and pooling the ones most worth judging."""

from dataclasses import dataclass

from pressmark.catalogue.catalogue import Catalogue
from pressmark.errors import InputError
from pressmark.evaluation.judgment_store import edit_judgment_store, read_judgment_store
from pressmark.evaluation.measures import DEFAULT_CUTOFF
from pressmark.evaluation.qrels import GRADES, JudgedQuery
from pressmark.evaluation.runner import list_displayed_docs, run_judged_query, usable_profiles
from pressmark.ranking.registry import get_ranker_class, rankers
from pressmark.ranking.tree_ensemble import make_qrels_key
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions


@dataclass(frozen=True, slots=True)
class PooledRecord:
    """A record in a pool, with its grade or None if it is unjudged."""

    record: Record
    grade: int | None


def _get_qrels_key(catalogue: Catalogue, record: Record, grades: dict[str, int]) -> str:
    """Return the key of `record`, qualified by its source if it is so in `grades` or its ID is shared."""
    qualified_key = make_qrels_key(record.id, record.source)
    return (
        qualified_key
        if qualified_key in grades or len(catalogue.lookup("id", record.id)) > 1
        else make_qrels_key(record.id)
    )


def judge(catalogue: Catalogue, query: str, record: Record, grade: int | None) -> None:
    """Save `grade`, from 0 to 3, for `record` and `query`. None removes the grade."""
    if grade is not None and not (isinstance(grade, int) and 0 <= grade < len(GRADES)):
        raise InputError(t"A grade is a whole number from 0 to {len(GRADES) - 1}, not {grade!r}.")
    if not query.strip():
        raise InputError(t"Search for something before judging its results.")
    with edit_judgment_store(catalogue.path) as store:
        grades = store.add_query(JudgedQuery(query.strip(), plain=False))
        if catalogue.view == "public":
            store.mark_public(query)
        key = _get_qrels_key(catalogue, record, grades)
        if grade is None:
            grades.pop(key, None)
        else:
            grades[key] = grade


def pool(catalogue: Catalogue, query: str, depth: int = DEFAULT_CUTOFF) -> list[PooledRecord]:
    """Return the top `depth` results of every profile and ranker, so that the judgments favour none.

    Unjudged records come first, in order of summed reciprocal rank.
    """
    store, judged_query = read_judgment_store(catalogue.path), JudgedQuery(query, plain=False)
    query_id = store.find_query_id(judged_query) or ""
    judged_query, grades = (
        store.judgments.queries.get(query_id, judged_query),
        store.judgments.grades.get(query_id, {}),
    )
    rankings: list[SearchOptions] = [{"profile": profile} for profile in usable_profiles(catalogue).values()]
    rankings += [
        {"profile": "textbook", "ranker": item} for item in rankers() if get_ranker_class(item).is_ranked
    ]

    def get_top_records(options: SearchOptions) -> list[Record]:
        search = run_judged_query(catalogue, judged_query, options, depth)
        doc_ids, _ = list_displayed_docs(search, depth)
        return search.backend.reader.snapshot.read_records(doc_ids)

    votes: dict[Record, float] = {}
    for options in rankings:
        for rank, record in enumerate(get_top_records(options), 1):
            votes[record] = votes.get(record, 0) + 1 / rank
    records = sorted(votes, key=lambda record: -votes[record])
    pooled = [
        PooledRecord(record, grades.get(_get_qrels_key(catalogue, record, grades))) for record in records
    ]
    return sorted(pooled, key=lambda item: item.grade is not None)
