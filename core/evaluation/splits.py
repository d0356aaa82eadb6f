"""Splitting rows into training and test sets, and into folds."""

import math
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, train_test_split

from descentlab.core.arrays import IntArray
from descentlab.core.dataset import Dataset, Task
from descentlab.core.evaluation import diagnostics, errors, leaks
from descentlab.core.evaluation.config import SplitConfig
from descentlab.core.evaluation.dependence import argsort_by_time, assign_blocks, detect_time_order
from descentlab.core.evaluation.results import TrainTestSplit
from descentlab.core.evaluation.subset import Subset, sort_classes

type Fold = tuple[Subset, Subset]  # Training rows, then held-out rows.

_MAX_CELL_COUNT = 200_000_000  # Of the encoded table: 1.6 GB.
_MIN_BLOCK_COUNT = 30  # That remain after merging the blocks that share a duplicate row.


class RowDependence(NamedTuple):
    rows: Subset  # All rows, with the groups and time ranks that a split must respect.
    duplicates: IntArray | None  # See `leaks.detect_duplicates`.
    time_name: str | None
    is_blocked: bool


def detect_dependence(dataset: Dataset, split: SplitConfig) -> RowDependence:
    dataset.check_task((Task.BINARY, Task.MULTICLASS))
    _check_encoded_size(dataset)
    rows = np.arange(len(dataset))
    groups = rows if dataset.groups is None else dataset.groups
    full = Subset(dataset, rows, groups, sort_classes(dataset))
    duplicates = leaks.detect_duplicates(full)
    if duplicates is not None and split.group_duplicates:
        full = replace(full, groups=leaks.merge_groups(full.groups, duplicates))
    time_ranks, time_name = detect_time_order(dataset, full.labels, full.groups)
    blocks = _group_by_block(full) if time_ranks is not None and time_name is None else None
    full = replace(full, time_ranks=time_ranks) if blocks is None else blocks
    return RowDependence(full, duplicates, time_name, blocks is not None)


def split_dataset(dataset: Dataset, split: SplitConfig) -> TrainTestSplit:
    """Split `dataset`. For independent rows this is `train_test_split`, row order included."""
    full, duplicates, time_name, is_blocked = detect_dependence(dataset, split)
    if dataset.group_name is not None and full.group_count < 2:
        raise errors.TooFewGroupsError(dataset.group_name, full.group_count)
    if full.time_ranks is None:
        train, test, is_stratified = _split_randomly(full, split)
    else:
        (train, test), is_stratified = _split_chronologically(full, split, time_name), False
    if not train.second_class_count:
        raise errors.ClassNotInTrainingError(dataset.class_names[train.class_counts.argmin()])

    notes: list[object] = [
        diagnostics.ClassNotInTraining(dataset.class_names[index])
        for index in np.flatnonzero((train.class_counts == 0) & (full.class_counts > 0))
    ]
    if dataset.group_name is not None:
        notes.append(
            diagnostics.SplitByGroup(dataset.group_name, full.group_count, test.group_count)
        )
    if full.time_ranks is not None:
        notes.append(diagnostics.SplitByTime(time_name, dataset.is_time_requested))
    if is_blocked:
        notes.append(diagnostics.SplitByBlock(full.group_count, test.group_count))
    if unused_count := len(full) - len(train) - len(test):
        notes.append(diagnostics.RowsExcludedFromSplit(unused_count))
    if duplicates is not None and split.group_duplicates:
        notes.append(diagnostics.DuplicatesGrouped(len(full) - len(np.unique(duplicates))))
    elif duplicates is not None:
        shared_count = int(np.isin(duplicates[test.indices], duplicates[train.indices]).sum())
        notes += [diagnostics.DuplicatesAcrossSplit(shared_count)] * bool(shared_count)
    strengths, leakage = leaks.detect_target_leakage(train)
    return TrainTestSplit(
        full,
        train,
        test,
        strengths,
        (*notes, *leakage),
        is_stratified,
        time_name,
        is_blocked,
    )


def _group_by_block(full: Subset) -> Subset | None:
    """Return `full` with blocks of consecutive rows as groups, or None if they do not suit it."""
    blocks = assign_blocks(full.labels)
    if blocks is None:
        return None
    grouped = replace(full, groups=leaks.merge_groups(blocks, full.groups))
    is_usable = grouped.group_count >= _MIN_BLOCK_COUNT and grouped.second_class_count >= 2
    return grouped if is_usable else None


def _check_encoded_size(dataset: Dataset) -> None:
    widths = [len(feature.categories) or 1 for feature in dataset.features]
    if max(widths) > 1 and sum(widths) * len(dataset) > _MAX_CELL_COUNT:
        raise errors.TooManyColumnsError(sum(widths), dataset.features[np.argmax(widths)].name)


def _split_randomly(full: Subset, split: SplitConfig) -> tuple[Subset, Subset, bool]:
    """Return the training rows, the test rows, and whether they are stratified."""
    test_count = math.ceil(split.test_size * full.group_count)
    train_count, group_name = full.group_count - test_count, full.dataset.group_name
    if group_name is None:
        min_count = 2 if split.stratify else 1
        check_class_counts(full, min_count)
        if test_count < min_count or train_count < 2:
            raise errors.SplitTooSmallError(len(full), split.test_size)
    elif train_count < 1:
        raise errors.TooFewGroupsError(group_name, full.group_count)
    strata = _compute_strata(full, 2)
    is_stratified = split.stratify and 2 <= len(np.unique(strata)) <= min(test_count, train_count)
    train, test = train_test_split(
        full.group_first_indices,
        test_size=split.test_size,
        random_state=split.seed,
        stratify=strata if is_stratified else None,
    )
    return full.select_groups(train), full.select_groups(test), is_stratified


