"""Deletes the files that no kept generation needs. It recognises Pressmark's own files by their names."""

import re
import shutil
import uuid
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from pressmark.store.manifest import SEGMENTS, VOCABULARIES

SCRATCH = "scratch"
_UNIQUE_NAME = re.compile(r"[0-9a-f]{16}")
_VOCABULARY_FILE = re.compile(r"[0-9a-f]{16}\.bin")
_SEGMENT_FILE = re.compile(r"(index|dictionary)\.bin|deleted-[0-9a-f]{16}\.bin|_?MAIN_[\w.]+")


def create_unique_name() -> str:
    """Return a random name for a segment, a vocabulary or a scratch directory."""
    return uuid.uuid4().hex[:16]


def _list_own_paths(directory: Path, pattern: re.Pattern[str]) -> list[Path]:
    """Return the children whose names match. A symbolic link could lead to somebody else's files."""
    if directory.is_symlink() or not directory.is_dir():
        return []
    return [path for path in directory.iterdir() if pattern.fullmatch(path.name)]


def delete_scratch(catalogue: Path) -> None:
    """Delete the scratch directories of finished and killed transactions."""
    for directory in _list_own_paths(catalogue / SCRATCH, _UNIQUE_NAME):
        shutil.rmtree(directory, ignore_errors=True)
    with suppress(OSError):
        (catalogue / SCRATCH).rmdir()


def delete_unused_files(catalogue: Path, used_paths: Container[Path]) -> None:
    """Delete the segment and vocabulary files whose relative paths are not in `used_paths`."""
    segments = _list_own_paths(catalogue / SEGMENTS, _UNIQUE_NAME)
    paths = _list_own_paths(catalogue / VOCABULARIES, _VOCABULARY_FILE)
    paths += (path for segment in segments for path in _list_own_paths(segment, _SEGMENT_FILE))
    for path in paths:
        if path.relative_to(catalogue) not in used_paths:
            # Windows refuses while a reader has the file mapped. The next write tries again.
            with suppress(OSError):
                path.unlink()
    for segment in segments:
        if not (segment.is_symlink() or any(segment.iterdir())):
            with suppress(OSError):
                segment.rmdir()
