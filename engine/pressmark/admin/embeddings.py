"""The operations that create, update, publish and remove a catalogue's vectors."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pressmark.dense import model_paths, vector_store
from pressmark.dense.indexer import EmbedReport as EmbedReport
from pressmark.dense.indexer import VectorIndexer, has_unencoded_records
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.models.cross_encoder import CROSS_ENCODERS
from pressmark.dense.models.language_model import LANGUAGE_MODELS
from pressmark.dense.models.loading import DownloadConsent, ModelLoader
from pressmark.dense.models.passage_encoder import PassageEncoder
from pressmark.dense.models.sparse_encoder import SPARSE_ENCODERS
from pressmark.dense.models.token_encoder import TOKEN_ENCODERS
from pressmark.dense.vector_store import FILE_PREFIXES, EncodingInfo, EncodingKind, VectorManifest
from pressmark.errors import CatalogueError, DamagedCatalogueError, InputError, ModelNeededError
from pressmark.formats.io.options import PathLike
from pressmark.store.manifest import is_catalogue, read_manifest
from pressmark.store.write_lock import translate_write_errors
from pressmark.util import model_registry
from pressmark.util.checksums import find_checksum_error
from pressmark.util.location import Capability, LocationLike, require_directory
from pressmark.util.progress import Progress, ProgressCallback
lazy from pressmark.backends.local.upgrade import upgrade_directory

_ENCODERS: Mapping[EncodingKind, tuple[ModelLoader[Any], str]] = {
    "dense": (BI_ENCODERS, model_registry.ENCODER),
    "sparse": (SPARSE_ENCODERS, model_registry.SPARSE_ENCODER),
    "late_interaction": (TOKEN_ENCODERS, model_registry.TOKEN_ENCODER),
}
"""The loader and the default model of each kind."""


def _strip_path(encoding: EncodingInfo) -> EncodingInfo:
    """Return `encoding` without a local path, for a published copy."""
    return replace(encoding, model=model_paths.strip_model_path(encoding.model))


def fetch_cross_encoder(
    model: str = model_registry.CROSS_ENCODER, *, download: DownloadConsent = False
) -> None:
    """Ensure that the cross-encoder `model` is available locally. `download` is the user's consent."""
    CROSS_ENCODERS.load(model_registry.qualify_model_name(model), download)


def fetch_language_model(
    model: str = model_registry.LANGUAGE_MODEL, *, download: DownloadConsent = False
) -> None:
    """Ensure that the language model `model` is available locally. `download` is the user's consent."""
    LANGUAGE_MODELS.load(model_registry.qualify_model_name(model), download)


def _validate_kind(kind: EncodingKind) -> EncodingKind:
    if kind not in FILE_PREFIXES:
        raise InputError(t"The kind of vectors must be one of {', '.join(FILE_PREFIXES)}, not {kind!r}.")
    return kind


def encoding_model(catalogue: LocationLike, kind: EncodingKind = "dense") -> str | None:
    """Return the model that produced the catalogue's vectors of `kind`, or None if it has none."""
    directory = require_directory(Capability.DENSE_RETRIEVAL, catalogue)
    manifest = vector_store.read_vector_manifest(directory, _validate_kind(kind))
    return model_paths.resolve_model(manifest.encoding) if manifest else None


def _load_encoder(
    directory: Path, kind: EncodingKind, model: PathLike | None, download: DownloadConsent
) -> tuple[PassageEncoder, VectorManifest]:
    """Return `model`, or else the current or default one of `kind`, with the files that it produced."""
    (loader, name), manifest = _ENCODERS[kind], vector_store.read_intact_manifest(directory, kind)
    if model:
        name = model_registry.qualify_model_name(str(model))
    elif manifest:
        name = model_paths.resolve_model(manifest.encoding)
    # This spares the seconds that importing PyTorch takes.
    if kind == "dense" and not (download or model_registry.has_model(name)):
        raise ModelNeededError(name)
    encoder = loader.load(name, download)
    if manifest and encoder.matches_encoding(manifest.encoding):
        return encoder, manifest
    if manifest and not model:
        raise InputError(
            t"The model {name} has changed. Name it to `pressmark embed {loader.option}` to encode every"
            t" record anew."
        )
    return encoder, VectorManifest(encoder.encoding)


