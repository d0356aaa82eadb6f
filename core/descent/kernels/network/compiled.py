"""A network's kernels in machine code. Importing this compiles them, or loads them from cache."""

from dataclasses import replace

import numba
import numpy as np
from numba.extending import lower_builtin, type_callable

from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.kernels.compilation import compile_kernel, create_loop_arguments
from descentlab.core.descent.kernels.loop import Batch
from descentlab.core.descent.kernels.network import steps
from descentlab.core.descent.kernels.network.matrices import add_row_products, multiply_matrices
from descentlab.core.descent.kernels.network.passes import NetworkArguments
from descentlab.core.descent.kernels.network.simd import AddRowProducts, MultiplyMatrices


def _compile_kernels() -> steps.NetworkKernels:
    type_callable(multiply_matrices)(lambda _context: lambda a, b, c, strides, shape: numba.none)
    type_callable(add_row_products)(lambda _context: lambda a, b, c, shape: numba.none)
    any_arguments = numba.types.VarArg(numba.types.Any)
    lower_builtin(multiply_matrices, any_arguments)(MultiplyMatrices.lower_call)
    lower_builtin(add_row_products, any_arguments)(AddRowProducts.lower_call)
    vector, matrix, indices = np.zeros(1), np.zeros((1, 1)), np.zeros(1, np.int64)
    network = NetworkArguments(matrix, vector, indices, 0, 0, 0.0, 0.0, 0, matrix)
    risk = steps.NetworkRiskArguments(network, False, 0.0, 0.0, vector)
    batch, results = Batch(indices, 0, 0, 0), steps.Evaluation(vector, matrix, vector)
    permute = compile_kernel(steps.write_orders, np.zeros(1, np.uint64), indices, indices[None])
    return steps.NetworkKernels(
        compile_kernel(steps.run_network_steps, risk, *create_loop_arguments()),
        compile_kernel(steps.evaluate_network, network, matrix, batch, results),
        replace(INTERPRETED_BACKEND, write_permutations=permute, operations_per_ms=2_000_000),
    )


NETWORK_KERNELS = _compile_kernels()
