"""The `Loss` interface: one sample's loss as a function of the model's output.

A loss's three functions take an output f and a target y (−1 or +1 for two classes), as floats or
as arrays. The kernels compile them, NumPy code calls them on arrays, and exported scripts quote
them. Code that serves any model calls the `compute_` methods, which also fit a `MultiOutputLoss`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import Real
from descentlab.core.progress import Progress

type SampleFunction = Callable[[Real, Real], Real]


@dataclass(frozen=True)
class ParametricFunction:
    """A `SampleFunction` that binds `function`'s third argument, such as Huber's δ."""

    function: Callable[[Real, Real, float], Real]
    parameter: float

    def __call__(self, output: Real, target: Real) -> Real:
        return self.function(output, target, self.parameter)


class MarginPlane(NamedTuple):
    """Each sample's margin y·f on a plane: `x_slopes`·x + `y_slopes`·y + `intercepts`."""

    x_slopes: FloatArray
    y_slopes: FloatArray
    intercepts: FloatArray


@dataclass(frozen=True)
class FastGrid:
    """The capability to sum a loss of the margin over a grid faster than point by point.

    The loss must be w·softplus((kink − margin) / w) with w = `softplus_width`, or its limit at 0.
    """

    # (margins, xs, ys, progress) → sums of shape (len(ys), len(xs)), or None if they overflow.
    sum_losses: Callable[[MarginPlane, FloatArray, FloatArray, Progress], FloatArray | None]
    softplus_width: float
    exact_sample_limit: int  # With more samples, an approximate grid is shown first.
    estimate_cost_ms: Callable[[int], float]  # Of a grid and its minimum, from the sample count.


@dataclass(frozen=True)
class Loss:
    """A convex loss of one output. Other code asks for these properties, never for the key."""

    key: str
    title: str
    sort_order: int  # In lists of losses.
    value: SampleFunction
    derivative: SampleFunction  # In the output.
    second_derivative: SampleFunction
    formula: str
    derivative_formula: str
    tasks: tuple[Task, ...] = (Task.BINARY,)
    link: Callable[[Real], Real] | None = None  # From the output to P(positive class).
    curvature_bound: float = 1.0  # Of the second derivative; sets the scale of the learning rate.
    is_quadratic: bool = False
    attains_minimum: bool = True  # False if it decreases strictly as the margin grows.
    kink: float | None = None  # The margin y·f at which a piecewise linear loss reaches zero.
    fast_grid: FastGrid | None = None
    # (outputs, targets) → fewer terms than `value`, and sooner, with the same sum on the last axis.
    partial_sums: Callable[[FloatArray, FloatArray], FloatArray] | None = None
    has_residual_kink: bool = False  # Whether it is |f − y|.
    has_linear_tails: bool = False  # Whether it is linear in |f − y| beyond `parameter`.

    @property
    def parameter(self) -> float:
        """The value that its `ParametricFunction`s bind_parameter, or 0 if it has none."""
        return self.value.parameter if isinstance(self.value, ParametricFunction) else 0.0

    def replace_parameter(self, parameter: float) -> Self:
        """Return the loss with `parameter` bound, or the loss itself if it takes none."""
        if not isinstance(self.value, ParametricFunction) or parameter == self.parameter:
            return self

        def bind_parameter(function: SampleFunction) -> SampleFunction:
            if isinstance(function, ParametricFunction):
                return replace(function, parameter=parameter)
            return function

        return replace(
            self,
            value=bind_parameter(self.value),
            derivative=bind_parameter(self.derivative),
            second_derivative=bind_parameter(self.second_derivative),
        )

    @property
    def tail_slope(self) -> float:
        """The derivative at a large positive residual if it `has_linear_tails`, or else 0."""
        return float(self.derivative(np.inf, 0.0)) if self.has_linear_tails else 0.0

    @property
    def is_piecewise_linear(self) -> bool:
        return self.kink is not None or self.has_residual_kink

    @property
    def has_curvature(self) -> bool:
        """Whether the second derivative is positive everywhere, as Newton's method requires."""
        return self.kink is None and not self.has_linear_tails

    @property
    def is_scale_invariant(self) -> bool:
        """Whether scaling the outputs only scales the loss, so zero weights have zero loss."""
        return self.kink == 0

    def compute_values(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        """Return each sample's loss.

        Args:
            outputs: Shape (..., sample_count, output_count).
            targets: Shape (sample_count,).

        Returns:
            Shape (..., sample_count).
        """
        return np.asarray(self.value(outputs[..., 0], targets))

    def compute_partial_sums(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        """Return `compute_values`, or fewer terms that have the same sum along the last axis."""
        if self.partial_sums is None:
            return self.compute_values(outputs, targets)
        return self.partial_sums(outputs[..., 0], targets)

    def compute_derivatives(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        """Return the derivatives of `compute_values` in `outputs`, in the shape of `outputs`."""
        return np.asarray(self.derivative(outputs[..., 0], targets))[..., None]

    def compute_second_derivatives(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        """Return the samples' Hessians: shape (..., sample_count, output_count, output_count)."""
        return np.asarray(self.second_derivative(outputs[..., 0], targets))[..., None, None]

    def compute_margins(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        """For classes: return by how much `outputs` prefer each sample's own class to another."""
        return targets * outputs[..., 0]

    def compute_probabilities(self, outputs: FloatArray) -> FloatArray | None:
        """Return shape (..., class_count) from (..., output_count), or None without a `link`."""
        if self.link is None:
            return None
        positive = np.asarray(self.link(outputs[..., 0]))
        return np.stack([1 - positive, positive], axis=-1)


@dataclass(frozen=True, kw_only=True)
class MultiOutputLoss(Loss):
    """A convex loss of one output per class, whose target is the class index.

    Its functions take and return arrays whose first axis is the class, so `outputs[k]` is a float
    for one sample and an array for many. `link` gives every class's probability.
    """

    # Narrower than in `Loss`: `outputs` is never a float.
    value: Callable[[FloatArray, Real], Real]  # type: ignore[assignment]
    derivative: Callable[[FloatArray, Real], FloatArray]  # type: ignore[assignment]
    second_derivative: Callable[[FloatArray, Real], FloatArray]  # type: ignore[assignment]
    link: Callable[[FloatArray], FloatArray] | None = None  # type: ignore[assignment]
    # `derivative` without allocation, for the kernels: (outputs, target, derivatives to write).
    write_derivative: Callable[[FloatArray, Real, FloatArray], None]
    helpers: tuple[Callable[..., object], ...] = ()  # Called by `value` or `write_derivative`.

    def compute_values(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        return np.asarray(self.value(np.moveaxis(outputs, -1, 0), targets))

    def compute_derivatives(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        return np.moveaxis(np.asarray(self.derivative(np.moveaxis(outputs, -1, 0), targets)), 0, -1)

    def compute_second_derivatives(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        curvatures = self.second_derivative(np.moveaxis(outputs, -1, 0), targets)
        return np.moveaxis(np.asarray(curvatures), (0, 1), (-2, -1))

    def compute_margins(self, outputs: FloatArray, targets: FloatArray) -> FloatArray:
        return np.take_along_axis(outputs, targets.astype(np.int64)[:, None], axis=1) - outputs

    def compute_probabilities(self, outputs: FloatArray) -> FloatArray | None:
        if self.link is None:
            return None
        return np.moveaxis(np.asarray(self.link(np.moveaxis(outputs, -1, 0))), 0, -1)
