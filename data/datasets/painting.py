"""Point edits. Each returns a new dataset, and takes coordinates in original units."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset, Feature
from descentlab.core.errors import DescentLabError, check_range

MAX_PAINTED_ROWS = 100_000  # Each edit keeps a copy of the dataset for undo.


@dataclass(eq=False)
class PaintLimitError(DescentLabError):
    template = "painting supports at most {limit} rows, got {row_count}"
    row_count: int
    limit: int


def check_paintable(dataset: Dataset) -> None:
    if len(dataset) > MAX_PAINTED_ROWS:
        raise PaintLimitError(len(dataset), MAX_PAINTED_ROWS)


def create_blank_dataset() -> Dataset:
    """Return the smallest valid dataset: one point of each class."""
    values = np.array([[-1.0, -1.0], [1.0, 1.0]])
    features = (Feature("x₁"), Feature("x₂"))
    return Dataset("", values, features, np.array([0, 1]), ("A", "B"))


def create_blank_regression_dataset() -> Dataset:
    """Return two points, the fewest that determine a line."""
    return Dataset("", np.array([[-1.0], [1.0]]), (Feature("x₁"),), np.array([-1.0, 1.0]), ())


def is_blank_dataset(dataset: Dataset) -> bool:
    return len(dataset) == 2 and not dataset.name


def name_next_class(dataset: Dataset) -> str:
    """Return the name that a new class gets: its letter, or the next one that is not in use."""
    names = dataset.class_names
    return next(letter for letter in ascii_uppercase[len(names) :] if letter not in names)


def add_points(dataset: Dataset, points: FloatArray, class_index: int) -> Dataset:
    """Append `points` of one or two features. Any further features are NaN, and are imputed later.

    A `class_index` beyond the existing classes adds a class.
    """
    names = dataset.class_names
    if class_index >= len(names):
        check_range("class_index", class_index, 0, MAX_CLASS_COUNT - 1)
        names, class_index = (*names, name_next_class(dataset)), len(names)
    labels = np.append(dataset.y, np.full(len(points), class_index)).astype(np.int64)
    return replace(dataset, X=_append_rows(dataset, points), y=labels, class_names=names)


def add_regression_points(dataset: Dataset, points: FloatArray, targets: FloatArray) -> Dataset:
    """Like `add_points`, with a value of the target for each."""
    return replace(
        dataset, X=_append_rows(dataset, points), y=np.append(dataset.y, targets).astype(float)
    )


def _append_rows(dataset: Dataset, points: FloatArray) -> FloatArray:
    rows = np.full((len(points), len(dataset.features)), np.nan)
    rows[:, : points.shape[1]] = points
    return np.vstack([dataset.X, rows])


def replace_targets(dataset: Dataset, indices: IntArray, targets: FloatArray) -> Dataset:
    y = dataset.y.astype(float)
    y[indices] = targets
    return replace(dataset, y=y)


def move_points(dataset: Dataset, indices: IntArray, points: FloatArray) -> Dataset:
    values = dataset.X.copy()
    values[indices, : points.shape[1]] = points
    return replace(dataset, X=values)


def cycle_labels(dataset: Dataset, indices: IntArray) -> Dataset:
    """Give the rows at `indices` the next class, or the first after the last."""
    labels = dataset.y.astype(np.int64)
    labels[indices] = (labels[indices] + 1) % len(dataset.class_names)
    return replace(dataset, y=labels)


def remove_points(dataset: Dataset, indices: IntArray) -> Dataset:
    """Delete the rows at `indices`, and classes without rows, always leaving two of each."""
    indices = indices[: len(dataset) - 2]
    is_kept = ~np.isin(np.arange(len(dataset)), indices)
    dataset = replace(dataset, X=dataset.X[is_kept], y=dataset.y[is_kept])
    if len(names := dataset.class_names) <= 2:
        return dataset
    labels = dataset.y.astype(np.int64)
    is_empty = np.bincount(labels, minlength=len(names)) == 0
    kept = np.sort(np.argsort(is_empty, kind="stable")[: max(2, len(names) - is_empty.sum())])
    kept_names = tuple(names[index] for index in kept)
    return replace(dataset, y=kept.searchsorted(labels), class_names=kept_names)
