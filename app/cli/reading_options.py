"""The command-line options that control how a table file is read."""

import csv
import sys
from argparse import ArgumentParser, Namespace

from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.setting_options import format_option
from descentlab.app.messages.i18n import _
from descentlab.core.progress import current_progress
from descentlab.data.read_options import MAX_BYTES, SEPARATORS, ReadOptions, StandardInput
from descentlab.data.table import Table

DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(_("reading the file (worked out unless given)"))
    group.add_argument(
        "--separator",
        choices=[*SEPARATORS, ",", ";", "|"],
        metavar="|".join(SEPARATORS),
        help=_("what stands between the cells"),
    )
    group.add_argument(
        "--decimal", choices=DECIMAL_MARKS, metavar="point|comma", help=_("the decimal mark")
    )
    group.add_argument("--encoding", help=_("the text encoding, such as utf-8 or cp1250"))
    group.add_argument(
        "--header", type=int, metavar="LINE", help=_("the line of the column names, or 0 for none")
    )
    group.add_argument("--sheet", help=_("the name of a workbook's sheet"))
    group.add_argument(
        "--missing-values",
        metavar="-999,99",
        help=_("the codes that mean a missing value, or none to detect no codes"),
    )
    group.add_argument("--categorical", metavar="A,B", help=_("the columns to read as categories"))
    group.add_argument("--numeric", metavar="A,B", help=_("the columns to read as numbers"))
    group.add_argument(
        "--label-case",
        choices=["keep", "merge"],
        help=_("whether labels that differ only in letter case stay distinct"),
    )


def reject_reading_options(args: Namespace) -> None:
    """Raise `UsageError` if `args`, which names no table file, gives a reading option."""
    parser = ArgumentParser()
    add_reading_options(parser)
    for name in vars(parser.parse_args([])):
        if getattr(args, name) is not None:
            message = _("{option} applies only to a table that is read from a FILE.")
            raise UsageError(message.format(option=format_option(name)))


def read_input_table(args: Namespace) -> Table:
    """Read `args.file`, or standard input if it is `-`, with the reading options in `args`."""
    from descentlab.data.readers import read_table

    missing_values = None
    if args.missing_values is not None:
        is_disabled = args.missing_values.strip().lower() == "none"
        missing_values = () if is_disabled else split_list(args.missing_values)
    options = ReadOptions(
        separator=SEPARATORS.get(args.separator, args.separator),
        decimal=DECIMAL_MARKS.get(args.decimal),
        encoding=args.encoding,
        header=args.header,
        sheet=args.sheet,
        missing_values=missing_values,
        categorical=split_list(args.categorical or ""),
        numeric=split_list(args.numeric or ""),
        case_sensitive=None if args.label_case is None else args.label_case == "keep",
    )
    if str(args.file) != "-":
        return read_table(args.file, options, current_progress.get())
    # One byte past the limit is enough for the reader to reject the input.
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
    return read_table(StandardInput(data), options, current_progress.get())


def split_list(text: str) -> tuple[str, ...]:
    """Split `text` at commas. An item that contains a comma is in double quotes."""
    items = next(csv.reader([" ".join(text.split())], skipinitialspace=True), [])
    return tuple(item.strip() for item in items if item.strip())
