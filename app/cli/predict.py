"""`descentlab predict`: a saved experiment's model, applied to a table."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from descentlab.app.api import comparison_tasks as tasks
from descentlab.app.api.comparison_planning import get_focused_model
from descentlab.app.api.table_prediction import TablePrediction, create_table_prediction_task
from descentlab.app.cli.output_options import add_csv_format_option
from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.progress_bar import (
    show_progress,
    show_reading_progress,
    show_saving_progress,
)
from descentlab.app.cli.reading_options import add_reading_options, read_input_table
from descentlab.app.cli.text_table import format_table
from descentlab.app.export import table_prediction as output
from descentlab.app.messages.evaluation import format_name, get_disclaimer, get_model_name
from descentlab.app.messages.i18n import _
from descentlab.app.messages.models import collect_used_values
from descentlab.app.messages.numbers import DASH, format_count
from descentlab.app.messages.text import replace_unprintable
from descentlab.app.runtime.console import print_json
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.experiments.experiment_file import is_experiment, load_comparison_state
from descentlab.data.matching.alignment import align_table
from descentlab.data.matching.features import check_columns
from descentlab.data.output_paths import check_output_path


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "experiment",
        type=Path,
        metavar="X.descent",
        help=_("an experiment saved by the window or by compare --save"),
    )
    add("file", type=Path, metavar="TABLE", help=_("the table to predict, matched by column name"))
    add(
        "--model",
        type=str.lower,
        choices=list(ESTIMATORS),
        help=_("the model that predicts (the one selected in the experiment)"),
    )
    add("--blank-target", action="store_true", help=_("predict only the rows without a target"))
    add(
        "--export",
        type=_parse_export_path,
        metavar="OUT.csv",
        help=_("write the predictions to this file, instead of printing them"),
    )
    add_csv_format_option(parser)
    add_reading_options(parser)


def _parse_export_path(text: str) -> Path:
    if Path(text).suffix.lower() != ".csv":
        raise ArgumentTypeError(_("“{name}” must end in .csv").format(name=text))
    return Path(text)


def run_command(args: Namespace) -> int:
    if not is_experiment(args.experiment):
        message = _("“{name}” is no .descent file. Save one with “descentlab compare --save”.")
        raise UsageError(message.format(name=args.experiment))
    with show_reading_progress(args.experiment):
        state = load_comparison_state(args.experiment)
    if args.export is not None:
        check_output_path(args.export, [args.file, state.table, state.test_table])
    with show_reading_progress(args.file):
        table = align_table(read_input_table(args), state.table)
    check_columns(table, state.table, state.selection.features)
    model = args.model or get_focused_model(state.config, state.focused_model)
    with show_progress(_("Fitting: {model}…").format(model=get_model_name(model))) as progress:
        split = tasks.create_split_task(state).run(progress).split
        fitted = tasks.create_fit_task(model, split, state.config).run(progress).fitted
        prediction = create_table_prediction_task(
            fitted, state.table, state.selection, table, args.blank_target
        ).run(progress)
    if args.export is not None:
        with show_saving_progress(args.export):
            output.export_prediction(prediction, args.export, args.csv_format)
    if args.json:
        print_json(_serialize_prediction(prediction, state))
        return 0
    source = _("{model}, refitted on {rows} training rows of {table}.").format(
        model=get_model_name(model),
        rows=format_count(len(fitted.subset)),
        table=format_name(state.table.name),
    )
    paragraphs = [
        [source, output.describe_prediction(prediction), *output.list_prediction_notes(prediction)],
        *([] if args.export else [_format_records(prediction)]),
        [get_disclaimer()],
    ]
    print("\n\n".join(map("\n".join, paragraphs)))
    return 0


def _serialize_prediction(prediction: TablePrediction, state: ComparisonState) -> dict[str, object]:
    header, fitted = output.build_header(prediction), prediction.fitted
    records = output.iterate_records(prediction)
    return {
        "model": fitted.spec.key,
        "hyperparameters": collect_used_values(fitted, state.config),
        "table": prediction.rows.table.name,
        "training_table": state.table.name,
        "simulated": state.table.is_simulated,
        "target": state.selection.target,
        "classes": sorted(prediction.class_names),
        "train_rows": len(fitted.subset),
        "rows": len(prediction.predictions),
        "predictions": [dict(zip(header, record, strict=True)) for record in records],
        "notes": output.list_prediction_notes(prediction),
    }


def _format_records(prediction: TablePrediction) -> list[str]:
    """Return a line for each row, with its flags unaligned at the end."""

    def format_cell(value: object) -> str:
        if isinstance(value, float):
            return DASH if math.isnan(value) else f"{value:.4f}"
        return "" if value is None else replace_unprintable(str(value))

    records = [output.build_header(prediction), *output.iterate_records(prediction)]
    cells = [[format_cell(value) for value in record[:-1]] for record in records]
    lines = format_table([row[:-1] for row in cells])
    width = max(map(len, lines))
    return [f"{line:{width}}  {row[-1]}".rstrip() for line, row in zip(lines, cells, strict=True)]
