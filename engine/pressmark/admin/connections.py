"""A catalogue's OAI-PMH connections. They are among the librarian's files: backed up, and never published."""

from pathlib import Path

import zstandard

from pressmark.admin.update_status import TRANSIENT_ORIGIN, record_outcome
from pressmark.catalogue.user_files import USER_DATA_DIRECTORY, edit_user_file, read_user_file
from pressmark.harvest.connection import Connection, StoredConnections
from pressmark.harvest.endpoint import Endpoint, parse_endpoint, save_credentials
from pressmark.store.update_status import read_status, write_status
from pressmark.util.files import write_atomic
from pressmark.util.location import LocationLike, get_data_directory


def list_connections(
    catalogue: LocationLike, url: str | None = None, *, set_spec: str | None = None, source: str | None = None
) -> list[Connection]:
    """Return the connections of `catalogue` that match each argument other than None."""
    base_url = url and parse_endpoint(url).url
    return [
        connection
        for connection in read_user_file(catalogue, StoredConnections).connections
        if base_url in (None, connection.url)
        and set_spec in (None, connection.set_spec)
        and source in (None, connection.source)
    ]


def _get_identifiers_path(catalogue: LocationLike, connection: Connection) -> Path:
    return get_data_directory(catalogue) / USER_DATA_DIRECTORY / "harvested" / f"{connection.key}.zst"


def read_identifiers(catalogue: LocationLike, connection: Connection) -> set[str] | None:
    """Return the OAI identifiers of the live records that `connection` has supplied, or None if unknown."""
    try:
        content = zstandard.decompress(_get_identifiers_path(catalogue, connection).read_bytes())
    except FileNotFoundError, zstandard.ZstdError:
        return None
    return set(content.decode().split("\0")) - {""}


def save_connection(catalogue: LocationLike, connection: Connection, identifiers: set[str]) -> None:
    """Store `connection`, in place of any with its key, and the `identifiers` that it has supplied."""
    with edit_user_file(catalogue, StoredConnections) as stored:
        path = _get_identifiers_path(catalogue, connection)
        path.parent.mkdir(exist_ok=True)
        compressor = zstandard.ZstdCompressor(write_checksum=True)
        write_atomic(path, compressor.compress("\0".join(sorted(identifiers)).encode()))
        by_key = {other.key: other for other in stored.connections} | {connection.key: connection}
        stored.connections = list(by_key.values())


def forget_connections(
    catalogue: LocationLike, url: str | None = None, *, set_spec: str | None = None, source: str | None = None
) -> list[Connection]:
    """Remove and return the connections that `list_connections` gives. Their records stay.

    Their failures leave the update status, and the user's credentials for a URL go with its last connection.
    """
    forgotten = list_connections(catalogue, url, set_spec=set_spec, source=source)
    for connection in forgotten:
        with edit_user_file(catalogue, StoredConnections) as stored:
            stored.connections = [other for other in stored.connections if other.key != connection.key]
        _get_identifiers_path(catalogue, connection).unlink(missing_ok=True)
        if not list_connections(catalogue, connection.url):
            save_credentials(Endpoint(connection.url))
    if read_status(directory := get_data_directory(catalogue)):
        for origin in (TRANSIENT_ORIGIN, *(connection.key for connection in forgotten)):
            record_outcome(directory, origin)
    # With nothing left to harvest, a status without failures would only turn overdue.
    status = read_status(directory)
    if forgotten and status and not (status.failures or list_connections(catalogue)):
        write_status(directory, None)
    return forgotten
