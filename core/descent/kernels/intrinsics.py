"""The functions that compile to single LLVM instructions instead of from their Python source."""

from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from descentlab.core.descent.kernels.linear import prefetch
from descentlab.core.descent.kernels.permutations import multiply_high
from descentlab.core.portable_math import select, sqrt


def register_intrinsics() -> None:
    type_callable(prefetch)(lambda _context: lambda array, row: numba.none)
    lower_builtin(prefetch, numba.types.Array, numba.int64)(_lower_prefetch)
    type_callable(multiply_high)(lambda _context: lambda x, y: numba.uint64)
    lower_builtin(multiply_high, numba.uint64, numba.uint64)(_lower_multiply_high)
    type_callable(select)(lambda _context: lambda condition, if_true, if_false: numba.float64)
    lower_builtin(select, numba.boolean, numba.float64, numba.float64)(_lower_select)
    type_callable(sqrt)(lambda _context: lambda x: numba.float64)
    lower_builtin(sqrt, numba.float64)(_lower_sqrt)


def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit `llvm.prefetch` for a row's first and last byte; the processor streams the rest."""
    integer, pointer = cgutils.int32_t, cgutils.voidptr_t
    function_type = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
    intrinsic = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    stride = builder.extract_value(array.strides, 0)
    first = builder.mul(arguments[1], stride)
    last = builder.add(first, builder.sub(stride, stride.type(1)))
    for offset in (first, last)[: signature.args[0].ndim]:
        address = cgutils.pointer_add(builder, array.data, offset, pointer)
        builder.call(intrinsic, [address, integer(0), integer(3), integer(1)])
    return context.get_dummy_value()


def _lower_multiply_high(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
    return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))


def _lower_select(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.select(*arguments)


def _lower_sqrt(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    """Numba would call the C library, which keeps a loop from being vectorized."""
    return builder.call(
        builder.module.declare_intrinsic("llvm.sqrt", [arguments[0].type]), arguments
    )
