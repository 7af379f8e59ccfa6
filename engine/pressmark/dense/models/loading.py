"""Loading of neural models, from the hub's cache or a directory.

The network is used only with consent. Weights must be safetensors, and a model's own code is never run.
"""

import atexit
import gc
import logging
import threading
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cachetools import LRUCache
lazy import sentence_transformers
lazy import torch
lazy import transformers
lazy from huggingface_hub import constants as hub

from pressmark.errors import InputError, ModelNeededError, PressmarkError
from pressmark.util.model_registry import is_on_hub, qualify_model_name, require_meaning_extra

type DownloadConsent = bool | Container[str]
"""Whether missing models may be downloaded, or the hub names of those that may."""

_MAX_TIMEOUT_SECONDS = 86_400
# transformers changes process-wide state, such as the default dtype, while it loads a model.
_load_lock = threading.Lock()


class ModelLoader[Model]:
    """Loads and caches the models of one kind."""

    def __init__(self, create: Callable[[str, bool], Model], option: str, cache_size: int = 1) -> None:
        """`create(name, local_files_only)` loads a model. Messages advise the CLI's `option` to get one."""
        self._create, self.option = create, option
        self._models: LRUCache[str, Model] = LRUCache(cache_size)

    def load(self, model: str, download: DownloadConsent = False) -> Model:
        """Return `model`, a hub name or a directory. If it is missing and `download` allows, download it.

        Raises `ModelNeededError` for a missing model, and `InputError` for one that cannot be used.
        """
        require_meaning_extra()
        name = model if Path(model).is_absolute() else qualify_model_name(model)
        with _load_lock:
            if name not in self._models:
                may_download = download if isinstance(download, bool) else name in download
                self._models[name] = self._load_or_download(name, may_download and is_on_hub(name))
            return self._models[name]

    def clear_cache(self) -> None:
        """Release the loaded models."""
        with _load_lock:
            self._models.clear()

    def _load_or_download(self, name: str, may_download: bool) -> Model:
        try:
            return self._create_model(name, local_files_only=True)
        except ModelNeededError:
            if not may_download:
                raise
        # A timeout of decades in the environment would overflow the system call that waits for a connection.
        hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
        hub.HF_HUB_DOWNLOAD_TIMEOUT = min(hub.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)
        return self._create_model(name, local_files_only=False)

    def _create_model(self, name: str, *, local_files_only: bool) -> Model:
        transformers.logging.disable_progress_bar()
        # It would print a table for weights that sentence-transformers reads itself, as in ColBERT.
        transformers.logging.set_verbosity_error()
        # PyTorch imports Triton, which prints pages about leaks if a frozen collector leaves objects behind.
        atexit.register(gc.unfreeze)
        try:
            return self._create(name, local_files_only)
        except PressmarkError:
            raise
        # The libraries raise a dozen kinds of error for a model that is missing, cut off or of another kind.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            if not local_files_only:
                raise InputError(t"Cannot download the model {name}: {cause}") from error
            if Path(name).is_dir():
                raise InputError(t"Cannot use the model in {name}: {cause}") from error
            raise ModelNeededError(name, self.option) from error


@contextmanager
def _reject_untrained_layers(name: str) -> Iterator[None]:
    """Raise `InputError` if sentence-transformers adds random layers to `name`, of which it only warns."""

    class UntrainedLayerHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if "randomly initialized" in record.getMessage():
                raise InputError(t"The model {name} was not trained for this stage.")

    logger, handler = logging.getLogger("sentence_transformers"), UntrainedLayerHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _select_precision(model: Any) -> Any:
    """Return `model` in bfloat16 on a CPU that computes in it, which is over twice as fast."""
    capabilities = torch.cpu.get_capabilities() if model.device.type == "cpu" else {}
    has_bfloat16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return model.to(torch.bfloat16) if has_bfloat16 else model


def load_sentence_transformer(class_name: str, name: str, local_files_only: bool) -> Any:
    """Return the model `name` as the sentence-transformers class `class_name`, on a GPU if there is one."""
    with _reject_untrained_layers(name):
        model = getattr(sentence_transformers, class_name)(
            name,
            local_files_only=local_files_only,
            trust_remote_code=False,
            # Not the dtype of the saved weights: a CPU that emulates bfloat16 is six times slower in it.
            model_kwargs={"use_safetensors": True, "dtype": torch.float32},
        )
    _require_fast_tokenizer(name, model.tokenizer)
    return _select_precision(model)


def load_transformer(
    select_class: Callable[[Any], Any], name: str, local_files_only: bool
) -> tuple[Any, Any]:
    """Return the model `name`, as the transformers class `select_class(config)`, and its tokenizer."""
    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(name, **options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    _require_fast_tokenizer(name, tokenizer)
    model = select_class(config).from_pretrained(name, use_safetensors=True, dtype=torch.float32, **options)
    return _select_precision(model.to(sentence_transformers.util.get_device_name())), tokenizer


def _require_fast_tokenizer(name: str, tokenizer: Any) -> None:
    """Raise `InputError` unless `tokenizer` can report the offsets of its tokens."""
    if not getattr(tokenizer, "is_fast", False):
        raise InputError(t"Cannot use the model {name}: it must be a transformer with a tokenizer.json.")
