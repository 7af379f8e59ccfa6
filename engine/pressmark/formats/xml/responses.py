"""Reads the envelopes of OAI-PMH 2.0 and SRU responses: record headers, paging and errors."""

import html
import re
from collections import deque
from typing import NamedTuple

from pressmark.errors import InputError
from pressmark.formats.io.xml_elements import PREFIX, get_root_name
from pressmark.i18n import tr
from pressmark.records.parse_results import ParseResult, PartialExport, ResponsePage

RESPONSE_ROOTS = ("OAI-PMH", "searchRetrieveResponse")

_DELETED = re.compile(r"""<[^>]*status\s*=\s*["']deleted""")
_DATESTAMP = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(T[0-9]{2}:[0-9]{2}:[0-9]{2})?")
_REQUEST = re.compile(rf"<{PREFIX}request\b([^<>]*)>([^<]*)")
_ARGUMENT = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_OAI_ERROR = re.compile(rf"""<{PREFIX}error\b[^<>]*code\s*=\s*["'](?!noRecordsMatch)(\w+)""")
_SRU_DIAGNOSTIC = re.compile(rf"<{PREFIX}diagnostic[\s>]")
_MAX_START_LENGTH = 20_000


def find_text(xml: str, name: str) -> str:
    """Return the text of the first element called `name` in `xml`, or ""."""
    match = re.search(rf"<{PREFIX}{name}(?:\s[^<>]*)?(?<!/)>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))", xml)
    return (match[1] or html.unescape(match[2] or "")).strip() if match else ""


class OaiHeader(NamedTuple):
    identifier: str
    version: str
    """Its datestamp in the form of `Record.version`."""
    is_deleted: bool


def parse_oai_header(xml: str) -> OaiHeader:
    """Return what the `header` element `xml` says."""
    datestamp = _DATESTAMP.match(find_text(xml, "datestamp"))
    version = datestamp[1] + (datestamp[2] or "T00:00:00") if datestamp else ""
    return OaiHeader(find_text(xml, "identifier"), version, bool(_DELETED.match(xml)))


class OaiPage(NamedTuple):
    """One response to a list request, without its metadata."""

    headers: list[OaiHeader]
    next_token: str
    """Empty on the last page."""
    list_size: int
    """The `completeListSize`, which may be an estimate, or 0 if it is not given."""


def scan_oai_page(xml: str) -> OaiPage:
    """Return the headers and resumption token of the response `xml`, even if a record is ill-formed."""
    # A pattern that starts with a literal is many times faster than one with an optional prefix.
    prefix = re.escape(get_root_name(xml[:_MAX_START_LENGTH], with_prefix=True).removesuffix("OAI-PMH"))
    headers = re.findall(rf"<{prefix}header[\s>][^<]*+(?:<(?!/?{prefix}header)[^<]*+)*+", xml)
    token = re.search(rf"<{prefix}resumptionToken\b[^<>]*>", xml)
    size = token and re.search(r"""completeListSize\s*=\s*["']([0-9]{1,12})""", token[0])
    return OaiPage(
        [header for header in map(parse_oai_header, headers) if header.identifier],
        find_text(xml[token.start() :], "resumptionToken") if token else "",
        int(size[1]) if size else 0,
    )


class Envelope:
    """Collects the markup around a file's records: its start, and its last few pieces."""

    def __init__(self) -> None:
        self.start = ""
        self._last_pieces: deque[str] = deque(maxlen=4)

    def add_markup(self, xml: str) -> None:
        if len(self.start) < _MAX_START_LENGTH:
            self.start += xml
        self._last_pieces.append(xml)

    @property
    def end(self) -> str:
        return "".join(self._last_pieces)


def _describe_oai_response(envelope: Envelope) -> list[ParseResult]:
    if error := _OAI_ERROR.search(envelope.start):
        raise InputError(t"it is an OAI-PMH error response ({error[1]})")
    request = _REQUEST.search(envelope.start)
    matches = _ARGUMENT.findall(request[1]) if request else []
    arguments = {name: html.unescape(first or second) for name, first, second in matches}
    next_token = find_text(envelope.end, "resumptionToken")
    token = arguments.get("resumptionToken", "")
    # Some servers do not repeat the request, but a cursor past 0 still marks a later page.
    if not token and re.search(r"""resumptionToken[^<>]*cursor\s*=\s*["'][1-9]""", envelope.end):
        token = "unknown"
    results: list[ParseResult] = [ResponsePage(tr(t"response"), token, next_token)]
    if re.search(rf"<{PREFIX}GetRecord\b", envelope.start):
        results.append(PartialExport(tr(t"response"), tr(t"it answers a request for one record")))
    elif selectors := [name for name in ("from", "until", "set") if arguments.get(name)]:
        results.append(
            PartialExport(tr(t"response"), tr(t"it is a selective harvest, with {selectors[0]!r}"))
        )
    return results


def _find_number(xml: str, name: str) -> int:
    text = find_text(xml, name)
    return int(text) if re.fullmatch("[0-9]{1,12}", text) else 0


def _describe_sru_response(envelope: Envelope, record_count: int) -> list[ParseResult]:
    markup = envelope.start + envelope.end
    has_diagnostic = _SRU_DIAGNOSTIC.search(markup)
    if has_diagnostic and not record_count:
        raise InputError(t"it is an SRU error response ({find_text(markup, 'message') or t'no message'})")
    first_position = _find_number(markup, "recordPosition") or _find_number(markup, "startRecord") or 1
    next_position = first_position + record_count
    total = _find_number(markup, "numberOfRecords")
    has_more = next_position <= total or (not total and _find_number(markup, "nextRecordPosition"))
    token, next_token = str(first_position) * (first_position > 1), str(next_position) * bool(has_more)
    results: list[ParseResult] = [ResponsePage(tr(t"response"), token, next_token)]
    if has_diagnostic:
        results.append(PartialExport(tr(t"response"), tr(t"the server reported a problem with it")))
    return results


def describe_response(root_name: str, envelope: Envelope, record_count: int) -> list[ParseResult]:
    """Return which page of which harvest a response is. Raise InputError if it only reports an error."""
    if root_name == "OAI-PMH":
        return _describe_oai_response(envelope)
    return _describe_sru_response(envelope, record_count) if root_name in RESPONSE_ROOTS else []
