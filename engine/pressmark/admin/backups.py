"""Back up a catalogue, with its lists, judgments and profiles, as one zip file; and restore it."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pathvalidate import is_valid_filename, sanitize_filename

from pressmark.backends.local.transaction import open_transaction
from pressmark.catalogue.backend import get_backend
from pressmark.catalogue.user_data import (
    PROFILE_DIRECTORY,
    find_user_data_errors,
    list_profile_files,
)
from pressmark.catalogue.user_files import USER_DATA_DIRECTORY
from pressmark.dense.vector_store import lock_vector_files
from pressmark.errors import CatalogueError, DamagedCatalogueError, InputError
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.ingest.import_log import BLOB_NAME
from pressmark.store.audit_log import AUDIT_LOG_FILE, log_action
from pressmark.store.manifest import (
    CURRENT,
    IMPORTS,
    get_generation_path,
    get_pin_path,
    is_catalogue,
    list_generations,
    read_manifest,
)
from pressmark.store.update_status import STATUS_FILE
from pressmark.store.write_lock import hold_write_lock, translate_write_errors
from pressmark.util.files import open_output_file, replace_path, retry_while_in_use, sync_path, write_atomic
from pressmark.util.location import Capability, LocationLike, require_directory
from pressmark.util.paths import IS_WINDOWS, home, to_native_path
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage

_CATALOGUE_DIRECTORY = "catalogue"
_USER_NAMED_PREFIXES = (f"{_CATALOGUE_DIRECTORY}/{USER_DATA_DIRECTORY}/", f"{PROFILE_DIRECTORY}/")
"""Under these, users choose the file names, which need not be valid on the system that restores them."""
_PLATFORM = "Windows" if IS_WINDOWS else "POSIX"
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def backup(catalogue: LocationLike, archive: PathLike, *, progress: ProgressCallback | None = None) -> Path:
    """Write `catalogue` and the user's profiles to the zip file `archive`, and return its path.

    Raises DamagedCatalogueError if any of them is damaged, so that a good backup is never overwritten.
    """
    directory, archive_path = require_directory(Capability.BACKUPS, catalogue), to_native_path(archive)
    if archive_path.exists() and not _is_backup(archive_path):
        raise InputError(t"{archive_path} exists and is not a Pressmark backup. Choose another name.")
    report_fraction = track_stage(progress, "Backing up")
    with (
        open_transaction(directory, published=None) as transaction,
        lock_vector_files(directory) as vector_files,
    ):
        if errors := find_user_data_errors(directory):
            raise DamagedCatalogueError(
                t"No backup was made: {errors[0]}. Restore that file from a backup, or move it away."
            )
        if errors := get_backend(directory).check_integrity():
            raise DamagedCatalogueError(
                t"No backup was made, since the catalogue is damaged: {errors[0]}. Run `pressmark rebuild`."
            )
        members = [
            (name, path)
            for name, path in _list_members(directory, vector_files)
            if path.is_file() and path.resolve() != archive_path.resolve()
        ]
        with (
            open_output_file(archive_path) as file,
            zipfile.ZipFile(file, "w", strict_timestamps=False) as zip_file,
        ):
            for index, (name, path) in enumerate(members):
                report_fraction(index / len(members))
                # A zip file stores names in UTF-8, which a POSIX file name need not be.
                zip_file.write(
                    path, re.sub("[\ud800-\udfff]", lambda match: f"%{ord(match[0]) & 0xFF:X}", name)
                )
        if not transaction.base.published:
            log_action(directory, "Backup", tr(t"To {archive_path.absolute()}"))
    return archive_path


def _list_members(directory: Path, vector_files: list[Path]) -> Iterator[tuple[str, Path]]:
    """Yield the archive name and the path of each file to back up. Some may not exist."""
    paths = {directory / CURRENT, directory / AUDIT_LOG_FILE, directory / STATUS_FILE, *vector_files}
    for generation in list_generations(directory):
        paths |= {get_generation_path(directory, generation), get_pin_path(directory, generation)}
        paths |= {directory / path for path in read_manifest(directory, generation).files()}
    paths |= {path for path in (directory / IMPORTS).glob("*") if BLOB_NAME.fullmatch(path.name)}
    paths |= {path for path in (directory / USER_DATA_DIRECTORY).rglob("*") if path.suffix != ".lock"}
    for path in sorted(paths):
        yield f"{_CATALOGUE_DIRECTORY}/{path.relative_to(directory).as_posix()}", path
    for path in list_profile_files():
        yield f"{PROFILE_DIRECTORY}/{path.name}", path


def _is_backup(path: Path) -> bool:
    """Return whether `path` is a zip file that holds a catalogue's manifest."""
    try:
        with zipfile.ZipFile(path) as zip_file:
            return f"{_CATALOGUE_DIRECTORY}/{CURRENT}" in zip_file.namelist()
    except (OSError, *_ARCHIVE_ERRORS):
        return False


