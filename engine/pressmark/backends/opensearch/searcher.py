"""An open view of a catalogue on a cluster."""

import threading
from collections.abc import Callable, Hashable, Mapping
from datetime import date, datetime
from functools import lru_cache, partial

from pressmark.backends.opensearch.client import Connection, UnreachableError
from pressmark.backends.opensearch.commits import Commit, CommitStore
from pressmark.backends.opensearch.view_client import ViewClient
from pressmark.errors import CatalogueError
from pressmark.index.snapshot import require_view
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.util.location import Address, Capability, get_data_directory, require_directory
lazy from pressmark.backends.opensearch.search_backend import OpenSearchSearchBackend
lazy from pressmark.backends.opensearch.work_source import ViewWorks
lazy from pressmark.retrieval.backend import SearchBackend


class _ThreadState(threading.local):
    """A thread's last backend, which later pages and explanations of the same query reuse."""

    backend: OpenSearchSearchBackend | None = None
    cache_key: Hashable = None


class OpenSearchSearcher:
    """The `Searcher` of a cluster. Each operation sees the newest commit, since a cluster keeps no other."""

    is_published = False

    def __init__(self, address: Address, view: str, generation: int | None) -> None:
        """Open `view`. Raise `CatalogueError` if `generation` is neither None nor the newest."""
        require_view(view)
        self.location, self.name, self.view = address, address.name, view
        self._connection, self._is_closed = Connection(address), False
        self._commits, self._thread_state = CommitStore(self._connection), _ThreadState()
        self._opened_commit = self._commits.require_current()
        if generation not in (None, self._opened_commit.generation):
            require_directory(Capability.VERSIONS, address)
        self._client = self._create_client(self._opened_commit)
        self._get_works = lru_cache(1)(lambda client: ViewWorks(client))

    def _create_client(self, commit: Commit) -> ViewClient:
        commits, thesaurus = self._commits, None
        commits.require_version(commit)
        summary = commit.public if self.view == "public" else commits.read_staff_commit(commit).staff
        if commit.vocabulary:
            commits.download_vocabulary(directory := get_data_directory(self.location), *commit.vocabulary)
            thesaurus = ThesaurusReader(directory, *commit.vocabulary)
        indexes = commits.get_index_names(summary, commit.loaded)
        return ViewClient(self._connection, commits, self.view, commit, summary, indexes, thesaurus)

    @property
    def record_count(self) -> int:
        return self._client.summary.records

    @property
    def generation(self) -> int:
        return self._client.commit.generation

    @property
    def updated(self) -> datetime:
        return self._client.commit.written

    @property
    def export_dates(self) -> Mapping[str, date]:
        return self._client.commit.export_dates

    def is_stale(self) -> bool:
        return self._commits.require_current() != self._opened_commit

    def run[Result](self, operation: Callable[[SearchBackend], Result], cache_key: Hashable = None) -> Result:
        while True:
            backend = self._get_backend(cache_key)
            try:
                result = operation(backend)
            except (CatalogueError, LookupError) as error:
                # A new commit may have deleted the records, or the indexes, that the operation was reading.
                if isinstance(error, UnreachableError) or not self._follow_commit(backend.client):
                    raise
            else:
                if not self._follow_commit(backend.client):
                    return result

    def _get_backend(self, cache_key: Hashable) -> OpenSearchSearchBackend:
        if self._is_closed:
            raise CatalogueError(t"The catalogue has been closed.")
        client, state, backend = self._client, self._thread_state, self._thread_state.backend
        if (
            not backend
            or backend.client is not client
            or backend.is_full
            or cache_key not in (None, state.cache_key)
        ):
            backend = state.backend = OpenSearchSearchBackend(client, partial(self._get_works, client))
            state.cache_key = cache_key
        return backend

    def _follow_commit(self, client: ViewClient) -> bool:
        """Switch to the newest commit, and return whether it has replaced that of `client`.

        Records are deleted only after the next commit is visible, so checking after an operation is enough.
        """
        if (commit := self._commits.require_current()) != client.commit and commit != self._client.commit:
            self._client = self._create_client(commit)
        return commit != client.commit

    def close(self) -> None:
        self._connection.close()
        self._is_closed, self._thread_state = True, _ThreadState()
