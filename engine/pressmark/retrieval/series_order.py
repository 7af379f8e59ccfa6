"""Choose the series by whose numbers a search is sorted, since a record can belong to several."""

from collections import Counter

from pressmark.analysis.tokenizer import tokenize_text
from pressmark.index.doc_values import make_heading_key
from pressmark.index.sort_values import SERIES_SEPARATOR
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.plan import QueryPlan

_SAMPLE_SIZE = 30


def resolve_series_sort(backend: SearchBackend, plan: QueryPlan, sort: str) -> str:
    """Return "series:KEY" for the `sort` "series", where KEY is that of the series that `plan` searches.

    That is the series, among a sample of the matches, whose name has most of the query's words. Any other
    `sort`, and one for a query that names no series, is returned unchanged.
    """
    if sort.removeprefix("-") != "series" or not plan.terms:
        return sort
    query_terms = {term.text for term in plan.terms}
    records = backend.find_records(plan.filtered_clause, plan.scope, _SAMPLE_SIZE)
    counts = Counter(name for record in records for name in record.series)
    overlap, _, _, name = max(
        (
            (len(query_terms.intersection(tokenize_text(name))), count, -len(name), name)
            for name, count in counts.items()
        ),
        default=(0, 0, 0, ""),
    )
    return f"{sort}{SERIES_SEPARATOR}{make_heading_key('series', name)}" if overlap else sort
