"""What a parser yields to an import: one result for each record of a file, and notices about the file.

`source_location` is always a position in the file for messages, such as "line 12" or "record 3, byte 4096".
A `version` is a timestamp in the form of `Record.version`, or empty if the file gives none.
"""

import msgspec
from msgspec import Struct

from pressmark.records.record import Copy, Record


class StoredRecord(Struct, frozen=True, gc=False):
    """A record and the bytes that it was parsed from."""

    record: Record
    original: bytes = b""


class ParsedRecord(Struct, frozen=True, gc=False):
    """A record to add or replace."""

    source_location: str
    unredacted: StoredRecord
    redacted: StoredRecord | None = None
    """The public copy of a partly private record. None if the record is all public or all private."""
    warnings: tuple[str, ...] = ()
    omits_access: bool = False
    """Its file has no means of hiding a record, so that being public there is no decision to show it."""


class Deletion(Struct, frozen=True, gc=False):
    """An instruction to delete a record, unless the catalogue's version of it is later than `version`."""

    source_location: str
    source: str
    id: str
    """With `alternate_id`, only a fallback for records that were stored without alternate ids."""
    alternate_id: str = ""
    """One of the record's `Record.alternate_ids`, such as its OAI identifier."""
    version: str = ""
    title: str = ""
    """The record's title, if the file gives it. It keeps a reused number from deleting another work."""


class Skipped(Struct, frozen=True, gc=False):
    """A valid record of a kind that is not catalogued."""

    source_location: str
    cause: str


class Rejected(Struct, frozen=True, gc=False):
    """A record that could not be parsed."""

    source_location: str
    cause: str
    excerpt: str = ""


class Concept(Struct, frozen=True, gc=False):
    """A heading of a controlled vocabulary, or a rule of synonyms. `source` and `id` together identify it."""

    source_location: str = msgspec.field(name="place")
    source: str
    id: str
    heading: str
    """The authorised form, with " -- " between subdivisions."""
    field: str = ""
    """Where the heading is used: "subject", "author", "title", or empty for anywhere."""
    see_from: tuple[str, ...] = ()
    narrower: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    """Headings, like `narrower`. MARC authority files mostly state only this direction."""
    one_way: bool = False
    """A see-from form finds the heading, but the heading and the other forms do not find it."""
    deleted: bool = False


class Holdings(Struct, frozen=True, gc=False):
    """A holdings record. `source` and `id` name the bibliographic record that it belongs to."""

    source_location: str
    source: str
    id: str
    copies: tuple[Copy, ...] = ()
    holdings: tuple[str, ...] = ()
    staff_notes: tuple[tuple[str, str], ...] = ()
    holdings_id: str = ""
    """Its own control number, by which it replaces the copies of an earlier version of itself."""
    version: str = ""


class Notice(Struct, frozen=True, gc=False):
    """A warning about a file. It stands for no record."""

    source_location: str
    cause: str


class ResponsePage(Struct, frozen=True, gc=False):
    """Marks a file as one page of an OAI-PMH or SRU response. A full export needs all its pages."""

    source_location: str
    token: str = ""
    """The resumption token or start position that requested this page. Empty for the first page."""
    next_token: str = ""
    """The `token` of the next page. Empty for the last page."""


class PartialExport(Struct, frozen=True, gc=False):
    """Marks a file that cannot be part of a full export: it is truncated, or an incremental harvest."""

    source_location: str
    cause: str


ParseResult = (
    ParsedRecord | Concept | Holdings | Deletion | Skipped | Rejected | Notice | ResponsePage | PartialExport
)
