"""`descentlab inspect`: how a table is read."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from descentlab.app.cli.progress_bar import show_reading_progress
from descentlab.app.cli.reading_options import add_reading_options, read_input_table
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages import table_summary as summary
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.reader_diagnostics import format_encoding
from descentlab.app.messages.templates import truncate_text
from descentlab.app.runtime.console import print_json
from descentlab.core.errors import DescentLabError
from descentlab.data.diagnostics import is_warning
from descentlab.data.selection import create_selection, get_exclusion_reason, list_target_notes
from descentlab.data.table import Column, ColumnKind, Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help=_("a table file, or - for standard input")
    )
    add_reading_options(parser)


def run_command(args: Namespace) -> int:
    with show_reading_progress(args.file):
        table = read_input_table(args)
    try:
        selection = create_selection(table)
        target, is_guessed = selection.target, selection.is_target_guessed
        diagnostics = [*table.diagnostics, *list_target_notes(table, selection)]
    except DescentLabError:
        target, is_guessed, diagnostics = None, False, list(table.diagnostics)
    if args.json:
        print_json(_serialize_table(table, target, is_guessed, diagnostics))
        return 0
    print(summary.describe_shape(table))
    for line in _format_settings(table):
        print(line)
    print()
    # Names are never translated here, because they are copied into --target and --features.
    rows = [
        [truncate_text(column.name), *summary.summarize_column(column, target)[1:]]
        for column in table.columns
    ]
    headers = summary.get_summary_headers()
    print(*format_table([headers, *rows], text_column_count=len(headers)), sep="\n")
    if diagnostics:
        print()
    for diagnostic in diagnostics:
        print("!" if is_warning(diagnostic) else "-", format_message(diagnostic))
    return 0


def _format_settings(table: Table) -> list[str]:
    options = table.resolved_options
    settings = [
        (_("Sheet"), options.sheet and truncate_text(options.sheet)),
        (_("Encoding"), options.encoding and format_encoding(options.encoding)),
        (_("Separator"), options.separator and summary.get_separator_name(options.separator)),
        (_("Decimal mark"), options.decimal and summary.get_decimal_name(options.decimal)),
        (_("Header"), options.header is not None and summary.format_header_line(options.header)),
    ]
    return [f"{name}: {value}" for name, value in settings if value]


def _serialize_table(
    table: Table, target: str | None, is_guessed: bool, diagnostics: list[object]
) -> dict[str, object]:
    options = table.resolved_options
    return {
        "rows": len(table),
        "columns": [_serialize_column(column, target) for column in table.columns],
        "target": target,
        "target_guessed": is_guessed,
        "separator": options.separator,
        "decimal": options.decimal,
        "encoding": options.encoding,
        "header": options.header,
        "sheet": options.sheet,
        "sheets": table.sheets,
        "warnings": [format_message(item) for item in diagnostics if is_warning(item)],
        "notes": [format_message(item) for item in diagnostics if not is_warning(item)],
    }


def _serialize_column(column: Column, target: str | None) -> dict[str, object]:
    classes = None
    if column.kind is ColumnKind.CATEGORY:
        classes = {
            column.format_value(code): count
            for code, count in zip(*column.value_counts, strict=True)
        }
    return {
        "name": column.name,
        "kind": column.kind,
        "missing": column.missing_count,
        "mean": column.mean,
        "left_out": None if column.name == target else get_exclusion_reason(column, target or ""),
        "classes": classes,
    }
