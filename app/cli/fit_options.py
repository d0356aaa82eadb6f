"""The options of `descentlab fit`, and the state of the Descent tab that they describe."""

import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from descentlab.app.cli.figures import DESCENT_PANELS, FIGURE_SUFFIXES, add_figure_options
from descentlab.app.cli.output_options import add_csv_format_option
from descentlab.app.cli.parser import LocalizedParser, UsageError
from descentlab.app.cli.reading_options import read_input_table, reject_reading_options
from descentlab.app.cli.setting_options import (
    add_setting_options,
    format_option,
    read_setting_options,
)
from descentlab.app.cli.table_options import add_table_options, load_table_and_selection
from descentlab.app.messages.i18n import _
from descentlab.core.dataset import Task
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.losses import LOSSES
from descentlab.data.datasets.builtin import BUILTINS
from descentlab.data.datasets.functions import NAMED_FUNCTIONS
from descentlab.data.datasets.generators import GENERATORS
from descentlab.data.experiments.descent_edits import adapt_to_task
from descentlab.data.experiments.descent_state import (
    DESCENT_TASKS,
    DataSource,
    DescentState,
    GeneratedData,
    create_table_source,
    sort_binary_features_last,
)
from descentlab.data.experiments.experiment_file import is_experiment, load_descent_state
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.presets.catalog import PRESETS

RACE_ALL, RACE_SEEDS = "all", "seeds"
_EXPORT_SUFFIXES = (".py", ".ipynb", ".csv", *FIGURE_SUFFIXES)
_GENERATOR_SPECS = [spec for spec in GeneratedData.get_specs().values() if spec.group]
_TABLE_OPTIONS = ("target", "positive", "negative", "features", "missing", "all_features")


def add_arguments(parser: ArgumentParser) -> None:
    add_table_options(parser)
    add_option = parser.add_argument_group(_("data")).add_argument
    add_option(
        "--task",
        choices=[task.value for task in Task],
        help=_("by default it follows the target: two classes, more classes or a number"),
    )
    add_option(
        "--all-features", action="store_true", help=_("use every usable column, not only two")
    )
    add_option(
        "--data",
        choices=[*BUILTINS, *GENERATORS],
        metavar="NAME",
        help=_("in place of FILE, one of: {names}").format(names=", ".join(BUILTINS + GENERATORS)),
    )
    add_setting_options(add_option, _GENERATOR_SPECS)
    add_option(
        "--function",
        metavar="NAME|FORMULA",
        help=_("in place of data, a formula such as “x^2 + 2y^2”, or one of: {names}").format(
            names=", ".join(NAMED_FUNCTIONS)
        ),
    )
    add_option(
        "--preset",
        choices=PRESETS,
        metavar="NAME",
        help=_("a textbook example, with its published numbers: {names}").format(
            names=", ".join(PRESETS)
        ),
    )
    add_run_options(parser)

    add_option = parser.add_argument_group(_("output")).add_argument
    add_setting_options(add_option, [DescentState.get_specs()["threshold"]])
    add_option(
        "--race",
        type=_parse_race_options,
        action="append",
        default=[],
        metavar="CHANGES",
        help=_(
            "also run with these changes, such as optimizer=adam,rate=0.1; up to six times; "
            "“all” races every optimizer at a tuned rate, and “seeds” five seeds of a network"
        ),
    )
    add_option("--rate-map", action="store_true", help=_("also give the final loss at 121 rates"))
    add_option(
        "--hessian", action="store_true", help=_("also give the final Hessian's eigenvalues")
    )
    add_option(
        "--save", type=_parse_experiment_path, metavar="X.descent", help=_("save the experiment")
    )
    add_option(
        "--export",
        type=_parse_export_path,
        action="append",
        default=[],
        metavar="FILE",
        help=_(
            "write code (.py, .ipynb), the steps (.csv), the panels (.png, .svg, .pdf) or the"
            " animation (.gif, .html); may be repeated"
        ),
    )
    add_option(
        "--torch", action="store_true", help=_("write a network's code for PyTorch, not for NumPy")
    )
    add_csv_format_option(parser)
    add_figure_options(parser, DESCENT_PANELS)


def add_run_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(_("descent"))
    add_setting_options(group.add_argument, RunConfig.get_specs().values())


def _parse_race_options(text: str) -> Namespace | str:
    if text.strip().lower() in (RACE_ALL, RACE_SEEDS):
        return text.strip().lower()
    parser = LocalizedParser("descentlab fit", add_help=False)
    add_run_options(parser)
    if text.lstrip().startswith("--"):
        return parser.parse_args(shlex.split(text))
    # A comma before a digit belongs to a number or to the list of starting weights.
    return parser.parse_args([f"--{each.strip()}" for each in re.split(r",(?=\s*[a-z])", text)])


def _parse_export_path(text: str) -> Path:
    return _parse_path(text, _EXPORT_SUFFIXES)


