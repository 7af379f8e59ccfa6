"""Paths of the installation and of the user's data, and the rules that Windows has for any path."""

import ntpath
import os
import re
import sys
from pathlib import Path

import platformdirs

from pressmark.errors import InputError

IS_WINDOWS = os.name == "nt"
_EXTENDED_PREFIX = "\\\\?\\"
_MAX_UNEXTENDED_LENGTH = 120
"""Leaves room under Windows's limit of 259 characters for the names that Pressmark creates inside a path."""


def home() -> Path:
    """Return the directory of saved profiles, window settings and the sample catalogue."""
    return Path(os.environ.get("PRESSMARK_HOME") or platformdirs.user_data_path("Pressmark", appauthor=False))


def get_cli_command() -> list[str]:
    """Return the start of a command that runs this installation's command line, and opens no console."""
    program = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [str(program.with_name("pressmark-background.exe" if IS_WINDOWS else "pressmark"))]
    # -P keeps the working directory off the module search path.
    return [str(program.with_name("pythonw.exe") if IS_WINDOWS else program), "-P", "-m", "pressmark"]


def extend_windows_path(path: str) -> str:
    """Return `path`, in the extended-length form if it is long: only an administrator can lift the limit."""
    absolute = ntpath.abspath(path)
    if len(absolute) <= _MAX_UNEXTENDED_LENGTH or absolute.startswith((_EXTENDED_PREFIX, "\\\\.\\")):
        return path
    return _EXTENDED_PREFIX + (f"UNC{absolute[1:]}" if absolute.startswith("\\\\") else absolute)


def to_native_path(path: str | os.PathLike[str]) -> Path:
    """Return the user's `path` in a form that this system can create files in, however long it is.

    Raises InputError if Windows would take a part of it for a device or an alternate data stream, or would
    silently change it.
    """
    if not IS_WINDOWS:
        return Path(path)
    if ntpath.isreserved(path):
        # A URL that lacks its scheme is taken for a path, and may hold a password.
        name = re.sub(r":(?![\\/]).*@", ":…@", os.fspath(path))
        raise InputError(
            t"Windows does not allow the name {name}. A name cannot be that of a device, such as CON, AUX or"
            t' NUL, contain any of : * ? " < > |, or end in a dot or a space.'
        )
    return Path(extend_windows_path(os.fspath(path)))
