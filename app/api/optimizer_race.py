"""One run for each optimizer, each at a learning rate that is tuned for it."""

from dataclasses import replace

from descentlab.app.api.run_comparison import resize_start
from descentlab.app.runtime.kernel_cache import load_backend, load_network_backend
from descentlab.core.descent.analysis.rate_tuning import LearningRateTuner
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import Problem
from descentlab.core.descent.training.loop import MAX_NEWTON_PARAMETERS
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import MAX_PINNED_RUNS


def tune_optimizers(problem: Problem, config: RunConfig, progress: Progress) -> list[RunConfig]:
    """Return `config`, then `config` with each other optimizer that applies, at tuned rates.

    The others are at most `MAX_PINNED_RUNS`, in the order of `OPTIMIZERS`.
    """
    config = config.apply_settings({"rate_changes": ()})  # They suit only one optimizer.
    configs = [config, *_list_rivals(problem, config)[:MAX_PINNED_RUNS]]
    objective = problem.create_objective(config.training)
    load = load_network_backend if config.training.is_network else load_backend
    backend = INTERPRETED_BACKEND if objective.step_overhead else load(progress)
    tuner = LearningRateTuner(objective, backend, progress)
    tuned = []
    for each in configs:
        rate = tuner.tune_rate(resize_start(problem, each.training))
        tuned.append(replace(each, training=replace(each.training, learning_rate=rate)))
    return tuned


def _list_rivals(problem: Problem, config: RunConfig) -> list[RunConfig]:
    rivals, objective = [], problem.create_objective(config.training)
    lacks_hessian = isinstance(objective, AnalyticFunction) and objective.hessian is None
    excludes_newton = lacks_hessian or objective.parameter_count > MAX_NEWTON_PARAMETERS
    for key, optimizer in OPTIMIZERS.items():
        if key == config.training.optimizer or (optimizer.uses_hessian and excludes_newton):
            continue
        try:
            rivals.append(config.apply_settings({"optimizer": key, "mode": config.training.mode}))
        except DescentLabError:  # It does not support this loss, penalty or mode.
            continue
    return rivals
