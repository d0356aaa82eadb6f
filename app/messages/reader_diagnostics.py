"""Messages about how the reader interpreted headers and values, each with its remedy."""

from collections.abc import Sequence

from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.reader_errors import describe_malformed_row
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.templates import (
    PluralTemplates,
    Templates,
    fill_template,
    format_list,
    register_templates,
    truncate_text,
)
from descentlab.data import diagnostics
from descentlab.data.diagnostics import SkipReason

_COLUMN_NAME_COUNT = 6


def format_encoding(encoding: str) -> str:
    return encoding.upper().replace("_", "-").replace("CP125", "Windows-125")


def _format_lines(lines: Sequence[int], total_count: int) -> str:
    return format_list(lines) + ", …" * (total_count > len(lines))


@format_message.register
def _describe_legacy_encoding(diagnostic: diagnostics.LegacyEncoding) -> str:
    return _(
        "The file is not Unicode, and was read as {encoding}. Its columns are: {names}. "
        "If letters look wrong, choose the encoding, in the preview or with --encoding."
    ).format(
        encoding=format_encoding(diagnostic.encoding),
        names=format_list(sorted(diagnostic.column_names, key=str.isascii), _COLUMN_NAME_COUNT),
    )


@format_message.register
def _describe_ambiguous_missing_label(diagnostic: diagnostics.AmbiguousMissingLabel) -> str:
    if diagnostic.is_missing:
        template = _(
            "In column “{column}”, NA was read as missing. If it is a label, set the missing "
            "codes to none, in the preview or with --missing-values none."
        )
    else:
        template = _(
            "In column “{column}”, NA was read as a label like the others. If it means missing, "
            "set it in the preview or with --missing-values NA."
        )
    return fill_template(template, diagnostic)


@format_message.register
def _describe_case_sensitive_labels(diagnostic: diagnostics.CaseSensitiveLabels) -> str:
    template = _(
        "In column “{column}”, letter case distinguishes labels, such as: {spellings}. "
        "To merge them, set the letter case in the preview or use --label-case merge."
    )
    return fill_template(template, diagnostic, spellings=format_list(diagnostic.spellings, 5))


@format_message.register
def _describe_skipped_lines(diagnostic: diagnostics.SkippedLines) -> str:
    count = diagnostic.count
    template = {
        SkipReason.TITLE: ngettext(
            "Line {lines} is a title and was skipped: “{text}”.",
            "Lines {lines} are titles and were skipped. The first is “{text}”.",
            count,
        ),
        SkipReason.UNITS: ngettext(
            "Line {lines} holds units or more names, and was skipped: “{text}”.",
            "Lines {lines} hold units or more names, and were skipped. The first is “{text}”.",
            count,
        ),
        SkipReason.HEADER: ngettext(
            "Line {lines} repeats the header and was skipped.",
            "Lines {lines} repeat the header and were skipped.",
            count,
        ),
        SkipReason.TOTALS: ngettext(
            "Line {lines} sums up the table and was skipped: “{text}”.",
            "Lines {lines} sum up the table and were skipped. The first is “{text}”.",
            count,
        ),
        SkipReason.NOTE: ngettext(
            "Line {lines} is a note and was skipped: “{text}”.",
            "Lines {lines} are notes and were skipped. The first is “{text}”.",
            count,
        ),
    }[diagnostic.reason]
    return fill_template(template, diagnostic, lines=_format_lines(diagnostic.lines, count))


@format_message.register
def _describe_malformed_rows(diagnostic: diagnostics.MalformedRows) -> str:
    template = ngettext(
        "That row is left out of fitting.",
        "{count} malformed rows are left out of fitting: lines {lines}.",
        diagnostic.count,
    )
    lines = _format_lines([line for line, _actual in diagnostic.examples], diagnostic.count)
    cause = describe_malformed_row(*diagnostic.examples[0], diagnostic.expected)
    return f"{cause} {fill_template(template, diagnostic, lines=lines)}"


@format_message.register
def _describe_non_numeric_cells(diagnostic: diagnostics.NonNumericCells) -> str:
    template = ngettext(
        "“{text}” in column “{column}”, line {lines}, is not a number and counts as missing.",
        "{count} cells of column “{column}”, such as “{text}”, are not numbers and count as "
        "missing: lines {lines}.",
        diagnostic.count,
    )
    lines = _format_lines([line for line, _text in diagnostic.examples], diagnostic.count)
    text = truncate_text(diagnostic.examples[0][1])
    return fill_template(template, diagnostic, text=text, lines=lines)


@format_message.register
def _describe_assumed_mark(diagnostic: diagnostics.AssumedDecimalMark) -> str:
    template = _(
        "“{text}” in column “{column}”, line {line}, is ambiguous and was read as {value}. "
        "If that is wrong, choose the decimal mark, in the preview or with --decimal."
    )
    return fill_template(template, diagnostic, value=format_number(diagnostic.value, 7))


