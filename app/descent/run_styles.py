"""Each compared run's color, line style, symbol and label, shared by all panels."""

from PySide6.QtCore import Qt

from descentlab.app.api.run_comparison import (
    CHECKED_SLOT,
    CURRENT_SLOT,
    OTHER_MODE_SLOT,
    ComparedRun,
    RunComparison,
)
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import DASHED, SOLID
from descentlab.app.plotting.legend import LegendItem
from descentlab.app.plotting.symbols import Symbol
from descentlab.app.plotting.trajectory import PathStyle
from descentlab.app.widgets import theme

_PINNED_STYLES = DASHED, Qt.PenStyle.DashDotLine, Qt.PenStyle.DashDotDotLine
_PINNED_SHAPES = "square", "triangle", "diamond", "cross", "triangle_down", "plus", "hourglass"


def get_run_color(compared: ComparedRun) -> str:
    colors = theme.get_theme()
    return (*colors.series, colors.text, colors.warning)[compared.slot]


def get_line_style(compared: ComparedRun) -> Qt.PenStyle:
    if compared.slot == CURRENT_SLOT:
        return SOLID
    return _PINNED_STYLES[(compared.slot - 1) % len(_PINNED_STYLES)]


def get_path_style(compared: ComparedRun) -> PathStyle:
    if compared.slot == CURRENT_SLOT:
        return PathStyle(get_run_color(compared), 2)
    shape = _PINNED_SHAPES[(compared.slot - 1) % len(_PINNED_SHAPES)]
    return PathStyle(get_run_color(compared), 1.4, get_line_style(compared), shape)


def get_run_letter(compared: ComparedRun) -> str:
    if compared.slot == OTHER_MODE_SLOT:
        return get_choice_title(compared.run.config, "mode")[0]
    if compared.slot == CHECKED_SLOT:
        return _("Your run")[0]
    return str(compared.slot) if compared.slot else ""


def get_run_symbol(compared: ComparedRun) -> Symbol:
    letter = get_run_letter(compared)
    return Symbol("circle", get_run_color(compared), 7 if letter else 5, letter=letter)


def get_run_label(compared: ComparedRun, comparison: RunComparison) -> str:
    if compared.slot == CHECKED_SLOT:
        return _("Your run")
    if len(comparison.runs) == 1:
        return _("This run")
    return format_run_label(compared.config, [each.config for each in comparison.trained_runs])


class RunLegendCache:
    """The legend items of a comparison's runs by slot, formatted once for all frames."""

    def __init__(self) -> None:
        self._comparison: RunComparison | None = None
        self._items: dict[int, LegendItem] = {}

    def get_items(self, comparison: RunComparison) -> dict[int, LegendItem]:
        if comparison is not self._comparison:
            self._comparison = comparison
            self._items = {
                compared.slot: (get_run_symbol(compared), get_run_label(compared, comparison))
                for compared in comparison.runs
            }
        return self._items
