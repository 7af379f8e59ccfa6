"""Finds the document that a link names, in a directory or a zip file. Nothing outside that is ever read."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pressmark.formats.fulltext.extraction import DocumentOpener, is_document
from pressmark.formats.io.archives import list_zip_files, open_zip_member
from pressmark.formats.io.input_file import InputFile, create_input_file, open_input_file
from pressmark.formats.io.limits import ExpansionBudget, check_whole_file_size
from pressmark.formats.mapping.normalization import normalize_nfc

_MAX_PATH_DEPTH = 50


class LinkedDocument(NamedTuple):
    name: str
    """The same for every link to the file."""
    opener: DocumentOpener


LinkResolver = Callable[[str], LinkedDocument | None]


def _list_path_suffixes(url: str, directory_name: str) -> Iterator[list[str]]:
    """Yield the relative paths that `url` may mean, longest first, as it may be for another computer."""
    is_absolute = re.match(r"[A-Za-z][\w+.-]*:|[/\\]", url)
    for spelling in dict.fromkeys((url, unquote(re.sub(r"[?#].*", "", url)))):
        parts = [part for part in re.split(r"[/\\]", spelling) if part]
        if is_document(spelling) and len(parts) <= _MAX_PATH_DEPTH:
            starts = range(len(parts) if is_absolute else 2 if parts[0] == directory_name else 1)
            # On Windows a colon would name a drive.
            yield from (parts[first:] for first in starts if not any(":" in part for part in parts[first:]))


def _resolve_in_directory(directory: Path, url: str) -> LinkedDocument | None:
    for parts in _list_path_suffixes(url, directory.name):
        with suppress(OSError, ValueError, RuntimeError):
            path = directory.joinpath(*parts).resolve()
            if path.is_relative_to(directory) and path.is_file():
                return LinkedDocument(path.relative_to(directory).as_posix(), partial(open_input_file, path))
    return None


def _extract_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> InputFile:
    check_whole_file_size(info.file_size)
    with open_zip_member(archive, info) as member:
        return create_input_file(info.filename, member.read(info.file_size))


def _create_zip_resolver(path: Path, archive: zipfile.ZipFile) -> LinkResolver:
    files = dict(list_zip_files(archive, ExpansionBudget(path.stat().st_size)))
    # Zipping a directory puts its name before candidate file's.
    top_names = {name.partition("/")[0] for name in files}
    prefixes = ["", *(f"{top}/" for top in top_names if len(top_names) == 1)]

    def resolve_link(url: str) -> LinkedDocument | None:
        paths = (
            normalize_nfc("/".join(parts).removeprefix("./")) for parts in _list_path_suffixes(url, path.stem)
        )
        name = next(
            (top + candidate for candidate in paths for top in prefixes if top + candidate in files), None
        )
        return LinkedDocument(name, partial(_extract_member, archive, files[name])) if name else None

    return resolve_link


@contextmanager
def open_link_resolver(location: Path) -> Iterator[LinkResolver]:
    """Yield a function from a URL to its document in the directory or zip file `location`, or to None."""
    if location.is_dir():
        yield partial(_resolve_in_directory, location)
    else:
        with zipfile.ZipFile(location) as archive:
            yield _create_zip_resolver(location, archive)
