"""An objective without data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.progress import Progress

type ArrayFunction = Callable[[FloatArray], FloatArray]

_STEP_OVERHEAD = 25  # An interpreted multiplication takes about a microsecond.


def draw_normal(seed: int, step: int, size: int) -> FloatArray:
    """Each step has its own generator, so that it can be replayed alone."""
    return np.random.default_rng([seed, step]).standard_normal(size)


_draw_normal_cached = lru_cache(maxsize=10_000)(draw_normal)  # A generator costs as much as a step.


@dataclass(frozen=True)
class AnalyticFunction(Objective):
    """A function with its derivatives. It counts as one sample, so an epoch is one step."""

    dimension: int
    function: ArrayFunction  # From shape (dimension, vector_count) to (vector_count,).
    gradient: ArrayFunction  # From shape (dimension,) to (dimension,).
    hessian: ArrayFunction | None = None  # From shape (dimension,) to (dimension, dimension).
    variable_names: tuple[str, ...] = ()  # Empty means w₀, w₁, ….
    is_vectorized: bool = False  # If so, the derivatives also take points along a last axis.
    # They do not change the function, so runs with other noise share its surface.
    gradient_noise: float = field(default=0.0, compare=False)  # A standard deviation.
    noise_seed: int = field(default=0, compare=False)

    @property
    def parameter_count(self) -> int:
        return self.dimension

    @property
    def sample_count(self) -> int:
        return 1

    @np.errstate(all="ignore")
    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        losses = self.function(parameter_vectors.T)
        return np.where(np.isfinite(losses), losses, np.inf)

    def is_defined_at(self, parameters: FloatArray) -> bool:
        try:
            with np.errstate(all="ignore", over="raise"):
                values = self.function(parameters[:, None]), self.gradient(parameters)
        except FloatingPointError:
            return True
        return not np.isfinite(parameters).all() or all(np.isfinite(each).all() for each in values)

    @np.errstate(all="ignore")
    def compute_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None = None
    ) -> FloatArray:
        return self.gradient(parameters)

    @np.errstate(all="ignore")
    def compute_gradients(self, points: FloatArray) -> FloatArray:
        """If `is_vectorized`: return the gradient at each row of `points`, in the same shape."""
        return self.gradient(points.T).T

    @np.errstate(all="ignore")
    def compute_hessians(self, points: FloatArray) -> FloatArray:
        """If `is_vectorized`: return the Hessian at each row of `points`, along the first axis."""
        assert self.hessian is not None
        return self.hessian(points.T).T

    def compute_step_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None, step: int
    ) -> FloatArray:
        gradient = self.compute_gradient(parameters)
        return gradient + self.draw_noise(step) if self.gradient_noise else gradient

    def draw_noise(self, step: int) -> FloatArray:
        """Return what step number `step` adds to the gradient."""
        if not self.gradient_noise:
            return np.zeros(self.dimension)
        return self.gradient_noise * _draw_normal_cached(self.noise_seed, step, self.dimension)

    @property
    def step_overhead(self) -> int:
        return _STEP_OVERHEAD

    @np.errstate(all="ignore")
    def compute_hessian(self, parameters: FloatArray) -> FloatArray | None:
        return self.hessian(parameters) if self.hessian else None
