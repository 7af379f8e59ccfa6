"""The import logs of a catalogue in a directory."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pressmark.ingest.transaction import BlobStore
from pressmark.util.files import delete_file, replace_path, sync_path


@dataclass(frozen=True, slots=True)
class DirectoryBlobStore(BlobStore):
    """Each blob is a file in `directory`, which is created with the first."""

    directory: Path

    def list_names(self) -> list[str]:
        return [] if self.directory.is_symlink() else sorted(path.name for path in self.directory.glob("*"))

    def open_blob(self, name: str) -> IO[bytes]:
        return (self.directory / name).open("rb")

    def put_blob(self, name: str, path: Path) -> None:
        # In a catalogue from elsewhere, a symbolic link could lead staff data out of it.
        if self.directory.is_symlink():
            self.directory.unlink()
        self.directory.mkdir(exist_ok=True)
        sync_path(path)
        replace_path(path, self.directory / name)
        sync_path(self.directory)

    def delete_blob(self, name: str) -> None:
        delete_file(self.directory / name)
