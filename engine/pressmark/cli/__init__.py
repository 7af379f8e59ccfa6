"""The `pressmark` command."""

import io
import sys
from collections.abc import Sequence

# Each worker process of an import loads this module again, and needs no command.
lazy from pressmark.cli.app import run_command
lazy from pressmark.util import log_error, tune_batch_process


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, read `sys.argv` and tune the process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a redirected stream in a code page that lacks most scripts.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    if arguments is not None:
        return run_command(arguments)
    try:
        with tune_batch_process():
            return run_command(None)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        print(f"pressmark: {log_error(error)}", file=sys.stderr)
        return 1