def restore(
    archive: PathLike,
    catalogue: LocationLike,
    *,
    replace: bool = False,
    progress: ProgressCallback | None = None,
) -> Path | None:
    """Create `catalogue` from the backup `archive`, which is verified before anything changes.

    With `replace`, an existing catalogue is renamed, and its new path is returned. Otherwise returns None.
    """
    archive_path = to_native_path(archive)
    directory = require_directory(Capability.BACKUPS, catalogue).resolve()
    if not _is_backup(archive_path):
        raise InputError(t"{archive_path} is missing, is cut off or is not a Pressmark backup.")
    with translate_write_errors(directory):
        previous_directory = None
        if directory.exists() and any(directory.iterdir()):
            if not is_catalogue(directory):
                raise InputError(t"{directory} is not empty, and is not a catalogue. Choose another folder.")
            if not replace:
                raise InputError(
                    t"{directory} has a catalogue. Choose an empty folder, or have that catalogue set aside"
                    t" with `pressmark restore --replace`."
                )
            timestamp = f"{datetime.now():%Y-%m-%d %H%M%S.%f}"
            previous_directory = directory.with_name(f"{directory.name} before restore {timestamp}")
        directory.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(
            prefix=f".{directory.name}-restoring-", dir=directory.parent, ignore_cleanup_errors=True
        ) as staging:
            restored = Path(staging, _CATALOGUE_DIRECTORY)
            _extract_archive(archive_path, Path(staging), track_stage(progress, "Restoring"))
            _verify_catalogue(restored, archive_path)
            if not read_manifest(restored).published:
                log_action(restored, "Restore", tr(t"From {archive_path.absolute()}"))
            _restore_profiles(Path(staging, PROFILE_DIRECTORY))
            _swap_directory(restored, directory, previous_directory)
    return previous_directory


def _get_local_path(member_name: str) -> Path | None:
    """Return the relative path to extract `member_name` to, or None if no backup has such a member.

    A name of the user's that this system forbids, such as "a:b" or "Aux" on Windows, is made valid.
    """
    root, *parts = member_name.split("/")
    if not parts or {"", ".", ".."} & set(parts):
        return None
    if member_name.startswith(_USER_NAMED_PREFIXES):
        return Path(root, *map(_sanitize_name, parts))
    is_portable = all(is_valid_filename(part, platform="universal") for part in parts)
    return Path(root, *parts) if root == _CATALOGUE_DIRECTORY and is_portable else None


def _sanitize_name(name: str) -> str:
    """Return the file name `name`, changed as little as this system requires."""
    return name if _PLATFORM == "POSIX" else sanitize_filename(name, "_", platform=_PLATFORM) or "_"


def _generate_alternatives(path: Path) -> Iterator[Path]:
    """Yield `path`, then the same with "restored 1", "restored 2" and so on after its stem."""
    yield path
    for number in count(1):
        yield path.with_stem(f"{path.stem} restored {number}")


def _extract_archive(archive_path: Path, output_directory: Path, report_fraction: FractionCallback) -> None:
    """Extract and sync every file of the backup. Raises InputError if it is damaged or is not a backup."""
    try:
        with zipfile.ZipFile(archive_path) as zip_file:
            members = []
            for member in zip_file.infolist():
                # `filename` would turn a backslash in a POSIX name into a separator on Windows.
                if not member.orig_filename.endswith("/"):
                    if not (path := _get_local_path(member.orig_filename)):
                        raise InputError(
                            t"{archive_path} was refused: no backup has a file “{member.filename}”."
                        )
                    members.append((member, output_directory / path))
            size = sum(member.file_size for member, _ in members)
            if size > shutil.disk_usage(output_directory).free:
                raise InputError(
                    t"{archive_path} needs {size / 1e6:,.0f} MB, which the disk does not have free."
                )
            for index, (member, path) in enumerate(members):
                report_fraction(index / len(members))
                path.parent.mkdir(parents=True, exist_ok=True)
                # Names that differ only in case, or in a forbidden character, can collide here.
                free_path = next(path for path in _generate_alternatives(path) if not path.exists())
                with zip_file.open(member) as source, free_path.open("xb") as target:
                    shutil.copyfileobj(source, target)
                sync_path(free_path)
    except InputError:
        raise
    except _ARCHIVE_ERRORS as error:
        raise InputError(t"{archive_path} is damaged, and nothing was restored: {error}.") from error
    for directory in output_directory.rglob("*/"):
        sync_path(directory)


def _verify_catalogue(directory: Path, archive_path: Path) -> None:
    """Raise InputError, naming `archive_path`, unless the catalogue extracted to `directory` is intact."""
    try:
        errors = get_backend(directory).check_integrity()
    except CatalogueError as error:
        errors = [str(error).replace(str(directory), tr(t"its catalogue"))]
    if errors:
        raise InputError(t"{archive_path} cannot be used, and nothing was restored: {errors[0]}")


def _restore_profiles(source_directory: Path) -> None:
    """Add the profiles in `source_directory` to the user's. A different profile of the same name is kept."""
    for source in sorted(source_directory.glob("*.toml")):
        content = source.read_bytes()
        candidates = _generate_alternatives(home() / PROFILE_DIRECTORY / source.name)
        target = next(path for path in candidates if not path.exists() or path.read_bytes() == content)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(target, content)


def _swap_directory(restored: Path, directory: Path, previous_directory: Path | None) -> None:
    """Rename `restored` to `directory`, which is absent, empty, or to be renamed to `previous_directory`."""
    if directory.exists():
        shutil.copymode(directory, restored)
        if previous_directory:
            # Windows cannot rename a directory while its lock is held, so this only rules out a writer.
            with hold_write_lock(directory):
                pass
            try:
                replace_path(directory, previous_directory)
            except PermissionError as error:
                raise CatalogueError(
                    t"{directory} is in use or read-only, and nothing was restored."
                    t" Close it on every computer, then try again."
                ) from error
        else:
            retry_while_in_use(directory.rmdir)
    try:
        replace_path(restored, directory)
    except OSError:
        if previous_directory:
            replace_path(previous_directory, directory)
        raise
    sync_path(directory.parent)
