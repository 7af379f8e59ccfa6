"""Test doubles for the child process of `ProcessJob`. The child imports this module, so it imports no Qt."""

import multiprocessing
import os

PRELOADED_MODULES = ["filelock", "msgspec", "numba", "numpy", "regex"]


def create_forked_process(_context, *, target, args, daemon):
    """Return a process that is forked from a server that has imported `PRELOADED_MODULES`.

    That halves the time of a short job. As in a spawned process, Pressmark's own modules are imported
    afresh, and the arguments are pickled.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    return context.Process(target=run_in_environment, args=(dict(os.environ), target, *args), daemon=daemon)


def run_in_environment(environment, function, *arguments):
    """Call `function` under `environment`, since the server's variables are those of an earlier test."""
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def run_once_cancelled(run_task, task, parent, *arguments):
    """Wait until the connection `parent` asks for cancellation, and then call `run_task`."""
    parent.poll(None)
    run_task(task, parent, *arguments)
