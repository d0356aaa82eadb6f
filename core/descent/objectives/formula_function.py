"""A typed formula as an objective."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.formulas.expression import Evaluator
from descentlab.core.descent.formulas.formula import Formula
from descentlab.core.descent.objectives.analytic import AnalyticFunction

type Box = tuple[tuple[float, ...], tuple[float, ...]]  # The lower and the upper corner.

_DEFAULT_RADIUS = 2.0
_START_CANDIDATES = (2.0, 1.0, 0.5, -2.0, -0.5, 5.0, -5.0, 20.0, 200.0)
_CURVATURE_SAMPLES = 900
_CURVATURE_MARGIN = 2  # At a rate of 1/λmax, a run of one variable would be over in a step.


@dataclass(frozen=True, kw_only=True)
class FormulaFunction(AnalyticFunction):
    formula: Formula
    operation_count: int  # Of the gradient.
    start: tuple[float, ...] = ()  # Empty selects one at which the formula has a slope.
    box: Box | None = None  # The region that is worth showing.
    learning_rate: float | None = None  # One that suits plain gradient descent, if known.

    @classmethod
    def from_formula(
        cls,
        formula: Formula,
        start: tuple[float, ...] = (),
        box: Box | None = None,
        learning_rate: float | None = None,
    ) -> FormulaFunction:
        variables, size = formula.variables, len(formula.variables)
        gradient = Evaluator(formula.gradient, variables, (size,))
        return cls(
            size,
            Evaluator([formula.expression], variables, ()),
            gradient,
            Evaluator(formula.hessian, variables, (size, size)),
            variables,
            is_vectorized=True,
            formula=formula,
            operation_count=gradient.operation_count,
            start=start,
            box=box,
            learning_rate=learning_rate,
        )

    def initialize_parameters(self) -> FloatArray:
        return self._default_start.copy()

    @cached_property
    def _default_start(self) -> FloatArray:
        if self.start:
            return np.array(self.start, dtype=float)
        # Unequal coordinates avoid the axis of symmetry that many formulas have.
        factors = np.array([1.0, 0.5])[: self.dimension]
        points = factors * np.array(list(product(_START_CANDIDATES, repeat=self.dimension)))
        gradients = np.abs(self.compute_gradients(points)).max(axis=1)
        is_defined = np.isfinite(self.compute_losses(points)) & np.isfinite(gradients)
        return np.asarray(points[np.argmax(is_defined * (1 + (gradients > 1e-9)))])

    @cached_property
    def default_box(self) -> FloatArray:
        radius = np.full(self.dimension, _DEFAULT_RADIUS)
        return np.array(self.box or (-radius, radius), dtype=float)

    @cached_property
    def has_constant_hessian(self) -> bool:
        """Only for a bowl or a trough: elsewhere 2/λmax is not the limit of stable rates."""
        if any(element.value is None for element in self.formula.hessian):
            return False
        hessian = self.compute_hessians(self._default_start[None])[0]
        if not np.isfinite(hessian).all():
            return False
        lowest, highest = np.linalg.eigvalsh(hessian)[[0, -1]]
        return bool(highest > 0 and lowest >= -1e-12 * highest)

    def compute_hessian_bound(self) -> FloatArray:
        """Unless the Hessian is constant, it holds only where a run from the default start goes."""
        if self.has_constant_hessian:
            return np.asarray(self.compute_hessians(self._default_start[None])[0])
        return self._typical_curvature * np.eye(self.dimension)

    @cached_property
    @np.errstate(all="ignore")
    def _typical_curvature(self) -> float:
        if self.learning_rate is not None:
            return 1 / self.learning_rate
        start = self._default_start
        low, high = self.default_box
        samples = low + (high - low) * np.random.default_rng(0).random(
            (_CURVATURE_SAMPLES, len(start))
        )
        points = np.vstack(
            [start, samples[self.compute_losses(samples) <= self.compute_loss(start)]]
        )
        curvatures = np.abs(self.compute_hessians(points)).sum(axis=2).max(axis=1)
        curvatures = np.nan_to_num(curvatures, posinf=0.0)
        # The median, because the curvature is unbounded near a pole or a corner.
        curvature = float(max(curvatures[0], np.median(curvatures)))
        # A function without curvature, such as |x|, still needs steps shorter than its view.
        curvature = curvature or 5 * float(np.abs(self.compute_gradient(start)).max())
        return _CURVATURE_MARGIN * curvature if 1e-200 < curvature < 1e200 else 1.0

    @property
    def step_overhead(self) -> int:
        return super().step_overhead + self.operation_count // 2

    @property
    def grid_size(self) -> int:
        return 301  # Fine enough that Rosenbrock's valley does not break into islands.
