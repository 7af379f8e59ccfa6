"""Finding the model that produced a catalogue's vectors. A published copy never stores its local path."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

import xxhash

from pressmark.dense.models.loading import ModelLoader
from pressmark.dense.models.passage_encoder import PassageEncoder
from pressmark.dense.vector_store import EncodingInfo
from pressmark.errors import FOLDER_MODEL, InputError
from pressmark.util.files import write_atomic
from pressmark.util.paths import home


def strip_model_path(model: str) -> str:
    """Return a hub name unchanged, and a directory of any platform as only its marked base name."""
    return FOLDER_MODEL + directory.name if (directory := PureWindowsPath(model)).root else model


def _get_alias_file(encoding: EncodingInfo) -> Path:
    """Return the file that records the local name of the model of `encoding`."""
    return home() / "models" / f"{xxhash.xxh3_64_hexdigest(encoding.model.encode() + encoding.sample)}.txt"


def register_model(encoding: EncodingInfo, model: str) -> None:
    """Record `model` as the local name of the model that produced `encoding`."""
    if model != resolve_model(encoding):
        _get_alias_file(encoding).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(_get_alias_file(encoding), model.encode())


def resolve_model(encoding: EncodingInfo) -> str:
    """Return the local name or directory of the model that produced `encoding`."""
    with suppress(OSError, UnicodeDecodeError):
        return _get_alias_file(encoding).read_bytes().decode() or encoding.model
    return encoding.model


def load_matching_encoder[Encoder: PassageEncoder](
    loader: ModelLoader[Encoder], encoding: EncodingInfo
) -> Encoder:
    """Return the model that produced `encoding`, or raise `InputError` if its name now refers to another."""
    encoder = loader.load(resolve_model(encoding))
    if not encoder.matches_encoding(encoding):
        raise InputError(
            t"The model {encoder.name} is no longer the one that encoded the records."
            t" Name it to `pressmark embed {loader.option}` to encode them anew."
        )
    return encoder
