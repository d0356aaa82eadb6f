"""A subset of a data set's rows, with the groups and times that constrain its splits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Dataset, Task
from descentlab.core.encoding import Encoder, fit_encoder
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.errors import ValuesTooLargeError
from descentlab.core.evaluation.estimators.base import TrainingData

_MAX_MAGNITUDE = 1e30  # The forest works in single precision.
_OPERATOR_SORT_KEYS = str.maketrans("≠≤≥", "!<>")


def sort_classes(dataset: Dataset) -> tuple[int, ...]:
    """Return the class indices in the order of the class names.

    A class's index in this order is its label. Splits and estimators use labels, as scikit-learn
    does with text, so no result depends on which class is positive. Of two ranges, the lower one
    sorts first. More than two classes are sorted already.
    """
    if dataset.task is not Task.BINARY:
        return tuple(range(len(dataset.class_names)))
    negative, positive = (name.translate(_OPERATOR_SORT_KEYS) for name in dataset.class_names)
    return (0, 1) if positive >= negative else (1, 0)


@dataclass(frozen=True, eq=False)
class Subset:
    dataset: Dataset
    indices: IntArray  # Indices into `dataset`.
    groups: IntArray  # Per row. No split separates the rows of one group.
    class_order: tuple[int, ...]  # Per label: its class index. See `sort_classes`.
    time_ranks: IntArray | None = None  # Per row, if splits must be chronological.

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def X(self) -> FloatArray:
        return self.dataset.X[self.indices]

    @cached_property
    def y(self) -> IntArray:
        """Per row, the index of its class in `dataset.class_names`."""
        return self.dataset.y[self.indices].astype(np.int64)

    @cached_property
    def labels(self) -> IntArray:
        """Per row, the index of its class among the sorted class names."""
        return np.argsort(self.class_order)[self.y]

    @property
    def class_count(self) -> int:
        """The number of classes of `dataset`, with or without a row here."""
        return len(self.class_order)

    @property
    def majority_class(self) -> int:
        """The index of the commonest class. A tie goes to the lowest label."""
        return self.class_order[np.bincount(self.labels).argmax()]

    @cached_property
    def group_first_indices(self) -> IntArray:
        """The index of the first row of each group, in ascending order."""
        return np.sort(np.unique(self.groups, return_index=True)[1])

    @property
    def group_count(self) -> int:
        return len(self.group_first_indices)

    @cached_property
    def class_counts(self) -> IntArray:
        """Per class, the number of groups that have a row of it."""
        classes = range(self.class_count)
        return np.array([len(np.unique(self.groups[self.y == index])) for index in classes])

    @property
    def second_class_count(self) -> int:
        """The second largest of `class_counts`: 0 unless there are two classes to tell apart."""
        return int(np.sort(self.class_counts)[-2])

    def take(self, indices: IntArray) -> Subset:
        time_ranks = None if self.time_ranks is None else self.time_ranks[indices]
        return replace(
            self, indices=self.indices[indices], groups=self.groups[indices], time_ranks=time_ranks
        )

    def select_groups(self, indices: IntArray) -> Subset:
        """Return all rows of the groups of the rows at `indices`, in that order."""
        group_ranks = np.full(self.groups.max() + 1, -1)
        group_ranks[self.groups[indices]] = np.arange(len(indices))
        order = np.argsort(group_ranks[self.groups], kind="stable")
        return self.take(order[group_ranks[self.groups[order]] >= 0])

    def subsample(self, limit: int, seed: int) -> Subset:
        """Return a stratified subsample of `limit` rows, with up to ten of a rare class."""
        if len(self) <= limit:
            return self
        order = np.random.default_rng(seed).permutation(len(self))
        by_label = (order[self.labels[order] == label] for label in range(self.class_count))
        *rarer, common = sorted(by_label, key=len)
        kept = np.concatenate(
            [rows[: max(10, round(limit * len(rows) / len(self)))] for rows in rarer]
        )
        return self.take(np.sort(np.append(kept, common[: max(10, limit - len(kept))])))

    def encode(self, config: EvaluationConfig) -> TrainingData:
        """Fit an encoder on these rows, and return them as a classifier's input."""
        X = self.X
        encoder = fit_encoder(X, self.dataset.features, config.standardize)
        columns = encode_features(encoder, X)
        present_labels, labels = np.unique(self.labels, return_inverse=True)
        class_indices = np.take(self.class_order, present_labels)
        return TrainingData(
            X, encoder, columns, labels, class_indices, config.balance_classes, config.split.seed
        )


def encode_features(encoder: Encoder, values: FloatArray) -> FloatArray:
    columns = _transform_quietly(encoder, values)
    usable = (np.abs(columns) <= _MAX_MAGNITUDE).all(axis=0)
    if not usable.all():
        raise ValuesTooLargeError(encoder.column_names[usable.argmin()])
    return columns


def find_encodable_rows(encoder: Encoder, values: FloatArray) -> BoolArray:
    """Return the mask of the rows of `values` that `encode_features` accepts."""
    return np.asarray((np.abs(_transform_quietly(encoder, values)) <= _MAX_MAGNITUDE).all(axis=1))


def _transform_quietly(encoder: Encoder, values: FloatArray) -> FloatArray:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(encoder.transform(values))
