"""Permuted predictions of a model whose outputs depend on sums or products over the columns."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray

_BATCH_CELL_COUNT = 1_000_000


def predict_separable(
    reduce_columns: Callable[[slice], FloatArray],
    compute_outputs: Callable[[FloatArray], FloatArray],
    blocks: Sequence[slice],
    orders: IntArray,
    combine: np.ufunc = np.add,
) -> Iterator[FloatArray]:
    """Yield a `PermutationPredictor`'s outputs in O(n log n) time for n columns, instead of O(n²).

    `reduce_columns` returns each row's partial results for a slice of the columns, `combine` joins
    two of them, and `compute_outputs` maps those of all columns to outputs. The results outside
    each block come from recursive halving: subtracting the block from a total would round equal
    rows differently, and break their ties.
    """

    def reduce_blocks(start: int, stop: int) -> FloatArray:
        return reduce_columns(slice(blocks[start].start, blocks[stop - 1].stop))

    pending = [(0, len(blocks), reduce_columns(slice(0, 0)))]
    while pending:
        start, stop, outside = pending.pop()
        if stop - start > 1:
            middle = (start + stop) // 2
            pending.append((middle, stop, combine(outside, reduce_blocks(start, middle))))
            pending.append((start, middle, combine(outside, reduce_blocks(middle, stop))))
            continue
        inside, step = reduce_blocks(start, stop), max(1, _BATCH_CELL_COUNT // outside.size)
        batches = (
            combine(outside, inside[orders[index : index + step]]).reshape(-1, outside.shape[1])
            for index in range(0, len(orders), step)
        )
        yield np.concatenate(list(map(compute_outputs, batches)))
