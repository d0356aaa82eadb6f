"""The shortcuts that only many samples take give the results of the plain methods."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special

from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.objectives.linear import minimum, screening
from descentlab.core.descent.objectives.linear.interior_point import AffineRows
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training import report_timer
from descentlab.data.datasets.generators import generate_dataset
from support.descent import RiskSpec, make_noisy_problem, make_problem, make_risk, make_run


@pytest.mark.parametrize("count", [3_999, 4_000, 5_003])
@pytest.mark.parametrize(("center", "scale"), [(0, 1), (200, 10), (-60, 5), (0, 100), (0, 1000)])
def test_logistic_partial_sums_add_up_to_the_losses(count, center, scale):
    rng = np.random.default_rng(count)
    margins, targets = rng.normal(center, scale, (2, count)), rng.choice([-1.0, 1.0], count)
    sums = LOSSES["logistic"].compute_partial_sums((margins * targets)[..., None], targets)
    expected = -special.log_expit(margins).sum(axis=1)
    assert sums.sum(axis=1) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("batch_size", [3, 4, 7, 23])
def test_gradient_adds_its_samples_in_order(batch_size):
    problem = make_noisy_problem(23, 9)
    run = make_run(problem, mode="minibatch", batch_size=batch_size, rate=0.01, epochs=1, seed=4)
    order, weights = np.random.default_rng(4).permutation(23), np.zeros(10)
    for begin in range(0, 23, batch_size):
        batch, gradient = problem.train[order[begin : begin + batch_size]], np.zeros(10)
        for row, target in zip(batch.design_matrix, batch.targets, strict=True):
            gradient += (np.cumsum(row * weights)[-1] - target) * row
        weights = weights - 0.01 * gradient
    assert (run.weights == weights).all()


def test_logistic_minimum_from_a_subsample_equals_that_from_zero(monkeypatch):
    problem = make_noisy_problem(20_000, expansion="polynomial", degree=3)
    risk = make_risk(problem, RiskSpec("logistic"))
    optimum = risk.find_global_minimum()
    monkeypatch.setattr(minimum, "_MIN_SUBSAMPLED_COUNT", np.inf)
    assert optimum.point == pytest.approx(risk.find_global_minimum().point, abs=1e-9)


@pytest.mark.parametrize(
    "spec",
    [RiskSpec("hinge"), RiskSpec("hinge", l2=500.0), RiskSpec("absolute", l1=2000.0)],
    ids=str,
)
def test_screened_minimum_equals_that_of_all_samples(spec, monkeypatch):
    problem = make_noisy_problem(6_000)
    if spec.loss == "absolute":
        problem = build_problem(generate_dataset("plane", 6_000), PreprocessingConfig())
    risk = make_risk(problem, spec)
    expected = risk.find_global_minimum()
    monkeypatch.setattr(screening, "_MIN_SAMPLES", 0)
    optimum = risk.find_global_minimum()
    assert optimum.loss == pytest.approx(expected.loss, rel=1e-11)
    assert optimum.point == pytest.approx(expected.point, abs=1e-6)
    assert optimum.is_unique == expected.is_unique


def test_screening_finds_the_median_from_few_rows():
    values, row_counts = np.random.default_rng(0).lognormal(size=100_001), []

    def find_weighted_median(rows):
        row_counts.append(len(rows.offsets))
        kinks, weights = -rows.offsets / rows.matrix[:, 0], rows.matrix[:, 0]
        return np.quantile(kinks, [0.5], weights=weights, method="inverted_cdf"), True

    residuals = AffineRows(np.ones((len(values), 1)), -values)
    assert screening.minimize_screened(residuals, find_weighted_median)[0] == np.median(values)
    assert sum(row_counts) < len(values) / 4


def test_rare_separated_category_leaves_no_minimum():
    rng = np.random.default_rng(0)
    values, is_positive = rng.normal(size=(20_000, 2)), rng.random(20_000) < 0.5
    values[:, 1] = 0.0
    values[[5, 6], 1], is_positive[[5, 6]] = 1.0, True
    risk = make_risk(make_problem(values, is_positive), RiskSpec("logistic"))
    assert risk.find_global_minimum().point is None


@pytest.mark.parametrize(
    ("run_ms", "pending_run_count", "expected_ms"),
    [(100, 0, []), (100, 5, [20]), (400, 0, [20, 180, 340])],
)
def test_only_a_long_job_reports_early(run_ms, pending_run_count, expected_ms, monkeypatch):
    now_ms, reports = 0, []
    monkeypatch.setattr(report_timer, "time", SimpleNamespace(monotonic=lambda: now_ms / 1000))
    timer = report_timer.ReportTimer()
    timer.pending_run_count = pending_run_count
    for now_ms in range(20, run_ms, 20):
        timer.report_if_due(now_ms / run_ms, lambda now_ms=now_ms: reports.append(now_ms))
    assert reports == expected_ms
