"""From a `DescentState` to its runs and their analyses, reusing what has not changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from descentlab.app.runtime.kernel_cache import load_network_backend, select_backend
from descentlab.core.dataset import Dataset
from descentlab.core.descent.analysis.rate_estimates import estimate_exponent_range
from descentlab.core.descent.analysis.rate_search import select_initial_learning_rate
from descentlab.core.descent.analysis.run_analysis import RunAnalysis, analyze_run
from descentlab.core.descent.config import (
    MAX_EPOCHS,
    PreprocessingConfig,
    RunConfig,
    TrainingConfig,
)
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND, KernelBackend
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import (
    DataProblem,
    FunctionProblem,
    Problem,
    build_problem,
)
from descentlab.core.descent.training.loop import count_epoch_operations
from descentlab.core.descent.training.replay import Replay
from descentlab.core.descent.training.report_timer import ReportTimer
from descentlab.core.descent.training.run import Run, run_optimization
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import (
    MAX_PINNED_RUNS,
    DescentState,
    load_dataset,
    resize_weights,
)
from descentlab.data.experiments.function_source import FunctionSource

if TYPE_CHECKING:
    from descentlab.core.descent.check.result import RunCheck
    from descentlab.core.descent.objectives.formula_function import FormulaFunction

CURRENT_SLOT, OTHER_MODE_SLOT = 0, MAX_PINNED_RUNS + 1  # The pinned runs' slots lie between.
CHECKED_SLOT = OTHER_MODE_SLOT + 1  # The weights that the user's own code printed.
_SLOW_ANALYSIS_ELEMENTS = 20_000  # With a larger design matrix, a run is shown before its analysis.
_SLOW_NETWORK_ELEMENTS = 300_000


@dataclass(frozen=True, eq=False)
class ComparedRun:
    slot: int  # Determines its color and marker.
    problem: Problem
    replay: Replay
    analysis: RunAnalysis | None = None  # None while the run or its optimum is being computed.

    @property
    def run(self) -> Run:
        return self.replay.run

    @property
    def data_problem(self) -> DataProblem:
        """The problem, for code that applies only to data."""
        assert isinstance(self.problem, DataProblem)
        return self.problem

    @property
    def risk(self) -> EmpiricalRisk:
        """The objective, for code that applies only to data."""
        assert isinstance(self.run.objective, EmpiricalRisk)
        return self.run.objective

    @property
    def function(self) -> FormulaFunction:
        """The objective, for code that applies only to a formula."""
        assert isinstance(self.problem, FunctionProblem)
        return cast("FormulaFunction", self.run.objective)

    @property
    def config(self) -> RunConfig:
        return RunConfig(self.problem.config, self.run.config)


@dataclass(frozen=True, eq=False)
class RunComparison:
    state: DescentState  # With an automatic rate replaced by the selected number.
    diagnostics: tuple[object, ...]  # From the preparation of the dataset.
    rate_exponents: tuple[int, int]  # The range of the learning-rate slider, as powers of ten.
    runs: tuple[ComparedRun, ...] = ()  # The current run first.
    is_complete: bool = False
    check: RunCheck | DescentLabError | None = None  # Of `state.checked_run`, once it is known.

    @property
    def trained_runs(self) -> tuple[ComparedRun, ...]:
        """`runs` without the user's printed one, which no settings reproduce."""
        return tuple(each for each in self.runs if each.slot != CHECKED_SLOT)

    @property
    def current(self) -> ComparedRun:
        return self.runs[0]


@dataclass(frozen=True)
class ComparisonRequest:
    state: DescentState
    previous: RunComparison | None = None  # Its problems, runs and optima are reused.
    freezes_scaling: bool = False  # Keep `previous`'s standardization, as while painting.

    @property
    def cache_key(self) -> tuple[object, ...]:
        """The inputs that determine the runs."""
        state = self.state
        flags = state.view.shows_both_modes, state.is_rate_automatic, self.freezes_scaling
        return state.source, state.run_config, state.pinned_runs, state.checked_run, *flags


