"""An OAI-PMH client with limits, cancellation, and errors that quote no URL."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import cast
from urllib.parse import parse_qsl, urlsplit

import httpx2
from lxml import etree
from oaipmh_scythe import HTTPConfig, Scythe, exceptions
from oaipmh_scythe.response import OAIResponse

from pressmark.formats.io.limits import MEGABYTE
from pressmark.formats.io.xml_elements import get_root_name, has_end_tag
from pressmark.formats.xml.responses import find_text
from pressmark.harvest.connection import HarvestError
from pressmark.harvest.endpoint import Endpoint

TIMEOUT_SECONDS = 300.0
"""For each read. A library system may take minutes over the first page of a large list."""
RETRY_DELAYS_SECONDS = (2.0, 10.0, 30.0, 60.0, 120.0)
"""The backoff after successive transient errors without a Retry-After header."""
_CONNECT_TIMEOUT_SECONDS = 20.0
_MAX_WAIT_SECONDS = 3600.0
"""The limit on one response's transfer, and on the total of the Retry-After delays for one request."""
_MAX_RESPONSE_BYTES = 256 * MEGABYTE
_TRANSIENT_STATUS_CODES = (408, 429, 500, 502, 503, 504)
_ENVELOPE_BYTES = 20_000
_MAX_DESCRIPTION_LENGTH = 200


class ProtocolError(HarvestError):
    """The repository responded with the OAI-PMH error `code`, such as "noRecordsMatch"."""

    code = ""


class _TransientError(HarvestError):
    """A request may succeed if it is repeated, after `retry_after` seconds if the repository says so."""

    retry_after: float | None = None


@dataclass(frozen=True, slots=True)
class Identity:
    """What a repository says in response to Identify."""

    name: str
    time: datetime
    """Its clock, from `responseDate`."""
    keeps_deletions: bool
    """Whether `deletedRecord` is "persistent". Under "transient", any deletion may go unreported."""
    has_seconds_granularity: bool

    def format_datestamp(self, timestamp: datetime) -> str:
        """Return `timestamp` at the repository's granularity."""
        pattern = "%Y-%m-%dT%H:%M:%SZ" if self.has_seconds_granularity else "%Y-%m-%d"
        return timestamp.astimezone(UTC).strftime(pattern)


def find_elements(response: OAIResponse, path: str) -> list[etree._Element]:
    """Return the elements of `response` that the ElementPath expression `path` matches."""
    return cast(etree._Element, response.xml).findall(path)


def _assume_utc(timestamp: datetime) -> datetime:
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def parse_retry_after(headers: httpx2.Headers) -> float | None:
    """Return the seconds that a Retry-After header asks for, or None. A date is by the server's clock."""
    value = headers.get("Retry-After", "").strip()
    if value.isascii() and value.isdecimal():
        return float(value)
    with suppress(ValueError):
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        return max((_assume_utc(parsedate_to_datetime(value)) - _assume_utc(now)).total_seconds(), 0)
    return None


class _MonitoredStream(httpx2.SyncByteStream):
    """A response body that calls `check_progress` with its size so far, after each chunk."""

    def __init__(self, stream: httpx2.SyncByteStream, check_progress: Callable[[int], None]) -> None:
        self._stream, self._check_progress = stream, check_progress

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            self._check_progress(size := size + len(chunk))
            yield chunk

    def close(self) -> None:
        self._stream.close()


