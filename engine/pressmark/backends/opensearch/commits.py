"""Which indexes make up a catalogue now, and what is known of them as a whole.

    NAME                        an alias of the next, whose document "edition" is the commit point
    NAME.public.N               the records that everyone sees whole
    NAME.public.N.redacted      what the public sees of partly private records
    NAME.public.vocabulary
    NAME.staff.N                staff-only records, and the partly private ones whole
    NAME.staff.log              the writer's lease, access rules, staff statistics and the audit log
    NAME.staff.imports          the reports and undo data of imports

Each write has a transaction id, stored as "stamp". A document carries the id that added it ("born"), and
briefly the one that deleted it ("died").
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import msgspec

from pressmark.backends.opensearch.client import Connection, Json, get_replica_settings
from pressmark.backends.opensearch.mappings import LAYOUT, get_bytes, get_length_column
from pressmark.errors import CatalogueError, OutdatedIndexError
from pressmark.records.fields import TEXT_FIELDS
from pressmark.store.audit_log import AuditEntry, create_entry, get_user_name, make_encodable
from pressmark.store.manifest import INDEX_VERSION, VOCABULARIES, Audience, FileName, Manifest
from pressmark.util.checksums import FileChecksum, find_checksum_error
from pressmark.util.files import write_atomic

VERSION = INDEX_VERSION, LAYOUT
CHUNK_BYTES = 4_000_000
_INDEX_NAME_PATTERNS: dict[Audience, str] = {
    "everyone": "{}.public.{}",
    "public": "{}.public.{}.redacted",
    "staff": "{}.staff.{}",
}


class ViewStatistics(msgspec.Struct, frozen=True):
    """Of one view's live records."""

    audiences: tuple[Audience, ...] = ()
    """Those that have an index."""
    records: int = 0
    words: tuple[int, ...] = (0,) * len(TEXT_FIELDS)
    having: tuple[int, ...] = (0,) * len(TEXT_FIELDS)
    stemmers: tuple[int, ...] = ()


class Commit(msgspec.Struct, frozen=True):
    """One generation, as far as the public may know it."""

    generation: int
    written: datetime
    stamp: int
    loaded: int
    """The stamp that made its indexes."""
    public: ViewStatistics
    vocabulary: tuple[FileName, FileChecksum] | None = None
    version: tuple[int, int] = VERSION
    export_dates: dict[str, date] = {}

    @property
    def stale(self) -> Json:
        """What it has withdrawn, and what an unfinished write has added."""
        return {"bool": {"should": [{"range": {"born": {"gt": self.stamp}}}, {"term": {"died": self.stamp}}]}}

    @property
    def visible(self) -> Json:
        return create_visibility_filter(self.stamp)


class StaffCommit(msgspec.Struct, frozen=True):
    manifest: Manifest
    staff: ViewStatistics


def create_visibility_filter(stamp: int) -> Json:
    """A write that was never committed has an id that no commit has, so its marks mean nothing."""
    return {"bool": {"filter": {"range": {"born": {"lte": stamp}}}, "must_not": {"term": {"died": stamp}}}}


