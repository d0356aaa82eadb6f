"""What a frame reuses from the previous one gives the result of computing it again."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFont, QFontMetricsF
from PySide6.QtWidgets import QApplication, QWidget

from descentlab.app.descent.controls.sidebar import Sidebar
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.text_width import TextMeasurer
from support.descent_tab import process_events_until


class LayoutRequestCounter(QObject):
    count = 0

    def eventFilter(self, _watched, event):
        self.count += event.type() == QEvent.Type.LayoutRequest
        return False


@pytest.mark.parametrize("family", ["DejaVu Sans", "Liberation Serif"])
def test_measured_width_equals_that_of_the_font(qapp, family):
    font = QFont(family, 12)
    measurer = TextMeasurer(font)
    for text in ("Step 1111 of 50\u00a0000", "Step 4807 of 50\u00a0000", "w₁ = −0.25", ""):
        assert measurer.measure_width(text) == QFontMetricsF(font).horizontalAdvance(text)


def test_seeking_shows_the_pixels_of_a_full_update(driver, monkeypatch):
    driver.controller.session.apply_settings({"mode": "sgd", "rate": 0.005})
    driver.wait_until_idle()
    for position in (10, 2000, 333):
        driver.controller.seek(position)
        driver.wait_until_idle()
        image = driver.tab.grab().toImage()
    monkeypatch.setattr(ChangeDetector, "detect_change", lambda *_key: True)
    driver.controller.snapshot_changed.emit()
    driver.controller.status_changed.emit()
    driver.wait_until_idle()
    assert driver.tab.grab().toImage() == image


@pytest.mark.parametrize("settings", [{"mode": "sgd"}, {"loss": "hinge", "both_modes": True}])
def test_partial_repaints_leave_the_pixels_of_a_full_repaint(driver, settings):
    def grab_screen():
        driver.wait_until_idle()
        process_events_until(lambda: not driver.controller.rate_sweep.is_busy)
        driver.wait_until_idle()
        return driver.tab.screen().grabWindow(driver.tab.winId()).toImage()

    driver.controller.session.apply_settings(settings)
    images = [grab_screen()]
    for position in (0, 12, 47, 15, 17):
        driver.controller.seek(position)
        images.append(grab_screen())
        driver.tab.update()
        assert grab_screen() == images[-1] != images[-2]


def test_rate_edit_shows_the_pixels_of_a_full_update(driver, monkeypatch):
    for settings in ({"penalty": "l2"}, {"rate": 0.002}, {"rate": 0.00125, "tolerance": 0.01}):
        driver.controller.session.apply_settings(settings)
        driver.wait_until_idle()
    process_events_until(lambda: not driver.controller.rate_sweep.is_busy)
    image = driver.tab.grab().toImage()
    monkeypatch.setattr(ChangeDetector, "detect_change", lambda *_key: True)
    driver.controller.session.changed.emit()
    driver.wait_until_idle()
    assert driver.tab.grab().toImage() == image


@pytest.mark.parametrize(
    ("settings", "edit", "is_immediate"),
    [
        ({}, {"rate": 0.002}, True),
        ({}, {"rate": 0.002, "loss": "logistic"}, False),
        ({"mode": "sgd", "epochs": 10_000}, {"rate": 0.002}, False),
    ],
)
def test_only_a_quick_runs_rate_edit_bypasses_the_worker(driver, settings, edit, is_immediate):
    session = driver.controller.session
    session.apply_settings(settings | {"rate": 0.003, "seed": 1})
    driver.wait_until_idle()
    session.apply_settings(edit)
    assert driver.controller.is_run_current == is_immediate
    driver.wait_until_idle()
    assert driver.snapshot.run.config == session.state.training


def test_shifted_slice_has_the_loss_at_the_optimums_projection(driver):
    driver.controller.session.apply_settings({"mode": "sgd", "start": (1.0, -1.0, 2.0)})
    driver.wait_until_idle()
    for position in (0, 40, 170):
        driver.controller.seek(position)
    snapshot, loss_slice = driver.snapshot, driver.contour_plot.slice
    weights = np.append(snapshot.current.weights[0], snapshot.optimum.point[1:])
    assert loss_slice.surface.offset
    expected = snapshot.run.objective.compute_loss(weights)
    assert loss_slice.projected_optimum_loss == pytest.approx(expected, rel=1e-10)


def test_straight_line_has_the_ends_of_the_contour(driver):
    overlay = driver.data_plot.overlay
    for weights in [*np.random.default_rng(0).normal(size=(40, 3)), [9, 0, 0], [np.inf, 1, 1]]:
        outputs = overlay.compute_outputs(np.array(weights, dtype=float))
        expected = [line[[0, -1]] for line in overlay.find_lines(outputs, 0.3)]
        np.testing.assert_allclose(overlay.find_straight_line(outputs, 0.3), expected, rtol=1e-9)


def test_seeking_does_not_lay_out_the_sidebar(driver):
    driver.controller.seek(11)
    driver.wait_until_idle()
    QApplication.processEvents()
    sidebar, counter = driver.tab.findChild(Sidebar), LayoutRequestCounter()
    sidebar.widget().installEventFilter(counter)
    driver.controller.seek(12)
    driver.wait_until_idle()
    QApplication.processEvents()
    button = sidebar.findChild(QWidget, "change_rate")
    assert (button.text(), counter.count) == ("Change η from step 13 on", 0)
    assert button.isVisible() and button.width() >= button.sizeHint().width()
