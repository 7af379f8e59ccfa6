"""List, pin and roll back to a catalogue's generations."""

from dataclasses import dataclass
from datetime import datetime

from pressmark.admin.access import RuleChange, apply_rule_change
from pressmark.backends.local.backend import LocalBackend
from pressmark.backends.local.retroactive_access import bury_private_records, find_records_to_keep
from pressmark.backends.local.transaction import LocalTransaction, open_transaction
from pressmark.i18n import tr
from pressmark.index.snapshot import require_current_index
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.transaction import WriteOptions
from pressmark.store.audit_log import log_action
from pressmark.store.manifest import Manifest, get_pin_path, list_kept_generations, read_manifest
from pressmark.util.checksums import create_damage_error, find_checksum_error
from pressmark.util.files import delete_file, write_atomic
from pressmark.util.location import Capability, LocationLike, require_directory
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage


@dataclass(frozen=True, slots=True)
class Generation:
    """One kept generation: its commit, and its record counts in the staff and public views."""

    number: int
    written: datetime
    who: str
    change: str
    detail: str
    records: int
    public_records: int
    pinned: bool
    current: bool


@dataclass(frozen=True, slots=True)
class Rollback:
    """The result of `roll_back`."""

    generation: int
    """The generation that the rollback committed."""
    kept_hidden: int
    """Records that stay hidden, wholly or in part, although the old generation showed them."""


def generations(catalogue: LocationLike) -> list[Generation]:
    """Return the generations that `catalogue` keeps, newest first."""
    directory = require_directory(Capability.VERSIONS, catalogue)
    manifests = [read_manifest(directory, number) for number in list_kept_generations(directory)]
    return [
        Generation(
            manifest.generation,
            manifest.written,
            manifest.who,
            manifest.change,
            manifest.detail,
            manifest.count("staff"),
            manifest.count("public"),
            get_pin_path(directory, manifest.generation).exists(),
            manifest is manifests[0],
        )
        for manifest in manifests
    ]


def pin(catalogue: LocationLike, generation: int, pinned: bool = True) -> None:
    """Keep `generation` however old it becomes, or with `pinned` false let it expire again."""
    directory = require_directory(Capability.VERSIONS, catalogue)
    with open_transaction(directory):
        read_manifest(directory, generation)
        if pinned:
            write_atomic(get_pin_path(directory, generation), b"")
        else:
            delete_file(get_pin_path(directory, generation))
        log_action(directory, "Pin" if pinned else "Unpin", tr(t"Generation {generation}"))


def _reapply_access(transaction: LocalTransaction, old: Manifest, report_fraction: FractionCallback) -> int:
    """Apply today's rules and staff-only marks to the records of `old`. Return how many that hides."""
    kept = find_records_to_keep(transaction.path, old)
    changes, change = ChangeSet(transaction), RuleChange()
    changes.replace_records(kept.values())
    changes.replace_records(
        apply_rule_change(transaction.existing, old.rules, transaction.rules, change, report_fraction, kept)
    )
    bury_private_records(
        transaction.path, transaction.base.segments, transaction.existing, changes.tombstones
    )
    changes.write(lambda _: report_fraction(1))
    return len(kept) + change.hidden


def roll_back(
    catalogue: LocationLike,
    generation: int,
    *,
    unhide: bool = False,
    progress: ProgressCallback | None = None,
) -> Rollback:
    """Commit the records of `generation` as a new generation. Only `unhide` restores their access too."""
    directory = require_directory(Capability.VERSIONS, catalogue)
    with LocalBackend(directory).begin_write(WriteOptions(progress=progress)) as transaction:
        old = read_manifest(directory, generation)
        require_current_index(directory, old)
        for path, checksum in old.files().items():
            if error := find_checksum_error(directory / path, checksum):
                raise create_damage_error(directory / path, error)
        transaction.restore_generation(old)
        if unhide:
            transaction.rules, kept, access_detail = old.rules, 0, tr(t"with its access as it was then")
        else:
            kept = _reapply_access(transaction, old, track_stage(progress, "Going back"))
            access_detail = tr(t"{kept:,} kept hidden")
        return Rollback(
            transaction.commit("Rollback", tr(t"To generation {generation}, {access_detail}")).generation,
            kept,
        )