class CommitStore:
    def __init__(self, connection: Connection) -> None:
        self.connection, self.address, self.name = connection, connection.address, connection.address.name
        self.log_index, self._vocabularies = f"{self.name}.staff.log", f"{self.name}.public.vocabulary"

    def get_index_name(self, audience: Audience, loaded: int) -> str:
        return _INDEX_NAME_PATTERNS[audience].format(self.name, loaded)

    def get_index_names(self, statistics: ViewStatistics, loaded: int) -> list[str]:
        return [self.get_index_name(audience, loaded) for audience in statistics.audiences]

    def list_indexes(self) -> list[str]:
        """Every index of records that Pressmark has made under this name, in use or not."""
        result = self.connection.request("GET", f"/{self.name}.public.*,{self.name}.staff.*/_alias")
        return [name for name in result if re.fullmatch(r"[^.]+\.(public|staff)\.\d+(\.redacted)?", name)]

    def read_current(self) -> Commit | None:
        """Return the commit that readers see, or None if there is no catalogue."""
        path = f"/{self.name}/_doc/edition"
        result = self.connection.request(
            "GET", path, allowed_statuses=[404], realtime="false", stored_fields="edition"
        )
        if (
            isinstance(error := result.get("error"), dict)
            and error.get("type") == "index_not_found_exception"
        ):
            return None
        try:
            return msgspec.json.decode(get_bytes(result, "edition"), type=Commit)
        except KeyError, msgspec.DecodeError:
            raise CatalogueError(t"{self.address} is an index, but not a Pressmark catalogue.") from None

    def require_current(self) -> Commit:
        if not (commit := self.read_current()):
            raise CatalogueError(t"There is no catalogue at {self.address}. An import makes one.")
        return commit

    def require_version(self, commit: Commit) -> None:
        if commit.version != VERSION:
            raise OutdatedIndexError(
                t"Another version of Pressmark made {self.address}. Run `pressmark rebuild` on it."
            )

    def read_staff_commit(self, commit: Commit) -> StaffCommit:
        result = self.connection.request("GET", f"/{self.log_index}/_doc/generation-{commit.generation}")
        source = result["_source"]
        return msgspec.convert(source | {"manifest": {"format": 1} | source["manifest"]}, StaffCommit)

    def compute_statistics(self, audiences: list[Audience], loaded: int, stamp: int) -> ViewStatistics:
        """Aggregate the documents of `audiences` that are visible to the transaction `stamp`."""
        columns = list(map(get_length_column, TEXT_FIELDS))
        aggregations: Json = {column: {"stats": {"field": column}} for column in columns}
        aggregations["stemmers"] = {"terms": {"field": "stemmer", "size": 1000}}
        body = {
            "query": create_visibility_filter(stamp),
            "size": 0,
            "track_total_hits": True,
            "aggs": aggregations,
        }
        response = self.connection.search(
            [self.get_index_name(item, loaded) for item in audiences], body, slow=True
        )
        result = response["aggregations"]
        return ViewStatistics(
            tuple(audiences),
            response["hits"]["total"]["value"],
            tuple(int(result[column]["sum"]) for column in columns),
            tuple(result[column]["count"] for column in columns),
            tuple(int(bucket["key"]) for bucket in result["stemmers"]["buckets"]),
        )

    def publish_commit(self, commit: Commit, staff: StaffCommit, previous: Commit | None) -> None:
        """Readers see the commit from one request on: that for its document, or for the alias."""
        request, index = self.connection.request, self.get_index_name("everyone", commit.loaded)
        path = f"/{self.log_index}/_doc/generation-{commit.generation}"
        request("PUT", path, msgspec.to_builtins(staff), slow=True)
        body = {"edition": msgspec.json.encode(commit)}
        request("PUT", f"/{index}/_doc/edition", body, slow=True, refresh="true")
        if not previous or previous.loaded != commit.loaded:
            old = [self.get_index_name("everyone", previous.loaded)] if previous else []
            actions = [{"remove": {"index": item, "alias": self.name}} for item in old]
            actions.append({"add": {"index": index, "alias": self.name}})
            request("POST", "/_aliases", {"actions": actions}, slow=True)

    def create_unmapped_index(self, name: str) -> None:
        definition = {
            "settings": {"number_of_shards": 1, **get_replica_settings()},
            "mappings": {"enabled": False},
        }
        response = self.connection.request("PUT", f"/{name}", definition, allowed_statuses=[400], slow=True)
        if "error" in response and response["error"]["type"] != "resource_already_exists_exception":
            self.connection.require_complete(response)

    def _list_chunks(self, name: str, checksum: FileChecksum) -> Iterator[tuple[int, str]]:
        return (
            (offset, f"/{self._vocabularies}/_doc/{name}-{offset}")
            for offset in range(0, checksum.size, CHUNK_BYTES)
        )

    def upload_vocabulary(self, directory: Path, name: str, checksum: FileChecksum) -> None:
        self.create_unmapped_index(self._vocabularies)
        content = (directory / VOCABULARIES / name).read_bytes()
        for offset, path in self._list_chunks(name, checksum):
            self.connection.request("PUT", path, {"piece": content[offset : offset + CHUNK_BYTES]}, slow=True)

    def download_vocabulary(self, directory: Path, name: str, checksum: FileChecksum) -> None:
        file = directory / VOCABULARIES / name
        if find_checksum_error(file, checksum):
            responses = (
                self.connection.request("GET", path) for _, path in self._list_chunks(name, checksum)
            )
            file.parent.mkdir(exist_ok=True)
            write_atomic(
                file, b"".join(msgspec.convert(item["_source"]["piece"], bytes) for item in responses)
            )

    def delete_vocabulary(self, name: str, checksum: FileChecksum) -> None:
        for _, path in self._list_chunks(name, checksum):
            self.connection.request("DELETE", path, allowed_statuses=[404], slow=True)

    def append_audit_entry(self, action: str, detail: str) -> None:
        """Log an action that makes no generation."""
        entry = AuditEntry(datetime.now(UTC), get_user_name(), action, make_encodable(detail))
        self.connection.request(
            "POST", f"/{self.log_index}/_doc", {"entry": msgspec.to_builtins(entry)}, slow=True
        )

    def read_audit_log(self) -> list[AuditEntry]:
        current, entries = self.require_current(), []
        self.connection.request("POST", f"/{self.log_index}/_refresh")
        for hits in self.connection.scroll([self.log_index], {"size": 1000}):
            sources: list[dict[str, Any]] = [hit["_source"] for hit in hits]
            entries += [msgspec.convert(item["entry"], AuditEntry) for item in sources if "entry" in item]
            manifests = (
                msgspec.convert(item["manifest"], Manifest) for item in sources if "manifest" in item
            )
            entries += [create_entry(item) for item in manifests if item.generation <= current.generation]
        return sorted(entries, key=lambda entry: entry.when)
