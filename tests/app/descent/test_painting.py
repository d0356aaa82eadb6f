import numpy as np
import pytest

from descentlab.app.descent.points import data_tools as tools
from descentlab.core.descent.analysis.decision_region import unscale_points
from descentlab.data.experiments.descent_state import GeneratedData, PaintedData

ISOLATED_POINT = np.array([3.6, 2.5])  # A virginica with no neighbor on the plot.


def standardize_point(driver, point):
    encoder = driver.snapshot.problem.encoder
    return (point - encoder.mean) / encoder.scale


def test_click_classifies_a_new_example(driver):
    plot = driver.data_plot
    driver.drag_on_plot(plot, (-2, 1.5))
    assert standardize_point(driver, plot.query_point) == pytest.approx((-2, 1.5))
    f = -0.1714914008617147 * -2 + 0.896801008966315 * 1.5
    assert f"f = {f:.4g}\nClassified as virginica" in plot.describe_prediction(plot.query_point)
    driver.type_text("threshold", 2)
    assert "versicolor" in plot.describe_prediction(plot.query_point)
    driver.select_option("loss", "logistic")
    assert "P(virginica) = 0." in plot.describe_prediction(plot.query_point)


def test_axes_switch_to_original_units(driver):
    plot = driver.data_plot
    assert plot.axes[0].range[0] < -2.6
    driver.click("original_units")
    low, high = plot.axes[0].range
    assert 1.8 < low < 2.0 and 3.8 < high < 4.0 and "(cm)" in plot.labels[0]


def test_scaling_is_frozen_during_a_drag_and_refitted_after(driver):
    plot, before = driver.data_plot, driver.snapshot
    table_values = before.problem.dataset.X.copy()
    press_pixel, release_pixel = plot.view_transform.to_pixels(
        np.array([standardize_point(driver, ISOLATED_POINT), (-2.0, 1.8)])
    )
    driver.drag(plot, press_pixel, (press_pixel + release_pixel) / 2, release_pixel, release=False)
    assert driver.snapshot.problem.encoder is before.problem.encoder
    assert driver.snapshot.optimum.loss != before.optimum.loss
    assert driver.contour_plot.slice.request.run is driver.snapshot.run
    driver.release(plot, release_pixel)
    problem = driver.snapshot.problem
    (row,) = np.flatnonzero((table_values != problem.dataset.X).any(axis=1))
    assert problem.inputs.mean(axis=0) == pytest.approx((0, 0), abs=1e-12)
    assert plot.view_transform.to_pixels(problem.inputs[row]) == pytest.approx(
        release_pixel, abs=0.01
    )
    assert (table_values == before.problem.dataset.X).all()
    assert driver.snapshot.run.config.learning_rate == 0.001
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert (table_values == driver.snapshot.problem.dataset.X).all()
    driver.controller.session.redo()
    driver.wait_until_idle()
    assert (driver.snapshot.problem.dataset.X == problem.dataset.X).all()


def test_add_relabel_and_erase(driver):
    plot = driver.data_plot
    pixel = plot.view_transform.to_pixels(np.array([-2.5, 1.8]))
    point = unscale_points(driver.snapshot.problem, np.array([-2.5, 1.8]))
    driver.select_option("tool", tools.ADD_TOOLS[0])
    driver.drag(plot, pixel)
    dataset = driver.snapshot.problem.dataset
    assert dataset.X[100] == pytest.approx(point) and not dataset.is_positive[100]
    driver.select_option("tool", tools.RELABEL)
    driver.drag(plot, pixel, pixel + 1, pixel + 2)
    assert driver.snapshot.problem.dataset.is_positive[100]
    driver.select_option("tool", tools.ERASE)
    driver.drag(plot, pixel)
    assert (dataset.X[:100] == driver.snapshot.problem.dataset.X).all()


def test_brush_adds_several_points_and_erasing_keeps_two(driver):
    plot = driver.data_plot
    driver.select_option("data", "canvas")
    driver.click("brush")
    stroke = plot.view_transform.to_pixels(np.linspace((-1, -1), (1, 1), 12))
    driver.drag(plot, *stroke)
    assert len(driver.snapshot.problem.dataset) > 20
    painted = driver.snapshot.problem.dataset
    driver.select_option("data", "moons")
    point_pixel = plot.view_transform.to_pixels(driver.snapshot.problem.inputs[0])
    driver.drag(plot, point_pixel, point_pixel + 9)
    assert [len(each) for each in driver.controller.session.paintings] == [len(painted), 200]
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert driver.controller.session.paintings == (painted,)
    driver.select_option("data", painted)
    assert (driver.snapshot.problem.dataset.X == painted.X).all()
    driver.select_option("tool", tools.ERASE)
    driver.drag_on_plot(plot, *driver.snapshot.problem.inputs)
    assert len(driver.snapshot.problem.dataset) == 2 and driver.controller.error is None


@pytest.mark.parametrize("fraction", [0.5, 0.95])
def test_dragging_the_boundary_sets_the_starting_weights(driver, fraction):
    driver.type_text("start_2", 1)
    driver.type_text("start_0", -0.38)
    driver.press_keys("Home")
    plot, weights = driver.data_plot, driver.snapshot.current.weights
    left, right = plot.view_transform.bounds[:2]
    x = left + fraction * (right - left)
    driver.drag_on_plot(plot, (x, 0.38), (x, 0.8), (x, 1.2))
    moved = driver.snapshot.current.weights
    assert (
        not isinstance(driver.controller.state.source, PaintedData)
        and driver.snapshot.current.step == 0
    )
    assert moved @ (1, x, 1.2) == pytest.approx(0, abs=1e-3)
    assert np.hypot(*moved[1:]) == pytest.approx(1, abs=1e-3)
    assert (moved[1] == weights[1]) == (fraction == 0.5)


def test_large_dataset_is_subsampled_and_not_editable(driver):
    driver.controller.session.set_source(GeneratedData(shape="overlapping", row_count=150_000))
    driver.wait_until_idle()
    assert any(
        "at random" in text for _symbol, text in driver.tab.panels["data_panel"].legend.items
    )
    assert "150\u00a0000" in driver.tab.panels["data_panel"].caption.text()
    driver.select_option("tool", tools.ADD_TOOLS[1])
    driver.drag_on_plot(driver.data_plot, (0, 0))
    assert "up to 100\u00a0000 rows" in driver.find_control("rejected_input").text()
    assert len(driver.snapshot.problem.dataset) == 150_000
