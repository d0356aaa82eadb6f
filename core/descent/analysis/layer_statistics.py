"""How signals and gradients pass through each layer of a network."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.network.risk import NetworkRisk

MAX_SAMPLE_COUNT = 1_000  # Evenly spaced rows stand for a larger table.
SATURATION_MARGIN = 0.01  # Of the activation's range: its slope there is under 4% of the largest.


class LayerStatistics(NamedTuple):
    """Arrays with one element for each layer of weights, the output layer last."""

    gradient_sizes: FloatArray  # The root mean square of the mean loss's gradient in its weights.
    delta_sizes: FloatArray  # That of ∂E/∂z, over its units and the rows.
    dead_fractions: FloatArray  # Of its units, whose slope is 0 on every row.
    saturated_fractions: FloatArray  # Of its activations, which are at an end of their range.
    distinct_unit_counts: FloatArray  # Units with equal incoming weights count once.


@np.errstate(all="ignore")
def compute_layer_statistics(risk: NetworkRisk, weights: FloatArray) -> LayerStatistics:
    """Return the statistics at `weights`, without dropout or the penalty."""
    network, activation = risk.model, risk.model.activation
    samples = np.linspace(0, risk.sample_count - 1, min(risk.sample_count, MAX_SAMPLE_COUNT))
    values, gradients = risk.trace_samples(weights, samples.round().astype(np.int64))
    dead_fractions, saturated_fractions = np.zeros((2, len(values)))
    for index in range(len(network.hidden_sizes)):
        if activation.can_die:
            dead_fractions[index] = np.mean(~gradients[index].slopes.any(axis=0))
        if activation.output_range is not None:
            low, high = activation.output_range
            position = (values[index].activations - low) / (high - low)
            saturated_fractions[index] = np.mean(np.abs(position - 0.5) > 0.5 - SATURATION_MARGIN)
    return LayerStatistics(
        np.array([_compute_rms(layer.gradient) / len(samples) for layer in gradients]),
        np.array([_compute_rms(layer.deltas) for layer in gradients]),
        dead_fractions,
        saturated_fractions,
        np.array([len(set(map(bytes, layer + 0.0))) for layer in network.split_layers(weights)]),
    )


def _compute_rms(values: FloatArray) -> float:
    largest = np.abs(values).max()  # Squares would overflow long before a diverging run does.
    is_scalable = 0 < largest < np.inf
    return float(largest * np.sqrt(np.mean((values / largest) ** 2)) if is_scalable else largest)
