from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.svm import SVC

from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.data.datasets.generators import generate_dataset
from support.descent import (
    RiskSpec,
    is_separable,
    make_iris_problem,
    make_noisy_problem,
    make_problem,
    make_risk,
    solve_linear_program,
)

IRIS_CHOICES = list(product(combinations(range(3), 2), combinations(range(4), 2)))
small_integer_problems = st.lists(
    st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.booleans()), min_size=2, max_size=8
).map(lambda table: make_problem(np.array(table)[:, :2], np.array(table)[:, 2], standardize=False))


def find_optimum(problem, *args, **kwargs):
    return make_risk(problem, RiskSpec(*args, **kwargs)).find_global_minimum()


@pytest.mark.parametrize(
    "problem", [make_iris_problem(), make_noisy_problem(80, 6)], ids=["iris", "six features"]
)
@pytest.mark.parametrize("is_mean", [False, True])
@pytest.mark.parametrize(
    ("loss", "penalty", "create_estimator"),
    [
        ("squared", None, lambda row_count: Ridge(0.0)),
        ("squared", "l2", lambda row_count: Ridge(4.0)),
        ("squared", "l1", lambda row_count: Lasso(4 / row_count, tol=1e-12)),
        (
            "logistic",
            None,
            lambda row_count: LogisticRegression(alpha=0, solver="newton-cg", tol=1e-11),
        ),
        (
            "logistic",
            "l2",
            lambda row_count: LogisticRegression(alpha=4, solver="newton-cg", tol=1e-11),
        ),
        (
            "logistic",
            "l1",
            lambda row_count: LogisticRegression(
                alpha=4, l1_ratio=1, solver="saga", tol=1e-10, max_iter=9999, random_state=0
            ),
        ),
        ("hinge", "l2", lambda row_count: SVC(kernel="linear", C=1 / 4, tol=1e-9)),
    ],
)
def test_weights_match_scikit_learn(problem, is_mean, loss, penalty, create_estimator):
    row_count = len(problem.train)
    estimator = create_estimator(row_count).fit(
        problem.train.design_matrix[:, 1:], problem.train.targets
    )
    strength = {penalty: 4 / row_count if is_mean else 4.0} if penalty else {}
    optimum = find_optimum(problem, loss, is_mean, **strength)
    assert optimum.point[1:] == pytest.approx(estimator.coef_.ravel(), abs=2e-5)
    if penalty == "l1":
        assert ((optimum.point[1:] == 0) == (estimator.coef_.ravel() == 0)).all()
    if optimum.is_unique:
        assert optimum.point[0] == pytest.approx(np.ravel(estimator.intercept_)[0], abs=2e-5)
    assert optimum.is_unique or loss == "hinge"


def assert_matches_linear_program(problem, loss, l1):
    expected_loss, minimizer_range = solve_linear_program(problem.train, RiskSpec(loss, l1=l1))
    optimum = find_optimum(problem, loss, l1=l1)
    assert optimum.loss == pytest.approx(expected_loss, abs=1e-7)
    assert optimum.is_unique == (minimizer_range < 1e-4)


@pytest.mark.parametrize(("loss", "l1"), list(product(["hinge", "perceptron"], [0.0, 1e-4, 1.0])))
def test_piecewise_linear_losses_match_a_linear_program(loss, l1):
    for choice in IRIS_CHOICES[::2]:
        assert_matches_linear_program(make_iris_problem(*choice), loss, l1)


@given(
    small_integer_problems, st.sampled_from(["hinge", "perceptron"]), st.sampled_from([0.0, 0.5])
)
def test_ties_and_duplicates_match_a_linear_program(problem, loss, l1):
    assert_matches_linear_program(problem, loss, l1)


def test_penalized_perceptron_has_a_unique_minimum_at_zero():
    optimum = find_optimum(make_iris_problem(), "perceptron", l2=1.0)
    assert (optimum.loss, optimum.is_unique, optimum.point.any()) == (0, True, False)


def test_twelve_of_eighteen_iris_problems_have_no_logistic_optimum():
    problems = [make_iris_problem(*choice) for choice in IRIS_CHOICES]
    optima = [find_optimum(problem, "logistic") for problem in problems]
    is_unattained = [optimum.point is None for optimum in optima]
    assert is_unattained == [is_separable(problem.train) for problem in problems]
    assert [optimum.loss for optimum in optima if optimum.point is None] == [0] * 12
    assert find_optimum(make_iris_problem((0, 1)), "logistic", l2=0.01).is_unique


@given(small_integer_problems)
def test_logistic_optimum_exists_unless_data_are_separable(problem):
    assert (find_optimum(problem, "logistic").point is None) == is_separable(problem.train)


def test_inseparable_rows_determine_the_infimum():
    problem = make_problem([[0, 0], [0, 0], [1, 0], [-1, 1]], [True, False, True, False])
    optimum = find_optimum(problem, "logistic")
    assert optimum.point is None
    assert optimum.loss == pytest.approx(2 * np.log(2))


@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge"])
def test_duplicate_column_makes_the_optimum_non_unique(loss):
    dataset = make_iris_problem().dataset
    collinear_problem = make_problem(dataset.X[:, [0, 1, 1]], dataset.y)
    optimum = find_optimum(collinear_problem, loss)
    assert not optimum.is_unique
    assert optimum.loss == pytest.approx(find_optimum(make_iris_problem(), loss).loss)
    assert find_optimum(collinear_problem, "squared", l2=0.1).is_unique


@pytest.mark.parametrize(
    ("shape", "config"),
    [
        ("moons", PreprocessingConfig(expansion="polynomial", degree=3)),
        ("circles", PreprocessingConfig(expansion="polynomial")),
        ("xor", PreprocessingConfig(expansion="polynomial")),
        ("spiral", PreprocessingConfig(expansion="radial")),
    ],
)
def test_feature_expansion_fits_nonlinear_datasets(shape, config):
    def compute_accuracy(config):
        problem = build_problem(generate_dataset(shape, noise=0.1), config)
        risk = make_risk(problem, RiskSpec("logistic", l2=0.01))
        return risk.compute_metrics(risk.find_global_minimum().point)["accuracy"]

    assert compute_accuracy(config) >= 0.98
    assert compute_accuracy(PreprocessingConfig()) < 0.92


def test_exact_fit_has_zero_loss():
    assert find_optimum(make_problem([[0.1, 0.7], [0.3, 0.2]], [True, False]), "squared").loss == 0
