"""Vector storage: immutable files, and a manifest that is replaced atomically.

Vectors are independent of generations. A row identifies its record by content digest, so it survives merges
and rebuilds, and never matches a changed record. Each kind of encoding has its own manifest and files.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

import filelock
import msgspec
import numpy as np
import xxhash
from msgspec.structs import replace

from pressmark.errors import CatalogueError, DamagedCatalogueError
from pressmark.i18n import tr
from pressmark.index.impact_postings import compute_impact_scores
from pressmark.store.array_file import ArrayFile
from pressmark.store.manifest import FileName
from pressmark.util.arrays import Array, counts_to_offsets
from pressmark.util.checksums import (
    FileChecksum,
    decode_checksummed_line,
    encode_checksummed_line,
    find_checksum_error,
)
from pressmark.util.files import RandomAccessFile, sync_path, write_atomic

EncodingKind = Literal["dense", "sparse", "late_interaction"]

VECTOR_DIRECTORY = "meaning"
FILE_PREFIXES: dict[EncodingKind, str] = {"dense": "vectors", "sparse": "terms", "late_interaction": "tokens"}
"""A kind's manifest is PREFIX.txt, and its files are PREFIX-*.bin."""
TERM_IMPACT = np.dtype([("term_id", "<u4"), ("impact", "u1")])
"""An item of a sparse row: a term of the model's vocabulary and its quantized weight."""
# Reading this many unneeded rows costs less than another system call.
_MAX_READ_GAP = 12


class VectorsLockedError(CatalogueError):
    """Another process is writing the vectors."""


class EncodingInfo(msgspec.Struct, frozen=True):
    """The model and settings that produced the vectors."""

    model: str
    """A hub name or a directory."""
    passage_words: Annotated[int, msgspec.Meta(ge=8)]
    sample: Annotated[bytes, msgspec.Meta(min_length=1)]
    """The vector of a fixed sentence, which identifies the model under any name."""
    centre: tuple[float, ...]
    """The mean unit vector of some fixed sentences, near which some models put every text. Not if sparse."""
    kind: EncodingKind = "dense"
    weight_step: float = 0.0
    """The term weight that an impact of 1 stands for."""

    def __post_init__(self) -> None:
        if self.kind != "sparse" and len(self.centre) != len(self.sample):
            raise ValueError("The centre is not of this model.")

    def create_empty_rows(self, count: int) -> Array:
        """Return `count` rows that match nothing: zero vectors if dense, and else empty byte strings."""
        if self.kind == "dense":
            return np.zeros((count, len(self.sample)), np.int8)
        return np.array([b""] * count, object)


class VectorFileEntry(msgspec.Struct, frozen=True):
    """One vector file in the manifest."""

    name: FileName
    is_public: bool
    rows: int
    checksum: FileChecksum = msgspec.field(name="seal")


class VectorManifest(msgspec.Struct, frozen=True):
    """The current vector files."""

    encoding: EncodingInfo
    parts: tuple[VectorFileEntry, ...] = ()
    is_finished: bool = True
    """False while encoding is in progress, or if it was interrupted."""

    def for_view(self, view: str) -> VectorManifest:
        """Return the manifest with only the files that `view` may read."""
        return replace(self, parts=tuple(entry for entry in self.parts if entry.is_public or view == "staff"))


def create_vector_damage_error(path: Path) -> DamagedCatalogueError:
    """Return the error for the missing or changed vector file `path`."""
    return DamagedCatalogueError(
        t"The vectors are damaged: {path} is missing or has changed. No record is lost, and the other"
        t" profiles still work. `pressmark embed` encodes those records again."
    )


@contextmanager
def _translate_damage(path: Path) -> Iterator[None]:
    """Re-raise a failure to read `path` as the error for damaged vectors."""
    try:
        yield
    except (DamagedCatalogueError, FileNotFoundError, KeyError) as error:
        raise create_vector_damage_error(path) from error


def _get_manifest_path(catalogue: Path, kind: EncodingKind) -> Path:
    return catalogue / VECTOR_DIRECTORY / f"{FILE_PREFIXES[kind]}.txt"


def read_vector_manifest(catalogue: Path, kind: EncodingKind = "dense") -> VectorManifest | None:
    """Return the manifest of `kind`, or None if `catalogue` has no such vectors."""
    path = _get_manifest_path(catalogue, kind)
    try:
        manifest = decode_checksummed_line(path.read_bytes(), VectorManifest)
    except FileNotFoundError:
        return None
    if not manifest or manifest.encoding.kind != kind:
        raise create_vector_damage_error(path)
    return manifest


