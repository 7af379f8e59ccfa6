"""Requests to a cluster. Each returns a complete response or raises an error that says what to do."""

import os
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any

import msgspec
lazy import opensearchpy
lazy from opensearchpy import SerializationError, Transport, TransportError, helpers

from pressmark.backends.opensearch import credentials
from pressmark.errors import CatalogueError, InputError
from pressmark.i18n import tr
from pressmark.util.location import Address

Json = dict[str, Any]
BulkItem = tuple[str, str]
"""The action line and the document line of a bulk request."""

RETRY_DELAYS = (0.25, 0.5, 1, 2, 4, 8, 15, 30, 60)
"""Seconds to wait each time that the cluster says it is too busy."""
_SEARCH_RETRY_COUNT = 4
_MAX_BULK_BYTES = 8_000_000
_TOO_MANY_REQUESTS = 429
_WRITE_TIMEOUT_SECONDS = 600
_SCROLL_KEEP_ALIVE = "10m"
_NDJSON_HEADERS = {"content-type": "application/x-ndjson"}
_TOO_LARGE = ("too_many_clauses", "too_many_nested_clauses", "maxClauseCount", "expanded to too many terms")


class UnreachableError(CatalogueError):
    """No node answered, so there is no use in asking anything else."""


def read_setting(name: str, default: float) -> float:
    """Return the number in the variable PRESSMARK_CLUSTER_`name`, or `default` if it is not set."""
    text = os.environ.get(f"PRESSMARK_CLUSTER_{name}")
    with suppress(ValueError):
        if 0 <= (value := float(text or default)) <= 1e6:
            return value
    raise InputError(t"PRESSMARK_CLUSTER_{name} must be a number from 0 up.")


def get_replica_settings() -> Json:
    """Return the index setting for the configured number of replicas, once there are nodes for them."""
    return {"auto_expand_replicas": f"0-{read_setting('REPLICAS', 1):.0f}"}


class _Serializer:
    mimetype = "application/json"

    def loads(self, text: str) -> Any:
        return msgspec.json.decode(text)

    def dumps(self, body: Any) -> Any:
        return body if isinstance(body, bytes | str) else encode(body)


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        raise InputError(t"The text has half of a character (a lone surrogate).") from None


def _get_root_cause(error: Any) -> str:
    """The innermost reason in an error as OpenSearch reports it."""
    if not isinstance(error, dict):
        return str(error)[:300]
    inner = error.get("caused_by") or next(iter(error.get("root_cause") or ()), None)
    return _get_root_cause(inner) if inner else f"{error.get('type')}: {error.get('reason')}"[:300]


