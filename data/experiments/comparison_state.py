"""Everything the user has chosen on the Classifiers tab."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from descentlab.core.dataset import Task
from descentlab.core.errors import check_choice
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig, SplitConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.selection import Selection, create_selection
from descentlab.data.table import ColumnKind, Table

TASKS = (Task.BINARY, Task.MULTICLASS)


@dataclass(frozen=True)
class ComparisonState:
    table: Table
    selection: Selection
    config: EvaluationConfig = field(default_factory=EvaluationConfig)
    focused_model: str = "logistic"  # Whose threshold and confusion matrix are shown.
    threshold: float | None = None  # None is the model's own.
    feature_pair: tuple[str, str] | None = None  # Of the decision regions. None: the strongest two.
    test_table: Table | None = None  # Aligned with `table`. If set, it holds the test rows.

    def __post_init__(self) -> None:
        check_choice("focus", self.focused_model, ESTIMATORS)


def get_default_split(table: Table) -> SplitConfig:
    return LAB_SPLIT if table.has_lab_shape else SplitConfig()


def create_state(table: Table, selection: Selection | None = None) -> ComparisonState:
    selection = selection or create_selection(table, tasks=TASKS)
    return ComparisonState(table, selection, EvaluationConfig(get_default_split(table)))


def create_initial_state() -> ComparisonState:
    return create_state(load_builtin("apgar_simulated"))


def list_plottable_features(state: ComparisonState) -> list[str]:
    columns = map(state.table.get_column, state.selection.features)
    return [column.name for column in columns if column.kind is ColumnKind.NUMBER]


def select_feature_pair(
    state: ComparisonState, strengths: Mapping[str, float] | None = None
) -> tuple[str, str] | None:
    """The two numeric features to draw: those chosen while they are in use, else the strongest."""
    usable = list_plottable_features(state)
    if strengths is not None:
        usable.sort(key=lambda name: -strengths[name])
    names = list(
        dict.fromkeys([*(name for name in state.feature_pair or () if name in usable), *usable])
    )
    return (names[0], names[1]) if len(names) > 1 else None
