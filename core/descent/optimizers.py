"""Update rules, with PyTorch's definitions and defaults. A rule knows no model.

Every rule is elementwise, on floats or arrays, and takes these arguments by position:

    gradient    of the objective in the parameter
    velocity    the first-moment state, which starts at 0
    squares     the second-moment state, which starts at 0
    step        the step's number, from 1
    parameters  the values of the optimizer's `parameters`, in order

It returns (direction, velocity, squares). The parameter then moves by −learning_rate × direction.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from descentlab.core.descent.elementwise import Real
from descentlab.core.i18n import N_

type Parameters = tuple[float, float, float]
type Update = tuple[Real, Real, Real]
type UpdateRule = Callable[[Real, Real, Real, float, Parameters], Update]


def plain(gradient: Real, velocity: Real, squares: Real, step: float, _: Parameters) -> Update:
    return gradient, velocity, squares


def momentum(
    gradient: Real, velocity: Real, squares: Real, step: float, parameters: Parameters
) -> Update:
    mu = parameters[0]
    velocity = mu * velocity + gradient
    return velocity, velocity, squares


def nesterov(
    gradient: Real, velocity: Real, squares: Real, step: float, parameters: Parameters
) -> Update:
    mu = parameters[0]
    velocity = mu * velocity + gradient
    return gradient + mu * velocity, velocity, squares


def adagrad(
    gradient: Real, velocity: Real, squares: Real, step: float, parameters: Parameters
) -> Update:
    epsilon = parameters[0]
    squares = squares + gradient * gradient
    return gradient / (np.sqrt(squares) + epsilon), velocity, squares


def rmsprop(
    gradient: Real, velocity: Real, squares: Real, step: float, parameters: Parameters
) -> Update:
    alpha, epsilon = parameters[:2]
    squares = alpha * squares + (1 - alpha) * gradient * gradient
    return gradient / (np.sqrt(squares) + epsilon), velocity, squares


def adam(
    gradient: Real, velocity: Real, squares: Real, step: float, parameters: Parameters
) -> Update:
    beta1, beta2, epsilon = parameters
    velocity = beta1 * velocity + (1 - beta1) * gradient
    squares = beta2 * squares + (1 - beta2) * gradient * gradient
    denominator = np.sqrt(squares / (1 - pow(beta2, step))) + epsilon
    return velocity / (1 - pow(beta1, step)) / denominator, velocity, squares


@dataclass(frozen=True)
class Parameter:
    """A hyperparameter of an update rule. `name` is its key and its command-line option."""

    name: str
    symbol: str
    default: float
    lowest: float = 0.0
    highest: float = 0.999999
    help: str = N_("A parameter of the optimizer.")


@dataclass(frozen=True)
class Optimizer:
    """An update rule with its hyperparameters and the formulas that the window shows."""

    title: str
    rule: UpdateRule
    direction: str = "g"
    velocity: str = ""  # The formula of the new state; empty if the rule does not use it.
    squares: str = ""
    parameters: tuple[Parameter, ...] = ()  # At most three.
    usual_rate: float | None = None  # For rules whose step does not scale with the gradient.
    uses_hessian: bool = False  # The rule receives H⁻¹g in place of the gradient g.

    def __post_init__(self) -> None:
        if len(self.parameters) > 3:
            raise ValueError(f"parameters must have at most 3 items, got {len(self.parameters)}")


_SQUARES_DECAY_HELP = N_("How slowly the average of squared gradients forgets.")
_MOMENTUM = Parameter(
    "momentum", "μ", 0.9, help=N_("The share of the velocity that is carried into the next step.")
)


def _create_epsilon(default: float) -> Parameter:
    description = N_("A small number that keeps the step from dividing by zero.")
    return Parameter("epsilon", "ε", default, 1e-30, 1.0, description)


OPTIMIZERS = {
    "plain": Optimizer(N_("Gradient descent"), plain),
    "momentum": Optimizer(N_("Momentum"), momentum, "v", "μv + g", parameters=(_MOMENTUM,)),
    "nesterov": Optimizer("Nesterov", nesterov, "(g + μv)", "μv + g", parameters=(_MOMENTUM,)),
    "adagrad": Optimizer(
        "AdaGrad",
        adagrad,
        "g / (√s + ε)",
        squares="s + g²",
        parameters=(_create_epsilon(1e-10),),
        usual_rate=0.5,
    ),
    "rmsprop": Optimizer(
        "RMSProp",
        rmsprop,
        "g / (√s + ε)",
        squares="αs + (1 − α)g²",
        parameters=(Parameter("alpha", "α", 0.99, help=_SQUARES_DECAY_HELP), _create_epsilon(1e-8)),
        usual_rate=0.02,
    ),
    "adam": Optimizer(
        "Adam",
        adam,
        "v/(1−β₁ᵗ) / (√(s/(1−β₂ᵗ)) + ε)",
        velocity="β₁v + (1 − β₁)g",
        squares="β₂s + (1 − β₂)g²",
        parameters=(
            Parameter("beta1", "β₁", 0.9, help=N_("How slowly the average of gradients forgets.")),
            Parameter("beta2", "β₂", 0.999, help=_SQUARES_DECAY_HELP),
            _create_epsilon(1e-8),
        ),
        usual_rate=0.1,
    ),
    "newton": Optimizer("Newton", plain, "H⁻¹g", usual_rate=1.0, uses_hessian=True),
}
