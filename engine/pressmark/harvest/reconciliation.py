"""Finds the changes that an incremental list does not report.

A repository need not report deletions, and none reports that a record has left a set. So the identifiers
that it lists now are compared with those that it has supplied.
"""

from collections.abc import Iterable

from pressmark.formats.xml.responses import scan_oai_page
from pressmark.harvest.client import OaiClient, ProtocolError, find_elements
from pressmark.harvest.connection import Connection
from pressmark.harvest.download import Download
from pressmark.harvest.paging import ListState, fetch_list

_ABSENCE_CODES = ("idDoesNotExist", "cannotDisseminateFormat")


def fetch_identifiers(client: OaiClient, connection: Connection) -> set[str]:
    """Return the identifier of each live record in the list of `connection`."""
    arguments = {"metadataPrefix": connection.metadata_prefix, "set": connection.set_spec}
    fetch_list(client, "ListIdentifiers", arguments, state := ListState())
    return state.live_identifiers


def fetch_records(
    client: OaiClient, connection: Connection, identifiers: Iterable[str], download: Download
) -> set[str]:
    """Add to `download` those of `identifiers` that are live in the list of `connection`, and return them.

    A list that changes while it is paged can skip a record, so absence from it proves no deletion.
    """
    live_identifiers = set()
    for identifier in identifiers:
        try:
            response = client.send_request(
                "GetRecord", identifier=identifier, metadataPrefix=connection.metadata_prefix
            )
        except ProtocolError as error:
            if error.code in _ABSENCE_CODES:
                continue
            raise
        # A set includes its subsets, whose setSpec extends its own after a colon.
        is_in_set = not connection.set_spec or any(
            f"{(element.text or '').strip()}:".startswith(f"{connection.set_spec}:")
            for element in find_elements(response, ".//{*}header/{*}setSpec")
        )
        if is_in_set and any(not header.is_deleted for header in scan_oai_page(response.raw).headers):
            download.add_supplement(response.http_response.content)
            live_identifiers.add(identifier)
    return live_identifiers
