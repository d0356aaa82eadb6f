"""The `Objective` interface: all that training and surfaces depend on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.loop import EpochBlock
from descentlab.core.descent.kernels.recording import Recorder
from descentlab.core.descent.kernels.update import OptimizerState, UpdateArguments
from descentlab.core.descent.metrics import Metrics
from descentlab.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Optimum:
    point: FloatArray | None  # None if the infimum is not attained.
    loss: float  # The infimum.
    is_unique: bool


class LossGrid(NamedTuple):
    losses: FloatArray  # Shape (len(ys), len(xs)); a preview may span the range with fewer nodes.
    minimum: Optimum  # Over the whole plane if that is known, else over the grid.
    is_final: bool = True  # False for a preview that may be more than 0.5% off.


class BoundKernel(NamedTuple):
    """A `StepKernel` whose objective is already supplied."""

    run_steps: Callable[[UpdateArguments, EpochBlock, OptimizerState, Recorder, int, int], None]
    has_plain_sgd: bool = False


class L1Split(NamedTuple):
    """An objective as `remainder` + Σ `l1_strengths`·|parameters|."""

    remainder: Objective
    l1_strengths: FloatArray  # Shape (parameter_count,).
    is_shared: bool  # Whether a batch carries only its fraction of the penalty.


def create_grid_points(xs: FloatArray, ys: FloatArray) -> FloatArray:
    """Return the grid's points row by row, in shape (len(ys) · len(xs), 2)."""
    return np.column_stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))])


def find_grid_minimum(losses: FloatArray, xs: FloatArray, ys: FloatArray) -> Optimum:
    """Return the lowest node of `losses`, without a point if it lies on the grid's edge."""
    row, column = np.unravel_index(losses.argmin(), losses.shape)
    is_interior = 0 < row < len(ys) - 1 and 0 < column < len(xs) - 1
    point = np.array([xs[column], ys[row]]) if is_interior else None
    return Optimum(point, float(losses[row, column]), is_unique=True)


