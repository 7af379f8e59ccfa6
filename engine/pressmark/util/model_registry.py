"""Checks on the `meaning` extra and its models that do not import them."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

lazy from huggingface_hub import try_to_load_from_cache

from pressmark.errors import FOLDER_MODEL, InputError, ModelNeededError, PressmarkError

ENCODER = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SPARSE_ENCODER = "opensearch-project/opensearch-neural-sparse-encoding-v2-distill"
TOKEN_ENCODER = "colbert-ir/colbertv2.0"
LANGUAGE_MODEL = "google/flan-t5-base"
HOW_TO_ADD_MEANING = (
    t"Search by meaning needs the meaning extra. In Pressmark's folder, run `python3 run.py install meaning`,"
    t' or `pip install ".[meaning]"`.'
)


@cache
def meaning_is_installed() -> bool:
    """Return whether the packages of the `meaning` extra can be imported."""
    return find_spec("sentence_transformers") is not None


def require_meaning_extra() -> None:
    """Raise `PressmarkError`, with installation instructions, if the extra is missing."""
    if not meaning_is_installed():
        raise PressmarkError(HOW_TO_ADD_MEANING)


def qualify_model_name(model: str) -> str:
    """Return `model` as an absolute directory, or as a hub name with its owner."""
    if model.startswith(FOLDER_MODEL):
        return model
    if (directory := Path(model).expanduser()).is_dir():
        return str(directory.resolve())
    if directory.is_absolute() or model.startswith((".", "~")) or model.count("/") > 1 or "\\" in model:
        raise InputError(t"There is no folder {model}. Name a model's folder, or a model on the hub.")
    return model if "/" in model else f"sentence-transformers/{model}"


def is_on_hub(model: str) -> bool:
    """Return whether the qualified name `model` refers to the hub rather than a directory."""
    return ModelNeededError(model).is_on_hub


def has_model(model: str) -> bool:
    """Return whether `model` is available locally, without loading it."""
    require_meaning_extra()
    if not is_on_hub(model):
        return Path(model).is_absolute() and Path(model).is_dir()
    try:
        is_cached = {
            name: isinstance(try_to_load_from_cache(model, name), str)
            for name in ("tokenizer_config.json", "model.safetensors", "model.safetensors.index.json")
        }
    except ValueError as error:
        raise InputError(t"{model} is neither a folder nor a model's name.") from error
    return is_cached.pop("tokenizer_config.json") and any(is_cached.values())
