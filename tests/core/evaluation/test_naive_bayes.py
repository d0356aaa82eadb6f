import numpy as np
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from descentlab.core.dataset import Feature
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.data.experiments.comparison_state import create_state
from descentlab.data.readers import read_table
from descentlab.data.selection import prepare_dataset
from support.comparisons import make_dataset, make_gaussians


@pytest.mark.parametrize("balanced", [False, True])
def test_each_feature_gets_the_likelihood_of_its_type(balanced):
    base, rng = make_gaussians(200, 2), np.random.default_rng(1)
    codes = np.column_stack(
        [
            rng.integers(2, size=200) + base.is_positive,
            rng.random(200) < 0.2 + 0.5 * base.is_positive,
        ]
    )
    values = np.column_stack([base.X, codes[:, 0], 7 * codes[:, 1] - 3, np.ones(200)])
    features = (*base.features, Feature("kind", tuple("pqr")), Feature("flag"), Feature("constant"))
    config = EvaluationConfig(standardize=False, balance_classes=balanced, models=("bayes",))
    comparison = compare_models(make_dataset(values, base.is_positive, features), config)
    train, test = comparison.split.train.indices, comparison.split.test.indices
    gaussian = GaussianNB(priors=[0.5, 0.5] if balanced else None)
    gaussian.fit(base.X[train], base.is_positive[train])
    categorical = CategoricalNB(fit_prior=False).fit(codes[train], base.is_positive[train])
    log_joint = gaussian.predict_log_proba(base.X[test])
    expected = softmax(log_joint + categorical.predict_log_proba(codes[test]), axis=1)[:, 1]
    np.testing.assert_allclose(comparison.results["bayes"].scores[:, 1], expected)


def test_categories_do_not_degrade_accuracy_on_penguins(shared_data):
    state = create_state(read_table(shared_data / "tables" / "penguins.csv"))
    dataset = prepare_dataset(state.table, state.selection).dataset
    assert "island" in [feature.name for feature in dataset.features]
    assert (
        compare_models(dataset, EvaluationConfig(models=("bayes",))).results["bayes"].accuracy
        > 0.93
    )
