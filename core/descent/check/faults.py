"""The known faults. Each yields the faulty variants of an implementation, if it can occur."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.check.implementation import ErrorFunction, Implementation
from descentlab.core.descent.losses.logistic import sigmoid
from descentlab.core.descent.objectives.empirical_risk import DataSplit
from descentlab.core.descent.optimizers import OPTIMIZERS, adam
from descentlab.core.descent.preprocessing.problem import DataProblem, Problem

type Variants = Iterator[Implementation]
type Fault = Callable[[Implementation, Problem], Variants]

FAULTS: dict[str, Fault] = {}  # By public code, the likeliest first.
_MAX_SEQUENTIAL_PARAMETERS = 64
_NO_BIAS_CORRECTION = 10**9  # A step number at which Adam's corrections are 1.


def _register_fault(code: str) -> Callable[[Fault], Fault]:
    return lambda fault: FAULTS.setdefault(code, fault)


def _is_scale_free(each: Implementation) -> bool:
    """Whether a wrong factor would cancel, because it is in Newton's Hessian too."""
    return OPTIMIZERS[each.config.optimizer].uses_hessian


@_register_fault("gradient_sign")
def _flip_sign(each: Implementation, _problem: Problem) -> Variants:
    yield replace(each, gradient_scale=-each.gradient_scale)


@_register_fault("mean_instead_of_sum")
def _average_rows(each: Implementation, _problem: Problem) -> Variants:
    if each.risk and not each.risk.is_mean and not _is_scale_free(each):
        if each.batch_size > 1:
            yield replace(each, divisor="batch")
        if each.steps_per_epoch > 1:
            yield replace(each, divisor="rows")


@_register_fault("sum_instead_of_mean")
def _sum_rows(each: Implementation, _problem: Problem) -> Variants:
    if each.risk and each.risk.is_mean and each.batch_size > 1 and not _is_scale_free(each):
        yield replace(each, divisor="none")


@_register_fault("doubled_gradient")
def _double_gradient(each: Implementation, _problem: Problem) -> Variants:
    yield replace(each, gradient_scale=2 * each.gradient_scale)


@_register_fault("frozen_bias")
def _freeze_biases(each: Implementation, _problem: Problem) -> Variants:
    if each.risk:
        biases = np.flatnonzero(~each.risk.model.layout.penalty_mask)
        yield replace(each, frozen=(*each.frozen, *biases.tolist()))


@_register_fault("sequential_update")
def _update_in_sequence(each: Implementation, _problem: Problem) -> Variants:
    indices = np.arange(len(each.start))
    if each.network and each.network.hidden_sizes:
        yield replace(each, updates_before_backward=True)
    if 1 < len(indices) <= _MAX_SEQUENTIAL_PARAMETERS:
        yield replace(each, update_groups=tuple(indices[:, None]))
        yield replace(each, update_groups=tuple(np.roll(indices, -1)[:, None]))
    if each.risk and len(indices) > 2:
        is_weight = each.risk.model.layout.penalty_mask
        yield replace(each, update_groups=(indices[is_weight], indices[~is_weight]))
        yield replace(each, update_groups=(indices[~is_weight], indices[is_weight]))


def _replace_data(each: Implementation, **arrays: FloatArray) -> Implementation:
    assert each.risk is not None
    data = {"design_matrix": each.risk.data.design_matrix, "targets": each.risk.data.targets}
    return replace(each, objective=replace(each.risk, data=DataSplit(**data | arrays)))


@_register_fault("not_standardized")
def _use_raw_features(each: Implementation, problem: Problem) -> Variants:
    if isinstance(problem, DataProblem) and problem.config.standardize:
        inputs = problem.encoder.encode_unscaled(problem.dataset.X[problem.train_indices])
        yield _replace_data(each, design_matrix=problem.expansion.transform(inputs))


@_register_fault("sample_standard_deviation")
def _use_sample_deviation(each: Implementation, problem: Problem) -> Variants:
    if isinstance(problem, DataProblem) and problem.config.standardize:
        factors = np.where(problem.encoder.category_codes < 0, 1 - 1 / len(problem.train), 1.0)
        inputs = problem.inputs[problem.train_indices] * np.sqrt(factors)
        yield _replace_data(each, design_matrix=problem.expansion.transform(inputs))


@_register_fault("labels_zero_one")
def _use_zero_one_labels(each: Implementation, _problem: Problem) -> Variants:
    if each.risk and each.risk.task is Task.BINARY:
        yield _replace_data(each, targets=np.maximum(each.risk.data.targets, 0.0))


@_register_fault("gradient_not_reset")
def _accumulate_gradient(each: Implementation, _problem: Problem) -> Variants:
    yield replace(each, gradient_reset="never")
    if each.steps_per_epoch > 1:
        yield replace(each, gradient_reset="epoch")


@_register_fault("off_by_one")
def _shift_by_one(each: Implementation, _problem: Problem) -> Variants:
    yield replace(each, report_offset=-1)
    yield replace(each, report_offset=1)
    if OPTIMIZERS[each.config.optimizer].rule is adam:
        yield replace(each, step_offset=1)
    if (risk := each.risk) is None:
        return
    count = risk.sample_count
    for skipped in (count - 1, 0):
        weights = 1.0 * (np.arange(count) != skipped)
        yield replace(each, row_weights=weights)
        if risk.is_mean and each.steps_per_epoch == 1:
            yield replace(each, row_weights=weights * count / (count - 1))
    for shift in (1, -1):  # Each row with its neighbor's target.
        yield _replace_data(each, targets=np.roll(risk.data.targets, shift))


