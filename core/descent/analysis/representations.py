"""What a network's layers compute: over the plotted inputs, and as positions of the rows."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.objectives.base import create_grid_points
from descentlab.core.descent.preprocessing.problem import DataProblem

_PADDING = 0.07


class InputPlane:
    """The range of the first one or two inputs, with every other input at its training mean.

    Points are in the model's input units. Fractions run from the left and from the top.
    """

    def __init__(self, problem: DataProblem) -> None:
        self.problem, plotted = problem, problem.inputs[:, :2]
        self.axis_count = plotted.shape[1]
        low, high = np.array([(column.min(), column.max()) for column in plotted.T]).T
        padding = np.where(high > low, _PADDING * (high - low), 1.0)
        self._origin, self._extent = low - padding, high - low + 2 * padding
        if self.axis_count == 2:
            self._origin[1] += self._extent[1]
            self._extent[1] *= -1

    def to_fractions(self, inputs: FloatArray) -> FloatArray:
        """Map rows of `problem.inputs` to shape (row_count, 2). A single input is halfway down."""
        fractions = np.full((len(inputs), 2), 0.5)
        count = self.axis_count
        fractions[:, :count] = (inputs[:, :count] - self._origin) / self._extent
        return fractions

    def create_design_matrix(self, fractions: FloatArray) -> FloatArray:
        inputs, count = np.tile(self.problem.input_means, (len(fractions), 1)), self.axis_count
        inputs[:, :count] = self._origin + fractions[:, :count] * self._extent
        return self.problem.expansion.transform(inputs)

    def create_grid(self, size: int) -> FloatArray:
        """Return the design matrix of `size` cell centers along each axis, row by row."""
        centers = (np.arange(size) + 0.5) / size
        rows = centers if self.axis_count == 2 else centers[:1]
        return self.create_design_matrix(create_grid_points(centers, rows))


def compute_unit_values(
    network: Network, parameters: FloatArray, design_matrix: FloatArray
) -> FloatArray:
    """Return shape (row_count, unit_count): every hidden unit in order, then the outputs."""
    trace = network.trace_forward(parameters, design_matrix)
    return np.concatenate([layer.activations.T for layer in trace]).T


def compute_layer_values(
    network: Network, parameters: FloatArray, design_matrix: FloatArray, layer: int
) -> FloatArray:
    """Return the activations of `layer`, of shape (row_count, unit_count)."""
    return network.trace_forward(parameters, design_matrix)[layer].activations


@dataclass(frozen=True, eq=False)
class LayerProjection:
    """A fixed linear map from a layer's activations to a plane."""

    basis: FloatArray  # Shape (unit_count, 2). For one unit, the second column is zero.
    center: FloatArray
    variance_ratio: float = 1.0  # The share of the fitted activations' variance in the plane.

    @np.errstate(all="ignore")
    def project(self, activations: FloatArray) -> FloatArray:
        return (activations - self.center) @ self.basis


@np.errstate(all="ignore")
def fit_projection(activations: FloatArray, readout: FloatArray | None = None) -> LayerProjection:
    """Return one or two units as they are, or else the first two principal components.

    Args:
        activations: Shape (row_count, unit_count).
        readout: For the last hidden layer, the outputs' weights without their biases. The
            directions that change the prediction most then come before the components.
    """
    unit_count = activations.shape[1]
    if unit_count <= 2 or not np.abs(activations).max() < 1e100:
        return LayerProjection(np.eye(unit_count, 2), np.zeros(unit_count))
    center, basis = activations.mean(axis=0), np.empty((unit_count, 0))
    if readout is not None and len(readout) > 1:  # Softmax ignores what its outputs share.
        basis = _find_principal_directions(readout - readout.mean(axis=0))
    elif readout is not None and 0 < (length := np.linalg.norm(readout)) < np.inf:
        basis = readout.T / length
    centered = activations - center
    components = _find_principal_directions(centered - centered @ basis @ basis.T)
    basis = np.column_stack([basis, components])[:, :2]
    total = np.square(centered).sum()
    ratio = min(1.0, float(np.square(centered @ basis).sum() / total)) if total else 1.0
    return LayerProjection(basis, center, ratio)


def _find_principal_directions(rows: FloatArray) -> FloatArray:
    """Return the first two right singular vectors as columns, with a reproducible sign."""
    directions = np.linalg.eigh(rows.T @ rows)[1][:, :-3:-1]
    return np.asarray(directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]]))
