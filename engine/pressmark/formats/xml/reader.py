"""XML files of MARC, MODS or Dublin Core records, bare or inside OAI-PMH and SRU responses."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.formats.io.batches import Batch, UnknownFormatError, create_batch
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import DEFAULT_SOURCE, ReadOptions
from pressmark.formats.io.xml_elements import (
    PREFIX,
    find_elements,
    get_local_name,
    get_root_name,
    has_end_tag,
    parse_fragment,
    scan_elements,
)
from pressmark.formats.mapping.record_builder import build_entry
from pressmark.formats.marc import marcxml
from pressmark.formats.marc.mapper import Mapper, PendingMarc, prepare_fields
from pressmark.formats.xml import dublin_core, mods
from pressmark.formats.xml.responses import (
    RESPONSE_ROOTS,
    Envelope,
    OaiHeader,
    describe_response,
    parse_oai_header,
)
from pressmark.i18n import tr
from pressmark.records.parse_results import (
    Deletion,
    Notice,
    ParsedRecord,
    ParseResult,
    PartialExport,
    StoredRecord,
)

_RECORD_NAMES = "record|mods|dc|qualifieddc|Description|metadata|header|about"
_CONTENT = re.compile(rf"<{PREFIX}(?:leader|controlfield|datafield|titleInfo|title)[\s>]")
_NAMESPACE_DECLARATION = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']([^"']*)""")
_MARC_ELEMENTS = ("leader", "controlfield", "datafield")
_COLLECTION_ROOTS = ("collection", "modsCollection")
_TRUNCATED = t"the file is cut off, or lacks its closing tag; later records may be missing"


class _Fragment(NamedTuple):
    text: str
    header: OaiHeader | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class _FileContext:
    """What parsing a record needs to know of its file."""

    mapper: Mapper
    holds_marc: bool = False
    namespaces: Mapping[str, str] = field(default_factory=dict)


def recognise_file(file: InputFile) -> bool:
    """Whether `file` starts with markup."""
    return file.head_text.lstrip().startswith("<")


def _is_wrapper(name: str, text: str) -> bool:
    """Whether an element only wraps a record, as the `record` and `metadata` of a response do."""
    return name not in ("mods", "about") and not _CONTENT.search(text)


def _add_header(entry: ParseResult, header: OaiHeader) -> ParseResult:
    """Return `entry` with the OAI identifier, and with the datestamp unless it has a version of its own."""

    def add_to_record(stored: StoredRecord) -> StoredRecord:
        record = stored.record
        alternate_ids = tuple(dict.fromkeys((*record.alternate_ids, header.identifier)))
        return replace(
            stored,
            record=replace(record, alternate_ids=alternate_ids, version=record.version or header.version),
        )

    if isinstance(entry, Deletion):
        return replace(
            entry,
            alternate_id=entry.alternate_id or header.identifier,
            version=entry.version or header.version,
        )
    if not isinstance(entry, ParsedRecord):
        return entry
    return replace(
        entry,
        unredacted=add_to_record(entry.unredacted),
        redacted=entry.redacted and add_to_record(entry.redacted),
    )


def _parse_record(context: _FileContext, location: str, fragment: _Fragment) -> ParseResult | PendingMarc:
    text, header = fragment
    mapper = context.mapper
    if header and header.is_deleted:
        # The id is only a fallback: oai:library.example:1234 is usually the MARC record 1234.
        record_id = header.identifier.rpartition(":")[2] if context.holds_marc else header.identifier
        return Deletion(
            location, mapper.source or DEFAULT_SOURCE, record_id, header.identifier, header.version
        )
    record = parse_fragment(text)
    for data in find_elements(record, "recordData") if "recordData" in text else ():
        # SRU can pack a record as an escaped string.
        if (packed := (data.text or "").strip()).startswith("<"):
            text = re.sub(r"^<\?xml.*?\?>\s*", "", packed)
            record = parse_fragment(text)
    if any(get_local_name(child) in _MARC_ELEMENTS for child in record):
        pending = prepare_fields(location, marcxml.parse_marcxml(record))
        return pending.then(partial(_add_header, header=header)) if header and header.identifier else pending
    if get_local_name(record) == "mods":
        format_name, values = mods.FORMAT, mods.read_values(record, text)
    else:
        format_name, values = dublin_core.FORMAT, dublin_core.read_values(record, text, context.namespaces)
    if header and header.identifier:
        values |= {"id": [header.identifier], "id_origin": ["system"]}
    entry = build_entry(location, values, mapper.source, format_name, text.encode())
    return _add_header(entry, header) if header and header.identifier else entry


def parse_original(original: bytes, source: str) -> ParseResult:
    """Map again the stored `original` of a MODS or Dublin Core record in `source`.

    An OAI-PMH header is not part of the original, so the caller keeps the stored id and version.
    """
    context = _FileContext(Mapper.from_options(ReadOptions(source=source)))
    entry = _parse_record(context, tr(t"stored original"), _Fragment(original.decode()))
    return next(context.mapper.map_pending([entry]))


class _RecordSplitter:
    """Finds the records of a file, and keeps what the markup around them says."""

    def __init__(self) -> None:
        self.envelope = Envelope()
        self.record_count = 0
        self.ends_in_record = False

    def split_records(self, file: InputFile) -> Iterator[tuple[str, _Fragment]]:
        header = None
        for location, name, text in scan_elements(file.text, _RECORD_NAMES, _is_wrapper):
            self.ends_in_record = bool(name)
            if not name:
                self.envelope.add_markup(text)
                continue
            if name == "header":
                header = parse_oai_header(text)
            if name != "about" and (name != "header" or (header and header.is_deleted)):
                self.record_count += 1
                yield location, _Fragment(text, header)
                header = None


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the records of `file` as batches, then whether it is truncated or one page of a response."""
    head, splitter = file.head_text, _RecordSplitter()
    holds_marc = bool(re.search(r"""datafield|metadataPrefix=["']marc""", head))
    context = _FileContext(
        Mapper.from_options(options), holds_marc, dict(_NAMESPACE_DECLARATION.findall(head))
    )
    yield from context.mapper.batch_records(
        partial(_parse_record, context),
        splitter.split_records(file),
        lambda record: len(record.text),
        is_understood=holds_marc,
    )
    root_name = get_root_name(head)
    results = describe_response(root_name, splitter.envelope, splitter.record_count)
    is_empty_list = root_name in _COLLECTION_ROOTS or (
        root_name in RESPONSE_ROOTS and "ListIdentifiers" not in head
    )
    if not splitter.record_count and not is_empty_list:
        raise UnknownFormatError(t"it is XML, but holds no MARC, MODS or Dublin Core record")
    root = get_root_name(head, with_prefix=True)
    is_closed = has_end_tag(splitter.envelope.end, root)
    is_bare_record = re.fullmatch(_RECORD_NAMES, root_name) and f"<{root}" not in splitter.envelope.start
    if not is_closed and not is_bare_record:
        results.append(PartialExport(tr(t"end of file"), tr(_TRUNCATED)))
        # A record that is cut off has been rejected, which says as much.
        results += [] if splitter.ends_in_record else [Notice(tr(t"end of file"), tr(_TRUNCATED))]
    if results:
        yield create_batch(*results)
