"""Between the caller's rows and labels, and the codes that a model was trained on."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from descentlab.app.library.inputs import Labels, convert_frame, list_default_names
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Dataset
from descentlab.data.matching.alignment import align_table
from descentlab.data.matching.features import encode_features
from descentlab.data.read_options import FrameSource, ReadOptions
from descentlab.data.readers import read_table
from descentlab.data.table import Column, ColumnKind, Table


@dataclass(frozen=True, eq=False)
class TrainingData:
    dataset: Dataset
    table: Table | None  # None for generated or painted data.
    labels: Labels | None  # The caller's `y`, by row of `table`.

    @property
    def feature_names(self) -> list[str]:
        """The order of an array's columns. Training moves numeric features before categories."""
        names = [feature.name for feature in self.dataset.features]
        if self.table is None or not any(each.categories for each in self.dataset.features):
            return names
        return sorted(names, key=self.table.column_names.index)

    @cached_property
    def classes(self) -> Labels:
        """The target's value for each class index, or the class names if a class has several."""
        dataset, table = self.dataset, self.table
        names = np.array(dataset.class_names, dtype=object)
        if table is None or dataset.row_numbers is None or not dataset.class_names:
            return names
        rows = np.searchsorted(table.get_row_numbers(np.arange(len(table))), dataset.row_numbers)
        target = table.get_column(dataset.target_name)
        is_known = rows < len(table)  # A test table's rows follow the training table's.
        rows, class_indices = rows[is_known], dataset.y[is_known].astype(int)
        first_rows = rows[np.unique(class_indices, return_index=True)[1]]
        values = target.values[first_rows]
        if len(values) != len(names) or (values[class_indices] != target.values[rows]).any():
            return names
        if self.labels is not None:
            return self.labels[first_rows]
        if isinstance(table.source, FrameSource):
            column = table.source.frame.iloc[:, table.column_names.index(target.name)]
            return np.asarray(column.to_numpy()[first_rows])
        if target.kind is ColumnKind.NUMBER:
            return values if (values % 1).any() else values.astype(np.int64)
        return np.array([target.format_value(value) for value in values], dtype=object)

    def encode_rows(self, X: object) -> FloatArray:
        """Return `X` like `dataset.X`. Columns are matched by name or, if unnamed, by index."""
        reference, features = self.table or self._create_reference(), self.dataset.features
        is_literal = not isinstance(X, pd.DataFrame) or getattr(
            reference.source, "is_literal", False
        )
        source = FrameSource(self._name_columns(X), "X", is_literal)
        table = align_table(read_table(source, ReadOptions(missing_values=())), reference)
        values, extended_features = encode_features(table, reference, features)
        for column, feature, extended in zip(values.T, features, extended_features, strict=True):
            if missing_count := np.isnan(column).sum():
                message = f"X has {missing_count} missing or infinite values of {feature.name!r}"
                warnings.warn(f"{message}, which were imputed", stacklevel=4)
            if unseen := extended.categories[len(feature.categories) :]:
                message = f"X has categories of {feature.name!r} that training lacked: {unseen}"
                warnings.warn(message, stacklevel=4)
        return values

    def _name_columns(self, X: Any) -> pd.DataFrame:
        frame, names = convert_frame("X", X), self.feature_names
        is_trained_on_array = names == list_default_names(len(names))
        has_names = not isinstance(frame.columns, pd.RangeIndex) and not isinstance(X, pd.Series)
        if has_names and not (is_trained_on_array and set(names).isdisjoint(frame.columns)):
            return frame
        if isinstance(X, pd.Series) and set(names) <= set(X.index):
            return X.to_frame().T
        if np.ndim(X) == 1 and len(frame) == len(names):
            frame = frame.T
        if frame.shape[1] != len(names):
            if isinstance(X, pd.DataFrame) and set(names) <= set(map(str, frame.columns)):
                return frame
            raise ValueError(f"X must have the columns {names}, got shape {np.shape(X)}")
        return frame.set_axis(names, axis=1)

    def _create_reference(self) -> Table:
        columns = (
            Column(
                feature.name,
                ColumnKind.CATEGORY if feature.categories else ColumnKind.NUMBER,
                values,
                feature.categories,
            )
            for feature, values in zip(self.dataset.features, self.dataset.X.T, strict=True)
        )
        return Table(self.dataset.name, tuple(columns))
