"""The names and formats of a run's metrics."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.core.i18n import N_

_TITLES = {"accuracy": N_("accuracy"), "rmse": N_("RMSE"), "r_squared": N_("R²")}


def get_metric_title(key: str) -> str:
    return _(_TITLES[key])


def get_metric_heading(key: str) -> str:
    title = get_metric_title(key)
    return title[0].upper() + title[1:]


def format_metric(key: str, value: float, digits: int = 4) -> str:
    if key == "accuracy":
        return format_percent(value)
    # Further decimals of R² are rounding error, as in the baseline's exact 0.
    return format_number(round(value, 12) if key == "r_squared" else value, digits)