class ProblemCache:
    """Builds one `Problem` for each preprocessing, so that runs on it have equal objectives."""

    def __init__(self, request: ComparisonRequest) -> None:
        previous, self._source = request.previous, request.state.source
        known = {each.problem.config: each.problem for each in previous.runs} if previous else {}
        self._fitted = known if request.freezes_scaling else {}
        self._problems: dict[PreprocessingConfig, Problem] = {}
        self._dataset: Dataset | None = None
        self.diagnostics: tuple[object, ...] = ()  # Known once a problem has been requested.
        if previous is not None and previous.state.source == self._source:
            self._problems, self.diagnostics = dict(known), previous.diagnostics
            if isinstance(problem := previous.current.problem, DataProblem):
                self._dataset = problem.dataset

    def get_problem(self, config: PreprocessingConfig) -> Problem:
        if config not in self._problems:
            self._problems[config] = self._build_problem(config)
        return self._problems[config]

    def _build_problem(self, config: PreprocessingConfig) -> Problem:
        if isinstance(self._source, FunctionSource):
            return FunctionProblem(config, self._source.load_function())
        if self._dataset is None:
            self._dataset, self.diagnostics = load_dataset(self._source)
        fitted = self._fitted.get(config)
        return build_problem(
            self._dataset, config, fitted if isinstance(fitted, DataProblem) else None
        )


def get_other_mode(config: TrainingConfig) -> TrainingConfig | None:
    """Return `config` with SGD in place of batch mode or vice versa, if its optimizer allows."""
    if OPTIMIZERS[config.optimizer].uses_hessian:
        return None
    return replace(config, mode="sgd" if config.mode == "batch" else "batch")


def resize_start(problem: Problem, config: TrainingConfig) -> TrainingConfig:
    """Return `config` with as many starting weights as `problem` has, if it gives any."""
    if not (weights := config.initial_weights):
        return config
    count = problem.create_objective(config).parameter_count
    if len(weights) == count:
        return config
    if config.is_network:  # Padding would move every weight's meaning.
        return replace(config, initial_weights=())
    return replace(config, initial_weights=resize_weights(weights, count))


def select_run_backend(
    objective: Objective, config: TrainingConfig, progress: Progress, run_count: int = 1
) -> KernelBackend:
    """Return the backend that finishes `run_count` such runs soonest."""
    if objective.step_overhead:
        return INTERPRETED_BACKEND
    if config.is_network:
        return load_network_backend(progress)
    operations = count_epoch_operations(objective, config) * config.epochs
    return select_backend(run_count * operations, progress)


def apply_automatic_rate(
    problem: Problem, config: TrainingConfig, progress: Progress
) -> TrainingConfig:
    """Return `config` with a learning rate that a trial run has verified."""
    objective = problem.create_objective(config)
    backend = select_run_backend(objective, config, progress, run_count=2)  # The trial and the run.
    rate = select_initial_learning_rate(objective, config, backend, progress)
    return replace(config, learning_rate=rate)


