"""The functions of `matrices.py` in LLVM's vector instructions.

Numba's own vectorizer cannot keep a tile of sums in registers. LLVM splits or joins these vectors
to suit the processor without reordering any sum, so the digits do not depend on it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import product
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils

from descentlab.core.descent.kernels.network.matrices import VECTOR_WIDTH

_INDEX, _LANE, _FLOAT = ir.IntType(64), ir.IntType(32), ir.DoubleType()


class _TiledFunction(ABC):
    """Emits an LLVM function of three matrices' addresses, then strides, then a shape."""

    # (height, width) of the tiles for most rows, and of those for the remaining single rows.
    tile_shapes: tuple[tuple[int, int], tuple[int, int]]
    remainder_width: int

    def __init__(self, function: Any) -> None:
        self._builder = ir.IRBuilder(function.append_basic_block())
        self._left, self._right, self._result, *self._strides = function.args[:-3]
        self._row_count, self._depth, self._column_count = function.args[-3:]
        for row, column, height, width in self._iterate_tiles():
            rows = [self._builder.add(row, _INDEX(offset)) for offset in range(height)]
            self._emit_tile(rows, column, width)
        self._builder.ret_void()

    @classmethod
    def lower_call(cls, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit a call with three (array, offset) pairs, and then tuples of integers."""
        values = []
        for pair_type, pair in zip(signature.args[:3], arguments, strict=False):
            array, offset = cgutils.unpack_tuple(builder, pair)
            data = context.make_array(pair_type[0])(context, builder, array).data
            values.append(builder.gep(data, [offset]))
        for integers in arguments[3:]:
            values += cgutils.unpack_tuple(builder, integers)
        function_type = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, function_type, cls.__name__)
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            cls(function)
        builder.call(function, values)
        return context.get_dummy_value()

    @abstractmethod
    def _emit_tile(self, rows: list[Any], column: Any, width: int) -> None: ...

    def _iterate_tiles(self) -> Iterator[tuple[Any, Any, int, int]]:
        """Yield (row, column, height, width) inside the loops over each shape of tile."""
        builder, first_row = self._builder, _INDEX(0)
        for height, max_width in self.tile_shapes:
            last_row = builder.and_(self._row_count, _INDEX(-height))
            with cgutils.for_range_slice(builder, first_row, last_row, _INDEX(height)) as (row, _):
                first = _INDEX(0)
                for width in (max_width, self.remainder_width):
                    last = builder.and_(self._column_count, _INDEX(-width))
                    with cgutils.for_range_slice(builder, first, last, _INDEX(width)) as columns:
                        yield row, columns[0], height, width
                    first = last
            first_row = last_row

    def _get_address(self, matrix: Any, row: Any, stride: Any, column: Any, width: int) -> Any:
        builder = self._builder
        element = builder.gep(matrix, [builder.add(builder.mul(row, stride), column)])
        return builder.bitcast(element, ir.VectorType(_FLOAT, width).as_pointer())

    def _create_sum(self, width: int) -> Any:
        return cgutils.alloca_once_value(self._builder, ir.VectorType(_FLOAT, width)(None))

    def _add_product(self, total: Any, x: Any, y: Any) -> None:
        builder = self._builder
        builder.store(builder.fadd(builder.load(total), builder.fmul(x, y)), total)

    def _select_lanes(self, x: Any, y: Any, lanes: list[int]) -> Any:
        return self._builder.shuffle_vector(x, y, ir.VectorType(_LANE, len(lanes))(lanes))


class MultiplyMatrices(_TiledFunction):
    """Each lane adds one element's terms in order. Eight sums take half of AVX2's registers."""

    tile_shapes = (4, 2 * VECTOR_WIDTH), (1, 4 * VECTOR_WIDTH)
    remainder_width = VECTOR_WIDTH

    def _emit_tile(self, rows: list[Any], column: Any, width: int) -> None:
        builder, (row_stride, depth_stride) = self._builder, self._strides
        sums = [self._create_sum(width) for _row in rows]
        with cgutils.for_range(builder, self._depth) as loop:
            address = self._get_address(self._right, loop.index, self._column_count, column, width)
            terms, offset = builder.load(address, align=8), builder.mul(loop.index, depth_stride)
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(self._get_address(self._left, row, row_stride, offset, 1))
                self._add_product(total, self._select_lanes(factor, factor, [0] * width), terms)
        for row, total in zip(rows, sums, strict=True):
            address = self._get_address(self._result, row, self._column_count, column, width)
            builder.store(builder.load(total), address, align=8)


class AddRowProducts(_TiledFunction):
    """Each element has a vector of partial sums, whose lanes are then added in pairs."""

    tile_shapes = (2, VECTOR_WIDTH), (1, VECTOR_WIDTH)
    remainder_width = 1

    def _emit_tile(self, rows: list[Any], column: Any, width: int) -> None:
        builder, depth = self._builder, self._depth
        columns = [builder.add(column, _INDEX(offset)) for offset in range(width)]
        sums = [[self._create_sum(VECTOR_WIDTH) for _column in columns] for _row in rows]
        with cgutils.for_range_slice(builder, _INDEX(0), depth, _INDEX(VECTOR_WIDTH)) as (k, _):
            lefts, rights = (
                [
                    builder.load(self._get_address(matrix, row, depth, k, VECTOR_WIDTH), align=8)
                    for row in indices
                ]
                for matrix, indices in ((self._left, rows), (self._right, columns))
            )
            for i, j in product(range(len(rows)), range(width)):
                self._add_product(sums[i][j], lefts[i], rights[j])
        for row, row_sums in zip(rows, sums, strict=True):
            address = self._get_address(self._result, row, self._column_count, column, width)
            totals = self._sum_lanes([builder.load(total) for total in row_sums])
            builder.store(builder.fadd(builder.load(address, align=8), totals), address, align=8)

    def _sum_lanes(self, vectors: list[Any]) -> Any:
        """Return a vector with (v₀ + v₁) + (v₂ + v₃) for each of one or four `vectors`."""

        def add_lanes(x: Any, y: Any, first: list[int], second: list[int]) -> Any:
            return self._builder.fadd(*(self._select_lanes(x, y, each) for each in (first, second)))

        if len(vectors) == 1:
            pairs = add_lanes(vectors[0], vectors[0], [0, 2], [1, 3])
            return add_lanes(pairs, pairs, [0], [1])
        low, high = (
            add_lanes(vectors[i], vectors[i + 1], [0, 4, 2, 6], [1, 5, 3, 7]) for i in (0, 2)
        )
        return add_lanes(low, high, [0, 1, 4, 5], [2, 3, 6, 7])
