"""Why a network fails to learn, and a remedy that a trial run has verified."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.layer_statistics import compute_layer_statistics
from descentlab.core.descent.analysis.network_rates import select_network_rate
from descentlab.core.descent.config import RunConfig, TrainingConfig
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.preprocessing.problem import create_network
from descentlab.core.descent.training.loop import count_epoch_operations
from descentlab.core.descent.training.run import Run, run_optimization
from descentlab.core.hyperparameters import SettingValues
from descentlab.core.progress import Progress

# A network that has learned has dead and saturated units too, so symptoms count only above this
# fraction of the loss of a constant output.
_POOR_LOSS_RATIO = 0.3
_DEAD_FRACTION = 0.5
_SATURATED_FRACTION = 0.7
_VANISHING_RATIO = 5e-3  # Of the first layer's deltas to the output layer's.
_EXPLODING_GROWTH = 100.0
_COLLAPSED_RATIO = 0.05  # Of the penalized weights' length to that at the start.
_REMEDY_GAIN = 0.9  # A remedy must end below this fraction of the run's loss.
_TRIAL_OPERATIONS = 300_000_000  # A longer run's trials have a tenth of its epochs.


class FailureCause(StrEnum):
    SYMMETRY = auto()
    LINEAR_LAYERS = auto()
    DEAD_UNITS = auto()
    SATURATION = auto()
    VANISHING_GRADIENTS = auto()
    EXPLODING_GRADIENTS = auto()
    STRONG_PENALTY = auto()


# Noisy data leave a sound network with these too, so they count only if a remedy works.
_SYMPTOMS = (FailureCause.DEAD_UNITS, FailureCause.SATURATION, FailureCause.VANISHING_GRADIENTS)


@dataclass(frozen=True)
class Remedy:
    settings: SettingValues  # By key.
    epoch_count: int  # Of the trial run.
    loss: float  # The trial's, at that epoch.
    failed_loss: float  # The failing run's, at that epoch or at its end.


@dataclass(frozen=True)
class NetworkFailure:
    cause: FailureCause
    layer: int = 0  # The hidden layer that shows it most, counted from 0.
    measure: float = 0.0  # A fraction of the layer, or a ratio of gradients or of weights.
    remedy: Remedy | None = None  # None if no trial helped.


def diagnose_failure(
    run: Run, risk: NetworkRisk, has_diverged: bool, progress: Progress
) -> NetworkFailure | None:
    """Return the most specific failure of `run`, whose objective is `risk`, if it has one."""
    if not risk.model.hidden_sizes or not np.isfinite(run.losses[0]):
        return None
    failure = _detect_explosion(run, risk) if has_diverged else _detect_failure(run, risk)
    if failure is None:
        return None
    progress.report(0.0)  # The trials take longer than the run did.
    changes = _list_remedies(failure.cause, risk, run.config)
    remedy = _find_remedy(run, risk, changes, progress.create_child(None))
    if remedy is None and failure.cause in _SYMPTOMS:
        return None
    return replace(failure, remedy=remedy)


@np.errstate(all="ignore")
def _detect_explosion(run: Run, risk: NetworkRisk) -> NetworkFailure | None:
    """Compare the largest finite gradient on the path with the first."""
    is_finite = np.isfinite(run.path).all(axis=1)
    last = max(0, int(np.argmin(np.append(is_finite, False))) - 1)
    indices = np.unique([*np.linspace(0, last, 6).astype(int), max(0, last - 1)])
    sizes = np.array([compute_layer_statistics(risk, run.path[i]).gradient_sizes for i in indices])
    growth = np.where(np.isfinite(sizes), sizes, 0.0).max(axis=0) / sizes[0].max()
    if not growth.max() >= _EXPLODING_GROWTH:
        return None
    layer = int(growth.argmax())
    return NetworkFailure(FailureCause.EXPLODING_GRADIENTS, layer, float(growth[layer]))


@np.errstate(all="ignore")
def _detect_failure(run: Run, risk: NetworkRisk) -> NetworkFailure | None:
    network, statistics = risk.model, compute_layer_statistics(risk, run.weights)
    if (layer := _find_symmetric_layer(risk, run.path[0], run.weights)) is not None:
        return NetworkFailure(FailureCause.SYMMETRY, layer)
    if network.activation.is_linear:
        return NetworkFailure(FailureCause.LINEAR_LAYERS)
    tail = run.losses[-max(1, run.epoch_count // 10) :]
    if tail.min() <= _POOR_LOSS_RATIO * risk.compute_baseline_loss():
        return None
    start, end = (np.linalg.norm(risk.penalty.select_weights(each)) for each in run.path[[0, -1]])
    if risk.penalty and end < _COLLAPSED_RATIO * start:
        return NetworkFailure(FailureCause.STRONG_PENALTY, 0, float(end / start))
    for cause, fractions, limit in (
        (FailureCause.DEAD_UNITS, statistics.dead_fractions, _DEAD_FRACTION),
        (FailureCause.SATURATION, statistics.saturated_fractions, _SATURATED_FRACTION),
    ):
        if fractions.max() >= limit:
            return NetworkFailure(cause, int(fractions.argmax()), float(fractions.max()))
    if (ratio := statistics.delta_sizes[0] / statistics.delta_sizes[-1]) < _VANISHING_RATIO:
        return NetworkFailure(FailureCause.VANISHING_GRADIENTS, 0, float(ratio))
    return None


def _find_symmetric_layer(risk: NetworkRisk, start: FloatArray, end: FloatArray) -> int | None:
    """Return a hidden layer whose units were equal at the start and still are, or are all zero."""
    layers = zip(*(risk.model.split_layers(each)[:-1] for each in (start, end)), strict=True)
    for index, versions in enumerate(layers):
        if all(
            (layer == layer[0]).all() and (len(layer) > 1 or not layer.any()) for layer in versions
        ):
            return index
    return None


def _list_remedies(
    cause: FailureCause, risk: NetworkRisk, config: TrainingConfig
) -> list[SettingValues]:
    """Return changes of settings, the smallest first. An empty one changes only the rate."""
    is_bounded = risk.model.activation.output_range is not None
    initialization: SettingValues = {"init": "xavier" if is_bounded else "he", "start": ()}
    unbounded: SettingValues = {"activation": "leaky_relu", "init": "he", "start": ()}
    remedies: dict[FailureCause, list[SettingValues]] = {
        FailureCause.SYMMETRY: [initialization, {**initialization, "optimizer": "adam"}],
        FailureCause.LINEAR_LAYERS: [{"activation": "tanh"}, {"activation": "leaky_relu"}],
        FailureCause.DEAD_UNITS: [{}, {"activation": "leaky_relu"}, unbounded],
        FailureCause.SATURATION: [{}, initialization, unbounded],
        FailureCause.VANISHING_GRADIENTS: [initialization, {"activation": "tanh"}, unbounded],
        FailureCause.EXPLODING_GRADIENTS: [{}, initialization],
        FailureCause.STRONG_PENALTY: [
            {"strength": max(config.penalty_strength / factor, 1e-12)} for factor in (1e2, 1e4, 1e8)
        ],
    }
    return [*remedies[cause], {**remedies[cause][-1], "optimizer": "adam"}]


def _find_remedy(
    run: Run, risk: NetworkRisk, remedies: list[SettingValues], progress: Progress
) -> Remedy | None:
    """Return the first remedy that removes most of the loss, or else the one that helps most."""
    config = run.config
    affordable_epochs = max(_TRIAL_OPERATIONS // count_epoch_operations(risk, config), 1)
    epochs = min(config.epochs, max(affordable_epochs, config.epochs // 10))
    failed_loss, baseline = float(run.losses[: epochs + 1][-1]), risk.compute_baseline_loss()
    limit, best = _REMEDY_GAIN * min(failed_loss, max(run.losses[0], baseline)), None
    for trial_risk, trial in _iterate_trials(run, risk, remedies, progress):
        shortened = replace(trial, epochs=epochs)
        loss = float(run_optimization(trial_risk, shortened, run.backend, progress).losses[-1])
        if loss < limit:
            current, values = config.get_values(), trial.get_values()
            settings = {key: value for key, value in values.items() if value != current[key]}
            best = Remedy(settings | {"rate": trial.learning_rate}, epochs, loss, failed_loss)
            limit = _REMEDY_GAIN * loss
            if loss <= _POOR_LOSS_RATIO * baseline:
                break
    return best


def _iterate_trials(
    run: Run, risk: NetworkRisk, remedies: list[SettingValues], progress: Progress
) -> Iterator[tuple[NetworkRisk, TrainingConfig]]:
    """Yield each distinct remedy's run at the user's rate, and then at an automatic one."""
    tried = {run.config}
    for values in remedies:
        config = RunConfig(training=run.config).apply_settings(values).training
        scale = config.penalty_strength / run.config.penalty_strength
        penalty = replace(risk.penalty, l1=scale * risk.penalty.l1, l2=scale * risk.penalty.l2)
        sizes = risk.model.layer_sizes
        trial_risk = replace(
            risk, model=create_network(config, sizes[0], sizes[-1]), penalty=penalty
        )
        if config not in tried and config.optimizer == run.config.optimizer:
            yield trial_risk, config
        tried.add(config)
        config = replace(config, rate_changes=())
        rate = select_network_rate(trial_risk, config, run.backend, progress)
        if (config := replace(config, learning_rate=rate)) not in tried:
            tried.add(config)
            yield trial_risk, config
