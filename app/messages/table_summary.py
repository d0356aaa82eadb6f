"""Summaries of a table and its columns, for the preview and `inspect`."""

from descentlab.app.messages.i18n import _, ngettext, pgettext
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.table_names import describe_exclusion, get_kind_name
from descentlab.app.messages.templates import format_list, format_name, truncate_text
from descentlab.core.errors import DescentLabError
from descentlab.data.read_options import SPACES
from descentlab.data.selection import create_selection, get_exclusion_reason
from descentlab.data.table import Column, ColumnKind, Table

_MAX_LISTED_LABELS = 4


def get_separator_name(separator: str) -> str:
    names = {",": _("comma"), ";": _("semicolon"), "\t": _("tab"), SPACES: _("spaces")}
    return names.get(separator, truncate_text(separator))


def get_decimal_name(mark: str) -> str:
    return _("point") if mark == "." else _("comma")


def format_missing_values(codes: tuple[str, ...]) -> str:
    return truncate_text(", ".join(codes)) if codes else _("none")


def format_label_case(case_sensitive: bool) -> str:
    return _("distinct labels") if case_sensitive else _("one label")


def format_header_line(line: int) -> str:
    return _("line {line}").format(line=line) if line else _("none")


def describe_shape(table: Table) -> str:
    rows, columns = len(table), len(table.columns)
    return _("{name}: {rows}, {columns}").format(
        name=format_name(table.name),
        rows=ngettext("{count} row", "{count} rows", rows).format(count=format_count(rows)),
        columns=ngettext("{count} column", "{count} columns", columns).format(count=columns),
    )


def find_default_target(table: Table) -> str | None:
    try:
        return create_selection(table).target
    except DescentLabError:
        return None


def get_summary_headers() -> list[str]:
    return [_("Column"), _("Kind"), pgettext("noun", "Use"), _("Missing"), _("Values")]


def summarize_column(column: Column, target: str | None) -> list[str]:
    """Return one cell for each of `get_summary_headers()`."""
    return [
        format_name(column.name),
        get_kind_name(column.kind),
        _describe_role(column, target),
        format_count(column.missing_count),
        _describe_values(column),
    ]


def _describe_role(column: Column, target: str | None) -> str:
    if column.name == target:
        return _("target")
    reason = get_exclusion_reason(column, target or "")
    if reason is None:
        return _("feature")
    return _("left out: {reason}").format(reason=describe_exclusion(reason))


def _describe_values(column: Column) -> str:
    if column.kind is not ColumnKind.NUMBER:
        return format_list(
            column.labels, _MAX_LISTED_LABELS if column.kind is ColumnKind.CATEGORY else 1
        )
    if column.mean is None:
        return ""
    lowest, highest, mean = map(format_number, (*column.value_range, column.mean))
    return _("{lowest} to {highest}, mean {mean}").format(lowest=lowest, highest=highest, mean=mean)
