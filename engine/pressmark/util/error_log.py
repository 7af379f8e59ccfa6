"""Log files for unexpected errors. They hold exception types and stack frames, and so no query or record.

An exception's message may quote either, so it is never written.
"""

import faulthandler
import os
import platform
import re
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
lazy from importlib.metadata import version

lazy import psutil

from pressmark.i18n import tr
from pressmark.util.paths import home

MAX_LOG_COUNT = 20
_REMOTE_FRAME = re.compile(r'^ *File "(.+\.py)", line \d+, in [\w<>]+$', re.MULTILINE)
_log_paths: dict[tuple[object, ...], Path | None] = {}
"""By origin of the error, so that one that repeats is logged once."""


def _get_log_directory() -> Path:
    return home() / "logs"


def _iter_error_lines(error: BaseException, seen: set[int]) -> Iterator[str]:
    """Yield the type and frames of `error`, and then of the errors that led to it, skipping those `seen`."""
    seen.add(id(error))
    yield f"{type(error).__module__}.{type(error).__qualname__}"
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        yield f'  File "{frame.f_code.co_filename}", line {line_number}, in {frame.f_code.co_name}'
    if type(error).__name__ == "_RemoteTraceback":  # A worker process's frames arrive only as text.
        yield from (match[0] for match in _REMOTE_FRAME.finditer(str(error)) if os.path.isfile(match[1]))  # noqa: PTH113
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in (*members, error.__cause__ or error.__context__):
        if cause and id(cause) not in seen:
            yield "Caused by:"
            yield from _iter_error_lines(cause, seen)


def _get_origin(error: BaseException) -> tuple[object, ...]:
    """Return the type of `error`, with the code and line number that raised it."""
    lines = [(frame.f_code, line_number) for frame, line_number in traceback.walk_tb(error.__traceback__)]
    return type(error), *lines[-1:]


def _write_log(text: str) -> Path | None:
    """Write `text` to a new log file and delete the oldest. Return its path, or None if that fails."""
    directory = _get_log_directory()
    path = directory / f"error-{datetime.now():%Y%m%d-%H%M%S-%f}.log"
    header = f"Pressmark {version('pressmark')}, Python {platform.python_version()}, {platform.platform()}"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{header}\n\n{text}\n", encoding="utf-8", errors="backslashreplace")
    except OSError:
        return None
    for old_path in sorted(directory.glob("error-*.log"))[:-MAX_LOG_COUNT]:
        with suppress(OSError):
            old_path.unlink()
    return path


def _describe_log(path: Path | None) -> str:
    if not path:
        return tr(t"No log could be written in {_get_log_directory()}.")
    return tr(t"To report it, send the log {path}, which holds no searches and no text of records.")


def is_logged(error: BaseException) -> bool:
    """Return whether this process has logged an error of the type of `error` from the same line."""
    return _get_origin(error) in _log_paths


def log_error(error: BaseException) -> str:
    """Log the unexpected `error`, and return a message for the user that names the log file."""
    if (origin := _get_origin(error)) not in _log_paths:
        _log_paths[origin] = _write_log("\n".join(_iter_error_lines(error, set())))
    if isinstance(error, MemoryError):
        summary = tr(t"Pressmark ran out of memory. Close other programs, and try again.")
    else:
        summary = tr(t"Pressmark met an error of its own, and could not finish that.")
    return f"{summary} {_describe_log(_log_paths[origin])}"


@contextmanager
def record_crashes() -> Iterator[None]:
    """Have a fatal signal or abort during the block leave its stack for `log_previous_crash`."""
    path = _get_log_directory() / f"running-{os.getpid()}.txt"
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("w", encoding="utf-8")
            stack.callback(path.unlink, missing_ok=True)
            faulthandler.enable(stack.enter_context(file))
            stack.callback(faulthandler.disable)
        yield


def log_previous_crash() -> str:
    """Log the crashes that `record_crashes` saw, and return a message for the user, or "" if none."""
    stacks = []
    for path in _get_log_directory().glob("running-*.txt"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(path.stem.removeprefix("running-"))):
                text = path.read_text(encoding="utf-8", errors="replace")
                path.unlink()
                stacks.append(text)
    if not any(stacks):  # A process that was killed leaves an empty file.
        return ""
    summary = tr(t"Pressmark stopped unexpectedly the last time that it ran.")
    return f"{summary} {_describe_log(_write_log(''.join(stacks)))}"
