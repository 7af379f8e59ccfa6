"""Asks a repository what it offers, before any harvest."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from pressmark.formats.xml.responses import scan_oai_page
from pressmark.harvest.client import OaiClient, ProtocolError, find_elements
from pressmark.harvest.connection import HarvestError
from pressmark.harvest.endpoint import parse_endpoint

_MAX_PAGE_COUNT = 100
_MAX_SAMPLED_PAGE_COUNT = 20
_FORMAT_MARKERS = ("withholdings", "marc21/slim", "marcxchange", "/mods", "dcterms", "qdc", "oai_dc")
"""In a readable format's prefix, namespace or schema. The richest format is first."""


@dataclass(frozen=True, slots=True)
class Repository:
    """What an OAI-PMH repository offers."""

    name: str
    metadata_prefixes: list[str]
    """Those that Pressmark can read, the richest first."""
    sets: dict[str, str]
    """Names by setSpec."""


def _fetch_elements(client: OaiClient, verb: str, name: str) -> Iterator[etree._Element]:
    """Yield the elements called `name` from the first pages of the response to `verb`."""
    token = ""
    for _ in range(_MAX_PAGE_COUNT):
        response = client.send_request(verb, resumptionToken=token)
        yield from find_elements(response, f".//{{*}}{name}")
        if not (token := scan_oai_page(response.raw).next_token):
            break


def _get_child_texts(element: etree._Element, names: Iterable[str]) -> list[str]:
    return [(element.findtext(f"{{*}}{name}") or "").strip() for name in names]


def fetch_metadata_prefixes(client: OaiClient) -> list[str]:
    """Return the repository's formats that Pressmark can read, the richest first. Raises HarvestError."""
    ranks = {}
    for element in _fetch_elements(client, "ListMetadataFormats", "metadataFormat"):
        texts = _get_child_texts(element, ("metadataPrefix", "metadataNamespace", "schema"))
        description = " ".join(texts).lower()
        if matches := [rank for rank, marker in enumerate(_FORMAT_MARKERS) if marker in description]:
            ranks[texts[0]] = matches[0]
    if not ranks:
        raise HarvestError(t"{client.host} offers no MARCXML, MODS or Dublin Core.")
    return sorted(ranks, key=ranks.__getitem__)


def _fetch_sets(client: OaiClient) -> dict[str, str]:
    try:
        elements = _fetch_elements(client, "ListSets", "set")
        return dict(_get_child_texts(element, ("setSpec", "setName")) for element in elements)
    except ProtocolError:  # The protocol's code is noSetHierarchy, but repositories use others too.
        return {}


def describe_repository(url: str) -> Repository:
    """Return the name, formats and sets of the repository at `url`. Raises HarvestError or InputError."""
    with closing(OaiClient(parse_endpoint(url), is_interactive=True)) as client:
        name = client.fetch_identity().name or client.host
        return Repository(name, fetch_metadata_prefixes(client), _fetch_sets(client))


def fetch_sample_page(url: str, metadata_prefix: str, set_spec: str, output_path: Path) -> None:
    """Save as `output_path` the first page of a list that has more than deletions, for a preview."""
    arguments = {"metadataPrefix": metadata_prefix, "set": set_spec}
    with closing(OaiClient(parse_endpoint(url), is_interactive=True)) as client:
        for _ in range(_MAX_SAMPLED_PAGE_COUNT):
            try:
                response = client.send_request("ListRecords", **arguments)
            except ProtocolError as error:
                if error.code != "noRecordsMatch":
                    raise
                raise HarvestError(t"{client.host} has no records in that set and format.") from None
            page = scan_oai_page(response.raw)
            if not (page.next_token and all(header.is_deleted for header in page.headers)):
                break
            arguments = {"resumptionToken": page.next_token}
    output_path.write_bytes(response.http_response.content)
