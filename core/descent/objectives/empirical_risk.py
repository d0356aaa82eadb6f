"""The objective of supervised learning: a model's loss over data, plus a penalty."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.descent.linalg import compute_qr_r_factor
from descentlab.core.descent.losses import Loss
from descentlab.core.descent.metrics import Metrics, compute_metrics
from descentlab.core.descent.models.base import Model
from descentlab.core.descent.objectives.base import L1Split, Objective
from descentlab.core.descent.penalties import Penalty
from descentlab.core.progress import Progress

_BLOCK_SIZE = 1 << 15  # Sample losses that fit in the processor's cache.


@dataclass(frozen=True, eq=False)
class DataSplit:
    """Preprocessed samples. Immutable, and compared by identity."""

    design_matrix: FloatArray  # Shape (sample_count, input_count).
    targets: FloatArray  # Shape (sample_count,): −1 or +1, one of more class indices, or a number.
    offsets: FloatArray | None = None  # Shape (sample_count,); added to the model's output.

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, samples: IntArray | slice) -> DataSplit:
        offsets = None if self.offsets is None else self.offsets[samples]
        return DataSplit(self.design_matrix[samples], self.targets[samples], offsets)

    @cached_property
    def bound_eigenvalues(self) -> dict[Hashable, FloatArray | None]:
        """The cache of `EmpiricalRisk.compute_bound_eigenvalues`, freed with the data."""
        return {}

    @cached_property
    def least_squares_summary(self) -> DataSplit:
        """At most input_count + 1 samples on which a linear model has the same squared loss."""
        r_factor = compute_qr_r_factor(np.column_stack([self.design_matrix, self.targets]))
        return DataSplit(r_factor[:, :-1], r_factor[:, -1])


class GradientTerms(NamedTuple):
    """A batch's gradient with the intermediate values that give it."""

    outputs: FloatArray  # Shape (batch_size, output_count).
    output_gradients: FloatArray  # Of each sample's loss, in the same shape.
    penalty_gradient: FloatArray  # The batch's share.
    gradient: FloatArray


