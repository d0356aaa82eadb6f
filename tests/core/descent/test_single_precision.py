"""Pictures of a network use float32 only where it agrees with float64."""

import numpy as np
import pytest

from descentlab.core.descent.activations import ACTIVATIONS, approximate_gelu
from descentlab.core.descent.analysis.single_precision import evaluate_for_drawing
from descentlab.core.descent.models.network import Network
from support.network import ORACLE_ACTIVATIONS

DESIGN_MATRIX = np.column_stack([np.ones(900), np.random.default_rng(0).normal(size=(900, 2))])


def compute_expected(network, activation, parameters, design_matrix):
    values, (*hidden_layers, output) = design_matrix[:, 1:], network.split_layers(parameters)
    for layer in hidden_layers:
        values = ORACLE_ACTIVATIONS[activation](values @ layer[:, 1:].T + layer[:, 0])
    return values @ output[:, 1:].T + output[:, 0]


@pytest.mark.parametrize(
    ("activation", "weight_scale", "input_offset", "expected_type"),
    [
        *((activation, 1, 0, np.float32) for activation in ACTIVATIONS),
        pytest.param("sigmoid", 0.3, 0, np.float64, id="vanished signal"),
        pytest.param("relu", 1e9, 0, np.float64, id="overflow"),
        pytest.param("linear", 1, 1e9, np.float64, id="unscaled inputs"),
    ],
)
def test_drawn_outputs_match_the_oracle(activation, weight_scale, input_offset, expected_type):
    depth = 2 if weight_scale == 1 else 6
    network = Network((2, *[7] * depth, 3), ACTIVATIONS[activation])
    parameters = weight_scale * network.initialize_parameters()
    design_matrix = DESIGN_MATRIX + input_offset * np.array([0, 1, 1])
    outputs = evaluate_for_drawing(Network.forward, network, parameters, design_matrix)
    expected = compute_expected(network, activation, parameters, design_matrix)
    assert outputs.dtype == expected_type
    assert np.abs(outputs - expected).max() < 1e-4 * np.ptp(expected, axis=0).max()


def test_approximate_gelu_is_within_its_stated_error():
    z = np.linspace(-30, 30, 20_001)
    assert np.abs(approximate_gelu(z) - ORACLE_ACTIVATIONS["gelu"](z)).max() < 1e-6
