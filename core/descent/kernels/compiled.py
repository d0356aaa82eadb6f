"""The kernels in machine code. Importing this compiles them, or loads them from Numba's cache."""

import numpy as np

from descentlab.core.descent.kernels import linear, softmax
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.compilation import compile_kernel, create_loop_arguments
from descentlab.core.descent.kernels.losses import write_losses
from descentlab.core.descent.kernels.permutations import write_permutations


def _compile_backend() -> KernelBackend:
    vector, matrix = np.zeros(1), np.zeros((1, 1))
    indices, orders = np.zeros(1, np.int64), np.zeros((1, 1), np.int64)
    loop_arguments = create_loop_arguments()
    linear_risk = linear.LinearRiskArguments(matrix, vector, 0, False, 0.0, 0.0)
    run_linear_steps = compile_kernel(linear.run_linear_steps, linear_risk, *loop_arguments)
    softmax_risk = softmax.SoftmaxRiskArguments(matrix, vector, False, 0.0, 0.0, vector, vector)
    run_softmax_steps = compile_kernel(softmax.run_softmax_steps, softmax_risk, *loop_arguments)
    permute = compile_kernel(write_permutations, np.zeros(1, np.uint64), indices, orders)
    losses = compile_kernel(write_losses, 0, matrix, vector, 0.0)
    return KernelBackend(run_linear_steps, run_softmax_steps, permute, 300_000, losses)


COMPILED_BACKEND = _compile_backend()
