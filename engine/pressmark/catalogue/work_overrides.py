"""A librarian's corrections to the grouping of records into works.

Each is stored on the records that it names, as a random label. So it is backed up, verified, published and
undone with them, and names no record that a view may not see.
"""

import secrets
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from pressmark.catalogue.backend import get_backend
from pressmark.errors import InputError, RecordNotFoundError
from pressmark.i18n import tr
from pressmark.ingest.report import ImportReport
from pressmark.records.record import Record
from pressmark.util.location import LocationLike
lazy from pressmark.index.doc_values import join_key, split_key
lazy from pressmark.ingest.access_rules import lift_rules
lazy from pressmark.ingest.change_set import ChangeSet
lazy from pressmark.ingest.transaction import ExistingRecords, WriteOptions, read_versions
lazy from pressmark.records.parse_results import ParsedRecord

type RecordLike = Record | tuple[str, str] | str
"""A record, its source and id, or an id that only one source has."""

_LABEL_BYTES = 8
_MAX_IDS_IN_LOG = 10


def join_works(catalogue: LocationLike, records: Iterable[RecordLike]) -> ImportReport:
    """Make one work of the works of two or more `records`, with their present and future editions."""
    label = secrets.token_hex(_LABEL_BYTES)
    return _update_records(
        catalogue,
        records,
        "Join",
        2,
        lambda record: replace(record, work_labels=(*record.work_labels, label)),
    )


def split_work(catalogue: LocationLike, records: Iterable[RecordLike]) -> ImportReport:
    """Take `records` out of their works, and make them one work of their own."""
    label = secrets.token_hex(_LABEL_BYTES)
    return _update_records(
        catalogue,
        records,
        "Split",
        1,
        lambda record: replace(record, work_labels=(label,), is_split_from_work=True),
    )


def reset_works(catalogue: LocationLike, records: Iterable[RecordLike]) -> ImportReport:
    """Cancel every join and split of `records`, which are then grouped by their descriptions again."""
    return _update_records(
        catalogue,
        records,
        "Regrouping",
        1,
        lambda record: replace(record, work_labels=(), is_split_from_work=False),
    )


def _find_key(existing: ExistingRecords, record: RecordLike) -> str:
    """Return the key of `record`. Raise `RecordNotFoundError` or `InputError` unless there is exactly one."""
    if isinstance(record, str):
        record_id, keys = record, sorted(set(existing.find_keys([join_key(record, "")])))
    else:
        source, record_id = (record.source, record.id) if isinstance(record, Record) else record
        keys = [key for key in existing.prefetch([join_key(record_id, source)]) if existing.find(key)]
    if not keys:
        raise RecordNotFoundError(t"The catalogue has no record with the id {record_id}.")
    if len(keys) > 1:
        sources = ", ".join(split_key(key)[1] for key in keys)
        raise InputError(t"Several sources have a record with the id {record_id} ({sources}). Name one.")
    return keys[0]


def _update_versions(parsed: ParsedRecord, update: Callable[[Record], Record]) -> ParsedRecord:
    unredacted, redacted = parsed.unredacted, parsed.redacted
    return replace(
        parsed,
        unredacted=replace(unredacted, record=update(unredacted.record)),
        redacted=redacted and replace(redacted, record=update(redacted.record)),
    )


def _update_records(
    catalogue: LocationLike,
    records: Iterable[RecordLike],
    action: str,
    min_count: int,
    update: Callable[[Record], Record],
) -> ImportReport:
    """Replace each of at least `min_count` `records` by `update(record)`, in one transaction."""
    with get_backend(catalogue).begin_write(WriteOptions()) as transaction:
        existing, changes = transaction.existing, ChangeSet(transaction)
        items = [records] if isinstance(records, str | Record) else records
        keys = list(dict.fromkeys(_find_key(existing, record) for record in items))
        if len(keys) < min_count:
            raise InputError(
                t"Name at least {min_count} distinct records, not {len(keys)}."
                if min_count > 1
                else t"Name at least one record."
            )
        stored = (read_versions(existing.find(key)) for key in existing.prefetch(keys))
        changes.replace_records(
            _update_versions(parsed, update) for parsed in lift_rules(stored, transaction.rules)
        )
        ids = ", ".join(split_key(key)[0] for key in keys[:_MAX_IDS_IN_LOG])
        changes.commit_logged(action, ids + tr(t" and more") * (len(keys) > _MAX_IDS_IN_LOG))
    return changes.report