class OaiClient:
    """Sends requests to `endpoint`. `heartbeat` is called during waits, and may raise CancelledError.

    With `is_interactive`, a request is repeated only once, since a user is waiting to hear of a wrong URL.
    Scythe's own retries are not used: they cannot be cancelled, and fail on a date in Retry-After.
    """

    def __init__(
        self, endpoint: Endpoint, heartbeat: Callable[[], object] = int, *, is_interactive: bool = False
    ) -> None:
        parts = urlsplit(endpoint.url)
        self.host, self._credentials, self._heartbeat = parts.netloc, endpoint.credentials, heartbeat
        self.retry_count = 0
        self._max_backoff_count = 1 if is_interactive else len(RETRY_DELAYS_SECONDS)
        # A request's parameters replace the URL's own.
        self._parameters = dict(parse_qsl(parts.query, keep_blank_values=True)) | self._credentials.parameters
        config = HTTPConfig(auth=self._credentials.login, user_agent="Pressmark")
        self._scythe = Scythe(endpoint.url, http_config=config)
        http_client = self._scythe.client
        http_client.follow_redirects = True
        http_client.timeout = httpx2.Timeout(TIMEOUT_SECONDS, connect=_CONNECT_TIMEOUT_SECONDS)
        http_client.event_hooks = {"response": [self._validate_response]}

    def close(self) -> None:
        self._scythe.close()

    def _validate_response(self, response: httpx2.Response) -> None:
        """Read the body within the limits. Raise HarvestError unless it is a whole OAI-PMH response."""
        deadline, status_code = time.monotonic() + _MAX_WAIT_SECONDS, response.status_code

        def check_progress(size: int) -> None:
            self._heartbeat()
            if size > _MAX_RESPONSE_BYTES or time.monotonic() > deadline:
                limit = _MAX_RESPONSE_BYTES // MEGABYTE
                raise HarvestError(t"A response from {self.host} exceeds {limit} MB or one hour.")

        response.stream = _MonitoredStream(cast(httpx2.SyncByteStream, response.stream), check_progress)
        if response.has_redirect_location:
            return
        if status_code in _TRANSIENT_STATUS_CODES:
            error = _TransientError(t"{self.host} is busy or out of order (HTTP {status_code}).")
            error.retry_after = parse_retry_after(response.headers)
            raise error
        if status_code in (401, 403):
            raise HarvestError(
                t"{self.host} refused access (HTTP {status_code}). It may need a key or password in the URL,"
                t" or have to be told this computer's IP address."
            )
        content = response.read()
        head, tail = (
            part.decode(errors="replace") for part in (content[:_ENVELOPE_BYTES], content[-_ENVELOPE_BYTES:])
        )
        # FOLIO sends OAI-PMH errors with a 4xx status, so the body decides.
        if get_root_name(head) != "OAI-PMH":
            raise (HarvestError if content or response.is_error else _TransientError)(
                t"{self.host} gave no OAI-PMH response (HTTP {status_code}). Check the URL, and that the"
                t" library system has OAI-PMH turned on."
            )
        if not has_end_tag(tail, get_root_name(head, with_prefix=True)):
            raise _TransientError(t"A response from {self.host} was cut off.")

    def _redact(self, text: str) -> str:
        """Return the repository's or the network's `text` without credentials, on one short line."""
        for secret in filter(
            None, (*(self._credentials.login or ())[1:], *self._credentials.parameters.values())
        ):
            text = text.replace(secret, "…")
        return " ".join(word for word in text.split() if "://" not in word)[:_MAX_DESCRIPTION_LENGTH]

    def _send_once(self, arguments: dict[str, str]) -> OAIResponse:
        """Return the response to one request. Causes are dropped from errors, since they quote the URL."""
        try:
            return self._scythe.harvest(self._parameters | arguments)
        except exceptions.OAIPMHException as error:
            name = type(error).__name__
            code, description = name[0].lower() + name[1:], self._redact(str(error))
            protocol_error = ProtocolError(t"{self.host} refused the request ({code}). {description}")
            protocol_error.code = code
            raise protocol_error from None
        except httpx2.TimeoutException:
            raise _TransientError(t"{self.host} did not respond in time.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            error_type = _TransientError if isinstance(error, httpx2.TransportError) else HarvestError
            cause = self._redact(str(error)).rstrip(".")
            raise error_type(t"The connection to {self.host} failed: {cause}.") from None

    def send_request(self, verb: str, **arguments: str) -> OAIResponse:
        """Return the response to `verb` with the non-empty `arguments`, retrying after transient errors.

        Raises ProtocolError for an OAI-PMH error, and HarvestError for any other.
        """
        query = {"verb": verb} | {name: value for name, value in arguments.items() if value}
        backoff, waited_seconds = iter(RETRY_DELAYS_SECONDS[: self._max_backoff_count]), 0.0
        initial_retry_count = self.retry_count
        while True:
            self._heartbeat()
            try:
                return self._send_once(query)
            except _TransientError as error:
                # Each further attempt adds a second, so that "Retry-After: 0" cannot loop for ever.
                attempt = self.retry_count - initial_retry_count
                delay = next(backoff, None) if error.retry_after is None else error.retry_after + attempt
                if delay is None:
                    raise HarvestError(str(error)) from None
                if (waited_seconds := waited_seconds + delay) > _MAX_WAIT_SECONDS:
                    raise HarvestError(
                        t"{error} It asks for a wait of over an hour, so try again later."
                    ) from None
            self.retry_count += 1
            self._sleep(delay)

    def _sleep(self, seconds: float) -> None:
        while seconds > 0:
            time.sleep(min(seconds, 1))
            seconds -= 1
            self._heartbeat()

    def fetch_identity(self) -> Identity:
        """Return the repository's response to Identify."""
        xml = self.send_request("Identify").raw
        try:
            response_date = _assume_utc(datetime.fromisoformat(find_text(xml, "responseDate")))
        except ValueError:
            raise HarvestError(t"The response of {self.host} has no valid responseDate.") from None
        return Identity(
            find_text(xml, "repositoryName"),
            response_date,
            find_text(xml, "deletedRecord") == "persistent",
            "T" in find_text(xml, "granularity"),
        )
