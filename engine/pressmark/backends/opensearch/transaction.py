"""The one way to change a catalogue on a cluster. Readers see all of a change or none of it.

A small change adds its documents to the live indexes under a new transaction id. A full reload fills new
indexes and switches the alias. Either way the change set is complete before the first record is sent.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import batched
from operator import attrgetter
from pathlib import Path

from pressmark.backends.opensearch.blob_store import IndexBlobStore
from pressmark.backends.opensearch.client import BulkItem, Json, get_replica_settings, read_setting
from pressmark.backends.opensearch.commits import VERSION, Commit, CommitStore, StaffCommit, ViewStatistics
from pressmark.backends.opensearch.mappings import (
    create_bulk_item,
    create_index_definition,
    get_digest,
    get_value,
)
from pressmark.backends.opensearch.record_lookup import (
    ALL_FIELDS,
    BATCH_SIZE,
    DocumentVersion,
    IndexRecords,
    decode_stored,
)
from pressmark.backends.opensearch.write_lease import WriteLease
from pressmark.errors import CatalogueError
from pressmark.index.writing.runs import Run
from pressmark.ingest.staging import StagingArea
from pressmark.ingest.transaction import WriteOptions, WriteTransaction
from pressmark.ingest.upgrade.records import upgrade_batch
from pressmark.store.manifest import AUDIENCES, VIEWS, Audience, Manifest
from pressmark.store.record_codec import RecordCompressor, RecordDecompressor
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, batch_records, open_task_runner
from pressmark.util.progress import FractionCallback, track_part, track_stage

_SENDER_THREADS = 3
_RECORDS_PER_SHARD, _MIN_SHARDS = 4_000_000, 2

type _Task = Callable[[], list[BulkItem]]


def _create_items(run: Run, dictionary: bytes, txn_id: int) -> list[BulkItem]:
    compressor, digests = RecordCompressor(b""), run.read_array("digests")[run.kept].tolist()
    records = zip(run.iter_kept_records(RecordDecompressor(dictionary)), digests, strict=True)
    return [create_bulk_item(stored, compressor, digest, txn_id) for stored, digest in records]


def _recreate_items(hits: Sequence[Json], deleted_txn: int | None) -> list[BulkItem]:
    """A document has no `_source`, so it is changed or copied by analysing its record again."""
    compressor, decompressor = RecordCompressor(b""), RecordDecompressor(b"")
    return [
        create_bulk_item(
            decode_stored(hit, decompressor), compressor, get_digest(hit), get_value(hit, "born"), deleted_txn
        )
        for hit in hits
    ]


class OpenSearchTransaction(WriteTransaction):
    """`directory` is a temporary one for the runs and the vocabulary. A dry run has no `lease`."""

    needs_analysis = False
    shares_entries = False
    """The public read their indexes directly, so those hold no private byte."""

    def __init__(
        self, commits: CommitStore, directory: Path, lease: WriteLease | None, options: WriteOptions
    ) -> None:
        self._commits, self._request = commits, partial(commits.connection.request, slow=True)
        self._lease, self._options = lease, options
        self._base_commit = commit = commits.read_current()
        empty = StaffCommit(Manifest(0, datetime.now(UTC), ""), ViewStatistics())
        staff_commit = commits.read_staff_commit(commit) if commit else empty
        super().__init__(staff_commit.manifest)
        self.path, self.scratch, self.import_logs = directory, directory / "scratch", IndexBlobStore(commits)
        self.scratch.mkdir()
        if self.vocabulary:
            commits.download_vocabulary(directory, *self.vocabulary)
        self._existing = IndexRecords(commits, commit, staff_commit.staff)
        self.is_rebuild = bool(commit and commit.version != VERSION)
        self._deleted_keys: dict[Audience, set[str]] = {audience: set() for audience in AUDIENCES}
        self._created_audiences: set[Audience] = set()
        self._added_count = 0
        self._is_in_doubt, self._copies_remaining = False, True

    @property
    def existing(self) -> IndexRecords:
        return self._existing

    @property
    def has_changes(self) -> bool:
        return (
            super().has_changes
            or self.is_rebuild
            or bool(self._added_count)
            or any(self._deleted_keys.values())
        )

    def _require_txn_id(self) -> int:
        """Return this write's id. Raises CatalogueError if its lease may have expired."""
        assert self._lease, "a dry run writes nothing"
        self._lease.require_valid()
        return self._lease.txn_id

    @cached_property
    def _index_txn_id(self) -> int:
        """The id in the names of the indexes that are written to: this write's own in a full reload."""
        deleted_count = sum(len(self._deleted_keys[audience]) for audience in VIEWS["staff"])
        affected_count = self._existing.found_count if self._options.is_full_export else deleted_count
        if not self._base_commit or self.is_rebuild or affected_count > self._existing.count / 2:
            return self._require_txn_id()
        self._created_audiences.update(self._existing.indexes)
        return self._base_commit.loaded

    def _ensure_index(self, audience: Audience) -> str:
        name = self._commits.get_index_name(audience, self._index_txn_id)
        if audience not in self._created_audiences:
            needed_shards = max(
                -(-max(self._added_count, self._existing.count) // _RECORDS_PER_SHARD), _MIN_SHARDS
            )
            shard_count = int(read_setting("SHARDS", 0)) or needed_shards
            self._request("PUT", f"/{name}", create_index_definition(shard_count, get_replica_settings()))
            self._created_audiences.add(audience)
        return name

    def _send_items(
        self, audience: Audience, tasks: Iterable[_Task], total: int, report_fraction: FractionCallback
    ) -> None:
        """Processes analyse while threads send, and neither gets far ahead of the cluster."""
        sent_count, pending = 0, deque[Future[None]]()
        with (
            open_task_runner(total >= MIN_PARALLEL_RECORDS, __name__) as run_tasks,
            ThreadPoolExecutor(_SENDER_THREADS, __name__) as senders,
        ):
            for items in run_tasks(tasks):
                while len(pending) >= _SENDER_THREADS:
                    pending.popleft().result()
                self._require_txn_id()
                pending.append(
                    senders.submit(self._commits.connection.bulk, self._ensure_index(audience), items)
                )
                sent_count += len(items)
                report_fraction(min(sent_count / total, 1))
            for future in pending:
                future.result()

    def delete_records(self, versions: Sequence[DocumentVersion]) -> None:
        """They are marked at the commit, which may fill new indexes instead."""
        for version in versions:
            self._deleted_keys[version.audience].add(version.key)

    def add_runs(
        self, audience: Audience, runs: Sequence[Run], dictionary: bytes, report_fraction: FractionCallback
    ) -> None:
        if count := sum(int(run.kept.sum()) for run in runs):
            self._added_count += count
            tasks = (
                partial(_create_items, run, dictionary, self._require_txn_id())
                for run in runs
                if run.kept.any()
            )
            self._send_items(audience, tasks, count, report_fraction)

    def upgrade_records(self, report_fraction: FractionCallback) -> None:
        """Fill new indexes with the format 1 records, upgraded. `existing` still reads the old ones."""
        self.is_rebuild, staging, count = True, StagingArea(self), self._existing.count
        records = (version.read_stored() for version in self._existing.scan_unredacted())
        tasks = (
            partial(upgrade_batch, staging.analyzer, batch, "staff", self.scratch / f"upgraded-{index}")
            for index, batch in enumerate(batch_records(records, BATCH_SIZE, attrgetter("record")))
        )
        with open_task_runner(count >= MIN_PARALLEL_RECORDS, __name__) as run_tasks:
            for analyzed in run_tasks(tasks):
                report_fraction(min(staging.add_batch(analyzed) * BATCH_SIZE / count, 1) / 2)
        staging.write_runs(track_part(report_fraction, 1, 1, 2))
        self._copies_remaining = False

    def merge_segments(self, report_fraction: FractionCallback) -> None:
        """Lucene merges its own."""

    def _copy_remaining(self, audience: Audience, report_fraction: FractionCallback) -> None:
        deleted = self._deleted_keys[audience]
        hits = self._existing.scan_hits([self._existing.indexes[audience]], ALL_FIELDS)
        batches = batched(
            (hit for hit in hits if get_value(hit, "id") not in deleted), BATCH_SIZE, strict=False
        )
        tasks = (partial(_recreate_items, batch, None) for batch in batches)
        self._send_items(audience, tasks, max(self._existing.count - len(deleted), 1), report_fraction)

    def _mark_deleted(self, audience: Audience, report_fraction: FractionCallback) -> None:
        deleted, indexes = sorted(self._deleted_keys[audience]), [self._existing.indexes[audience]]
        # A record's new version is there already, but is not yet visible.
        batches = (
            self._existing.search_keys(indexes, keys, ALL_FIELDS)
            for keys in batched(deleted, BATCH_SIZE, strict=False)
        )
        tasks = (partial(_recreate_items, hits, self._require_txn_id()) for hits in batches)
        self._send_items(audience, tasks, len(deleted), report_fraction)

    def commit(self, action: str, detail: str = "") -> Manifest:
        commits, index_txn_id, txn_id = self._commits, self._index_txn_id, self._require_txn_id()
        report_fraction = track_stage(self._options.progress, "Saving", 0 if action == "Rebuild" else 1)
        for audience in self._existing.indexes if self._copies_remaining else ():
            (self._copy_remaining if index_txn_id == txn_id else self._mark_deleted)(
                audience, report_fraction
            )
        self._ensure_index("everyone")
        self._refresh(
            [commits.get_index_name(audience, index_txn_id) for audience in self._created_audiences]
        )
        if self.vocabulary and self.vocabulary != self.base.vocabulary:
            commits.upload_vocabulary(self.path, *self.vocabulary)
        public, staff = (
            commits.compute_statistics(
                [item for item in VIEWS[view] if item in self._created_audiences], index_txn_id, txn_id
            )
            for view in ("public", "staff")
        )
        manifest = self.create_manifest(action, detail)
        commit = Commit(
            manifest.generation,
            manifest.written,
            self._require_txn_id(),
            index_txn_id,
            public,
            self.vocabulary,
            export_dates=manifest.get_export_dates("public"),
        )
        self._is_in_doubt = True
        commits.publish_commit(commit, StaffCommit(manifest, staff), self._base_commit)
        self._is_in_doubt = False
        if self.base.vocabulary not in (None, self.vocabulary):
            with suppress(CatalogueError):
                commits.delete_vocabulary(*self.base.vocabulary)
        return manifest

    def _refresh(self, indexes: Sequence[str]) -> None:
        response = self._request("POST", f"/{','.join(indexes)}/_refresh")
        # A replica that has no node yet is among the total, and has not failed.
        if response["_shards"]["failed"]:
            self._commits.connection.require_complete(response)

    def collect_garbage(self) -> None:
        """Delete what the current commit does not need, whether this write left it or a killed one."""
        if self._is_in_doubt:
            # A commit that got no response may yet take effect.
            return
        commits, used = self._commits, []
        if commit := commits.read_current():
            views = commit.public, commits.read_staff_commit(commit).staff
            used = sorted({index for view in views for index in commits.get_index_names(view, commit.loaded)})
        self._require_txn_id()
        if unused := [index for index in commits.list_indexes() if index not in used]:
            self._request("DELETE", f"/{','.join(unused)}")
        if commit:
            self._refresh(used)
            response = self._request(
                "POST", f"/{','.join(used)}/_delete_by_query", {"query": commit.stale}, refresh="true"
            )
            if response["failures"] or response["timed_out"]:
                raise CatalogueError(
                    t"The deleted records of {commits.address} could not be purged. Try again."
                )