def compute_comparison(
    request: ComparisonRequest, progress: Progress, problems: ProblemCache | None = None
) -> RunComparison:
    """Train and analyze each run of `request`. `progress` receives incomplete comparisons."""
    state, problems = request.state, problems or ProblemCache(request)
    problem = problems.get_problem(state.preprocessing)
    if state.is_rate_automatic:
        selected = apply_automatic_rate(problem, resize_start(problem, state.training), progress)
        training = replace(state.training, learning_rate=selected.learning_rate)
        state = replace(state, training=training, is_rate_automatic=False)
    configs = dict(enumerate((state.run_config, *state.pinned_runs)))
    shows_both_modes = state.view.shows_both_modes and state.has_setting("mode")
    if shows_both_modes and (other_mode := get_other_mode(state.training)):
        configs[OTHER_MODE_SLOT] = RunConfig(state.preprocessing, other_mode)
    training = resize_start(problem, state.training)
    if training.is_network:  # Even its gradient needs them.
        load_network_backend(progress)
    exponents = estimate_exponent_range(problem.create_objective(training), training)
    comparison = RunComparison(state, problems.diagnostics, exponents)
    runs: list[ComparedRun] = []

    def report_run(slot: int, problem: Problem, fraction: float, run: Run) -> None:
        unfinished = replace(comparison, runs=(*runs, ComparedRun(slot, problem, Replay(run))))
        progress.report((len(runs) + fraction) / len(configs), unfinished)

    timer = ReportTimer()
    for slot, config in configs.items():
        timer.pending_run_count = len(configs) - len(runs) - 1
        problem = problems.get_problem(config.preprocessing)
        known = (*runs, *(request.previous.trained_runs if request.previous else ()))
        training = resize_start(problem, config.training)
        report = partial(report_run, slot, problem)
        compared = _compute_run(problem, training, known, progress, report, timer)
        runs.append(replace(compared, slot=slot))
    comparison = replace(comparison, runs=tuple(runs))
    if state.checked_run:
        comparison = _add_check(comparison, request.previous, progress)
    return replace(comparison, is_complete=True)


def _add_check(
    comparison: RunComparison, previous: RunComparison | None, progress: Progress
) -> RunComparison:
    """Return `comparison` with the check of its state's printed run, and that run's path."""
    from descentlab.app.api.run_check import PrintedReplay, check_history  # Not needed at launch.

    current, text, shown = comparison.current, comparison.state.checked_run, comparison
    if (
        previous
        and previous.state.checked_run == text
        and previous.current.problem is current.problem
    ):
        shown = replace(
            comparison, runs=comparison.runs + previous.runs[len(previous.trained_runs) :]
        )
        if previous.current.run is current.run and previous.check is not None:
            return replace(shown, check=previous.check)
    progress.report(0.99, shown)  # A check can take longer than a slider's move allows.
    try:
        check = check_history(text, current.problem, current.run.config, progress)
    except DescentLabError as error:
        return replace(comparison, check=error.with_traceback(None))
    is_too_long = check.reading.steps[-1] > MAX_EPOCHS * current.run.steps_per_epoch
    if check.reading.loss_scale is not None or check.reading.is_final or is_too_long:
        return replace(comparison, check=check)
    replay = PrintedReplay(check, current.run)
    optimum = current.analysis.optimum if current.analysis else None
    analysis = analyze_run(replay.run, progress.create_child(None), optimum)
    printed = ComparedRun(CHECKED_SLOT, current.problem, replay, analysis)
    return replace(comparison, runs=(*comparison.runs, printed), check=check)


def _compute_run(
    problem: Problem,
    config: TrainingConfig,
    known: Sequence[ComparedRun],
    progress: Progress,
    report_run: Callable[[float, Run], None],
    timer: ReportTimer,
) -> ComparedRun:
    objective, optimum = problem.create_objective(config), None
    for each in known:
        if each.analysis is not None and each.run.objective == objective:
            optimum = each.analysis.optimum
            if each.run.config == config:
                return each
    backend = select_run_backend(objective, config, progress)
    test_objective = problem.create_test_objective(config)
    run = run_optimization(
        objective, config, backend, progress.create_child(report_run), test_objective, timer
    )
    slow_size = _SLOW_NETWORK_ELEMENTS if config.is_network else _SLOW_ANALYSIS_ELEMENTS
    if optimum is None and objective.sample_count * objective.parameter_count > slow_size:
        report_run(1.0, run)
    # A network's analysis reports, without a partial result, if it is about to take long.
    progress = progress.create_child(lambda _fraction, _partial: report_run(1.0, run))
    return ComparedRun(CURRENT_SLOT, problem, Replay(run), analyze_run(run, progress, optimum))
