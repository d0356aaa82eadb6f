"""The empirical risk of a linear model, which has every optional capability."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.linear import COMPILED_LOSSES, LinearRiskArguments
from descentlab.core.descent.objectives.base import BoundKernel, LossGrid, Optimum
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk
from descentlab.core.descent.objectives.linear.barrier import compute_gram_matrix
from descentlab.core.descent.objectives.linear.loss_grid import LossGridBuilder
from descentlab.core.descent.objectives.linear.minimum import find_minimum
from descentlab.core.descent.objectives.linear.regression_minimum import find_regression_minimum
from descentlab.core.descent.objectives.linear.residual_grid import iterate_residual_grids
from descentlab.core.descent.objectives.linear.subspace import restrict_linear_risk
from descentlab.core.descent.objectives.linear.wide_minimum import find_wide_minimum
from descentlab.core.progress import Progress


class LinearRisk(EmpiricalRisk):
    """An `EmpiricalRisk` whose model is a `LinearModel`."""

    @property
    def full_batch(self) -> DataSplit:
        can_summarize = self.loss.is_quadratic and self.data.offsets is None
        return self.data.least_squares_summary if can_summarize else self.data

    @cached_property
    def _loss_index(self) -> int | None:
        """The index in `COMPILED_LOSSES`, or None for a loss that was registered later."""
        for index, loss in enumerate(COMPILED_LOSSES):
            if (
                loss.key == self.loss.key
                and loss.replace_parameter(self.loss.parameter) == self.loss
            ):
                return index
        return None

    @property
    def is_convex(self) -> bool:
        return True

    @property
    def has_constant_hessian(self) -> bool:
        return self.loss.is_quadratic

    @property
    def is_quadratic(self) -> bool:
        return self.loss.is_quadratic and not self.penalty.l1

    @np.errstate(all="ignore")
    def compute_hessian(self, parameters: FloatArray) -> FloatArray:
        data = self.full_batch
        outputs = self.compute_outputs(parameters, data)[:, 0]
        return self._sum_curvatures(data, self.loss.second_derivative(outputs, data.targets))

    def compute_hessian_bound(self) -> FloatArray:
        """Return the Hessian with each sample's second derivative at the loss's bound."""
        return self._sum_curvatures(self.full_batch, self.loss.curvature_bound)

    def find_global_minimum(self, progress: Progress | None = None) -> Optimum:
        is_piecewise_quadratic = self.loss.is_quadratic or self.loss.has_linear_tails
        is_specialized = self.task is Task.REGRESSION and is_piecewise_quadratic
        find = find_regression_minimum if is_specialized else find_minimum
        minimize = partial(find, progress=progress or Progress())
        return find_wide_minimum(self, minimize) or minimize(self)

    def bind_kernel(self, backend: KernelBackend) -> BoundKernel | None:
        data, penalty = self.data, self.penalty
        # The kernel has no offsets, and computes only a plain sum or mean.
        is_rescaled = self.sample_weight != (1 / len(data) if self.is_mean else 1)
        if self._loss_index is None or data.offsets is not None or is_rescaled:
            return None
        arguments = LinearRiskArguments(
            data.design_matrix,
            data.targets,
            self._loss_index,
            self.is_mean,
            penalty.l1,
            penalty.l2,
            self.loss.parameter,
            np.nan if self.loss.kink is None else float(self.loss.kink),
        )
        return BoundKernel(partial(backend.run_linear_steps, arguments), has_plain_sgd=not penalty)

    def compute_compiled_losses(
        self, parameter_vectors: FloatArray, backend: KernelBackend, progress: Progress
    ) -> FloatArray:
        write_losses, loss_index = backend.write_losses, self._loss_index
        if write_losses is None or loss_index is None or self.data.offsets is not None:
            return self.compute_losses(parameter_vectors, progress)

        def compute_sample_losses(vectors: FloatArray, batch: DataSplit) -> FloatArray:
            losses, targets = vectors @ batch.design_matrix.T, np.ascontiguousarray(batch.targets)
            write_losses(loss_index, losses, targets, self.loss.parameter)
            return losses

        return self._sum_losses(compute_sample_losses, parameter_vectors, progress)

    def restrict(self, origin: FloatArray, basis: FloatArray) -> LinearRisk:
        return restrict_linear_risk(self, origin, basis)

    def iterate_loss_grids(
        self, xs: FloatArray, ys: FloatArray, progress: Progress
    ) -> Iterator[LossGrid]:
        if self.loss.has_linear_tails:
            yield from iterate_residual_grids(self, xs, ys, progress)
            return
        builder = LossGridBuilder(self, xs, ys, progress)
        if preview := builder.compute_preview():
            yield preview
        yield builder.compute_final()

    def estimate_grid_cost_ms(self) -> float:
        sample_count, fast_grid = len(self.full_batch), self.loss.fast_grid
        cost = fast_grid.estimate_cost_ms(sample_count) if fast_grid else 1 + sample_count / 40
        return cost + 2 * (self.penalty.l1 > 0 or self.loss.has_linear_tails)

    def _sum_curvatures(self, data: DataSplit, curvatures: Real) -> FloatArray:
        weights = np.asarray(self.sample_weight * curvatures)
        hessian = compute_gram_matrix(data.design_matrix, weights)
        if self.penalty.l2:
            hessian += self.penalty.compute_hessian()
        return hessian
