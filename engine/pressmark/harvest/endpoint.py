"""Separates the URL that a user gives into a base URL, credentials and OAI-PMH arguments.

A catalogue and its backups store only the base URL. Credentials stay in the user's own directory.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import msgspec
from xxhash import xxh3_64_hexdigest

from pressmark.errors import InputError
from pressmark.util.files import write_atomic
from pressmark.util.location import is_loopback
from pressmark.util.paths import home

_OAI_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")
_SECRET_PARAMETER = re.compile("key|token|secret|pass|pwd|auth|signature", re.IGNORECASE)


class Credentials(msgspec.Struct, frozen=True):
    """A user name and password for HTTP basic authentication, and query parameters such as an API key."""

    login: tuple[str, str] | None = None
    parameters: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self.login or self.parameters)

    def __repr__(self) -> str:
        return "Credentials(...)"


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A repository's base `url`, and the `arguments` of an OAI-PMH request that was given in its place."""

    url: str
    credentials: Credentials = field(default_factory=Credentials)
    arguments: dict[str, str] = field(default_factory=dict)


def parse_endpoint(text: str) -> Endpoint:
    """Return the endpoint for the URL `text`, with its stored credentials if it has none of its own.

    Raises InputError, which never quotes `text`.
    """
    try:
        parts = urlsplit(text.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not text.strip().isprintable():
        raise InputError(t"That is not a valid URL. An OAI-PMH address looks like https://host/oai.")
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    arguments = {name: query.pop(name) for name in _OAI_ARGUMENTS if name in query}
    secrets = {name: query.pop(name) for name in list(query) if _SECRET_PARAMETER.search(name)}
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    credentials = Credentials(login, secrets)
    if credentials and parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise InputError(t"A URL with a password or key needs https, or anyone on the way could read it.")
    host = parts.netloc.rpartition("@")[2].lower()
    url = parts._replace(netloc=host, query=urlencode(query), fragment="").geturl()
    endpoint = Endpoint(url, credentials, arguments)
    return endpoint if credentials else replace(endpoint, credentials=_read_credentials(url))


def create_private_directory() -> Path:
    """Return the directory of downloads and credentials, which only the current user can read."""
    directory = home() / "harvests"
    directory.mkdir(0o700, parents=True, exist_ok=True)
    return directory


def _get_credentials_path(url: str) -> Path:
    return create_private_directory() / f"{xxh3_64_hexdigest(url.encode())}.credentials"


def _read_credentials(url: str) -> Credentials:
    try:
        return msgspec.json.decode(_get_credentials_path(url).read_bytes(), type=Credentials)
    except FileNotFoundError, msgspec.DecodeError:
        return Credentials()


def save_credentials(endpoint: Endpoint) -> None:
    """Store the credentials of `endpoint` for the current user. If it has none, delete any stored ones."""
    if endpoint.credentials:
        write_atomic(_get_credentials_path(endpoint.url), msgspec.json.encode(endpoint.credentials))
    else:
        _get_credentials_path(endpoint.url).unlink(missing_ok=True)
