"""The import logs of a catalogue on a cluster, as chunks in an index that only staff may read."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec

from pressmark.backends.opensearch.commits import CHUNK_BYTES, CommitStore
from pressmark.ingest.transaction import BlobStore


class IndexBlobStore(BlobStore):
    """One document, "blobs", lists each blob's chunk count. Only the holder of the write lease changes it."""

    def __init__(self, commits: CommitStore) -> None:
        self._commits, self._request = commits, commits.connection.request
        self._index = f"{commits.name}.staff.imports"

    def _get_path(self, document_id: str) -> str:
        return f"/{self._index}/_doc/{document_id}"

    def _read_chunk_counts(self) -> dict[str, int]:
        response = self._request("GET", self._get_path("blobs"), allowed_statuses=[404])
        return dict(response.get("_source", {}))

    def list_names(self) -> list[str]:
        return sorted(self._read_chunk_counts())

    def open_blob(self, name: str) -> IO[bytes]:
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile())
            for index in range(self._read_chunk_counts().get(name, 0)):
                response = self._request("GET", self._get_path(f"{name}-{index}"), slow=True)
                file.write(msgspec.convert(response["_source"]["chunk"], bytes))
            file.seek(0)
            stack.pop_all()
        return file

    def put_blob(self, name: str, path: Path) -> None:
        if not (chunk_counts := self._read_chunk_counts()):
            self._commits.create_unmapped_index(self._index)
        with path.open("rb") as file:
            for index, chunk in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
                self._request("PUT", self._get_path(f"{name}-{index}"), {"chunk": chunk}, slow=True)
                chunk_counts[name] = index + 1
        self._request("PUT", self._get_path("blobs"), chunk_counts, slow=True)

    def delete_blob(self, name: str) -> None:
        chunk_counts = self._read_chunk_counts()
        chunk_count = chunk_counts.pop(name, 0)
        self._request("PUT", self._get_path("blobs"), chunk_counts, slow=True)
        for index in range(chunk_count):
            self._request("DELETE", self._get_path(f"{name}-{index}"), allowed_statuses=[404], slow=True)
