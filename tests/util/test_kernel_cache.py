"""The kernel cache, on a small package that each test imports afresh, as a new process would."""

import os
import shutil
import subprocess
import sys
from importlib import import_module, invalidate_caches

import pytest

from pressmark.util import kernel_cache, kernel_store

HEADER = "from pressmark.index.kernels.jit import checked_kernel\n"
SOURCES = {
    "__init__": "",
    "constants": "OFFSET = 1",
    "callee": f"{HEADER}@checked_kernel\ndef scale(value):\n    return value * 2",
    "caller": (
        f"{HEADER}from example import callee\nfrom example.constants import OFFSET\n"
        "@checked_kernel\ndef compute(value):\n    return callee.scale(value) + OFFSET"
    ),
}
RAISING_CALLEE = """import numpy as np
@checked_kernel
def scale(value):
    if value < 0:
        raise ValueError(value)
    return np.argmax(np.arange(value)) + hash(value)
"""
CALLING_SCRIPT = """import sys
from example.caller import compute
print(compute(10))
try:
    compute(-7)
except ValueError as error:
    print(error, "numba.np.arraymath" in sys.modules)
"""


class Installation:
    def __init__(self, directory, monkeypatch):
        self.monkeypatch = monkeypatch
        self.package = directory / "example"
        self.package.mkdir(parents=True)
        for name, source in SOURCES.items():
            (self.package / f"{name}.py").write_text(source)

    @property
    def cache_directory(self):
        return self.package / "__pycache__" / "kernels"

    def run_kernel(self):
        """Return the kernel's result for 10, and whether it came from the cache."""
        kernel_cache._hash_module.cache_clear()
        invalidate_caches()
        with self.monkeypatch.context() as patch:
            patch.syspath_prepend(self.package.parent)
            patch.setattr(kernel_store, "_PACKAGE_DIRECTORY", self.package)
            try:
                kernel = import_module("example.caller").compute
                return kernel(10), bool(kernel.stats.cache_hits)
            finally:
                for name in [name for name in sys.modules if name.partition(".")[0] == "example"]:
                    del sys.modules[name]


@pytest.fixture
def installation(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return Installation(tmp_path / "built", monkeypatch)


def test_a_copied_installation_compiles_and_writes_nothing(installation, tmp_path):
    assert installation.run_kernel() == (21, False)
    installation.package = shutil.copytree(
        installation.package, tmp_path / "installed" / "example", copy_function=shutil.copyfile
    )
    assert installation.run_kernel() == (21, True)
    assert not (tmp_path / "home").exists()


def test_an_unwritable_installation_caches_in_the_home_directory(installation, tmp_path):
    # Permissions would not stop root.
    (installation.package / "__pycache__").touch()
    assert [installation.run_kernel() for _ in range(2)] == [(21, False), (21, True)]
    assert len(list((tmp_path / "home" / "compiled").iterdir())) == 2


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [("constants", "1", "5", 25), ("callee", "* 2", "* 3", 31), ("caller", "+ OFFSET", "- OFFSET", 19)],
)
def test_a_changed_dependency_is_compiled_again(installation, module, old, new, expected):
    installation.run_kernel()
    (installation.package / f"{module}.py").write_text(SOURCES[module].replace(old, new))
    assert installation.run_kernel() == (expected, False)
    assert len(list(installation.cache_directory.glob(f"{module}.*"))) <= 1


def test_code_for_another_processor_is_not_loaded(installation, monkeypatch):
    installation.run_kernel()
    monkeypatch.setattr("numba.config.CPU_NAME", "another")
    assert installation.run_kernel() == (21, False)


@pytest.mark.parametrize("size", [0, 1000])
def test_a_truncated_entry_is_replaced(installation, size):
    installation.run_kernel()
    for path in installation.cache_directory.iterdir():
        path.write_bytes(path.read_bytes()[:size])
    assert [installation.run_kernel() for _ in range(2)] == [(21, False), (21, True)]


def test_a_new_process_runs_cached_kernels_without_loading_the_compiler(installation, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(installation.cache_directory))
    (installation.package / "callee.py").write_text(HEADER + RAISING_CALLEE)
    installation.run_kernel()
    # This caller is linked with the callee from the cache.
    (installation.package / "constants.py").write_text("OFFSET = 100")
    assert installation.run_kernel() == (119, False)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(installation.package.parent), *sys.path]))
    output = subprocess.check_output([sys.executable, "-c", CALLING_SCRIPT], text=True)
    assert output.split() == ["119", "-7", "False"]
