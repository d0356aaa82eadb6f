"""The options of `compare` that edit and tune hyperparameters, and that name a test table."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.reading_options import DECIMAL_MARKS, split_list
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import parse_number
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS, list_model_settings
from descentlab.core.evaluation.estimators.settings import TUNE, ModelValue
from descentlab.core.evaluation.model_settings import set_model_value
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.read_options import ReadOptions

type _Assignment = tuple[str, ModelValue]


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(_("hyperparameters")).add_argument
    add(
        "--set",
        type=_parse_assignment,
        action="append",
        default=[],
        dest="model_values",
        metavar="MODEL.NAME=VALUE",
        help=_("set one of these; may be repeated: {names}").format(
            names=", ".join(list_model_settings())
        ),
    )
    add(
        "--tune",
        type=_parse_tuned_names,
        action="extend",
        dest="model_values",
        metavar="MODEL[.NAME],…",
        help=_("choose these on training folds; a model alone stands for its first one"),
    )


def add_test_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(_("a second table as the test rows")).add_argument
    add(
        "--test-table",
        type=Path,
        metavar="FILE",
        help=_("train on every row, and test on this table, matched by column name"),
    )
    add("--test-sheet", metavar="SHEET", help=_("the name of a workbook's sheet"))
    add("--test-decimal", choices=DECIMAL_MARKS, metavar="point|comma", help=_("the decimal mark"))
    add("--test-encoding", metavar="ENCODING", help=_("the text encoding, such as utf-8 or cp1250"))


def apply_model_options(args: Namespace, config: EvaluationConfig) -> EvaluationConfig:
    for name, value in args.model_values:
        if (model := name.partition(".")[0]) not in config.all_models:
            message = _("{setting} has no effect, because “{model}” is not in --models.")
            raise UsageError(message.format(setting=name, model=model))
        config = set_model_value(config, name, value)
    return config


def apply_test_table_options(args: Namespace, state: ComparisonState) -> ComparisonState:
    options = ReadOptions(
        decimal=DECIMAL_MARKS.get(args.test_decimal),
        encoding=args.test_encoding,
        sheet=args.test_sheet,
    )
    if args.test_table is None:
        if options != ReadOptions():
            raise UsageError(_("The options that read a test table need --test-table."))
        return state
    if args.test_size is not None:
        raise UsageError(_("--test-size has no effect with --test-table."))
    from descentlab.data.matching.alignment import align_table
    from descentlab.data.readers import read_table

    options = replace(options, missing_values=state.table.options.missing_values)
    return replace(state, test_table=align_table(read_table(args.test_table, options), state.table))


def _parse_assignment(text: str) -> _Assignment:
    name, separator, value = (part.strip() for part in text.partition("="))
    if not separator:
        raise ArgumentTypeError(_("“{text}” is not MODEL.NAME=VALUE").format(text=text))
    try:
        return _resolve_name(name), parse_number(value)
    except ValueError:
        return _resolve_name(name), None if value.lower() == "none" else value.lower()


def _parse_tuned_names(text: str) -> list[_Assignment]:
    return [(_resolve_name(name), TUNE) for name in split_list(text) or ("",)]


def _resolve_name(text: str) -> str:
    """Return the setting that `text` names in any letter case, or the first of a model."""
    names = {name.lower(): name for name in list_model_settings()}
    names |= {
        key: f"{key}.{spec.settings[0].key}" for key, spec in ESTIMATORS.items() if spec.settings
    }
    if text.lower() not in names:
        message = _("“{text}” is none of these hyperparameters: {known}")
        raise ArgumentTypeError(message.format(text=text, known=", ".join(list_model_settings())))
    return names[text.lower()]
