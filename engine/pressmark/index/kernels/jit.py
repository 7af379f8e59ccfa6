"""Numba compilation settings shared by all kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import intrinsic, register_jitable

from pressmark.util.kernel_cache import KernelCache


def _create_kernel[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    """Return a dispatcher that compiles `function` with Numba's `options`, or loads it from the cache."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(dispatcher)
    return cast(Function, dispatcher)


def checked_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with bounds checks, so that a corrupt index raises `IndexError`."""
    return _create_kernel(function, boundscheck=True)


def unchecked_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` without bounds checks, so that its loops vectorize.

    The function must validate or clamp every index that it reads from a file.
    """
    return _create_kernel(function)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `unchecked_kernel`, for a function that only kernels call and that allocates nothing.

    It has no Python wrapper and counts no references to arrays, so it compiles and is called faster.
    """
    return cast(Function, register_jitable(_nrt=False)(function))


def _lower_popcount(_: Any, word: Any) -> Any:
    """Return the Numba signature and LLVM lowering of a population count of `word`."""
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Callable[[Any], int] = intrinsic(_lower_popcount)


def _lower_unaligned_load(_: Any, array: Any, byte_offset: Any) -> Any:
    """Return the Numba signature and LLVM lowering of a 64-bit load at `byte_offset` in `array`."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        word_type = context.get_value_type(numba.uint64)
        address = numba.core.cgutils.pointer_add(builder, data, arguments[1], word_type.as_pointer())
        return builder.load(address, align=1)

    return numba.uint64(array, numba.int64), generate_code


load_unaligned: Callable[[Any, Any], Any] = intrinsic(_lower_unaligned_load)
