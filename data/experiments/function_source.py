"""A function without data as the Descent tab's source."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from descentlab.core.descent.config import get_optimizer_specs

if TYPE_CHECKING:
    from descentlab.core.descent.objectives.formula_function import FormulaFunction

FUNCTION_TASK = "function"
# The other settings describe data, a model or a loss.
_SETTING_KEYS = {
    *("optimizer", "parameters", "rate", "rate_changes", "epochs", "start"),
    *("backtracking_factor", "sufficient_decrease"),
    *("line_search", "backtracking_factor", "sufficient_decrease"),
    *("schedule", "half_life", "tolerance", "gradient_noise", "seed", "move_all_starts", "hessian"),
}


@dataclass(frozen=True)
class FunctionSource:
    """Raises `FormulaError` unless `text` names a function or is a valid formula."""

    text: str
    task: ClassVar[str] = FUNCTION_TASK

    def __post_init__(self) -> None:
        self.load_function()

    def load_function(self) -> FormulaFunction:
        from descentlab.data.datasets.functions import load_function  # Not needed at launch.

        return load_function(self.text)

    @staticmethod
    def has_setting(key: str) -> bool:
        return key in _SETTING_KEYS or key in get_optimizer_specs()
