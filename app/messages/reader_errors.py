"""Messages for the errors of the table reader."""

from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.templates import Templates, fill_template, register_templates
from descentlab.data import errors
from descentlab.data.errors import LimitKind

_MEGABYTE = 1_000_000


@format_message.register
def _describe_too_large(error: errors.TooLargeError) -> str:
    template = {
        LimitKind.BYTES: _("The file is larger than the limit of {megabytes} MB."),
        LimitKind.UNPACKED: _("The workbook unpacks to more than the limit of {megabytes} MB."),
        LimitKind.ROWS: _("The table has more than the limit of {maximum} rows."),
        LimitKind.COLUMNS: _("The table has more than the limit of {maximum} columns."),
        LimitKind.CELLS: _("The table has more than the limit of {maximum} cells."),
        LimitKind.LINE: _(
            "A line is longer than the limit of {megabytes} MB, so this is no table."
        ),
        LimitKind.SHEET: _(
            "The sheet unpacks to far more than its file suggests, or past the limit of {maximum} "
            "cells. Delete any stray cell far from the table, or save the sheet as CSV."
        ),
    }[error.limit]
    return fill_template(template, error, megabytes=error.maximum // _MEGABYTE)


@format_message.register
def _describe_unsupported_format(error: errors.UnsupportedFormatError) -> str:
    if error.name in ("Parquet", "Feather", "JSON", "HDF5"):
        function = "read_" + error.name.lower().removesuffix("5")
        advice = _("Convert it in Python with: {code}").format(
            code=f'pandas.{function}(FILE).to_csv("table.csv", index=False)'
        )
    elif error.name in ("ZIP", "gzip", "bzip2", "xz", "7z", "RAR"):
        advice = _(
            "Unpack it and open the table inside, or export CSV from the program that made it."
        )
    elif error.name == "HTML/XML":
        advice = _("Open it in a spreadsheet program, and save it as xlsx or CSV.")
    else:
        advice = _("Export the table as CSV from the program that made it.")
    problem = _("This file is in {format} format, which is not read.").format(format=error.name)
    return f"{problem} {advice}"


def describe_malformed_row(line: int, actual: int | None, expected: int) -> str:
    if actual is None:
        return _("Line {line} opens a quote that is never closed.").format(line=line)
    return ngettext(
        "Line {line} has {actual} cell instead of {expected}.",
        "Line {line} has {actual} cells instead of {expected}.",
        actual,
    ).format(line=line, actual=actual, expected=expected)


@format_message.register
def _describe_ragged_rows(error: errors.RaggedRowsError) -> str:
    advice = _(
        "Most rows do not match the header. Check the separator and the header line, and put "
        "quotes around cells that hold the separator."
    )
    return f"{describe_malformed_row(error.line, error.actual, error.expected)} {advice}"


@format_message.register
def _describe_sheet_error(error: errors.SheetError) -> str:
    template = _("Sheet “{sheet}”: {problem} The sheets are: {sheets}.")
    return fill_template(template, error, problem=format_message(error.error))


_TEMPLATES: Templates = {
    errors.EmptyTableError: lambda: _("The table is empty: it has no rows of data."),
    errors.NotATableError: lambda: _(
        "This is not a workbook, nor text in UTF-8, UTF-16 or Windows-1252. Save it as CSV, "
        "or name its encoding."
    ),
    errors.CorruptFileError: lambda: _(
        "This {file_format} file is damaged, or its text is in another encoding. Save it "
        "again, or name its encoding with --encoding."
    ),
    errors.NoStoredValuesError: lambda: _(
        "The sheet's formulas have no stored values. Open it in a spreadsheet program and save it."
    ),
    errors.EncodingError: lambda: _(
        "The file cannot be read in the encoding “{encoding}”. Choose another."
    ),
    errors.NoRowsError: lambda: _("There are no rows of data below the header on line {header}."),
    errors.HeaderNotFoundError: lambda: _(
        "Line {line} is empty or not in the file, so it cannot be the header."
    ),
    errors.HeaderMismatchError: lambda: _(
        "Line {line} repeats the column names in another order. Give both parts of the file "
        "the same order."
    ),
    errors.AmbiguousNumberError: lambda: _(
        "“{text}” in column “{column}”, line {line}, is ambiguous: it may have decimals or "
        "thousands. Choose the decimal mark, in the preview or with --decimal."
    ),
    errors.ArffSyntaxError: lambda: _(
        "Line {line} is not ARFF of a kind that can be read: “{text}”."
    ),
    errors.CorruptWorkbookError: lambda: _(
        "The workbook is damaged or incomplete. Save it again from the spreadsheet program."
    ),
    errors.EncryptedWorkbookError: lambda: _(
        "The workbook has a password. Save a copy without one."
    ),
    errors.UnknownSheetError: lambda: _("There is no sheet “{name}”. The sheets are: {choices}."),
}
register_templates(_TEMPLATES, {})
