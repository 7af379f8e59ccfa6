"""An open view of a catalogue in a directory. Opening it does not import Numba."""

import sys
from collections.abc import Callable, Hashable, Mapping
from datetime import date, datetime
from pathlib import Path

from pressmark.backends.local.retroactive_access import withhold_hidden_records
from pressmark.errors import CatalogueError
from pressmark.index.snapshot import DiskSnapshot
from pressmark.store.manifest import read_manifest
from pressmark.util.checksums import create_damage_error, find_checksum_error
lazy from pressmark.backends.local.search_backend import LocalSearchBackend
lazy from pressmark.dense.vector_searcher import has_new_vectors
lazy from pressmark.index.reader import IndexReader
lazy from pressmark.retrieval.backend import SearchBackend


class LocalSearcher:
    """The `Searcher` of the embedded index."""

    def __init__(self, directory: Path, view: str, generation: int | None) -> None:
        """Open `view` of `generation`, or of the current generation if that is None."""
        self.location, self.name, self.view = directory, directory.resolve().name, view
        if generation is None:
            snapshot = DiskSnapshot.open_current(directory, view)
        else:
            snapshot = DiskSnapshot.open_generation(directory, view, generation, withhold_hidden_records)
        self._snapshot: DiskSnapshot | None = snapshot
        self._reader: IndexReader | None = None
        self._manifest, self._is_current = snapshot.manifest, generation is None
        self.record_count = snapshot.live_count
        if "numba" not in sys.modules:
            # Another core can do this while the first search waits for Numba.
            snapshot.start_verification()

    @property
    def generation(self) -> int:
        return self._manifest.generation

    @property
    def updated(self) -> datetime:
        return self._manifest.written

    @property
    def export_dates(self) -> Mapping[str, date]:
        return self._manifest.get_export_dates(self.view)

    @property
    def is_published(self) -> bool:
        return self._manifest.published

    def is_stale(self) -> bool:
        if not self._is_current:
            return False
        return (
            bool(self._reader and has_new_vectors(self._reader))
            or read_manifest(self.location) != self._manifest
        )

    def run[Result](self, operation: Callable[[SearchBackend], Result], cache_key: Hashable = None) -> Result:
        if (snapshot := self._snapshot) is None:
            raise CatalogueError(t"The catalogue has been closed.")
        reader = self._reader = self._reader or IndexReader(snapshot)
        try:
            return operation(LocalSearchBackend(reader, snapshot.thesaurus))
        except (IndexError, UnicodeDecodeError) as error:
            # The kernels check their bounds, so a file that changed after it was verified raises these.
            # So does a bug, which must not be reported as damage.
            self._verify_files(error)
            raise

    def _verify_files(self, cause: Exception) -> None:
        """Raise `DamagedCatalogueError` from `cause` if a file of the generation fails its checksum."""
        for name, checksum in self._manifest.files().items():
            # A later commit may have deleted a file that is still mapped here.
            if (path := self.location / name).exists() and (problem := find_checksum_error(path, checksum)):
                raise create_damage_error(path, problem) from cause

    def close(self) -> None:
        if self._reader:
            self._reader.clear_cache()
        self._snapshot = self._reader = None
