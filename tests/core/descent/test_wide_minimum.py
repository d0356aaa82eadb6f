"""With many more inputs than samples, smaller problems give the direct method's minimum."""

from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import Lasso

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.objectives.linear import wide_minimum
from descentlab.core.descent.preprocessing.problem import build_problem
from support.descent import RiskSpec, make_risk

CLASS_COUNTS = {"squared": 2, "logistic": 2, "hinge": 2, "softmax": 3, "absolute": 0, "huber": 0}


def make_wide_problem(class_count, row_count, columns):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(row_count, max(columns) + 1))[:, columns]
    targets = values[:, 0] - values[:, 1] + rng.normal(size=row_count)
    if class_count:
        targets = targets.argsort().argsort() * class_count // row_count
    features = tuple(Feature(f"c{index}") for index in range(len(columns)))
    dataset = Dataset("wide", values, features, targets, tuple("abc"[:class_count]))
    return build_problem(dataset, PreprocessingConfig())


@pytest.mark.parametrize("columns", [range(40), [*range(20)] * 2], ids=["distinct", "duplicated"])
@pytest.mark.parametrize(
    ("loss", "penalty"), list(product(CLASS_COUNTS, [{}, {"l1": 0.3}, {"l2": 0.3}]))
)
def test_reduced_problems_give_the_direct_minimum(loss, penalty, columns, monkeypatch):
    risk = make_risk(make_wide_problem(CLASS_COUNTS[loss], 9, columns), RiskSpec(loss, **penalty))
    expected = risk.find_global_minimum()
    monkeypatch.setattr(wide_minimum, "_MIN_INPUTS", 0)
    optimum = risk.find_global_minimum()
    assert optimum.loss == pytest.approx(expected.loss, rel=1e-7, abs=1e-9)
    assert optimum.is_unique == expected.is_unique
    assert (optimum.point is None) == (expected.point is None)
    if expected.is_unique:
        assert optimum.point == pytest.approx(expected.point, abs=1e-6)


@pytest.mark.parametrize("loss", CLASS_COUNTS)
def test_l1_minimum_needs_no_problem_with_all_inputs(loss):
    risk = make_risk(make_wide_problem(CLASS_COUNTS[loss], 12, range(300)), RiskSpec(loss, l1=0.3))
    assert wide_minimum.find_wide_minimum(risk, type(risk).find_global_minimum) is not None


def test_wide_lasso_matches_scikit_learn():
    problem = make_wide_problem(0, 30, range(1000))
    lasso = Lasso(2 / 30, tol=1e-12, max_iter=100_000)
    lasso.fit(problem.train.design_matrix[:, 1:], problem.train.targets)
    optimum = make_risk(problem, RiskSpec(l1=2.0)).find_global_minimum()
    assert optimum.point == pytest.approx(np.r_[lasso.intercept_, lasso.coef_], abs=1e-6)
    assert ((optimum.point[1:] == 0) == (lasso.coef_ == 0)).all()
