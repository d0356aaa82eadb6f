"""The global minimum of a softmax risk.

Adding one vector to every class's weights changes no probability, so the minimizer is never unique.
"""

from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk
from descentlab.core.descent.objectives.linear.barrier import follow_central_path, minimize_smoothed
from descentlab.core.descent.objectives.linear.minimum import (
    compute_whitening_basis,
    simplify_minimizer,
)
from descentlab.core.descent.objectives.softmax.hessian import compute_softmax_hessian
from descentlab.core.progress import Progress

_INFIMUM_RIDGE = 1e-13  # Per sample: just enough to keep the weights of separated classes finite.


@dataclass(frozen=True)
class _WhitenedRisk(EmpiricalRisk):
    """A softmax risk on uncorrelated inputs, whose Hessian is invertible."""

    shift_curvature: float = 0.0  # Along a shift of all classes, in which the gradient is zero.

    def compute_hessian(self, parameters: FloatArray) -> FloatArray:
        ((class_count, input_count),) = self.model.layout.shapes
        hessian = compute_softmax_hessian(self, parameters)
        shifts = np.tile(np.eye(input_count), (class_count, class_count))
        return np.asarray(hessian + self.shift_curvature * hessian.diagonal().mean() * shifts)


def find_softmax_minimum(risk: EmpiricalRisk, progress: Progress) -> Optimum:
    """Return the minimum of `risk`, at the minimizer whose weights sum to zero over the classes.

    An L1 penalty fixes the other weights' sums, so there only the biases sum to zero.
    """
    ((class_count, input_count),) = risk.model.layout.shapes
    classes, targets = np.unique(risk.data.targets, return_inverse=True)
    if len(classes) == 1:
        return Optimum(None, 0.0, is_unique=False)
    if len(classes) < class_count:  # The bias of a class without samples decreases forever.
        data = DataSplit(risk.data.design_matrix, targets.astype(float))
        present = _replace_output_count(replace(risk, data=data), len(classes))
        return Optimum(None, find_softmax_minimum(present, progress).loss, is_unique=False)

    basis, null_space = compute_whitening_basis(_replace_output_count(risk, 1))
    whitened = _whiten_risk(risk, basis)
    point = np.zeros(whitened.parameter_count)
    if risk.penalty.l1:
        point = follow_central_path(whitened, point, progress)[1]
    else:
        point, separation = minimize_smoothed(whitened, point, 0.0, progress)
        if separation is not None:
            return Optimum(None, _compute_infimum(whitened, point, progress), is_unique=False)
    weights = basis @ point.reshape(class_count, -1).T
    if null_space.shape[1]:
        weights -= null_space @ np.linalg.lstsq(null_space, weights)[0]
    centered = weights[: 1 if risk.penalty.l1 else input_count]
    centered -= centered.mean(axis=1, keepdims=True)
    point = simplify_minimizer(risk, weights.T.ravel())
    return Optimum(point, risk.compute_loss(point), is_unique=False)


def _replace_output_count(risk: EmpiricalRisk, output_count: int) -> EmpiricalRisk:
    model = LinearModel(risk.data.design_matrix.shape[1], output_count)
    return replace(risk, model=model, penalty=replace(risk.penalty, layout=model.layout))


def _whiten_risk(risk: EmpiricalRisk, basis: FloatArray) -> _WhitenedRisk:
    """Return `risk` as a function of each class's coordinates in `basis`."""
    ((class_count, _),) = risk.model.layout.shapes
    origin = np.zeros(risk.parameter_count)
    return _WhitenedRisk(
        LinearModel(basis.shape[1], class_count),
        risk.loss,
        risk.penalty.restrict(origin, np.kron(np.eye(class_count), basis).astype(float)),
        DataSplit(risk.data.design_matrix @ basis, risk.data.targets),
        risk.sample_weight,
        shift_curvature=0.0 if risk.penalty.l1 else 1 / class_count,
    )


def _compute_infimum(risk: EmpiricalRisk, point: FloatArray, progress: Progress) -> float:
    """Return the loss that remains between the classes that cannot be separated."""

    def is_every_sample_correct(point: FloatArray) -> bool:
        predictions = risk.compute_outputs(point, risk.data).argmax(axis=1)
        return bool((predictions == risk.data.targets).all())

    if not is_every_sample_correct(point):
        point = minimize_smoothed(risk, point, _INFIMUM_RIDGE * risk.sample_count, progress)[0]
    return 0.0 if is_every_sample_correct(point) else risk.compute_loss(point)
