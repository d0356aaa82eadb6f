"""The softmax risk of a linear model, with its optional capabilities."""

from functools import partial

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.softmax import SoftmaxRiskArguments
from descentlab.core.descent.objectives.base import BoundKernel, Optimum
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.linear.barrier import compute_gram_matrix
from descentlab.core.descent.objectives.linear.wide_minimum import find_wide_minimum
from descentlab.core.descent.objectives.softmax.hessian import compute_softmax_hessian
from descentlab.core.descent.objectives.softmax.minimum import find_softmax_minimum
from descentlab.core.descent.objectives.softmax.subspace import (
    SoftmaxSubspace,
    restrict_softmax_risk,
)
from descentlab.core.progress import Progress


class SoftmaxRisk(EmpiricalRisk):
    """An `EmpiricalRisk` of the softmax loss and a `LinearModel` with one output per class."""

    @property
    def class_count(self) -> int:
        return self.model.layout.shapes[0][0]

    @property
    def has_empty_class(self) -> bool:
        return len(np.unique(self.data.targets)) < self.class_count

    @property
    def is_convex(self) -> bool:
        return True

    def compute_hessian(self, parameters: FloatArray) -> FloatArray:
        return compute_softmax_hessian(self, parameters) + self.penalty.compute_hessian()

    def compute_hessian_bound(self) -> FloatArray:
        """Return a bound that holds at all parameters: diag(p) − ppᵀ never exceeds I / 2."""
        inputs = self.data.least_squares_summary.design_matrix
        weight = np.asarray(self.sample_weight * self.loss.curvature_bound)
        blocks = np.kron(np.eye(self.class_count), compute_gram_matrix(inputs, weight))
        return blocks + self.penalty.compute_hessian()

    def find_global_minimum(self, progress: Progress | None = None) -> Optimum:
        minimize = partial(find_softmax_minimum, progress=progress or Progress())
        return find_wide_minimum(self, minimize) or minimize(self)

    def bind_kernel(self, backend: KernelBackend) -> BoundKernel | None:
        data, penalty = self.data, self.penalty
        if self.sample_weight != (1 / len(data) if self.is_mean else 1):
            return None  # The kernel computes only a plain sum or mean.
        buffers = np.empty(self.class_count), np.empty(self.class_count)
        arguments = SoftmaxRiskArguments(
            data.design_matrix, data.targets, self.is_mean, penalty.l1, penalty.l2, *buffers
        )
        return BoundKernel(partial(backend.run_softmax_steps, arguments), has_plain_sgd=not penalty)

    def restrict(self, origin: FloatArray, basis: FloatArray) -> SoftmaxSubspace:
        return restrict_softmax_risk(self, origin, basis)

    def estimate_grid_cost_ms(self) -> float:
        return 2 + self.sample_count / 50 + 10 * (self.penalty.l1 > 0)
