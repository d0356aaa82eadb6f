"""One step of a run with all its numbers: what every panel shows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.metrics import Metrics
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk, GradientTerms
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.line_search import Trial
from descentlab.core.descent.training.loop import TrainingLoop
from descentlab.core.descent.training.replay import Replay
from descentlab.core.descent.training.run import Run
from descentlab.core.descent.training.step import ProximalStep, compute_step, split_objective
from descentlab.core.progress import Progress


@dataclass(frozen=True, eq=False)
class StepTrace:
    """How step number `step` turns the state `before` into the state `after`."""

    step: int
    learning_rate: float
    sample_indices: IntArray | None  # None means all training samples.
    gradient: FloatArray  # The one that the step used.
    risk_terms: GradientTerms | None  # None for an objective without samples.
    before: OptimizerState
    after: OptimizerState
    update: FloatArray  # Learning rate × direction, which is subtracted from the weights.
    momentum_update: FloatArray  # The part of `update` that comes from the earlier velocity.
    loss_before: float
    loss_after: float
    proximal: ProximalStep | None = None
    trials: tuple[Trial, ...] = ()  # Of the line search, in order.

    @property
    def terms(self) -> GradientTerms:
        """For the views of an `EmpiricalRisk`."""
        assert self.risk_terms is not None
        return self.risk_terms


@dataclass(frozen=True, eq=False)
class StepSnapshot:
    run: Run
    step: int
    recent_weights: FloatArray  # After this step and some before it; one row each.
    loss: float
    gradient: FloatArray  # Of the whole objective.
    test_loss: float | None
    metrics: Metrics
    test_metrics: Metrics
    trace: StepTrace  # Of the step that ends here; at step 0, of the first step.

    @property
    def risk(self) -> EmpiricalRisk:
        """The objective, for the views that apply only to data."""
        assert isinstance(self.run.objective, EmpiricalRisk)
        return self.run.objective

    @property
    def weights(self) -> FloatArray:
        return np.asarray(self.recent_weights[-1])

    @property
    def epoch(self) -> float:
        return self.run.count_processed_samples(self.step) / self.run.objective.sample_count

    @np.errstate(all="ignore")
    def compute_log_likelihood(self) -> float:
        """For a cross-entropy loss: return its negated sum over the samples, without a penalty."""
        risk = self.risk
        penalty = risk.penalty.compute_values(self.weights[None])[0]
        return float(penalty - self.loss) / risk.sample_weight

    @np.errstate(all="ignore")
    def compute_sample_gradients(self, max_count: int) -> FloatArray:
        """Return one gradient for each sample, or for each of `max_count` groups of samples.

        They add up to `gradient`. The shape is (at most `max_count`, parameter_count).
        """
        risk = self.risk
        terms = risk.compute_gradient_terms(self.weights, slice(None))
        inputs, errors = risk.data.design_matrix, risk.sample_weight * terms.output_gradients
        edges = np.linspace(0, len(inputs), min(max_count, len(inputs)) + 1).astype(int)
        gradients = [
            risk.model.backward(self.weights, inputs[begin:end], errors[begin:end])
            for begin, end in pairwise(edges.tolist())
        ]
        shares = np.diff(edges) / risk.sample_count
        return np.array(gradients) + np.outer(shares, terms.penalty_gradient)


def estimate_snapshot_cost_ms(replay: Replay, step: int) -> float:
    """Return roughly how long `create_step_snapshot` takes."""
    risk, test = replay.run.objective, replay.run.test_objective
    sample_count = risk.sample_count + (test.sample_count if test else 0)
    evaluation_ms = sample_count * (risk.parameter_count + 12) / 300_000
    if replay.run.searched_rates is not None:
        evaluation_ms += replay.run.epoch_cost_ms
    return replay.estimate_cost_ms(max(step, 1)) + evaluation_ms


def create_step_snapshot(
    replay: Replay, step: int, threshold: float = 0.0, progress: Progress | None = None
) -> StepSnapshot:
    """Evaluate the run after `step` steps, predicting +1 where the output reaches `threshold`."""
    progress, run = progress or Progress(), replay.run
    history = replay.get_recent_states(max(step, 1), progress)
    recent_weights = history.parameters if step else run.path[:1]
    weights, trace = recent_weights[-1], _trace_step(replay, max(step, 1), history, progress)
    return StepSnapshot(
        run,
        step,
        recent_weights,
        trace.loss_after if step else trace.loss_before,
        run.objective.compute_gradient(weights),
        run.test_objective.compute_loss(weights) if run.test_objective else None,
        *run.compute_metrics(weights, threshold),
        trace,
    )


@np.errstate(all="ignore")
def _trace_step(
    replay: Replay, step: int, history: OptimizerState, progress: Progress
) -> StepTrace:
    run, before, after = replay.run, history.select_rows(-2), history.select_rows(-1)
    sample_indices = replay.get_sample_indices(step, progress)
    remainder, l1_strengths, is_shared = split_objective(run.objective, run.config)
    if isinstance(remainder, EmpiricalRisk):
        samples = slice(None) if sample_indices is None else sample_indices
        terms = remainder.compute_gradient_terms(before.parameters, samples, step)
        gradient = terms.gradient
    else:
        terms, gradient = (
            None,
            run.objective.compute_step_gradient(before.parameters, sample_indices, step),
        )
    rate = run.get_scheduled_rate(step)
    trials: tuple[Trial, ...] = ()
    if run.searched_rates is not None:
        loop = TrainingLoop(run.objective, run.config, run.backend)
        trials = tuple(loop.create_line_search(step, before).iterate_trials(rate))
        rate = float(run.searched_rates[step - 1])
    proximal = None
    if len(l1_strengths):
        if is_shared and sample_indices is not None:
            l1_strengths = l1_strengths * (len(sample_indices) / run.objective.sample_count)
        proximal = compute_step(run.config, before, gradient, rate, step, l1_strengths).proximal
    if proximal and terms:
        penalty_gradient = terms.penalty_gradient + proximal.signs * l1_strengths
        gradient = gradient + proximal.signs * l1_strengths
        terms = terms._replace(penalty_gradient=penalty_gradient, gradient=gradient)
    optimizer, parameters = OPTIMIZERS[run.config.optimizer], run.config.rule_parameters

    def compute_update(velocity: FloatArray) -> FloatArray:
        direction = optimizer.rule(gradient, velocity, before.squares, step, parameters)[0]
        return np.asarray(rate * direction)

    def get_loss(step: int, weights: FloatArray) -> float:
        epoch, offset = divmod(step, run.steps_per_epoch)
        return run.objective.compute_loss(weights) if offset else float(run.losses[epoch])

    if optimizer.uses_hessian:
        update = before.parameters - after.parameters
    else:
        update = compute_update(before.velocity)
    zero = np.zeros(len(update))
    momentum_update = update - compute_update(zero) if optimizer.velocity else zero
    if proximal:  # A weight that stops at zero moves by its whole value.
        update = np.where(proximal.signs == 0, before.parameters, update)
        momentum_update = np.where(proximal.signs == 0, 0.0, momentum_update)
    return StepTrace(
        step,
        rate,
        sample_indices,
        gradient,
        terms,
        before,
        after,
        update,
        momentum_update,
        loss_before=get_loss(step - 1, before.parameters),
        loss_after=get_loss(step, after.parameters),
        proximal=proximal,
        trials=trials,
    )
