"""A split whose test rows are a second table."""

from dataclasses import replace

import numpy as np

from descentlab.core.dataset import Dataset
from descentlab.core.evaluation import diagnostics, leaks
from descentlab.core.evaluation.config import SplitConfig
from descentlab.core.evaluation.dependence import argsort_by_time
from descentlab.core.evaluation.results import TrainTestSplit
from descentlab.core.evaluation.splits import detect_dependence
from descentlab.core.evaluation.subset import Subset


def split_by_table(
    train_dataset: Dataset, test_dataset: Dataset, split: SplitConfig
) -> TrainTestSplit:
    """Return the split that trains on all of one dataset and tests on all of the other.

    Its dataset is both, stacked. `test_dataset` has the classes of `train_dataset`, and may have
    further categories. Each keeps its own groups and time order, for the folds and for the tests.
    """
    train_side = detect_dependence(train_dataset, split)
    test_side = detect_dependence(test_dataset, split)
    train, test, test_time_name = train_side.rows, test_side.rows, test_side.time_name
    if train.time_ranks is not None and test.time_ranks is None and not test_side.is_blocked:
        # A short test table need not show the serial dependence that the training table does.
        times, test_time_name = test_dataset.timestamps, test_dataset.time_name
        ranks = test.indices if times is None else np.unique(times, return_inverse=True)[1]
        test = replace(test, time_ranks=ranks)
    groups = np.concatenate([train.groups, test.groups + train.groups.max() + 1])
    dataset = _stack_datasets(train_dataset, test_dataset)
    if dataset.group_name is not None:
        dataset = replace(dataset, groups=groups)
    full = Subset(dataset, np.arange(len(dataset)), groups, train.class_order)
    test_order = test.indices
    if test.time_ranks is not None:
        train_ranks = train.indices if train.time_ranks is None else train.time_ranks
        full = replace(full, time_ranks=np.append(train_ranks, len(train) + test.time_ranks))
        test_order = argsort_by_time(test.time_ranks)
    train, test = replace(train, dataset=dataset), full.take(len(train) + test_order)
    notes: list[object] = []
    if test_dataset.group_name is not None:
        notes.append(
            diagnostics.SplitByGroup(test_dataset.group_name, full.group_count, test.group_count)
        )
    if full.time_ranks is not None or test_side.is_blocked:
        notes.append(diagnostics.DependentTestRows(test_time_name))
    strengths, leakage = leaks.detect_target_leakage(train)
    return TrainTestSplit(
        full,
        train,
        test,
        strengths,
        (*notes, *leakage),
        is_stratified=False,
        time_name=test_time_name,
        is_blocked=test_side.is_blocked,
        test_table_name=test_dataset.name,
    )


def _stack_datasets(first: Dataset, second: Dataset) -> Dataset:
    row_numbers = None
    if first.row_numbers is not None and second.row_numbers is not None:
        row_numbers = np.concatenate([first.row_numbers, second.row_numbers])
    return replace(
        first,
        X=np.concatenate([first.X, second.X]),
        features=second.features,
        y=np.concatenate([first.y, second.y]).astype(np.int64),
        timestamps=None,
        row_numbers=row_numbers,
    )
