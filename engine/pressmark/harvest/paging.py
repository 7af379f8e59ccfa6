"""Follows resumption tokens through a list, and notices when the list has to be requested again."""

from collections.abc import Callable, Mapping
from typing import Protocol

from xxhash import xxh3_64_intdigest

from pressmark.formats.xml.responses import OaiPage, scan_oai_page
from pressmark.harvest.client import OaiClient, ProtocolError
from pressmark.harvest.connection import HarvestError

_MAX_ATTEMPT_COUNT = 3
_MAX_EMPTY_PAGE_COUNT = 1000
"""Of consecutive pages. A repository that filters after paging sends empty ones."""


class PageStore(Protocol):
    """Receives the pages of one list."""

    def add_page(self, content: bytes) -> None: ...

    def clear_pages(self) -> None: ...


class ListState:
    """What the pages of a list have said so far. `is_complete` is true after its last page."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget every page."""
        self.live_identifiers: set[str] = set()
        self.deleted_identifiers: set[str] = set()
        self.header_count = self.list_size = self._empty_page_count = 0
        self.next_token = ""
        self.is_complete = self.is_looping = False
        self.has_repeated_token = False
        """Whether the server keeps the position, so that a lost response loses a page."""
        self._tokens: set[str] = set()
        self._page_digests: set[int] = set()

    def add_page(self, page: OaiPage) -> None:
        """Advance past `page`."""
        for identifier, _, is_deleted in page.headers:
            (self.live_identifiers if is_deleted else self.deleted_identifiers).discard(identifier)
            (self.deleted_identifiers if is_deleted else self.live_identifiers).add(identifier)
        digest = xxh3_64_intdigest(repr(page.headers).encode())
        self._empty_page_count = 0 if page.headers else self._empty_page_count + 1
        is_repeated = (
            digest in self._page_digests if page.headers else self._empty_page_count > _MAX_EMPTY_PAGE_COUNT
        )
        self.is_looping = is_repeated and bool(page.next_token)
        self.has_repeated_token |= page.next_token in self._tokens
        self._page_digests.add(digest)
        self._tokens.add(page.next_token)
        self.header_count += len(page.headers)
        self.list_size = page.list_size or self.list_size
        self.next_token, self.is_complete = page.next_token, not page.next_token


def fetch_list(
    client: OaiClient,
    verb: str,
    arguments: Mapping[str, str],
    state: ListState,
    store: PageStore | None = None,
) -> None:
    """Request the pages of `verb` with `arguments` that `state` lacks, and add each to it and to `store`.

    If a token has expired or a page may have been lost, the list starts again. Raises HarvestError.
    """
    add_page = store.add_page if store else len
    for _ in range(_MAX_ATTEMPT_COUNT):
        if _fetch_remaining_pages(client, verb, arguments, state, add_page):
            return
        is_looping = state.is_looping
        state.reset()
        if store:
            store.clear_pages()
        if is_looping:
            raise HarvestError(t"{client.host} repeats a page of its list, which would never end.")
    raise HarvestError(
        t"{client.host} lost its position in the list {_MAX_ATTEMPT_COUNT} times (badResumptionToken)."
    )


def _fetch_remaining_pages(
    client: OaiClient,
    verb: str,
    arguments: Mapping[str, str],
    state: ListState,
    add_page: Callable[[bytes], object],
) -> bool:
    """Return whether the list reached its end with no page lost."""
    may_have_lost_page = is_resuming = bool(state.next_token)
    while not state.is_complete:
        token, retry_count = state.next_token, client.retry_count
        try:
            response = client.send_request(verb, **({"resumptionToken": token} if token else arguments))
        except HarvestError as error:
            code = error.code if isinstance(error, ProtocolError) else ""
            # Repositories refuse a token from an earlier run in many ways besides the protocol's.
            if is_resuming or (token and code == "badResumptionToken"):
                return False
            if code != "noRecordsMatch":
                raise
            # After a token, this means either an empty last page or an expired list.
            state.is_complete = state.header_count >= state.list_size
            return state.is_complete
        state.add_page(scan_oai_page(response.raw))
        may_have_lost_page |= bool(token) and client.retry_count > retry_count
        if state.is_looping or (may_have_lost_page and state.has_repeated_token):
            return False
        add_page(response.http_response.content)
        is_resuming = False
    return True
