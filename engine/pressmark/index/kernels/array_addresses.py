"""Pass a kernel any number of arrays, as an array of their addresses, and prefetch their items.

Numba compiles a kernel again for each length of a tuple, compiles a typed list's methods in every process,
and stacking the arrays would copy them. The caller must keep the arrays alive.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from pressmark.index.kernels.jit import unchecked_kernel
from pressmark.util.arrays import Array


@unchecked_kernel
def _get_address(array: Array) -> int:
    """Return the address of `array`, ten times faster than NumPy does."""
    return array.ctypes.data


def get_addresses(arrays: Iterable[Array | None]) -> Array:
    """Return the address of each of the contiguous `arrays`, or 0 for None."""
    return np.array([0 if array is None else _get_address(array) for array in arrays], np.intp)


def _lower_pointer_cast(_: Any, address: Any, dtype: Any) -> Any:
    """Return the Numba signature and LLVM lowering of a cast of `address` to a pointer to `dtype`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(dtype.instance_type)(numba.intp, dtype), generate_code


cast_to_pointer: Callable[[Any, Any], Any] = intrinsic(_lower_pointer_cast)


def _lower_prefetch(_: Any, array: Any, index: Any) -> Any:
    """Return the Numba signature and LLVM lowering of a hint to load `array[index]` into the cache."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, int32 = (
            builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t),
            cgutils.int32_t,
        )
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        # The constants ask for a read of data that is to stay in every level of the cache.
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, int32(0), int32(3), int32(1)])

    return numba.void(array, numba.intp), generate_code


prefetch_item: Callable[[Any, Any], None] = intrinsic(_lower_prefetch)
