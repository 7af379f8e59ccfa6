"""An OAI-PMH repository on loopback. The oai-repo library speaks the protocol, and tests add faults."""

import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import oai_repo
import pymarc
from lxml import etree

from tests.harvest.messages import SECONDS, Response

MARC_NAMESPACE = "http://www.loc.gov/MARC21/slim"
DC_NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"


class Item(NamedTuple):
    marc: bytes | None
    """None for a deleted record."""
    datestamp: datetime
    sets: tuple[str, ...]


class Provider(oai_repo.DataInterface):
    """Serves `items` at `url`, by a `clock` of its own that is years from the computer's.

    `intercept(arguments, response)` may return another response, and `requests` logs the arguments.
    """

    limit = 3

    def __init__(self):
        self.items, self.requests, self.authorizations = {}, [], []
        self.clock = datetime(2020, 3, 1, 10, tzinfo=UTC)
        self.granularity, self.deleted_record = SECONDS, "persistent"
        self.intercept = lambda arguments, response: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/oai"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self._thread.start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def put_record(self, marc, sets=()):
        self.items[f"oai:library.example:{marc['001'].data}"] = Item(marc.as_marc(), self.clock, tuple(sets))

    def delete_record(self, record_id, *, leaves_header=True):
        item = self.items.pop(identifier := f"oai:library.example:{record_id}")
        if leaves_header:
            self.items[identifier] = Item(None, self.clock, item.sets)

    def advance_clock(self, **duration):
        self.clock += timedelta(**duration)

    def fail_later_pages(self, *faults):
        """Answer the next requests that have a resumption token with `faults`, or `fault(response)`."""
        remaining = list(faults)

        def intercept(arguments, response):
            if "resumptionToken" in arguments and remaining:
                fault = remaining.pop(0)
                return fault(response) if callable(fault) else fault
            return None

        self.intercept = intercept

    def get_requests(self, verb):
        return [arguments for arguments in self.requests if arguments["verb"] == verb]

    def create_response(self, arguments):
        """Return the library's response, with this clock and with deleted headers, which it cannot write."""
        protocol_arguments = {name: value for name, value in arguments.items() if name != "apikey"}
        response = oai_repo.OAIRepository(self).process(protocol_arguments)
        response.root().find("responseDate").text = f"{self.clock:%Y-%m-%dT%H:%M:%SZ}"
        for header in response.root().iter("header"):
            if not self.items[header.findtext("identifier")].marc:
                header.set("status", "deleted")
                if (metadata := header.getparent().find("metadata")) is not None:
                    header.getparent().remove(metadata)
        return Response(bytes(response))

    def get_identify(self):
        earliest = "2000-01-01" + "T00:00:00Z" * (self.granularity == SECONDS)
        return oai_repo.Identify(
            "Estuary Library",
            self.url,
            ["admin@library.example"],
            earliest,
            self.deleted_record,
            self.granularity,
        )

    def is_valid_identifier(self, identifier):
        return identifier in self.items

    def get_metadata_formats(self, identifier=None):
        return [
            oai_repo.MetadataFormat("oai_dc", "http://www.openarchives.org/OAI/2.0/oai_dc.xsd", DC_NAMESPACE),
            oai_repo.MetadataFormat("ead", "http://www.loc.gov/ead/ead.xsd", "http://www.loc.gov/ead"),
            oai_repo.MetadataFormat("marc21", f"{MARC_NAMESPACE}.xsd", MARC_NAMESPACE),
        ]

    def get_record_header(self, identifier):
        return oai_repo.RecordHeader(
            identifier, self.items[identifier].datestamp, self.items[identifier].sets
        )

    def get_record_metadata(self, identifier, metadataprefix):
        if not (marc := self.items[identifier].marc):
            return etree.Element("deleted")
        record = pymarc.Record(marc)
        if metadataprefix == "marc21":
            return etree.fromstring(pymarc.record_to_xml(record, namespace=True))
        element = etree.Element(f"{{{DC_NAMESPACE}}}dc", nsmap={"oai_dc": DC_NAMESPACE})
        namespace = "http://purl.org/dc/elements/1.1/"
        etree.SubElement(element, f"{{{namespace}}}title", nsmap={"dc": namespace}).text = record.title
        return element

    def get_record_abouts(self, identifier):
        return []

    def list_set_specs(self, identifier=None, cursor=0):
        return sorted({spec for item in self.items.values() for spec in item.sets}) or None, None, None

    def get_set(self, setspec):
        return oai_repo.Set(setspec, setspec.title(), [])

    def list_identifiers(
        self, metadataprefix, filter_from=None, filter_until=None, filter_set=None, cursor=0
    ):
        identifiers = [
            identifier
            for identifier, item in self.items.items()
            if not filter_from or item.datestamp >= filter_from
            if not filter_set or any(f"{spec}:".startswith(f"{filter_set}:") for spec in item.sets)
        ]
        return identifiers[cursor : cursor + self.limit], len(identifiers), None


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, arguments = self.server.provider, dict(parse_qsl(urlsplit(self.path).query))
        provider.requests.append(arguments)
        provider.authorizations.append(self.headers["Authorization"])
        response = provider.create_response(arguments)
        response = provider.intercept(arguments, response) or response
        self.send_response_only(response.status)
        for header in (("Content-Length", str(len(response.body))), *response.headers):
            self.send_header(*header)
        try:
            self.end_headers()
            self.wfile.write(response.body)
        except ConnectionError:  # The client has timed out or been killed.
            pass
