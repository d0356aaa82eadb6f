"""A classifier in the plane of the two plotted features. Points are in their original units."""

from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.class_boundaries import (
    find_class_boundaries,
    find_level_lines,
)
from descentlab.core.descent.analysis.single_precision import evaluate_for_drawing
from descentlab.core.descent.models.base import Model
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import DataProblem


@np.errstate(all="ignore")
def scale_points(problem: DataProblem, points: FloatArray) -> FloatArray:
    """Map `points` of shape (..., 2) from original units to the model's input units."""
    return (points - problem.encoder.mean[:2]) / problem.encoder.scale[:2]


@np.errstate(all="ignore")
def unscale_points(problem: DataProblem, inputs: FloatArray) -> FloatArray:
    """Invert `scale_points`."""
    return inputs * problem.encoder.scale[:2] + problem.encoder.mean[:2]


def has_straight_boundaries(problem: DataProblem, model: Model) -> bool:
    expansion = problem.expansion
    return isinstance(model, LinearModel) and expansion.term_count == 1 + expansion.input_count


def has_boundary_equation(model: Model) -> bool:
    """Return whether the boundary is one equation w·x = θ, whose bias can move it."""
    return isinstance(model, LinearModel) and model.output_count == 1


class PlanePoints:
    """`model` at `points` of shape (count, 2), with every other input at its training mean."""

    def __init__(self, problem: DataProblem, model: Model, points: FloatArray) -> None:
        self._hidden, self._means = slice(3, 1 + problem.inputs.shape[1]), problem.input_means[2:]
        expansion = replace(problem.expansion, input_count=2)
        terms = expansion.transform(scale_points(problem, points))
        # A linear model's constant inputs are folded into its biases, to save memory.
        self._model, self._is_folded = model, isinstance(model, LinearModel)
        if isinstance(model, LinearModel):
            self._model = replace(model, input_count=expansion.term_count)
        else:
            terms = np.insert(terms, [3] * len(self._means), self._means, axis=1)
        self._design_matrix = terms

    @np.errstate(all="ignore")
    def compute_outputs(self, weights: FloatArray) -> FloatArray:
        """Return shape (count, output_count)."""
        if self._is_folded and len(self._means):
            matrix = weights.reshape(self._model.layout.shapes[0][0], -1)
            visible = np.delete(matrix, self._hidden, axis=1)
            visible[:, 0] += matrix[:, self._hidden] @ self._means
            weights = visible.ravel()
        if isinstance(self._model, Network):
            outputs = evaluate_for_drawing(
                Network.forward, self._model, weights, self._design_matrix
            )
            return outputs.astype(float)
        return self._model.forward(weights, self._design_matrix)


class DecisionGrid:
    """`model`'s outputs on the grid of the evenly spaced `xs` and `ys`."""

    def __init__(self, problem: DataProblem, model: Model, xs: FloatArray, ys: FloatArray) -> None:
        self._mesh = np.meshgrid(xs, ys)
        self._points = PlanePoints(problem, model, create_grid_points(xs, ys))
        self._weights_key = b""
        self._outputs: FloatArray = np.empty(0)

    def compute_outputs(self, weights: FloatArray) -> FloatArray:
        """Return shape (len(ys), len(xs), output_count). The last result is kept, for hovering."""
        if (key := weights.tobytes()) != self._weights_key:
            self._outputs = self._points.compute_outputs(weights).reshape(*self._mesh[0].shape, -1)
            self._weights_key = key
        return self._outputs

    def find_boundary(self, outputs: FloatArray, threshold: float) -> list[FloatArray]:
        """Return the polylines on which one output equals `threshold`, or the two largest tie."""
        if not np.abs(outputs).max() < 1e300:
            return []
        if outputs.shape[-1] > 1:
            return find_class_boundaries(self._mesh, outputs)
        return find_level_lines(self._mesh, outputs[..., 0], threshold)


def translate_boundary(
    problem: DataProblem, weights: FloatArray, point: FloatArray, threshold: float
) -> FloatArray:
    """Return `weights` with the bias that puts the boundary f = `threshold` through `point`."""
    translated, points = (
        weights.copy(),
        PlanePoints(problem, LinearModel(len(weights)), point[None]),
    )
    translated[0] += threshold - points.compute_outputs(weights)[0, 0]
    return translated


def rotate_boundary(
    problem: DataProblem,
    weights: FloatArray,
    pivot: FloatArray,
    source: FloatArray,
    destination: FloatArray,
    threshold: float,
) -> FloatArray:
    """Return `weights` with the boundary line rotated about `pivot`, `source` to `destination`."""
    center, before, after = scale_points(problem, np.array([pivot, source, destination]))
    angle = np.angle(complex(*(after - center))) - np.angle(complex(*(before - center)))
    normal = complex(weights[1], weights[2]) * np.exp(1j * angle)
    rotated = weights.copy()
    rotated[1:3] = normal.real, normal.imag
    return translate_boundary(problem, rotated, pivot, threshold)
