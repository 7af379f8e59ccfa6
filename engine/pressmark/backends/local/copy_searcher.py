"""An open view of a read-only catalogue in an older format, served from an upgraded private copy."""

from pathlib import Path

from pressmark.backends.local.searcher import LocalSearcher
from pressmark.store.manifest import read_manifest


class CopySearcher(LocalSearcher):
    """Searches `copy`, but has the location of `directory`, which keeps the lists and the update status."""

    def __init__(self, directory: Path, copy: Path, view: str, generation: int | None) -> None:
        super().__init__(copy, view, generation)
        self.location, self.name = directory, directory.resolve().name
        self._source_manifest = read_manifest(directory) if generation is None else None

    def is_stale(self) -> bool:
        return self._source_manifest not in (None, read_manifest(self.location))
