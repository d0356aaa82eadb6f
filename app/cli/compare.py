"""`descentlab compare`: the Classifiers tab's numbers, without a window."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import astuple, replace
from pathlib import Path

from descentlab.app.api import comparison_tasks as tasks
from descentlab.app.api.comparison_planning import (
    add_validations,
    compute_snapshot,
    needs_cross_validation,
)
from descentlab.app.api.task_runner import run_tasks
from descentlab.app.cli import figures
from descentlab.app.cli.compare_json import serialize_comparison
from descentlab.app.cli.compare_text import format_comparison
from descentlab.app.cli.model_options import (
    add_model_options,
    add_test_table_options,
    apply_model_options,
    apply_test_table_options,
)
from descentlab.app.cli.output_options import add_csv_format_option, save_and_report
from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.progress_bar import (
    ProgressFactory,
    show_progress,
    show_reading_progress,
    show_saving_progress,
)
from descentlab.app.cli.reading_options import reject_reading_options
from descentlab.app.cli.setting_options import add_setting_options, read_setting_options
from descentlab.app.cli.table_options import (
    add_split_column_options,
    add_table_options,
    apply_split_column_options,
    load_table_and_selection,
    print_warnings,
)
from descentlab.app.export.comparison import export_comparison, get_export_kind
from descentlab.app.export.figure_options import IMAGE_SUFFIXES
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import (
    format_number,
    parse_number,
)
from descentlab.app.runtime.console import print_json
from descentlab.core.dataset import Task
from descentlab.core.errors import DescentLabError, OutOfRangeError, UnknownChoiceError
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.search_grid import (
    GRID_SIZE_BOUNDS,
    GRID_VALUE_BOUNDS,
    LogRange,
    SearchGrid,
)
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.comparison_state import TASKS, ComparisonState, create_state
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    is_experiment,
    load_comparison_state,
    load_experiment,
)
from descentlab.data.experiments.tab_layout import TabLayout
from descentlab.data.output_paths import check_output_path
from descentlab.data.selection import prepare_dataset
from descentlab.data.selection.config import parse_class


def add_arguments(parser: ArgumentParser) -> None:
    add_table_options(parser)
    add_split_column_options(parser)
    add_test_table_options(parser)
    parser.add_argument(
        "--task",
        choices=[task.value for task in TASKS],
        help=_("tell two classes apart, or all of them (by default, as the target has)"),
    )
    add = parser.add_argument_group(_("protocol")).add_argument
    add(
        "--models",
        type=_parse_models,
        metavar=",".join(ESTIMATORS),
        help=_("the models to compare; the baseline is always among them"),
    )
    add_setting_options(add, EvaluationConfig.collect_specs("protocol").values())

    add_model_options(parser)

    add, grid = parser.add_argument_group(_("SVM search")).add_argument, SearchGrid()
    for name, default in (("C", grid.c_range), ("gamma", grid.gamma_range)):
        description = _("values of {setting} ({default})").format(
            setting=name, default=":".join(f"{value:g}" for value in astuple(default))
        )
        add(f"--{name.lower()}", type=_parse_log_range, metavar="LOW:HIGH:N", help=description)
    add_setting_options(add, EvaluationConfig.collect_specs("search").values())

    add = parser.add_argument_group(_("probabilities")).add_argument
    add_setting_options(add, EvaluationConfig.collect_specs("decision").values())
    add(
        "--threshold-class",
        metavar="CLASS",
        help=_("of several classes, the one that the threshold applies to (the rarest)"),
    )

    add = parser.add_argument_group(_("output")).add_argument
    add_setting_options(add, EvaluationConfig.collect_specs("summary").values())
    add(
        "--explain", action="store_true", help=_("also give odds ratios and permutation importance")
    )
    add("--learning-curve", action="store_true", help=_("also say whether more rows would help"))
    add(
        "--save",
        type=_parse_experiment_path,
        metavar="X.descent",
        help=_("save the experiment, with the rows in use, for the window or for predict"),
    )
    add(
        "--export",
        type=_parse_export_path,
        action="append",
        default=[],
        metavar="FILE",
        help=_(
            "write a figure (.png, .svg, .pdf), a report (.html), code (.py, .ipynb), the results "
            "(.csv) or, if the name ends in predictions.csv, the predictions; may be repeated"
        ),
    )
    add_csv_format_option(parser)
    figures.add_figure_options(parser, figures.PAGES_BY_PANEL, figures.PANELS_BY_PAGE)


def _parse_models(text: str) -> tuple[str, ...]:
    try:
        return EvaluationConfig(
            models=tuple(name.strip().lower() for name in text.split(","))
        ).models
    except UnknownChoiceError:
        message = _("“{text}” is not a list of models from: {known}")
        raise ArgumentTypeError(message.format(text=text, known=", ".join(ESTIMATORS))) from None


def _parse_log_range(text: str) -> LogRange:
    try:
        lowest, highest, steps = text.split(":")
        return LogRange(parse_number(lowest), parse_number(highest), int(steps))
    except ValueError, OutOfRangeError:
        message = _(
            "“{text}” is not LOW:HIGH:N, with rising values from {lowest} to {highest} "
            "and N up to {steps}"
        )
        lowest, highest = map(format_number, GRID_VALUE_BOUNDS)
        raise ArgumentTypeError(
            message.format(text=text, lowest=lowest, highest=highest, steps=GRID_SIZE_BOUNDS[1])
        ) from None


def _parse_export_path(text: str) -> Path:
    if get_export_kind(Path(text)) is None and Path(text).suffix.lower() not in IMAGE_SUFFIXES:
        message = _("“{name}” must end in .png, .svg, .pdf, .html, .csv, .py or .ipynb")
        raise ArgumentTypeError(message.format(name=text))
    return Path(text)


def _parse_experiment_path(text: str) -> Path:
    if not is_experiment(Path(text)):
        raise ArgumentTypeError(_("“{name}” must end in .descent").format(name=text))
    return Path(text)


def run_command(args: Namespace) -> int:
    figure_options = figures.read_figure_options(args, args.panel)
    with show_reading_progress(args.file):
        state = load_state(args)
    for path in args.export:
        check_output_path(path, [args.file, state.table, state.test_table])
    if args.save is not None:
        check_output_path(args.save)
    snapshot = compute_results(state, args)
    if args.save is not None:
        save_and_report(create_experiment(state, args), args.save)
    for path in args.export:
        if (kind := get_export_kind(path)) is not None:
            with show_saving_progress(path):
                export_comparison(snapshot, kind, path, args.csv_format)
    if figure_paths := [path for path in args.export if get_export_kind(path) is None]:
        with show_saving_progress(figure_paths[0]):
            figures.export_comparison_figures(
                state, _load_layout(args), figure_options, figure_paths
            )
    print_warnings(state.table)
    if args.json:
        print_json(serialize_comparison(snapshot))
    else:
        print(format_comparison(snapshot))
    return 0


def compute_results(
    state: ComparisonState, args: Namespace, track_progress: ProgressFactory = show_progress
) -> ComparisonSnapshot:
    with track_progress(_("Fitting the models…")) as progress:
        snapshot = compute_snapshot(state, progress)
    with track_progress(_("Cross-validating…")) as progress:
        snapshot = _cross_validate(snapshot, progress)
    comparison, results = snapshot.comparison, snapshot.comparison.candidates
    if args.explain:
        with track_progress(_("Shuffling features…")) as progress:
            shuffles = [tasks.create_importance_task(result, comparison) for result in results]
            snapshot = replace(snapshot, importances=run_tasks(shuffles, progress))
    if args.learning_curve:
        with track_progress(_("Refitting on fewer rows…")) as progress:
            refits = [tasks.create_learning_curve_task(result, comparison) for result in results]
            snapshot = replace(snapshot, learning_curves=run_tasks(refits, progress))
    return snapshot


def create_experiment(state: ComparisonState, args: Namespace) -> Experiment:
    """A saved experiment that was the input keeps its other tab, its layout and its scenes."""
    experiment = Experiment(classifiers=state, tab="classifiers")
    if is_experiment(args.file):
        experiment = replace(load_experiment(args.file), classifiers=state, tab="classifiers")
    return experiment


def _cross_validate(snapshot: ComparisonSnapshot, progress: Progress) -> ComparisonSnapshot:
    """Unless it is required, a small table is cross-validated only where its classes allow it."""
    comparison, config = snapshot.comparison, snapshot.comparison.config
    if not needs_cross_validation(comparison):
        return snapshot
    validations = [
        tasks.create_cross_validation_task(model, comparison.split, config)
        for model in config.all_models
    ]
    try:
        return add_validations(snapshot, run_tasks(validations, progress))
    except DescentLabError:
        if config.summary.requires_cross_validation:
            raise
        return snapshot


def _find_class(state: ComparisonState, text: str) -> str:
    names = prepare_dataset(state.table, state.selection).dataset.class_names
    if len(names) == 2:
        raise UsageError(_("With two classes, choose the threshold's class with --positive."))
    return parse_class(state.table.get_column(state.selection.target), text)


def _load_layout(args: Namespace) -> TabLayout:
    if args.page is None and is_experiment(args.file):
        return load_experiment(args.file).classifiers_layout
    return TabLayout(args.page)


def load_state(args: Namespace) -> ComparisonState:
    """Return the tab's initial state for `args.file`, with the given options applied."""
    if args.file is None or is_experiment(args.file):
        reject_reading_options(args)
    if is_experiment(args.file):
        if any((args.target, args.positive, args.negative, args.features, args.missing, args.task)):
            raise UsageError(_("A saved experiment has its own target and features."))
        state = load_comparison_state(args.file)
    else:
        allowed_tasks = TASKS if args.task is None else (Task(args.task),)
        state = create_state(*load_table_and_selection(args, "apgar_simulated", allowed_tasks))

    config, groups = state.config, ("protocol", "search", "decision", "summary")
    specs = [spec for group in groups for spec in EvaluationConfig.collect_specs(group).values()]
    values = read_setting_options(args, specs, config.collect_values())
    if args.threshold_class is not None:
        values["threshold_class"] = _find_class(state, args.threshold_class)
    grid = replace(
        config.grid,
        c_range=args.c or config.grid.c_range,
        gamma_range=args.gamma or config.grid.gamma_range,
    )
    try:
        config = replace(config, grid=grid, models=args.models or config.models).apply_settings(
            values
        )
    except OutOfRangeError as error:
        raise replace(error, setting=error.setting.replace("_", "-")) from None
    selection = apply_split_column_options(args, state.table, state.selection)
    config = apply_model_options(args, config)
    return apply_test_table_options(args, replace(state, selection=selection, config=config))
