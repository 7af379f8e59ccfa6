"""Read and change the access rules, which hide matching records from the public view."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from pressmark.catalogue.backend import get_backend
from pressmark.errors import InputError
from pressmark.i18n import tr
from pressmark.store.manifest import AccessRule
from pressmark.util.location import LocationLike
from pressmark.util.process_pool import batch_records
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage
lazy from pressmark.index.doc_values import get_record_key
lazy from pressmark.ingest.access_rules import (
    RULE_FIELDS,
    Rules,
    apply_rules,
    get_column_values,
    is_column_heading,
    lift_rules,
    normalize_rule,
)
lazy from pressmark.ingest.change_set import ChangeSet
lazy from pressmark.ingest.transaction import ExistingRecords, WriteOptions
lazy from pressmark.records.parse_results import ParsedRecord

_BATCH_RECORDS = 1_000


@dataclass(slots=True)
class RuleChange:
    """How many records a change of rules hid and showed, and the generation that is current after it."""

    hidden: int = 0
    shown: int = 0
    generation: int = 0


def exists(catalogue: LocationLike) -> bool:
    """Return whether there is a catalogue, even a damaged one, at `catalogue`."""
    return get_backend(catalogue).exists()


def access_rules(catalogue: LocationLike) -> Rules:
    """Return the rules of `catalogue`, in the order in which they are tried."""
    return get_backend(catalogue).read_manifest().rules


def apply_rule_change(
    existing: ExistingRecords,
    old_rules: Rules,
    new_rules: Rules,
    counts: RuleChange,
    report_fraction: FractionCallback,
    skipped_keys: Container[str] = (),
) -> Iterator[ParsedRecord]:
    """Yield the new version of each `existing` record that `new_rules` treat differently from `old_rules`.

    Those whose access changes are added to `counts`. Records whose keys are in `skipped_keys` are left out.
    """
    if old_rules == new_rules:
        return
    records = (ParsedRecord("", version.read_stored()) for version in existing.scan_unredacted())
    record_count = 0
    for batch in batch_records(records, _BATCH_RECORDS, lambda parsed: parsed.unredacted.record):
        report_fraction(record_count / existing.count)
        record_count += len(batch)
        for parsed, lifted in zip(batch, lift_rules(batch, old_rules), strict=True):
            revised = apply_rules(lifted, new_rules)
            before, after = parsed.unredacted.record, revised.unredacted.record
            if after != before and get_record_key(before) not in skipped_keys:
                if after.access != before.access:
                    counts.hidden += before.access == "public"
                    counts.shown += before.access == "staff"
                yield revised


def _require_columns(existing: ExistingRecords, fields: Iterable[str]) -> None:
    """Raise InputError if one of `fields` is a column that no record has: its rule would hide nothing."""
    for field in filter(is_column_heading, fields):
        if not any(get_column_values(field, version.record) for version in existing.scan_unredacted()):
            raise InputError(
                t"No record has a staff-only column “{field}”. A rule may also name a MARC selector such as"
                t" 590a, or one of {', '.join(RULE_FIELDS)}."
            )


def set_access_rules(
    catalogue: LocationLike,
    rules: Iterable[AccessRule],
    *,
    dry_run: bool = False,
    progress: ProgressCallback | None = None,
) -> RuleChange:
    """Replace all rules of `catalogue` with `rules`, apply them to its records, and return the counts.

    The catalogue is created if need be. `dry_run` only counts.
    """
    new_rules = tuple(dict.fromkeys(map(normalize_rule, rules)))
    options = WriteOptions(create=not dry_run, dry_run=dry_run, progress=progress)
    with get_backend(catalogue).begin_write(options) as transaction:
        existing, old_rules = transaction.existing, transaction.rules
        _require_columns(existing, (rule.field for rule in new_rules if rule not in old_rules))
        transaction.rules = new_rules
        counts, changes = RuleChange(generation=transaction.base.generation), ChangeSet(transaction)
        report_fraction = track_stage(progress, "Reading", 0, 0.7)
        changes.replace_records(apply_rule_change(existing, old_rules, new_rules, counts, report_fraction))
        if not dry_run:
            rules_text = "; ".join(f"{rule.field} = {rule.value}" for rule in new_rules) or tr(t"No rules")
            detail = tr(t"{rules_text}: {counts.hidden:,} hidden, {counts.shown:,} shown")
            counts.generation = changes.commit("Rule change", detail, progress)
    return counts