def _compute_strata(subset: Subset, min_size: int) -> IntArray:
    """Return for each group the label whose rate in it most exceeds the rate in `subset`.

    For a group of one class this is its label. A stratum below `min_size` joins the largest.
    """
    codes = subset.groups * subset.class_count + subset.labels
    counts = np.bincount(codes, minlength=(subset.groups.max() + 1) * subset.class_count)
    counts = counts.reshape(-1, subset.class_count)[subset.groups[subset.group_first_indices]]
    strata = (counts / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)
    sizes = np.bincount(strata)
    return np.where(sizes[strata] >= min_size, strata, sizes.argmax())


def _split_chronologically(full: Subset, split: SplitConfig, time_name: str | None) -> Fold:
    subset, boundaries = _sort_by_time(full)
    # The training period is extended, if necessary, until it has two classes.
    boundaries = boundaries[boundaries > np.argmax(subset.labels != subset.labels[0])]
    if len(boundaries):
        start = _find_nearest(boundaries, len(subset) - math.ceil(split.test_size * len(subset)))
        train, test = _split_period(subset, start, len(subset), split.seed)
        if len(test) and train.second_class_count:
            return train, test
    raise errors.NoChronologicalSplitError(time_name)


def _sort_by_time(subset: Subset) -> tuple[Subset, IntArray]:
    """Return `subset` in chronological order, and the indices at which its time increases."""
    assert subset.time_ranks is not None
    order = argsort_by_time(subset.time_ranks)
    return subset.take(order), np.flatnonzero(np.diff(subset.time_ranks[order])) + 1


def _find_nearest(boundaries: IntArray, index: float) -> int:
    return int(boundaries[np.abs(boundaries - index).argmin()])


def _split_period(subset: Subset, start: int, stop: int, seed: int) -> Fold:
    """Train on the rows of sorted `subset` before `start`, and hold out those up to `stop`.

    Half of the groups that have rows in both periods go to each side, and lose their other rows.
    """
    earlier, later = subset.groups[:start], subset.groups[start:stop]
    shared = np.random.default_rng(seed).permutation(np.intersect1d(earlier, later))
    held_out_groups, training_groups = np.split(shared, [len(shared) // 2])
    return (
        subset.take(np.flatnonzero(~np.isin(earlier, held_out_groups))),
        subset.take(start + np.flatnonzero(~np.isin(later, training_groups))),
    )


def check_class_counts(subset: Subset, min_count: int) -> None:
    """Raise `ClassTooSmallError` unless two classes have `min_count` groups each."""
    if subset.second_class_count < min_count:
        name = subset.dataset.class_names[np.argsort(subset.class_counts, kind="stable")[-2]]
        raise errors.ClassTooSmallError(name, subset.second_class_count, min_count)


def count_folds(subset: Subset, max_fold_count: int) -> int:
    """Return `max_fold_count`, or fewer if two classes cannot be in that many folds."""
    return min(max_fold_count, subset.second_class_count)


def create_folds(
    subset: Subset, max_fold_count: int, repeat_count: int | None = None, seed: int = 0
) -> list[Fold]:
    """Return the folds of `subset` that have at least two classes on both sides.

    For independent rows, these are the folds of `StratifiedKFold` or, given `repeat_count`, of
    `RepeatedStratifiedKFold`. Chronological folds have an expanding window and are not repeated.
    """
    fold_count = count_folds(subset, max_fold_count)
    if fold_count < 2:
        return []
    if subset.time_ranks is not None:
        folds = _create_chronological_folds(subset, fold_count, seed)
    else:
        splitter = (
            StratifiedKFold(fold_count)
            if repeat_count is None
            else RepeatedStratifiedKFold(
                n_splits=fold_count, n_repeats=repeat_count, random_state=seed
            )
        )
        indices, strata = subset.group_first_indices, _compute_strata(subset, 1)
        if np.sort(np.bincount(strata, minlength=2))[-2] < fold_count:
            strata = np.zeros_like(strata)
        # A third class may miss some folds. `catch_warnings` is not thread-safe.
        warnings.filterwarnings("ignore", "The least populated class", UserWarning)
        folds = [
            (subset.select_groups(indices[train]), subset.select_groups(indices[held_out]))
            for train, held_out in splitter.split(indices, strata)
        ]
    return [fold for fold in folds if all(side.second_class_count for side in fold)]


def _create_chronological_folds(subset: Subset, fold_count: int, seed: int) -> list[Fold]:
    subset, boundaries = _sort_by_time(subset)
    if not len(boundaries):
        return []
    even_starts = np.linspace(0, len(subset), fold_count + 2)[1:-1]
    starts = sorted({_find_nearest(boundaries, start) for start in even_starts})
    periods = zip(starts, [*starts[1:], len(subset)], strict=True)
    return [_split_period(subset, start, stop, seed) for start, stop in periods]
