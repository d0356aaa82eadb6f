import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from sklearn.svm import SVC

from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.plotting.view_transform import to_array
from descentlab.core.descent.analysis.decision_region import unscale_points
from support.descent_tab import hover_at


def apply_settings(driver, **settings):
    driver.controller.session.apply_settings(settings)
    driver.wait_until_idle()
    return render_plot(driver)


def render_plot(driver):
    return driver.data_plot.grab().toImage()


def get_legend_texts(driver):
    return [text for _symbol, text in driver.tab.panels["data_panel"].legend.items]


def test_equation_has_this_steps_numbers_and_covers_no_point(driver):
    plot = driver.data_plot
    for position in (1, 5, 20, 50):
        driver.controller.seek(position)
        render_plot(driver)
        assert f"{driver.snapshot.current.weights[2]:.3g}\u2009x₂ = 0" in plot.equation.text
        pixels = plot.view_transform.to_pixels(plot.scatter.points)
        assert not any(plot.equation.rect.contains(QPointF(*pixel)) for pixel in pixels)
        assert plot.view_transform.rect.contains(plot.equation.rect)
    assert plot.equation.text == "−0.171\u2009x₁ + 0.897\u2009x₂ = 0"
    driver.controller.seek(0)
    render_plot(driver)
    assert plot.equation.text.startswith("f = 0")


def test_equation_in_original_units_holds_on_the_drawn_boundary(driver):
    plot = driver.data_plot
    driver.controller.session.update_view({"original_units": True})
    apply_settings(driver, threshold=0.5)
    text = plot.equation.text.replace("−", "-").replace(" ", "")
    *coefficients, threshold = map(float, re.findall(r"-?[0-9.]+", text))
    (line,) = plot.find_boundary(driver.snapshot.current.weights)
    points = unscale_points(driver.snapshot.problem, plot.view_transform.to_data(line))
    assert "a₂" in text and plot.labels[1].startswith("a₂") and threshold == 0.5
    assert coefficients[0] + points @ coefficients[1:] == pytest.approx(0.5, abs=0.02)


def test_long_equation_is_shortened_but_shows_the_highlighted_weight(driver):
    plot = driver.data_plot
    apply_settings(driver, expansion="polynomial", degree=4, rate=1e-5)
    assert "…" in plot.equation.text and "x₂⁴" not in plot.equation.text
    driver.controller.highlight.set_target(HighlightTarget(weight_index=14))
    render_plot(driver)
    assert "x₂⁴" in plot.equation.text and plot.view_transform.rect.contains(plot.equation.rect)


def test_data_without_the_model_does_not_depend_on_the_weights(driver):
    driver.click("show_model")
    image = render_plot(driver)
    driver.controller.seek(1)
    driver.drag_on_plot(driver.data_plot, (0.15, 0), (0.15, 1))
    assert driver.snapshot.current.step == 1 and not driver.data_plot.equation.text
    assert "Accuracy" not in driver.tab.panels["data_panel"].caption.text()
    assert "Misclassified" not in get_legend_texts(driver)
    driver.data_plot.fit_view()
    driver.data_plot.clearFocus()
    hover_at(driver.data_plot, (1, 1))
    assert render_plot(driver) == image


@pytest.mark.parametrize("strength", [0.1, 1.0, 10.0])
def test_margin_matches_scikit_learn(driver, strength):
    plot, train = driver.data_plot, driver.snapshot.problem.train
    svc = SVC(kernel="linear", C=1 / strength, tol=1e-9)
    svc.fit(train.design_matrix[:, 1:], train.targets)
    apply_settings(driver, loss="hinge", penalty="l2", strength=strength)
    apply_settings(driver, start=tuple(driver.snapshot.optimum.point.tolist()), epoch=0.0)
    width = 2 / np.linalg.norm(svc.coef_)
    assert plot.equation.text.endswith(f"2/‖w‖ = {width:.3g}")
    x_scale, y_scale = np.abs(plot.view_transform.pixels_per_unit)
    assert x_scale == pytest.approx(y_scale)
    ends = plot.view_transform.to_data(plot.margin_arrow)
    assert svc.decision_function(ends) == pytest.approx((-1, 1), abs=1e-3)
    assert np.linalg.norm(ends[1] - ends[0]) == pytest.approx(width, rel=1e-3)
    # Of duplicate rows on the margin, SVC may list only one, so compare the points.
    support = plot.scatter.find_support_vectors(driver.snapshot.current.weights)
    assert set(map(tuple, plot.scatter.points[support])) == set(map(tuple, svc.support_vectors_))
    assert f"Support vectors: {len(support)}" in get_legend_texts(driver)


def test_hovering_sets_the_highlight_and_each_target_is_marked(driver):
    plot, highlight = driver.data_plot, driver.controller.highlight
    images = [render_plot(driver)]
    for fields in ({"row_index": 7}, {"weight_index": 0}, {"weight_index": 1}, {"term": "before"}):
        highlight.set_target(HighlightTarget(**fields))
        image = render_plot(driver)
        assert image not in images
        images.append(image)
    row = int(driver.snapshot.problem.inputs[:, 0].argmin())
    hover_at(plot, plot.view_transform.to_pixels(driver.snapshot.problem.inputs[row]))
    assert highlight.target == HighlightTarget(row_index=row)
    hover_at(plot, to_array(plot.equation.rect.center()) * (0, 1) + (plot.equation.rect.x() + 9, 0))
    assert highlight.target == HighlightTarget(weight_index=1)
    hover_at(plot, (1, 1))
    assert highlight.target == HighlightTarget()


def test_handles_show_what_a_drag_does_unless_dragging_is_disabled(driver):
    plot = driver.data_plot
    (line,) = plot.find_boundary(driver.snapshot.current.weights)
    marks = plot.view_transform.to_pixels(plot.scatter.points)
    first, middle, _last = plot.overlay.find_handles(line, marks)[:, :2]
    for pixel, expected in ((first, "Drag to rotate"), (middle, "Drag to move")):
        hover_at(plot, pixel)
        assert plot.get_hover_text(pixel) == expected
        assert plot.viewport().cursor().shape() == Qt.CursorShape.OpenHandCursor
    driver.controller.session.is_start_draggable = False
    hover_at(plot, first)
    assert plot.viewport().cursor().shape() == Qt.CursorShape.CrossCursor
