"""The kernels as one value, so that a run and its replays use the same ones."""

from collections.abc import Callable
from dataclasses import dataclass

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.linear import LinearRiskArguments, run_linear_steps
from descentlab.core.descent.kernels.loop import StepKernel
from descentlab.core.descent.kernels.permutations import GeneratorState, write_permutations
from descentlab.core.descent.kernels.softmax import SoftmaxRiskArguments, run_softmax_steps


@dataclass(frozen=True)
class KernelBackend:
    run_linear_steps: StepKernel[LinearRiskArguments]
    run_softmax_steps: StepKernel[SoftmaxRiskArguments]
    write_permutations: Callable[[GeneratorState, IntArray, IntArray], None]
    operations_per_ms: int  # Multiplications; sizes the chunks between cancellation checks.
    # `kernels.losses.write_losses`, if it is compiled; NumPy is faster than the interpreter.
    write_losses: Callable[[int, FloatArray, FloatArray, float], None] | None = None


INTERPRETED_BACKEND = KernelBackend(run_linear_steps, run_softmax_steps, write_permutations, 1_000)
