"""The live values of a preset's published numbers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from descentlab.app.api.run_comparison import ComparedRun, RunComparison
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.curvature import compute_spectrum
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.descent.preprocessing.units import convert_to_original_units
from descentlab.data.presets.preset import Preset, PublishedValue, Quantity

# Until a preset's run arrives, its numbers are measured on the previous run, of any kind.
_DATA_QUANTITIES = {
    *(Quantity.ORIGINAL_UNIT_WEIGHT, Quantity.ROW_COUNT, Quantity.PROBABILITY),
    *(Quantity.FIRST_INPUT, Quantity.FIRST_OUTPUT, Quantity.FIRST_LOSS),
}


class LiveValue(NamedTuple):
    published: PublishedValue
    value: float  # NaN if the runs have no such quantity, as after a change of the model.

    @property
    def agrees(self) -> bool:
        return self.published.agrees_with(self.value)


def compute_live_values(
    preset: Preset, comparison: RunComparison, weights: Sequence[FloatArray]
) -> list[LiveValue]:
    """Measure `preset`'s published quantities at `weights`, one vector for each compared run."""
    values = []
    for published in preset.published:
        vector: Sequence[float] | FloatArray = ()
        for compared, run_weights in zip(comparison.runs, weights, strict=True):
            has_data = isinstance(compared.problem, DataProblem)
            is_defined = has_data or published.quantity not in _DATA_QUANTITIES
            if compared.slot == published.run_index and is_defined:
                with np.errstate(all="ignore"):
                    vector = _MEASURES[published.quantity](compared, run_weights, published)
        is_available = published.index < len(vector)
        values.append(
            LiveValue(published, float(vector[published.index]) if is_available else np.nan)
        )
    return values


type _Vector = Sequence[float] | FloatArray
type _Measure = Callable[[ComparedRun, FloatArray, PublishedValue], _Vector]


def _create_metric_measure(key: str) -> _Measure:
    return lambda each, weights, _value: [
        each.run.objective.compute_metrics(weights).get(key, np.nan)
    ]


def _get_optimal_weights(compared: ComparedRun, *_arguments: object) -> _Vector:
    optimum = compared.analysis.optimum if compared.analysis else None
    return () if optimum is None or optimum.point is None else optimum.point


def _get_stable_rate_limit(compared: ComparedRun, *_arguments: object) -> _Vector:
    return [(compared.analysis.stable_rate_limit if compared.analysis else None) or np.nan]


def _find_slice_minimum(compared: ComparedRun, weights: FloatArray, _value: object) -> _Vector:
    objective, basis = compared.run.objective, np.eye(len(weights))[:, 1:3]
    if not objective.is_quadratic:  # Any other search would be too slow for a frame.
        return ()
    plane = objective.restrict(weights - basis @ weights[1:3], basis)
    optimum = plane.find_global_minimum() if np.isfinite(weights).all() else None
    return () if optimum is None or optimum.point is None else optimum.point


def _compute_eigenvalues(compared: ComparedRun, weights: FloatArray, _value: object) -> _Vector:
    objective = compared.run.objective
    return compute_spectrum(objective, weights)[0] if objective.is_quadratic else ()


def _compute_first_outputs(
    compared: ComparedRun, weights: FloatArray, _value: object
) -> FloatArray:
    return np.asarray(compared.risk.compute_outputs(weights, compared.risk.data[:1])[0])


def _compute_first_loss(compared: ComparedRun, weights: FloatArray, value: object) -> _Vector:
    outputs, risk = _compute_first_outputs(compared, weights, value), compared.risk
    return risk.loss.compute_values(outputs[None], risk.data.targets[:1])


def _compute_probabilities(
    compared: ComparedRun, weights: FloatArray, value: PublishedValue
) -> _Vector:
    problem, risk = compared.data_problem, compared.risk
    if risk.loss.link is None or len(problem.dataset.features) != len(value.features):
        return ()
    inputs = problem.expansion.transform(
        problem.encoder.transform(np.array([value.features], float))
    )
    return np.asarray(risk.loss.link(risk.model.forward(weights, inputs)[0]))


_MEASURES: dict[Quantity, _Measure] = {
    Quantity.WEIGHT: lambda _each, weights, _value: weights,
    Quantity.ORIGINAL_UNIT_WEIGHT: lambda each, weights, _value: convert_to_original_units(
        each.data_problem, each.risk.model.layout, weights
    ),
    Quantity.OPTIMAL_WEIGHT: _get_optimal_weights,
    Quantity.SLICE_MINIMUM: _find_slice_minimum,
    Quantity.LOSS: lambda each, weights, _value: [each.run.objective.compute_loss(weights)],
    Quantity.INITIAL_LOSS: lambda each, _weights, _value: each.run.losses[:1],
    Quantity.ACCURACY: _create_metric_measure("accuracy"),
    Quantity.R_SQUARED: _create_metric_measure("r_squared"),
    Quantity.ROW_COUNT: lambda each, _weights, _value: [len(each.data_problem.dataset)],
    Quantity.EIGENVALUE: _compute_eigenvalues,
    Quantity.STABLE_RATE_LIMIT: _get_stable_rate_limit,
    Quantity.FIRST_INPUT: lambda each, _weights, _value: each.risk.data.design_matrix[0],
    Quantity.FIRST_OUTPUT: _compute_first_outputs,
    Quantity.FIRST_LOSS: _compute_first_loss,
    Quantity.PROBABILITY: _compute_probabilities,
}
