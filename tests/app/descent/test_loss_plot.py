import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from descentlab.data.experiments.descent_state import GeneratedData
from support.descent_tab import NO_BUTTON, NO_MODIFIER


def scroll_wheel(plot, delta):
    point, phase = QPointF(plot.view_transform.rect.center()), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        point, point, QPoint(), QPoint(0, delta), NO_BUTTON, NO_MODIFIER, phase, False
    )
    QApplication.sendEvent(plot.viewport(), event)


def test_drag_zooms_click_seeks_and_the_button_fits(driver):
    plot = driver.tab.panels["loss_panel"].plot
    fitted = plot.view_transform.bounds
    driver.drag_on_plot(plot, (10, 25), (20, 20), (30, 12))
    assert plot.view_transform.bounds == pytest.approx((10, 30, 12, 25))
    assert driver.snapshot.position == 50
    driver.drag_on_plot(plot, (15, 20))
    assert driver.snapshot.position == 15
    driver.drag_on_plot(plot, (15, 20), (22, 20))
    assert driver.snapshot.position == 22
    driver.controller.session.apply_settings({"rate": 0.002})
    driver.wait_until_idle()
    assert plot.view_transform.bounds == pytest.approx((10, 30, 12, 25))
    driver.drag_on_plot(plot, (12, 20), (18, 20))
    assert plot.view_transform.bounds == pytest.approx((12, 18, 12, 25))
    driver.click("loss_fit")
    assert plot.view_transform.bounds == pytest.approx(fitted)


def test_wheel_zooms_in_and_stops_at_the_whole_curve(driver):
    plot = driver.tab.panels["loss_panel"].plot
    fitted = plot.view_transform.bounds
    scroll_wheel(plot, 480)
    assert np.ptp(plot.view_transform.bounds[:2]) < 0.6 * np.ptp(fitted[:2]) and plot.is_view_moved
    scroll_wheel(plot, -2000)
    assert plot.view_transform.bounds == pytest.approx(fitted) and not plot.is_view_moved


def test_gap_is_measured_from_the_least_squares_optimum(driver):
    plot, train = driver.tab.panels["loss_panel"].plot, driver.snapshot.problem.train
    driver.click("both_modes")
    driver.select_option("log_loss", "gap")
    minimum = np.linalg.lstsq(train.design_matrix, train.targets)[1][0] / 2
    for compared in driver.snapshot.comparison.runs:
        values = plot.loss_scale.to_values(compared, compared.run.losses)
        assert values == pytest.approx(compared.run.losses - minimum)
        assert plot.view_transform.contains(plot.to_pixels(np.arange(51), values)).all()
    assert plot.axes[1].is_logarithmic and plot.labels[1] == "loss (sum) − minimum"
    assert not plot.loss_scale.reaches_min_gap
    driver.controller.session.apply_settings({"rate": 0.005, "epochs": 500})
    driver.wait_until_idle()
    assert plot.loss_scale.reaches_min_gap and np.isfinite(plot.view_transform.bounds).all()


def test_gap_says_so_where_there_is_no_optimum(driver):
    driver.controller.session.set_source(GeneratedData(shape="separable"))
    driver.select_option("loss", "logistic")
    driver.select_option("log_loss", "gap")
    notes = [text for _symbol, text in driver.tab.panels["loss_panel"].legend.items]
    assert notes == ["No optimum exists: measured from the limit, 0."]