@format_message.register
def _describe_merged_labels(diagnostic: diagnostics.MergedLabels) -> str:
    template = ngettext(
        "In column “{column}”, these spellings count as one label: {spellings}.",
        "In column “{column}”, {count} labels have several spellings that count as one, "
        "such as: {spellings}.",
        diagnostic.count,
    )
    return fill_template(template, diagnostic, spellings=format_list(diagnostic.spellings, 5))


_TEMPLATES: Templates = {
    diagnostics.NoHeader: lambda: _(
        "No line holds column names, so the columns are numbered from 0."
    ),
    diagnostics.SheetSelected: lambda: _("Sheet “{sheet}” was read. The sheets are: {sheets}."),
    diagnostics.RenamedColumn: lambda: _(
        "The name “{name}” is taken, so a later column is called “{renamed}”."
    ),
    diagnostics.MixedColumn: lambda: _(
        "Column “{column}” has many words among its numbers, such as “{text}” on line {line}, "
        "so it is not read as numbers. Its role can be changed in the preview."
    ),
    diagnostics.MixedDecimalMarks: lambda: _(
        "Column “{column}” mixes decimal points and commas, as in “{text}” on line {line}. "
        "Both were read as decimal marks."
    ),
    diagnostics.UnitDropped: lambda: _(
        "Column “{column}” is read as numbers, without its “{unit}”."
    ),
    diagnostics.UncertainHeader: lambda: _(
        "Line {line} was read as data, because some of its cells recur below it. If it holds "
        "the column names, choose it as the header, in the preview or with --header {line}."
    ),
    diagnostics.JoinedHeader: lambda: _(
        "The column names join lines {first_line} and {last_line}."
    ),
    diagnostics.HiddenCells: lambda: _(
        "Hidden cells were read too (rows: {row_count}, columns: {column_count}). To leave "
        "them out, delete them in a copy of the workbook."
    ),
    diagnostics.IgnoredWeights: lambda: _(
        "The file's instance weights are not used: every row counts once."
    ),
    diagnostics.UndeclaredLabel: lambda: _(
        "“{text}” in column “{column}”, line {line}, is not among the labels that the file "
        "declares. It was kept as a label."
    ),
    diagnostics.PossibleMissingCode: lambda: _(
        "In column “{column}”, {code} lies apart from the other values and was kept (rows: "
        "{count}). If it means missing, add it in the preview or to --missing-values."
    ),
    diagnostics.CodeLists: lambda: _(
        "“{text}” in column “{column}”, line {line}, was read as a list of codes, so the "
        "column holds categories. If it is a number, change its role in the preview or use "
        "--numeric."
    ),
    diagnostics.ConflictingDecimalMark: lambda: _(
        "“{text}” in column “{column}”, line {line}, was read with a decimal comma, although "
        "other columns have points. If it is a code, change its role in the preview or use "
        "--categorical."
    ),
}
_PLURAL_TEMPLATES: PluralTemplates = {
    diagnostics.EmptyRows: lambda count: ngettext(
        "{count} empty row was skipped.", "{count} empty rows were skipped.", count
    ),
    diagnostics.EmptyColumns: lambda count: ngettext(
        "{count} empty column was skipped.", "{count} empty columns were skipped.", count
    ),
    diagnostics.ExtraSeparators: lambda count: ngettext(
        "{count} row ends in extra separators, which were ignored.",
        "{count} rows end in extra separators, which were ignored.",
        count,
    ),
    diagnostics.InfiniteCells: lambda count: ngettext(
        "Column “{column}” has an infinite value on line {line}.",
        "Column “{column}” has {count} infinite values, the first on line {line}.",
        count,
    ),
    diagnostics.UncomputedFormulas: lambda count: ngettext(
        "{count} formula has no stored value and counts as missing. Open the workbook in a "
        "spreadsheet program and save it.",
        "{count} formulas have no stored value and count as missing. Open the workbook in a "
        "spreadsheet program and save it.",
        count,
    ),
    diagnostics.MissingCode: lambda count: ngettext(
        "In column “{column}”, {code} was read as a missing value in {count} row. To change "
        "that, set the missing codes, in the preview or with --missing-values.",
        "In column “{column}”, {code} was read as a missing value in {count} rows. To change "
        "that, set the missing codes, in the preview or with --missing-values.",
        count,
    ),
    diagnostics.CensoredValues: lambda count: ngettext(
        "“{text}” in column “{column}”, line {line}, is a limit. The limit itself was used.",
        "{count} cells of column “{column}” are limits, such as “{text}” on line {line}. The "
        "limits themselves were used.",
        count,
    ),
    diagnostics.ConvertedUnits: lambda count: ngettext(
        "In column “{column}”, {count} value in {source_units} was converted to {unit}.",
        "In column “{column}”, {count} values in {source_units} were converted to {unit}.",
        count,
    ),
    diagnostics.IncompatibleUnits: lambda count: ngettext(
        "“{text}” in column “{column}”, line {line}, cannot be converted to the unit of the "
        "other cells and counts as missing. Write the column in one unit.",
        "{count} cells of column “{column}”, such as “{text}” on line {line}, cannot be "
        "converted to the unit of the others and count as missing. Write the column in one "
        "unit.",
        count,
    ),
}
register_templates(_TEMPLATES, _PLURAL_TEMPLATES)
