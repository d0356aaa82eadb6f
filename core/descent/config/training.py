"""The settings that say what is minimized, and how."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent import errors
from descentlab.core.descent.activations import ACTIVATIONS
from descentlab.core.descent.initializers import INITIALIZERS
from descentlab.core.descent.kernels.portable import make_portable
from descentlab.core.descent.losses import LOSSES, Loss
from descentlab.core.descent.losses.huber import DEFAULT_DELTA
from descentlab.core.descent.models.network import MAX_HIDDEN_LAYERS, MAX_UNITS
from descentlab.core.descent.optimizers import OPTIMIZERS, Parameters
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.errors import check_range
from descentlab.core.hyperparameters import (
    SEED_BOUNDS,
    Config,
    SettingValues,
    StepValues,
    WhenChoice,
    hyperparameter,
)
from descentlab.core.i18n import N_

LEARNING_RATE_BOUNDS = (1e-300, 1e300)
WEIGHT_BOUNDS = (-1e100, 1e100)
_IF_NETWORK = WhenChoice("model", ("network",))
MAX_EPOCHS = 1_000_000
MAX_RATE_CHANGES = 100
MAX_STEP = 10**15


def _allows_line_search(values: SettingValues) -> bool:
    """Whether a short enough step lowers the loss: the gradient is exact, and has no momentum."""
    has_dropout = values["dropout"] and _IF_NETWORK(values)
    is_random = values["mode"] != "batch" or has_dropout or values["gradient_noise"]
    return not (is_random or OPTIMIZERS[str(values["optimizer"])].velocity)


def _uses_line_search(values: SettingValues) -> bool:
    return bool(values["line_search"]) and _allows_line_search(values)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Config):
    """What is minimized, and how."""

    model: str = hyperparameter(
        "model",
        "linear",
        label=N_("Model"),
        help=N_("A weighted sum of the features, or a network that learns features of its own."),
        group="model",
        choices={"linear": N_("Linear model"), "network": N_("Neural network")},
    )
    hidden_sizes: tuple[int, ...] = hyperparameter(
        "hidden",
        (8, 8),
        tuple[int, ...],
        label=N_("Hidden layers"),
        help=N_("The units in each hidden layer, such as 8,8: up to six layers of up to 64."),
        group="model",
        condition=_IF_NETWORK,
        summary="{value}",
        default_help="8,8",
    )
    activation: str = hyperparameter(
        "activation",
        "tanh",
        label=N_("Activation"),
        help=N_("The function that each hidden unit applies to its weighted sum."),
        group="model",
        choices=ACTIVATIONS,
        condition=_IF_NETWORK,
        summary="{value}",
    )
    initializer: str = hyperparameter(
        "init",
        "xavier",
        label=N_("Initialization"),
        help=N_("How widely the random starting weights are spread. Biases start at zero."),
        group="initialization",
        choices=INITIALIZERS,
        condition=_IF_NETWORK,
        summary="{value}",
    )
    network_seed: int = hyperparameter(
        "init_seed",
        0,
        label=N_("Network seed"),
        help=N_("Another seed draws other starting weights, and drops other units."),
        group="initialization",
        bounds=SEED_BOUNDS,
        condition=_IF_NETWORK,
        summary=N_("seed {value}"),
    )
    dropout: float = hyperparameter(
        "dropout",
        0.0,
        label=N_("Dropout"),
        help=N_(
            "The probability that a hidden unit is switched off for one row in one step."
            " The loss is shown with every unit on."
        ),
        group="loss",
        bounds=(0, 0.95),
        condition=_IF_NETWORK,
        summary=N_("dropout {value}"),
    )
    loss: str = hyperparameter(
        "loss",
        "squared",
        label=N_("Loss"),
        help=N_(
            "The loss is one number that says how wrong the model is; training lowers it."
            " This chooses how each row's error is measured."
        ),
        group="main",
        choices=LOSSES,
        choice_condition=lambda key, values: values["task"] in LOSSES[key].tasks,
    )
    huber_delta: float = hyperparameter(
        "delta",
        DEFAULT_DELTA,
        label=N_("Huber δ"),
        help=N_("The residual, in the target's units, beyond which the Huber loss is linear."),
        group="main",
        bounds=(1e-12, 1e12),
        condition=WhenChoice("loss", ("huber",)),
        summary="δ {value}",
        aliases=("huber_delta",),
    )
    optimizer: str = hyperparameter(
        "optimizer",
        "plain",
        label=N_("Optimizer"),
        help=N_("How a gradient is turned into a step."),
        group="main",
        choices=OPTIMIZERS,
        choice_condition=lambda key, values: (
            not (OPTIMIZERS[key].uses_hessian and _IF_NETWORK(values))
        ),
    )
    # Empty means the defaults. `get_optimizer_specs` addresses the values by name.
    optimizer_parameters: tuple[float, ...] = hyperparameter("parameters", (), tuple[float, ...])
    mode: str = hyperparameter(
        "mode",
        "batch",
        label=N_("Mode"),
        help=N_("Whether each step uses all the rows, a few of them or just one."),
        group="main",
        choices={"batch": N_("Batch"), "minibatch": N_("Mini-batch"), "sgd": N_("SGD")},
    )
    batch_size: int = hyperparameter(
        "batch_size",
        10,
        label=N_("Batch size"),
        help=N_("The rows in each mini-batch; an epoch's last one may be short."),
        group="main",
        beside="mode",
        bounds=(1, 100_000_000),
        condition=WhenChoice("mode", ("minibatch",), is_strict=False),
        summary="{value}",
    )
    learning_rate: float = hyperparameter(
        "rate",
        0.001,
        label=N_("Learning rate η"),
        help=N_(
            "The size of each step downhill: the weights move by η times the gradient, or the"
            " optimizer's version of it. Too small, and learning is slow; too large, and the steps"
            " overshoot and the loss grows."
        ),
        bounds=LEARNING_RATE_BOUNDS,
        summary="η\u00a0{value}",
        default_help=N_("0.001 on Iris, 1 for Newton, otherwise suited to the data"),
    )
    rate_changes: tuple[tuple[int, float], ...] = hyperparameter(
        "rate_changes",
        (),
        StepValues.__value__,
        label=N_("Rate changes"),
        help=N_("From each of these steps on, counted from 1, its rate takes the place of η."),
        bounds=LEARNING_RATE_BOUNDS,
    )
    epochs: int = hyperparameter(
        "epochs",
        50,
        label=N_("Epochs"),
        help=N_("How many times every row is used, up to a million."),
        group="main",
        bounds=(1, MAX_EPOCHS),
        summary=N_("epochs: {value}"),
    )
    gradient_noise: float = hyperparameter(
        "gradient_noise",
        0.0,
        label=N_("Gradient noise σ"),
        help=N_(
            "For a function: add normal noise with this standard deviation to each step's"
            " gradient, which imitates SGD."
        ),
        group="main",
        bounds=(0, 1e12),
        summary=N_("noise {value}"),
    )
    seed: int = hyperparameter(
        "seed",
        0,
        label=N_("Random seed"),
        help=N_("Another seed takes the rows in other orders, or draws other gradient noise."),
        group="schedule",
        bounds=SEED_BOUNDS,
        condition=lambda values: values["mode"] != "batch" or bool(values["gradient_noise"]),
        summary=N_("seed {value}"),
    )
    schedule: str = hyperparameter(
        "schedule",
        "constant",
        label=N_("Schedule"),
        help=N_("How the learning rate shrinks as the epochs pass."),
        group="schedule",
        choices=SCHEDULES,
    )
    half_life: int = hyperparameter(
        "half_life",
        10,
        label=N_("Half-life h"),
        help=N_("The epochs after which the learning rate has halved."),
        group="schedule",
        bounds=(1, 1_000_000),
        condition=WhenChoice("schedule", ("inverse", "step")),
        summary=N_("half-life {value}"),
    )
    line_search: bool = hyperparameter(
        "line_search",
        False,
        label=N_("Backtracking line search"),
        help=N_("Each step tries η, then ever smaller rates until the loss falls by enough."),
        group="schedule",
        condition=_allows_line_search,
        requirement=N_("the batch mode, an optimizer without momentum and no random gradient"),
        summary=N_("line search"),
    )
    backtracking_factor: float = hyperparameter(
        "backtracking_factor",
        0.5,
        label=N_("Shrink by β"),
        help=N_("The line search multiplies a rejected rate by this."),
        group="schedule",
        bounds=(0.01, 0.9),
        condition=_uses_line_search,
        requirement="--line-search",
        summary="β {value}",
    )
    sufficient_decrease: float = hyperparameter(
        "sufficient_decrease",
        0.1,
        label=N_("Armijo's c"),
        help=N_("The line search requires this share of the decrease that the gradient predicts."),
        group="schedule",
        bounds=(1e-9, 0.5),
        condition=_uses_line_search,
        requirement="--line-search",
        summary="c {value}",
    )
    tolerance: float = hyperparameter(
        "tolerance",
        0.0,
        label=N_("Tolerance"),
        help=N_("Stop once an epoch changes the loss by less than this; 0 never stops early."),
        group="schedule",
        bounds=(0, 1e12),
        summary=N_("tolerance {value}"),
    )
    reduction: str = hyperparameter(
        "reduction",
        "sum",
        label=N_("Sum or mean"),
        help=N_("Whether the rows' losses are summed, as in the lab, or averaged."),
        group="main",
        beside="loss",
        choices={"sum": N_("Sum"), "mean": N_("Mean")},
    )
    penalty: str = hyperparameter(
        "penalty",
        "none",
        label=N_("Penalty"),
        help=N_(
            "Regularization: adds a cost for large weights to the loss, never for the bias."
            " L2 is ridge, and L1 is lasso."
        ),
        group="loss",
        choices=PENALTIES,
    )
    penalty_strength: float = hyperparameter(
        "strength",
        1.0,
        label=N_("Strength λ"),
        help=N_("The regularization strength: a larger λ pulls the weights closer to zero."),
        group="loss",
        bounds=(1e-12, 1e12),
        slider_bounds=(1e-4, 1e4),
        condition=WhenChoice("penalty", ("l1", "l2")),
        summary="λ {value}",
    )
    is_proximal: bool = hyperparameter(
        "proximal",
        False,
        label=N_("Proximal step"),
        help=N_(
            "A weight that the L1 penalty would push across zero stops at exactly zero, as in the"
            " lasso's soft thresholding."
        ),
        group="loss",
        condition=WhenChoice("penalty", ("l1",)),
        summary=N_("proximal"),
    )
    initial_weights: tuple[float, ...] = hyperparameter(  # Empty means the model's own.
        "start",
        (),
        tuple[float, ...],
        label=N_("Start"),
        help=N_("Where the run begins; w₀ is the bias."),
        bounds=WEIGHT_BOUNDS,
        summary=N_("from ({value})"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        optimizer, values = OPTIMIZERS[self.optimizer], self.optimizer_parameters
        if values and len(values) != len(optimizer.parameters):
            raise errors.WrongLengthError("parameters", len(values), len(optimizer.parameters))
        for value, parameter in zip(values, optimizer.parameters, strict=False):
            check_range(parameter.name, value, parameter.lowest, parameter.highest)
        if optimizer.uses_hessian and not LOSSES[self.loss].has_curvature:
            raise errors.NewtonNeedsCurvatureError(self.loss)
        if optimizer.uses_hessian and self.mode != "batch":
            raise errors.NewtonNeedsBatchError(self.mode)
        check_range("len(rate_changes)", len(self.rate_changes), 0, MAX_RATE_CHANGES)
        steps = tuple(step for step, _rate in self.rate_changes)
        if any(not earlier < later <= MAX_STEP for earlier, later in pairwise((0, *steps))):
            raise errors.UnorderedRateChangesError(steps)
        if optimizer.uses_hessian and self.is_network:
            raise errors.NetworkNeedsFirstOrderError
        sizes = self.hidden_sizes
        if len(sizes) > MAX_HIDDEN_LAYERS or any(n not in range(1, MAX_UNITS + 1) for n in sizes):
            raise errors.InvalidHiddenLayersError(sizes, MAX_HIDDEN_LAYERS, MAX_UNITS)

    @property
    def is_network(self) -> bool:
        return self.model == "network"

    @property
    def is_mean(self) -> bool:
        return self.reduction == "mean"

    @property
    def uses_line_search(self) -> bool:
        return self.line_search and _uses_line_search(self.get_values())

    @property
    def is_newton_with_l1(self) -> bool:
        return OPTIMIZERS[self.optimizer].uses_hessian and PENALTIES[self.penalty].l1_ratio > 0

    @property
    def optimizer_values(self) -> dict[str, float]:
        """The optimizer's hyperparameters by name, with defaults filled in."""
        parameters = OPTIMIZERS[self.optimizer].parameters
        values = self.optimizer_parameters or [parameter.default for parameter in parameters]
        return {each.name: float(value) for each, value in zip(parameters, values, strict=True)}

    @property
    def rule_parameters(self) -> Parameters:
        """`optimizer_values`, padded to the fixed length that a compiled rule takes."""
        first, second, third, *_ = (*self.optimizer_values.values(), 0.0, 0.0, 0.0)
        return first, second, third

    def get_loss(self) -> Loss:
        """Return the registered loss, with `huber_delta` bound if it takes a parameter."""
        return LOSSES[self.loss].replace_parameter(float(self.huber_delta))

    def get_batch_size(self, sample_count: int) -> int:
        """Return the number of samples in a full step, out of `sample_count`."""
        sizes = {"batch": sample_count, "minibatch": min(self.batch_size, sample_count), "sgd": 1}
        return sizes[self.mode]

    def compute_learning_rates(
        self, first_epoch: int, epoch_count: int, base_rate: float | None = None
    ) -> FloatArray:
        """Return the scheduled rates of `epoch_count` epochs from `first_epoch`, counted from 0.

        `base_rate` takes the place of `learning_rate`, as in a sweep.
        """
        epochs = np.arange(first_epoch, first_epoch + epoch_count, dtype=float)
        schedule = SCHEDULES[self.schedule].function
        if self.is_network:
            schedule = make_portable(schedule)
        return np.asarray(
            schedule(base_rate or self.learning_rate, epochs, self.epochs, self.half_life)
        )

    def get_base_rates(
        self, steps: IntArray | int, initial_rate: float | None = None
    ) -> FloatArray:
        """Return the rate before the schedule at each of `steps`, which count from 1.

        `initial_rate` takes the place of `learning_rate`, as in a sweep.
        """
        if not self.rate_changes:
            return np.full(np.shape(steps), initial_rate or self.learning_rate)
        first_steps, rates = zip(
            (0, initial_rate or self.learning_rate), *self.rate_changes, strict=True
        )
        return np.asarray(np.take(rates, np.searchsorted(first_steps, steps, "right") - 1))

    def change_rate(self, step: int, rate: float | None) -> TrainingConfig:
        """Return a copy whose base rate is `rate` from `step` on. None removes that change."""
        changes = dict(self.rate_changes) | {step: rate}
        kept = ((step, rate) for step, rate in changes.items() if rate is not None)
        return replace(self, rate_changes=tuple(sorted(kept)))
