"""Attaches the text of documents to the records that link to them, and makes records of other documents."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.fulltext.extraction import DocumentOpener, is_document, read_document
from pressmark.formats.fulltext.link_resolver import LinkResolver, open_link_resolver
from pressmark.formats.io.batches import BATCH_BYTES, Batch, batch_records
from pressmark.formats.mapping.normalization import normalize_nfc
from pressmark.formats.mapping.record_builder import build_entry
from pressmark.i18n import tr
from pressmark.records.parse_results import ParsedRecord, ParseResult, StoredRecord
from pressmark.records.redaction import create_parsed_record

FORMAT = "document"
DOCUMENTS_PER_BATCH = 50
"""A record with its full text is a thousand times the size of one without."""

_NO_TEXT = t"holds no text; a scan needs OCR first"
_PLACEHOLDER_TITLE = re.compile(
    r"untitled.*|microsoft word.*|.*\.(?:docx?|dvi|indd|qxd|pdf|tex|rtf)", re.IGNORECASE
)


def attach_pages(entry: ParsedRecord, pages: tuple[str, ...]) -> ParsedRecord:
    """Return `entry` with `pages` as its full text, which is redacted if access to it is restricted."""
    stored = StoredRecord(replace(entry.unredacted.record, fulltext=pages), entry.unredacted.original)
    public_original = (entry.redacted or entry.unredacted).original
    return create_parsed_record(entry.source_location, stored, entry.warnings, public_original)


def _attach_linked_documents(location: Path, resolve_link: LinkResolver, entry: ParsedRecord) -> ParsedRecord:
    record, warnings = entry.unredacted.record, entry.warnings
    pages: list[str] = []
    documents = {link.url: resolve_link(link.url) for link in record.links}
    for name, opener in dict(filter(None, documents.values())).items():
        try:
            pages += (document_pages := read_document(opener).pages)
            warnings += () if document_pages else (tr(t"the document {name!r} {_NO_TEXT}"),)
        except InputError as error:
            warnings += (tr(t"the full text in {name!r} is left out: {error}"),)
    for url, document in documents.items():
        if not document and is_document(url) and not re.match(r"(?:https?|ftp)://", url):
            warnings += (tr(t"the full text {url!r} is not inside {location}"),)
    entry = replace(entry, warnings=warnings)
    return attach_pages(entry, tuple(pages)) if pages else entry


def attach_fulltext(
    location: Path, get_entries: Callable[[], Iterable[ParseResult]]
) -> Iterator[ParseResult]:
    """Yield the entries, each record with the text of its documents in the directory or zip `location`."""
    with open_link_resolver(location) as resolve_link:
        for entry in get_entries():
            yield (
                _attach_linked_documents(location, resolve_link, entry)
                if isinstance(entry, ParsedRecord)
                else entry
            )


class StandaloneDocument(NamedTuple):
    """A document that no record links to."""

    name: str
    """Its path within the directory or archive, which becomes its id."""
    opener: DocumentOpener
    bytes_in_memory: int = 0

    def __str__(self) -> str:
        return ""


def _parse_document(source: str, name: str, document: StandaloneDocument) -> ParseResult:
    title, authors, pages = read_document(document.opener)
    if not title or _PLACEHOLDER_TITLE.fullmatch(title):
        title = PurePosixPath(name).stem.replace("_", " ")
    values = {"id": [name], "title": [title], "author": authors, "fulltext": pages, "file": [name]}
    entry = build_entry(name, {field: texts for field, texts in values.items() if texts}, source, FORMAT)
    return (
        entry
        if pages or not isinstance(entry, ParsedRecord)
        else replace(entry, warnings=(tr(t"it {_NO_TEXT}"),))
    )


def batch_documents(documents: Iterable[StandaloneDocument], source: str) -> Iterator[Batch]:
    """Yield batches that give a record in `source` for each of `documents`."""
    records = ((normalize_nfc(document.name), document) for document in documents)
    min_size = -(-BATCH_BYTES // DOCUMENTS_PER_BATCH)
    return batch_records(
        partial(_parse_document, source), records, lambda document: max(document.bytes_in_memory, min_size)
    )
