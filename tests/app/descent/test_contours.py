from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from descentlab.app.descent.contours.contour_overlays import get_optimum_item
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.tab import DescentTab
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.data.experiments.descent_state import GeneratedData
from support.descent_tab import NO_BUTTON, NO_MODIFIER


def compute_squared_loss(driver, weights):
    train = driver.snapshot.problem.train
    return ((train.design_matrix @ weights - train.targets) ** 2).sum() / 2


def list_label_texts(plot):
    plot.grab()
    return [each.label.text for each in plot.label_layout.drawn_labels]


def test_drag_sets_the_start_in_one_undo_step(driver):
    plot = driver.contour_plot
    transform = plot.view_transform
    driver.drag_on_plot(plot, (0.5, 0.1), (0.6, 0.5), (-0.7, 0.2), release=False)
    assert driver.snapshot.run.path[0] == pytest.approx((0, -0.7, 0.2), abs=0.002)
    assert plot.view_transform == transform
    driver.release(plot, (0, 0))
    assert float(driver.find_control("start_1").text()) == driver.snapshot.run.path[0, 1]
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert not driver.snapshot.run.path[0].any() and not driver.controller.session.can_undo


def test_keyboard_sets_the_start(driver):
    plot = driver.contour_plot
    for keys in ("Ctrl+Right", "Ctrl+Right", "Ctrl+Up", "Return"):
        driver.press_keys(keys, plot)
    center = np.array(
        [plot.view_transform.rect.center().x(), plot.view_transform.rect.center().y()]
    )
    expected = plot.view_transform.to_data(center + np.array([16, -8]))
    assert driver.snapshot.run.path[0, 1:] == pytest.approx(expected, abs=0.002)


