"""Joins holdings records to the bibliographic record that they describe."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from pressmark.records.parse_results import Holdings, ParsedRecord, StoredRecord
from pressmark.records.redaction import create_parsed_record, replace_copies


def join_holdings(parsed: ParsedRecord, holdings_records: Iterable[Holdings]) -> ParsedRecord:
    """Return `parsed` with the copies, statements and notes of `holdings_records`, in linear time.

    Each replaces the copies that have its `holdings_id`, so joining twice is the same as joining once.
    """
    record = parsed.unredacted.record
    latest = {holdings.holdings_id: holdings for holdings in holdings_records}
    old_copies = defaultdict(list)
    for copy in record.copies:
        old_copies[copy.holdings_id].append(copy)
    changed = {key: holdings for key, holdings in latest.items() if tuple(old_copies[key]) != holdings.copies}
    copies = (
        *(copy for copy in record.copies if copy.holdings_id not in changed),
        *(copy for holdings in changed.values() for copy in holdings.copies),
    )
    outdated = {text for key in changed for copy in old_copies[key] for text in copy.runs}
    outdated -= {text for copy in copies for text in copy.runs}
    statements = [text for text in record.holdings if text not in outdated]
    statements += (text for holdings in latest.values() for text in holdings.holdings)
    notes = (*record.staff_notes, *(note for holdings in latest.values() for note in holdings.staff_notes))
    record = replace(
        replace_copies(record, copies) if changed else record,
        holdings=tuple(dict.fromkeys(statements)),
        staff_notes=tuple(dict.fromkeys(notes)),
    )
    public_original = (parsed.redacted or parsed.unredacted).original
    stored = StoredRecord(record, parsed.unredacted.original)
    return create_parsed_record(parsed.source_location, stored, public_original=public_original)
