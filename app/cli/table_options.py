"""The options with which commands read a table and select its target and features."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from descentlab.app.cli.reading_options import add_reading_options, read_input_table, split_list
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.core.dataset import Task
from descentlab.data.datasets.builtin import IRIS_SELECTION, load_builtin
from descentlab.data.diagnostics import is_caution
from descentlab.data.selection import (
    MissingPolicy,
    Selection,
    create_selection,
    select_group,
    select_time,
)
from descentlab.data.table import Table


def add_table_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help=_("a CSV, text, workbook or ARFF table")
    )
    group = parser.add_argument_group(_("what to predict"))
    group.add_argument(
        "--target", metavar="COLUMN", help=_("the column to predict, by name or position from 0")
    )
    group.add_argument(
        "--positive", metavar="RULE", help=_("the positive class, or a rule such as '>7'")
    )
    group.add_argument(
        "--negative", metavar="CLASS", help=_("the negative class, instead of all the rest")
    )
    group.add_argument("--features", metavar="A,B", help=_("the columns to predict from"))
    group.add_argument(
        "--missing",
        choices=[policy.value for policy in MissingPolicy],
        help=_("drop rows with a blank feature, drop rows with any blank, or fill blanks in"),
    )
    add_reading_options(parser)


def add_split_column_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(_("dependent rows (detected unless given)"))
    group.add_argument(
        "--group",
        metavar="COLUMN|none",
        help=_("keep rows with the same value in this column on one side of the split"),
    )
    group.add_argument(
        "--time",
        metavar="COLUMN|none",
        help=_("train on the earlier rows of this column and test on the later ones"),
    )


def apply_split_column_options(args: Namespace, table: Table, selection: Selection) -> Selection:
    """Return `selection` with `args.group` and `args.time` applied, where they are given."""
    for name, select_column in ((args.group, select_group), (args.time, select_time)):
        if name is not None:
            is_disabled = name.strip().lower() == "none"
            selection = select_column(table, selection, None if is_disabled else name)
    return selection


def load_table_and_selection(
    args: Namespace, default_builtin: str, tasks: Sequence[Task] = (Task.BINARY,)
) -> tuple[Table, Selection]:
    """Return the table and the selection of `args`, whose task is one of `tasks`."""
    table = load_builtin(default_builtin) if args.file is None else read_input_table(args)
    target, positive, negative = args.target, args.positive, args.negative
    features = None
    if args.features is not None:  # A single name needs no quotes, even if it contains a comma.
        is_single_name = args.features in table.column_names
        features = [args.features] if is_single_name else list(split_list(args.features))
    if table.builtin == "iris" and target is None:
        features = features or list(IRIS_SELECTION.features)
        if positive is None and negative is None and Task.BINARY in tasks:
            positive, negative = IRIS_SELECTION.positive, IRIS_SELECTION.negative
    selection = create_selection(table, target, positive, features, negative, tasks=tasks)
    if args.missing is not None:
        selection = replace(selection, missing_policy=MissingPolicy(args.missing))
    return table, selection


def print_warnings(table: Table) -> None:
    """Print the warnings and cautions of `table` to stderr, after the command has succeeded."""
    for diagnostic in filter(is_caution, table.diagnostics):
        print(format_message(diagnostic), file=sys.stderr)
