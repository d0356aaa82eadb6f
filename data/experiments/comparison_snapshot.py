"""The input of every page of the Classifiers tab and of every comparison export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from descentlab.core.evaluation.inspection_results import PermutationImportance
from descentlab.core.evaluation.learning_results import LearningCurve
from descentlab.core.evaluation.results import Comparison
from descentlab.data.diagnostics import is_caution
from descentlab.data.experiments.comparison_state import ComparisonState, select_feature_pair
from descentlab.data.selection import PreparedData
from descentlab.data.table import Table


@dataclass(frozen=True, eq=False)
class ComparisonSnapshot:
    """A comparison, with the state and the prepared rows that it was computed from."""

    state: ComparisonState  # With a test table, its `table` has the rows of both tables.
    prepared: PreparedData
    comparison: Comparison
    # Set by `redact_snapshot`: column name -> withheld label -> code.
    label_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    training_table: Table | None = None  # Set if `state.table` includes a test table.
    # By model, those that have been computed. Only exports need them.
    importances: Mapping[str, PermutationImportance] = field(default_factory=dict)
    learning_curves: Mapping[str, LearningCurve] = field(default_factory=dict)

    @property
    def table_cautions(self) -> list[object]:
        """The reader's cautions about the whole table or about a column in use."""
        selection = self.state.selection
        used_names = {
            None,
            selection.target,
            selection.group_column,
            selection.time_column,
            *selection.features,
        }
        cautions = filter(is_caution, self.state.table.diagnostics)
        return [
            diagnostic
            for diagnostic in cautions
            if getattr(diagnostic, "column", None) in used_names
        ]

    @cached_property
    def feature_pair(self) -> tuple[str, str] | None:
        return select_feature_pair(self.state, self.comparison.split.univariate_scores)