class VectorFileReader:
    """Reads one vector file, in which a record's rows are contiguous.

    Its columns are `records` and `texts` (digests), and `vectors`. A dense file also has `signs` (binary
    codes) and `squares` (squared norms). In the others a row is a byte string, with `offsets` and
    `checksums`, and a sparse file holds the postings of its rows too.
    """

    def __init__(self, catalogue: Path, entry: VectorFileEntry, encoding: EncodingInfo) -> None:
        self.entry, self.path, self.width = (
            entry,
            catalogue / VECTOR_DIRECTORY / entry.name,
            len(encoding.sample),
        )
        self._is_dense = encoding.kind == "dense"
        with _translate_damage(self.path):
            self._arrays = ArrayFile(self.path, entry.checksum)
            self._offset = self._arrays.sections["vectors"].offset
            self._file = RandomAccessFile(self.path, entry.checksum)

    def _get_validated(self, arrays: ArrayFile, name: str, row_width: int) -> Array:
        if arrays[name].shape != (self.entry.rows * row_width,):
            raise create_vector_damage_error(self.path)
        return arrays[name]

    def get_column(self, name: str) -> Array:
        """Return the column `name`, which has one value per row."""
        with _translate_damage(self.path):
            return self._get_validated(self._arrays, name, 1)

    def map_column(self, name: str, row_width: int = 1) -> Array:
        """Return the column `name` in its own memory map, which is released with the array."""
        with _translate_damage(self.path):
            return self._get_validated(ArrayFile(self.path, self.entry.checksum), name, row_width)

    def read_binary_codes(self, rows: Array) -> Array:
        """Return the codes of `rows` for the approximate index."""
        return self.map_column("signs", -(-self.width // 8)).reshape(self.entry.rows, -1).take(rows, axis=0)

    def compute_sparse_scores(self, term_ids: Array, weights: Array) -> Array:
        """Return for every row of a sparse file the sum of its impacts for `term_ids`, times `weights`."""
        with _translate_damage(self.path):
            return compute_impact_scores(self._arrays, self.entry.rows, term_ids, weights)

    def read_vectors(self, rows: Array) -> Array:
        """Return the distinct ascending `rows`, checked for damage: dense vectors as floats, or bytes."""
        return self._read_dense_vectors(rows) if self._is_dense else self._read_byte_strings(rows)

    def _read_byte_strings(self, rows: Array) -> Array:
        with _translate_damage(self.path):
            offsets = self._arrays["offsets"]
            starts, lengths = self._offset + offsets[rows], offsets[rows + 1] - offsets[rows]
            contents = np.array(
                list(map(self._file.read, starts.tolist(), lengths.tolist(), strict=True)), object
            )
        if (compute_row_checksums(contents) != self.get_column("checksums")[rows]).any():
            raise create_vector_damage_error(self.path)
        return contents

    def _read_dense_vectors(self, rows: Array) -> Array:
        starts_range = np.diff(rows, prepend=-_MAX_READ_GAP - 1) > _MAX_READ_GAP
        first_rows = rows[starts_range].astype(np.int64)
        counts = rows[np.roll(starts_range, -1)] + 1 - first_rows
        offsets, lengths = self._offset + first_rows * self.width, counts * self.width
        with _translate_damage(self.path):
            content = b"".join(map(self._file.read, offsets.tolist(), lengths.tolist(), strict=True))
        if len(content) != lengths.sum():
            raise create_vector_damage_error(self.path)
        indexes = rows + (counts_to_offsets(counts)[:-1] - first_rows)[starts_range.cumsum() - 1]
        vectors = np.frombuffer(content, np.int8).reshape(-1, self.width)[indexes].astype(np.float32)
        if (compute_squared_norms(vectors) != self.get_column("squares")[rows]).any():
            raise create_vector_damage_error(self.path)
        return vectors


def compute_squared_norms(vectors: Array) -> Array:
    """Return the squared norm of each of `vectors`."""
    squares: Array = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
    return squares


def compute_row_checksums(contents: Array) -> Array:
    """Return the checksum of each of the byte strings `contents`."""
    return np.fromiter(map(xxhash.xxh32_intdigest, contents), np.uint32, len(contents))


def open_vector_files(
    catalogue: Path, view: str, kind: EncodingKind = "dense"
) -> tuple[VectorManifest | None, list[VectorFileReader]]:
    """Return the manifest and the open files of `view`, or (None, []) if there are no vectors of `kind`."""
    while manifest := read_vector_manifest(catalogue, kind):
        try:
            view_manifest = manifest.for_view(view)
            return view_manifest, [
                VectorFileReader(catalogue, entry, view_manifest.encoding) for entry in view_manifest.parts
            ]
        except DamagedCatalogueError:
            # Retry if the files have been merged since the manifest was read.
            if read_vector_manifest(catalogue, kind) == manifest:
                raise
    return None, []


def _find_damaged_files(catalogue: Path, manifest: VectorManifest) -> dict[VectorFileEntry, str]:
    """Return the checksum error of each damaged file of `manifest`."""
    errors = {
        entry: find_checksum_error(catalogue / VECTOR_DIRECTORY / entry.name, entry.checksum)
        for entry in manifest.parts
    }
    return {entry: error for entry, error in errors.items() if error}


def _describe_damage(catalogue: Path, kind: EncodingKind) -> list[str]:
    """Return a description of each damaged file of `kind`."""
    try:
        while manifest := read_vector_manifest(catalogue, kind):
            damage = _find_damaged_files(catalogue, manifest)
            if not damage or read_vector_manifest(catalogue, kind) == manifest:
                return [f"{Path(VECTOR_DIRECTORY, entry.name)} {error}" for entry, error in damage.items()]
    except DamagedCatalogueError:
        return [tr(t"{_get_manifest_path(Path(), kind)} differs from what was written")]
    return []


def check_vectors(catalogue: Path) -> list[str]:
    """Return a description of each damaged vector file."""
    return [description for kind in FILE_PREFIXES for description in _describe_damage(catalogue, kind)]


def read_intact_manifest(catalogue: Path, kind: EncodingKind) -> VectorManifest | None:
    """Return the manifest of `kind` without its damaged files, or None if it is missing or damaged itself."""
    with suppress(DamagedCatalogueError):
        if manifest := read_vector_manifest(catalogue, kind):
            damage = _find_damaged_files(catalogue, manifest)
            return replace(manifest, parts=tuple(entry for entry in manifest.parts if entry not in damage))
    return None


def list_stored_kinds(catalogue: Path) -> list[EncodingKind]:
    """Return the kinds of which `catalogue` has a manifest, intact or not."""
    return [kind for kind in FILE_PREFIXES if _get_manifest_path(catalogue, kind).exists()]


@contextmanager
def lock_vector_files(catalogue: Path) -> Iterator[list[Path]]:
    """Yield the paths of the current files, blocking commits meanwhile. Encoding continues."""
    directory, paths = catalogue / VECTOR_DIRECTORY, list[Path]()
    if not list_stored_kinds(catalogue):
        yield paths
        return
    with filelock.FileLock(directory / "commit.lock"):
        for kind in FILE_PREFIXES:
            if manifest := read_vector_manifest(catalogue, kind):
                paths.append(_get_manifest_path(catalogue, kind))
                paths += (directory / entry.name for entry in manifest.parts)
        yield paths


@contextmanager
def lock_vector_writer(catalogue: Path) -> Iterator[None]:
    """Hold the vectors' write lock, or raise `VectorsLockedError`.

    It is separate from the catalogue's lock, so that hours of encoding block no import.
    """
    directory = catalogue / VECTOR_DIRECTORY
    if directory.is_symlink():
        raise CatalogueError(t"{directory} is a link. Remove it, and try again.")
    directory.mkdir(exist_ok=True)
    try:
        with filelock.FileLock(directory / "write.lock", timeout=0):
            yield
    except filelock.Timeout:
        raise VectorsLockedError(t"{catalogue} is being encoded already. Try again when that ends.") from None


def commit_vectors(catalogue: Path, kind: EncodingKind, manifest: VectorManifest | None) -> None:
    """Replace the manifest of `kind`, or remove it for None, and delete every other file of that kind.

    The caller must hold `lock_vector_writer`.
    """
    directory = catalogue / VECTOR_DIRECTORY
    with filelock.FileLock(directory / "commit.lock"):
        if manifest:
            sync_path(directory)
            write_atomic(_get_manifest_path(catalogue, kind), encode_checksummed_line(manifest))
        else:
            _get_manifest_path(catalogue, kind).unlink(missing_ok=True)
        needed = {entry.name for entry in manifest.parts} if manifest else set()
        for path in directory.glob(f"{FILE_PREFIXES[kind]}-*.bin"):
            if path.name not in needed:
                # Windows refuses while a reader has the file open. The next commit tries again.
                with suppress(OSError):
                    path.unlink()


def repair_vectors(catalogue: Path) -> None:
    """Remove damaged files from the manifest, so that their records are encoded again."""
    for kind in FILE_PREFIXES:
        if _describe_damage(catalogue, kind):
            with lock_vector_writer(catalogue):
                commit_vectors(catalogue, kind, read_intact_manifest(catalogue, kind))


def mirror_vectors(source: Path, copy: Path) -> bool:
    """Give `copy` the vectors of `source`, and return whether anything changed."""
    changes = [_mirror_files(source, copy, kind) for kind in FILE_PREFIXES]
    return any(changes)


def _mirror_files(source: Path, copy: Path, kind: EncodingKind) -> bool:
    manifest = read_vector_manifest(source, kind)
    if manifest == read_intact_manifest(copy, kind) and not _describe_damage(copy, kind):
        return False
    with lock_vector_writer(copy):
        for entry in _find_damaged_files(copy, manifest) if manifest else ():
            original, target = source / VECTOR_DIRECTORY / entry.name, copy / VECTOR_DIRECTORY / entry.name
            target.unlink(missing_ok=True)
            with _translate_damage(original):
                shutil.copyfile(original, target)
            sync_path(target)
            if find_checksum_error(target, entry.checksum):
                raise create_vector_damage_error(original)
        commit_vectors(copy, kind, manifest)
    return True