class Objective(ABC):
    """A function of a parameter vector that is a sum or mean over `sample_count` samples.

    The four abstract members are enough to train, replay and draw loss grids. The others are
    optional capabilities, whose defaults assume nothing.
    """

    @property
    @abstractmethod
    def parameter_count(self) -> int: ...

    @property
    @abstractmethod
    def sample_count(self) -> int: ...

    @abstractmethod
    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        """Return the loss at each vector, or infinity where it overflows or is undefined.

        Args:
            parameter_vectors: Shape (vector_count, parameter_count).
            progress: Checked for cancellation.
        """

    @abstractmethod
    def compute_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None = None
    ) -> FloatArray:
        """Return the gradient that a step uses, of shape (parameter_count,).

        Args:
            parameters: Shape (parameter_count,).
            sample_indices: The step's batch. None gives the gradient of `compute_losses`.
        """

    def compute_loss(self, parameters: FloatArray) -> float:
        """Return the loss at one vector of shape (parameter_count,)."""
        return float(self.compute_losses(parameters[None])[0])

    def has_same_measure(self, other: Objective) -> bool:
        """Return whether the losses of `other` are comparable with these, whatever its model."""
        return self == other

    def compute_step_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None, step: int
    ) -> FloatArray:
        """Return `compute_gradient` with any randomness of step number `step`, counted from 1."""
        return self.compute_gradient(parameters, sample_indices)

    @property
    def step_overhead(self) -> int:
        """The cost of a step beyond its multiplications, if no kernel can compile it; else 0."""
        return 0

    def is_defined_at(self, parameters: FloatArray) -> bool:
        """Return False where the loss or its gradient does not exist, as opposed to overflowing."""
        return True

    def initialize_parameters(self) -> FloatArray:
        """Return the default starting point, of shape (parameter_count,)."""
        return np.zeros(self.parameter_count)

    @property
    def evaluated_sample_count(self) -> int:
        """The samples that one loss costs; fewer than `sample_count` if they are summarized."""
        return self.sample_count

    @property
    def is_convex(self) -> bool:
        return False

    @property
    def has_constant_hessian(self) -> bool:
        """Whether the Hessian is the same wherever it exists."""
        return False

    @property
    def is_quadratic(self) -> bool:
        return False

    @property
    def is_scale_invariant(self) -> bool:
        """Whether scaling the parameters only scales the samples' losses; zero has zero loss."""
        return False

    def compute_hessian(self, parameters: FloatArray) -> FloatArray | None:
        """Return the square Hessian at `parameters`, or None if it is unavailable."""
        return None

    def compute_hessian_bound(self) -> FloatArray | None:
        """Return a matrix that no Hessian exceeds, or None if none is known."""
        return None

    def compute_bound_eigenvalues(self) -> FloatArray | None:
        """Return the increasing eigenvalues of `compute_hessian_bound`, if there is one."""
        bound = self.compute_hessian_bound()
        return None if bound is None else np.asarray(np.linalg.eigvalsh(bound))

    def compute_metrics(self, parameters: FloatArray, threshold: float = 0.0) -> Metrics:
        """Return the quality of the predictions at `parameters`; empty if there are none."""
        return {}

    def find_global_minimum(self, progress: Progress | None = None) -> Optimum | None:
        """Return the global minimum, or None if it is unknown."""
        return None

    def split_l1_penalty(self) -> L1Split | None:
        """Return the L1 penalty apart from the rest, for a proximal step; None if there is none."""
        return None

    def bind_kernel(self, backend: KernelBackend) -> BoundKernel | None:
        """Return `backend`'s kernel for this objective, or None to train by `compute_gradient`."""
        return None

    def compute_compiled_losses(
        self, parameter_vectors: FloatArray, backend: KernelBackend, progress: Progress
    ) -> FloatArray:
        """Return `compute_losses` up to rounding, by a kernel of `backend` if that is faster."""
        return self.compute_losses(parameter_vectors, progress)

    def approximate(self) -> Objective:
        """Return an objective with similar losses that is cheap enough for a preview."""
        return self

    def restrict(self, origin: FloatArray, basis: FloatArray) -> Objective:
        """Return the objective at `origin` + `basis`·v, as a function of v.

        Args:
            origin: Shape (parameter_count,).
            basis: Shape (parameter_count, dimension).
        """
        return RestrictedObjective(self, origin, basis)

    def iterate_loss_grids(
        self, xs: FloatArray, ys: FloatArray, progress: Progress
    ) -> Iterator[LossGrid]:
        """For two parameters: yield grids over evenly spaced `xs` and `ys`; the last is final."""
        losses = self.compute_losses(create_grid_points(xs, ys), progress).reshape(len(ys), -1)
        minimum = self.find_global_minimum(progress) or find_grid_minimum(losses, xs, ys)
        yield LossGrid(losses, minimum)

    @property
    def grid_size(self) -> int:
        """The number of nodes along each axis of the final loss grid on a plane."""
        return 150

    def estimate_grid_cost_ms(self) -> float:
        """Return roughly how long the final loss grid on a plane takes."""
        return np.inf


@dataclass(frozen=True, eq=False)
class RestrictedObjective(Objective):
    parent: Objective
    origin: FloatArray
    basis: FloatArray

    @property
    def parameter_count(self) -> int:
        return int(self.basis.shape[1])

    @property
    def sample_count(self) -> int:
        return self.parent.sample_count

    @property
    def is_convex(self) -> bool:
        return self.parent.is_convex

    @property
    def grid_size(self) -> int:
        return self.parent.grid_size

    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        return self.parent.compute_losses(parameter_vectors @ self.basis.T + self.origin, progress)

    def compute_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None = None
    ) -> FloatArray:
        point = self.origin + self.basis @ parameters
        return self.parent.compute_gradient(point, sample_indices) @ self.basis

    def compute_hessian(self, parameters: FloatArray) -> FloatArray | None:
        hessian = self.parent.compute_hessian(self.origin + self.basis @ parameters)
        return None if hessian is None else self.basis.T @ hessian @ self.basis
