"""Links holdings records to their bibliographic records, and keeps them through an update of the latter."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.formats.fulltext import attachment
from pressmark.formats.fulltext.extraction import is_document
from pressmark.formats.marc.iso2709 import get_marc_original
from pressmark.formats.marc.mapper import Mapper
from pressmark.i18n import tr
from pressmark.index.doc_values import join_key, split_key
from pressmark.ingest.record_matching import is_older
from pressmark.ingest.report import ImportReport
from pressmark.ingest.transaction import ExistingRecords
from pressmark.records.parse_results import Holdings, ParsedRecord, StoredRecord
from pressmark.records.record import Record
from pressmark.records.redaction import create_parsed_record, replace_copies


class FileHoldings(NamedTuple):
    """A holdings record and where it was read."""

    holdings: Holdings
    file: str
    preceding_key: str
    """The key of the last bibliographic record before it in the file, if any."""


def link_holdings(
    items: Sequence[FileHoldings],
    imported_keys: Collection[str],
    deleted_keys: Collection[str],
    existing: ExistingRecords,
    report: ImportReport,
) -> tuple[dict[str, list[Holdings]], list[Holdings]]:
    """Return the holdings by the key of their record, and those whose record is yet to be imported.

    All that are not linked count as skipped.
    """
    record_ids = {item.holdings.id for item in items}
    keys_by_id = defaultdict(set)
    existing_keys = existing.find_keys(join_key(record_id, "") for record_id in record_ids)
    for key in (*imported_keys, *existing_keys) if items else ():
        if (record_id := split_key(key)[0]) in record_ids and key not in deleted_keys:
            keys_by_id[record_id].add(key)
    linked, unlinked = defaultdict(list), []
    deleted_ids = {split_key(key)[0] for key in deleted_keys}
    for holdings, file, preceding_key in items:
        # Holdings often lack the source of their record.
        keys = keys_by_id[holdings.id] & {join_key(holdings.id, holdings.source)} or keys_by_id[holdings.id]
        # Sirsi gives holdings the 001 of their record, and may leave an earlier system's number in 004.
        if (
            split_key(preceding_key)[0] == holdings.holdings_id
            and preceding_key in imported_keys
            and len(keys) != 1
        ):
            keys = {preceding_key}
        if len(keys) == 1:
            linked[next(iter(keys))].append(holdings)
            continue
        if keys:
            cause = tr(t"these holdings were left out: several sources have the id {holdings.id}")
        elif holdings.id in deleted_ids:
            cause = tr(
                t"these holdings were left out: this import deletes the record with the id {holdings.id}"
            )
        else:
            unlinked.append(holdings)
            cause = tr(
                t"these holdings are kept for later: the catalogue has no record with the id {holdings.id}"
            )
        report.skipped += 1
        report.add_problem(file, holdings.source_location, cause)
    return linked, unlinked


def deduplicate_holdings(record_id: str, holdings_records: Sequence[Holdings]) -> list[Holdings]:
    """Return the latest version of each. Those numbered `record_id` share its number, and add up."""
    latest: dict[str, Holdings] = {}
    for holdings in holdings_records:
        known = latest.get(holdings.holdings_id)
        if not (known and is_older(holdings.version, known.version)):
            latest[holdings.holdings_id] = holdings
    if parts := list(dict.fromkeys(item for item in holdings_records if item.holdings_id == record_id)):
        latest[record_id] = replace(
            parts[0],
            copies=tuple(dict.fromkeys(copy for part in parts for copy in part.copies)),
            holdings=tuple(text for part in parts for text in part.holdings),
            staff_notes=tuple(note for part in parts for note in part.staff_notes),
        )
    return list(latest.values())


def lacks_holdings(old: Record, new: Record, imported: Sequence[Holdings]) -> bool:
    """Return whether holdings records may have given `old` something that `new` and `imported` lack."""
    holdings_ids = {copy.holdings_id for copy in old.copies if copy.holdings_id}
    if not holdings_ids and set(old.holdings) <= set(new.holdings):
        return False
    if imported and holdings_ids <= {item.holdings_id for item in imported}:
        return False
    # An export that restores the whole record has its holdings in it.
    return not any(copy.holdings_id for copy in new.copies)


def keep_holdings(updates: Sequence[tuple[StoredRecord, ParsedRecord]]) -> list[ParsedRecord]:
    """Return the new record of each (old, new) pair of `updates`, with what holdings records gave the old."""
    # Statements and notes do not say where they came from: they are what the record's own bytes lack.
    originals = [
        get_marc_original(old) if old.record.holdings or old.record.staff_notes else b"" for old, _ in updates
    ]
    embedded = iter(Mapper().read_records(filter(None, originals)))
    return [
        _copy_holdings(old.record, next(embedded) if original else Record(""), new)
        for (old, new), original in zip(updates, originals, strict=True)
    ]


def _copy_holdings(old: Record, embedded: Record, new: ParsedRecord) -> ParsedRecord:
    """`embedded` is `old` as its own original gives it."""
    record, copies = new.unredacted.record, [copy for copy in old.copies if copy.holdings_id]
    embedded_statements, embedded_notes = set(embedded.holdings), set(embedded.staff_notes)
    statements = [text for text in old.holdings if text not in embedded_statements]
    if not (copies or statements):
        return new
    notes = [note for note in old.staff_notes if note[0].isdecimal() and note not in embedded_notes]
    record = replace(
        replace_copies(record, (*record.copies, *copies)),
        holdings=tuple(dict.fromkeys((*record.holdings, *statements))),
        staff_notes=tuple(dict.fromkeys((*record.staff_notes, *notes))),
    )
    public_original = (new.redacted or new.unredacted).original
    return create_parsed_record(
        "", StoredRecord(record, new.unredacted.original), public_original=public_original
    )


def _get_document_urls(record: Record) -> set[str]:
    return {link.url for link in record.links if is_document(re.sub(r"[?#].*", "", link.url))}


def keep_fulltext(old: Record, new: ParsedRecord) -> ParsedRecord:
    """Return `new` with the text of `old`, if it has none and links to the same documents."""
    record = new.unredacted.record
    if not old.fulltext or record.fulltext or record.format == attachment.FORMAT:
        return new
    urls = _get_document_urls(old)
    return attachment.attach_pages(new, old.fulltext) if urls and urls == _get_document_urls(record) else new
