"""Search requests to one view of one commit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pressmark.backends.opensearch.client import Connection, Json
from pressmark.backends.opensearch.commits import Commit, CommitStore, ViewStatistics
from pressmark.errors import CatalogueError
from pressmark.index.thesaurus import ThesaurusReader

BY_ID: list[Json | str] = [{"id": "asc"}]
WITH_TOTAL: Json = {"track_total_hits": True}
_SCROLL_BATCH_SIZE = 1_000


def get_total(response: Json) -> int:
    """Return the total of a response to a request with `WITH_TOTAL`."""
    return int(response["hits"]["total"]["value"])


def request_first_by_id(query: Json, size: int) -> Json:
    """Return the request for the first `size` matches of `query` in id order."""
    return {"query": query, "sort": BY_ID, "size": size}


@dataclass(frozen=True, slots=True, eq=False)
class ViewClient:
    """Sends requests that see only one view of one commit. The public view's names no staff index."""

    connection: Connection
    commits: CommitStore
    view: str
    commit: Commit
    summary: ViewStatistics
    indexes: list[str]
    thesaurus: ThesaurusReader | None

    def _restrict_request(self, request: Json) -> Json:
        query = {"bool": {"must": request.get("query", {"match_all": {}}), "filter": self.commit.visible}}
        return {"size": 0, "track_total_hits": False} | request | {"query": query}

    def search_all(self, requests: Iterable[Json]) -> list[Json]:
        """Return the responses to `requests`, in one round trip, or in none if there are none."""
        bodies = list(map(self._restrict_request, requests))
        return self.connection.search_all(self.indexes, bodies) if bodies else []

    def search(self, request: Json) -> Json:
        """Return the response to `request`."""
        return self.search_all([request])[0]

    def scan_hits(self, request: Json) -> Iterator[list[Json]]:
        """Return every hit of `request` in batches. Most lists are short, and need no cursor."""
        request = request | {"size": _SCROLL_BATCH_SIZE}
        if len(hits := self.search(request)["hits"]["hits"]) < _SCROLL_BATCH_SIZE:
            return iter([hits])
        return self.connection.scroll(self.indexes, self._restrict_request(request) | WITH_TOTAL)

    def require_current(self) -> None:
        """Raise `CatalogueError` if a later commit has replaced this one."""
        if self.commits.require_current() != self.commit:
            raise CatalogueError(t"The catalogue was updated while its records were being read. Try again.")
