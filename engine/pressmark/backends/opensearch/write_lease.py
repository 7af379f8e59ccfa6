"""One writer at a time, from whichever client. A writer that is killed keeps others out for a minute."""

import threading
import time
from contextlib import suppress
from datetime import datetime
from typing import Self

from pressmark.backends.opensearch.commits import CommitStore
from pressmark.errors import CatalogueError
from pressmark.i18n import tr
from pressmark.store.audit_log import get_user_name, make_encodable

LEASE_SECONDS = 60
_RENEWALS = 10


class WriteLease:
    """Acquired when it is constructed, renewed in a thread while it is entered, and released on exit."""

    def __init__(self, commits: CommitStore) -> None:
        self._commits, self._request = commits, commits.connection.request
        self._path = f"/{commits.log_index}/_doc/lease"
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew_until_released, daemon=True)
        self._owner = make_encodable(tr(t"{get_user_name()} since {datetime.now():%H:%M on %d %B}"))
        self._document = self._request("GET", self._path, allowed_statuses=[404])
        if "error" in self._document:
            commits.create_unmapped_index(commits.log_index)
        last = self._document.get("_source", {"stamp": 0, "until": 0, "who": tr(t"another program")})
        self.txn_id: int = last["stamp"] + 1
        """No other write, finished or not, has had it."""
        if last["until"] > time.time() or not self._write(LEASE_SECONDS):
            raise CatalogueError(
                t"{commits.address} is being written by {last['who']}. Try again when that ends."
            )

    def _write(self, seconds: float) -> bool:
        """Only if nobody else has written the lease since it was read."""
        document, expiry_time = self._document, time.time() + seconds
        condition = (
            {"if_seq_no": document["_seq_no"], "if_primary_term": document["_primary_term"]}
            if "_seq_no" in document
            else {"op_type": "create"}
        )
        body = {"stamp": self.txn_id, "until": expiry_time, "who": self._owner}
        response = self._request("PUT", self._path, body, allowed_statuses=[409], slow=True, **condition)
        if "error" not in response:
            self._document, self._expiry_time = response, expiry_time
        return "error" not in response

    def _renew_until_released(self) -> None:
        while not self._released.wait(LEASE_SECONDS / _RENEWALS):
            with suppress(CatalogueError):
                self._write(LEASE_SECONDS)

    def require_valid(self) -> None:
        """Raise CatalogueError if the lease may have expired. Call it before each change."""
        if time.time() > self._expiry_time - LEASE_SECONDS / _RENEWALS:
            raise CatalogueError(
                t"Nothing was changed: this desk lost touch with {self._commits.address} for too long."
            )

    def __enter__(self) -> Self:
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        with suppress(CatalogueError):
            self._write(-time.time())
