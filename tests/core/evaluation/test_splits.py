import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from descentlab.core.dataset import Feature
from descentlab.core.evaluation import diagnostics, errors
from descentlab.core.evaluation.config import LAB_SPLIT, SplitConfig
from descentlab.core.evaluation.splits import create_folds, split_dataset
from support.comparisons import make_dataset, make_gaussians, make_mixed_dataset, repeat_rows


def get_row_set(sample):
    return {row.tobytes() for row in sample.X}


@pytest.mark.parametrize("split", [LAB_SPLIT, SplitConfig(), SplitConfig(0.15, 7)])
def test_the_split_is_scikit_learns(split):
    dataset = make_gaussians(223)
    row_split = split_dataset(dataset, split)
    train, test = train_test_split(
        np.arange(223),
        test_size=split.test_size,
        random_state=split.seed,
        stratify=dataset.is_positive if split.stratify else None,
    )
    assert (row_split.train.indices.tolist(), row_split.test.indices.tolist()) == (
        list(train),
        list(test),
    )
    assert row_split.diagnostics == ()


@pytest.mark.parametrize("split", [SplitConfig(), LAB_SPLIT])
@pytest.mark.parametrize("original", [make_gaussians(60), make_mixed_dataset(60)])
def test_duplicates_stay_together_in_split_and_folds(original, split):
    row_split = split_dataset(repeat_rows(original, 2), split)
    assert row_split.diagnostics == (diagnostics.DuplicatesGrouped(60),)
    parts = [(row_split.train, row_split.test), *create_folds(row_split.train, 3)]
    for retained, held_out in parts + create_folds(row_split.full, 3, 2, 0):
        assert not get_row_set(retained) & get_row_set(held_out)
    assert len(row_split.train) + len(row_split.test) == 120
    assert row_split.test.group_count == len(row_split.test) / 2


def test_unprotected_duplicates_are_counted():
    dataset = repeat_rows(make_gaussians(60), 2)
    split = split_dataset(dataset, SplitConfig(stratify=False, group_duplicates=False))
    expected = train_test_split(np.arange(120), test_size=0.3, random_state=0)[1]
    assert split.test.indices.tolist() == expected.tolist()
    across = sum(row.tobytes() in get_row_set(split.train) for row in split.test.X)
    assert split.diagnostics == (diagnostics.DuplicatesAcrossSplit(across),)


@pytest.mark.parametrize(("levels", "columns"), [(2, 3), (3, 6), (2, 12), (30, 2)])
def test_low_cardinality_repeats_are_not_duplicates(levels, columns):
    rng = np.random.default_rng(0)
    values = rng.integers(levels, size=(500, columns))
    assert len(np.unique(values, axis=0)) < 495
    assert not split_dataset(
        make_dataset(values, values[:, 0] + rng.normal(size=500) > 1), SplitConfig()
    ).is_grouped


def test_a_leaking_number_category_or_blank_is_flagged():
    original, rng = make_gaussians(200, 1, distance=2), np.random.default_rng(0)
    positive = original.is_positive
    columns = {
        Feature("honest"): original.X[:, 0],
        Feature("number"): rng.normal(size=200) - 9 * positive,
        Feature("category", ("a", "b", "c")): np.where(positive, 1, rng.choice([0, 2], 200)),
        Feature("blank"): np.where(positive, rng.normal(size=200), np.nan),
        Feature("name", tuple(map(str, range(200)))): np.arange(200),
    }
    dataset = make_dataset(np.column_stack(list(columns.values())), positive, tuple(columns))
    flagged = [
        diagnostic.feature for diagnostic in split_dataset(dataset, SplitConfig()).diagnostics
    ]
    assert flagged == ["number", "category", "blank"]


def test_a_sample_keeps_a_rare_class():
    whole = split_dataset(
        make_dataset(make_gaussians(3000).X, np.arange(3000) < 12), SplitConfig()
    ).full
    sample = whole.subsample(100, seed=0)
    assert (len(sample), sample.y.sum()) == (100, 10)


@pytest.mark.parametrize(
    ("positive", "split", "error"),
    [
        ([1, 0, 0, 0, 0, 0], SplitConfig(), errors.ClassTooSmallError),
        ([1, 0], LAB_SPLIT, errors.SplitTooSmallError),
        ([1, 1, 0, 0, 0, 0], SplitConfig(0.1), errors.SplitTooSmallError),
        ([0, 0, 0, 0, 0, 1], LAB_SPLIT, errors.ClassNotInTrainingError),
    ],
)
def test_impossible_split_raises_specific_error(positive, split, error):
    with pytest.raises(error):
        split_dataset(make_dataset(np.arange(len(positive))[:, None], positive), split)


@pytest.mark.parametrize("seed", range(10))
def test_follow_up_time_is_flagged_although_the_classes_overlap(seed):
    rng = np.random.default_rng(seed)
    died = rng.random(200) < 0.35
    days = np.where(died, rng.uniform(5, 300, 200), rng.uniform(250, 365, 200))
    dataset = make_dataset(np.column_stack([rng.normal(size=200) + died, days]), died)
    assert [
        diagnostic.feature for diagnostic in split_dataset(dataset, SplitConfig()).diagnostics
    ] == ["x1"]
