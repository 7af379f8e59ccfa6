"""Restrict a library's judgments and checks to what a view may see.

Both the ID of a judged record and the text of a query can disclose a staff-only record or field.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import Literal

from pressmark.catalogue.catalogue import Catalogue
from pressmark.catalogue.catalogue import open as open_catalogue
from pressmark.errors import InputError
from pressmark.evaluation.judgment_store import JudgmentStore, RelevanceCheck, read_judgment_store
from pressmark.evaluation.qrels import JudgedQuery, Judgments
from pressmark.query.ast import Query
from pressmark.query.builders import iter_leaves, make_conjunction
from pressmark.query.parser import parse, parse_free_text
from pressmark.ranking.tree_ensemble import make_qrels_key
from pressmark.records.record import Record
from pressmark.util.location import LocationLike

_MAX_ID_SPELLINGS = 16


def _iter_id_spellings(escaped_id: str) -> Iterator[str]:
    """Yield the record IDs that `make_qrels_key` could have turned into `escaped_id`."""
    first, *others = escaped_id.split("_")
    if others:
        yield escaped_id
    for separators in islice(product(" _", repeat=len(others)), _MAX_ID_SPELLINGS):
        yield first + "".join(separator + part for separator, part in zip(separators, others, strict=True))


def find_judged_record(catalogue: Catalogue, key: str) -> Record | None:
    """Return a record of the catalogue's view that has the qrels key `key`, or None."""
    for escaped_id in filter(None, (key, key.rpartition("@")[0])):
        for record_id in _iter_id_spellings(escaped_id):
            for record in catalogue.lookup("id", record_id):
                if key in (make_qrels_key(record.id), make_qrels_key(record.id, record.source)):
                    return record
    return None


def _has_match(catalogue: Catalogue, query: Query) -> bool:
    return catalogue.search(query, profile="textbook", limit=0, facets=()).total > 0


def _is_public_query(
    catalogue: Catalogue, store: JudgmentStore, query: JudgedQuery, has_hidden_record: bool
) -> bool:
    """Return whether the public `catalogue` may show the text of `query`.

    It may if the query was entered in the public view, or was imported and judges only public records.
    Otherwise every part of it must match a public record, and if it judges a hidden record, whose title
    it may be, one public record must match them all.
    """
    if " ".join(query.text.split()) in store.public_queries or (query.plain and not has_hidden_record):
        return True
    try:
        leaves = list(iter_leaves(parse_free_text(query.text) if query.plain else parse(query.text)))
        required = [make_conjunction(leaves)] if has_hidden_record else leaves
        return all(_has_match(catalogue, clause) for clause in required)
    except InputError:
        return False


def _read_visible_judgments(catalogue: Catalogue) -> Judgments:
    store = read_judgment_store(catalogue.path)
    if catalogue.view == "staff":
        return store.judgments
    keys = {key for grades in store.judgments.grades.values() for key in grades}
    visible_keys = {key for key in keys if find_judged_record(catalogue, key)}
    visible = Judgments()
    for query_id, query in store.judgments.queries.items():
        all_grades = store.judgments.grades.get(query_id, {})
        grades = {key: grade for key, grade in all_grades.items() if key in visible_keys}
        if grades and _is_public_query(catalogue, store, query, len(grades) < len(all_grades)):
            visible.queries[query_id], visible.grades[query_id] = query, grades
    return visible


def judgments(catalogue: Catalogue | LocationLike, view: Literal["public", "staff"] = "public") -> Judgments:
    """Return the library's judgments that a view may see: that of an open `catalogue`, or else `view`.

    The public view omits the grades of records that it lacks, and queries that could disclose staff text.
    """
    if isinstance(catalogue, Catalogue):
        return _read_visible_judgments(catalogue)
    if view == "staff":
        return read_judgment_store(catalogue).judgments
    with open_catalogue(catalogue, view=view) as opened:
        return _read_visible_judgments(opened)


def read_visible_checks(catalogue: Catalogue) -> list[RelevanceCheck]:
    """Return the saved checks. The public view omits those whose record or query it may not see."""
    store = read_judgment_store(catalogue.path)
    return [
        check
        for check in store.checks
        if catalogue.view == "staff"
        or (
            any(record.source == check.source for record in catalogue.lookup("id", check.id))
            and _is_public_query(catalogue, store, JudgedQuery(check.query, plain=False), False)
        )
    ]
