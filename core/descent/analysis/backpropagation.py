"""One sample's forward and backward pass, with a finite-difference check of any gradient."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.objectives.empirical_risk import DataSplit
from descentlab.core.descent.objectives.network.risk import NetworkRisk

_STEP = 1e-5  # Near the cube root of the precision, where a central difference is most accurate.
_TOLERANCE = 1e-5
_ROUNDING = 16 * float(np.finfo(float).eps)


class ChainRule(NamedTuple):
    """The factors of one sample's ∂E/∂w."""

    activation_gradient: float  # ∂E/∂a of the weight's unit.
    slope: float  # ∂a/∂z; 1 for an output.
    input: float  # ∂z/∂w; 1 for a bias.

    @property
    def delta(self) -> float:
        return self.activation_gradient * self.slope

    @property
    def gradient(self) -> float:
        return self.delta * self.input


class GradientCheck(NamedTuple):
    """A central difference, and its comparison with the chain rule.

    The verdict is "kink" if the slope changes abruptly within `step`, and "rounding" if the two
    losses have too few distinct digits to confirm the gradient.
    """

    step: float
    upper_loss: float
    lower_loss: float
    estimate: float
    verdict: Literal["agrees", "kink", "rounding", "differs"]


class SampleTrace:
    """Every value for one `sample`, without the penalty. Arrays have a first axis of length 1."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        risk: NetworkRisk,
        parameters: FloatArray,
        sample: DataSplit,
        dropout_scales: Sequence[FloatArray] | None = None,
    ) -> None:
        network = risk.model
        self.risk, self.parameters, self.sample = risk, parameters, sample
        self.dropout_scales = dropout_scales
        self.layers = network.split_layers(parameters)
        self.values = network.trace_forward(parameters, sample.design_matrix, dropout_scales)
        outputs = self.values[-1].activations
        self.loss = float(risk.loss.compute_values(outputs, sample.targets)[0])
        derivatives = risk.loss.compute_derivatives(outputs, sample.targets)
        self.gradients = network.trace_backward(parameters, self.values, derivatives)

    @property
    def outputs(self) -> FloatArray:
        return np.asarray(self.values[-1].activations[0])

    @property
    def target(self) -> float:
        return float(self.sample.targets[0])

    def get_chain_rule(self, index: int) -> ChainRule:
        layer, unit, source = self.risk.model.get_position(index)
        gradients = self.gradients[layer]
        return ChainRule(
            float(gradients.activation_gradients[0, unit]),
            float(gradients.slopes[0, unit]),
            float(self.values[layer].inputs[0, source - 1]) if source else 1.0,
        )

    @np.errstate(all="ignore")
    def check_gradient(self, index: int) -> GradientCheck:
        """Estimate ∂E/∂w for the parameter at `index` from two more forward passes."""
        chain = self.get_chain_rule(index)
        # A large input needs a small step, and a large weight a large one.
        ratio = np.maximum(1, abs(self.parameters[index])) / np.maximum(1, abs(chain.input))
        step = float(_STEP * 10 ** np.round(np.log10(ratio)))
        vectors = np.tile(self.parameters, (2, 1))
        vectors[:, index] += step, -step
        values = self.risk.model.trace_forward(
            vectors, self.sample.design_matrix, self.dropout_scales
        )
        losses = self.risk.loss.compute_values(values[-1].activations, self.sample.targets)
        upper, lower = losses[:, 0]
        estimate = (upper - lower) / (2 * step)
        error, size = abs(estimate - chain.gradient), abs(estimate) + abs(chain.gradient)
        # Rounding in the outputs reaches the loss through its derivative.
        magnitude = abs(self.loss) + np.abs(self.gradients[-1].deltas).sum() * (
            1 + np.abs(self.outputs).max()
        )
        check = GradientCheck(step, float(upper), float(lower), float(estimate), "agrees")
        if error <= _TOLERANCE * size:
            return check
        if not error > _ROUNDING * magnitude / step:
            return check._replace(verdict="rounding")
        slope_change = abs(upper - 2 * self.loss + lower) / step
        return check._replace(verdict="kink" if error <= slope_change else "differs")
