"""The `CatalogueBackend` of a catalogue on an OpenSearch cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pressmark.backends.opensearch.client import Connection
from pressmark.backends.opensearch.commits import VERSION, Commit, CommitStore
from pressmark.errors import CatalogueError, OutdatedIndexError
from pressmark.i18n import tr
from pressmark.store.audit_log import AuditEntry
from pressmark.store.manifest import FORMAT, Manifest
from pressmark.util.location import Address
from pressmark.util.progress import ProgressCallback, track_stage
lazy from pressmark.backends.opensearch.blob_store import IndexBlobStore
lazy from pressmark.backends.opensearch.searcher import OpenSearchSearcher
lazy from pressmark.backends.opensearch.transaction import OpenSearchTransaction
lazy from pressmark.backends.opensearch.write_lease import WriteLease
lazy from pressmark.ingest.thesaurus import reindex_concepts
lazy from pressmark.ingest.transaction import WriteOptions
lazy from pressmark.store.write_lock import translate_write_errors


@contextmanager
def open_commit_store(address: Address) -> Iterator[CommitStore]:
    """Yield the commits of the catalogue at `address`, over a connection that is closed afterwards."""
    with closing(Connection(address)) as connection:
        yield CommitStore(connection)


def _find_errors(commits: CommitStore, commit: Commit) -> Iterator[str]:
    for view, expected in (("public", commit.public), ("staff", commits.read_staff_commit(commit).staff)):
        if (
            actual := commits.compute_statistics([*expected.audiences], commit.loaded, commit.stamp)
        ) != expected:
            yield (
                tr(
                    t"The {view} view has {actual.records:,} records and {sum(actual.words):,} words, and was"
                    t" written with {expected.records:,} and {sum(expected.words):,}"
                )
            )
    public_indexes = commits.get_index_names(commit.public, commit.loaded)
    body = {"query": {"term": {"died": commit.stamp}}, "size": 0, "track_total_hits": True}
    if count := commits.connection.search(public_indexes, body)["hits"]["total"]["value"]:
        yield tr(t"{count:,} withdrawn records are still in the public indexes, though no search shows them")
    for index in commits.list_indexes():
        if int(index.split(".")[2]) < commit.loaded:
            yield tr(t"{index} was replaced by a reload, but is still there")


@dataclass(frozen=True, slots=True)
class OpenSearchBackend:
    location: Address

    def exists(self) -> bool:
        with open_commit_store(self.location) as commits:
            return commits.read_current() is not None

    def open_searcher(self, view: str, generation: int | None) -> OpenSearchSearcher:
        """A catalogue in an older format is upgraded first."""
        with suppress(OutdatedIndexError):
            return OpenSearchSearcher(self.location, view, generation)
        self.upgrade_format(view, None)
        return OpenSearchSearcher(self.location, view, generation)

    def needs_upgrade(self, view: str) -> bool:
        with open_commit_store(self.location) as commits:
            return commits.require_current().version != VERSION

    def upgrade_format(self, view: str, progress: ProgressCallback | None) -> None:
        """Both views are upgraded at once, which needs a writer's credentials."""
        if not self.needs_upgrade(view):
            return
        try:
            self._upgrade_records(progress)
        except CatalogueError as error:
            raise OutdatedIndexError(
                t"Another version of Pressmark made {self.location}, and it could not be upgraded. {error}"
                t" Run `pressmark rebuild` on it as a user who may write to it."
            ) from error

    def _upgrade_records(self, progress: ProgressCallback | None) -> bool:
        """Upgrade the catalogue if it is in an older format, and return whether it was."""
        if not self.exists() or self.read_manifest().format == FORMAT:
            return False
        with self._open_transaction(WriteOptions(progress=progress)) as transaction:
            if transaction.base.format < FORMAT:
                transaction.upgrade_records(track_stage(progress, "Upgrading"))
                transaction.commit("Upgrade", tr(t"From format {transaction.base.format} to format {FORMAT}"))
        return True

    def read_manifest(self) -> Manifest:
        with open_commit_store(self.location) as commits:
            return commits.read_staff_commit(commits.require_current()).manifest

    def begin_write(self, options: WriteOptions) -> AbstractContextManager[OpenSearchTransaction]:
        """An older format is upgraded first, except for a dry run, which compares with the old records."""
        if not options.dry_run:
            self._upgrade_records(options.progress)
        return self._open_transaction(options)

    @contextmanager
    def _open_transaction(self, options: WriteOptions) -> Iterator[OpenSearchTransaction]:
        with ExitStack() as stack:
            commits = stack.enter_context(open_commit_store(self.location))
            # Nothing is created for a name that is mistyped or is somebody else's index.
            previous = commits.read_current() if options.create else commits.require_current()
            lease = None if options.dry_run else stack.enter_context(WriteLease(commits))
            if lease and previous:
                if lease.txn_id <= previous.stamp:
                    raise CatalogueError(
                        t"{commits.log_index} is older than the catalogue. Restore them from one snapshot."
                    )
                # A killed writer's last request is then seen to have committed, if it did.
                commits.connection.request("POST", f"/{self.location.name}/_refresh")
            directory = Path(stack.enter_context(TemporaryDirectory(prefix="pressmark-")))
            stack.enter_context(translate_write_errors(directory))
            transaction = OpenSearchTransaction(commits, directory, lease, options)
            if not lease:
                yield transaction
                return
            transaction.collect_garbage()
            try:
                if transaction.is_rebuild:
                    reindex_concepts(transaction)
                yield transaction
            finally:
                # No reader sees what is left over, and the next write deletes it.
                with suppress(CatalogueError):
                    transaction.collect_garbage()

    def check_integrity(self) -> list[str]:
        """Count each view again, and look for what the last write should have deleted."""
        with open_commit_store(self.location) as commits:
            while True:
                errors = list(_find_errors(commits, commit := commits.require_current()))
                if commits.read_current() == commit:
                    return errors

    def rebuild_index(self, progress: ProgressCallback | None) -> None:
        """Fill new indexes, with the present analysis and number of shards."""
        if self._upgrade_records(progress):
            return
        with self._open_transaction(WriteOptions(progress=progress)) as transaction:
            transaction.is_rebuild = True
            reindex_concepts(transaction)
            transaction.commit("Rebuild")

    def read_audit_log(self) -> list[AuditEntry]:
        with open_commit_store(self.location) as commits:
            return commits.read_audit_log()

    def append_audit_entry(self, action: str, detail: str) -> None:
        with open_commit_store(self.location) as commits:
            commits.append_audit_entry(action, detail)

    @contextmanager
    def open_import_logs(self) -> Iterator[IndexBlobStore]:
        with open_commit_store(self.location) as commits:
            commits.require_current()
            yield IndexBlobStore(commits)