def test_zoom_and_pan_recompute_the_surface_with_equal_aspect(driver):
    plot = driver.contour_plot
    before, point = plot.view_transform, QPointF(200, 100)
    wheel = QWheelEvent(
        point,
        point,
        QPoint(),
        QPoint(0, 480),
        NO_BUTTON,
        NO_MODIFIER,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(plot.viewport(), wheel)
    driver.drag(plot, (200, 100), (230, 120), modifiers=Qt.KeyboardModifier.ShiftModifier)
    surface, x_scale, y_scale = plot.slice.surface, *plot.view_transform.pixels_per_unit
    assert (
        x_scale == pytest.approx(-y_scale, rel=0.01) and x_scale > 1.9 * before.pixels_per_unit[0]
    )
    assert (*surface.xs[[0, -1]], *surface.ys[[0, -1]]) == pytest.approx(plot.view_transform.bounds)
    corner = np.array([0, surface.xs[0], surface.ys[-1]])
    assert surface.losses[-1, 0] == pytest.approx(compute_squared_loss(driver, corner))
    assert not driver.controller.session.can_undo
    driver.click("contour_fit")
    assert plot.view_transform.bounds == pytest.approx(before.bounds)


def test_slice_with_the_bias_fixed_at_one(driver):
    driver.select_option("hold", "fixed")
    driver.type_text("held_0", 1)
    driver.type_text("reach", 5)
    panel = driver.tab.contour_panel
    minimum = panel.plot.slice.surface.minimum
    assert panel.plot.view_transform.bounds[2:] == pytest.approx((-5, 5))
    assert minimum.point == pytest.approx((-0.237, 0.962), abs=1e-3)
    assert panel.caption.text() == "Slice at w₀ = 1, as typed."
    texts = list_label_texts(panel.plot)
    assert "Optimum: 13.81" in texts and "Slice minimum: 63.81" in texts
    assert (
        f"loss = {compute_squared_loss(driver, np.array([1, 0, -1])):.4g}"
        in panel.plot.get_hover_text(panel.plot.view_transform.to_pixels(np.array([0, -1.0])))
    )


def test_other_data_refits_the_view(driver):
    plot = driver.contour_plot
    driver.type_text("start_1", 3)
    driver.type_text("start_1", 0)
    driver.controller.session.update_source(GeneratedData(shape="overlapping"))
    driver.wait_until_idle()
    bounds = plot.view_transform.bounds
    driver.click("contour_fit")
    assert plot.view_transform.bounds == pytest.approx(bounds)


def test_axes_show_a_weight_pair_or_the_principal_plane(driver):
    driver.select_option("weight_across", 0)
    assert driver.contour_plot.labels == ("w₀", "w₂")
    assert driver.tab.contour_panel.caption.text().startswith("Slice at w₁ = −0.1715")
    driver.select_option("weight_across", -1)
    assert driver.tab.contour_panel.caption.text().startswith("0.0% of the path's spread")
    assert driver.contour_plot.slice.surface.minimum.loss == pytest.approx(13.807017685761714)


def test_condition_number_matches_numpy_with_and_without_standardization(driver):
    driver.click("hessian")
    curvature = driver.contour_plot.slice.curvature
    assert curvature.eigenvalues == pytest.approx((43.37974609, 156.62025391))
    assert curvature.condition_number == pytest.approx(156.62025391 / 43.37974609)
    driver.click("standardize")
    condition = np.linalg.cond(driver.snapshot.problem.train.design_matrix) ** 2
    assert driver.contour_plot.slice.curvature.condition_number == pytest.approx(condition)


def test_sample_gradients_sum_to_the_batch_gradient(driver):
    initial_image = driver.grab_image()
    driver.click("fan")
    assert len(driver.snapshot.sample_gradients) == 100 and driver.grab_image() != initial_image
    assert driver.snapshot.sample_gradients.sum(axis=0) == pytest.approx(
        driver.snapshot.current.gradient, abs=1e-9
    )


def test_surface_view_rotates_and_follows_the_playhead(driver):
    driver.click("three_d")
    surface_view = driver.tab.contour_panel.surface_view
    assert surface_view.isVisible() and not driver.contour_plot.isVisible()
    first = surface_view.grab().toImage()
    driver.drag(surface_view, (100, 100), (160, 110))
    rotated = surface_view.grab().toImage()
    driver.click("first")
    assert first != rotated != surface_view.grab().toImage()
    driver.click("last")
    assert surface_view.grab().toImage() == rotated


def test_surface_view_redraws_a_slice_only_if_it_visibly_rises(driver):
    driver.controller.session.apply_settings({"start": (1.0, 0.0, 0.0), "epochs": 80})
    driver.click("three_d")
    surface_view = driver.tab.contour_panel.surface_view

    def get_drawn_step(position):
        driver.controller.seek(position)
        driver.wait_until_idle()
        surface_view.grab()
        return surface_view._drawn_slice.request.step

    # The bias is 0.9 to the power of the step, and adds 50 times its square to the slice.
    assert list(map(get_drawn_step, (0, 1, 60, 61, 2))) == [0, 1, 60, 60, 2]


def test_surface_view_bounds_include_a_new_start(driver):
    driver.click("three_d")
    right = driver.contour_plot.slice.request.bounds[1]
    driver.type_text("start_1", right + 0.05)
    assert driver.contour_plot.slice.request.bounds[1] > right + 0.05


def test_surface_view_opens_while_the_parameter_count_changes(driver):
    driver.select_option("weight_across", -1)
    view = replace(driver.controller.state.view, is_3d=True)
    larger = replace(
        driver.controller.state, preprocessing=PreprocessingConfig(expansion="radial"), view=view
    )
    driver.controller.restore_state(larger)
    driver.wait_until_idle()
    assert (
        driver.tab.contour_panel.surface_view.isVisible()
        and len(driver.contour_plot.slice.request.point) == 39
    )


def test_batch_and_sgd_are_overlaid_by_one_click(driver):
    driver.click("both_modes")
    driver.controller.seek(7)
    assert [(step.run.config.mode, step.step) for step in driver.snapshot.steps] == [
        ("batch", 7),
        ("sgd", 700),
    ]
    assert len(driver.snapshot.runs_on_surface) == 2


def test_compared_runs_align_by_epoch_step_or_rows(driver):
    driver.controller.session.apply_settings(
        {"mode": "minibatch", "batch_size": 30, "epochs": 100, "rate": 0.002}
    )
    driver.wait_until_idle()
    driver.click("pin")
    driver.controller.session.apply_settings({"mode": "batch", "epochs": 50, "rate": 0.005})
    driver.wait_until_idle()
    assert driver.tab.panels["race_panel"].isVisible() and driver.snapshot.timeline.length == 100
    assert [step.step for step in driver.snapshot.steps] == [50, 400]
    driver.controller.seek(6)
    for unit, steps in (("epoch", [6, 24]), ("step", [6, 6]), ("rows", [6, 24])):
        driver.select_option("align", unit)
        assert [step.step for step in driver.snapshot.steps] == steps
    current_row = driver.read_table_row(driver.tab.panels["race_panel"].table, 0)
    epochs = int(np.argmax(driver.snapshot.run.losses <= 1.01 * 13.807017685761714))
    assert (current_row["rows to 1%"], current_row["accuracy"]) == (str(100 * epochs), "95.0%")
    driver.click("use_pinned")
    assert (
        driver.snapshot.run.config.batch_size == 30
        and driver.snapshot.run.config.learning_rate == 0.002
    )
    driver.click("unpin")
    assert len(driver.snapshot.steps) == 1 and driver.tab.panels["arithmetic_panel"].isVisible()


def test_runs_with_another_objective_are_not_drawn_on_the_contours(driver):
    for rate in (0.001, 0.002, 0.003, 0.004, 0.005, 0.006):
        driver.type_text("rate", rate)
        driver.click("pin")
    driver.select_option("loss", "hinge")
    assert len(driver.snapshot.steps) == 7 and len(driver.snapshot.runs_on_surface) == 1
    assert (None, "On another surface: 1, 2, 3, 4, 5, 6") in driver.tab.contour_panel.legend.items
    assert not driver.tab.findChild(type(driver.tab.status_row.use_rate_button), "pin").isEnabled()


def test_penalty_reduces_overfitting_on_the_test_curve(driver):
    driver.select_option("data", "overlapping")
    driver.controller.session.apply_settings(
        {"expansion": "radial", "loss": "logistic", "optimizer": "adam", "epochs": 2000}
    )
    driver.type_text("test_share", 70)
    overfitted = driver.snapshot.run.test_losses[-1]
    assert (
        driver.tab.panels["loss_panel"].plot.best_test_epoch < 200
        and len(driver.snapshot.problem.test) == 140
    )
    driver.select_option("penalty", "l2")
    assert driver.snapshot.run.test_losses[-1] < overfitted / 2


def get_optimum_mark(driver):
    return get_optimum_item(driver.snapshot, driver.contour_plot.slice)


@pytest.mark.parametrize("three_d", [False, True])
def test_distant_optimum_does_not_set_the_bounds(driver, three_d):
    driver.controller.session.update_view({"three_d": three_d})
    driver.controller.session.update_source(GeneratedData(shape="overlapping"))
    driver.controller.session.apply_settings(
        {"loss": "logistic", "expansion": "radial", "test_share": 0.5}
    )
    driver.wait_until_idle()
    assert np.abs(driver.snapshot.optimum.point[1:3]).max() > 1000
    actual, path = driver.contour_plot.slice, driver.snapshot.run.path[:, 1:3]
    lower, upper = np.reshape(actual.request.bounds, (2, 2)).T
    assert (lower < path).all() and (path < upper).all()
    assert (np.ptp(path, axis=0) / (upper - lower)).max() > 0.3
    assert actual.loss_range[1] < 2 * driver.snapshot.run.losses[0]
    symbol, text = get_optimum_mark(driver)
    assert symbol.shape != "star" and "off this slice" in text
    assert "optimum is out of view" in driver.tab.contour_panel.caption.text()


def test_optimum_is_a_star_only_on_a_low_loss(driver):
    assert get_optimum_mark(driver)[0].shape == "star"
    driver.controller.session.update_view({"hold": "fixed", "held": (3.0, 0.0, 0.0)})
    driver.wait_until_idle()
    assert get_optimum_mark(driver)[0].shape == "plus"
    assert "the loss there is 464" in driver.tab.contour_panel.caption.text()  # 13.8 + 100 × 3² / 2


def test_opening_the_tab_computes_one_slice(qtbot):
    controller = DescentController()
    slices = []
    controller.slices.changed.connect(lambda: slices.append(controller.slices.slice))
    qtbot.addWidget(tab := DescentTab(controller))
    tab.resize(1366, 700)
    tab.show()
    qtbot.waitExposed(tab)
    bounds = tab.contour_panel.plot.view_transform.bounds
    assert [each.request.bounds for each in slices] == [bounds]