@dataclass(frozen=True)
class EmpiricalRisk(Objective):
    """`sample_weight` · Σ loss(model(x), y) + penalty. Equal risks have the same surface."""

    model: Model
    loss: Loss
    penalty: Penalty
    data: DataSplit
    sample_weight: float = 1.0  # 1 / sample_count for the mean.
    is_mean: bool = False  # Whether a batch's gradient estimates the whole, or is its share of it.
    task: Task = Task.BINARY

    @cached_property
    def _blocks(self) -> list[tuple[DataSplit, FloatArray]]:
        """`full_batch` in views of at most `_BLOCK_SIZE` samples, each with its sample weights."""
        data = self.full_batch
        weights = np.full(min(len(data), _BLOCK_SIZE), self.sample_weight)
        return [
            (data[begin : begin + _BLOCK_SIZE], weights[: len(data) - begin])
            for begin in range(0, len(data), _BLOCK_SIZE)
        ]

    @property
    def parameter_count(self) -> int:
        return self.model.layout.parameter_count

    @property
    def sample_count(self) -> int:
        return len(self.data.targets)

    @property
    def full_batch(self) -> DataSplit:
        """Samples whose total loss equals that of `data` at all parameters."""
        return self.data

    @property
    def evaluated_sample_count(self) -> int:
        return len(self.full_batch)

    @property
    def is_scale_invariant(self) -> bool:
        return self.loss.is_scale_invariant

    def has_same_measure(self, other: Objective) -> bool:
        return (
            isinstance(other, EmpiricalRisk)
            and self.loss == other.loss
            and (self.penalty.l1, self.penalty.l2) == (other.penalty.l1, other.penalty.l2)
            and self.sample_weight == other.sample_weight
            and (self.data is other.data or np.array_equal(self.data.targets, other.data.targets))
        )

    def compute_bound_eigenvalues(self) -> FloatArray | None:
        """They take a second for 2,000 parameters, and every edit needs them several times."""
        key = (
            self.parameter_count,
            type(self.model),
            self.loss.curvature_bound,
            self.penalty.l2,
            self.sample_weight,
        )
        known = self.data.bound_eigenvalues
        if key not in known:
            known[key] = super().compute_bound_eigenvalues()
        return known[key]

    def initialize_parameters(self) -> FloatArray:
        return self.model.initialize_parameters()

    def subsample(self, count: int) -> Self:
        """Return the risk on at most `count` random samples, with the penalty's relative weight."""
        if self.sample_count <= count:
            return self
        data = self.data[np.random.default_rng(0).choice(self.sample_count, count, replace=False)]
        if self.is_mean:
            return replace(self, data=data, sample_weight=1 / count)
        share, penalty = count / self.sample_count, self.penalty
        penalty = replace(penalty, l1=share * penalty.l1, l2=share * penalty.l2)
        return replace(self, data=data, penalty=penalty)

    def split_l1_penalty(self) -> L1Split | None:
        if not (l1 := self.penalty.l1):
            return None
        remainder = replace(self, penalty=replace(self.penalty, l1=0.0))
        return L1Split(
            remainder, np.where(self.penalty.layout.penalty_mask, l1, 0.0), not self.is_mean
        )

    def compute_outputs(self, parameters: FloatArray, data: DataSplit) -> FloatArray:
        """Return `Model.forward` on `data`, plus its offsets."""
        outputs = self.model.forward(parameters, data.design_matrix)
        if data.offsets is not None:
            outputs += data.offsets[:, None]
        return outputs

    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        return self._sum_losses(self._compute_sample_losses, parameter_vectors, progress)

    def _compute_sample_losses(self, parameter_vectors: FloatArray, batch: DataSplit) -> FloatArray:
        """Return a row for each vector: its samples' losses, or partial sums of them."""
        outputs = self.compute_outputs(parameter_vectors, batch)
        return self.loss.compute_partial_sums(outputs, batch.targets)

    @np.errstate(all="ignore")
    def _sum_losses(
        self,
        compute_sample_losses: Callable[[FloatArray, DataSplit], FloatArray],
        parameter_vectors: FloatArray,
        progress: Progress | None,
    ) -> FloatArray:
        totals = self.penalty.compute_values(parameter_vectors)
        for batch, sample_weights in self._blocks:
            vector_count = _BLOCK_SIZE // len(sample_weights)
            for begin in range(0, len(totals), vector_count):
                if progress is not None:
                    progress.check_cancelled()
                vectors = slice(begin, begin + vector_count)
                losses = compute_sample_losses(parameter_vectors[vectors], batch)
                totals[vectors] += losses @ sample_weights[: losses.shape[1]]
        totals[np.isnan(totals)] = np.inf
        return totals

    def compute_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None = None
    ) -> FloatArray:
        if sample_indices is None:
            return self._backpropagate(parameters, self.full_batch, 1.0).gradient
        return self.compute_gradient_terms(parameters, sample_indices).gradient

    def compute_gradient_terms(
        self, parameters: FloatArray, samples: IntArray | slice, step: int = 0
    ) -> GradientTerms:
        """Return the gradient at `parameters` of the batch `data[samples]`, with its terms.

        A positive `step` applies that step's randomness, if the model has any.
        """
        batch = self.data[samples]
        return self._backpropagate(parameters, batch, len(batch) / self.sample_count)

    @np.errstate(all="ignore")
    def compute_metrics(self, parameters: FloatArray, threshold: float = 0.0) -> Metrics:
        outputs = self.compute_outputs(parameters, self.data)
        return compute_metrics(self.task, outputs, self.data.targets, threshold)

    @np.errstate(all="ignore")
    def _backpropagate(
        self, parameters: FloatArray, batch: DataSplit, fraction: float
    ) -> GradientTerms:
        """A batch with `fraction` of the samples carries that fraction of the penalty."""
        outputs = self.compute_outputs(parameters, batch)
        output_gradients = self.loss.compute_derivatives(outputs, batch.targets)
        gradient = self.model.backward(parameters, batch.design_matrix, output_gradients)
        scale = 1 / fraction if self.is_mean else 1.0
        penalty_gradient = scale * fraction * self.penalty.compute_gradient(parameters)
        gradient = scale * self.sample_weight * gradient + penalty_gradient
        return GradientTerms(outputs, output_gradients, penalty_gradient, gradient)
