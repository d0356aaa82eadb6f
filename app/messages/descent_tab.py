"""Translated messages for the errors of plotting and painting data."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.selection import get_task_name
from descentlab.core.dataset import Task, UnsupportedTaskError
from descentlab.data.datasets.painting import PaintLimitError
from descentlab.data.experiments.descent_state import TooFewNumericFeaturesError


@format_message.register
def _describe_too_few_numeric_features(error: TooFewNumericFeaturesError) -> str:
    return _(
        "Descent needs a numeric feature to plot, and {table} has none. "
        "The comparison of classifiers can use it."
    ).format(table=error.table_name)


@format_message.register
def _describe_unsupported_task(error: UnsupportedTaskError) -> str:
    return _(
        "This loss or model is for the task “{supported}”, and the task here is “{task}”."
    ).format(
        supported="”, “".join(get_task_name(Task(task)) for task in error.supported_tasks),
        task=get_task_name(Task(error.task)),
    )


@format_message.register
def _describe_paint_limit(error: PaintLimitError) -> str:
    return _("Points can be edited in up to {limit} rows, and this data has {rows}.").format(
        limit=format_count(error.limit), rows=format_count(error.row_count)
    )
