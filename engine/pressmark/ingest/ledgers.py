"""What a catalogue remembers of records that it no longer has, or has only as parts of others.

A ledger is a staff-only table in one blob, which the manifest names, so it changes with the commit.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import msgspec

from pressmark.ingest.import_log import append_values, open_values, put_blob
from pressmark.ingest.transaction import BlobStore, RecordVersion, WriteTransaction, is_hidden
from pressmark.records.parse_results import Holdings
from pressmark.store.manifest import Manifest


class Tombstone(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The last state of a deleted record."""

    privacy: Literal["public", "partial", "staff"]
    """"partial" if it had staff-only text, copies or links."""
    digest: int = 0
    """Of its public version, if `privacy` is "partial"."""
    version: str = ""
    """The later of its own version and its deletion's."""
    is_from_export: bool = False
    """Its source deleted it, so only a later export brings it back."""

    def withholds(self, public_digest: int) -> bool:
        """Return whether an earlier public version, with `public_digest`, may show what was hidden since."""
        return self.privacy != "public" and public_digest != self.digest


def create_tombstone(
    versions: Sequence[RecordVersion], version: str = "", is_from_export: bool = False
) -> Tombstone:
    """Return the tombstone of the record that has `versions`."""
    if is_hidden(versions):
        return Tombstone("staff", 0, version, is_from_export)
    if len(versions) > 1:
        return Tombstone("partial", versions[-1].digest, version, is_from_export)
    return Tombstone("public", 0, version, is_from_export)


class Ledger[Value]:
    """The table `kind` of the current generation `manifest`, read from `store` on first use."""

    def __init__(self, store: BlobStore, manifest: Manifest, kind: str, value_type: type[Value]) -> None:
        self._store, self._kind, self._value_type = store, kind, value_type
        self._name, self._is_changed = manifest.ledgers.get(kind), False

    @cached_property
    def entries(self) -> dict[str, Value]:
        """Empty if `rebuild` has given up the blob as damaged. Change it through `put_entry`."""
        if not self._name or self._name not in self._store.list_names():
            return {}
        with open_values(self._store, self._name) as values:
            return msgspec.msgpack.decode(next(values), type=dict[str, self._value_type])  # type: ignore[name-defined]

    def put_entry(self, key: str, value: Value | None) -> None:
        """Set the entry `key`, or remove it for None."""
        self._is_changed |= self.entries.get(key) != value
        if value is None:
            self.entries.pop(key, None)
        else:
            self.entries[key] = value

    def save_entries(self, transaction: WriteTransaction) -> None:
        """Store any changes, to take effect when `transaction` is committed."""
        if self._is_changed:
            append_values(path := transaction.scratch / self._kind, self.entries)
            transaction.ledgers[self._kind] = put_blob(transaction.import_logs, 0, "ledger", path)
            self._is_changed = False


def open_tombstones(store: BlobStore, manifest: Manifest) -> Ledger[Tombstone]:
    """Return the tombstones by record key. That of a record which exists again means nothing."""
    return Ledger(store, manifest, "tombstones", Tombstone)


def open_holdings_versions(store: BlobStore, manifest: Manifest) -> Ledger[str]:
    """Return the versions of holdings records, by their record's key and their own id."""
    return Ledger(store, manifest, "holdings", str)


def open_pending_holdings(store: BlobStore, manifest: Manifest) -> Ledger[list[Holdings]]:
    """Return the holdings records whose bibliographic record has not been imported, by its key."""
    return Ledger(store, manifest, "pending-holdings", list[Holdings])
