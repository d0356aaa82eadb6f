"""Linear algebra that does not block the UI thread."""

import numpy as np

from descentlab.core.arrays import FloatArray

_BLOCK_SIZE = 32_000  # Elements that fit in the processor's cache.
_MIN_ROWS_PER_COLUMN = 4


def compute_qr_r_factor(matrix: FloatArray) -> FloatArray:
    """Return an upper triangular R with RᵀR = `matrix`ᵀ`matrix`.

    It factors blocks of rows, because NumPy holds the GIL throughout one QR decomposition.
    """
    column_count = matrix.shape[1]
    row_count = max(_BLOCK_SIZE // column_count, _MIN_ROWS_PER_COLUMN * column_count)
    r_factor = matrix[:0]
    for begin in range(0, len(matrix), row_count):
        block = np.vstack([r_factor, matrix[begin : begin + row_count]])
        r_factor = np.asarray(np.linalg.qr(block, mode="r"))
    return r_factor
