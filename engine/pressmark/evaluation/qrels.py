"""Relevance judgments (qrels): queries with graded records."""

import msgspec

from pressmark.errors import InputError

Qrels = dict[str, dict[str, int]]
"""Grades by query ID and then record key. A grade of 1 or more is relevant."""
Run = dict[str, dict[str, float]]
"""By query ID, record keys with their scores, best first."""

GRADES = ("Not relevant", "Slightly relevant", "Relevant", "Just what was wanted")
MAX_GRADE = 16


class JudgedQuery(msgspec.Struct, frozen=True):
    """The text of a query that has judgments."""

    text: str
    plain: bool = True
    """True for free text, as in a test collection. False for search-box text, which may use syntax."""


class Judgments(msgspec.Struct):
    """Queries and their grades, both by query ID."""

    queries: dict[str, JudgedQuery] = {}
    grades: Qrels = {}

    def get_judged_queries(self) -> dict[str, JudgedQuery]:
        """Return the queries that have grades, or raise `InputError` if there are none."""
        judged = {query_id: query for query_id, query in self.queries.items() if self.grades.get(query_id)}
        if not judged:
            raise InputError(
                t"No query has been judged in this view. Judge some results, import judgments,"
                t" or use the staff view."
            )
        return judged

    def get_answerable_queries(self) -> dict[str, JudgedQuery]:
        """Return the queries that have a relevant record. Only these can distinguish two rankings."""
        return {
            query_id: query
            for query_id, query in self.get_judged_queries().items()
            if max(self.grades[query_id].values()) > 0
        }