def _parse_experiment_path(text: str) -> Path:
    return _parse_path(text, (".descent",))


def _parse_path(text: str, suffixes: tuple[str, ...]) -> Path:
    if Path(text).suffix.lower() not in suffixes:
        template = _("“{name}” must end in one of: {suffixes}")
        raise ArgumentTypeError(template.format(name=text, suffixes=", ".join(suffixes)))
    return Path(text)


def _reject_options(args: Namespace, options: Iterable[str], reason: str) -> None:
    """Raise `UsageError` with `reason` if one of `options`, which would be ignored, is given."""
    for name in options:
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise UsageError(reason.format(option=format_option(name)))


def load_base_state(args: Namespace) -> DescentState:
    """Return the data of `args`, with a saved experiment's settings or the defaults."""
    if args.file is None or is_experiment(args.file):
        reject_reading_options(args)
    if args.file is not None:
        _reject_options(args, ["data", "function"], _("{option} cannot be used with a FILE."))
    if args.function is not None:
        reason = _("{option} applies only to data, not to a function.")
        _reject_options(args, ["data", *_TABLE_OPTIONS], reason)
    if args.data not in GENERATORS:
        keys = [spec.key for spec in _GENERATOR_SPECS]
        _reject_options(args, keys, _("{option} applies only to generated data (see --data)."))
    if args.data in GENERATORS or is_experiment(args.file):
        _reject_options(args, _TABLE_OPTIONS, _("{option} applies only to a table."))
    if args.preset is not None:
        state = _load_preset(args)
    elif is_experiment(args.file):
        state = load_descent_state(args.file)
    else:
        state = DescentState(source=_load_source(args))
    if args.task not in (None, state.task):
        message = _("These data have the task “{task}”, which --task cannot change.")
        raise UsageError(message.format(task=state.task))
    if state.task != Task.BINARY:
        _reject_options(args, ["threshold"], _("{option} applies only to two classes."))
    state = adapt_to_task(state)
    return state if args.threshold is None else replace(state, threshold=args.threshold)


def _load_preset(args: Namespace) -> DescentState:
    preset, reason = PRESETS[args.preset], _("{option} cannot be used with --preset.")
    _reject_options(args, ["data", "function", *_TABLE_OPTIONS], reason)
    if args.file is None:
        return preset.create_state()
    if preset.user_file is None:
        raise UsageError(
            _("The preset “{key}” has its own data, and takes no FILE.").format(key=preset.key)
        )
    return preset.create_state(read_input_table(args))


def _list_tasks(args: Namespace) -> tuple[Task, ...]:
    """Return the tasks among which a table's target decides: `--task`, or those of `--loss`."""
    if args.task is not None:
        return (Task(args.task),)
    return DESCENT_TASKS if args.loss is None else LOSSES[args.loss].tasks


def reject_unused_settings(state: DescentState, args: Namespace) -> None:
    """Raise `UsageError` if `args` gives a run's setting that does not suit `state`'s source."""
    keys = [key for key in (*RunConfig.get_specs(), "threshold") if key in args]
    if isinstance(state.source, FunctionSource):
        reason = _("{option} applies only to data, not to a function.")
    else:
        reason = _("{option} applies only to a function (see --function).")
    defaults = RunConfig().get_values()
    given_keys = [key for key in keys if getattr(args, key) not in (None, defaults.get(key))]
    for key in given_keys:
        if not state.has_setting(key):
            raise UsageError(reason.format(option=format_option(key)))
    if isinstance(state.source, FunctionSource) and args.start is not None:
        names = state.source.load_function().variable_names
        if len(args.start) != len(names):
            message = _("--start needs one number for each variable: {names}.")
            raise UsageError(message.format(names=", ".join(names)))


def _load_source(args: Namespace) -> DataSource:
    if isinstance(args.function, FunctionSource):  # From the Python API.
        return args.function
    if args.function is not None:
        return FunctionSource(args.function)
    if args.data in GENERATORS:
        values = read_setting_options(args, _GENERATOR_SPECS, {})
        class_count = 3 if _list_tasks(args) == (Task.MULTICLASS,) else 2
        generated = GeneratedData(shape=args.data, class_count=class_count).replace_values(values)
        if generated.task is Task.REGRESSION:
            _reject_options(args, ["classes"], _("{option} does not apply to regression."))
        return generated
    table, selection = load_table_and_selection(args, args.data or "iris", _list_tasks(args))
    if args.all_features and args.features is None and table.builtin == "iris":
        columns = tuple(name for name in table.column_names if name != selection.target)
        selection = replace(selection, features=tuple(dict.fromkeys(selection.features + columns)))
    if args.features is None and not args.all_features:
        selection = sort_binary_features_last(table, selection)
    return create_table_source(table, selection, args.all_features or args.features is not None)