def embed(
    catalogue: LocationLike,
    model: PathLike | None = None,
    *,
    sparse: PathLike | bool | None = None,
    late_interaction: PathLike | bool | None = None,
    download: DownloadConsent = False,
    progress: ProgressCallback | None = None,
) -> EmbedReport:
    """Encode the records that have no vectors yet, and return a report. A different model starts afresh.

    `sparse` adds learned term weights, and `late_interaction` token vectors: each is a model, or True for
    the default. Once added, they are kept up to date. `download` is the user's consent to download missing
    models from the hub: all of them, or those that it names.
    """
    directory, start_time = require_directory(Capability.DENSE_RETRIEVAL, catalogue), time.monotonic()
    model_registry.require_meaning_extra()
    upgrade_directory(directory, progress)
    is_copy = read_manifest(directory).published
    requested = dict(zip(FILE_PREFIXES, (model or True, sparse, late_interaction), strict=True))
    with translate_write_errors(directory), vector_store.lock_vector_writer(directory):
        if progress:
            progress(Progress("Loading the model", 0, 0))
        stored_kinds = vector_store.list_stored_kinds(directory)
        encoders = [
            _load_encoder(directory, kind, None if isinstance(name, bool) else name, download)
            for kind, name in requested.items()
            if name or kind in stored_kinds
        ]
        dense_encoder, dense_manifest = encoders[0]
        indexers = []
        for encoder, manifest in encoders:
            # A copy keeps the name that it came with, or the next refresh would undo the change.
            encoding = (
                _strip_path(manifest.encoding) if is_copy else replace(manifest.encoding, model=encoder.name)
            )
            model_paths.register_model(encoding, encoder.name)
            manifest = _align_passages(replace(manifest, encoding=encoding), dense_manifest.encoding)
            indexers.append(VectorIndexer(directory, manifest, encoder.encode_passages, progress))
            # A run that is killed while it encodes one kind must leave the next run the models of the others.
            if encoding.kind not in stored_kinds:
                vector_store.commit_vectors(directory, encoding.kind, replace(manifest, is_finished=False))
        for indexer in indexers:
            indexer.update([])
    record_count = indexers[0].record_count
    encoded_count = len(set[int]().union(*(indexer.encoded_records for indexer in indexers)))
    return EmbedReport(
        dense_encoder.name,
        dense_encoder.device,
        records=record_count,
        encoded=encoded_count,
        unchanged=record_count - encoded_count,
        passages=sum(indexer.passage_count for indexer in indexers),
        seconds=time.monotonic() - start_time,
        models={encoder.encoding.kind: encoder.name for encoder, _ in encoders},
    )


def _align_passages(manifest: VectorManifest, dense_encoding: EncodingInfo) -> VectorManifest:
    """Return `manifest`, or an empty one if its passages are not those of `dense_encoding` but must be.

    Late interaction reads the tokens of the passage that the dense vectors select.
    """
    encoding, passage_words = manifest.encoding, dense_encoding.passage_words
    if encoding.kind == "late_interaction" and encoding.passage_words != passage_words:
        return VectorManifest(replace(encoding, passage_words=passage_words))
    return manifest


def update_vectors(catalogue: Path, progress: ProgressCallback | None) -> None:
    """If `catalogue` has vectors, encode the records that lack them. If none does, no model is loaded."""
    if vector_store.read_vector_manifest(catalogue):
        upgrade_directory(catalogue, progress)
    if has_unencoded_records(catalogue):
        # A concurrent writer may miss the newest records, which the next call then encodes.
        with suppress(vector_store.VectorsLockedError):
            embed(catalogue, progress=progress)


def drop_vectors(catalogue: LocationLike, kind: EncodingKind | None = None) -> None:
    """Remove the vectors of `kind` from `catalogue`, or those of every kind. The records are unchanged."""
    directory = require_directory(Capability.DENSE_RETRIEVAL, catalogue)
    kinds = [_validate_kind(kind)] if kind else list(FILE_PREFIXES)
    if not is_catalogue(directory):
        raise CatalogueError(t"There is no catalogue at {directory}.")
    if (directory / vector_store.VECTOR_DIRECTORY).exists():
        with translate_write_errors(directory), vector_store.lock_vector_writer(directory):
            for dropped_kind in kinds:
                vector_store.commit_vectors(directory, dropped_kind, None)


def publish_vectors(source: Path, copy: Path, progress: ProgressCallback | None) -> None:
    """Write new vector files for the published `copy`, from the public vectors of `source`.

    Damaged vectors are omitted, since they must not block publication.
    """
    for kind in FILE_PREFIXES if model_registry.meaning_is_installed() else ():
        try:
            manifest, vector_files = vector_store.open_vector_files(source, "public", kind)
        except DamagedCatalogueError:
            continue
        if not manifest:
            continue
        reusable_files = [
            vector_file
            for vector_file in vector_files
            if not find_checksum_error(vector_file.path, vector_file.entry.checksum)
        ]
        encoding = _strip_path(manifest.encoding)
        with vector_store.lock_vector_writer(copy):
            VectorIndexer(copy, VectorManifest(encoding), None, progress).update(reusable_files)
        # An account that only runs scheduled jobs may have no home to write to.
        with suppress(OSError):
            model_paths.register_model(encoding, model_paths.resolve_model(manifest.encoding))
