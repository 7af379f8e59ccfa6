"""The sample catalogue, and the compilation of kernels that begins with its records."""

import gc
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock

from pressmark.catalogue import get_backend, import_files, rebuild
from pressmark.catalogue.catalogue import open as open_catalogue
from pressmark.errors import CatalogueError
from pressmark.util.paths import home
lazy from pressmark.catalogue.jit_warmup import warm_up_kernels
lazy from pressmark.util.kernel_store import mark_warmed_up


def _list_sample_files() -> list[Path]:
    return [Path(str(files("pressmark_data")), "sample", name) for name in ("works.jsonl", "works.mrc")]


def sample_catalogue() -> Path:
    """Return the directory of the sample catalogue, which is created, or rebuilt, if it cannot be opened."""
    directory = home() / "Sample catalogue"
    directory.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(directory.with_suffix(".lock")):
        try:
            open_catalogue(directory).close()
        except CatalogueError:
            # Whatever a librarian has imported into it or keeps in it stays.
            if get_backend(directory).exists():
                rebuild(directory)
            else:
                import_files(directory, _list_sample_files())
    return directory


def warm_up() -> None:
    """Compile every kernel into the cache on disk, so that later processes need only load them."""
    # Windows cannot delete a file until the last array that maps it has been collected.
    with TemporaryDirectory(prefix="pressmark-", ignore_cleanup_errors=True) as directory:
        warm_up_kernels(Path(directory), _list_sample_files())
        gc.collect()
    mark_warmed_up()
