"""L1 and L2 penalties. They never apply to a bias."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.models.base import ParameterLayout
from descentlab.core.i18n import N_


def penalty_value(weight: Real, l1: float, l2: float) -> Real:
    return l1 * np.abs(weight) + l2 * weight * weight / 2


def penalty_derivative(weight: Real, l1: float, l2: float) -> Real:
    return l1 * np.sign(weight) + l2 * weight


def select_l1_sign(if_positive: Real, if_negative: Real) -> Real:
    """The new weight's sign, given its values after steps that assume each sign; 0 stops at 0."""
    return 1.0 * (if_positive > 0) - 1.0 * (if_negative < 0)


class PenaltyKind(NamedTuple):
    title: str
    l1_ratio: float = 0.0  # Multiplied by the strength λ.
    l2_ratio: float = 0.0
    formula: str = ""
    derivative_formula: str = ""


PENALTIES = {
    "none": PenaltyKind(N_("No penalty")),
    "l2": PenaltyKind("L2", 0.0, 1.0, "λ Σwⱼ² / 2", "λwⱼ"),
    # Last, because Newton's method rejects it and arrow keys cannot pass a rejected item.
    "l1": PenaltyKind("L1", 1.0, 0.0, "λ Σ|wⱼ|", "λ sign(wⱼ)"),
}


@dataclass(frozen=True)
class Penalty:
    """Σ `l1`·|w| + `l2`·w²/2 over the weights in the layout's penalty mask. False if both are 0."""

    layout: ParameterLayout
    l1: float
    l2: float

    def __bool__(self) -> bool:
        return bool(self.l1 or self.l2)

    @property
    def jacobian(self) -> FloatArray:
        """Of `select_weights`; shape (penalized_count, parameter_count)."""
        return np.eye(self.layout.parameter_count)[self.layout.penalty_mask]

    def select_weights(self, parameters: FloatArray) -> FloatArray:
        """Return the penalized weights of `parameters`, along its last axis."""
        return parameters[..., self.layout.penalty_mask]

    def compute_values(self, parameter_vectors: FloatArray) -> FloatArray:
        """Return one penalty for each row of `parameter_vectors`."""
        if not self:
            return np.zeros(len(parameter_vectors))
        weights = self.select_weights(parameter_vectors)
        return np.asarray(np.sum(penalty_value(weights, self.l1, self.l2), axis=1))

    def compute_gradient(self, parameters: FloatArray) -> FloatArray:
        """Return the gradient at `parameters`, of the same shape."""
        if not self:
            return np.zeros(len(parameters))
        derivatives = penalty_derivative(parameters, self.l1, self.l2)
        return np.where(self.layout.penalty_mask, derivatives, 0.0)

    def compute_hessian(self) -> FloatArray:
        """Return the Hessian, which is constant wherever it exists."""
        return np.diag(self.l2 * self.layout.penalty_mask.astype(float))

    def restrict(self, origin: FloatArray, basis: FloatArray) -> SubspacePenalty:
        """Return the penalty at `origin` + `basis`·v, as a function of v."""
        weights = self.select_weights(origin)
        return SubspacePenalty(self.layout, self.l1, self.l2, weights, self._select_rows(basis))

    def _select_rows(self, basis: FloatArray) -> FloatArray:
        return basis[self.layout.penalty_mask]


@dataclass(frozen=True, eq=False)
class SubspacePenalty(Penalty):
    """A penalty whose weights are `origin` + `basis`·parameters."""

    origin: FloatArray
    basis: FloatArray

    @property
    def jacobian(self) -> FloatArray:
        return self.basis

    def select_weights(self, parameters: FloatArray) -> FloatArray:
        return parameters @ self.basis.T + self.origin

    def compute_values(self, parameter_vectors: FloatArray) -> FloatArray:
        totals = np.zeros(len(parameter_vectors))
        if self:
            # Weight by weight: most are constant on a plane, and a grid of all would be huge.
            varies = self.basis.any(axis=1)
            totals += np.sum(penalty_value(self.origin[~varies], self.l1, self.l2))
            for row, offset in zip(self.basis[varies], self.origin[varies], strict=True):
                totals += penalty_value(parameter_vectors @ row + offset, self.l1, self.l2)
        return totals

    def compute_gradient(self, parameters: FloatArray) -> FloatArray:
        return penalty_derivative(self.select_weights(parameters), self.l1, self.l2) @ self.basis

    def compute_hessian(self) -> FloatArray:
        return self.l2 * (self.basis.T @ self.basis)

    def _select_rows(self, basis: FloatArray) -> FloatArray:
        return self.basis @ basis
