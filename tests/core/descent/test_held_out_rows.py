import numpy as np
import pytest
from scipy.stats import ks_2samp

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import select_test_rows

CONFIG = PreprocessingConfig(test_size=0.3)


def create_dataset(x, class_names):
    y = np.arange(len(x)) % max(2, len(class_names))
    return Dataset("simulated", x[:, None], (Feature("x"),), y, tuple(class_names))


@pytest.mark.parametrize("class_names", ["", "ab", "abc"])
@pytest.mark.parametrize("decimals", [1, 15])
@pytest.mark.parametrize("sign", [1, -1])
def test_feature_from_the_split_seed_does_not_bias_the_split(class_names, decimals, sign):
    x = sign * np.random.default_rng(0).uniform(-3, 3, 300).round(decimals)
    is_test_row = select_test_rows(create_dataset(x, class_names), CONFIG)
    assert ks_2samp(x[is_test_row], x[~is_test_row]).pvalue > 0.01


@pytest.mark.parametrize("x", [np.zeros(50), np.arange(50.0), np.sin(np.arange(50.0))])
def test_other_classifications_keep_the_keys_of_format_1(x):
    expected = np.sort(np.random.default_rng(0).random(50).argsort()[:15])
    assert (np.flatnonzero(select_test_rows(create_dataset(x, "ab"), CONFIG)) == expected).all()
