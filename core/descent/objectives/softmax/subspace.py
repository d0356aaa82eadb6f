"""A softmax risk on an affine subspace of its parameters, such as the contours' plane."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.softmax import softmax
from descentlab.core.descent.models.base import Model, ParameterLayout
from descentlab.core.descent.objectives.base import LossGrid, Optimum, find_grid_minimum
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk
from descentlab.core.descent.objectives.linear.barrier import (
    compute_gram_matrix,
    follow_central_path,
    minimize_smoothed,
)
from descentlab.core.descent.objectives.softmax.loss_grid import (
    MAX_DIRECT_SAMPLES,
    compute_loss_grid,
    draw_subsample,
)
from descentlab.core.progress import Progress

_PREVIEW_SAMPLE_COUNT = 500


@dataclass(frozen=True)
class _SubspaceModel(Model):
    """fₖ = offset + slopes·v. A sample's input is a matrix with a row (offset, slopes) by class."""

    dimension: int

    @cached_property
    def layout(self) -> ParameterLayout:
        return ParameterLayout(("v",), ((1, self.dimension),))

    def initialize_parameters(self) -> FloatArray:
        return np.zeros(self.dimension)

    def forward(self, parameters: FloatArray, inputs: FloatArray) -> FloatArray:
        outputs = inputs.T[0] + np.tensordot(parameters, inputs.T[1:], 1)
        return np.asarray(outputs.swapaxes(-1, -2))

    def backward(
        self, parameters: FloatArray, inputs: FloatArray, output_gradients: FloatArray
    ) -> FloatArray:
        return np.asarray(np.einsum("dkn,nk->d", inputs.T[1:], output_gradients))


class SoftmaxSubspace(EmpiricalRisk):
    @property
    def is_convex(self) -> bool:
        return True

    @np.errstate(all="ignore")
    def compute_hessian(self, parameters: FloatArray) -> FloatArray:
        """Sum each sample's covariance of the slopes under its class probabilities."""
        probabilities = softmax(self.compute_outputs(parameters, self.data).T)
        slopes = self.data.design_matrix.T[1:]
        deviations = slopes - (slopes * probabilities).sum(axis=1, keepdims=True)
        rows, weights = deviations.reshape(len(slopes), -1).T, probabilities.ravel()
        hessian = compute_gram_matrix(rows, self.sample_weight * weights)
        return hessian + compute_gram_matrix(self.penalty.jacobian, np.asarray(self.penalty.l2))

    @np.errstate(all="ignore")
    def iterate_loss_grids(
        self, xs: FloatArray, ys: FloatArray, progress: Progress
    ) -> Iterator[LossGrid]:
        if self.sample_count > MAX_DIRECT_SAMPLES:
            subsample = draw_subsample(self, _PREVIEW_SAMPLE_COUNT)
            losses = compute_loss_grid(subsample, xs, ys, progress)
            yield LossGrid(losses, find_grid_minimum(losses, xs, ys), is_final=False)
        losses = compute_loss_grid(self, xs, ys, progress)
        row, column = np.unravel_index(losses.argmin(), losses.shape)
        yield LossGrid(losses, self._find_minimum(np.array([xs[column], ys[row]]), progress))

    @np.errstate(all="ignore")
    def _find_minimum(self, point: FloatArray, progress: Progress) -> Optimum:
        """Return the minimum over the whole plane, starting from `point`."""
        if not self.compute_loss(point) < 1e300:
            return Optimum(None, np.inf, is_unique=False)
        if self.penalty.l1:
            point, separation = follow_central_path(self, point, progress)[1], None
        else:
            point, separation = minimize_smoothed(self, point, 0.0, progress)
        if separation is not None:
            far_point = point + 1e3 * separation / np.abs(separation).max()
            loss = min(self.compute_loss(point), self.compute_loss(far_point))
            return Optimum(None, loss, is_unique=False)
        return Optimum(point, self.compute_loss(point), is_unique=True)


@np.errstate(all="ignore")
def restrict_softmax_risk(
    risk: EmpiricalRisk, origin: FloatArray, basis: FloatArray
) -> SoftmaxSubspace:
    """Implement `Objective.restrict` for a softmax `risk` whose model is linear."""
    # The outputs are linear in the parameters: shape (1 + dimension, sample_count, class_count).
    outputs = risk.model.forward(np.vstack([origin, basis.T]), risk.data.design_matrix)
    return SoftmaxSubspace(
        _SubspaceModel(basis.shape[1]),
        risk.loss,
        risk.penalty.restrict(origin, basis),
        DataSplit(outputs.transpose(1, 2, 0), risk.data.targets),
        risk.sample_weight,
        risk.is_mean,
        risk.task,
    )
