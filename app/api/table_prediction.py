"""One model's predictions for the rows of a table, for the window and the command line."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from descentlab.app.api.comparison_tasks import Task, TaskKind
from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.evaluation.results import FittedModel
from descentlab.core.evaluation.subset import find_encodable_rows
from descentlab.core.progress import Progress
from descentlab.data.selection import Selection
from descentlab.data.table import Table

if TYPE_CHECKING:
    from descentlab.data.matching.new_rows import NewRows

NO_PREDICTION = -1


@dataclass(frozen=True, eq=False)
class TablePrediction:
    rows: NewRows
    fitted: FittedModel
    scores: FloatArray  # Row × class. NaN in a row without a prediction.
    predictions: IntArray  # Class indices, or `NO_PREDICTION`.

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.fitted.subset.dataset.class_names

    @property
    def class_counts(self) -> list[int]:
        predicted = self.predictions[self.predictions != NO_PREDICTION]
        return [int(count) for count in np.bincount(predicted, minlength=len(self.class_names))]

    @property
    def is_flagged(self) -> BoolArray:
        """Per row: whether a value is missing, outside the training range or an unseen category."""
        return np.asarray((self.rows.extrapolation.mask | np.isnan(self.rows.X)).any(axis=1))


def create_table_prediction_task(
    fitted: FittedModel, reference: Table, selection: Selection, table: Table, only_blank: bool
) -> Task[TablePrediction]:
    """`table` is aligned with `reference`, the table that `fitted` was trained on."""

    def compute_prediction(progress: Progress) -> TablePrediction:
        from descentlab.data.matching.new_rows import prepare_new_rows

        rows = prepare_new_rows(table, reference, selection, fitted.subset, only_blank)
        is_usable = ~np.isnan(rows.X).all(axis=1) & find_encodable_rows(fitted.encoder, rows.X)
        scores = np.full((len(rows.X), fitted.subset.class_count), np.nan)
        predictions = np.full(len(rows.X), NO_PREDICTION)
        if is_usable.any():
            scores[is_usable], predictions[is_usable] = fitted.predict(rows.X[is_usable], progress)
        return TablePrediction(rows, fitted, scores, predictions)

    return Task(
        TaskKind.TABLE_PREDICTION, fitted.spec.key, (fitted, table, only_blank), compute_prediction
    )
