"""A replacement for Numba's `cache=True`, for kernels that are compiled while installing or building.

Numba's own cache ignores a directory that it cannot write to, keys a frozen application's code on the bytes
of its executable, serves stale code after a change to a callee or a constant in another module, and spends
most of a load on what only its compiler needs.
"""

import pickle
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numba.cpython.hashing  # Defines the symbols to which a kernel that hashes is linked.
import numpy as np
import xxhash
from llvmlite import binding as llvm
from numba.core import serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.environment import _rebuild_env
from numba.core.runtime import rtsys

from pressmark.util.kernel_store import EntryKey, read_entry, write_entry


@cache
def _hash_module(name: str) -> str:
    """Return the digest of a module's file: its source, or in a frozen application its bytecode."""
    return xxhash.xxh3_64_hexdigest(Path(sys.modules[name].__file__ or "").read_bytes())


def _list_names(code: CodeType) -> list[str]:
    """Return the global and attribute names that `code` and its nested functions use."""
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for child in nested for name in _list_names(child))]


def find_dependencies(function: FunctionType) -> list[object]:
    """Return `function`, and the functions, classes and constants that Numba would compile into it."""
    package = function.__module__.partition(".")[0]
    definitions: list[object] = []
    constants: list[object] = []

    def visit(value: Any, names: list[str]) -> None:
        if isinstance(value, numba.core.dispatcher.Dispatcher | numba.core.extending._Intrinsic):
            value = value.__wrapped__
        if isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] == package:
                visit_namespace(vars(value), names)
        elif isinstance(value, FunctionType | type):
            if value.__module__.partition(".")[0] == package and value not in definitions:
                definitions.append(value)
                if isinstance(value, FunctionType):
                    visit_function(value)
        elif isinstance(value, tuple):
            for item in value:
                visit(item, names)
        elif isinstance(value, int | float | str | bytes | np.generic | np.dtype | np.ndarray):
            constants.append(value)

    def visit_namespace(namespace: dict[str, Any], names: list[str]) -> None:
        for name in filter(namespace.__contains__, names):
            visit(namespace[name], [other for other in names if other != name])

    def visit_function(callee: FunctionType) -> None:
        names = sorted(set(_list_names(callee.__code__)))
        visit_namespace(callee.__globals__, names)
        visit((callee.__defaults__, *(cell.cell_contents for cell in callee.__closure__ or ())), names)

    visit(function, [])
    return definitions + constants


def _describe_value(value: object) -> str:
    """Return a text that changes with the dependency `value`, and is the same in every process."""
    if isinstance(value, FunctionType | type):
        return f"{value.__qualname__} {_hash_module(value.__module__)}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {xxhash.xxh3_64_hexdigest(value.tobytes())}"
    return repr(value)


def _describe_types(numba_types: Iterable[Any]) -> Iterator[str]:
    """Yield the names of `numba_types`, and the fields of named tuples, which those names omit."""
    for numba_type in numba_types:
        yield str(numba_type)
        if isinstance(numba_type, numba.types.BaseNamedTuple):
            yield str(numba_type.fields)
        if isinstance(numba_type, numba.types.BaseTuple):
            yield from _describe_types(numba_type)


def _serialize_result(result: Any) -> bytes:
    """Return the pickle of the `CompileResult` `result`, without what is slow to load and unused."""
    (name, kind, (machine_code, bitcode)), descriptor, *fields, environments = result._reduce()
    # Numba parses the bitcode to list its symbols, of which a call needs only the entry point.
    stub = llvm.parse_assembly(f'define void @"{descriptor.llvm_cpython_wrapper_name}"() {{ ret void }}')
    library = name, kind, (machine_code, stub.as_bitcode())
    # Unpickling a callee's environment would import its module, whose globals only object mode reads.
    constants = {environment.env_name: environment.consts for environment in environments}
    content: bytes = serialize.dumps((bitcode, constants, library, descriptor, *fields))
    return content


def _deserialize_result(context: Any, content: bytes) -> Any:
    """Return the `CompileResult` in `content` for the target `context`, without loading Numba's compiler."""
    rtsys.initialize(context)
    bitcode, constants, *fields = pickle.loads(content)
    environments = [_rebuild_env("builtins", values, name) for name, values in constants.items()]
    result = CompileResult._rebuild(context, *fields, environments)
    # Only compiling a caller of this kernel needs its bitcode.
    result.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
    return result


class KernelCache(NullCache):  # type: ignore[misc]
    """The compiled code of one Numba dispatcher, as one entry for each signature and processor."""

    def __init__(self, dispatcher: Any) -> None:
        self._function, self._options = dispatcher.py_func, dispatcher.targetoptions

    def _create_key(self, signature: Any, codegen: Any) -> EntryKey:
        function = self._function
        variant = [
            (sys.implementation.cache_tag, numba.__version__, np.__version__, codegen.magic_tuple()),
            (sorted(self._options.items()), numba.config.BOUNDSCHECK, numba.config.OPT),
            _hash_module(__name__),
            *_describe_types(sigutils.normalize_signature(signature)[0]),
            *map(_describe_value, find_dependencies(function)),
        ]
        return EntryKey(
            f"{function.__module__.rpartition('.')[2]}.{function.__name__}",
            _hash_module(function.__module__),
            xxhash.xxh3_64_hexdigest(repr(variant).encode()),
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the stored `CompileResult` for `signature` in the target `context`, or None."""
        content = read_entry(self._create_key(signature, context.codegen()))
        return None if content is None else _deserialize_result(context, content)

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store the `CompileResult` for `signature`, unless it embeds addresses of this process."""
        if not result.library.has_dynamic_globals:
            write_entry(self._create_key(signature, result.codegen), _serialize_result(result))
