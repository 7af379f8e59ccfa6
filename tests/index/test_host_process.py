"""Importing and using the library leaves process-wide state as the host program set it."""

import subprocess
import sys

# Third-party packages are imported before the snapshot, since what they register is not the library's doing.
HOST_SCRIPT = """
import codecs, gc, locale, logging, os, pkgutil, signal, sys, threading, warnings
from importlib import import_module
import numba, numpy

def capture_state():
    return {
        "environment": dict(os.environ),
        "catch-all warning filters": [entry for entry in warnings.filters if entry[2] is Warning],
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "signal handlers": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "hooks": (sys.excepthook, threading.excepthook, sys.stdout, sys.stderr),
        "interpreter": (sys.getrecursionlimit(), sys.getswitchinterval(), list(sys.path), os.getcwd()),
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "locale": locale.setlocale(locale.LC_ALL),
        "numpy errors": numpy.geterr(),
        "blocked modules": [name for name, module in sys.modules.items() if module is None],
    }

def reject_from_library(register):
    def wrapper(*arguments):
        assert not sys._getframe(1).f_globals["__name__"].startswith("pressmark"), arguments
        return register(*arguments)
    return wrapper

codecs.register, codecs.register_error = map(reject_from_library, (codecs.register, codecs.register_error))
before = capture_state()
import pressmark
for module in pkgutil.walk_packages(pressmark.__path__, "pressmark."):
    if not module.name.endswith("__main__"):
        import_module(module.name)
after = capture_state()
assert before == after, {name: (value, after[name]) for name, value in before.items() if value != after[name]}
"""


def test_importing_every_module_leaves_the_host_process_unchanged():
    result = subprocess.run([sys.executable, "-c", HOST_SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
