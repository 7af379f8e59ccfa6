"""Makes full text public when its embargo ends, without the file that it came from."""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from pressmark.index.doc_values import get_record_key
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.transaction import read_versions
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.redaction import create_parsed_record


def has_ended(embargo_end: str) -> bool:
    """Return whether `embargo_end`, an ISO date or empty, is today or earlier."""
    return "" < embargo_end <= date.today().isoformat()


def end_embargoes(changes: ChangeSet) -> None:
    """Add to `changes` every record whose embargo has ended, and find the date on which the next one ends."""
    transaction = changes.transaction
    records = (version.record for version in transaction.existing.scan_unredacted())
    ends = {get_record_key(record): record.embargo_end for record in records if record.embargo_end}
    transaction.next_embargo_end = min((end for end in ends.values() if not has_ended(end)), default="")

    def open_fulltext() -> Iterator[ParsedRecord]:
        for key in transaction.existing.prefetch(key for key, end in ends.items() if has_ended(end)):
            parsed = read_versions(transaction.existing.find(key))
            record = replace(parsed.unredacted.record, fulltext_access="public", embargo_end="")
            public_original = (parsed.redacted or parsed.unredacted).original
            yield create_parsed_record(
                "", StoredRecord(record, parsed.unredacted.original), public_original=public_original
            )

    changes.replace_records(open_fulltext())
