"""Regression and one-feature classification in the window."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge

from descentlab.app.messages.numbers import format_number
from descentlab.core.dataset import Task
from descentlab.data.experiments.descent_edits import apply_settings
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import load_descent_state, save_experiment
from descentlab.data.readers import read_table


def show_generated(driver, shape, **settings):
    state = apply_settings(DescentState(source=GeneratedData(shape=shape, row_count=30)), settings)
    driver.controller.restore_state(replace(state, is_rate_automatic="rate" not in settings))
    driver.wait_until_idle()
    return driver.tab.panels["data_panel"]


def test_table_units_keep_the_slope_when_the_bias_is_zero(driver, tmp_path):
    (tmp_path / "centered.csv").write_text("x,y\n1,-100\n2,100\n")
    driver.controller.load_table(read_table(tmp_path / "centered.csv"))
    driver.wait_until_idle()
    driver.select_option("task", Task.REGRESSION)
    assert "In table units: −300 + 200" in get_equation(driver)


def test_two_rows_become_a_regression_on_request(driver, tmp_path):
    (tmp_path / "two.csv").write_text("size,price\n1,300\n2,500\n")
    driver.select_option("loss", "logistic")
    driver.controller.load_table(read_table(tmp_path / "two.csv"))
    driver.wait_until_idle()
    driver.select_option("task", Task.REGRESSION)
    assert driver.find_control("loss").values() == ["squared", "absolute", "huber"]
    assert "In table units: 100 + 200" in get_equation(driver)
    assert "RMSE" in driver.tab.panels["data_panel"].caption.text()
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert (driver.snapshot.task, driver.snapshot.run.config.loss) == (Task.BINARY, "logistic")


def get_equation(driver):
    driver.grab_image()
    return driver.tab.panels["data_panel"].plot.equation.text


def test_painted_points_are_fitted_undone_and_saved(driver, tmp_path):
    driver.select_option("data", "regression_canvas")
    plot = driver.tab.panels["data_panel"].plot
    driver.drag_on_plot(plot, (0.5, 2))
    dataset = driver.snapshot.data_problem.dataset
    np.testing.assert_allclose([dataset.X[-1, 0], dataset.y[-1]], [0.5, 2], atol=0.03)
    expected = np.polyfit(driver.snapshot.data_problem.inputs[:, 0], dataset.y, 1)[::-1]
    np.testing.assert_allclose(driver.snapshot.optimum.point, expected)
    driver.select_option("tool", "pointer")
    start = plot.scatter.points[-1]
    driver.drag_on_plot(plot, start, (start[0], -1.5))
    assert driver.snapshot.data_problem.dataset.y[-1] == pytest.approx(-1.5, abs=0.03)
    save_experiment(Experiment(driver.controller.state), tmp_path / "x.descent")
    saved = load_descent_state(tmp_path / "x.descent").source.dataset
    np.testing.assert_array_equal(saved.y, driver.snapshot.data_problem.dataset.y)
    driver.controller.session.undo()
    driver.wait_until_idle()
    np.testing.assert_array_equal(driver.snapshot.data_problem.dataset.y, dataset.y)


def test_dragging_the_line_sets_the_start_and_squares_are_drawn_on_request(driver):
    plot = show_generated(driver, "line", start=(4.0, 0.0), epoch=0.0).plot
    middle, right = np.mean(plot.view_transform.bounds[:2]), plot.view_transform.bounds[1] - 0.1
    driver.drag_on_plot(plot, (middle, 4), (middle, 9.5))
    np.testing.assert_allclose(driver.snapshot.current.weights, [9.5, 0], atol=0.05)
    driver.drag_on_plot(plot, (right, 9.5), (right, 7))
    bias, slope = driver.snapshot.current.weights
    np.testing.assert_allclose(bias + slope * np.array([middle, right]), [9.5, 7], atol=0.1)
    before = driver.grab_image()
    driver.select_option("residuals", "squares")
    assert driver.grab_image() != before


def test_huber_step_can_be_recomputed_and_a_new_loss_gets_a_new_rate(driver):
    show_generated(driver, "line", standardize=False, epoch=0.0, rate=1e-6)
    driver.select_option("loss", "huber")
    assert driver.snapshot.run.config.learning_rate > 1e-3
    driver.type_text("delta", 2)
    panel, target = driver.tab.panels["arithmetic_panel"], driver.snapshot.risk.data.targets[0]
    assert f"2·clip((0 − {format_number(target, 6)}) / 2) = −2" in panel.equations.text
    driver.click("step_table")
    row = driver.read_table_row(panel.tables.rows_table, 0)
    assert (row["e"], row["E"]) == pytest.approx((-2, 2 * (target - 1)))


def test_sweeps_match_independent_fits_and_a_click_changes_the_setting(driver):
    show_generated(driver, "wave", expansion="polynomial", degree=3)
    driver.click("hold_out")
    problem, plot = driver.snapshot.data_problem, driver.tab.panels["degree_panel"].plot
    train, test = problem.train, problem.test
    for degree in (1, 7):
        model = np.polynomial.Polynomial.fit(train.design_matrix[:, 1], train.targets, degree)
        expected = np.sqrt(np.mean((model(test.design_matrix[:, 1]) - test.targets) ** 2))
        assert plot.sweep.test_errors[degree - 1] == pytest.approx(expected)
    driver.drag_on_plot(plot, (5, np.mean(plot.view_transform.bounds[2:])))
    assert driver.snapshot.parameter_count == 6
    driver.select_option("penalty", "l2")
    plot, train = driver.tab.panels["penalty_panel"].plot, driver.snapshot.risk.data
    peer = Ridge(plot.path.strengths[20]).fit(train.design_matrix[:, 1:], train.targets)
    np.testing.assert_allclose(plot.path.weights[20, 1:], peer.coef_)
    driver.drag_on_plot(plot, (2, 0))
    assert driver.snapshot.risk.penalty.l2 == pytest.approx(100, rel=0.15)


def test_two_features_are_painted_and_more_show_predictions(driver):
    plot = show_generated(driver, "plane").plot
    high = plot.scatter.space.target_range[1]
    driver.select_option("tool", "b")
    driver.drag_on_plot(plot, (0, 0))
    assert driver.snapshot.data_problem.dataset.y[30:].tolist() == [high]
    panel = show_generated(driver, "sparse", penalty="l1", strength=15.0, proximal=True)
    driver.grab_image()
    data, weights = driver.snapshot.risk.data, driver.snapshot.current.weights
    expected = np.column_stack([data.targets, data.design_matrix @ weights])
    np.testing.assert_allclose(panel.plot.scatter.points, expected)
    assert (
        f"Exactly 0: {np.sum(weights == 0)} of 8"
        in driver.tab.panels["penalty_panel"].caption.text()
    )
    assert np.sum(weights == 0) >= 4


def test_one_feature_shows_the_sigmoid_through_the_points(driver):
    driver.select_option("x_column", "petal length (cm)")
    driver.select_option("y_column", None)
    driver.select_option("loss", "logistic")
    plot, weights = driver.tab.panels["data_panel"].plot, driver.snapshot.current.weights
    assert set(plot.scatter.points[:, 1]) == {0, 1}
    (curve,) = plot.find_boundary(weights)
    xs, heights = plot.view_transform.to_data(curve).T
    np.testing.assert_allclose(heights, expit(weights[0] + weights[1] * xs), atol=1e-9)
    driver.select_option("tool", "b")
    driver.drag_on_plot(plot, (-1, 0.5))
    assert driver.snapshot.data_problem.dataset.y[100:].tolist() == [1]
