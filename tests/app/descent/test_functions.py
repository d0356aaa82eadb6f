"""A function without data in the window."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from descentlab.app.descent.contours.contour_bands import list_band_colors
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.analysis.basins import DIVERGED
from descentlab.data.experiments.descent_state import TableData
from descentlab.data.experiments.function_source import FunctionSource


def get_equations(driver):
    return driver.tab.panels["arithmetic_panel"].equations.text


def test_two_variables_from_the_menu_to_basins_race_and_undo(driver):
    driver.select_option("mode", "sgd")
    driver.select_option("data", "function")
    assert driver.status.startswith("Local minimum") and driver.snapshot.run.config.mode == "batch"
    assert not any(
        driver.tab.sidebar.findChild(QWidget, key).isVisible() for key in ("loss", "mode")
    )
    plot, contours = driver.tab.panels["data_panel"].plot, driver.tab.contour_panel
    assert (plot.labels, contours.plot.labels, contours.caption.text()) == (("x", "y"),) * 2 + ("",)

    driver.drag_on_plot(plot, (-2, -2))
    assert driver.snapshot.run.weights == pytest.approx([-3.7793, -3.2832], abs=1e-3)
    assert "minimum at (−3.779; −3.283)" in plot.get_hover_text(
        plot.to_pixels(np.array([-1.5, -3]))
    )
    assert plot.basins.labels[plot.basins.find_cell(np.array([4, 3]))] >= 0
    driver.type_text("rate", 0.05)
    assert plot.basins.labels[plot.basins.find_cell(np.array([4, 3]))] == DIVERGED

    driver.click("race_all")
    assert len(driver.snapshot.runs_on_surface) == 7
    for _edit in range(4):
        driver.controller.session.undo()
    driver.wait_until_idle()
    assert isinstance(driver.snapshot.state.source, TableData)
    assert driver.snapshot.run.config.mode == "sgd"


def test_one_variable_shows_the_tangent_the_arithmetic_and_a_fault(driver):
    driver.select_option("data", "function")
    driver.type_text("formula", "w^2 - 4w")
    driver.type_text("start_0", -1)
    driver.type_text("rate", 0.25)
    driver.click("first")
    plot = driver.tab.panels["data_panel"].plot
    assert driver.tab.contour_panel is None
    assert "f′(w) = 2*w - 4" in driver.find_control("formula_view").accessibleDescription()
    assert "w ← −1 − 0.25 · (−6) = 0.5" in get_equations(driver)
    assert "2·(−1) − 4 = −6" in get_equations(driver)
    plot.grab()
    texts = {each.label.text for each in plot.label_layout.drawn_labels}
    assert {"Tangent, slope −6", "Δw = 1.5"} <= texts
    driver.drag_on_plot(plot, (1, 0))
    assert driver.snapshot.run.path[0] == pytest.approx([1], abs=0.01)

    driver.type_text("formula", "w^2 - sinn(w)")
    assert "“sinn” at position 7" in driver.find_control("formula_error").text()
    assert driver.find_control("formula").selectedText() == "sinn"
    assert driver.controller.state.source == FunctionSource("w^2 - 4w")

    driver.select_option("function", "bowl")
    driver.type_text("gradient_noise", 0.5)
    driver.click("step_forward")
    trace = driver.snapshot.current.trace
    noise = 0.5 * np.random.default_rng([0, trace.step]).standard_normal(2)
    assert trace.gradient.tolist() == (2 * trace.before.parameters + noise).tolist()
    assert "+ noise" in get_equations(driver)


def test_painted_bands_have_holes_and_an_undefined_region(driver):
    driver.controller.session.set_source(FunctionSource("(x^2 + y^2 - 2)^2 - 5 + 0sqrt(x + 2)"))
    driver.wait_until_idle()
    plot = driver.tab.contour_panel.plot
    image, loss_slice = plot.viewport().grab().toImage(), plot.slice
    points = np.random.default_rng(0).uniform(-1.9, 1.9, (200, 2))
    bands = np.searchsorted(loss_slice.surface.levels, ((points**2).sum(axis=1) - 2) ** 2 - 5)
    colors = [image.pixel(*pixel) for pixel in plot.to_pixels(points).astype(int).tolist()]
    # The other pixels are on contour lines and marks.
    assert np.mean(np.array(colors) == np.array(list_band_colors(loss_slice))[bands]) > 0.6
    x, y = plot.to_pixels(np.array([-3.0, 0])).astype(int).tolist()
    hatching = {image.pixel(x + offset, y) for offset in range(12)}
    assert len(hatching) == 2 and QColor(get_theme().surface).rgb() in hatching
    driver.click("three_d")
    assert "Gaps" in driver.tab.contour_panel.caption.text()
    assert not driver.grab_image().isNull()
