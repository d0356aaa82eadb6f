"""Messages about a second table: a test table, or one to predict."""

from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.templates import (
    PluralTemplates,
    Templates,
    fill_template,
    format_name,
    register_templates,
)
from descentlab.data.matching import diagnostics


@format_message.register
def _describe_missing_columns(error: diagnostics.MissingColumnsError) -> str:
    template = ngettext(
        "{table} lacks a column that the models need: {columns}.",
        "{table} lacks columns that the models need: {columns}.",
        len(error.columns),
    )
    if error.unmatched_columns:
        template += " " + _("Its columns that match none are: {unmatched_columns}.")
    return fill_template(template, error)


@format_message.register
def _describe_all_rows_shared(error: diagnostics.AllRowsSharedError) -> str:
    template = (
        _(
            "Every “{column}” of {table} is also in the training table, so it is no independent "
            "test. If they are not the same ones, give them other identifiers."
        )
        if error.column
        else _("Every row of {table} is also a training row, so it is no independent test.")
    )
    return fill_template(template, error)


@format_message.register
def _describe_scale_mismatch(diagnostic: diagnostics.ScaleMismatch) -> str:
    template = _(
        "Most values of “{column}” are outside the training range, and their median is {ratio} "
        "times the training rows'. Check its unit and its decimal mark."
    )
    return fill_template(template, diagnostic, ratio=format_number(diagnostic.ratio, 2))


@format_message.register
def _describe_second_table_note(note: diagnostics.SecondTableNote) -> str:
    return f"{format_name(note.table)}: {format_message(note.diagnostic)}"


_TEMPLATES: Templates = {
    diagnostics.NonNumericColumnError: lambda: _(
        "Column “{column}” holds numbers in the training table, but text such as “{example}” in "
        "{table}."
    ),
    diagnostics.UnitMismatchError: lambda: _(
        "Column “{column}” is in {unit} in {table}, which cannot be converted to the training "
        "table's {expected_unit}."
    ),
    diagnostics.NoMatchingClassError: lambda: _(
        "Column “{column}” of {table} holds none of the training classes ({expected}), but: "
        "{values}."
    ),
    diagnostics.NoTestRowsError: lambda: _(
        "{table} has no row with a known target and every feature, so it cannot test the models."
    ),
    diagnostics.NoBlankTargetError: lambda: _("No row of {table} has a blank “{column}”."),
    diagnostics.RenamedColumn: lambda: _("Column “{source_name}” is used as “{column}”."),
    diagnostics.ConvertedColumn: lambda: _(
        "“{column}” is converted from {source_unit} to {unit}, as in the training table."
    ),
    diagnostics.GroupColumnAbsent: lambda: _(
        "There is no column “{column}”, so the rows are taken as independent, and as new groups."
    ),
    diagnostics.GroupsNotCompared: lambda: _(
        "A saved experiment keeps no “{column}” identifiers, so groups that are in both tables "
        "cannot be found. Open the original training table to find them."
    ),
}
_PLURAL_TEMPLATES: PluralTemplates = {
    diagnostics.ValuesOutOfRange: lambda count: ngettext(
        "{count} row has a value outside the training range, in: {columns}.",
        "{count} rows have values outside the training range, in: {columns}.",
        count,
    ),
    diagnostics.UnseenCategories: lambda count: ngettext(
        "{count} row has a category that no training row has, in: {columns}.",
        "{count} rows have categories that no training row has, in: {columns}.",
        count,
    ),
    diagnostics.UnknownClasses: lambda count: ngettext(
        "{count} row has a “{column}” that is no training class: {values}.",
        "{count} rows have a “{column}” that is no training class: {values}.",
        count,
    ),
}
register_templates(_TEMPLATES, _PLURAL_TEMPLATES, translates_column=True)