class Connection:
    """Threads may share it."""

    def __init__(self, address: Address) -> None:
        credentials.require_extra()
        self.address, self._timeout_seconds = address, read_setting("TIMEOUT", 30) or 30
        self._credentials = credentials.read_from_environment()
        self._transport = self._connect()

    def _connect(self) -> Transport:
        tls: Json = {}
        if self.address.scheme == "https":
            authorities = os.environ.get("PRESSMARK_CLUSTER_CA") or None
            try:
                tls = {"use_ssl": True, "ssl_context": ssl.create_default_context(cafile=authorities)}
            except OSError as error:
                raise InputError(t"PRESSMARK_CLUSTER_CA names no file of certificates: {error}") from None
        return Transport(
            [{"host": host, "port": port} for host, port in self.address.nodes],
            serializer=_Serializer(),  # type: ignore[arg-type]
            max_retries=len(self.address.nodes) - 1,
            retry_on_timeout=True,
            pool_maxsize=8,
            # The library encodes credentials as Latin-1, and OpenSearch reads them as UTF-8.
            http_auth=self._credentials and self._credentials.encode().decode("latin-1"),
            **tls,
        )

    def close(self) -> None:
        self._transport.close()

    def _create_server_error(self, error: Any) -> Exception:
        if any(mark in str(error) for mark in _TOO_LARGE):
            return InputError(
                t"The search has more words, or a wildcard fits more, than the cluster allows. Make it"
                t" narrower, or have indices.query.bool.max_clause_count raised."
            )
        cause = _get_root_cause(error)
        if self._credentials and (password := self._credentials.partition(":")[2]):
            cause = cause.replace(password, "…")
        return CatalogueError(t"The cluster at {self.address.origin} failed: {cause}")

    def _translate_error(self, error: TransportError) -> Exception:
        origin = self.address.origin
        match error:
            case opensearchpy.SSLError():
                return CatalogueError(
                    t"The connection to {origin} is not safe: {error.error}. If its certificate comes from"
                    t" your own authority, name that one's file in PRESSMARK_CLUSTER_CA."
                )
            case opensearchpy.ConnectionTimeout():
                return UnreachableError(t"The cluster at {origin} did not answer in time.")
            case opensearchpy.ConnectionError():
                return UnreachableError(t"The cluster at {origin} cannot be reached.")
            case opensearchpy.AuthenticationException():
                return CatalogueError(
                    t"The cluster at {origin} {t'refused the' if self._credentials else t'needs a'} name and"
                    t" password. Run `pressmark login {self.address}`, or set PRESSMARK_CLUSTER_USER"
                    t" and PRESSMARK_CLUSTER_PASSWORD."
                )
            case opensearchpy.AuthorizationException():
                return CatalogueError(t"The cluster at {origin} does not allow this user to do that.")
        if error.status_code == _TOO_MANY_REQUESTS:
            return CatalogueError(t"The cluster at {origin} is too busy. Try again later.")
        return self._create_server_error(
            error.info.get("error") if isinstance(error.info, dict) else error.status_code
        )

    def request(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        allowed_statuses: Sequence[int] = (),
        slow: bool = False,
        **params: object,
    ) -> Json:
        """A status in `allowed_statuses` is no error. A `slow` request waits and retries longer."""
        delays = list(RETRY_DELAYS if slow else RETRY_DELAYS[:_SEARCH_RETRY_COUNT])
        timeout_seconds = (
            max(self._timeout_seconds, _WRITE_TIMEOUT_SECONDS) if slow else self._timeout_seconds
        )
        headers = _NDJSON_HEADERS if isinstance(body, bytes) else None
        while True:
            try:
                response = self._transport.perform_request(
                    method, path, params, body, timeout_seconds, tuple(allowed_statuses), headers
                )
            except TransportError as error:
                if error.status_code == _TOO_MANY_REQUESTS and delays:
                    time.sleep(delays.pop(0))
                elif error.status_code == 401 and not self._credentials and self._load_keyring_credentials():
                    self._transport = self._connect()
                else:
                    raise self._translate_error(error) from None
            except msgspec.DecodeError, SerializationError:
                response = None
                break
            else:
                break
        if not isinstance(response, dict):
            raise CatalogueError(t"What answers at {self.address.origin} is not OpenSearch.")
        return response

    def _load_keyring_credentials(self) -> bool:
        """The keyring may ask for its own password, so it is opened only for a cluster that needs it."""
        self._credentials = credentials.read_from_keyring(self.address)
        return bool(self._credentials)

    def require_complete(self, response: Json) -> Json:
        """Return `response`. Raise CatalogueError if it timed out, or any shard failed or is missing."""
        if "error" in response:
            raise self._create_server_error(response["error"])
        if response.get("timed_out"):
            raise CatalogueError(t"The cluster at {self.address.origin} did not answer in time.")
        shards = response["_shards"]
        if shards.get("failures"):
            raise self._create_server_error(shards["failures"][0].get("reason"))
        if missing := shards["total"] - shards["successful"]:
            raise CatalogueError(
                t"{missing} of {shards['total']} shards at {self.address.origin} did not answer, so the"
                t" result would be incomplete."
            )
        return response

    def search_all(self, indexes: Sequence[str], bodies: Sequence[Json], *, slow: bool = False) -> list[Json]:
        """Run `bodies` in one round trip, and return their complete responses."""
        limit = {} if slow else {"timeout": f"{self._timeout_seconds * 1000:.0f}ms"}
        lines = b"".join(b"{}\n%s\n" % encode(body | limit) for body in bodies)
        response = self.request("POST", f"/{','.join(indexes)}/_msearch", lines, slow=slow)
        return list(map(self.require_complete, response["responses"]))

    def search(self, indexes: Sequence[str], body: Json, *, slow: bool = False) -> Json:
        return self.search_all(indexes, [body], slow=slow)[0]

    def scan(self, indexes: Sequence[str], body: Json) -> Iterator[Json]:
        """Yield every hit of `body`, as the indexes stood at the start, fetching its "size" at a time."""
        client, query = _HelperClient(self, ",".join(indexes)), {"sort": ["_doc"]} | body
        hits: Iterator[Json] = helpers.scan(client, query, _SCROLL_KEEP_ALIVE, preserve_order=True)
        return hits

    def scroll(self, indexes: Sequence[str], body: Json) -> Iterator[list[Json]]:
        """Yield the hits of `scan` in batches of the body's "size"."""
        return map(list, batched(self.scan(indexes, body), body["size"], strict=False))

    def bulk(self, index: str, items: Sequence[BulkItem]) -> None:
        """Index `items`, retrying those that get status 429. Raises CatalogueError if any fails."""
        failures = helpers.streaming_bulk(
            _HelperClient(self, index),
            items,
            chunk_size=len(items),
            max_chunk_bytes=_MAX_BULK_BYTES,
            raise_on_error=False,
            expand_action_callback=tuple,
            max_retries=len(RETRY_DELAYS),
            initial_backoff=RETRY_DELAYS[0],  # type: ignore[arg-type]
            max_backoff=RETRY_DELAYS[-1],
            yield_ok=False,
        )
        for _, failure in failures:
            raise self._create_server_error(failure["index"].get("error", failure["index"]["status"]))


class _HelperClient:
    """The client for opensearch-py's helpers. It checks every response, where they overlook an empty page."""

    def __init__(self, connection: Connection, index: str) -> None:
        self._connection, self._index, self.transport = connection, index, connection._transport

    def search(self, body: Json, scroll: str, **_: object) -> Json:
        response = self._connection.request("POST", f"/{self._index}/_search", body, slow=True, scroll=scroll)
        return self._connection.require_complete(response)

    def scroll(self, body: Json) -> Json:
        return self._connection.require_complete(
            self._connection.request("POST", "/_search/scroll", body, slow=True)
        )

    def clear_scroll(self, body: Json, **_: object) -> None:
        with suppress(CatalogueError):
            self._connection.request("DELETE", "/_search/scroll", body)

    def bulk(self, body: str) -> Json:
        path, fields = f"/{self._index}/_bulk", "items.*.status,items.*.error"
        response = self._connection.request("POST", path, body.encode(), slow=True, filter_path=fields)
        if (count := len(response.get("items", ()))) != (expected := body.count("\n") // 2):
            raise self._connection._create_server_error(
                tr(t"it answered for {count:,} of {expected:,} records")
            )
        return response
