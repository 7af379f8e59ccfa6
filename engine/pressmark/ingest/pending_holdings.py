"""Keeps holdings records that were imported before their bibliographic record, until that arrives."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from msgspec.structs import replace

from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.index.doc_values import join_key, split_key
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.import_log import PendingHoldingsUndo
from pressmark.ingest.record_matching import is_older
from pressmark.records.parse_results import Holdings


def _drop_superseded(pending: Sequence[Holdings], imported: Sequence[Holdings]) -> list[Holdings]:
    """Return those of `pending` of which `imported` has no equal or later version."""
    latest = {new.holdings_id: new.version for new in sorted(imported, key=attrgetter("version"))}
    return [
        old
        for old in pending
        if old.holdings_id not in latest or is_older(latest[old.holdings_id], old.version)
    ]


def put_pending_holdings(changes: ChangeSet, key: str, holdings: list[Holdings]) -> None:
    """Make `holdings` those that wait for the record `key`, and log that for undo."""
    if (previous := changes.pending_holdings.entries.get(key, [])) != holdings:
        changes.pending_holdings.put_entry(key, holdings or None)
        changes.undo.append(PendingHoldingsUndo(key, holdings, previous))


def store_pending_holdings(changes: ChangeSet, unlinked: Iterable[Holdings]) -> None:
    """Add `unlinked` to the pending holdings."""
    by_key = defaultdict(list)
    for holdings in unlinked:
        by_key[join_key(holdings.id, holdings.source)].append(replace(holdings, source_location=""))
    for key, imported in by_key.items():
        kept = _drop_superseded(changes.pending_holdings.entries.get(key, []), imported)
        put_pending_holdings(changes, key, kept + imported)


def claim_pending_holdings(
    changes: ChangeSet, imported_keys: Iterable[str], linked: dict[str, list[Holdings]], *, discard: bool
) -> None:
    """Move the pending holdings of the records `imported_keys` to `linked`, or with `discard` drop them.

    Holdings wait for a record of their own source, or of any source if they name none.
    """
    entries = changes.pending_holdings.entries
    for key in imported_keys if entries else ():
        for pending_key in dict.fromkeys((key, join_key(split_key(key)[0], DEFAULT_SOURCE))):
            if pending := entries.get(pending_key):
                put_pending_holdings(changes, pending_key, [])
                if not discard and (current := _drop_superseded(pending, linked.get(key, []))):
                    linked[key] = current + linked.get(key, [])
                    changes.report.read += len(current)
