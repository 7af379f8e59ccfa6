"""A kernel that the warm-up misses would block a user's import or search for seconds while it compiles."""

import gc
import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from numba.core.dispatcher import Dispatcher

import pressmark
from pressmark.util import is_warmed_up
from pressmark.util.kernel_cache import find_dependencies
from tests.contract.catalogues import WORDS, build_catalogue, generate_history

LINKING_SCRIPT = """
import sys
from llvmlite.binding import address_of_symbol
from numba.core.registry import cpu_target
from pressmark.util.kernel_cache import rtsys

rtsys.initialize(cpu_target.target_context)
undefined = [name for name in sys.argv[1:] if not address_of_symbol(name)]
cpu_target.target_context.refresh()
print(*filter(address_of_symbol, undefined))
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What a new process finds, in which no other test has called a kernel."""
    command = [sys.executable, "-m", __name__, tmp_path_factory.mktemp("warm-up")]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


def test_warm_up_reaches_every_kernel(report):
    assert report["kernel count"] > 20
    assert report["unreached"] == [], "Add the public operation that calls these to jit_warmup.py."


def test_other_data_needs_no_other_signature(report):
    assert report["new signatures"] == []


def test_warm_up_is_recorded(report):
    assert report["is warmed up"]


def test_no_kernel_links_to_a_symbol_that_only_the_compiler_defines(report):
    assert "NRT_MemInfo_alloc_aligned" in report["external symbols"]
    command = [sys.executable, "-c", LINKING_SCRIPT, *report["external symbols"]]
    assert subprocess.check_output(command, text=True).split() == [], "A cached call would crash."


def list_external_symbols(kernels):
    results = (result for kernel in kernels for result in kernel.overloads.values())
    modules = [result.library._get_module_for_linking() for result in results]
    values = (value for module in modules for value in (*module.functions, *module.global_variables))
    return sorted({value.name for value in values if value.is_declaration})


def list_kernels():
    for module in pkgutil.walk_packages(pressmark.__path__, "pressmark."):
        import_module(module.name)
    dispatchers = [value for value in gc.get_objects() if type(value) in Dispatcher.__subclasses__()]
    return [kernel for kernel in dispatchers if kernel.py_func.__module__.startswith("pressmark.")]


def list_signatures(kernels):
    return {f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures}


def use_other_catalogue(directory):
    from benchmarks import features

    build_catalogue(directory, generate_history(400, WORDS, seed=1))
    pressmark.publish(directory / "catalogue", directory / "published")
    for view in ("public", "staff"):
        with pressmark.open(directory / "catalogue", view) as catalogue:
            record = catalogue.search("soil survey").hits[0].record
            for _, feature in features.list_features():
                feature(catalogue, record)
            catalogue.explain("the of", record, match="any")
            catalogue.complete("soil s")
            catalogue.spellings("survye")


def create_report(directory):
    pressmark.warm_up()
    kernels = list_kernels()
    signatures = list_signatures(kernels)
    # A cached kernel contains its callees, whose own dispatchers then load nothing.
    compiled = [kernel.py_func for kernel in kernels if kernel.signatures]
    reached = {id(dependency) for function in compiled for dependency in find_dependencies(function)}
    use_other_catalogue(directory)
    return {
        "kernel count": len(kernels),
        "unreached": sorted(kernel.__name__ for kernel in kernels if id(kernel.py_func) not in reached),
        "new signatures": sorted(list_signatures(kernels) - signatures),
        "external symbols": list_external_symbols(kernels),
        "is warmed up": is_warmed_up(),
    }


if __name__ == "__main__":
    print(json.dumps(create_report(Path(sys.argv[1]))))
