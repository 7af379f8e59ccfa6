"""Interpreter settings that shorten the window's launch and its stalls."""

import builtins
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_gc() -> Iterator[None]:
    """Disable garbage collection for the block: a full collection holds the GIL for about 0.1 s."""
    module_count = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > module_count:
            gc.freeze()  # Modules live as long as the window, so no later collection need look at them.
        gc.enable()


def remove_feature_import_hook() -> None:
    """Remove PySide6's hook for `from __feature__ import`, which nothing here uses. Import PySide6 first.

    The hook reads the source of every module that is imported after it, including all of Numba.
    """
    vars(builtins)["__import__"] = vars(builtins)["__orig_import__"]
