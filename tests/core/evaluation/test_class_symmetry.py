from dataclasses import replace

import numpy as np
import pytest
from simulations.dependence import NULL_CASES

from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.odds_ratios import compute_odds_ratios
from descentlab.core.evaluation.subset import sort_classes
from support.comparisons import SMALL_GRID, make_dataset, make_mixed_dataset, set_row_limits

TIED = make_dataset(np.arange(80)[:, None] // 2 % 4, np.arange(80) % 2)


@pytest.mark.parametrize(
    ("dataset", "balanced"),
    [
        (TIED, False),
        (make_mixed_dataset(), True),
        (NULL_CASES["40 unequal groups, outcome varies"](0), False),
        (NULL_CASES["AR(1) 0.5, 300 rows"](0), False),
    ],
)
def test_swapping_the_positive_class_changes_no_prediction(dataset, balanced, monkeypatch):
    set_row_limits(monkeypatch, svm=45, forest=51)
    swapped = replace(dataset, y=~dataset.is_positive, class_names=dataset.class_names[::-1])
    config = EvaluationConfig(grid=SMALL_GRID, balance_classes=balanced)
    first, second = compare_models(dataset, config), compare_models(swapped, config)
    np.testing.assert_array_equal(first.split.test.indices, second.split.test.indices)
    np.testing.assert_array_equal(first.search.scores, second.search.scores)
    assert first.split.majority_class != second.split.majority_class
    for model, result in first.results.items():
        other = second.results[model]
        np.testing.assert_array_equal(result.fitted.subset.indices, other.fitted.subset.indices)
        np.testing.assert_array_equal(result.predictions, 1 - other.predictions)
        assert result.interval == other.interval
        assert result.performance.p_baseline == other.performance.p_baseline
        assert result.auc == pytest.approx(other.auc, abs=0.01)
    odds = [compute_odds_ratios(each.results["logistic"].fitted)[0] for each in (first, second)]
    assert odds[0].ratio * odds[1].ratio == pytest.approx(1)


@pytest.mark.parametrize(
    "class_names", [("no", "yes"), ("x ≤ 7", "x > 7"), ("x < 8", "x ≥ 8"), ("≠ b", "b")]
)
def test_labels_follow_the_sorted_class_names(class_names):
    assert sort_classes(replace(TIED, class_names=class_names)) == (0, 1)
    assert sort_classes(replace(TIED, class_names=class_names[::-1])) == (1, 0)
