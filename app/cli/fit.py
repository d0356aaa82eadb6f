"""`descentlab fit`: the Descent tab's run, without a window."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from descentlab.app.api.optimizer_race import tune_optimizers
from descentlab.app.api.run_comparison import (
    ComparisonRequest,
    ProblemCache,
    RunComparison,
    apply_automatic_rate,
    compute_comparison,
    resize_start,
    select_run_backend,
)
from descentlab.app.cli import figures
from descentlab.app.cli.fit_options import (
    RACE_ALL,
    RACE_SEEDS,
    add_arguments,
    load_base_state,
    reject_unused_settings,
)
from descentlab.app.cli.fit_report import FitReport
from descentlab.app.cli.output_options import save_and_report
from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.progress_bar import (
    ProgressFactory,
    show_progress,
    show_reading_progress,
    show_saving_progress,
)
from descentlab.app.cli.setting_options import read_setting_options
from descentlab.app.cli.table_options import print_warnings
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.console import print_json
from descentlab.core.descent.analysis.rate_search import (
    SWEEP_RATE_COUNT,
    LearningRateSweep,
    sweep_learning_rates,
)
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.loop import get_initial_parameters
from descentlab.core.descent.training.run import Run
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress, current_progress
from descentlab.data.experiments.descent_edits import apply_settings
from descentlab.data.experiments.descent_state import MAX_PINNED_RUNS, DescentState, TableData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import is_experiment, load_experiment
from descentlab.data.experiments.network_edits import (
    apply_model_change,
    get_opening_values,
    list_seed_rivals,
)
from descentlab.data.output_paths import check_output_path
from descentlab.data.table import Table

__all__ = [
    "add_arguments",
    "check_output_paths",
    "compute_and_export",
    "compute_fit",
    "export_run",
    "run_command",
]

_CODE_SUFFIXES = (".py", ".ipynb")


def run_command(args: Namespace) -> int:
    report = compute_and_export(args)
    if args.json:
        print_json(report.to_json())
    else:
        print(report.to_text())
    return 0


def compute_and_export(args: Namespace, checked_run: str = "") -> FitReport:
    """Train the runs of `args`, check the printed run `checked_run` if any, and write the files."""
    output_paths = [*args.export, *([args.save] if args.save else [])]
    check_output_paths(output_paths, [args.file])
    figure_options = figures.read_figure_options(args, figures.DESCENT_PANELS.get(args.panel))
    if args.torch and not any(path.suffix.lower() in _CODE_SUFFIXES for path in args.export):
        raise UsageError(_("--torch needs --export with a .py or .ipynb file."))
    with show_reading_progress(args.file):
        state = load_base_state(args)
        # A saved experiment also has a layout, and may have a Classifiers tab.
        is_loaded = bool(output_paths) and is_experiment(args.file)
        experiment = load_experiment(args.file) if is_loaded else Experiment(state)
    check_output_paths(output_paths, [each.table for each in experiment.user_table_states])
    state, report = compute_fit(state, args, checked_run)
    if args.save is not None:
        save_and_report(replace(experiment, descent=state), args.save)
    for path in args.export:
        with show_saving_progress(path):
            if path.suffix.lower() in figures.FIGURE_SUFFIXES:
                figures.export_run_figure(
                    state, report.comparison, experiment.descent_layout, figure_options, path
                )
            else:
                export_run(report.comparison, path, args)
    if isinstance(state.source, TableData):
        print_warnings(state.source.table)
    return report


def compute_fit(
    state: DescentState,
    args: Namespace,
    checked_run: str = "",
    track_progress: ProgressFactory = show_progress,
) -> tuple[DescentState, FitReport]:
    """Return `state` with the settings of `args`, and its runs. It prints and writes nothing."""
    changes = [options for options in args.race if isinstance(options, Namespace)]
    for options in (args, *changes):
        reject_unused_settings(state, options)
    problems = ProblemCache(ComparisonRequest(state))
    is_iris = args.file is None and args.function is None and args.data in (None, "iris")
    selects_rate = not (is_iris or args.preset or is_experiment(args.file))
    if (opened := _open_model(state, args)) is not state:
        state, selects_rate = opened, True
    with track_progress(_("Preparing the run…")):
        config = _apply_options(state.run_config, args, problems, selects_rate)
        selects_rate = selects_rate and args.rate is None
        if checked_run and selects_rate:  # The user's code cannot know an automatic rate.
            from descentlab.app.api.run_check import apply_inferred_rate

            problem = problems.get_problem(config.preprocessing)
            config = replace(
                config, training=apply_inferred_rate(checked_run, problem, config.training)
            )
        pinned = [
            *state.pinned_runs,
            *(_apply_options(config, each, problems, selects_rate) for each in changes),
        ]
    if RACE_ALL in args.race:
        with track_progress(_("Trying learning rates…")) as progress:
            problem = problems.get_problem(config.preprocessing)
            tuned, *rivals = tune_optimizers(problem, config, progress)
        config = tuned if args.rate is None else config
        pinned += rivals
    if RACE_SEEDS in args.race:
        if not config.training.is_network:
            raise UsageError(_("--race seeds needs a network (see --hidden)."))
        pinned += list_seed_rivals(config)
    if len(pinned) > MAX_PINNED_RUNS:
        message = _("--race makes {count} pinned runs here, and the limit is {limit}.")
        raise UsageError(message.format(count=len(pinned), limit=MAX_PINNED_RUNS))
    state = replace(state.replace_run_config(config), pinned_runs=tuple(pinned))
    if args.panel == "race" and not (pinned or state.view.shows_both_modes):
        raise UsageError(_("--panel race needs more than one run (see --race)."))
    state = replace(state, checked_run=checked_run or state.checked_run)
    view = replace(state.view, shows_both_modes=False)
    request = ComparisonRequest(replace(state, view=view, checked_run=checked_run))
    with track_progress(_("Training…")) as progress:
        comparison = compute_comparison(request, progress, problems)
    if isinstance(comparison.check, DescentLabError):
        raise comparison.check
    sweep = None
    if args.rate_map:
        with track_progress(_("Trying learning rates…")) as progress:
            sweep = _sweep_rates(comparison.current.run, progress)
    if args.hessian:
        state = replace(state, view=replace(state.view, shows_hessian=True))
    return state, FitReport(comparison, sweep, args.hessian)


def check_output_paths(paths: list[Path], inputs: list[Table | Path | None]) -> None:
    for path in paths:
        check_output_path(path, inputs)


def _open_model(state: DescentState, args: Namespace) -> DescentState:
    """Return `state` as the window opens the model of `args`, if that is another one.

    With `--rate`, the training keeps the options' defaults, on which a rate's effect depends.
    """
    specs = RunConfig.get_specs().values()
    model = read_setting_options(args, specs, state.run_config.get_values()).get("model")
    if model in (None, state.training.model):
        return state
    values = apply_model_change(state, {"model": model})
    if args.line_search:  # It does not apply to Adam.
        values.pop("optimizer", None)
    if args.rate is not None:
        kept_keys = get_opening_values(state.source, "network")
        values = {key: value for key, value in values.items() if key not in kept_keys}
    return apply_settings(state, values)


def _apply_options(
    config: RunConfig, args: Namespace, problems: ProblemCache, selects_rate: bool
) -> RunConfig:
    """Return `config` with the options in `args`. `selects_rate` applies without `--rate`."""
    values = read_setting_options(args, RunConfig.get_specs().values(), config.get_values())
    edited = config.apply_settings(values)
    problem = problems.get_problem(edited.preprocessing)
    training = edited.training if "start" in values else resize_start(problem, edited.training)
    get_initial_parameters(problem.create_objective(training), training)  # Checks the length.
    was_newton = OPTIMIZERS[config.training.optimizer].uses_hessian
    is_newton = OPTIMIZERS[training.optimizer].uses_hessian
    starts_search = training.uses_line_search and not config.training.uses_line_search
    if "rate" not in values and (selects_rate or starts_search or was_newton != is_newton):
        training = apply_automatic_rate(problem, training, Progress())
    return replace(edited, training=training)


def _sweep_rates(run: Run, progress: Progress) -> LearningRateSweep:
    backend = select_run_backend(run.objective, run.config, progress, SWEEP_RATE_COUNT)
    if (sweep := sweep_learning_rates(run.objective, run.config, backend, progress)) is None:
        raise UsageError(_("This problem is too large for a rate map. Use fewer rows or features."))
    return sweep


def export_run(comparison: RunComparison, path: Path, args: Namespace) -> None:
    """Write the steps or the code, by the suffix of `path`."""
    if path.suffix.lower() == ".csv":
        from descentlab.app.export.run_steps import export_steps

        export_steps(comparison.current, path, current_progress.get(), args.csv_format)
    elif args.torch:
        from descentlab.app.export.torch_code import export_torch_code

        export_torch_code(comparison.current, path)
    else:
        from descentlab.app.export.run_code import export_code

        export_code(
            comparison.current, path, comparison.state.threshold, comparison.trained_runs[1:]
        )
