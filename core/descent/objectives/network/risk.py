"""The empirical risk of a neural network, evaluated by its portable kernels."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Task
from descentlab.core.descent.errors import NewtonNeedsCurvatureError
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.linear import COMPILED_LOSSES
from descentlab.core.descent.kernels.loop import Batch, EpochBlock
from descentlab.core.descent.kernels.multi_output import COMPILED_MULTI_OUTPUT_LOSSES
from descentlab.core.descent.kernels.network.functions import COMPILED_ACTIVATIONS
from descentlab.core.descent.kernels.network.passes import (
    BLOCK_SIZE,
    NetworkArguments,
    allocate_buffers,
)
from descentlab.core.descent.kernels.network.steps import (
    Evaluation,
    NetworkKernels,
    NetworkRiskArguments,
)
from descentlab.core.descent.kernels.recording import Recorder
from descentlab.core.descent.kernels.update import OptimizerState, UpdateArguments
from descentlab.core.descent.models.network import LayerGradients, LayerValues, Network
from descentlab.core.descent.objectives.base import BoundKernel, Objective
from descentlab.core.descent.objectives.empirical_risk import (
    DataSplit,
    EmpiricalRisk,
    GradientTerms,
)
from descentlab.core.descent.objectives.network.plane import NetworkPlane
from descentlab.core.progress import Progress, current_progress

_CHUNK_OPERATIONS = 20_000_000  # Between cancellation checks: a few milliseconds.
_PREVIEW_OPERATIONS = 500_000  # In one loss.
_MIN_PREVIEW_SAMPLES = 96
_NO_ORDER, _NO_VECTOR, _NO_MATRIX = np.empty(0, np.int64), np.empty(0), np.empty((0, 0))


def get_network_kernels() -> NetworkKernels:
    """Return the compiled kernels. The first call compiles them, or loads them from the cache."""
    from descentlab.core.descent.kernels.network.compiled import NETWORK_KERNELS

    return NETWORK_KERNELS


@dataclass(frozen=True)
class NetworkRisk(EmpiricalRisk):
    """Losses are without dropout, which acts only on the gradient of a numbered step."""

    model: Network

    @cached_property
    def _loss_index(self) -> int:
        losses = COMPILED_LOSSES if self.model.output_count == 1 else COMPILED_MULTI_OUTPUT_LOSSES
        return [loss.replace_parameter(self.loss.parameter) for loss in losses].index(self.loss)

    @property
    def is_scale_invariant(self) -> bool:
        return False

    @property
    def grid_size(self) -> int:
        return 64 if self.sample_count * self.parameter_count <= _CHUNK_OPERATIONS else 31

    def approximate(self) -> Objective:
        count = max(_MIN_PREVIEW_SAMPLES, _PREVIEW_OPERATIONS // self.parameter_count)
        if self.sample_count <= 4 * count:
            return self
        sample_weight = self.sample_weight * self.sample_count / count
        return replace(self, data=self.subsample(count).data, sample_weight=sample_weight)

    def restrict(self, origin: FloatArray, basis: FloatArray) -> NetworkPlane:
        return NetworkPlane(self, origin, basis)

    def compute_outputs(self, parameters: FloatArray, data: DataSplit) -> FloatArray:
        outputs = np.empty((len(data), self.model.output_count))
        batch = Batch(_NO_ORDER, 0, len(data), 0)
        self._evaluate(data, parameters[None], batch, Evaluation(_NO_VECTOR, outputs, _NO_VECTOR))
        return outputs

    @np.errstate(all="ignore")
    def compute_losses(
        self, parameter_vectors: FloatArray, progress: Progress | None = None
    ) -> FloatArray:
        totals, batch = np.zeros(len(parameter_vectors)), Batch(_NO_ORDER, 0, self.sample_count, 0)
        size = max(1, _CHUNK_OPERATIONS // (self.parameter_count * self.sample_count))
        for begin in range(0, len(totals), size):
            results = Evaluation(totals[begin : begin + size], _NO_MATRIX, _NO_VECTOR)
            vectors = parameter_vectors[begin : begin + size]
            self._evaluate(self.data, vectors, batch, results, progress)
        totals = self.sample_weight * totals + self.penalty.compute_values(parameter_vectors)
        return np.where(np.isnan(totals), np.inf, totals)

    def compute_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None = None
    ) -> FloatArray:
        return self._compute_terms(parameters, sample_indices, 0, _NO_MATRIX)[1]

    def compute_step_gradient(
        self, parameters: FloatArray, sample_indices: IntArray | None, step: int
    ) -> FloatArray:
        return self._compute_terms(parameters, sample_indices, step, _NO_MATRIX)[1]

    @np.errstate(all="ignore")
    def compute_baseline_loss(self) -> float:
        """Return the loss of a constant output: the mean of a numeric target, or else zero."""
        targets = self.data.targets
        output = targets.mean() if self.task is Task.REGRESSION else 0.0
        outputs = np.full((len(targets), self.model.output_count), output)
        return float(self.sample_weight * self.loss.compute_values(outputs, targets).sum())

    @np.errstate(all="ignore")
    def compute_gradient_terms(
        self, parameters: FloatArray, samples: IntArray | slice, step: int = 0
    ) -> GradientTerms:
        indices = np.arange(self.sample_count)[samples] if isinstance(samples, slice) else samples
        outputs = np.empty((len(indices), self.model.output_count))
        gradients = self._compute_terms(parameters, indices, step, outputs)
        derivatives = self.loss.compute_derivatives(outputs, self.data.targets[indices])
        return GradientTerms(outputs, derivatives, *gradients)

    @np.errstate(all="ignore")
    def trace_samples(
        self, parameters: FloatArray, samples: IntArray, step: int = 0
    ) -> tuple[list[LayerValues], list[LayerGradients]]:
        """Return each layer's forward and backward values for the summed loss of `samples`.

        A positive `step` applies that step's dropout. The penalty is not included.
        """
        network, batch = self.model, self.data[samples]
        scales = network.draw_dropout_scales(step, samples) if step else None
        values = network.trace_forward(parameters, batch.design_matrix, scales)
        derivatives = self.loss.compute_derivatives(values[-1].activations, batch.targets)
        return values, network.trace_backward(parameters, values, derivatives)

    def bind_kernel(self, backend: KernelBackend) -> BoundKernel:
        """Every `backend` gives the compiled kernel: interpreted, even a small run is too slow."""
        penalty, mask = self.penalty, self.model.layout.penalty_mask.astype(float)
        network = self._create_arguments(self.data)
        arguments = NetworkRiskArguments(network, self.is_mean, penalty.l1, penalty.l2, mask)
        return BoundKernel(partial(self._run_steps, arguments))

    def _run_steps(
        self,
        arguments: NetworkRiskArguments,
        update: UpdateArguments,
        epochs: EpochBlock,
        state: OptimizerState,
        recorder: Recorder,
        step: int,
        last_step: int,
    ) -> None:
        """A single step that is too long to wait for sums its gradient in cancellable chunks."""
        if len(update.hessian):
            raise NewtonNeedsCurvatureError(type(self).__name__)
        size, count = epochs.batch_size, self.sample_count
        if last_step == step + 1 and size * self.parameter_count > _CHUNK_OPERATIONS:
            epoch, index = divmod(step, -(-count // size))
            order = epochs.sample_orders[epoch - epochs.first_epoch]
            batch = Batch(order, index * size, min((index + 1) * size, count), last_step)
            update.gradient[:] = 0.0
            results = Evaluation(_NO_VECTOR, _NO_MATRIX, update.gradient)
            self._evaluate(self.data, state.parameters[None], batch, results)
            arguments = arguments._replace(is_summed=True)
        get_network_kernels().run_steps(arguments, update, epochs, state, recorder, step, last_step)

    @np.errstate(all="ignore")
    def _compute_terms(
        self, parameters: FloatArray, samples: IntArray | None, step: int, outputs: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Write `outputs`, and return the batch's share of the penalty's gradient and the whole."""
        count = self.sample_count if samples is None else len(samples)
        order = _NO_ORDER if samples is None else np.array(samples, dtype=np.int64)
        gradient = np.zeros(self.parameter_count)
        results = Evaluation(_NO_VECTOR, outputs, gradient)
        self._evaluate(self.data, parameters[None], Batch(order, 0, count, step), results)
        fraction = 1.0 if self.is_mean else count / self.sample_count
        penalty_gradient = fraction * self.penalty.compute_gradient(parameters)
        gradient = gradient / count if self.is_mean else self.sample_weight * gradient
        return penalty_gradient, gradient + penalty_gradient

    def _evaluate(
        self,
        data: DataSplit,
        parameter_vectors: FloatArray,
        batch: Batch,
        results: Evaluation,
        progress: Progress | None = None,
    ) -> None:
        """Call the kernel on whole blocks, so that the chunks do not change the order of sums."""
        evaluate, network = get_network_kernels().evaluate, self._create_arguments(data)
        vectors = np.require(parameter_vectors, float, ("C", "W"))
        progress = progress or current_progress.get()
        size = BLOCK_SIZE * (1 + _CHUNK_OPERATIONS // (BLOCK_SIZE * vectors.size))
        for begin in range(batch.begin, batch.end, size):
            if progress is not None:
                progress.check_cancelled()
            chunk = Batch(batch.order, begin, min(begin + size, batch.end), batch.step)
            evaluate(network, vectors, chunk, results)

    def _create_arguments(self, data: DataSplit) -> NetworkArguments:
        network = self.model
        return NetworkArguments(
            data.design_matrix,
            data.targets,
            np.array(network.layer_sizes, dtype=np.int64),
            COMPILED_ACTIVATIONS.index(network.activation),
            self._loss_index,
            self.loss.parameter,
            float(network.dropout),
            network.seed,
            allocate_buffers(network.layer_sizes),
        )
