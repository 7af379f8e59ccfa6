"""Finds the existing record, if any, that each record and deletion of an import refers to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Literal, NamedTuple

import xxhash

from pressmark.analysis.sort_keys import make_exact_keys
from pressmark.i18n import tr
from pressmark.index.doc_values import (
    ALTERNATE_ID_COLUMN,
    KEY_COLUMNS,
    PACKED_COLUMN,
    get_record_key,
    join_key,
    split_key,
)
from pressmark.ingest.deduplication import Deduplicated, Incoming
from pressmark.ingest.record_matching import (
    contains_copies,
    get_content_key,
    get_first_author,
    get_work_key,
    has_generated_id,
    has_similar_description,
    have_same_system_key,
    is_blocked_partial,
    is_deleted_by,
    is_id_collision,
    is_revision,
    is_same_publication,
    share_title_or_author,
)
from pressmark.ingest.report import Conflict, ImportReport
from pressmark.ingest.staging import StagingArea
from pressmark.ingest.transaction import ExistingRecords, RecordVersion
from pressmark.records.parse_results import Deletion
from pressmark.records.record import Record

ConflictPolicy = Literal["refuse", "keep-both", "replace"]
"""What to do with a record that has the id of an existing, different work."""

_SUFFIX_SEPARATOR = "~"
_MAX_CANDIDATES = 50
"""A title that more records without ids share identifies none of them."""


class Match(NamedTuple):
    """An imported record, the key to store it under, and the versions that it would replace."""

    key: str
    incoming: Incoming
    versions: Sequence[RecordVersion]
    needs_rekey: bool = False


class _Pending(NamedTuple):
    """An imported record that does not simply update the record with its key."""

    key: str
    incoming: Incoming


class _Candidates:
    """The existing records that have certain keys in one key column."""

    def __init__(self, existing: ExistingRecords, column: str, column_keys: set[str]) -> None:
        self._records: dict[str, dict[str, Record]] = defaultdict(dict)
        for record in existing.find_by_column(column, column_keys):
            for column_key in column_keys.intersection(KEY_COLUMNS[column].get_keys(record)):
                self._records[column_key][get_record_key(record)] = record

    @cached_property
    def by_content(self) -> dict[object, list[Record]]:
        """All the records, by `get_content_key`."""
        groups = defaultdict(list)
        for record in chain.from_iterable(group.values() for group in self._records.values()):
            groups[get_content_key(record)].append(record)
        return dict(groups.items())

    def get_records(self, column_keys: Iterable[str]) -> list[Record]:
        groups = [self._records.get(column_key, {}) for column_key in column_keys]
        usable = (group for group in groups if len(group) <= _MAX_CANDIDATES)
        return list({key: record for group in usable for key, record in group.items()}.values())


def _get_alias_keys(alternate_ids: Iterable[str]) -> list[str]:
    return [
        key for alternate_id in alternate_ids for key in make_exact_keys(ALTERNATE_ID_COLUMN, alternate_id)
    ]


class IdentityResolver:
    """Matches the outcome of deduplication with the catalogue. Each existing record is matched once at most.

    `source` is the name that the librarian gave the import, if any. No other source is then searched.
    """

    def __init__(
        self,
        existing: ExistingRecords,
        staging: StagingArea,
        report: ImportReport,
        on_conflict: ConflictPolicy,
        source: str | None,
    ) -> None:
        self._existing, self._staging, self._report = existing, staging, report
        self._on_conflict, self._source = on_conflict, source
        self.matched_keys: set[str] = set()
        """The keys that imported records have been given so far."""
        self.absorbed_keys: set[str] = set()
        """Existing records without ids that are now copies of a matched record, and are to be deleted."""

    def _read(self, incoming: Incoming) -> Record:
        return self._staging.read_unredacted(incoming.staged_id).record

    def match_records(self, imported: Deduplicated) -> Iterator[Match]:
        """Yield a match for each record of `imported`."""
        pending: list[_Pending] = []
        unrelated: list[_Pending] = []
        existing, existing_count = self._existing, 0
        for key in existing.prefetch(imported.records):
            item = imported.records[key]
            incoming = Incoming(item, self._staging.get_file(item)) if isinstance(item, int) else item
            versions = existing.find(key) if existing.count else ()
            existing_count += bool(versions)
            if not existing.count or (key not in imported.homonyms and self._is_update(versions, incoming)):
                self.matched_keys.add(key)
                yield Match(key, incoming, versions)
            elif (
                versions
                and key not in imported.homonyms
                and have_same_system_key(versions[0].record, self._read(incoming))
            ):
                unrelated.append(_Pending(key, incoming))
            else:
                pending.append(_Pending(key, incoming))
        if is_id_collision(len(unrelated), existing_count):
            pending += unrelated
        else:
            yield from self._claim({item.key: item for item in unrelated})
        pending += (_Pending(key, item) for key, items in imported.homonyms.items() for item in items)
        for find_targets in (self._match_by_description, self._match_by_id, self._match_by_alternate_id):
            targets = find_targets(pending) if existing.count else {}
            matched = set(targets.values())
            pending = [item for item in pending if item not in matched]
            yield from self._claim(targets)
        yield from self._match_remaining(pending)

    def _is_update(self, versions: Sequence[RecordVersion], incoming: Incoming) -> bool:
        if not versions:
            return False
        if versions[0].digest == self._staging.get_digests(incoming.staged_id)[0]:
            return True
        old, new = versions[0].record, self._read(incoming)
        if new.id_origin == "generated" and incoming.entry_count > 1:
            # Its other rows may be stored as records of their own.
            return False
        return is_revision(old, new) or (is_blocked_partial(old, new) and share_title_or_author(old, new))

    def _claim(self, targets: dict[str, _Pending]) -> Iterator[Match]:
        for key in self._existing.prefetch(targets):
            self.matched_keys.add(key)
            yield Match(key, targets[key].incoming, self._existing.find(key), key != targets[key].key)

    def _read_existing(self, keys: Iterable[str]) -> Iterator[Record]:
        """Yield the records that have these keys and are not matched yet."""
        for key in self._existing.prefetch(key for key in keys if key not in self.matched_keys):
            yield from (version.record for version in self._existing.find(key)[:1])

    def _match_by_id(self, pending: Sequence[_Pending]) -> dict[str, _Pending]:
        """Match works with the existing records that have their id, with or without a suffix."""
        groups = defaultdict(list)
        for item in pending:
            groups[item.key].append(item)
        prefixes = {split_key(key)[0] + _SUFFIX_SEPARATOR for key in groups}
        candidates: dict[str, dict[str, Record]] = defaultdict(dict)
        for record in self._read_existing(chain(groups, set(self._existing.find_keys(prefixes)))):
            key = get_record_key(record)
            base_key = join_key(record.id.rpartition(_SUFFIX_SEPARATOR)[0], record.source)
            candidates[key if key in groups else base_key][key] = record
        targets = {}
        for key in candidates.keys() & groups.keys():
            old_records, new_records = (
                candidates[key],
                {item: self._read(item.incoming) for item in groups[key]},
            )
            keys_by_work = {get_work_key(old): old_key for old_key, old in old_records.items()}
            for item, new in list(new_records.items()):
                if old_key := keys_by_work.pop(get_work_key(new), None):
                    targets[old_key] = item
                    del old_records[old_key], new_records[item]
            for item, new in new_records.items() if len(old_records) <= _MAX_CANDIDATES else ():
                if old_key := next((key for key, old in old_records.items() if is_revision(old, new)), None):
                    targets[old_key] = item
                    del old_records[old_key]
        return targets

    def _read_aliased(self, pending: Sequence[_Pending]) -> Iterator[tuple[_Pending, Record]]:
        """Yield, with their records, at least those items that have a generated id or alternate ids."""
        for item in pending:
            if self._staging.may_have_aliases(item.incoming.staged_id):
                yield item, self._read(item.incoming)

    def _match_by_alternate_id(self, pending: Sequence[_Pending]) -> dict[str, _Pending]:
        """Match records whose id or source has changed, but whose system key has not."""
        aliases = {item: new.alternate_ids for item, new in self._read_aliased(pending) if new.alternate_ids}
        candidates = _Candidates(
            self._existing, ALTERNATE_ID_COLUMN, set(_get_alias_keys(chain(*aliases.values())))
        )
        keys_by_id = defaultdict(list)
        if not self._source:
            for key in self._existing.find_keys({join_key(split_key(item.key)[0], "") for item in aliases}):
                keys_by_id[split_key(key)[0]].append(key)
        targets: dict[str, _Pending] = {}
        for item, alternate_ids in aliases.items():
            old_records = [
                old
                for old in candidates.get_records(_get_alias_keys(alternate_ids))
                if set(old.alternate_ids) & set(alternate_ids) and self._source in (None, old.source)
            ]
            for old in old_records or self._find_unaliased(keys_by_id[split_key(item.key)[0]], item.incoming):
                key, new = get_record_key(old), self._read(item.incoming)
                if key == item.key or key in self.matched_keys or key in targets:
                    continue
                # Every Koha library has a record 1, so across sources the work must agree too.
                if old.source == new.source or is_revision(old, new):
                    targets[key] = item
                    break
                cause = tr(
                    t"it has the system key of “{old.title}” in the source “{old.source}”, and both are kept"
                )
                self._report.add_problem(item.incoming.file, tr(t"id {new.id}"), cause, new.title)
        return targets

    def _find_unaliased(self, keys: Iterable[str], incoming: Incoming) -> Iterator[Record]:
        """Yield the records without alternate ids, as format 1 harvests are, with the key of `incoming`."""
        for key in keys:
            old = self._existing.find(key)[0].record
            if not old.alternate_ids and have_same_system_key(old, self._read(incoming)):
                yield old

    def _match_by_description(self, pending: Sequence[_Pending]) -> dict[str, _Pending]:
        """Match records without ids by content, else barcode, else ISBN, else title and author."""
        unmatched = {item: new for item, new in self._read_aliased(pending) if new.id_origin == "generated"}
        targets: dict[str, _Pending] = {}
        for column, is_match in _DESCRIPTION_TESTS:
            get_keys = KEY_COLUMNS[column].get_keys
            candidates = _Candidates(
                self._existing, column, {key for new in unmatched.values() for key in get_keys(new)}
            )
            matches = {}
            for item, new in unmatched.items():
                old_records = (
                    [old for old in candidates.get_records(get_keys(new)) if is_match(old, new)]
                    if is_match
                    else candidates.by_content.get(get_content_key(new), [])
                )
                matches[item] = {
                    key: old
                    for old in old_records
                    if old.source == new.source and has_generated_id(old)
                    if (key := get_record_key(old)) not in self.matched_keys and key not in targets
                }
            claim_counts = Counter(chain(*matches.values()))
            for item, old_by_key in matches.items():
                if self._is_unambiguous(unmatched[item], old_by_key, claim_counts):
                    key, *absorbed_keys = sorted(old_by_key)
                    targets[key] = item
                    self.absorbed_keys.update(absorbed_keys)
                    self.matched_keys.update(absorbed_keys)
                    del unmatched[item]
        return targets

    @staticmethod
    def _is_unambiguous(new: Record, old_by_key: dict[str, Record], claim_counts: Counter[str]) -> bool:
        """Several existing records match only as rows that are now the copies of `new`."""
        if not old_by_key or any(claim_counts[key] > 1 for key in old_by_key):
            return False
        return len(old_by_key) == 1 or (
            bool(new.copies) and all(contains_copies(new, old) for old in old_by_key.values())
        )

    def _match_remaining(self, pending: Sequence[_Pending]) -> Iterator[Match]:
        """Give each new work its own key if that is free, and otherwise apply the conflict policy."""
        suffixed: dict[str, _Pending] = {}
        for key, item in zip(self._existing.prefetch(item.key for item in pending), pending, strict=True):
            is_taken = key in self.matched_keys
            versions = () if is_taken else self._existing.find(key)
            if versions:
                self._add_conflict(versions[0].record, item.incoming)
            if is_taken or (versions and self._on_conflict != "replace"):
                # A refused conflict goes on as "keep-both", so that a dry run counts the rest rightly.
                is_kept = not versions or self._on_conflict == "keep-both"
                suffixed[self._create_suffixed_key(item, suffixed, is_kept)] = item
                # The existing work is one of the two that are kept, also in a full export.
                self.matched_keys.add(key)
            else:
                self.matched_keys.add(key)
                yield Match(key, item.incoming, versions)
        for key, item in suffixed.items():
            self.matched_keys.add(key)
            yield Match(key, item.incoming, (), needs_rekey=True)

    def _add_conflict(self, old: Record, incoming: Incoming) -> None:
        new = self._read(incoming)
        self._report.conflicts.append(
            Conflict(
                old.source,
                old.id,
                old.title,
                get_first_author(old),
                new.title,
                get_first_author(new),
                incoming.file,
            )
        )
        if self._on_conflict == "replace":
            cause = tr(t"“{new.title}” replaced “{old.title}”, which looks like another work")
            self._report.add_problem(incoming.file, tr(t"id {old.id}"), cause)

    def _create_suffixed_key(self, item: _Pending, taken: dict[str, _Pending], warns: bool) -> str:
        """Return an unused key whose suffix depends only on the work, so that any row order gives it."""
        record = self._read(item.incoming)
        suffixes = (xxhash.xxh32_hexdigest(get_work_key(record).encode(), seed) for seed in count())
        keys = (join_key(f"{record.id}{_SUFFIX_SEPARATOR}{suffix}", record.source) for suffix in suffixes)
        key = next(
            key for key in keys if not (key in taken or key in self.matched_keys or self._existing.find(key))
        )
        if warns:
            cause = tr(
                t"a different work also has the id {record.id}, so this is kept as “{split_key(key)[0]}”"
            )
            self._report.add_problem(item.incoming.file, tr(t"id {record.id}"), cause, record.title)
        return key

    def match_deletions(self, deletions: Sequence[Deletion]) -> dict[str, Deletion]:
        """Return the deletions by the key that each refers to. That record need not exist."""
        alias_keys = _get_alias_keys(deletion.alternate_id for deletion in deletions if deletion.alternate_id)
        candidates = _Candidates(self._existing, ALTERNATE_ID_COLUMN, set(alias_keys))
        targets = {}
        keys = [join_key(deletion.id, deletion.source) for deletion in deletions]
        for key, deletion in zip(self._existing.prefetch(keys), deletions, strict=True):
            target = self._find_deleted_key(key, deletion, candidates)
            self._report.skipped += not target or target in targets
            if target:
                targets[target] = deletion
            else:
                cause = tr(t"nothing was deleted: the record with that id is a different one")
                self._report.add_problem("", tr(t"id {deletion.id}"), cause, deletion.title)
        return targets

    def _find_deleted_key(self, key: str, deletion: Deletion, candidates: _Candidates) -> str | None:
        """Return the key to delete, or None if `key`, the deletion's own, belongs to another record."""
        alternate_id = deletion.alternate_id
        aliased_keys = [
            get_record_key(old)
            for old in candidates.get_records(_get_alias_keys([alternate_id]))
            if alternate_id in old.alternate_ids
            and self._source in (None, old.source)
            and is_deleted_by(old, deletion)
        ]
        if len(aliased_keys) == 1:
            return aliased_keys[0]
        if key in aliased_keys or not (versions := self._existing.find(key)):
            return key
        old, scheme = versions[0].record, alternate_id.partition(":")[0]
        if any(alias.partition(":")[0] == scheme for alias in old.alternate_ids):
            return None
        if is_deleted_by(old, deletion):
            return key
        for suffixed_key in self._existing.find_keys([deletion.id + _SUFFIX_SEPARATOR]):
            old = self._existing.find(suffixed_key)[0].record
            if old.source == deletion.source and is_deleted_by(old, deletion):
                return suffixed_key
        return None


_DESCRIPTION_TESTS: tuple[tuple[str, Callable[[Record, Record], bool] | None], ...] = (
    (PACKED_COLUMN, None),
    # Two lists may both number their copies from 1, and the volumes of a set may share an ISBN.
    ("barcode", share_title_or_author),
    ("isbn", has_similar_description),
    (PACKED_COLUMN, is_same_publication),
)
"""In order, a key column that finds candidates, and the test that they must pass. None is equal content."""