def _register_errors(code: str, task: Task, *functions: ErrorFunction) -> None:
    """Register wrong derivatives of the cross-entropy of `task`."""

    def replace_errors(each: Implementation, _problem: Problem) -> Variants:
        if each.risk and each.risk.task is task and each.risk.loss.link:
            yield from (replace(each, compute_errors=function) for function in functions)

    FAULTS[code] = replace_errors


def _to_zero_one(targets: FloatArray) -> FloatArray:
    return np.maximum(targets, 0.0)[..., None]


def _sigmoid(outputs: FloatArray) -> FloatArray:
    return np.asarray(sigmoid(outputs))


_register_errors("labels_plus_minus_one", Task.BINARY, lambda f, y: _sigmoid(f) - y[..., None])
_register_errors("missing_sigmoid", Task.BINARY, lambda f, y: f - _to_zero_one(y))
_register_errors("sigmoid_sign", Task.BINARY, lambda f, y: _sigmoid(-f) - _to_zero_one(y))
_register_errors(
    "extra_sigmoid_derivative",
    Task.BINARY,
    lambda f, y: (_sigmoid(f) - _to_zero_one(y)) * _sigmoid(f) * _sigmoid(-f),
)


@_register_fault("thresholded_prediction")
def _use_predicted_class(each: Implementation, _problem: Problem) -> Variants:
    if each.risk and each.risk.task is Task.BINARY:
        if each.risk.loss.link:
            yield replace(each, compute_errors=lambda f, y: (f >= 0) - _to_zero_one(y))
            yield replace(each, compute_errors=lambda f, y: (f > 0) - _to_zero_one(y))
        elif each.risk.loss.is_quadratic:
            yield replace(each, compute_errors=lambda f, y: 2.0 * (f >= 0) - 1 - y[..., None])
            yield replace(each, compute_errors=lambda f, y: np.sign(f) - y[..., None])


def _softmax(outputs: FloatArray, axis: int | tuple[int, int] = -1) -> FloatArray:
    exponentials = np.exp(outputs - outputs.max(axis, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis, keepdims=True))


def _subtract_one_hot(values: FloatArray, targets: FloatArray) -> FloatArray:
    return np.asarray(values - (targets[..., None] == np.arange(values.shape[-1])))


def _compute_double_softmax_errors(outputs: FloatArray, targets: FloatArray) -> FloatArray:
    probabilities = _softmax(outputs)
    errors = _subtract_one_hot(_softmax(probabilities), targets)
    return np.asarray(probabilities * (errors - (errors * probabilities).sum(-1, keepdims=True)))


_register_errors(
    "softmax_wrong_axis",
    Task.MULTICLASS,
    lambda f, y: _subtract_one_hot(_softmax(f, 1), y),
    lambda f, y: _subtract_one_hot(_softmax(f, (1, 2)), y),
)
_register_errors("labels_not_one_hot", Task.MULTICLASS, lambda f, y: _softmax(f) - y[..., None])
_register_errors("missing_softmax", Task.MULTICLASS, _subtract_one_hot)
_register_errors(
    "softmax_not_normalized", Task.MULTICLASS, lambda f, y: _subtract_one_hot(np.exp(f), y)
)
_register_errors(
    "sigmoid_instead_of_softmax", Task.MULTICLASS, lambda f, y: _subtract_one_hot(_sigmoid(f), y)
)
_register_errors("double_softmax", Task.MULTICLASS, _compute_double_softmax_errors)


@_register_fault("missing_activation_derivative")
def _omit_slopes(each: Implementation, _problem: Problem) -> Variants:
    if (network := each.network) and network.hidden_sizes and not network.activation.is_linear:
        yield replace(each, compute_slopes=lambda z, _a: np.ones_like(z))


@_register_fault("derivative_at_wrong_value")
def _swap_slope_argument(each: Implementation, _problem: Problem) -> Variants:
    """The derivative's function of z receives a, or its function of a receives z."""
    if (network := each.network) and network.hidden_sizes and network.activation.output_range:
        function, derivative = network.activation.function, network.activation.derivative
        yield replace(each, compute_slopes=lambda _z, a: np.asarray(derivative(a, function(a))))
        yield replace(each, compute_slopes=lambda z, _a: np.asarray(derivative(z, z)))


@_register_fault("missing_transpose")
def _omit_transpose(each: Implementation, _problem: Problem) -> Variants:
    if each.network and any(
        1 < units == width - 1 for units, width in each.network.layout.shapes[1:]
    ):
        yield replace(each, transposes_backward=True)


@_register_fault("frozen_hidden_layers")
def _freeze_hidden_layers(each: Implementation, _problem: Problem) -> Variants:
    if each.network and each.network.hidden_sizes:
        output_layer = each.split_layers(each.start)[-1]
        yield replace(each, frozen=(*each.frozen, *range(len(each.start) - output_layer.size)))


@_register_fault("penalized_bias")
def _penalize_biases(each: Implementation, _problem: Problem) -> Variants:
    if each.risk and each.risk.penalty:
        yield replace(each, penalizes_bias=True)


@_register_fault("missing_penalty")
def _omit_penalty(each: Implementation, _problem: Problem) -> Variants:
    if (risk := each.risk) and risk.penalty:
        yield replace(each, objective=replace(risk, penalty=replace(risk.penalty, l1=0.0, l2=0.0)))


@_register_fault("missing_bias_correction")
def _omit_bias_correction(each: Implementation, _problem: Problem) -> Variants:
    if OPTIMIZERS[each.config.optimizer].rule is adam:
        yield replace(each, step_offset=_NO_BIAS_CORRECTION)
